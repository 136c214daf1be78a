"""Finds the rows that belong to a source, in any table, by following first foreign keys."""

from collections.abc import Iterable
from functools import cache

from sqlalchemy import Column, ColumnElement, Connection, Delete, Table, bindparam, select

from mddb.schema import metadata
from mddb.schema.sources import source


def target(column: Column[int]) -> Table | None:
    """The table that a column refers to."""
    return next((key.column.table for key in column.foreign_keys), None)


def owned(table: Table) -> ColumnElement[bool]:
    """True of the rows of the source whose id is bound to ``:source``."""
    if table is source:
        return table.c.id == bindparam("source")
    column, owner = _owner(table)
    if owner is source:
        return column == bindparam("source")
    return column.in_(select(owner.c.id).where(owned(owner)))


def remove_rows(connection: Connection, source_id: int, tables: Iterable[Table]) -> None:
    """Delete a source's rows from some tables. Owners go last, since rows are found by them."""
    for table in sorted(tables, key=_depth, reverse=True):
        connection.execute(_deletion(table), {"source": source_id})


def remove_source(connection: Connection, name: str) -> bool:
    """Delete the source with this name, and say whether there was one."""
    source_id = connection.scalar(select(source.c.id).where(source.c.name == name))
    if source_id is not None:
        remove_rows(connection, source_id, metadata.tables.values())
    return source_id is not None


def _owner(table: Table) -> tuple[Column[int], Table]:
    return next((column, owner) for column in table.c if (owner := target(column)) is not None)


def _depth(table: Table) -> int:
    return 0 if table is source else 1 + _depth(_owner(table)[1])


@cache
def _deletion(table: Table) -> Delete:
    return table.delete().where(owned(table))
