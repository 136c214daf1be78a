"""Facts about each target that its compiler's description does not state.

Each target has a TOML file in this folder, with a table for each field of `Target`. Targets with
very few facts share ``others.toml``, and most ports need no entry. A "pattern" in this module is
always a regular expression.
"""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from mddb.description.assembly import Flow

# A target is named after its LLVM folder, in lower case. This maps other names to that name.
_OTHER_NAMES = {"i386": "x86", "rs6000": "powerpc", "ppc": "powerpc", "s390": "systemz"}


class LineSyntax(NamedTuple):
    """How the assembler splits a line.

    comment    the strings that start a comment (ASM_COMMENT_START; MCAsmInfo::CommentString)
    separator  the statement separator (IS_ASM_LOGICAL_LINE_SEPARATOR; SeparatorString)
    prefixes   words that belong to the next instruction, even across a separator or a line
    delayed    a pattern for mnemonics that have a delay slot
    branches   a pattern for mnemonics whose operand can be a code address; a disassembler's
               ``<symbol>`` after any other mnemonic is ignored
    padding    a pattern for the no-ops that pad code
    intel      a pattern for a register in Intel syntax; if set, the default syntax is AT&T's
    thumb      the directive that selects Thumb code, which a disassembler shows in halfwords
    packets    whether braces group instructions that issue together
    """

    comment: Sequence[str] = ("#",)
    separator: str = ";"
    prefixes: Sequence[str] = ()
    delayed: str | None = None
    branches: str = ".*"
    padding: str = r"\bnop"
    intel: str | None = None
    thumb: str | None = None
    packets: bool = False

    def with_semicolon_comments(self) -> "LineSyntax":
        """The syntax with ``;`` for comments, as in Apple's arm64 assembler and Intel's manuals."""
        return self._replace(comment=(*self.comment, ";"), separator="")

    def has_delay_slot(self, mnemonic: str) -> bool:
        return bool(self.delayed and re.fullmatch(self.delayed, mnemonic))


class GccPrinting(NamedTuple):
    """The assembly that a port prints, where mddb cannot work that out from the port's C.

    dialects   the values of ASSEMBLER_DIALECT, in order
    codes      the texts that each %-code can print; N is replaced by the operand's number
    predicate  the %-code that prints the condition of a `cond_exec`
    functions  the texts that each C function can print; %N is the function's argument N
    templates  the templates that each C function can return; $N is the text of its argument N
    given      the values to assume for globals and function calls in the printing code
    names      the array of register names, if REGISTER_NAMES only points into that array
    classes    the register class of each constraint whose class is set at run time
    """

    dialects: Sequence[str] = ()
    codes: Mapping[str, Sequence[str]] = {}
    predicate: str | None = None
    functions: Mapping[str, Sequence[str]] = {}
    templates: Mapping[str, Sequence[str]] = {}
    given: Mapping[str, int] = {}
    names: str | None = None
    classes: Mapping[str, str] = {}


class GccTuneTable(NamedTuple):
    """A list of ``-mtune`` names in a port's files. Where two rows have one name, the first wins.

    files    paths from the port's folder; the first that exists is read
    macro    the macro that each row calls, or
    array    the C array that holds the rows
    columns  the names of a row's fields, in order
    row      for a table that is not C: a pattern whose groups name a row's fields
    details  more patterns with named groups, searched for within the text that `row` matched
    sets     the C expression that option handling assigns to each variable; {column} is a field
    skip     a flag that marks a row as not for -mtune
    last     the name of the last row that -mtune accepts

    mddb recognises these names for a row's fields:

    name     the -mtune name
    aliases  more names for it
    value    the tuning attribute's value, in any letter case; by default, the name as an identifier
    like     the name of another row, whose value applies instead
    arch     the architecture that the CPU has
    flags    the features that it has
    """

    files: Sequence[str]
    macro: str | None = None
    array: str | None = None
    columns: Sequence[str] = ()
    row: str = ""
    details: Sequence[str] = ()
    sets: Mapping[str, str] = {}
    skip: str | None = None
    last: str | None = None


class GccTunes(NamedTuple):
    """The tables of a port's ``-mtune`` names, and the attribute that ``-mtune`` sets.

    attribute  the attribute's name; if None, all the names are aliases of the port's only CPU
    prefix     a pattern for the prefix of the attribute's values in C, such as ``PROCESSOR_``
    test       if reservations test the CPU in C instead of by an attribute, that test; mddb then
               defines the attribute from it
    """

    tables: Sequence[GccTuneTable] = ()
    attribute: str | None = None
    prefix: str = ""
    test: str | None = None


