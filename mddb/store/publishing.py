"""Moves a source from its staging database into the real one."""

from functools import cache
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from mddb.schema import metadata
from mddb.store.ownership import remove_source, target
from mddb.store.writing import STAGED, transaction


def publish(path: Path, name: str, image: bytes) -> None:
    """Replace the source called ``name`` with the one in a staging database's image."""
    with transaction(path, staged=image) as connection:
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
