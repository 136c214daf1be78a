"""Text replacements in a source's files, and the unified diff that they make."""

import codecs
import difflib
import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.errors import InputError
from mddb.ingest.text import read_text
from mddb.relations import group_by


@dataclass(frozen=True)
class Replacement:
    """New ``text`` for a range of a file. Columns count characters, from 1.

    To create a file, give a new path and the empty range at line 1, column 1.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class FileText(NamedTuple):
    """A file's text, with the offset of each line in ``starts``."""

    path: str
    text: str
    starts: list[int]

    @classmethod
    def of(cls, path: str, text: str) -> "FileText":
        return cls(path, text, [0, *(end.end() for end in re.finditer("\n", text))])

    def start_of_comments(self, start: int, mark: str) -> int:
        """The offset of the comment lines just above ``start``; ``start`` if there are none."""
        while self.text.endswith("\n", 0, start):
            previous = self.text.rfind("\n", 0, start - 1) + 1
            if not self.text.startswith(mark, previous):
                break
            start = previous
        return start

    def replace(self, start: int, end: int, text: str) -> Replacement:
        return Replacement(self.path, *self.position(start), *self.position(end), text)

    def edited(self, replacements: Iterable[Replacement], line_end: str = "\n") -> str:
        """The text after the replacements. Newlines in the inserted text become ``line_end``."""
        parts, done = [], 0
        for each in _by_file(replacements)[self.path]:
            parts.append(self.text[done : self.starts[each.line - 1] + each.column - 1])
            parts.append(each.text.replace("\n", line_end))
            done = self.starts[each.end_line - 1] + each.end_column - 1
        return "".join([*parts, self.text[done:]])

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1


@remembered
def file_text(db: Reader, source_id: int, path: str) -> FileText | None:
    """The text of a source's file; None if the file is unreadable or has changed since ingest."""
    for location, digest in db.rows("patching/file", source=source_id, path=path):
        try:
            text, now = read_text(Path(location), path)
        except InputError:
            return None
        if now.sha256 == digest:
            return FileText.of(path, text)
    return None


def overlap(replacements: Iterable[Replacement]) -> bool:
    """Whether two replacements change the same text in different ways."""
    return any(
        (later.line, later.column) < (earlier.end_line, earlier.end_column)
        for in_file in _by_file(replacements).values()
        for earlier, later in pairwise(in_file)
    )


def edited_files(root: Path, replacements: Iterable[Replacement]) -> dict[str, bytes]:
    """The new contents of each edited file, by path. Bytes outside the replacements are kept."""
    return {
        path: _edited(path, _stored_bytes(root, path) or b"", in_file)
        for path, in_file in _by_file(replacements).items()
    }


def unified_diff(root: Path, replacements: Iterable[Replacement]) -> bytes:
    """The replacements as a diff, for ``patch -p1`` or ``git apply`` in the folder ``root``."""
    files = edited_files(root, replacements).items()
    return b"".join(line for path, new in files for line in _diff(root, path, new))


def _by_file(replacements: Iterable[Replacement]) -> dict[str, list[Replacement]]:
    """The replacements by file, sorted by position and without duplicates."""
    in_order = sorted(
        dict.fromkeys(replacements),
        key=lambda each: (each.path, each.line, each.column, each.end_line, each.end_column),
    )
    return group_by(in_order, lambda each: each.path)


def _stored_bytes(root: Path, path: str) -> bytes | None:
    try:
        return (root / path).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None


def _edited(path: str, old: bytes, replacements: Iterable[Replacement]) -> bytes:
    """A file's bytes after the replacements. Inserted lines use the first line's line ending."""
    body = old.removeprefix(codecs.BOM_UTF8)
    lines = [line.decode(errors="surrogateescape") for line in body.splitlines(keepends=True)]
    file = FileText(path, "".join(lines), [0, *accumulate(map(len, lines))])
    line_end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    new = file.edited(replacements, line_end).encode(errors="surrogateescape")
    return old[: len(old) - len(body)] + new


def _diff(root: Path, path: str, new: bytes) -> Iterator[bytes]:
    old = _stored_bytes(root, path)
    # If the name contains a space, append a tab so that `patch` can tell where the name ends.
    name = path.encode() + (b"\t" if " " in path else b"")
    names = b"/dev/null" if old is None else b"a/" + name, b"b/" + name
    before, after = (io.BytesIO(data).readlines() for data in (old or b"", new))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
