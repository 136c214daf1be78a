"""Lays out a table for a person, in 100 columns or the terminal's width."""

import os
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

from mddb.cli.terminal import harmless
from mddb.logic.names import some

WIDTH = 100
UNKNOWN = "?"
_GAP = 2
_NARROWEST = 12

Cell = str | int | float | None
Line = Mapping[str, Cell]


def number(value: float | None) -> Cell:
    """A figure that is marked if it is unknown, rather than left blank."""
    return UNKNOWN if value is None else value


def owners(cpus: Sequence[str], models: Sequence[str], most: int = 2) -> str:
    """A few CPUs by name, and many by their models."""
    return some(cpus if len(cpus) <= most else models, most) or "none"


def table(lines: Iterable[Line], caption: Sequence[str] = ("source", "cpus")) -> str:
    """Columns that are empty are left out; ``caption`` columns that never vary go above."""
    rows = list(lines)
    if not rows:
        return "no rows"
    numeric = {key for key in rows[0] if all(_is_number(row[key]) for row in rows)}
    columns = {key: [_text(row[key]) for row in rows] for key in rows[0]}
    columns = {key: cells for key, cells in columns.items() if any(cells)} or columns
    above = [
        (key, columns.pop(key)[0])
        for key in caption
        if len(set(columns.get(key, ()))) == 1 and len(columns) > 1
    ]
    if "where" in columns and _width(columns) > width():
        above += _shorten_paths(columns["where"])
    _wrap(columns)
    aligned = ["right" if key in numeric else "left" for key in columns]
    body = tabulate(columns, "keys", disable_numparse=True, colalign=aligned)
    unknown = any(UNKNOWN in cells for cells in columns.values())
    parts = [
        paragraph("   ".join(f"{key}: {value}" for key, value in above)),
        "\n".join(line.rstrip() for line in body.split("\n")),
        f"{UNKNOWN} is unknown." if unknown else "",
    ]
    return "\n".join(filter(None, parts))


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text,
        width(),
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def width() -> int:
    if sys.stdout.isatty():
        return max(os.get_terminal_size().columns, 80)
    return WIDTH


def _is_number(value: Cell) -> bool:
    return not isinstance(value, str) or value == UNKNOWN


def _text(value: Cell) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "" if value is None else harmless(" ".join(str(value).split()))


def _widths(columns: dict[str, list[str]]) -> dict[str, int]:
    """tabulate keeps two blanks beside a heading."""
    return {key: max(len(key) + 2, *map(len, cells)) for key, cells in columns.items()}


def _width(columns: dict[str, list[str]]) -> int:
    return sum(_widths(columns).values()) + _GAP * (len(columns) - 1)


def _shorten_paths(cells: list[str]) -> list[tuple[str, str]]:
    """Cut the folders out of the places, and return the caption that says what they were."""
    folders = [cell.rpartition("/")[0] for cell in cells]
    cells[:] = [cell.rpartition("/")[2] for cell in cells]
    named = list(dict.fromkeys(filter(None, folders)))
    return [("files in", ", ".join(named))] if 0 < len(named) <= 2 else []


def _wrap(columns: dict[str, list[str]]) -> None:
    """Narrow the widest columns until all fit, breaking at blanks for as long as that will do."""
    excess = _width(columns) - width()
    if excess <= 0:
        return
    natural = _widths(columns)
    widths = dict(natural)
    headings = {key: max(len(key) + 2, _NARROWEST) for key in columns}
    longest_words = {
        key: max(headings[key], *map(len, " ".join(set(cells)).split(" ")))
        for key, cells in columns.items()
    }
    for floors in (longest_words, headings):
        while excess > 0 and (able := [key for key in widths if widths[key] > floors[key]]):
            widest = max(able, key=lambda key: (key != "where", widths[key]))
            step = min(excess, max(1, (widths[widest] - WIDTH) // 2))
            widths[widest] -= step
            excess -= step
    for key, cells in columns.items():
        if (limit := widths[key]) < natural[key]:
            wrapper = textwrap.TextWrapper(limit, break_on_hyphens=False)
            cells[:] = [cell if len(cell) <= limit else wrapper.fill(cell) for cell in cells]
