"""Adds up the writes and reads of an instruction, as GenSchedClassTables does, and keeps the rows."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from mddb.derive.llvm.declared import Declared, Ids, ModelRow, WriteRow
from mddb.derive.llvm.leaves import Leaves
from mddb.derive.llvm.output import Output
from mddb.derive.llvm.variants import Operand
from mddb.pipeline.resources import Resources

Steps = tuple[WriteRow, ...]


class _Totals(NamedTuple):
    latency: int
    uops: int
    throughput: float | None
    begin_group: bool
    end_group: bool


class Schedules:
    """The schedules of one model. Equal ones share a row."""

    def __init__(self, declared: Declared, model: ModelRow, leaves: Leaves, output: Output) -> None:
        self._model = model
        self._leaves = leaves
        self._output = output
        self._resources = Resources(declared.resources[model.id])
        self._totals: dict[tuple[Ids, ...], _Totals | None] = {}
        self._ids: dict[object, int] = {}

    def steps(self, write: Operand) -> Steps | None:
        if len(write.members) == 1:
            return self._leaves.steps(write.members[0])
        parts = [self._leaves.steps(member) for member in write.members]
        return None if None in parts else tuple(chain.from_iterable(filter(None, parts)))

    def add(self, writes: Sequence[Operand], reads: Sequence[Operand]) -> int | None:
        """The id of the schedule, or None if a write has no numbers or anything is unsupported."""
        steps = []
        for write in writes:
            if not (found := self.steps(write)):
                return None
            steps.append(found)
        timings = tuple([tuple([step.id for step in write]) for write in steps])
        if timings not in self._totals:
            self._totals[timings] = self._add_up(steps)
        if (totals := self._totals[timings]) is None:
            return None
        uses: list[tuple[int, int | None]] = []
        for listed, members in reads:
            advance = self._leaves.advance(members[0])
            if advance and advance.unsupported:
                return None
            uses.append((listed, advance.id if advance else None))
        defs = tuple([(write.listed, ids) for write, ids in zip(writes, timings, strict=True)])
        key = defs, tuple(uses)
        if key not in self._ids:
            self._ids[key] = self._output.add_schedule(self._model.id, totals, defs, uses)
        return self._ids[key]

    def _add_up(self, writes: Sequence[Steps]) -> _Totals | None:
        latencies = []
        uops = 0
        for write in writes:
            latency = 0
            for step in write:
                if step.unsupported or step.latency is None or step.uops is None:
                    return None
                latency += step.latency
                uops += step.uops
            latencies.append(latency)
        steps = list(chain.from_iterable(writes))
        return _Totals(
            next((latency for latency in latencies if latency < 0), max(latencies, default=0)),
            uops,
            self._throughput(steps, uops),
            any(step.begin_group for step in steps),
            any(step.end_group for step in steps),
        )

    def _throughput(self, steps: Sequence[WriteRow], uops: int) -> float | None:
        if any(step.uses is None for step in steps):
            return None
        charges = self._resources.charges(use for step in steps for use in step.uses or ())
        return self._resources.reciprocal_throughput(
            charges,
            uops,
            self._model.issue_width,
            from_acquire=bool(self._model.counts_from_acquire),
        )
