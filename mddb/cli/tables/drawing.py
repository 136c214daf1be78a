"""Draws a run: units down, cycles across, and a letter for each instruction."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from mddb.cli.tables.table import width
from mddb.cli.terminal import harmless
from mddb.questions.simulate import IssueRow
from mddb.timing.issuing import Hold

MARKS = ascii_lowercase
_ISSUE = "(issue)"
_ELIDED = "~"
_FREE = "."
_LONGEST_RUN = 4
_LONGEST_LABEL = 40
_MOST_MARKS = 8


class _Bar(NamedTuple):
    label: str
    start: int
    end: int
    mark: str


class _Column(NamedTuple):
    """A cycle, or a run of cycles that are left out, with the marks under each label."""

    heading: str
    cells: dict[str, str]

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.cells.values()]))


def mark(row: IssueRow) -> str:
    return MARKS[row.index % len(MARKS)]


def drawing(rows: Sequence[IssueRow]) -> str:
    bars = list(_bars(rows))
    if not bars:
        return ""
    labels = list(dict.fromkeys(bar.label for bar in bars))
    margin = min(max(map(len, labels)), _LONGEST_LABEL)
    columns = _columns(bars)
    bands = [_band(band, labels, margin) for band in _wrapped(columns, width() - margin - 1)]
    if any(column.heading == _ELIDED for column in columns):
        bands[-1] += f"\n{_ELIDED} stands for cycles like the one before it."
    return "\n\n".join(bands)


def _bars(rows: Sequence[IssueRow]) -> Iterator[_Bar]:
    """A group that is only charged for its members is drawn if it made something wait."""
    telling = {unit for row in rows for unit in row.units}
    telling |= {hold.unit for row in rows for hold in row.holds if hold.kind != "implied"}
    order: dict[str, int] = {}
    held = []
    for row in rows:
        if row.issue is not None:
            yield _Bar(_ISSUE, row.issue, row.issue + 1, mark(row))
            for hold in (hold for hold in row.holds if hold.unit in telling):
                start = row.issue + hold.cycle
                place = order.setdefault(hold.unit, len(order)), hold.instance or 0
                held.append((place, _Bar(_label(hold), start, start + hold.cycles, mark(row))))
    yield from (bar for _, bar in sorted(held, key=lambda item: item[0]))


def _label(hold: Hold) -> str:
    instance = "" if hold.instance is None else f"[{hold.instance}]"
    return harmless(hold.unit) + instance + (" (reserved)" if hold.kind == "reserved" else "")


def _columns(bars: Sequence[_Bar]) -> list[_Column]:
    """Between two cycles in which some bar starts or ends, all columns are alike."""
    edges = sorted({0, *(bar.start for bar in bars), *(bar.end for bar in bars)})
    contents: list[dict[str, str]] = [{} for _ in edges[1:]]
    for bar in bars:
        for cells in contents[bisect_left(edges, bar.start) : bisect_left(edges, bar.end)]:
            marks = cells.get(bar.label, "") + bar.mark
            cells[bar.label] = marks if len(marks) <= _MOST_MARKS else f"{marks[:_MOST_MARKS]}+"
    columns = []
    for (start, end), cells in zip(pairwise(edges), contents, strict=True):
        headings = (start, _ELIDED, end - 1) if end - start > _LONGEST_RUN else range(start, end)
        columns += [_Column(str(heading), cells) for heading in headings]
    return columns


def _wrapped(columns: Sequence[_Column], room: int) -> Iterator[list[_Column]]:
    band: list[_Column] = []
    used = 0
    for column in columns:
        if band and used + column.width + 1 > room:
            yield band
            band, used = [], 0
        band.append(column)
        used += column.width + 1
    yield band


def _band(columns: Sequence[_Column], labels: Sequence[str], margin: int) -> str:
    def line(label: str, cells: Sequence[str]) -> str:
        name = label if len(label) <= margin else f"...{label[3 - margin :]}"
        padded = (cell.rjust(column.width) for cell, column in zip(cells, columns, strict=True))
        return f"{name:<{margin}}  {' '.join(padded)}"

    lines = [line("cycle", [column.heading for column in columns])]
    lines += [
        line(label, [column.cells.get(label, _FREE) for column in columns])
        for label in labels
        if any(label in column.cells for column in columns)
    ]
    return "\n".join(lines)
