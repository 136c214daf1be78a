"""What release 0.1.0 wrote still opens, and what was written against it still runs."""

import hashlib
import json
import lzma
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mddb import Database, QueryError
from mddb.catalog.reader import Reader
from mddb.catalog.sources import sources
from tests.commands import ROOT, run
from tests.release.surface import REQUIRED, facts

RELEASE = Path(__file__).parent / "0.1.0"
ANSWERS = json.loads(lzma.decompress((RELEASE / "answers.json.xz").read_bytes()))

# These commands may find more than they did, in other words, but nothing less.
IDENTIFYING_KEYS = {
    "audit": ("source", "rule", "subject"),
    "diff": ("change", "kind", "subject", "field", "old", "new"),
}
# A command whose released answer was wrong, and why. An entry that no longer applies fails.
CORRECTED = {}
# What the release did not report: gaps that only a CPU's features show, and new kinds of slip.
NEW_SINCE_RELEASE = {
    "gcc/i386": "^uncovered-instruction (gaps where|type=(fisttp|fpspc|frndint|sse4arg))",
    "llvm/AArch64": "^uncovered-instruction .*(Falkor|Oryon|WriteAtomic)|advance on the wrong use"
    "|missing read|^missing-memory-flag (STGM|GCSSTR)",
}


def unpack(path):
    path.write_bytes(lzma.decompress((RELEASE / "database.xz").read_bytes()))
    return path


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    with Database(unpack(tmp_path_factory.mktemp("release") / "mddb.sqlite")) as database:
        database.sources()
        yield database


def without_additions(value, released):
    """A value, less the keys that its objects have gained."""
    if isinstance(value, dict) and isinstance(released, dict):
        return {k: without_additions(value[k], released[k]) for k in released if k in value}
    if isinstance(value, list) and isinstance(released, list) and len(value) == len(released):
        return list(map(without_additions, value, released))
    return value


def difference(command, reply):
    """The first released row that the reply lacks, with what stands in its place."""
    if "error" in reply:
        return reply
    released, rows = ANSWERS[command], reply["rows"]
    if keys := IDENTIFYING_KEYS.get(command.split()[0]):
        found = [[row[key] for key in keys] for row in rows if row.keys() >= released[0].keys()]
        return next((row for row in released if [row[key] for key in keys] not in found), None)
    if len(rows) != len(released):
        return f"{len(rows)} rows, not {len(released)}"
    for old, new in zip(released, without_additions(rows, released), strict=True):
        if old != new:
            return {
                key: (old[key], new.get(key)) for key in old if (key, old[key]) not in new.items()
            }
    return None


def test_a_migrated_database_gives_the_released_answers(migrated):
    replies = run(migrated.path, "batch", stdin="\n".join(ANSWERS)).stdout.splitlines()
    pairs = zip(ANSWERS, map(json.loads, replies), strict=True)
    different = {
        command: found for command, reply in pairs if (found := difference(command, reply))
    }
    unexpected = [f"{c}: {found}" for c, found in different.items() if c not in CORRECTED]
    assert not unexpected, "\n".join([f"{len(unexpected)} differ", *unexpected[:15]])
    assert different.keys() == CORRECTED.keys()


def test_a_migrated_database_is_whole(migrated, tmp_path):
    """Every table has as many rows as before, and every reference leads somewhere."""
    with closing(sqlite3.connect(unpack(tmp_path / "released"))) as released:
        tables = released.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in tables:
            count = f'SELECT count(*) AS n FROM main."{table}"'
            assert migrated.sql(count)[0]["n"] >= released.execute(count).fetchone()[0], table
    assert migrated.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert migrated.sql("PRAGMA foreign_key_check") == []


def test_a_question_that_needs_new_data_says_ingest_again(migrated):
    with closing(sqlite3.connect(migrated.path)) as connection:
        for source in sources(Reader(connection)):
            with pytest.raises(QueryError, match="ingest again"):
                source.require_format(2, "assembly")


def test_a_migrated_database_takes_new_sources_and_drops_old_ones(tmp_path):
    with Database(unpack(tmp_path / "mddb.sqlite")) as database:
        assert [result.status for result in database.ingest(ROOT / "examples/gcc/tern")] == [
            "loaded"
        ]
        database.drop("llvm/Tern")
        assert database.sql("PRAGMA foreign_key_check") == []
        assert [row.latency for row in database.latency("tern1_mul")] == [4]


def test_a_released_baseline_accepts_its_findings(migrated):
    entries = json.loads((RELEASE / "baseline.json").read_text())["findings"]
    asked = {"source": "gcc/tern@slips", "rules": [entry["rule"] for entry in entries]}
    assert len(migrated.audit(**asked)) == len(entries) > 1
    assert migrated.audit(**asked, baseline=RELEASE / "baseline.json") == []


@pytest.mark.parametrize("source", NEW_SINCE_RELEASE)
def test_a_released_baseline_of_a_real_back_end_leaves_only_new_kinds(real, tmp_path, source):
    """The release's ``audit --write-baseline`` wrote it, for GCC 12.2 and LLVM 19.1.7."""
    file = tmp_path / "baseline.json"
    file.write_bytes(lzma.decompress((RELEASE / "real-baseline.json.xz").read_bytes()))
    left = [f"{row.rule} {row.subject}" for row in real(source).audit(baseline=file)]
    assert [each for each in left if not re.search(NEW_SINCE_RELEASE[source], each)] == []


def test_the_released_surface_is_all_there(migrated):
    released = set((RELEASE / "surface.txt").read_text().splitlines())
    today = set(facts(migrated))
    assert sorted(fact for fact in released - today if not fact.endswith(REQUIRED)) == []
    demands = (fact for fact in today - released if fact.endswith(REQUIRED))
    assert sorted(fact for fact in demands if fact.partition(":")[0] in released) == []


def test_the_released_revision_is_frozen():
    [file] = (ROOT / "migrations/versions").glob("r0001*.py")
    digest = hashlib.sha256(file.read_text().encode()).hexdigest()
    assert digest == "d2441c345db4850c76fd49b7e95de9f731d93b46782236a5280634961623ca99"
