"""Finds a target's files by following ``include`` lines, and gives each file its display path."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from mddb.description.place import SourceFile
from mddb.errors import InputError
from mddb.ingest.llvm.tablegen import COMMENT, LITERAL
from mddb.ingest.text import read_text, tidy
from mddb.relations import group_by

TARGET_TD = "llvm/Target/Target.td"

_MAYBE_INCLUDE = re.compile(r'include\s*"')
_INCLUDE_OR_INERT = re.compile(rf'{COMMENT}|{LITERAL}|include\s*"(?P<name>[^"\n]+)"')
_STATEMENT = r"(?:assert|class|def\w*|dump|foreach|if|include|let|multiclass)\b|#[a-z]|/[/*]"
_TITLE = rf'\s*+(?!{_STATEMENT}|```|~~~)[^;{{}}<="\n]+\n'
_FENCE = r"\s*+(?:```|~~~).*\n"
_OPENING = re.compile(rf"\A(?:{_TITLE})?(?:{_FENCE})?")


class TdFile(NamedTuple):
    """A TableGen file.

    ``location``  Its path on disk.
    ``text``      Its text, after `tidy` and without any Markdown fence.
    ``source``    Its display path, size and hash.
    ``includes``  The file that each name in an ``include`` line resolves to.
    ``shared``    True for one of LLVM's common include files, false for a target's file.
    """

    location: Path
    text: str
    source: SourceFile
    includes: dict[str, Path]
    shared: bool


def tree_of(main: Path) -> Path | None:
    """The folder that holds ``include`` and ``lib/Target``, if the target is in an LLVM tree."""
    for folder in main.parents:
        in_targets = main.is_relative_to(folder / "lib/Target")
        if in_targets and os.path.isfile(folder / "include" / TARGET_TD):
            return folder
    return None


def root_of(main: Path) -> Path:
    """The folder that display paths are relative to.

    It is the monorepo if there is one, else the LLVM tree, else the target's folder.
    """
    tree = tree_of(main)
    if tree is None:
        return main.parent
    return tree.parent if tree.name == "llvm" else tree


def included_names(text: str) -> list[str]:
    if not _MAYBE_INCLUDE.search(text):
        return []
    return [name for name in _INCLUDE_OR_INERT.findall(text) if name]


def redirect_includes(text: str, new_names: Mapping[str, str]) -> str:
    """The text with the file names in its ``include`` lines replaced. Line numbers are kept."""

    def replace(match: re.Match[str]) -> str:
        if match["name"] not in new_names:
            return match[0]
        return f'{match[0][: match.start("name") - match.start()]}{new_names[match["name"]]}"'

    return _INCLUDE_OR_INERT.sub(replace, text)


def look_up(name: str, folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        if "\0" not in name and os.path.isfile(folder / name):
            return Path(os.path.normpath(folder / name))
    return None


def shown_path(location: Path, root: Path, folders: Sequence[Path]) -> str:
    """A file's path relative to the root, or else to the include folder that holds it."""
    for base in (root, *folders):
        if location.is_relative_to(base):
            return location.relative_to(base).as_posix()
    return location.as_posix()


def read_files(main: Path, folders: Sequence[Path]) -> list[TdFile]:
    """The main file, then all that it includes. Missing files are left for tblgen to report."""
    root = root_of(main)
    shared_folders = [folder / "llvm" for folder in folders if look_up(TARGET_TD, [folder])]
    files: dict[Path, TdFile] = {}
    pending = [main]
    while pending:
        location = pending.pop()
        if location not in files:
            text, source = read_text(location, shown_path(location, root, folders))
            text = _unwrap(tidy(text))
            found = {name: look_up(name, folders) for name in included_names(text)}
            includes = {name: path for name, path in found.items() if path}
            shared = any(location.is_relative_to(folder) for folder in shared_folders)
            files[location] = TdFile(location, text, source, includes, shared)
            pending += reversed(includes.values())
    _refuse_endless_includes(files)
    return list(files.values())


def _unwrap(text: str) -> str:
    """The text without the title line and Markdown fence that may surround a pasted file."""
    body = _OPENING.sub(lambda lines: "\n" * lines[0].count("\n"), text, count=1)
    head, _, last = body.rstrip().rpartition("\n")
    return f"{head}\n" if last.strip() in ("```", "~~~") else body


def _refuse_endless_includes(files: Mapping[Path, TdFile]) -> None:
    """Refuse a cycle of includes without ``#ifndef``, which tblgen would follow for ever."""
    unguarded = {
        location: file.includes.values()
        for location, file in files.items()
        if "#if" not in file.text
    }
    try:
        TopologicalSorter(unguarded).prepare()
    except CycleError as cycle:
        included, including = (files[location] for location in cycle.args[1][:2])
        name = next(name for name, path in including.includes.items() if path == included.location)
        line = including.text.partition(f'"{name}"')[0].count("\n") + 1
        message = f"includes {name}, which leads back to this file; remove one of the includes"
        raise InputError(including.source.path, line, message) from None


class FileLocator:
    """Finds a file's display path from its base name, which is all that llvm-tblgen's dump gives.

    Several files may have that base name. The caller therefore passes a record's line number and
    its name (``word``). A file that has the name on that line is preferred.
    """

    def __init__(self, files: Sequence[TdFile]) -> None:
        by_base_name = group_by(files, lambda file: file.location.name)
        self._paths = {name: group[0].source.path for name, group in by_base_name.items()}
        self._ambiguous = {name: group for name, group in by_base_name.items() if len(group) > 1}
        self._lines = cache(lambda text: text.split("\n"))

    def __call__(self, base_name: str, line: int, word: str) -> str:
        if base_name not in self._ambiguous:
            return self._paths.get(base_name, base_name)

        def fit(file: TdFile) -> tuple[bool, bool, bool]:
            text = "".join(self._lines(file.text)[line - 1 : line]).partition("//")[0]
            return word in text, "def" in text, bool(text.strip())

        return max(self._ambiguous[base_name], key=fit).source.path
