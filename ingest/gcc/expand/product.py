"""Every combination of some iterators' values, and what a string becomes in each.

Work is done by column: one call gives a string's text in all the combinations. Many forms use
the same iterators and the same strings, so columns are kept.
"""

import itertools
import math
import re
from collections.abc import Sequence
from functools import reduce

from mddb.ingest.gcc.expand.iterators import Iterators, MdIterator, Value
from mddb.ingest.gcc.limits import MAX_ATTRIBUTE_DEPTH, MAX_ATTRIBUTE_TEXT
from mddb.ingest.gcc.rtl import error_at, join_conditions
from mddb.limits import Budget
from mddb.records.basics import Place

# In characters, so that the budget bounds time as well as memory.
_COST_OF_PIECE = 100
_COST_OF_VALUE = 16

REFERENCE = re.compile(r"(<[^<>\s]+>)")
_NESTED_REFERENCE = re.compile(r"<[\w:]*+(?:<[\w:]++>[\w:]*+)++>")


class Product:
    """The first iterator varies slowest."""

    def __init__(
        self, active: Sequence[MdIterator], table: Iterators, budget: Budget, place: Place
    ) -> None:
        self.size = math.prod(len(iterator.values) for iterator in active)
        self.condition_size = sum(each.size * self.size // len(each.values) for each in active)
        # Each condition is copied again as those after it are joined on.
        budget.spend((self.condition_size + _COST_OF_PIECE * self.size) * len(active), place)
        self.active = active
        self._table = table
        self._budget = budget
        positions = itertools.product(*(range(len(iterator.values)) for iterator in active))
        self._positions = dict(zip(active, zip(*positions, strict=True), strict=True))
        self._strings: dict[str, tuple[Sequence[str] | None, int]] = {}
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
            column = self._substitute(text, place)
            self._strings[text] = column, sum(map(len, column or ()))
            return column
        column, size = self._strings[text]
        self._budget.spend(size, place)
        return column

    def _substitute(self, text: str, place: Place) -> Sequence[str] | None:
        pieces = REFERENCE.split(text)
        found = [self._reference(reference, place) for reference in pieces[1::2]]
        if not any(found):
            return None
        for column in filter(None, found):
            self._budget.spend(sum(map(len, column)) + self.size, place)
        if len(pieces) == 3 and not pieces[0] and not pieces[2]:
            return found[0]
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
        for _ in range(MAX_ATTRIBUTE_DEPTH.most):
            pieces = REFERENCE.split(text)
            for index in range(1, len(pieces), 2):
                if column := self._lookup(pieces[index], place):
                    pieces[index] = column[row]
            size = sum(map(len, pieces))
            MAX_ATTRIBUTE_TEXT.check(size, place)
            self._budget.spend(size + _COST_OF_PIECE * len(pieces), place)
            if (changed := "".join(pieces)) == text:
                return text
            text = changed
        limit = f"the limit of {MAX_ATTRIBUTE_DEPTH.most} {MAX_ATTRIBUTE_DEPTH.what}"
        raise error_at(place, f"`{text[-40:]}` refers to itself, or passes {limit}")

    def _lookup(self, reference: str, place: Place) -> Sequence[str] | None:
        """One step. Where the attribute lacks the current value, the reference stays as it is."""
        if reference not in self._references:
            self._references[reference] = self._ask_iterators(reference, place)
        return self._references[reference]

    def _ask_iterators(self, reference: str, place: Place) -> Sequence[str] | None:
        prefix, _, name = reference[1:-1].rpartition(":")
        answers: list[str | None] | None = None
        self._budget.spend((_COST_OF_PIECE + self.size) * len(self.active), place)
        for iterator in self.active:
            if prefix in ("", iterator.name) and (texts := self._table.attribute(iterator, name)):
                self._budget.spend(_COST_OF_VALUE * self.size, place)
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
