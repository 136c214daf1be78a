"""Assembly as the listing reader hands it on: a line to a decoder, and a file to analyze."""

from collections.abc import Container
from typing import Literal, NamedTuple

# How a line can leave its block. A `branch` is conditional.
Flow = Literal["branch", "jump", "call", "return"]


class InsnNote(NamedTuple):
    """What GCC's ``-dp`` says of a line. ``rtl`` is the insn as ``-dP`` prints it, uncommented.

    ``alternative`` is None where the note has no ``/N``.
    """

    pattern: str
    alternative: int | None
    rtl: str | None = None


class AsmLine(NamedTuple):
    """One instruction, without its label, comment, address or bytes.

    ``number`` is its line in the file, from 1. ``directives`` are those in force that change how
    it is read, such as ``.intel_syntax noprefix`` or ``.thumb``. ``lmul``, as a logarithm, and
    ``sew`` are set by llvm-mca's comments just before it. If it is ``unrelocated``, the linker may
    yet change a number in it.
    """

    number: int
    text: str
    note: InsnNote | None = None
    directives: tuple[str, ...] = ()
    lmul: int | None = None
    sew: int | None = None
    unrelocated: bool = False


class Statement(NamedTuple):
    """An instruction, or data among the code, at its place in a listing.

    shown       its text as the file has it, single-spaced
    labelled    it begins a block, even if no branch is seen to go there
    target      the index of the statement that its last operand names, within its function
    delayed     it is a branch with a delay slot
    note_line   the line of its ``-dp`` note, if that is another line
    silent      it is no instruction: only a ``-dp`` note, or ``data``
    joined      it is in one packet with the statement before
    loops_back  it ends a hardware loop, which starts at its target
    padding     it does nothing, as a ``nop``
    apart       it begins another section, so that nothing falls through into it
    gap         why the assembler may make something else of it
    samples     perf's count or percentage
    latency     the latency that a comment gives it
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
    """A file of assembly. ``path`` is its name in messages; ``notes`` say what was not followed."""

    path: str
    statements: list[Statement]
    regions: list[Region]
    notes: list[str]

    def in_functions(self, chosen: Container[str | None]) -> "Listing":
        """The part that is in these functions."""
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
