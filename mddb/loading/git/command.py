"""Runs git: shows a download's progress, hides passwords, and leaves no process behind."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import quote

from mddb.errors import ToolError
from mddb.notices import notify

OLDEST_VERSION = (2, 30)  # the first whose rev-parse has --end-of-options
PROGRESS_SECONDS = 5.0
_SECONDS_TO_STOP = 2

# Variables that git sets for its hooks. If a hook runs mddb, they would select the wrong
# repository.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_PROGRESS = re.compile(r"^(?:remote: )?(?:\w+ (?:objects|deltas): +|Total )\d.*", re.MULTILINE)


class GitError(ToolError):
    """git exited with a non-zero status."""


def git(folder: Path, *arguments: str, request: bytes = b"") -> bytes:
    """The output of a git command run in ``folder``, with ``request`` as its standard input."""
    _require_recent_git()
    return _run(folder, arguments, request)


@cache
def _require_recent_git() -> None:
    said = _run(None, ("version",), b"").decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise ToolError(f"a URL or --rev needs git {oldest} or later, but this is {said}")


def _run(folder: Path | None, arguments: tuple[str, ...], request: bytes) -> bytes:
    environment = {key: value for key, value in os.environ.items() if key not in _OVERRIDES}
    environment["LANGUAGE"] = "en"  # mddb reads git's messages
    # The request is passed in a file. With a pipe, `communicate` would stop sending it after the
    # first of the timeouts that `_finish` uses to show progress.
    with TemporaryFile() as stdin:
        stdin.write(request)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            message = f"a URL or --rev needs git, which cannot be run: {error.strerror}"
            raise ToolError(message) from None
    with process:
        try:
            output, messages = _finish(process)
        except BaseException:
            _stop(process.pid)
            raise
    if process.returncode:
        raise GitError(" ".join(_PROGRESS.sub("", _text(messages)).split()))
    return output


def _finish(process: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
    shown = None
    while True:
        try:
            return process.communicate(timeout=PROGRESS_SECONDS)
        except subprocess.TimeoutExpired as so_far:
            lines = _PROGRESS.findall(_text(so_far.stderr or b""))
            if lines and lines[-1] != shown:
                shown = lines[-1]
                notify(f"git: {shown.rstrip()}")


def _text(messages: bytes) -> str:
    return without_passwords(messages.decode(errors="replace").replace("\r", "\n"))


def _stop(pid: int) -> None:
    """Stop git and its child processes. SIGTERM comes first, so that they remove their lock files.

    git cannot run in its own process group, since it needs the terminal to ask for passwords.
    """
    import psutil

    family = []
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        family = [parent, *parent.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(family[:1], _SECONDS_TO_STOP)[1]:
        with suppress(psutil.Error):
            process.kill()


# A password may hold an @ or a slash. Digits between a colon and a slash are a port.
_CREDENTIALS = re.compile(r"([a-z][a-z0-9+.-]*://)([^/]*|[^/@\[]*:(?!\d*/)[^@]*)@(.*)", re.I | re.S)


def without_password(url: str) -> str:
    """The URL without its credentials, to show or store. An ssh URL keeps its user name."""
    if found := _CREDENTIALS.fullmatch(url):
        scheme, credentials, rest = found.groups()
        user = f"{credentials.partition(':')[0]}@" if "ssh" in scheme.lower() else ""
        return f"{scheme}{user}{rest}"
    return url


def for_git(url: str) -> str:
    """The URL to give git. A password is percent-encoded in an HTTP URL, and otherwise removed.

    In other schemes, git would read the password as part of the host name.
    """
    if (found := _CREDENTIALS.fullmatch(url)) and url.startswith("http"):
        scheme, credentials, rest = found.groups()
        return f"{scheme}{quote(credentials, safe='%:', errors='surrogateescape')}@{rest}"
    return without_password(url)


def without_passwords(message: str) -> str:
    """A message from git, with the credentials removed from each URL in it."""
    return re.sub(r"\w+://\S+", lambda url: without_password(url[0]), message)
