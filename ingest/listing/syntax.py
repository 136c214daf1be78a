"""The limits on a listing, and helpers that its readers share."""

import re
from collections.abc import Iterable

from mddb.description.assembly import AsmLine, Statement
from mddb.ingest.text import one_line
from mddb.limits import Limit
from mddb.targets import LineSyntax

INSTRUCTIONS = Limit(200_000, "instructions")
LINE_LENGTH = Limit(100_000, "characters in this line")
# Macros are expanded within one another to this depth.
MAX_NESTING = 100
INTEL_SYNTAX = ".intel_syntax noprefix"

_ARGUMENT_MARKS = re.compile(r'"[^"]*"|[(),]')


def looks_intel(texts: Iterable[str], syntax: LineSyntax) -> bool:
    """Whether more of these instructions name a register without ``%`` than with it."""
    if syntax.intel is None:
        return False
    bare = re.compile(rf"[\s,\[]({syntax.intel})\b", re.IGNORECASE)
    return sum(-1 if "%" in text else bool(bare.search(text)) for text in texts) > 0


def arguments_in(text: str, start: int) -> tuple[list[str], int]:
    """A macro's arguments from ``start``, and their end: the closing ``)`` or the text's end."""
    arguments, depth, end = [], 0, len(text)
    for mark in _ARGUMENT_MARKS.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth < 0:
            end = mark.start()
            break
        if mark[0] == "," and not depth:
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*arguments, text[start:end].strip()], end


def data_statement(line: AsmLine) -> Statement:
    """The statement for a data directive among code, such as a table or a constant."""
    gap = f"the {line.text.split()[0]} in line {line.number} is not decoded"
    return Statement(line, one_line(line.text), silent=True, data=True, gap=gap)
