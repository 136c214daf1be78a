"""Times the work of a model's author: taking a snapshot, and asking after an edit."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Result, mddb, run

# For each back end, a CPU and the file that models it.
_MODELS = {
    "aarch64": ("cortex-a53", "../arm/cortex-a53.md"),
    "arm": ("cortex-a53", "cortex-a53.md"),
    "i386": ("haswell", "haswell.md"),
    "riscv": ("sifive-7-series", "sifive-7.md"),
    "AArch64": ("cortex-a55", "AArch64SchedA55.td"),
    "X86": ("haswell", "X86SchedHaswell.td"),
    "RISCV": ("sifive-u74", "RISCVSchedSiFive7.td"),
}
# The most that a question after an edit should take, as a share of a full ingest.
_GOALS = {"riscv": 0.12, "aarch64": 0.25, "AArch64": 0.6}
_SNAPSHOT_GOAL = 0.3
_SHARED = "gcc/config/arm", "gcc/common", "gcc/*.md", "gcc/*.def", "gcc/recog.cc", "include"
_LATENCY = re.compile(r'(define_insn_reservation "\w+" |\bLatency = )(\d+)')
_FIRST_TYPE = re.compile(r'(define_insn_reservation [^;]*?eq_attr "type" ")\w+,')
_INSTRW = re.compile(r"(?m)^def : InstRW<.*;$")


def copy_tree(tree: Path, folder: Path, copy: Path) -> Path:
    """Copy what reading one back end of a tree takes, and return the back end's new folder."""
    for path in {folder, *(path for pattern in _SHARED for path in tree.glob(pattern))}:
        target = copy / path.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, target)
    return copy / folder.relative_to(tree)


def editing(tree: Path, folder: Path, scratch: Path, *options: str) -> Iterator[Result]:
    """Time each step in a copy of the back end, against a full ingest of that copy."""
    name, (cpu, file) = folder.name, _MODELS[folder.name]
    copy, database = copy_tree(tree, folder, scratch / "edited"), scratch / "edited.sqlite"
    full = run(mddb(database, "ingest", copy, *options)).seconds
    seconds = run(mddb(database, "ingest", copy, *options, "--name", "@before")).seconds
    yield Result(f"snapshot {name} / its ingest", "s", seconds, full, _SNAPSHOT_GOAL)

    def ask_after(edited: str) -> float:
        (copy / file).write_text(edited, encoding="utf-8")
        return run(mddb(database, "query", "latency", "load", "alu", "--cpu", cpu)).seconds

    text = (copy / file).read_text(encoding="utf-8")
    seconds = ask_after(_LATENCY.sub(lambda found: f"{found[1]}{int(found[2]) + 1}", text, count=1))
    goal = _GOALS.get(name, 1.0)
    yield Result(f"edit a latency and ask, {name} / its ingest", "s", seconds, full, goal)
    seconds = ask_after(_with_another_class(text))
    yield Result(f"edit a class and ask, {name} / its ingest", "s", seconds, full, goal)
    shutil.rmtree(scratch / "edited")
    database.unlink()


def _with_another_class(text: str) -> str:
    """The text without its first InstRW, or with a narrower condition and a new reservation."""
    if _INSTRW.search(text):
        return _INSTRW.sub("", text, count=1)
    text = _FIRST_TYPE.sub(r"\1", text, count=1)
    return f'{text}(define_insn_reservation "extra" 9 (const_int 1) "nothing")\n'
