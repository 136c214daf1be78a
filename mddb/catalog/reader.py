"""Runs the SQL files in queries/ on an open database, and caches results."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple

from mddb.description.place import stored_place
from mddb.queries import sql
from mddb.store.connection import wait_and_run
from mddb.store.staleness import FileChecker

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


_RowFactory = Callable[[sqlite3.Cursor, Any], tuple[Any, ...]]
_row_factories: dict[str, _RowFactory | None] = {}


class Reader:
    """An open database. In the layers below `mddb.Database`, a parameter named ``db`` is a Reader.

    A ``query`` is a path in queries/, without ``.sql``. A column whose name ends in ``where``
    comes back as a `Place`.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.memory: dict[object, Any] = {}
        self.files = FileChecker(connection)
        self._version: int | None = None

    def rows(self, query: str, /, **parameters: object) -> list[Any]:
        return self._execute(query, parameters).fetchall()

    def named(self, query: str, /, **parameters: object) -> Iterator[Any]:
        """An iterator over the rows, each indexable by column name."""
        cursor = self._execute(query, parameters)
        return (sqlite3.Row(cursor, row) for row in cursor)

    def records(
        self, shape: Callable[..., Result], query: str, /, **parameters: object
    ) -> list[Result]:
        """The rows as records whose fields are the query's columns."""
        return [shape(*row) for row in self._execute(query, parameters)]

    def column(self, query: str, /, **parameters: object) -> list[Any]:
        return [row[0] for row in self._execute(query, parameters)]

    def _execute(self, query: str, parameters: dict[str, object]) -> sqlite3.Cursor:
        cursor = self.connection.execute(sql(query), parameters)
        if query not in _row_factories:
            _row_factories[query] = _with_places([name for name, *_ in cursor.description])
        cursor.row_factory = _row_factories[query]
        return cursor

    @contextmanager
    def snapshot(self) -> Iterator["Reader"]:
        """Open a read transaction. The cache is cleared if the database has changed."""
        self.connection.execute("BEGIN")
        try:
            [(version,)] = wait_and_run(self.connection, "PRAGMA data_version")
            if version != self._version:
                self.memory.clear()
                self.files.forget()
                self._version = version
            yield self
        finally:
            self.connection.rollback()
        self.files.save_stamps()


def _with_places(columns: list[str]) -> _RowFactory | None:
    positions = [position for position, name in enumerate(columns) if name.endswith("where")]

    def convert(_: sqlite3.Cursor, row: Any) -> tuple[Any, ...]:
        values = list(row)
        for position in positions:
            values[position] = values[position] and stored_place(values[position])
        return tuple(values)

    return convert if positions else None


class _HasMemory(Protocol):
    memory: dict[object, Any]


Owner = TypeVar("Owner", bound=_HasMemory)


def remembered(function: Callable[[Owner, *Args], Result]) -> Callable[[Owner, *Args], Result]:
    """A decorator that caches a function's results in its first argument's ``memory`` dict.

    That argument is a `Reader`, or an object that is itself cached in a `Reader`. So the results
    are dropped when the database changes.
    """

    @wraps(function)
    def wrapper(owner: Owner, *args: *Args) -> Result:
        key = function, args
        try:
            result: Result = owner.memory[key]
        except KeyError:
            result = owner.memory[key] = function(owner, *args)
        return result

    return wrapper
