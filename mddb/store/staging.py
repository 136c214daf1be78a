"""Builds a source in a private database in memory, then copies it into the real one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from mddb.schema import metadata
from mddb.store.ownership import remove_source, target
from mddb.store.writing import STAGED, StillReadError, through_core, transaction


@contextmanager
def staging_database() -> Iterator[tuple[sqlite3.Connection, sa.Connection]]:
    """An empty database with every table, as sqlite3 and as SQLAlchemy see it."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as raw:
        with closing(sqlite3.connect(":memory:")) as template:
            # A deserialized database cannot grow past 1 GiB, so it is only the template.
            template.deserialize(_empty_image())
            template.backup(raw)
        raw.execute("PRAGMA temp_store = MEMORY")
        with through_core(raw) as connection:
            raw.execute("BEGIN")
            yield raw, connection


@cache
def _empty_image() -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as raw:
        dialect = sqlite.dialect()
        for table in metadata.tables.values():
            raw.execute(str(CreateTable(table).compile(dialect=dialect)))
            for index in table.indexes:
                raw.execute(str(CreateIndex(index).compile(dialect=dialect)))
        return raw.serialize()


def publish(path: Path, name: str, image: bytes) -> None:
    """Replace the source called ``name`` with the one in a staging database's image."""
    try:
        _replace(path, name, image, exclusive=False)
    except StillReadError:
        _replace(path, name, image, exclusive=True)


def _replace(path: Path, name: str, image: bytes, *, exclusive: bool) -> None:
    with transaction(path, image, exclusive=exclusive) as connection:
        remove_source(connection, name)
        shifts = dict(connection.execute(_highest_ids()).one()._mapping)
        for statement in _shifting_copies() if any(shifts.values()) else _plain_copies():
            connection.exec_driver_sql(statement, shifts)


@cache
def _highest_ids() -> sa.Select[*tuple[int, ...]]:
    entities = [table for table in metadata.tables.values() if "id" in table.c]
    highest = {t.name: sa.select(sa.func.max(t.c.id)).scalar_subquery() for t in entities}
    return sa.select(*(sa.func.coalesce(top, 0).label(name) for name, top in highest.items()))


def _plain_copies() -> list[str]:
    """For an empty database. SQLite runs just this form without decoding the rows."""
    return [f'INSERT INTO "{name}" SELECT * FROM {STAGED}."{name}"' for name in metadata.tables]


@cache
def _shifting_copies() -> list[str]:
    """Compiled once, since a tree has dozens of sources and the schema dozens of tables."""
    dialect = sqlite.dialect(paramstyle="named")
    return [str(_copy(table).compile(dialect=dialect)) for table in metadata.tables.values()]


def _copy(table: sa.Table) -> sa.Insert:
    """Copy the staged rows, adding to each id the parameter named after the id's table."""
    staged = sa.table(table.name, *map(sa.column, table.c.keys()), schema=STAGED)
    values = []
    for column in table.c:
        numbered = table if column.name == "id" else target(column)
        value: sa.ColumnElement[object] = staged.c[column.name]
        values.append(value if numbered is None else value + sa.bindparam(numbered.name))
    # OR FAIL spares SQLite a statement journal; the transaction undoes a failure.
    return table.insert().prefix_with("OR FAIL").from_select(table.c.keys(), sa.select(*values))
