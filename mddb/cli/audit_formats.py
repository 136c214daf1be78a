"""Findings for a person, and for an editor."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from mddb.audit.finding import SEVERITIES
from mddb.audit.run import FindingRow
from mddb.cli.places import openable
from mddb.cli.tables.table import owners, paragraph
from mddb.cli.terminal import styled
from mddb.database import Database
from mddb.names import counted, some

_MOST_RELATED = 4
_MOST_NOTES = 8
_LONGEST_SUBJECT = 60


def as_list(findings: Sequence[FindingRow], notes: bool) -> str:
    """Without ``notes``, those are only counted."""
    blocks = [_block(row) for row in findings if notes or row.severity != "note"]
    counts = Counter(row.severity for row in findings)
    total = ", ".join(
        counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]
    )
    if counts["note"] and not notes:
        total += f" (--all shows {'it' if counts['note'] == 1 else 'them'})"
    return "\n\n".join([*blocks, total or "no findings"])


def _block(row: FindingRow) -> str:
    subject = _short(row.subject)
    place, severity = styled(row.where or row.source, "bold"), row.severity
    severity_text = severity if severity == "note" else styled(severity, "warning")
    details = [f"fix: {row.fix.text}"] if row.fix else []
    details += _joined(row)
    if row.cpus:
        details.append(f"on {row.source}: {owners(row.cpus, row.models, 4)}")
    if row.related:
        related = (
            f"{_short(r.name)} ({os.path.basename(r.where)})" if r.where else r.name
            for r in row.related
        )
        details.append(f"see {some(related, _MOST_RELATED)}")
    lines = [
        f"{place}: {severity_text} [{row.rule}] {subject}",
        paragraph(row.message, "    ", hanging=False),
        *(paragraph(detail, "    ") for detail in details),
    ]
    return "\n".join(lines)


def _short(subject: str) -> str:
    """A subject can list hundreds of values; the other formats have them all."""
    return subject if len(subject) <= _LONGEST_SUBJECT else f"{subject[:_LONGEST_SUBJECT]}..."


def _joined(row: FindingRow) -> list[str]:
    """A line for each rule that found more of the same slip."""
    by_rule = defaultdict(list)
    for each in row.also:
        by_rule[each.rule].append(_short(each.subject))
    return [f"also [{rule}] {some(subjects, 3)}" for rule, subjects in by_rule.items()]


def as_diagnostics(db: Database, findings: Sequence[FindingRow]) -> str:
    """``path:line: warning: ...`` as a compiler prints it, with paths that open from here."""
    place = openable(db)
    lines = []
    for row in findings:
        subject = "" if row.message.startswith(row.subject) else f"{row.subject}: "
        message = " ".join(f"{subject}{row.message}".split())
        lines.append(f"{place(row.source, row.where)}: {row.severity}: {message} [{row.rule}]")
        if row.fix:
            lines.append(f"{place(row.source, row.where)}: note: fix: {row.fix.text}")
        for each in row.also[:_MOST_NOTES]:
            lines.append(f"{place(row.source, each.where)}: note: {each.message} [{each.rule}]")
        by_line = defaultdict(list)
        for other in row.related:
            if other.where:
                by_line[other.where].append(other.name)
        notes = [
            f"{place(row.source, at)}: note: see {some(names)}" for at, names in by_line.items()
        ]
        lines += notes[:_MOST_NOTES]
        if more := len(notes[_MOST_NOTES:]):
            lines[-1] += f"; --format json has {counted(more, 'more line')}"
    return "\n".join(lines)
