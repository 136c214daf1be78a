"""Builds conditions from ``and``, ``ior`` and ``not``, and evaluates them in three-valued logic."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from mddb.description.expr import ALWAYS, NEVER, Condition

T = TypeVar("T")

CONNECTIVES = ("and", "ior", "not")


def all_of(parts: Iterable[Condition]) -> Condition:
    """The conjunction, flattened and without repeats. With no parts, it is `ALWAYS`."""
    return _junction("and", parts, decisive=NEVER)


def any_of(parts: Iterable[Condition]) -> Condition:
    """The disjunction, flattened and without repeats. With no parts, it is `NEVER`."""
    return _junction("ior", parts, decisive=ALWAYS)


def negate(condition: Condition) -> Condition:
    if condition in (ALWAYS, NEVER):
        return constant(condition == NEVER)
    return condition.args[0] if condition.op == "not" else Condition("not", args=(condition,))


def constant(holds: bool) -> Condition:
    return ALWAYS if holds else NEVER


def conjunction(*conditions: Condition | None) -> Condition | None:
    """`all_of` for optional conditions. None means "always", in the arguments and the result."""
    if not any(conditions):
        return None
    whole = all_of(filter(None, conditions))
    return None if whole == ALWAYS else whole


def conjuncts(condition: Condition) -> Iterator[Condition]:
    """The conjuncts of a condition, with nested ``and`` nodes flattened."""
    if condition.op == "and":
        for part in condition.args:
            yield from conjuncts(part)
    else:
        yield condition


def tests_in(condition: Condition) -> Iterator[Condition]:
    """The tests that ``and``, ``ior`` and ``not`` combine, with any repeats."""
    if condition.op in CONNECTIVES:
        for part in condition.args:
            yield from tests_in(part)
    else:
        yield condition


def count_tests(condition: Condition) -> int:
    return sum(1 for _ in tests_in(condition))


def _junction(op: str, parts: Iterable[Condition], decisive: Condition) -> Condition:
    flat: dict[Condition, None] = {}
    for part in parts:
        if part == decisive:
            return decisive
        # Do not flatten an ``ior`` that has a ``value``. It is an LLVM opcode test, and the value
        # is the text to print for it.
        nested = part.op == op and part.value is None
        flat.update(dict.fromkeys(part.args if nested else (part,)))
    return next(iter(flat)) if len(flat) == 1 else Condition(op, args=tuple(flat))


class Logic(Protocol[T]):
    """The Boolean operations on some type of value, such as the nodes of a decision diagram."""

    def all_of(self, parts: Iterable[T], /) -> T: ...

    def any_of(self, parts: Iterable[T], /) -> T: ...

    def negate(self, part: T, /) -> T: ...


def fold(condition: Condition, test: Callable[[Condition], T], logic: Logic[T]) -> T:
    """Evaluate a condition: ``test`` evaluates each leaf, and ``logic`` combines the results."""
    if condition.op not in CONNECTIVES:
        return test(condition)
    parts = (fold(part, test, logic) for part in condition.args)
    if condition.op == "not":
        return logic.negate(next(parts))
    return logic.all_of(parts) if condition.op == "and" else logic.any_of(parts)


def truth(condition: Condition, test: Callable[[Condition], bool | None]) -> bool | None:
    """Whether a condition holds; None if that depends on a leaf for which ``test`` gives None."""
    return fold(condition, test, _ThreeValued())


def rewrite(condition: Condition, test: Callable[[Condition], Condition]) -> Condition:
    """The condition with each leaf replaced by ``test(leaf)``, and then simplified."""
    return fold(condition, test, _Symbolic())


class _Symbolic:
    all_of = staticmethod(all_of)
    any_of = staticmethod(any_of)
    negate = staticmethod(negate)


class _ThreeValued:
    def all_of(self, parts: Iterable[bool | None]) -> bool | None:
        known = True
        for part in parts:
            if part is False:
                return False
            known = known and part is not None
        return True if known else None

    def any_of(self, parts: Iterable[bool | None]) -> bool | None:
        return self.negate(self.all_of(map(self.negate, parts)))

    def negate(self, part: bool | None) -> bool | None:
        return None if part is None else not part
