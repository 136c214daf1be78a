"""Opens the database file and tells what it is, with nothing heavier than sqlite3."""

import os
import sqlite3
import stat
from pathlib import Path

from mddb.errors import DatabaseError
from mddb.queries import sql

APPLICATION_ID = int.from_bytes(b"mddb")
REVISION = "0002"  # the newest in migrations/versions; revisions are numbered, so they compare
BUSY_SECONDS = 60.0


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
    if file_status(path) is None:
        raise MissingError(path)
    # Asking for write access lets SQLite roll back what a killed ingest left half done.
    # It falls back to read-only access by itself.
    connection = open_file(path, "rw", BUSY_SECONDS)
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


def open_file(path: Path, mode: str, busy_seconds: float) -> sqlite3.Connection:
    """A connection that starts no transaction by itself. ``mode`` is that of SQLite's URIs."""
    status = file_status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise DatabaseError(f"{path} is a folder; name a database file")
    if status and (not stat.S_ISREG(status.st_mode) or status.st_size == 1):
        raise _foreign(path)  # SQLite would take a device, or a single byte, for a blank file
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        return sqlite3.connect(uri, uri=True, timeout=busy_seconds, isolation_level=None)
    except sqlite3.Error as error:
        raise explain(error, path) from None


def revision_of(connection: sqlite3.Connection, path: Path) -> str | None:
    """The schema's revision, or None for a blank file. Refuses what this mddb must not touch."""
    try:
        application, blank = connection.execute(sql("store/identity")).fetchone()
        if blank and not application:
            return None
        stamp = (
            application == APPLICATION_ID and connection.execute(sql("store/revision")).fetchone()
        )
    except sqlite3.Error as error:
        raise explain(error, path) from None
    if not stamp:
        raise _foreign(path)
    revision = str(stamp[0])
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
    "SQLITE_CORRUPT": "delete it and run `mddb ingest` again",
    "SQLITE_FULL": "nothing was changed; make room and try again",
    "SQLITE_IOERR": "nothing was changed; check that the disk has room",
    "SQLITE_READONLY_ROLLBACK": "an ingest was cut short, so open it once with leave to write",
    "SQLITE_READONLY": "the file and its folder must both be writable",
}


def _foreign(path: Path) -> DatabaseError:
    return DatabaseError(f"{path} is not an mddb database; name another file with --db")