class GccTuningFlags(NamedTuple):
    """The list of a port's tuning flags.

    file   the file that lists them
    macro  the macro that the file calls for each flag, with its name and a mask of CPUs
    test   a C expression for whether a flag is set, in which ``{}`` is replaced by that mask
    """

    file: str
    macro: str
    test: str


class GccTuning(NamedTuple):
    """The globals that a port's option handling sets, besides those in `GccTuneTable.sets`.

    shown     the structs and arrays of flags that `query tuning` lists
    sets      the C expression for each further variable, assuming default options
    cpus      each CPU's variables, for a port that has no table of them
    assigned  variables whose value mddb finds in the port's C: in a `switch` that assigns them, or
              else in their first assignment
    flags     the arrays of tuning flags, by name
    """

    shown: Sequence[str] = ()
    sets: Mapping[str, str] = {}
    cpus: Mapping[str, Mapping[str, str]] = {}
    assigned: Sequence[str] = ()
    flags: Mapping[str, GccTuningFlags] = {}


class GccSyntax(NamedTuple):
    """The facts needed to match a line of assembly to a port's output templates.

    Patterns are matched against a normalised line: in lower case, with decimal numbers, without `%`
    and `#`, and with no blanks around punctuation. A "letter" is an operand modifier, such as the
    `w` in `%w0`.

    zero         a pattern for registers that always hold 0
    unwritten    a name that GCC gives a register, but that never means the register in assembly.
                 In Arm assembly, `cc` is a condition code and not the flags register.
    aliases      more register names, as pairs of a pattern and the port's name for the register
    pointers     a pattern for address registers that GCC does not model, such as `rip`
    low          the marker for the low part of a symbol, which makes an address a `lo_sum`
    letters      for each letter, a pattern for the register names that it prints
    bits         for each letter that prints the number of a condition bit, a format for the name
                 of the 4-bit register that holds the bit: with `cr{}`, bit 9 is in `cr2`
    masked       a pattern for mnemonics, such as shifts, whose constant the port's C masks before
                 printing it; the printed number is taken to be the operand itself
    sizes        the default letter for an operand, by the size of its mode in bytes
    widths       the size in bytes of each register, where a wider value takes several registers
    implicit     the registers to assume for an operand that the template does not print, each with
                 a count of hard registers: on MIPS, `hi = 2` means the pair hi and lo
    immediate    the prefix of a constant in the first dialect; the second dialect is then Intel's
    memory       the text for a memory operand in an example
    bare         whether an address can be written as two operands without brackets
    writeback    mnemonics that update their address register
    stepped      a pattern that finds a register which the line increments, such as `r0!`
    stack        mnemonics that update the stack pointer without naming it
    clobbers     the registers that some mnemonics write, even if an insn's RTL omits the write
    macros       operand predicates that make the assembler expand the line as a macro
    suffixes     size suffixes that GCC adds to some mnemonics, and that people usually omit
    unscheduled  mnemonics that GCC emits during final output, and that are not insns
    flags        the values of the port's macros under each directive; "" gives the defaults
    respellings  (pattern, replacement) pairs that turn other tools' spellings into GCC's
    """

    zero: str | None = None
    unwritten: str | None = None
    aliases: Sequence[Sequence[str]] = ()
    pointers: str | None = None
    low: str | None = None
    letters: Mapping[str, str] = {}
    bits: Mapping[str, str] = {}
    masked: str | None = None
    sizes: Mapping[str, str] = {}
    widths: Mapping[str, int] = {}
    implicit: Mapping[str, int] = {}
    immediate: str = ""
    memory: str = "(mem)"
    bare: bool = False
    writeback: str | None = None
    stepped: str | None = None
    stack: str | None = None
    clobbers: Mapping[str, Sequence[str]] = {}
    macros: Sequence[str] = ()
    suffixes: Mapping[str, Sequence[str]] = {}
    unscheduled: str | None = None
    flags: Mapping[str, Mapping[str, int]] = {}
    respellings: Sequence[Sequence[str]] = ()


