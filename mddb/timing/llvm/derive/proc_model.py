"""Finds the writes and reads that an instruction gets on one machine model, and their outcomes."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from mddb.conditions.diagram import TooComplexError
from mddb.description.scheduling import Model
from mddb.timing.llvm.declared import Ids, Leaves, SchedKey, SchedModels
from mddb.timing.llvm.derive.schedules import DerivedRows, OutcomeRow, Schedules
from mddb.timing.llvm.derive.variants import (
    OperandRW,
    SettledTest,
    Transition,
    VariantConditions,
    Variants,
)


class GuardedOutcome(NamedTuple):
    """An outcome, and the ids of the conditions that must all hold for it to apply."""

    conditions: Ids
    outcome: OutcomeRow


class VariantOutcomes:
    """The outcomes of writes and reads that include a variant, with opcode tests still undecided.

    ``on_opcode`` holds the ids of the outcomes' conditions that test the opcode.
    """

    __slots__ = ("_cases", "_conditions", "_declared", "_settled", "_variant", "on_opcode")

    def __init__(
        self,
        cases: Sequence[GuardedOutcome],
        conditions: VariantConditions,
        declared: SchedModels,
        variant: int,
    ) -> None:
        # tblgen's code tries the default last, wherever it is listed. The last default wins.
        defaults = [
            GuardedOutcome((), OutcomeRow()),
            *(case for case in cases if not case.conditions),
        ]
        self._cases = [*(case for case in cases if case.conditions), defaults[-1]]
        self._conditions = conditions
        self._declared = declared
        self._variant = variant
        self._settled: dict[tuple[SettledTest, ...], list[OutcomeRow]] = {}
        condition_ids = {key for case in cases for key in case.conditions}
        self.on_opcode = sorted(condition_ids & conditions.on_opcode)

    def outcomes(self, opcode: str | None) -> list[OutcomeRow]:
        """The outcomes for an opcode, or for an unknown opcode if None. The first match applies."""
        try:
            return self._outcomes(opcode)
        except TooComplexError as error:
            raise self._declared.error(self._variant, f"its {error}") from None

    def _outcomes(self, opcode: str | None) -> list[OutcomeRow]:
        settle = self._conditions.settle
        answers = tuple([settle(key, opcode) for key in self.on_opcode])
        if answers not in self._settled:
            cases = [
                ([settle(key, opcode) for key in keys], outcome_row)
                for keys, outcome_row in self._cases
            ]
            self._settled[answers] = [
                outcome._replace(condition=condition)
                for condition, outcome in self._conditions.first_match(cases)
            ]
        return self._settled[answers]


class ReadWriteLists:
    """Splits lists of classes into writes and reads. The split is the same on every model."""

    def __init__(self, declared: SchedModels) -> None:
        self._reads = {key for key, row in declared.classes.items() if row.kind == "read"}
        used = declared.reached()
        self._sequences = {
            declared.cases[key][0].member_ids: key
            for key, row in reversed(declared.classes.items())
            if row.form == "sequence" and key in used
        }
        self.plain = cache(self._plain)

    def split(self, operands: Sequence[OperandRW]) -> tuple[list[OperandRW], list[OperandRW]]:
        writes = [self._as_declared(o) for o in operands if o.listed not in self._reads]
        return writes, [operand for operand in operands if operand.listed in self._reads]

    def _plain(self, classes: Ids) -> tuple[list[OperandRW], list[OperandRW]]:
        return self.split([OperandRW(key, (key,)) for key in classes])

    def _as_declared(self, write: OperandRW) -> OperandRW:
        """The write, with its members replaced by a WriteSequence that lists exactly those.

        If there is no such sequence, the write is unchanged. This is tblgen's findOrInsertRW.
        """
        if len(write.members) > 1 and write.members in self._sequences:
            return OperandRW(write.listed, (self._sequences[write.members],))
        return write


class ProcModel:
    """One machine model, like tblgen's CodeGenProcModel. ``inst_rw`` and ``itin_rw`` are ids."""

    def __init__(
        self,
        declared: SchedModels,
        model: Model,
        lists: ReadWriteLists,
        conditions: VariantConditions,
        output: DerivedRows,
    ) -> None:
        self.id = model.id
        self.leaves = Leaves(declared, model.id)
        self.schedules = Schedules(declared, model, self.leaves, output)
        self._variants = Variants(declared, model.id, self.leaves)
        self.varying = self._variants.varying
        self._declared = declared
        self._lists = lists
        self._conditions = conditions
        self._resolved = cache(self._resolve)

    def resolve(
        self, sched_key: SchedKey, inst_rw: int | None
    ) -> VariantOutcomes | list[OutcomeRow]:
        """The outcomes of the instructions that have ``sched_key``.

        The result is a `VariantOutcomes` if there are variants, or else a list of at most one row.
        """
        classes = self._declared.overrides[inst_rw].class_ids if inst_rw else sched_key.classes
        itin_rw = self._declared.itin_rws.get((sched_key.itinerary, self.id))
        return self._resolved(classes, inst_rw, itin_rw)

    def transitions(self, classes: Ids) -> list[Transition]:
        writes, reads = self._lists.plain(classes)
        return self._variants.transitions([*writes, *reads])

    def class_outcomes(self, key: int, transitions: Iterable[Transition]) -> list[OutcomeRow]:
        """The outcomes of a variant write or read, for an instruction that lists nothing else."""
        cases = [
            _case(
                transition,
                OutcomeRow(None, key, self.schedules.add(*self._lists.split(transition.operands))),
            )
            for transition in transitions
        ]
        return VariantOutcomes(cases, self._conditions, self._declared, key).outcomes(None)

    def _resolve(
        self, classes: Ids, inst_rw: int | None, itin_rw: int | None
    ) -> VariantOutcomes | list[OutcomeRow]:
        writes, reads = self._lists.plain(classes)
        of_itinerary = self._declared.overrides[itin_rw].class_ids if itin_rw else ()
        # Expand the ItinRW's variants first, then those of ``classes``. tblgen uses an ItinRW's
        # variants even if the instruction's own writes or an InstRW would otherwise override it.
        cases = self._cases(of_itinerary, itin_rw)
        if writes:
            cases += self._cases(classes, inst_rw)
        if cases:
            variant = next(key for key in classes + of_itinerary if key in self.varying)
            return VariantOutcomes(cases, self._conditions, self._declared, variant)
        if writes:
            return [self._outcome(writes, reads, inst_rw)]
        if itin_rw:
            # The instruction lists no write, so it gets its own reads and then the ItinRW's list.
            return [self._outcome(*self._lists.plain(classes + of_itinerary), itin_rw)]
        return [OutcomeRow(override=inst_rw)] if inst_rw else []

    def _cases(self, classes: Ids, override: int | None) -> list[GuardedOutcome]:
        if self.varying.isdisjoint(classes):
            return []
        return [
            _case(transition, self._outcome(*self._lists.split(transition.operands), override))
            for transition in self.transitions(classes)
        ]

    def _outcome(
        self, writes: list[OperandRW], reads: list[OperandRW], override: int | None
    ) -> OutcomeRow:
        if not writes:
            return OutcomeRow(override=override)
        return OutcomeRow(None, writes[0].listed, self.schedules.add(writes, reads), override)


def _case(transition: Transition, outcome: OutcomeRow) -> GuardedOutcome:
    return GuardedOutcome(
        tuple(dict.fromkeys(key for _, key in transition.taken if key is not None)), outcome
    )
