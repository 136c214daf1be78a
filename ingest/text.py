"""Turns a file into text, the same way for every reader."""

import codecs
import hashlib
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
    """Return the text of the file at ``location``, which rows and messages call ``path``."""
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
    """Matches in one text, in its order, each with the line on which it starts."""
    counted, line = 0, first_line
    for match in matches:
        line += match.string.count("\n", counted, match.start())
        counted = match.start()
        yield match, line


def folder_entries(folder: Path) -> list[Path]:
    """What a folder holds, sorted, without hidden files. Nothing if it cannot be read."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        return []


def digest_of(*parts: object) -> str:
    """A hash of values whose ``repr`` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextmanager
def opened_input(file: str | Path) -> Iterator[tuple[str, IO[bytes]]]:
    """What messages call a question's file, and the open file. ``-`` is standard input."""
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
    """What messages call a question's file, and its bytes."""
    with opened_input(file) as (path, stream):
        return path, stream.read(MAX_FILE_BYTES + 1)


def saved_text(data: bytes, path: str) -> str:
    """The text that a spreadsheet saved: by its byte-order mark, else UTF-8 or Windows-1252."""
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
    """The stream as text. Every reader decodes bytes through this function."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def tidy(text: str) -> str:
    """Undo what a terminal or a browser adds: colour codes, curly quotes, special spaces."""
    if "\x1b" in text:
        text = _COLOUR_OR_LINK.sub("", text)
    for characters, plain in _BROWSER_CHARACTERS.items():
        for character in characters:
            text = text.replace(character, plain)  # far quicker than translate beyond ASCII
    return text
