"""Findings as SARIF 2.1.0, for code scanning services."""

import json
import re
import sys
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from urllib.parse import quote

from mddb import __version__
from mddb.audit import FindingRow
from mddb.audit.finding import SEVERITIES, Fix
from mddb.audit.registry import RuleRow
from mddb.description.place import Place
from mddb.loading.git.remote import repository_root

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

# Limits from GitHub's "SARIF support for code scanning". GitHub rejects a file with more than
# 25,000 results. It shows only 100 locations for each result, and rejects a file in which a result
# has more than 1,000.
MOST_RESULTS = 25_000
MOST_RELATED = 100
LONGEST_DESCRIPTION = 1_000

# From fingerprints.ts in github/codeql-action.
_HASHED_UNITS = 100
_HASH_BASE = 37
_END_OF_FILE = 0xFFFF


class _Artifact:
    """A file that a finding refers to. ``uri`` is relative to its git repository, if it has one."""

    def __init__(self, path: str, location: str | None) -> None:
        self._location = Path(location) if location else None
        if self._location and (root := repository_root(self._location)):
            path = self._location.relative_to(root).as_posix()
        self.uri = quote(path, errors="surrogateescape")

    def line_hash(self, line: int) -> str | None:
        """A line's fingerprint, computed in the same way as in github/codeql-action.

        That action prints a warning if our fingerprint differs from its own.
        """
        if line > len(self._windows):
            return None
        window, total = self._windows[line - 1], 0
        for unit in window:
            total = (total * _HASH_BASE + unit) % 2**64
        return f"{total:x}:{self._windows[:line].count(window)}"

    @cached_property
    def _windows(self) -> list["array[int]"]:
        """For each line, the 100 UTF-16 code units of the file that begin at that line.

        Spaces and tabs are removed first.
        """
        if self._location is None:
            return []
        try:
            text = self._location.read_text(encoding="utf-8", errors="replace")
        except OSError:
            return []
        encoding = "utf-16-le" if sys.byteorder == "little" else "utf-16-be"
        units = array("H", re.sub("[ \t]", "", text).encode(encoding))
        starts = [0, *(at + 1 for at, unit in enumerate(units) if unit == ord("\n"))]
        units.extend([_END_OF_FILE, *[0] * _HASHED_UNITS])
        return [units[start : start + _HASHED_UNITS] for start in starts]


_Artifacts = Callable[[str], _Artifact]


def as_sarif(
    rules: Sequence[RuleRow],
    findings: Sequence[FindingRow],
    locations: Mapping[tuple[str, str], str | None],
) -> str:
    """The findings as SARIF. ``locations`` maps (source, path) to the file's location on disk."""

    @cache
    def artifact(source: str, path: str) -> _Artifact:
        return _Artifact(path, locations.get((source, path)))

    driver = {"name": "mddb", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    most_severe = sorted(findings, key=lambda row: SEVERITIES.index(row.severity))[:MOST_RESULTS]
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(row, partial(artifact, row.source)) for row in most_severe],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: RuleRow) -> dict[str, object]:
    documentation = rule.documentation or rule.rule
    opening = " ".join(" ".join(documentation.split("\n\n")[:2]).split())
    return {
        "id": rule.rule,
        "shortDescription": _message((rule.summary or rule.rule)[:LONGEST_DESCRIPTION]),
        "fullDescription": _message(opening[:LONGEST_DESCRIPTION]),
        "help": _message(documentation),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(row: FindingRow, artifact: _Artifacts) -> dict[str, object]:
    """A finding as a SARIF result. GitHub requires every result to have a location in a file."""
    placed = [(other.name, other.where) for other in row.related if other.where]
    related = [
        {"id": number, "message": _message(name), **_location(where, artifact)}
        for number, (name, where) in enumerate(placed[:MOST_RELATED])
    ]
    subject = "" if row.message.startswith(row.subject) else f"{row.subject}: "
    text = [subject + row.message, *([f"Fix: {row.fix.text}."] if row.fix else [])]
    text += [each.message for each in row.also[:MOST_RELATED]]
    if left_out := len(placed) - len(related):
        text.append(f"--format json has {left_out} more related locations.")
    place = row.where or Place(row.source, 1)
    fingerprints = {"subject/v1": f"{row.source} {row.subject}"}
    if line_hash := artifact(place.path).line_hash(max(place.line, 1)):
        fingerprints["primaryLocationLineHash"] = line_hash  # GitHub reads only this fingerprint
    return {
        "ruleId": row.rule,
        "level": row.severity,
        "message": _message("\n".join(text)),
        "locations": [_location(place, artifact)],
        "relatedLocations": related,
        "partialFingerprints": fingerprints,
        **({"fixes": [_fix(row.fix, artifact)]} if row.fix and row.fix.replacements else {}),
        "properties": {"source": row.source, "cpus": row.cpus},
    }


def _fix(fix: Fix, artifact: _Artifacts) -> dict[str, object]:
    by_file: dict[str, list[object]] = {}
    for each in fix.replacements:
        region = {
            "startLine": each.line,
            "startColumn": each.column,
            "endLine": each.end_line,
            "endColumn": each.end_column,
        }
        replacement = {"deletedRegion": region, "insertedContent": {"text": each.text}}
        by_file.setdefault(each.path, []).append(replacement)
    changes = [
        {"artifactLocation": {"uri": artifact(path).uri}, "replacements": replacements}
        for path, replacements in by_file.items()
    ]
    return {"description": _message(fix.text), "artifactChanges": changes}


def _message(text: str) -> dict[str, str]:
    """A SARIF message.

    A space is inserted in ``](``, since SARIF reads ``[text](target)`` as a link (section 3.11.6).
    """
    return {"text": text.replace("](", "] (")}


def _location(where: Place, artifact: _Artifacts) -> dict[str, object]:
    file, region = {"uri": artifact(where.path).uri}, {"startLine": max(where.line, 1)}
    return {"physicalLocation": {"artifactLocation": file, "region": region}}
