"""The table of ``simulate``."""

from collections.abc import Sequence

from mddb.cli.tables.drawing import MARKS, drawing, mark
from mddb.cli.tables.table import Cell, number, owners, paragraph, table
from mddb.names import counted, some, with_alternative
from mddb.questions.hazard import HazardRow
from mddb.questions.simulate import IssueRow
from mddb.timing.issuing import BUSY, NEVER

_MOST_UNITS = 4


def simulation_table(rows: Sequence[IssueRow], every: bool) -> str:
    shown = rows if every else rows[: len(MARKS)]
    lines = [
        {
            "source": row.source,
            "cpus": owners(row.cpus, row.models),
            "mark": mark(row),
            "name": with_alternative(row.name, row.alternative),
            "class": "(fallback)" if row.via else None if row.class_ == row.name else row.class_,
            "issue": cycles_cell(row.issue, row.cause),
            "stall": row.stall,
            "cause": cause_text(row),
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


def cycles_cell(cycles: int | None, cause: str | None) -> Cell:
    return NEVER if cause == NEVER else number(cycles)


def cause_text(row: HazardRow | IssueRow) -> str | None:
    """The units in the way, and any other reason."""
    others = [cause for cause in (row.cause or "").split(", ") if cause not in (BUSY, NEVER)]
    units = some(row.units or (), _MOST_UNITS)
    return "; ".join(filter(None, [units, *others])) or None
