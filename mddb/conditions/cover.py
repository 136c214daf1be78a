"""Turns a decision diagram into a formula that is short enough to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from mddb.conditions.diagram import FALSE, TRUE, Diagrams, Node, Variable
from mddb.conditions.logic import all_of, any_of
from mddb.description.expr import Expr

# The most cubes (product terms) in a formula. If a function and its negation both need more,
# `shortest` returns None.
MAX_CUBES = 48


class ValueTest(NamedTuple):
    """A test that a variable's value is in a set.

    The set must include the mask ``needed`` and lie within the mask ``allowed``. The printer may
    choose any such set. For a boolean variable, both masks are `HOLDS` or both are `FAILS`.
    """

    variable: Variable
    needed: int
    allowed: int


class Junction(NamedTuple):
    """An ``and`` or ``ior`` of formulas. An empty ``and`` is true, and an empty ``ior`` false."""

    op: str
    parts: tuple[Formula, ...]


Formula = ValueTest | Junction
# A product term. It maps each variable that it tests to the bit set of values that it accepts.
_Cube = dict[Variable, int]


def shortest(diagrams: Diagrams, function: Node, care: Node = TRUE) -> Formula | None:
    """A short formula equal to ``function`` wherever ``care`` holds; None if too complex."""
    on, off = diagrams.both(function, care), diagrams.without(care, function)
    direct = _cover(diagrams, on, off, MAX_CUBES)
    if direct is not None and len(direct) <= 1:
        return _factor(direct)
    candidates = [] if direct is None else [_factor(direct)]
    limit = min(MAX_CUBES, 2 * length(candidates[0])) if candidates else MAX_CUBES
    if (inverse := _cover(diagrams, off, on, limit)) is not None:
        candidates.append(_negate(diagrams, _factor(inverse)))
    return min(candidates, key=length, default=None)


def length(formula: Formula) -> int:
    """How many tests a formula has."""
    return 1 if isinstance(formula, ValueTest) else sum(map(length, formula.parts))


def to_expr(formula: Formula, spell: Callable[[ValueTest], Expr]) -> Expr:
    """The formula as an `Expr`. ``spell`` converts each test."""
    if isinstance(formula, ValueTest):
        return spell(formula)
    parts = (to_expr(part, spell) for part in formula.parts)
    return all_of(parts) if formula.op == "and" else any_of(parts)


def _cover(diagrams: Diagrams, on: Node, off: Node, limit: int) -> list[list[ValueTest]] | None:
    """An irredundant sum of prime products that holds on ``on`` and nowhere on ``off``."""
    cubes: list[_Cube] = []
    uncovered = on
    while uncovered != FALSE:
        if len(cubes) == limit:
            return None
        cubes.append(_prime(diagrams, diagrams.example(uncovered), off))
        uncovered = diagrams.without(uncovered, _product(diagrams, cubes[-1]))
    for cube in sorted(cubes, key=len, reverse=True):
        others = [other for other in cubes if other is not cube]
        if diagrams.implies(on, diagrams.any_of(_product(diagrams, other) for other in others)):
            cubes = others
    return [_tests(diagrams, cube, on) for cube in cubes]


def _prime(diagrams: Diagrams, cube: _Cube, off: Node) -> _Cube:
    """A prime implicant that covers the cube, made by dropping tests and widening the rest."""
    for variable in sorted(cube, reverse=True):
        if not diagrams.values(off, variable, cube):
            del cube[variable]
    for variable in cube:
        cube[variable] = diagrams.domain(variable) & ~diagrams.values(off, variable, cube)
    return cube


def _product(diagrams: Diagrams, cube: _Cube) -> Node:
    return diagrams.all_of(diagrams.test(key, cube[key]) for key in sorted(cube, reverse=True))


def _tests(diagrams: Diagrams, cube: _Cube, on: Node) -> list[ValueTest]:
    return [
        ValueTest(key, diagrams.values(on, key, cube) & cube[key], cube[key])
        for key in sorted(cube)
    ]


def _factor(cubes: list[list[ValueTest]]) -> Formula:
    """The sum of the products as a formula, with the commonest tests factored out."""
    counts = Counter((test.variable, test.allowed) for cube in cubes for test in cube)
    if not counts or max(counts.values()) == 1:
        return _join("ior", [_join("and", [*cube]) for cube in cubes])
    variable, allowed = min(counts, key=lambda key: (-counts[key], key))
    needed = 0
    inside, outside = [], []
    for cube in cubes:
        common = [test for test in cube if (test.variable, test.allowed) == (variable, allowed)]
        if common:
            needed |= common[0].needed
            inside.append([test for test in cube if test not in common])
        else:
            outside.append(cube)
    factored = _join("and", [ValueTest(variable, needed, allowed), _factor(inside)])
    return _join("ior", [factored, _factor(outside)])


def _negate(diagrams: Diagrams, formula: Formula) -> Formula:
    if isinstance(formula, ValueTest):
        domain = diagrams.domain(formula.variable)
        return ValueTest(formula.variable, domain & ~formula.allowed, domain & ~formula.needed)
    parts = [_negate(diagrams, part) for part in formula.parts]
    return _join("ior" if formula.op == "and" else "and", parts)


def _join(op: str, parts: list[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        flat += part.parts if isinstance(part, Junction) and part.op == op else [part]
    return flat[0] if len(flat) == 1 else Junction(op, tuple(flat))
