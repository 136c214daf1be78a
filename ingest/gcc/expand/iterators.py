"""Tables of constants and iterators, and the substitution of ``<attribute>`` in strings.

A string is expanded for all combinations of the iterators' values at once. The resulting list is a
*column*. Columns are cached, since many forms use the same iterators and strings.
"""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.directive import Directive, is_integer, join_conditions
from mddb.ingest.gcc.limits import (
    MAX_ATTRIBUTE_DEPTH,
    MAX_ATTRIBUTE_TEXT,
    MAX_ITERATOR_VALUES,
    MAX_NAME,
)
from mddb.limits import Budget


def name_and_value(
    item: Rtx | BareWord, kind: type[str], form: Directive
) -> tuple[str, str | None]:
    """An item of a list: ``NAME``, or ``(NAME value)`` with a value of the given kind."""
    if isinstance(item, BareWord):
        return item, None
    if item.mode is None and [type(arg) for arg in item.args] == [kind]:
        return item.code, item.args[0]
    wanted = "VALUE" if kind is BareWord else '"string"'
    raise InputError.at(Place(form.path, item.line), f"expected `({item.code} {wanted})`")


class Constants:
    """The constants defined so far by ``define_constants`` and by enums."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.enums: dict[str, list[str]] = {}

    def resolve(self, word: str) -> str:
        """A constant's value, following constants that name others. Other words are unchanged."""
        passed = []
        while word in self.values:
            passed.append(word)
            word = self.values[word]
        for name in passed[:-1]:
            self.values[name] = word
        return word

    def define_constants(self, form: Directive) -> None:
        for item in form.rtx.args[0]:
            name, value = name_and_value(item, BareWord, form)
            if value is None:
                raise InputError.at(form.place, f"expected `({name} VALUE)`")
            self._define(name, value, Place(form.path, item.line))

    def define_enum(self, form: Directive) -> None:
        """Define an enum's members as constants.

        As in GCC, a second definition of an enum appends to it. The first new member's default
        value is the number of existing members.
        """
        enum, items = form.rtx.args
        MAX_NAME.check(len(enum), form.place)
        members = self.enums.setdefault(enum, [])
        number = len(members)
        for item in items:
            name, value = name_and_value(item, BareWord, form)
            if value is not None:
                if not is_integer(value := self.resolve(value)):
                    raise InputError.at(
                        form.place, f"the value of `{name}` is not a decimal number"
                    )
                number = int(value)
            members.append(str(name))
            constant = f"{enum}_{name}".upper() if form.rtx.code == "define_enum" else name
            self._define(constant, str(number), form.place)
            number += 1

    def _define(self, name: str, value: str, place: Place) -> None:
        MAX_NAME.check(max(len(name), len(value)), place)
        value = self.resolve(value)
        if value == name:
            raise InputError.at(place, f"constant `{name}` is defined in terms of itself")
        if name in self.values and (old := self.resolve(name)) != value:
            raise InputError.at(
                place, f"constant `{name}` is {old} already, and cannot become {value}"
            )
        self.values[name] = value


# The groups of iterators, in the order of expansion: modes vary slowest.
GROUPS = ("mode", "code", "int", "subst")
APPLIED = "yes"
_BUILT_IN: dict[tuple[str, str], Callable[[str], str]] = {
    ("mode", "mode"): str.lower,
    ("mode", "MODE"): str,
    ("code", "code"): str,
    ("code", "CODE"): str.upper,
}


class Value(NamedTuple):
    """One value of an iterator.

    ``word`` is substituted for the iterator, and ``key`` is looked up in iterator attributes. They
    differ only for an int iterator, where ``word`` may be a constant's name and ``key`` its number.
    """

    word: str
    key: str
    condition: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class MdIterator:
    """A mode, code, int or subst iterator.

    ``rank`` sorts iterators into the order of expansion.
    ``macro`` is true for GCC 4.2's ``define_*_macro``, which allowed ambiguous attributes.
    """

    name: str
    group: str
    values: tuple[Value, ...]
    rank: tuple[int, int]
    macro: bool = False

    @property
    def size(self) -> int:
        """The total length of the conditions of the iterator's values."""
        return sum(len(value.condition) for value in self.values)


