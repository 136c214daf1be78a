"""Maps mnemonics and lines of assembly to instructions, with one interface for GCC and LLVM."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION, Match, instruction_matches
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.cases import Facts
from mddb.description.assembly import AsmLine, Flow
from mddb.names import counted
from mddb.timing.model import SOLE_OPERAND, Through


class Access(NamedTuple):
    """A register that a line reads or writes. Two registers overlap if their ``units`` do."""

    name: str
    units: frozenset[Hashable]
    operand: RegOperand = SOLE_OPERAND


class MemoryUse(NamedTuple):
    """Whether a line loads or stores, and the size in bytes if the description gives it."""

    loads: bool = False
    stores: bool = False
    size: int | None = None


class Decoded(NamedTuple):
    """A line, with the instructions that it can be and the registers that it writes and reads.

    candidates    the instructions that the line can be; if empty, ``problem`` says why
    defs          the registers written
    uses          the registers read, except constant ones and the inputs of an idiom like `xor a,a`
    flow          the kind of branch, jump, call or return that the line is, if any
    continues     the line belongs to the previous line's insn, and has no timing of its own
    expansion     the instructions that an assembler macro expands to; the last is the candidate
    in_sequence   the line matches only part of a multi-line GCC template; the candidates are the
                  insns with such templates
    printed       the line as llvm-mc prints it, with the register names of ``defs`` and ``uses``
    hidden_use    the line also reads a register that the text does not name
    maybe_atomic  the name of an atomic insn that prints the same line with another latency, but is
                  not a candidate
    """

    line: AsmLine
    candidates: Sequence[Match] = ()
    defs: tuple[Access, ...] = ()
    uses: tuple[Access, ...] = ()
    flow: Flow | None = None
    continues: bool = False
    problem: str | None = None
    expansion: tuple[str, ...] = ()
    memory: MemoryUse = MemoryUse()
    printed: str | None = None
    hidden_use: bool = False
    maybe_atomic: str | None = None
    in_sequence: bool = False


class Decoder(Protocol):
    """A decoder of assembly for one source."""

    def decode(self, lines: Sequence[AsmLine]) -> list[Decoded]:
        """One result for each line. Lines are in program order, since one can affect the next."""


def candidate(key: int, name: str, alternative: int, facts: Facts) -> Match:
    """The match for an instruction that a line can be. ``facts`` decide tests of its operands."""
    return Match(key, name, INSTRUCTION, (alternative,), facts=facts, decoded=True)


def joining(first: Decoded | None, second: Decoded | None) -> list[Through]:
    """The operand pairs through which ``first`` writes a register that ``second`` reads."""
    names: dict[tuple[RegOperand, RegOperand], dict[str, None]] = {}
    for defined in first.defs if first else ():
        for used in second.uses if second else ():
            if defined.units & used.units:
                names.setdefault((defined.operand, used.operand), {})[used.name] = None
    return [Through(*operands, ", ".join(registers)) for operands, registers in names.items()]


def decoder(db: Reader, cpu_group: CpuGroup, mc: str | None = None) -> Decoder:
    """The decoder for these CPUs. ``mc`` names the llvm-mc to use."""
    # The imports are lazy, so that a lookup by name starts quickly.
    if cpu_group.source.compiler == "llvm":
        from mddb.decode.llvm.decoder import LlvmDecoder

        return LlvmDecoder(db, cpu_group, mc)
    from mddb.decode.gcc.decoder import GccDecoder

    return GccDecoder(db, cpu_group)


def mnemonic_matches(
    db: Reader, source: Source, mnemonic: str, without: frozenset[int] = frozenset()
) -> list[Match]:
    """A match for each `Form` (choice of operands) of a lower-case mnemonic, the plainest first.

    ``without`` has the ids of instructions to leave out.
    """
    return _with_forms(db, source, mnemonic, without)


@remembered
def _with_forms(db: Reader, source: Source, mnemonic: str, without: frozenset[int]) -> list[Match]:
    rows = db.rows("terms/mnemonic", source=source.id, name=mnemonic)
    matches = instruction_matches(row for row in rows if row[0] not in without)
    if source.compiler == "gcc":
        from mddb.decode.gcc.forms import forms_of

        matches = forms_of(db, source, mnemonic, without=without) or matches
    elif matches:
        from mddb.decode.llvm.forms import with_forms

        matches = with_forms(db, source, matches, mnemonic)
    return sorted(matches, key=lambda match: match.form.plainness if match.form else ())


@remembered
def hidden_templates(db: Reader, source: Source) -> str:
    """Text to add to a "no match" message, if C code computes some insns' output templates."""
    rows = db.rows("assembly/hidden", source=source.id)
    if not rows:
        return ""
    name, where = rows[0]
    return (
        f"; C code hides what {counted(len(rows), 'insn')} can print, such as {name} ({where}),"
        " so give the insn's name, which `gcc -dp` shows"
    )
