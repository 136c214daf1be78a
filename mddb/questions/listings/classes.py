"""``query reservations`` and ``query itineraries``."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import chain
from typing import NamedTuple

from mddb.answer import Pages
from mddb.catalog.entities import load, load_each
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, models_of
from mddb.conditions.text import c_text, rtl_text
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import SchedClass, Stage, Timing
from mddb.questions.listings import paged
from mddb.questions.listings.sources import unit_names
from mddb.questions.sharing import Shared
from mddb.terms.resolve import resolve, try_resolve
from mddb.terms.term import ITINERARIES, RESERVATIONS, Purpose
from mddb.timing import class_cost, sched_insns, timing_model
from mddb.timing.llvm.pipeline import stage_text
from mddb.timing.outcomes import class_entries, class_on_model, units_of


@dataclass(frozen=True, kw_only=True)
class ReservationRow:
    """A GCC reservation, or an LLVM write. A variant write has a row for each of its cases.

    regexp        for LLVM, the write's resources in GCC's notation
    instructions  the number of instructions that list the write
    overridden    how many of those instructions get a different write from an InstRW
    """

    source: str
    cpus: list[str]
    models: list[str]
    name: str
    latency: int | None
    condition: str | None
    regexp: str | None
    uops: int | None
    units: list[str] | None
    instructions: int | None
    overridden: int | None
    where: Place | None


class _ReservationCase(NamedTuple):
    latency: int | None
    condition: str | None
    regexp: str | None
    uops: int | None
    units: tuple[str, ...] | None
    where: Place | None


def reservations(
    scope: Scope, term: str | None = None, unit: str | None = None
) -> Pages[ReservationRow]:
    notes: list[str] = []
    wanted_units = unit_names(scope, unit, notes)
    selected = _selected_classes(scope, term, RESERVATIONS, notes)

    def rows(source: Source) -> Iterator[ReservationRow]:
        for row in _reservation_rows(scope.db, source, selected(source)):
            if wanted_units is None or wanted_units.intersection(row.units or ()):
                yield row

    return paged(scope, ReservationRow, rows, notes)


def _reservation_rows(
    db: Reader, source: Source, classes: Iterable[tuple[CpuGroup, list[int]]]
) -> Iterator[ReservationRow]:
    groups_of_class = defaultdict(list)
    for cpu_group, ids in classes:
        for class_id in ids:
            groups_of_class[class_id].append(cpu_group)
    for class_id in sorted(groups_of_class):
        shared: Shared[tuple[tuple[_ReservationCase, ...], int | None, int | None]] = Shared()
        for cpu_group in groups_of_class[class_id]:
            same_everywhere = timing_model(db, cpu_group).classes_are_shared
            on = CpuGroup(source, None, ()) if same_everywhere else cpu_group
            counts = class_on_model(db, class_id, on.model.id if on.model else None)
            answer = _cases(db, on, class_id), counts.instructions, counts.overridden
            shared.add(answer, answer, [cpu_group])
        for (cases, instructions, overridden), sharing in shared:
            for case in cases:
                yield ReservationRow(
                    source=source.name,
                    cpus=sharing.cpus,
                    models=sharing.models,
                    name=load(db, SchedClass, class_id).name,
                    latency=case.latency,
                    condition=case.condition,
                    regexp=case.regexp,
                    uops=case.uops,
                    units=None if case.units is None else list(case.units),
                    instructions=instructions,
                    overridden=overridden,
                    where=case.where,
                )


@remembered
def _cases(db: Reader, cpu_group: CpuGroup, class_id: int) -> tuple[_ReservationCase, ...]:
    named = load(db, SchedClass, class_id)
    match = Match(named.id, named.name, named.kind)
    cases = []
    model_id = cpu_group.model.id if cpu_group.model else None
    for outcome in chain(*class_entries(db, class_id, model_id)):
        found = class_cost(db, cpu_group, match, outcome)
        text = outcome.condition and c_text(outcome.condition)
        if named.condition is not None:
            text = rtl_text(named.condition)
        where = found.where if outcome.timing or outcome.schedule else named.place
        # Use the regexp as written: `usage` would expand its alternatives, which can be thousands.
        written = outcome.timing and outcome.timing.regexp
        regexp = written or timing_model(db, cpu_group, named.kind).pipeline.usage(outcome).text
        cases.append(_ReservationCase(found.latency, text, regexp, found.uops, found.units, where))
    return tuple(cases)


@dataclass(frozen=True)
class StageRow:
    """An itinerary `Stage`, as a dataclass so that JSON shows it as an object."""

    cycles: int | None
    units: tuple[str, ...] | None
    time_inc: int | None
    reserved: bool

    def __str__(self) -> str:
        return stage_text(Stage(*astuple(self)))


@dataclass(frozen=True, kw_only=True)
class ItineraryRow:
    """An itinerary entry. ``more_stages`` is true if the source is an excerpt that omits stages."""

    source: str
    cpus: list[str]
    models: list[str]
    name: str | None
    stages: list[StageRow] | None
    more_stages: bool
    operand_cycles: list[int] | None
    bypasses: list[str | None] | None
    uops: int | None
    where: Place


def itineraries(
    scope: Scope, term: str | None = None, unit: str | None = None
) -> Pages[ItineraryRow]:
    db = scope.db
    notes: list[str] = []
    wanted_units = unit_names(scope, unit, notes)
    selected = _selected_classes(scope, term, ITINERARIES, notes)

    def rows(source: Source) -> Iterator[ItineraryRow]:
        entries = _entries(scope, source, selected(source), every=term is None)
        if wanted_units is not None:
            entries = ((on, key) for on, key in entries if wanted_units & {*units_of(db, key)})
        return _itinerary_rows(db, source, entries)

    return paged(scope, ItineraryRow, rows, notes)


def _entries(
    scope: Scope, source: Source, classes: Iterable[tuple[CpuGroup, list[int]]], every: bool
) -> Iterator[tuple[CpuGroup, int]]:
    """Pairs of a CPU group and a timing id, for each itinerary entry of these classes."""
    db = scope.db
    without_model: set[int] = set()
    for cpu_group, ids in classes:
        if cpu_group.model is None:
            without_model.update(ids)
            continue
        timings = (class_on_model(db, key, cpu_group.model.id).timing_id for key in ids)
        yield from ((cpu_group, timing_id) for timing_id in timings if timing_id is not None)
    # Add the entries that belong to no CPU. An excerpt can omit an entry's CPU, and even its class.
    if not scope.cpus:
        for timing_id, class_id in db.rows("listings/loose_entries", source=source.id):
            if every or class_id in without_model:
                yield CpuGroup(source, None, ()), timing_id


def _bypasses(entry: Timing) -> list[str | None] | None:
    """An entry's bypasses, padded with None to the number of its operand cycles."""
    if entry.bypasses is None:
        return None
    missing = len(entry.operand_cycles or ()) - len(entry.bypasses)
    return [*entry.bypasses, *[None] * missing]


