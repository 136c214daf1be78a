"""Parsed assembly: single lines for the decoders, and whole files for ``analyze``."""

from collections.abc import Container
from typing import Literal, NamedTuple

# The kinds of control transfer. A `branch` is conditional.
Flow = Literal["branch", "jump", "call", "return"]


class InsnNote(NamedTuple):
    """The comment that GCC's ``-dp`` adds to a line: its pattern's name and alternative.

    ``alternative`` is None if the comment has no ``/N``. ``rtl`` is the insn as ``-dP`` prints it,
    without the comment markers.
    """

    pattern: str
    alternative: int | None
    rtl: str | None = None


class AsmLine(NamedTuple):
    """One instruction, without its label, comment, address or bytes.

    number       the line number in the file, from 1
    directives   the directives in force that affect decoding, such as ``.thumb``
    lmul, sew    RISC-V's LMUL (as a logarithm) and SEW, from llvm-mca comments before the line
    unrelocated  true if the linker may still change a number in the instruction
    """

    number: int
    text: str
    note: InsnNote | None = None
    directives: tuple[str, ...] = ()
    lmul: int | None = None
    sew: int | None = None
    unrelocated: bool = False


class Statement(NamedTuple):
    """An instruction in an assembly file, or data among the instructions.

    shown       the text as written, single-spaced
    labelled    begins a basic block, even if no branch to it is visible
    target      the index of the statement that the last operand refers to, such as a branch target;
                None unless that statement is in the same function
    delayed     is a branch with a delay slot
    note_line   the line number of the ``-dp`` comment, if that is on another line
    silent      is not an instruction, but data or a lone ``-dp`` comment
    joined      is in the same packet as the previous statement
    loops_back  ends a hardware loop, which starts at ``target``
    padding     does nothing, like a ``nop``
    apart       begins a new section, so nothing falls through into it
    gap         the reason why the assembler may emit something other than this instruction
    samples     perf's sample count or percentage for the instruction
    latency     the latency given in a comment
    """

    line: AsmLine
    shown: str
    function: str | None = None
    labelled: bool = False
    target: int | None = None
    delayed: bool = False
    note_line: int | None = None
    silent: bool = False
    joined: bool = False
    loops_back: bool = False
    padding: bool = False
    data: bool = False
    apart: bool = False
    gap: str | None = None
    address: int | None = None
    samples: float | None = None
    latency: int | None = None


class Region(NamedTuple):
    """The statements between llvm-mca's markers, by index."""

    name: str | None
    statements: range


class Listing(NamedTuple):
    """A file of assembly.

    ``path`` is the file's name in messages. ``notes`` tell the user what the reader could not
    interpret.
    """

    path: str
    statements: list[Statement]
    regions: list[Region]
    notes: list[str]

    def in_functions(self, chosen: Container[str | None]) -> "Listing":
        """A copy with only the chosen functions, and with its statement indexes renumbered."""
        before = [0]
        for statement in self.statements:
            before.append(before[-1] + (statement.function in chosen))
        statements = [
            each if each.target is None else each._replace(target=before[each.target])
            for each in self.statements
            if each.function in chosen
        ]
        regions = [
            Region(region.name, kept)
            for region in self.regions
            if (kept := range(before[region.statements.start], before[region.statements.stop]))
        ]
        return self._replace(statements=statements, regions=regions)
