"""Opens the database for questions, first upgrading one that an older mddb wrote."""

import sqlite3
from pathlib import Path

from mddb.errors import DatabaseError
from mddb.loading import deriving
from mddb.queries import sql
from mddb.store.connection import OutdatedError, connect, explain, too_new


def open_for_reading(path: Path) -> sqlite3.Connection:
    """A connection that cannot write, to a database whose schema and derived rows are current."""
    try:
        return _open_current(path)
    except OutdatedError as outdated:
        try:
            _upgrade(path)
        except DatabaseError as error:
            raise DatabaseError(f"{outdated}, which failed: {error}") from None
    return _open_current(path)


def _open_current(path: Path) -> sqlite3.Connection:
    connection = connect(path)
    try:
        rows = connection.execute(sql("store/derived_versions"), {"version": deriving.VERSION})
        versions = [version for _, version in rows]
    except sqlite3.Error as error:
        connection.close()
        raise explain(error, path) from None
    if versions:
        connection.close()
        raise too_new(path) if max(versions) > deriving.VERSION else OutdatedError(path)
    return connection


def _upgrade(path: Path) -> None:
    from mddb.store.writing import transaction

    with transaction(path) as connection:
        parameters = {"version": deriving.VERSION}
        outdated = connection.exec_driver_sql(sql("store/derived_versions"), parameters).all()
        for source_id, _ in outdated:
            deriving.derive(connection, source_id)
