"""What a source says of its CPUs, units, classes and forwarding, as facts to compare."""

import json
from collections import defaultdict

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.diff.changes import Fact, Facts, Spelled, Value
from mddb.diff.meaning import as_rtl, first_match
from mddb.questions.listings.reservations import resources_text
from mddb.records.basics import Expr
from mddb.timing import class_cost
from mddb.timing.gcc.model import bypasses_from
from mddb.timing.llvm.itinerary_data import itinerary
from mddb.timing.outcomes import (
    Advance,
    Outcome,
    SchedClass,
    class_outcomes,
    condition,
    sched_class,
    timing,
)

# A line, and the numbers that it gives.
_Numbers = tuple[str | None, dict[str, Value]]

_PROPERTIES = (
    "scheduling",
    "IssueWidth",
    "MicroOpBufferSize",
    "LoadLatency",
    "HighLatency",
    "MispredictPenalty",
)


def source_facts(db: Reader, source: Source) -> Facts:
    """What belongs to no one CPU."""
    facts: dict[tuple[str, str], Fact] = {}
    for name, kind, model, where in db.rows("diff/cpus", source=source.id):
        if kind != "port":
            facts["cpu", name] = Fact(where, {"model": model})
    for name, values, default, where in db.rows("diff/attributes", source=source.id):
        fields = {"default": as_rtl(default and condition(db, default))}
        facts["attribute", name] = Fact(where, fields)
        for value in json.loads(values):
            facts["attribute value", f"{name}={value}"] = Fact(where, {})
    for kind, subject, where in db.rows("diff/unit_rules", source=source.id):
        facts[kind, subject] = Fact(where, {})
    return facts


@remembered
def model_facts(db: Reader, cpu_group: CpuGroup) -> Facts:
    """What one model has. With no model: what no CPU has."""
    model_id = cpu_group.model.id if cpu_group.model else None
    facts = dict(_units(db, cpu_group.source, model_id))
    if cpu_group.model and cpu_group.source.compiler == "llvm":
        (row,) = db.rows("diff/model", id=model_id)
        facts["model", "the model"] = Fact(
            cpu_group.model.where, dict(zip(_PROPERTIES, row, strict=True))
        )
    classes = [
        sched_class(db, key)
        for key in db.column("diff/classes", source=cpu_group.source.id, model=model_id)
    ]
    for named in classes:
        if named.kind == "reservation":
            facts[named.kind, named.name] = reservation_fact(db, named)
        elif cpu_group.model or cpu_group.source.partial:
            facts[named.kind, named.name] = _llvm_class(db, cpu_group, named)
    return facts | _bypasses(db, classes, here_only=cpu_group.model is not None)


@remembered
def reservation_fact(db: Reader, named: SchedClass) -> Fact:
    own = class_outcomes(db, named.id, None)[0].timing
    (test,) = db.column("listings/class_condition", id=named.id)
    fields: dict[str, Value | Spelled] = {"latency": own and own.latency}
    fields["units"] = _usage(db, own.id) if own else None
    fields["condition"] = as_rtl(test and condition(db, test))
    return Fact(named.where, fields)


def _usage(db: Reader, timing_id: int) -> Spelled:
    """Compared after expansion, so that an edit to a ``define_reservation`` shows."""
    alternatives = defaultdict(set)
    for alternative, *use in db.rows("diff/unit_uses", id=timing_id):
        alternatives[alternative].add(tuple(use))
    return Spelled(timing(db, timing_id).regexp, [*alternatives.values()])


def _units(db: Reader, source: Source, model_id: int | None) -> Facts:
    return {
        key: fact
        for key, fact, on in _all_units(db, source)
        if (model_id in on if on else not model_id)
    }


@remembered
def _all_units(db: Reader, source: Source) -> list[tuple[tuple[str, str], Fact, list[int]]]:
    units = []
    for row in db.rows("listings/units", source=source.id):
        name, _, automaton, count, buffer_size, super_unit, members, model_ids, where = row
        fields = {"count": count, "automaton": automaton, "buffer size": buffer_size}
        fields |= {"super": super_unit, "members": " ".join(sorted(json.loads(members)))}
        units.append((("unit", name), Fact(where, fields), json.loads(model_ids)))
    return units


def _llvm_class(db: Reader, cpu_group: CpuGroup, named: SchedClass) -> Fact:
    outcomes = class_outcomes(db, named.id, cpu_group.model.id if cpu_group.model else None)
    describe = {"itinerary": _entry, "write": _write, "read": _read}[named.kind]
    places, cases = zip(*(describe(db, cpu_group, outcome) for outcome in outcomes), strict=True)
    tests = [outcome.condition for outcome in outcomes]
    fields = {
        field: first_match(list(zip(tests, (case.get(field) for case in cases), strict=True)))
        for field in cases[0]
    }
    return Fact(places[0] or named.where, fields)


def _entry(db: Reader, _: CpuGroup, outcome: Outcome) -> _Numbers:
    if outcome.timing is None:
        return None, {}
    entry = itinerary(db, outcome.timing.id)
    fields: dict[str, Value] = {
        "operand cycles": " ".join(map(str, entry.operand_cycles or ())),
        "stages": "; ".join(map(str, entry.stages or ())),
        "bypasses": entry.bypass_text,
        "uops": outcome.timing.uops,
    }
    return outcome.timing.where, fields


def _write(db: Reader, cpu_group: CpuGroup, outcome: Outcome) -> _Numbers:
    found = class_cost(db, cpu_group, Match(0, "", "write"), outcome)
    units = " + ".join(sorted((resources_text(db, outcome) or "").split(" + ")))
    groups = outcome.schedule and db.column("diff/groups", id=outcome.schedule.id)[0]
    return found.where, {
        "latency": found.latency,
        "uops": found.uops,
        "units": units,
        "groups": groups,
    }


def _read(db: Reader, _: CpuGroup, outcome: Outcome) -> _Numbers:
    read = outcome.schedule.reads.get(0) if outcome.schedule else None
    advance = read.advance if read else None
    return advance.where if advance else None, {"advance": advance_text(db, advance)}


def advance_text(db: Reader, advance: Advance | None) -> Value:
    if advance is None or not advance.addends:
        return advance.cycles if advance else 0
    writes = sorted(
        sched_class(db, key).name + (f" ({addend:+})" if addend else "")
        for key, addend in advance.addends.items()
    )
    return f"{advance.cycles} after {', '.join(writes)}"


def _bypasses(
    db: Reader, classes: list[SchedClass], *, here_only: bool
) -> dict[tuple[str, str], Fact]:
    here = {named.id for named in classes}
    return {
        ("bypass", f"{named.name} -> {sched_class(db, consumer).name}"): _rules(
            db, named.id, consumer
        )
        for named in classes
        if named.kind == "reservation"
        for consumer in bypasses_from(db, named.id)
        if consumer in here or not here_only
    }


@remembered
def _rules(db: Reader, producer: int, consumer: int) -> Fact:
    rules = bypasses_from(db, producer)[consumer]
    cases: list[tuple[Expr | None, Value]] = [
        (Expr("match_test", value=rule.guard) if rule.guard else None, rule.latency)
        for rule in rules
    ]
    if rules[-1].guard:
        cases.append((None, "default"))
    return Fact(rules[0].where, {"latency": first_match(cases)})
