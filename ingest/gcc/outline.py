"""Summarises an RTL pattern in one walk: its text, its RTL codes and its operands."""

from functools import lru_cache
from typing import NamedTuple

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx, Vector
from mddb.errors import InputError
from mddb.ingest.gcc.directive import is_integer
from mddb.ingest.gcc.limits import MAX_INSN_ALTERNATIVES, MAX_PATTERN
from mddb.ingest.text import one_line
from mddb.port_c.rtlanal import AUTO_INCREMENTS

MAX_OPERAND_NUMBER = 999
_UNNUMBERED = 1 << (MAX_OPERAND_NUMBER + 1)

OPERAND_CODES = frozenset({"match_operand", "match_scratch", "match_operator", "match_parallel"})
DUP_CODES = frozenset({"match_dup", "match_op_dup", "match_par_dup"})
_NUMBERED = OPERAND_CODES | DUP_CODES
_PARTS_OF = frozenset({"strict_low_part", "zero_extract", "sign_extract"})
_STORES = frozenset({"set", "clobber", *AUTO_INCREMENTS})


class Outline(NamedTuple):
    """A summary of an RTL pattern.

    ``text``: the pattern printed on one line.
    ``codes``: the distinct (RTL code, mode) pairs in the pattern.
    ``operands``: the ``match_operand`` nodes and the like, without ``match_dup``.
    ``read``, ``written``, ``clobbered``: masks with a bit for each operand number.
    ``depth``: the depth of nesting.
    """

    text: str
    codes: tuple[tuple[str, str | None], ...]
    operands: Vector
    read: int
    written: int
    clobbered: int
    depth: int

    @property
    def numbered(self) -> bool:
        """Whether all operand numbers are known. In a partial source, a constant may be missing."""
        return not (self.read | self.written | self.clobbered) & _UNNUMBERED


class Outliner:
    """Makes the `Outline` of a pattern. Outlines are cached by node, since copies share nodes."""

    def __init__(self) -> None:
        self._outlines: dict[Rtx, Outline] = {}
        self._leaves: dict[tuple[object, ...], Outline] = {}
        self._bits: dict[str, int] = {}
        self._place = Place("", 0)

    def outline(self, pattern: Vector, place: Place) -> Outline:
        self._place = place
        if len(pattern) == 1:
            return self._of(pattern[0])
        return self._combine(Rtx("", None, (pattern,), place.line))

    def _of(self, node: Rtx) -> Outline:
        outline = self._outlines.get(node)
        if outline is None:
            if node.code in ("match_operand", "match_dup", "const_int"):
                key = node.code, node.mode, node.args
                outline = self._leaves.get(key) or self._leaves.setdefault(key, self._combine(node))
            else:
                outline = self._combine(node)
            self._outlines[node] = outline
        return outline

    def _combine(self, node: Rtx) -> Outline:
        """A node's outline, built from its children's. A top-level vector has the code ""."""
        code, mode = node.code, node.mode
        words = [f"{code}:{mode}" if mode else code]
        below: list[Outline] = []
        for arg in node.args:
            kind = type(arg)
            if kind is Rtx:
                below.append(child := self._of(arg))
                words.append(child.text)
            elif kind is tuple:
                below += (children := list(map(self._of, arg)))
                words.append(f"[{' '.join([child.text for child in children])}]")
            else:
                words.append(arg if kind is BareWord else _quoted(arg))
        while words[-1] == '""':
            words.pop()
        codes = [(code, mode)] if code else []
        read = self._bit(node) if code in _NUMBERED else 0
        operands = [node] if code in OPERAND_CODES and read != _UNNUMBERED else []
        written = clobbered = depth = 0
        for _, its_codes, its_operands, reads, writes, clobbers, its_depth in below:
            codes += its_codes
            operands += its_operands
            read |= reads
            written |= writes
            clobbered |= clobbers
            if its_depth > depth:
                depth = its_depth
        if code in _STORES:
            read, written, clobbered = self._store(node, below, written, clobbered)
        text = f"({' '.join(words)})" if code else words[1]
        if len(text) > MAX_PATTERN.most:
            raise MAX_PATTERN.passed(self._place)
        unique = tuple(dict.fromkeys(codes))
        return Outline(text, unique, tuple(operands), read, written, clobbered, depth + 1)

    def _store(
        self, node: Rtx, below: list[Outline], written: int, clobbered: int
    ) -> tuple[int, int, int]:
        """The masks (read, written, clobbered) for a ``set``, ``clobber`` or auto-increment."""
        target, keeps_rest = node.args[0], node.code in AUTO_INCREMENTS
        while target.code == "subreg" or target.code in _PARTS_OF:
            keeps_rest = keeps_rest or target.code in _PARTS_OF
            target = target.args[0]
        bit = self._bit(target) if target.code in _NUMBERED else 0
        read = below[0].read if keeps_rest else below[0].read & ~bit
        if node.code == "clobber":
            return read, written, clobbered | bit
        return read | (below[1].read if len(below) > 1 else 0), written | bit, clobbered

    def _bit(self, node: Rtx) -> int:
        number = node.args[0]
        if number not in self._bits:
            if not is_integer(number):
                return _UNNUMBERED
            check_operand_number(number, Place(self._place.path, node.line))
            self._bits[number] = 1 << int(number)
        return self._bits[number]


def check_operand_number(number: str, place: Place) -> None:
    if not 0 <= int(number) <= MAX_OPERAND_NUMBER:
        message = f"operand number `{number}` is not between 0 and {MAX_OPERAND_NUMBER}"
        raise InputError.at(place, message)


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    return '"' + one_line(text).replace('"', '\\"') + '"'


def number_of(operand: Rtx) -> int:
    return int(operand.args[0])


def predicate_of(operand: Rtx) -> str:
    return "" if operand.code == "match_scratch" else str(operand.args[1])


def constraint_of(operand: Rtx) -> str:
    return str(operand.args[-1]) if operand.code in ("match_operand", "match_scratch") else ""


def with_constraint(operand: Rtx, constraint: str) -> Rtx:
    return operand.with_arg(len(operand.args) - 1, constraint)


def count_alternatives(operands: Vector, place: Place) -> int:
    """The number of alternatives of a pattern.

    As in genattrtab, they are counted in the first ``match_operand`` that has a constraint. If
    there is no such operand, a ``match_scratch`` is used, since the output template needs a count.
    """
    for code in ("match_operand", "match_scratch"):
        for operand in operands:
            if operand.code == code and operand.args[-1]:
                count = constraint_of(operand).count(",") + 1
                MAX_INSN_ALTERNATIVES.check(count, place)
                return count
    return 1
