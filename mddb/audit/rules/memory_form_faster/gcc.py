"""Compares each reservation for an operand in memory with those for the same insn on registers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mddb.audit.finding import Finding, see
from mddb.audit.rules.memory_form_faster.load_units import load_units
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.names import counted, some
from mddb.timing.gcc.first_match import (
    InsnReservation,
    accepted,
    memory_attribute,
    model_groups,
    reservations,
    tested,
)
from mddb.timing.units import units_taken

_Values = Mapping[str, frozenset[str]]


def check(db: Reader, source: Source) -> Iterator[Finding]:
    if (memory := memory_attribute(db, source.id)) is None:
        return
    declared = reservations(db, source.id)
    values = {
        key: accepted(db, source.id, key)
        for key, names in tested(db, source.id).items()
        if memory in names and key in declared and declared[key].reached
    }
    loads = {key for key, own in values.items() if own[memory] & {"none", "load"} == {"load"}}
    plain = {key for key, own in values.items() if own[memory] & {"none", "load"} == {"none"}}
    others = {key: {a: v for a, v in own.items() if a != memory} for key, own in values.items()}
    twins = _twins(db, source.id, loads, plain, others)
    idle = _without_load_unit(db, source.id, loads, plain)
    for key in sorted(loads):
        load = declared[key]
        slower = [
            declared[twin]
            for twin in sorted(twins[key])
            if (declared[twin].latency or 0) > (load.latency or 0)
            and declared[twin].models & load.models
        ]
        if slower:
            yield _faster(load, slower)
        if key in idle:
            yield _idle(load, *idle[key])


def _twins(
    db: Reader, source_id: int, loads: set[int], plain: set[int], others: Mapping[int, _Values]
) -> dict[int, set[int]]:
    """Those that one alternative can get instead, and those that ask for the same other values."""
    known = reservations(db, source_id)
    alike = defaultdict(set)
    for key in plain:
        for model_id in known[key].models:
            alike[model_id, *others[key].items()].add(key)
    twins = {
        key: {twin for model in known[key].models for twin in alike[model, *others[key].items()]}
        for key in loads
    }
    for first, second in db.rows("audit/rival_reservations", source=source_id):
        for load, twin in (first, second), (second, first):
            if load in loads and twin in plain and _overlap(others[load], others[twin]):
                twins[load].add(twin)
    return twins


def _overlap(first: _Values, second: _Values) -> bool:
    return all(first[name] & second[name] for name in first.keys() & second.keys())


def _without_load_unit(
    db: Reader, source_id: int, loads: set[int], plain: set[int]
) -> dict[int, tuple[set[int], set[str]]]:
    """For each such reservation, the models and their load units."""
    units = units_taken(db, source_id).by_class
    found: dict[int, tuple[set[int], set[str]]] = defaultdict(lambda: (set(), set()))
    for model_ids, members in model_groups(db, source_id).items():
        own = [each.id for each in members if each.id in loads]
        usual = load_units(
            [units[key] for key in own], [units[r.id] for r in members if r.id in plain]
        )
        for key in own:
            if usual and usual.isdisjoint(units[key]):
                found[key][0].update(model_ids)
                found[key][1].update(usual)
    return found


def _faster(load: InsnReservation, slower: Sequence[InsnReservation]) -> Finding:
    rivals = some(f"{each.name} ({each.latency})" for each in slower)
    message = (
        f"{load.name} takes {counted(load.latency or 0, 'cycle')} with an operand in memory, less "
        f"than {rivals} on registers, so the scheduler expects its result too early."
    )
    shared = load.models & frozenset[int]().union(*(each.models for each in slower))
    return Finding(load.name, message, load.where, shared, see(slower))


def _idle(load: InsnReservation, model_ids: set[int], units: set[str]) -> Finding:
    message = (
        f"{load.name} is for an operand in memory but takes none of the units that the other loads "
        f"take ({some(sorted(units))}), so the scheduler sees no conflict with them."
    )
    return Finding(f"load unit of {load.name}", message, load.where, model_ids)
