"""Bulk writes."""

import math
from collections.abc import Iterable

from sqlalchemy import Connection, Table

_VALUES_PER_STATEMENT = 999  # the lowest limit that a build of SQLite is likely to have
# sqlite3 searches for an adapter each time that it binds None or a bool, which takes several
# times as long as storing the value. SQLite stores NaN as NULL.
_QUICK_TO_BIND: dict[object, object] = {None: math.nan, False: 0, True: 1}


def insert(connection: Connection, table: Table, rows: Iterable[tuple[object, ...]]) -> None:
    """Insert tuples that hold every column in order. Tuples are several times faster than dicts."""
    batch = list(rows)
    if not batch:
        return
    width = len(table.c)
    if set(map(len, batch)) != {width}:
        raise ValueError(f"a row for {table.name} does not have its {width} columns")
    step = _VALUES_PER_STATEMENT // width
    whole = len(batch) - len(batch) % step
    for size, start, stop in ((step, 0, whole), (1, whole, len(batch))):
        if chunks := [_values(batch[at : at + size]) for at in range(start, stop, size)]:
            connection.exec_driver_sql(_statement(connection, table, size), chunks)


def _values(rows: list[tuple[object, ...]]) -> tuple[object, ...]:
    given: list[object] = []
    for row in rows:
        given += row
    return tuple(map(_QUICK_TO_BIND.get, given, given))


def _statement(connection: Connection, table: Table, rows: int) -> str:
    row = f"({', '.join('?' * len(table.c))})"
    name = connection.dialect.identifier_preparer.format_table(table)
    # OR FAIL spares SQLite a statement journal; the caller's transaction undoes a failure.
    return f"INSERT OR FAIL INTO {name} VALUES {', '.join([row] * rows)}"
