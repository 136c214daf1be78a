"""The database as questions see it: the files in queries/, and a memory of their results."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from mddb.queries import sql
from mddb.store.connection import patiently

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


class Reader:
    """What ``db`` is below `mddb.Database`. A ``query`` is a path in queries/, without ``.sql``."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.memory: dict[object, Any] = {}
        self._version: int | None = None

    def rows(self, query: str, /, **parameters: object) -> list[Any]:
        return self.connection.execute(sql(query), parameters).fetchall()

    def named(self, query: str, /, **parameters: object) -> Iterator[Any]:
        """The rows one at a time, each with its columns by name."""
        cursor = self.connection.execute(sql(query), parameters)
        cursor.row_factory = sqlite3.Row
        return cursor

    def records(
        self, shape: Callable[..., Result], query: str, /, **parameters: object
    ) -> list[Result]:
        """The rows as records whose fields are the query's columns."""
        return [shape(*row) for row in self.connection.execute(sql(query), parameters)]

    def column(self, query: str, /, **parameters: object) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql(query), parameters)]

    @contextmanager
    def snapshot(self) -> Iterator["Reader"]:
        """Hold the database still for one question, and forget what an ingest has outdated."""
        self.connection.execute("BEGIN")
        try:
            [(version,)] = patiently(self.connection, "PRAGMA data_version")
            if version != self._version:
                self.memory.clear()
                self._version = version
            yield self
        finally:
            self.connection.rollback()


def remembered(function: Callable[[Reader, *Args], Result]) -> Callable[[Reader, *Args], Result]:
    """Cache a function of the database until the database changes."""

    @wraps(function)
    def wrapper(db: Reader, *args: *Args) -> Result:
        key = function, args
        try:
            result: Result = db.memory[key]
        except KeyError:
            result = db.memory[key] = function(db, *args)
        return result

    return wrapper
