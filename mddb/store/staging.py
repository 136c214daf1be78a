"""Builds a source in an in-memory staging database, then copies it into the user's database.

An image is a staging database serialized to bytes. Staged ids start at 1, so copying adds an offset
to each table's ids, called its shift.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from mddb.schema import metadata
from mddb.schema.sources import source
from mddb.store.ownership import id_of, id_range, owned_within, remove_source, target
from mddb.store.writing import STAGED, change, create_tables, through_core

_Shifts = Mapping[str, int | sa.BindParameter[int]]
# The widest range of ids that `copy_source` accepts. A copy keeps the gaps between ids, so each
# copy can double the highest id.
_WIDEST_RANGE = 2**40


@contextmanager
def staging_database() -> Iterator[tuple[sqlite3.Connection, sa.Connection]]:
    """An empty in-memory database with every table, as a sqlite3 and a SQLAlchemy connection."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as raw:
        raw.execute("PRAGMA temp_store = MEMORY")
        with through_core(raw) as connection:
            raw.execute("BEGIN")
            create_tables(raw)
            yield raw, connection


def publish(path: Path, name: str, image: bytes) -> None:
    """Store a staging database's image, replacing any source called ``name``."""

    def replace(connection: sa.Connection) -> None:
        remove_source(connection, name)
        shifts = highest_ids(connection)
        for statement in _shifting_copies() if any(shifts.values()) else _plain_copies():
            connection.exec_driver_sql(statement, shifts)

    change(path, replace, image)


def copy_source(path: Path, original: str, name: str) -> bool:
    """Copy the source ``original`` under a new name. Returns False if it cannot be copied."""

    def copy(connection: sa.Connection) -> bool:
        if (source_id := id_of(connection, original)) is None:
            return False
        ranges = {t.name: id_range(connection, t, source_id) for t in _tables_with_ids()}
        if max(map(len, ranges.values())) > _WIDEST_RANGE:
            return False
        remove_source(connection, name)
        shifts = {t: top + 1 - ranges[t].start for t, top in highest_ids(connection).items()}
        for table in metadata.tables.values():
            values = shifted(table, table, shifts)
            if table is source:
                values["name"] = sa.literal(name)
            rows = sa.select(*values.values()).where(owned_within(table, ranges))
            connection.execute(_insertion(table, rows), {"source": source_id})
        return True

    return change(path, copy)


def highest_ids(connection: sa.Connection) -> dict[str, int]:
    """The highest id in each table; 0 for an empty one."""
    return dict(connection.execute(_highest_ids()).one()._mapping)


def _tables_with_ids() -> list[sa.Table]:
    return [table for table in metadata.tables.values() if "id" in table.c]


@cache
def _highest_ids() -> sa.Select[*tuple[int, ...]]:
    highest = {t.name: sa.select(sa.func.max(t.c.id)).scalar_subquery() for t in _tables_with_ids()}
    return sa.select(*(sa.func.coalesce(top, 0).label(name) for name, top in highest.items()))


def _plain_copies() -> list[str]:
    """The statements that copy staged rows into an empty database, in SQLite's quickest form."""
    return [f'INSERT INTO "{name}" SELECT * FROM {STAGED}."{name}"' for name in metadata.tables]


@cache
def _shifting_copies() -> list[str]:
    """The statements that copy staged rows with their ids shifted, compiled only once."""
    dialect = sqlite.dialect(paramstyle="named")
    shifts = {
        table.name: sa.bindparam(table.name, type_=sa.Integer) for table in _tables_with_ids()
    }
    copies = (staged_copy(table, shifts) for table in metadata.tables.values())
    return [str(each.compile(dialect=dialect)) for each in copies]


def staged(table: sa.Table) -> sa.TableClause:
    """The staging database's counterpart of a table."""
    return sa.table(table.name, *map(sa.column, table.c.keys()), schema=STAGED)


def staged_copy(table: sa.Table, shifts: _Shifts) -> sa.Insert:
    """The statement that copies a table's staged rows."""
    return _insertion(table, sa.select(*shifted(table, staged(table), shifts).values()))


def shifted(
    table: sa.Table, rows: sa.FromClause, shifts: _Shifts
) -> dict[str, sa.ColumnElement[Any]]:
    """The columns of ``rows``, with each id or foreign key offset by that id's shift."""
    values: dict[str, sa.ColumnElement[Any]] = {}
    for column in table.c:
        numbered = table if column.name == "id" else target(column)
        value = rows.c[column.name]
        values[column.name] = value if numbered is None else value + shifts[numbered.name]
    return values


def _insertion(table: sa.Table, rows: sa.Select[*tuple[Any, ...]]) -> sa.Insert:
    # OR FAIL spares SQLite a statement journal; the transaction undoes a failure.
    return table.insert().prefix_with("OR FAIL").from_select(table.c.keys(), rows)