class Iterators:
    """The iterators and iterator attributes that have been defined so far."""

    def __init__(self, constants: Constants, diagnostics: Diagnostics, text: Budget) -> None:
        self.by_group: dict[str, dict[str, MdIterator]] = {group: {} for group in GROUPS}
        self.subst_of_attribute: dict[str, MdIterator] = {}
        self._attributes: dict[tuple[str, str], dict[str, str]] = {}
        self._constants = constants
        self._diagnostics = diagnostics
        self._text = text
        self._all_values = Budget(MAX_ITERATOR_VALUES)

    def define_iterator(self, form: Directive) -> None:
        name, items = form.rtx.args
        _, group, spelling = form.rtx.code.split("_")
        if name in self.by_group[group]:
            raise InputError.at(form.place, f"iterator `{name}` is already defined")
        values: list[Value] = []
        for item in items:
            word, condition = name_and_value(item, str, form)
            values += self._values(group, word, condition or "", form)
        if not values:
            raise InputError.at(form.place, f"iterator `{name}` has no values")
        self._add(str(name), group, tuple(values), macro=spelling == "macro")

    def define_attribute(self, form: Directive) -> None:
        name, items = form.rtx.args
        group = form.rtx.code.split("_")[1]
        texts: dict[str, str] = {}
        for item in items:
            word, text = name_and_value(item, str, form)
            if word not in self.by_group[group]:
                texts.setdefault(self._key(group, word, form), text or "")
                continue
            # The key is an iterator, so add an entry for each of its values. GCC joins the value's
            # condition to the text.
            for value in self._values(group, word, text or "", form):
                texts.setdefault(value.key, value.condition)
        self._add_attribute(group, name, texts, form)

    def define_subst_attribute(self, form: Directive) -> bool:
        """Record a ``define_subst_attr``. Return True if no earlier one names the same subst."""
        name, subst, plain, applied = form.rtx.args
        first = subst not in self.by_group["subst"]
        if first:
            self._add(subst, "subst", (Value("no", "no"), Value(APPLIED, APPLIED)))
        self._add_attribute("subst", name, {"no": plain, APPLIED: applied}, form)
        self.subst_of_attribute[name] = self.by_group["subst"][subst]
        return first

    def attribute(self, iterator: MdIterator, name: str) -> list[str | None] | None:
        """The attribute's text for each value of the iterator; None if it is not defined."""
        if spell := _BUILT_IN.get((iterator.group, name)):
            return [spell(value.key) for value in iterator.values]
        if iterator.group == "subst" and self.subst_of_attribute.get(name) is not iterator:
            return None
        if (texts := self._attributes.get((iterator.group, name))) is not None:
            return [texts.get(value.key) for value in iterator.values]
        if iterator.group == "int" and name == iterator.name:
            return [value.key for value in iterator.values]
        return None

    def _values(self, group: str, word: str, condition: str, form: Directive) -> list[Value]:
        inner = self.by_group[group].get(word)
        self._all_values.spend(len(inner.values) if inner else 1, form.place)
        if inner:
            self._text.spend(inner.size + len(inner.values) * len(condition), form.place)
            return [
                value._replace(condition=join_conditions(value.condition, condition))
                for value in inner.values
            ]
        key = self._key(group, word, form)
        return [Value(str(word) if group == "int" else key, key, condition)]

    def _key(self, group: str, word: str, form: Directive) -> str:
        key = self._constants.resolve(word)
        if group == "int":
            if is_integer(key):
                return str(int(key))
            self._diagnostics.undeclared(form.place, "constant", key, self._constants.values)
        return str(key)

    def _add(self, name: str, group: str, values: tuple[Value, ...], macro: bool = False) -> None:
        rank = GROUPS.index(group), len(self.by_group[group])
        self.by_group[group][name] = MdIterator(name, group, values, rank, macro)

    def _add_attribute(self, group: str, name: str, texts: dict[str, str], form: Directive) -> None:
        if (group, name) in self._attributes or (group, name) in _BUILT_IN:
            raise InputError.at(form.place, f"iterator attribute `{name}` is already defined")
        self._attributes[group, name] = texts


