"""Copies a back end's files out of a git revision, without touching the work tree or the index."""

import io
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from mddb.errors import InputError
from mddb.ingest.job import ReadOptions
from mddb.loading.git.command import GitError, git
from mddb.loading.results import no_such_target

# The header that `git cat-file --batch` prints before an object's content: id, type and size.
_HEADER = re.compile(rb"(?:[0-9a-f]+ )?(\w+) (\d+)\n")
_UNSAFE_PATH = re.compile(r"[\n\\]|/(?:\.{0,2}|\.git)/|^/\w:", re.IGNORECASE)
_PROMISOR = re.compile(r"^remote\.(.+)\.promisor=true$|^extensions\.partialclone=(.+)", re.M)

FETCH = (
    "fetch", "--progress", "--no-tags", "--recurse-submodules=no", "--no-write-fetch-head",
    "--no-auto-gc",
)  # fmt: skip
NO_CONTENTS = "--filter=blob:none"

_DESCRIPTION_SUFFIXES = (".md", ".td", "GenInstrInfo.inc")
# Matches a GCC port's other files, which hold its modes, -mtune table, guards and makefile rules.
_PORT_SUPPORT_FILE = re.compile(r"t-[^/]*|[^/]*\.(?:c|cc|def|h|in|opt)")
# Matches the path of a repository nested in a compiler's tree. Group 2 is the end of the path, such
# as gcc/config/NAME, and group 1 is everything before it.
_ENCLOSING_TREE = re.compile(r"(.*/)((?:gcc/config|[^/]+/lib/Target)(?:/[^/]+)?)")
# A back end's .md or .td file, relative to the tree's root or to a folder such as gcc or llvm/lib.
_IN_A_BACK_END = re.compile(
    r"((?:gcc/)?config/[^/]+)/[^/]+\.md|((?:(?:llvm/)?lib/)?Target/[^/]+)/[^/]+\.td"
)
_GCC_OWN_FILES = ("common.md", "rtl.def", "recog.cc", "recog.c", "BASE-VER")
_OPCODES_DEF = "llvm/Support/TargetOpcodes.def"
_GCC_PORT = re.compile(r"((?:.*/)?)config/([^/]+)/[^/]+\.md")
_LLVM_TARGET = re.compile(r"((?:.*/)?)lib/Target/([^/]+)/.+\.td")
# An include in a .md or .td file, but not C's #include. A match inside a comment is harmless.
_INCLUDE = re.compile(rb'(?<![#\w])include[\s(]*"([^"\n]+)"')


