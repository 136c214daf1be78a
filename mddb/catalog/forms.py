"""Forms: the ways to write an instruction in assembly, in one representation for GCC and LLVM.

Forms are not stored. `mddb.decode.mnemonic_matches` computes a mnemonic's forms on demand.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

# A comma that no bracket encloses.
_COMMA = re.compile(r",(?![^\[({]*[\])}])")
# Matches an operand that is an address. `st(1)` is excluded, since it is an x87 register.
_ADDRESS = re.compile(r"^\[|\bmem\b|(?<!\bst)\(")
_WORD = re.compile(r"\w+")
_SUFFIX = re.compile(r"\.\w+|/\w|\[|\{(?!,)")
_WORD_SIZES = {32, 64}

OperandKind = Literal["general register", "other register", "memory", "immediate"]


class FormOperand(NamedTuple):
    """An operand of a form. An unknown ``kind``, ``bits`` or ``types`` matches anything.

    types     for an ``other register``, the LLVM value types that it can hold: ``f64``,
              ``v4i32``, or ``scalable`` for any scalable vector
    suffix    the marks for lanes, an element or a mask, such as the ``.2s`` of ``v0.2s``
    notation  the vendor's name for the operand, such as ``r64``, if mddb/targets defines it;
              operands with a notation are compared by notation and suffix only
    """

    kind: OperandKind | None = None
    bits: int | None = None
    types: frozenset[str] = frozenset()
    suffix: tuple[str, ...] = ()
    notation: str | None = None

    def fits(self, other: "FormOperand") -> bool:
        """Whether the two can be the same operand.

        Two general registers fit whatever their sizes, unless one has 32 bits and the other 64.
        """
        if not (self.kind or self.notation) or not (other.kind or other.notation):
            return True
        if self.notation or other.notation:
            return (self.notation, self.suffix) == (other.notation, other.suffix)
        if self.kind != other.kind or self.suffix != other.suffix:
            return False
        if self.kind == "general register":
            return {self.bits, other.bits} != _WORD_SIZES
        return not (self.types and other.types and self.types.isdisjoint(other.types))


class Plainness(NamedTuple):
    """A sort key for a mnemonic's forms. The simplest form with integer operands sorts first.

    Each field is a penalty, and earlier fields weigh more. ``ties`` holds compiler-specific
    tie-breakers.
    """

    other_mode: bool = False  # the form exists only in 32-bit code, on a mainly 64-bit target
    other_mnemonic: bool = False  # the form prints `add.` although `add` was asked for
    sequence: bool = False  # the form prints several instructions
    special: int = 0  # a pseudo, an unspec, or an insn that does more than its assembly shows
    beyond_integers: bool = False
    lacked_by: int = 0  # how many CPUs lack it: NEON comes before SVE, and SSE before AVX-512
    special_case: int = 0  # for example, a shift by one, or x86's `mov` used as a load
    operand_weight: int = 0
    aliased: bool = False
    odd_type: int = 0
    ties: tuple[int, ...] = ()


class Form(NamedTuple):
    """One way to write an instruction.

    example     a line such as ``ldr x0, [x1, offset]``, with placeholders for non-register operands
    words       each register and placeholder in the example, with its description
    insn_types  the values of GCC's ``type`` attribute for which the insn prints this form; empty
                if it does so for every value
    target      the name of the instruction set
    """

    example: str
    plainness: Plainness = Plainness()
    words: tuple[tuple[str, FormOperand], ...] = ()
    att_syntax: bool = False
    insn_types: tuple[str, ...] = ()
    target: str = ""

    @property
    def mnemonic(self) -> str:
        return self.example.partition(" ")[0].rstrip(";")

    @property
    def is_sequence(self) -> bool:
        """Whether the form prints several instructions, so that its figures cover all of them."""
        return self.plainness.sequence

    @property
    def operands(self) -> tuple[FormOperand, ...]:
        """The operands in the order of the vendor's manual, which AT&T syntax reverses."""
        operands = _operands(self.example.partition(" ")[2], self.words, self.target)
        return operands[::-1] if self.att_syntax else operands


def operands_fit(ours: Sequence[FormOperand], theirs: Sequence[FormOperand]) -> bool:
    """Whether two forms can have the same operands."""
    return len(ours) == len(theirs) and all(map(FormOperand.fits, ours, theirs))


def operand_fields(line: str) -> list[str]:
    """The text of each operand of a line of assembly."""
    fields = (field.strip() for field in _COMMA.split(line.partition(" ")[2]))
    return [field for field in fields if field]


@cache
def _operands(
    text: str, words: tuple[tuple[str, FormOperand], ...], target: str
) -> tuple[FormOperand, ...]:
    by_word = {word[0]: each for name, each in words if (word := _WORD.search(name))}
    return tuple(_operand(field, by_word, target) for field in operand_fields(f" {text}"))


def _operand(field: str, by_word: dict[str, FormOperand], target: str) -> FormOperand:
    words = _WORD.findall(field)
    if _ADDRESS.search(field):
        return by_word["mem"] if "mem" in words and "mem" in by_word else FormOperand("memory")
    literal = FormOperand("immediate" if field.lstrip("#$-").isdigit() else None)
    operand = next((by_word[word] for word in words if word in by_word), literal)
    notation = _notation(target, words[0]) if words else None
    if notation or operand.kind in ("general register", "other register"):
        # Keep only three suffixes, so that a register list written out in full matches the same
        # list written as a range, as GCC prints it: {v0.4s - v3.4s}
        suffix = _SUFFIX.findall(field)
        return operand._replace(suffix=tuple(suffix[:3]), notation=notation)
    return operand


@cache
def _notation(target: str, word: str) -> str | None:
    from mddb.targets import target_named  # imported lazily, since it loads tomllib

    notations = target_named(target).forms.notations.items()
    return next((name for name, pattern in notations if re.fullmatch(pattern, word)), None)
