"""Records read from a GCC port's C: its scheduler hooks, and the data for decoding assembly."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from mddb.description.place import Place, SourceFile

FunctionPurpose = Literal[
    "guard",
    "adjust_cost",
    "issue_rate",
    "variable_issue",
    "reorder",
    "fusion",
    "asserts_reservation",
    "default_issue_rate",
]
# The keys in `PortCode.definitions` of the target hooks that mddb runs.
ADJUST_COST = "TARGET_SCHED_ADJUST_COST"
FUSION = "TARGET_SCHED_MACRO_FUSION_P"
FUSION_PAIR = "TARGET_SCHED_MACRO_FUSION_PAIR_P"
FIXED_FLAGS = "TARGET_FIXED_CONDITION_CODE_REGS"
# The key in `PortCode.definitions` for the list of all identifiers in the hooks' C.
HOOK_NAMES = "hook names"
# GCC's own variables for some registers, and the macros that give their numbers.
SHARED_REGISTERS = {
    "stack_pointer_rtx": "STACK_POINTER_REGNUM",
    "frame_pointer_rtx": "FRAME_POINTER_REGNUM",
    "hard_frame_pointer_rtx": "HARD_FRAME_POINTER_REGNUM",
}
# Used in place of a CPU name when an issue rate or a tuning applies to the whole port.
EVERY_CPU = "*"


class CFunction(NamedTuple):
    """A C function that is a scheduler hook or a bypass guard. A guard has its source in ``text``.

    For two values of ``purpose``, the record is one line rather than a function.
    ``asserts_reservation`` is an assertion that an insn has a reservation. ``default_issue_rate``
    is the issue-rate hook's ``default:`` return.
    """

    name: str
    purpose: FunctionPurpose
    place: Place
    comment: str | None = None
    text: str | None = None


class IssueRate(NamedTuple):
    """The value of ``TARGET_SCHED_ISSUE_RATE`` after register allocation, and its source line."""

    cpu: str
    rate: int
    place: Place


class CEnumerator(NamedTuple):
    """A member of the C enum that an attribute such as ``tune`` is cast from."""

    attribute: str
    name: str
    place: Place


# In a template, text that C code computes and mddb cannot predict.
UNKNOWN_TEXT = "%''"
# Marks an operand printed inside a mnemonic. The operand itself moves to the end of the list:
# ``sh%2add %0,%1`` is stored as ``sh#add %0,%1,%2``.
LAST_OPERAND = "#"
# Marks where a mnemonic has the condition code of a predicated insn.
ANY_CONDITION = "?"


class Template(NamedTuple):
    """One possible output of an alternative.

    mnemonic  None if C code computes it and mddb cannot predict the result
    dialect   the assembler dialect, or None if all dialects agree
    operands  the text after the mnemonic, with codes such as ``%w0``. ``%'w0`` is text computed
              from operand 0, and `UNKNOWN_TEXT` is any other computed text.
    rest      any further instructions, one per line, with the same codes
    implies   a JSON object of the conditions under which this output is printed. A key is an
              operand number or ``type``. An operand's value is its required integer, its list of
              RTL codes, or an object with its ``kinds``. The value of ``type`` lists the allowed
              enumerators of the type attribute.
    """

    mnemonic: str | None
    dialect: int | None = None
    operands: str = ""
    rest: str | None = None
    implies: str | None = None
    alternative_id: int = 0


class AlternativeOutput(NamedTuple):
    """All the possible outputs of an alternative."""

    mnemonics: tuple[str, ...] = ()
    templates: tuple[Template, ...] = ()


class RegisterName(NamedTuple):
    """An assembler name for ``count`` consecutive hard registers, starting at ``number``."""

    name: str
    number: int
    count: int = 1  # type: ignore[assignment]  # hides tuple.count


class PortCode(NamedTuple):
    """The data from a port's C for printing and decoding its insns, and for running its hooks.

    outputs      one entry for each alternative, in order
    allowed      for each constraint string, the mask of the hard registers that it allows
    definitions  C that `mddb.port_c` can run, by name
    patterns     (instruction, pattern) pairs, as indexes into the `Description`'s lists
    files        the C files from which any of this was read
    """

    outputs: Sequence[AlternativeOutput]
    registers: Sequence[RegisterName]
    allowed: Mapping[str, int]
    definitions: Mapping[str, Any]
    patterns: Sequence[tuple[int, int]]
    files: Sequence[SourceFile]


def constraint_test(text: str) -> str:
    """The key in `PortCode.definitions` for the test of one alternative's constraint."""
    return f"constraint {text}"


def source_of(function: str) -> str:
    """The key in `PortCode.definitions` for a function's first line number and source text."""
    return f"source {function}"


def condition_test(text: str) -> str:
    """The key in `PortCode.definitions` for an insn's C condition."""
    return f"condition {text}"


def tuning_of(cpu: str) -> str:
    """The key in `PortCode.definitions` for the globals that a CPU's tuning sets."""
    return f"tuning {cpu}"
