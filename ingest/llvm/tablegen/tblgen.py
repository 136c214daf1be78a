"""Finds an llvm-tblgen that can read a target, runs it, and converts its diagnostics to errors."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, cast

from mddb.errors import InputError, MddbError, ToolError
from mddb.ingest.job import ReadOptions
from mddb.ingest.llvm.tablegen.dump import parse_dump
from mddb.ingest.llvm.tablegen.includes import (
    TARGET_TD,
    FileLocator,
    TdFile,
    look_up,
    read_files,
    redirect_includes,
    tree_of,
)
from mddb.ingest.llvm.tablegen.records import Records
from mddb.ingest.text import decoding
from mddb.programs import how_to_install, llvm_programs, llvm_release

OLDEST_VERSION = 12  # the first with --print-detailed-records
HOW_TO_INSTALL = how_to_install(22)  # LLVM 22's tblgen reads the widest range of releases


class Tblgen(NamedTuple):
    program: str
    version: int

    def __str__(self) -> str:
        return f"llvm-tblgen {self.version}"

    @property
    def include_folder(self) -> Path | None:
        """The folder of the include files that were installed with this tblgen."""
        folder = Path(self.program).resolve().parent.parent / "include"
        return folder if os.path.isfile(folder / TARGET_TD) else None


class Setup(NamedTuple):
    """A tblgen, and the include folders to run it with.

    ``includes_of`` is the installed tblgen whose include files are used, if the target has none.
    """

    tblgen: Tblgen
    folders: tuple[Path, ...]
    includes_of: Tblgen | None = None


def setups(main: Path, options: ReadOptions) -> list[Setup]:
    """The ways to run tblgen on a target, best first.

    The newest tblgen comes first: it gives the best line numbers and reads most older sources,
    though it may reject old syntax. A target outside a tree does not say which release's include
    files it needs, so the files of each installed release are tried.
    """
    programs = [_named(options.tblgen)] if options.tblgen else installed()
    tblgens = _new_enough(programs)
    folders = (*user_folders(options), main.parent)
    if tree := tree_of(main):
        folders += (tree / "include", tree / "lib/Target")
    if look_up(TARGET_TD, folders):
        return [Setup(tblgen, folders) for tblgen in tblgens]
    best = tblgens[0]
    releases = [best, *installed()] if options.tblgen else tblgens
    includes = {
        folder: release
        for release in releases
        if release.version <= best.version and (folder := release.include_folder)
    }
    if not includes:
        raise ToolError(
            f"{main.name} is not in an LLVM tree, and no {TARGET_TD} is installed for {best}: "
            f"install it ({how_to_install(best.version, includes=True)}), "
            "or give an include folder with -I"
        )
    return [Setup(best, (*folders, include), release) for include, release in includes.items()]


def user_folders(options: ReadOptions) -> list[Path]:
    return [Path(os.path.abspath(folder)) for folder in options.include_dirs]


def installed() -> list[Tblgen]:
    """Every llvm-tblgen that runs, newest first."""
    return [Tblgen(*found) for found in llvm_programs("llvm-tblgen") if found.release]


def _named(name: str) -> Tblgen:
    program = shutil.which(name)
    if program is None:
        raise ToolError(f"--tblgen {name}: there is no such program ({HOW_TO_INSTALL})")
    tblgen = Tblgen(os.path.abspath(program), llvm_release(program))
    if not tblgen.version:
        raise ToolError(f"--tblgen {name}: it is not llvm-tblgen; --version names no LLVM version")
    return tblgen


def _new_enough(tblgens: list[Tblgen]) -> list[Tblgen]:
    if not tblgens:
        raise ToolError(
            f"reading .td files needs llvm-tblgen, and none is on PATH: install it "
            f"({HOW_TO_INSTALL}), or name one with --tblgen"
        )
    if tblgens[0].version < OLDEST_VERSION:
        raise ToolError(
            f"{tblgens[0]} is too old: mddb needs version {OLDEST_VERSION} or later "
            f"({HOW_TO_INSTALL})"
        )
    return [tblgen for tblgen in tblgens if tblgen.version >= OLDEST_VERSION]


_MAX_ERROR_BYTES = 2**16
_DIAGNOSTIC = re.compile(r"^(.+?):([0-9]{1,9}):[0-9]+: (error|note): (.*)", re.MULTILINE)
_NEWER_SYNTAX = re.compile(r"unknown operator|expected ", re.IGNORECASE)

_Meanwhile = Callable[[Sequence[TdFile]], object]
_PR_SET_PDEATHSIG = 1
_PIPE_BYTES = 2**20


class Evaluation(NamedTuple):
    """A target's records, with the files and include folders that tblgen read them from."""

    records: Records
    files: Sequence[TdFile]
    folders: Sequence[Path]
    warnings: tuple[str, ...] = ()


