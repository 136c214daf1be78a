"""Bulk writes."""

import math
from collections.abc import Iterable, Sequence

from sqlalchemy import Boolean, Connection, Table

_VALUES_PER_STATEMENT = 999  # the lowest limit that a build of SQLite is likely to have
# sqlite3 searches for an adapter each time that it binds None or a bool, which takes several
# times as long as storing the value. SQLite stores NaN as NULL.
_QUICK_TO_BIND: dict[object, object] = {None: math.nan, False: 0, True: 1}

_Row = tuple[object, ...]


def insert(connection: Connection, table: Table, rows: Iterable[_Row]) -> None:
    """Insert tuples that hold every column in order. Tuples are several times faster than dicts."""
    batch = list(rows)
    if not batch:
        return
    width = len(table.c)
    if set(map(len, batch)) != {width}:
        raise ValueError(f"a row for {table.name} does not have its {width} columns")
    values = _values(batch)
    for at, column in enumerate(table.c):
        if column.nullable or isinstance(column.type, Boolean):
            given = values[at::width]
            values[at::width] = map(_QUICK_TO_BIND.get, given, given)
    _execute_for_all(connection, f"{_insert_into(connection, table)} VALUES {{}}", values, width)


def copy_owned(connection: Connection, table: Table, pairs: Sequence[tuple[int, int]]) -> None:
    """Give the first of each pair of owners the rows of the second. The owner is column one."""
    owner, *others = map(connection.dialect.identifier_preparer.quote, table.c.keys())
    statement = (
        f"{_insert_into(connection, table)} SELECT pair.column1, {', '.join(others)}"
        f' FROM (VALUES {{}}) AS pair CROSS JOIN "{table.name}" ON {owner} = pair.column2'
    )
    _execute_for_all(connection, statement, _values(pairs), 2)


def _values(rows: Iterable[_Row]) -> list[object]:
    values: list[object] = []
    for row in rows:
        values += row
    return values


def _insert_into(connection: Connection, table: Table) -> str:
    # OR FAIL spares SQLite a statement journal; the caller's transaction undoes a failure.
    return f"INSERT OR FAIL INTO {connection.dialect.identifier_preparer.format_table(table)}"


def _execute_for_all(
    connection: Connection, statement: str, values: list[object], width: int
) -> None:
    """Run a statement with as many rows as fit in the place of its ``{}``, until none is left."""
    row = f"({', '.join('?' * width)})"
    step = _VALUES_PER_STATEMENT - _VALUES_PER_STATEMENT % width
    whole = len(values) - len(values) % step
    for size, start, stop in ((step, 0, whole), (width, whole, len(values))):
        if chunks := [tuple(values[at : at + size]) for at in range(start, stop, size)]:
            connection.exec_driver_sql(statement.format(", ".join([row] * (size // width))), chunks)
