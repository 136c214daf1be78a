"""A question for `mddb batch`, with the means to compare its rows with a compiler's answer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Row = dict[str, Any]
Table = dict[str, Any]
Comparison = tuple[str, Any, Any]  # subject, the compiler's answer, mddb's answer


class Question(NamedTuple):
    command: list[str]
    compare: Callable[[list[Row]], Iterable[Comparison]]


def expect(command: list[str], wanted: Any, read: Callable[[list[Row]], Any]) -> Question:
    return Question(command, lambda rows: [("", wanted, read(rows))])


def side_by_side(wanted: dict[Any, Any], got: dict[Any, Any]) -> Iterator[Comparison]:
    for key in {**wanted, **got}:
        yield str(key), wanted.get(key), got.get(key)


def grouped(rows: list[Row], key: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def column(key: str) -> Callable[[list[Row]], list[Any]]:
    return lambda rows: [row[key] for row in rows]
