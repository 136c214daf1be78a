"""Lays out a table for a person, in 100 columns or the terminal's width."""

import os
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice

from tabulate import tabulate

from mddb.cli.terminal import harmless, styled
from mddb.names import best_known

WIDTH = 100
UNKNOWN = "?"
_GAP = 2
_NARROWEST = 14
_CONDITIONS = ("when", "condition")
_OWNERS = ("source", "cpus")

Cell = str | int | float | None
Line = Mapping[str, Cell]
Columns = dict[str, list[str]]


def number(value: float | None) -> Cell:
    """A figure that is marked if it is unknown, rather than left blank."""
    return UNKNOWN if value is None else value


def owners(cpus: Sequence[str], models: Sequence[str], most: int = 2) -> str:
    """A few CPUs by name; of many, the best known and a count."""
    if len(cpus) <= most:
        return ", ".join(cpus) or "(no CPU)"
    return f"{best_known(cpus, models)} +{len(cpus) - 1}"


def table(
    lines: Iterable[Line],
    caption: Sequence[str] = _OWNERS,
    *,
    sections: Sequence[str] = (),
    strong: Sequence[str] = (),
    drop: Sequence[str] = (),
    clip: Sequence[str] = (),
    drop_last: Sequence[str] = (),
    prose: Sequence[str] = (),
) -> str:
    """Empty columns are left out. ``caption`` columns that never vary go above the table.

    ``sections`` columns become a title above each run of lines, and ``strong`` ones are bold.
    To fit, in this order: paths lose their folders, conditions move below their lines, ``drop``
    columns go, ``clip`` columns are cut short, the source and CPUs become titles, and
    ``drop_last`` columns go. Only ``prose`` is ever wrapped, and only on a terminal. If all that
    fails, ``where`` moves below its line.
    """
    rows = list(lines)
    if not rows:
        return "no rows"
    numeric = {key for key in rows[0] if all(_is_number(row[key]) for row in rows)}
    columns = {key: [_text(row[key]) for row in rows] for key in rows[0]}
    columns = {key: cells for key, cells in columns.items() if any(cells)} or columns
    legend = [f"{UNKNOWN} is unknown."] * any(UNKNOWN in cells for cells in columns.values())
    titles = {key: columns.pop(key) for key in sections if key in columns}
    above = [
        f"{key}: {columns.pop(key)[0]}"
        for key in caption
        if len(set(columns.get(key, ()))) == 1 and len(columns) > 1
    ]
    if "where" in columns and _overflow(columns) > 0:
        legend += _shorten_paths(columns["where"])
    below = _removed_until_it_fits(columns, _CONDITIONS)
    _removed_until_it_fits(columns, drop)
    _narrow(columns, clip)
    titles |= _removed_until_it_fits(columns, [key for key in _OWNERS if key in caption])
    _removed_until_it_fits(columns, drop_last)
    if _on_terminal():
        _narrow(columns, prose, wrap=True)
    below |= _removed_until_it_fits(columns, ["where"])
    body = _drawn(columns, numeric, strong, titles, below)
    footer = [styled(" ".join(legend), "dim")] if legend else []
    return "\n".join([*filter(None, [paragraph("   ".join(above))]), *body, *footer])


def paragraph(text: str, indent: str = "", *, hanging: bool = True) -> str:
    """Prose, which is wrapped at blanks on a terminal and is one line elsewhere."""
    text = harmless(" ".join(text.split("\n")))
    if not _on_terminal():
        return indent + text if text else ""
    return textwrap.fill(
        text,
        width(),
        initial_indent=indent,
        subsequent_indent=indent + "  " * hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def clipped(text: str, most: int) -> str:
    """Cut at a blank, so that no name is cut in two."""
    if len(text) <= most:
        return text
    first, _, rest = text.partition(" ")
    end = text.rfind(" ", 0, most - 3)
    return f"{text[:end] if end > 0 else first} ..." if rest else text


def width() -> int:
    return max(os.get_terminal_size().columns, 80) if _on_terminal() else WIDTH


def _on_terminal() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


def _is_number(value: Cell) -> bool:
    return not isinstance(value, str) or value == UNKNOWN


def _text(value: Cell) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "" if value is None else harmless(" ".join(str(value).split()))


def _widths(columns: Columns) -> dict[str, int]:
    return {key: max(len(key), *map(len, cells)) for key, cells in columns.items()}


def _overflow(columns: Columns) -> int:
    return sum(_widths(columns).values()) + _GAP * (len(columns) - 1) - width()


def _shorten_paths(cells: list[str]) -> list[str]:
    """Cut the folders out of the places, and return the legend that says what they were."""
    folders = dict.fromkeys(filter(None, (cell.rpartition("/")[0] for cell in cells)))
    cells[:] = [cell.rpartition("/")[2] for cell in cells]
    return [f"Files are in {' and '.join(folders)}."] if 0 < len(folders) <= 2 else []


def _removed_until_it_fits(columns: Columns, keys: Sequence[str]) -> Columns:
    return {
        key: columns.pop(key)
        for key in keys
        if key in columns and len(columns) > 1 and _overflow(columns) > 0
    }


def _narrow(columns: Columns, keys: Sequence[str], *, wrap: bool = False) -> None:
    """Take the excess from the widest of these columns."""
    excess = _overflow(columns)
    widths = {key: size for key, size in _widths(columns).items() if key in keys}
    if excess <= 0 or not widths:
        return
    room = sum(widths.values()) - excess
    limit = width()
    while limit > _NARROWEST and sum(min(size, limit) for size in widths.values()) > room:
        limit -= 1
    wrapper = textwrap.TextWrapper(limit, break_long_words=False, break_on_hyphens=False)
    for key in widths:
        columns[key] = [wrapper.fill(c) if wrap else clipped(c, limit) for c in columns[key]]


def _drawn(
    columns: Columns, numeric: set[str], strong: Sequence[str], titles: Columns, below: Columns
) -> list[str]:
    cells = [
        [styled(c, "bold") for c in own] if key in strong else own for key, own in columns.items()
    ]
    rows = list(zip(*cells, strict=True))
    # The heading is passed as a row, because tabulate would pad it with blanks.
    aligned = ["right" if key in numeric else "left" for key in columns]
    text = tabulate(
        [list(columns), *rows], tablefmt="plain", disable_numparse=True, colalign=aligned
    )
    heading, *rest = (line.rstrip() for line in text.split("\n"))
    drawn, lines = [styled(heading, "dim")], iter(rest)
    title_of = [": ".join(own[index] for own in titles.values()) for index in range(len(rows))]
    for title, indexes in groupby(range(len(rows)), title_of.__getitem__):
        drawn += [styled(f"[{title}]", "title")] if title else []
        for index in indexes:
            drawn += islice(lines, 1 + max(cell.count("\n") for cell in rows[index]))
            drawn += [
                paragraph(f"{k}: {own[index]}", "    ") for k, own in below.items() if own[index]
            ]
    return drawn
