"""Runs a child process that cannot outlive this one."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mddb.errors import ToolError

_PR_SET_PDEATHSIG = 1
_PIPE_BYTES = 2**20


@contextmanager
def running(
    command: Sequence[str], folder: Path, errors: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command with its output on a pipe, and kill it on the way out if it still runs."""
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            preexec_fn=_death_signal() if sys.platform == "linux" else None,
        )
    except OSError as error:
        raise ToolError(f"{command[0]} cannot be run: {error.strerror}") from None
    with child:
        try:
            _widen_pipe(child)
            yield child
        finally:
            child.kill()
            child.wait()


def _widen_pipe(child: subprocess.Popen[bytes]) -> None:
    """Let the child write ahead while we parse. Popen's ``pipesize`` fails past a user's quota."""
    if sys.platform == "linux" and child.stdout:
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(child.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _death_signal() -> Callable[[], None]:
    """Have the kernel kill the child when we die. Elsewhere, its first write to the pipe does."""
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    return arm
