"""Databases of the example cores and of real back ends, made once, and of a test's own text."""

import fcntl
import gc
import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from mddb import Database
from tests.commands import ROOT, run_process
from tests.real_input import back_end, llvm_19
from tests.shortcuts import install_lean_llvm_19

gc.set_threshold(100_000, 50, 100)  # as the command does


def ingested(path, *inputs):
    database = Database(path)
    assert [str(result.error) for result in database.ingest(*inputs) if result.error] == []
    return database


@pytest.fixture(scope="session", autouse=True)
def _nothing_outside_the_tests_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_ALLOW_PROTOCOL", "file")
        yield


@pytest.fixture(scope="session", autouse=True)
def _shortcuts(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("llvm-19")
    install_lean_llvm_19(prefix)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
        yield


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


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """`real("gcc/riscv")` is a database of that back end alone. Do not change it.

    Each is ingested once a run, by the first worker to ask. $MDDB_TEST_DATABASES names a folder
    that keeps them between runs; empty it after changing a reader or the schema.
    """
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    folder = Path(os.environ.get("MDDB_TEST_DATABASES") or folder / "real")
    folder.mkdir(parents=True, exist_ok=True)

    @cache
    def database_of(name):
        arguments = back_end(name)
        path = folder / f"{name.replace('/', '-')}.sqlite"
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                result = run_process(path, "ingest", *arguments)
                assert result.returncode == 0, result.stderr
        return databases.enter_context(Database(path))

    with ExitStack() as databases:
        yield database_of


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
