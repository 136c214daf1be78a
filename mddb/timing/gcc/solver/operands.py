"""Evaluates tests of an operand, using what its predicate and constraint allow.

An operand's *kind* is register, memory, constant and so on; see `mddb.description.operand_kinds`.
"""

import json
from collections.abc import Hashable, Mapping
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

from mddb.conditions import c_tree, cover
from mddb.conditions.diagram import FALSE, HOLDS, TRUE, Node, Variable, bits
from mddb.conditions.logic import all_of, any_of, negate, truth
from mddb.description.expr import Expr
from mddb.description.instructions import OperandType
from mddb.description.operand_kinds import (
    ANY,
    BUILTIN_PREDICATES,
    CONST_INT,
    MEMORY,
    REGISTER,
    Narrowing,
)
from mddb.timing.gcc.solver.c_tests import KIND_MACROS
from mddb.timing.gcc.solver.values import OPERAND_TIER, Speller, Variables

OPERAND_TESTS = ("match_operand", "operand_kind")

_WITH_MODE = REGISTER | MEMORY
# The predicates of recog.cc whose mode argument is not the operand's own mode.
_MODELESS_PREDICATES = ("address_operand", "pmode_register_operand")


class OperandLimits(NamedTuple):
    """The kinds, mode and code that an operand can have.

    ``shared`` is the operand that a matching constraint ties this one to, or else ``number``.
    """

    number: int
    shared: int
    kinds: int = ANY
    predicate: str | None = None
    mode: str | None = None
    code: str | None = None


class OperandTests:
    """Turns operand tests into diagrams. ``variables`` are the diagram variables added for them."""

    def __init__(self, variables: Variables, predicates: Mapping[str, OperandType]) -> None:
        self.variables: set[Variable] = set()
        self._variables = variables
        self._diagrams = variables.diagrams
        self._predicates = predicates
        self._kinds: dict[tuple[int, int], Variable] = {}
        self._atoms: dict[Hashable, Node] = {}
        self.describe = cache(self._describe)
        self.test = cache(self._test)

    def _describe(
        self, operands: str, choices: str, narrowing: Narrowing
    ) -> dict[int, OperandLimits]:
        """An alternative's operand limits, by number, from the JSON in its `AlternativeKey`."""
        declared, chosen = json.loads(operands), json.loads(choices)
        same_as = {number: other for number, _, other in chosen if other is not None}
        limits = {number: self._masks(predicate)[1] for number, predicate, _ in declared}
        limits |= {number: kinds for number, kinds, _ in chosen}
        kinds: dict[int, int] = {}
        for number, limit in (*limits.items(), *(each[:2] for each in narrowing)):
            shared = same_as.get(number, number)
            # If the limits conflict, keep the earlier ones: no operand fits the alternative anyway.
            kinds[shared] = kinds.get(shared, ANY) & limit or kinds.get(shared, ANY)
        codes = {number: code for number, _, code in narrowing}
        described = {}
        for number, predicate, mode in declared:
            shared = same_as.get(number, number)
            own_mode = None if predicate in _MODELESS_PREDICATES else _mode(mode)
            described[number] = OperandLimits(
                number, shared, kinds[shared], predicate or None, own_mode, codes.get(number)
            )
        return described

    def _masks(self, predicate: str | None) -> tuple[int, int]:
        """Two masks: the kinds that a predicate always accepts, and the kinds it may accept."""
        own = self._predicates.get(predicate or "")
        if own and own.always is not None and own.possibly is not None:
            return own.always, own.possibly
        return BUILTIN_PREDICATES.get(predicate or "", (0, ANY))

    def _test(self, operand: OperandLimits, test: Expr) -> Node:
        if test.op == "operand_kind":
            return self._is_of_kind(operand, KIND_MACROS[test.name or ""])
        mode = _mode(test.mode)
        if test.name:
            always, possibly = self._predicate_masks(operand, test.name, mode)
        else:
            always, possibly = _mode_masks(operand, mode)
        surely, maybe = self._is_of_kind(operand, always), self._is_of_kind(operand, possibly)
        if self._diagrams.implies(maybe, surely):
            return surely
        atom = self._atom(test.name, mode, operand.shared, surely, maybe)
        return self._diagrams.either(surely, self._diagrams.both(maybe, atom))

    def _predicate_masks(
        self, operand: OperandLimits, name: str, mode: str | None
    ) -> tuple[int, int]:
        always, possibly = self._masks(name)
        if operand.code and name in self._predicates and (body := self._predicates[name].body):
            verdict = truth(body, partial(_matches_code, operand.code))
            if verdict is not None:
                always = possibly = ANY if verdict else 0
        if mode in (None, operand.mode):
            return (ANY, ANY) if name == operand.predicate else (always, possibly)
        # A port's predicate may be a define_special_predicate, which ignores the mode.
        if operand.mode and name in BUILTIN_PREDICATES and name not in _MODELESS_PREDICATES:
            possibly &= ~_WITH_MODE
        return 0, possibly

    def _atom(
        self, predicate: str | None, mode: str | None, number: int, surely: Node, maybe: Node
    ) -> Node:
        """A boolean variable for a test that the operand's kind does not decide.

        The test is known to be true where ``surely`` holds, and false where ``maybe`` does not.
        """
        diagrams = self._diagrams
        key = predicate or None, mode, number, surely, maybe
        if key not in self._atoms:
            speller = partial(_spell_atom, predicate, mode, number)
            variable = self._add_variable(2, number, speller)
            holds = self._atoms[key] = diagrams.test(variable)
            fact = diagrams.either(
                diagrams.both(holds, maybe), diagrams.negate(diagrams.either(holds, surely))
            )
            self._variables.add_fact(variable, fact)
        return self._atoms[key]

    def _add_variable(self, size: int, operand: int, speller: Speller) -> Variable:
        self.variables.add(variable := self._variables.add(size, OPERAND_TIER + operand, speller))
        return variable

    def _is_of_kind(self, operand: OperandLimits, kinds: int) -> Node:
        if not operand.kinds & kinds:
            return FALSE
        if not operand.kinds & ~kinds:
            return TRUE
        key = operand.shared, operand.kinds
        members = _members(operand.kinds)
        if key not in self._kinds:
            speller = partial(_spell_kinds, operand.shared, members)
            self._kinds[key] = self._add_variable(len(members), operand.shared, speller)
        values = sum(1 << index for index, kind in enumerate(members) if kind & kinds)
        return self._diagrams.test(self._kinds[key], values)


