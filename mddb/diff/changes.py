"""The rows of a diff, and the comparison of `Fact`s by meaning instead of by spelling."""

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

    ``where``: the line responsible for the change.
    ``cause``: the name of the definition on that line.
    ``subject_where``: the line that defines the instruction or pattern. All the expansions of a
      GCC mode or code iterator have the same line.
    ``form``: in a diff between compilers, an example line of assembly.
    ``timing``: false for a change that alters no figure by itself, such as a rename.
    ``instructions``: for a changed class, the number of instructions that have it on both sides.
    ``old_class``, ``new_class``: set if an instruction moves to another class.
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
    """The text of a conditional value, such as "3 if X; else 4", with ``values`` [3, 4]."""

    values: list[Value]

    def __new__(cls, tested: Sequence[tuple[Value, str]], otherwise: Value) -> Self:
        texts = [f"{value_text(value)} if {test}" for value, test in tested]
        cases = super().__new__(cls, "; ".join([*texts, f"else {value_text(otherwise)}"]))
        cases.values = [*(value for value, _ in tested), otherwise]
        return cases

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Spelled(NamedTuple):
    """A value with a ``text`` for display and a normalised ``meaning`` for comparison."""

    text: Value
    meaning: object


class Symbol(NamedTuple):
    """A unit's or class's name inside a `Spelled.meaning`, tagged so that `renamed` can find it."""

    kind: Literal["unit", "class"]
    text: str


@lru_cache(maxsize=16384)
def class_name(name: str | None) -> Symbol:
    return Symbol("class", stable(name or ""))


def unit_names(names: Iterable[str]) -> frozenset[Symbol]:
    return frozenset(Symbol("unit", name) for name in names)


class Renames(dict[Symbol, Symbol]):
    """A map from old to new names of renamed units and classes. It is hashed by identity."""

    __hash__ = object.__hash__  # type: ignore[assignment]


NO_RENAMES = Renames()


class Fact(NamedTuple):
    """A source's declaration of one named thing, such as a unit or a reservation.

    ``fields``: the values to compare. The first is shown when the thing is added or removed.
    ``identity``: a key made of `Symbol`s, which pairs the old and new facts despite renames.
    """

    where: Place | None
    fields: Mapping[str, Value | Spelled]
    identity: object = None


# Facts by kind and subject.
Facts = Mapping[tuple[str, str], Fact]


def renamed(meaning: object, renames: Renames) -> object:
    """A `Spelled.meaning` from the old source, with each `Symbol` replaced by its new name."""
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
            (kind, renamed(fact.identity, to_apply) or subject): (subject, fact)
            for (kind, subject), fact in facts.items()
        }
        for facts, to_apply in ((old, renames), (new, NO_RENAMES))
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
    """A `Spelled` for C code or a list, which compares equal regardless of white space."""
    return Spelled(text and " ".join(text.split()), "".join((text or "").split()) or None)


def spelled(value: Value | Spelled) -> Spelled:
    return value if isinstance(value, Spelled) else Spelled(value, value)


def canonical(expr: Expr | None) -> object:
    """A key for comparing expressions, which ignores white space.

    It also ignores the order of ``eq_attr`` values, and the order and nesting of the operands of
    ``and`` and ``ior``.
    """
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
    """A `Spelled` for (condition, value) cases, where the first true condition selects the value.

    If all the cases have the same value, the result is just that value.
    """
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

# Generated numbers in names: the line number of an unnamed insn, and the N of anonymous_N.
_UNSTABLE = re.compile(r"(?<=\.md:)\d+$|(?<=[aA]nonymous_)\d+")


def stable(text: str) -> str:
    """The text without generated numbers, which unrelated edits would change."""
    return _UNSTABLE.sub("", text) if ".md:" in text or "nonymous_" in text else text


def paired(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], object]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Match up old and new items. Return the pairs, the unpaired old and the unpaired new items.

    Each key is tried in turn on the items that are still unpaired. Items with equal keys pair in
    order.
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
