"""The table of the lines of a loop or a function, for one compiler or for two side by side."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

from mddb.cli.tables.table import (
    GAP,
    UNKNOWN,
    Column,
    clipped,
    file_line,
    grid,
    grid_width,
    usage_text,
    width,
)
from mddb.cli.terminal import harmless, styled
from mddb.description.place import Place
from mddb.names import shared_prefix, with_others
from mddb.questions.analyze.rows import Input, LineRow, LoopRow, Stall
from mddb.timing.issuing import RESULT
from mddb.timing.model import FORWARDING_RULES

_CHAIN, _CARRIED, _FORWARDED, _FALLBACK, _DIFFERENT = "●", "↑", "*", "†", "≠"
_JOINED = "‖"
_LEGEND = {
    _CHAIN: "on the chain",
    _CARRIED: "from the last iteration",
    f"{_CARRIED}N": "from N iterations ago",
    _JOINED: "in one packet with the line above",
    _FORWARDED: "by a bypass or read advance",
    _FALLBACK: "a fallback, not in the description",
    _DIFFERENT: "the two disagree",
}
# The columns that are added while there is room, the most useful first.
_OPTIONAL = ("set by", "issue", "units", "class")
_NARROWEST_TEXT = 24
_LONGEST_USAGE = 24
_FIRST_WORD = re.compile(r"[^_-]+[_-](?=[A-Za-z])")
_NAME = re.compile(r"[A-Za-z_][\w.-]*")


class SourceLines(NamedTuple):
    """One source's part of a table, called a *side*: its rows for the lines and for their loops."""

    name: str
    rows: Sequence[LineRow]
    loops: Sequence[LoopRow]


class _Wait(NamedTuple):
    """One thing that a line waits for: an input (``feed``) or a stall.

    ``row`` is set only in a line's first wait, so that the line's text is printed once.
    """

    row: LineRow | None = None
    feed: Input | None = None
    stall: Stall | None = None
    fused: bool = False


