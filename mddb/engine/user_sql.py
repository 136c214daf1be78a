"""``sql``."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from mddb.engine.answer import Answer
from mddb.engine.reader import Reader
from mddb.store.sandbox import run_read_only


def user_sql(
    db: Reader, statement: str, parameters: Mapping[str, object]
) -> Answer[dict[str, Any]]:
    columns, rows = run_read_only(db.connection, statement, parameters)
    # A join often gives two columns one name, and an object would keep only the last.
    seen: Counter[str] = Counter()
    keys = []
    for column in columns:
        keys.append(f"{column}:{seen[column]}" if seen[column] else column)
        seen[column] += 1
    return Answer(keys, (dict(zip(keys, row, strict=True)) for row in rows))
