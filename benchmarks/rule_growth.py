"""Times each audit rule on faulty descriptions of two sizes, to show that it grows in step.

    python -m benchmarks.rule_growth [LLVM_TREE]

The GCC port is that of `benchmarks.generated`, with slips. The LLVM target needs the tree's
``include`` folder. Each rule gets a fresh connection, so its time includes all that it loads.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks.generated import write_port
from mddb import Database

SCALES = 1, 10
FAMILIES_PER_SCALE = 300

_TARGET = """include "llvm/Target/Target.td"
let Namespace = "Wide" in def R0 : Register<"r0">;
def GPR : RegisterClass<"Wide", [i32], 32, (add R0)>;
class Op<string text, dag results, list<SchedReadWrite> rw, bit loads> : Instruction {
  let Namespace = "Wide"; let AsmString = text; let SchedRW = rw; let mayLoad = loads;
  let OutOperandList = results; let InOperandList = (ins GPR:$a, GPR:$b); let hasSideEffects = 0;
}
def Model : SchedMachineModel { let CompleteModel = 0; let FullInstRWOverlapCheck = 0; }
def WideInstrInfo : InstrInfo;
def Wide : Target { let InstructionSet = WideInstrInfo; }
def : ProcessorModel<"wide", Model, []>;
let SchedModel = Model in def Unit : ProcResource<2>;
"""
# Each family has a slip for most of the rules.
_FAMILY = """let SchedModel = Model in {
  def W#_3cyc : SchedWriteRes<[Unit]> { let Latency = 3; }
  def W#_5cyc : SchedWriteRes<[Unit]> { let Latency = 5; }
  def W#_2cyc : SchedWriteRes<[Unit]> { let Latency = 1; }
  def W#Spare : SchedWriteRes<[Unit]>;
  def R#Late : SchedReadAdvance<2, [W#_3cyc]>;
}
foreach size = ["B", "H", "W", "X"] in
  def OP#_ # size # rr : Op<"op# $d, $a, $b", (outs GPR:$d), [W#_3cyc, R#Late], 0>;
def OP#_Xrm : Op<"op# $d, $a, [$b]", (outs GPR:$d), [W#_2cyc], 1>;
def LD#_pair : Op<"ld# $d, $e, [$a, $b]", (outs GPR:$d, GPR:$e), [W#_5cyc], 0>;
def BARE#_ : Op<"bare# $d, $a, $b", (outs GPR:$d), [], 0>;
let SchedModel = Model in {
  def : InstRW<[W#_5cyc], (instregex "^OP#_(Brr|Hrr|Wrr|Xrt)$")>;
  def : InstRW<[W#_3cyc], (instrs OP#_Brr)>;
}
"""


def faulty_port(folder: Path, scale: int) -> Path:
    """Some tests ask for the wrong access, some are left out, and some have the wrong type."""
    main = write_port(folder, scale)
    for file in main.parent.glob("x*.md"):
        text = file.read_text(encoding="utf-8").replace('_slow"', '_load"')
        text = _every(10, r'\(eq_attr "memory" "load"\)', '(eq_attr "memory" "none")', text)
        text = _every(10, r' \(eq_attr "mode" "DI,V2DI"\)', "", text)
        text = _every(20, r'(?<=_kind1)[0-9](?="\)\)\n)', "", text)
        file.write_text(text, encoding="utf-8")
    return main


def _every(step: int, pattern: str, replacement: str, text: str) -> str:
    numbers = count(1)
    return re.sub(pattern, lambda found: found[0] if next(numbers) % step else replacement, text)


def faulty_target(tree: Path, folder: Path, scale: int) -> Path:
    target = folder / "lib/Target/Wide"
    target.mkdir(parents=True)
    (folder / "include").symlink_to((tree / "include").resolve())
    families = (re.sub(r"(?<=\w)#", str(n), _FAMILY) for n in range(FAMILIES_PER_SCALE * scale))
    (target / "Wide.td").write_text(_TARGET + "".join(families), encoding="utf-8")
    return target


def measure(compiler: str, write: Callable[[Path, int], Path]) -> Iterator[list[object]]:
    with TemporaryDirectory() as name:
        files = [Path(name, f"{scale}.sqlite") for scale in SCALES]
        for scale, file in zip(SCALES, files, strict=True):
            with Database(file) as database:
                for result in database.ingest(write(Path(name, str(scale)), scale)):
                    if result.error:
                        raise result.error
        for rule in Database().rules():
            if compiler in rule.compilers:
                (small, few), (large, many) = (_timed(file, rule.rule) for file in files)
                yield [compiler, rule.rule, few, many, small, large, large / small]


def _timed(file: Path, rule: str) -> tuple[float, int]:
    with Database(file) as database:
        start = time.process_time()
        findings = len(database.audit(rules=rule))
        return time.process_time() - start, findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("llvm_tree", type=Path, nargs="?", help="the folder that holds include")
    tree = parser.parse_args().llvm_tree
    lines = list(measure("gcc", faulty_port))
    lines += measure("llvm", partial(faulty_target, tree)) if tree else []
    headers = ["for", "rule", "findings", "at 10 times", "CPU s", "at 10 times", "ratio"]
    print(tabulate(lines, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
