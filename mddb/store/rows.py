"""Bulk writes."""

from collections.abc import Iterable

from sqlalchemy import Connection, Table


def insert(connection: Connection, table: Table, rows: Iterable[tuple[object, ...]]) -> None:
    """Insert tuples that hold every column in order. Tuples are several times faster than dicts."""
    if batch := list(rows):
        connection.exec_driver_sql(str(table.insert().compile(connection)), batch)
