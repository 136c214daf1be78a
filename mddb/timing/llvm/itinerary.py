"""LLVM's itineraries: stages hold units, and operand cycles give the latency of a pair."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from mddb.answer import Step
from mddb.catalog.features import features_of
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import Match, role_instructions, users
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, target_record
from mddb.description.instructions import FLOAT_ROLES, ROLES
from mddb.description.place import Place
from mddb.description.scheduling import Timing
from mddb.timing.dependence import Dependence, dependence
from mddb.timing.llvm.adjustments import TARGET_CODE, EdgeEnd, SchedEdge, TargetCode
from mddb.timing.llvm.sched_model import TargetSchedModel, Trace, distinct
from mddb.timing.model import (
    SOLE_OPERAND,
    UNKNOWN,
    Adjustment,
    DepCost,
    Figure,
    Figures,
    InsnCost,
    SchedInsn,
    Scheduled,
    Through,
    names_a_class,
)
from mddb.timing.outcomes import Outcome, class_entries, units_of

if TYPE_CHECKING:
    from mddb.timing.llvm.pipeline import StagePipeline

# The timing of a class with no *entry*, that is, no InstrItinData in the CPU's itineraries.
_NO_ENTRY = Timing(
    "itinerary", None, None, Place("", 0), latency=0, stages=(), operand_cycles=(), bypasses=()
)


class ItineraryModel(TargetSchedModel):
    producer_kind = consumer_kind = "itinerary"

    def instr_latency(self, scheduled: Scheduled, trace: Trace) -> InsnCost:
        """The cost of an instruction by itself.

        An itinerary gives a latency only for a pair: def cycle - use cycle + 1. So the latency
        reported here is the latency to a plain add. For an instruction with no result, it is the
        cycle in which the last stage ends.
        """
        if timing := scheduled.outcome.timing:
            stages = timing.latency
            throughput, units = self.pipeline.throughput(timing), units_of(self.db, timing.id)
            cost = InsnCost(
                stages, "itinerary", timing.place, timing.uops, throughput, units, stages
            )
        else:
            # A class without an entry has no stages, so its stage latency is 0.
            fallback = self.default_latency(scheduled.insn)
            stages = 0 if fallback.via and scheduled.insn.instruction else None
            cost = InsnCost(stages, fallback.via, fallback.where, stage_latency=stages)
        into_add = self._into_an_add(scheduled)
        if trace is not None:
            trace += self._latency_steps(scheduled, into_add)
        if into_add is None or into_add.cost.latency == stages:
            return cost
        via = "fallback" if into_add.cost.via == "fallback" else cost.via
        return cost._replace(latency=into_add.cost.latency, via=via)

    def operand_latency(
        self, producer: Scheduled, consumer: Scheduled, through: Through, trace: Trace = None
    ) -> DepCost:
        if trace is not None:
            trace += self._operand_steps(producer, through.defined, "writes")
            trace += self._operand_steps(consumer, through.used, "reads")
        defined, used = through.defined.operand, through.used.operand
        if defined is None or used is None or not self._of_one_cpu(producer, consumer):
            return UNKNOWN
        first, second = _entry(producer.outcome), _entry(consumer.outcome)
        where = producer.outcome.timing.place if producer.outcome.timing else None
        written, read = first.operand_cycle(defined), second.operand_cycle(used)
        if written is None or read is None or read > written + 1:
            return self._without_operand_cycles(producer, where, trace)
        latency = written - read + 1
        if latency > 0 and (first.bypasses is None or second.bypasses is None):
            return DepCost(None, None, where)
        shared = (
            latency > 0 and first.bypass(defined) and first.bypass(defined) == second.bypass(used)
        )
        if trace is not None:
            less = ", less 1 for the shared bypass" if shared else ""
            trace.append(Step(f"def cycle - use cycle + 1 is {latency}{less}", None, "result"))
        if shared:
            return DepCost(latency - 1, "forwarding", where, latency)
        return DepCost(latency, "itinerary", where, latency)

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        if undeclared := super().adjustments(producer, consumer, through, cost):
            return undeclared
        if not self._target_codes or cost.latency is None:
            return ()
        default = self.default_latency(producer.insn).latency or 0
        ways = [
            code.cases(SchedEdge(first, second, cost, default))
            for code in self._target_codes
            for first in self._ends(producer, through.defined)
            for second in self._ends(consumer, through.used)
        ]
        changing = dict.fromkeys(case.where for cases in ways for case in cases if case.where)
        if not changing:
            return ()
        if names_a_class(producer.insn, consumer.insn):
            note = f"as declared; {' and '.join(map(str, changing))} can change it for instructions"
            return [Adjustment(cost.latency, note=note)]
        if any(cases != ways[0] for cases in ways):
            return [Adjustment(None, note="it differs among these CPUs; name one")]
        return ways[0]

    def cpu_key(self, cpu: str) -> Hashable:
        code = _target_code(self.db, self.source, cpu)
        return code and code.features

    def traits(self, scheduled: Scheduled, operand: RegOperand = SOLE_OPERAND) -> Hashable:
        opcode, entry = scheduled.insn.instruction, _entry(scheduled.outcome)
        if not (self._target_codes and opcode):
            return None
        register = operand.name if operand.implicit else operand.reg_class
        own = self._target_codes[0].traits(EdgeEnd(scheduled.insn, opcode, operand, entry))
        return own, operand.operand, register

    def figures(self, scheduled: Scheduled) -> Figures:
        figures = super().figures(scheduled)
        if scheduled.outcome.timing:
            entry = _entry(scheduled.outcome)
            figures[Figure("stage latency")] = entry.latency
            figures[Figure("operand cycles")] = " ".join(map(str, entry.operand_cycles or ()))
            figures[Figure("bypasses")] = " ".join(
                name or "-" for name in entry.bypasses or ()
            ).rstrip("- ")
        return figures

    def producer_key(self, producer: Scheduled, operand: RegOperand) -> Hashable:
        otherwise = self._without_operand_cycles(producer, None, None).latency
        entry = _entry(producer.outcome)
        own = (entry.latency, entry.uops, entry.operand_cycles) if self._target_codes else None
        return self.consumer_key(producer, operand), otherwise, own

    def consumer_key(self, consumer: Scheduled, operand: RegOperand) -> Hashable:
        if operand.operand is None:
            return None
        entry = _entry(consumer.outcome)
        return (
            entry.operand_cycle(operand.operand),
            entry.bypass(operand.operand),
            entry.bypasses is None,
            self.traits(consumer, operand),
        )

    def forwards_on(self, outcome: Outcome) -> Iterable[Hashable]:
        return filter(None, _entry(outcome).bypasses or ())

    listens_on = forwards_on

    @cached_property
    def pipeline(self) -> StagePipeline:
        from mddb.timing.llvm.pipeline import StagePipeline

        return StagePipeline(self)

    @cached_property
    def _target_codes(self) -> list[TargetCode]:
        """The target's C++ rules: a `TargetCode` for each distinct feature set of these CPUs."""
        codes = (_target_code(self.db, self.source, cpu) for cpu in self.cpu_group.cpus)
        return list({code.features: code for code in codes if code}.values())

    def _ends(self, scheduled: Scheduled, operand: RegOperand) -> list[EdgeEnd]:
        """The `EdgeEnd` of an instruction or, for a class, of each of its `_kinds_of_user`."""
        insn, entry = scheduled.insn, _entry(scheduled.outcome)
        insns = [insn] if insn.is_instruction else _kinds_of_user(self.db, self, insn.match)
        return [
            EdgeEnd(each, each.instruction, own, entry)
            for each in insns
            if each.instruction
            for own in ([operand] if each is insn else _operands_at(each, operand))
        ]

    def _without_operand_cycles(
        self, producer: Scheduled, where: Place | None, trace: Trace
    ) -> DepCost:
        stages = _entry(producer.outcome).latency
        if trace is not None and not self.source.partial:
            text = (
                "the operand cycles give no latency, so LLVM takes the larger of the stage"
                f" latency, {stages}, and the default"
            )
            trace.append(Step(text, None, "default"))
        default = self.default_latency(producer.insn, trace)
        if default.latency is None or stages is None:
            return default
        return DepCost(max(default.latency, stages), "fallback", where or default.where)

    def _of_one_cpu(self, producer: Scheduled, consumer: Scheduled) -> bool:
        """Whether both entries certainly belong to the same CPU. An excerpt may not say."""
        first, second = producer.outcome.timing, consumer.outcome.timing
        if self.cpu_group.model or first is None or second is None or first == second:
            return True
        entries = (class_entries(self.db, own.class_id or 0, None) for own in (first, second))
        same_file = first.place.path == second.place.path
        return same_file and all(len(each) == 1 for each in entries)

    def _into_an_add(self, scheduled: Scheduled) -> Dependence | None:
        """The dependence into the slowest operand of a plain add; None if there is no result."""
        insn, timing = scheduled.insn, scheduled.outcome.timing
        if not (self.cpu_group.model and insn.instruction and insn.operands.defs):
            return None
        result = insn.operands.defs[0]
        cached = self._into_adds
        key = timing, result, self.default_latency(insn).latency
        if key not in cached:
            cases = [
                case
                for add in self._adds_for(result, timing)
                for use in add.operands.uses
                for case in dependence(scheduled.settled, add, Through(result, use), declared=True)
                if case.cost.latency is not None
            ]
            declared = [case for case in cases if case.cost.via != "fallback"]
            cached[key] = max(
                declared or cases, key=lambda case: case.cost.latency or 0, default=None
            )
        return cached[key]

    @cached_property
    def _into_adds(self) -> dict[Hashable, Dependence | None]:
        return {}

    def _adds_for(self, result: RegOperand, timing: Timing | None) -> list[SchedInsn]:
        """The adds that could consume ``result``, preferring those that read its register class.

        Float adds are tried first for a float operation, even if its result is in an integer
        register.
        """
        floating = result.integer is False or (
            timing is not None and timing.class_id in _float_classes(self.db, self)
        )
        roles = ("fadd", "alu") if floating else ("alu",) if result.integer else ("alu", "fadd")
        candidates = [_role_insns(self.db, self, role) for role in roles]
        for adds in candidates:
            if reading := [
                add
                for add in adds
                if any(use.reg_class == result.reg_class for use in add.operands.uses)
            ]:
                return reading
        return candidates[0] or _role_insns(self.db, self, "alu")

    def _latency_steps(self, scheduled: Scheduled, into_add: Dependence | None) -> list[Step]:
        if into_add is None:
            text = "the declared latency is the end of the last stage"
            return [*_class_steps(scheduled), Step(text, None, "result")]
        steps: list[Step] = []
        self.operand_latency(scheduled, into_add.consumer, into_add.through, steps)
        return [*steps, Step("the declared latency is the latency to this add", None, "result")]

    def _operand_steps(self, scheduled: Scheduled, operand: RegOperand, verb: str) -> list[Step]:
        entry, timing = _entry(scheduled.outcome), scheduled.outcome.timing
        if operand.operand is None:
            text = "no instruction shows its operands; give --def and --use as numbers"
        elif (cycle := entry.operand_cycle(operand.operand)) is None:
            text = f"its itinerary has no cycle for {operand}"
        else:
            through = f", through {name}" if (name := entry.bypass(operand.operand)) else ""
            text = f"it {verb} {operand} in cycle {cycle}{through}"
        return [*_class_steps(scheduled), Step(text, timing.place if timing else None, "operand")]


