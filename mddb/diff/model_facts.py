"""Describes a source's CPUs, units, classes and insns as `Fact`s and figures for comparison.

A *figure* is one property of a timing, such as its latency or its units.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from mddb.catalog.c_code import issue_rate
from mddb.catalog.entities import load, load_all
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source, models, units_by_name
from mddb.description.expr import Expr
from mddb.description.instructions import Attribute
from mddb.description.scheduling import Model, SchedClass, Timing, UnitRule
from mddb.diff.changes import (
    Change,
    Fact,
    Facts,
    Spelled,
    Symbol,
    Value,
    as_rtl,
    class_name,
    first_match,
    unit_names,
)
from mddb.recog.tunings import tuning_fields
from mddb.timing import timing_model
from mddb.timing.model import LATENCY, Bypass, Figure, SchedInsn, Scheduled
from mddb.timing.outcomes import Outcome, class_outcomes, units_of
from mddb.timing.pipeline import Usage

UNITS = Figure("units")
CLASS = Figure("class")
OPERAND_CYCLES = Figure("operand cycles")
# The figure whose value is the set of forwarding rules that have the instruction as producer.
RULES = Figure("rules")


class Compared(dict[Figure, Spelled]):
    """A map from each figure to its value. A figure that the model does not give has value None."""

    def __missing__(self, figure: Figure) -> Spelled:
        return Spelled(None, None)


def figures_of(insn: SchedInsn) -> Compared:
    """Every figure that a model gives an insn or a class, in a form comparable across sources."""
    cases = [_figures(case) for case in insn.cases()]
    if len(cases) == 1:
        return cases[0]
    tests = [outcome.condition for outcome in insn.outcomes]
    return Compared(
        (figure, first_match([(t, case[figure]) for t, case in zip(tests, cases, strict=True)]))
        for figure in dict.fromkeys(figure for case in cases for figure in case)
    )


def leaves_of(outcome: Outcome) -> tuple[Timing, ...]:
    """An outcome's timings: its reservation, its itinerary entry, or its resolved writes."""
    if outcome.timing:
        return (outcome.timing,)
    return outcome.schedule.leaves if outcome.schedule else ()


def class_names(outcome: Outcome) -> list[Symbol]:
    """The names of an outcome's resolved classes, and of the writes and reads that it lists."""
    names = [leaf.sched_class for leaf in leaves_of(outcome)]
    if schedule := outcome.schedule:
        names += [write.name for write in schedule.writes.values()]
        names += [read.name for read in schedule.reads.values()]
    return list(map(class_name, names))


def producer_classes(outcome: Outcome) -> dict[int, int]:
    """A map from each def's index to the id of the class that produces it.

    This is the class that a forwarding rule names: for a sequence of writes, the last write.
    """
    if outcome.timing:
        return {0: outcome.timing.class_id or 0}
    writes = outcome.schedule.writes.items() if outcome.schedule else ()
    return {at: leaf.class_id or 0 for at, write in writes for leaf in write.leaves[-1:]}


def _figures(scheduled: Scheduled) -> Compared:
    model, outcome = scheduled.insn.model, scheduled.outcome
    if outcome.timing is None and (cost := model.cost(scheduled)).via in ("fallback", None):
        text = f"{cost.latency} (fallback)" if cost.via else None
        return Compared({LATENCY: Spelled(text, text)})
    owner = None if model.classes_are_shared else model
    # Put the first def in the cache key, since an itinerary's latency depends on that operand.
    result = outcome.timing and scheduled.insn.operands.defs[:1]
    parts = (part and part.id for part in (outcome.timing, outcome.schedule))
    key = _figures, owner, result, *parts
    if key not in model.db.memory:
        model.db.memory[key] = _described(scheduled)
    figures: Compared = model.db.memory[key]
    return figures


def _described(scheduled: Scheduled) -> Compared:
    """All the figures of an outcome that is not a fallback, with units, classes and forwarding."""
    model, outcome = scheduled.insn.model, scheduled.outcome
    figures = Compared((f, Spelled(value, value)) for f, value in model.figures(scheduled).items())
    figures[UNITS] = spelled_units(model.pipeline.usage(outcome))
    names = tuple(dict.fromkeys(class_name(leaf.sched_class) for leaf in leaves_of(outcome)))
    figures[CLASS] = Spelled(", ".join(name.text for name in names), names)
    for at, read in outcome.schedule.reads.items() if outcome.schedule else ():
        if (rule := read.advance) and rule.producers and (figure := Figure("read", at)) in figures:
            writes = frozenset(zip(map(class_name, rule.producers), rule.addends, strict=True))
            figures[figure] = Spelled(figures[figure].text, (rule.cycles, writes))
    rules = frozenset(
        (
            at,
            class_name(load(model.db, SchedClass, consumer).name),
            *((rule.guard, rule.latency) for rule in each),
        )
        for at, producer in producer_classes(outcome).items()
        for consumer, each in model.bypasses(producer).items()
    )
    figures[RULES] = Spelled(None, rules)
    return figures


