"""Builds sources in worker processes that never outlive the ingest.

The standard pools do not serve: when a worker is killed, `multiprocessing.Pool` hangs and
`ProcessPoolExecutor` fails every job, and neither stops the programs that a worker started.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from mddb.errors import MddbError, ToolError
from mddb.loading.building import Built, build, prepare
from mddb.loading.forking import ctrl_c_deferred
from mddb.loading.planning import Task
from mddb.loading.results import failure


def build_all(tasks: Sequence[Task], processes: int) -> Generator[Built, None, None]:
    """Yield what each task built, in the order of the tasks, so that ids do not depend on luck."""
    prepare()  # once, and not in each forked worker
    waiting = deque(enumerate(tasks))
    running: dict[Connection, tuple[int, _Worker]] = {}
    finished: dict[int, Built] = {}
    workers: list[_Worker] = []

    def start_next(worker: "_Worker | None") -> None:
        if worker is None or not worker.is_alive():
            workers.append(worker := _Worker())
        index, task = waiting.popleft()
        worker.begin(task)
        running[worker.pipe] = index, worker

    try:
        for _ in range(min(processes, len(tasks))):
            start_next(None)
        due = 0
        while due < len(tasks):
            ready = wait(list(running), timeout=0 if due in finished else None)
            for pipe in [pipe for pipe in running if pipe in ready]:
                index, worker = running.pop(pipe)
                finished[index] = worker.collect(tasks[index])
                if waiting:
                    start_next(worker)
                else:
                    worker.stop()
            if due in finished:
                yield finished.pop(due)
                due += 1
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A process that leads its own group, so that one signal also stops its llvm-tblgen."""

    def __init__(self) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        # Forking saves importing everything again, but only Linux does it safely.
        spawn, fork = multiprocessing.get_context("spawn"), sys.platform == "linux"
        context = multiprocessing.get_context("fork") if fork else spawn
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        try:
            with ctrl_c_deferred():
                self._process.start()
        except OSError as error:
            raise ToolError(f"cannot start a worker process: {error.strerror}") from None
        finally:
            far_end.close()

    def is_alive(self) -> bool:
        return not self.pipe.closed

    def begin(self, task: Task) -> None:
        with suppress(OSError):  # `collect` reports a dead worker
            self.pipe.send(task)

    def collect(self, task: Task) -> Built:
        try:
            return Built(self.pipe.recv(), self.pipe.recv_bytes())
        except (EOFError, OSError):
            self.stop()
        code = self._process.exitcode or 0
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        message = f"the process reading {task.name} died ({cause}); if memory ran out, lower --jobs"
        return Built(failure(task.name, ToolError(message)))

    def stop(self) -> None:
        if self.is_alive() and self._process.pid is not None:
            # First the worker, which may not have made its group yet.
            self._process.kill()
            _kill_group(self._process.pid)
            self._process.join()
            self.pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            _answer(pipe, pipe.recv())


def _answer(pipe: Connection, task: Task) -> None:
    try:
        built = build(task)
    except Exception:
        # A bug keeps its traceback, but the other sources still load.
        message = f"a bug in mddb stopped it reading {task.name}:\n{traceback.format_exc()}"
        built = Built(failure(task.name, MddbError(message.rstrip())))
    pipe.send(built.result)
    pipe.send_bytes(built.image)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_group(os.getpid())
        os._exit(1)


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
