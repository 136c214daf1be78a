"""Reading and decoding of input files, shared by all the readers."""

import codecs
import hashlib
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from mddb.description.place import SourceFile, stamp_of
from mddb.errors import InputError

MAX_FILE_BYTES = 64 * 2**20
STANDARD_INPUT = "-"

_BROWSER_CHARACTERS = {
    "\u00a0\u2007\u202f": " ",
    "\u201c\u201d\u201e": '"',
    "\u2018\u2019": "'",
    "\u200b\ufeff": "",
}
_COLOUR_OR_LINK = re.compile(r"\x1b\[[0-9;]{0,40}[mK]|\x1b\]8;[^\x1b\x07\n]{0,2000}(?:\x1b\\|\x07)")


def read_text(location: Path, path: str) -> tuple[str, SourceFile]:
    """The text of the file at ``location``, and its `SourceFile`. Messages call it ``path``."""
    try:
        with location.open("rb") as stream:
            status = os.fstat(stream.fileno())
            stamp = stamp_of(status)
            data = stream.read(min(status.st_size, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    text = checked_text(data, path)
    digest = hashlib.sha256(data).hexdigest()
    absolute = str(location.absolute())
    return text, SourceFile(path, absolute, len(data), status.st_mtime_ns, digest, stamp)


def with_lines(
    matches: Iterable[re.Match[str]], first_line: int = 1
) -> Iterator[tuple[re.Match[str], int]]:
    """Each regex match with its starting line number. The matches must be in order, in one text."""
    counted, line = 0, first_line
    for match in matches:
        line += match.string.count("\n", counted, match.start())
        counted = match.start()
        yield match, line


def folder_entries(folder: Path) -> list[Path]:
    """A folder's entries, sorted, without hidden files. Empty if the folder cannot be read."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        return []


def digest_of(*parts: object) -> str:
    """A hash of some values. Each value's ``repr`` must show its whole content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextmanager
def opened_input(file: str | Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Open a file, or standard input for ``-``. Yields its name for messages, and the stream."""
    path = "stdin" if file == STANDARD_INPUT else str(file)
    try:
        if file != STANDARD_INPUT:
            with Path(file).open("rb") as stream:
                yield path, stream
        elif sys.stdin is None:
            raise InputError(path, None, "is closed")
        else:
            yield path, sys.stdin.buffer
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None


def read_input(file: str | Path) -> tuple[str, bytes]:
    """The name (for messages) and the bytes of a file, or of standard input for ``-``."""
    with opened_input(file) as (path, stream):
        return path, stream.read(MAX_FILE_BYTES + 1)


def saved_text(data: bytes, path: str) -> str:
    """The text of a file that a spreadsheet saved.

    A byte-order mark gives the encoding. Without one, UTF-8 is tried and then Windows-1252.
    """
    from bs4.dammit import UnicodeDammit

    _check_size(data, path)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(path, None, "is a binary file, or UTF-16 text without a byte-order mark")
    return text


def _check_size(data: bytes, path: str) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(path, None, f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")


def checked_text(data: bytes, path: str) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(path, None, "is UTF-16 text, as PowerShell's > writes; save it as UTF-8")
    if b"\0" in data:
        raise InputError(path, None, "is a binary file or UTF-16 text; mddb reads UTF-8")
    _check_size(data, path)
    return decoding(io.BytesIO(data)).read()


def decoding(stream: IO[bytes]) -> io.TextIOWrapper:
    """The stream decoded as UTF-8, without a byte-order mark and with invalid bytes replaced."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def tidy(text: str) -> str:
    """Undo what a terminal or a browser adds: colour codes, curly quotes, special spaces."""
    if "\x1b" in text:
        text = _COLOUR_OR_LINK.sub("", text)
    for characters, plain in _BROWSER_CHARACTERS.items():
        for character in characters:
            text = text.replace(character, plain)  # str.translate is slow on non-ASCII text
    return text


@lru_cache(maxsize=4096)  # insns expanded from one definition often share a condition
def one_line(text: str) -> str:
    """The text, stripped, with each run of whitespace replaced by one space."""
    return " ".join(text.split())