@lru_cache(maxsize=4096)
def spelled_units(usage: Usage) -> Spelled:
    """A `Spelled` for unit usage.

    Its ``meaning`` is the expanded regexp, so an edit to a define_reservation shows as a change.
    """
    if usage.alternatives is None:
        return Spelled(usage.text, usage.text)
    ways = (
        Counter((unit_names(units), *cycles) for units, *cycles in holds)
        for holds in usage.alternatives
    )
    return Spelled(usage.text, tuple(frozenset(way.items()) for way in ways))


# The fields that a diff shows for each kind of class, as {kind: {field name: figure}}.
_FIELDS = {
    "reservation": {"latency": LATENCY, "units": UNITS},
    "write": {
        "latency": LATENCY,
        "uops": Figure("uops"),
        "units": UNITS,
        "groups": Figure("groups"),
    },
    "read": {"advance": Figure("read", 0)},
    "itinerary": {
        "operand cycles": OPERAND_CYCLES,
        "stages": UNITS,
        "bypasses": Figure("bypasses"),
        "uops": Figure("uops"),
    },
}
CLASS_KINDS = tuple(_FIELDS)


def cpu_facts(db: Reader, source: Source, unknown_kinds: set[str]) -> Facts:
    by_id = models(db, source.id)
    if "tune" in unknown_kinds:
        # Without the -mtune table, CPUs are named after their models, so compare only the models.
        pipelines = (each for each in by_id.values() if source.cpu_count > 1)
        return {("cpu", each.name): Fact(each.place, {"model": each.name}) for each in pipelines}
    return {
        ("cpu", name): Fact(where, {"model": by_id[key].name if key else None})
        for name, kind, key, where in db.rows("catalog/cpus", source=source.id)
        if kind != "port" and kind not in unknown_kinds
    }


def issue_rate_facts(db: Reader, source: Source, cpu: str) -> Facts:
    rate = issue_rate(db, source, cpu)
    return {("model", "the model"): Fact(rate.place, {"issue rate": rate.rate})} if rate else {}


def tuning_facts(db: Reader, source: Source, cpu: str) -> Facts:
    return {
        ("tuning", name): Fact(it.place, {"value": it.written if it.value is None else it.value})
        for name, it in tuning_fields(db, source.id, cpu).items()
    }


def source_facts(db: Reader, source: Source) -> Facts:
    """The facts that belong to no CPU: GCC's attributes and their values."""
    facts: dict[tuple[str, str], Fact] = {}
    for each in load_all(db, Attribute, source.id):
        facts["attribute", each.name] = Fact(each.place, {"default": as_rtl(each.default)})
        for value in each.values:
            facts["attribute value", f"{each.name}={value}"] = Fact(each.place, {})
    return facts


@remembered
def facts_of_model(db: Reader, cpu_group: CpuGroup) -> Facts:
    """The facts for a model's units, classes and bypasses.

    If the group has no model, the facts are for the definitions that no CPU uses.
    """
    source, model = cpu_group.source, cpu_group.model
    model_id = model.id if model else None
    facts = dict(_units(db, source, model_id))
    for option in db.column("pipeline/options", source=source.id):
        facts["automata_option", option] = Fact(None, {})
    for rule in load_all(db, UnitRule, source.id):
        lists = rule.units, *rule.patterns
        if any(("unit", name) in facts for units in lists for name in units):
            subject = " ".join(f"({' '.join(sorted(units))})" for units in lists)
            facts[f"{rule.kind}_set", subject] = Fact(rule.place, {}, tuple(map(unit_names, lists)))
    if model and source.compiler == "llvm":
        facts["model", "the model"] = _properties(model)
    classes = classes_of(db, source, model_id)
    for named in classes.values():
        if named.kind == "reservation":
            facts[named.kind, named.name] = reservation_fact(db, source, named)
        elif model or source.partial:
            facts[named.kind, named.name] = _class_fact(db, cpu_group, named)
    for named in (each for each in classes.values() if each.kind == "reservation"):
        for consumer, (subject, fact) in _bypass_facts(db, source, named).items():
            if consumer in classes or not model:
                facts["bypass", subject] = fact
    return facts


def classes_of(db: Reader, source: Source, model_id: int | None) -> dict[int, SchedClass]:
    """A model's classes by id. With no model, the classes that no model has."""
    ids = db.column("diff/classes", source=source.id, model=model_id)
    return {key: load(db, SchedClass, key) for key in ids}


