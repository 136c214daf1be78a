"""Turns the paths that a user gave into named tasks."""

import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mddb.errors import InputError, MddbError, QueryError
from mddb.ingest import inputs
from mddb.ingest.job import InstructionLayer, Job, ReadOptions
from mddb.ingest.text import STANDARD_INPUT
from mddb.loading.git.command import without_password
from mddb.loading.results import Ingested, failure, no_such_target
from mddb.names import some

MAX_STANDARD_INPUT_BYTES = 4 * 2**30  # record dumps run to hundreds of megabytes
_CHUNK_BYTES = 2**20
_URL = re.compile(r"(?:https?|ssh|git|file)://.+|\w[\w.-]*@\w[\w.-]*:.+")


class Request(NamedTuple):
    """The options of one ingest. ``targets`` are lower-case back end names; empty means all."""

    options: ReadOptions
    name: str | None = None
    rev: str | None = None
    targets: Collection[str] = ()
    update: bool = False


class Task(NamedTuple):
    """One source to ingest.

    ``scratch`` is the temporary folder that holds a copy of standard input or of a git revision.
    ``stored`` is a function that loads the source's instruction layer from the database. It is set
    if the edits may have changed only the scheduling.
    """

    name: str
    job: Job
    options: ReadOptions
    scratch: Path | None = None
    stored: Callable[[], InstructionLayer] | None = None

    @property
    def origin(self) -> str | None:
        """The absolute path from which to read the source again; None for a temporary copy."""
        if self.scratch:
            return None
        path = self.job.path
        # Do not resolve a link to a file: the link's own path decides the source's name and
        # includes.
        return str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


class IngestPlan:
    """The tasks of one ingest, and a failed result for each path that gave no task."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.tasks: list[Task] = []
        self.failures: list[Ingested] = []

    def add_paths(self, paths: Sequence[Path | str], request: Request) -> None:
        name, rev = request.name, request.rev
        if name is not None and not (name.strip("@ ") and name.isprintable()):
            raise QueryError(f"{name!r} cannot name a source; use printable text, as in gcc/mine")
        if rev is not None and STANDARD_INPUT in paths:
            raise QueryError("--rev reads a path in a git checkout, not standard input")
        if "" in paths:
            raise QueryError("a PATH is empty; name a file or a folder, or . for this one")
        if request.update and not any(map(_is_url, paths)):
            raise QueryError("--update fetches a URL again, but no PATH is one")
        for path in dict.fromkeys(paths):
            self._add_path(path, request)
        unfound = set(request.targets) - {_back_end(task.job).lower() for task in self.tasks}
        if unfound and not self.failures:
            raise QueryError(f"no PATH has a back end called {some(sorted(unfound))}")
        source_count = len(self.tasks) + len(self.failures)
        if name is not None and not name.startswith("@") and source_count > 1:
            raise QueryError(
                f"--name names one source, but there are {source_count}; "
                "ingest one at a time, or give all of them a suffix with --name @TAG"
            )
        self.tasks = [task._replace(name=_final_name(task.name, name, rev)) for task in self.tasks]
        _refuse_equal_names(self.tasks)

    def add_stored(self, name: str, origin: str, options: ReadOptions) -> None:
        """Add a task that reloads a stored source from its original path, with its options."""
        try:
            job, *others = inputs.plan(Path(origin))
            if others:
                message = f"now holds several sources; ingest one with --name {name}"
                raise InputError(origin, None, message)
            self.tasks.append(Task(name, job, options))
        except MddbError as error:
            self.failures.append(failure(name, error))

    def _add_path(self, argument: Path | str, request: Request) -> None:
        shown = without_password(str(argument))
        path, options, scratch = Path(shown), request.options, None
        try:
            if argument == STANDARD_INPUT:
                scratch = self._scratch_folder()
                path = _save_standard_input(scratch / "stdin")
            elif _is_url(argument):
                from mddb.loading.git.remote import fetch

                path = fetch(str(argument), request.rev, request.targets, request.update)
            elif request.rev is not None:
                from mddb.loading.git.revisions import export

                scratch = self._scratch_folder()
                path, options = export(path, request.rev, options, scratch, request.targets)
            jobs = _chosen(inputs.plan(path), request.targets, shown)
            tasks = [Task(job.name, job, options, scratch) for job in jobs]
        except MddbError as error:
            self.failures.append(failure(shown, error_without_scratch(error, scratch)))
        except OSError as error:
            message = f"cannot be copied to a temporary folder: {error.strerror}"
            self.failures.append(failure(shown, InputError(shown, None, message)))
        else:
            planned = {task.origin for task in self.tasks} - {None}
            self.tasks += [task for task in tasks if task.origin not in planned]

    def _scratch_folder(self) -> Path:
        from tempfile import TemporaryDirectory

        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="mddb-"))).resolve()


def absolute_options(include_dirs: Sequence[Path | str], tblgen: str | None) -> ReadOptions:
    """The options with absolute paths, so that they can be used from any working directory."""
    if tblgen is not None and os.path.dirname(tblgen):
        tblgen = os.path.abspath(tblgen)
    return ReadOptions(tuple(Path(folder).resolve() for folder in include_dirs), tblgen)


def without_scratch(text: str, scratch: Path | None) -> str:
    """The text with the name of a temporary folder taken out of its paths."""
    return text.replace(f"{scratch}{os.sep}", "") if scratch else text


def error_without_scratch(error: MddbError, scratch: Path | None) -> MddbError:
    if isinstance(error, InputError):
        path, message = (without_scratch(text, scratch) for text in (error.path, error.message))
        return InputError(path, error.line, message)
    return type(error)(without_scratch(str(error), scratch))


def _is_url(given: Path | str) -> bool:
    return isinstance(given, str) and bool(_URL.fullmatch(given)) and not os.path.lexists(given)


def _back_end(job: Job) -> str:
    return job.name.rpartition("/")[2]


def _chosen(jobs: list[Job], targets: Collection[str], path: str) -> list[Job]:
    if chosen := [job for job in jobs if not targets or _back_end(job).lower() in targets]:
        return chosen
    raise no_such_target(path, targets, map(_back_end, jobs))


def _final_name(default: str, name: str | None, rev: str | None) -> str:
    if name is not None:
        default = default + name if name.startswith("@") else name
    return default if rev is None or "@" in default else f"{default}@{rev}"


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
