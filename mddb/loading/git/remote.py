"""Keeps, in the user's cache, the files that mddb reads of a repository that a URL names.

git fetches one commit without its history and its files' contents, and then just those files.
"""

import re
import shutil
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from mddb.errors import InputError
from mddb.loading import cache
from mddb.loading.git.commit import Commit, GitError, git
from mddb.loading.git.revisions import starting_points, with_includes
from mddb.loading.results import without_password
from mddb.notices import notify

_FETCH = ("fetch", "--quiet", "--no-tags", "--recurse-submodules=no", "--filter=blob:none")
# No refspec, option or expression such as main~2, which a server cannot evaluate.
_REVISION = re.compile(r"\w(?!.*\.\.)[\w./@+-]*")


def fetch(url: str, revision: str | None, targets: Collection[str], update: bool) -> Path:
    """The folder that holds the files. The network is used only for what is not there yet."""
    shown = without_password(url)
    if revision is not None and not _REVISION.fullmatch(revision):
        message = f"cannot fetch {revision!r}; name a branch, a tag or a whole commit id"
        raise InputError(shown, None, message)
    name = re.split("[/:]", url.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    home = cache.folder("git", name, f"{url} {revision or 'HEAD'}")
    try:
        with cache.locked(home):
            # A reader may name a source after the folder that holds it.
            tree = home / "files" / (name if re.fullmatch(r"\w[\w.-]*", name) else "repository")
            is_new = not tree.exists()
            try:
                commit = _commit(home, url, revision or "HEAD", is_new, update)
                _check_out(commit, tree, targets, shown)
            except BaseException:
                if is_new:
                    shutil.rmtree(home, ignore_errors=True)
                raise
    except GitError as error:
        raise InputError(shown, None, f"cannot be fetched; git says: {error}") from None
    except OSError as error:
        raise InputError(shown, None, f"cannot be kept in {home}: {error.strerror}") from None
    return tree


class _PartialCommit(Commit):
    """git would fetch each missing file by itself, with a new connection for each."""

    @cached_property
    def _missing(self) -> set[str]:
        listing = git(self.checkout, "rev-list", "--objects", "--missing=print", "--quiet", self.id)
        return {line.removeprefix("?") for line in listing.decode().split()}

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        if wanted := self._missing.intersection(self.files[path] for path in paths):
            # As git's own lazy fetch does: having the commit must not count as having its files.
            command = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin")
            git(self.checkout, *command, request="\n".join(sorted(wanted)).encode())
            self._missing.difference_update(wanted)
        return super().read(paths)


def _commit(home: Path, url: str, revision: str, is_new: bool, update: bool) -> Commit:
    if not (is_new or update):
        commit = _PartialCommit(home, "HEAD")
        notify(f"using the cached commit {commit.id[:12]}; --update fetches {revision} again")
        return commit
    if is_new:
        shutil.rmtree(home, ignore_errors=True)  # what a killed run left
        home.mkdir()
        git(home, "init", "--quiet", "--template=")
        git(home, "remote", "add", "--", "origin", url)
    notify(f"fetching {revision} of {without_password(url)}")
    git(home, *_FETCH, "--depth=1", "origin", revision)
    return _PartialCommit(home, "FETCH_HEAD")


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
        # A file that keeps its time spares every later lookup a look at its content.
        if path not in before or (tree / path).read_bytes() != content:
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_bytes(content)
