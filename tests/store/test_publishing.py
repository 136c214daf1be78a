"""A source is copied whole beside the others, and removed whole."""

import pytest

from mddb.errors import DatabaseError
from mddb.schema import metadata
from mddb.store.ownership import owned, remove_source
from mddb.store.staging import publish
from mddb.store.writing import transaction
from tests.store.sample import SAMPLE, assert_sound, contents, image_of, select, store


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "db.sqlite"
    for name in ("first", "second", "third"):
        store(path, name)
    return path


def test_shifted_ids_keep_every_reference(database):
    assert_sound(database)
    assert contents(database, "third") == contents(database, "first")


def test_replacing_a_source_leaves_the_others(database):
    before = contents(database, "second")
    store(database, "second", SAMPLE._replace(patterns=(), port_code=None))
    assert_sound(database)
    assert contents(database, "second")["pattern"] == []
    assert contents(database, "first") == contents(database, "third") == before


def test_removing_every_source_leaves_no_row(database):
    with transaction(database) as connection:
        assert all(remove_source(connection, name) for name in ("second", "third", "first"))
        assert not remove_source(connection, "first")
    for table in metadata.tables:
        assert select(database, f'SELECT * FROM "{table}"') == []


@pytest.mark.parametrize("table", metadata.tables.values(), ids=metadata.tables)
def test_a_sources_rows_are_found_by_index(table, indexed_database):
    deletion = str(table.delete().where(owned(table))).replace(":source", "1")
    steps = [row[3] for row in select(indexed_database, f"EXPLAIN QUERY PLAN {deletion}")]
    assert steps
    assert not [step for step in steps if step.startswith("SCAN")]


@pytest.fixture(scope="module")
def indexed_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("plans") / "db.sqlite"
    store(path, "only")
    return path


def test_a_failure_half_way_changes_nothing(database):
    before = database.read_bytes()
    with pytest.raises(DatabaseError, match="UNIQUE"):
        publish(database, "first", image_of(SAMPLE, "second"))
    assert database.read_bytes() == before


def test_a_failure_creates_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), transaction(tmp_path / "new.sqlite"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for name in ("a.sqlite", "b.sqlite"):
        store(tmp_path / name, "only")
    assert (tmp_path / "a.sqlite").read_bytes() == (tmp_path / "b.sqlite").read_bytes()
