"""The formats that hold every key of every row."""

import io
import json
import re
from collections.abc import Callable
from typing import Any

from mddb.answer import Answer

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKDOWN_MARKS = re.compile(r"[\\`*<>\[\]|~&]|(?<![^\W_])_|_(?![^\W_])")


def _plain(value: object) -> object:
    return value.hex() if isinstance(value, bytes) else vars(value)


_encode = json.JSONEncoder(default=_plain, allow_nan=False).encode


def to_json(value: object) -> str:
    """JSON has no infinite numbers, so one becomes the string "Infinity" or "-Infinity"."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value, default=_plain), parse_constant=str))


def objects(answer: Answer[Any]) -> list[dict[str, Any]]:
    """The rows under their JSON keys."""
    if answer and isinstance(answer[0], dict):
        return answer
    return [dict(zip(answer.keys, vars(row).values(), strict=True)) for row in answer]


def cell(value: object) -> str:
    """A value as text. A list of names is joined, and anything deeper is JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, float):
        return json.dumps(value)
    return value.hex() if isinstance(value, bytes) else to_json(value)


def as_json(answer: Answer[Any]) -> str:
    return "[\n" + ",\n".join(map(to_json, objects(answer))) + "\n]" if answer else "[]"


def as_csv(answer: Answer[Any]) -> str:
    import csv

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_sheet(answer))
    return text.getvalue().removesuffix("\n")


def as_tsv(answer: Answer[Any]) -> str:
    escapes = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n"})
    return "\n".join("\t".join(text.translate(escapes) for text in row) for row in _sheet(answer))


def as_markdown(answer: Answer[Any]) -> str:
    from tabulate import tabulate

    rows = [[markdown_text(cell(value)) for value in row.values()] for row in objects(answer)]
    headers = [markdown_text(key) for key in answer.keys]
    return tabulate(rows, headers, "github", disable_numparse=True)


def markdown_text(text: str) -> str:
    """Text on one line, with whatever Markdown would act on escaped."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def _sheet(answer: Answer[Any]) -> list[list[str]]:
    rows = [answer.keys, *(row.values() for row in objects(answer))]
    return [[_no_formula(value) for value in row] for row in rows]


def _no_formula(value: object) -> str:
    """A spreadsheet would run text that starts like a formula, as the constraint ``=r`` does."""
    text = cell(value)
    is_number = isinstance(value, int | float)
    return f"'{text}" if not is_number and text.lstrip(' "').startswith(_FORMULA_STARTS) else text


FORMATS: dict[str, Callable[[Answer[Any]], str]] = {
    "json": as_json,
    "csv": as_csv,
    "tsv": as_tsv,
    "markdown": as_markdown,
}
