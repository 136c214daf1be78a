"""Transactions that create, migrate or change the database.

The database uses SQLite's default rollback journal instead of a write-ahead log. It is therefore a
single file between writes, and can be read without write access.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateIndex, CreateTable, ExecutableDDLElement

from mddb.errors import DatabaseError
from mddb.schema import metadata
from mddb.store import connection as files
from mddb.store.connection import wait_and_run

STAGED = "staged"
Result = TypeVar("Result")


class StillReadError(Exception):
    """Raised when another connection is still reading, and so blocks the commit.

    The commit does not wait, since waiting would lock out all new readers.
    """


@contextmanager
def through_core(raw: sqlite3.Connection) -> Iterator[Connection]:
    """A SQLAlchemy connection that wraps ``raw``. Uncommitted work is rolled back on exit."""
    engine = create_engine("sqlite://", creator=lambda: raw, poolclass=StaticPool)
    with engine.connect() as connection, connection.begin() as outermost:
        yield connection
        outermost.rollback()


@contextmanager
def transaction(
    path: Path, staged: bytes | None = None, *, exclusive: bool = True
) -> Iterator[Connection]:
    """A write transaction. It first creates or migrates the database, if necessary.

    ``staged`` is another database, serialized, to attach as the schema `STAGED`. If ``exclusive``
    is false, other programs can read until the commit. The commit raises `StillReadError` if a
    reader is still active.
    """
    existed = files.file_status(path) is not None
    try:
        with _locked(path, staged, exclusive) as (raw, connection):
            revision = files.revision_of(raw, path)
            if revision is None:
                _create(raw)
            elif revision != files.REVISION:
                _migrate(connection, path)
            yield connection
            _commit(raw)
    except BaseException as error:
        _recover(path, remove_if_blank=not existed)
        cause = error.orig if isinstance(error, DBAPIError) else error
        if isinstance(cause, sqlite3.Error):
            raise files.explain(cause, path) from None
        raise


def change(path: Path, work: Callable[[Connection], Result], staged: bytes | None = None) -> Result:
    """Call ``work`` in a `transaction` that lets other programs go on reading.

    If a reader blocks the commit, ``work`` is called again under an exclusive lock.
    """
    with suppress(StillReadError), transaction(path, staged, exclusive=False) as connection:
        return work(connection)
    with transaction(path, staged) as connection:
        return work(connection)


@contextmanager
def _locked(
    path: Path, staged: bytes | None, exclusive: bool
) -> Iterator[tuple[sqlite3.Connection, Connection]]:
    while True:
        with closing(files.open_file(path, "rwc")) as raw:
            opened = files.file_status(path)
            # Changes stay in memory until the commit, and only then do readers have to wait.
            wait_and_run(raw, "PRAGMA cache_spill = OFF")
            wait_and_run(raw, "PRAGMA secure_delete = OFF")
            wait_and_run(raw, "PRAGMA temp_store = MEMORY")
            if staged is not None:
                wait_and_run(raw, f"ATTACH ':memory:' AS {STAGED}")
                raw.deserialize(staged, name=STAGED)
            with through_core(raw) as connection:
                wait_and_run(raw, "BEGIN EXCLUSIVE" if exclusive else "BEGIN IMMEDIATE")
                # Start again if the file was removed or replaced while waiting for the lock. An
                # ingest that fails deletes the empty file that it created.
                now = files.file_status(path)
                if opened and now and os.path.samestat(opened, now):
                    yield raw, connection
                    return


def _commit(raw: sqlite3.Connection) -> None:
    try:
        raw.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if files.is_busy(error):
            raise StillReadError from None
        raise


def create_tables(raw: sqlite3.Connection) -> None:
    for statement in _schema():
        raw.execute(statement)


@cache
def _schema() -> list[str]:
    dialect, tables = sqlite.dialect(), metadata.tables.values()
    indexes = sorted((index for table in tables for index in table.indexes), key=attrgetter("name"))
    statements: list[ExecutableDDLElement] = [*map(CreateTable, tables), *map(CreateIndex, indexes)]
    return [str(each.compile(dialect=dialect)) for each in statements]


def _create(raw: sqlite3.Connection) -> None:
    """Create the newest schema in an empty file, and record its revision as Alembic would."""
    create_tables(raw)
    raw.execute(f"PRAGMA application_id = {files.APPLICATION_ID}")
    raw.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    raw.execute("INSERT INTO alembic_version VALUES (?)", [files.REVISION])


def _migrate(connection: Connection, path: Path) -> None:
    from alembic.util import CommandError

    from mddb.migrations import migrate

    try:
        migrate(connection)
    except CommandError as error:
        raise DatabaseError(f"{path} cannot be upgraded ({error}); use another --db") from None


def _recover(path: Path, *, remove_if_blank: bool) -> None:
    """Have SQLite roll back a failed write now, instead of leaving that to the next reader."""
    with (
        suppress(DatabaseError, sqlite3.Error, OSError),
        closing(files.open_file(path, "rw")) as raw,
    ):
        raw.execute("BEGIN IMMEDIATE")
        if remove_if_blank and path.stat().st_size == 0:
            os.unlink(path.resolve())
