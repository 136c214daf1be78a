"""The pipeline of an LLVM CPU: an itinerary's stages, or a machine model's resources."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import units_by_name
from mddb.description.scheduling import Stage, Timing, UnitUse
from mddb.errors import QueryError
from mddb.timing.issuing import Issuer
from mddb.timing.llvm.resources import Resources
from mddb.timing.llvm.scoreboard import Needs, Scoreboard, StageNeed, claims, cycles_mask
from mddb.timing.model import SchedInsn, Scheduled
from mddb.timing.outcomes import Outcome
from mddb.timing.pipeline import DeclaredHold, Demand, IssueWidth, Pipeline, Usage, WriteBack

# LLVM's own tables hold a resource's cycles in 16 bits.
MAX_CYCLES = 65_535


class _ScoreboardPipeline(Pipeline):
    """The base class of `StagePipeline` and `ResourcePipeline`."""

    def _default_needs(self, insn: SchedInsn) -> Needs | None:
        """The needs of an instruction with no scheduling data: at most an issue slot."""
        if self.source.partial or self.cpu_group.model is None:
            return None
        return Needs(0 if insn.instruction and insn.instruction.transient else 1)

    @cached_property
    def issuer(self) -> Issuer[Any, Any]:
        model = self.cpu_group.model
        return Issuer(Scoreboard(model.issue_width if model else None))

    @cached_property
    def notes(self) -> Sequence[str]:
        if self.buffers_micro_ops:
            return [
                "an out-of-order core is run in order here; to model its buffers is llvm-mca's job"
            ]
        return []

    @property
    def buffers_micro_ops(self) -> bool:
        """Whether the model is out of order, as MCSchedModel::isOutOfOrder tests."""
        model = self.cpu_group.model
        return model is not None and (model.micro_op_buffer_size or 0) > 1

    @property
    def issue_width(self) -> IssueWidth | None:
        model = self.cpu_group.model
        return IssueWidth(model.issue_width, model.place) if model and model.issue_width else None


class StagePipeline(_ScoreboardPipeline):
    """The pipeline of a CPU with itineraries, whose stages hold functional units."""

    def usage(self, outcome: Outcome) -> Usage:
        entry = outcome.timing
        if entry is None:
            return Usage(None, ((),))
        text = "; ".join(map(stage_text, entry.stages or ())) or None
        holds, start = [], 0
        for stage in entry.stages or ():
            if stage.cycles is None or stage.time_inc is None or stage.units is None:
                return Usage(text, None)
            if stage.cycles > 0 and stage.units:
                units = tuple(dict.fromkeys(stage.units))
                holds.append(DeclaredHold(units, start, stage.cycles, stage.reserved))
            start += stage.cycles if stage.time_inc < 0 else stage.time_inc
        return Usage(text, None if entry.latency is None else (tuple(holds),))

    def needs(self, scheduled: Scheduled) -> Needs | None:
        if timing := scheduled.outcome.timing:
            return _stage_needs(self.db, self.source.id, timing)
        return self._default_needs(scheduled.insn)

    def throughput(self, timing: Timing) -> float | None:
        """The cycles per instruction in an endless run of copies, limited only by the units."""
        return _throughput(self.db, self.source.id, timing)


class ResourcePipeline(_ScoreboardPipeline):
    """The pipeline of a CPU with a machine model, whose writes hold processor resources."""

    def usage(self, outcome: Outcome) -> Usage:
        if outcome.schedule:
            return _write_usage(self.db, outcome.schedule.leaves)
        return _write_usage(self.db, (outcome.timing,)) if outcome.timing else Usage(None, None)

    def needs(self, scheduled: Scheduled) -> Needs | None:
        outcome = scheduled.outcome
        if outcome.schedule:
            return _write_needs(self.db, self, outcome.schedule.leaves)
        if outcome.timing:
            return _write_needs(self.db, self, (outcome.timing,))
        return self._default_needs(scheduled.insn)

    def demands(self, scheduled: Scheduled) -> list[Demand]:
        """The cycles needed of each resource, including its groups and ``Super`` resources."""
        holds = (hold for way in self.usage(scheduled.outcome).alternatives or () for hold in way)
        charges = self.resources.charges(UnitUse(h.units[0], h.start, h.cycles) for h in holds)
        return [(((unit, cycles),),) for unit, _, cycles in charges if cycles > 0]

    def issue_slots(self, scheduled: Scheduled) -> int:
        return schedule.uops if (schedule := scheduled.outcome.schedule) else 1

    @property
    def in_order(self) -> bool:
        return not self.buffers_micro_ops

    def write_back(self, scheduled: Scheduled) -> WriteBack | None:
        """The write-back cycles, as in llvm-mca's InOrderIssueStage; None with RetireOOO."""
        schedule = scheduled.outcome.schedule
        if schedule is None or any(leaf.retire_ooo for leaf in schedule.leaves):
            return None
        last = max(schedule.latency, 0)
        writes = (schedule.writes.get(each.position) for each in scheduled.insn.operands.defs)
        return WriteBack(min([last, *(max(write.latency, 0) for write in writes if write)]), last)

    @cached_property
    def resources(self) -> Resources:
        model = self.cpu_group.model
        stored = units_by_name(self.db, self.source.id).values()
        return Resources(each for each in stored if model is None or model.id in each.model_ids)


