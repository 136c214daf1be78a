"""Reads InstRW and ItinRW, and evaluates the sets of instructions that they apply to."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, zip_longest

from mddb.ingest.llvm.evaluate.table import Record, Records, in_compiler_order
from mddb.ingest.llvm.evaluate.values import MAX_NESTING, Dag, Items, Quoted, Value
from mddb.ingest.llvm.normalise.anonymous import SchedNames
from mddb.instregex import NameMatcher
from mddb.records.scheduling import Override

_SEQUENCE_FORMAT = re.compile(r"[^%]*%0?[0-9]?[udixX][^%]*")


def read_overrides(
    records: Records, instructions: Sequence[str], models: Container[str], names: SchedNames
) -> Iterator[Override]:
    """The overrides of the given models. ``instructions`` are in the order of their opcodes."""
    sets = _InstructionSets(records, instructions)
    for record in in_compiler_order([*records.derived("InstRW"), *records.derived("ItinRW")]):
        model = record.text("SchedModel")
        if model is None:
            raise record.error("SchedModel is not set; put it inside `let SchedModel = ... in`")
        if model not in models:
            continue
        classes = names.listed(record, "OperandReadWrites")
        if record.is_a("ItinRW"):
            matched = tuple(dict.fromkeys(names.listed(record, "MatchedItinClasses")))
            yield Override("ItinRW", model, classes, record.place, itinerary_classes=matched)
        else:
            regexes = tuple(_regexes(record.dag("Instrs")))
            yield Override("InstRW", model, classes, record.place, sets.of(record), regexes)


def _regexes(value: Value) -> Iterator[str]:
    if isinstance(value, Dag) and value.operator == "instregex":
        yield from (arg.text for arg in value.args if isinstance(arg, Quoted))
    elif isinstance(value, Dag | Items):
        for part in value.args if isinstance(value, Dag) else value.items:
            yield from _regexes(part)


def _rotate(names: list[str], count: int) -> list[str]:
    count %= len(names) or 1
    return names[count:] + names[:count]


# SetTheory's operators on a set and a number, each with the least number that it takes.
_SLICES: dict[str, tuple[Callable[[list[str], int], list[str]], int | None]] = {
    "shl": (lambda names, count: names[count:], 0),
    "trunc": (lambda names, count: names[:count], 0),
    "decimate": (lambda names, count: names[::count], 1),
    "rotl": (_rotate, None),
    "rotr": (lambda names, count: _rotate(names, -count), None),
}


class _InstructionSets:
    """TableGen's SetTheory, whose sets are ordered, with ``instrs`` and ``instregex``."""

    def __init__(self, records: Records, instructions: Sequence[str]) -> None:
        self._records = records
        self._opcodes = {name: opcode for opcode, name in enumerate(instructions)}
        self._matcher = NameMatcher(instructions)
        self._matches: dict[str, list[str]] = {}
        self._sets: dict[str | None, tuple[str, ...]] = {}

    def of(self, record: Record) -> tuple[str, ...]:
        try:
            return self._expand(record, 0)
        except ValueError as error:
            raise record.error(f"its instructions cannot be listed: {error}") from None

    def _expand(self, record: Record, depth: int) -> tuple[str, ...]:
        text = record.text("Instrs")
        if text not in self._sets:
            self._sets[text] = tuple(self._union([record.dag("Instrs")], depth))
        return self._sets[text]

    def _union(self, values: Sequence[Value], depth: int) -> list[str]:
        if depth > MAX_NESTING:
            raise ValueError(f"sets are nested deeper than the limit of {MAX_NESTING}")
        found: list[str] = []
        for value in values:
            if isinstance(value, str) and value in self._opcodes:
                found.append(value)
            elif isinstance(value, str) and self._records.named(value).is_a("InstRW"):
                found += self._expand(self._records[value], depth + 1)
            elif isinstance(value, Dag):
                found += self._apply(value.operator, value.args, depth + 1)
            elif isinstance(value, Items):
                found += self._union(value.items, depth + 1)
            else:
                shown = f'"{value.text}"' if isinstance(value, Quoted) else value
                raise ValueError(f"{shown} is not an instruction")
        return list(dict.fromkeys(found))

    def _apply(self, operator: str, args: Sequence[Value], depth: int) -> list[str]:
        match operator, args:
            case "instrs" | "add", _:
                return self._union(args, depth)
            case "instregex", _:
                return list(chain.from_iterable(map(self._matching, args)))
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

    def _matching(self, regex: Value) -> list[str]:
        if not isinstance(regex, Quoted):
            raise ValueError("instregex takes only strings")
        if regex.text not in self._matches:
            try:
                found = self._matcher.matches(regex.text)
            except ValueError as error:
                shown = regex.text if len(regex.text) < 200 else f"{regex.text[:200]}..."
                raise ValueError(f'instregex "{shown}" is refused: {error}') from None
            self._matches[regex.text] = sorted(found, key=self._opcodes.__getitem__)
        return self._matches[regex.text]
