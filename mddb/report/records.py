"""What a page shows. The scripts read these by their field names, and only lay them out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mddb.audit.run import FindingRow


class Case(NamedTuple):
    """One outcome of a pair. No ``where`` means the producer's line, or a read advance's own."""

    latency: int | None
    when: str | None
    via: str | None
    where: str | None
    without_rule: int | None
    guard_where: str | None


Cell = tuple[Case, ...]


class Member(NamedTuple):
    """A producer or a consumer. ``example`` is an instruction that lent it its operands."""

    name: str
    where: str | None
    example: str | None = None


class HeatMap(NamedTuple):
    """Each row and column stands for members with the same cells.

    Labels may leave out ``prefix``. ``absent`` says why there is no map.
    """

    producers: str = ""
    consumers: str = ""
    prefix: str = ""
    rows: Sequence[Sequence[Member]] = ()
    columns: Sequence[Sequence[Member]] = ()
    cells: Sequence[Sequence[Cell]] = ()
    absent: str | None = None


class Bar(NamedTuple):
    unit: str
    start: int
    cycles: int
    kind: Literal["held", "choice", "reserved"]


class Diagram(NamedTuple):
    """``text`` is the reservation or the stages; ``complete`` is false if an excerpt hides some."""

    name: str
    kind: str
    latency: int | None
    throughput: float | None
    uops: int | None
    text: str | None
    operands: str | None
    where: str
    bars: Sequence[Bar]
    complete: bool


class Line(NamedTuple):
    """One outcome of an instruction, as ``query latency`` gives it."""

    classes: tuple[str, ...]
    latency: int | None
    chain: int | None
    chain_if: tuple[tuple[str, int | None], ...]
    throughput: float | None
    uops: int | None
    when: str | None
    via: str | None
    where: str | None


class Entry(NamedTuple):
    """An instruction or alternative. Those of one ``shape`` have the same lines on any CPU."""

    name: str
    alternative: int | None
    mnemonics: str | None
    where: str
    shape: int


class View(NamedTuple):
    """The CPUs of one model. ``lines`` go by shape."""

    cpus: Sequence[str]
    model: str | None
    where: str | None
    issue_width: int | None
    heat_map: HeatMap
    diagrams: Sequence[Diagram]
    lines: Sequence[Sequence[Line]]
    findings: Sequence[FindingRow]


class Chapter(NamedTuple):
    """One source. ``declared`` warns that C code may replace a pair's cost."""

    source: str
    declared: str | None
    entries: Sequence[Entry]
    views: Sequence[View]
