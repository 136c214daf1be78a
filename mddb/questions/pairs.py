"""Finds the producer-consumer pairs that two terms match, and groups CPUs with equal answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from mddb.answer import Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.features import Availability
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION, Match, users
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.cases import Assumptions
from mddb.errors import QueryError
from mddb.questions.pair_costs import (
    OperandName,
    OperandPicker,
    Pair,
    PairCase,
    every_way,
    named_by_plainest,
    pair_cases,
    pairs_by_operand,
)
from mddb.questions.sharing import (
    PairSharing,
    RowCpus,
    Shared,
    SideMember,
    TermSide,
    plainest_first,
)
from mddb.terms.notes import role_steps
from mddb.terms.resolve import resolve_pair
from mddb.terms.term import CONSUMER, PRODUCER, Found
from mddb.timing import sched_insns, scheduled_alike, stand_in, timing_model
from mddb.timing.dependence import dependence
from mddb.timing.model import SchedInsn, Through, TimingModel, names_a_class

# The limit on def-use pairs, summed over all CPUs. That many take a few seconds and 300 MB.
MAX_PAIRS = 200_000
# With more pairs than this, `query bypass` may omit the pairs that have no forwarding rule.
MAX_PAIRS_WITHOUT_RULES = 5_000
# With more pairs of classes than this, the cost hook is not run, and a general note is given.
MAX_PAIRS_WITH_NOTES = 50


class _Matched(NamedTuple):
    """The matches of both terms, on CPUs that are certain to give the same answers.

    registers   if both terms are assembly, the registers that the first writes and the second reads
    share_rows  whether pairs with the same answer share a row, as when a term is a mnemonic
    """

    cpu_groups: list[CpuGroup]
    producers: Sequence[Match]
    consumers: Sequence[Match]
    registers: Sequence[Through] = ()
    share_rows: bool = False


class Pairs:
    """The pairs of one question. Call `find`, then `notes`.

    With ``every``, each pair gets its own row, even if other pairs have the same answer.
    """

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
        self._defs = OperandPicker(operands[0], of_producers=True)
        self._uses = OperandPicker(operands[1], of_producers=False)
        self._names_an_operand = bool(self._defs.name or self._uses.name)
        self._choices = dict.fromkeys((self._defs, self._uses))
        self._first, self._second, self._notes = resolve_pair(scope, terms, (PRODUCER, CONSUMER))
        self._sources = [source for source in self._first.found if source in self._second.found]
        self._guesses = self._first.guesses, self._second.guesses
        self._budget = MAX_PAIRS
        self._some_cpu_has_both = False
        self._many_classes = False
        self._remarks: dict[str, None] = {}

    def find(
        self, *, for_rules: bool = False, rules_only: bool = False
    ) -> list[tuple[Pair, RowCpus]]:
        """The pairs that the terms match, each with its CPUs.

        Without ``--cpu``, two classes given by exact name are paired even if no CPU has both.

        ``rules_only``: pairs that cannot have a forwarding rule may be omitted.
        ``for_rules``: set by `query bypass`. Classes that no CPU has together are paired even if
        not named exactly. If there are many pairs, it also implies ``rules_only``.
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
                    shared.add(pair.key, pair, cpu_groups, (first, second))
                    if pair.is_of_a_class and any(case.note for case in pair.cases):
                        noted.setdefault(pair.key, pair)
        if not shared and (errors := [each.error for each in self._choices if each.error]):
            raise QueryError(errors[0])
        found = plainest_first(
            shared, lambda pair: (pair.producers.members[0], pair.consumers.members[0])
        )
        return [(noted.get(pair.key, pair), on) for pair, on in found] if noted else found

    def notes(self) -> list[str]:
        notes = [*self._notes, *caveats(self._scope, self._sources)]
        if not self._some_cpu_has_both and any(
            each.cpu_count for each in self._sources or self._scope.sources
        ):
            notes.append("no CPU has both '{}' and '{}'".format(*self._terms))
        remarks = self._remarks | {note: None for each in self._choices for note in each.remarks}
        return [*notes, *remarks, *unused_assumptions(self._assumed)]

    def is_guessed(self, pair: Pair) -> bool:
        """Whether the producer or consumer matched only because its name has the term's words."""
        first, second = pair.producers.insn.match, pair.consumers.insn.match
        return first.identity in self._guesses[0] or second.identity in self._guesses[1]

    def steps(self, pair: Pair, case: int) -> list[Step]:
        """The ``--explain`` steps for one case of the pair's first producer and first consumer."""
        first, second = pair.producers.insn, pair.consumers.insn
        cost_steps = dependence(first, second, pair.through, self._assumed)[case].steps()
        return list(dict.fromkeys((*role_steps(first), *role_steps(second), *cost_steps)))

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
                same = tuple(tuple((m.id, m.role_uses, m.only_if) for m in side) for side in sides)
            share_rows = not self._every and "mnemonic" in (first.step, second.step)
            terms = _Matched([], *sides, self._joining(cpu_group, first, second), share_rows)
            for key, part in _alike(model, by_fusion=bool(first.line and second.line)):
                found.setdefault((same, key), terms._replace(cpu_groups=[])).cpu_groups.append(part)
        return list(found.values())

    def _apart(self, nowhere: CpuGroup, any_step: bool, met: bool) -> Sequence[_Matched]:
        """The terms' classes, paired although no CPU has both. Such a pair still has a latency."""
        source = nowhere.source
        on_any_cpu = timing_model(self._scope.db, nowhere).classes_are_shared
        firsts, seconds = (
            _classes(resolved.found[source].values(), any_step and on_any_cpu)
            for resolved in (self._first, self._second)
        )
        if not firsts or not seconds or (met and not on_any_cpu):
            return ()
        # An LLVM write has a latency only within a model, so use a model that has the producer.
        cpu_group = nowhere if on_any_cpu else next(iter(self._first.found[source]))
        return [_Matched([cpu_group], firsts, seconds)]

    def _joining(self, cpu_group: CpuGroup, first: Found, second: Found) -> Sequence[Through]:
        """The registers that link two lines of assembly. Empty with ``--def`` or ``--use``."""
        if first.line is None or second.line is None or self._names_an_operand:
            return []
        from mddb.decode import joining
        from mddb.terms.assembly import as_one_insn

        if whole := as_one_insn(self._scope.db, cpu_group, first.line, second.line):
            note = f"{cpu_group.source.name} can also print the two lines as one insn, {whole}"
            self._remarks[f"{note}; ask for that name to see what both cost"] = None
        registers = joining(first.line, second.line)
        if not registers:
            self._remarks[
                "the consumer reads no register that the producer writes, so every pair is listed"
            ] = None
        return registers

    def _insns(self, terms: _Matched) -> tuple[list[SchedInsn], list[SchedInsn]]:
        db, cpu_group = self._scope.db, terms.cpu_groups[0]
        consumers = as_consumers(db, cpu_group, terms.consumers)
        firsts = sched_insns(db, cpu_group, terms.producers, self._assumed)
        return firsts, sched_insns(db, cpu_group, consumers, self._assumed)

    def _candidates(
        self, terms: _Matched, rules_only: bool, rules_if_many: bool = False
    ) -> Iterable[tuple[SchedInsn, SchedInsn]]:
        """The pairs of insns to list in separate rows; empty if ``terms`` shares rows.

        The pairs are counted before any is costed, so that too broad a query fails early.
        """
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
            uses = sum(1 if self._uses.name else len(other.operands.uses) or 1 for other in others)
            self._spend(uses * (1 if self._defs.name else len(first.operands.defs) or 1))
            counted.append((first, others))
        # A role can match classes that belong to different variants of one CPU. Skip a pair whose
        # producer and consumer never apply to the same variant.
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
        """Add the pairs to ``shared``, merging the pairs that have the same answer."""
        db = self._scope.db
        cpus = stand_in(db, terms.cpu_groups[0])
        plain = not (self._assumed or self._names_an_operand)
        groups = _plain_groups(db, cpus) if plain else _Groups(db, cpus, self._assumed)

        def answers() -> list[tuple[Pair, CpuGroup, Availability]]:
            producers, defs = groups.side(terms.producers, self._defs)
            consumers, uses = groups.side(terms.consumers, self._uses)
            self._choices |= {defs: None, uses: None}
            self._spend(producers.group_count * consumers.group_count)
            each_part = (
                groups.sharing.answers(on, producers, consumers) for on in terms.cpu_groups
            )
            return list(chain.from_iterable(each_part))

        for pair, part, availability in groups.model.with_final_keys(answers):
            shared.add_known(pair.key, pair, [part], availability)

    def _by_operand(
        self, first: SchedInsn, second: SchedInsn, registers: Sequence[Through]
    ) -> list[Pair]:
        """A `Pair` for each of ``registers`` or, if there are none, for each def and each use."""
        declared = self._many_classes and names_a_class(first, second)
        ways = registers or every_way(self._defs(first), self._uses(second))
        costs = {way: pair_cases(first, second, way, self._assumed, declared) for way in ways}
        return pairs_by_operand(first, second, costs)


