"""The tables of ``query hazard`` and ``simulate``."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from string import ascii_lowercase
from typing import NamedTuple

from mddb.cli.tables.cases import (
    CaseBlock,
    CaseLayout,
    brief_cases,
    every_case,
    pair_count,
    subjects,
)
from mddb.cli.tables.table import Cell, Column, Line, bands, grid, number, paragraph, table
from mddb.cli.terminal import harmless
from mddb.names import counted, cpus_text, some, with_alternative
from mddb.questions.hazard import HazardRow
from mddb.questions.simulate import IssueRow
from mddb.timing.issuing import BUSY, NEVER, Hold

_MARKS = ascii_lowercase
_ISSUE = "(issue)"
_ELIDED = "~"
_FREE = "."
_LONGEST_RUN = 4
_MOST_MARKS = 8
_MOST_UNITS = 4


class _HeldCycles(NamedTuple):
    """A bar of the drawing: the cycles for which one instruction holds one unit."""

    label: str
    start: int
    end: int
    mark: str


def _mark(row: IssueRow) -> str:
    return _MARKS[row.index % len(_MARKS)]


def drawing(rows: Sequence[IssueRow]) -> str:
    """A diagram of a simulation: a row for each unit and a column for each cycle.

    Each instruction is drawn as a letter.
    """
    bars = list(_bars(rows))
    if not bars:
        return ""
    labels = list(dict.fromkeys(bar.label for bar in bars))
    cycles = _cycles(bars)
    columns = [
        Column(heading, [held.get(label, _FREE) for label in labels], right=True)
        for heading, held in cycles
    ]
    parts = ["\n".join(_band(band)) for band in bands(Column("cycle", labels), columns)]
    if any(heading == _ELIDED for heading, _ in cycles):
        parts[-1] += f"\n{_ELIDED} stands for cycles like the one before it."
    return "\n\n".join(parts)


def _bars(rows: Sequence[IssueRow]) -> Iterator[_HeldCycles]:
    """The bars to draw.

    An LLVM resource group is drawn only if a write names it directly or it caused a stall.
    """
    shown = {unit for row in rows for unit in row.units}
    shown |= {hold.unit for row in rows for hold in row.holds if hold.kind != "implied"}
    order: dict[str, int] = {}
    held = []
    for row in rows:
        if row.issue is not None:
            yield _HeldCycles(_ISSUE, row.issue, row.issue + 1, _mark(row))
            for hold in (hold for hold in row.holds if hold.unit in shown):
                start = row.issue + hold.cycle
                place = order.setdefault(hold.unit, len(order)), hold.instance or 0
                held.append(
                    (place, _HeldCycles(_label(hold), start, start + hold.cycles, _mark(row)))
                )
    yield from (bar for _, bar in sorted(held, key=lambda item: item[0]))


def _label(hold: Hold) -> str:
    instance = "" if hold.instance is None else f"[{hold.instance}]"
    return harmless(hold.unit) + instance + (" (reserved)" if hold.kind == "reserved" else "")


def _cycles(bars: Sequence[_HeldCycles]) -> list[tuple[str, dict[str, str]]]:
    """The diagram's columns, as (heading, cells) pairs.

    The cells map a unit's label to the letters of the instructions that hold it in that cycle.

    A long run of identical cycles is shortened to its first and last, with ``~`` between.
    """
    edges = sorted({0, *(bar.start for bar in bars), *(bar.end for bar in bars)})
    contents: list[dict[str, str]] = [{} for _ in edges[1:]]
    for bar in bars:
        for cells in contents[bisect_left(edges, bar.start) : bisect_left(edges, bar.end)]:
            marks = cells.get(bar.label, "") + bar.mark
            cells[bar.label] = marks if len(marks) <= _MOST_MARKS else f"{marks[:_MOST_MARKS]}+"
    columns = []
    for (start, end), cells in zip(pairwise(edges), contents, strict=True):
        headings = (start, _ELIDED, end - 1) if end - start > _LONGEST_RUN else range(start, end)
        columns += [(str(heading), cells) for heading in headings]
    return columns


def _band(columns: Sequence[Column]) -> list[str]:
    """The lines of one screen-wide slice of the diagram. Units idle in that slice are omitted."""
    _, *cycles = columns
    busy = [
        any(cell != _FREE for cell in row) for row in zip(*(c.cells for c in cycles), strict=True)
    ]
    return grid([c._replace(cells=list(compress(c.cells, busy))) for c in columns])


def hazard_table(rows: Sequence[HazardRow], lists: bool, every: bool) -> str:
    if not rows:
        return "no rows"
    blocks = [_hazard_block(cases) for cases in subjects(rows)]
    layout = CaseLayout("first; second", "pair", _hazard_cells, clip=("cause",))
    return every_case(blocks, layout) if every else brief_cases(blocks, layout, lists)


def _hazard_block(rows: list[HazardRow]) -> CaseBlock[HazardRow]:
    row = rows[0]
    first = with_alternative(row.first, row.first_alternative)
    second = with_alternative(row.second, row.second_alternative)
    return CaseBlock(
        rows,
        label=(f"{row.first_asm or first};", row.second_asm or second),
        name=f"{first}; {second}",
        conditions=[row.when for row in rows],
        figures=tuple((row.delay, row.via) for row in rows),
        details=tuple((row.cause, *(row.units or ())) for row in rows),
        forms=pair_count(row.first_forms, row.second_forms),
        sequence=row.sequence,
    )


def _hazard_cells(row: HazardRow) -> Line:
    delay = _cycles_cell(row.delay, row.cause)
    return {"delay": delay, "cause": _cause_text(row), "via": row.via, "where": row.where}


def simulation_table(rows: Sequence[IssueRow], every: bool) -> str:
    shown = rows if every else rows[: len(_MARKS)]
    lines = [
        {
            "source": row.source,
            "cpus": cpus_text(row.cpus, row.models),
            "mark": _mark(row),
            "name": with_alternative(row.name, row.alternative),
            "class": "(fallback)" if row.via else None if row.class_ == row.name else row.class_,
            "issue": _cycles_cell(row.issue, row.cause),
            "stall": row.stall,
            "cause": _cause_text(row),
            "where": row.where,
        }
        for row in shown
    ]
    assumptions = {f"{row.name} is as shown if {row.when}.": None for row in rows if row.when}
    parts = ["\n".join([table(lines), *map(paragraph, assumptions)]), drawing(shown)]
    if len(shown) < len(rows):
        last = rows[-1].issue
        end = "never issues" if last is None else f"issues in cycle {last}"
        left = counted(len(rows) - len(shown), "more instruction")
        parts.append(paragraph(f"--all shows {left}. The last {end}."))
    return "\n\n".join(filter(None, parts))


def _cycles_cell(cycles: int | None, cause: str | None) -> Cell:
    return NEVER if cause == NEVER else number(cycles)


def _cause_text(row: HazardRow | IssueRow) -> str | None:
    """The cause of a delay: the busy units, then any other reason."""
    others = [cause for cause in (row.cause or "").split(", ") if cause not in (BUSY, NEVER)]
    units = some(row.units or (), _MOST_UNITS)
    return "; ".join(filter(None, [units, *others])) or None
