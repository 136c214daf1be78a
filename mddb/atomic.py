"""Atomic file writes: a file is replaced whole, or left as it was."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mddb.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A temporary file that replaces ``path`` if the ``with`` block ends without an exception.

    A symbolic link is followed. A pipe, a device or standard output is written directly.
    """
    try:
        with _writer(path) as file:
            yield file
    except OSError as error:
        raise InputError(str(path), None, f"cannot be written: {error.strerror}") from None


def _writer(path: Path) -> AbstractContextManager[BinaryIO]:
    try:
        old = path.stat()
    except FileNotFoundError:
        return _temporary(path, None)
    # /dev/stdout may be a file that the shell has opened, perhaps to append to it.
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(old, os.fstat(descriptor)):
                return open(descriptor, "wb", closefd=False)
    if not stat.S_ISREG(old.st_mode):
        return path.open("wb")
    if not os.access(path, os.W_OK):  # a rename would ignore the file's permissions
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return _temporary(path, old)


@contextmanager
def _temporary(path: Path, old: os.stat_result | None) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".mddb-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if old:
                if hasattr(os, "chown"):
                    with suppress(OSError):  # only root may change a file's owner
                        os.chown(temporary, -1, old.st_gid)
                        os.chown(temporary, old.st_uid, -1)
                temporary.chmod(stat.S_IMODE(old.st_mode))
            yield file
            if old:  # a new file has no old content to lose in a crash
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
