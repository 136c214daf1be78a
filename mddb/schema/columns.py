"""Shorthands for the few kinds of column and table that the schema uses."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text
from sqlalchemy.sql.schema import SchemaItem

metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"})


def text(name: str, *, null: bool = False, key: bool = False) -> Column[str]:
    return Column(name, Text, nullable=null, primary_key=key)


def integer(name: str, *, null: bool = False, key: bool = False) -> Column[int]:
    return Column(name, Integer, nullable=null, primary_key=key, autoincrement=False)


def flag(name: str, *, null: bool = False) -> Column[bool]:
    return Column(name, Boolean, nullable=null)


def ref(target: str, role: str = "", *, null: bool = False, key: bool = False) -> Column[int]:
    """A foreign key, called ``ROLE_id`` or else ``TARGET_id``."""
    name = f"{role or target}_id"
    return Column(name, ForeignKey(f"{target}.id"), nullable=null, primary_key=key)


def place(*, null: bool = False) -> tuple[Column[int], Column[int]]:
    return ref("file", null=null), integer("line", null=null)


def by(*columns: str) -> Index:
    return Index(None, *columns)


def entity(name: str, *items: SchemaItem) -> Table:
    """A table with an ``id`` for other tables to refer to. Ids follow the description's order."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *items)


def detail(name: str, *items: SchemaItem) -> Table:
    """A WITHOUT ROWID table, stored in key order. The key starts with the parent row's id."""
    return Table(name, metadata, *items, sqlite_with_rowid=False)
