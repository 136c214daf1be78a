"""The tables of ``query hazard`` and ``simulate``."""

from collections.abc import Sequence

from mddb.cli.tables.drawing import MARKS, drawing, mark
from mddb.cli.tables.merging import merged, with_alternative
from mddb.cli.tables.remarks import explanations
from mddb.cli.tables.table import Cell, number, owners, paragraph, table
from mddb.names import counted, some
from mddb.questions.hazard import HazardRow
from mddb.questions.simulate import IssueRow
from mddb.timing.issuing import BUSY, NEVER

_MOST_UNITS = 4


def hazard_table(rows: Sequence[HazardRow], every: bool) -> str:
    lines = [
        {
            "source": row.source,
            "cpus": owners(row.cpus, row.models),
            "first": with_alternative(row.first, row.first_alternative, True),
            "second": with_alternative(row.second, row.second_alternative, True),
            "delay": _cycles(row.delay, row.cause),
            "cause": _cause(row),
            "when": row.when,
            "via": row.via,
            "where": row.where,
        }
        for row in rows
    ]
    titles = [
        f"{line['cpus']}: {line['first']}, then {line['second']}: {line['delay']}" for line in lines
    ]
    if not every:
        lines = merged(lines, "when", ("second", "first"))
    explained = explanations(zip(titles, (row.steps for row in rows), strict=True))
    return "\n".join([table(lines, ("source", "cpus", "first", "second")), *explained])


def simulation_table(rows: Sequence[IssueRow], every: bool) -> str:
    shown = rows if every else rows[: len(MARKS)]
    lines = [
        {
            "source": row.source,
            "cpus": owners(row.cpus, row.models),
            "mark": mark(row),
            "name": with_alternative(row.name, row.alternative, True),
            "class": "(fallback)" if row.via else None if row.class_ == row.name else row.class_,
            "issue": _cycles(row.issue, row.cause),
            "stall": row.stall,
            "cause": _cause(row),
            "where": row.where,
        }
        for row in shown
    ]
    taken = {f"{row.name} is as shown if {row.when}.": None for row in rows if row.when}
    parts = ["\n".join([table(lines), *map(paragraph, taken)]), drawing(shown)]
    if len(shown) < len(rows):
        last = rows[-1].issue
        end = "never issues" if last is None else f"issues in cycle {last}"
        left = counted(len(rows) - len(shown), "more instruction")
        parts.append(paragraph(f"--all shows {left}. The last {end}."))
    return "\n\n".join(filter(None, parts))


def _cycles(cycles: int | None, cause: str | None) -> Cell:
    return NEVER if cause == NEVER else number(cycles)


def _cause(row: HazardRow | IssueRow) -> str | None:
    """The units in the way, and any other reason."""
    others = [cause for cause in (row.cause or "").split(", ") if cause not in (BUSY, NEVER)]
    units = some(row.units or (), _MOST_UNITS)
    return "; ".join(filter(None, [units, *others])) or None
