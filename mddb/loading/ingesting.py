"""Adds sources to the database and removes them.

SQLAlchemy and the readers are imported only once there is something to write.
"""

import os
import sqlite3
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mddb.answer import Note
from mddb.catalog.entities import load_all
from mddb.catalog.reader import Reader
from mddb.description.instructions import Instruction
from mddb.errors import DatabaseError, InputError, MddbError, QueryError
from mddb.ingest.job import InstructionLayer, ReadOptions
from mddb.loading.opening import is_writable, open_for_reading, reading
from mddb.loading.planning import IngestPlan, Request, Task, absolute_options
from mddb.loading.results import Ingested, details, stored_result
from mddb.names import some
from mddb.notices import notify
from mddb.queries import sql
from mddb.store.connection import MissingError
from mddb.store.staleness import FORMAT, FileChecker, Staleness


class _StoredSource(NamedTuple):
    """A stored source's path and options. ``outdated`` is true if it has an older `FORMAT`."""

    id: int
    name: str
    origin: str | None
    options: ReadOptions
    outdated: bool


def ingest(
    database: Path,
    paths: Sequence[Path | str],
    *,
    name: str | None = None,
    rev: str | None = None,
    include_dirs: Sequence[Path | str] = (),
    tblgen: str | None = None,
    targets: Sequence[str] = (),
    update: bool = False,
    jobs: int | None = None,
    progress: Callable[[Ingested, int], None] | None = None,
) -> list[Ingested]:
    """Ingest the sources under ``paths``, or the stale sources if there are no paths.

    Returns a result for each source, sorted by name. A source that cannot be read gives a failed
    result instead of an exception, and keeps its stored rows. ``progress`` is called with each
    result as soon as it is known, and with the total number of results.
    """
    if jobs is not None and jobs < 1:
        raise QueryError("--jobs must be at least 1")
    back_ends = tuple(each.lower() for listed in targets for each in listed.split(","))
    request = Request(absolute_options(include_dirs, tblgen), name, rev, back_ends, update)
    results: list[Ingested] = []
    with ExitStack() as cleanup:
        plan = IngestPlan(cleanup)
        if paths:
            plan.add_paths(paths, request)
        elif request != Request(ReadOptions()):
            raise QueryError("these options need a PATH or URL, as in the first ingest")
        else:
            with reading(database) as connection:
                for source in _stale_sources(connection):
                    plan.add_stored(source.name, source.origin or "", source.options)
        for result in cleanup.enter_context(closing(_run_plan(database, plan, jobs))):
            results.append(result)
            if progress:
                progress(result, len(plan.tasks) + len(plan.failures))
    return sorted(results, key=lambda result: result.source)


def read_again(
    database: Path, names: Container[str], progress: Callable[[Ingested, int], None] | None
) -> None:
    """Reload the stale sources among ``names`` before a query. Raises the first failure's error."""
    from mddb.loading import cache

    with ExitStack() as cleanup:
        # Lock, so that if two queries run at once, only the first reloads the sources.
        lock = cache.folder("reading", database.stem, str(database.resolve()))
        with suppress(OSError):
            cleanup.enter_context(cache.locked(lock, database))
        with reading(database) as connection:
            stale = _stale_sources(connection, names)
            warned = {each.name: details(connection, each.id, "warning") for each in stale}
        if not stale:
            return
        changed = {path: at for why in stale.values() for path, at in why.files.items()}
        notify(f"reading {some(warned)} again ({Staleness(changed)})")
        plan = IngestPlan(cleanup)
        for source in stale:
            plan.add_stored(source.name, source.origin or "", source.options)
        results = []
        try:
            for result in cleanup.enter_context(closing(_run_plan(database, plan, None))):
                results.append(result)
                if progress:
                    progress(result, len(stale))
        except DatabaseError as error:
            raise _with_allow_stale_hint(error) from None
    for result in results:
        for warning in result.warnings:
            if warning.kind == "warning" and warning not in warned[result.source]:
                notify(f"{result.source}: warning: {warning}")
    if errors := [result.error for result in results if result.error]:
        raise _with_allow_stale_hint(errors[0])


def _with_allow_stale_hint(error: MddbError) -> MddbError:
    hint = "--allow-stale answers from what was stored before"
    if isinstance(error, InputError):
        return InputError(error.path, error.line, f"{error.message}\n{hint}")
    return type(error)(f"{error}\n{hint}")


def drop(database: Path, source_name: str) -> None:
    """Remove the source that has exactly this name."""
    from mddb.store.ownership import remove_source
    from mddb.store.writing import transaction

    open_for_reading(database).close()  # fail if the file is missing, rather than create it
    with transaction(database) as connection:
        if not remove_source(connection, source_name):
            raise QueryError(f"there is no source called {source_name}; see `mddb sources`")


