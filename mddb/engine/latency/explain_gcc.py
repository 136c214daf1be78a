"""Explains GCC's answers: insn, attributes, reservation, bypass."""

from collections.abc import Iterator

from mddb.answer import Step
from mddb.catalog.caveats import declared_only
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.text import c_text
from mddb.engine.latency.links import Link
from mddb.engine.latency.pairs import Pair
from mddb.engine.latency.parties import Party
from mddb.names import counted
from mddb.terms.attributes import solver
from mddb.timing.outcomes import Outcome, bypasses_from

_ORIGINS = {
    "model": "on this CPU",
    "setting": "as the insn sets it",
    "default": "by default",
    "undeclared": "and is not declared here",
}


def alone(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> Iterator[Step]:
    yield from _attributes(db, cpu_group, party)
    named, own = outcome.sched_class, outcome.timing
    if named is None:
        silent = (
            "this part of the port has no" if cpu_group.source.partial else "GCC uses 0, having no"
        )
        yield Step(f"{silent} reservation that matches", None)
        return
    latency = "unknown" if own is None or own.latency is None else own.latency
    if party.instruction is None:
        yield Step(f"{named.name} has the default latency {latency}", named.where)
        return
    when = f" if {c_text(outcome.condition)}" if outcome.condition else ""
    text = f"the first reservation to match{when} is {named.name}, with latency {latency}"
    yield Step(text, named.where)


def paired(db: Reader, pair: Pair, link: Link) -> Iterator[Step]:
    cpu_group, cost = pair.cpu_group, link.cost
    yield from alone(db, cpu_group, pair.producer, link.producer)
    first, second = link.producer.sched_class, link.consumer.sched_class
    if pair.consumer.instruction:
        yield from alone(db, cpu_group, pair.consumer, link.consumer)
    if first and second:
        for rule in bypasses_from(db, first.id).get(second.id, ()):
            applies = cost.via == "bypass" and rule.guard == cost.guard
            guard = f" if {rule.guard} holds" if rule.guard else ""
            gives = "gives" if applies else "would give"
            text = f"a bypass to {second.name} {gives} {counted(rule.latency, 'cycle')}{guard}"
            yield Step(text, rule.where)
            if rule.guard_where:
                yield Step(f"{rule.guard} is defined in C", rule.guard_where)
            if applies:
                break
        else:
            yield Step(f"no bypass to {second.name} applies, so the default does", cost.where)
    elif first and cost.via == "fallback":
        yield Step(f"{first.name} has bypasses, so GCC asks insn_latency, which gives 0", None)
    if note := declared_only(db, cpu_group.source.id):
        yield Step(f"this is the {note}", None)


def _attributes(db: Reader, cpu_group: CpuGroup, party: Party) -> Iterator[Step]:
    if party.instruction is None or party.alternative is None:
        return
    yield Step(f"{party.name}, alternative {party.number}", party.instruction.where)
    model = cpu_group.model.name if cpu_group.model else None
    for step in solver(db, cpu_group.source.id).trace(party.alternative.id, model):
        values = "; ".join(
            ("computed in C" if value is None else str(value))
            + (f" if {c_text(condition)}" if condition else "")
            for value, condition in step.values
        )
        text = f"{step.attribute} is {values}, {_ORIGINS[step.origin]}"
        yield Step(text, str(step.place) if step.place else None)
