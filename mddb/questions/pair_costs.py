"""Computes a producer-consumer pair's latency through each def and use.

When several pairs share a row, it also chooses the pair whose names the row shows.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product, starmap
from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION
from mddb.conditions.cases import Assumptions
from mddb.description.expr import Expr
from mddb.description.place import Place
from mddb.names import some
from mddb.questions.sharing import PairSide, SideMember, agreed
from mddb.timing.dependence import dependence
from mddb.timing.model import SOLE_OPERAND, SchedInsn, Through, Via, names_a_class

_INTO_UNRESERVED = "GCC gives 0 from a producer that has bypasses to an insn with no reservation"

# What --def and --use take: a name, an index or an implicit register.
OperandName = str | int | None


class PairCase(NamedTuple):
    """A pair's latency under one condition. The first case whose condition holds applies."""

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
        """The fields that must be equal for two pairs to share a row."""
        where = None if self.via == "fallback" else self.where
        return self._replace(where=where, chosen_where=None, producer_class=None)


@dataclass(eq=False)
class Pair:
    """A group of producers and a group of consumers. Every combination has the same ``cases``.

    ``through`` is the def and use that link the first producer to the first consumer. ``feeds``
    says whether one register can be both that def and that use.
    """

    producers: PairSide
    consumers: PairSide
    cases: tuple[PairCase, ...]
    through: Through
    feeds: bool | None

    @property
    def is_of_a_class(self) -> bool:
        """Whether either term named a class. If so, no CPU's code adjusts the declared latency."""
        return names_a_class(self.producers.insn, self.consumers.insn)

    @cached_property
    def key(self) -> Hashable:
        """A key for merging rows: pairs on different CPUs share a row if their keys are equal."""
        match, cases = self.producers.insn.match, self.cases
        alone = match.kind != INSTRUCTION and len(self.producers.members) == 1
        if self.is_of_a_class:
            # Ignore the note that a hook may change the latency, so that all CPUs share the row.
            cases = tuple(case._replace(note=None) for case in cases)
        return (
            (match.identity, match.only_if) if alone else self.producers.key,
            self.consumers.key,
            cases,
            self.fused,
        )

    @cached_property
    def fused(self) -> bool | None:
        """Whether GCC macro-fuses the pair. None unless both terms are lines of assembly."""
        first, second = self.producers.insn, self.consumers.insn
        lines = first.match.decoded and second.match.decoded
        return first.model.fused(first, second) if lines else None


class OperandPicker:
    """Selects the defs or uses that ``--def`` or ``--use`` names. Without a name, it selects all.

    ``remarks`` collects notes on the selection. ``error`` is the message for the first insn that
    has no such operand.
    """

    def __init__(self, name: OperandName, of_producers: bool) -> None:
        self.name = None if name is None else str(name).removeprefix("$")
        self.of_producers = of_producers
        self.remarks: dict[str, None] = {}
        self.error: str | None = None

    def __call__(self, insn: SchedInsn) -> Sequence[RegOperand]:
        name, operands = self.name, insn.operands.defs if self.of_producers else insn.operands.uses
        if insn.model.source.compiler == "gcc":
            if name:
                note = "GCC's latencies do not depend on the operand; --def and --use are ignored"
                self.remarks[note] = None
            return [SOLE_OPERAND]
        if insn.instruction is None or (insn.model.source.partial and not operands):
            number = int(name) if name and name.isdecimal() and len(name) < 10 else None
            if insn.match.kind == "itinerary" and number is None:
                note = "no instruction shows the class's operands; give --def and --use as numbers"
                self.remarks[note] = None
            return operands or [RegOperand(name, number, 0)]
        if name is None and operands:
            return operands
        chosen = [each for each in operands if name in (each.name, str(each.operand))] or [
            each
            for each in operands
            if (each.name or "").lower().lstrip("_") == (name or "").lower()
        ]
        if not chosen:
            owner, what = insn.instruction.name, "def" if self.of_producers else "register use"
            listed = some((f"{each.name} ({each.operand})" for each in operands), 12)
            self.error = self.error or (
                f"{owner} has no {what} called {name}; it has {listed}"
                if operands
                else f"{owner} has no {what}, variable operands aside; try `query latency {owner}`"
            )
        return chosen


def pair_cases(
    first: SchedInsn,
    second: SchedInsn,
    through: Through,
    assumed: Assumptions,
    declared: bool = False,
) -> tuple[PairCase, ...]:
    """The cases of a pair's latency.

    With ``declared``, a port's cost hook is not run. Each case instead gets a note that the hook
    may change the latency.
    """
    cases = []
    hook_note = first.model.cost_hook if declared else None
    for case in dependence(first, second, through, assumed, declared=bool(hook_note)):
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
                note=cost.note or (_INTO_UNRESERVED if unreserved else hook_note),
            )
        )
    return tuple(cases)


def pairs_by_operand(
    first: SchedInsn, second: SchedInsn, costs: dict[Through, tuple[PairCase, ...]]
) -> list[Pair]:
    """A `Pair` for each entry of ``costs``, which maps a def and a use to their latency cases."""
    ways = list(costs)
    feeds = {way: _feeds(first, second, way) for way in ways}
    if second.match.kind != INSTRUCTION and len(ways) > 1 and len({*costs.values()}) == 1:
        # The consumer is a class with the same latency through every operand, so give one pair.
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


def every_way(defs: Iterable[RegOperand], uses: Iterable[RegOperand]) -> list[Through]:
    """Each combination of a def and a use. Those least likely to share a register come last."""

    def unlikeliness(through: Through) -> int:
        defined, used, _ = through
        if defined.implicit == used.implicit:
            return 2 if defined.implicit and defined.name != used.name else 0
        return 1

    return sorted(starmap(Through, product(defs, uses)), key=unlikeliness)


def named_by_plainest(
    producers: PairSide, consumers: PairSide, cases: tuple[PairCase, ...]
) -> Pair:
    """A `Pair` that lists first the plainest producer and consumer that can share a register.

    The row shows the names of those two insns.
    """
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
    if producers.by_operand and all(_feeds(first.insn, second.insn, way) is False for way in ways):
        # The consumer can read no other def, so the row need not name this def.
        producers = PairSide(producers.members)
    through = Through(first.operand, second.operand)
    return Pair(producers, consumers, cases, through, agreed(feeds.values()))


def _one_for_each_register(side: PairSide) -> Iterable[int]:
    """The index of one member (the first) for each distinct register class or implicit register."""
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
