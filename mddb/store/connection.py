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
REVISION = "0003"  # the newest in migrations/versions; revisions are numbered, so they compare
# Raise it when the rules of deriving change: stored sources are then derived again when opened.
DERIVED_VERSION = 2
OLDEST_SQLITE = (3, 36)  # the first that always has serialize, which staging needs
MAX_WAIT_SECONDS = 600.0
# SQLite cannot be interrupted while it waits, and a writer that waits there keeps new readers out.
# So it is asked to wait only briefly, and the long waits are spent outside it, with no lock.
_BRIEF_WAIT_SECONDS = 0.05
_PAUSE_SECONDS = 0.2
_SILENT_SECONDS = 1.0


class MissingError(DatabaseError):
    """There is no file, or only a blank one."""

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
    """A connection that starts no transaction by itself. ``mode`` is that of SQLite's URIs."""
    status = file_status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise DatabaseError(f"{path} is a folder; name a database file")
    if status and (not stat.S_ISREG(status.st_mode) or status.st_size == 1):
        raise _foreign(path)  # SQLite would take a device, or a single byte, for a blank file
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        return sqlite3.connect(uri, uri=True, timeout=_BRIEF_WAIT_SECONDS, isolation_level=None)
    except sqlite3.Error as error:
        raise explain(error, path) from None


def wait_and_run(
    connection: sqlite3.Connection, statement: str, /, **parameters: object
) -> list[Any]:
    """The rows of a statement that may have to wait for a lock. A long wait is announced."""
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
    """The schema's revision, or None for a blank file. Refuses what this mddb must not touch."""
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
        raise _foreign(path)
    revision = max(str(stamp) for (stamp,) in stamps)
    if revision > REVISION:
        raise too_new(path)
    return revision


def too_new(path: Path) -> DatabaseError:
    return DatabaseError(f"{path} was written by a newer mddb; upgrade mddb, or use another --db")


def explain(error: sqlite3.Error, path: Path) -> DatabaseError:
    """Say what one of SQLite's errors means for the user."""
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_NOTADB":
        return _foreign(path)
    advice = next((text for start, text in _ADVICE.items() if name.startswith(start)), None)
    return DatabaseError(f"{path}: {error}" + (f"; {advice}" if advice else ""))


_ADVICE = {
    "SQLITE_BUSY": "another program is holding it, so try again when that has finished",
    "SQLITE_CANTOPEN": "check that its folder exists, and the permissions of both",
    "SQLITE_CORRUPT": "if it was copied without its -journal file, copy both; else delete it and"
    " run `mddb ingest` again",
    "SQLITE_FULL": "nothing was changed; make room and try again",
    "SQLITE_IOERR": "nothing was changed; check that the disk has room",
    "SQLITE_READONLY_ROLLBACK": "an ingest was cut short, so open it once with leave to write",
    "SQLITE_READONLY": "the file and its folder must both be writable",
}


def _foreign(path: Path) -> DatabaseError:
    return DatabaseError(f"{path} is not an mddb database; name another file with --db")
