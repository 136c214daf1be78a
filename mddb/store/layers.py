"""Replaces the scheduling layer of a stored source, and leaves its instruction layer in place."""

from typing import Any

import sqlalchemy as sa

from mddb.description.mc import Idiom
from mddb.description.source import SCHEDULING
from mddb.schema import metadata
from mddb.schema.instructions import attribute, instruction, instruction_class
from mddb.schema.scheduling import override_instruction, sched_class, unit_model
from mddb.schema.sources import Layer, expression, expression_argument, file, source_detail
from mddb.store import ownership
from mddb.store.flatten import SOURCE_ID
from mddb.store.layout import tables_of
from mddb.store.ownership import owned, target
from mddb.store.staging import highest_ids, shifted, staged, staged_copy

_NAMES = set().union(*map(tables_of, (*SCHEDULING.values(), Idiom)))
_TABLES = [table for table in metadata.tables.values() if table.name in _NAMES]
_DETAILS = "automata", "ignored_producer", "digest"


class LayerReplacement:
    """Replaces a stored source's scheduling layer with the one in the staging database."""

    def __init__(self, connection: sa.Connection, source_id: int) -> None:
        self._connection = connection
        self._source_id = source_id
        self._compiler = compiler = ownership.compiler_of(connection, source_id)
        self._tables = [
            t for t in _TABLES if compiler != "gcc" or t not in ownership.DERIVED_FOR_GCC
        ]
        old, new = (self._digests(rows) for rows in (source_detail, staged(source_detail)))
        self.keeps_classes = old[1:] == new[1:]
        self._keeps_instructions = old[:1] == new[:1]

    def fits(self) -> bool:
        """Whether the stored instruction layer and files are still those that the reader assumed.

        Another ingest may have replaced them meanwhile.
        """
        theirs = staged(file)
        old = self._run(sa.select(file.c.path).where(owned(file)).order_by(file.c.id)).all()
        new = self._run(sa.select(theirs.c.path).order_by(theirs.c.id)).all()
        return self._keeps_instructions and old[: len(new)] == new

    def replace_numbers(self) -> None:
        """Replace the latencies, units and lines, and keep the classes and their derived rows."""
        shifts = self._shifts()
        with_conditions = [t for t in self._tables if expression in map(target, t.c)]
        for table in with_conditions:
            self._update(table, shifts, "file_id", "line")
        # The InstRWs keep their ids and, as the digest shows, their long lists of instructions.
        kept = *with_conditions, override_instruction
        self._replace([t for t in self._tables if t not in kept], shifts)

    def replace_all(self) -> None:
        """Replace the whole layer, and delete the source's derived rows."""
        ownership.clear_derived(self._connection, self._source_id)
        ownership.remove_expressions(self._connection, self._source_id, Layer.SCHEDULING)
        shifts = self._shifts()
        if self._compiler == "llvm":
            self._follow_names(shifts)
        moved = staged(attribute).alias("new").c
        namesake = owned(attribute), attribute.c.name == moved.name
        self._run(attribute.update().where(*namesake).values(line=moved.line))
        self._replace(self._tables, shifts)
        for table in expression, expression_argument:
            self._run(staged_copy(table, shifts))

    def _digests(self, rows: sa.TableClause) -> list[str]:
        query = sa.select(rows.c.value).where(rows.c.kind == "digest").order_by(rows.c.position)
        if rows is source_detail:
            query = query.where(owned(source_detail))
        return list(self._run(query).scalars())

    def _shifts(self) -> dict[str, int]:
        """The amount to add to each table's staged ids. Replaced ids are reused if they suffice."""
        shifts = highest_ids(self._connection)
        referred = {target(column) for table in self._tables for column in table.c}
        for table in {*referred, *self._tables} - {expression}:
            if table is not None and "id" in table.c:
                ids = ownership.id_range(self._connection, table, self._source_id)
                count = self._run(
                    sa.select(sa.func.count()).select_from(staged(table))
                ).scalar_one()
                if ids and count <= len(ids):
                    shifts[table.name] = ids.start - 1
        return shifts

    def _replace(self, tables: list[sa.Table], shifts: dict[str, int]) -> None:
        # The rows that tie a unit to a model go with the unit, even where they are derived.
        emptied = {*tables, unit_model}
        ownership.remove_rows(self._connection, self._source_id, emptied)
        for table in tables:
            self._run(staged_copy(table, shifts))
        self._update(file, shifts, "size", "mtime_ns", "sha256", "stamp")
        ours, theirs = source_detail.c.kind, staged(source_detail)
        self._run(source_detail.delete().where(owned(source_detail), ours.in_(_DETAILS)))
        details = sa.select(*shifted(source_detail, theirs, shifts).values())
        details = details.where(theirs.c.kind.in_(_DETAILS))
        self._run(source_detail.insert().from_select(source_detail.c.keys(), details))

    def _update(self, table: sa.Table, shifts: dict[str, int], *columns: str) -> None:
        """Copy some columns into the rows that have the staged rows' ids."""
        values = shifted(table, staged(table).alias("new"), shifts)
        changes = {name: values[name] for name in columns}
        self._run(table.update().where(table.c.id == values["id"]).values(changes))

    def _follow_names(self, shifts: dict[str, int]) -> None:
        """Point the instruction layer at the staged classes of the same names."""
        old, new = sched_class.alias("old").c, staged(sched_class).alias("new").c
        for column in instruction.c.itinerary_id, instruction_class.c.class_id:
            namesake = sa.select(sa.func.min(new.id) + shifts["class"]).where(
                old.id == column, new.name == old.name, new.source_id == SOURCE_ID
            )
            update = column.table.update().where(owned(column.table), column.is_not(None))
            self._run(update.values({column.name: namesake.scalar_subquery()}))

    def _run(self, statement: sa.Executable) -> sa.CursorResult[Any]:
        return self._connection.execute(statement, {"source": self._source_id})
