"""The revisions build exactly the schema that the metadata describes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from mddb import migrations
from mddb.errors import DatabaseError
from mddb.loading.opening import open_for_reading
from mddb.store import connection
from mddb.store.writing import transaction
from tests.store.sample import contents, select, store


def shape(raw):
    """Each table's columns, keys, indexes and storage, as SQLite itself reports them."""
    tables = raw.execute(
        "SELECT name, sql LIKE '%WITHOUT ROWID%' FROM sqlite_master WHERE type = 'table'"
    )
    questions = (
        "SELECT * FROM pragma_table_info(:t)",
        'SELECT "from", "table", "to", on_delete FROM pragma_foreign_key_list(:t) ORDER BY 1',
        "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = :t ORDER BY 1",
    )
    return {
        name: (without_rowid, [raw.execute(q, {"t": name}).fetchall() for q in questions])
        for name, without_rowid in tables.fetchall()
    }


def test_migrations_make_what_a_new_database_has(tmp_path):
    with transaction(tmp_path / "new"):
        pass
    with create_engine(f"sqlite:///{tmp_path / 'migrated'}").begin() as blank:
        migrations.migrate(blank)
    found = []
    for path in tmp_path / "new", tmp_path / "migrated":
        with closing(sqlite3.connect(path)) as raw:
            found.append((shape(raw), connection.revision_of(raw, path)))
    assert found[0] == found[1]
    assert found[0][0]["outcome"][0]
    assert found[0][1] == connection.REVISION


def test_revisions_are_numbered_up_to_the_one_that_readers_expect():
    scripts = ScriptDirectory.from_config(migrations.configuration())
    numbers = [script.revision for script in scripts.walk_revisions()][::-1]
    assert numbers == [f"{n:04}" for n in range(1, len(numbers) + 1)]
    assert scripts.get_heads() == [connection.REVISION]


@pytest.fixture
def old_database(tmp_path, monkeypatch):
    """A database of today, and an mddb that has one more revision, which runs the given code."""

    def make(upgrade):
        path = tmp_path / "db"
        store(path, "only")
        with closing(sqlite3.connect(path)) as raw, raw:
            raw.execute("UPDATE source SET derived_version = ?", [connection.DERIVED_VERSION])
        scripts = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "scripts")
        monkeypatch.setattr(migrations, "SCRIPT_LOCATION", str(scripts))
        monkeypatch.setattr(connection, "REVISION", f"{int(connection.REVISION) + 1:04}")
        script = command.revision(migrations.configuration(), "Next", rev_id=connection.REVISION)
        file = Path(script.path)
        file.write_text(file.read_text().replace("pass", upgrade))
        return path

    return make


ADD_COLUMN = "op.add_column('source', sa.Column('note', sa.Text))"


def test_an_older_database_is_upgraded_when_opened(old_database):
    path = old_database(ADD_COLUMN)
    before = contents(path, "only")
    with closing(open_for_reading(path)) as reader:
        assert reader.execute("SELECT name, note FROM source").fetchall() == [("only", None)]
    assert select(path, "SELECT * FROM alembic_version") == [(connection.REVISION,)]
    assert contents(path, "only") == before


def test_a_failed_upgrade_changes_nothing(old_database):
    path = old_database(f"{ADD_COLUMN}; op.drop_table('no_such_table')")
    before = path.read_bytes()
    with pytest.raises(DatabaseError, match=r"older mddb.*no_such_table"):
        open_for_reading(path)
    assert path.read_bytes() == before
