"""The cost of a true dependence between two outcomes, by each compiler's own rule."""

from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.parties import Party
from mddb.records.basics import Expr
from mddb.timing.llvm.itinerary_data import NO_ENTRY, Itinerary, itinerary
from mddb.timing.outcomes import Advance, Outcome, Write, bypasses_from, class_entries

# TargetSchedModel's capLatency.
UNKNOWN_WRITE_LATENCY = 1000
RULE_VIAS = ("bypass", "forwarding", "read-advance")


class Cost(NamedTuple):
    """``default`` is the latency without the forwarding rule, if one applied."""

    latency: int | None
    via: str | None
    where: str | None
    default: int | None = None
    guard: str | None = None
    guard_where: str | None = None

    @property
    def condition(self) -> Expr | None:
        return None if self.guard is None else Expr("match_test", value=self.guard)


UNKNOWN = Cost(None, None, None)


def gcc_costs(
    db: Reader, cpu_group: CpuGroup, party: Party, producer: Outcome, consumer: Outcome
) -> list[Cost]:
    """As dep_cost_1 and internal_insn_latency. All but the last cost have a guard."""
    if producer.sched_class is None:
        return [fallback(cpu_group, party)]
    own = producer.timing
    default = Cost(own.latency, "default", own.where, own.latency) if own else UNKNOWN
    rules = bypasses_from(db, producer.sched_class.id)
    if consumer.sched_class is None:
        # With bypass_p true, internal_insn_latency answers 0 for an insn with no reservation.
        if rules and not cpu_group.source.partial:
            return [Cost(0, "fallback", default.where)]
        return [UNKNOWN if rules else default]
    if cpu_group.source.kind == "excerpt":
        default = _not_shown(default)
    costs = [
        Cost(rule.latency, "bypass", rule.where, default.default, rule.guard, rule.guard_where)
        for rule in rules.get(consumer.sched_class.id, ())
    ]
    return costs if costs and costs[-1].guard is None else [*costs, default]


def llvm_cost(
    db: Reader,
    cpu_group: CpuGroup,
    party: Party,
    ends: tuple[Outcome, Outcome],
    slots: tuple[RegOperand, RegOperand],
) -> Cost:
    """As TargetSchedModel::computeOperandLatency."""
    producer = ends[0]
    by_itinerary = producer.sched_class is not None and producer.sched_class.kind == "itinerary"
    if by_itinerary or (cpu_group.model and cpu_group.model.uses_itineraries):
        return _itinerary_cost(db, cpu_group, party, ends, slots)
    if producer.schedule is None:
        if producer.timing:
            return Cost(None, None, producer.timing.where, producer.timing.latency)
        return fallback(cpu_group, party)
    write = producer.schedule.writes.get(slots[0].position)
    if write is None:
        return fallback(cpu_group, party)
    reads = ends[1].schedule.reads if ends[1].schedule else {}
    advance = reads[slots[1].position].advance if slots[1].position in reads else None
    cost = _write_cost(write, advance, party)
    return _not_shown(cost) if cpu_group.source.partial and advance is None else cost


def fallback(cpu_group: CpuGroup, party: Party) -> Cost:
    """What the compiler uses where the description is silent. An excerpt may only seem silent."""
    insn = party.instruction
    if cpu_group.source.partial or cpu_group.model is None:
        return Cost(None, None, insn.where if insn else None)
    if insn is None:
        return Cost(None, "fallback", cpu_group.model.where)
    if cpu_group.source.compiler == "gcc" or insn.transient:
        return Cost(0, "fallback", insn.where)
    return Cost(cpu_group.model.load_latency if insn.may_load else 1, "fallback", insn.where)


def _not_shown(plain: Cost) -> Cost:
    """An excerpt that shows no rule for a pair does not prove that there is none."""
    return Cost(None, None, plain.where, plain.default)


def entry_of(db: Reader, outcome: Outcome) -> Itinerary:
    return itinerary(db, outcome.timing.id) if outcome.timing else NO_ENTRY


def _itinerary_cost(
    db: Reader,
    cpu_group: CpuGroup,
    party: Party,
    ends: tuple[Outcome, Outcome],
    slots: tuple[RegOperand, RegOperand],
) -> Cost:
    defined, used = slots[0].operand, slots[1].operand
    if defined is None or used is None or not (cpu_group.model or _of_one_cpu(db, ends)):
        return UNKNOWN
    first, second = entry_of(db, ends[0]), entry_of(db, ends[1])
    where = ends[0].timing.where if ends[0].timing else None
    written, read = first.cycle(defined), second.cycle(used)
    if written is None or read is None or read > written + 1:
        default, stages = fallback(cpu_group, party), first.stage_latency
        if default.latency is None or stages is None:
            return default
        return Cost(max(default.latency, stages), "fallback", where or default.where)
    latency = written - read + 1
    if latency > 0 and (first.bypasses is None or second.bypasses is None):
        return Cost(None, None, where)
    if latency > 0 and first.bypass(defined) and first.bypass(defined) == second.bypass(used):
        return Cost(latency - 1, "forwarding", where, latency)
    return Cost(latency, "itinerary", where, latency)


def _of_one_cpu(db: Reader, ends: tuple[Outcome, Outcome]) -> bool:
    """Whether two entries of an excerpt, which does not show their CPUs, can be taken together."""
    first, second = (end.timing for end in ends)
    if first is None or second is None or first == second:
        return True
    alone = all(len(class_entries(db, own.class_id or 0, None)) == 1 for own in (first, second))
    return alone and first.where.rpartition(":")[0] == second.where.rpartition(":")[0]


def _write_cost(write: Write, advance: Advance | None, party: Party) -> Cost:
    latency = write.latency if write.latency >= 0 else UNKNOWN_WRITE_LATENCY
    if advance and (cycles := advance.after(write)):
        return Cost(max(0, latency - cycles), "read-advance", advance.where, latency)
    where = write.where or (party.instruction and party.instruction.where)
    return Cost(latency, "write", where, latency)
