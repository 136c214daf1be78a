"""Lays out a table for a person, in 100 columns or the terminal's width."""

import os
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice

from tabulate import tabulate

from mddb.cli.terminal import harmless
from mddb.names import some

WIDTH = 100
UNKNOWN = "?"
_GAP = 2
_NARROWEST = 12
_RIBBON = 18
_FEW_ROWS = 6
_CONDITIONS = ("when", "condition")
_HEADINGS = ("source", "cpus")

Cell = str | int | float | None
Line = Mapping[str, Cell]
Columns = dict[str, list[str]]


def number(value: float | None) -> Cell:
    """A figure that is marked if it is unknown, rather than left blank."""
    return UNKNOWN if value is None else value


def owners(cpus: Sequence[str], models: Sequence[str], most: int = 2) -> str:
    """A few CPUs by name, and many by their models."""
    return some(cpus if len(cpus) <= most else models, most) or "(no CPU)"


def table(lines: Iterable[Line], caption: Sequence[str] = ("source", "cpus")) -> str:
    """Columns that are empty are left out; ``caption`` columns that never vary go above.

    To fit, paths lose their folders, conditions move below their lines, the source and the CPUs
    become headings, and ``where`` moves down too. A name is broken only if that is not enough.
    """
    rows = list(lines)
    if not rows:
        return "no rows"
    numeric = {key for key in rows[0] if all(_is_number(row[key]) for row in rows)}
    columns = {key: [_text(row[key]) for row in rows] for key in rows[0]}
    columns = {key: cells for key, cells in columns.items() if any(cells)} or columns
    legend = [f"{UNKNOWN} is unknown."] * any(UNKNOWN in cells for cells in columns.values())
    above = [
        f"{key}: {columns.pop(key)[0]}"
        for key in caption
        if len(set(columns.get(key, ()))) == 1 and len(columns) > 1
    ]
    if "where" in columns and _overflow(_natural(columns)) > 0:
        above += _shorten_paths(columns["where"])
    aside = {
        key: columns.pop(key)
        for key in _CONDITIONS
        if max(map(len, columns.get(key, [""]))) > width() // 2 and len(columns) > 1
    }
    # A heading is worth its two lines only above a run of rows.
    headings = [key for key in _HEADINGS if key in caption and key in columns]
    runs = [key for key in headings if 2 * len(list(groupby(columns[key]))) <= len(rows)]
    aside |= {
        key: columns.pop(key)
        for key in (
            *_CONDITIONS,
            *(headings if len(rows) < _FEW_ROWS else runs),
            "where",
            *headings,
        )
        if key in columns and len(columns) > 1 and _overflow(_unbroken(columns)) > 0
    }
    _wrap(columns)
    aligned = ["right" if key in numeric else "left" for key in columns]
    text = tabulate(columns, "keys", disable_numparse=True, colalign=aligned)
    body = _with_asides([line.rstrip() for line in text.split("\n")], columns, aside)
    return "\n".join([*filter(None, [paragraph("   ".join(above))]), *body, *legend])


def paragraph(text: str, indent: str = "", *, hanging: bool = True) -> str:
    return textwrap.fill(
        text,
        width(),
        initial_indent=indent,
        subsequent_indent=indent + "  " * hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def width() -> int:
    if sys.stdout and sys.stdout.isatty():
        return max(os.get_terminal_size().columns, 80)
    return WIDTH


def _is_number(value: Cell) -> bool:
    return not isinstance(value, str) or value == UNKNOWN


def _text(value: Cell) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "" if value is None else harmless(" ".join(str(value).split()))


def _natural(columns: Columns) -> dict[str, int]:
    """tabulate keeps two blanks beside a heading."""
    return {key: max(len(key) + 2, *map(len, cells)) for key, cells in columns.items()}


def _unbroken(columns: Columns) -> dict[str, int]:
    """The least widths that break no word, and that do not turn prose into a ribbon."""
    return {
        key: min(natural, max(_RIBBON, *map(len, " ".join(set(columns[key])).split(" "))))
        for key, natural in _natural(columns).items()
    }


def _overflow(widths: dict[str, int]) -> int:
    return sum(widths.values()) + _GAP * (len(widths) - 1) - width()


def _shorten_paths(cells: list[str]) -> list[str]:
    """Cut the folders out of the places, and return the caption that says what they were."""
    folders = dict.fromkeys(filter(None, (cell.rpartition("/")[0] for cell in cells)))
    cells[:] = [cell.rpartition("/")[2] for cell in cells]
    return [f"files in: {', '.join(folders)}"] if 0 < len(folders) <= 2 else []


def _wrap(columns: Columns) -> None:
    """Narrow the widest columns until all fit, breaking at blanks for as long as that will do."""
    natural = _natural(columns)
    if _overflow(natural) <= 0:
        return
    widths = {key: min(size, width()) for key, size in natural.items()}
    least = {key: max(len(key) + 2, _NARROWEST) for key in columns}
    for floors in (_unbroken(columns), least):
        while _overflow(widths) > 0 and (able := [k for k in widths if widths[k] > floors[k]]):
            widths[max(able, key=widths.__getitem__)] -= 1
    for key, cells in columns.items():
        if (limit := widths[key]) < natural[key]:
            wrapper = textwrap.TextWrapper(limit, break_on_hyphens=False)
            cells[:] = [cell if len(cell) <= limit else wrapper.fill(cell) for cell in cells]


def _with_asides(lines: list[str], columns: Columns, aside: Columns) -> list[str]:
    """Put the columns that found no room between the lines of the table."""
    if not aside:
        return lines
    result, rest, last = lines[:2], iter(lines[2:]), ""
    for index, cells in enumerate(zip(*columns.values(), strict=True)):
        heading = ": ".join(aside[key][index] for key in _HEADINGS if key in aside)
        if heading != last:
            result += [""] * (index > 0) + [paragraph(f"[{heading}]")]
            last = heading
        result += islice(rest, 1 + max(cell.count("\n") for cell in cells))
        result += [
            paragraph(f"{key}: {aside[key][index]}", "    ")
            for key in _CONDITIONS
            if key in aside and aside[key][index]
        ]
        if "where" in aside and aside["where"][index]:
            result.append(aside["where"][index].rjust(width()))
    return result
