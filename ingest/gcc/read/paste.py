"""Tells a description from other text, and repairs one that was pasted from a web page.

Repairs are tried only after the strict reading has failed, and never move a line.
"""

import re
from collections.abc import Iterator

from mddb.errors import InputError
from mddb.ingest.gcc.directive import DIRECTIVE_OPENING, Directive
from mddb.ingest.gcc.read.parser import INVISIBLE, ODD_SPACE, parse

_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*", re.MULTILINE)
_STARTS_AS_CODE = re.compile(rf"\s*(?:;|/\*|\(\s*define_|{DIRECTIVE_OPENING.pattern})")
_OPENING_AT_MARGIN = re.compile(rf"^{DIRECTIVE_OPENING.pattern}", re.MULTILINE)
_CURLY_DOUBLE = re.compile("[\u201c-\u201f\u2033\uff02]")
_CURLY_SINGLE = re.compile("[\u2018\u2019]")
_STRING_COMMENT_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|;|[{}]', re.DOTALL)
_BRACE = re.compile("[{}]")
_JOINED_COMMENTS = re.compile(r"^[ \t]*;;.*?[^;\s][ \t]+;;[ \t].*", re.MULTILINE)
_NEXT_LINE_IS_COMMENT = re.compile(r"\s*(?:;|\Z)")


def is_description(text: str) -> bool:
    """Whether ``text`` sets out to be a machine description, and not a document about one."""
    if not DIRECTIVE_OPENING.search(text):
        return False
    body, _ = _unwrap(INVISIBLE.sub("", text))
    if _FENCE.search(body):
        return bool(_STARTS_AS_CODE.match(text))
    return bool(_STARTS_AS_CODE.match(body) or _OPENING_AT_MARGIN.search(body))


def parse_or_repair(text: str, path: str) -> tuple[list[Directive], list[str]]:
    """The forms of a file, and warnings. If repairs do not suffice, the error is the last one."""
    try:
        return parse(text, path), list(_forms_lost_in_comments(text, path))
    except InputError:
        repaired, repairs = repair(text)
        if not repairs:
            raise
    warning = f"{path}: read as pasted text, after repairing: {', '.join(repairs)}"
    return parse(repaired, path), [warning, *_forms_lost_in_comments(repaired, path)]


def repair(text: str) -> tuple[str, list[str]]:
    """The text without the damage that copying does, and the repairs in words."""
    repairs = []
    for damage, replacement, name in (
        (INVISIBLE, "", "invisible characters"),
        (ODD_SPACE, " ", "non-breaking spaces"),
        (_CURLY_DOUBLE, '"', "curly quotes"),
        (_CURLY_SINGLE, "'", "curly apostrophes"),
    ):
        text, count = damage.subn(replacement, text)
        if count:
            repairs.append(f"{name} ({count})")
    text, wrappers = _unwrap(text)
    text, freed = _free_caught_forms(text)
    if freed:
        wrappers.append(f"forms caught in a comment by joined lines ({freed})")
    return text, repairs + wrappers


def _unwrap(text: str) -> tuple[str, list[str]]:
    """Blank one title line and a fence round the whole text. More than that is a document."""
    if _STARTS_AS_CODE.match(text) and "```" not in text:
        return text, []
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    removed: dict[str, None] = {}
    for wanted, name in ((_FENCE.match, "a Markdown fence"), (_is_title, "a title line")) * 2:
        if filled and name not in removed and wanted(lines[filled[0]]):
            removed[name] = None
            lines[filled.pop(0)] = ""
    if filled and _FENCE.match(lines[filled[-1]]):
        removed["a Markdown fence"] = None
        lines[filled[-1]] = ""
    return "\n".join(lines), list(removed)


def _is_title(line: str) -> bool:
    """Whether the line is prose, and cannot be a piece of a form."""
    if _STARTS_AS_CODE.match(line) or _FENCE.match(line) or line.lstrip()[0] in '(["':
        return False
    return "define_" not in line and line.count("(") == line.count(")")


def _free_caught_forms(text: str) -> tuple[str, int]:
    """Cut out each comment that has swallowed the opening of a form, up to that opening."""
    joined = bool(_JOINED_COMMENTS.search(text))
    kept, start, position, depth, line_end = [], 0, 0, 0, -1
    while token := (_BRACE if depth else _STRING_COMMENT_OR_BRACE).search(text, position):
        position = token.end()
        depth = max(0, depth + (token[0] == "{") - (token[0] == "}"))
        if token[0] == ";":
            if line_end < position:
                line_end = text.find("\n", position)
                line_end = len(text) if line_end < 0 else line_end
            caught = _caught_opening(text, position, line_end, joined)
            position = line_end if caught is None else caught
            if caught is not None:
                kept.append(text[start : token.start()])
                start = caught
    return "".join(kept) + text[start:], len(kept)


def _caught_opening(text: str, start: int, line_end: int, joined: bool) -> int | None:
    """Where a form starts in a comment, unless it was commented out on purpose.

    It was not if it goes on in the next line's code or, when lines are known to have been
    joined, if it follows a comment's words and not the ``;`` itself.
    """
    while opening := DIRECTIVE_OPENING.search(text, start, line_end):
        comment = text.find(";", opening.start(), line_end)
        start = line_end if comment < 0 else comment
        code = text[opening.start() : start]
        if code.count("(") > code.count(")"):
            if comment < 0 and not _NEXT_LINE_IS_COMMENT.match(text, line_end):
                return opening.start()
        elif joined and '"' in code and _follows_words(text, opening.start()):
            return opening.start()
    return None


def _follows_words(text: str, position: int) -> bool:
    return not text[max(0, position - 80) : position].rstrip().endswith(";")


def _forms_lost_in_comments(text: str, path: str) -> Iterator[str]:
    """A warning for the first form that joined lines have hidden in a comment."""
    for line in _JOINED_COMMENTS.finditer(text):
        if DIRECTIVE_OPENING.search(line[0]):
            number = text.count("\n", 0, line.start()) + 1
            yield f"{path}:{number}: lines seem to have been joined; a form here stays a comment"
            return
