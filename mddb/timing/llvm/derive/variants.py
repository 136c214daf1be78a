"""Resolves the variants in a list of writes and reads, and settles their tests of the opcode.

This follows tblgen's PredTransitions step by step, since its order and its idea of which
predicates exclude each other decide what the compiler does where several of them hold.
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
    """The write or read that is ``listed`` for an operand, and the ``members`` it resolves to."""

    listed: int
    members: Ids


class Transition(NamedTuple):
    """One way to resolve a list, as tblgen's PredTransition.

    ``taken`` has each variant that was resolved, with the condition of its case.
    """

    taken: tuple[tuple[int, int | None], ...]
    operands: tuple[OperandRW, ...]


class Variants:
    """The variants of one model. ``varying`` are the classes that reach one."""

    def __init__(self, declared: SchedModels, model: int, leaves: Leaves) -> None:
        self._declared = declared
        self._model = model
        self._leaves = leaves
        self._known: dict[int, bool] = {}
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
        if key not in self._known:
            self._declared.check_nesting(key, depth)
            row = self._opened(key)
            cases = self._declared.cases.get(row.id, ()) if row else ()
            parts = [
                self._varies(member, depth + 1) for case in cases for member in case.member_ids
            ]
            self._known[key] = any(parts) or (row is not None and row.form == "variant")
        return self._known[key]

    def _opened(self, key: int) -> SchedClass | None:
        """The sequence or variant that a class stands for, itself or by an alias; else None."""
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
        """The classes with their sequences written out, as in expandRWSequence."""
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
        """Resolve one level. A variant's first case keeps its place, and the others go last."""
        found = [Transition(transition.taken, ())]
        for listed, members in transition.operands:
            found = [Transition(taken, (*done, OperandRW(listed, ()))) for taken, done in found]
            for member in members:
                for index, so_far in enumerate(found[:]):
                    found[index], *others = self._extend(so_far, member)
                    found += others
                if len(found) > room:
                    raise self._declared.error(
                        listed,
                        f"its variants have more combinations than the limit of {MAX_CHOICES:,}",
                    )
        return [Transition(taken, tuple(o for o in done if o.members)) for taken, done in found]

    def _extend(self, so_far: Transition, member: int) -> list[Transition]:
        row = self._opened(member)
        if row is None:
            return [self._with(so_far, [(member,)])]
        if row.form == "sequence":
            return [self._with(so_far, [self._flatten((row.id,))])]
        extended = []
        for case in self._declared.cases.get(row.id, ()):
            self._spend(so_far)
            if not self._excluded(case, row.id, so_far):
                parts = [(key,) for key in case.member_ids] if row.variadic else [case.member_ids]
                taking = so_far._replace(taken=(*so_far.taken, (row.id, case.condition_id)))
                extended.append(self._with(taking, [self._flatten(part) for part in parts]))
        return extended or [self._with(so_far, [(member,)])]

    def _with(self, so_far: Transition, parts: Sequence[Ids]) -> Transition:
        """The transition with its last operand repeated for each part, and extended by it."""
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
        """Whether a case is ruled out, because another variant chose a rival condition."""
        conditions = self._conditions
        for other, condition in so_far.taken:
            if condition == case.condition_id:
                return False
            if case.condition_id in conditions[other] and condition in conditions[variant]:
                return True
        return False


T = TypeVar("T")


class SettledTest(NamedTuple):
    """A condition without opcode tests, as a diagram and as it is shown."""

    node: Node
    condition: Condition


class VariantConditions:
    """The conditions of a source's variants, by id. ``on_opcode`` are those that test opcodes."""

    def __init__(self, expressions: Mapping[int, Condition], used: Iterable[int]) -> None:
        self._unknowns = Unknowns()
        self._diagrams = self._unknowns.diagrams
        self._expressions = expressions
        self._opcodes = cache(lambda values: frozenset(values.removeprefix("!").split(",")))
        self._settled = cache(self._settle)
        self.on_opcode = {key for key in used if _tests_opcode(expressions[key])}

    def settle(self, key: int, opcode: str | None) -> SettledTest:
        """The condition that remains for this opcode, or for any instruction if it is None."""
        return self._settled(key, opcode if key in self.on_opcode else None)

    def first_match(
        self, cases: Sequence[tuple[Sequence[SettledTest], T]]
    ) -> list[tuple[Condition | None, T]]:
        """The cases in order, without the cases and tests that make no difference.

        A case needs all of its tests. Some case must hold, whatever the tests come to.
        """
        diagrams = self._diagrams
        needed: list[tuple[Node, Sequence[SettledTest], T]] = []
        for tests, result in cases:
            node = diagrams.all_of(test.node for test in tests)
            while needed and needed[-1][2] == result and diagrams.implies(needed[-1][0], node):
                needed.pop()
            needed.append((node, tests, result))
        tidied = []
        left = TRUE
        for node, tests, result in needed:
            if diagrams.both(left, node) != FALSE:
                essential = self._essential(tests, left, node)
                tidied.append((conjunction(*(test.condition for test in essential)), result))
                left = diagrams.without(left, node)
        return tidied

    def _essential(
        self, tests: Sequence[SettledTest], left: Node, whole: Node
    ) -> list[SettledTest]:
        kept = list({test.node: test for test in tests}.values())
        for test in reversed(kept):
            others = [other for other in kept if other is not test]
            if self._diagrams.implies(
                self._diagrams.all_of([left, *(o.node for o in others)]), whole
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
