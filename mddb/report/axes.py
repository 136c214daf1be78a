"""The producers and consumers on a heat map's axes, for each kind of description."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.alone import figures
from mddb.engine.latency.costs import entry_of, fallback
from mddb.engine.latency.parties import Party, parties
from mddb.report.records import Member
from mddb.terms.matches import Match
from mddb.timing.outcomes import Advance, Outcome, bypasses_from

_SOLE = RegOperand(None, None, 0)


class End(NamedTuple):
    """``key`` holds all that a cost depends on, so the engine is asked about one end of each."""

    member: Member
    party: Party
    slot: RegOperand | None
    key: Hashable


class Axes(NamedTuple):
    producer_noun: str
    consumer_noun: str
    producers: list[End]
    consumers: list[End]


def axes(
    db: Reader, cpu_group: CpuGroup, classes: Sequence[Match], shapes: Sequence[Party]
) -> Axes:
    """``shapes`` stand for the source's instructions."""

    def of_kind(kind: str) -> list[Party]:
        return parties(db, cpu_group, [match for match in classes if match.kind == kind])

    if cpu_group.source.compiler == "gcc":
        return _reservations(db, cpu_group, of_kind("reservation"), shapes)
    if cpu_group.model and cpu_group.model.uses_itineraries:
        return _operands(db, cpu_group, of_kind("itinerary"))
    return _writes_and_reads(db, cpu_group, of_kind("write"), of_kind("read"))


def _reservations(
    db: Reader, cpu_group: CpuGroup, classes: list[Party], shapes: Sequence[Party]
) -> Axes:
    producers = []
    incoming = defaultdict(list)
    for party in classes:
        own, rules = party.outcomes[0].timing, bypasses_from(db, party.match.id)
        outgoing = tuple((consumer, *each) for consumer, each in rules.items())
        for consumer, *each in outgoing:
            incoming[consumer].append((party.match.id, *each))
        member = Member(party.name, own and own.where)
        producers.append(End(member, party, None, (own and own.latency, outgoing)))
    consumers = [end._replace(key=tuple(incoming[end.party.match.id])) for end in producers]
    uncovered = (party for party in shapes if party.outcomes[-1].sched_class is None)
    if classes and (example := next(uncovered, None)):
        member = Member("(no reservation)", None, example.name)
        silent = End(member, example._replace(outcomes=(Outcome(),)), None, None)
        producers.append(silent)
        consumers.append(silent)
    return Axes("reservations", "reservations", producers, consumers)


def _operands(db: Reader, cpu_group: CpuGroup, users: list[Party]) -> Axes:
    def ends(party: Party, slots: Sequence[RegOperand], *more: object) -> Iterator[End]:
        entry = entry_of(db, party.outcomes[0])
        where = figures(db, cpu_group, party, party.outcomes[0]).where
        for slot in slots:
            if slot.operand is not None and party.instruction:
                member = Member(f"{party.name} op{slot.operand}", where, party.instruction.name)
                key = entry.cycle(slot.operand), entry.bypass(slot.operand), entry.bypasses is None
                yield End(member, party, slot, (*key, *more))

    producers: dict[object, End] = {}
    consumers: dict[object, End] = {}
    # Variants of a machine model beside the itineraries make no difference to a latency.
    for party in (user._replace(outcomes=user.outcomes[-1:]) for user in users):
        defaults = entry_of(db, party.outcomes[0]).stage_latency, fallback(cpu_group, party).latency
        for end in ends(party, party.slots.defs, *defaults):
            producers.setdefault((end.member.name, end.key), end)
        for end in ends(party, party.slots.uses):
            consumers.setdefault(end.member.name, end)
    nouns = "results of itinerary classes", "operands of itinerary classes"
    return Axes(*nouns, list(producers.values()), list(consumers.values()))


def _writes_and_reads(
    db: Reader, cpu_group: CpuGroup, writes: list[Party], reads: list[Party]
) -> Axes:
    plain = Party(Match(0, "(no read)", "read"), (Outcome(),))
    consumers = [End(Member(plain.name, None), plain, _SOLE, ((None, None),))]
    advances: dict[int, Advance] = {}
    for party in reads:
        own = [_advance(outcome) for outcome in party.outcomes]
        advances |= {advance.id: advance for advance in own if advance}
        key = tuple((o.condition, a and a.id) for o, a in zip(party.outcomes, own, strict=True))
        consumers.append(End(Member(party.name, own[0] and own[0].where), party, _SOLE, key))

    def effect(party: Party) -> Hashable:
        schedule = party.outcomes[0].schedule
        write = schedule.writes.get(0) if schedule else None
        if write is None or len(party.outcomes) > 1:
            return party.match.id
        return write.latency, *(advance.after(write) for advance in advances.values())

    producers = [
        End(
            Member(party.name, figures(db, cpu_group, party, party.outcomes[-1]).where),
            party,
            _SOLE,
            effect(party),
        )
        for party in writes
    ]
    return Axes("writes", "reads", producers, consumers)


def _advance(outcome: Outcome) -> Advance | None:
    """None also for an advance of no cycles, which most reads have."""
    read = outcome.schedule.reads.get(0) if outcome.schedule else None
    advance = read.advance if read else None
    return advance if advance and (advance.cycles or any(advance.addends.values())) else None
