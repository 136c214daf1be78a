"""What is particular to a target, where its description does not say it.

Each target has one file here, with a table for each field of `Target`. Those that need only a line
share ``others.toml``, and most ports need nothing. Patterns are regular expressions.
"""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from mddb.description.assembly import Flow

# A target's name is LLVM's folder, in lower case. These are the other names that the compilers use.
_OTHER_NAMES = {"i386": "x86", "rs6000": "powerpc", "ppc": "powerpc", "s390": "systemz"}


class LineSyntax(NamedTuple):
    """How the assembler splits a line.

    comment    starts a comment (ASM_COMMENT_START; MCAsmInfo::CommentString)
    separator  parts two statements on a line (IS_ASM_LOGICAL_LINE_SEPARATOR; SeparatorString)
    prefixes   words that belong to the next instruction, even across a separator or a line
    delayed    mnemonics that have a delay slot
    branches   mnemonics that can take an address, where a disassembler marks other numbers too
    padding    lines that do nothing, and fill a gap in the code
    intel      a register as Intel syntax writes it; the target's first syntax is then AT&T's
    thumb      the directive for code that a disassembler shows in halfwords
    packets    braces join instructions that issue together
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
    """What a port prints, where the reader cannot work that out from its C.

    dialects   the values of ASSEMBLER_DIALECT, in order
    codes      what a %-code prints, where print_operand does not tell; N is the operand's number
    predicate  the %-code that prints the condition of a `cond_exec`
    functions  what a function prints, where its paths are too many; %N is its argument N
    templates  what a function returns, where that is too hard; $N is the text of its argument N
    given      values of globals and of calls to assume while the port prints
    names      an array of register names, if REGISTER_NAMES only points into it
    classes    the register classes behind constraints that are set at run time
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
    details  more patterns, searched for within such a row
    sets     the variables that the port's option handling fills from the row, as C
    skip     a flag that marks a row as not for -mtune
    last     the name of the last row that -mtune accepts

    These fields of a row have a meaning:

    name     the -mtune name
    aliases  more names for it
    value    the attribute's value, in any letter case; without it, the name as an identifier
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
    """Where a port lists its ``-mtune`` names, and the ``attribute`` whose value they choose.

    ``prefix`` is a pattern for what its C puts before a value. With no attribute, the names are
    aliases of the port's one CPU. If its reservations use a C ``test`` for a row's value in place
    of the attribute, mddb declares the attribute by that test.
    """

    tables: Sequence[GccTuneTable] = ()
    attribute: str | None = None
    prefix: str = ""
    test: str | None = None


class GccTuningFlags(NamedTuple):
    """Where a port lists tuning flags: a ``file`` that calls ``macro`` with each name and its CPUs.

    ``test`` is C for whether the flag is set, with ``{}`` for those CPUs.
    """

    file: str
    macro: str
    test: str


class GccTuning(NamedTuple):
    """The globals that a port sets while it handles options, beyond those that a row ``sets``.

    shown     the structs and arrays of flags that `query tuning` lists
    sets      more variables, as C, with options at their defaults
    cpus      by CPU, variables of a port that has no table of them
    assigned  variables whose `switch`, or else whose first assignment, is read from the port
    flags     by name, the arrays of flags
    """

    shown: Sequence[str] = ()
    sets: Mapping[str, str] = {}
    cpus: Mapping[str, Mapping[str, str]] = {}
    assigned: Sequence[str] = ()
    flags: Mapping[str, GccTuningFlags] = {}


