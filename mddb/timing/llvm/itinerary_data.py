"""Itinerary entries, and the arithmetic of LLVM's InstrItineraryData."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.timing.outcomes import Outcome


@dataclass(frozen=True)
class Stage:
    """Any one of ``units``, for ``cycles`` cycles. ``time_inc`` -1 means ``cycles``."""

    cycles: int | None
    units: tuple[str, ...] | None
    time_inc: int | None
    reserved: bool

    def __str__(self) -> str:
        """``A|B*2 +0``: either unit for two cycles, and the next stage starts at once."""
        cycles, time_inc = ("?" if n is None else n for n in (self.cycles, self.time_inc))
        text = "?" if self.units is None else "|".join(self.units)
        text += f"*{cycles}" * (cycles != 1) + " reserved" * self.reserved
        return text if time_inc in (-1, cycles) else f"{text} +{time_inc}"


class Itinerary(NamedTuple):
    """None is what an excerpt does not show. ``stage_latency`` is when the last stage ends."""

    stages: tuple[Stage, ...] | None
    operand_cycles: tuple[int, ...] | None
    bypasses: tuple[str | None, ...] | None
    stage_latency: int | None
    more_stages: bool = False

    def cycle(self, operand: int) -> int | None:
        cycles = self.operand_cycles or ()
        return cycles[operand] if operand < len(cycles) else None

    @property
    def bypass_text(self) -> str:
        return " ".join(name or "-" for name in self.bypasses or ()).rstrip("- ")

    def bypass(self, operand: int) -> str | None:
        bypasses = self.bypasses or ()
        return bypasses[operand] if operand < len(bypasses) else None

    @property
    def throughput(self) -> float | None:
        """As MCSchedModel::getReciprocalThroughput: that of the narrowest stage."""
        stages = self.stages or ()
        return max(
            (s.cycles / len(set(s.units)) for s in stages if s.cycles and s.units), default=None
        )


NO_ENTRY = Itinerary((), (), (), 0)


@remembered
def itinerary(db: Reader, timing_id: int) -> Itinerary:
    operands = db.rows("timing/operand_cycles", id=timing_id)
    stage_count, cycle_count, bypass_count, *_, stage_latency = operands[0]
    stages = tuple(
        Stage(cycles, None if units is None else _names(group), time_inc, bool(reserved))
        for (_, cycles, units, time_inc, reserved), group in groupby(
            db.rows("timing/stages", id=timing_id), itemgetter(0, 1, 2, 3, 4)
        )
    )
    listed = max(cycle_count or 0, bypass_count or 0)
    return Itinerary(
        None if stage_count is None and not stages else stages,
        None if cycle_count is None else tuple(cycle for *_, cycle, _, _ in operands[:cycle_count]),
        None if bypass_count is None else tuple(name for *_, name, _ in operands[:listed]),
        stage_latency,
        more_stages=bool(stages) and stage_count is None,
    )


def _names(rows: Iterable[Any]) -> tuple[str, ...]:
    return tuple(unit for *_, unit in rows if unit is not None)


def entry_of(db: Reader, outcome: Outcome) -> Itinerary:
    return itinerary(db, outcome.timing.id) if outcome.timing else NO_ENTRY
