"""Runs a user's read-only SQL statement, with the views of queries/views available."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import Any

from mddb.answer import Answer, Pages
from mddb.catalog.caveats import staleness
from mddb.catalog.entities import load_expression
from mddb.catalog.reader import Reader
from mddb.catalog.sources import sources
from mddb.conditions.text import rtl_text
from mddb.errors import QueryError
from mddb.queries import sql
from mddb.questions.listings import chunks

VIEWS = ("cpus", "classes", "unit_uses", "forwardings", "instructions", "operands", "outcomes")
# The views that are small enough to materialise as tables, and the columns to index in each.
_COPIED = {
    "classes": ("source, model", "name"),
    "forwardings": ("source, model", "producer", "consumer"),
    "unit_uses": ("source, model", "class", "unit"),
}


def user_sql(db: Reader, statement: str, parameters: Mapping[str, object]) -> Pages[dict[str, Any]]:
    _create_views(db, statement)
    # Check every source for staleness, since a statement can read any.
    notes = [note for source in sources(db) for note in staleness(db, source)]
    with run_read_only(db.connection, statement, parameters) as (columns, rows):
        keys = _distinct(columns)
        pages = chunks(dict(zip(keys, row, strict=True)) for row in rows)
        yield Answer(keys, next(pages, []), notes)
        yield from (Answer(keys, page, notes) for page in pages)


def _distinct(columns: list[str]) -> list[str]:
    """The columns' names made unique, since a join often gives two columns one name."""
    seen: Counter[str] = Counter()
    keys = []
    for column in columns:
        keys.append(f"{column}:{seen[column]}" if seen[column] else column)
        seen[column] += 1
    return keys


def _create_views(db: Reader, statement: str) -> None:
    """Create the views. They are temporary, so that they can change without a migration.

    SQLite may evaluate a view again for each row of a subquery. So if the statement has subqueries,
    the small views that it names are materialised as indexed tables.
    """
    words = re.findall(r"\w+", statement.lower())
    run = db.connection.execute
    as_rtl = cache(lambda key: key and rtl_text(load_expression(db, key)))
    db.connection.create_function("rtl_text", 1, as_rtl, deterministic=True)
    earlier = dict(run("SELECT name, type FROM sqlite_temp_master").fetchall())
    run("PRAGMA query_only = OFF")
    try:
        for name in VIEWS:
            if name in earlier:
                run(f"DROP {earlier[name]} temp.{name}")
            copied = name in _COPIED and name in words and words.count("select") > 1
            kind = "TABLE" if copied else "VIEW"
            run(f"CREATE TEMP {kind} {name} AS {sql(f'views/{name}')}")
            for number, columns in enumerate(_COPIED[name] if copied else ()):
                run(f"CREATE INDEX temp.{name}_{number} ON {name} ({columns})")
        run("ANALYZE temp")
    finally:
        run("PRAGMA query_only = ON")


_STEPS_BETWEEN_SIGNAL_CHECKS = 20_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
# The pragmas that are read-only even with an argument, such as the name of a table or index.
_DESCRIBING_PRAGMAS = {
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
}
# The pragmas that are read-only when they have no argument.
_REPORTING_PRAGMAS = {
    "application_id",
    "compile_options",
    "database_list",
    "encoding",
    "freelist_count",
    "function_list",
    "journal_mode",
    "page_count",
    "page_size",
    "user_version",
}
_REFUSAL = "only statements that read are allowed; `mddb ingest` and `mddb drop` change the data"


@contextmanager
def run_read_only(
    connection: sqlite3.Connection, statement: str, parameters: Mapping[str, object]
) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Yield a statement's column names and rows. The rows must be read inside the block."""
    refused = False  # recorded here, since SQLite's error messages for a denial vary

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        nonlocal refused
        harmless = _is_harmless(action, (first or "").lower(), second)
        refused |= not harmless
        return sqlite3.SQLITE_OK if harmless else sqlite3.SQLITE_DENY

    connection.set_authorizer(authorize)
    # Python handles Ctrl-C only while running Python code, so have SQLite call back periodically.
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNAL_CHECKS)
    try:
        with closing(connection.execute(statement, parameters)) as cursor:
            if cursor.description is None:
                raise QueryError("SQL: expected a statement that returns rows, such as SELECT")
            yield [name for name, *_ in cursor.description], cursor
    except (sqlite3.Error, ValueError, OverflowError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None  # sqlite3 swallowed the handler's exception
        raise QueryError(_REFUSAL if refused else f"SQL: {error}") from None
    finally:
        connection.set_progress_handler(None, 0)
        connection.set_authorizer(None)


def _is_harmless(action: int, first: str, second: str | None) -> bool:
    match action:
        case sqlite3.SQLITE_FUNCTION:
            return (second or "").lower() not in _UNSAFE_FUNCTIONS
        case sqlite3.SQLITE_PRAGMA:
            return first in _DESCRIBING_PRAGMAS or (first in _REPORTING_PRAGMAS and second is None)
        case sqlite3.SQLITE_UPDATE:
            # Allow updates of sqlite_master. SQLite asks to authorize one when a function such as
            # json_each is first used, but writes nothing. SQLite itself rejects a real update of
            # that table before calling the authorizer.
            return first == "sqlite_master"
    return action in _READING