class GccSyntax(NamedTuple):
    """What it takes to match a line of assembly to a port's templates.

    Patterns see a line in lower case, with numbers in decimal, without `%` and `#`, and with no
    blanks around punctuation.

    zero         registers that always hold 0
    unwritten    a register that only GCC names, so that the word means something else
    aliases      further names of registers: a pattern, and the port's name for what it matches
    pointers     registers in addresses that GCC does not count as registers
    low          what marks the low part of a symbol in an address, which is then a `lo_sum`
    letters      the names that a register has when printed with an operand letter
    bits         letters that print the number of a bit in registers of four, and their names
    masked       mnemonics whose constant is only masked before it is printed, as a shift count is
    sizes        the letter that an operand without one gets, by the size of its mode
    widths       the bytes that a register holds, where a wider value takes several
    implicit     the register, and how many, that an operand is if the template does not print it
    immediate    what marks a constant in the first dialect; the second dialect is Intel's
    memory       how an example shows a memory operand
    bare         an address can be two operands without brackets
    writeback    mnemonics that update the register of their address
    stepped      a register that the line updates, where no operand shows that
    stack        mnemonics that update the stack pointer without naming it
    clobbers     registers that some mnemonics write, though not each of their patterns says so
    macros       predicates of operands with which the assembler expands the line
    suffixes     sizes that GCC adds to some mnemonics, and that people leave out
    unscheduled  mnemonics that GCC adds while it prints, and that are no insns
    flags        values of the port's macros under an assembler directive; those of "" come first
    respellings  how GCC writes what assemblers and disassemblers write otherwise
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
    """What a target's printer and assembler do in C++, where no record shows it.

    suffixes   what an operand inside a mnemonic can print, by its PrintMethod
    infixes    conditions that the printer puts between the two groups of a pattern
    aliases    the mnemonics or assembly strings that the parser turns into the instructions which
               a pattern matches; a bare mnemonic takes the operands of its asm pseudo
    lists      how a list of registers is printed, by a pattern for the name of its operand type
    sizes      what the second syntax prints before a memory operand, by its bits
    encodings  values of fields that only an extension has, each with the features of which it needs
               one, if known; they count for an instruction whose Predicates name no feature
    """

    suffixes: Mapping[str, str] = {}
    infixes: Mapping[str, str] = {}
    aliases: Mapping[str, Sequence[str]] = {}
    lists: Mapping[str, str] = {}
    sizes: Mapping[str, str] = {}
    encodings: Mapping[str, Mapping[str, Sequence[str]]] = {}


class McChoice(NamedTuple):
    """Arguments or a directive to ``use``. Of rivals, the first field that fits any one decides:

    directive  a pattern for the latest directive in force
    text       a pattern that is found in some line of the file
    has        the CPU has one of these features; or `lacks`, it has none of them
    default    true; without one, the first choice
    """

    use: str
    directive: str | None = None
    text: str | None = None
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    default: bool = False


class McRewrite(NamedTuple):
    """Respells what other tools print and llvm-mc does not take. It is written as a list."""

    pattern: str
    replacement: str
    unless: str | None = None


class LlvmMc(NamedTuple):
    """How llvm-mc is run. Without ``setups``, the target's name is the triple.

    setups    llvm-mc's arguments, in which {cpu} and {features} are the CPU's. One is chosen for
              the file, and the others are tried on what it rejects. They allow more than the CPU
              has, since that is a question of its own.
    settings  each is a choice among directives, made for every line
    preamble  directives that come first
    fillers   instructions that may come with a line and are not what it stands for
    flow      [flow, pattern] on the line as llvm-mc prints it, where its flags do not tell
    """

    setups: Sequence[McChoice] = ()
    settings: Mapping[str, Sequence[McChoice]] = {}
    preamble: Sequence[str] = ()
    rewrites: Sequence[McRewrite] = ()
    fillers: Sequence[str] = ()
    flow: Sequence[tuple[Flow, str]] = ()


class FormWords(NamedTuple):
    """How the vendor's manual and tables of timings speak of a mnemonic's forms.

    notations  what the manual calls an operand, and a pattern for its first word in an example
    kinds      other words that tables have for operands, and the notations that each allows
    prefix     what tables leave off a mnemonic where the operands call for it
    condition  a condition code, to stand for the cc of a table's CMOVcc
    wide       what one of GCC's templates adds to its mnemonic in 64-bit code, and only there
    shifts     a guide's words, and shifts that they cover, as LLVM encodes them; the first to fit
    groups     for each way in which forms differ: a guide's words, and a pattern for the examples
               that they mean. The pattern under "" is preferred if a group has none of the words.
    """

    notations: Mapping[str, str] = {}
    kinds: Mapping[str, Sequence[str]] = {}
    prefix: str = ""
    condition: str = ""
    wide: str = ""
    shifts: Mapping[str, Sequence[int]] = {}
    groups: Mapping[str, Mapping[str, str]] = {}


class StackRule(NamedTuple):
    """What a line does to a stack of registers, in this order. It is written as a list.

    A slot is a digit, counted from the top, or an operand's letter. The top ``swaps`` with a slot.
    """

    reads: str
    pushes: int = 0
    writes: str = ""
    pops: int = 0
    swaps: str = ""


class LineEffects(NamedTuple):
    """What it takes to follow addresses. Memory is only followed on a target that has ``results``.

    A *shape* is a mnemonic, and then `ab` if it has two operands, `abc` if three, in AT&T's order
    on x86. A shift is part of the operand before it, and a post-index is part of the address.

    rewrites        respell a line, which has no `#` and no blank after a comma
    sizes           the bytes that a line loads or stores, where the description does not tell, by
                    a pattern for its start; 0 if they are not certain
    results         by shape, a Python assignment among the operands, or "" if nothing changes;
                    what any other line writes is not known
    views           names of one register, which its groups give a common name
    narrow          registers that are too short for `results` to hold
    returned        registers in which a call may return a value
    stack_steps     what a push or a pop adds to the stack pointer, which costs nothing; the slot
                    is its last operand
    register_stack  by shape, which counts only the stack's registers
    flags           names of the flags register, if lines write only some of its flags
    flags_written   by mnemonic, a letter for each part of that register that a line writes
    flags_read      likewise, the parts that a line reads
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
    """Patterns for the names of GCC's CPUs that issue in order, and of those that do not.

    Where LLVM has a model of the CPU, or GCC's description has a comment, the lists agree with it.
    ``hooks`` has the only CPUs on which a scheduler hook acts, by the name of its function.
    """

    in_order: str = ""
    out_of_order: str = ""
    hooks: Mapping[str, str] = {}

    def is_out_of_order(self, cpu: str) -> bool | None:
        if re.fullmatch(self.in_order, cpu):
            return False
        return True if re.fullmatch(self.out_of_order, cpu) else None


class Target(NamedTuple):
    """An instruction set, which both compilers may have a back end for.

    ``llvm_opcodes`` has a pattern for each group of opcodes that the scheduler's C++ lists.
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
    """A TOML value as the records and tuples that its annotation asks for."""
    if hasattr(kind, "_fields"):
        fields = value.items() if type(value) is dict else zip(kind._fields, value, strict=False)
        return kind(**{name: _typed(kind.__annotations__[name], each) for name, each in fields})
    if get_origin(kind) is Sequence:
        return tuple(_typed(get_args(kind)[0], each) for each in value)
    if get_origin(kind) is Mapping:
        return {key: _typed(get_args(kind)[1], each) for key, each in value.items()}
    return value
