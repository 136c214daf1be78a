"""Writes text from descriptions so that it cannot drive the terminal."""

import io
import os
import re
import sys
from typing import TextIO

import click

from mddb.errors import MddbError

CLOSED_PIPE_STATUS = 141

# C0 and C1 controls, the marks that reorder text, and bytes of a file name that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text with control characters spelled out. Tabs and newlines stay."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def standard_input() -> io.TextIOWrapper:
    if sys.stdin is None:
        raise MddbError("standard input is closed")
    return io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")


def say(message: str) -> None:
    """Print a note, a warning or an error on standard error."""
    if sys.stderr is not None:
        try:
            click.echo(harmless(message), err=True)
        except OSError:
            _discard(sys.stderr)


def show(text: str) -> None:
    """Print on standard output. A reader that has gone, as ``head`` does, ends the run quietly."""
    if sys.stdout is None:
        raise MddbError("cannot write the output: standard output is closed")
    try:
        click.echo(harmless(text), color=True)  # no escape is left for it to look for
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE_STATUS)
        raise MddbError(f"cannot write the output: {error.strerror}") from None


def _discard(stream: TextIO) -> None:
    """Python flushes once more on exit, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
