"""Keeps, in the user's cache, the files that mddb reads of a repository that a URL names.

git fetches one commit without its history and its files' contents, and then just those files.
Of a server that refuses this, it fetches more. The URL is given to each command, and never stored.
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

# A plain revision: no refspec, option or expression such as main~2, which a server cannot evaluate.
_REVISION = re.compile(r"\w(?!.*\.\.)[\w./@+-]*")
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_FETCHED = "refs/fetched"
_ALL_REFS = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")

# How much is fetched, least first, with the options for it.
_FILES, _COMMIT, _HISTORY = "files", "commit", "history"
_EXTENTS = {_FILES: ("--depth=1", NO_CONTENTS), _COMMIT: ("--depth=1",), _HISTORY: ()}
# What git says of a server that serves only its refs, and of one that only serves files by HTTP.
_REFUSED = re.compile("request for unadvertised object|dumb http transport does not support")


def fetch(url: str, revision: str | None, targets: Collection[str], update: bool) -> Path:
    """The folder that holds the files. The network is used only for what is not there yet."""
    shown = without_password(url)
    if revision is not None and not _REVISION.fullmatch(revision):
        message = f"cannot fetch {revision!r}; name a branch, a tag or a whole commit id"
        raise InputError(shown, None, message)
    name = re.split("[/:]", shown.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    home = cache.folder("git", name, f"{shown} {revision or 'HEAD'}")
    # A reader may name a source after the folder that holds it.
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
    """The top of the checkout that holds a file, or of the folder that `fetch` put it in."""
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
    """The repository in ``home``, whose HEAD is the commit of the files in ``tree``."""

    def __init__(self, home: Path, tree: Path, url: str, targets: Collection[str]) -> None:
        self._home, self._tree, self._targets = home, tree, targets
        self._shown = without_password(url)
        self._options = ("-c", f"remote.origin.url={for_git(url)}")

    def provide(self, revision: str, update: bool) -> None:
        """Bring the files up to what is asked for. After a failure, all is as it was."""
        if not (self._tree.exists() and (self._home / ".git").exists()):
            notify(f"fetching {revision} of {self._shown}")
            self._start_again(revision, list(_EXTENTS))
            return
        for left_by_a_killed_git in list((self._home / ".git").rglob("*.lock")):
            left_by_a_killed_git.unlink()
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

    def _start_again(self, revision: str, extents: list[str]) -> None:
        """Fetch into a new repository, since one that has the commit would not fetch its files."""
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
        # Said of the commit that the user named, "not our ref" most likely means a typo.
        refuses_a_file = "not our ref" in str(error) and revision.lower() not in str(error)
        if not (extents and (refuses_a_file or _REFUSED.search(str(error)))):
            raise error
        if _COMMIT_ID.fullmatch(revision) and revision.lower() in str(error):
            extents = [_HISTORY]
        notify(f"the server does not send so little; fetching the whole {extents[0]}")
        self._start_again(revision, extents)

    def _fetch(self, folder: Path, revision: str, extent: str) -> Commit:
        in_history = extent == _HISTORY and _COMMIT_ID.fullmatch(revision)
        refs = _ALL_REFS if in_history else [f"+{revision}:{_FETCHED}"]
        git(folder, *self._options, *FETCH, *_EXTENTS[extent], "origin", *refs)
        try:
            return Commit(folder, revision if in_history else _FETCHED, self._options)
        except InputError:
            raise InputError(self._shown, None, f"has no commit {revision}") from None


def _check_out(commit: Commit, tree: Path, targets: Collection[str], shown: str) -> None:
    """Bring the folder to the commit, with the back ends that it had and those now asked for."""
    before = {file.relative_to(tree).as_posix() for file in tree.rglob("*") if file.is_file()}
    files, search = starting_points(commit, "", targets, shown)
    # Nothing is written until all is fetched, so a failure leaves the folder as it was.
    contents = dict(with_includes(commit, files | (before & commit.files.keys()), search))
    git(commit.checkout, "update-ref", "HEAD", commit.id)
    tree.mkdir(parents=True, exist_ok=True)
    for path in before - contents.keys():
        (tree / path).unlink()
    for path, content in contents.items():
        # Leave an unchanged file alone: a new time would make later lookups hash it.
        if path not in before or (tree / path).read_bytes() != content:
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(tree / path) as file:
                file.write(content)