# Extra costs, in characters, counted against `MAX_EXPANDED_TEXT`: one for each piece into which a
# string is split, and one for each value looked up. With them, that limit bounds running time too.
_COST_OF_PIECE = 100
_COST_OF_VALUE = 16

REFERENCE = re.compile(r"(<[^<>\s]+>)")
_NESTED_REFERENCE = re.compile(r"<[\w:]*+(?:<[\w:]++>[\w:]*+)++>")


class Product:
    """The Cartesian product of some iterators' values. The first iterator varies slowest."""

    def __init__(
        self, active: Sequence[MdIterator], table: Iterators, budget: Budget, place: Place
    ) -> None:
        self.size = math.prod(len(iterator.values) for iterator in active)
        self.condition_size = sum(each.size * self.size // len(each.values) for each in active)
        # Charge for the conditions once per iterator, since joining them copies them that often.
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
        """The expansion of ``text`` in each combination; None if it uses no known attribute."""
        if text not in self._strings:
            column = self._substitute(text, place)
            self._strings[text] = column, sum(map(len, column or ()))
            return column
        column, size = self._strings[text]
        self._budget.spend(size, place)
        return column

    def _substitute(self, text: str, place: Place) -> Sequence[str] | None:
        pieces = REFERENCE.split(text)
        expansions = [self._reference(reference, place) for reference in pieces[1::2]]
        if not any(expansions):
            return None
        for column in filter(None, expansions):
            self._budget.spend(sum(map(len, column)) + self.size, place)
        if len(pieces) == 3 and not pieces[0] and not pieces[2]:
            return expansions[0]
        columns: list[Sequence[str]] = [(piece,) * self.size for piece in pieces]
        columns[1::2] = [new or old for new, old in zip(expansions, columns[1::2], strict=True)]
        texts = list(map("".join, zip(*columns, strict=True)))
        if _NESTED_REFERENCE.search(text):
            return [self._settle(each, row, place) for row, each in enumerate(texts)]
        return texts

    def _reference(self, reference: str, place: Place) -> Sequence[str] | None:
        """The full expansion of one ``<attribute>``, whose text may use other attributes."""
        if reference not in self._settled:
            column = self._lookup(reference, place)
            self._settled[reference] = column and [
                self._settle(text, row, place) if "<" in text else text
                for row, text in enumerate(column)
            ]
        return self._settled[reference]

    def _settle(self, text: str, row: int, place: Place) -> str:
        """The text with attributes replaced until nothing changes, for the combination ``row``."""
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
        raise InputError.at(place, f"`{text[-40:]}` refers to itself, or passes {limit}")

    def _lookup(self, reference: str, place: Place) -> Sequence[str] | None:
        """An attribute's text in each combination, not yet expanded further.

        Where the attribute has no entry for an iterator's value, the result is ``reference``
        itself.
        """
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
    """An attribute's column, merged from two iterators. Conflicting texts are an error."""
    for one, other in zip(earlier, later, strict=True):
        if one != other and one is not None and other is not None and not by.macro:
            advice = f"name the iterator, as in `<{by.name}:{name}>`"
            raise InputError.at(place, f"`<{name}>` could be `{one}` or `{other}`; {advice}")
    return [other if one is None else one for one, other in zip(earlier, later, strict=True)]
