"""Findings for a person, and for an editor."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from mddb.audit.run import SEVERITIES, FindingRow
from mddb.cli.places import openable
from mddb.cli.tables.table import owners, paragraph
from mddb.database import Database
from mddb.names import counted, some

_MOST_RELATED = 4
_MOST_NOTES = 8


def as_list(findings: Sequence[FindingRow]) -> str:
    blocks = []
    for row in findings:
        lines = [
            paragraph(f"{row.where or row.source}: {row.severity} [{row.rule}] {row.subject}"),
            paragraph(row.message, "    ", hanging=False),
        ]
        if row.cpus:
            lines.append(paragraph(f"on {row.source}: {owners(row.cpus, row.models, 4)}", "    "))
        if row.related:
            related = (
                f"{r.name} ({os.path.basename(r.where)})" if r.where else r.name
                for r in row.related
            )
            lines.append(paragraph(f"see {some(related, _MOST_RELATED)}", "    "))
        blocks.append("\n".join(lines))
    counts = Counter(row.severity for row in findings)
    total = ", ".join(
        counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]
    )
    return "\n\n".join([*blocks, total or "no findings"])


def as_diagnostics(db: Database, findings: Sequence[FindingRow]) -> str:
    """``path:line: warning: ...`` as a compiler prints it, with paths that open from here."""
    place = openable(db)
    lines = []
    for row in findings:
        subject = "" if row.message.startswith(row.subject) else f"{row.subject}: "
        message = " ".join(f"{subject}{row.message}".split())
        lines.append(f"{place(row.source, row.where)}: {row.severity}: {message} [{row.rule}]")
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
