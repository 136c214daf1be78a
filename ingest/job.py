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
    """One source to read. Planning its ``path`` again finds this job and no other.

    ``weight`` is a rough size in bytes, so that the longest jobs can start first.
    """

    name: str
    kind: SourceKind
    path: Path
    weight: int


class InstructionLayer(NamedTuple):
    """The stored instruction layer of a source. A reader that gets the same digest skips it.

    LLVM's scheduling refers to ``instructions``, which have only their names and classes.
    ``regexes`` are those that the stored InstRWs matched against the names.
    """

    digest: str = ""
    instructions: Sequence[Instruction] = ()
    regexes: Sequence[str] = ()