class _Groups:
    """Groups a term's insns on one model, so that the insns of a group have equal latencies."""

    def __init__(self, db: Reader, cpus: CpuGroup, assumed: Assumptions) -> None:
        self.model = timing_model(db, cpus)
        self.sharing = PairSharing(self._cost, named_by_plainest)
        self._assumed = assumed
        self._sides: dict[Hashable, tuple[TermSide, OperandPicker]] = {}
        # Lists of matches are slow to hash, so cache keys use a number for each distinct list.
        # `_lists` maps a list's id() to the list and its number. Keeping the list alive stops
        # Python from reusing the id().
        self._lists: dict[int, tuple[Sequence[Match], int]] = {}
        self._numbers: dict[tuple[Match, ...], int] = {}

    def side(self, matches: Sequence[Match], like: OperandPicker) -> tuple[TermSide, OperandPicker]:
        """The grouped producers or consumers, and the picker that selected their operands."""
        if id(matches) not in self._lists:
            number = self._numbers.setdefault(tuple(matches), len(self._numbers))
            self._lists[id(matches)] = matches, number
        key = self._lists[id(matches)][1], like.of_producers, self.model.key_detail
        if key not in self._sides:
            db, cpus = self.model.db, self.model.cpu_group
            picker = OperandPicker(like.name, like.of_producers)
            side_matches = matches if like.of_producers else as_consumers(db, cpus, matches)
            key_of = self._producer_key if like.of_producers else self._consumer_key
            insns = sched_insns(db, cpus, side_matches, self._assumed)
            self._sides[key] = self.sharing.side(insns, picker, key_of), picker
        return self._sides[key]

    def _cost(self, first: SideMember, second: SideMember) -> tuple[PairCase, ...]:
        through = Through(first.operand, second.operand)
        return pair_cases(first.insn, second.insn, through, self._assumed)

    def _producer_key(self, insn: SchedInsn, defined: RegOperand) -> Hashable:
        """A key that is equal for producers with the same latencies, class and cited lines."""
        return (
            _kind(insn, defined),
            defined.indexes,
            *(
                (
                    insn.model.producer_key(case, defined),
                    case.outcome.condition,
                    case.outcome.sched_class,
                    case.outcome.schedule and case.outcome.schedule.id,
                    case.outcome.override_id,
                    case.units_where,
                )
                for case in insn.cases(self._assumed)
            ),
        )

    def _consumer_key(self, insn: SchedInsn, used: RegOperand) -> Hashable:
        """A key that is equal for consumers with the same latencies and cited lines.

        It includes the InstRW, since a row for a read advance may cite the InstRW's line.
        """
        keys = ((insn.model.consumer_key(case, used), case) for case in insn.cases(self._assumed))
        return _kind(insn, used), *(
            (key, case.outcome.condition, key and case.outcome.override_id) for key, case in keys
        )


