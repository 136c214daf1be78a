"""A vendor's timing table or a set of measurements, which ``check`` compares with a model."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

Field = Literal["latency", "throughput"]
# Guesses at the assembly that a row means, the likeliest first. Each guess is a set of lines.
Spellings = Iterator[tuple[str, ...]]


class Expected(NamedTuple):
    """A latency or throughput from the table, in cycles.

    values      one number, the two ends of a range, or a list
    low, high   the bounds of the values, widened to allow for rounding
    accumulate  the latency into the instruction's own accumulator operand
    remark      how the figure was computed, if the table prints a different number
    chained     true if the latency may have been measured on a chain of dependent copies
    listed      true for a list such as "2, 4", which excludes the numbers in between
    """

    field: Field
    values: tuple[float, ...]
    low: float
    high: float
    accumulate: float | None = None
    remark: str | None = None
    chained: bool = False
    listed: bool = False


class SnippetLine(NamedTuple):
    """An MCInst. Each operand is a register's name, an integer, or None for anything else."""

    opcode: str
    operands: tuple[str | int | None, ...]


class TableEntry(NamedTuple):
    """One row of a table: an instruction and its figures.

    text       a query term for the instruction, unless ``spellings`` or ``snippet`` is set
    consumer   a query term for the consumer, if the latency is that of a pair
    spellings  yields guesses at the assembly; the first guess that decodes is used
    snippet    the code that was measured
    operands   the operands as written, either assembly (``x0, x1``) or kinds (``r64,r/m``); on x86
               the destination is first
    group      an optimization guide's description of the instructions that the row covers
    section    the heading above the row
    opcode     LLVM's name for the instruction
    units      the table's names for pipelines or ports, without counts
    skipped    the reason why some or all of the row's figures were not read
    sheet      the row's sheet, if several sheets of a workbook were read
    """

    line: int
    text: str
    figures: tuple[Expected, ...]
    consumer: str | None = None
    spellings: Callable[[], Spellings] | None = None
    snippet: tuple[SnippetLine, ...] = ()
    operands: str | None = None
    group: str | None = None
    section: str | None = None
    opcode: str | None = None
    units: tuple[str, ...] = ()
    skipped: str | None = None
    sheet: str | None = None


class Tolerance(NamedTuple):
    """The allowed error in a figure: a number of cycles plus a fraction of the figure."""

    cycles: float = 0
    share: float = 0

    def around(self, figure: float) -> float:
        return self.cycles + self.share * figure


class TimingTable(NamedTuple):
    """A table of timings.

    path            the file's name in messages
    notes           messages about the parts of the file that were not used
    compiler        set if only one compiler knows the table's instruction names
    cpus            the CPUs on which the table says that it was measured
    unread_columns  the headings of the columns that were ignored
    """

    path: str
    entries: list[TableEntry]
    notes: list[str]
    tolerance: Tolerance = Tolerance()
    compiler: str | None = None
    cpus: tuple[str, ...] = ()
    unread_columns: tuple[str, ...] = ()
