"""Builds schedules as GenSchedClassTables does, and collects an LLVM source's derived rows.

A schedule is an instruction's resolved writes and reads with their totals, like an
MCSchedClassDesc. A signature is a group of instructions that have the same outcomes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import NamedTuple

from sqlalchemy import Connection, Table, select

from mddb.description.expr import Expr
from mddb.description.scheduling import Model, Timing, Unit
from mddb.schema import derived
from mddb.schema.instructions import alternative, role_use
from mddb.schema.sources import Layer
from mddb.store.inserting import ExpressionWriter, first_free_id, insert, set_column
from mddb.timing.llvm.declared import Ids, Leaves, SchedModels
from mddb.timing.llvm.derive.variants import OperandRW
from mddb.timing.llvm.resources import Resources


class OutcomeRow(NamedTuple):
    """A row of the table ``outcome``, without its key."""

    condition: Expr | None = None
    sched_class: int | None = None
    schedule: int | None = None
    override: int | None = None
    timing: int | None = None


class ScheduleWrite(NamedTuple):
    """The id of a SchedWrite that an instruction lists, and the ids of its resolved timings."""

    listed: int
    timings: tuple[int, ...]


class ScheduleRead(NamedTuple):
    """The id of a SchedRead that an instruction lists, and the id of its ReadAdvance, if any."""

    listed: int
    forwarding: int | None


class DerivedRows:
    """Collects the derived rows of an LLVM source, and writes them all on `flush`."""

    def __init__(
        self, connection: Connection, source_id: int, expressions: Mapping[int, Expr]
    ) -> None:
        self._connection = connection
        self._source_id = source_id
        self._expressions = ExpressionWriter(connection, source_id, Layer.DERIVED, expressions)
        self._signature_ids = count(first_free_id(connection, derived.signature))
        self._schedule_ids = count(first_free_id(connection, derived.schedule))
        self._rows: defaultdict[Table, list[tuple[object, ...]]] = defaultdict(list)
        self._signatures: dict[int, int] = {}

    def add_signature(self, alternatives: Iterable[int] = ()) -> int:
        key = next(self._signature_ids)
        self._rows[derived.signature].append((key, self._source_id))
        self._signatures |= dict.fromkeys(alternatives, key)
        return key

    def add_outcomes(self, signature: int, model: int, outcomes: Sequence[OutcomeRow]) -> None:
        rows = self._rows[derived.outcome]
        for rank, (condition, sched_class, schedule, override, timing) in enumerate(outcomes):
            condition_id = condition and self._expressions.add(condition)
            rows.append(
                (signature, model, rank, condition_id, sched_class, timing, schedule, override)
            )

    def add_schedule(
        self,
        model: int,
        totals: Sequence[object],
        writes: Iterable[ScheduleWrite],
        reads: Iterable[ScheduleRead],
    ) -> int:
        key = next(self._schedule_ids)
        self._rows[derived.schedule].append((key, model, *totals))
        self._rows[derived.schedule_write] += [
            (key, position, step, listed, timing)
            for position, (listed, timings) in enumerate(writes)
            for step, timing in enumerate(timings)
        ]
        self._rows[derived.schedule_read] += [(key, n, *read) for n, read in enumerate(reads)]
        return key

    def add_class(
        self,
        sched_class: int,
        model: int,
        timing: int | None,
        signature: int | None = None,
        counts: tuple[int | None, int | None] = (None, None),
    ) -> None:
        self._rows[derived.class_model].append((sched_class, model, timing, signature, *counts))

    def flush(self) -> None:
        self._expressions.flush()
        self._drop_unreached_schedules()
        for table, rows in self._rows.items():
            insert(self._connection, table, rows)
        set_column(self._connection, alternative.c.signature_id, self._signatures)
        of_alternative = select(alternative.c.signature_id).where(
            alternative.c.id == role_use.c.alternative_id
        )
        self._connection.execute(
            role_use.update()
            .where(role_use.c.source_id == self._source_id)
            .values(signature_id=of_alternative.scalar_subquery())
        )

    def _drop_unreached_schedules(self) -> None:
        """Drop the schedules that no outcome uses. They were built for impossible variant cases."""
        at = derived.outcome.c.keys().index("schedule_id")
        reached = {row[at] for row in self._rows[derived.outcome]}
        for table in (derived.schedule, derived.schedule_write, derived.schedule_read):
            self._rows[table] = [row for row in self._rows[table] if row[0] in reached]


class _Totals(NamedTuple):
    latency: int
    uops: int
    throughput: float | None
    begin_group: bool
    end_group: bool


class WriteTotals:
    """Computes the latency, uops and throughput of an instruction's writes on one model.

    Each write is given as a tuple of keys of ``timings``.
    """

    def __init__(self, model: Model, units: Iterable[Unit], timings: Mapping[int, Timing]) -> None:
        self._model = model
        self._resources = Resources(
            unit for unit in units if unit.kind != "unit" and model.id in unit.model_ids
        )
        self._timings = timings
        self.totals = cache(self._add_up)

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

    def _throughput(self, steps: Sequence[Timing], uops: int) -> float | None:
        if any(step.alternatives is None for step in steps):
            return None
        uses = (use for step in steps for held in step.alternatives or () for use in held)
        charges = self._resources.charges(uses)
        return self._resources.reciprocal_throughput(
            charges,
            uops,
            self._model.issue_width,
            from_acquire=bool(self._model.counts_from_acquire),
        )


class Schedules:
    """Builds the schedules of one model. Equal schedules share a row."""

    def __init__(
        self, declared: SchedModels, model: Model, leaves: Leaves, output: DerivedRows
    ) -> None:
        self._model = model
        self._leaves = leaves
        self._output = output
        self._timings: dict[int, Timing] = {}
        self._ids: dict[
            tuple[tuple[ScheduleWrite | None, ...], tuple[ScheduleRead | None, ...]], int
        ] = {}
        self._def = cache(self._find_def)
        self._use = cache(self._find_use)
        self._totals = WriteTotals(model, declared.units, self._timings).totals

    def steps(self, write: OperandRW) -> tuple[Timing, ...] | None:
        """The timings of the plain writes that a write expands to; None if any has no timing."""
        if len(write.members) == 1:
            return self._leaves.steps(write.members[0])
        parts = [self._leaves.steps(member) for member in write.members]
        return None if None in parts else tuple(chain.from_iterable(filter(None, parts)))

    def add(self, writes: Sequence[OperandRW], reads: Sequence[OperandRW]) -> int | None:
        """Add the schedule of these writes and reads if it is new, and return its id.

        The result is None if a write lacks a timing, or a write or read is unsupported.
        """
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

    def _find_def(self, write: OperandRW) -> ScheduleWrite | None:
        steps = self.steps(write)
        for step in steps or ():
            if step.unsupported or step.latency is None or step.uops is None:
                return None
            self._timings[step.id] = step
        return ScheduleWrite(write.listed, tuple([step.id for step in steps])) if steps else None

    def _find_use(self, read: OperandRW) -> ScheduleRead | None:
        advance = self._leaves.advance(read.members[0])
        if advance is None:
            return ScheduleRead(read.listed, None)
        return None if advance.unsupported else ScheduleRead(read.listed, advance.id)
