"""Lays out the lines of a loop or a function, for one compiler or for two side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from mddb.cli.tables.analyze import columns
from mddb.cli.tables.analyze.columns import Column, Columns, Detail, Entry, Side, Waits, column
from mddb.cli.tables.table import width
from mddb.cli.terminal import harmless, styled
from mddb.questions.analyze.rows import LineRow

_DIFFERENT = "≠"
# Each mark, the column that it is looked for in, and what it means.
_MARKS = [
    (columns.CHAIN, "lat", "on the chain"),
    (columns.CARRIED, "waits for", "from the last iteration"),
    (columns.FORWARDED, "waits for", "by a bypass or read advance"),
    (columns.FALLBACK, "lat", "a fallback, not in the description"),
    (_DIFFERENT, " ", "the two disagree"),
]
_GAP = "  "
_NARROWEST_TEXT = 24
# With less room than this left, no more detail is tried.
_LEAST_ROOM = 7


class _Group(NamedTuple):
    """The columns of one side. ``file`` is where its bare line numbers are."""

    name: str
    file: str
    columns: list[Column]

    @property
    def width(self) -> int:
        own = sum(each.width for each in self.columns) + len(_GAP) * (len(self.columns) - 1)
        return max(len(self.name), len(self.file), own)

    def padded(self) -> list[str]:
        """By hand, since a listing can be far longer than tabulate lays out quickly."""
        form = _GAP.join(f"{{:{'>' if each.right else '<'}{each.width}}}" for each in self.columns)
        lines = map(form.format, *([each.heading, *each.cells] for each in self.columns))
        size = self.width
        return [self.name.ljust(size), self.file.rjust(size), *(line.ljust(size) for line in lines)]


class LineTables:
    """Remembers what its tables used, for one legend under them all."""

    def __init__(self, every_input: bool) -> None:
        self._every_input = every_input
        self._marks: set[str] = set()
        self._places: dict[str | None, None] = {}

    def drawn(self, sides: Sequence[Side]) -> list[str]:
        if len(sides) <= 2:
            return self._table(sides)
        titled = ([styled(f"[{side.name}]", "title"), *self._table([side])] for side in sides)
        return [line for lines in titled for line in lines]

    def legend(self) -> Iterator[str]:
        if marks := [f"{mark} {meaning}" for mark, _, meaning in _MARKS if mark in self._marks]:
            yield "   ".join(marks)
        folders = dict.fromkeys(filter(None, (p.rpartition("/")[0] for p in self._places if p)))
        yield "`where` is the line that sets the wait or, if there is none, the latency."
        if 0 < len(folders) <= 3:
            yield f"Files are in {' and '.join(folders)}."

    def _table(self, sides: Sequence[Side]) -> list[str]:
        lines = list(self._entries(sides))
        shared = _shared_columns(lines)
        entries = list(zip(*lines, strict=True))
        names = [harmless(side.name) * (len(sides) > 1) for side in sides]
        own = dict(enumerate(map(Columns, sides, entries)))

        def laid_out(detail: Detail) -> tuple[int, list[_Group]]:
            groups = [_Group("", "", shared), *(_Group(names[n], *own[n].at(detail)) for n in own)]
            return width() + len(_GAP) - sum(len(_GAP) + group.width for group in groups), groups

        detail = Detail(registers=True, files=True)
        room, groups = laid_out(detail)
        for less in Detail(registers=True), Detail():
            if room < 0:
                room, groups = laid_out(detail := less)
        for extra in Detail._fields[2:]:
            more = detail._replace(**{extra: True})
            if room >= _LEAST_ROOM and (tried := laid_out(more))[0] >= 0:
                detail, (room, groups) = more, tried
        if room < 0:
            most = max(shared[-1].width + room, _NARROWEST_TEXT)
            shared[-1] = column("instruction", [_cut(text, most) for text in shared[-1].cells])
        self._remember(groups, entries)
        rows = zip(*(group.padded() for group in groups), strict=True)
        texts = [_GAP.join(cells).rstrip() for cells in rows]
        return [*(styled(line, "dim") for line in texts[:3] if line), *texts[3:]]

    def _entries(self, sides: Sequence[Side]) -> Iterator[Sequence[Entry]]:
        """For each line of the table, the entry of each side."""
        waits = list(map(Waits, sides))
        for rows in _aligned(sides):
            each = list(map(Waits.entries, waits, rows))
            if self._every_input:
                yield from zip_longest(*each, fillvalue=Entry())
            else:
                yield [entries[0] for entries in each]

    def _remember(self, groups: Sequence[_Group], entries: Sequence[Sequence[Entry]]) -> None:
        self._places.update(dict.fromkeys(entry.where for each in entries for entry in each))
        self._marks.update(
            mark
            for group in groups
            for each in group.columns
            for mark, heading, _ in _MARKS
            if each.heading.startswith(heading) and mark in "".join(each.cells)
        )


def _aligned(sides: Sequence[Side]) -> Iterable[Sequence[LineRow | None]]:
    """The rows of each side for each line. A line may hold several statements."""
    if len(sides) == 1:
        return zip(sides[0].rows, strict=True)
    found: dict[tuple[int, int], list[LineRow | None]] = {}
    for position, side in enumerate(sides):
        seen: Counter[int] = Counter()
        for row in side.rows:
            seen[row.line] += 1
            found.setdefault((row.line, seen[row.line]), [None] * len(sides))[position] = row
    return found.values()


def _shared_columns(lines: Sequence[Sequence[Entry]]) -> list[Column]:
    numbers, marks, texts = [], [], []
    for entries in lines:
        rows = [entry.row for entry in entries if entry.row]
        numbers.append(str(rows[0].line) if rows else "")
        marks.append(_DIFFERENT if len(rows) == 2 and _disagree(*rows) else "")
        texts.append(rows[0].text if rows else "")
    marked = [column(" ", marks)] * any(marks)
    return [column("line", numbers, right=True), *marked, column("instruction", texts)]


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


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
