"""Choosing and running llvm-tblgen, with shell scripts in its place."""

import os
import subprocess
import sys

import pytest

from mddb.errors import ToolError
from mddb.ingest.job import ReadOptions
from mddb.ingest.llvm.tablegen.tblgen import evaluate, running, setups

SLEEP = [sys.executable, "-c", "import time; time.sleep(600)"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    (tmp_path / "path").mkdir()
    (tmp_path / "Toy.td").write_text("")
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("HOMEBREW_PREFIX", str(tmp_path / "brew"))

    def install(name, version, includes=True, action="exit 3"):
        prefix = tmp_path / f"llvm-{version}"
        program = prefix / "bin/llvm-tblgen"
        program.parent.mkdir(parents=True)
        answer = f'[ "$1" = --version ] && echo "LLVM version {version}.1.0" && exit'
        program.write_text(f"#!/bin/sh\n{answer}\n{action}\n")
        program.chmod(0o755)
        (tmp_path / "path" / name).symlink_to(program)
        if includes:
            (prefix / "include/llvm/Target").mkdir(parents=True)
            (prefix / "include/llvm/Target/Target.td").touch()

    return install


def choices(folder, **options):
    found = setups(folder / "Toy.td", ReadOptions(**options))
    return [
        (setup.tblgen.version, each.parent.name)
        for setup in found
        for each in setup.folders
        if each.name == "include"
    ]


def test_the_newest_tblgen_takes_the_newest_includes_that_it_can_read(install, tmp_path):
    install("llvm-tblgen", 14)
    install("llvm-tblgen-19", 19)
    install("llvm-tblgen-22", 22, includes=False)
    assert choices(tmp_path) == [(22, "llvm-19"), (22, "llvm-14")]
    assert choices(tmp_path, tblgen="llvm-tblgen") == [(14, "llvm-14")]
    given = (tmp_path / "llvm-14/include",)
    assert choices(tmp_path, include_dirs=given) == [(n, "llvm-14") for n in (22, 19, 14)]


def test_homebrew_keeps_llvm_off_the_path(install, tmp_path):
    install("llvm-tblgen", 14)
    install("unlisted", 19)
    (tmp_path / "brew/opt").mkdir(parents=True)
    for formula in ("llvm", "llvm@19"):
        (tmp_path / "brew/opt" / formula).symlink_to(tmp_path / "llvm-19")
    assert choices(tmp_path) == [(19, "llvm-19"), (19, "llvm-14")]


@pytest.mark.parametrize(
    ("version", "tblgen", "message"),
    [
        (None, None, "none is on PATH.*apt install llvm-22, brew install llvm@22 or conda"),
        (10, None, "llvm-tblgen 10 is too old.*apt install"),
        (19, None, "apt install llvm-19-dev"),
        (19, "absent", "--tblgen absent: there is no such program"),
    ],
)
def test_messages_say_what_to_install(install, tmp_path, version, tblgen, message):
    if version:
        install("llvm-tblgen", version, includes=False)
    with pytest.raises(ToolError, match=message):
        choices(tmp_path, tblgen=tblgen)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("echo out of memory >&2; exit 3", "ended with status 3 on Toy.td: out of memory"),
        ("kill -9 $$", "killed by signal 9"),
        ("echo DETAILED RECORDS; kill -9 $$", "killed by signal 9"),
    ],
)
def test_a_tblgen_that_dies_is_reported(install, tmp_path, action, message):
    install("llvm-tblgen", 19, action=action)
    with pytest.raises(ToolError, match=message):
        evaluate(tmp_path / "Toy.td", ReadOptions())


def test_an_interrupt_ends_the_child(tmp_path):
    with pytest.raises(KeyboardInterrupt), running(SLEEP, tmp_path, None) as child:
        raise KeyboardInterrupt
    assert child.returncode == -9


@pytest.mark.skipif(sys.platform != "linux", reason="needs prctl")
def test_the_child_dies_with_a_killed_parent():
    script = (
        "import os\nfrom mddb.ingest.llvm.tablegen.tblgen import running\n"
        f"with running({SLEEP!r}, {os.curdir!r}, None):\n    os.kill(os.getpid(), 9)"
    )
    # The child inherits standard error, so that pipe ends only when the child does.
    parent = subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, timeout=60)
    assert (parent.returncode, parent.stderr) == (-9, b"")
