"""Collects the rows of one source, and knows the id of everything that records name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Protocol

from sqlalchemy import Connection, Table

from mddb.records.basics import Place
from mddb.records.description import Description
from mddb.schema.sources import file
from mddb.store.expression_writer import ExpressionWriter
from mddb.store.rows import insert

SOURCE_ID = 1

Row = tuple[object, ...]


class _Named(Protocol):
    @property
    def name(self) -> str: ...


class Batch:
    """Rows for an empty database, where a record's id is its position counted from 1."""

    def __init__(self, connection: Connection, description: Description) -> None:
        self._connection = connection
        self._expressions = ExpressionWriter(connection, SOURCE_ID)
        self.expression = self._expressions.add
        self.rows: defaultdict[Table, list[Row]] = defaultdict(list)
        self.attributes = _ids(description.attributes)
        self.automata = _ids(description.automata)
        self.classes = _ids(description.classes)
        self.instructions = _ids(description.instructions)
        self.models = _ids(description.models)
        self.units = _ids(description.units)
        self._files: dict[str, int] = {}
        for read in dict.fromkeys(description.files):
            self._files.setdefault(read.path, self.add(file, SOURCE_ID, *read))

    def add(self, table: Table, *values: object) -> int:
        """Add a row to a table that has ids, and return its id."""
        rows = self.rows[table]
        rows.append((len(rows) + 1, *values))
        return len(rows)

    def add_list(self, table: Table, owner: int, values: Sequence[object]) -> None:
        """Add rows of owner, position and value."""
        if values:
            self.rows[table].extend(zip(repeat(owner), range(len(values)), values))

    def add_set(self, table: Table, owner: int, values: Sequence[object]) -> None:
        """Add rows of owner and value, each value once."""
        if values:
            self.rows[table].extend(zip(repeat(owner), dict.fromkeys(values)))

    def place(self, place: Place | None) -> tuple[int | None, int | None]:
        if place is None:
            return None, None
        path, line = place
        if path not in self._files:
            self._files[path] = self.add(file, SOURCE_ID, path, None, None, None, None)
        return self._files[path], line

    def flush(self) -> None:
        self._expressions.flush()
        while self.rows:
            insert(self._connection, *self.rows.popitem())


def count(items: tuple[object, ...] | None) -> int | None:
    return None if items is None else len(items)


def _ids(records: Iterable[_Named]) -> dict[str | None, int | None]:
    """Ids by name. No name has no id, and of equal names the first counts."""
    ids: dict[str | None, int | None] = {None: None}
    for key, record in enumerate(records, 1):
        ids.setdefault(record.name, key)
    return ids
