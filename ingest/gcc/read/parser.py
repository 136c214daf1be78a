"""Parses the text of a ``.md`` file into forms (`Directive`).

Text that does not parse may have been pasted from a web page, so damage such as curly quotes is
repaired and the text is parsed again. Repairs keep the line numbers.
"""

import re
from collections.abc import Iterator
from typing import Any

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import suggestion
from mddb.ingest.gcc.directive import DIRECTIVE_OPENING, DIRECTIVES, Directive, complete
from mddb.ingest.gcc.limits import MAX_FORM, MAX_NESTING
from mddb.rtl_reader import PARENTHESES, VECTOR, RtlReader, Unclosed

_CONTINUED_LINE = re.compile(r"^(?:.*\\\n)++.*", re.MULTILINE)
_STRING_RAN_ON = re.compile(r"\n\(define_")
ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def parse(text: str, path: str) -> list[Directive]:
    """The directives of a whole file."""
    return list(DirectiveReader(text, path).forms())


class DirectiveReader(RtlReader):
    """Reads and checks directives. After an error, `unfinished` gives the incomplete directive."""

    def __init__(self, text: str, path: str, first_line: int = 1) -> None:
        super().__init__(text, path, first_line, MAX_NESTING)
        self._form_start = 0
        self._arg_lines: list[int] = []
        self._holds_list = False
        self._runaway_line: int | None = None

    def forms(self) -> Iterator[Directive]:
        try:
            while rtx := self.read():
                self._runaway_line = None
                self._check_size(rtx.line)
                yield Directive(rtx, self._path, tuple(self._arg_lines), text=self._form_text())
        except InputError:
            if self._runaway_line is None:
                raise
            message = 'this string runs into the next form; is its closing `"` missing?'
            raise self._error(self._runaway_line, message) from None

    def unfinished(self) -> Directive | None:
        """The form in which reading stopped, with its complete arguments; None if it has none."""
        if not self._stack or not self._stack[0].args:
            return None
        top = self._stack[0]
        args = top.args.copy()
        open_vector = len(self._stack) > 1 and self._stack[1].code == VECTOR
        if open_vector and DIRECTIVES[top.code][len(args) :] == "V":
            args.append(tuple(arg for arg in self._stack[1].args if type(arg) is Rtx))
        try:
            complete(top.code, args, self._path, top.line, truncated=True)
        except InputError:
            return None
        rtx = Rtx(top.code, None, tuple(args), top.line)
        return Directive(rtx, self._path, truncated=True, text=self._form_text())

    def _form_text(self) -> str:
        return self._text[self._form_start : self._position]

    def _check_size(self, line: int) -> None:
        """Raise an error if the current directive, which starts on ``line``, is too long."""
        if self._position - self._form_start > MAX_FORM.most:
            raise MAX_FORM.passed(Place(self._path, line))

    def _enter(self, code: str, start: int) -> int:
        line, depth = super()._enter(code, start), len(self._stack)
        if depth == 0:
            if code == VECTOR:
                raise self._unexpected(start, code)
            if code not in DIRECTIVES:
                raise self._error(line, _not_a_directive(code))
            self._form_start = start
            self._arg_lines = []
            self._holds_list = "L" in DIRECTIVES[code]
            return line
        self._check_size(self._stack[0].line)
        if code in DIRECTIVES:
            raise self._unclosed(f"before the `{code}` on line {line}")
        if depth == 1:
            self._arg_lines.append(line)
        return line

    def _expression(self, code: str, mode: str | None, args: list[Any], line: int) -> Rtx:
        if code in DIRECTIVES:  # other RTL codes are checked later, as they may be iterators
            complete(code, args, self._path, line)
        return Rtx(code, mode, tuple(args), line)

    def _vector(self, vector: Unclosed) -> tuple[Any, ...]:
        allowed = {Rtx, BareWord} if self._holds_list else {Rtx}
        if not allowed.issuperset(map(type, vector.args)):
            wanted = "bare words and pairs" if self._holds_list else "expressions in parentheses"
            raise self._error(vector.line, f"this vector may hold only {wanted}")
        if not vector.args and not self._holds_list:
            top = self._stack[0]
            if len(self._stack) > 2 or DIRECTIVES[top.code][len(top.args) :] != "V":
                raise self._error(vector.line, "a vector must have at least one element")
        return tuple(vector.args)

    def _atom(self, kind: str, token: str, start: int) -> str:
        if len(self._stack) == 1:
            self._arg_lines.append(self._line_at(start))
        text = super()._atom(kind, token, start)
        self._check_size(self._stack[0].line)
        if not text.isascii() and (odd := ODD_SPACE.search(text) or INVISIBLE.search(text)):
            raise self._unexpected(start, odd[0])
        if kind == "string" and "\n" in token and _STRING_RAN_ON.search(token):
            self._runaway_line = self._runaway_line or self._line_at(start)
        return text

    def _braced(self, start: int) -> str:
        block, top = super()._braced(start), self._stack[-1]
        if not DIRECTIVES.get(top.code, "").startswith("T", len(top.args)):
            return block
        if not block.startswith("{@"):
            return "*" + block
        # Restore the newlines that backslashes remove, so that each row keeps its line number.
        return _CONTINUED_LINE.sub(lambda row: row[0] + "\n" * row[0].count("\n"), block)


