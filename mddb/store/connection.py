"""Opens the database file and checks its revision, using only sqlite3."""

import os
import sqlite3
import stat
import time
from pathlib import Path
from typing import Any

from mddb.errors import DatabaseError
from mddb.notices import notify
from mddb.queries import sql

APPLICATION_ID = int.from_bytes(b"mddb")
REVISION = "0003"  # the newest in migrations/versions; a later revision sorts after an earlier one
# Increase this when the rules for derived rows change. The derived rows of older sources are then
# recomputed when the database is opened.
DERIVED_VERSION = 2
OLDEST_SQLITE = (3, 36)  # the first release that always has sqlite3_serialize, which staging needs
MAX_WAIT_SECONDS = 600.0
# SQLite cannot be interrupted while it waits for a lock, and a waiting writer blocks new readers.
# So SQLite's own timeout is short, and `wait_and_run` sleeps between tries, holding no lock.
_BRIEF_WAIT_SECONDS = 0.05
_PAUSE_SECONDS = 0.2
_SILENT_SECONDS = 1.0


class MissingError(DatabaseError):
    """The database file does not exist, or is empty."""

    def __str__(self) -> str:
        return f"there is no database at {self.args[0]}; run `mddb ingest PATH` first"


class OutdatedError(DatabaseError):
    """An older mddb wrote the database; `mddb.loading.opening` brings it up to date."""

    def __str__(self) -> str:
        return f"{self.args[0]} was written by an older mddb and needs an upgrade"


def connect(path: Path) -> sqlite3.Connection:
    """Open a database of the current revision for reading."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise DatabaseError(
            f"mddb needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, but this Python has"
            f" {sqlite3.sqlite_version}; use a Python that was built with a newer one"
        )
    if file_status(path) is None:
        raise MissingError(path)
    # Asking for write access lets SQLite roll back what a killed ingest left half done.
    # It falls back to read-only access by itself.
    connection = open_file(path, "rw")
    try:
        connection.execute("PRAGMA query_only = ON")
        revision = revision_of(connection, path)
        if revision is None:
            raise MissingError(path)
        if revision != REVISION:
            raise OutdatedError(path)
    except BaseException:
        connection.close()
        raise
    return connection


def file_status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DatabaseError(f"{path} cannot be opened: {error.strerror}") from None


def open_file(path: Path, mode: str) -> sqlite3.Connection:
    """A connection in autocommit mode. ``mode`` is SQLite's ``ro``, ``rw`` or ``rwc``."""
    status = file_status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise DatabaseError(f"{path} is a folder; name a database file")
    if status and (not stat.S_ISREG(status.st_mode) or status.st_size == 1):
        raise _not_mddb(path)  # SQLite would treat a device or a one-byte file as empty
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        return sqlite3.connect(uri, uri=True, timeout=_BRIEF_WAIT_SECONDS, isolation_level=None)
    except sqlite3.Error as error:
        raise explain(error, path) from None


def wait_and_run(
    connection: sqlite3.Connection, statement: str, /, **parameters: object
) -> list[Any]:
    """A statement's rows. Retries while the database is locked, with a notice if that is slow."""
    start, announced = time.monotonic(), False
    while True:
        try:
            return connection.execute(statement, parameters).fetchall()
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if not is_busy(error) or waited > MAX_WAIT_SECONDS:
                raise
        if waited > _SILENT_SECONDS and not announced:
            notify("waiting for another program to finish with the database")
            announced = True
        time.sleep(min(waited, _PAUSE_SECONDS))


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY


def revision_of(connection: sqlite3.Connection, path: Path) -> str | None:
    """The schema's revision, or None for an empty file.

    Raises DatabaseError if the file is another program's, or was written by a newer mddb.
    """
    try:
        [(application, blank)] = wait_and_run(connection, sql("store/identity"))
        if blank and not application:
            return None
        stamps = (
            wait_and_run(connection, sql("store/revision")) if application == APPLICATION_ID else []
        )
    except sqlite3.Error as error:
        raise explain(error, path) from None
    if not stamps:
        raise _not_mddb(path)
    revision = max(str(stamp) for (stamp,) in stamps)
    if revision > REVISION:
        raise too_new(path)
    return revision


def too_new(path: Path) -> DatabaseError:
    return DatabaseError(f"{path} was written by a newer mddb; upgrade mddb, or use another --db")


def explain(error: sqlite3.Error, path: Path) -> DatabaseError:
    """A DatabaseError for an SQLite error, with advice for the user where there is any."""
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_NOTADB":
        return _not_mddb(path)
    advice = next((text for start, text in _ADVICE.items() if name.startswith(start)), None)
    return DatabaseError(f"{path}: {error}" + (f"; {advice}" if advice else ""))


_ADVICE = {
    "SQLITE_BUSY": "another program is holding it, so try again when that has finished",
    "SQLITE_CANTOPEN": "check that its folder exists, and the permissions of both",
    "SQLITE_CORRUPT": "if it was copied without its -journal file, copy both; else delete it and"
    " run `mddb ingest` again",
    "SQLITE_FULL": "nothing was changed; make room and try again",
    "SQLITE_IOERR": "nothing was changed; check that the disk has room",
    "SQLITE_READONLY_ROLLBACK": "an ingest was interrupted; open it once with write permission",
    "SQLITE_READONLY": "the file and its folder must both be writable",
}


def _not_mddb(path: Path) -> DatabaseError:
    return DatabaseError(f"{path} is not an mddb database; name another file with --db")