class Commit:
    """A commit of the repository that contains ``path``. The path need not exist in the work tree.

    ``checkout`` is the root of the work tree, or the git directory of a bare repository.
    ``options`` are git's global options, passed before each subcommand.
    """

    def __init__(self, path: Path, revision: str, options: Sequence[str] = ()) -> None:
        self._options = options
        folder = next(parent for parent in (path, *path.parents) if parent.is_dir())
        try:
            is_bare = git(folder, "rev-parse", "--is-inside-git-dir").strip() == b"true"
            top = git(folder, "rev-parse", "--absolute-git-dir" if is_bare else "--show-toplevel")
        except GitError as error:
            message = f"--rev needs a git checkout, but git says: {error}"
            raise InputError(str(path), None, message) from None
        self.checkout = Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()
        try:
            # Two steps, since ^{commit} would become part of the search text in a revision :/text.
            self.id = self._resolve(self._resolve(revision) + "^{commit}")
        except GitError:
            message = f"has no revision {revision!r}; name a commit, a branch or a tag"
            raise InputError(str(self.checkout), None, message) from None

    def _git(self, *arguments: str, request: bytes = b"") -> bytes:
        return git(self.checkout, *self._options, *arguments, request=request)

    def _resolve(self, revision: str) -> str:
        found = self._git("rev-parse", "--verify", "--end-of-options", revision)
        if found.startswith(b"^"):
            raise GitError("^REV is a range")
        return found.decode().strip()

    @cached_property
    def files(self) -> dict[str, str]:
        """The object id of each file, except for paths that are not safe to request or write."""
        files = {}
        for entry in os.fsdecode(self._git("ls-tree", "-r", "-z", self.id)).split("\0"):
            if entry:
                _, kind, object_id, path = re.split("[ \t]", entry, maxsplit=3)
                if kind == "blob" and not _UNSAFE_PATH.search(f"/{path}/"):
                    files[path] = object_id
        return files

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Each file's path and content. Symbolic links are followed within the commit."""
        self._fetch({self.files[path] for path in paths})
        request = os.fsencode("".join(f"{self.id}:{path}\n" for path in paths))
        batch = self._git("cat-file", "--batch", "--follow-symlinks", request=request)
        answers = io.BytesIO(batch)
        for path in paths:
            if header := _HEADER.fullmatch(answers.readline()):
                content = answers.read(int(header[2]))
                answers.readline()
                if header[1] == b"blob":
                    yield path, content

    def _fetch(self, objects: set[str]) -> None:
        """Fetch a partial clone's missing objects in one request, instead of one per object."""
        # Skip negotiation, as git's promisor-remote.c does. Negotiation assumes that a repository
        # that has a commit also has that commit's files.
        command = ("-c", "fetch.negotiationAlgorithm=noop", *FETCH, NO_CONTENTS, "--stdin", "--")
        for remote in self._promisors:
            if wanted := objects & self._missing:
                try:
                    self._git(*command, remote, request="\n".join(sorted(wanted)).encode())
                    self._missing.difference_update(wanted)
                except GitError:
                    if remote == self._promisors[-1]:
                        raise

    @cached_property
    def _promisors(self) -> list[str]:
        """The remotes from which a partial clone fetches its missing objects."""
        settings = os.fsdecode(self._git("config", "--list"))
        return list(dict.fromkeys(found[1] or found[2] for found in _PROMISOR.finditer(settings)))

    @cached_property
    def _missing(self) -> set[str]:
        command = ("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", self.id)
        return {line.removeprefix("?") for line in self._git(*command).decode().split()}


def export(
    path: Path, revision: str, options: ReadOptions, scratch: Path, targets: Collection[str] = ()
) -> tuple[Path, ReadOptions]:
    """Copy ``path`` from a revision into ``scratch``.

    Returns the copy's path, and the options with their include folders redirected to the copy.
    """
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    commit = Commit(absolute, revision)
    copy = _copy_folder(commit.checkout, scratch)
    wanted = _path_in_commit(absolute, commit)
    if wanted is None:
        raise InputError(str(path), None, f"does not exist in revision {revision}")
    includes = {folder: _path_in_commit(folder, commit) for folder in options.include_dirs}
    files, search = starting_points(commit, wanted, targets, str(path))
    search += [inside for inside in includes.values() if inside is not None]
    for name, content in with_includes(commit, files, search):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(content)
    if wanted not in commit.files:
        (copy / wanted).mkdir(parents=True, exist_ok=True)
    moved = tuple(
        folder_path if inside is None else copy / inside for folder_path, inside in includes.items()
    )
    return copy / wanted, options._replace(include_dirs=moved)


