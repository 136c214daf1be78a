"""What `mddb ingest` and `mddb drop` print, and their exit status."""

import os
import pty

import pytest
from click.testing import CliRunner

from mddb.cli import mddb
from tests.loading.ports import finish, latencies, start, write, write_port


@pytest.fixture
def run(database):
    def run(*arguments, **options):
        words = ["--db", *map(str, (database, *arguments))]
        result = CliRunner().invoke(mddb, words, catch_exceptions=False, **options)
        assert result.stdout == ""
        return result.exit_code, result.stderr.splitlines()

    return run


def test_one_line_for_a_source(run, tree):
    counts = "1 CPU, 1 class, 1 instruction, 1 pattern"
    assert run("ingest", tree / "gcc/config/one") == (0, [f"gcc/one: loaded, {counts}"])
    assert run("ingest", tree / "gcc/config/one") == (0, [f"gcc/one: unchanged, {counts}"])
    assert run("ingest") == (0, ["no source is stale"])


def test_a_failure_gives_its_line_and_status_2(run, tree):
    write_port(tree, "two", more='(include "none.md")')
    status, lines = run("ingest", tree)
    assert status == 2
    assert lines[0].startswith("gcc/config/two/two.md:6: ")
    assert (lines[1], lines[-1]) == ("gcc/two: failed", "2 loaded, 1 failed")


def test_a_partial_source_on_standard_input_warns(run):
    text = '(define_insn_reservation "a" 1 (eq_attr "type" "load") "elsewhere")\n'
    status, lines = run("ingest", "-", "--name", "mine", input=text)
    assert status == 0
    assert lines[-1].startswith("mine: warning: stdin ")


def test_skipped_lines_are_listed_on_request(run, tmp_path):
    hits = write(tmp_path / "hits.txt", 'a.md:3:(define_cpu_unit "u")\na.md:90:what on earth\n')
    assert run("ingest", hits)[1][-1] == "gcc/hits: skipped 1 line; --verbose lists them"
    assert run("ingest", hits, "-v")[1][-1] == "gcc/hits: skipped a.md:90: what on earth"


def test_drop_takes_a_short_name(run, database, tree):
    run("ingest", tree)
    assert run("drop", "TWO") == (0, ["gcc/two: dropped"])
    assert sorted(latencies(database)) == ["gcc/one", "gcc/three"]


def test_a_terminal_gets_a_progress_bar(database, tree):
    screen, terminal = pty.openpty()
    assert finish(start(database, "ingest", tree, stderr=terminal))[0] == 0
    shown = b""
    while b"3 loaded" not in shown:
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"[##########--------------------] 1/3\r" in shown
