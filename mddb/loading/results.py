"""The result that an ingest reports for each source."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from mddb.answer import Note
from mddb.errors import InputError, MddbError
from mddb.names import near
from mddb.queries import sql

Status = Literal["loaded", "unchanged", "failed"]


class Ingested(NamedTuple):
    """The result of ingesting one source, or a failure for a path with no source in it.

    ``skipped`` holds the lines of an excerpt that were not understood, as ``path:line: text``.
    ``forwardings`` counts ``define_bypass`` forms and read advances.
    All the counts are None after a failure.
    """

    source: str
    status: Status
    error: MddbError | None = None
    warnings: tuple[Note, ...] = ()
    skipped: tuple[str, ...] = ()
    cpus: int | None = None
    classes: int | None = None
    forwardings: int | None = None
    instructions: int | None = None
    patterns: int | None = None


def failure(source: str, error: MddbError) -> Ingested:
    return Ingested(source, "failed", error)


def no_such_target(path: str, targets: Collection[str], known: Iterable[str]) -> InputError:
    names = sorted(known)
    hint = near(min(targets), names) or f"; it has {', '.join(names)}"
    return InputError(path, None, f"has no back end called {' or '.join(sorted(targets))}{hint}")


def stored_result(
    connection: sqlite3.Connection, source_id: int, name: str, status: Status
) -> Ingested:
    counts = connection.execute(sql("store/counts"), {"source": source_id}).fetchone()
    notes = connection.execute(sql("store/warnings"), {"source": source_id})
    warnings = tuple(Note(text, "caveat" if is_tally else "warning") for text, is_tally in notes)
    skipped = details(connection, source_id, "skipped")
    return Ingested(name, status, None, warnings, skipped, *counts)


def details(connection: sqlite3.Connection, source_id: int, kind: str) -> tuple[str, ...]:
    """The values of a source's ``source_detail`` rows of one kind, such as ``warning``."""
    rows = connection.execute(sql("store/details"), {"source": source_id, "kind": kind})
    return tuple(value for (value,) in rows)
