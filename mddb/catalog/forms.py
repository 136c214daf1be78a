"""A form: one way to write an instruction, in the same terms for GCC and for LLVM.

Forms are not stored. `mddb.decode.mnemonic_matches` works out those of a mnemonic when asked.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

# A comma that no bracket encloses.
_COMMA = re.compile(r",(?![^\[({]*[\])}])")
# An operand that is an address. `st(1)` is not one, but a register of the x87.
_ADDRESS = re.compile(r"^\[|\bmem\b|(?<!\bst)\(")
_WORD = re.compile(r"\w+")
_SUFFIX = re.compile(r"\.\w+|/\w|\[|\{(?!,)")
_WORD_SIZES = {32, 64}

OperandKind = Literal["general register", "other register", "memory", "immediate"]


class FormOperand(NamedTuple):
    """An operand of a form. What is None or empty is not known, and fits anything.

    ``types`` are what an ``other register`` can hold, as LLVM names value types: ``f64``,
    ``v4i32``, or ``scalable`` for any vector of unfixed length. ``suffix`` has the lanes, element
    or mask that make ``v0.2s`` another operand than ``d0``. ``notation`` is the manual's word
    for it, such as ``r64``, where the target's file has one; that then decides what it fits.
    """

    kind: OperandKind | None = None
    bits: int | None = None
    types: frozenset[str] = frozenset()
    suffix: tuple[str, ...] = ()
    notation: str | None = None

    def fits(self, other: "FormOperand") -> bool:
        """Whether the two can be the same operand. A byte may be held in a register of any size."""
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
    """Sorts the forms of a mnemonic, the plainest first: integer registers, and nothing else.

    Each field is a way to be less plain, and an earlier one counts for more. ``ties`` settles the
    rest, in each compiler's own terms.
    """

    other_mode: bool = False  # only 32-bit code has it, where 64-bit code is usual
    other_mnemonic: bool = False  # `add.` for `add`
    sequence: bool = False
    special: int = 0  # a pseudo, an unspec, or an insn that does more than it shows
    beyond_integers: bool = False
    lacked_by: int = 0  # how many CPUs lack it: NEON comes before SVE, and SSE before AVX-512
    special_case: int = 0  # as a shift by one is
    operand_weight: int = 0
    aliased: bool = False
    odd_type: int = 0
    ties: tuple[int, ...] = ()


class Form(NamedTuple):
    """One way to write an instruction.

    ``example`` is a line such as ``ldr x0, [x1, offset]``, where words stand for the operands that
    are not registers. ``words`` pairs the registers and words in it with what each is.
    ``insn_types`` are the enumerators of GCC's ``type``, if only some of them print this form.
    ``target`` is the name of the instruction set.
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
        """Whether it stands for several instructions, so that its figures are not those of one."""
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
    known = {word[0]: each for name, each in words if (word := _WORD.search(name))}
    return tuple(_operand(field, known, target) for field in operand_fields(f" {text}"))


def _operand(field: str, known: dict[str, FormOperand], target: str) -> FormOperand:
    words = _WORD.findall(field)
    if _ADDRESS.search(field):
        return known["mem"] if "mem" in words and "mem" in known else FormOperand("memory")
    literal = FormOperand("immediate" if field.lstrip("#$-").isdigit() else None)
    operand = next((known[word] for word in words if word in known), literal)
    notation = _notation(target, words[0]) if words else None
    if notation or operand.kind in ("general register", "other register"):
        # Keep only the first suffixes, since GCC writes a list of registers by its two ends.
        suffix = _SUFFIX.findall(field)
        return operand._replace(suffix=tuple(suffix[:3]), notation=notation)
    return operand


@cache
def _notation(target: str, word: str) -> str | None:
    from mddb.targets import target_named  # a lookup by name needs no TOML

    notations = target_named(target).forms.notations.items()
    return next((name for name, pattern in notations if re.fullmatch(pattern, word)), None)
