"""Spares hundreds of tests the time that tblgen spends on the intrinsics of other targets."""

import shlex
import shutil
from pathlib import Path


def install_lean_llvm_19(prefix):
    """Install LLVM 19 again, but without the intrinsics of its own targets.

    Target.td includes them all. They are nine tenths of a small target's records.
    """
    if not (tblgen := shutil.which("llvm-tblgen-19")):
        return
    include = Path(tblgen).resolve().parents[1] / "include"
    for file in (*(include / "llvm").rglob("*.td"), include / "llvm/Support/TargetOpcodes.def"):
        copy = prefix / "include" / file.relative_to(include)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"" if file.match("IR/Intrinsics?*.td") else file.read_bytes())
    program = prefix / "bin/llvm-tblgen-19"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(tblgen)} "$@"\n')
    program.chmod(0o755)
