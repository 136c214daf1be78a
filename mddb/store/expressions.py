"""Reads expressions back from their shared rows."""

import sqlite3
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from mddb.queries import sql
from mddb.records.basics import Expr


def source_expressions(connection: sqlite3.Connection, source_id: int) -> dict[int, Expr]:
    """Every expression of a source, by id. Equal expressions are the same object."""
    return _build(connection.execute(sql("expressions_of_source"), {"source": source_id}))


def expression(connection: sqlite3.Connection, expression_id: int) -> Expr:
    rows = connection.execute(sql("expression_tree"), {"expression": expression_id})
    return _build(rows)[expression_id]


def _build(rows: Iterable[Any]) -> dict[int, Expr]:
    built: dict[int, Expr] = {}
    for (key, op, name, value, mode), group in groupby(rows, itemgetter(0, 1, 2, 3, 4)):
        args = tuple(built[row[5]] for row in group if row[5] is not None)
        built[key] = Expr(op, name, value, mode, args)
    return built
