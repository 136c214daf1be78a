"""The variables of a port's decision diagrams, and the possible values of its attributes.

Each possible value has a diagram, which is the condition under which the attribute has that value.

A variable represents an attribute, an operand test or a *term*: a C expression whose value is
unknown. To *spell* a test is to write it as C.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from mddb.conditions import c_tree, cover
from mddb.conditions.c_tree import as_test, comparison, spelling, word
from mddb.conditions.diagram import FALSE, TRUE, Diagrams, Node, Variable
from mddb.conditions.logic import all_of, any_of, count_tests, negate
from mddb.description.expr import Expr
from mddb.description.instructions import Attribute, attribute_enumerator
from mddb.port_c.arithmetic import BINARY
from mddb.timing.gcc.solver.c_tests import attribute_call

# An extra value, meaning "any other", for an attribute that a partial source does not declare.
ANOTHER = "(another)"

# Diagrams test the variables of a lower tier first. Operand N has the tier OPERAND_TIER + N.
SELECTOR_TIER, ATTRIBUTE_TIER, TERM_TIER, OPERAND_TIER = range(4)

# The values tracked for a term. -1 means "-1 or less", and 65 means "65 or more".
TERM_VALUES = range(-1, 66)
_ZERO = 1 << TERM_VALUES.index(0)
_TERM_DOMAIN = (1 << len(TERM_VALUES)) - 1

# The most tests in a printed condition. Callers replace a longer one with a short substitute.
MAX_TESTS = 10

Speller = Callable[[cover.ValueTest], Expr]


class Variables:
    """The variables of a port's diagrams, each with a function that writes its tests as C."""

    def __init__(self, diagrams: Diagrams, selector: str | None) -> None:
        self.diagrams = diagrams
        self._selector = selector
        self.attributes: dict[str, Variable] = {}
        self._terms: dict[str, Variable] = {}
        self._spellers: dict[Variable, Speller] = {}
        self._facts: dict[Variable, Node] = {}
        self.condition = cache(self._condition)

    def add(self, size: int, tier: int, speller: Speller) -> Variable:
        variable = self.diagrams.variable(size, tier)
        self._spellers[variable] = speller
        return variable

    def add_fact(self, variable: Variable, fact: Node) -> None:
        """Record a constraint that always holds, so that printed conditions can omit it."""
        self._facts[variable] = fact

    def attribute(self, attribute: Attribute) -> Variable:
        """The variable for an attribute whose value is unknown."""
        if attribute.name not in self.attributes:
            tier = SELECTOR_TIER if attribute.name == self._selector else ATTRIBUTE_TIER
            speller = partial(_spell_attribute, attribute)
            self.attributes[attribute.name] = self.add(len(attribute.values), tier, speller)
        return self.attributes[attribute.name]

    def term(self, tree: Expr, accepts: Callable[[int], bool] = bool) -> Node:
        """A diagram that is true when the C expression has a value that satisfies ``accepts``."""
        key = spelling(tree)
        if key not in self._terms:
            self._terms[key] = self.add(len(TERM_VALUES), TERM_TIER, partial(_spell_term, tree))
        self.diagrams.spend(len(TERM_VALUES))
        values = sum(1 << index for index, value in enumerate(TERM_VALUES) if accepts(value))
        return self.diagrams.test(self._terms[key], values)

    def _condition(self, function: Node, care: Node) -> Expr | None:
        """The diagram ``function`` as a C test; None if that needs more than `MAX_TESTS` tests.

        The C test need only agree with ``function`` where the diagram ``care`` is true.
        """
        diagrams = self.diagrams
        tested = sorted(diagrams.support(function) | diagrams.support(care))
        facts = diagrams.all_of(self._facts[key] for key in tested if key in self._facts)
        formula = cover.shortest(diagrams, function, diagrams.both(care, facts))
        expr = None if formula is None else cover.to_expr(formula, self._spell)
        return expr if expr is not None and count_tests(expr) <= MAX_TESTS else None

    def _spell(self, test: cover.ValueTest) -> Expr:
        return self._spellers[test.variable](test)


def compared(term: Expr, op: str, value: str | int) -> Expr:
    """A test that compares a parsed C expression with a number or an enumerator."""
    return as_test(comparison(op, term, word(str(value))))


def _spell_attribute(attribute: Attribute, test: cover.ValueTest) -> Expr:
    call = attribute_call(attribute.name, attribute.const)

    def equals(values: list[str]) -> list[Expr]:
        return [
            compared(call, "eq", attribute_enumerator(attribute.name, value)) for value in values
        ]

    needed = [value for bit, value in enumerate(attribute.values) if test.needed >> bit & 1]
    barred = [value for bit, value in enumerate(attribute.values) if not test.allowed >> bit & 1]
    if ANOTHER in barred or (ANOTHER not in needed and len(needed) <= len(barred)):
        return any_of(equals(needed))
    return all_of(map(negate, equals(barred)))