def stage_text(stage: Stage) -> str:
    """A stage as text. ``A|B*2 +0`` is A or B for 2 cycles, with the next stage 0 cycles later."""
    cycles, time_inc = ("?" if n is None else n for n in (stage.cycles, stage.time_inc))
    text = "?" if stage.units is None else "|".join(stage.units)
    if cycles != 1:
        text += f"*{cycles}"
    if stage.reserved:
        text += " reserved"
    return text if time_inc in (-1, cycles) else f"{text} +{time_inc}"


@remembered
def _throughput(db: Reader, source_id: int, timing: Timing) -> float | None:
    needs = _stage_needs(db, source_id, timing)
    if needs is None or not any(s.units and s.mask and not s.reserved for s in needs.stages):
        return None
    return Issuer(Scoreboard(None)).reciprocal_throughput(needs)


@remembered
def _stage_needs(db: Reader, source_id: int, timing: Timing) -> Needs | None:
    if timing.stages is None or timing.more_stages:
        return None
    declared = list(units_by_name(db, source_id))
    needs, start = [], 0
    for stage in timing.stages:
        if stage.cycles is None or stage.time_inc is None or stage.units is None:
            return None
        _check_length(start + stage.cycles, timing)
        units = tuple(sorted(set(stage.units), key=declared.index))
        needs.append(StageNeed(units, cycles_mask(start, stage.cycles), stage.reserved))
        start += stage.cycles if stage.time_inc < 0 else stage.time_inc
    return Needs(stages=tuple(needs))


@remembered
def _write_usage(db: Reader, leaves: tuple[Timing, ...]) -> Usage:
    """The resources that some writes hold, written as a GCC reservation would be."""
    holds = []
    for leaf in leaves:
        if leaf.alternatives is None:
            return Usage(None, None)
        holds += [
            DeclaredHold((use.unit,), use.cycle, use.cycles)
            for way in leaf.alternatives
            for use in way
            if use.cycles
        ]
    return Usage(" + ".join(map(_hold_text, holds)) or "nothing", (tuple(holds),))


def _hold_text(hold: DeclaredHold) -> str:
    def repeated(name: str, times: int) -> str:
        return name if times == 1 else f"{name}*{times}"

    held = repeated(hold.units[0], hold.cycles)
    return f"({repeated('nothing', hold.start)}, {held})" if hold.start else held


@remembered
def _write_needs(
    db: Reader, pipeline: ResourcePipeline, leaves: tuple[Timing, ...]
) -> Needs | None:
    uses = []
    uops = length = 0
    for leaf in leaves:
        if leaf.alternatives is None or leaf.uops is None:
            return None
        leaf_uses = [use for way in leaf.alternatives for use in way]
        length += max((abs(use.cycle) + abs(use.cycles) for use in leaf_uses), default=0)
        uses += leaf_uses
        uops += leaf.uops
        _check_length(max(length, uops), leaf)
    stored = units_by_name(db, pipeline.source.id)
    counts = {name: each.count for name, each in stored.items() if each.count}
    if any(use.unit not in counts for use in pipeline.resources.charges(uses)):
        return None
    begins = any(leaf.begin_group for leaf in leaves)
    ends = any(leaf.end_group for leaf in leaves)
    return Needs(uops, (), claims(pipeline.resources, counts, uses), begins, ends)


def _check_length(cycles: int, timing: Timing) -> None:
    if cycles > MAX_CYCLES:
        raise QueryError(
            f"{timing.place}: {timing.sched_class} is too long to simulate; the limit is"
            f" {MAX_CYCLES:,} cycles or micro-ops"
        )
