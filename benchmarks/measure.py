"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    """Wall time, and the peak memory of the largest process."""

    seconds: float
    megabytes: float


class Result(NamedTuple):
    """``ours`` over ``peer`` must not exceed ``limit``. With no peer, ``ours`` must not."""

    work: str
    unit: str
    ours: float
    peer: float | None
    limit: float
    at_least: bool = False

    @property
    def figure(self) -> float:
        return self.ours if self.peer is None else self.ours / self.peer

    @property
    def met(self) -> bool:
        return self.figure >= self.limit if self.at_least else self.figure <= self.limit


def mddb(database: Path, *arguments: str | Path) -> Command:
    """The installed command, which is what users start."""
    return [Path(sys.executable).with_name("mddb"), "--db", database, *arguments]


def run(
    command: Command, *, stdin: str = "", cwd: Path | None = None, statuses: Sequence[int] = (0,)
) -> Cost:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=given, stdout=subprocess.DEVNULL, stderr=errors, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def medians(
    commands: Sequence[Command], rounds: int = 21, statuses: Sequence[int] = (0,)
) -> list[float]:
    """The commands take turns, so that a busy moment falls on all of them."""
    times = [
        [run(command, statuses=statuses).seconds for command in commands] for _ in range(rounds)
    ]
    return [statistics.median(column) for column in zip(*times, strict=True)]
