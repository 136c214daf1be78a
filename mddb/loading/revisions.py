"""Copies what a reader needs of a git revision into a folder laid out like the checkout."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from mddb.errors import InputError
from mddb.ingest.job import Options
from mddb.loading.git import Commit

_DESCRIPTION_SUFFIXES = (".md", ".td", "GenInstrInfo.inc")
# Beside its .md files, a GCC port has its modes, its -mtune table, its guards and its makefiles.
_BESIDE_A_PORT = re.compile(r"t-[^/]*|[^/]*\.(?:c|cc|def|h|in|opt)")
# The tree round a back end that has a repository of its own.
_ENCLOSING_TREE = re.compile(r"(.*/)((?:gcc/config|[^/]+/lib/Target)(?:/[^/]+)?)")
_OPCODES_DEF = "llvm/Support/TargetOpcodes.def"
_GCC_PORT = re.compile(r"((?:.*/)?)config/([^/]+)/[^/]+\.md")
_LLVM_TARGET = re.compile(r"((?:.*/)?)lib/Target/[^/]+/.+\.td")
# Of both languages, and not of C. It matches in comments too, which only copies a file more.
_INCLUDE = re.compile(rb'(?<![#\w])include[\s(]*"([^"\n]+)"')


def export(path: Path, revision: str, options: Options, scratch: Path) -> tuple[Path, Options]:
    """Return where ``path``, and those include folders that the commit has, are in the copy."""
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    commit = Commit(absolute, revision)
    tracked = commit.paths()
    copy = _place_of_copy(commit.checkout, scratch)
    wanted = _within(absolute, commit.checkout, tracked)
    if wanted is None:
        raise InputError(str(path), None, f"does not exist in revision {revision}")
    includes = {
        folder: _within(folder, commit.checkout, tracked) for folder in options.include_dirs
    }
    folder = posixpath.dirname(wanted) if wanted in tracked else wanted
    files, search = _starting_points(wanted, folder, tracked)
    search += [inside for inside in includes.values() if inside is not None]
    files |= {posixpath.join(folder, _OPCODES_DEF) for folder in search} & tracked
    _copy_with_includes(commit, files, search, tracked, copy)
    (copy / folder).mkdir(parents=True, exist_ok=True)
    moved = tuple(given if inside is None else copy / inside for given, inside in includes.items())
    return copy / wanted, options._replace(include_dirs=moved)


def _place_of_copy(checkout: Path, scratch: Path) -> Path:
    """Where the checkout goes. A compiler's tree round it is linked in as it is today."""
    tree = _ENCLOSING_TREE.fullmatch(checkout.as_posix())
    if tree is None:
        return scratch / checkout.name
    first, *steps = tree[2].split("/")
    real, copy = Path(tree[1], first), scratch / first
    for step in steps:
        copy.mkdir()
        for entry in real.iterdir():
            if entry.name != step:
                (copy / entry.name).symlink_to(entry)
        real, copy = real / step, copy / step
    return copy


def _within(path: Path, checkout: Path, tracked: set[str]) -> str | None:
    """The path as git spells it, if the commit has such a file or folder."""
    if not path.is_relative_to(checkout):
        return None
    inside = "/".join(path.relative_to(checkout).parts)
    return inside if inside in tracked or _under(inside, tracked) else None


def _under(folder: str, paths: Iterable[str]) -> list[str]:
    prefix = posixpath.join(folder, "")
    return [path for path in paths if path.startswith(prefix)]


def _starting_points(wanted: str, folder: str, tracked: set[str]) -> tuple[set[str], list[str]]:
    """The files to copy whatever they include, and the folders to look for includes in."""
    nearby = _under(folder, tracked)
    files = {path for path in nearby if path.endswith(_DESCRIPTION_SUFFIXES)} | {wanted}
    if any(path.endswith(".md") and posixpath.dirname(path) == folder for path in files):
        start = len(posixpath.join(folder, ""))
        files.update(path for path in nearby if _BESIDE_A_PORT.fullmatch(path, start))
    search = [folder]
    ports = {found.groups() for path in files if (found := _GCC_PORT.fullmatch(path))}
    for gcc, port in ports:
        files.update(_under(f"{gcc}config/{port}", nearby), [f"{gcc}common.md", f"{gcc}rtl.def"])
    for gcc in {gcc for gcc, _ in ports}:
        files.update(_under(f"{gcc}common/config", tracked))
        search.append(f"{gcc}config")
    for llvm in {found[1] for path in files if (found := _LLVM_TARGET.fullmatch(path))}:
        files.update(path for path in _under(f"{llvm}include", tracked) if path.endswith(".td"))
        search += [f"{llvm}include", f"{llvm}lib/Target"]
    return files & tracked, search


def _copy_with_includes(
    commit: Commit, files: set[str], search: list[str], tracked: set[str], copy: Path
) -> None:
    copied: set[str] = set()
    while files:
        copied |= files
        included = set()
        for path, content in commit.read(sorted(map(PurePosixPath, files))):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(content)
            included |= {
                posixpath.normpath(posixpath.join(folder, os.fsdecode(name)))
                for name in _INCLUDE.findall(content)
                for folder in (str(path.parent), *search)
            }
        files = (included & tracked) - copied
