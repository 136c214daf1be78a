"""The units that each reservation, write and itinerary entry holds, cycle by cycle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.catalog.units import alternatives
from mddb.questions.listings.reservations import resources_text
from mddb.report.records import Bar, Diagram
from mddb.timing import class_cost, timing_model
from mddb.timing.issuing import runs
from mddb.timing.llvm.itinerary_data import Itinerary, itinerary
from mddb.timing.llvm.scoreboard import cycles_mask
from mddb.timing.outcomes import class_on_model, class_outcomes, timing


def diagrams(db: Reader, cpu_group: CpuGroup, classes: Sequence[Match]) -> list[Diagram]:
    # A reservation is the same on every CPU.
    on = (
        CpuGroup(cpu_group.source, None, ())
        if timing_model(db, cpu_group).classes_are_shared
        else cpu_group
    )
    return [found for match in classes if (found := _diagram(db, on, match))]


@remembered
def _diagram(db: Reader, cpu_group: CpuGroup, match: Match) -> Diagram | None:
    """None for a class with no numbers of its own: a read, an alias, a variant or a sequence."""
    model_id = cpu_group.model.id if cpu_group.model else None
    timing_id = class_on_model(db, match.id, model_id).timing_id
    if timing_id is None:
        return None
    outcome, operands = class_outcomes(db, match.id, model_id)[0], None
    if match.kind == "itinerary":
        entry = itinerary(db, timing_id)
        bars, complete = list(_stage_bars(entry)), entry.stage_latency is not None
        text, operands = ", ".join(map(str, entry.stages or ())) or None, _operand_text(entry)
    else:
        found = _unit_bars(db, timing_id)
        bars, complete, text = found or [], found is not None, resources_text(db, outcome)
    own = class_cost(db, cpu_group, match, outcome)
    return Diagram(
        name=match.name,
        kind=match.kind,
        latency=own.latency,
        throughput=own.throughput,
        uops=own.uops,
        text=text,
        operands=operands,
        where=timing(db, timing_id).where,
        bars=bars,
        complete=complete,
    )


def _unit_bars(db: Reader, timing_id: int) -> list[Bar] | None:
    """A unit is held where every alternative takes it, and a choice where only some do."""
    ways = alternatives(db, timing_id)
    if ways is None:
        return None
    if len(ways) == 1:
        return [Bar(*use, "held") for use in ways[0] if use.cycles > 0]
    masks: dict[str, list[int]] = defaultdict(lambda: [0] * len(ways))
    for number, way in enumerate(ways):
        for unit, cycle, cycles in way:
            masks[unit][number] |= cycles_mask(cycle, cycles)
    bars = []
    for unit, each in masks.items():
        always, ever = reduce(and_, each), reduce(or_, each)
        bars += [Bar(unit, *run, "held") for run in runs(always)]
        bars += [Bar(unit, *run, "choice") for run in runs(ever & ~always)]
    return sorted(bars, key=lambda bar: bar.start)


def _stage_bars(entry: Itinerary) -> Iterator[Bar]:
    start = 0
    for stage in entry.stages or ():
        if stage.cycles is None or stage.time_inc is None:
            return
        units = dict.fromkeys(stage.units or ())
        for unit in units if stage.cycles > 0 else ():
            held = Bar(unit, start, stage.cycles, "held" if len(units) == 1 else "choice")
            yield held._replace(kind="reserved") if stage.reserved else held
        start += stage.cycles if stage.time_inc < 0 else stage.time_inc


def _operand_text(entry: Itinerary) -> str | None:
    cycles = (
        f"{cycle} ({entry.bypass(operand)})" if entry.bypass(operand) else str(cycle)
        for operand, cycle in enumerate(entry.operand_cycles or ())
    )
    return ", ".join(cycles) or None
