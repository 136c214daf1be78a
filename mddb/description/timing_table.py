"""A vendor's table or a set of measurements, as its reader hands it to ``check``."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

Field = Literal["latency", "throughput"]
# Sets of lines of assembly, the likeliest first. Most forms need only the first.
Spellings = Iterator[tuple[str, ...]]


class Expected(NamedTuple):
    """A figure of the reference, in cycles. ``values`` are one number, or the ends of a range.

    If they are ``listed``, as in "2, 4", no figure between them is meant. ``low`` and ``high``
    allow for rounding. ``accumulate`` is the latency into the instruction's own accumulator. A
    ``chained`` latency may have been measured into a copy of the instruction. ``remark`` says how
    the figure was worked out, if the table prints another.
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
    """An MCInst: its opcode, and operands that are registers, integers or else None."""

    opcode: str
    operands: tuple[str | int | None, ...]


class TableEntry(NamedTuple):
    """What a table says of one instruction.

    ``text`` is a term, unless there are ``spellings`` or a ``snippet``. ``spellings`` gives sets
    of lines of assembly, and the first set that can be decoded is meant. ``snippet`` is the code
    that was measured.

    ``operands`` are as the table writes them: assembly (``x0, x1``) or kinds (``r64,r/m``), which
    for x86 have the destination first. ``group`` is a guide's words for the forms that it means,
    and ``section`` is the heading above the row. ``opcode`` is LLVM's name for the instruction.
    ``units`` are the table's own names for pipelines or ports, without counts.
    ``skipped`` says why figures of the row were not read; ``figures`` has any that were.
    ``sheet`` is the sheet that has ``line``, if several sheets of a workbook were read.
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
    cycles: float = 0
    share: float = 0

    def around(self, figure: float) -> float:
        return self.cycles + self.share * figure


class TimingTable(NamedTuple):
    """A table of timings.

    ``path`` is what messages call the file, and ``notes`` say what was not taken from it.
    ``compiler`` is set if only that one knows the table's names, and ``cpus`` are those that the
    table says it was measured on. ``unread_columns`` are the headings of columns not read.
    """

    path: str
    entries: list[TableEntry]
    notes: list[str]
    tolerance: Tolerance = Tolerance()
    compiler: str | None = None
    cpus: tuple[str, ...] = ()
    unread_columns: tuple[str, ...] = ()
