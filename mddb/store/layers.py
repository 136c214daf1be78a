"""Replaces the scheduling layer of a stored source, and keeps its instruction layer.

`mddb.description.source.Digests` defines the layers. A staged row is a row of the in-memory
database that holds the newly read source (see `mddb.store.staging`).
"""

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
    """Replaces a stored source's scheduling layer with the staged scheduling layer."""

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
        """Whether the staged source has the same instruction layer and files as the stored source.

        The reader has checked this already, but another ingest may have replaced the source since.
        """
        staged_file = staged(file)
        old = self._run(sa.select(file.c.path).where(owned(file)).order_by(file.c.id)).all()
        new = self._run(sa.select(staged_file.c.path).order_by(staged_file.c.id)).all()
        return self._keeps_instructions and old[: len(new)] == new

    def replace_numbers(self) -> None:
        """Replace the latencies, units and line numbers. Keep the classes and derived rows."""
        shifts = self._shifts()
        with_conditions = [t for t in self._tables if expression in map(target, t.c)]
        for table in with_conditions:
            self._update(table, shifts, "file_id", "line")
        # Also keep the InstRWs' instruction lists. The digests show that the lists are unchanged,
        # and the InstRWs keep their ids.
        kept = *with_conditions, override_instruction
        self._replace([t for t in self._tables if t not in kept], shifts)

    def replace_all(self) -> None:
        """Replace the whole layer, and delete the source's derived rows."""
        ownership.clear_derived(self._connection, self._source_id)
        ownership.remove_expressions(self._connection, self._source_id, Layer.SCHEDULING)
        shifts = self._shifts()
        if self._compiler == "llvm":
            self._relink_classes(shifts)
        moved = staged(attribute).alias("new").c
        same_name = owned(attribute), attribute.c.name == moved.name
        self._run(attribute.update().where(*same_name).values(line=moved.line))
        self._replace(self._tables, shifts)
        for table in expression, expression_argument:
            self._run(staged_copy(table, shifts))

    def _digests(self, rows: sa.TableClause) -> list[str]:
        query = sa.select(rows.c.value).where(rows.c.kind == "digest").order_by(rows.c.position)
        if rows is source_detail:
            query = query.where(owned(source_detail))
        return list(self._run(query).scalars())

    def _shifts(self) -> dict[str, int]:
        """A map from table name to the offset that turns its staged ids into stored ids.

        The source's old range of ids in a table is reused if the staged rows fit in it.
        """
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
        # unit_model refers to the units, so it is emptied too, even for GCC, where it is derived.
        emptied = {*tables, unit_model}
        ownership.remove_rows(self._connection, self._source_id, emptied)
        for table in tables:
            self._run(staged_copy(table, shifts))
        self._update(file, shifts, "size", "mtime_ns", "sha256", "stamp")
        stored_kind, staged_details = source_detail.c.kind, staged(source_detail)
        self._run(source_detail.delete().where(owned(source_detail), stored_kind.in_(_DETAILS)))
        details = sa.select(*shifted(source_detail, staged_details, shifts).values())
        details = details.where(staged_details.c.kind.in_(_DETAILS))
        self._run(source_detail.insert().from_select(source_detail.c.keys(), details))

    def _update(self, table: sa.Table, shifts: dict[str, int], *columns: str) -> None:
        """Copy the named columns from each staged row to the stored row with its shifted id."""
        values = shifted(table, staged(table).alias("new"), shifts)
        changes = {name: values[name] for name in columns}
        self._run(table.update().where(table.c.id == values["id"]).values(changes))

    def _relink_classes(self, shifts: dict[str, int]) -> None:
        """Point the instructions' class ids at the staged classes with the same names."""
        old, new = sched_class.alias("old").c, staged(sched_class).alias("new").c
        for column in instruction.c.itinerary_id, instruction_class.c.class_id:
            new_id = sa.select(sa.func.min(new.id) + shifts["class"]).where(
                old.id == column, new.name == old.name, new.source_id == SOURCE_ID
            )
            update = column.table.update().where(owned(column.table), column.is_not(None))
            self._run(update.values({column.name: new_id.scalar_subquery()}))

    def _run(self, statement: sa.Executable) -> sa.CursorResult[Any]:
        return self._connection.execute(statement, {"source": self._source_id})
