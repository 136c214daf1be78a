"""The producers and consumers on a heat map's axes, for each kind of description."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.report.records import Member
from mddb.timing import sched_insns, timing_model
from mddb.timing.gcc.model import bypasses_from
from mddb.timing.llvm.itinerary_data import entry_of
from mddb.timing.model import SchedInsn, Scheduled
from mddb.timing.outcomes import Advance, Outcome

_SOLE = RegOperand(None, None, 0)
_FIRST = RegOperand(None, 0, 0)


class End(NamedTuple):
    """``key`` holds all that a cost depends on, so the engine is asked about one end of each."""

    member: Member
    insn: SchedInsn
    slot: RegOperand | None
    key: Hashable


class Axes(NamedTuple):
    producer_noun: str
    consumer_noun: str
    producers: list[End]
    consumers: list[End]


def axes(
    db: Reader, cpu_group: CpuGroup, classes: Sequence[Match], shapes: Sequence[SchedInsn]
) -> Axes:
    """``shapes`` stand for the source's instructions."""

    def of_kind(kind: str) -> list[SchedInsn]:
        return sched_insns(db, cpu_group, [match for match in classes if match.kind == kind])

    if cpu_group.source.compiler == "gcc":
        return _reservations(db, cpu_group, of_kind("reservation"), shapes)
    if cpu_group.model and cpu_group.model.uses_itineraries:
        return _operands(db, cpu_group, of_kind("itinerary"))
    return _writes_and_reads(db, cpu_group, of_kind("write"), of_kind("read"))


def _reservations(
    db: Reader, cpu_group: CpuGroup, classes: list[SchedInsn], shapes: Sequence[SchedInsn]
) -> Axes:
    producers = []
    incoming = defaultdict(list)
    for insn in classes:
        own, rules = insn.outcomes[0].timing, bypasses_from(db, insn.match.id)
        outgoing = tuple((consumer, *each) for consumer, each in rules.items())
        for consumer, *each in outgoing:
            incoming[consumer].append((insn.match.id, *each))
        member = Member(insn.name, own and own.where)
        producers.append(End(member, insn, None, (own and own.latency, outgoing)))
    consumers = [end._replace(key=tuple(incoming[end.insn.match.id])) for end in producers]
    uncovered = (insn for insn in shapes if insn.outcomes[-1].sched_class is None)
    if classes and (example := next(uncovered, None)):
        member = Member("(no reservation)", None, example.name)
        silent = End(member, example._replace(outcomes=(Outcome(),)), None, None)
        producers.append(silent)
        consumers.append(silent)
    return Axes("reservations", "reservations", producers, consumers)


def _operands(db: Reader, cpu_group: CpuGroup, users: list[SchedInsn]) -> Axes:
    def ends(insn: SchedInsn, slots: Sequence[RegOperand], *more: object) -> Iterator[End]:
        entry = entry_of(db, insn.outcomes[0])
        where = insn.model.cost(Scheduled(insn, insn.outcomes[0])).where
        for slot in slots:
            if slot.operand is not None and insn.instruction:
                member = Member(f"{insn.name} op{slot.operand}", where, insn.instruction.name)
                key = entry.cycle(slot.operand), entry.bypass(slot.operand), entry.bypasses is None
                yield End(member, insn, slot, (*key, *more))

    producers: dict[object, End] = {}
    consumers: dict[object, End] = {}
    # Variants of a machine model beside the itineraries make no difference to a latency.
    for insn in (user._replace(outcomes=user.outcomes[-1:]) for user in users):
        default = insn.model.dependence(
            Scheduled(insn, Outcome()), Scheduled(insn, Outcome()), (_FIRST, _FIRST)
        )[0].latency
        defaults = entry_of(db, insn.outcomes[0]).stage_latency, default
        for end in ends(insn, insn.operands.defs, *defaults):
            producers.setdefault((end.member.name, end.key), end)
        for end in ends(insn, insn.operands.uses):
            consumers.setdefault(end.member.name, end)
    nouns = "results of itinerary classes", "operands of itinerary classes"
    return Axes(*nouns, list(producers.values()), list(consumers.values()))


def _writes_and_reads(
    db: Reader, cpu_group: CpuGroup, writes: list[SchedInsn], reads: list[SchedInsn]
) -> Axes:
    plain = SchedInsn(timing_model(db, cpu_group), Match(0, "(no read)", "read"), (Outcome(),))
    consumers = [End(Member(plain.name, None), plain, _SOLE, ((None, None),))]
    advances: dict[int, Advance] = {}
    for insn in reads:
        own = [_advance(outcome) for outcome in insn.outcomes]
        advances |= {advance.id: advance for advance in own if advance}
        key = tuple((o.condition, a and a.id) for o, a in zip(insn.outcomes, own, strict=True))
        consumers.append(End(Member(insn.name, own[0] and own[0].where), insn, _SOLE, key))

    def effect(insn: SchedInsn) -> Hashable:
        schedule = insn.outcomes[0].schedule
        write = schedule.writes.get(0) if schedule else None
        if write is None or len(insn.outcomes) > 1:
            return insn.match.id
        return write.latency, *(advance.after(write) for advance in advances.values())

    producers = [
        End(
            Member(insn.name, insn.model.cost(Scheduled(insn, insn.outcomes[-1])).where),
            insn,
            _SOLE,
            effect(insn),
        )
        for insn in writes
    ]
    return Axes("writes", "reads", producers, consumers)


def _advance(outcome: Outcome) -> Advance | None:
    """None also for an advance of no cycles, which most reads have."""
    read = outcome.schedule.reads.get(0) if outcome.schedule else None
    advance = read.advance if read else None
    return advance if advance and (advance.cycles or any(advance.addends.values())) else None
