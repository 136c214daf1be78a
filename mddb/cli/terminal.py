"""Standard input, output and error, with control characters escaped on output.

Text from a machine description is untrusted, and must not send escape codes to the terminal.
"""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from typing import Literal, TextIO, cast

import click

from mddb.errors import MddbError

CLOSED_PIPE_STATUS = 141
_PIPE_BYTES = 2**16

# C0 and C1 controls, bidirectional controls, and the surrogates that stand for non-UTF-8 bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

Style = Literal["bold", "dim", "title", "warning"]
_STYLES = {"bold": 1, "dim": 2, "title": 36, "warning": 33}
_OUR_STYLES = re.compile(f"(\x1b\\[(?:0|{'|'.join(map(str, _STYLES.values()))})m)")


def harmless(text: str) -> str:
    """The text with control characters escaped, as in ``\\x1b``. Tabs and newlines are kept."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def styled(text: str, style: Style, stream: TextIO | None = None) -> str:
    """The text with a style's ANSI codes, if the stream is a terminal that allows colour.

    The caller must already have passed the text through `harmless`.
    """
    if not text or not _has_colour(stream or sys.stdout):
        return text
    return "\n".join(f"\x1b[{_STYLES[style]}m{line}\x1b[0m" for line in text.split("\n"))


def choose_encodings() -> None:
    """Set the encodings of standard output and error.

    Files and pipes get UTF-8, whatever the locale. A terminal keeps its encoding, and characters
    outside that encoding are escaped.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def standard_input() -> io.TextIOWrapper:
    if sys.stdin is None:
        raise MddbError("standard input is closed")
    return io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")


def arriving_lines() -> Iterator[list[str]]:
    """The lines of standard input, as one list for each read from the pipe."""
    stream = standard_input()
    text = codecs.getincrementaldecoder(stream.encoding)(stream.errors or "strict")
    decoder, rest = io.IncrementalNewlineDecoder(text, translate=True), ""
    while data := cast(io.BufferedReader, stream.buffer).read1(_PIPE_BYTES):
        *lines, rest = (rest + decoder.decode(data)).split("\n")
        yield lines
    if rest := rest + decoder.decode(b"", final=True):
        yield [rest]


def say(message: str, style: Style | None = None) -> None:
    """Print a note, a warning or an error on standard error."""
    if sys.stderr is not None:
        try:
            text = harmless(message)
            click.echo(styled(text, style, sys.stderr) if style else text, err=True)
        except OSError:
            _discard(sys.stderr)


def show(text: str, *, styles: bool = False) -> None:
    """Print on standard output. If the pipe is closed, as by ``head``, exit without a message.

    With ``styles``, the ANSI codes that `styled` added are not escaped.
    """
    parts = _OUR_STYLES.split(text) if styles and _has_colour(sys.stdout) else [text]
    parts[::2] = map(harmless, parts[::2])
    _write("".join(parts) + "\n")


def show_patch(diff: bytes) -> None:
    """Print a patch byte for byte, as `patch` requires. On a terminal, escape control codes."""
    if sys.stdout is not None and sys.stdout.isatty():
        _write(harmless(diff.decode(errors="surrogateescape")))
    else:
        _write(diff)


def _write(output: str | bytes) -> None:
    if sys.stdout is None:
        raise MddbError("cannot write the output: standard output is closed")
    try:
        click.echo(output, nl=False, color=True)  # the text is already harmless
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE_STATUS)
        raise MddbError(f"cannot write the output: {error.strerror}") from None


def _has_colour(stream: TextIO | None) -> bool:
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return wanted and stream is not None and stream.isatty()


def _discard(stream: TextIO) -> None:
    """Send a broken stream to the null device, so that Python's flush on exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
