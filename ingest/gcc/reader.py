"""Reads one GCC source: a whole port from its main file, one of its files alone, or an excerpt."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mddb.ingest.gcc.builder import build
from mddb.ingest.gcc.c.functions import find_c_functions
from mddb.ingest.gcc.c.sources import CSources
from mddb.ingest.gcc.c.tunes import read_tunes
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.expand.vocabulary import Vocabulary, vocabulary_of
from mddb.ingest.gcc.read.layout import is_main, parts_of, tree_of
from mddb.ingest.gcc.read.loader import Loader
from mddb.ingest.gcc.rtl import Form
from mddb.ingest.job import Job, Options
from mddb.records.basics import SourceFile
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
    forms = [form for part in parts for form in loader.forms(part)]
    sources = CSources(file, root, (Path(each.location) for each in loader.files))
    description = build(forms, vocabulary_of(file, tree), diagnostics)
    warnings = loader.warnings + diagnostics.warnings()
    if not whole:
        warnings.append(_partial_warning(loader.files[0].path, diagnostics.missing()))
    description = description._replace(root=str(root), files=loader.files, warnings=warnings)
    return _with_c_facts(description, file, root, sources)


def _with_c_facts(
    description: Description, file: Path, root: Path, sources: CSources
) -> Description:
    """Add what the C files beside the description say: -mtune names, and where functions are."""

    def path_of(location: Path) -> str:
        return Path(os.path.relpath(location, root)).as_posix()

    tunes, tables = read_tunes(file, description.attributes, path_of)
    guards = (rule.guard for rule in description.forwardings if rule.guard)
    included = (Path(each.location) for each in description.files)
    functions, found = find_c_functions(file, guards, included, path_of)
    files = {each.path: each for each in (*description.files, *tables, *found)} | sources.files
    return description._replace(tune_names=tunes, c_functions=functions, files=[*files.values()])


def read_forms(forms: Iterable[Form], files: Sequence[SourceFile]) -> Description:
    """The partial description that an excerpt's forms make. They may be cut short."""
    diagnostics = Diagnostics(partial=True)
    shown = (form for form in forms if form.rtx.code != "include")
    description = build(shown, Vocabulary(), diagnostics)
    return description._replace(kind="excerpt", files=files, warnings=diagnostics.warnings())


def _partial_warning(path: str, missing: str) -> str:
    lacks = f" (not declared here: {missing})" if missing else ""
    return (
        f"{path} is only part of a port, so the source is partial{lacks}; ingest the port for more"
    )
