"""The rows of a diff, and the comparison of two sets of facts by their meaning."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, Self, TypeVar

from mddb.conditions.text import c_text, rtl_text
from mddb.description.expr import Expr
from mddb.description.place import Place
from mddb.relations import group_by

Value = str | int | float | None
ChangeKind = Literal["added", "removed", "changed"]


@dataclass(frozen=True, kw_only=True)
class ChangeRow:
    """One difference between the two sides.

    ``where`` is the line responsible, and ``cause`` names what is defined there. ``subject_where``
    is the line of an instruction or pattern, which its iterator's copies share. Between compilers,
    ``form`` is a line of assembly that the row is about. ``timing`` is false for what changes no
    figure by itself, such as a rename. ``instructions`` counts those that keep a changed class.
    ``old_class`` and ``new_class`` are given if an instruction changes class.
    """

    change: ChangeKind
    kind: str
    source: str
    cpus: list[str]
    models: list[str]
    subject: str
    alternative: int | None
    field: str | None
    old: Value
    new: Value
    cause: str | None
    where: Place | None
    old_where: Place | None
    subject_where: Place | None = None
    form: str | None = None
    timing: bool = True
    instructions: int | None = None
    old_class: Value = None
    new_class: Value = None


class Change(NamedTuple):
    """A `ChangeRow` that does not yet have its source and CPUs."""

    change: ChangeKind
    kind: str
    subject: str
    field: str | None
    old: Value
    new: Value
    where: Place | None
    old_where: Place | None
    cause: str | None = None
    alternative: int | None = None
    subject_where: Place | None = None
    form: str | None = None
    timing: bool = True
    instructions: int | None = None
    old_class: Value = None
    new_class: Value = None


class Cases(str):
    """The text of a value that depends on conditions. ``values`` are those of its cases."""

    values: list[Value]

    def __new__(cls, tested: Sequence[tuple[Value, str]], otherwise: Value) -> Self:
        texts = [f"{value_text(value)} if {test}" for value, test in tested]
        cases = super().__new__(cls, "; ".join([*texts, f"else {value_text(otherwise)}"]))
        cases.values = [*(value for value, _ in tested), otherwise]
        return cases

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Spelled(NamedTuple):
    """A value that can be written in many ways. Only ``meaning`` is compared."""

    text: Value
    meaning: object


class Symbol(NamedTuple):
    """The name of a unit or class inside a `Spelled.meaning`, marked so that it can be renamed."""

    kind: Literal["unit", "class"]
    text: str


@lru_cache(maxsize=16384)
def class_name(name: str | None) -> Symbol:
    return Symbol("class", stable(name or ""))


def unit_names(names: Iterable[str]) -> frozenset[Symbol]:
    return frozenset(Symbol("unit", name) for name in names)


class Renames(dict[Symbol, Symbol]):
    """The new name of each unit and class that was renamed. It is hashed by identity."""

    __hash__ = object.__hash__  # type: ignore[assignment]


NO_RENAMES = Renames()


class Fact(NamedTuple):
    """What a source declares of one named thing, such as a unit or a reservation.

    The first field is shown when the thing is added or removed. ``identity`` pairs it across
    renames, if its subject is made of the names of units or classes.
    """

    where: Place | None
    fields: Mapping[str, Value | Spelled]
    identity: object = None


# Facts by kind and subject.
Facts = Mapping[tuple[str, str], Fact]


def renamed(meaning: object, renames: Renames) -> object:
    """A meaning of the old source, with each `Symbol` under its new name."""
    if isinstance(meaning, Symbol):
        return renames.get(meaning, meaning)
    if renames and isinstance(meaning, tuple | frozenset):
        parts = (renamed(part, renames) for part in meaning)
        return tuple(parts) if isinstance(meaning, tuple) else frozenset(parts)
    return meaning


def differs(old: Spelled, new: Spelled, renames: Renames) -> bool:
    return old.meaning != new.meaning and renamed(old.meaning, renames) != new.meaning


def compare(old: Facts, new: Facts, renames: Renames = NO_RENAMES) -> Iterator[Change]:
    """The facts that were added, removed, renamed or changed."""
    before, after = (
        {
            (kind, renamed(fact.identity, own) or subject): (subject, fact)
            for (kind, subject), fact in facts.items()
        }
        for facts, own in ((old, renames), (new, NO_RENAMES))
    )
    for key in {**after, **before}:
        was, first = before.get(key, ("", None))
        subject, second = after.get(key, (was, None))
        if first and second and was != subject and isinstance(first.identity, Symbol):
            yield Change(
                "changed", key[0], subject, "name", was, subject, second.where, first.where
            )
        yield from compare_one(key[0], subject, first, second, renames)


def compare_one(
    kind: str, subject: str, old: Fact | None, new: Fact | None, renames: Renames = NO_RENAMES
) -> Iterator[Change]:
    """The changed fields of one fact, or its addition or removal if a side is None."""
    if old and new:
        for field in {**new.fields, **old.fields}:
            before, after = (spelled(fact.fields.get(field)) for fact in (old, new))
            if differs(before, after, renames):
                yield Change(
                    "changed", kind, subject, field, before.text, after.text, new.where, old.where
                )
    elif only := old or new:
        name, value = next(iter(only.fields.items()), (None, None))
        text = spelled(value).text
        if new:
            yield Change("added", kind, subject, name, None, text, only.where, None)
        else:
            yield Change("removed", kind, subject, name, text, None, only.where, only.where)


def value_text(value: Value) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "none" if value in (None, "") else str(value)


def squeezed(text: str | None) -> Spelled:
    """A text of C or a list, to be compared without its blanks."""
    return Spelled(text and " ".join(text.split()), "".join((text or "").split()) or None)


def spelled(value: Value | Spelled) -> Spelled:
    return value if isinstance(value, Spelled) else Spelled(value, value)


def canonical(expr: Expr | None) -> object:
    """A key for an expression that ignores blanks, and the order and nesting of its lists."""
    if expr is None:
        return None
    value = "".join((expr.value or "").split())
    if expr.op == "eq_attr":
        return expr.name, value.startswith("!"), frozenset(value.removeprefix("!").split(","))
    if expr.op in ("and", "ior"):
        return expr.op, frozenset(map(canonical, _flattened(expr)))
    if expr.op == "match_test":
        return expr.op, value
    return expr.op, expr.name, value, expr.mode, tuple(map(canonical, expr.args))


def as_rtl(expr: Expr | None) -> Spelled:
    plain = expr is not None and expr.op in ("const_string", "const_int")
    return Spelled(expr and (expr.value if plain else rtl_text(expr)), canonical(expr))


def first_match(cases: Sequence[tuple[Expr | None, Value | Spelled]]) -> Spelled:
    """A value with cases, of which the first to hold applies; a plain value if all are equal."""
    *conditional, (_, last) = ((test, spelled(value)) for test, value in cases)
    while conditional and conditional[-1][1].meaning == last.meaning:
        conditional.pop()
    if not conditional:
        return last
    read = [(*_as_c(test), value) for test, value in conditional]
    meaning = tuple((form, value.meaning) for _, form, value in read), last.meaning
    tested = [(value.text, text) for text, _, value in read if text]
    return Spelled(Cases(tested, last.text), meaning)


@lru_cache(maxsize=4096)
def _as_c(test: Expr | None) -> tuple[str | None, object]:
    """A test's C text and its `canonical` key."""
    return test and c_text(test), canonical(test)


