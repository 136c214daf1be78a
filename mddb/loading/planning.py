"""Turns the paths that a user gave into named tasks."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from mddb.errors import InputError, MddbError, QueryError
from mddb.ingest import inputs
from mddb.ingest.job import Options
from mddb.loading.results import Ingested, failure
from mddb.loading.stored import Stored
from mddb.loading.tasks import Task, error_without_scratch, without_scratch

STANDARD_INPUT = "-"
MAX_STANDARD_INPUT_BYTES = 4 * 2**30  # record dumps run to hundreds of megabytes
_CHUNK_BYTES = 2**20


class Plan:
    """The tasks of one ingest, and the failures of the paths that gave none."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.tasks: list[Task] = []
        self.failures: list[Ingested] = []

    def add_paths(
        self, paths: Sequence[Path | str], name: str | None, rev: str | None, options: Options
    ) -> None:
        if name is not None and not (name.strip("@ ") and name.isprintable()):
            raise QueryError(f"{name!r} cannot name a source; use printable text, as in gcc/mine")
        if rev is not None and STANDARD_INPUT in paths:
            raise QueryError("--rev reads a path in a git checkout, not standard input")
        if "" in paths:
            raise QueryError("a PATH is empty; name a file or a folder, or . for this one")
        for path in dict.fromkeys(paths):
            self._add_path(path, rev, options)
        found = len(self.tasks) + len(self.failures)
        if name is not None and not name.startswith("@") and found > 1:
            raise QueryError(
                f"--name names one source, but there are {found}; "
                "ingest one at a time, or give all of them a suffix with --name @TAG"
            )
        self.tasks = [task._replace(name=_final_name(task.name, name, rev)) for task in self.tasks]
        _refuse_equal_names(self.tasks)

    def add_stored(self, source: Stored) -> None:
        """Plan to read a source again as it was read before."""
        try:
            job, *others = inputs.plan(Path(source.origin or ""))
            if others:
                message = f"now holds several sources; ingest one with --name {source.name}"
                raise InputError(str(source.origin), None, message)
            self.tasks.append(Task(source.name, job, source.options))
        except MddbError as error:
            self.failures.append(failure(source.name, error))

    def _add_path(self, given: Path | str, rev: str | None, options: Options) -> None:
        path, scratch = Path(given), None
        try:
            if given == STANDARD_INPUT:
                scratch = self._scratch_folder()
                path = _save_standard_input(scratch / "stdin")
            elif rev is not None:
                from mddb.loading.revisions import export

                scratch = self._scratch_folder()
                path, options = export(path, rev, options, scratch)
            tasks = [Task(job.name, job, options, scratch) for job in inputs.plan(path)]
        except MddbError as error:
            self.failures.append(failure(str(given), error_without_scratch(error, scratch)))
        except OSError as error:
            message = f"cannot be copied to a temporary folder: {error.strerror}"
            self.failures.append(failure(str(given), InputError(str(given), None, message)))
        else:
            known = {task.origin for task in self.tasks} - {None}
            self.tasks += [task for task in tasks if task.origin not in known]

    def _scratch_folder(self) -> Path:
        from tempfile import TemporaryDirectory

        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="mddb-"))).resolve()


def lasting_options(include_dirs: Sequence[Path | str], tblgen: str | None) -> Options:
    """Options that mean the same later, from another working directory."""
    if tblgen is not None and os.path.dirname(tblgen):
        tblgen = os.path.abspath(tblgen)
    return Options(tuple(Path(folder).resolve() for folder in include_dirs), tblgen)


def _final_name(found: str, name: str | None, rev: str | None) -> str:
    if name is not None:
        found = found + name if name.startswith("@") else name
    return found if rev is None or "@" in found else f"{found}@{rev}"


def _refuse_equal_names(tasks: list[Task]) -> None:
    first: dict[str, Task] = {}
    for task in tasks:
        other = first.setdefault(task.name, task)
        if other is not task:
            paths = " and ".join(without_scratch(str(t.job.path), t.scratch) for t in (other, task))
            raise QueryError(
                f"{paths} would both be called {task.name}; ingest them one at a time, with --name"
            )


def _save_standard_input(path: Path) -> Path:
    if sys.stdin is None:
        raise InputError(path.name, None, "is closed")
    with path.open("wb") as file:
        while chunk := sys.stdin.buffer.read(_CHUNK_BYTES):
            file.write(chunk)
            if file.tell() > MAX_STANDARD_INPUT_BYTES:
                limit = MAX_STANDARD_INPUT_BYTES >> 30
                raise InputError(path.name, None, f"is larger than the limit of {limit} GiB")
    return path
