"""The producers and consumers on a heat map's axes, for each kind of description."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from mddb.engine.catalog import Core
from mddb.engine.latency.alone import figures
from mddb.engine.latency.costs import entry_of, fallback
from mddb.engine.latency.parties import Party, parties
from mddb.engine.reader import Reader
from mddb.engine.stored.instructions import Slot
from mddb.engine.stored.timings import Advance, Outcome, bypasses_from
from mddb.engine.terms.matches import Match
from mddb.report.records import Member

_SOLE = Slot(None, None, 0)


class End(NamedTuple):
    """``key`` holds all that a cost depends on, so the engine is asked about one end of each."""

    member: Member
    party: Party
    slot: Slot | None
    key: Hashable


class Axes(NamedTuple):
    producer_noun: str
    consumer_noun: str
    producers: list[End]
    consumers: list[End]


def axes(db: Reader, core: Core, classes: Sequence[Match], shapes: Sequence[Party]) -> Axes:
    """``shapes`` stand for the source's instructions."""

    def of_kind(kind: str) -> list[Party]:
        return parties(db, core, [match for match in classes if match.kind == kind])

    if core.source.compiler == "gcc":
        return _reservations(db, core, of_kind("reservation"), shapes)
    if core.model and core.model.uses_itineraries:
        return _operands(db, core, of_kind("itinerary"))
    return _writes_and_reads(db, core, of_kind("write"), of_kind("read"))


def _reservations(db: Reader, core: Core, classes: list[Party], shapes: Sequence[Party]) -> Axes:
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


def _operands(db: Reader, core: Core, users: list[Party]) -> Axes:
    def ends(party: Party, slots: Sequence[Slot], *more: object) -> Iterator[End]:
        entry = entry_of(db, party.outcomes[0])
        where = figures(db, core, party, party.outcomes[0]).where
        for slot in slots:
            if slot.operand is not None and party.instruction:
                member = Member(f"{party.name} op{slot.operand}", where, party.instruction.name)
                key = entry.cycle(slot.operand), entry.bypass(slot.operand), entry.bypasses is None
                yield End(member, party, slot, (*key, *more))

    producers: dict[object, End] = {}
    consumers: dict[object, End] = {}
    # Variants of a machine model beside the itineraries make no difference to a latency.
    for party in (user._replace(outcomes=user.outcomes[-1:]) for user in users):
        defaults = entry_of(db, party.outcomes[0]).stage_latency, fallback(core, party).latency
        for end in ends(party, party.slots.defs, *defaults):
            producers.setdefault((end.member.name, end.key), end)
        for end in ends(party, party.slots.uses):
            consumers.setdefault(end.member.name, end)
    nouns = "results of itinerary classes", "operands of itinerary classes"
    return Axes(*nouns, list(producers.values()), list(consumers.values()))


def _writes_and_reads(db: Reader, core: Core, writes: list[Party], reads: list[Party]) -> Axes:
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
            Member(party.name, figures(db, core, party, party.outcomes[-1]).where),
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
