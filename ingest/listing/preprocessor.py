"""The C preprocessor for a ``.S`` file. `Conditionals` serves both ``#if`` and gas's ``.if``."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.listing.syntax import LINE_LENGTH, MAX_NESTING, arguments_in
from mddb.limits import Budget, Limit
from mddb.port_c.arithmetic import BINARY, COMPARISONS

_TOKEN = re.compile(r"[\w.$]+|<<|>>|<>|[<>=!]=|&&|\|\||\S")
_NUMBER = re.compile(r"(0x[0-9a-f]{1,16}|0b[01]{1,64}|[1-9]\d{0,19})u?l*|(0[0-7]{0,22})u?l*", re.I)
_MOST_TOKENS = 200
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg, "+": operator.pos, "~": operator.invert, "!": operator.not_,
}  # fmt: skip
_COMPARISONS = COMPARISONS | {"==": operator.eq, "!=": operator.ne, "<>": operator.ne}


def _shifted_right(left: int, right: int) -> int:
    if left < 0:
        raise ValueError("assemblers differ on whether the sign is kept")
    return left >> right


_ARITHMETIC = BINARY | {
    ">>": _shifted_right,
    "<<": lambda left, right: left << min(right, 64),
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}


class Grammar(NamedTuple):
    """An expression grammar.

    levels  the binary operators of each precedence level, lowest first
    true    the value of a true comparison
    """

    levels: tuple[str, ...]
    true: int

    def value(self, text: str, symbols: Mapping[str, str] = {}) -> int | None:
        """The value of an expression; None unless ``symbols`` gives a number for every name."""
        tokens = [symbols.get(token, token) for token in reversed(_TOKEN.findall(text))]
        if len(tokens) > _MOST_TOKENS:
            return None
        try:
            value = self._binary(tokens, 0)
        except (IndexError, ValueError, ZeroDivisionError):
            return None
        return None if tokens else value

    def _binary(self, tokens: list[str], least: int) -> int:
        left = self._operand(tokens)
        while tokens and (level := self._level(tokens[-1])) >= least:
            name = tokens.pop()
            right = self._binary(tokens, level + 1)
            if name in _COMPARISONS:
                left = self.true if _COMPARISONS[name](left, right) else 0
            else:
                left = (_ARITHMETIC[name](left, right) + 2**63) % 2**64 - 2**63
        return left

    def _level(self, token: str) -> int:
        return next((n for n, names in enumerate(self.levels) if token in names.split()), -1)

    def _operand(self, tokens: list[str]) -> int:
        token = tokens.pop()
        if token in _UNARY:
            return int(_UNARY[token](self._operand(tokens)))
        if token == "(":
            value = self._binary(tokens, 0)
            if tokens.pop() == ")":
                return value
        elif number := _NUMBER.fullmatch(token.removeprefix("-")):
            value = int(number[1], 0) if number[1] else int(number[2], 8)
            return -value if token[0] == "-" else value
        raise ValueError(token)


# See op_rank in gas/expr.c.
GAS = Grammar(("||", "&&", "== != <> < <= > >=", "+ -", "| & ^", "* / % << >>"), true=-1)
C = Grammar(("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"), true=1)


class _Branch(NamedTuple):
    """An open conditional.

    opened    the line number of its ``if``
    chosen    whether any branch so far was taken; None if unknown
    skipping  whether the current branch is skipped
    gap       a warning, if an undecided condition means that this branch may not be taken
    """

    opened: int
    chosen: bool | None
    skipping: bool
    gap: str | None


class Conditionals:
    """The stack of open conditionals.

    If a condition cannot be decided, its branch is read anyway, and ``gap`` holds a message that
    says so.
    """

    def __init__(self, path: str, word: str) -> None:
        self._path = path
        self._word = word
        self._open = [_Branch(0, True, False, None)]
        self.skipping = False
        self.gap: str | None = None

    def begin(self, number: int, holds: bool | None) -> None:
        self._open.append(_Branch(number, False, False, None))
        self.otherwise(number, holds)

    def otherwise(self, number: int, holds: bool | None) -> None:
        opened, chosen, _, _ = self._innermost(number)
        outer = self._open[-2]
        self.skipping = outer.skipping or chosen is True or holds is False
        self.gap = outer.gap
        if None in (chosen, holds):
            self.gap = f"the {self._word} of line {opened} is not decided"
        if chosen is not True and holds is not False:
            chosen = holds
        self._open[-1] = _Branch(opened, chosen, self.skipping, self.gap)

    def end(self, number: int) -> None:
        self._innermost(number)
        self._open.pop()
        _, _, self.skipping, self.gap = self._open[-1]

    def finish(self) -> None:
        if len(self._open) > 1:
            raise InputError(self._path, self._open[-1].opened, f"this {self._word} is not closed")

    def _innermost(self, number: int) -> _Branch:
        if len(self._open) == 1:
            raise InputError(self._path, number, f"no {self._word} is open here")
        return self._open[-1]


_NAMES = "define|undef|include|if|ifdef|ifndef|elif|elifdef|elifndef|else|endif"
_DIRECTIVE = re.compile(rf"\s*#\s*({_NAMES})\b(.*)")
# Lines that can only be directives. `#if` is left out, since `# if it is odd` may be a comment.
_SURELY_DIRECTIVE = re.compile(r"^[ \t]*#(?:define\s|include\s*[<\"]|[ \t]*endif\b)", re.MULTILINE)
_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)")
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_WORD = re.compile(r'"[^"]*"|\w+')
_OPENING = re.compile(r"\s*\(")
_PASTE = re.compile(r"\s*##\s*")
_EXPANDED = Limit(2_000_000, "characters from #define")


class SourceLine(NamedTuple):
    """A preprocessed line. ``gap`` says why the real preprocessor's result may differ."""

    number: int
    text: str
    gap: str | None = None


