"""Collects the derived rows of an LLVM source, and writes them at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, Table, select

from mddb.description.expr import Expr
from mddb.schema import derived
from mddb.schema.instructions import alternative, role_use
from mddb.schema.sources import Layer
from mddb.store.inserting import ExpressionWriter, first_free_id, insert_columns, set_column

# The columns of the rows that are collected for each table. Parents come first.
_COLUMNS = {
    derived.signature: "id source_id",
    derived.schedule: "id model_id latency uops throughput begin_group end_group",
    derived.schedule_write: "schedule_id position step class_id timing_id",
    derived.schedule_read: "schedule_id position class_id forwarding_id",
    derived.outcome: (
        "signature_id model_id rank condition_id class_id timing_id schedule_id override_id"
    ),
    derived.class_model: "class_id model_id timing_id signature_id instructions overridden",
}


class OutcomeRow(NamedTuple):
    condition: Expr | None = None
    sched_class: int | None = None
    schedule: int | None = None
    override: int | None = None
    timing: int | None = None


class ScheduleWrite(NamedTuple):
    """A write as it was listed, and the timings of its leaves."""

    listed: int
    timings: tuple[int, ...]


class ScheduleRead(NamedTuple):
    """A read as it was listed, and its advance."""

    listed: int
    forwarding: int | None


class DerivedRows:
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
        for table, names in _COLUMNS.items():
            if rows := self._rows.pop(table, None):
                columns = zip(names.split(), zip(*rows, strict=True), strict=True)
                insert_columns(self._connection, table, dict(columns))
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
        """Drop the schedules that were made for cases which then proved impossible."""
        at = _COLUMNS[derived.outcome].split().index("schedule_id")
        reached = {row[at] for row in self._rows[derived.outcome]}
        for table in (derived.schedule, derived.schedule_write, derived.schedule_read):
            self._rows[table] = [row for row in self._rows[table] if row[0] in reached]