@remembered
def reservation_fact(db: Reader, source: Source, named: SchedClass) -> Fact:
    fields = _class_fact(db, CpuGroup(source, None, ()), named).fields
    fields = {**fields, "condition": as_rtl(named.condition)}
    return Fact(named.place, fields, class_name(named.name))


@remembered
def classes_by_name(db: Reader, source: Source) -> dict[str, SchedClass]:
    return {named.name: named for named in load_all(db, SchedClass, source.id)}


def effects_of_units(
    db: Reader, pair: tuple[CpuGroup, CpuGroup], names: tuple[str, str], change: Change
) -> Iterator[Change]:
    """The changes in throughput and units held that follow from a class's new units or micro-ops.

    These are slow to compute, so they are not among the class's fields.
    """
    old, new = (
        _as_insn(db, group, classes_by_name(db, group.source)[name])
        for group, name in zip(pair, names, strict=True)
    )
    before, after = (
        first_match([(c.outcome.condition, c.insn.model.cost(c).throughput) for c in insn.cases()])
        for insn in (old, new)
    )
    if before.meaning != after.meaning:
        yield change._replace(field="throughput", old=before.text, new=after.text)
    if change.old == change.new:
        # The text is the same, so the edit is in a define_reservation.
        was, now = (
            " ".join(unit for leaf in leaves_of(insn.outcomes[0]) for unit in units_of(db, leaf.id))
            for insn in (old, new)
        )
        if set(was.split()) != set(now.split()):
            yield change._replace(field="units held", old=was, new=now)


def _as_insn(db: Reader, cpu_group: CpuGroup, named: SchedClass) -> SchedInsn:
    model = timing_model(db, cpu_group, named.kind)
    outcomes = class_outcomes(db, named.id, model.model_id)
    return SchedInsn(model, Match(named.id, named.name, named.kind), outcomes)


def _class_fact(db: Reader, cpu_group: CpuGroup, named: SchedClass) -> Fact:
    insn = _as_insn(db, cpu_group, named)
    figures, identity = figures_of(insn), Symbol("class", named.name)
    fields: dict[str, Value | Spelled] = {
        field: figures[figure] for field, figure in _FIELDS[named.kind].items()
    }
    timing, schedule = insn.outcomes[0].timing, insn.outcomes[0].schedule
    if named.kind == "read":
        advances = (read.advance for read in (schedule.reads.values() if schedule else ()))
        advance = next(filter(None, advances), None)
        fields["advance"] = fields["advance"] if Figure("read", 0) in figures else 0
        return Fact(advance.place if advance else named.place, fields, identity)
    line = timing or (schedule and schedule.slowest)
    return Fact(line.place if line else named.place, fields, identity)


def _units(
    db: Reader, source: Source, model_id: int | None
) -> Iterator[tuple[tuple[str, str], Fact]]:
    for unit in units_by_name(db, source.id).values():
        if model_id in unit.model_ids if unit.model_ids else not model_id:
            fields: dict[str, Value | Spelled] = {
                "count": unit.count,
                "automaton": unit.automaton,
                "buffer size": unit.buffer_size,
                "super": Spelled(unit.super_unit, Symbol("unit", unit.super_unit or "")),
                "members": Spelled(" ".join(sorted(unit.members)), unit_names(unit.members)),
            }
            yield ("unit", unit.name), Fact(unit.place, fields, Symbol("unit", unit.name))


def _properties(model: Model) -> Fact:
    fields = {
        "scheduling": model.kind,
        "IssueWidth": model.issue_width,
        "MicroOpBufferSize": model.micro_op_buffer_size,
        "LoadLatency": model.load_latency,
        "HighLatency": model.high_latency,
        "MispredictPenalty": model.mispredict_penalty,
    }
    return Fact(model.place, fields)


@remembered
def _bypass_facts(db: Reader, source: Source, named: SchedClass) -> dict[int, tuple[str, Fact]]:
    """The bypasses from one reservation, as a map from consumer class id to (subject, `Fact`).

    The subject is the text "producer -> consumer".
    """
    bypasses = timing_model(db, CpuGroup(source, None, ())).bypasses(named.id)
    facts = {}
    for consumer, rules in bypasses.items():
        pair = named.name, load(db, SchedClass, consumer).name
        fact = Fact(rules[0].where, {"latency": _latency(rules)}, tuple(map(class_name, pair)))
        facts[consumer] = " -> ".join(pair), fact
    return facts


def _latency(rules: list[Bypass]) -> Spelled:
    cases: list[tuple[Expr | None, Value]] = [
        (Expr("match_test", value=rule.guard) if rule.guard else None, rule.latency)
        for rule in rules
    ]
    if rules[-1].guard:
        cases.append((None, "default"))
    return first_match(cases)
