"""``query itineraries``."""

from dataclasses import dataclass

from mddb.answer import Answer
from mddb.catalog.caveats import listing
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.questions.listings.classes import class_ids
from mddb.questions.listings.units import unit_names
from mddb.questions.sharing import Shared
from mddb.terms.term import ITINERARIES
from mddb.timing.llvm.itinerary_data import Stage, itinerary
from mddb.timing.outcomes import class_on_model, timing, units_of


@dataclass(frozen=True, kw_only=True)
class ItineraryRow:
    """If ``more_stages``, an excerpt shows only a run of the stages, from anywhere in the list."""

    source: str
    cpus: list[str]
    models: list[str]
    name: str | None
    stages: list[Stage] | None
    more_stages: bool
    operand_cycles: list[int] | None
    bypasses: list[str | None] | None
    uops: int | None
    where: str


def itineraries(
    scope: Scope, term: str | None = None, unit: str | None = None
) -> Answer[ItineraryRow]:
    db = scope.db
    notes: list[str] = []
    wanted_units = unit_names(scope, unit, notes)
    shared: Shared[tuple[str, int]] = Shared()
    for cpu_group, timing_id in _entries(scope, term, notes):
        if wanted_units is None or wanted_units.intersection(units_of(db, timing_id)):
            key = cpu_group.source, timing(db, timing_id)[1:], itinerary(db, timing_id)
            shared.add(
                key if cpu_group.model else timing_id,
                (cpu_group.source.name, timing_id),
                [cpu_group],
            )
    rows = []
    for (source, timing_id), owners in sorted(shared, key=lambda item: item[0]):
        own, entry = timing(db, timing_id), itinerary(db, timing_id)
        rows.append(
            ItineraryRow(
                source=source,
                cpus=owners.cpus,
                models=owners.models,
                name=own.name,
                stages=None if entry.stages is None else list(entry.stages),
                more_stages=entry.more_stages,
                operand_cycles=None if entry.operand_cycles is None else list(entry.operand_cycles),
                bypasses=None if entry.bypasses is None else list(entry.bypasses),
                uops=own.uops,
                where=own.where,
            )
        )
    return listing(scope, ItineraryRow, rows, notes)


def _entries(scope: Scope, term: str | None, notes: list[str]) -> list[tuple[CpuGroup, int]]:
    db = scope.db
    found = []
    named: set[int] = set()
    for cpu_group, ids in class_ids(scope, term, ITINERARIES, notes):
        if cpu_group.model is None:
            named.update(ids)
            continue
        entries = (class_on_model(db, key, cpu_group.model.id).timing_id for key in ids)
        found += [(cpu_group, timing_id) for timing_id in entries if timing_id is not None]
    # An excerpt can show an entry without its CPU, and even without its class.
    for source in scope.sources if not scope.cpus else ():
        for timing_id, class_id in db.rows("listings/loose_entries", source=source.id):
            if term is None or class_id in named:
                found.append((CpuGroup(source, None, ()), timing_id))
    return found