class _RejectedError(Exception):
    """tblgen rejected the sources. Another setup may accept them."""

    def __init__(self, error: MddbError, files: Sequence[TdFile]) -> None:
        super().__init__(error, files)
        self.error = error
        self.files = files


def evaluate(
    main: Path, options: ReadOptions, meanwhile: _Meanwhile = lambda _: None, lazy: bool = False
) -> Evaluation:
    """The target's records, from the first `Setup` with which tblgen succeeds.

    If all setups fail, the first error is raised. ``meanwhile`` is called with the target's files
    while tblgen runs. ``lazy`` is passed to `parse_dump`.
    """
    errors: list[MddbError] = []
    for setup in setups(main, options):
        try:
            evaluation = _evaluate_with(setup, main, meanwhile, lazy)
        except _RejectedError as rejection:
            errors.append(rejection.error)
            continue
        if not errors:
            return evaluation
        includes = next(folder for folder in setup.folders if (folder / TARGET_TD).is_file())
        warning = (
            f"read with {setup.tblgen} and {includes}, as the newest release fails: {errors[0]}"
        )
        return evaluation._replace(warnings=(*evaluation.warnings, warning))
    raise errors[0]


def _evaluate_with(setup: Setup, main: Path, meanwhile: _Meanwhile, lazy: bool) -> Evaluation:
    def get_files() -> Sequence[TdFile]:
        files = read_files(main, setup.folders)
        meanwhile(files)
        return files

    try:
        return _run(setup, main, get_files, {}, lazy)
    except _RejectedError as rejection:
        files = rejection.files
        if not any(map(_was_tidied, files)):
            raise
    with tempfile.TemporaryDirectory(prefix="mddb-") as scratch:
        copies = _write_copies(files, Path(scratch))
        evaluation = _run(setup, copies[main], lambda: files, copies, lazy)
    changed = [file.source.path for file in files if _was_tidied(file)]
    others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
    warning = (
        f"{changed[0]}{others}: read as plain text; as saved, llvm-tblgen rejects it "
        "(a byte-order mark, non-breaking spaces, curly quotes, a title line or a Markdown fence)"
    )
    return evaluation._replace(warnings=(warning,))


def _was_tidied(file: TdFile) -> bool:
    """Whether decoding and tidying changed the file's length."""
    return len(file.text.encode()) != file.source.size


def _write_copies(files: Sequence[TdFile], scratch: Path) -> dict[Path, Path]:
    """Write the tidied texts to ``scratch``. Base names are kept, since a dump shows them."""
    copies = {
        file.location: scratch / str(number) / file.location.name
        for number, file in enumerate(files)
    }
    try:
        for file in files:
            names = {name: copies[path].as_posix() for name, path in file.includes.items()}
            copies[file.location].parent.mkdir()
            copies[file.location].write_bytes(redirect_includes(file.text, names).encode())
    except OSError as error:
        raise ToolError(f"cannot write to {scratch} for llvm-tblgen: {error.strerror}") from None
    return copies


