"""Baselines: JSON files that list the cases a project has accepted, each with an optional reason.

A case is one `FindingCase` of ``audit``, or one difference that ``check`` reports.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from mddb.atomic import replacing
from mddb.audit.finding import Finding, narrowed
from mddb.audit.registry import Rule, RuleFinding
from mddb.audit.rules.operand_misalignment.llvm import MisalignedList
from mddb.audit.rules.sibling_mismatch import Omission
from mddb.catalog.sources import Source
from mddb.errors import InputError
from mddb.ingest.text import read_text
from mddb.names import counted
from mddb.questions.check.verdicts import CheckRow, Comparison, cycles_text

FORMAT = 2

_MOST_OUTDATED_SHOWN = 5
# A limit on the cases that one format 1 subject expands to. No real description comes near it.
_MOST_LISTED = 100_000

# By rule: a regex for a current subject, and a template for the same subject in format 1.
_RENAMED = {
    "memory-form-faster": (r"load time of (\S+) on .*", r"load unit of \1"),
    "operand-misalignment": (r"= on operand \d+ of (.*)", r"\1"),
    "uncovered-instruction": (r"(.*) on .*", r"\1 on every CPU"),
}


class BaselineEntry(NamedTuple):
    """One accepted case of a finding. It has no line number, so it survives moving the code."""

    source: str
    rule: str
    subject: str


_Reasons = dict[BaselineEntry, object]


class _BaselineFile:
    """The entries of one baseline file.

    ``reasons``: the entries in the current format, each with its reason.
    ``older``: the entries in format 1. Each is converted when its rule is run on its source.
    ``met``: the entries that this run has found again.
    """

    def __init__(self, file: Path | None) -> None:
        self.reasons, self.older = _read(file) if file else ({}, {})
        self.met: set[BaselineEntry] = set()

    def convert(self, source: str, rule: str, findings: Sequence[Finding]) -> None:
        older = {e.subject: why for e, why in self.older.items() if e[:2] == (source, rule)}
        cases = _converted(rule, older, findings) if older else {}
        for subject, old_subjects in cases.items():
            entry = BaselineEntry(source, rule, subject)
            old_reasons = dict.fromkeys(str(older[each]) for each in old_subjects if older[each])
            self.reasons[entry] = self.reasons.get(entry) or "; ".join(old_reasons)
            self.met.update([entry, *(BaselineEntry(source, rule, each) for each in old_subjects)])


class Baseline:
    """Filters out the findings listed in ``to_apply``, and writes all findings to ``to_write``.

    Either path may be None, and both may name the same file.
    """

    def __init__(self, to_apply: Path | None, to_write: Path | None) -> None:
        self._to_apply, self._to_write = to_apply, to_write
        self._applies_all = to_apply is not None and to_apply == to_write
        self._applied = _BaselineFile(None if self._applies_all else to_apply)
        exists = to_write and to_write.is_file() and to_write.stat().st_size
        self._replaced = _BaselineFile(to_write if exists else None)
        self._written: _Reasons = {}
        self._converted: set[tuple[str, str]] = set()
        self._searched: set[tuple[str, str]] = set()
        self._accepted: set[BaselineEntry] = set()

    def convert(
        self, source: Source, rules: Iterable[Rule], findings: Iterable[RuleFinding]
    ) -> None:
        """Convert the format 1 entries for these rules. ``findings`` must cover every CPU."""
        by_rule = defaultdict(list)
        for rule, finding in findings:
            by_rule[rule.name].append(finding)
        for rule in rules:
            self._converted.add((_name(source), rule.name))
            for file in self._applied, self._replaced:
                file.convert(_name(source), rule.name, by_rule[rule.name])

    def new(
        self, source: Source, searched: Iterable[Rule], findings: Sequence[RuleFinding]
    ) -> list[RuleFinding]:
        """The findings that the baseline does not accept.

        ``searched`` lists the rules that were run for every CPU. Only their entries can be reported
        as outdated.
        """
        self._searched.update((_name(source), rule.name) for rule in searched)
        return [
            RuleFinding(rule, rest)
            for rule, finding in findings
            if (rest := self._unaccepted(_name(source), rule.name, finding))
        ]

    def checked(self, rows: Comparison) -> Comparison:
        """The rows of ``check``, with each difference that the baseline lists marked `accepted`."""
        marked = []
        for row in rows:
            source = row.source.partition("@")[0]
            rule = f"check of {','.join(row.cpus)} against {Path(rows.path).name}"
            self._searched.add((source, rule))
            entries = {BaselineEntry(source, rule, subject) for subject in _subjects(row)}
            is_accepted = rows.fails(row) and self._accepting(entries) == entries
            marked.append(replace(row, verdict="accepted") if is_accepted else row)
        notes = [*rows.notes, *self.finish()]
        if self._to_write:
            notes.append(f"{self._to_write} now accepts {counted(len(self._written), 'case')}")
        return Comparison(rows.path, marked, notes, rows.is_model)

    def finish(self) -> list[str]:
        """Write ``to_write``, if given. Return notes on the outdated and accepted entries."""
        if self._to_write:
            old = self._replaced
            kept = {e: why for e, why in old.reasons.items() if e[:2] not in self._searched}
            older = {e: why for e, why in old.older.items() if e[:2] not in self._converted}
            _write(self._to_write, kept | self._written, older)
        applied = self._applied
        unmet = (entry for entry in applied.reasons | applied.older if entry not in applied.met)
        outdated = [entry for entry in unmet if entry[:2] in self._searched]
        notes = [
            f"{self._to_apply}: {rule} no longer finds {subject} in {source}; remove the entry"
            for source, rule, subject in outdated[:_MOST_OUTDATED_SHOWN]
        ]
        if more := len(outdated) - len(notes):
            notes.append(f"{self._to_apply}: likewise {more} more; --write-baseline removes them")
        if self._accepted:
            notes.append(f"{self._to_apply} accepts {counted(len(self._accepted), 'case')}")
        return notes

    def _unaccepted(self, source: str, rule: str, finding: Finding) -> Finding | None:
        """Record a finding's cases. Return the finding without its accepted cases, or None."""
        entries = {BaselineEntry(source, rule, case.subject) for case in finding.all_cases}
        accepted = self._accepting(entries)
        return narrowed(finding, lambda case: (source, rule, case.subject) not in accepted)

    def _accepting(self, entries: set[BaselineEntry]) -> set[BaselineEntry]:
        """Record the entries, and return those that the baseline accepts."""
        self._written.update((entry, self._replaced.reasons.get(entry) or "") for entry in entries)
        self._applied.met |= entries
        if self._applies_all:
            return entries
        accepted = {entry for entry in entries if entry in self._applied.reasons}
        self._accepted |= accepted
        return accepted


