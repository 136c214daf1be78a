"""Finds and removes the rows that belong to a source.

A row's owner is the row that its first foreign key refers to. A chain of owners ends at a source.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from sqlalchemy import Column, ColumnElement, Connection, Delete, Table, bindparam, func, select

from mddb.schema import derived, metadata, scheduling
from mddb.schema.sources import Layer, expression, expression_argument, source

DERIVED_FOR_GCC = (scheduling.model, scheduling.cpu, scheduling.unit_model)


def target(column: Column[int]) -> Table | None:
    """The table that a column refers to."""
    return next((key.column.table for key in column.foreign_keys), None)


def owned(table: Table) -> ColumnElement[bool]:
    """The SQL condition for the rows of the source whose id is bound to ``:source``."""
    if table is source:
        return table.c.id == bindparam("source")
    column, owner = _owner(table)
    if owner is source:
        return column == bindparam("source")
    return column.in_(select(owner.c.id).where(owned(owner)))


def owned_within(table: Table, ranges: Mapping[str, range]) -> ColumnElement[bool]:
    """A quicker equivalent of `owned`. ``ranges`` maps a table's name to the source's `id_range`.

    A source's ids are consecutive in every table except ``expression``, which gains rows later.
    """
    if table is source or (link := _owner(table))[1] is expression:
        return owned(table)
    column, owner = link
    return column.between(ranges[owner.name].start, ranges[owner.name].stop - 1)


def remove_rows(connection: Connection, source_id: int, tables: Iterable[Table]) -> None:
    """Delete a source's rows from tables. Owners go last, since rows are found through them."""
    for table in sorted(tables, key=_depth, reverse=True):
        connection.execute(_deletion(table), {"source": source_id})


def id_of(connection: Connection, name: str) -> int | None:
    """The id of the source with this name."""
    found: int | None = connection.scalar(select(source.c.id).where(source.c.name == name))
    return found


def id_range(connection: Connection, table: Table, source_id: int) -> range:
    """The ids from a source's first row in a table to its last."""
    ends = select(func.min(table.c.id), func.max(table.c.id)).where(owned(table))
    first, last = connection.execute(ends, {"source": source_id}).one()
    return range(first, last + 1) if first else range(0)


def remove_source(connection: Connection, name: str) -> bool:
    """Delete the source with this name, and say whether there was one."""
    source_id = id_of(connection, name)
    if source_id is None:
        return False
    if connection.scalar(select(func.count()).select_from(source)) == 1:
        # With one source, empty the tables, which SQLite does without visiting their rows.
        for table in metadata.tables.values():
            connection.execute(table.delete())
    else:
        remove_rows(connection, source_id, metadata.tables.values())
    return True


def compiler_of(connection: Connection, source_id: int) -> str:
    return str(connection.scalar(select(source.c.compiler).where(source.c.id == source_id)))


def clear_derived(connection: Connection, source_id: int) -> None:
    """Delete the derived rows that say which class each instruction gets.

    The ``signature_id`` columns are left dangling, since deriving overwrites them all.
    """
    of_compiler = DERIVED_FOR_GCC if compiler_of(connection, source_id) == "gcc" else ()
    remove_rows(connection, source_id, [*derived.OF_CLASSES, *of_compiler])
    remove_expressions(connection, source_id, Layer.DERIVED)


def remove_expressions(connection: Connection, source_id: int, layer: Layer) -> None:
    ids = select(expression.c.id).where(owned(expression), expression.c.layer == layer)
    for column in (expression_argument.c.expression_id, expression.c.id):
        connection.execute(column.table.delete().where(column.in_(ids)), {"source": source_id})


def _owner(table: Table) -> tuple[Column[int], Table]:
    return next((column, owner) for column in table.c if (owner := target(column)) is not None)


def _depth(table: Table) -> int:
    return 0 if table is source else 1 + _depth(_owner(table)[1])


@cache
def _deletion(table: Table) -> Delete:
    return table.delete().where(owned(table))
