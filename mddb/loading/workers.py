"""Worker processes that never outlive the ingest.

The standard pools are unsuitable. When a worker is killed, `multiprocessing.Pool` hangs and
`ProcessPoolExecutor` fails every job. Neither stops the programs that a worker started.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from mddb.errors import ToolError

Work = TypeVar("Work")
Result = TypeVar("Result")

# Whether workers are forked. That avoids importing every module again, but is safe only on Linux.
_FORKS = sys.platform == "linux"


class WorkerFailure(NamedTuple):
    """The reason why a worker gave no result.

    ``died`` names the signal or exit status that ended it. ``bug`` is an exception's traceback.
    """

    died: str | None = None
    bug: str | None = None


def in_workers(
    work: Callable[[Work], Result], requests: Sequence[Work], processes: int
) -> Generator[Result | WorkerFailure, None, None]:
    """Yield the result of each request, in the order of the requests."""
    waiting = deque(enumerate(requests))
    running: dict[Connection, tuple[int, _Worker]] = {}
    finished: dict[int, Result | WorkerFailure] = {}
    workers: list[_Worker] = []

    def start_next(worker: "_Worker | None") -> None:
        if worker is None or not worker.is_alive():
            workers.append(worker := _Worker(work))
        index, request = waiting.popleft()
        worker.begin(request)
        running[worker.pipe] = index, worker

    try:
        for _ in range(min(processes, len(requests))):
            start_next(None)
        next_index = 0
        while next_index < len(requests):
            ready = wait(list(running), timeout=0 if next_index in finished else None)
            for pipe in [pipe for pipe in running if pipe in ready]:
                index, worker = running.pop(pipe)
                finished[index] = worker.collect()
                if waiting:
                    start_next(worker)
                else:
                    worker.stop()
            if next_index in finished:
                yield finished.pop(next_index)
                next_index += 1
    finally:
        for worker in workers:
            worker.stop()


@contextmanager
def started(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start ``work`` in a worker, and yield a function that waits for the result.

    Call that function once. If the worker fails, the function runs ``work`` in this process.
    """
    with ExitStack() as cleanup:
        worker = None
        # Use a worker only if it can be forked, since ``work`` is not pickled. Forking is unsafe
        # while there are other threads, which may hold locks.
        can_fork = threading.active_count() == 1 and not multiprocessing.current_process().daemon
        if _FORKS and can_fork:
            with suppress(ToolError):
                worker = _Worker(lambda _: work())
                cleanup.callback(worker.stop)
                worker.begin(None)

        def result() -> Result:
            received: Result | WorkerFailure = worker.collect() if worker else WorkerFailure()
            return work() if isinstance(received, WorkerFailure) else received

        yield result


class _Worker:
    """A worker process. It has its own process group, so one signal also stops its llvm-tblgen."""

    def __init__(self, work: Callable[[Any], object]) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        context = multiprocessing.get_context("fork") if _FORKS else spawn
        self._process = context.Process(target=_serve, args=(work, far_end), daemon=True)
        try:
            with _ctrl_c_deferred(), nullcontext() if _FORKS else _script_hidden():
                self._process.start()
        except OSError as error:
            self.pipe.close()
            raise ToolError(f"cannot start a worker process: {error.strerror}") from None
        finally:
            far_end.close()

    def is_alive(self) -> bool:
        return not self.pipe.closed

    def begin(self, request: object) -> None:
        with suppress(OSError):  # `collect` reports a dead worker
            self.pipe.send(request)

    def collect(self) -> Any:
        """The result of the request, or a `WorkerFailure`."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
        code = self._process.exitcode or 0
        return WorkerFailure(died=signal.strsignal(-code) if code < 0 else f"exit status {code}")

    def stop(self) -> None:
        if self.is_alive() and self._process.pid is not None:
            # Kill the worker itself first, since it may not have created its process group yet.
            self._process.kill()
            _kill_group(self._process.pid)
            self._process.join()
            self.pipe.close()


@contextmanager
def _script_hidden() -> Iterator[None]:
    """Hide the user's ``__main__``, which a spawned worker would otherwise run again."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Block SIGINT while a worker starts.

    During a fork, the parent could lose the signal, or the child could print a traceback for it.
    """
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _serve(work: Callable[[Any], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(work, pipe.recv()))
            gc.collect(0)  # free this request's reference cycles before the next request


def _attempt(work: Callable[[Any], object], request: object) -> object:
    try:
        return work(request)
    except Exception:
        return WorkerFailure(bug=traceback.format_exc().rstrip())


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_group(os.getpid())
        os._exit(1)


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
