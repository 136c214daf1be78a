"""Finds the pairs that two terms match, and costs each through `dependence`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product, starmap
from typing import NamedTuple

from mddb.answer import Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION, Match, users
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.cases import Assumptions
from mddb.description.expr import Expr
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.sharing import (
    PairSide,
    RowCpus,
    Shared,
    SharedPairs,
    SideMember,
    agreed,
    grouped,
    plainest_first,
    shared_pairs,
)
from mddb.terms.notes import role_steps
from mddb.terms.resolve import resolve_pair
from mddb.terms.term import CONSUMER, PRODUCER, Found
from mddb.timing import sched_insns, scheduled_alike, timing_model
from mddb.timing.dependence import dependence
from mddb.timing.model import SOLE_OPERAND, SchedInsn, Through, Via, names_a_class

# Pairs of a def and a use that are costed, over all CPUs. That many take a few seconds and 300 MB.
MAX_PAIRS = 200_000
MAX_PAIRS_WITHOUT_RULES = 5_000
# Of more pairs of named classes than this, a note says only that code may change them.
MAX_PAIRS_WITH_NOTES = 50

_INTO_UNRESERVED = "GCC gives 0 from a producer that has bypasses to an insn with no reservation"

# What --def and --use take: a name, an index or an implicit register.
OperandName = str | int | None


class PairCase(NamedTuple):
    """One case of a pair, as its row states it. The first case whose condition holds applies."""

    condition: Expr | None
    latency: int | None
    via: Via | None
    default: int | None
    guard: str | None
    guard_where: Place | None
    where: Place | None
    chosen_where: Place | None
    producer_class: str | None
    declared: int | None
    adjusted_where: str | None
    note: str | None

    @property
    def answer(self) -> Hashable:
        """The figure, and the line that gives it. No line gives a fallback."""
        where = None if self.via == "fallback" else self.where
        return self._replace(where=where, chosen_where=None, producer_class=None)


class Pair(NamedTuple):
    """Producers and consumers that have the same cases.

    ``through`` joins the first producer and the first consumer. ``feeds`` says whether one
    register can be both the def and the use.
    """

    producers: PairSide
    consumers: PairSide
    cases: tuple[PairCase, ...]
    through: Through
    feeds: bool | None

    @property
    def is_of_a_class(self) -> bool:
        """Whether a class was named, so that the figure is the declared one on every CPU."""
        return names_a_class(self.producers.insn, self.consumers.insn)

    @property
    def fused(self) -> bool | None:
        """Whether GCC fuses the two, which only lines of assembly can tell."""
        first, second = self.producers.insn, self.consumers.insn
        lines = first.match.decoded and second.match.decoded
        return first.model.fused(first, second) if lines else None


class _Matched(NamedTuple):
    """The matches of both terms, on CPUs that are sure to give them the same answers.

    ``registers`` join two lines of assembly. Pairs ``share_rows`` where a term is a mnemonic.
    """

    cpu_groups: list[CpuGroup]
    producers: Sequence[Match]
    consumers: Sequence[Match]
    registers: Sequence[Through] = ()
    share_rows: bool = False


class Pairs:
    """The pairs of one question. Call `find`, then `notes`. With ``every``, no two share a row."""

    def __init__(
        self,
        scope: Scope,
        terms: tuple[str, str],
        assumed: Assumptions,
        every: bool,
        operands: tuple[OperandName, OperandName] = (None, None),
    ) -> None:
        self._scope = scope
        self._terms = terms
        self._assumed = assumed
        self._every = every
        self._def, self._use = (
            None if name is None else str(name).removeprefix("$") for name in operands
        )
        self._first, self._second, self._notes = resolve_pair(scope, terms, (PRODUCER, CONSUMER))
        self._sources = [source for source in self._first.found if source in self._second.found]
        self._guesses = self._first.guesses, self._second.guesses
        self._budget = MAX_PAIRS
        self._some_cpu_has_both = False
        self._many_classes = False
        self._no_such_operand: str | None = None
        self._remarks: dict[str, None] = {}

    def find(
        self, *, for_rules: bool = False, rules_only: bool = False
    ) -> list[tuple[Pair, RowCpus]]:
        """The pairs that the terms match, each with its CPUs.

        Classes that are named exactly are paired even if no CPU has both; with ``for_rules``, any
        are. Pairs that cannot have a forwarding rule may be left out with ``rules_only`` and, if
        there are many, ``for_rules``.
        """
        work = []
        for source in self._sources:
            together = self._together(source)
            self._some_cpu_has_both |= bool(together)
            for terms in together:
                candidates = self._candidates(terms, rules_only, for_rules)
                work.append((terms, candidates, terms.cpu_groups))
            nowhere = CpuGroup(source, None, ())
            if not self._scope.cpus and (for_rules or not together):
                for terms in self._apart(nowhere, for_rules, bool(together)):
                    several = len(terms.producers) * len(terms.consumers) > 1
                    work.append((terms, self._candidates(terms, rules_only or several), [nowhere]))
        shared: Shared[Pair] = Shared()
        noted: dict[Hashable, Pair] = {}
        for terms, candidates, cpu_groups in work:
            if terms.share_rows:
                self._add_by_answer(shared, terms)
            for first, second in candidates:
                for pair in self._by_operand(first, second, terms.registers):
                    shared.add(key := _key(pair), pair, cpu_groups, (first, second))
                    if pair.is_of_a_class and any(case.note for case in pair.cases):
                        noted.setdefault(key, pair)
        if self._no_such_operand and not shared:
            raise QueryError(self._no_such_operand)
        found = plainest_first(
            shared, lambda pair: (pair.producers.members[0], pair.consumers.members[0])
        )
        return [(noted.get(_key(pair), pair), on) for pair, on in found] if noted else found

    def notes(self) -> list[str]:
        notes = [*self._notes, *caveats(self._scope, self._sources)]
        if not self._some_cpu_has_both and any(
            each.cpu_count for each in self._sources or self._scope.sources
        ):
            notes.append("no CPU has both '{}' and '{}'".format(*self._terms))
        return [*notes, *self._remarks, *unused_assumptions(self._assumed)]

    def is_guessed(self, pair: Pair) -> bool:
        """Whether either term matched only a word in a name."""
        first, second = pair.producers.insn.match, pair.consumers.insn.match
        return first.identity in self._guesses[0] or second.identity in self._guesses[1]

    def steps(self, pair: Pair, case: int) -> list[Step]:
        """How the first producer and the first consumer come to have one of their cases."""
        first, second = pair.producers.insn, pair.consumers.insn
        own = dependence(first, second, pair.through, self._assumed)[case].steps()
        return list(dict.fromkeys((*role_steps(first), *role_steps(second), *own)))

    def _together(self, source: Source) -> list[_Matched]:
        found: dict[object, _Matched] = {}
        seconds = self._second.found[source]
        for cpu_group, first in self._first.found[source].items():
            if (second := seconds.get(cpu_group)) is None:
                continue
            sides = first.matches, second.matches
            model = timing_model(self._scope.db, cpu_group)
            same: object = cpu_group
            if model.classes_are_shared and all(side[0].kind != INSTRUCTION for side in sides):
                same = tuple(tuple((m.id, m.role_uses) for m in side) for side in sides)
            share_rows = not self._every and "mnemonic" in (first.step, second.step)
            terms = _Matched([], *sides, self._joining(first, second), share_rows)
            for part in scheduled_alike(self._scope.db, cpu_group):
                key = same, model.cpu_key(part.cpus[0]) if part.cpus else None
                found.setdefault(key, terms._replace(cpu_groups=[])).cpu_groups.append(part)
        return list(found.values())

    def _apart(self, nowhere: CpuGroup, any_step: bool, met: bool) -> Sequence[_Matched]:
        """The matches of two classes that no CPU has together, which still have an answer."""
        source = nowhere.source
        on_any_cpu = timing_model(self._scope.db, nowhere).classes_are_shared
        firsts, seconds = (
            _classes(resolved.found[source].values(), any_step and on_any_cpu)
            for resolved in (self._first, self._second)
        )
        if not firsts or not seconds or (met and not on_any_cpu):
            return ()
        # A write has numbers only on a model, so take one that has the producer.
        cpu_group = nowhere if on_any_cpu else next(iter(self._first.found[source]))
        return [_Matched([cpu_group], firsts, seconds)]

    def _joining(self, first: Found, second: Found) -> Sequence[Through]:
        """The registers that join two lines of assembly; empty for other terms, or with --def or
        --use.
        """
        if first.line is None or second.line is None or self._def or self._use:
            return []
        from mddb.decode import joining

        registers = joining(first.line, second.line)
        if not registers:
            self._remarks[
                "the consumer reads no register that the producer writes, so every pair is listed"
            ] = None
        return registers

    def _insns(self, terms: _Matched) -> tuple[list[SchedInsn], list[SchedInsn]]:
        db, cpu_group = self._scope.db, terms.cpu_groups[0]
        consumers = as_consumers(db, cpu_group, terms.consumers)
        return sched_insns(db, cpu_group, terms.producers), sched_insns(db, cpu_group, consumers)

    def _candidates(
        self, terms: _Matched, rules_only: bool, rules_if_many: bool = False
    ) -> Iterable[tuple[SchedInsn, SchedInsn]]:
        """The pairs that get rows of their own, counted at once to refuse too broad a question."""
        if terms.share_rows:
            return ()
        firsts, seconds = self._insns(terms)
        named = not all(insn.is_instruction for insn in (*firsts, *seconds))
        if named and terms.cpu_groups[0].cpus:
            self._many_classes |= len(firsts) * len(seconds) > MAX_PAIRS_WITH_NOTES
        many = len(firsts) * len(seconds) > MAX_PAIRS_WITHOUT_RULES
        forms = many and firsts[0].match.asm and seconds[0].match.asm
        if rules_if_many and many and not (rules_only or forms):
            rules_only = True
            self._remarks["the terms match many pairs, so those without a rule are left out"] = None
        candidates: Iterable[tuple[SchedInsn, list[SchedInsn]]] = (
            _with_possible_rules(firsts, seconds)
            if rules_only
            else ((first, seconds) for first in firsts)
        )
        counted = []
        for first, others in candidates:
            uses = sum(1 if self._use else len(other.operands.uses) or 1 for other in others)
            self._spend(uses * (1 if self._def else len(first.operands.defs) or 1))
            counted.append((first, others))
        # A role can match the classes of two variants of one CPU.
        mixed = len(firsts) > 1 and len(seconds) > 1 and bool(firsts[0].match.role_uses)
        return (
            (first, second)
            for first, others in counted
            for second in others
            if not (mixed and first.model.exclude_each_other(first, second))
        )

    def _spend(self, pairs: int) -> None:
        self._budget -= pairs
        if self._budget < 0:
            how = "narrow them" if self._scope.cpus else "give --cpu, or narrow them"
            raise QueryError(
                f"the terms match more than {MAX_PAIRS:,} pairs; {how}, as to two lines of assembly"
            )

    def _add_by_answer(self, shared: Shared[Pair], terms: _Matched) -> None:
        """Adds one pair of sides for each answer."""

        def cost(first: SideMember, second: SideMember) -> tuple[PairCase, ...]:
            self._spend(1)
            return self._cases(first.insn, second.insn, Through(first.operand, second.operand))

        def pairs() -> list[SharedPairs[PairCase]]:
            producers = self._side(terms.cpu_groups[0], terms.producers, produces=True)
            consumers = self._side(terms.cpu_groups[0], terms.consumers, produces=False)
            return [
                x for on in terms.cpu_groups for x in shared_pairs(on, producers, consumers, cost)
            ]

        for each in timing_model(self._scope.db, terms.cpu_groups[0]).with_final_keys(pairs):
            pair = _named_by_plainest(each.first, each.second, each.cases)
            shared.add_known(_key(pair), pair, [each.cpu_group], each.availability)

    def _side(self, cpus: CpuGroup, matches: Sequence[Match], produces: bool) -> list[SideMember]:
        """The grouped producers or consumers. Scripts pair one term with many, so they are kept."""
        db = self._scope.db
        own = _kept_sides(db, cpus, produces, timing_model(db, cpus).key_detail)
        kept = {} if self._assumed or self._def or self._use else own
        if id(matches) in kept:
            return kept[id(matches)][1]
        insns = sched_insns(db, cpus, matches if produces else as_consumers(db, cpus, matches))
        ends = (self._defs, self._producer_key) if produces else (self._uses, self._consumer_key)
        members = grouped(insns, *ends)
        # Cache the side only if choosing its operands left no remark or error to be repeated.
        if members and all(insn.instruction for insn in insns):
            kept[id(matches)] = matches, members
        return members

    def _producer_key(self, insn: SchedInsn, defined: RegOperand) -> Hashable:
        """The model's key, with what decides the lines and the class that a row names."""
        return defined.indexes, *(
            (
                insn.model.producer_key(case, defined),
                case.outcome.condition,
                case.outcome.sched_class,
                case.outcome.schedule and case.outcome.schedule.id,
                case.outcome.override_id,
                case.units_where,
            )
            for case in insn.cases(self._assumed)
        )

    def _consumer_key(self, insn: SchedInsn, used: RegOperand) -> Hashable:
        """The model's key, with the line at which an InstRW may spell out a read advance."""
        keys = ((insn.model.consumer_key(case, used), case) for case in insn.cases(self._assumed))
        return tuple(
            (key, case.outcome.condition, key and case.outcome.override_id) for key, case in keys
        )

    def _by_operand(
        self, first: SchedInsn, second: SchedInsn, registers: Sequence[Through]
    ) -> list[Pair]:
        """A pair for each register that joins two insns, or else for each def and each use."""
        ways = registers or sorted(
            starmap(Through, product(self._defs(first), self._uses(second))), key=_unlikeliness
        )
        costs = {way: self._cases(first, second, way) for way in ways}
        feeds = {way: _feeds(first, second, way) for way in ways}
        if second.match.kind != INSTRUCTION and len(ways) > 1 and len({*costs.values()}) == 1:
            # The class treats all its operands alike.
            sides = PairSide([SideMember(first, ways[0].defined)]), PairSide([SideMember(second)])
            return [Pair(*sides, costs[ways[0]], ways[0], None)]
        by_def, by_use = defaultdict(set), defaultdict(set)
        for way in ways:
            if feeds[way] is not False:
                figures = tuple(case.latency for case in costs[way])
                by_def[way.used].add(figures)
                by_use[way.defined].add(figures)
        return [
            Pair(
                PairSide([SideMember(first, way.defined)], len(by_def[way.used]) > 1),
                PairSide([SideMember(second, way.used)], len(by_use[way.defined]) > 1),
                costs[way],
                way,
                feeds[way],
            )
            for way in ways
        ]

    def _cases(self, first: SchedInsn, second: SchedInsn, through: Through) -> tuple[PairCase, ...]:
        cases = []
        named = names_a_class(first, second)
        unasked = first.model.cost_hook if named and self._many_classes else None
        for case in dependence(first, second, through, self._assumed, declared=bool(unasked)):
            cost, name = case.cost, case.producer.class_name
            unreserved = cost.via == "fallback" and name and first.model.source.compiler == "gcc"
            by_write = first.match.kind == INSTRUCTION and cost.via == "write"
            chosen = first.model.chosen_where(case.producer.outcome) if by_write else None
            cases.append(
                PairCase(
                    condition=case.condition,
                    latency=cost.latency,
                    via=cost.via,
                    default=cost.default,
                    guard=cost.guard,
                    guard_where=cost.guard_where,
                    where=cost.where,
                    chosen_where=chosen,
                    producer_class=name,
                    declared=cost.declared,
                    adjusted_where=cost.adjusted_where,
                    note=cost.note or (_INTO_UNRESERVED if unreserved else unasked),
                )
            )
        return tuple(cases)

    def _defs(self, insn: SchedInsn) -> Sequence[RegOperand]:
        return self._chosen(insn, insn.operands.defs, self._def, "def")

    def _uses(self, insn: SchedInsn) -> Sequence[RegOperand]:
        return self._chosen(insn, insn.operands.uses, self._use, "register use")

    def _chosen(
        self, insn: SchedInsn, operands: Sequence[RegOperand], name: str | None, what: str
    ) -> Sequence[RegOperand]:
        """The operands that ``--def`` or ``--use`` asks for."""
        if insn.model.source.compiler == "gcc":
            if name:
                note = "GCC's latencies do not depend on the operand; --def and --use are ignored"
                self._remarks[note] = None
            return [SOLE_OPERAND]
        if insn.instruction is None or (insn.model.source.partial and not operands):
            number = int(name) if name and name.isdecimal() and len(name) < 10 else None
            if insn.match.kind == "itinerary" and number is None:
                note = "no instruction shows the class's operands; give --def and --use as numbers"
                self._remarks[note] = None
            return operands or [RegOperand(name, number, 0)]
        if name is None and operands:
            return operands
        chosen = [each for each in operands if name in (each.name, str(each.operand))] or [
            each
            for each in operands
            if (each.name or "").lower().lstrip("_") == (name or "").lower()
        ]
        if not chosen:
            owner = insn.instruction.name
            listed = some((f"{each.name} ({each.operand})" for each in operands), 12)
            self._no_such_operand = self._no_such_operand or (
                f"{owner} has no {what} called {name}; it has {listed}"
                if operands
                else f"{owner} has no {what}, variable operands aside; try `query latency {owner}`"
            )
        return chosen


