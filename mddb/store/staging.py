"""A private database in memory, where one source is built while the real one stays free."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache

from sqlalchemy import Connection
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from mddb.schema import metadata
from mddb.store.writing import through_core


@contextmanager
def staging_database() -> Iterator[tuple[sqlite3.Connection, Connection]]:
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