class _Step(NamedTuple):
    """A task, and how it relates to the stored sources.

    If a stored source already has the rows that the task would store, ``same`` is that source's
    result. That source may have a different name. ``warnings`` are shown if the task replaces a
    source.
    """

    task: Task
    same: Ingested | None = None
    warnings: tuple[Note, ...] = ()


def _run_plan(
    database: Path, plan: IngestPlan, jobs: int | None
) -> Generator[Ingested, None, None]:
    try:
        with reading(database) as connection:
            steps = list(_steps(database, connection, plan.tasks))
    except MissingError:
        steps = list(map(_Step, plan.tasks))
    yield from plan.failures
    yield from (same for task, same, _ in steps if same and same.source == task.name)
    steps = [step for step in steps if not step.same or step.same.source != step.task.name]
    if steps:
        _require_writable(database)
        steps.sort(key=lambda step: -step.task.job.weight)
        warnings = {step.task.name: step.warnings for step in steps}
        with closing(_load(database, steps, jobs or _available_cpus())) as results:
            for result in results:
                more = warnings[result.source] if result.status == "loaded" else ()
                yield result._replace(warnings=(*result.warnings, *more))


def _load(database: Path, steps: list[_Step], processes: int) -> Generator[Ingested, None, None]:
    to_read = []
    for task, same, _ in steps:
        if same:
            from mddb.store.staging import copy_source

            if copy_source(database, same.source, task.name):
                yield same._replace(source=task.name, status="loaded")
                continue
        to_read.append(task)
    if to_read:
        from mddb.loading.building import build_all, store

        with closing(build_all(to_read, processes)) as builds:
            for task, built in zip(to_read, builds, strict=True):
                yield store(database, task, built)


def _require_writable(database: Path) -> None:
    """Refuse a database that cannot be written, before minutes are spent on reading."""
    file = database.resolve()
    if not file.parent.is_dir():
        raise DatabaseError(f"{database} cannot be created: there is no folder {file.parent}")
    if not is_writable(file):
        raise DatabaseError(f"{database} cannot be written: it or its folder is read-only")


def _available_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _stored_sources(connection: sqlite3.Connection) -> dict[str, _StoredSource]:
    stored = {}
    rows = connection.execute(sql("store/origins"), {"format": FORMAT})
    for key, name, origin, tblgen, outdated in rows:
        options = ReadOptions(tuple(map(Path, details(connection, key, "include"))), tblgen)
        stored[name] = _StoredSource(key, name, origin, options, outdated)
    return stored


def _stale_sources(
    connection: sqlite3.Connection, names: Container[str] | None = None
) -> dict[_StoredSource, Staleness]:
    files = FileChecker(connection, trust_stamps=False)
    return {
        source: why
        for source in _stored_sources(connection).values()
        if (names is None or source.name in names) and (why := files.staleness(source.id))
    }


def _steps(database: Path, connection: sqlite3.Connection, tasks: list[Task]) -> Iterator[_Step]:
    stored, files = _stored_sources(connection), FileChecker(connection, trust_stamps=False)

    def edits(source: _StoredSource | None, task: Task) -> dict[str, str] | None:
        """The source's files that have changed since ingest.

        None if the source is missing or outdated, or if its path or options differ from the task's.
        """
        if source is None or source.origin is None or source.outdated:
            return None
        is_as_before = (source.origin, source.options) == (task.origin, task.options)
        return files.differing(source.id) if is_as_before else None

    edited = {task.name: edits(stored.get(task.name), task) for task in tasks}
    unchanged = [each for name, each in stored.items() if edited.get(name, {}) == {}]
    for task in tasks:
        previous, changed = stored.get(task.name), edited[task.name]
        # An excerpt is not copied, since its model may be named after its source.
        copies = (
            each for each in unchanged if task.job.kind != "excerpt" and edits(each, task) == {}
        )
        same = previous if changed == {} else next(copies, None)
        if previous and changed and all(path.endswith((".md", ".td")) for path in changed):
            task = task._replace(stored=partial(_instruction_layer, database, task))
        step = _Step(task, same and stored_result(connection, same.id, same.name, "unchanged"))
        if previous and previous.origin and task.origin not in (None, previous.origin):
            text = f"replaces the one read from {previous.origin}; --name @TAG would keep both"
            step = step._replace(warnings=(Note(text, "warning"),))
        yield step


def _instruction_layer(database: Path, task: Task) -> InstructionLayer:
    """The parts of the stored instruction layer that a reader needs. Empty if it has no digest."""
    with reading(database) as connection:
        source = _stored_sources(connection).get(task.name)
        if source is None or not (digests := details(connection, source.id, "digest")):
            return InstructionLayer()
        if task.job.kind != "td":
            return InstructionLayer(digests[0])
        db = Reader(connection)
        instructions = [
            Instruction(i.name, i.place, (), itinerary=i.itinerary, sched_classes=i.sched_classes)
            for i in load_all(db, Instruction, source.id)
        ]
        return InstructionLayer(
            digests[0], instructions, db.column("store/regexes", source=source.id)
        )
