"""The iterators that a description has defined so far, and their attributes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.expand.constants import Constants, is_integer, name_and_value
from mddb.ingest.gcc.limits import MAX_ITERATOR_VALUES
from mddb.ingest.gcc.rtl import Form, error_at, join_conditions
from mddb.limits import Budget

# In the order of expansion: modes vary slowest.
GROUPS = ("mode", "code", "int", "subst")
APPLIED = "yes"
_BUILT_IN: dict[tuple[str, str], Callable[[str], str]] = {
    ("mode", "mode"): str.lower,
    ("mode", "MODE"): str,
    ("code", "code"): str,
    ("code", "CODE"): str.upper,
}


class Value(NamedTuple):
    """``key`` is what attributes know the value by: an int's number, where ``word`` is its name."""

    word: str
    key: str
    condition: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class MdIterator:
    """``macro`` marks GCC 4.2's spelling, under which an ambiguous attribute was no error."""

    name: str
    group: str
    values: tuple[Value, ...]
    rank: tuple[int, int]
    macro: bool = False

    @property
    def size(self) -> int:
        """The characters in the conditions of all its values."""
        return sum(len(value.condition) for value in self.values)


class Iterators:
    def __init__(self, constants: Constants, diagnostics: Diagnostics, text: Budget) -> None:
        self.by_group: dict[str, dict[str, MdIterator]] = {group: {} for group in GROUPS}
        self.subst_of_attribute: dict[str, MdIterator] = {}
        self._attributes: dict[tuple[str, str], dict[str, str]] = {}
        self._constants = constants
        self._diagnostics = diagnostics
        self._text = text
        self._all_values = Budget(MAX_ITERATOR_VALUES)

    def define_iterator(self, form: Form) -> None:
        name, items = form.rtx.args
        _, group, spelling = form.rtx.code.split("_")
        if name in self.by_group[group]:
            raise error_at(form.place, f"iterator `{name}` is already defined")
        values: list[Value] = []
        for item in items:
            word, condition = name_and_value(item, str, form)
            values += self._values(group, word, condition or "", form)
        if not values:
            raise error_at(form.place, f"iterator `{name}` has no values")
        self._add(str(name), group, tuple(values), macro=spelling == "macro")

    def define_attribute(self, form: Form) -> None:
        name, items = form.rtx.args
        group = form.rtx.code.split("_")[1]
        texts: dict[str, str] = {}
        for item in items:
            word, text = name_and_value(item, str, form)
            if word not in self.by_group[group]:
                texts.setdefault(self._key(group, word, form), text or "")
                continue
            # An iterator stands for each of its values, whose conditions GCC joins to the text.
            for value in self._values(group, word, text or "", form):
                texts.setdefault(value.key, value.condition)
        self._add_attribute(group, name, texts, form)

    def define_subst_attribute(self, form: Form) -> bool:
        """Return whether this is the first attribute of its ``define_subst``."""
        name, subst, plain, applied = form.rtx.args
        first = subst not in self.by_group["subst"]
        if first:
            self._add(subst, "subst", (Value("no", "no"), Value(APPLIED, APPLIED)))
        self._add_attribute("subst", name, {"no": plain, APPLIED: applied}, form)
        self.subst_of_attribute[name] = self.by_group["subst"][subst]
        return first

    def attribute(self, iterator: MdIterator, name: str) -> list[str | None] | None:
        """The attribute's text for each value of the iterator, if it has such an attribute."""
        if spell := _BUILT_IN.get((iterator.group, name)):
            return [spell(value.key) for value in iterator.values]
        if iterator.group == "subst" and self.subst_of_attribute.get(name) is not iterator:
            return None
        if (texts := self._attributes.get((iterator.group, name))) is not None:
            return [texts.get(value.key) for value in iterator.values]
        if iterator.group == "int" and name == iterator.name:
            return [value.key for value in iterator.values]
        return None

    def _values(self, group: str, word: str, condition: str, form: Form) -> list[Value]:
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

    def _key(self, group: str, word: str, form: Form) -> str:
        key = self._constants.resolve(word)
        if group == "int":
            if is_integer(key):
                return str(int(key))
            self._diagnostics.undeclared(form.place, "constant", key, self._constants.values)
        return str(key)

    def _add(self, name: str, group: str, values: tuple[Value, ...], macro: bool = False) -> None:
        rank = GROUPS.index(group), len(self.by_group[group])
        self.by_group[group][name] = MdIterator(name, group, values, rank, macro)

    def _add_attribute(self, group: str, name: str, texts: dict[str, str], form: Form) -> None:
        if (group, name) in self._attributes or (group, name) in _BUILT_IN:
            raise error_at(form.place, f"iterator attribute `{name}` is already defined")
        self._attributes[group, name] = texts
