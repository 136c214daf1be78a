"""Indexes the names of a source for loose terms."""

from collections import defaultdict

from sqlalchemy import Connection, text

from mddb.names import shared_prefix, vocabulary, without_llvm_prefix
from mddb.queries import sql
from mddb.schema.derived import search_key, short_name
from mddb.store.inserting import insert


def derive(connection: Connection, source_id: int) -> None:
    """Fill short_name and search_key."""
    parameters = {"source": source_id}
    groups = defaultdict(list)
    for class_id, name, kind, file_id in connection.execute(text(sql("terms/classes")), parameters):
        groups[file_id if kind == "reservation" else None].append((class_id, name, kind))
    short = []
    for group in groups.values():
        prefix = shared_prefix([name for _, name, _ in group])
        for class_id, name, kind in group:
            rest = name[len(prefix) :] if kind == "reservation" else without_llvm_prefix(name)
            short.append((class_id, rest.lower()))
    insert(connection, short_name, short)

    names = connection.execute(text(sql("terms/names")), parameters).all()
    keys = vocabulary(name for name, whole in names if not whole)
    keys.update(name.lower() for name, whole in names if whole)
    keys.update(name for _, name in short)
    insert(connection, search_key, [(source_id, key) for key in sorted(keys)])