def _subjects(row: CheckRow) -> list[str]:
    """The baseline subjects for a row of ``check``.

    A subject includes the compared figures, so a changed figure is no longer accepted.
    """
    form = " -> ".join(filter(None, (row.text, row.consumer)))
    what: str = row.verdict
    if row.field and row.model:
        ours = _figures(row.model, row.model_accumulate)
        what = f"{row.field} {ours} for {_figures(row.expected, row.expected_accumulate)}"
    places = [f"{form} in {name}" for name in row.instructions] or [form]
    return [f"{place}: {what}" for place in places]


def _figures(values: Sequence[float | str], accumulate: float | None) -> str:
    text = "/".join(x if isinstance(x, str) else cycles_text([x], "/") for x in values)
    return text if accumulate is None else f"{text}({accumulate:g})"


def _name(source: Source) -> str:
    """The source's name without ``@revision``, so that snapshots share the source's entries."""
    return source.name.partition("@")[0]


def _write(file: Path, reasons: _Reasons, older: _Reasons) -> None:
    content = {"format": FORMAT, "findings": _as_json(reasons)}
    if older:
        content["unconverted"] = _as_json(older)
    with replacing(file) as output:
        output.write(f"{json.dumps(content, indent=2)}\n".encode())


def _read(file: Path) -> tuple[_Reasons, _Reasons]:
    """A file's current entries and its format 1 entries. Format 1 files have no "format" key."""
    text, _ = read_text(file, str(file))
    try:
        content = json.loads(text)
        listed = _from_json(content["findings"])
        if "format" not in content:
            return {}, listed
        if content["format"] != FORMAT:
            message = f"is a baseline of format {content['format']}, and this mddb reads {FORMAT}"
            raise InputError(str(file), None, message)
        return listed, _from_json(content.get("unconverted", ()))
    except json.JSONDecodeError as error:
        raise InputError(str(file), error.lineno, f"is not JSON: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        message = 'is no baseline: expected "findings", each with a source, a rule and a subject'
        raise InputError(str(file), None, message) from None


def _as_json(reasons: _Reasons) -> list[dict[str, object]]:
    return [{**entry._asdict(), "reason": reasons[entry]} for entry in sorted(reasons)]


def _from_json(items: Iterable[Any]) -> _Reasons:
    return {
        BaselineEntry(*(str(item[key]) for key in BaselineEntry._fields)): item.get("reason", "")
        for item in items
    }


def _converted(
    rule: str, subjects: Iterable[str], findings: Iterable[Finding]
) -> dict[str, list[str]]:
    """A map from each accepted case's subject to the format 1 ``subjects`` that accept the case.

    Releases 0.1 and 0.2 wrote format 1. An entry there named a whole finding or series, so one
    subject could cover many cases.
    """
    entries = defaultdict(list)
    for subject in subjects:
        for name in dict.fromkeys([subject, *_expanded(rule, subject)]):
            entries[name].append(subject)
    accepted: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        of_finding = [
            subject for name in _names_of(rule, finding) for subject in entries.get(name, ())
        ]
        for case in dict.fromkeys(case.subject for case in finding.all_cases):
            of_case = [
                subject for name in _spellings(rule, case) for subject in entries.get(name, ())
            ]
            if of_case or of_finding:
                accepted[case] += of_case + of_finding
    return accepted


def _expanded(rule: str, subject: str) -> Iterator[str]:
    """The cases that a format 1 subject covers. ``type=a,b,mode=SI on x,y`` covers four."""
    if rule == "unused-definition" and " " not in subject:
        yield from subject.split(",")
    if rule != "uncovered-instruction":
        return
    asked, _, on = subject.rpartition(" on ")
    listed = asked.removesuffix(" in part")
    axes: list[list[str]] = []
    prefix = ""
    for item in listed.split(","):
        name, equals, value = item.rpartition("=")
        if equals or not axes:
            axes.append([])
            prefix = name + equals
        axes[-1].append(prefix + value)
    for model, *values in islice(product(on.split(","), *axes), _MOST_LISTED):
        yield f"{','.join(values)}{asked[len(listed) :]} on {model}"


def _spellings(rule: str, subject: str) -> Iterator[str]:
    """A subject, followed by its format 1 spelling if it has been renamed."""
    yield subject
    if rule in _RENAMED and (match := re.fullmatch(_RENAMED[rule][0], subject)):
        yield match.expand(_RENAMED[rule][1])


def _names_of(rule: str, finding: Finding) -> Iterator[str]:
    """The format 1 subjects that accept every case of a finding.

    Release 0.1 reported some of today's warnings as notes. So a subject that ends in "(warnings)"
    may be given with "(notes)" instead.
    """
    yield finding.subject
    if rule == "memory-form-faster":
        yield from _spellings(rule, finding.subject)
    series = finding.series.subject if finding.series else ""
    if series:
        yield series
    details = [case.detail for case in finding.cases]
    if lists := [each for each in details if isinstance(each, MisalignedList)]:
        # In format 1, a misaligned operand list was named after one of its instructions. Which one
        # depended on the CPU audited, so accept any of them.
        slip = lists[0].slip
        for scope in dict.fromkeys(case.scope for case in lists):
            yield from (f"{each.name} {scope}: {slip.kind}" for each in finding.related)
            yield f"{slip.kind} {scope} ({'note' if slip.slight else slip.severity}s)"
    elif omissions := [each for each in details if isinstance(each, Omission)]:
        yield from (case.subject for case in finding.cases)
        if not any(each.is_sure and each.is_exact for each in omissions):
            yield series.replace("(warnings)", "(notes)")
    elif rule == "sibling-mismatch":
        regex, _, model = finding.subject.rpartition(" on ")
        may_be_anchor = regex.endswith('$"') and not finding.fix and finding.severity != "error"
        if series or may_be_anchor:
            yield f"dead regex branches on {model}"
