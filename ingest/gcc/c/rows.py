"""Reads the rows of C tables: the macro calls in a ``.def`` file, or the elements of an array.

Rows are split at top-level commas, like macro arguments. They are not parsed, since a cell such as
``8_2A`` is not valid C++.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mddb.description.place import Place

_COMMENT_OR_STRING = re.compile(r'/\*.*?(?:\*/|\Z)|//[^\n]*|("(?:\\.|[^"\\\n])*+")', re.DOTALL)
_PUNCTUATION = re.compile(r'"(?:\\.|[^"\\\n])*+"|[(){},]')
_STRINGS = re.compile(r'(?:"[^"]*+"\s*+)++')


class TableRow(NamedTuple):
    """A row of a C table. String cells have no quotes."""

    cells: list[str]
    place: Place


def without_comments(text: str) -> str:
    """The text with its comments blanked. Lines keep their numbers."""
    return _COMMENT_OR_STRING.sub(lambda m: m[1] or " " + "\n" * m[0].count("\n"), text)


def macro_rows(text: str, path: str, macro: str) -> Iterator[TableRow]:
    """A row for each call of a macro at the start of a line. ``macro`` is a regexp for its name."""
    return _rows(without_comments(text), Place(path, 1), rf"(?m)^(?:{macro})\s*\(")


def array_rows(text: str, path: str, array: str) -> Iterator[TableRow]:
    """A row for each ``{"name", ...}`` in the initialiser of the array with this name."""
    opening = re.search(rf"{array}\s*\[\w*\]\s*=", text)
    if opening is None:
        return iter(())
    body = text[opening.end() : text.find("};", opening.end())]
    first = Place(path, 1 + text.count("\n", 0, opening.end()))
    return _rows(without_comments(body), first, r'\{(?=\s*")')


def _rows(text: str, place: Place, opening: str) -> Iterator[TableRow]:
    search = re.compile(opening).search
    start = end = 0
    while found := search(text, end):
        place = Place(place.path, place.line + text.count("\n", start, found.start()))
        start = found.start()
        cells, end = _cells(text, found.end())
        yield TableRow(cells, place)


def _cells(text: str, start: int) -> tuple[list[str], int]:
    """The cells of the row that starts at an offset, and the offset at which it ends."""
    cells = []
    depth = 0
    for token in _PUNCTUATION.finditer(text, start):
        if token[0] in "({":
            depth += 1
        elif token[0] in ")}":
            depth -= 1
        if depth < 0 or (depth == 0 and token[0] == ","):
            cell = text[start : token.start()].replace("\\\n", " ").strip()
            cells.append("".join(cell.split('"')[1::2]) if _STRINGS.fullmatch(cell) else cell)
            start = token.end()
        if depth < 0:
            return cells, start
    return [], len(text)