@remembered
def _plain_groups(db: Reader, cpus: CpuGroup) -> _Groups:
    """Cached `_Groups` for questions without assumptions, since scripts often repeat a term."""
    return _Groups(db, cpus, Assumptions(()))


def _alike(model: TimingModel, by_fusion: bool) -> list[tuple[Hashable, CpuGroup]]:
    """A model's CPUs, split into groups that are scheduled alike, each with a key for the group."""
    whole = model.cpu_group
    if by_fusion and model.can_fuse and whole.cpus:  # fusion can depend on any tuning field
        return [(cpu, whole._replace(cpus=(cpu,))) for cpu in whole.cpus]
    parts = scheduled_alike(model.db, whole)
    return [(model.cpu_key(each.cpus[0]) if each.cpus else None, each) for each in parts]


def _kind(insn: SchedInsn, operand: RegOperand) -> Hashable:
    """A grouping key that keeps each line of assembly, and each named class, in its own group."""
    if insn.match.decoded:
        return insn.match.identity, insn.match.asm, insn.number, id(insn.match.facts), operand
    return insn.match.kind if insn.is_instruction else insn.match.identity


def as_consumers(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> Sequence[Match]:
    """The matches to use as consumers.

    If any match is a SchedRead, only the SchedReads are kept. Otherwise, SchedWrites that did not
    come from a role are replaced by the instructions that use them.
    """
    reads = [match for match in matches if match.kind == "read"]
    writes = [match for match in matches if match.kind == "write" and not match.role_uses]
    if reads or not writes:
        return reads or matches
    model_id = cpu_group.model.id if cpu_group.model else None
    using = {user.id: user for write in writes for user in users(db, write.id, model_id)}
    return sorted(using.values()) or writes


def _with_possible_rules(
    producers: list[SchedInsn], consumers: list[SchedInsn]
) -> Iterator[tuple[SchedInsn, list[SchedInsn]]]:
    """Each producer with the consumers that it may forward to, found through an index."""
    consumers_by_key = defaultdict(set)
    for index, consumer in enumerate(consumers):
        for outcome in consumer.outcomes:
            for key in consumer.model.listens_on(outcome):
                consumers_by_key[key].add(index)
    for producer in producers:
        keys = (key for each in producer.outcomes for key in producer.model.forwards_on(each))
        if indexes := set().union(*(consumers_by_key.get(key, ()) for key in keys)):
            yield producer, [consumers[index] for index in sorted(indexes)]


def _classes(found: Iterable[Found], any_step: bool) -> list[Match]:
    classes = {
        match.id: match
        for each in found
        if any_step or each.step == "name"
        for match in each.matches
        if match.kind != INSTRUCTION
    }
    return [classes[key] for key in sorted(classes)]
