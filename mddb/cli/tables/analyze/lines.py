"""Lays out the lines of a loop or a function, for one compiler or for two side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from mddb.cli.tables.table import UNKNOWN, clipped, width
from mddb.cli.terminal import harmless, styled
from mddb.names import shared_prefix
from mddb.questions.analyze.rows import Input, LineRow, LoopRow
from mddb.timing.model import FORWARDING_RULES

_MARKS = {"●": "is on the chain", "↑": "is the last iteration", "≠": "marks a disagreement"}
_GAP = "  "
_NARROWEST_TEXT = 24
_MOST_UNITS = 2


class Side(NamedTuple):
    """What one source says of some lines, and of the loops among them."""

    name: str
    rows: Sequence[LineRow]
    loops: Sequence[LoopRow]


class _Detail(NamedTuple):
    """``files`` names the file on every row, and not just where it is an unusual one."""

    words: bool = False
    units: bool = False
    via: bool = False
    issue: bool = False
    registers: bool = False
    files: bool = False


# The first that fits is used.
_DETAILS = [_Detail(*[False] * dropped, *[True] * (6 - dropped)) for dropped in range(6)]
_DETAILS += [_Detail(registers=True), _Detail()]


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    right: bool = False

    @property
    def width(self) -> int:
        return max(len(self.heading), *map(len, self.cells))


class _Entry(NamedTuple):
    """A line of the table: a row with an input, or a ``further`` input of the row above."""

    row: LineRow | None = None
    feed: Input | None = None
    further: bool = False

    @property
    def where(self) -> str:
        """What sets the wait or, if there is none, the latency."""
        decided = self.feed or (None if self.further else self.row)
        return (decided and decided.where) or ""


class LineTables:
    """Remembers what its tables used, for one legend under them all."""

    def __init__(self, every_input: bool) -> None:
        self._every_input = every_input
        self._marks: set[str] = set()
        self._folders: dict[str, None] = {}

    def drawn(self, sides: Sequence[Side]) -> list[str]:
        if len(sides) <= 2:
            return self._table(sides)
        titled = ([styled(f"[{side.name}]", "title"), *self._table([side])] for side in sides)
        return [line for lines in titled for line in lines]

    def legend(self) -> Iterator[str]:
        marks = [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in self._marks]
        yield "; ".join([*marks, "where sets the wait, or else the latency"]) + "."
        if 0 < len(self._folders) <= 3:
            yield f"Files are in {' and '.join(self._folders)}."

    def _table(self, sides: Sequence[Side]) -> list[str]:
        chains = [{line for loop in side.loops for line in loop.path} for side in sides]
        lines = [line for rows in _aligned(sides) for line in self._entries(rows, chains)]
        entries = list(zip(*lines, strict=True))
        shared = _shared_columns(lines)
        for detail in _DETAILS:
            own = [
                _side_columns(*each, detail) for each in zip(sides, entries, chains, strict=True)
            ]
            if (excess := _width([*shared, *(c for each in own for c in each)]) - width()) <= 0:
                break
        else:
            room = max(shared[-1].width - excess, _NARROWEST_TEXT)
            shared[-1].cells[:] = [clipped(text, room) for text in shared[-1].cells]
        columns = [*shared, *(column for each in own for column in each)]
        places = (entry.where.rpartition("/")[0] for each in entries for entry in each)
        self._folders.update(dict.fromkeys(filter(None, places)))
        heading, *body = _padded(columns)
        self._marks.update(mark for mark in _MARKS if any(mark in line for line in body))
        above = []
        if len(sides) > 1:
            names = [
                _Column(side.name, [" " * _width(c)]) for side, c in zip(sides, own, strict=True)
            ]
            above = _padded([_Column("", [" " * _width(shared)]), *names])[:1]
        return [*(styled(line, "dim") for line in (*above, heading)), *body]

    def _entries(
        self, rows: Sequence[LineRow | None], chains: Sequence[set[int]]
    ) -> Iterator[list[_Entry]]:
        ranked = [_ranked(row, chain) for row, chain in zip(rows, chains, strict=True)]
        for number, feeds in enumerate(zip_longest(*(each or [None] for each in ranked))):
            if number == 0 or self._every_input:
                yield [_Entry(*each, number > 0) for each in zip(rows, feeds, strict=True)]


def _aligned(sides: Sequence[Side]) -> Iterable[list[LineRow | None]]:
    """The rows of each side for each line. A line may hold several statements."""
    found: dict[tuple[int, int], list[LineRow | None]] = {}
    for position, side in enumerate(sides):
        seen: Counter[int] = Counter()
        for row in side.rows:
            seen[row.line] += 1
            found.setdefault((row.line, seen[row.line]), [None] * len(sides))[position] = row
    return found.values()


def _ranked(row: LineRow | None, chain: set[int]) -> list[Input]:
    """First the input that is on the chain; then those of this iteration, the slowest first."""
    if row is None:
        return []
    on_chain = chain if row.line in chain else ()
    return sorted(
        row.inputs, key=lambda feed: (feed.line not in on_chain, feed.carried, -(feed.latency or 0))
    )


def _shared_columns(lines: Sequence[Sequence[_Entry]]) -> list[_Column]:
    numbers, marks, texts = [], [], []
    for entries in lines:
        rows = [entry.row for entry in entries if entry.row and not entry.further]
        numbers.append(str(rows[0].line) if rows else "")
        marks.append("≠" if len(rows) == 2 and _disagree(*rows) else "")
        texts.append(harmless(rows[0].text) if rows else "")
    marked = [_Column("", marks)] * any(marks)
    return [_Column("line", numbers, right=True), *marked, _Column("instruction", texts)]


def _disagree(first: LineRow, second: LineRow) -> bool:
    """On the latency, or on the slowest register from some line."""
    ours, theirs = (
        {(i.line, i.carried): i.latencies for i in sorted(row.inputs, key=lambda i: i.latencies)}
        for row in (first, second)
    )
    pairs = [
        (first.latencies, second.latencies),
        *((ours[k], theirs[k]) for k in ours if k in theirs),
    ]
    return any(one and other and set(one).isdisjoint(other) for one, other in pairs)


def _side_columns(
    side: Side, entries: Sequence[_Entry], chain: set[int], detail: _Detail
) -> list[_Column]:
    rows = [None if entry.further else entry.row for entry in entries]
    latencies = [
        "" if row is None or row.part_of else "● " * (row.line in chain) + _cycles(row.latencies)
        for row in rows
    ]
    columns = [_Column("latency" if detail.issue else "lat", latencies, right=True)]
    if detail.issue:
        issues = _issues(side.loops)
        columns.append(_Column("issue", [issues.get(r.line, "") if r else "" for r in rows], True))
    if detail.units:
        columns.append(_Column("units", _units(rows)))
    columns.append(_Column("waits for", [_wait(entry, detail) for entry in entries]))
    columns.append(_places([entry.where.rpartition("/")[2] for entry in entries], detail))
    return [column for column in columns if any(column.cells)] or columns[:1]


def _cycles(latencies: Sequence[int]) -> str:
    if len(latencies) > 2:
        return f"{latencies[0]}..{latencies[-1]}"
    return "/".join(map(str, latencies)) or UNKNOWN


def _issues(loops: Iterable[LoopRow]) -> dict[int, str]:
    """The cycle in which each line issues, counted from the first line of its loop."""
    found = {}
    for loop in loops:
        stalls, cycle = {stall.line: stall.cycles for stall in loop.stalls}, None
        for row in loop.body if loop.simulated else ():
            if row.instructions and row.part_of is None:
                cycle = 0 if cycle is None else cycle + stalls.pop(row.line, 0)
                found[row.line] = str(cycle)
    return found


def _units(rows: Sequence[LineRow | None]) -> list[str]:
    """Without the prefix that all share, and with those that tell lines apart first."""
    uses = Counter(unit for row in rows if row for unit in row.units)
    prefix = shared_prefix(list(uses)) if uses else ""
    cells = []
    for row in rows:
        units = sorted(row.units, key=uses.__getitem__) if row else []
        named = [harmless(unit.removeprefix(prefix)) for unit in units[:_MOST_UNITS]]
        cells.append(
            ",".join(named) + f" +{len(units) - len(named)}" * (units != units[:_MOST_UNITS])
        )
    return cells


def _wait(entry: _Entry, detail: _Detail) -> str:
    row, feed, further = entry
    if feed is None:
        return "not decoded" if row and row.problem and not further else ""
    carried = (", last iteration" if detail.words else "↑") * feed.carried
    if not detail.registers:
        return f"{feed.line}{carried}: {_cycles(feed.latencies)}"
    via = f", {feed.via}" * (detail.via and feed.via in (*FORWARDING_RULES, "fallback"))
    return harmless(f"{feed.register} from {feed.line}{carried}: {_cycles(feed.latencies)}{via}")


def _places(places: list[str], detail: _Detail) -> _Column:
    """Short of room, the usual file is named once, in the heading."""
    files = Counter(place.rpartition(":")[0] for place in places if place)
    if detail.files or not files:
        return _Column("where", list(map(harmless, places)))
    ((usual, _),) = files.most_common(1)
    return _Column(harmless(usual), [harmless(place.removeprefix(usual)) for place in places])


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _padded(columns: Sequence[_Column]) -> list[str]:
    """The heading and the lines. A listing can be far longer than tabulate lays out quickly."""
    padded = []
    for column in columns:
        pad, size = str.rjust if column.right else str.ljust, column.width
        padded.append([pad(cell, size) for cell in (column.heading, *column.cells)])
    return [_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True)]
