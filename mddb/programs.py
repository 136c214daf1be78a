"""Finds the programs that are installed, and says how to install LLVM's."""

import os
import re
import subprocess
from glob import glob
from typing import NamedTuple

# For Apple silicon, Intel Macs and Linux. Homebrew keeps its LLVM off PATH.
_HOMEBREW = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
_VERSION = re.compile(rb"LLVM version ([0-9]{1,4})\.")
_VERSION_SECONDS = 60


class LlvmProgram(NamedTuple):
    """An installed LLVM tool. ``release`` is its major version, or 0 if that is unknown."""

    path: str
    release: int


def installed(name: re.Pattern[str]) -> list[str]:
    """The paths of the programs whose names match, on PATH or in Homebrew's LLVM.

    Links to the same file are listed once. Each folder is listed in reverse order of name.
    """
    found: dict[str, str] = {}
    for folder in filter(None, [*os.get_exec_path(), *_homebrew_folders()]):
        try:
            names = sorted(filter(name.fullmatch, os.listdir(folder)), reverse=True)
        except OSError:
            continue
        for path in (os.path.abspath(os.path.join(folder, each)) for each in names):
            if os.access(path, os.X_OK):
                found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def llvm_programs(tool: str) -> list[LlvmProgram]:
    """Every installed copy of a tool such as llvm-mc, newest first."""
    paths = installed(re.compile(rf"{tool}(?:-?[0-9.]+)?(?:\.exe)?"))
    found = (LlvmProgram(path, llvm_release(path)) for path in paths)
    return sorted(found, key=lambda program: -program.release)


def llvm_release(path: str) -> int:
    """The release that an LLVM tool's ``--version`` names, or 0."""
    try:
        answer = subprocess.run(
            [path, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_VERSION_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return 0
    version = _VERSION.search(answer.stdout)
    return int(version[1]) if version else 0


def how_to_install(release: int, *, includes: bool = False) -> str:
    """The commands that install an LLVM release.

    ``includes`` asks for LLVM's include files too, which only Debian packages separately.
    """
    debian = f"llvm-{release}-dev" if includes else f"llvm-{release}"
    return (
        f"apt install {debian}, brew install llvm@{release}"
        f" or conda install -c conda-forge llvmdev={release}"
    )


def _homebrew_folders() -> list[str]:
    configured = os.environ.get("HOMEBREW_PREFIX")
    return [
        os.path.join(prefix, folder)
        for prefix in ([configured] if configured else _HOMEBREW)
        for folder in sorted(glob("opt/llvm*/bin", root_dir=prefix), reverse=True)
    ]
