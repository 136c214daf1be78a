"""Reads the files of one commit, without touching the work tree or the index."""

import io
import os
import re
import subprocess
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from mddb.errors import InputError, ToolError

# A hook that runs mddb sets these, and they would overrule the repository that is meant.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
# What `git cat-file --batch` says of an object; the size is that of the content that follows.
_HEADER = re.compile(rb"(?:[0-9a-f]+ )?(\w+) (\d+)\n")
_UNSAFE_PATH = re.compile(r"[\n\\]|/(?:\.{0,2}|\.git)/|^/\w:", re.IGNORECASE)


class GitError(ToolError):
    """git ran, and failed."""


def git(folder: Path, *arguments: str, request: bytes = b"") -> bytes:
    environment = {key: value for key, value in os.environ.items() if key not in _OVERRIDES}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=request, capture_output=True
        )
    except OSError as error:
        message = f"a URL or --rev needs git, which cannot be run: {error.strerror}"
        raise ToolError(message) from None
    if done.returncode:
        raise GitError(" ".join(done.stderr.decode(errors="replace").split()))
    return done.stdout


class Commit:
    """A revision of the checkout that holds ``path``, which today's work tree need not have."""

    def __init__(self, path: Path, revision: str) -> None:
        folder = next(parent for parent in (path, *path.parents) if parent.is_dir())
        try:
            top = git(folder, "rev-parse", "--show-toplevel")
        except GitError as error:
            message = f"--rev needs a git checkout, but git says: {error}"
            raise InputError(str(path), None, message) from None
        self.checkout = Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()
        try:
            # Two steps, since a suffix would become part of a search such as :/text.
            self.id = self._resolve(self._resolve(revision) + "^{commit}")
        except GitError:
            message = f"has no revision {revision!r}; name a commit, a branch or a tag"
            raise InputError(str(self.checkout), None, message) from None

    def _resolve(self, revision: str) -> str:
        found = git(self.checkout, "rev-parse", "--verify", "--end-of-options", revision)
        if found.startswith(b"^"):
            raise GitError("^REV is a range")
        return found.decode().strip()

    @cached_property
    def files(self) -> dict[str, str]:
        """Each file's object id, but for paths that could not be asked for or written safely."""
        files = {}
        for entry in os.fsdecode(git(self.checkout, "ls-tree", "-r", "-z", self.id)).split("\0"):
            if entry:
                _, kind, object_id, path = re.split("[ \t]", entry, maxsplit=3)
                if kind == "blob" and not _UNSAFE_PATH.search(f"/{path}/"):
                    files[path] = object_id
        return files

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The content of files. A link gives what it points to, if that is in the commit."""
        request = os.fsencode("".join(f"{self.id}:{path}\n" for path in paths))
        batch = git(self.checkout, "cat-file", "--batch", "--follow-symlinks", request=request)
        answers = io.BytesIO(batch)
        for path in paths:
            if header := _HEADER.fullmatch(answers.readline()):
                content = answers.read(int(header[2]))
                answers.readline()
                if header[1] == b"blob":
                    yield path, content
