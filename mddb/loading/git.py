"""Reads the files of one commit, without touching the work tree or the index."""

import io
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from mddb.errors import InputError, ToolError

# A hook that runs mddb sets these, and they would overrule the checkout that holds the path.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE")
# What `git cat-file --batch` says of an object; the size is that of the content that follows.
_HEADER = re.compile(rb"(?:[0-9a-f]+ )?(\w+) (\d+)\n")


class Commit:
    """A revision of the checkout that holds ``path``, which today's work tree need not have."""

    def __init__(self, path: Path, revision: str) -> None:
        folder = next(parent for parent in (path, *path.parents) if parent.is_dir())
        try:
            top = _git(folder, "rev-parse", "--show-toplevel")
        except _GitError as error:
            message = f"--rev needs a git checkout, but git says: {error}"
            raise InputError(str(path), None, message) from None
        self.checkout = Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()
        try:
            # Two steps, since a suffix would become part of a search such as :/text.
            self._id = self._resolve(self._resolve(revision) + "^{commit}")
        except _GitError:
            message = f"has no revision {revision!r}; name a commit, a branch or a tag"
            raise InputError(str(self.checkout), None, message) from None

    def _resolve(self, revision: str) -> str:
        found = _git(self.checkout, "rev-parse", "--verify", "--end-of-options", revision)
        if found.startswith(b"^"):
            raise _GitError("^REV is a range")
        return found.decode().strip()

    def paths(self) -> set[str]:
        """Every file, but for the odd ones that could not be asked for or written safely."""
        listing = _git(self.checkout, "ls-tree", "-r", "-z", "--name-only", self._id)
        return {
            path
            for path in os.fsdecode(listing).split("\0")[:-1]
            if "\n" not in path and "/../" not in f"/{path}/" and not path.startswith("/")
        }

    def read(self, paths: Sequence[PurePosixPath]) -> Iterator[tuple[PurePosixPath, bytes]]:
        """The content of files. A link gives what it points to, if that is in the commit."""
        request = os.fsencode("".join(f"{self._id}:{path}\n" for path in paths))
        batch = _git(self.checkout, "cat-file", "--batch", "--follow-symlinks", request=request)
        answers = io.BytesIO(batch)
        for path in paths:
            if header := _HEADER.fullmatch(answers.readline()):
                content = answers.read(int(header[2]))
                answers.readline()
                if header[1] == b"blob":
                    yield path, content


class _GitError(ToolError):
    """git ran, and failed."""


def _git(folder: Path, *arguments: str, request: bytes = b"") -> bytes:
    environment = {key: value for key, value in os.environ.items() if key not in _OVERRIDES}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=request, capture_output=True
        )
    except OSError as error:
        raise ToolError(f"--rev needs git, which cannot be run: {error.strerror}") from None
    if done.returncode:
        raise _GitError(" ".join(done.stderr.decode(errors="replace").split()))
    return done.stdout
