"""Reads RTL from text, by the lexical rules of GCC's read-md.cc."""

import re
import unicodedata
from typing import Any

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx
from mddb.errors import InputError
from mddb.limits import Limit

# Comments are recognised only between tokens. Inside <...>, punctuation does not end a word.
# Words are ASCII only, so that a curly quote is reported as an error.
_GAP = r"(?:\s++|;[^\n]*+|/\*.*?\*/)*+"
# A word can contain any printable character except : ( ) [ ] " and /. A < is matched separately.
_WORD = r"""(?![;{}])(?:[!#-'*-.0-9;=-Z\\^-~]++|<[!-;=?-~]*+>|<)++"""
# Most expressions are leaves such as `(match_operand:SI 0 "p" "r")`, and are read in one match.
# Any other expression is read token by token.
_PLAIN = r'"([ !#-\[\]-~]*+)"'
_LEAF = rf"""\((match_\w++|set_attr|eq_attr|const_\w++|reg)(?::(\w++|<\w++>))?
    (?:\s++(-?\w++))?(?:\s++{_PLAIN})?(?:\s++{_PLAIN})?\)"""
_TOKEN = re.compile(
    rf"""{_GAP}(?:
        (?P<leaf>{_LEAF})
      | (?P<open>\(){_GAP}(?:(?P<code>{_WORD})(?:\s*+:\s*+(?P<mode>{_WORD}))?)?
      | (?P<close>[)\]])
      | (?P<string>"(?:[^"\\]++|\\.)*+")
      | (?P<word>{_WORD})
      | (?P<vector>\[)
      | (?P<brace>\{{)
      | (?P<stray>.)
      | \Z)""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_ESCAPE = re.compile(r"""\\([\n\\"';])""")
_ESCAPED = {"\n": "", "\\": "\\", '"': '"', "'": "'", ";": r"\n\t"}

# The values of `Unclosed.code` for a vector, and for a string in parentheses.
VECTOR = "["
PARENTHESES = "("


class Unclosed:
    """An expression, a vector or a parenthesised string whose end has not been read yet."""

    __slots__ = ("args", "code", "line", "mode")

    def __init__(self, code: str, mode: str | None, line: int) -> None:
        self.code = code
        self.mode = mode
        self.line = line
        self.args: list[Any] = []


class RtlReader:
    """Reads one expression after another.

    Subclasses add the syntax specific to `.md` directives or to RTL dumps, as in GCC.
    """

    def __init__(self, text: str, path: str, first_line: int, nesting: Limit) -> None:
        self._text = text
        self._path = path
        self._nesting = nesting
        self._position = 0
        self._line = first_line
        self._counted = 0
        self._stack: list[Unclosed] = []

    @property
    def line(self) -> int:
        """The line that reading has reached."""
        return self._line_at(self._position)

    def read(self) -> Any:
        """The next expression or vector; None at the end of the text."""
        stack, text, next_token = self._stack, self._text, _TOKEN.match
        while True:
            token = next_token(text, self._position)
            assert token is not None
            self._position = token.end()
            kind = token.lastgroup
            if kind is None:
                if stack:
                    raise self._unclosed("by the end of the file")
                return None
            if kind in ("code", "mode", "open"):
                self._open(token["code"] or PARENTHESES, token["mode"], token.start("open"))
                continue
            if kind == "vector":
                self._open(VECTOR, None, token.start(kind))
                continue
            if kind == "leaf":
                value = self._leaf(token)
            elif not stack or kind == "stray":
                raise self._unexpected(token.start(kind), token[kind])
            elif kind == "close":
                value = self._close(token[kind])
            else:
                value = self._atom(kind, token[kind], token.start(kind))
            if not stack:
                return value
            stack[-1].args.append(value)

    def _leaf(self, token: re.Match[str]) -> Any:
        code, mode, word, first, second = token.group(2, 3, 4, 5, 6)
        args: list[Any] = [] if first is None else [first] if second is None else [first, second]
        if word:
            args.insert(0, BareWord(word))
        return self._expression(code, mode, args, self._enter(code, token.start(1)))

    def _open(self, code: str, mode: str | None, start: int) -> None:
        self._stack.append(Unclosed(code, mode, self._enter(code, start)))

    def _enter(self, code: str, start: int) -> int:
        """Check that ``code`` may open here, and return its line."""
        line = self._line_at(start)
        if len(self._stack) >= self._nesting.most:
            raise self._nesting.passed(Place(self._path, line))
        return line

    def _close(self, bracket: str) -> Any:
        top = self._stack[-1]
        if (bracket == "]") != (top.code == VECTOR):
            opening = "[" if top.code == VECTOR else "("
            raise self._error(self.line, f"`{bracket}` closes the `{opening}` of line {top.line}")
        value: Any
        if top.code == VECTOR:
            value = self._vector(top)
        elif top.code == PARENTHESES:
            if [type(arg) for arg in top.args] != [str]:
                raise self._error(top.line, "expected an RTL code after `(`")
            value = top.args[0]
        else:
            value = self._expression(top.code, top.mode, top.args, top.line)
        self._stack.pop()
        return value

    def _expression(self, code: str, mode: str | None, args: list[Any], line: int) -> Rtx:
        return Rtx(code, mode, tuple(args), line)

    def _vector(self, vector: Unclosed) -> tuple[Any, ...]:
        return tuple(vector.args)

    def _atom(self, kind: str, token: str, start: int) -> str:
        if kind == "word":
            return BareWord(token)
        text = token[1:-1] if kind == "string" else self._braced(start)
        return _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text) if "\\" in text else text

    def _braced(self, start: int) -> str:
        """The text of a block in braces. Braces in C strings and comments also affect nesting."""
        depth = 0
        for brace in _BRACE.finditer(self._text, start):
            if brace[0] == "{":
                depth += 1
            elif brace[0] == "}":
                depth -= 1
            if depth == 0:
                self._position = brace.end()
                return self._text[start : brace.end()]
        raise self._error(self._line_at(start), "this `{` is never closed")

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _unclosed(self, when: str) -> InputError:
        top = self._stack[0]
        return self._error(top.line, f"this `({top.code}` is not closed {when}")

    def _unexpected(self, start: int, token: str) -> InputError:
        line = self._line_at(start)
        if token == '"':
            return self._error(line, "this string is never closed")
        if self._text.startswith("/*", start):
            return self._error(line, "this comment is never closed")
        if len(token) == 1 and not (token.isascii() and token.isprintable()):
            name = unicodedata.name(token, "character").lower()
            return self._error(line, f"unexpected {name} (U+{ord(token):04X})")
        where = "" if self._stack else " outside any form; a comment starts with `;`"
        return self._error(line, f"unexpected `{token.splitlines()[0][:40]}`{where}")

    def _error(self, line: int, message: str) -> InputError:
        return InputError(self._path, line, message)
