"""Where the tests find the compilers' own files, and how they skip without them."""

import os
import shutil
from pathlib import Path

import pytest


def missing(reason):
    """Skip, except in CI, which installs everything and so must not."""
    if os.environ.get("MDDB_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def gcc_tree():
    """The folder that holds GCC 12.2's gcc/config."""
    if "MDDB_GCC_TREE" not in os.environ:
        missing("needs GCC 12.2's sources: make test-all, or set MDDB_GCC_TREE")
    return Path(os.environ["MDDB_GCC_TREE"]).resolve()


def llvm_tree():
    """The folder that holds LLVM 19.1.7's lib/Target."""
    if "MDDB_LLVM_TREE" not in os.environ:
        missing("needs LLVM 19.1.7's sources: set MDDB_LLVM_TREE to its llvm folder")
    return Path(os.environ["MDDB_LLVM_TREE"]).resolve()


def other_tree(release):
    """The tree of a release that CI does not have: for gcc-16, $MDDB_GCC_16_TREE."""
    variable = f"MDDB_{release.upper().replace('-', '_')}_TREE"
    if variable not in os.environ:
        pytest.skip(f"needs the sources of {release}: set {variable}")
    return Path(os.environ[variable]).resolve()


def back_end(name):
    """The arguments of `mddb ingest` for gcc/riscv, llvm/AArch64 or gcc-16/riscv."""
    release, target = name.split("/")
    usual = {"gcc": gcc_tree, "llvm": llvm_tree}.get(release)
    tree = usual() if usual else other_tree(release)
    if release.startswith("gcc"):
        return [tree / "gcc/config" / target]
    tblgen = os.environ.get("MDDB_TEST_TBLGEN") or program("llvm-tblgen-22", "llvm-22")
    return [tree / "lib/Target" / target, "--tblgen", tblgen]


def program(name, packages):
    path = shutil.which(name)
    if path is None:
        missing(f"needs {name}: apt install {packages}")
    return path


def llvm_19():
    """llvm-tblgen 19 and the include folder that goes with it."""
    tblgen = program("llvm-tblgen-19", "llvm-19 llvm-19-dev")
    include = Path(tblgen).resolve().parents[1] / "include"
    if not (include / "llvm/Target/Target.td").exists():
        missing("needs LLVM's include files: apt install llvm-19-dev")
    return tblgen, include
