"""Reads one GCC source: a whole port from its main file, or one of its files alone."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mddb.ingest.gcc.builder import build
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.layout import is_main, parts_of, tree_of
from mddb.ingest.gcc.loader import Loader
from mddb.ingest.gcc.vocabulary import vocabulary_of
from mddb.ingest.job import Job, Options
from mddb.records.description import Description


def read(job: Job, options: Options) -> Description:
    file = Path(os.path.abspath(job.path))
    tree = tree_of(file)
    root = tree or file.parent
    whole = is_main(file)
    parts = parts_of(file)
    if whole and tree and (tree / "gcc/common.md").is_file():
        parts.insert(0, tree / "gcc/common.md")
    loader = Loader(root, [*options.include_dirs, file.parent])
    diagnostics = Diagnostics(partial=not whole)
    with _collector_paused():
        forms = (form for part in parts for form in loader.forms(part))
        description = build(forms, vocabulary_of(file, tree), diagnostics)
    warnings = loader.warnings + diagnostics.warnings()
    if not whole:
        warnings.append(_partial_warning(loader.files[0].path, diagnostics.missing()))
    return description._replace(root=str(root), files=loader.files, warnings=warnings)


def _partial_warning(path: str, missing: str) -> str:
    lacks = f" (not declared here: {missing})" if missing else ""
    return f"{path} is only part of a port, so the source is partial{lacks}; ingest the port for more"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes a great many objects and no cycles, so collecting would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
