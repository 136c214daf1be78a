"""Lays out the lines of a loop or a function, for one compiler or for two side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from mddb.cli.tables.analyze.verdicts import awaited
from mddb.cli.tables.table import UNKNOWN, width
from mddb.cli.terminal import harmless, styled
from mddb.names import shared_prefix
from mddb.questions.analyze.rows import Input, LineRow, LoopRow, Stall
from mddb.timing.issuing import RESULT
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
_DETAILS = [
    _Detail(words=True, units=True, via=True, issue=True, registers=True, files=True),
    _Detail(units=True, via=True, issue=True, registers=True, files=True),
    _Detail(units=True, issue=True, registers=True, files=True),
    _Detail(via=True, issue=True, registers=True, files=True),
    _Detail(issue=True, registers=True, files=True),
    _Detail(registers=True, files=True),
    _Detail(issue=True, registers=True),
    _Detail(registers=True),
    _Detail(),
]


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    width: int
    right: bool


def _column(heading: str, texts: Iterable[str], right: bool = False) -> _Column:
    cells = list(texts)
    if not "".join(cells).isprintable():
        cells = list(map(harmless, cells))
    return _Column(heading, cells, max(len(heading), *map(len, cells)), right)


class _Group(NamedTuple):
    """The columns of one side. ``file`` is where its bare line numbers are."""

    name: str
    file: str
    columns: list[_Column]

    @property
    def width(self) -> int:
        return max(len(self.name), len(self.file), _width(self.columns))

    def padded(self) -> list[str]:
        """By hand, since a listing can be far longer than tabulate lays out quickly."""
        padded = []
        for column in self.columns:
            pad, size = str.rjust if column.right else str.ljust, column.width
            padded.append([pad(cell, size) for cell in (column.heading, *column.cells)])
        lines, size = map(_GAP.join, zip(*padded, strict=True)), self.width
        return [self.name.ljust(size), self.file.rjust(size), *(line.ljust(size) for line in lines)]


class _Entry(NamedTuple):
    """A line of the table: a row and one thing that it waits for, or a ``further`` one."""

    row: LineRow | None = None
    feed: Input | None = None
    stall: Stall | None = None
    further: bool = False
    awaited: LineRow | None = None

    @property
    def where(self) -> str:
        decided = self.feed or self.awaited or self.row
        return (decided and decided.where) or ""


class _View:
    """A side's rows, in the light of its loops."""

    def __init__(self, side: Side) -> None:
        self._name = harmless(side.name)
        self._rows = {row.line: row for row in side.rows}
        # For each line of a chain, the one before it.
        self._chain = {
            line: loop.path[at - 1] for loop in side.loops for at, line in enumerate(loop.path)
        }
        self._stalls = {stall.line: stall for loop in side.loops for stall in loop.stalls}
        self._issues = _issues(side.loops)

    def entries(self, row: LineRow | None) -> list[_Entry]:
        """What matters most comes first: the chain, the cause of a stall, the slowest input."""
        if row is None:
            return [_Entry()]
        chain, stall = self._chain.get(row.line), self._stalls.get(row.line)
        producer = stall.producer if stall else None
        feeds = sorted(
            row.inputs,
            key=lambda i: (i.line != chain, i.line != producer, i.carried, -(i.latency or 0)),
        )
        found = [_Entry(row, feed) for feed in feeds]
        # To go on to the next cycle is no stall.
        if stall and stall.cause != RESULT.cause and stall.cycles > 1:
            entry = _Entry(row, stall=stall, awaited=self._rows.get(producer or 0))
            found.insert(len(found) if chain else 0, entry)
        first, *further = found or [_Entry(row)]
        return [first, *(entry._replace(further=True) for entry in further)]

    def layouts(self, entries: Sequence[_Entry]) -> Iterator[_Group]:
        """The columns at each of `_DETAILS` in turn."""
        rows = [None if entry.further else entry.row for entry in entries]
        latencies = _column("latency", map(self._latency, rows), right=True)
        issues = _column("issue", (self._issues.get(r.line, "") if r else "" for r in rows), True)
        units = _column("units", _units(rows))
        places = _column("where", (entry.where.rpartition("/")[2] for entry in entries))
        waits: dict[tuple[bool, ...], _Column] = {}
        for detail in _DETAILS:
            if (wording := (detail.words, detail.via, detail.registers)) not in waits:
                waits[wording] = _column("waits for", (_wait(each, detail) for each in entries))
            usual = "" if detail.files else _usual_file(places.cells)
            columns = [
                latencies if detail.issue else _column("lat", latencies.cells, right=True),
                *[issues] * detail.issue,
                *[units] * detail.units,
                waits[wording],
                _column("where", (c.removeprefix(usual) for c in places.cells))
                if usual
                else places,
            ]
            yield _Group(self._name, usual, [c for c in columns if any(c.cells)] or columns[:1])

    def _latency(self, row: LineRow | None) -> str:
        if row is None or row.part_of is not None:
            return ""
        return "● " * (row.line in self._chain) + _cycles(row.latencies)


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
        if marks := [
            f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in self._marks
        ]:
            yield "; ".join(marks) + "."
        yield "`where` sets what a line waits for or, if nothing, its latency."
        if 0 < len(self._folders) <= 3:
            yield f"Files are in {' and '.join(self._folders)}."

    def _table(self, sides: Sequence[Side]) -> list[str]:
        views = [_View(side) for side in sides]
        lines = [line for rows in _aligned(sides) for line in self._entries(rows, views)]
        entries = list(zip(*lines, strict=True))
        shared = _shared_columns(lines)
        for groups in zip(*map(_View.layouts, views, entries), strict=True):
            excess = _width(shared) + sum(len(_GAP) + group.width for group in groups) - width()
            if excess <= 0:
                break
        else:
            room = max(shared[-1].width - excess, _NARROWEST_TEXT)
            shared[-1] = _column("instruction", (_cut(text, room) for text in shared[-1].cells))
        places = (entry.where.rpartition("/")[0] for each in entries for entry in each)
        self._folders.update(dict.fromkeys(filter(None, places)))
        parts = [_Group("", "", shared), *groups]
        names, files, heading, *body = map(_joined, zip(*(p.padded() for p in parts), strict=True))
        self._marks.update(mark for mark in _MARKS if any(mark in line for line in body))
        headings = filter(None, [names * (len(sides) > 1), files, heading])
        return [*(styled(line, "dim") for line in headings), *body]

    def _entries(
        self, rows: Sequence[LineRow | None], views: Sequence[_View]
    ) -> Iterator[Sequence[_Entry]]:
        each = [view.entries(row) for view, row in zip(views, rows, strict=True)]
        lines = zip_longest(*each, fillvalue=_Entry(further=True))
        return islice(lines, None if self._every_input else 1)


