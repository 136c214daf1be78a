"""JSON, CSV, TSV and Markdown output. Unlike the text tables, these print every field.

Each formatter takes pages (successive lists of rows) and yields chunks of text.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mddb.answer import Answer

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKDOWN_MARKS = re.compile(r"[\\`*<>\[\]|~&]|(?<![^\W_])_|_(?![^\W_])")


def _serializable(value: object) -> object:
    return value.hex() if isinstance(value, bytes) else vars(value)


_encode = json.JSONEncoder(default=_serializable, allow_nan=False).encode


def to_json(value: object) -> str:
    """The value as JSON. An infinite number becomes the string "Infinity" or "-Infinity"."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value, default=_serializable), parse_constant=str))


def objects(answer: Answer[Any]) -> list[dict[str, Any]]:
    """The rows as dictionaries, with the keys that JSON output uses."""
    if answer and isinstance(answer[0], dict):
        return answer
    return [dict(zip(answer.keys, vars(row).values(), strict=True)) for row in answer]


def cell(value: object) -> str:
    """A value as text. A list of strings is joined with commas; other containers become JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, float):
        return json.dumps(value)
    return value.hex() if isinstance(value, bytes) else to_json(value)


def as_json(pages: Iterable[Answer[Any]]) -> Iterator[str]:
    # Hold back each page's last row until the next page comes, since a comma must follow every row
    # except the very last.
    held: list[str] = []
    for page in pages:
        lines = [] if held else ["["]
        held += map(to_json, objects(page))
        if held:
            yield "\n".join(lines + [f"{row}," for row in held[:-1]])
            del held[:-1]
    yield f"{held[0]}\n]" if held else "[]"


def as_csv(pages: Iterable[Answer[Any]]) -> Iterator[str]:
    import csv

    for sheet in _cells_by_page(pages):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(sheet)
        yield text.getvalue().removesuffix("\n")


def as_tsv(pages: Iterable[Answer[Any]]) -> Iterator[str]:
    escapes = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n"})
    for sheet in _cells_by_page(pages):
        yield "\n".join("\t".join(text.translate(escapes) for text in row) for row in sheet)


def as_markdown(pages: Iterable[Answer[Any]]) -> Iterator[str]:
    """The pages as one Markdown table. Only the first page has the heading and padded columns."""
    for number, page in enumerate(pages):
        rows = [map(cell, row.values()) for row in objects(page)]
        if number:
            yield "\n".join(f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
        else:
            yield markdown_table(page.keys, rows)


def markdown_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    from tabulate import tabulate

    cells = [list(map(markdown_text, row)) for row in rows]
    return tabulate(cells, list(map(markdown_text, headings)), "github", disable_numparse=True)


def markdown_text(text: str) -> str:
    """The text on one line, with Markdown's special characters escaped."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def _cells_by_page(pages: Iterable[Answer[Any]]) -> Iterator[list[list[str]]]:
    for number, page in enumerate(pages):
        rows = [*([] if number else [page.keys]), *(row.values() for row in objects(page))]
        yield [[_no_formula(value) for value in row] for row in rows]


def _no_formula(value: object) -> str:
    """A cell's text, prefixed with ``'`` if a spreadsheet would read it as a formula (``=r``)."""
    text = cell(value)
    is_number = isinstance(value, int | float)
    return f"'{text}" if not is_number and text.lstrip(' "').startswith(_FORMULA_STARTS) else text


FORMATS: dict[str, Callable[[Iterable[Answer[Any]]], Iterator[str]]] = {
    "json": as_json,
    "csv": as_csv,
    "tsv": as_tsv,
    "markdown": as_markdown,
}