def _flattened(expr: Expr) -> list[Expr]:
    return [part for arg in expr.args for part in (_flattened(arg) if arg.op == expr.op else [arg])]


T = TypeVar("T")

# The numbers in names that edits shift: an unnamed insn's line, and tblgen's anonymous_N.
_UNSTABLE = re.compile(r"(?<=\.md:)\d+$|(?<=[aA]nonymous_)\d+")


def stable(text: str) -> str:
    """The text without the numbers that an edit elsewhere would change."""
    return _UNSTABLE.sub("", text) if ".md:" in text or "nonymous_" in text else text


def paired(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], object]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """The pairs of equal items, then the old items and the new items that are left.

    Each key is tried in turn on the items that are still unpaired. Equal items pair in order.
    """
    pairs: dict[int, tuple[T, T]] = {}
    left = list(old)
    for key in keys:
        if not left:
            break
        waiting = group_by(reversed(left), key)
        for index, item in enumerate(new):
            if index not in pairs and (equal := waiting.get(key(item))):
                pairs[index] = equal.pop(), item
        taken = {id(first) for first, _ in pairs.values()}
        left = [item for item in left if id(item) not in taken]
    added = [item for index, item in enumerate(new) if index not in pairs]
    return [pairs[index] for index in sorted(pairs)], left, added
