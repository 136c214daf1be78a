"""Reads RTL from stored patterns and from GCC's ``-dP`` output, and matches or fills patterns."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from mddb.description.operand_kinds import CONST_INT, CONSTANT, MEMORY, REGISTER
from mddb.description.rtx import BareWord, OneOf, Rtx, const_int
from mddb.errors import InputError
from mddb.limits import Limit
from mddb.port_c.rtl_library import CONSTANT_CODES, CONSTANTS, SOME_OPERATOR
from mddb.rtl_reader import RtlReader, Unclosed

_NESTING = Limit(100, "levels of nesting")
_STRING = r'"(?:[^"\\]|\\.)*+"'
# Matches the annotations that do not affect what an insn does: strings, source locations,
# declarations, the pattern's name, flags such as /f, and notes. A note is in square brackets, like
# a vector, and may contain nested brackets and quotes.
_ANNOTATION = re.compile(
    rf"""\ (?: \({_STRING}\) | {_STRING}(?::\d++)*+ | [^\s()\[\]":]++(?::\d++)++
             | <[^\n]*?>(?=[\s)]) | \{{[^{{}}]*+\}}
             | \[(?!\s*[(\]])(?:[^\[\]"]|{_STRING}|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\] )
      | /\w""",
    re.VERBOSE,
)
_SYMBOL_NAME = re.compile(rf"(\(symbol_ref[/\w:]*+ )\(({_STRING})\)")
_REGISTER_NAME = re.compile(r"(\(reg(?::\w++)? \d++) (?:st\(\d\)|[^\s()]++)")
_WITH_OPERANDS = ("match_operator", "match_op_dup", "match_parallel", "match_par_dup")
_LEAVES = ("match_operand", "match_scratch", "match_dup")

Register = Callable[[Any, str | None], Rtx]


def read_rtl(text: str) -> Rtx | None:
    """The RTL in a text, without annotations; None if it does not parse.

    A top-level vector becomes a ``parallel``. A symbol's name is hex-encoded, so that it is kept
    when the other strings are removed.
    """
    text = _SYMBOL_NAME.sub(lambda found: f"{found[1]}x{found[2].encode().hex()}", text)
    plain = _REGISTER_NAME.sub(r"\1", _ANNOTATION.sub("", text))
    try:
        found = _InsnReader(plain, "", 1, _NESTING).read()
    except InputError:
        return None
    if type(found) is tuple:
        return Rtx("parallel", None, (found,))
    return found if type(found) is Rtx else None


class _InsnReader(RtlReader):
    """Reads RTL into the form that `port_c` expects, with numbers as ints."""

    def _expression(self, code: str, mode: str | None, args: list[Any], line: int) -> Rtx:
        args = [_number(each) if type(each) is BareWord else each for each in args]
        if code == "const_int":
            return const_int(args[0] if args and type(args[0]) is int else None)
        if code == "reg":
            return Rtx(code, mode, (args[0] if args else None, 1))
        return Rtx(code, mode, tuple(args[:1] if code == "mem" else args))

    def _vector(self, vector: Unclosed) -> tuple[Rtx, ...]:
        return tuple(each for each in vector.args if type(each) is Rtx)


def _number(word: str) -> int | str:
    return int(word) if len(word) < 40 and word.removeprefix("-").isdecimal() else str(word)


def of_kind(kinds: int, mode: str | None) -> Rtx:
    """RTL for an operand of which only the mode and the mask of possible kinds are known."""
    if kinds == CONST_INT:
        return const_int(None)
    if not kinds & ~CONSTANT:
        return Rtx(OneOf(CONSTANT_CODES), mode)
    if kinds == MEMORY:
        return Rtx("mem", mode, (Rtx(None),))
    return Rtx("reg", mode, (None, 1)) if kinds == REGISTER else Rtx(None)


def operands_of(pattern: Rtx, body: Rtx) -> dict[int, Rtx] | None:
    """The operands found by matching an insn's body against a pattern; None on a mismatch."""
    operands: dict[int, Rtx] = {}
    return operands if _unify(pattern, body, operands) else None


def _unify(pattern: Any, body: Any, operands: dict[int, Rtx]) -> bool:
    if type(pattern) is tuple:
        fits = type(body) is tuple and len(pattern) == len(body)
        return fits and all(_unify(*pair, operands) for pair in zip(pattern, body, strict=True))
    if type(pattern) is not Rtx or type(body) is not Rtx:
        return type(pattern) is not Rtx
    if pattern.code in _LEAVES or pattern.code in _WITH_OPERANDS:
        operands.setdefault(pattern.args[0], body)
        if pattern.code in _LEAVES:
            return True
        inner = body.args[0] if body.code == "parallel" else body.args
        pairs = zip(pattern.args[-1], inner, strict=False)
    elif pattern.code == body.code:
        # A dump prints a label_ref's operand as a number, so match a dummy code_label instead.
        inner = (Rtx("code_label"),) if body.code == "label_ref" else body.args
        pairs = zip(pattern.args, inner, strict=False)
    else:
        return False
    return all(_unify(ours, theirs, operands) for ours, theirs in pairs)


def substituted(
    pattern: Any, operands: dict[int, Rtx], codes: Mapping[int, Any], register: Register
) -> Any:
    """The pattern with its operands filled in.

    ``codes`` maps the operand number of a ``match_operator`` to its RTL code. The RTL built for
    each operator is added to ``operands``.
    ``register`` builds the RTL for each hard register that the pattern names.
    """
    if type(pattern) is tuple:
        return tuple([substituted(each, operands, codes, register) for each in pattern])
    if type(pattern) is not Rtx or pattern.code == "const_int":
        return pattern
    if pattern.code == "pc":
        return CONSTANTS["pc_rtx"]
    if pattern.code in _LEAVES:
        return operands.get(pattern.args[0]) or Rtx(None)
    if pattern.code == "reg":
        return register(pattern.args[0], pattern.mode)
    if pattern.code not in _WITH_OPERANDS:
        arguments = substituted(pattern.args, operands, codes, register)
        return Rtx(pattern.code, pattern.mode, arguments)
    number, inner = pattern.args[0], substituted(pattern.args[-1], operands, codes, register)
    if pattern.code in ("match_parallel", "match_par_dup"):
        return Rtx("parallel", None, (inner,))
    if number in operands and operands[number].code == "mem":
        return operands[number]
    operator = Rtx(codes.get(number, SOME_OPERATOR), pattern.mode, inner)
    operands.setdefault(number, operator)
    return operator
