"""The real command, killed, interrupted, short of disk and run twice at once."""

import os
import random
import resource
import select as readiness
import shutil
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from mddb.loading.ingesting import ingest
from mddb.loading.opening import open_for_reading
from tests.loading.ports import EXAMPLES, finish, latencies, start, write, write_port
from tests.store.sample import assert_sound, contents

MANY_INSNS = "".join(
    f'(define_insn "i{n}" [(set (reg:SI 0) (const_int {n}))] "{"A" * 2000}" "nop")\n'
    for n in range(400)
)


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """A database, a port that would replace its source, and that source's rows before and after."""
    folder = tmp_path_factory.mktemp("change")
    port = shutil.copytree(EXAMPLES / "gcc/tern", folder / "tern")
    ingest(folder / "old", [port])
    with (port / "tern.md").open("a") as main:
        main.write(MANY_INSNS)
    ingest(folder / "new", [port])
    return folder / "old", port, [contents(folder / name, "gcc/tern") for name in ("old", "new")]


def wait_for_publishing(process, database):
    journal = Path(f"{database}-journal")
    while process.poll() is None and not journal.exists():
        time.sleep(0.0005)


def state(database):
    open_for_reading(database).close()
    assert_sound(database)
    return contents(database, "gcc/tern")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("seed", range(2))
def test_a_signal_while_publishing_leaves_the_old_source_or_the_new(database, change, number, seed):
    old, port, states = change
    shutil.copy(old, database)
    process = start(database, "ingest", port, preexec_fn=heed_ctrl_c)
    wait_for_publishing(process, database)
    time.sleep(random.Random(seed).uniform(0, 0.05 * seed))
    process.send_signal(number)
    assert "Traceback" not in finish(process)[1]
    assert state(database) in states
    assert ingest(database, [port])[0].error is None
    assert state(database) == states[1]
    assert os.listdir(database.parent) == [database.name]


def heed_ctrl_c():
    """A test run that was started in the background passes on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_killed_first_ingest_can_be_repeated(database, change):
    _, port, states = change
    process = start(database, "ingest", port)
    wait_for_publishing(process, database)
    process.kill()
    finish(process)
    ingest(database, [port])
    assert state(database) == states[1]


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("share", [0.1, 1.1], ids=["for the journal", "for the database"])
def test_no_room(database, change, share):
    old, port, states = change
    shutil.copy(old, database)
    limit = limit_files_to(int(old.stat().st_size * share))
    status, messages = finish(start(database, "ingest", port, preexec_fn=limit))
    assert (status, messages.count("\n")) == (2, 1)
    assert "nothing was changed" in messages
    assert state(database) == states[0]
    assert os.listdir(database.parent) == [database.name]


def test_no_room_for_a_new_database(database, tree):
    assert finish(start(database, "ingest", tree, preexec_fn=limit_files_to(20_000)))[0] == 2
    assert os.listdir(database.parent) == []


def test_ingests_that_create_the_file_at_once_all_succeed(database, tree, tmp_path):
    paths = (tree, tree, write_port(tmp_path / "other", "four", 4))
    processes = [start(database, "ingest", path) for path in paths]
    assert [finish(process)[0] for process in processes] == [0, 0, 0]
    assert latencies(database) == {"gcc/one": 1, "gcc/two": 2, "gcc/three": 3, "gcc/four": 4}
    assert_sound(database)


def test_a_reader_sees_the_old_source_or_the_new_throughout(database, change):
    old, port, states = change
    shutil.copy(old, database)
    counts = set()
    process = start(database, "ingest", port)
    while process.poll() is None:
        with closing(open_for_reading(database)) as reader:
            counts.add(reader.execute("SELECT count(*) FROM instruction").fetchone()[0])
        time.sleep(0.005)
    assert finish(process)[0] == 0
    assert counts
    assert counts <= {len(rows["instruction"]) for rows in states}


@pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere a lone tblgen ends at its next write"
)
@pytest.mark.parametrize("targets", [1, 2], ids=["in process", "in workers"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_no_tblgen_or_worker_is_left(database, tmp_path, number, targets):
    write(tmp_path / "llvm/include/llvm/Target/Target.td", "class Target;\n")
    for name in "AB"[:targets]:
        text = f'include "llvm/Target/Target.td"\ndef {name} : Target;\n'
        write(tmp_path / f"llvm/lib/Target/{name}/{name}.td", text)
    # Each tblgen announces itself on a pipe and hangs; the pipe ends when all of them have.
    os.mkfifo(tmp_path / "alive")
    tblgen = write(
        tmp_path / "slow-tblgen",
        '#!/bin/sh\n[ "$1" = --version ] && exec echo "LLVM version 19.1.7"\n'
        f'exec 3>"{tmp_path}/alive"; printf x >&3; exec sleep 200\n',
    )
    tblgen.chmod(0o755)
    arguments = ("ingest", tmp_path / "llvm", "--tblgen", tblgen, "--jobs", 2)
    process = start(database, *arguments, preexec_fn=heed_ctrl_c)
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)

    def next_byte():
        assert readiness.select([alive], [], [], 60)[0]
        return os.read(alive, 1)

    assert [next_byte() for _ in range(targets)] == [b"x"] * targets
    process.send_signal(number)
    status, messages = finish(process)
    assert (status, messages.strip()) == (-number if number == signal.SIGKILL else 128 + number, "")
    assert next_byte() == b""
    os.close(alive)
    assert os.listdir(database.parent) == []