class LineTables:
    """Lays out tables of lines. It records the symbols used, so that one legend can follow them."""

    def __init__(self, every_input: bool) -> None:
        self._every_input = every_input
        self._width = width()
        self._marks: set[str] = set()

    def drawn(self, sides: Sequence[SourceLines]) -> list[str]:
        if len(sides) <= 2:
            return self._table(sides)
        titled = ([styled(f"[{side.name}]", "title"), *self._table([side])] for side in sides)
        return list(chain(*titled))

    def legend(self) -> str:
        return "   ".join(f"{mark} {text}" for mark, text in _LEGEND.items() if mark in self._marks)

    def _table(self, sides: Sequence[SourceLines]) -> list[str]:
        lines = list(self._lines(sides))
        shared = self._shared_columns(lines)
        waits = list(zip(*lines, strict=True))
        shown, free = {"latency", "lat", "waits for", "where"}, self._width - grid_width(shared)
        for brief in (False, True):
            offered = [self._columns(*each, brief) for each in zip(sides, waits, strict=True)]
            if (room := free - _needed(offered, shown)) >= 0:
                break
        for heading in _OPTIONAL:
            if (needed := _needed(offered, {heading})) <= room:
                shown.add(heading)
                room -= needed
        if room < 0:
            most = max(shared[-1].width + room, _NARROWEST_TEXT)
            shared[-1] = Column("instruction", [clipped(text, most) for text in shared[-1].cells])
        side_columns = [[column for column in each if column.heading in shown] for each in offered]
        heading, *body = grid([*shared, *chain(*side_columns)])
        if len(sides) == 1:
            return [styled(heading, "dim"), *body]
        first, second = (harmless(side.name) for side in sides)
        names = " " * (grid_width(shared) + GAP) + first.ljust(grid_width(side_columns[0]))
        return [styled(names + " " * GAP + second, "dim"), styled(heading, "dim"), *body]

    def _lines(self, sides: Sequence[SourceLines]) -> Iterator[Sequence[_Wait]]:
        """The lines of the table. Each line has one `_Wait` for each side."""
        befores = [_before_on_chain(side.loops) for side in sides]
        stalls = [{s.line: s for x in _in_order(side.loops) for s in x.stalls} for side in sides]
        fused = [
            {row.line: x.part_of or x.line for x, row in pairwise(side.rows) if row.fused}
            for side in sides
        ]
        for rows in _aligned(sides):
            each = map(_waits, rows, befores, stalls, fused)
            if self._every_input:
                yield from zip_longest(*each, fillvalue=_Wait())
            else:
                yield list(map(next, each))

    def _shared_columns(self, lines: Sequence[Sequence[_Wait]]) -> list[Column]:
        numbers, marks, texts = [], [], []
        for waits in lines:
            rows = [wait.row for wait in waits if wait.row]
            numbers.append(str(rows[0].line) if rows else "")
            marks.append(self._mark(_DIFFERENT, len(rows) == 2 and _disagree(*waits)))
            joined = self._mark(_JOINED, any(row.joined for row in rows))
            texts.append(f"{joined} {harmless(rows[0].text)}".lstrip() if rows else "")
        columns = Column("line", numbers, True), Column("", marks), Column("instruction", texts)
        return [column for column in columns if column.width]

    def _columns(self, side: SourceLines, waits: Sequence[_Wait], brief: bool) -> list[Column]:
        """One side's non-empty columns. With ``brief``, register names are left out."""
        rows = [row if row and row.part_of is None else None for row, *_ in waits]
        on_chain, issues = _before_on_chain(side.loops), _issue_cycles(side.loops)
        class_prefix = _prefix(name for row in rows if row for name in row.classes)
        unit_prefix = _prefix(name for row in rows if row for name in row.units)
        where_by_line = {row.line: row.where for row in side.rows}
        latencies = [self._latency(row, row.line in on_chain) if row else "" for row in rows]
        columns = [
            Column("lat" if brief else "latency", latencies, right=True),
            Column("where", [harmless(file_line(row.where)) if row else "" for row in rows]),
            Column("issue", [issues.get(row.line, "") if row else "" for row in rows], right=True),
            Column("class", [_class(row, class_prefix) if row else "" for row in rows]),
            Column("units", [_units(r.usage, unit_prefix, *r.units) if r else "" for r in rows]),
            Column("waits for", [harmless(self._wait_text(wait, brief)) for wait in waits]),
            Column("set by", [harmless(_set_by(wait.feed, where_by_line)) for wait in waits]),
        ]
        return [column for column in columns if any(column.cells)]

    def _latency(self, row: LineRow, on_chain: bool) -> str:
        figure = _cycles(row.latencies) + self._mark(_FALLBACK, row.via == "fallback")
        return f"{self._mark(_CHAIN, on_chain)} {figure}".lstrip()

    def _wait_text(self, wait: _Wait, brief: bool) -> str:
        row, feed, stall, fused = wait
        if stall:
            return awaited(stall)
        if feed is None:
            return "not decoded" if row and row.problem else ""
        start = "" if brief else f"{register_name(feed.register or 'memory')} from "
        if fused:
            return f"{start}{feed.line}: fused"
        carried = self._mark(_CARRIED, feed.distance == 1)
        if self._mark(f"{_CARRIED}N", feed.distance > 1):
            carried = f"{_CARRIED}{feed.distance}"
        forwarded = self._mark(_FORWARDED, feed.via in FORWARDING_RULES)
        fallback = self._mark(_FALLBACK, feed.via == "fallback")
        return f"{start}{feed.line}{carried}: {_cycles(feed.latencies)}{forwarded}{fallback}"

    def _mark(self, mark: str, applies: bool) -> str:
        if not applies:
            return ""
        self._marks.add(mark)
        return mark


def awaited(stall: Stall) -> str:
    """The line or the unit that a stall waits for."""
    if stall.producer is not None:
        return f"{'line' if stall.cause == RESULT.cause else 'write-back of'} {stall.producer}"
    return stall.units[0] if stall.units else stall.cause


def register_name(name: str) -> str:
    """A register's name for use in a sentence: a bare ``3`` becomes ``register 3``."""
    return f"register {name}" if name.isdigit() else name


def _needed(sides: Iterable[Iterable[Column]], headings: Container[str]) -> int:
    """The width that the columns with these headings add to a table."""
    return sum(GAP + column.width for column in chain(*sides) if column.heading in headings)


def _aligned(sides: Sequence[SourceLines]) -> Iterable[Sequence[LineRow | None]]:
    """For each statement, its row on each side, or None. A line may hold several statements."""
    if len(sides) == 1:
        return zip(sides[0].rows, strict=True)
    aligned: dict[tuple[int, int], list[LineRow | None]] = {}
    for position, side in enumerate(sides):
        seen: Counter[int] = Counter()
        for row in side.rows:
            seen[row.line] += 1
            aligned.setdefault((row.line, seen[row.line]), [None] * len(sides))[position] = row
    return aligned.values()


