"""Strips file names and line numbers from search hits, leaving passages of adjacent lines.

It reads the output of grep, git grep, ripgrep and ``cat -n``, OpenGrok's pages, and cross-reference
listings. Any other text is treated as pasted source. Nothing here depends on the language of the
source.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from mddb.description.place import Place
from mddb.errors import InputError

MAX_LINES = 500_000
_SAMPLE_CHARS = 50_000

# A file's path, which may start with a drive letter or a git revision.
_PATH = r"(?:(?!\d+:)[\w.@^~/-]{1,60}:)?(?!//)[\w./\\~][^:\t\"<>;=|${}]{0,300}?\.[A-Za-z]\w{0,7}"
_HISTORY_LINKS = r"(?:H\s?)?(?:A\s?)?D\s+"  # OpenGrok's History, Annotate and Download
_NUMBER = r"(?P<number>[1-9]\d{0,8})"
_NUMBERED_FORMS = tuple(
    re.compile(form + r"(?P<text>.*)")
    for form in (
        rf"{_NUMBER}(?P<mark>[:=-])",
        rf"(?P<path>{_PATH})(?P<mark>[:=-]){_NUMBER}(?P=mark)",
        rf"\s*{_NUMBER}(?![\d:]|\. )[ \t]?",
        rf"\s*(?:{_HISTORY_LINKS}|HAD)?(?P<path>[\w./\\+-]+\.[A-Za-z]\w*)\s+{_NUMBER}\s",
    )
)
_UNNUMBERED_HIT = re.compile(rf"(?P<path>{_PATH}):(?P<text>.*)")
_COLUMN = re.compile(r"\d+:")
_FILE_HEADING = re.compile(rf"(?:xref: |File: |==> |{_HISTORY_LINKS})?(?P<path>{_PATH})(?::| <==)?")
_FOLDER_HEADING = re.compile(r"/?(?:[\w.+@-]+/)+")
_PAGE_DECORATION = re.compile(
    r"(?:```|~~~).*|Lines Matching .*|Searched .*|\[all ?\.\.\.\]|References|\|"
)
_GAP = re.compile(r"--|\[?(?:\.\.\.|\u2026)\]?")
_MORE_HITS = re.compile(r"\[all ?\.\.\.\]\s*$")


class Passage:
    """A run of consecutive lines from one file. It tracks which lines a reader has parsed.

    ``file``: the file's path, if the search output gives it.
    ``section``: a number that is equal for passages from the same file.
    ``start``: the first line's place in its file or, without line numbers, in the search output.

    Offsets are character positions in `text`.
    """

    def __init__(self, file: str | None, section: int, start: Place, first_line: str) -> None:
        self.file = file
        self.section = section
        self.start = start
        self.lines = [first_line]
        self._understood: set[int] = set()

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    def place_at(self, offset: int) -> Place:
        return Place(self.start.path, self.start.line + self._index(offset))

    def start_of_line(self, line: int) -> int:
        return self._starts[line - self.start.line]

    def is_at_margin(self, offset: int) -> bool:
        return offset == self._starts[self._index(offset)]

    def lines_with_offsets(self) -> Iterator[tuple[int, str]]:
        return zip(self._starts, self.lines, strict=True)

    def understand(self, start: int, end: int | None = None) -> None:
        """Mark as parsed the lines from offset ``start`` to ``end``, or only ``start``'s line."""
        last = self._index(start if end is None else max(start, end - 1))
        self._understood.update(range(self._index(start), last + 1))

    def understand_lines(self, regex: re.Pattern[str]) -> None:
        """Mark as parsed the lines that match the regex."""
        self._understood.update(n for n, line in enumerate(self.lines) if regex.fullmatch(line))

    def not_understood(self) -> Iterator[tuple[Place, str]]:
        """The non-blank lines that no reader has parsed."""
        for index, (offset, line) in enumerate(self.lines_with_offsets()):
            if index not in self._understood and line.strip():
                yield self.place_at(offset), line

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]

    def _index(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1


class HitList(NamedTuple):
    """The parsed output of a search.

    ``passages``: the hits, as runs of consecutive lines.
    ``other_lines``: the lines that are not hits, headings or known page decoration.
    ``from_terminal``: whether the text is grep-style output, which keeps its indentation. Text
    copied from a browser can lose it.
    """

    passages: list[Passage]
    other_lines: list[tuple[Place, str]]
    from_terminal: bool = False

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def keeps_indentation(self) -> bool:
        lines = (line for passage in self.passages for line in passage.lines)
        return self.from_terminal or any(line[:1].isspace() and line.strip() for line in lines)


class _Hit(NamedTuple):
    path: str | None
    number: int
    is_match: bool
    text: str


def is_hit_list(text: str) -> bool:
    """Whether the text is search output, not a source file. ``text`` must come from `tidy`."""
    lines = text[:_SAMPLE_CHARS].split("\n")
    return _is_numbered(lines) or bool(_paths_of_unnumbered(lines))


def read_hit_list(text: str, name: str) -> HitList:
    """Split the result of `tidy` into passages. ``name`` is the path for hits that show no path."""
    if text.count("\n") > MAX_LINES:
        message = f"an excerpt has a limit of {MAX_LINES:,} lines; ingest the sources themselves"
        raise InputError(name, MAX_LINES + 1, message)
    lines = text.split("\n")
    if _is_numbered(text[:_SAMPLE_CHARS].split("\n")):
        return _read_numbered(lines, name)
    if paths := _paths_of_unnumbered(lines):
        return _read_unnumbered(lines, name, paths)
    return HitList(list(_read_paste(lines, name)), [])


def _is_decoration(line: str) -> bool:
    line = line.strip()
    return not line or bool(_PAGE_DECORATION.fullmatch(line) or _GAP.fullmatch(line))


def _numbered_hit(line: str) -> _Hit | None:
    for form in _NUMBERED_FORMS:
        if found := form.match(line):
            parts = found.groupdict()
            text = _MORE_HITS.sub("", parts["text"])
            return _Hit(parts.get("path"), int(parts["number"]), parts.get("mark") == ":", text)
    return None


def _is_numbered(lines: list[str]) -> bool:
    """Whether hits with line numbers make up over a quarter of the text's characters.

    Headings and page decoration are not counted.
    """
    balance = 0
    for line in lines:
        if _numbered_hit(line):
            balance += 3 * len(line)
        elif not (_is_decoration(line) or _FILE_HEADING.fullmatch(line.strip())):
            balance -= len(line)
    return balance > 0


def _read_numbered(lines: list[str], name: str) -> HitList:
    hits = [_numbered_hit(line) for line in lines]
    has_columns = all(_COLUMN.match(hit.text) for hit in hits if hit and hit.is_match)
    hit_list = HitList([], [], from_terminal=any(hit.is_match for hit in hits if hit))
    folder, path = "", None
    for number, (line, hit) in enumerate(zip(lines, hits, strict=True), 1):
        if hit:
            path = _join(folder, hit.path) if hit.path else path
            text = hit.text.partition(":")[2] if has_columns and hit.is_match else hit.text
            _add_hit(hit_list.passages, path, Place(path or name, hit.number), text)
        elif _is_decoration(line):
            continue
        elif _FOLDER_HEADING.fullmatch(line.strip()):
            folder = line.strip()
        elif heading := _FILE_HEADING.fullmatch(line.strip()):
            path = _join(folder, heading["path"])
        else:
            hit_list.other_lines.append((Place(name, number), line))
    return hit_list


def _join(folder: str, path: str) -> str:
    return (path if "/" in path else folder + path).removeprefix("./")


def _add_hit(passages: list[Passage], file: str | None, place: Place, text: str) -> None:
    if not passages:
        passages.append(Passage(file, 0, place, text))
        return
    last = passages[-1]
    step = place.line - (last.start.line + len(last.lines) - 1)
    if last.file == file and step == 1:
        last.lines.append(text)
    elif (last.file, step, last.lines[-1]) != (file, 0, text):  # --vimgrep repeats a line
        # A line number that does not increase starts another file, even without a heading.
        same_file = last.file == file and step > 0
        section = last.section if same_file else last.section + 1
        passages.append(Passage(file, section, place, text))


def _paths_of_unnumbered(lines: list[str]) -> set[str]:
    """The paths in ``grep -r`` output without line numbers; empty for any other text."""
    hits = filter(None, map(_UNNUMBERED_HIT.match, lines))
    paths = {hit["path"] for hit in hits}
    content = [line for line in lines if not _is_decoration(line)]
    prefixed = sum(_path_before(line, paths) is not None for line in content) if paths else 0
    return paths if 2 * prefixed >= len(content) else set()


def _path_before(line: str, paths: set[str]) -> str | None:
    ends = (mark.start() for mark in re.finditer("[:-]", line[:400]))
    return next((line[:end] for end in ends if line[:end] in paths), None)


def _read_unnumbered(lines: list[str], name: str, paths: set[str]) -> HitList:
    """The passages of hits without line numbers.

    Consecutive lines form one passage only if the search printed context, as ``grep -C`` does.
    """
    prefixes = [_path_before(line, paths) for line in lines]
    pairs = list(zip(lines, prefixes, strict=True))
    has_context = any(path and line[len(path)] == "-" for line, path in pairs)
    hit_list = HitList([], [], from_terminal=True)
    sections: dict[str, int] = {}
    previous = None
    for number, (line, path) in enumerate(pairs, 1):
        text = line[len(path or "") + 1 :]
        if path is None:
            if not _is_decoration(line):
                hit_list.other_lines.append((Place(name, number), line))
        elif has_context and path == previous:
            hit_list.passages[-1].lines.append(text)
        else:
            section = sections.setdefault(path, len(sections))
            hit_list.passages.append(Passage(path, section, Place(name, number), text))
        previous = path
    return hit_list


def _read_paste(lines: list[str], name: str) -> Iterator[Passage]:
    passage = None
    for number, line in enumerate(lines, 1):
        if line.strip() and _is_decoration(line):
            passage = None
        elif passage is None:
            passage = Passage(None, 0, Place(name, number), line)
            yield passage
        else:
            passage.lines.append(line)