def _itinerary_rows(
    db: Reader, source: Source, entries: Iterable[tuple[CpuGroup, int]]
) -> Iterator[ItineraryRow]:
    shared: Shared[int] = Shared()
    for cpu_group, timing_id in entries:
        content = load(db, Timing, timing_id)._replace(id=0, model=None, model_id=None)
        shared.add(content if cpu_group.model else timing_id, timing_id, [cpu_group])
    for timing_id, on_cpus in sorted(shared):
        entry = load(db, Timing, timing_id)
        yield ItineraryRow(
            source=source.name,
            cpus=on_cpus.cpus,
            models=on_cpus.models,
            name=entry.sched_class,
            stages=None if entry.stages is None else [StageRow(*each) for each in entry.stages],
            more_stages=entry.more_stages,
            operand_cycles=None if entry.operand_cycles is None else list(entry.operand_cycles),
            bypasses=_bypasses(entry),
            uops=entry.uops,
            where=entry.place,
        )


def _selected_classes(
    scope: Scope, term: str | None, purpose: Purpose, notes: list[str]
) -> Callable[[Source], Iterator[tuple[CpuGroup, list[int]]]]:
    """A function that lists the classes that the term selects in a source.

    The function yields pairs of a CPU group and a list of class ids.
    """
    db, named = scope.db, None
    if term is not None:
        named, remarks = resolve(scope, term, purpose)
        notes += remarks

    def of_source(source: Source) -> Iterator[tuple[CpuGroup, list[int]]]:
        found = named or try_resolve(db, scope.within([source.id]), "class:*", purpose).found
        for cpu_group, on_group in found.get(source, {}).items():
            ids = {
                key for match in on_group.matches for key in _classes(db, cpu_group, match, purpose)
            }
            yield cpu_group, sorted(ids)

    return of_source


def _classes(db: Reader, cpu_group: CpuGroup, match: Match, purpose: Purpose) -> Iterator[int]:
    """The ids of the classes that an instruction can get. A match of a class gives its own id."""
    if match.kind != INSTRUCTION:
        yield match.id
        return
    if cpu_group.model is None:
        instruction = load(db, Instruction, match.id)
        listed = load_each(
            db, SchedClass, filter(None, [*instruction.class_ids, instruction.itinerary_id])
        )
        yield from (each.id for each in listed if each.kind in purpose.class_kinds)
        return
    for insn in sched_insns(db, cpu_group, [match]):
        for outcome in insn.outcomes:
            if outcome.schedule and "write" in purpose.class_kinds:
                writes = outcome.schedule.writes.values()
                leaves = (leaf.class_id for write in writes for leaf in write.leaves)
                yield from (
                    key for key in leaves if key and cpu_group.model.id in models_of(db, key)
                )
            elif outcome.sched_class and outcome.sched_class.kind in purpose.class_kinds:
                yield outcome.sched_class.id
