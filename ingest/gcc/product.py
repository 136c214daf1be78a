"""Every combination of some iterators' values, and what a string becomes in each.

Work is done by column: one call gives a string's text in all the combinations. Many forms use
the same iterators and the same strings, so columns are kept.
"""

import itertools
import math
import re
from collections.abc import Sequence
from functools import reduce

from mddb.ingest.gcc.iterators import Iterators, MdIterator, Value
from mddb.ingest.gcc.rtl import error_at, join_conditions
from mddb.records.basics import Place

MAX_ATTRIBUTE_DEPTH = 32
MAX_ATTRIBUTE_CHARACTERS = 200_000
MAX_EXPANDED_CHARACTERS = 400_000_000
_COST_OF_PIECE = 50  # In characters, so that the budget bounds time as well as memory.

REFERENCE = re.compile(r"(<[^<>\s]+>)")
_NESTED_REFERENCE = re.compile(r"<[\w:]*+(?:<[\w:]++>[\w:]*+)++>")


class TextBudget:
    """Attributes that mention attributes can grow without bound; this stops them in time."""

    def __init__(self) -> None:
        self._left = MAX_EXPANDED_CHARACTERS

    def spend(self, characters: int, place: Place) -> None:
        self._left -= characters
        if self._left < 0:
            limit = f"the limit of {MAX_EXPANDED_CHARACTERS} characters"
            raise error_at(place, f"iterator attributes expand to more than {limit}")


class Product:
    """The first iterator varies slowest."""

    def __init__(self, active: Sequence[MdIterator], table: Iterators, budget: TextBudget) -> None:
        self.size = math.prod(len(iterator.values) for iterator in active)
        self.active = active
        self._table = table
        self._budget = budget
        positions = itertools.product(*(range(len(iterator.values)) for iterator in active))
        self._positions = dict(zip(active, zip(*positions, strict=True), strict=True))
        self._strings: dict[str, Sequence[str] | None] = {}
        self._references: dict[str, Sequence[str] | None] = {}
        self._settled: dict[str, Sequence[str] | None] = {}
        self.conditions = [
            reduce(join_conditions, (value.condition for value in values))
            for values in zip(*map(self.values, active), strict=True)
        ]

    def values(self, iterator: MdIterator) -> list[Value]:
        return [iterator.values[position] for position in self._positions[iterator]]

    def strings(self, text: str, place: Place) -> Sequence[str] | None:
        """``text`` in each combination, or None if it is the same as written in all."""
        if text not in self._strings:
            self._strings[text] = self._substitute(text, place)
        return self._strings[text]

    def _substitute(self, text: str, place: Place) -> Sequence[str] | None:
        pieces = REFERENCE.split(text)
        found = [self._reference(reference, place) for reference in pieces[1::2]]
        if not any(found):
            return None
        if len(pieces) == 3 and not pieces[0] and not pieces[2]:
            return found[0]
        size = sum(sum(map(len, column)) for column in found if column)
        self._budget.spend(size + len(text) * self.size, place)
        columns: list[Sequence[str]] = [(piece,) * self.size for piece in pieces]
        columns[1::2] = [new or old for new, old in zip(found, columns[1::2], strict=True)]
        texts = list(map("".join, zip(*columns, strict=True)))
        if _NESTED_REFERENCE.search(text):
            return [self._settle(each, row, place) for row, each in enumerate(texts)]
        return texts

    def _reference(self, reference: str, place: Place) -> Sequence[str] | None:
        """The final text of ``<attribute>``, which may mention other attributes."""
        if reference not in self._settled:
            column = self._lookup(reference, place)
            self._settled[reference] = column and [
                self._settle(text, row, place) if "<" in text else text
                for row, text in enumerate(column)
            ]
        return self._settled[reference]

    def _settle(self, text: str, row: int, place: Place) -> str:
        """Replace attributes in one combination until nothing changes."""
        for _ in range(MAX_ATTRIBUTE_DEPTH):
            pieces = REFERENCE.split(text)
            for index in range(1, len(pieces), 2):
                if column := self._lookup(pieces[index], place):
                    pieces[index] = column[row]
            size = sum(map(len, pieces))
            if size > MAX_ATTRIBUTE_CHARACTERS:
                limit = f"the limit of {MAX_ATTRIBUTE_CHARACTERS} characters"
                raise error_at(place, f"an iterator attribute expands to more than {limit}")
            self._budget.spend(size + _COST_OF_PIECE * len(pieces), place)
            if (changed := "".join(pieces)) == text:
                return text
            text = changed
        raise error_at(place, f"an iterator attribute in `{text[:40]}` refers to itself")

    def _lookup(self, reference: str, place: Place) -> Sequence[str] | None:
        """One step. Where the attribute lacks the current value, the reference stays as it is."""
        if reference not in self._references:
            self._references[reference] = self._ask_iterators(reference, place)
        return self._references[reference]

    def _ask_iterators(self, reference: str, place: Place) -> Sequence[str] | None:
        prefix, _, name = reference[1:-1].rpartition(":")
        answers: list[str | None] | None = None
        for iterator in self.active:
            if prefix in ("", iterator.name) and (texts := self._table.attribute(iterator, name)):
                column = [texts[position] for position in self._positions[iterator]]
                answers = _merge(answers, column, iterator, name, place) if answers else column
        if answers is None:
            return None
        return [reference if answer is None else answer for answer in answers]


def _merge(
    earlier: list[str | None], later: list[str | None], by: MdIterator, name: str, place: Place
) -> list[str | None]:
    for one, other in zip(earlier, later, strict=True):
        if one != other and one is not None and other is not None and not by.macro:
            advice = f"name the iterator, as in `<{by.name}:{name}>`"
            raise error_at(place, f"`<{name}>` could be `{one}` or `{other}`; {advice}")
    return [other if one is None else one for one, other in zip(earlier, later, strict=True)]
