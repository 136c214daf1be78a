"""Derived rows follow the version of the rules."""

import subprocess
import sys

import pytest

from mddb.errors import DatabaseError
from mddb.loading.ingesting import ingest
from mddb.loading.opening import open_for_reading
from mddb.store import connection
from tests.loading.ports import EXAMPLES
from tests.real_input import llvm_19
from tests.store.sample import assert_sound, contents, select


@pytest.mark.parametrize("compiler", ["gcc", "llvm"])
def test_older_derived_rows_are_rebuilt_to_the_same(database, tree, monkeypatch, compiler):
    tblgen = llvm_19()[0] if compiler == "llvm" else None
    (example,) = ingest(database, [next((EXAMPLES / compiler).iterdir())], tblgen=tblgen)
    ingest(database, [tree])
    before = contents(database, example.source)
    assert before["outcome"]
    monkeypatch.setattr(connection, "DERIVED_VERSION", connection.DERIVED_VERSION + 1)
    open_for_reading(database).close()
    assert select(database, "SELECT DISTINCT derived_version FROM source") == [
        (connection.DERIVED_VERSION,)
    ]
    assert contents(database, example.source) == before
    assert_sound(database)


def test_newer_derived_rows_are_refused(database, tree, monkeypatch):
    ingest(database, [tree])
    before = database.read_bytes()
    monkeypatch.setattr(connection, "DERIVED_VERSION", connection.DERIVED_VERSION - 1)
    for attempt in (lambda: open_for_reading(database), lambda: ingest(database, [tree])):
        with pytest.raises(DatabaseError, match="newer mddb"):
            attempt()
    assert database.read_bytes() == before


def test_opening_imports_nothing_heavy(database, tree):
    ingest(database, [tree])
    program = f"""
import pathlib, sys
from mddb.loading.opening import open_for_reading
open_for_reading(pathlib.Path({str(database)!r}))
print(sys.modules.keys() & {{"sqlalchemy", "alembic", "mddb.schema", "mddb.ingest"}})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