class LlvmPrinting(NamedTuple):
    """The behaviour of a target's printer and assembler that is in C++, not in TableGen records.

    suffixes   for each PrintMethod used inside a mnemonic, the texts that it can print
    infixes    the conditions that can be printed inside a mnemonic, as `lt` turns `cmpps` into
               `cmpltps`. Each key is a pattern with two groups, and the condition goes between.
    aliases    for a pattern of instruction names, the mnemonics or assembly strings that the parser
               turns into those instructions; a bare mnemonic takes the operands of its asm pseudo
    lists      for a pattern of operand type names, how that list of registers is printed
    sizes      the word that Intel syntax prints before a memory operand, by its size in bits
    encodings  for each encoding field, such as OpEnc, the values that imply an ISA extension. Each
               value maps to a list of features, and a CPU needs any one of them. The list is empty
               if they are not known. Used only for instructions whose Predicates name no feature.
    """

    suffixes: Mapping[str, str] = {}
    infixes: Mapping[str, str] = {}
    aliases: Mapping[str, Sequence[str]] = {}
    lists: Mapping[str, str] = {}
    sizes: Mapping[str, str] = {}
    encodings: Mapping[str, Mapping[str, Sequence[str]]] = {}


class McChoice(NamedTuple):
    """One option in a list of llvm-mc command lines or directives, and the rules that select it.

    The rules are tried in the order below, each on all the options. If none applies, the first
    option is used.

    use         the arguments or the directive to use
    directive   a pattern for the latest relevant directive in the input
    text        a pattern that is found in some line of the input
    has, lacks  the CPU has any of the features in ``has``, or none of those in ``lacks``
    default     true for the option to use if no other rule applies
    """

    use: str
    directive: str | None = None
    text: str | None = None
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    default: bool = False


class McRewrite(NamedTuple):
    """A substitution that turns other tools' output into syntax that llvm-mc accepts.

    It is skipped for lines that match ``unless``. In TOML it is written as a list.
    """

    pattern: str
    replacement: str
    unless: str | None = None


class LlvmMc(NamedTuple):
    """How llvm-mc is run. Without ``setups``, the target's name is used as the triple.

    setups    alternative arguments for llvm-mc; {cpu} and {features} are filled in from the CPU.
              One setup is chosen for the file, and the others are tried on lines that it rejects.
              They enable more features than the CPU has, since availability is checked separately.
    settings  named sets of alternative directives; one from each set is chosen for every line
    preamble  directives to put before the input
    fillers   helper instructions that may be assembled along with a line, and are then ignored
    flow      [kind of control flow, pattern] pairs, matched against llvm-mc's printed line, for
              instructions whose flags do not show their control flow
    """

    setups: Sequence[McChoice] = ()
    settings: Mapping[str, Sequence[McChoice]] = {}
    preamble: Sequence[str] = ()
    rewrites: Sequence[McRewrite] = ()
    fillers: Sequence[str] = ()
    flow: Sequence[tuple[Flow, str]] = ()


class FormWords(NamedTuple):
    """The vocabulary that vendors' manuals and timing tables use for operands and instructions.

    notations  the manual's names for operands (`r64`), each with a pattern for such a register
    kinds      other words that tables use for operands, each with the notations that it allows
    prefix     a prefix that tables omit from mnemonics, such as the `v` of AVX
    condition  the condition code to substitute for the `cc` in a table's CMOVcc
    wide       a suffix that some GCC templates print only in 64-bit code, such as the `w` of `divw`
    shifts     patterns for the group headings of an optimisation guide, each with sample shifts in
               LLVM's encoding; the first pattern that matches is used
    groups     rules for choosing the assembly examples that a guide's group heading refers to.
               There is one map for each property, such as size or addressing. A key is a pattern
               for a heading, and its value is a pattern for the examples. The key "" gives the
               preferred examples when no other key matches.
    """

    notations: Mapping[str, str] = {}
    kinds: Mapping[str, Sequence[str]] = {}
    prefix: str = ""
    condition: str = ""
    wide: str = ""
    shifts: Mapping[str, Sequence[int]] = {}
    groups: Mapping[str, Mapping[str, str]] = {}


class StackRule(NamedTuple):
    """An instruction's effects on a register stack, such as the x87's. In TOML it is a list.

    The fields apply in order. ``reads``, ``writes`` and ``swaps`` are strings of stack slots. A
    slot is a digit (its depth from the top) or an operand's letter. The top is exchanged with the
    slot in ``swaps``.
    """

    reads: str
    pushes: int = 0
    writes: str = ""
    pops: int = 0
    swaps: str = ""