def _aligned(sides: Sequence[Side]) -> Iterable[list[LineRow | None]]:
    """The rows of each side for each line. A line may hold several statements."""
    found: dict[tuple[int, int], list[LineRow | None]] = {}
    for position, side in enumerate(sides):
        seen: Counter[int] = Counter()
        for row in side.rows:
            seen[row.line] += 1
            found.setdefault((row.line, seen[row.line]), [None] * len(sides))[position] = row
    return found.values()


def _shared_columns(lines: Sequence[Sequence[_Entry]]) -> list[_Column]:
    numbers, marks, texts = [], [], []
    for entries in lines:
        rows = [entry.row for entry in entries if entry.row and not entry.further]
        numbers.append(str(rows[0].line) if rows else "")
        marks.append("≠" if len(rows) == 2 and _disagree(*rows) else "")
        texts.append(rows[0].text if rows else "")
    marked = [_column("", marks)] * any(marks)
    return [_column("line", numbers, right=True), *marked, _column("instruction", texts)]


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


def _cycles(latencies: Sequence[int]) -> str:
    if len(latencies) == 1:
        return str(latencies[0])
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
    cells: dict[tuple[str, ...], str] = {(): ""}
    for own in {tuple(row.units) for row in rows if row and row.units}:
        named = [unit.removeprefix(prefix) for unit in sorted(own, key=uses.__getitem__)]
        more = len(named) - _MOST_UNITS
        cells[own] = ",".join(named[:_MOST_UNITS]) + f" +{more}" * (more > 0)
    return [cells[tuple(row.units)] if row else "" for row in rows]


def _wait(entry: _Entry, detail: _Detail) -> str:
    row, feed, stall, further, _ = entry
    if stall:
        return awaited(stall)
    if feed is None:
        return "not decoded" if row and row.problem and not further else ""
    carried = (", last iteration" if detail.words else "↑") * feed.carried
    if not detail.registers:
        return f"{feed.line}{carried}: {_cycles(feed.latencies)}"
    via = f", {feed.via}" * (detail.via and feed.via in (*FORWARDING_RULES, "fallback"))
    register = "register " * feed.register.isdigit() + feed.register
    return f"{register} from {feed.line}{carried}: {_cycles(feed.latencies)}{via}"


def _usual_file(places: Iterable[str]) -> str:
    files = Counter(place.rpartition(":")[0] for place in places if place)
    return max(files, key=files.__getitem__, default="")


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _joined(cells: Iterable[str]) -> str:
    return _GAP.join(cells).rstrip()
