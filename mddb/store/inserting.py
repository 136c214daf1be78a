"""Inserts rows and expression trees in bulk."""

import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import cast

from sqlalchemy import Boolean, Column, Connection, Table, func, select

from mddb.description.expr import Expr
from mddb.schema.sources import Layer, expression, expression_argument

_VALUES_PER_STATEMENT = 999  # the lowest limit that a build of SQLite is likely to have
# Substitutes for None and bools that are quicker to bind; SQLite stores NaN as NULL. For None or a
# bool, sqlite3 searches for an adapter, which takes several times as long as storing the value.
_QUICK_TO_BIND: dict[object, object] = {None: math.nan, False: 0, True: 1}


def raw_connection(connection: Connection) -> sqlite3.Connection:
    """The underlying sqlite3 connection. Queries on it see the uncommitted writes."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def insert(connection: Connection, table: Table, rows: Iterable[tuple[object, ...]]) -> None:
    """Insert tuples that hold every column of the table, in its order."""
    if columns := list(zip(*rows, strict=True)):
        insert_columns(connection, table, dict(zip(table.c.keys(), columns, strict=True)))


def insert_columns(
    connection: Connection, table: Table, columns: Mapping[str, Sequence[object]]
) -> None:
    """Insert rows, given as a map from column name to that column's values. Others are null."""
    names = table.c.keys()
    width = len(names)
    values: list[object] = [math.nan] * (width * max(map(len, columns.values())))
    for name, cells in columns.items():
        slow_to_bind = table.c[name].nullable or isinstance(table.c[name].type, Boolean)
        at = names.index(name)
        values[at::width] = map(_QUICK_TO_BIND.get, cells, cells) if slow_to_bind else cells
    step = _VALUES_PER_STATEMENT - _VALUES_PER_STATEMENT % width
    end_of_batches = len(values) - len(values) % step
    for size, start, stop in ((step, 0, end_of_batches), (width, end_of_batches, len(values))):
        if chunks := [tuple(values[at : at + size]) for at in range(start, stop, size)]:
            connection.exec_driver_sql(_statement(connection, table, size // width), chunks)


def first_free_id(connection: Connection, table: Table) -> int:
    return (connection.scalar(select(func.max(table.c.id))) or 0) + 1


def set_column(connection: Connection, column: Column[int], values: Mapping[int, object]) -> None:
    """Update a column from a map of row id to value. Rows that would not change are skipped."""
    name = column.name
    raw_connection(connection).executemany(
        f"UPDATE {column.table.name} SET {name} = ? WHERE id = ? AND {name} IS NOT ?",
        [(value, key, value) for key, value in values.items()],
    )


def _statement(connection: Connection, table: Table, rows: int) -> str:
    row = f"({', '.join('?' * len(table.c))})"
    name = connection.dialect.identifier_preparer.format_table(table)
    # OR FAIL spares SQLite a statement journal; the caller's transaction undoes a failure.
    return f"INSERT OR FAIL INTO {name} VALUES {', '.join([row] * rows)}"


# A `_Node` holds the values of these columns, and then the ids of the expression's arguments.
_NODE_COLUMNS = "op", "name", "value", "mode", "tree_id"
_Node = tuple[str, str | None, str | None, str | None, int | None, tuple[int, ...]]


class ExpressionWriter:
    """Stores expressions so that equal expressions share a row.

    `add` returns an id at once, and `flush` writes the rows. ``stored`` maps the ids of the
    source's existing rows to their expressions, so that those rows are reused.
    """

    def __init__(
        self,
        connection: Connection,
        source_id: int,
        layer: Layer,
        stored: Mapping[int, Expr] | None = None,
    ) -> None:
        self._connection = connection
        self._constant = {"source_id": source_id, "layer": int(layer)}
        self._first = first_free_id(connection, expression)
        self._ids: dict[_Node, int] = {}
        # Keyed by id(), since hashing an Expr walks its whole tree. Each entry keeps its Expr
        # alive, so that Python cannot reuse the id.
        self._seen: dict[int, tuple[int, Expr]] = {}
        for key, expr in (stored or {}).items():
            self._seen[id(expr)] = self._ids.setdefault(self._node(expr), key), expr
        self._stored = len(self._ids)

    def add(self, expr: Expr | None) -> int | None:
        return None if expr is None else self._add(expr)

    def _add(self, expr: Expr) -> int:
        if seen := self._seen.get(id(expr)):
            return seen[0]
        node = self._node(expr)
        key = self._ids.setdefault(node, self._first + len(self._ids) - self._stored)
        self._seen[id(expr)] = key, expr
        return key

    def _node(self, expr: Expr) -> _Node:
        args = tuple(map(self._add, expr.args))
        return expr.op, expr.name, expr.value, expr.mode, self.add(expr.tree), args

    def flush(self) -> None:
        """Write the rows. Call it once, after the last `add`."""
        nodes = list(islice(self._ids.items(), self._stored, None))
        columns: dict[str, Sequence[object]] = {
            name: [node[at] for node, _ in nodes] for at, name in enumerate(_NODE_COLUMNS)
        }
        columns |= {name: [value] * len(nodes) for name, value in self._constant.items()}
        columns["id"] = [key for _, key in nodes]
        insert_columns(self._connection, expression, columns)
        arguments = [(k, position, arg) for n, k in nodes for position, arg in enumerate(n[-1])]
        insert(self._connection, expression_argument, arguments)
