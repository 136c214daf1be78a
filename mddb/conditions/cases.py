"""Simplifies lists of cases, using known operands or the ``--assume`` option.

A *case* is a result with a condition. The first case in a list whose condition holds applies.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Protocol, TypeVar

from mddb.conditions import c_tree
from mddb.conditions.diagram import FALSE, TRUE, Diagrams, Node, TooComplexError, Variable
from mddb.conditions.logic import constant, fold, rewrite
from mddb.description.expr import ALWAYS, NEVER, Condition, Expr
from mddb.errors import QueryError

# The most constants that one diagram variable can represent. A C expression that is compared with
# more constants gets another variable.
_MAX_CONSTANTS = 60

T = TypeVar("T")


class Unknowns:
    """Turns conditions into decision diagrams.

    A C test is treated as an unknown, with two rules: tests with the same text have the same value,
    and ``x == A`` rules out ``x == B``.
    """

    def __init__(self) -> None:
        self.diagrams = Diagrams()
        self._equalities: dict[tuple[str, str, str], Node] = {}
        self._terms: dict[tuple[str, str], tuple[Variable, int]] = {}

    def node(self, condition: Condition) -> Node:
        return fold(condition, self._test, self.diagrams)

    def _test(self, test: Condition) -> Node:
        tree = test.tree or Expr("c", value=test.value)
        return fold(tree, partial(self._part, test.mode or ""), self.diagrams)

    def _part(self, label: str, tree: Expr) -> Node:
        """The diagram of a C test.

        ``label`` comes from `about_the_other`. The same test under two labels is two unknowns.
        """
        if tree.op == "const_int":
            return FALSE if tree.value == "0" else TRUE
        if tree.op not in ("eq", "ne"):
            return self.diagrams.negate(self._are_equal(label, tree, c_tree.word("0")))
        node = self._are_equal(label, *tree.args)
        return node if tree.op == "eq" else self.diagrams.negate(node)

    def _are_equal(self, label: str, left: Expr, right: Expr) -> Node:
        if (same := c_tree.are_equal(left, right)) is not None:
            return TRUE if same else FALSE
        if c_tree.constant(right) is None:
            left, right = right, left
        term, other = f"{label}:{c_tree.spelling(left)}", c_tree.spelling(right)
        family, name = c_tree.constant(right) or (other, other)
        if (term, family, name) not in self._equalities:
            variable, used = self._terms.get((term, family), (0, _MAX_CONSTANTS))
            if used == _MAX_CONSTANTS:
                variable, used = self.diagrams.variable(_MAX_CONSTANTS + 1), 0
            self._terms[term, family] = variable, used + 1
            self._equalities[term, family, name] = self.diagrams.test(variable, 1 << used)
        return self._equalities[term, family, name]


@lru_cache(maxsize=4096)
def possible(
    conditions: tuple[Condition | None, ...], given: Condition = ALWAYS
) -> Sequence[tuple[int, Condition | None]]:
    """The conditions that can be the first to hold, assuming ``given``, as (index, condition).

    Each condition is simplified by removing the tests that ``given`` decides. A condition that is
    certain to hold when reached becomes None.
    """
    try:
        return _possible(conditions, given)
    except TooComplexError:
        return list(enumerate(conditions))


def _possible(
    conditions: Sequence[Condition | None], given: Condition
) -> list[tuple[int, Condition | None]]:
    unknowns = Unknowns()
    diagrams = unknowns.diagrams
    # If `given` can never hold, ignore it.
    remaining = assumed = unknowns.node(given) or TRUE

    def unless_settled(test: Condition) -> Condition:
        holds = diagrams.both(assumed, unknowns.node(test))
        return constant(holds == assumed) if holds in (assumed, FALSE) else test

    reachable: list[tuple[int, Condition | None]] = []
    for index, condition in enumerate(conditions):
        holds = TRUE if condition is None else unknowns.node(condition)
        if condition is None or diagrams.implies(remaining, holds):
            return [*reachable, (index, None)]
        if diagrams.both(remaining, holds) != FALSE:
            reachable.append((index, rewrite(condition, unless_settled)))
            remaining = diagrams.without(remaining, holds)
    return reachable


def about_the_other(condition: Condition | None, label: str) -> Condition | None:
    """The condition with ``label`` on each test that reads the insn: ``consumer: f (insn)``.

    The label keeps a test of the consumer distinct from the same test of the producer.
    """

    def labelled(test: Condition) -> Condition:
        if test.tree is None or not c_tree.is_about_the_insn(test.tree):
            return test
        return test._replace(value=f"{label}: {test.value}", mode=label)

    return condition and rewrite(condition, labelled)


class Facts(Protocol):
    """Knowledge that can decide some tests, such as an insn's operands or ``--assume``."""

    def holds(self, test: Condition) -> bool | None:
        """Whether a leaf of a condition is true; None if that is not known."""


class Assumptions:
    """The `Facts` from ``--assume NAME`` and ``--assume !NAME``.

    NAME is a test's text, the test's own name (such as an LLVM predicate's), or the name of the
    function that the test calls.
    """

    def __init__(self, assumed: Iterable[str] = ()) -> None:
        self._values: dict[str, bool] = {}
        for text in assumed:
            squeezed = "".join(text.split())
            name, value = squeezed.removeprefix("!"), not squeezed.startswith("!")
            if self._values.setdefault(name, value) != value:
                raise QueryError(f"{name} is assumed to be both true and false")
        self.unused = dict.fromkeys(self._values)

    def __bool__(self) -> bool:
        return bool(self._values)

    def holds(self, test: Condition) -> bool | None:
        names = [c_tree.spelling(test), test.name]
        if function := test.tree and c_tree.called(test.tree):
            unqualified = function.replace("->", ".").replace("::", ".").rpartition(".")[2]
            names += [function, unqualified]
        for name in names:
            if name in self._values:
                self.unused.pop(name, None)
                return self._values[name]
        return None


def settle(condition: Condition, facts: Facts) -> Condition:
    """The condition simplified with the facts. The result may be `ALWAYS` or `NEVER`."""

    def unless_known(test: Condition) -> Condition:
        known = facts.holds(test)
        return test if known is None else constant(known)

    return rewrite(condition, unless_known)


def first_match(
    cases: Iterable[tuple[Condition | None, T]], facts: Facts
) -> list[tuple[Condition | None, T]]:
    """The cases that are still reachable given the facts, with their conditions simplified."""
    kept: list[tuple[Condition | None, T]] = []
    for condition, case in cases:
        simplified = ALWAYS if condition is None else settle(condition, facts)
        if simplified == ALWAYS:
            kept.append((None, case))
            break
        if simplified != NEVER:
            kept.append((simplified, case))
    if len(kept) < 3:
        return kept
    reached = possible(tuple(condition for condition, _ in kept))
    return [(condition, kept[index][1]) for index, condition in reached]
