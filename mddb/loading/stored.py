"""Compares what an ingest is asked to do with what the database already holds."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from mddb import __version__
from mddb.ingest.job import Options
from mddb.loading.results import Ingested, details, summary
from mddb.loading.tasks import Task
from mddb.queries import sql
from mddb.store.staleness import changed_files, differing_files


class Stored(NamedTuple):
    """How a stored source was read."""

    id: int
    name: str
    kind: str
    origin: str | None
    options: Options
    mddb_version: str


def stored_sources(connection: sqlite3.Connection) -> dict[str, Stored]:
    stored = {}
    for key, name, kind, origin, tblgen, version in connection.execute(sql("store/origins")):
        options = Options(tuple(map(Path, details(connection, key, "include"))), tblgen)
        stored[name] = Stored(key, name, kind, origin, options, version)
    return stored


def stale_sources(connection: sqlite3.Connection) -> list[Stored]:
    sources = stored_sources(connection).values()
    return [source for source in sources if changed_files(connection, source.id)]


def unchanged(connection: sqlite3.Connection, tasks: list[Task]) -> dict[str, Ingested]:
    """The results, by name, of the tasks that would store exactly what is there."""
    stored = stored_sources(connection)
    return {
        task.name: summary(connection, source.id, task.name, "unchanged")
        for task in tasks
        if (source := stored.get(task.name))
        and source.origin is not None
        and (source.origin, source.options) == (task.origin, task.options)
        and source.mddb_version == __version__
        and differing_files(connection, source.id) == []
    }


def from_elsewhere(connection: sqlite3.Connection, tasks: list[Task]) -> dict[str, str]:
    """A warning, by name, for each task that would replace a source read from another path."""
    stored = stored_sources(connection)
    return {
        task.name: f"replaces the one read from {source.origin}; --name @TAG would keep both"
        for task in tasks
        if (source := stored.get(task.name)) and task.origin and source.origin
        if source.origin != task.origin
    }
