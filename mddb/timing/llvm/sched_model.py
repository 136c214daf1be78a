"""The logic common to LLVM's itineraries and machine models, as in LLVM's TargetSchedModel."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import cast

from mddb.answer import Step
from mddb.catalog.entities import load
from mddb.catalog.features import FeatureTests, feature_tests
from mddb.catalog.instructions import RegOperand, RegOperands, reg_operands
from mddb.catalog.matches import INSTRUCTION, Match, RoleMatch, users
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import target_record
from mddb.description.instructions import Instruction
from mddb.names import counted
from mddb.timing.llvm.adjustments import opcode_group
from mddb.timing.model import (
    LATENCY,
    SOLE_OPERAND,
    Adjustment,
    DepCost,
    Figure,
    Figures,
    InsnCost,
    SchedInsn,
    Scheduled,
    Through,
    TimingModel,
    narrowed,
)
from mddb.timing.outcomes import Outcome, class_entries, outcomes

_SLOW = "high latency"
# A list that collects the steps for ``--explain``, or None if they are not wanted.
Trace = list[Step] | None


class TargetSchedModel(TimingModel):
    classes_are_shared = False

    @abstractmethod
    def instr_latency(self, scheduled: Scheduled, trace: Trace) -> InsnCost:
        """The cost of an instruction by itself, as computeInstrLatency gives it."""

    @abstractmethod
    def operand_latency(
        self, producer: Scheduled, consumer: Scheduled, through: Through, trace: Trace = None
    ) -> DepCost:
        """The cost from a def to a use, as computeOperandLatency gives it."""

    def insns(self, match: Match) -> Iterable[SchedInsn]:
        if match.role_uses:
            return distinct(self._in_role(match, use) for use in match.role_uses)
        if match.kind == INSTRUCTION:
            return [self._instruction(match, match.id)]
        if match.kind == "itinerary" and self.model_id is not None:
            using = users(self.db, match.id, self.model_id)
            if using:
                return distinct(self._instruction(match, user.id) for user in using)
        defs = (SOLE_OPERAND,) if match.kind == "write" else ()
        uses = () if match.kind == "itinerary" else (SOLE_OPERAND,)
        operands = RegOperands(defs, uses)
        entries = class_entries(self.db, match.id, self.model_id)
        return [SchedInsn(self, match, narrowed(x, self._features), operands) for x in entries]

    def cost(self, scheduled: Scheduled, explain: bool = False) -> InsnCost:
        trace = self._model_steps() if explain else None
        cost = self.instr_latency(scheduled, trace)
        return cost if trace is None else cost._replace(steps=tuple(trace))

    def figures(self, scheduled: Scheduled) -> Figures:
        cost = self.instr_latency(scheduled, None)
        if scheduled.undescribed:
            return {LATENCY: cost.latency}
        return {
            LATENCY: cost.latency,
            Figure("uops"): cost.uops,
            Figure("throughput"): cost.throughput,
        }

    def dep_costs(
        self, producer: Scheduled, consumer: Scheduled, through: Through, explain: bool = False
    ) -> list[DepCost]:
        trace = self._model_steps() if explain else None
        cost = self.operand_latency(producer, consumer, through, trace)
        if trace is None:
            return [cost]
        if cost.latency is not None:
            how = "default" if cost.via == "fallback" else "declared"
            text = f"the {how} latency is {counted(cost.latency, 'cycle')}"
            trace.append(Step(text, None, "result"))
        return [cost._replace(steps=tuple(trace))]

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        """The adjustment common to all targets: latency 0 if the def or use is a variadic operand.

        A variadic operand comes after the operands that the instruction declares. In a register
        list, such as that of Arm's ``ldm``, every register except the first is variadic.
        """
        if cost.latency == 0 or not (
            _is_undeclared(producer.insn, through.defined)
            or _is_undeclared(consumer.insn, through.used)
        ):
            return ()
        function = "ScheduleDAGInstrs::addPhysRegDataDeps"
        text = f"{function} makes it 0: only the first register of a list has a cost"
        return [Adjustment(0, function, by_operands=True, steps=(Step(text, None, "hook"),))]

    def traits(self, scheduled: Scheduled, operand: RegOperand = SOLE_OPERAND) -> Hashable:
        """A key for the properties of the instruction and operand that the target's C++ tests."""
        return None

    def default_latency(self, insn: SchedInsn, trace: Trace = None) -> DepCost:
        """The latency of TargetInstrInfo::defaultDefLatency; unknown in an excerpt."""
        model, instruction = self.cpu_group.model, insn.instruction
        if self.source.partial or model is None:
            return DepCost(None, None, instruction.place if instruction else None)
        if instruction is None:
            return DepCost(None, "fallback", model.place)
        latency: int | None
        if instruction.transient:
            latency, text, where = 0, "for a copy-like or meta instruction is 0", None
        elif instruction.may_load:
            latency, where = model.load_latency, model.place
            text = f"for a load is LoadLatency, {latency}"
        elif (
            model.kind == "none"
            and opcode_group(target_record(self.db, self.source.id).name, instruction.name) == _SLOW
        ):
            latency, where = model.high_latency, model.place
            text = f"for an opcode that isHighLatencyDef lists is HighLatency, {latency}"
        else:
            latency, text, where = 1, "is 1", None
        if trace is not None:
            trace.append(Step(f"the default {text}", where, "default"))
        return DepCost(latency, "fallback", instruction.place)

    def cpu_key(self, cpu: str) -> Hashable:
        return feature_tests(self.db, self.source, [cpu])

    @cached_property
    def _features(self) -> FeatureTests:
        return feature_tests(self.db, self.source, self.cpu_group.cpus)

    def _outcomes(self, signature_id: int | None) -> tuple[Outcome, ...]:
        """The stored outcomes, without those that the features of these CPUs rule out."""
        found = outcomes(self.db, signature_id, self.model_id)
        return narrowed(found, self._features) if len(found) > 1 else found

    def _instruction(self, match: Match, instruction_id: int) -> SchedInsn:
        insn = load(self.db, Instruction, instruction_id)
        found = self._outcomes(insn.alternatives[0].signature_id)
        operands = reg_operands(self.db, instruction_id)
        return SchedInsn(self, match, narrowed(found, match.facts), operands, insn)

    def _in_role(self, match: Match, use: RoleMatch) -> SchedInsn:
        found = self._outcomes(use.signature_id)
        insn = load(self.db, Instruction, use.instruction_id)
        return SchedInsn(self, match, found, _role_operands(self.db, use), insn)

    def _model_steps(self) -> list[Step]:
        model = self.cpu_group.model
        if model is None:
            return []
        both = "; with both kinds, its itineraries decide" if model.kind == "both" else ""
        return [Step(f"the model is {model.name}{both}", model.place, "model")]


@remembered
def _role_operands(db: Reader, use: RoleMatch) -> RegOperands:
    """The operands that take part in the role, such as an add's result but not its flags."""
    taking_part = set(db.column("terms/role_operands", id=use.id))
    every = reg_operands(db, use.instruction_id)
    defs, uses = (tuple(each for each in side if each.operand in taking_part) for side in every)
    return RegOperands(defs, uses or every.uses)


def _is_undeclared(insn: SchedInsn, operand: RegOperand) -> bool:
    if operand.implicit or not (insn.instruction and insn.match.decoded):
        return False
    return (operand.operand or 0) >= len(insn.instruction.operands)


def distinct(insns: Iterable[SchedInsn]) -> Iterable[SchedInsn]:
    """The insns without duplicates. Duplicates are insns that are certain to have equal costs."""
    shapes: dict[object, SchedInsn] = {}
    for insn in insns:
        indexes = tuple(tuple(each.indexes for each in side) for side in insn.operands)
        loads = insn.instruction and insn.instruction.may_load
        traits = insn.is_instruction and cast(TargetSchedModel, insn.model).traits(insn.cases()[0])
        shapes.setdefault((id(insn.outcomes), indexes, loads, traits), insn)
    return shapes.values()
