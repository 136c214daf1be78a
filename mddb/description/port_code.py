"""What a GCC port's C adds to its description: scheduler hooks, and what decoding takes."""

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
# The target hooks that are run, by their names among a port's definitions.
ADJUST_COST = "TARGET_SCHED_ADJUST_COST"
FUSION = "TARGET_SCHED_MACRO_FUSION_P"
FUSION_PAIR = "TARGET_SCHED_MACRO_FUSION_PAIR_P"
FIXED_FLAGS = "TARGET_FIXED_CONDITION_CODE_REGS"
# The definition that lists every name in the C of a port's hooks.
HOOK_NAMES = "hook names"
# GCC's own variables for some registers, and the macros that give their numbers.
SHARED_REGISTERS = {
    "stack_pointer_rtx": "STACK_POINTER_REGNUM",
    "frame_pointer_rtx": "FRAME_POINTER_REGNUM",
    "hard_frame_pointer_rtx": "HARD_FRAME_POINTER_REGNUM",
}
# Stands for the CPU in an issue rate that holds for the whole port.
EVERY_CPU = "*"


class CFunction(NamedTuple):
    """A bypass guard, with its whole ``text``, or a function that is a scheduler hook of a port.

    The purpose ``asserts_reservation`` marks the line where a hook asserts that an insn has one,
    and ``default_issue_rate`` the ``return`` under the ``default:`` of the issue rate's hook.
    """

    name: str
    purpose: FunctionPurpose
    place: Place
    comment: str | None = None
    text: str | None = None


class IssueRate(NamedTuple):
    """What ``TARGET_SCHED_ISSUE_RATE`` returns after register allocation, and where that stands."""

    cpu: str
    rate: int
    place: Place


class CEnumerator(NamedTuple):
    """A member of the C enum that an attribute such as ``tune`` is cast from."""

    attribute: str
    name: str
    place: Place


UNKNOWN_TEXT = "%''"
# An operand inside a mnemonic is moved to the end: ``sh%2add %0,%1`` is ``sh#add %0,%1,%2``.
LAST_OPERAND = "#"
# In a mnemonic, any condition that predicates the insn.
ANY_CONDITION = "?"


class Template(NamedTuple):
    """One thing that an alternative can print. No ``mnemonic`` means that C code hides it.

    ``operands`` follow the mnemonic, and ``rest`` holds any further instructions, one a line. Both
    keep codes such as ``%w0``; ``%'w0`` prints something computed from operand 0, and
    `UNKNOWN_TEXT` anything else. ``dialect`` is None if all dialects agree. ``implies`` is JSON:
    by operand, the integer, the RTL codes or the ``kinds`` for which this is printed; and under
    ``type``, the enumerators of that attribute, if it is printed for only some.
    """

    mnemonic: str | None
    dialect: int | None = None
    operands: str = ""
    rest: str | None = None
    implies: str | None = None
    alternative_id: int = 0


class AlternativeOutput(NamedTuple):
    """All that an alternative can print."""

    mnemonics: tuple[str, ...] = ()
    templates: tuple[Template, ...] = ()


class RegisterName(NamedTuple):
    """A name for ``count`` hard registers from ``number`` on."""

    name: str
    number: int
    count: int = 1  # type: ignore[assignment]  # hides tuple.count


class PortCode(NamedTuple):
    """What a port's C says about printing and decoding its insns.

    ``allowed`` has a bit for each register that the text of a constraint allows. ``definitions`` is
    C that `mddb.port_c` can run, by name. ``patterns`` pairs the positions of instructions and of
    their patterns in the description. ``outputs`` has an entry for each alternative, in order.
    ``files`` are the C files that gave an answer.
    """

    outputs: Sequence[AlternativeOutput]
    registers: Sequence[RegisterName]
    allowed: Mapping[str, int]
    definitions: Mapping[str, Any]
    patterns: Sequence[tuple[int, int]]
    files: Sequence[SourceFile]


def constraint_test(text: str) -> str:
    """The name among the definitions for one alternative's constraint."""
    return f"constraint {text}"


def source_of(function: str) -> str:
    """The name among the definitions for the first line's number and the text of a function."""
    return f"source {function}"


def condition_test(text: str) -> str:
    """The name among the definitions for an insn's condition."""
    return f"condition {text}"


def tuning_of(cpu: str) -> str:
    """The name among the definitions for the globals that a CPU's tuning sets."""
    return f"tuning {cpu}"
