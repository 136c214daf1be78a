"""The unit of work of an ingest: one source to be read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mddb.description.instructions import Instruction
    from mddb.description.source import SourceKind


class ReadOptions(NamedTuple):
    """The user's options for the readers: ``-I`` and ``--tblgen``."""

    include_dirs: tuple[Path, ...] = ()
    tblgen: str | None = None


class Job(NamedTuple):
    """One source to read. Searching ``path`` for sources finds exactly this job.

    ``weight`` is a rough size in bytes, so that the longest jobs can start first.
    """

    name: str
    kind: SourceKind
    path: Path
    weight: int


class InstructionLayer(NamedTuple):
    """The part of a stored source that does not depend on scheduling, as a reader needs it.

    ``digest``: a hash of that part's input. If it still matches, the reader reads only scheduling.
    ``instructions``: the stored LLVM instructions, with only their names and classes filled in.
    ``regexes``: the patterns that the stored InstRWs matched against instruction names.
    """

    digest: str = ""
    instructions: Sequence[Instruction] = ()
    regexes: Sequence[str] = ()