def _not_a_directive(code: str) -> str:
    if code == PARENTHESES:
        return "expected a directive such as `define_insn` after `(`"
    return f"`{code[:60]}` is not a directive{suggestion(code, DIRECTIVES)}"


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
    """Whether a text is a machine description, rather than Markdown or other prose."""
    if not DIRECTIVE_OPENING.search(text):
        return False
    body, _ = _unwrap(INVISIBLE.sub("", text))
    if _FENCE.search(body):
        return bool(_STARTS_AS_CODE.match(text))
    return bool(_STARTS_AS_CODE.match(body) or _OPENING_AT_MARGIN.search(body))


def parse_or_repair(text: str, path: str) -> tuple[list[Directive], list[str]]:
    """A file's forms and warnings. Text that does not parse is repaired and parsed again.

    If the repaired text does not parse either, the error from that second attempt is raised.
    """
    try:
        return parse(text, path), list(_forms_lost_in_comments(text, path))
    except InputError:
        repaired, repairs = repair(text)
        if not repairs:
            raise
    warning = f"{path}: read as pasted text, after repairing: {', '.join(repairs)}"
    return parse(repaired, path), [warning, *_forms_lost_in_comments(repaired, path)]


def repair(text: str) -> tuple[str, list[str]]:
    """The text with copy-and-paste damage undone, and a description of each repair."""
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
    """The text with its title line and Markdown fence blanked, and a list of what was blanked."""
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
    """The text without the comments that hide a form's start, and the number of such comments.

    Lost newlines turn ``;; Loads`` and the ``(define_insn ...`` below it into one comment.
    """
    joined = bool(_JOINED_COMMENTS.search(text))
    kept, start, position, depth, line_end = [], 0, 0, 0, -1
    while token := (_BRACE if depth else _STRING_COMMENT_OR_BRACE).search(text, position):
        position = token.end()
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth = max(0, depth - 1)
        elif token[0] == ";":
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
    """The offset of a form that a lost newline has put into this comment; else None.

    A form may also be commented out on purpose. It counts as an accident in two cases:
    - The form continues on the next line, which is not a comment.
    - The file has lost other newlines (``joined``), and the form follows words rather than ``;``.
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
    """A warning for the first form that is inside a comment because lines were joined."""
    for line in _JOINED_COMMENTS.finditer(text):
        if DIRECTIVE_OPENING.search(line[0]):
            number = text.count("\n", 0, line.start()) + 1
            yield f"{path}:{number}: lines seem to have been joined; a form here stays a comment"
            return
