"""LLVM's machine models: each def has a write, and each use may have a read advance.

A `Schedule` holds an instruction's writes and reads. A write's *leaves* are the plain writes that
it expands to, through aliases, variants and sequences.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mddb.answer import Step
from mddb.catalog.entities import load, load_matching
from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.text import c_text
from mddb.description.place import Place
from mddb.description.scheduling import Alias, Forwarding, Override, SchedClass, Timing
from mddb.names import counted, is_inline, some
from mddb.timing.llvm.sched_model import TargetSchedModel, Trace
from mddb.timing.model import (
    Adjustment,
    Bypass,
    DepCost,
    Figure,
    Figures,
    InsnCost,
    Scheduled,
    Through,
)
from mddb.timing.outcomes import Outcome, Read, Schedule, Write, units_of

if TYPE_CHECKING:
    from mddb.timing.llvm.pipeline import ResourcePipeline

# TargetSchedModel's capLatency replaces a negative latency with this value.
UNKNOWN_WRITE_LATENCY = 1000
# The key that `listens_on` yields for a ReadAdvance with no ValidWrites, which accepts any write.
_ANY_WRITE = None


class MachineModel(TargetSchedModel):
    producer_kind, consumer_kind = "write", "read"

    def instr_latency(self, scheduled: Scheduled, trace: Trace) -> InsnCost:
        schedule, timing = scheduled.outcome.schedule, scheduled.outcome.timing
        if trace is not None:
            trace += self._class_steps(scheduled)
        if schedule is None:
            if timing:
                units = units_of(self.db, timing.id)
                return InsnCost(timing.latency, "write", timing.place, timing.uops, None, units)
            fallback = self.default_latency(scheduled.insn, trace)
            return InsnCost(fallback.latency, fallback.via, fallback.where)
        if trace is not None:
            trace += (step for w in schedule.writes.values() for step in self._write_steps(w))
            trace.append(Step("the latency is that of the slowest write", None, "result"))
        slowest = schedule.slowest
        held = (unit for leaf in schedule.leaves for unit in units_of(self.db, leaf.id))
        delay = _forwarding_delay(schedule, trace) if scheduled.insn.match.decoded else 0
        return InsnCost(
            schedule.latency + delay if schedule.latency >= 0 else None,
            "write",
            self._written_at(scheduled, slowest.name, slowest.place) if slowest else None,
            schedule.uops,
            schedule.throughput,
            tuple(dict.fromkeys(held)),
        )

    def operand_latency(
        self, producer: Scheduled, consumer: Scheduled, through: Through, trace: Trace = None
    ) -> DepCost:
        defined, used = through.defined, through.used
        schedule, timing = producer.outcome.schedule, producer.outcome.timing
        if trace is not None:
            trace += self._class_steps(producer)
        if schedule is None and timing:
            return DepCost(None, None, timing.place, timing.latency)
        write = schedule.writes.get(defined.position) if schedule else None
        if write is None:
            if trace is not None and producer.insn.instruction and not self.source.partial:
                text = f"{defined} is def {defined.position}, which has no write"
                trace.append(Step(text, None, "operand"))
            return self.default_latency(producer.insn, trace)
        reads = consumer.outcome.schedule.reads if consumer.outcome.schedule else {}
        read = reads.get(used.position)
        advance = read.advance if read else None
        cycles = read.cycles_after(write) if read else None
        if trace is not None:
            if defined.name:
                text = f"{defined} is def {defined.position}, so {write.name}"
                trace.append(Step(text, None, "operand"))
            trace += self._write_steps(write)
            trace += self._class_steps(consumer)
            trace += self._read_steps(used, read, write, cycles)
        latency = write.latency if write.latency >= 0 else UNKNOWN_WRITE_LATENCY
        if read and advance and cycles:
            where = self._written_at(consumer, read.name, advance.place)
            return DepCost(max(0, latency - cycles), "read-advance", where, latency)
        insn = producer.insn.instruction
        where = self._written_at(producer, write.name, write.place) or (
            insn.place if insn else None
        )
        if self.source.partial and advance is None:
            # The latency is unknown, since a partial source may omit this read's ReadAdvance.
            return DepCost(None, None, where, latency)
        return DepCost(latency, "write", where, latency)

    def _written_at(self, scheduled: Scheduled, name: str, where: Place | None) -> Place | None:
        """The line to cite for a write or read. For an anonymous one, the InstRW that lists it."""
        override_id = scheduled.outcome.override_id
        if override_id is None or not is_inline(name):
            return where
        override = load(self.db, Override, override_id)
        return override.place if name in override.classes else where

    def figures(self, scheduled: Scheduled) -> Figures:
        figures = super().figures(scheduled)
        if schedule := scheduled.outcome.schedule:
            figures[Figure("groups")] = _groups(schedule.leaves)
            figures |= {Figure("write", at): write.latency for at, write in schedule.writes.items()}
            for at, read in schedule.reads.items():
                if read.advance and (cycles := _advance_text(self.db, read.advance.id)):
                    figures[Figure("read", at)] = cycles
        return figures

    def chosen_where(self, outcome: Outcome) -> Place | None:
        """The line of the InstRW or ItinRW, or else of the slowest write's SchedAlias."""
        if outcome.override_id is not None:
            return load(self.db, Override, outcome.override_id).place
        write = outcome.schedule and outcome.schedule.slowest
        return _alias_where(self.db, write.class_id, self.model_id) if write else None

    def shared_where(self, outcome: Outcome) -> Place | None:
        write = outcome.schedule and outcome.schedule.slowest
        shared = _shared_writes(self.db, self.source.id, self.model_id)
        if write and any(leaf.class_id in shared for leaf in write.leaves):
            return self.chosen_where(outcome)
        return None

    def bypasses(self, class_id: int) -> dict[int, list[Bypass]]:
        """The read advances that list this write in ValidWrites."""
        return self._valid_writes.get(class_id, {})

    def producer_key(self, producer: Scheduled, operand: RegOperand) -> Hashable:
        schedule = producer.outcome.schedule
        write = schedule.writes.get(operand.position) if schedule else None
        if write is None or not write.leaves:
            return producer.insn.match.identity
        rules = self.bypasses(write.leaves[-1].class_id or 0).items()
        return (
            write.latency,
            write.leaves[-1].latency if rules else None,
            *((read, *each) for read, each in rules),
        )

    def consumer_key(self, consumer: Scheduled, operand: RegOperand) -> Hashable:
        """The id of the use's read advance; None if there is no advance, or it is 0 cycles."""
        schedule = consumer.outcome.schedule
        read = schedule.reads.get(operand.position) if schedule else None
        advance = read.advance if read else None
        return advance.id if advance and (advance.cycles or any(advance.addends)) else None

    def forwards_on(self, outcome: Outcome) -> Iterator[Hashable]:
        if outcome.schedule:
            yield _ANY_WRITE
            for write in outcome.schedule.writes.values():
                yield from (leaf.class_id for leaf in write.leaves[-1:])

    def listens_on(self, outcome: Outcome) -> Iterator[Hashable]:
        for read in outcome.schedule.reads.values() if outcome.schedule else ():
            if read.advance and (read.advance.cycles or read.advance.producer_ids):
                yield from read.advance.producer_ids or [_ANY_WRITE]

    @cached_property
    def pipeline(self) -> ResourcePipeline:
        from mddb.timing.llvm.pipeline import ResourcePipeline

        return ResourcePipeline(self)

    @cached_property
    def _valid_writes(self) -> dict[int, dict[int, list[Bypass]]]:
        rules: dict[int, dict[int, list[Bypass]]] = {}
        rows = self.db.rows("timing/valid_writes", model=self.model_id)
        for write, read, latency, cycles, where in rows:
            if cycles and latency is not None:
                rules.setdefault(write, {})[read] = [Bypass(max(0, latency - cycles), None, where)]
        return rules

    def _class_steps(self, scheduled: Scheduled) -> Iterator[Step]:
        insn, outcome = scheduled.insn.instruction, scheduled.outcome
        if insn is None:
            return
        listed = ", ".join(insn.sched_classes) or "no writes"
        yield Step(f"{insn.name} lists {listed}", insn.place, "instruction")
        if outcome.override_id is not None:
            override = load(self.db, Override, outcome.override_id)
            text = f"an {override.kind} gives it {', '.join(override.classes)}"
            yield Step(text, override.place, "class")
        if outcome.condition:
            yield Step(f"this is the variant for {c_text(outcome.condition)}", None, "class")
        if outcome.schedule is None and (model := self.cpu_group.model):
            class_id = outcome.sched_class and outcome.sched_class.id
            for name, where in self.db.rows("timing/unsupported", id=class_id, model=model.id):
                yield Step(f"{name} is Unsupported", where, "class")
            yield Step(f"that is no valid class in {model.name}", None, "class")

    def _write_steps(self, write: Write) -> Iterator[Step]:
        for leaf in dict.fromkeys(write.leaves):
            yield from self._route(write.class_id, {leaf.class_id}, set()) or ()
            times = write.leaves.count(leaf)
            cycles = counted(leaf.latency or 0, "cycle")
            if times > 1:
                cycles += f", {times} times"
            yield Step(f"{leaf.sched_class} takes {cycles}", leaf.place, "write")
        if write.latency < 0:
            text = "a negative latency means unknown, and counts as 1000 in a pair"
            yield Step(text, None, "write")

    def _read_steps(
        self, used: RegOperand, read: Read | None, write: Write, cycles: int | None
    ) -> Iterator[Step]:
        if used.name:
            which = f"so {read.name}" if read else "which has no read"
            yield Step(f"{used} is register use {used.position}, {which}", None, "operand")
        if read is None:
            return
        if (advance := read.advance) is None:
            yield Step(f"{read.name} has no advance", None, "read")
            return
        reads = set(advance.consumer_ids)
        yield from self._route(read.class_id, reads, set()) or ()
        last = write.leaves[-1].sched_class if write.leaves else write.name
        if cycles is None:
            valid = some(advance.producers, 6)
            text = f"does not advance after {last}, only after {valid}"
        else:
            after = f" after {last}" if advance.producers else ""
            text = f"advances by {counted(cycles, 'cycle')}{after}"
        yield Step(f"{read.name} {text}", advance.place, "read")

    def _route(self, start: int, goals: Container[int | None], seen: set[int]) -> list[Step] | None:
        """A step for each alias, sequence or variant from ``start`` to a goal; None if no path."""
        if start in goals:
            return []
        seen.add(start)
        for how, target, where in self.db.rows(
            "timing/class_targets", id=start, model=self.model_id
        ):
            if target not in seen and (rest := self._route(target, goals, seen)) is not None:
                names = (
                    load(self.db, SchedClass, start).name,
                    load(self.db, SchedClass, target).name,
                )
                return [Step(f"{names[0]} {how} {names[1]}", where, "class"), *rest]
        return None


