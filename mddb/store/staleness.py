"""Tells whether a source is stale: whether reading it again would store something else."""

import os
import sqlite3
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mddb.description.place import stamp_of
from mddb.names import some
from mddb.queries import sql

# Raise it in a release whose readers store something else: older sources are then read again.
FORMAT = 3


class Staleness(NamedTuple):
    """Why a source is stale: the location of each changed file, by its path.

    With no files, the reason is that an older mddb read the source.
    """

    files: dict[str, str]

    def __str__(self) -> str:
        return f"{some(self.files, 2)} changed" if self.files else "an older mddb read it"


class FileChecker:
    """Compares the files of stored sources with those on disk.

    A lookup cannot afford to hash every file, so it trusts one that has kept its stamp.
    """

    def __init__(self, connection: sqlite3.Connection, *, trust_stamps: bool = True) -> None:
        self._connection = connection
        self._trust_stamps = trust_stamps
        self._found: dict[int, Staleness | None] = {}
        self._status = cache(_size_and_stamp)  # the back ends of a tree share many files
        self._hashes: dict[tuple[str, str | None], str] = {}
        self._new_stamps: list[dict[str, object]] = []

    def forget(self) -> None:
        """Have `staleness` look at the files again."""
        self._found.clear()
        self._status.cache_clear()

    def staleness(self, source_id: int) -> Staleness | None:
        """Why a source is stale. A snapshot never is, nor a source from another machine."""
        if source_id not in self._found:
            self._found[source_id] = self._look(source_id)
        return self._found[source_id]

    def was_touched(self, location: str, stamp: str | None) -> bool:
        """Whether a file no longer has its stored stamp, and so may have been edited."""
        try:
            return stamp is None or self._status(location)[1] != stamp
        except OSError:
            return False

    def differing(self, source_id: int) -> dict[str, str] | None:
        """The files that were edited, deleted or added, or None if no file can be found."""
        differing = {}
        found = False
        rows = self._connection.execute(sql("store/files"), {"source": source_id}).fetchall()
        for path, location, size, sha256, stamp in rows:
            try:
                size_now, now = self._status(location)
                trusted = self._trust_stamps and now is not None and now == stamp
                same = size_now == size and (
                    trusted or self._still_holds(source_id, location, now, sha256)
                )
                found = True
            except OSError:
                same = False
            if not same:
                differing[path] = location
        absent = self._connection.execute(sql("store/absent_files"), {"source": source_id})
        differing.update((path, location) for path, location in absent if os.path.isfile(location))
        return differing if found else None

    def save_stamps(self) -> None:
        """Store the stamps of files that were only touched, so that they are hashed just once.

        That only saves time, so a database that is busy or read-only is left alone.
        """
        if not self._new_stamps:
            return
        stamps, self._new_stamps = self._new_stamps, []
        self._connection.execute("PRAGMA query_only = OFF")
        with suppress(sqlite3.OperationalError), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany(sql("store/restamp"), stamps)
        self._connection.execute("PRAGMA query_only = ON")

    def _look(self, source_id: int) -> Staleness | None:
        parameters = {"source": source_id, "format": FORMAT}
        [(name, root, origin, outdated)] = self._connection.execute(sql("store/root"), parameters)
        # Without its tree a source is from elsewhere, even if the same system headers are here.
        if "@" in name or (root is not None and not os.path.isdir(root)):
            return None
        changed = self.differing(source_id)
        if changed or (outdated and origin is not None and os.path.exists(origin)):
            return Staleness(changed or {})
        return None

    def _still_holds(self, source_id: int, location: str, stamp: str | None, sha256: str) -> bool:
        if stamp is None:
            return _sha256(location) == sha256
        if (location, stamp) not in self._hashes:
            self._hashes[location, stamp] = _sha256(location)
        if same := self._hashes[location, stamp] == sha256:
            row = {"source": source_id, "location": location, "sha256": sha256, "stamp": stamp}
            self._new_stamps.append(row)
        return same


def _size_and_stamp(location: str) -> tuple[int, str | None]:
    status = os.stat(location)
    return status.st_size, stamp_of(status)


def _sha256(location: str) -> str:
    import hashlib  # loading OpenSSL would slow every lookup

    with open(location, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
