"""Walks the pairs that two terms match, and merges the CPUs on which they have the same answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.instructions import RegOperand
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.assume import Assumptions
from mddb.engine.latency.c_facts import are_rivals
from mddb.engine.latency.links import Link, links
from mddb.engine.latency.operand_choice import Operand, OperandChoice
from mddb.engine.latency.pair_filter import worth_pairing
from mddb.engine.latency.parties import Party, consumers, parties
from mddb.errors import QueryError
from mddb.questions.sharing import Shared
from mddb.terms.matches import CONSUMER, INSTRUCTION, PRODUCER, Found, Match
from mddb.terms.resolve import resolve_pair
from mddb.terms.steps import EXACT

MAX_PAIRS = 2_000_000
MAX_PAIRS_WITHOUT_RULES = 5_000
_NOTHING_INTO_UNRESERVED = (
    "GCC gives 0 from a producer that has bypasses to an insn with no reservation"
)
_OVERVIEW = PRODUCER._replace(overview=True), CONSUMER._replace(overview=True)


class Pair(NamedTuple):
    cpu_group: CpuGroup
    producer: Party
    consumer: Party
    slots: tuple[RegOperand, RegOperand] | None
    links: list[Link]
    any_use: bool = False

    @property
    def shown_slots(self) -> tuple[RegOperand | None, RegOperand | None]:
        """A class of consumers that treats all its operands alike names none of them."""
        defined, used = self.slots or (None, None)
        return defined, None if self.any_use else used


class _Meeting(NamedTuple):
    """The matches of both terms, on cores that are sure to give them the same answers."""

    cpu_groups: list[CpuGroup]
    producers: Sequence[Match]
    consumers: Sequence[Match]


class PairWalk:
    """With ``rules_only``, pairs that cannot have a forwarding rule may be left out.

    For ``overview``, see `Purpose`.
    """

    def __init__(
        self,
        scope: Scope,
        terms: tuple[str, str],
        assumed: Assumptions,
        operands: tuple[Operand, Operand] = (None, None),
        *,
        rules_only: bool = False,
        overview: bool = False,
    ) -> None:
        self._scope = scope
        self._terms = terms
        self._assumed = assumed
        self._operands = OperandChoice(*operands)
        self._rules_only = rules_only
        purposes = _OVERVIEW if overview else (PRODUCER, CONSUMER)
        self._first, self._second, self._notes = resolve_pair(scope, terms, purposes)
        self._sources = [source for source in self._first.found if source in self._second.found]
        self._budget = MAX_PAIRS
        self._met = False
        self._overview = overview
        self._remarks: dict[str, None] = {}

    def pairs(self, *, apart: bool = False) -> Shared[Pair]:
        """``apart`` takes in all classes that no CPU has together, not only named ones."""
        shared: Shared[Pair] = Shared()
        for source in self._sources:
            meetings = self._meetings(source)
            for meeting in meetings:
                self._met = True
                for pair in self._pairs_of(meeting):
                    shared.add(_key(pair), pair, meeting.cpu_groups)
            any_step = apart and source.compiler == "gcc"
            if not self._scope.cpus and (any_step or not meetings):
                self._add_unmet(source, shared, any_step=any_step)
        if self._operands.missing and not shared:
            raise QueryError(self._operands.missing)
        return shared

    def notes(self) -> list[str]:
        """Call this after `pairs`."""
        notes = [*self._notes, *caveats(self._scope, self._sources)]
        if not self._met and any(
            source.cpu_count for source in self._sources or self._scope.sources
        ):
            notes.append("no CPU has both '{}' and '{}'".format(*self._terms))
        return [*notes, *self._operands.notes, *self._remarks, *unused_assumptions(self._assumed)]

    def _meetings(self, source: Source) -> list[_Meeting]:
        meetings: dict[object, _Meeting] = {}
        seconds = self._second.found[source]
        for cpu_group, (_, firsts) in self._first.found[source].items():
            if cpu_group not in seconds:
                continue
            others = seconds[cpu_group].matches
            key: object = cpu_group
            if firsts[0].kind == others[0].kind == "reservation":
                key = tuple(m.id for m in firsts), tuple(m.id for m in others)
            meetings.setdefault(key, _Meeting([], firsts, others)).cpu_groups.append(cpu_group)
        return list(meetings.values())

    def _add_unmet(self, source: Source, shared: Shared[Pair], *, any_step: bool) -> None:
        """A reservation's numbers do not depend on the CPU, so the pair has an answer anyway."""
        firsts, seconds = (
            _classes(resolved.found[source].values(), any_step)
            for resolved in (self._first, self._second)
        )
        if not firsts or not seconds:
            return
        nowhere = CpuGroup(source, None, ())
        # An LLVM write has numbers only on a model, so take one that has the producer.
        cpu_group = nowhere if source.compiler == "gcc" else next(iter(self._first.found[source]))
        rules_only = len(firsts) * len(seconds) > 1
        for pair in self._pairs_of(_Meeting([cpu_group], firsts, seconds), rules_only=rules_only):
            shared.add(_key(pair), pair, [nowhere])

    def _pairs_of(self, meeting: _Meeting, *, rules_only: bool = False) -> Iterator[Pair]:
        db, cpu_group = self._scope.db, meeting.cpu_groups[0]
        firsts, seconds = (
            parties(db, cpu_group, meeting.producers),
            consumers(db, cpu_group, meeting.consumers),
        )
        if self._overview and len(firsts) * len(seconds) > MAX_PAIRS_WITHOUT_RULES:
            rules_only = True
            self._remarks["the terms match many pairs, so those without a rule are left out"] = None
        candidates = (
            worth_pairing(db, cpu_group, firsts, seconds)
            if rules_only or self._rules_only
            else [(first, seconds) for first in firsts]
        )
        self._budget -= sum(len(others) for _, others in candidates)
        if self._budget < 0:
            how = "narrow them" + ", or give --cpu" * (not self._scope.cpus)
            raise QueryError(f"the terms match more than {MAX_PAIRS:,} pairs; {how}")
        # A role can match the reservations of two variants of one CPU.
        mixed = len(firsts) > 1 and len(seconds) > 1 and bool(firsts[0].match.witnesses)
        for first, others in candidates:
            for second in others:
                both_classes = first.match.kind == second.match.kind == "reservation"
                if not (mixed and both_classes and are_rivals(db, first.match.id, second.match.id)):
                    yield from self._by_operand(cpu_group, first, second)

    def _by_operand(self, cpu_group: CpuGroup, first: Party, second: Party) -> list[Pair]:
        ends, db = (first, second), self._scope.db
        found = [
            Pair(cpu_group, *ends, slots, links(db, cpu_group, ends, slots, self._assumed))
            for slots in self._operands.slot_pairs(cpu_group, *ends)
        ]
        if cpu_group.source.compiler == "gcc" and any(map(_costs_nothing, found[0].links)):
            self._remarks[_NOTHING_INTO_UNRESERVED] = None
        is_class = second.match.kind != INSTRUCTION
        if is_class and len(found) > 1 and all(pair.links == found[0].links for pair in found):
            return [found[0]._replace(any_use=True)]
        return found


def _costs_nothing(link: Link) -> bool:
    return link.cost.via == "fallback" and link.producer.sched_class is not None


def _classes(found: Iterable[Found], any_step: bool) -> list[Match]:
    classes = {
        match.id: match
        for step, matches in found
        if any_step or step == EXACT
        for match in matches
        if match.kind != INSTRUCTION
    }
    return [classes[key] for key in sorted(classes)]


def _key(pair: Pair) -> object:
    """What must be equal for two pairs to share rows. A class hides whose operands it borrowed."""
    first, second = pair.producer, pair.consumer
    defined, used = pair.shown_slots
    return (
        (first.match[:3], first.number, defined if first.match.kind == INSTRUCTION else None),
        (
            second.match[:3],
            second.number,
            used and used[1:3] if second.match.kind != INSTRUCTION else used,
        ),
        tuple((link.condition, link.cost, link.producer.sched_class) for link in pair.links),
    )
