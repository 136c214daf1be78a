"""Finds where C defines a port's bypass guards and its hook for adjusting costs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from mddb.errors import InputError
from mddb.ingest.text import read_text
from mddb.records.basics import Place, SourceFile
from mddb.records.scheduling import CFunction

_Purpose = Literal["guard", "adjust_cost"]

_SUFFIXES = (".cc", ".c", ".h")
# Where GCC keeps the guards that any port may use.
_GENERIC_FILES = ("recog.cc", "recog.c")
_HOOK = re.compile(r"define[ \t]+TARGET_SCHED_ADJUST_COST[\s\\]+(\w+)")
_NAME = re.compile(r"[A-Za-z_]\w*")


def find_c_functions(
    main: Path, guards: Iterable[str], md_files: Iterable[Path], path_of: Callable[[Path], str]
) -> tuple[list[CFunction], list[SourceFile]]:
    """The definitions that were found for the port with this main file, and their files.

    ``path_of`` says what rows call a file. A guard is listed as written, even as ``!name``.
    """
    main = main.absolute()
    # For each C name, the rows that its place will complete.
    wanted: dict[str, list[tuple[str, _Purpose]]] = {}
    for guard in dict.fromkeys(guards):
        if name := _NAME.search(guard):
            wanted.setdefault(name[0], []).append((guard, "guard"))
    functions: list[CFunction] = []
    files: list[SourceFile] = []
    hook = None
    for location in _c_files(main, md_files):
        hook_may_be_here = hook is None and location.parent == main.parent
        if not wanted and not hook_may_be_here:
            break
        try:
            text, file = read_text(location, path_of(location))
        except InputError:
            continue  # The description is whole without it; the place just stays unknown.
        if hook_may_be_here and (hook := _HOOK.search(text)):
            wanted.setdefault(hook[1], []).append((hook[1], "adjust_cost"))
        lines = _definitions(text, wanted) if wanted else {}
        for found, line in lines.items():
            functions += (CFunction(*row, Place(file.path, line)) for row in wanted.pop(found))
        if lines:
            files.append(file)
    return functions, files


def _c_files(main: Path, md_files: Iterable[Path]) -> Iterator[Path]:
    """The likeliest first: the port's own, those beside what it includes, then GCC's."""
    compiler = main.parent.parent.parent
    folders = [main.parent, *(Path(os.path.abspath(file)).parent for file in md_files)]
    for folder in dict.fromkeys(folders):
        # common.md lies among all of GCC's own sources.
        if folder == main.parent or folder != compiler:
            for suffix in _SUFFIXES:
                found = folder.glob(f"*{suffix}")
                yield from sorted(found, key=lambda path: (path.stem != folder.name, path.name))
    if main.parent.parent.name == "config":
        yield from (compiler / name for name in _GENERIC_FILES)


def _definitions(text: str, names: Iterable[str]) -> dict[str, int]:
    """The line on which each name is first defined, as a function or else as a macro."""
    name = f"({'|'.join(names)})"
    function = rf"(?:[A-Za-z_][\w \t*&]{{0,80}}[ \t*&])?{name}\s*\([^;{{}}]{{0,1000}}\{{"
    macro = rf"#[ \t]*define[ \t]+{name}\b"
    lines: dict[str, int] = {}
    # A literal line end lets the search skip ahead, which "^" does not.
    for match in re.finditer(rf"\n(?:{function}|{macro})", "\n" + text):
        found = match[1] or match[2]
        if found not in lines:
            lines[found] = 1 + text.count("\n", 0, match.start())
    return lines
