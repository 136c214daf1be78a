"""Parses TableGen source into tokens and nested brackets, without evaluating it.

The text may be an excerpt that starts or stops anywhere. Unmatched brackets are marked, so that a
caller can keep the complete parts. Tokens follow the TableGen Programmer's Reference.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mddb.ingest.llvm.tablegen import COMMENT, LITERAL
from mddb.ingest.llvm.tablegen.values import MAX_NESTING, within_limit
from mddb.relations import preorder

# Encoding statements are half of a target's text and are not needed, so each is skipped whole.
_ENCODING = r"(?:let \w+\{[\d, .-]*\} *=[\w{}, .-]++|bits<\d+> +\w+);"
_TOKEN = re.compile(
    rf"\s*+(?:(?P<ignored>{_ENCODING}|{COMMENT}|\#(?:ifn?def|else|endif|define)\b.*)"
    rf"|(?P<word>[\w.!?$-]++(?:\s*+:\s*+\$\w+)?|[,:=\#;]|{LITERAL})"
    r"|(?P<open>[(\[<{])|(?P<tail>\}\]|\*/)|(?P<close>[)\]>}])|.|\Z)"
)
_OPENER = {")": "(", "]": "[", ">": "<", "}": "{"}
_BETWEEN_STATEMENTS = frozenset({";", "def", "defm", "class", "multiclass"})
_INTEGER = re.compile(r"-?[0-9]{1,99}|0x[0-9a-fA-F]{1,99}|0b[01]{1,99}")
_NAME = re.compile(r"\d*[A-Za-z_]\w*")
_COMMENT_OR_LITERAL = re.compile(f"({LITERAL})|{COMMENT}")


class LimitError(Exception):
    """The text exceeds a limit at ``offset``. The caller adds the file and the line."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(slots=True)
