"""Evaluates the set expressions of TableGen's SetTheory, whose sets are ordered."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.values import MAX_NESTING, Dag, Items, Quoted, Value

_SEQUENCE_FORMAT = re.compile(r"[^%]*%0?[0-9]?[udixX][^%]*")


def _rotate(names: list[str], count: int) -> list[str]:
    count %= len(names) or 1
    return names[count:] + names[:count]


# SetTheory's operators that take a set and a count, each with its minimum count.
_SLICES: dict[str, tuple[Callable[[list[str], int], list[str]], int | None]] = {
    "shl": (lambda names, count: names[count:], 0),
    "trunc": (lambda names, count: names[:count], 0),
    "decimate": (lambda names, count: names[::count], 1),
    "rotl": (_rotate, None),
    "rotr": (lambda names, count: _rotate(names, -count), None),
}


class Sets:
    """Evaluates the set expression in ``field`` of a ``set_class`` record to a list of names.

    The members are ``member_class`` records. For example, a RegisterClass has Registers in its
    MemberList. A subclass can add operators by overriding `apply`. A ValueError from `apply` is
    reported at the record's line.
    """

    def __init__(self, records: Records, set_class: str, field: str, member_class: str) -> None:
        self._records = records
        self._set_class = set_class
        self._field = field
        self._members = {record.name for record in records.derived(member_class)}
        self._noun = member_class.lower()
        self._sets: dict[str | None, tuple[str, ...]] = {}

    def of(self, record: Record) -> tuple[str, ...]:
        try:
            return self._expand(record, 0)
        except ValueError as error:
            raise record.error(f"its {self._noun}s cannot be listed: {error}") from None

    def members_of(self, name: str, depth: int) -> Sequence[str]:
        """The members that a name denotes: the record itself, or the members of a named set."""
        if name in self._members:
            return (name,)
        if (record := self._records.named(name)).is_a(self._set_class):
            return self._expand(record, depth + 1)
        raise self._not_a_member(name)

    def _not_a_member(self, shown: object) -> ValueError:
        article = "an" if self._noun[0] in "aeiou" else "a"
        return ValueError(f"{shown} is not {article} {self._noun}")

    def _expand(self, record: Record, depth: int) -> tuple[str, ...]:
        text = record.text(self._field)
        if text not in self._sets:
            self._sets[text] = tuple(self._union([record.dag(self._field)], depth))
        return self._sets[text]

    def _union(self, values: Sequence[Value], depth: int) -> list[str]:
        if depth > MAX_NESTING:
            raise ValueError(f"sets are nested deeper than the limit of {MAX_NESTING}")
        found: list[str] = []
        for value in values:
            if isinstance(value, str):
                found += self.members_of(value, depth)
            elif isinstance(value, Dag):
                found += self.apply(value.operator, value.args, depth + 1)
            elif isinstance(value, Items):
                found += self._union(value.items, depth + 1)
            else:
                raise self._not_a_member(f'"{value.text}"' if isinstance(value, Quoted) else value)
        return list(dict.fromkeys(found))

    def apply(self, operator: str, args: Sequence[Value], depth: int) -> list[str]:
        match operator, args:
            case "add", _:
                return self._union(args, depth)
            case ("sub", [first, _, *_]) | ("and", [first, _]):
                others = set(self._union(args[1:], depth))
                wanted = operator == "and"
                return [name for name in self._union([first], depth) if (name in others) == wanted]
            case "interleave", _:
                rows = zip_longest(*(self._union([arg], depth) for arg in args))
                return [name for row in rows for name in row if name is not None]
            case "sequence", [Quoted(text), int(first), int(last)]:
                return self._sequence(text, first, last, 1, depth)
            case "sequence", [Quoted(text), int(first), int(last), int(step)] if step > 0:
                return self._sequence(text, first, last, step, depth)
            case _, [first, int(count)] if operator in _SLICES:
                function, least = _SLICES[operator]
                if least is None or count >= least:
                    return function(self._union([first], depth), count)
        raise ValueError(f"({operator} ...) is not a set operator with valid arguments")

    def _sequence(self, text: str, first: int, last: int, step: int, depth: int) -> list[str]:
        if not _SEQUENCE_FORMAT.fullmatch(text):
            raise ValueError(f'"{text}" is not a format with one number')
        numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
        return self._union([self._records.named(text % number).name for number in numbers], depth)