class McaModel(MachineModel):
    """A machine model as llvm-mca reads it.

    A def without a write gets the whole instruction's latency, as in InstrBuilder::populateWrites.
    The code generator uses the default latency instead.
    """

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        """No adjustments: llvm-mca builds no scheduling DAG, where they would be applied."""
        return ()

    def operand_latency(
        self, producer: Scheduled, consumer: Scheduled, through: Through, trace: Trace = None
    ) -> DepCost:
        defined, schedule = through.defined, producer.outcome.schedule
        slowest = schedule.slowest if schedule else None
        if schedule and slowest and defined.position not in schedule.writes:
            if trace is not None:
                text = f"{defined} has no write; llvm-mca takes the slowest, the compiler a default"
                trace.append(Step(text, None, "operand"))
            # Clear the class ids, so that the borrowed write matches no ValidWrites.
            leaves = tuple(leaf._replace(class_id=None) for leaf in slowest.leaves)
            writes = {**schedule.writes, defined.position: slowest._replace(leaves=leaves)}
            outcome = producer.outcome._replace(schedule=schedule._replace(writes=writes))
            producer = producer._replace(outcome=outcome)
        return super().operand_latency(producer, consumer, through, trace)


def _forwarding_delay(schedule: Schedule, trace: Trace) -> int:
    """The cycles that llvm-mca adds to an instruction's latency for a negative ReadAdvance.

    Only advances without ValidWrites count. See MCSchedModel::getForwardingDelayCycles.
    """
    advances = (read.advance for read in schedule.reads.values())
    delays = [each for each in advances if each and each.cycles < 0 and not each.producer_ids]
    if not delays:
        return 0
    longest = min(delays, key=lambda each: each.cycles)
    if trace is not None:
        early = counted(-longest.cycles, "cycle")
        text = f"an input is needed {early} early, which llvm-mca adds to the latency"
        trace.append(Step(text, longest.place, "result"))
    return -longest.cycles


@remembered
def _advance_text(db: Reader, forwarding_id: int) -> str | int:
    advance = load(db, Forwarding, forwarding_id)
    writes = sorted(
        f"{name} ({addend:+})" if addend else name
        for name, addend in zip(advance.producers, advance.addends, strict=True)
    )
    return f"{advance.cycles} after {', '.join(writes)}" if writes else advance.cycles


def _groups(leaves: tuple[Timing, ...]) -> str:
    ends = {
        "begin": any(leaf.begin_group for leaf in leaves),
        "end": any(leaf.end_group for leaf in leaves),
    }
    return " ".join(name for name, holds in ends.items() if holds)


@remembered
def _alias_where(db: Reader, class_id: int, model_id: int | None) -> Place | None:
    aliases = load_matching(db, Alias, class_id=class_id, model_id=model_id) if model_id else []
    return aliases[0].place if aliases else None


@remembered
def _shared_writes(db: Reader, source_id: int, model_id: int | None) -> frozenset[int]:
    return frozenset(db.column("timing/shared_writes", source=source_id, model=model_id))
