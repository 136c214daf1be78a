"""Creates today's schema in a blank database, several times faster than replaying revisions.

A test holds it equal to what the revisions build.
"""

import sqlite3
from functools import cache
from operator import attrgetter

from sqlalchemy import Column, MetaData, String, Table
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable, ExecutableDDLElement

from mddb.schema import metadata
from mddb.store import connection as files

# Where Alembic looks for the revision when it is time to upgrade.
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def create_schema(raw: sqlite3.Connection) -> None:
    for statement in definitions():
        raw.execute(statement)
    raw.execute(f"PRAGMA application_id = {files.APPLICATION_ID}")
    raw.execute(f"INSERT INTO {_VERSION.name} VALUES (?)", [files.REVISION])


@cache
def definitions() -> list[str]:
    elements: list[ExecutableDDLElement] = []
    for table in (_VERSION, *metadata.tables.values()):
        elements.append(CreateTable(table))
        elements += map(CreateIndex, sorted(table.indexes, key=attrgetter("name")))
    dialect = sqlite.dialect()
    return [str(element.compile(dialect=dialect)) for element in elements]
