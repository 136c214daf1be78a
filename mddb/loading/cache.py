"""The user's cache folder. Anything in it may be deleted at any time."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from mddb.notices import notify


def home(purpose: str) -> Path:
    """The cache's folder for one purpose, such as ``git``."""
    return user_cache_path("mddb").resolve() / purpose


def folder(purpose: str, label: str, key: str) -> Path:
    """The cache folder for ``key``, not yet created. ``label`` makes the folder's name readable."""
    digest = hashlib.sha256(os.fsencode(key)).hexdigest()[:12]
    readable = re.sub(r"[^\w.-]", "_", label)[:40]
    return home(purpose) / f"{readable}-{digest}"


@contextmanager
def locked(path: Path, guarded: Path | None = None) -> Iterator[None]:
    """Hold the inter-process lock for ``path``.

    While another process holds the lock, a notice says that ``guarded`` (or ``path``) is busy.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{path}.lock")
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        notify(f"waiting for another mddb to finish with {guarded or path}")
        held = lock.acquire()
    with held:
        yield
