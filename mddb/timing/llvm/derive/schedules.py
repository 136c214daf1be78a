"""Adds up the writes and reads of an instruction, as GenSchedClassTables does."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from mddb.timing.llvm.derive.declared import Declared, Ids, ModelRow, WriteRow
from mddb.timing.llvm.derive.leaves import Leaves
from mddb.timing.llvm.derive.output import Def, Output, Use
from mddb.timing.llvm.derive.variants import Operand
from mddb.timing.llvm.resources import Resources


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
        self._timings: dict[int, WriteRow] = {}
        self._ids: dict[tuple[tuple[Def | None, ...], tuple[Use | None, ...]], int] = {}
        self._def = cache(self._find_def)
        self._use = cache(self._find_use)
        self._totals = cache(self._add_up)

    def steps(self, write: Operand) -> tuple[WriteRow, ...] | None:
        if len(write.members) == 1:
            return self._leaves.steps(write.members[0])
        parts = [self._leaves.steps(member) for member in write.members]
        return None if None in parts else tuple(chain.from_iterable(filter(None, parts)))

    def add(self, writes: Sequence[Operand], reads: Sequence[Operand]) -> int | None:
        """The id of the schedule, or None if a write has no numbers or anything is unsupported."""
        defs = tuple(map(self._def, writes))
        if None in defs or None in (uses := tuple(map(self._use, reads))):
            return None
        key = self._ids.get((defs, uses))
        if key is None:
            totals = self._totals(tuple([write.timings for write in defs if write]))
            key = self._ids[defs, uses] = self._output.add_schedule(
                self._model.id, totals, filter(None, defs), filter(None, uses)
            )
        return key

    def _find_def(self, write: Operand) -> Def | None:
        steps = self.steps(write)
        for step in steps or ():
            if step.unsupported or step.latency is None or step.uops is None:
                return None
            self._timings[step.id] = step
        return Def(write.listed, tuple([step.id for step in steps])) if steps else None

    def _find_use(self, read: Operand) -> Use | None:
        advance = self._leaves.advance(read.members[0])
        if advance is None:
            return Use(read.listed, None)
        return None if advance.unsupported else Use(read.listed, advance.id)

    def _add_up(self, writes: tuple[Ids, ...]) -> _Totals:
        latencies = [sum([self._timings[key].latency or 0 for key in write]) for write in writes]
        steps = [self._timings[key] for write in writes for key in write]
        uops = sum([step.uops or 0 for step in steps])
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
