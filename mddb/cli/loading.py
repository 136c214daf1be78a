"""The ``ingest`` and ``drop`` commands, and their progress bar."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

from mddb.cli import ERROR_STATUS
from mddb.cli.rows import complete_source
from mddb.cli.terminal import say
from mddb.database import Database, Progress
from mddb.errors import InputError
from mddb.loading.results import Ingested
from mddb.names import counted

_BAR_WIDTH = 30


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--name",
    metavar="NAME",
    help="The source's name. @TAG alone appends @TAG to each source's default name.",
)
@click.option("--rev", metavar="REV", help="Read this git revision into the snapshot NAME@REV.")
@click.option(
    "--target",
    "targets",
    metavar="NAME",
    multiple=True,
    help="Read only this back end of a tree or URL, such as riscv. May be repeated.",
)
@click.option("--update", is_flag=True, help="Fetch a URL again, even if it is cached.")
@click.option(
    "-I",
    "include_dirs",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Look for included files here first. May be repeated.",
)
@click.option(
    "--tblgen", metavar="PROGRAM", help="The llvm-tblgen to run. The default is the newest on PATH."
)
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="How many cores to use. The default is all of them.",
)
@click.option(
    "-v", "--verbose", is_flag=True, help="List the lines of an excerpt that are skipped."
)
@click.pass_obj
def ingest(db: Database, /, paths: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Load machine descriptions, replacing sources of the same name.

    PATH is a GCC or LLVM tree, a back end's folder, a .md or .td file, a GenInstrInfo.inc, a
    record dump or an excerpt; - is standard input. With no PATH, stale sources are read again.

    PATH may also be a git URL. Only the files that mddb reads are fetched, once, into your cache:

    \b
      ingest https://gcc.gnu.org/git/gcc.git --target riscv

    \b
    Example:
      mddb ingest examples/gcc/tern
    """
    bar = _ProgressBar()

    def report(result: Ingested, total: int) -> None:
        bar.erase()
        for line in _lines(result, verbose):
            say(line)
        bar.advance(total)

    with _clean_exit_on_sigterm(), bar.shown(at_once="-" not in paths):
        results = db.ingest(*paths, progress=report, **options)
    if len(results) != 1:
        say(_totals(results))
    if any(result.status == "failed" for result in results):
        raise click.exceptions.Exit(ERROR_STATUS)


@click.command()
@click.argument("source", shell_complete=complete_source)
@click.pass_obj
def drop(db: Database, source: str) -> None:
    """Remove one source.

    \b
    Example:
      mddb drop gcc/tern
    """
    say(f"{db.drop(source)}: dropped")


@contextmanager
def reloading_progress() -> Iterator[Progress]:
    """A context that shows progress while a question reloads stale sources, if that is slow."""
    bar = _ProgressBar()

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            bar.erase()
            say(record.getMessage())

    def report(_: Ingested, total: int) -> None:
        if total > 1:
            bar.advance(total)

    logger = logging.getLogger("mddb")
    logger.addHandler(notices := Notices())
    try:
        with bar.shown(at_once=False), bar.counting_seconds():
            yield report
    finally:
        logger.removeHandler(notices)


def _lines(result: Ingested, verbose: bool) -> Iterator[str]:
    if result.error:
        yield str(result.error) if isinstance(result.error, InputError) else f"mddb: {result.error}"
        yield f"{result.source}: failed"
        return
    yield f"{result.source}: {result.status}{_counts(result)}"
    for warning in result.warnings:
        label = "warning: " if warning.kind == "warning" else ""
        yield f"{result.source}: {label}{warning}"
    if verbose:
        yield from (f"{result.source}: skipped {line}" for line in result.skipped)
    elif result.skipped:
        lines = counted(len(result.skipped), "line")
        yield f"{result.source}: skipped {lines}; --verbose lists them"


def _counts(result: Ingested) -> str:
    counts = {
        "CPU": result.cpus,
        "class": result.classes,
        "bypass": result.forwardings,
        "instruction": result.instructions,
        "pattern": result.patterns,
    }
    return "".join(f", {counted(number, noun)}" for noun, number in counts.items() if number)


def _totals(results: list[Ingested]) -> str:
    statuses = [result.status for result in results]
    parts = [f"{statuses.count(s)} {s}" for s in ("loaded", "unchanged", "failed") if s in statuses]
    return ", ".join(parts) or "no source is stale"


@contextmanager
def _clean_exit_on_sigterm() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that temporary files are removed."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


class _ProgressBar:
    """A progress bar below the other output, shown only on a terminal.

    click's own bar is not used, because other lines cannot be printed while it is shown.
    """

    def __init__(self) -> None:
        self._done = 0
        self._text = ""

    @contextmanager
    def shown(self, at_once: bool) -> Iterator[None]:
        if at_once:
            self._draw("reading...")
        try:
            yield
        finally:
            self.erase()

    @contextmanager
    def counting_seconds(self) -> Iterator[None]:
        """Show the elapsed seconds.

        A timer signal is used, since a thread would prevent forking.
        """
        if sys.platform == "win32" or not (sys.stderr and sys.stderr.isatty()):
            yield
            return
        seconds = count(1)

        def tick(*_: object) -> None:
            if not self._done:
                self._draw(f"reading... {next(seconds)} s")

        previous = signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    def advance(self, total: int) -> None:
        self._done += 1
        filled = "#" * (_BAR_WIDTH * self._done // total)
        self._draw(f"[{filled:-<{_BAR_WIDTH}}] {self._done}/{total}")

    def erase(self) -> None:
        if self._text:
            click.echo(f"{' ' * len(self._text)}\r", nl=False, err=True)
            self._text = ""

    def _draw(self, text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"{text}\r", nl=False, err=True)  # the next message overwrites the bar
            self._text = text
