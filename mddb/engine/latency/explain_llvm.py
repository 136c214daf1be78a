"""Explains LLVM's answers: instruction, writes and reads or itinerary, and the arithmetic."""

from collections.abc import Iterator

from mddb.answer import Step
from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.text import c_text
from mddb.engine.latency.costs import entry_of
from mddb.engine.latency.links import Link
from mddb.engine.latency.pairs import Pair
from mddb.engine.latency.parties import Party
from mddb.names import counted, some
from mddb.timing.outcomes import Advance, Outcome, Write, sched_class

_DECLARED = "as declared; the target's C++ may adjust it"


def alone(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> Iterator[Step]:
    yield from _model(cpu_group)
    yield from _classes(db, cpu_group, party, outcome)
    if _by_itinerary(cpu_group, outcome):
        yield Step(f"the latency is the end of the last stage, {_DECLARED}", None)
    elif outcome.schedule:
        for write in outcome.schedule.writes.values():
            yield from _write(db, cpu_group, write)
        yield Step(f"the latency is that of the slowest write, {_DECLARED}", None)
    elif party.instruction:
        yield from _default(cpu_group, party)


def paired(db: Reader, pair: Pair, link: Link) -> Iterator[Step]:
    cpu_group, cost = pair.cpu_group, link.cost
    assert pair.slots is not None
    defined, used = pair.slots
    yield from _model(cpu_group)
    yield from _classes(db, cpu_group, pair.producer, link.producer)
    if _by_itinerary(cpu_group, link.producer):
        yield from _operand_cycle(db, link.producer, defined, "writes")
        yield from _classes(db, cpu_group, pair.consumer, link.consumer)
        yield from _operand_cycle(db, link.consumer, used, "reads")
        yield from _itinerary_sum(db, pair, link)
    elif write := link.producer.schedule and link.producer.schedule.writes.get(defined.position):
        if defined.name:
            yield Step(f"{_operand(defined)} is def {defined.position}, so {write.name}", None)
        yield from _write(db, cpu_group, write)
        yield from _classes(db, cpu_group, pair.consumer, link.consumer)
        yield from _read(db, cpu_group, write, link.consumer, used)
    elif cost.via == "fallback" and pair.producer.instruction:
        yield Step(f"{_operand(defined)} is def {defined.position}, which has no write", None)
        yield from _default(cpu_group, pair.producer)
    if cost.latency is not None:
        how = "by default; the target's C++ may adjust it" if cost.via == "fallback" else _DECLARED
        yield Step(f"the latency is {counted(cost.latency, 'cycle')}, {how}", None)


def _by_itinerary(cpu_group: CpuGroup, outcome: Outcome) -> bool:
    if cpu_group.model:
        return cpu_group.model.uses_itineraries
    return outcome.sched_class is not None and outcome.sched_class.kind == "itinerary"


def _model(cpu_group: CpuGroup) -> Iterator[Step]:
    if cpu_group.model:
        both = "; with both kinds, its itineraries decide" * (cpu_group.model.kind == "both")
        yield Step(f"the model is {cpu_group.model.name}{both}", cpu_group.model.where)


def _classes(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> Iterator[Step]:
    insn, named = party.instruction, outcome.sched_class
    if insn is None:
        return
    if _by_itinerary(cpu_group, outcome):
        yield Step(
            f"{insn.name} has the class {named.name if named else 'NoItinerary'}", insn.where
        )
        return
    listed = ", ".join(db.column("timing/listed_classes", id=insn.id)) or "no writes"
    yield Step(f"{insn.name} lists {listed}", insn.where)
    if outcome.override_id is not None:
        rows = db.rows("timing/override", id=outcome.override_id)
        kind, where = rows[0][:2]
        yield Step(f"an {kind} gives it {', '.join(row[2] for row in rows if row[2])}", where)
    if outcome.condition:
        yield Step(f"this is the variant for {c_text(outcome.condition)}", None)
    if outcome.schedule is None and cpu_group.model:
        found = db.rows("timing/unsupported", id=named and named.id, model=cpu_group.model.id)
        yield from (Step(f"{name} is Unsupported", where) for name, where in found)
        yield Step(f"that is no valid class in {cpu_group.model.name}", None)


def _write(db: Reader, cpu_group: CpuGroup, write: Write) -> Iterator[Step]:
    for leaf in dict.fromkeys(write.leaves):
        yield from _route(db, cpu_group, write.class_id, {leaf.class_id}, set()) or ()
        times = write.leaves.count(leaf)
        repeated = f", {times} times" * (times > 1)
        yield Step(f"{leaf.name} takes {counted(leaf.latency or 0, 'cycle')}{repeated}", leaf.where)
    if write.latency < 0:
        yield Step("a negative latency means unknown, and counts as 1000 in a pair", None)


def _route(
    db: Reader, cpu_group: CpuGroup, start: int, goals: set[int | None], seen: set[int]
) -> list[Step] | None:
    """The aliases, sequences and variants that lead from a listed class to its leaf."""
    if start in goals:
        return []
    seen.add(start)
    model_id = cpu_group.model.id if cpu_group.model else None
    for how, target, where in db.rows("timing/class_targets", id=start, model=model_id):
        if target not in seen and (rest := _route(db, cpu_group, target, goals, seen)) is not None:
            names = sched_class(db, start).name, sched_class(db, target).name
            return [Step(f"{names[0]} {how} {names[1]}", where), *rest]
    return None


def _read(
    db: Reader, cpu_group: CpuGroup, write: Write, outcome: Outcome, used: RegOperand
) -> Iterator[Step]:
    read = outcome.schedule.reads.get(used.position) if outcome.schedule else None
    if used.name:
        which = f"so {read.name}" if read else "which has no read"
        yield Step(f"{_operand(used)} is register use {used.position}, {which}", None)
    if read is None:
        return
    if read.advance is None:
        yield Step(f"{read.name} has no advance", None)
        return
    owners = set(db.column("timing/advance_reads", id=read.advance.id))
    yield from _route(db, cpu_group, read.class_id, owners, set()) or ()
    yield Step(f"{read.name} {_advance(db, read.advance, write)}", read.advance.where)


def _advance(db: Reader, advance: Advance, write: Write) -> str:
    cycles = advance.after(write)
    if cycles is None:
        names = some((sched_class(db, key).name for key in advance.addends), 6)
        last = write.leaves[-1].name if write.leaves else write.name
        return f"does not advance after {last}, only after {names}"
    after = f" after {write.leaves[-1].name}" if advance.addends else ""
    return f"advances by {counted(cycles, 'cycle')}{after}"


def _operand_cycle(db: Reader, outcome: Outcome, slot: RegOperand, verb: str) -> Iterator[Step]:
    entry, where = entry_of(db, outcome), outcome.timing.where if outcome.timing else None
    if slot.operand is None:
        yield Step("no instruction shows its operands; give --def and --use as numbers", where)
    elif (cycle := entry.cycle(slot.operand)) is None:
        yield Step(f"its itinerary has no cycle for {_operand(slot)}", where)
    else:
        through = f", through {name}" if (name := entry.bypass(slot.operand)) else ""
        yield Step(f"it {verb} {_operand(slot)} in cycle {cycle}{through}", where)


def _itinerary_sum(db: Reader, pair: Pair, link: Link) -> Iterator[Step]:
    cost = link.cost
    if cost.via == "fallback":
        stages = entry_of(db, link.producer).stage_latency
        yield Step(f"that is no answer: the larger of the stages' {stages} and the default", None)
        yield from _default(pair.cpu_group, pair.producer)
    elif cost.default is not None:
        less = ", less 1 for the shared bypass" * (cost.via == "forwarding")
        yield Step(f"def cycle - use cycle + 1 is {cost.default}{less}", None)


def _default(cpu_group: CpuGroup, party: Party) -> Iterator[Step]:
    insn = party.instruction
    if insn is None or cpu_group.model is None:
        return
    if insn.transient:
        yield Step("the default for a copy-like or meta instruction is 0", None)
    elif insn.may_load:
        yield Step(
            f"the default for a load is LoadLatency, {cpu_group.model.load_latency}",
            cpu_group.model.where,
        )
    else:
        yield Step("the default is 1", None)


def _operand(slot: RegOperand) -> str:
    if slot.implicit:
        return f"the implicit {slot.name}"
    return f"operand {slot.operand}" + (
        f" (${slot.name})" if slot.name != str(slot.operand) else ""
    )
