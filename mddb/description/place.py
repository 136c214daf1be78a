"""The files of a description, and the lines in them."""

import os
import time
from functools import lru_cache
from typing import NamedTuple, Self

# The coarsest timestamp resolution of any file system: FAT's two seconds.
_TICK_NS = 2 * 10**9


class Place(str):
    """A file and line in a description. ``path`` is relative to the description's root.

    A place is also the string ``path:line``, so the library's users can treat a row's ``where`` as
    text. Places sort by path, and then by line number.
    """

    __slots__ = ("line", "path")
    path: str
    line: int

    def __new__(cls, path: str, line: int) -> Self:
        place = super().__new__(cls, f"{path}:{line}")
        place.path, place.line = path, line
        return place

    @property
    def file_name(self) -> str:
        """The path without its folders."""
        return self.path.rpartition("/")[2]

    def __reduce__(self) -> tuple[type[Self], tuple[str, int]]:
        return type(self), (self.path, self.line)

    def __lt__(self, other: str) -> bool:
        if isinstance(other, Place):
            return (self.path, self.line) < (other.path, other.line)
        return super().__lt__(other)

    def __gt__(self, other: str) -> bool:
        return other < self if isinstance(other, Place) else super().__gt__(other)

    def __le__(self, other: str) -> bool:
        return not self > other

    def __ge__(self, other: str) -> bool:
        return not self < other


@lru_cache(maxsize=1 << 16)
def stored_place(text: str) -> Place:
    """The `Place` for a ``path:line`` string from SQL."""
    path, _, line = text.rpartition(":")
    return Place(path, int(line))


class SourceFile(NamedTuple):
    """A file that was read, with the size, time and hash that show whether it has changed since."""

    path: str
    location: str
    size: int
    mtime_ns: int
    sha256: str
    stamp: str | None = None


def stamp_of(status: os.stat_result) -> str | None:
    """A string of a file's times and inode. Any edit changes it, even if the mtime is restored.

    The result is None for a file that was written just now, since a second edit could get the same
    times. git calls such a file racily clean.
    """
    if max(status.st_mtime_ns, status.st_ctime_ns) + _TICK_NS > time.time_ns():
        return None
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
