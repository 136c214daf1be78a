"""Lays out text tables to fit the terminal, or 100 columns if the output is not a terminal."""

import os
import re
import sys
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, takewhile
from typing import NamedTuple, TypeVar

from tabulate import tabulate

from mddb.cli.terminal import harmless, styled
from mddb.description.place import Place

WIDTH = 100
# The most lines in an answer without --all. On a 40-line screen, this leaves room for notes.
SCREEN = 32
UNKNOWN = "?"
GAP = 2
_NARROWEST = 14
_CONDITIONS = ("when", "condition")
_SUBJECT = ("source", "cpus")
# A name, a figure or a file:line.
_WORD = re.compile(r"[^\s,;|+&()\[\]{}]+")
# Decoders and dispatch slots, which nearly every reservation of a CPU takes first.
_FRONT_END = re.compile(r"decode|dispatch|^v?du\d", re.IGNORECASE)

T = TypeVar("T")
Cell = str | int | float | None
Line = Mapping[str, Cell]
Columns = dict[str, list[str]]


class Column(NamedTuple):
    """A column's heading and cells. ``right`` aligns them to the right, as for numbers."""

    heading: str
    cells: Sequence[str]
    right: bool = False

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.cells]))


def table(
    lines: Iterable[Line],
    caption: Sequence[str] = _SUBJECT,
    *,
    sections: Sequence[str] = (),
    strong: Sequence[str] = (),
    drop: Sequence[str] = (),
    clip: Sequence[str] = (),
    drop_last: Sequence[str] = (),
    long: Sequence[str] = _CONDITIONS,
) -> str:
    """A table that fits the width. Empty columns are left out.

    The other arguments name columns:

    caption   printed once above the table, if the value never varies
    sections  printed as a title above each run of rows with equal values
    strong    printed in bold

    While the table is too wide, these steps are taken in order:

    1.  File names lose their folders.
    2.  The ``long`` columns move below their rows.
    3.  The ``drop`` columns are removed.
    4.  The ``clip`` columns are truncated.
    5.  The source and CPUs become titles.
    6.  The ``drop_last`` columns are removed.
    7.  The ``where`` column moves below its rows.
    """
    rows = list(lines)
    if not rows:
        return "no rows"
    numeric = {key for key in rows[0] if all(_is_number(row[key]) for row in rows)}
    columns = {key: [cell_text(row[key]) for row in rows] for key in rows[0]}
    columns = {key: cells for key, cells in columns.items() if any(cells)} or columns
    titles = {key: columns.pop(key) for key in sections if key in columns}
    above = [
        f"{key}: {columns.pop(key)[0]}"
        for key in caption
        if len(set(columns.get(key, ()))) == 1 and len(columns) > 1
    ]
    if _overflow(columns) > 0:
        columns = {key: [_short_text(row[key]) for row in rows] for key in columns}
    below = _removed_until_it_fits(columns, long)
    _removed_until_it_fits(columns, drop)
    _clip_to_fit(columns, clip)
    titles |= _removed_until_it_fits(columns, [key for key in _SUBJECT if key in caption])
    _removed_until_it_fits(columns, drop_last)
    below |= _removed_until_it_fits(columns, ["where"])
    for key in columns.keys() & strong:
        columns[key] = [styled(cell, "bold") for cell in columns[key]]
    heading, *body = grid([Column(key, cells, key in numeric) for key, cells in columns.items()])
    top = [paragraph("   ".join(above))] if above else []
    return "\n".join([*top, styled(heading, "dim"), *_annotated(body, titles, below)])


def grid(columns: Sequence[Column]) -> list[str]:
    """The line of headings and a line for each row, aligned. Every table is laid out here."""
    # Pass each column as one multi-line cell, since tabulate is slow per cell. Add a "-" line above
    # and below it, or tabulate would strip the blank lines at either end.
    cells = ["\n".join(map(_one_line, ["-", x.heading, *x.cells, "-"])) for x in columns]
    aligned = ["right" if column.right else "left" for column in columns]
    text = tabulate([cells], tablefmt="plain", disable_numparse=True, colalign=aligned)
    return [line.rstrip() for line in text.split("\n")[1:-1]]


def grid_width(columns: Iterable[Column]) -> int:
    return sum(column.width + GAP for column in columns) - GAP


