"""Asks the engine for the latency of each pair, and folds equal rows and columns."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.text import c_text
from mddb.names import shared_prefix
from mddb.report.axes import Axes, End
from mddb.report.records import Case, Cell, HeatMap, Member
from mddb.timing.dependences import dependences
from mddb.timing.model import FORWARDING_RULES, DepCost

MAX_CELLS = 250_000

Key = TypeVar("Key", bound=Hashable)


def heat_map(db: Reader, cpu_group: CpuGroup, axes: Axes, usage: Counter[int | None]) -> HeatMap:
    """By ``usage``, the class that most instructions get names its row or column."""
    if not axes.producers or not axes.consumers:
        missing = axes.consumer_noun if axes.producers else axes.producer_noun
        return HeatMap(absent=f"There is no map, since this CPU has no {missing}.")
    rows, columns = (
        list(_folded((end.key, [end]) for end in ends).values())
        for ends in (axes.producers, axes.consumers)
    )
    if len(rows) * len(columns) > MAX_CELLS:
        return HeatMap(
            absent=f"The map would have more than {MAX_CELLS:,} different cells;"
            " ask `mddb query latency` for the pairs that you need."
        )
    by_row = _folded(
        (tuple(_cell(db, cpu_group, row[0], column[0]) for column in columns), row) for row in rows
    )
    order = sorted(by_row, key=_slowness)
    by_column = _folded(zip(zip(*order, strict=True), columns, strict=True))
    # Names in brackets are ours.
    names = [e.member.name for e in (*axes.producers, *axes.consumers) if e.member.name[:1] != "("]
    return HeatMap(
        axes.producer_noun,
        axes.consumer_noun,
        shared_prefix(names) if len(set(names)) > 1 else "",
        [_members(by_row[cells], usage) for cells in order],
        [_members(ends, usage) for ends in by_column.values()],
        list(zip(*by_column, strict=True)),
    )


def _folded(groups: Iterable[tuple[Key, list[End]]]) -> dict[Key, list[End]]:
    folded = defaultdict(list)
    for key, ends in groups:
        folded[key].extend(ends)
    return folded


def _members(ends: Sequence[End], usage: Counter[int | None]) -> list[Member]:
    def rank(end: End) -> int:
        return 1 if end.insn.match.kind == INSTRUCTION else -usage[end.insn.match.id]

    return [end.member for end in sorted(ends, key=rank)]


def _slowness(cells: Sequence[Cell]) -> tuple[bool, int]:
    known = [case.latency for case in chain(*cells) if case.latency is not None]
    return not known, max(known, default=0)


def _cell(db: Reader, cpu_group: CpuGroup, producer: End, consumer: End) -> Cell:
    slots = (producer.slot, consumer.slot) if producer.slot and consumer.slot else None
    found = dependences(producer.insn, consumer.insn, slots)
    return tuple(
        Case(
            link.cost.latency,
            link.condition and c_text(link.condition),
            link.cost.via,
            None if _cites_a_member(link.cost, producer, consumer) else link.cost.where,
            link.cost.default if link.cost.via in FORWARDING_RULES else None,
            link.cost.guard_where,
        )
        for link in found
    )


def _cites_a_member(cost: DepCost, producer: End, consumer: End) -> bool:
    """Such a line is left to the member, or no two rows or columns would ever be equal."""
    if cost.via == "bypass":
        return False
    own = (consumer if cost.via == "read-advance" else producer).member.where
    # The row for insns without a reservation has no line; the cost cites the example's.
    return cost.where == own or (own is None and cost.via == "fallback")
