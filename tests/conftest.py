"""Databases of the example cores, made once, and of descriptions that a test writes."""

import pytest

from mddb import Database
from tests.commands import ROOT
from tests.real_input import llvm_19


def ingested(path, *inputs):
    database = Database(path)
    assert [str(result.error) for result in database.ingest(*inputs) if result.error] == []
    return database


@pytest.fixture(scope="session")
def gcc_tern(tmp_path_factory):
    """examples/gcc/tern. Do not change it."""
    path = tmp_path_factory.mktemp("gcc_tern") / "mddb.sqlite"
    with ingested(path, ROOT / "examples/gcc/tern") as database:
        yield database


@pytest.fixture(scope="session")
def both_terns(tmp_path_factory):
    """examples/gcc/tern and examples/llvm/Tern. Do not change it."""
    llvm_19()
    path = tmp_path_factory.mktemp("both_terns") / "mddb.sqlite"
    with ingested(path, ROOT / "examples/gcc/tern", ROOT / "examples/llvm/Tern") as database:
        yield database


@pytest.fixture
def described(tmp_path):
    """Write a text to a file, ingest it, and return the database."""
    with Database(tmp_path / "described.sqlite") as database:

        def ingest(text, name="port/port.md"):
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
            assert [str(result.error) for result in database.ingest(file) if result.error] == []
            return database

        yield ingest