def starting_points(
    commit: Commit, wanted: str, targets: Collection[str], shown: str
) -> tuple[set[str], list[str]]:
    """The files to copy before following includes, and the search path for the includes."""
    tracked = commit.files
    folder = posixpath.dirname(wanted) if wanted in tracked else wanted
    nearby = _under([folder], tracked)
    if wanted == folder and (back_ends := _back_ends(folder, nearby)):
        names = {path: posixpath.basename(path) for path in back_ends}
        chosen = [path for path in back_ends if not targets or names[path].lower() in targets]
        if not chosen:
            raise no_such_target(shown, targets, names.values())
        nearby = _under(chosen, nearby)
    files = {path for path in nearby if path.endswith(_DESCRIPTION_SUFFIXES)} | {wanted}
    search = [folder]
    for gcc, port in {found.groups() for path in files if (found := _GCC_PORT.fullmatch(path))}:
        files.update(_under([f"{gcc}config/{port}", f"{gcc}common/config/{port}"], tracked))
        files.update(f"{gcc}{name}" for name in _GCC_OWN_FILES)
        search += [f"{gcc}config/{port}", f"{gcc}config"]
    for llvm, target in {
        found.groups() for path in files if (found := _LLVM_TARGET.fullmatch(path))
    }:
        search += [f"{llvm}include", f"{llvm}lib/Target", f"{llvm}lib/Target/{target}"]
    if any(path.endswith(".md") and posixpath.dirname(path) == folder for path in files):
        files.update(_port_support_files(folder, nearby))
    return files & tracked.keys(), search


def with_includes(
    commit: Commit, files: set[str], search: list[str]
) -> Iterator[tuple[str, bytes]]:
    """The path and content of each file, and of each file included directly or indirectly.

    If another port's ``.md`` file is included, that port's C and build files are yielded too.
    """
    tracked = commit.files.keys()
    files = files | ({posixpath.join(folder, _OPCODES_DEF) for folder in search} & tracked)
    seen: set[str] = set()
    while files:
        seen |= files
        included = set()
        for path, content in commit.read(sorted(files)):
            yield path, content
            included |= {
                posixpath.normpath(posixpath.join(folder, os.fsdecode(name)))
                for name in _INCLUDE.findall(content)
                for folder in (posixpath.dirname(path), *search)
            }
        files = (included & tracked) - seen
        for folder in {posixpath.dirname(path) for path in files if _GCC_PORT.fullmatch(path)}:
            files.update(set(_port_support_files(folder, tracked)) - seen)


def _copy_folder(checkout: Path, scratch: Path) -> Path:
    """The folder in ``scratch`` into which to copy a checkout.

    If the checkout is nested in a compiler's tree, the rest of that tree is added as symbolic
    links.
    """
    tree = _ENCLOSING_TREE.fullmatch(checkout.as_posix())
    if tree is None:
        # Use the checkout's name, since a source may be named after its folder.
        return scratch / (checkout.name.removesuffix(".git") or checkout.parent.name)
    first, *steps = tree[2].split("/")
    real, copy = Path(tree[1], first), scratch / first
    for step in steps:
        copy.mkdir()
        for entry in real.iterdir():
            if entry.name != step:
                (copy / entry.name).symlink_to(entry)
        real, copy = real / step, copy / step
    return copy


def _path_in_commit(path: Path, commit: Commit) -> str | None:
    """The path relative to the repository's root; None if the commit has no such file or folder."""
    if not path.is_relative_to(commit.checkout):
        return None
    inside = "/".join(path.relative_to(commit.checkout).parts)
    return inside if inside in commit.files or _under([inside], commit.files) else None


def _under(folders: Iterable[str], paths: Iterable[str]) -> list[str]:
    prefixes = tuple(posixpath.join(folder, "") for folder in folders)
    return [path for path in paths if path.startswith(prefixes)]


def _back_ends(tree: str, paths: Iterable[str]) -> set[str]:
    """The back ends' folders under ``tree``; empty unless it is a compiler's source tree."""
    start = len(posixpath.join(tree, ""))
    matches = (_IN_A_BACK_END.fullmatch(path, start) for path in paths)
    return {posixpath.join(tree, match[1] or match[2]) for match in matches if match}


def _port_support_files(folder: str, paths: Iterable[str]) -> list[str]:
    start = len(posixpath.join(folder, ""))
    return [path for path in _under([folder], paths) if _PORT_SUPPORT_FILE.fullmatch(path, start)]