def _spell_term(term: Expr, test: cover.ValueTest) -> Expr:
    if test.needed == _ZERO:
        return negate(as_test(term))
    if test.allowed == _TERM_DOMAIN & ~_ZERO:
        return as_test(term)
    barred = list(_runs(_TERM_DOMAIN & ~test.allowed, _TERM_DOMAIN))
    needed = list(_runs(test.allowed, test.needed))
    if len(barred) < len(needed):
        return all_of(negate(_spell_run(term, *run)) for run in barred)
    return any_of(_spell_run(term, *run) for run in needed)


def _runs(values: int, needed: int) -> Iterator[tuple[int, int]]:
    """The first and last value of each run of set bits in ``values`` that overlaps ``needed``."""
    while values:
        run = values & ~(values + (values & -values))
        if run & needed:
            yield TERM_VALUES[(run & -run).bit_length() - 1], TERM_VALUES[run.bit_length() - 1]
        values &= ~run


def _spell_run(term: Expr, first: int, last: int) -> Expr:
    above, below = compared(term, "gt", first - 1), compared(term, "lt", last + 1)
    if first == TERM_VALUES[0]:
        return below
    if last == TERM_VALUES[-1]:
        return above
    return compared(term, "eq", first) if first == last else all_of([above, below])


# The most values that `calculate` tracks. A result with more possible values becomes `Computed`.
MAX_VALUES = 64
_MAX_INTEGER = 1 << 63


class Computed(NamedTuple):
    """A number known only at run time. ``tree`` is its C, or None if RTL arithmetic computes it."""

    tree: Expr | None = None


Value = str | int | Computed
# Each value with its condition. Exactly one of the conditions holds.
Cases = dict[Value, Node]

ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "mult": operator.mul,
    "div": BINARY["/"],
    "mod": BINARY["%"],
    "and": operator.and_,
    "ior": operator.or_,
}
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_NEGATED = {"ne": "eq", "ge": "lt", "le": "gt"}


class Values:
    """An attribute's possible values and their conditions. Interned, so compare by identity."""

    def __init__(self, diagrams: Diagrams, cases: Cases) -> None:
        self.cases = cases
        self._diagrams = diagrams
        self._among: dict[str, Node] = {}

    def among(self, names: str) -> Node:
        """The node for "the value is in this comma-separated list"."""
        node = self._among.get(names)
        if node is None:
            listed, cases = _names(names), self.cases
            shorter = cases if len(cases) < len(listed) else listed
            found = [cases[value] for value in shorter if value in listed and value in cases]
            node = self._among[names] = self._diagrams.any_of(found) if found else FALSE
        return node


@lru_cache(maxsize=2**16)
def _names(comma_list: str) -> dict[Value, None]:
    return dict.fromkeys(comma_list.split(","))


def merge(diagrams: Diagrams, cases: Iterable[tuple[Value, Node]]) -> Cases:
    merged: Cases = {}
    for value, node in cases:
        if node != FALSE:
            merged[value] = diagrams.either(merged.get(value, FALSE), node)
    return merged


def calculate(diagrams: Diagrams, op: str, left: Cases, right: Cases) -> Cases:
    def result(first: Value, second: Value) -> Value:
        if not isinstance(first, int) or not isinstance(second, int):
            return Computed()
        if second == 0 and op in ("div", "mod"):
            return Computed()
        value = ARITHMETIC[op](first, second)
        return value if abs(value) < _MAX_INTEGER else Computed()

    diagrams.spend(len(left) * len(right))
    cases = merge(
        diagrams,
        (
            (result(first, second), diagrams.both(first_node, second_node))
            for first, first_node in left.items()
            for second, second_node in right.items()
        ),
    )
    return cases if len(cases) <= MAX_VALUES else {Computed(): TRUE}


def compare(variables: Variables, op: str, left: int | Expr, right: int | Expr) -> Node:
    """The node for a comparison of two numbers, each an integer or a C tree."""
    holds = getattr(operator, op)
    if isinstance(left, int):
        if isinstance(right, int):
            return TRUE if holds(left, right) else FALSE
        return compare(variables, _MIRRORED.get(op, op), right, left)
    if isinstance(right, int) and right in TERM_VALUES[1:-1]:
        return variables.term(left, lambda value: holds(value, right))
    if op in _NEGATED:
        return variables.diagrams.negate(compare(variables, _NEGATED[op], left, right))
    other = c_tree.word(str(right)) if isinstance(right, int) else right
    if op == "eq" and (same := c_tree.are_equal(left, other)) is not None:
        return TRUE if same else FALSE
    return variables.term(c_tree.comparison(op, left, other))