class LineEffects(NamedTuple):
    """The facts needed to track addresses and dependences through lines of assembly.

    Memory dependences are tracked only on a target that has ``results``.

    A *shape* is a mnemonic followed by a letter for each operand, as in `add abc`. On x86 the
    operands are in AT&T order. A shift counts as part of the operand before it, and a post-index as
    part of the address.

    rewrites        substitutions applied to a line, once `#` and blanks after commas are removed
    sizes           for a pattern of a line's start, the bytes that the line loads or stores (0 if
                    uncertain); used where the description does not give the size
    results         for each shape, its effect as a Python assignment (`a = b + c`), or "" for no
                    change; any other line writes an unknown value
    views           a pattern for names of the same register; its groups give the common name
    narrow          a pattern for registers that are too narrow for `results` to be valid
    returned        a pattern for registers in which a call may return a value
    stack_steps     the bytes that a push or pop adds to the stack pointer, at no latency; the stack
                    slot is treated as the line's last operand
    register_stack  the `StackRule` for each shape; only stack registers count as operands here
    flags           the names of the flags register, if instructions can write just part of it
    flags_written   for each mnemonic, a letter for each part of that register that it writes
    flags_read      for each mnemonic, a letter for each part that it reads
    """

    rewrites: Sequence[Sequence[str]] = ()
    sizes: Mapping[str, int] = {}
    results: Mapping[str, str] = {}
    views: str | None = None
    narrow: str | None = None
    returned: str | None = None
    stack_steps: Mapping[str, int] = {}
    register_stack: Mapping[str, StackRule] = {}
    flags: Sequence[str] = ()
    flags_written: Mapping[str, str] = {}
    flags_read: Mapping[str, str] = {}


class Cores(NamedTuple):
    """Patterns for the names of GCC's in-order CPUs and out-of-order CPUs.

    The patterns agree with LLVM's model of the CPU, or with a comment in GCC's description, where
    either exists. ``hooks`` maps a scheduler hook's function name to a pattern for the only CPUs
    that the hook affects.
    """

    in_order: str = ""
    out_of_order: str = ""
    hooks: Mapping[str, str] = {}

    def is_out_of_order(self, cpu: str) -> bool | None:
        if re.fullmatch(self.in_order, cpu):
            return False
        return True if re.fullmatch(self.out_of_order, cpu) else None


class Target(NamedTuple):
    """An instruction set. GCC and LLVM may each have a back end for it.

    ``llvm_opcodes`` has a pattern for each group of opcodes that LLVM's C++ scheduling code treats
    specially.
    """

    name: str
    lines: LineSyntax = LineSyntax()
    forms: FormWords = FormWords()
    gcc_tunes: GccTunes = GccTunes()
    gcc_tuning: GccTuning = GccTuning()
    gcc_printing: GccPrinting = GccPrinting()
    gcc_syntax: GccSyntax = GccSyntax()
    llvm_printing: LlvmPrinting = LlvmPrinting()
    llvm_mc: LlvmMc = LlvmMc()
    llvm_opcodes: Mapping[str, str] = {}
    effects: LineEffects = LineEffects()
    cores: Cores = Cores()

    @property
    def has_facts(self) -> bool:
        return self != Target(self.name)


@cache
def target_named(name: str) -> Target:
    """The target of a GCC port, or of an LLVM folder, namespace or Target record."""
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    table = _file(name) if name in _own_files() else _file("others").get(name, {})
    target: Target = _typed(Target, {"name": name, **table})
    return target


@cache
def _own_files() -> set[str]:
    names = os.listdir(os.path.dirname(__file__))
    return {name.removesuffix(".toml") for name in names if name.endswith(".toml")} - {"others"}


@cache
def _file(stem: str) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), f"{stem}.toml"), "rb") as file:
        return tomllib.load(file)


def _typed(kind: Any, value: Any) -> Any:
    """Convert a TOML value to the type ``kind``, building named tuples and tuples recursively."""
    if hasattr(kind, "_fields"):
        fields = value.items() if type(value) is dict else zip(kind._fields, value, strict=False)
        return kind(**{name: _typed(kind.__annotations__[name], each) for name, each in fields})
    if get_origin(kind) is Sequence:
        return tuple(_typed(get_args(kind)[0], each) for each in value)
    if get_origin(kind) is Mapping:
        return {key: _typed(get_args(kind)[1], each) for key, each in value.items()}
    return value
