"""Finds the sources at a path, and calls the right reader for each.

Readers are imported lazily, so an ingest imports only those that it needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.errors import InputError
from mddb.ingest.job import InstructionLayer, Job, ReadOptions

if TYPE_CHECKING:
    from mddb.description.source import Description


def plan(path: Path) -> list[Job]:
    """A job for each source in a file or folder. Raises an InputError if there is no source."""
    try:
        path.stat()
        if path.is_dir():
            return _plan_folder(path)
        from mddb.ingest import languages

        return languages.find(path)
    except OSError as error:
        name = os.fspath(error.filename or path)
        raise InputError(name, None, f"cannot be read: {error.strerror}") from None
    except MemoryError:
        raise InputError(str(path), None, "needs more memory than there is") from None


def read(
    job: Job,
    options: ReadOptions,
    meanwhile: Callable[[], object] = lambda: None,
    stored: Callable[[], InstructionLayer] | None = None,
) -> Description:
    """Read one source that `plan` found.

    The LLVM reader calls ``meanwhile`` while it waits for llvm-tblgen. It calls ``stored`` to get
    the instructions already in the database. If those are unchanged, it reads only the scheduling.
    """
    match job.kind:
        case "md":
            from mddb.ingest.gcc import reader

            return reader.read(job, options)
        case "td" | "dump":
            from mddb.ingest.llvm import reader as llvm_reader

            return llvm_reader.read(job, options, meanwhile, stored)
        case "instr-info":
            from mddb.ingest import instr_info

            return instr_info.read(job)
        case "excerpt":
            from mddb.ingest import excerpt

            return excerpt.read(job)


def _plan_folder(folder: Path) -> list[Job]:
    from mddb.ingest.gcc.read import layout
    from mddb.ingest.llvm import targets

    jobs = [*layout.find(folder), *targets.find(folder)]
    if not jobs:
        # A build folder holds generated tables and no description.
        jobs = [job for table in sorted(folder.rglob("*GenInstrInfo.inc")) for job in plan(table)]
    if not jobs:
        message = "holds no GCC port, LLVM target or GenInstrInfo.inc; name an excerpt by its file"
        raise InputError(str(folder), None, message)
    return jobs
