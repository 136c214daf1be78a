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

# git's variables that a hook which runs mddb has set, and that would choose another repository.
_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_PROGRESS = re.compile(r"^(?:remote: )?(?:\w+ (?:objects|deltas): +|Total )\d.*", re.MULTILINE)


class GitError(ToolError):
    """git ran, and failed."""


def git(folder: Path, *arguments: str, request: bytes = b"") -> bytes:
    """What git prints, given ``request`` as its input."""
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
    # Through a pipe, `communicate` would stop sending the request at its first timeout.
    with TemporaryFile() as given:
        given.write(request)
        given.seek(0)
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=folder,
                env=environment,
                stdin=given,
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
    """End git and its helpers. After SIGTERM, unlike SIGKILL, they remove their lock files.

    A process group of their own would cut them off from the terminal, where git asks for passwords.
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
    """The URL to show and to remember. Only ssh keeps its user."""
    if found := _CREDENTIALS.fullmatch(url):
        scheme, credentials, rest = found.groups()
        user = f"{credentials.partition(':')[0]}@" if "ssh" in scheme.lower() else ""
        return f"{scheme}{user}{rest}"
    return url


def for_git(url: str) -> str:
    """The URL to fetch. git would take a password for part of the host's name, except in HTTP."""
    if (found := _CREDENTIALS.fullmatch(url)) and url.startswith("http"):
        scheme, credentials, rest = found.groups()
        return f"{scheme}{quote(credentials, safe='%:', errors='surrogateescape')}@{rest}"
    return without_password(url)


def without_passwords(message: str) -> str:
    """A message of git's, with the password taken out of each URL in it."""
    return re.sub(r"\w+://\S+", lambda url: without_password(url[0]), message)
