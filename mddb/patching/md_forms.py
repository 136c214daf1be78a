"""Locates a reservation in the text of a ``.md`` file, and edits it while keeping its layout."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mddb.catalog.reader import Reader
from mddb.description.place import Place
from mddb.patching import FileText, Replacement, file_text

_MD_TOKEN = re.compile(r';[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|[(){]', re.DOTALL)
_BEFORE_CONDITION = re.compile(r'\(\w+\s+"[^"]*"\s+\w+(?:\s|;[^\n]*)*+(?=\()')
_REST_OF_PARAGRAPH = re.compile(r"[ \t]*(?:;[^\n]*)?\n+")
_UNDER_AND = " " * len("(and ")


class FormText(NamedTuple):
    """A form in a ``.md`` file: the range from an opening parenthesis to its matching close."""

    file: FileText
    start: int
    end: int

    @property
    def start_of_comments(self) -> int:
        return self.file.start_of_comments(self.start, ";")

    def edited(self, replacements: Iterable[Replacement]) -> "FormText":
        """A copy of the form with the replacements applied, in a `FileText` of its own."""
        text = self.file._replace(text=self.file.text[: self.end]).edited(replacements)
        return FormText(FileText.of(self.file.path, text[self.start :]), 0, len(text) - self.start)

    def attribute_list(self, name: str) -> re.Match[str] | None:
        """The regex match of the form's ``eq_attr`` test of the attribute ``name``.

        Group 1 is the list of values. Returns None unless the form has exactly one such test.
        """
        test = re.compile(rf'\(eq_attr\s+"{re.escape(name)}"\s+"([^"]*)"')
        found = list(test.finditer(self.file.text, self.start, self.end))
        return found[0] if len(found) == 1 else None

    def with_test(self, test: str) -> list[Replacement]:
        """The replacements that turn a reservation's condition into ``(and test condition)``."""
        text = self.file.text
        head = _BEFORE_CONDITION.match(text, self.start)
        if not head or not (end := _end(text, head.end())):
            return []
        before = text[text.rfind("\n", 0, head.end()) + 1 : head.end()]
        indent = re.sub(r"\S", " ", before) + _UNDER_AND
        condition = re.sub(r"\n(\t*)", rf"\n\1{_UNDER_AND}", text[head.end() : end])
        return [self.file.replace(head.end(), end, f"(and {test}\n{indent}{condition})")]

    def moved_above(self, other: "FormText") -> list[Replacement]:
        """The replacements that move a reservation, with its comments, above another."""
        file, start, to = self.file, self.start_of_comments, other.start_of_comments
        if file is not other.file:  # The other file might not declare the reservation's units.
            return []
        rest = _REST_OF_PARAGRAPH.match(file.text, self.end)
        end = rest.end() if rest else self.end
        moved = file.text[start:end].rstrip()
        return [file.replace(to, to, f"{moved}\n\n"), file.replace(start, end, "")]


def reservation_form(db: Reader, source_id: int, name: str, place: Place) -> FormText | None:
    """A reservation's form; None if it is not found, is made by an iterator, or has C in braces."""
    if not (file := file_text(db, source_id, place.path)):
        return None
    head = re.compile(rf'\(define_insn_reservation\s+"{re.escape(name)}"')
    found = head.search(file.text, file.starts[place.line - 1])
    end = found and _end(file.text, found.start())
    return FormText(file, found.start(), end) if found and end else None


def without_values(listed: str, dropped: list[str]) -> str:
    """A comma-separated list without the ``dropped`` values. Line breaks are kept."""
    for value in dropped:
        word = rf"(?<![\w.-]){re.escape(value)}(?![\w.-])"
        listed = re.sub(rf"{word} *, *|,[\s\\]*{word}(?=[\s\\]*$)", "", listed)
    return listed


def _end(text: str, start: int) -> int | None:
    """The offset after the parenthesis that closes the one at ``start``.

    None if the form is unclosed or contains a block of C.
    """
    depth = 0
    for token in _MD_TOKEN.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == "{":
            return None
        if depth == 0:
            return token.end()
    return None