def _before_on_chain(loops: Iterable[LoopRow]) -> dict[int, int]:
    """A map from each line on a loop's dependence chain to the previous line on that chain."""
    return {line: loop.path[at - 1] for loop in loops for at, line in enumerate(loop.path)}


def _waits(
    row: LineRow | None,
    before_on_chain: dict[int, int],
    stalls: dict[int, Stall],
    fused_to: dict[int, int],
) -> Iterator[_Wait]:
    """A row's waits, the most important first.

    The order is: the input on the dependence chain, the cause of a stall, the other inputs.
    """
    if row is None:
        yield _Wait()
        return
    before, stall = before_on_chain.get(row.line), stalls.get(row.line)
    producer = stall.producer if stall else None
    feeds = sorted(
        row.inputs,
        key=lambda i: (i.line != before, i.line != producer, i.carried, -(i.latency or 0)),
    )
    causes: list[Input | Stall | None] = list(feeds)
    # A wait of one cycle just starts the next issue group, so it is not shown as a stall.
    if stall and stall.cause != RESULT.cause and stall.cycles > 1:
        causes.insert(len(causes) if before else 0, stall)
    partner = fused_to.get(row.line)
    for cause in causes or [None]:
        if isinstance(cause, Input):
            fused = cause.line == partner and not (cause.carried or cause.memory)
            yield _Wait(row, cause, None, fused)
        else:
            yield _Wait(row, None, cause)
        row = None


def _set_by(feed: Input | None, where_by_line: dict[int, Place | None]) -> str:
    """The file and line that set an input's latency.

    The result is empty if the producer's row already shows that place.
    """
    if feed is None or (feed.where == where_by_line.get(feed.line) and not feed.adjusted_where):
        return ""
    return feed.adjusted_where or file_line(feed.where)


def _in_order(loops: Iterable[LoopRow]) -> Iterator[LoopRow]:
    """The loops whose estimate comes from the in-order simulation."""
    return (loop for loop in loops if loop.simulated and not loop.out_of_order)


def _disagree(first: _Wait, second: _Wait) -> bool:
    """Whether two sources disagree on a line's latency, or on the latency of the same input.

    They disagree only if they have no possible value in common.
    """
    pairs = [(first.row.latencies, second.row.latencies)] if first.row and second.row else []
    ours, theirs = first.feed, second.feed
    if ours and theirs and (ours.line, ours.distance) == (theirs.line, theirs.distance):
        pairs.append((ours.latencies, theirs.latencies))
    return any(one and other and set(one).isdisjoint(other) for one, other in pairs)


def _cycles(latencies: Sequence[int]) -> str:
    if len(latencies) > 2:
        return f"{latencies[0]}..{latencies[-1]}"
    return "/".join(map(str, latencies)) or UNKNOWN


def _issue_cycles(loops: Iterable[LoopRow]) -> dict[int, str]:
    """The cycle in which each line issues, counted from the first line of its loop."""
    cycles = {}
    for loop in _in_order(loops):
        # Stalls are keyed by line number, so skip a loop in which instructions share a line.
        if len({row.line for row in loop.body}) < len(loop.body):
            continue
        stalls, cycle = {stall.line: stall.cycles for stall in loop.stalls}, None
        for row in loop.body:
            if row.instructions and row.part_of is None:
                cycle = 0 if cycle is None else cycle + stalls.pop(row.line, 0)
                cycles[row.line] = str(cycle)
    return cycles


def _prefix(names: Iterable[str]) -> str:
    """The prefix to strip from these names, which is often a CPU's name.

    It is their common prefix or, failing that, a first word that more than half of them share.
    """
    distinct = list(dict.fromkeys(names))
    if distinct and (shared := shared_prefix(distinct)):
        return shared
    words = Counter(found[0] for found in map(_FIRST_WORD.match, distinct) if found)
    return next((word for word, count in words.most_common(1) if 2 * count > len(distinct)), "")


def _class(row: LineRow, prefix: str) -> str:
    if not row.classes:
        return ""
    return harmless(with_others(row.classes[0].removeprefix(prefix), len(row.classes) - 1))


@lru_cache(maxsize=1000)
def _units(usage: str | None, prefix: str, *units: str) -> str:
    """A line's units, without blanks or the prefix that all units share."""
    written = _NAME.sub(lambda name: name[0].removeprefix(prefix), usage or "")
    written = re.sub(r"\s*([+,|])\s*", r"\1", written.strip())
    names = [unit.removeprefix(prefix) for unit in units]
    return harmless(usage_text(written, names, _LONGEST_USAGE))
