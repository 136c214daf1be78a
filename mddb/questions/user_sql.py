"""Runs SQL that a user wrote, with the views of queries/views in place."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from mddb.answer import Answer, Pages
from mddb.catalog.caveats import staleness
from mddb.catalog.reader import Reader
from mddb.catalog.sources import sources
from mddb.queries import sql
from mddb.questions.listings.paging import chunks
from mddb.store.sandbox import run_read_only

VIEWS = ("cpus", "classes", "unit_uses", "forwardings", "instructions", "operands", "outcomes")


def user_sql(db: Reader, statement: str, parameters: Mapping[str, object]) -> Pages[dict[str, Any]]:
    _create_views(db)
    # A statement can read any source.
    notes = [note for source in sources(db) for note in staleness(db, source)]
    with run_read_only(db.connection, statement, parameters) as (columns, rows):
        keys = _distinct(columns)
        pages = chunks(dict(zip(keys, row, strict=True)) for row in rows)
        yield Answer(keys, next(pages, []), notes)
        yield from (Answer(keys, page, notes) for page in pages)


def _distinct(columns: list[str]) -> list[str]:
    """A join often gives two columns one name, and an object would keep only the last."""
    seen: Counter[str] = Counter()
    keys = []
    for column in columns:
        keys.append(f"{column}:{seen[column]}" if seen[column] else column)
        seen[column] += 1
    return keys


def _create_views(db: Reader) -> None:
    """They are temporary, so they can improve from release to release with no migration."""
    db.connection.execute("PRAGMA query_only = OFF")
    try:
        for name in VIEWS:
            db.connection.execute(
                f"CREATE TEMP VIEW IF NOT EXISTS {name} AS {sql(f'views/{name}')}"
            )
    finally:
        db.connection.execute("PRAGMA query_only = ON")
