"""What opens for reading, and what is refused and left alone."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from mddb.errors import DatabaseError
from mddb.store.connection import connect
from tests.store.sample import select, store


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "db.sqlite"
    store(path, "only")
    return path


def names(path):
    with closing(connect(path)) as connection:
        return connection.execute("SELECT name FROM source").fetchall()


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def assert_refused_untouched(path, message):
    def folder():
        return {file: file.read_bytes() for file in path.parent.iterdir()}

    before = folder()
    for attempt in (lambda: connect(path), lambda: store(path, "new")):
        with pytest.raises(DatabaseError, match=message):
            attempt()
        assert folder() == before


def test_a_missing_file_is_not_created(tmp_path):
    with pytest.raises(DatabaseError, match="run `mddb ingest"):
        connect(tmp_path / "none.sqlite")
    assert list(tmp_path.iterdir()) == []


def test_a_blank_file_is_no_database_yet(tmp_path):
    path = tmp_path / "blank"
    path.touch()
    with pytest.raises(DatabaseError, match="run `mddb ingest"):
        connect(path)
    store(path, "only")
    assert names(path) == [("only",)]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(DatabaseError, match="is a folder"):
        connect(tmp_path)


@pytest.mark.parametrize("text", ["x", "notes\n", "some notes\n" * 500], ids=len)
def test_a_text_file_is_refused(tmp_path, text):
    (tmp_path / "notes").write_text(text)
    assert_refused_untouched(tmp_path / "notes", "not an mddb database")


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE source (name)",
        "PRAGMA journal_mode = WAL; CREATE TABLE t (x)",
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0001')",
    ],
)
def test_another_programs_database_is_refused(tmp_path, script):
    run_sql(tmp_path / "other", script)
    assert_refused_untouched(tmp_path / "other", "not an mddb database")


def test_a_newer_revision_is_refused(database):
    run_sql(database, "UPDATE alembic_version SET version_num = '9999'")
    assert_refused_untouched(database, "newer mddb")


def test_a_truncated_file_is_explained(database):
    os.truncate(database, 10_000)
    assert_refused_untouched(database, "delete it")


@pytest.mark.parametrize(
    "name", ["a b", "a?mode=memory", "a#b", "a%20b", ":memory:", "file:a", "é"]
)
def test_awkward_file_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    store(type(tmp_path)(name), "only")
    assert os.listdir() == [name]
    assert names(type(tmp_path)(name)) == [("only",)]


def test_the_connection_cannot_write(database):
    with closing(connect(database)) as connection, pytest.raises(sqlite3.OperationalError):
        connection.execute("DELETE FROM source")


def test_a_read_only_copy_in_a_read_only_folder(database, tmp_path):
    folder = tmp_path / "shelf"
    folder.mkdir()
    shutil.copy(database, folder)
    (folder / database.name).chmod(0o444)
    folder.chmod(0o555)
    # Permissions do not bind root, so the reader gives that up once it has imported everything.
    program = f"""
import os, pathlib
from mddb.store.connection import connect
connect(pathlib.Path({str(database)!r}))
if os.getuid() == 0:
    os.chroot({str(folder)!r}); os.chdir("/"); os.setuid(65534)
print(connect(pathlib.Path("db.sqlite")).execute("SELECT name FROM source").fetchall())
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)
    assert output == "[('only',)]\n"
    assert os.listdir(folder) == [database.name]


def test_a_hot_journal_is_rolled_back(database):
    before = database.read_bytes()
    program = f"""
import os, sqlite3
connection = sqlite3.connect({str(database)!r})
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE source SET name = 'torn', root = zeroblob(5000000)")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert database.read_bytes() != before
    assert names(database) == [("only",)]
    assert database.read_bytes() == before


def test_reader_and_writer_wait_for_a_writer(database):
    for action in (lambda: names(database), lambda: store(database, "later")):
        with closing(sqlite3.connect(database, check_same_thread=False)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            release = threading.Timer(0.3, writer.commit)
            release.start()
            action()
            assert not writer.in_transaction
            release.join()
    assert select(database, "SELECT count(*) FROM source") == [(2,)]
