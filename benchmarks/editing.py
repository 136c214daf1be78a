"""What a model's author does all day: change a latency, ingest, and ask."""

import re
import shutil
from pathlib import Path

from benchmarks.measure import mddb, run

# For each back end, a CPU and the file that models it.
_MODELS = {
    "aarch64": ("cortex-a53", "gcc/config/arm/cortex-a53.md"),
    "arm": ("cortex-a53", "gcc/config/arm/cortex-a53.md"),
    "i386": ("haswell", "gcc/config/i386/haswell.md"),
    "AArch64": ("cortex-a55", "lib/Target/AArch64/AArch64SchedA55.td"),
    "X86": ("haswell", "lib/Target/X86/X86SchedHaswell.td"),
    "RISCV": ("sifive-u74", "lib/Target/RISCV/RISCVSchedSiFive7.td"),
}
_READ = "gcc/config", "gcc/common", "gcc/*.md", "gcc/*.def", "gcc/recog.cc", "include", "lib/Target"
_LATENCY = re.compile(r'(define_insn_reservation "\w+" |\bLatency = )(\d+)')


def edit_ingest_ask(tree: Path, folder: Path, scratch: Path, *options: str) -> float:
    """The seconds from saving a file in a copy of the tree to the new answer."""
    cpu, file = _MODELS[folder.name]
    copy, database = scratch / "edited", scratch / "edited.sqlite"
    for path in (path for pattern in _READ for path in tree.glob(pattern)):
        target = copy / path.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, target)
    run(mddb(database, "ingest", copy / folder.relative_to(tree), *options))
    text = (copy / file).read_text(encoding="utf-8")
    slower = _LATENCY.sub(lambda found: f"{found[1]}{int(found[2]) + 1}", text, count=1)
    (copy / file).write_text(slower, encoding="utf-8")
    steps = ["ingest"], ["query", "latency", "load", "alu", "--cpu", cpu]
    seconds = sum(run(mddb(database, *step)).seconds for step in steps)
    shutil.rmtree(copy)
    database.unlink()
    return seconds
