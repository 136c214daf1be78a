"""Finds the descriptions in a file, a folder or a GCC tree.

A *main file* is a port's top-level ``.md`` file, which includes the port's other files.
"""

import os
import re
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from mddb.errors import InputError
from mddb.ingest.gcc.read.parser import is_description, repair
from mddb.ingest.job import Job
from mddb.ingest.text import folder_entries, read_text
from mddb.relations import closure

_COMMENT_LINE = re.compile(r"^[ \t]*;.*", re.MULTILINE)
_INCLUDE = re.compile(r'\(include[\s(]*"([^"\n]*)"')
_ATTRIBUTE = re.compile(r'\((define_attr|define_enum_attr|eq_attr|set_attr)\s+"(\w+)"')
_MD_FILES = re.compile(r"^MD_FILES[ \t]*:?=((?:.*\\\n)*.*)", re.MULTILINE)


def find(path: Path) -> list[Job]:
    """A job for each source in ``path``. A file gives exactly one job; a folder may give none."""
    path = Path(os.path.abspath(path))
    if not path.is_dir():
        return [_job(path)]
    for config in (path / "gcc/config", path / "config", path):
        if config.name == "config" and config.is_dir():
            ports = [port for port in folder_entries(config) if port.is_dir()]
            if jobs := [_job(main) for port in ports for main in _main_files(port)]:
                return jobs
    return [_job(file) for file in _main_files(path) or _Folder(path).unincluded()]


def tree_of(file: Path) -> Path | None:
    """The GCC tree in whose ``gcc/config`` the file lies."""
    for folder in file.parents:
        if folder.name == "config" and folder.parent.name == "gcc":
            return folder.parent.parent
    return None


def is_main(file: Path) -> bool:
    """Whether ``file`` is the main file of a complete description."""
    return file == _named_main(file.parent) or _Folder(file.parent).is_main(file)


def parts_of(main: Path) -> list[Path]:
    """The files to read: the ``MD_FILES`` list that starts with ``main``, or else just ``main``."""
    return _joined_files(main.parent).get(main, [main])


def _joined_files(folder: Path) -> dict[Path, list[Path]]:
    """The ``MD_FILES`` lists in a folder's ``t-*`` makefiles. A list's key is its first file."""
    joined: dict[Path, list[Path]] = {}
    for fragment in folder_entries(folder):
        if fragment.name.startswith("t-") and (listed := _MD_FILES.search(text_of(fragment))):
            parts = [folder / f"{stem}.md" for stem in listed[1].replace("\\", " ").split()]
            if parts:
                joined.setdefault(parts[0], parts)
    return joined


def text_of(file: Path) -> str:
    """The text of a file, or "" if the file is missing or unreadable."""
    try:
        return read_text(file, file.name)[0] if os.path.isfile(file) else ""
    except InputError:
        return ""


def _job(file: Path) -> Job:
    folder, name = file.parent, file.stem
    is_port = _main_files(folder) == [file]
    if is_port and tree_of(file):
        name = folder.name
    files = filter(os.path.isfile, _md_files(folder) if is_port else [file])
    return Job(f"gcc/{name}", "md", file, sum(map(os.path.getsize, files)))


def _main_files(folder: Path) -> list[Path]:
    if named := _named_main(folder):
        return [named]
    survey = _Folder(folder)
    return [file for file in survey.unincluded() if survey.is_main(file)]


def _named_main(folder: Path) -> Path | None:
    """The file that is named after its folder, which by GCC's rule is the main file."""
    for file in _md_files(folder):
        if file.stem == folder.name:
            in_tree = tree_of(file) is not None
            survey = _Folder(folder)
            if in_tree or (file in survey.unincluded() and survey.may_be_main(file)):
                return file
    return None


def _md_files(folder: Path) -> list[Path]:
    return [file for file in folder_entries(folder) if file.suffix.lower() == ".md"]


class _FileSummary(NamedTuple):
    """The includes and attributes of a file, found by regular expressions without parsing."""

    is_description: bool
    includes: list[Path]
    declared: set[str]
    used: Counter[str]
    has_insns: bool


class _Folder:
    """The include graph of a folder's ``.md`` files, used to find the main files."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._summary = cache(self._summarise)

    def unincluded(self) -> list[Path]:
        files = [file for file in _md_files(self._folder) if self._summary(file).is_description]
        return [file for file in files if not self._is_included(file)]

    def may_be_main(self, file: Path) -> bool:
        """Whether the file or its includes hold more than a pipeline description."""
        parts = map(self._summary, self._reached(file))
        return any(part.declared or part.has_insns or part.includes for part in parts)

    def is_main(self, file: Path) -> bool:
        """Whether the file looks like a main file.

        No other file may include it. If the file and its includes use any attributes, they must
        declare ``type`` or the attribute that they use most.
        """
        if self._is_included(file) or not self.may_be_main(file):
            return False
        parts = list(map(self._summary, self._reached(file)))
        declared = set().union(*(part.declared for part in parts))
        used = Counter(name for part in parts for name in part.used.elements())
        return not used or "type" in declared or used.most_common(1)[0][0] in declared

    def _is_included(self, file: Path) -> bool:
        """Whether another file includes this one, other than in a cycle."""
        includers = self._includers.get(file)
        return includers is not None and not includers.issubset(self._reached(file))

    @cached_property
    def _includers(self) -> dict[Path, set[Path]]:
        includers: dict[Path, set[Path]] = {}
        for file in _md_files(self._folder):
            for part in self._summary(file).includes:
                includers.setdefault(part, set()).add(file)
        return includers

    @cached_property
    def _joined(self) -> dict[Path, list[Path]]:
        return _joined_files(self._folder)

    def _reached(self, file: Path) -> list[Path]:
        return list(closure([file], lambda each: self._summary(each).includes))

    def _summarise(self, file: Path) -> _FileSummary:
        text = text_of(file)
        if not is_description(text):
            return _FileSummary(False, [], set(), Counter(), False)
        text = _COMMENT_LINE.sub("", text if text.isascii() else repair(text)[0])
        names = dict.fromkeys(_INCLUDE.findall(text))
        includes = [Path(os.path.normpath(self._folder / name)) for name in names]
        mentions = _ATTRIBUTE.findall(text)
        return _FileSummary(
            True,
            includes + self._joined.get(file, [])[1:],
            {name for how, name in mentions if how.startswith("define")},
            Counter(name for how, name in mentions if not how.startswith("define")),
            '(define_insn "' in text,
        )
