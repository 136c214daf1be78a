"""Baselines: the findings that a project has accepted, each with room for a reason."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from mddb.answer import Answer
from mddb.audit.registry import Rule
from mddb.audit.run import FindingRow
from mddb.catalog.scope import Scope
from mddb.errors import InputError
from mddb.ingest.text import read_text
from mddb.names import counted


class Entry(NamedTuple):
    """No line is part of it, so that moving code revives nothing."""

    source: str
    rule: str
    subject: str


class Coverage(NamedTuple):
    """What an audit looked at in full. It can say nothing about other entries."""

    sources: Collection[str]
    rules: Collection[str]

    def includes(self, entry: Entry) -> bool:
        return entry.rule in self.rules and entry.source in map(_without_snapshot, self.sources)


def coverage(scope: Scope, rules: Iterable[Rule]) -> Coverage:
    sources = [] if scope.cpus else [source.name for source in scope.sources]
    return Coverage(sources, [rule.name for rule in rules])


def apply(file: Path, findings: Answer[FindingRow], covered: Coverage) -> Answer[FindingRow]:
    """The findings that the baseline does not list, with a note for each entry left over."""
    accepted = _read(file)
    new = [row for row in findings if _entry(row) not in accepted]
    found = set(map(_entry, findings))
    notes = [
        f"{file}: {entry.rule} no longer finds {entry.subject} in {entry.source}; remove the entry"
        for entry in accepted
        if entry not in found and covered.includes(entry)
    ]
    if hidden := len(findings) - len(new):
        notes.append(f"{file} accepts {counted(hidden, 'finding')}")
    return Answer(FindingRow, new, [*findings.notes, *notes])


def write(file: Path, findings: Iterable[FindingRow], covered: Coverage) -> None:
    """Accept the findings. Reasons, and entries that the audit did not cover, are kept."""
    old = _read(file) if file.is_file() and file.stat().st_size else {}
    entries = {entry: reason for entry, reason in old.items() if not covered.includes(entry)}
    entries |= {entry: old.get(entry, "") for entry in map(_entry, findings)}
    listed = [{**entry._asdict(), "reason": entries[entry]} for entry in sorted(entries)]
    try:
        file.write_text(json.dumps({"findings": listed}, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(str(file), None, f"cannot be written: {error.strerror}") from None


def _entry(row: FindingRow) -> Entry:
    return Entry(_without_snapshot(row.source), row.rule, row.subject)


def _without_snapshot(source: str) -> str:
    return source.partition("@")[0]


def _read(file: Path) -> dict[Entry, object]:
    text, _ = read_text(file, str(file))
    try:
        listed = json.loads(text)["findings"]
        return {
            Entry(*(str(item[key]) for key in Entry._fields)): item.get("reason", "")
            for item in listed
        }
    except json.JSONDecodeError as error:
        raise InputError(str(file), error.lineno, f"is not JSON: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        message = 'is no baseline: expected "findings", each with a source, a rule and a subject'
        raise InputError(str(file), None, message) from None
