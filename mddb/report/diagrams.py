"""The units that each reservation, write and itinerary entry holds, cycle by cycle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_

from mddb.engine.catalog import Core
from mddb.engine.latency.alone import figures
from mddb.engine.latency.parties import Party
from mddb.engine.listings.reservations import resources_text
from mddb.engine.reader import Reader, remembered
from mddb.engine.stored.itineraries import Itinerary, itinerary
from mddb.engine.stored.timings import class_on_model, class_outcomes, timing
from mddb.engine.stored.unit_uses import alternatives
from mddb.engine.terms.matches import Match
from mddb.pipeline.machine import runs
from mddb.pipeline.scoreboard import cycles_mask
from mddb.report.records import Bar, Diagram


def diagrams(db: Reader, core: Core, classes: Sequence[Match]) -> list[Diagram]:
    # A reservation is the same on every CPU.
    on = core if core.source.compiler == "llvm" else Core(core.source, None, ())
    return [found for match in classes if (found := _diagram(db, on, match))]


@remembered
def _diagram(db: Reader, core: Core, match: Match) -> Diagram | None:
    """None for a class with no numbers of its own: a read, an alias, a variant or a sequence."""
    model_id = core.model.id if core.model else None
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
    own = figures(db, core, Party(match, ()), outcome)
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