def _run(
    setup: Setup,
    main: Path,
    get_files: Callable[[], Sequence[TdFile]],
    copies: Mapping[Path, Path],
    lazy: bool,
) -> Evaluation:
    command = [setup.tblgen.program, "--print-detailed-records", str(main)]
    command += [f"-I={folder}" for folder in setup.folders]
    # tblgen looks for an included file in its working folder before any -I folder.
    with tempfile.TemporaryFile() as errors, running(command, setup.folders[0], errors) as child:
        files = get_files()  # while tblgen works
        records = _parse_output(child, files, lazy)
        status = child.wait()
        if records is not None and status == 0:
            return Evaluation(records, files, setup.folders)
        stderr_text = _read_start(errors)
    by_location = {copies.get(file.location, file.location): file for file in files}
    if error := _diagnosis(stderr_text, setup, main, by_location):
        raise _RejectedError(error, files)
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    reason = stderr_text.strip().partition("\n")[0] or "it printed no message"
    raise ToolError(f"{setup.tblgen} {how} on {files[0].source.path}: {reason}")


def _parse_output(
    child: subprocess.Popen[bytes], files: Sequence[TdFile], lazy: bool
) -> Records | None:
    """The records that tblgen prints; None if it failed before the dump was complete."""
    stream = decoding(cast("IO[bytes]", child.stdout))
    try:
        return parse_dump(stream, files[0].source.path, FileLocator(files), lazy)
    except InputError:
        if stream.read(1) or child.wait() == 0:
            raise
        return None


def _read_start(errors: IO[bytes]) -> str:
    errors.seek(0)
    return os.fsdecode(errors.read(_MAX_ERROR_BYTES))


def _diagnosis(
    stderr_text: str, setup: Setup, main: Path, files: Mapping[Path, TdFile]
) -> MddbError | None:
    """tblgen's first error, with advice; None if it reported no error.

    An error inside LLVM's own include files is reported as a version mismatch with tblgen.
    """
    tblgen = setup.tblgen
    diagnostics = _DIAGNOSTIC.findall(stderr_text)
    first = next((entry for entry in diagnostics if entry[2] == "error"), None)
    if first is None:
        return None
    name, line, _, message = first
    names = [name, *(entry[0] for entry in diagnostics if entry[2] == "note")]
    involved = [files.get(Path(os.path.normpath(main.parent / name))) for name in names]
    error = InputError(involved[0].source.path if involved[0] else name, int(line), message.strip())
    advice = f"use the llvm-tblgen of their release or a later one ({HOW_TO_INSTALL})"
    if all(file and file.shared for file in involved):
        return ToolError(f"{error}; {tblgen} does not fit these include files: {advice}")
    if _NEWER_SYNTAX.match(message):
        hint = f"{error.message}; if the sources are newer than {tblgen}, {advice}"
        return InputError(error.path, error.line, hint)
    if release := setup.includes_of:
        hint = (
            f"{error.message}; read with the include files of LLVM {release.version} "
            f"({release.include_folder}): --tblgen and -I choose those of another release"
        )
        return InputError(error.path, error.line, hint)
    return error


@contextmanager
def running(
    command: Sequence[str], folder: Path, errors: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a command with its output on a pipe. On exit, kill the command if it still runs."""
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            preexec_fn=_death_signal() if sys.platform == "linux" else None,
        )
    except OSError as error:
        raise ToolError(f"{command[0]} cannot be run: {error.strerror}") from None
    with child:
        try:
            _widen_pipe(child)
            yield child
        finally:
            child.kill()
            child.wait()


def _widen_pipe(child: subprocess.Popen[bytes]) -> None:
    """Enlarge the output pipe, so that the child can write while mddb parses.

    Popen's ``pipesize`` is not used, since it raises an error if the user's quota is exceeded.
    """
    if sys.platform == "linux" and child.stdout:
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(child.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _death_signal() -> Callable[[], None]:
    """A ``preexec_fn`` that makes the kernel kill the child process when its parent dies."""
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    return arm
