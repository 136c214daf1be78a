"""Reads each source, builds its rows in an in-memory staging database, and stores them."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mddb.description.source import Description
from mddb.errors import InputError, MddbError, ToolError
from mddb.ingest import inputs
from mddb.limits import collector_paused
from mddb.loading.planning import Task, error_without_scratch, without_scratch
from mddb.loading.results import Ingested, failure, stored_result
from mddb.loading.workers import WorkerFailure, in_workers, started

if TYPE_CHECKING:
    from sqlalchemy import Connection


class Built(NamedTuple):
    """The output of one task.

    ``result``           The result to report.
    ``image``            The serialized staging database; empty if the task failed.
    ``scheduling_only``  True if only the scheduling layer was read. The image then has no derived
                         rows, and the result has no counts.
    """

    result: Ingested
    image: bytes = b""
    scheduling_only: bool = False


def store(database: Path, task: Task, built: Built) -> Ingested:
    """Write a task's output to the database, and return the result to report."""
    if built.result.status != "loaded":
        return built.result
    from mddb.store.staging import publish
    from mddb.store.writing import change

    if not built.scheduling_only:
        publish(database, task.name, built.image)
        return built.result
    try:
        with collector_paused():
            result = change(database, partial(_replace_scheduling, task), built.image)
    except InputError as error:
        return failure(task.name, error)
    return result or store(database, task, build(task._replace(stored=None)))


def _replace_scheduling(task: Task, connection: "Connection") -> Ingested | None:
    """Replace only the scheduling layer. Returns None if the whole source must be read instead."""
    from mddb.loading import deriving
    from mddb.store.inserting import raw_connection
    from mddb.store.layers import LayerReplacement
    from mddb.store.ownership import id_of

    if (source_id := id_of(connection, task.name)) is None:
        return None
    layer = LayerReplacement(connection, source_id)
    if not layer.fits():
        return None
    if layer.keeps_classes:
        layer.replace_numbers()
        deriving.derive_numbers(connection, source_id)
    else:
        layer.replace_all()
        deriving.derive_classes(connection, source_id)
        deriving.index_classes(connection, source_id)
    return stored_result(raw_connection(connection), source_id, task.name, "loaded")


def build_all(tasks: Sequence[Task], processes: int) -> Generator[Built, None, None]:
    """Yield each task's output, in the order of the tasks. A failure does not stop other tasks."""
    if len(tasks) == 1:
        yield build(tasks[0], spare_core=processes > 1)
        return
    prepare(tasks)  # before forking, so that the workers need not repeat it
    with closing(in_workers(build, tasks, processes)) as results:
        for task, built in zip(tasks, results, strict=True):
            yield _worker_failure(task.name, built) if isinstance(built, WorkerFailure) else built


def _worker_failure(name: str, reason: WorkerFailure) -> Built:
    if reason.bug:
        error = MddbError(f"a bug in mddb stopped it reading {name}:\n{reason.bug}")
    else:
        advice = "if memory ran out, lower --jobs"
        error = ToolError(f"the process reading {name} died ({reason.died}); {advice}")
    return Built(failure(name, error))


def build(task: Task, spare_core: bool = False) -> Built:
    """Read a source into a staging database.

    If ``spare_core`` is true, part of the reading may run in parallel in a worker process.
    """
    try:
        with collector_paused(), ExitStack() as cleanup:
            return _stage(_read(task, cleanup if spare_core else None), task)
    except MddbError as error:
        reported = error
    except MemoryError:
        reported = InputError(str(task.job.path), None, "needs more memory than there is")
    return Built(failure(task.name, error_without_scratch(reported, task.scratch)))


def prepare(tasks: Sequence[Task]) -> None:
    """Import the modules that storing needs, and compile the schema, ahead of their first use."""
    from mddb.store.staging import staging_database

    modules = ["loading.deriving", "store.layers"]
    for task in tasks:
        modules.append("timing.gcc.derive" if task.job.kind == "md" else "timing.llvm.derive")
    for module in modules:
        import_module(f"mddb.{module}")
    with staging_database():
        pass


def _stage(description: Description, task: Task) -> Built:
    """Write a description to a staging database, and add its derived rows."""
    # Import these slow modules only after parsing succeeds. A port that fails to parse is retried
    # at each ingest, so it must fail quickly.
    from mddb.loading import deriving
    from mddb.store.flatten import Provenance, flatten, write_port_code
    from mddb.store.staging import staging_database

    provenance = Provenance(task.name, task.origin, task.options.include_dirs, task.options.tblgen)
    where, port_code = str(task.job.path), description.port_code
    with staging_database() as (raw, connection):
        try:
            source_id = flatten(connection, description, provenance)
            if description.scheduling_only:
                raw.commit()
                return Built(Ingested(task.name, "loaded"), raw.serialize(), scheduling_only=True)
            del description  # free its memory for the next step
            deriving.derive_timing(connection, source_id)
            if port_code:
                code = port_code()
                write_port_code(connection, code._replace(files=()) if task.scratch else code)
            deriving.derive_names(connection, source_id)
        except OverflowError:
            raise InputError(where, None, "holds a number that does not fit 64 bits") from None
        except UnicodeEncodeError:
            raise InputError(where, None, "has a path that is not UTF-8; rename it") from None
        raw.commit()
        return Built(stored_result(raw, source_id, task.name, "loaded"), raw.serialize())


def _read(task: Task, workers: ExitStack | None) -> Description:
    """A task's description. With ``workers``, part of the reading runs in worker processes."""
    if task.stored and task.job.kind == "md":
        from mddb.ingest.gcc.reader import read_scheduling

        read = partial(read_scheduling, task.job, task.options, task.stored().digest)
        scheduling = workers.enter_context(started(read)) if workers else read
        prepare([task])
        if description := scheduling():
            return description
    description = inputs.read(task.job, task.options, partial(prepare, [task]), task.stored)
    if workers and description.port_code:
        port_code = workers.enter_context(started(description.port_code))
        description = description._replace(port_code=port_code)
    if task.scratch is None:
        return description
    # The temporary files will be deleted, so drop their paths and digests. Those would be used to
    # check whether the source is stale.
    warnings = [without_scratch(text, task.scratch) for text in description.warnings]
    return description._replace(root=None, files=(), warnings=warnings, digests=None)
