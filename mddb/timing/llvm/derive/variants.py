"""Resolves the variants in a list of writes and reads, and evaluates their opcode tests.

A case is one SchedVar of a variant. This module follows tblgen's PredTransitions step by step. When
several predicates hold, the compiler's choice depends on tblgen's order of cases, and on which
predicates tblgen treats as mutually exclusive.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from mddb.conditions.cases import Unknowns
from mddb.conditions.diagram import FALSE, TRUE, Node
from mddb.conditions.logic import conjunction, constant, rewrite
from mddb.description.expr import Condition
from mddb.description.scheduling import Case, SchedClass
from mddb.timing.llvm.declared import Ids, Leaves, SchedModels

MAX_CHOICES = 1024
MAX_WORK = 500_000  # the most steps spent on resolving the variants of one list


class OperandRW(NamedTuple):
    """The id of the write or read listed for an operand, and the class ids that it resolves to."""

    listed: int
    members: Ids


class Transition(NamedTuple):
    """One way to resolve a list of writes and reads, like tblgen's PredTransition.

    ``taken`` holds a (variant id, condition id) pair for each case that was chosen.
    """

    taken: tuple[tuple[int, int | None], ...]
    operands: tuple[OperandRW, ...]


class Variants:
    """Resolves variants on one model. ``varying`` has the classes that are or hold variants."""

    def __init__(self, declared: SchedModels, model: int, leaves: Leaves) -> None:
        self._declared = declared
        self._model = model
        self._leaves = leaves
        self._varies_cache: dict[int, bool] = {}
        self._flat: dict[int, Ids] = {}
        self._work = 0
        self._conditions = {
            key: {case.condition_id for case in cases} for key, cases in declared.cases.items()
        }
        compound = [*declared.cases, *declared.aliases]
        self.varying = {key for key in compound if self._varies(key, 0)}

    def transitions(self, operands: Sequence[OperandRW]) -> list[Transition]:
        """Every combination of cases, in the order that the compiler tests them."""
        flat = tuple(OperandRW(listed, self._flatten(members)) for listed, members in operands)
        transitions = [Transition((), flat)]
        self._work = 0
        while True:
            substituted: list[Transition] = []
            for transition in transitions:
                substituted += self._substitute(transition, MAX_CHOICES - len(substituted))
            if substituted == transitions:
                return transitions
            transitions = substituted

    def _varies(self, key: int, depth: int) -> bool:
        """Whether a class contains a variant. Refuses a class that contains itself."""
        if key not in self._varies_cache:
            self._declared.check_nesting(key, depth)
            row = self._compound(key)
            cases = self._declared.cases.get(row.id, ()) if row else ()
            parts = [
                self._varies(member, depth + 1) for case in cases for member in case.member_ids
            ]
            self._varies_cache[key] = any(parts) or (row is not None and row.form == "variant")
        return self._varies_cache[key]

    def _compound(self, key: int) -> SchedClass | None:
        """The sequence or variant that a class is, or is aliased to. None for a plain class."""
        row = self._declared.classes[key]
        if row.form == "sequence" or (
            row.form == "variant" and row.model_id in (None, self._model)
        ):
            return row
        if (target := self._leaves.alias(key)) is None:
            return None
        row = self._declared.classes[target]
        return None if row.form == "plain" else row

    def _flatten(self, classes: Ids, depth: int = 0) -> Ids:
        """The classes with each sequence replaced by its members, as in expandRWSequence."""
        flat: list[int] = []
        for key in classes:
            row = self._declared.classes[key]
            if row.form == "sequence" and key not in self._flat:
                self._declared.check_nesting(key, depth)
                once = self._flatten(self._declared.cases[key][0].member_ids, depth + 1)
                self._declared.check_steps(key, len(once) * row.repeat)
                self._flat[key] = once * row.repeat
            flat += self._flat.get(key, (key,))
            self._declared.check_steps(key, len(flat))
        return tuple(flat)

    def _substitute(self, transition: Transition, room: int) -> list[Transition]:
        """The transitions that result from expanding one level of variants; at most ``room``.

        A variant's first case replaces the transition in place, and its other cases are appended.
        """
        expanded = [Transition(transition.taken, ())]
        for listed, members in transition.operands:
            expanded = [
                Transition(taken, (*done, OperandRW(listed, ()))) for taken, done in expanded
            ]
            for member in members:
                for index, so_far in enumerate(expanded[:]):
                    expanded[index], *others = self._extend(so_far, member)
                    expanded += others
                if len(expanded) > room:
                    raise self._declared.error(
                        listed,
                        f"its variants have more combinations than the limit of {MAX_CHOICES:,}",
                    )
        return [Transition(taken, tuple(o for o in done if o.members)) for taken, done in expanded]

    def _extend(self, so_far: Transition, member: int) -> list[Transition]:
        row = self._compound(member)
        if row is None:
            return [self._appended(so_far, [(member,)])]
        if row.form == "sequence":
            return [self._appended(so_far, [self._flatten((row.id,))])]
        extended = []
        for case in self._declared.cases.get(row.id, ()):
            self._spend(so_far)
            if not self._excluded(case, row.id, so_far):
                parts = [(key,) for key in case.member_ids] if row.variadic else [case.member_ids]
                taking = so_far._replace(taken=(*so_far.taken, (row.id, case.condition_id)))
                extended.append(self._appended(taking, [self._flatten(part) for part in parts]))
        return extended or [self._appended(so_far, [(member,)])]

    def _appended(self, so_far: Transition, parts: Sequence[Ids]) -> Transition:
        """The transition with its last operand replaced by copies, each extended by one part."""
        self._spend(so_far)
        *done, (listed, members) = so_far.operands
        self._declared.check_steps(listed, len(done) + len(members) + sum(map(len, parts)))
        added = [OperandRW(listed, members + part) for part in parts or [()]]
        return Transition(so_far.taken, (*done, *added))

    def _spend(self, so_far: Transition) -> None:
        self._work += 1 + len(so_far.taken)
        if self._work > MAX_WORK:
            raise self._declared.error(
                so_far.operands[-1].listed,
                f"resolving its variants takes more steps than the limit of {MAX_WORK:,}",
            )

    def _excluded(self, case: Case, variant: int, so_far: Transition) -> bool:
        """Whether a case is mutually exclusive with a case already chosen, as tblgen judges it.

        That is so if both variants list both conditions, and the two conditions differ.
        """
        conditions = self._conditions
        for other, condition in so_far.taken:
            if condition == case.condition_id:
                return False
            if case.condition_id in conditions[other] and condition in conditions[variant]:
                return True
        return False


T = TypeVar("T")


class SettledTest(NamedTuple):
    """A condition whose opcode tests are evaluated, as a decision diagram and as an expression."""

    node: Node
    condition: Condition


class VariantConditions:
    """The conditions of a source's variants, which are referred to by id.

    ``on_opcode`` holds the ids of the conditions that test the opcode.
    """

    def __init__(self, expressions: Mapping[int, Condition], used: Iterable[int]) -> None:
        self._unknowns = Unknowns()
        self._diagrams = self._unknowns.diagrams
        self._expressions = expressions
        self._opcodes = cache(lambda values: frozenset(values.removeprefix("!").split(",")))
        self._settled = cache(self._settle)
        self.on_opcode = {key for key in used if _tests_opcode(expressions[key])}

    def settle(self, key: int, opcode: str | None) -> SettledTest:
        """The condition ``key`` simplified for an opcode, or for an unknown opcode if None."""
        return self._settled(key, opcode if key in self.on_opcode else None)

    def first_match(
        self, cases: Sequence[tuple[Sequence[SettledTest], T]]
    ) -> list[tuple[Condition | None, T]]:
        """A simplified if/else-if chain, without unreachable or redundant cases and tests.

        A case is a list of tests that must all hold, and a result. The cases must be exhaustive.
        """
        diagrams = self._diagrams
        needed: list[tuple[Node, Sequence[SettledTest], T]] = []
        for tests, result in cases:
            node = diagrams.all_of(test.node for test in tests)
            while needed and needed[-1][2] == result and diagrams.implies(needed[-1][0], node):
                needed.pop()
            needed.append((node, tests, result))
        tidied = []
        unmatched = TRUE
        for node, tests, result in needed:
            if diagrams.both(unmatched, node) != FALSE:
                essential = self._essential(tests, unmatched, node)
                tidied.append((conjunction(*(test.condition for test in essential)), result))
                unmatched = diagrams.without(unmatched, node)
        return tidied

    def _essential(
        self, tests: Sequence[SettledTest], unmatched: Node, whole: Node
    ) -> list[SettledTest]:
        """The tests that are needed to imply ``whole``, given that ``unmatched`` holds."""
        kept = list({test.node: test for test in tests}.values())
        for test in reversed(kept):
            others = [other for other in kept if other is not test]
            if self._diagrams.implies(
                self._diagrams.all_of([unmatched, *(o.node for o in others)]), whole
            ):
                kept = others
        return kept

    def _settle(self, key: int, opcode: str | None) -> SettledTest:
        condition = self._expressions[key]
        if opcode is None and condition.op == "ior" and condition.value is not None:
            # Where the opcode is not known, use the predicate's whole C++ text.
            condition = condition._replace(op="match_test", args=())
        else:
            condition = rewrite(condition, partial(self._for_opcode, opcode))
        return SettledTest(self._unknowns.node(condition), condition)

    def _for_opcode(self, opcode: str | None, test: Condition) -> Condition:
        if test.op == "const_int":
            return constant(test.value != "0")
        if test.op == "eq_attr" and test.value:
            return constant((opcode in self._opcodes(test.value)) != test.value.startswith("!"))
        return test


def _tests_opcode(condition: Condition) -> bool:
    return condition.op == "eq_attr" or any(map(_tests_opcode, condition.args))