def _matches_code(code: str, test: Expr) -> bool | None:
    """Whether a predicate's ``match_code`` accepts an RTL code; None for any other test."""
    if test.op == "match_code" and test.name is None:
        return code in (test.value or "").split(",")
    return None


def _mode(mode: str | None) -> str | None:
    return None if mode == "VOID" else mode or None


def _mode_masks(operand: OperandLimits, mode: str | None) -> tuple[int, int]:
    """Two masks: the kinds that always pass, and may pass, a match_operand with only a mode."""
    if operand.mode is None or mode is None:
        return 0, ANY
    if operand.mode == mode:
        return _WITH_MODE, ANY & ~CONST_INT
    return 0, ANY & ~_WITH_MODE & ~CONST_INT


def _members(kinds: int) -> list[int]:
    return [1 << bit for bit in bits(kinds)]


def _spell_atom(
    predicate: str | None, mode: str | None, number: int, test: cover.ValueTest
) -> Expr:
    subject, named = c_tree.operand(number), c_tree.word(f"{mode or 'VOID'}mode")
    if predicate:
        atom = c_tree.as_test(c_tree.call(predicate, subject, named))
    else:
        atom = c_tree.as_test(c_tree.comparison("eq", c_tree.call("GET_MODE", subject), named))
    return atom if test.needed == HOLDS else negate(atom)


def _spell_kinds(number: int, members: list[int], test: cover.ValueTest) -> Expr:
    """A test of an operand's kind as C, using the fewest macros such as ``MEM_P``."""
    needed = sum(kind for index, kind in enumerate(members) if test.needed >> index & 1)
    barred = sum(kind for index, kind in enumerate(members) if not test.allowed >> index & 1)
    literals = []
    for macro, kinds in KIND_MACROS.items():
        call = c_tree.as_test(c_tree.call(macro, c_tree.operand(number)))
        literals += [(kinds, call), (ANY & ~kinds, negate(call))]
    for count in range(1, len(KIND_MACROS)):
        for chosen in combinations(literals, count):
            some, every = 0, ANY
            for kinds, _ in chosen:
                some, every = some | kinds, every & kinds
            for join, accepted in ((any_of, some), (all_of, every)):
                if not needed & ~accepted and not barred & accepted:
                    return join(call for _, call in chosen)
    return any_of(_spell_kinds(number, members, one) for one in _singly(test))


def _singly(test: cover.ValueTest) -> list[cover.ValueTest]:
    return [test._replace(needed=value) for value in _members(test.needed)]
