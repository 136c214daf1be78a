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
    """One source to read. ``inputs.plan(path)`` returns this job and no other.

    ``weight`` is a rough size in bytes, so that the longest jobs can start first.
    """

    name: str
    kind: SourceKind
    path: Path
    weight: int


class InstructionLayer(NamedTuple):
    """What a reader needs to know about a source's instructions that are already in the database.

    ``digest``: a hash of the input that they came from. If it matches, only scheduling is read.
    ``instructions``: the stored LLVM instructions, with only their names and classes filled in.
    ``regexes``: the patterns that the stored InstRWs matched against instruction names.
    """

    digest: str = ""
    instructions: Sequence[Instruction] = ()
    regexes: Sequence[str] = ()
