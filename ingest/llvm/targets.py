"""Finds the LLVM targets at a path, which may be a file, a folder or a whole LLVM tree."""

import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mddb.errors import InputError
from mddb.ingest.job import Job
from mddb.ingest.llvm.tablegen.includes import TARGET_TD, included_names, look_up, tree_of
from mddb.ingest.text import folder_entries, read_text, tidy
from mddb.relations import closure

# The folder that holds the targets, relative to each folder that a user might name.
_PARENTS_OF_TARGETS = ("llvm/lib/Target", "lib/Target", "Target", ".", "llvm")
_LEVELS_ABOVE_A_FILE = 3
_DERIVES_TARGET = re.compile(r"Target\s*+[{;,]")
_TARGET_DEFINITION = re.compile(
    r"(?:def|class)\b *+(\w*+)[^:;\n]{0,200}+:\s*+(?:\w++\s*+,\s*+){0,20}Target\s*+[{;,]"
)


def find(path: Path) -> list[Job]:
    """A job for each target in ``path`` or, if it is a file, for each target that includes it."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        return _TargetFolder(path).jobs() or _in_tree(path)
    for parent in path.parents[:_LEVELS_ABOVE_A_FILE]:
        if jobs := _TargetFolder(parent).jobs(including=path):
            return jobs
    return _TargetFolder(path.parent).job_of_lone_file(path)


def _in_tree(top: Path) -> list[Job]:
    for parent in _PARENTS_OF_TARGETS:
        folders = filter(os.path.isdir, folder_entries(top / parent))
        if jobs := [job for folder in folders for job in _TargetFolder(folder).jobs()]:
            return jobs
    return []


def _targets_in(text: str) -> list[str]:
    """The names of the Target records that a text defines, outside comments."""
    return [
        found[1]
        for found in (_TARGET_DEFINITION.finditer(text) if _DERIVES_TARGET.search(text) else ())
        if "//" not in text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
    ]


class _TdText(NamedTuple):
    text: str
    included: list[str]


class _TargetFolder:
    """Finds the targets in one folder.

    A target's root file includes Target.td and defines a Target record, directly or through its
    includes. A file that another file includes is a root only if it is named after its Target, as
    X86.td is.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = cache(_read)

    def jobs(self, including: Path | None = None) -> list[Job]:
        roots = self._roots()
        return [
            self._job(root, files, is_only_root=len(roots) == 1)
            for root, files in roots.items()
            if including is None or including in files
        ]

    def job_of_lone_file(self, path: Path) -> list[Job]:
        """A job with the user's file as its root; empty if that file is not a target.

        The file must include Target.td, and either define a Target or have the suffix .td.
        """
        files = self._closure(path)
        named_td = path.suffix.lower() == ".td"
        if self._is_target(files) or (named_td and self._includes_target_td(files)):
            return [self._job(path, files, is_only_root=False)]
        return []

    def _roots(self) -> dict[Path, list[Path]]:
        """Each root file, mapped to a list of itself and all the files that it includes."""
        paths = [
            entry
            for entry in folder_entries(self._path)
            if entry.suffix.lower() == ".td" and os.path.isfile(entry)
        ]
        included = {child for path in paths for child in self._children(path) if child != path}
        closures = {
            path: self._closure(path)
            for path in paths
            if path not in included or self._is_named_after_target(path)
        }
        targets = {path: files for path, files in closures.items() if self._is_target(files)}
        # Skip a wrapper: a file that includes another root and is not named after its Target.
        return {
            path: files
            for path, files in targets.items()
            if self._is_named_after_target(path) or targets.keys().isdisjoint(files[1:])
        }

    def _is_named_after_target(self, path: Path) -> bool:
        text = self._file(path).text
        return path.stem in text and path.stem in _targets_in(text)

    def _job(self, root: Path, files: list[Path], is_only_root: bool) -> Job:
        # LLVM names a target after its folder, which may differ from the file: PowerPC/PPC.td.
        name = self._path.name if is_only_root and tree_of(root) else root.stem
        weight = sum(len(self._file(path).text) for path in files)
        return Job(f"llvm/{name.replace('@', '-')}", "td", root, weight)

    def _is_target(self, files: list[Path]) -> bool:
        return self._includes_target_td(files) and any(
            _targets_in(self._file(path).text) for path in files
        )

    def _includes_target_td(self, files: list[Path]) -> bool:
        return any(TARGET_TD in self._file(path).included for path in files)

    def _closure(self, top: Path) -> list[Path]:
        return list(closure([top], self._children))

    def _children(self, path: Path) -> list[Path]:
        return [
            child for name in self._file(path).included if (child := look_up(name, [self._path]))
        ]


def _read(path: Path) -> _TdText:
    try:
        text = tidy(read_text(path, str(path))[0])
    except InputError:
        text = ""  # the error is reported later, if a target includes this file
    return _TdText(text, included_names(text))
