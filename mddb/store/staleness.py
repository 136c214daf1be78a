"""Tells whether a source is stale, which means that a new ingest would store different rows."""

import os
import sqlite3
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mddb.description.place import stamp_of
from mddb.names import some
from mddb.queries import sql

# Increase this in a release whose readers store different rows. Older sources then become stale.
FORMAT = 3


class Staleness(NamedTuple):
    """The reason why a source is stale.

    ``files`` maps the displayed path of each changed file to its location on disk. If no file
    changed, the reason is that an older mddb read the source.
    """

    files: dict[str, str]

    def __str__(self) -> str:
        return f"{some(self.files, 2)} changed" if self.files else "an older mddb read it"


class FileChecker:
    """Compares the files of stored sources with the files on disk.

    A file's stamp is its times and inode number (see `stamp_of`). Hashing every file is too slow
    for a lookup, so with ``trust_stamps`` a file with the stored size and stamp counts as
    unchanged.
    """

    def __init__(self, connection: sqlite3.Connection, *, trust_stamps: bool = True) -> None:
        self._connection = connection
        self._trust_stamps = trust_stamps
        self._results: dict[int, Staleness | None] = {}
        self._status = cache(_size_and_stamp)  # the back ends of a tree share many files
        self._hashes: dict[tuple[str, str | None], str] = {}
        self._new_stamps: list[dict[str, object]] = []

    def forget(self) -> None:
        """Clear the cached results, so that `staleness` checks the files again."""
        self._results.clear()
        self._status.cache_clear()

    def staleness(self, source_id: int) -> Staleness | None:
        """The reason why a source is stale, or None.

        Snapshots and sources that were read on another machine are never stale.
        """
        if source_id not in self._results:
            self._results[source_id] = self._check(source_id)
        return self._results[source_id]

    def was_touched(self, location: str, stamp: str | None) -> bool:
        """Whether a file no longer has its stored stamp, and so may have been edited."""
        try:
            return stamp is None or self._status(location)[1] != stamp
        except OSError:
            return False

    def differing(self, source_id: int) -> dict[str, str] | None:
        """A map from displayed path to location on disk, for each edited, deleted or added file.

        None if none of the source's files exists.
        """
        differing = {}
        any_exists = False
        rows = self._connection.execute(sql("store/files"), {"source": source_id}).fetchall()
        for path, location, size, sha256, stamp in rows:
            try:
                size_now, stamp_now = self._status(location)
                trusted = self._trust_stamps and stamp_now is not None and stamp_now == stamp
                same = size_now == size and (
                    trusted or self._has_hash(source_id, location, stamp_now, sha256)
                )
                any_exists = True
            except OSError:
                same = False
            if not same:
                differing[path] = location
        absent = self._connection.execute(sql("store/absent_files"), {"source": source_id})
        differing.update((path, location) for path, location in absent if os.path.isfile(location))
        return differing if any_exists else None

    def save_stamps(self) -> None:
        """Store the new stamps of files whose contents are unchanged, to avoid hashing them again.

        This is only an optimisation, so it is skipped if the database is busy or read-only.
        """
        if not self._new_stamps:
            return
        stamps, self._new_stamps = self._new_stamps, []
        self._connection.execute("PRAGMA query_only = OFF")
        with suppress(sqlite3.OperationalError), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany(sql("store/restamp"), stamps)
        self._connection.execute("PRAGMA query_only = ON")

    def _check(self, source_id: int) -> Staleness | None:
        parameters = {"source": source_id, "format": FORMAT}
        [(name, root, origin, outdated)] = self._connection.execute(sql("store/root"), parameters)
        # Skip snapshots, and sources whose root folder is missing. The latter were read on another
        # machine, even if some of their files, such as system headers, also exist here.
        if "@" in name or (root is not None and not os.path.isdir(root)):
            return None
        changed = self.differing(source_id)
        if changed or (outdated and origin is not None and os.path.exists(origin)):
            return Staleness(changed or {})
        return None

    def _has_hash(self, source_id: int, location: str, stamp: str | None, sha256: str) -> bool:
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