class _Macro(NamedTuple):
    """A C macro. ``parameters`` is None if it is object-like. ``body`` is None after ``#undef``."""

    parameters: list[str] | None
    body: str | None
    gap: str | None


def preprocessed(text: str, path: str) -> Iterator[SourceLine]:
    """The non-empty lines, preprocessed if the file appears to need it.

    ``#include`` is not followed. So a name with no ``#define`` here is unknown, not undefined.
    """
    lines = text.split("\n")
    if path.endswith((".S", ".sx")) or _SURELY_DIRECTIVE.search(text):
        return _Preprocessor(path).lines(lines)
    return (SourceLine(number, line) for number, line in enumerate(lines, 1) if line)


def _joined(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines, with those that end in a backslash joined to the next."""
    parts: list[str] = []
    for number, line in enumerate((*lines, ""), 1):
        if line.rstrip().endswith("\\"):
            parts.append(line.rstrip()[:-1])
        else:
            yield number - len(parts), "".join((*parts, line))
            parts.clear()


class _Preprocessor:
    def __init__(self, path: str) -> None:
        self._place = Place(path, 0)
        self._path = path
        self._conditionals = Conditionals(path, "#if")
        self._macros: dict[str, _Macro] = {}
        self._budget = Budget(_EXPANDED)
        self._gap: str | None = None

    def lines(self, lines: Sequence[str]) -> Iterator[SourceLine]:
        for number, line in _joined(lines):
            self._place, self._gap = Place(self._path, number), None
            if found := _DIRECTIVE.match(line):
                rest, comment, _ = _COMMENT.sub(" ", found[2]).partition("/*")
                line = self._directive(number, found[1], rest.strip()) + comment
            elif self._macros and not self._conditionals.skipping:
                line = self._expanded(line, frozenset())
            if line and not self._conditionals.skipping:
                yield SourceLine(number, line, self._gap or self._conditionals.gap)
        self._conditionals.finish()

    def _directive(self, number: int, name: str, rest: str) -> str:
        """Act on a directive, and return what is left of its line for the assembler."""
        conditionals = self._conditionals
        tests = {"if": rest, "ifdef": f"defined {rest}", "ifndef": f"!defined {rest}"}
        if name in tests:
            conditionals.begin(number, self._holds(tests[name]))
        elif name.startswith("el"):
            conditionals.otherwise(number, name == "else" or self._holds(tests[name[2:]]))
        elif name == "endif":
            conditionals.end(number)
        elif name == "include":
            return ".include"
        elif not conditionals.skipping and (found := _DEFINITION.match(rest)):
            parameters = None if found[2] is None else re.findall(r"\w+|\.\.\.", found[2])
            body = found[3].strip() if name == "define" else None
            self._macros[found[1]] = _Macro(parameters, body, conditionals.gap)
        return ""

    def _holds(self, test: str) -> bool | None:
        def defined(found: re.Match[str]) -> str:
            macro = self._macros.get(found[1] or found[2])
            return "?" if macro is None or macro.gap else str(int(macro.body is not None))

        value = C.value(self._expanded(_DEFINED.sub(defined, test), frozenset()))
        return None if value is None or self._gap else value != 0

    def _expanded(self, text: str, within: frozenset[str], depth: int = 0) -> str:
        """The text with its macros expanded. Skips ``within``, the macros now being expanded."""
        parts: list[str] = []
        position = 0
        for word in _WORD.finditer(text):
            macro = self._macros.get(word[0])
            if macro is None or word.start() < position or word[0] in within:
                continue
            self._gap = self._gap or macro.gap
            body, end = macro.body, word.end()
            if body is not None and macro.parameters is not None:
                opening = _OPENING.match(text, end)
                arguments, end = arguments_in(text, opening.end()) if opening else ([], end)
                self._budget.spend(end - word.end(), self._place)
                closed = opening and text[end : end + 1] == ")"
                body = self._call(macro, arguments, within, depth) if closed else None
                end += 1
            if body is not None and depth < MAX_NESTING:
                self._budget.spend(len(body) + 1, self._place)
                body = self._expanded(_PASTE.sub("", body), within | {word[0]}, depth + 1)
                parts += text[position : word.start()], body
                position = end
        text = "".join((*parts, text[position:]))
        LINE_LENGTH.check(len(text), self._place)
        return text

    def _call(self, macro: _Macro, arguments: list[str], within: frozenset[str], depth: int) -> str:
        names, body = macro.parameters or [], macro.body or ""
        bindings = dict(zip(names, arguments, strict=False))
        if "..." in names:
            bindings["__VA_ARGS__"] = ", ".join(arguments[names.index("...") :])

        def argument(word: re.Match[str]) -> str:
            if (text := bindings.get(word[0])) is None:
                return word[0]
            self._budget.spend(len(text) + 1, self._place)
            before, after = body[: word.start()].rstrip(), body[word.end() :].lstrip()
            if before.endswith("##") or after.startswith("##") or depth >= MAX_NESTING:
                return text
            return self._expanded(text, within, depth + 1)

        return _WORD.sub(argument, body)
