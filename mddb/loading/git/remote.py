"""Fetches the files that mddb needs from a git URL into the user's cache.

git first fetches one commit, without history or file contents, and then only the needed files. If
the server refuses that, git fetches the whole commit, or else the whole history. The URL may hold a
password, so it is passed to each git command and never stored.
"""

import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from mddb.atomic import replacing
from mddb.errors import InputError
from mddb.loading import cache
from mddb.loading.git.command import GitError, for_git, git, without_password
from mddb.loading.git.revisions import FETCH, NO_CONTENTS, Commit, starting_points, with_includes
from mddb.notices import notify

# Matches a branch, a tag or a commit id. It rejects refspecs and options, and also expressions such
# as main~2, which a server cannot evaluate.
_REVISION = re.compile(r"\w(?!.*\.\.)[\w./@+-]*")
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_FETCHED = "refs/fetched"
_ALL_REFS = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")

# An extent is how much to fetch. `_EXTENTS` lists git's options for each, smallest first.
_FILES, _COMMIT, _HISTORY = "files", "commit", "history"
_EXTENTS = {_FILES: ("--depth=1", NO_CONTENTS), _COMMIT: ("--depth=1",), _HISTORY: ()}
# git's errors for a server that sends only advertised refs, or that uses the dumb HTTP protocol.
_REFUSED = re.compile("request for unadvertised object|dumb http transport does not support")


def fetch(url: str, revision: str | None, targets: Collection[str], update: bool) -> Path:
    """The cache folder with a revision's files. ``update`` fetches the revision again."""
    shown = without_password(url)
    if revision is not None and not _REVISION.fullmatch(revision):
        message = f"cannot fetch {revision!r}; name a branch, a tag or a whole commit id"
        raise InputError(shown, None, message)
    name = re.split("[/:]", shown.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    home = cache.folder("git", name, f"{shown} {revision or 'HEAD'}")
    # Use the repository's name, since a source may be named after its folder.
    tree = home / "files" / (name if re.fullmatch(r"\w[\w.-]*", name) else "repository")
    try:
        _forget_urls()
        with cache.locked(home):
            _CachedRepository(home, tree, url, targets).provide(revision or "HEAD", update)
    except GitError as error:
        raise InputError(shown, None, f"cannot be fetched; git says: {error}") from None
    except OSError as error:
        raise InputError(shown, None, f"cannot be kept in {home}: {error.strerror}") from None
    return tree


def repository_root(file: Path) -> Path | None:
    """The root of the repository that contains a file: a git checkout or a `fetch` result."""
    for folder in file.parents:
        if folder.parent.name == "files" and folder.parents[1].parent == cache.home("git"):
            return folder
        if (folder / ".git").exists():
            return folder
    return None


def _forget_urls() -> None:
    """Remove the URL, with its password, that mddb 0.2 left in each cached repository."""
    for config in cache.home("git").glob("*/.git/config"):
        with suppress(FileNotFoundError):
            if b"\turl = " in config.read_bytes():
                with cache.locked(config.parents[1]), replacing(config) as file:
                    file.write(re.sub(rb"\turl = .*\n", b"", config.read_bytes()))
                    config.with_name("FETCH_HEAD").unlink(missing_ok=True)


class _CachedRepository:
    """A git repository in the folder ``home``. The folder ``tree`` holds files from its HEAD."""

    def __init__(self, home: Path, tree: Path, url: str, targets: Collection[str]) -> None:
        self._home, self._tree, self._targets = home, tree, targets
        self._shown = without_password(url)
        self._options = ("-c", f"remote.origin.url={for_git(url)}")

    def provide(self, revision: str, update: bool) -> None:
        """Fetch and check out the requested files. A failure leaves the cache unchanged."""
        if not (self._tree.exists() and (self._home / ".git").exists()):
            notify(f"fetching {revision} of {self._shown}")
            self._fetch_afresh(revision, list(_EXTENTS))
            return
        for stale_lock in list((self._home / ".git").rglob("*.lock")):  # left by a killed git
            stale_lock.unlink()
        extent = git(self._home, "config", "--default", _FILES, "mddb.extent").decode().strip()
        try:
            if update:
                notify(f"fetching {revision} of {self._shown}")
                commit = self._fetch(self._home, revision, extent)
            else:
                commit = Commit(self._home, "HEAD", self._options)
                notify(
                    f"using the cached commit {commit.id[:12]}; --update fetches {revision} again"
                )
                revision = commit.id
            _check_out(commit, self._tree, self._targets, self._shown)
        except GitError as error:
            self._fall_back(error, revision, list(_EXTENTS)[list(_EXTENTS).index(extent) + 1 :])

    def _fetch_afresh(self, revision: str, extents: list[str]) -> None:
        """Fetch into a new repository, which then replaces the cached repository.

        A retry cannot reuse the old repository: git sends no files for a commit that it has.
        """
        new = self._home / "new"
        shutil.rmtree(new, ignore_errors=True)  # what a killed run left
        try:
            new.mkdir(parents=True)
            git(new, "init", "--quiet", "--template=")
            git(new, "config", "mddb.extent", extents[0])
            commit = self._fetch(new, revision, extents[0])
            _check_out(commit, self._tree, self._targets, self._shown)
            shutil.rmtree(self._home / ".git", ignore_errors=True)
            (new / ".git").rename(self._home / ".git")
        except GitError as error:
            self._fall_back(error, revision, extents[1:])
        finally:
            shutil.rmtree(new if self._tree.exists() else self._home, ignore_errors=True)

    def _fall_back(self, error: GitError, revision: str, extents: list[str]) -> None:
        """Retry with a larger extent if the server refused a partial fetch; else re-raise."""
        # Do not retry if "not our ref" names the user's revision, which is probably a typo.
        refuses_a_file = "not our ref" in str(error) and revision.lower() not in str(error)
        if not (extents and (refuses_a_file or _REFUSED.search(str(error)))):
            raise error
        if _COMMIT_ID.fullmatch(revision) and revision.lower() in str(error):
            extents = [_HISTORY]
        notify(f"the server does not send so little; fetching the whole {extents[0]}")
        self._fetch_afresh(revision, extents)

    def _fetch(self, folder: Path, revision: str, extent: str) -> Commit:
        in_history = extent == _HISTORY and _COMMIT_ID.fullmatch(revision)
        refs = _ALL_REFS if in_history else [f"+{revision}:{_FETCHED}"]
        git(folder, *self._options, *FETCH, *_EXTENTS[extent], "origin", *refs)
        try:
            return Commit(folder, revision if in_history else _FETCHED, self._options)
        except InputError:
            raise InputError(self._shown, None, f"has no commit {revision}") from None


def _check_out(commit: Commit, tree: Path, targets: Collection[str], shown: str) -> None:
    """Write the commit's files to ``tree``: the files already there, and those for ``targets``."""
    before = {file.relative_to(tree).as_posix() for file in tree.rglob("*") if file.is_file()}
    files, search = starting_points(commit, "", targets, shown)
    # Nothing is written until all is fetched, so a failure leaves the folder as it was.
    contents = dict(with_includes(commit, files | (before & commit.files.keys()), search))
    git(commit.checkout, "update-ref", "HEAD", commit.id)
    tree.mkdir(parents=True, exist_ok=True)
    for path in before - contents.keys():
        (tree / path).unlink()
    for path, content in contents.items():
        # Leave an unchanged file alone: a new mtime would make later lookups hash it.
        if path not in before or (tree / path).read_bytes() != content:
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(tree / path) as file:
                file.write(content)
