"""``query reservations``."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from mddb.answer import Answer
from mddb.catalog.caveats import listing
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.text import c_text, rtl_text
from mddb.questions.listings.classes import class_ids
from mddb.questions.listings.units import unit_names
from mddb.questions.sharing import Shared
from mddb.terms.term import RESERVATIONS
from mddb.timing import class_cost, timing_model
from mddb.timing.outcomes import (
    Outcome,
    class_entries,
    class_on_model,
    condition,
    sched_class,
)


@dataclass(frozen=True, kw_only=True)
class ReservationRow:
    """A GCC reservation, or an LLVM write; a variant write has a row for each of its cases.

    An LLVM ``regexp`` is the write's resources in GCC's notation. An InstRW replaces the write in
    ``overridden`` of the ``instructions`` that list it.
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
    where: str | None


class _Case(NamedTuple):
    latency: int | None
    condition: str | None
    regexp: str | None
    uops: int | None
    units: tuple[str, ...] | None
    where: str | None


def reservations(
    scope: Scope, term: str | None = None, unit: str | None = None
) -> Answer[ReservationRow]:
    db = scope.db
    notes: list[str] = []
    wanted_units = unit_names(scope, unit, notes)
    shared: Shared[tuple[CpuGroup, int, tuple[_Case, ...], tuple[int | None, int | None]]] = (
        Shared()
    )
    for cpu_group, ids in class_ids(scope, term, RESERVATIONS, notes):
        same_everywhere = timing_model(db, cpu_group).classes_are_shared
        on = CpuGroup(cpu_group.source, None, ()) if same_everywhere else cpu_group
        for key in ids:
            cases = _cases(db, on, key)
            counts = class_on_model(db, key, on.model.id if on.model else None)[2:]
            shared.add((key, cases, counts), (cpu_group, key, cases, counts), [cpu_group])
    rows = [
        ReservationRow(
            source=cpu_group.source.name,
            cpus=owners.cpus,
            models=owners.models,
            name=sched_class(db, key).name,
            latency=case.latency,
            condition=case.condition,
            regexp=case.regexp,
            uops=case.uops,
            units=None if case.units is None else list(case.units),
            instructions=counts[0],
            overridden=counts[1],
            where=case.where,
        )
        for (cpu_group, key, cases, counts), owners in sorted(
            shared, key=lambda item: (item[0][0].source.name, item[0][1])
        )
        for case in cases
        if wanted_units is None or wanted_units.intersection(case.units or ())
    ]
    return listing(scope, ReservationRow, rows, notes)


@remembered
def _cases(db: Reader, cpu_group: CpuGroup, class_id: int) -> tuple[_Case, ...]:
    named = sched_class(db, class_id)
    match = Match(named.id, named.name, named.kind)
    (own_condition,) = db.column("listings/class_condition", id=class_id)
    cases = []
    for outcome in chain(
        *class_entries(db, class_id, cpu_group.model.id if cpu_group.model else None)
    ):
        found = class_cost(db, cpu_group, match, outcome)
        text = outcome.condition and c_text(outcome.condition)
        if own_condition is not None:
            text = rtl_text(condition(db, own_condition))
        where = found.where if outcome.timing or outcome.schedule else named.where
        cases.append(
            _Case(found.latency, text, resources_text(db, outcome), found.uops, found.units, where)
        )
    return tuple(cases)


def resources_text(db: Reader, outcome: Outcome) -> str | None:
    if outcome.schedule:
        leaves = [leaf for write in outcome.schedule.writes.values() for leaf in write.leaves]
    elif outcome.timing and outcome.sched_class and outcome.sched_class.kind == "write":
        leaves = [outcome.timing]
    else:
        return outcome.timing and outcome.timing.regexp
    held = []
    for leaf in leaves:
        uses = db.rows("listings/unit_uses", id=leaf.id)
        if uses[0][0] is None:
            return None
        held += [_held(name, start, cycles) for _, name, start, cycles in uses if name and cycles]
    return " + ".join(held) or "nothing"


def _held(unit: str, start: int, cycles: int) -> str:
    def repeated(name: str, times: int) -> str:
        return name if times == 1 else f"{name}*{times}"

    held = repeated(unit, cycles)
    return f"({repeated('nothing', start)}, {held})" if start else held
