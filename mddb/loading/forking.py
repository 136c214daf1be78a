"""Lets a copy of this process work out a value on another core.

The copy only saves time. If it cannot start, fails or is killed, the work is done here instead,
so results and errors are the same with and without it.
"""

import os
import pickle
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, NoReturn, TypeVar, cast

T = TypeVar("T")


@contextmanager
def started(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Yield what to call, once, in place of ``work``. The copy does not outlive the block."""
    with ExitStack() as cleanup:
        answer = None
        # Only Linux forks safely, and only while no other thread may hold a lock.
        if sys.platform == "linux" and threading.active_count() == 1:
            with suppress(OSError), ctrl_c_deferred():
                answer = _fork(work, cleanup)

        def result() -> T:
            if answer:
                with suppress(EOFError, pickle.UnpicklingError):
                    return cast(T, pickle.load(answer))
            return work()

        yield result


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """While a process is forked, Ctrl-C would be lost in the parent or noisy in the child."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _fork(work: Callable[[], object], cleanup: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    answer = cleanup.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as far_end:
        if (pid := os.fork()) == 0:
            _serve(work, far_end, answer)
    cleanup.callback(_stop, pid)
    return answer


def _serve(work: Callable[[], object], pipe: BinaryIO, parents_end: BinaryIO) -> NoReturn:
    """Ctrl-C stays blocked here: the parent decides what it does."""
    try:
        parents_end.close()
        threading.Thread(target=_die_with_parent, args=(pipe.fileno(),), daemon=True).start()
        # Pickled whole before any is written, since the parent may not be reading yet.
        pipe.write(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))
        pipe.flush()
    finally:
        os._exit(0)


def _die_with_parent(pipe: int) -> None:
    errors = select.poll()
    errors.register(pipe, select.POLLERR)  # nobody can read the pipe any more
    errors.poll()
    os._exit(1)


def _stop(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # if the caller ignores SIGCHLD
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
