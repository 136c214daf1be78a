"""The rows that ``analyze`` returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from mddb.answer import Answer, Row, Step
from mddb.description.place import Place


@dataclass(frozen=True)
class Possibility:
    """One of several answers that the text leaves open. ``name`` is an instruction or a class."""

    name: str | None
    latency: int | None
    via: str | None
    when: str | None
    where: Place | None
    declared: int | None = None
    adjusted_where: str | None = None


@dataclass(frozen=True, kw_only=True)
class Input:
    """A register, or bytes of ``memory``, that ``line`` wrote ``distance`` iterations before.

    ``latency`` is the scheduler's when no open condition holds, and the other keys describe that
    same case. If there are other cases, ``possible`` has them all.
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
    """An instruction line. If it was not decoded, ``problem`` says why.

    ``latency``, ``uops``, ``throughput``, ``units``, ``via`` and ``where`` are those of the first
    instruction that it can be, when no open condition holds; ``possible`` then has the others too.
    ``usage`` has the units as the description writes them, and ``available`` says whether the CPU
    has the instruction. A further line of a GCC insn is ``part_of`` the insn's first line.
    A ``fused`` line waits no cycles for the line before it, whatever its input says, and a
    ``joined`` one is in the same packet.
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
    """In a simulated iteration, ``line`` issues ``cycles`` later than the line before.

    The ``cause`` is a busy unit or another limit, or the ``result`` of the line ``producer``, or
    the ``write-back order`` behind that line.
    """

    line: int
    cycles: int
    cause: str
    units: list[str]
    producer: int | None


@dataclass(frozen=True, kw_only=True)
class LoopRow:
    """A loop, in cycles for one iteration.

    ``body`` has its lines along one way round it, and ``spans`` the ends of each run of them.
    ``path`` has the lines of the ``chain`` in turn, and ``registers`` those that carry it, unless
    it is carried ``through_memory``. Open conditions can move the figures within ``chain_range``
    and ``cycles_range``. ``unit`` is what gives the ``pressure``, and ``where`` declares it.
    ``in_order`` is what a ``simulated`` loop takes, with its ``stalls``. That is also ``cycles``,
    unless the core is known to be ``out_of_order``. ``bound`` is ``chain``, ``pressure``, or
    ``order`` if ``cycles`` is more than either. ``partial`` says what the estimate leaves out.
    With ``may_alias``, a load and a store could not be related, and are assumed not to overlap.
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
    """The rows that were asked for. ``lines`` and ``loops`` hold both kinds.

    ``left_out`` counts the lines that have no row because only the innermost loops were asked for.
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