def _entry(outcome: Outcome) -> Timing:
    return outcome.timing or _NO_ENTRY


@remembered
def _target_code(db: Reader, source: Source, cpu: str) -> TargetCode | None:
    kind = TARGET_CODE.get(target_record(db, source.id).name)
    return kind(features_of(db, source, cpu) or ()) if kind else None


@remembered
def _kinds_of_user(db: Reader, model: ItineraryModel, match: Match) -> list[SchedInsn]:
    """A class's instructions. Where the target's C++ treats several alike, only one is kept."""
    return list(distinct(chain(*map(model.insns, users(db, match.id, model.model_id)))))


def _operands_at(insn: SchedInsn, operand: RegOperand) -> list[RegOperand]:
    return [each for each in chain(*insn.operands) if each.indexes == operand.indexes]


def _class_steps(scheduled: Scheduled) -> list[Step]:
    insn, name = scheduled.insn.instruction, scheduled.class_name or "NoItinerary"
    return [Step(f"{insn.name} has the class {name}", insn.place, "class")] if insn else []


@remembered
def _role_insns(db: Reader, model: ItineraryModel, role: str) -> list[SchedInsn]:
    """The insns of a role. If none has a timing, just the first, which gets the fallback."""
    matches = model.role_classes(role, ("itinerary", "write"))
    matches = matches or role_instructions(db, model.source.id, role)[:1]
    return [insn for match in matches for insn in model.insns(match)]


@remembered
def _float_classes(db: Reader, model: ItineraryModel) -> set[int]:
    """The ids of the classes used by float arithmetic and by no integer role."""

    def classes(roles: Iterable[str]) -> set[int]:
        return {match.id for role in roles for match in model.role_classes(role, ("itinerary",))}

    floating = classes(FLOAT_ROLES - {"fload"})
    return floating and floating - classes(set(ROLES) - FLOAT_ROLES)