class TdToken:
    """A name, number, string, block of code, ``type:$name`` or punctuation mark."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(slots=True)
class Brackets:
    """The items in a pair of brackets.

    ``head`` is the class name before ``<``, or the bang operator before ``(``; None for a dag.
    ``opened`` and ``closed`` say whether the text contains the opening and the closing bracket.
    """

    bracket: str
    head: str | None
    start: int
    end: int
    items: list[Item]
    opened: bool = True
    closed: bool = False

    @property
    def whole(self) -> bool:
        return self.opened and self.closed

    @property
    def is_dag(self) -> bool:
        return self.bracket == "(" and self.head is None

    def parts(self) -> list[list[Item]]:
        return split_at_commas(self.items)


Item = TdToken | Brackets


class _Nester:
    """Nests tokens into `Brackets`. The bottom of the stack holds the top-level items."""

    def __init__(self, start: int) -> None:
        self.stack = [Brackets("", None, start, start, [])]
        self.stray_closers = 0

    def open(self, bracket: str, start: int) -> None:
        if len(self.stack) > MAX_NESTING:
            raise LimitError(start, f"brackets are nested deeper than the limit of {MAX_NESTING}")
        items = self.stack[-1].items
        head = _head(bracket, items[-1]) if items else None
        if head:
            start = items.pop().start
        group = Brackets(bracket, head, start, start, [])
        items.append(group)
        self.stack.append(group)

    def close(self, bracket: str, end: int) -> None:
        stack = self.stack
        for depth in range(len(stack) - 1, 0, -1):
            if stack[depth].bracket == bracket:
                self.abandon_to(depth + 1)
                group = stack.pop()
                group.closed, group.end = True, end
                return
        self.abandon_to(1)
        self.stray_closers += 1
        items = stack[0].items
        first = len(items)
        while first and self.stray_closers <= MAX_NESTING and not _ends_statement(items[first - 1]):
            first -= 1
        inner = items[first:] if bracket != "{" else []
        start = inner[0].start if inner else end - 1
        items[len(items) - len(inner) :] = [Brackets(bracket, None, start, end, inner, False, True)]

    def abandon_to(self, depth: int) -> None:
        """Pop brackets until the stack has ``depth`` entries. They stay marked as unclosed."""
        while len(self.stack) > depth:
            group = self.stack.pop()
            group.end = group.items[-1].end if group.items else group.start + 1

    def return_to_statements(self) -> None:
        """Abandon the brackets opened since the last ``{``, as only braces contain statements."""
        while self.stack[-1].bracket not in ("", "{"):
            self.abandon_to(len(self.stack) - 1)


def _head(bracket: str, before: Item) -> str | None:
    if isinstance(before, Brackets):
        is_cast = bracket == "(" and before.bracket == "<" and (before.head or "").startswith("!")
        return f"{before.head}<{name_of(before.items)}>" if is_cast else None
    if bracket == "<" and before.text not in ",:=;":
        return before.text
    return before.text if bracket == "(" and before.text.startswith("!") else None


def _ends_statement(item: Item) -> bool:
    return (
        item.text == ";" if isinstance(item, TdToken) else item.bracket == "{" and not item.opened
    )


def parse(text: str) -> list[Item]:
    """The items of a text that may begin and end anywhere."""
    return _parse(text, 0, len(text), one_statement=False)


def parse_statement(text: str, start: int, limit: int) -> list[Item]:
    """The items of the statement that begins at offset ``start``. Stops by offset ``limit``."""
    return _parse(text, start, limit, one_statement=True)


def _parse(text: str, start: int, limit: int, one_statement: bool) -> list[Item]:
    nester = _Nester(start)
    stack = nester.stack
    for token in _TOKEN.finditer(text, start, limit):
        kind = token.lastgroup
        if kind is None:
            continue
        word = token[kind]
        if len(stack) > MAX_NESTING // 2 and "\n" in token[0] and not one_statement:
            nester.abandon_to(1)  # probably many truncated lines, each with an unclosed bracket
        if kind == "word":
            if word in _BETWEEN_STATEMENTS:
                nester.return_to_statements()
            stack[-1].items.append(TdToken(word, token.start(kind)))
        elif kind == "open":
            nester.open(word, token.start(kind))
        elif kind == "close":
            nester.close(_OPENER[word], token.end())
        elif kind == "tail" and not one_statement:  # the text began inside C++ or a comment
            nester.abandon_to(1)
            stack[0].items.clear()
        if one_statement and len(stack) == 1 and word in ";}":
            break
    nester.abandon_to(1)
    return stack[0].items


def split_at_commas(items: list[Item]) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in items:
        if isinstance(item, TdToken) and item.text == ",":
            parts.append([])
        else:
            parts[-1].append(item)
    return [part for part in parts if part]


def walk(items: list[Item]) -> Iterator[Item]:
    """Every item at any depth, in the order written."""
    return preorder(items, lambda item: item.items if isinstance(item, Brackets) else ())


def dags_in(items: list[Item]) -> Iterator[Brackets]:
    """Every dag at any depth, in the order written."""
    return (item for item in walk(items) if isinstance(item, Brackets) and item.is_dag)


def name_of(value: list[Item]) -> str | None:
    """The value's text if it is a single identifier; else None."""
    return _word(value, _NAME)


def integer_of(value: list[Item]) -> int | None:
    digits = _word(value, _INTEGER)
    if digits is None:
        return None
    try:
        return within_limit(int(digits, 0 if digits[1:2] in ("x", "b") else 10))
    except ValueError as error:
        raise LimitError(value[0].start, f"{digits} cannot be read: {error}") from None


def brackets_of(value: list[Item], bracket: str) -> Brackets | None:
    group = value[0] if len(value) == 1 else None
    return group if isinstance(group, Brackets) and group.bracket == bracket else None


def _word(value: list[Item], shape: re.Pattern[str]) -> str | None:
    word = value[0] if len(value) == 1 else None
    return word.text if isinstance(word, TdToken) and shape.fullmatch(word.text) else None


def spelling(text: str, start: int, end: int) -> str:
    """The source between two offsets, joined into one line and without comments."""
    stretch = text[start:end]
    if "/" in stretch:
        stretch = _COMMENT_OR_LITERAL.sub(lambda found: found[1] or " ", stretch)
    return " ".join(stretch.split())