@remembered
def _kept_sides(
    db: Reader, cpu_group: CpuGroup, produces: bool, key_detail: int
) -> dict[int, tuple[Sequence[Match], list[SideMember]]]:
    """A cache of sides, by the identity of a term's matches, which would be slow to hash."""
    return {}


def as_consumers(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> Sequence[Match]:
    """The matches as consumers: any reads, or else the instructions of the writes."""
    reads = [match for match in matches if match.kind == "read"]
    writes = [match for match in matches if match.kind == "write" and not match.role_uses]
    if reads or not writes:
        return reads or matches
    model_id = cpu_group.model.id if cpu_group.model else None
    using = {user.id: user for write in writes for user in users(db, write.id, model_id)}
    return sorted(using.values()) or writes


def _key(pair: Pair) -> Hashable:
    """A key that is equal for pairs that several CPUs can share."""
    match = pair.producers.insn.match
    alone = match.kind != INSTRUCTION and len(pair.producers.members) == 1
    return (
        match.identity if alone else pair.producers.key,
        pair.consumers.key,
        # CPUs share a class's row even if the compiler's code has a say on only some of them.
        tuple(case._replace(note=None) for case in pair.cases)
        if pair.is_of_a_class
        else pair.cases,
        pair.fused,
    )


def _named_by_plainest(
    producers: PairSide, consumers: PairSide, cases: tuple[PairCase, ...]
) -> Pair:
    """Puts first the plainest producer and consumer that a register can join."""
    feeds = {}
    firsts, seconds = _one_for_each_register(producers), _one_for_each_register(consumers)
    for indexes in product(firsts, seconds):
        first, second = producers.members[indexes[0]], consumers.members[indexes[1]]
        feeds[indexes] = _feeds(first.insn, second.insn, Through(first.operand, second.operand))
    indexes = next((key for key, joins in feeds.items() if joins is not False), (0, 0))
    producers, consumers = producers.named_by(indexes[0]), consumers.named_by(indexes[1])
    first, second = producers.members[0], consumers.members[0]
    others = (defined for defined in first.insn.operands.defs if defined != first.operand)
    ways = starmap(Through, product(others, second.insn.operands.uses))
    if all(_feeds(first.insn, second.insn, way) is False for way in ways):
        # The only def that the consumer can read goes without saying.
        producers = producers._replace(by_operand=False)
    through = Through(first.operand, second.operand)
    return Pair(producers, consumers, cases, through, agreed(feeds.values()))


def _one_for_each_register(side: PairSide) -> Iterable[int]:
    """The index of the first member with each register class or implicit register."""
    indexes: dict[str | None, int] = {}
    for index, (_, operand, *_) in enumerate(side.members):
        indexes.setdefault(operand.name if operand.implicit else operand.reg_class, index)
    return indexes.values()


def _feeds(producer: SchedInsn, consumer: SchedInsn, through: Through) -> bool | None:
    """Whether one register can be both the def and the use; None if that is not known."""
    if through.register:
        return True
    if through.defined == SOLE_OPERAND or None in (producer.instruction, consumer.instruction):
        return None
    from mddb.decode.llvm.registers import can_feed

    return can_feed(producer.model.db, producer.model.source.id, through.defined, through.used)


def _with_possible_rules(
    producers: list[SchedInsn], consumers: list[SchedInsn]
) -> Iterator[tuple[SchedInsn, list[SchedInsn]]]:
    """Each producer with the consumers that it could forward to, without trying every pair."""
    listening = defaultdict(set)
    for index, consumer in enumerate(consumers):
        for outcome in consumer.outcomes:
            for key in consumer.model.listens_on(outcome):
                listening[key].add(index)
    for producer in producers:
        keys = (key for each in producer.outcomes for key in producer.model.forwards_on(each))
        if indexes := set().union(*(listening.get(key, ()) for key in keys)):
            yield producer, [consumers[index] for index in sorted(indexes)]


def _unlikeliness(through: Through) -> int:
    """A sort key that puts last the pairs of operands least likely to be one register."""
    defined, used, _ = through
    if defined.implicit == used.implicit:
        return 2 * (defined.implicit and defined.name != used.name)
    return 1


def _classes(found: Iterable[Found], any_step: bool) -> list[Match]:
    classes = {
        match.id: match
        for each in found
        if any_step or each.step == "name"
        for match in each.matches
        if match.kind != INSTRUCTION
    }
    return [classes[key] for key in sorted(classes)]