def bands(labels: Column, columns: Iterable[Column]) -> list[list[Column]]:
    """Splits a wide table into groups of columns that fit. Each group starts with ``labels``."""
    runs, room = [[labels]], width() - labels.width
    for column in columns:
        if len(runs[-1]) > 1 and column.width + GAP > room:
            runs.append([labels])
            room = width() - labels.width
        runs[-1].append(column)
        room -= column.width + GAP
    return runs


def first_screen(
    groups: Collection[Sequence[T]], draw: Callable[[list[T]], str]
) -> tuple[list[T], str]:
    """As many items from the start of each group as fit a screen, and their text.

    At least one item of each group is shown.
    """
    for most in range(min(SCREEN, max([1, *map(len, groups)])), 0, -1):
        shown = [item for group in groups for item in group[:most]]
        if (len(shown) <= SCREEN or most == 1) and (text := draw(shown)).count("\n") < SCREEN:
            break
    return shown, text


def paragraph(text: str, indent: str = "", *, hanging: bool = True) -> str:
    """Prose, word-wrapped on a terminal and left as one line elsewhere."""
    text = harmless(" ".join(text.split("\n")))
    if not _on_terminal():
        return indent + text if text else ""
    return textwrap.fill(
        text,
        width(),
        initial_indent=indent,
        subsequent_indent=indent + "  " if hanging else indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def clipped(text: str, most: int) -> str:
    """The text on one line, truncated after the last word that fits. The first word is kept."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    ends = (word.end() for word in _WORD.finditer(text))
    end = max([next(ends, len(text)), *takewhile(lambda end: end <= most - len(" ..."), ends)])
    return f"{text[:end]} ..." if end < len(text) else text


def number(value: float | None) -> Cell:
    """A cell for a number, showing ``?`` if the number is unknown."""
    return UNKNOWN if value is None else value


def cell_text(value: Cell) -> str:
    """A value's text in a table: on one line, with a float rounded to two decimals."""
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "" if value is None else harmless(" ".join(str(value).split()))


def marks(**applying: bool) -> str:
    """The names of the arguments that are true: ``outer, partial``."""
    return ", ".join(name for name, applies in applying.items() if applies)


@lru_cache(maxsize=1000)
def file_line(place: Place | None) -> str:
    """``file:line``, without the file's folders."""
    return f"{os.path.basename(place.path)}:{place.line}" if place else ""


def units_text(units: Iterable[str]) -> str:
    """The execution units. Decoders and dispatch slots are named only if there is nothing else."""
    names = list(units)
    return " ".join([name for name in names if not _FRONT_END.search(name)] or names)


def usage_text(written: str, units: Sequence[str], most: int) -> str:
    """A reservation as written or, if that is too long, as many of its execution units as fit."""
    return clipped(units_text(units) if units and len(written) > most else written, most)


def width() -> int:
    return max(os.get_terminal_size().columns, 80) if _on_terminal() else WIDTH


def _on_terminal() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()


def _is_number(value: Cell) -> bool:
    return not isinstance(value, str) or value == UNKNOWN


def _short_text(value: Cell) -> str:
    return cell_text(file_line(value) if isinstance(value, Place) else value)


def _overflow(columns: Columns) -> int:
    return grid_width(Column(*each) for each in columns.items()) - width()


def _removed_until_it_fits(columns: Columns, keys: Sequence[str]) -> Columns:
    return {
        key: columns.pop(key)
        for key in keys
        if key in columns and len(columns) > 1 and _overflow(columns) > 0
    }


def _clip_to_fit(columns: Columns, keys: Sequence[str]) -> None:
    """Truncate the widest of these columns until the table fits."""
    excess = _overflow(columns)
    widths = {key: Column(key, columns[key]).width for key in keys if key in columns}
    if excess <= 0 or not widths:
        return
    room = sum(widths.values()) - excess
    limit = width()
    while limit > _NARROWEST and sum(min(size, limit) for size in widths.values()) > room:
        limit -= 1
    for key in widths:
        columns[key] = [clipped(cell, limit) for cell in columns[key]]


def _annotated(lines: Sequence[str], titles: Columns, below: Columns) -> list[str]:
    """The table's lines, with section titles inserted and the ``below`` columns under each row."""
    title_of = [": ".join(cells[index] for cells in titles.values()) for index in range(len(lines))]
    annotated = []
    for title, indexes in groupby(range(len(lines)), title_of.__getitem__):
        if title:
            annotated.append(styled(f"[{title}]", "title"))
        for index in indexes:
            annotated.append(lines[index])
            annotated += [
                paragraph(f"{k}: {cells[index]}", "    ")
                for k, cells in below.items()
                if cells[index]
            ]
    return annotated
