"""Opens the database for reading, and first upgrades it if an older mddb wrote it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mddb.errors import DatabaseError
from mddb.notices import notify
from mddb.queries import sql
from mddb.store import connection as database_file
from mddb.store.connection import OutdatedError, connect, explain, open_file, too_new, wait_and_run


def open_for_reading(path: Path) -> sqlite3.Connection:
    """A read-only connection to the database, with its schema and derived rows up to date."""
    try:
        return _open_current(path)
    except OutdatedError as outdated:
        try:
            return _upgrade(path) if is_writable(path) else _open_upgraded_copy(path)
        except (DatabaseError, sqlite3.Error, OSError) as error:
            raise DatabaseError(f"{outdated}, which failed: {error}") from None


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection inside a read transaction, so that all its queries see the same data."""
    with closing(open_for_reading(path)) as connection:
        try:
            connection.execute("BEGIN")
            wait_and_run(connection, "PRAGMA data_version")
            yield connection
        except sqlite3.Error as error:
            raise explain(error, path) from None


def is_writable(path: Path) -> bool:
    """Whether the file and its folder can be written. SQLite puts its journal in the folder."""
    file = path.resolve()
    return all(os.access(each, os.W_OK) for each in (file, file.parent) if each.exists())


def _open_current(path: Path) -> sqlite3.Connection:
    connection = connect(path)
    current = database_file.DERIVED_VERSION
    try:
        rows = wait_and_run(connection, sql("store/derived_versions"), version=current)
        versions = [version for _, version in rows]
    except sqlite3.Error as error:
        connection.close()
        raise explain(error, path) from None
    if versions:
        connection.close()
        raise too_new(path) if max(versions) > current else OutdatedError(path)
    return connection


def _upgrade(path: Path) -> sqlite3.Connection:
    from mddb.loading.deriving import derive_again
    from mddb.store.writing import transaction

    notify(f"upgrading {path}, which an older mddb wrote")
    with transaction(path) as connection:
        parameters = {"version": database_file.DERIVED_VERSION}
        outdated = connection.exec_driver_sql(sql("store/derived_versions"), parameters).all()
        for source_id, _ in outdated:
            derive_again(connection, source_id)
    return _open_current(path)


def _open_upgraded_copy(path: Path) -> sqlite3.Connection:
    """Open an upgraded copy of a read-only database, kept in the user's cache."""
    from tempfile import TemporaryDirectory

    from mddb.loading import cache

    status = path.stat()
    folder = cache.folder("upgraded", path.stem, str(path.resolve()))
    copy = folder / f"{status.st_size}-{status.st_mtime_ns}.sqlite"
    if not copy.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            # If the cache cannot be written either, use a temporary copy.
            with TemporaryDirectory(prefix="mddb-", ignore_cleanup_errors=True) as temporary:
                return _upgrade(_copy(path, Path(temporary, path.name)))
        with cache.locked(folder):
            for older in set(folder.glob("*.sqlite")) - {copy}:
                older.unlink()
            if not copy.exists():
                _copy(path, folder / "unfinished.sqlite").rename(copy)
    return open_for_reading(copy)


def _copy(path: Path, to: Path) -> Path:
    with closing(open_file(path, "ro")) as original, closing(open_file(to, "rwc")) as copy:
        original.backup(copy)
    return to
