"""The rows that ``analyze`` returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from mddb.answer import Answer, Row, Step
from mddb.description.place import Place


@dataclass(frozen=True)
class Possibility:
    """One of several possible latencies. ``name`` names an instruction or a class."""

    name: str | None
    latency: int | None
    via: str | None
    when: str | None
    where: Place | None
    declared: int | None = None
    adjusted_where: str | None = None


@dataclass(frozen=True, kw_only=True)
class Input:
    """A value that a line reads, and the latency of that dependence.

    line      the line that wrote the value
    register  the register; None if the value comes through memory
    distance  the number of iterations since the write
    latency   the scheduler's latency if every undecided condition is false
    possible  every possible latency, if there are several

    ``via``, ``when``, ``where``, ``declared`` and ``adjusted_where`` describe the same case as
    ``latency``.
    """

    line: int
    register: str | None
    memory: bool
    carried: bool
    distance: int
    latencies: list[int]
    via: str | None
    when: str | None
    where: Place | None
    latency: int | None
    declared: int | None
    adjusted_where: str | None
    possible: list[Possibility]
    steps: list[Step]


@dataclass(frozen=True, kw_only=True)
class LineRow:
    """One line of assembly, with its timing.

    possible   every case, if the line has several different timings
    usage      the units, as the description writes them
    available  whether the CPU has the instruction
    part_of    if the line continues a multi-line GCC insn, the number of the insn's first line
    problem    why the line was not decoded
    fused      the line is macro-fused with the previous line, so it does not wait for that line
    joined     the line is in the same packet as the previous line

    ``latency``, ``uops``, ``throughput``, ``units``, ``via`` and ``where`` describe the first
    instruction that matches the line. They assume that every undecided condition is false.
    """

    line: int
    text: str
    function: str | None
    address: int | None
    samples: float | None
    instructions: list[str]
    classes: list[str]
    latencies: list[int]
    uops: int | None
    throughput: float | None
    units: list[str]
    where: Place | None
    inputs: list[Input]
    source: str
    cpus: list[str]
    latency: int | None
    via: str | None
    possible: list[Possibility]
    usage: str | None
    available: bool | None
    part_of: int | None
    problem: str | None
    fused: bool | None
    joined: bool
    steps: list[Step]


@dataclass(frozen=True)
class Stall:
    """A delay in a simulated iteration.

    line      the line that is delayed
    cycles    the cycles between the issue of the previous line and of this line
    cause     ``result``, ``write-back order``, or a limit such as a busy unit
    producer  the line whose result or write-back is awaited
    """

    line: int
    cycles: int
    cause: str
    units: list[str]
    producer: int | None


@dataclass(frozen=True, kw_only=True)
class LoopRow:
    """A loop, with its timing in cycles per iteration.

    body            the lines along one path round the loop
    spans           the first and last line of each consecutive run in ``body``
    chain           the cycles that the slowest recurrence needs
    path            the lines of that recurrence, in order
    registers       the registers that carry the recurrence to a later iteration
    through_memory  whether memory carries the recurrence
    pressure        the cycles that the busiest unit needs
    unit, where     that unit, and the line that declares it
    in_order        the cycles in an in-order simulation, if ``simulated`` is true
    stalls          the delays in that simulation
    cycles          the estimate, normally ``in_order``. If that is None, or the core is known to be
                    out of order, it is the greater of ``chain`` and ``pressure``.
    chain_range     the least and greatest ``chain`` that undecided conditions allow
    cycles_range    the same range for ``cycles``
    bound           what limits the loop: "chain" or "pressure", or "order" (in-order issue) if
                    ``cycles`` exceeds both
    partial         what the estimate leaves out, if anything
    may_alias       a load and a store have unrelated addresses, and are assumed not to overlap
    """

    first: int
    last: int
    function: str | None
    address: int | None
    samples: float | None
    chain: float
    path: list[int]
    pressure: float
    unit: str | None
    cycles: float | None
    source: str
    cpus: list[str]
    where: Place | None
    bound: str | None
    simulated: bool
    in_order: float | None
    out_of_order: bool | None
    partial: str | None
    registers: list[str]
    through_memory: bool
    may_alias: bool
    chain_range: list[float]
    cycles_range: list[float] | None
    spans: list[list[int]]
    innermost: bool
    region: str | None
    stalls: list[Stall]
    body: list[LineRow]


class Analysis(Answer[Row]):
    """The answer of ``analyze``, whose rows are either lines or loops.

    lines     the rows for lines, whichever kind was requested
    loops     the rows for loops, likewise
    left_out  the number of lines omitted because only innermost loops were requested
    """

    def __init__(
        self,
        shape: type[Row],
        rows: Iterable[Row],
        notes: Iterable[str],
        lines: list[LineRow],
        loops: list[LoopRow],
        left_out: int,
    ) -> None:
        super().__init__(shape, rows, notes)
        self.lines = lines
        self.loops = loops
        self.left_out = left_out
