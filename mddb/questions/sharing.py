"""Merges rows: CPUs, and pairs of instructions, that have the same answer share one row.

A pair has two *sides*, such as its producers and its consumers. Each side has *members*: an insn
with one of its operands.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from mddb.catalog.features import Availability, by_availability
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.sources import CpuGroup
from mddb.conditions.logic import conjunction
from mddb.conditions.text import c_text
from mddb.description.expr import Expr
from mddb.names import with_alternative
from mddb.relations import group_by
from mddb.timing.model import SOLE_OPERAND, SchedInsn

T = TypeVar("T")
_UNKNOWN = Availability()


class RowCpus(NamedTuple):
    """The CPUs that a row is about, and their models.

    If the CPUs lack the row's instructions, ``available`` is False and ``needs`` lists the missing
    features.
    """

    cpus: list[str]
    models: list[str]
    available: bool | None = None
    needs: list[str] | None = None


def row_cpus(cpu_groups: Iterable[CpuGroup]) -> RowCpus:
    on = RowCpus([], [])
    for cpu_group in cpu_groups:
        on.cpus.extend(cpu_group.cpus)
        if cpu_group.model and cpu_group.model.name not in on.models:
            on.models.append(cpu_group.model.name)
    return on


class Shared(Generic[T]):
    """Collects answers by key, each with its CPUs. Only the first answer for a key is kept."""

    def __init__(self) -> None:
        self._answers: dict[
            tuple[object, Availability], tuple[T, dict[tuple[str, ...], CpuGroup]]
        ] = {}

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(
        self,
        key: object,
        answer: T,
        cpu_groups: Iterable[CpuGroup],
        about: Sequence[SchedInsn] = (),
    ) -> None:
        """Add an answer. CPUs that lack the instructions in ``about`` get a separate entry."""
        ids = [insn.match.id for insn in about if insn.match.kind == INSTRUCTION]
        if not ids:
            self.add_known(key, answer, cpu_groups, _UNKNOWN)
            return
        for cpu_group in cpu_groups:
            for availability, part in by_availability(about[0].model.db, cpu_group, *ids):
                self.add_known(key, answer, [part], availability)

    def add_known(
        self, key: object, answer: T, cpu_groups: Iterable[CpuGroup], availability: Availability
    ) -> None:
        """Like `add`, for CPUs whose ``availability`` is already known."""
        known = self._answers.setdefault((key, availability), (answer, {}))[1]
        for cpu_group in cpu_groups:
            known[cpu_group.cpus[:1]] = cpu_group

    def __iter__(self) -> Iterator[tuple[T, RowCpus]]:
        for (_, (available, needs)), (answer, cpu_groups) in self._answers.items():
            cpus, models, *_ = row_cpus(cpu_groups.values())
            yield answer, RowCpus(cpus, models, available, list(needs) or None)


class SideMember(NamedTuple):
    """An insn on one side of a pair, with its def or use.

    ``rank``: if rows are shared, the insn's position among the term's matches, counted from 1. A
    mnemonic's simplest form comes first.
    ``group``: members with the same number are certain to give the same answers.
    """

    insn: SchedInsn
    operand: RegOperand = SOLE_OPERAND
    rank: int = 0
    group: int = 0


@dataclass(eq=False)
class PairSide:
    """The producers, or the consumers, of a row. The row is labelled with the first member.

    ``by_operand`` is true if the insns' other defs or uses give a different answer.
    """

    members: Sequence[SideMember]
    by_operand: bool = False

    @property
    def insn(self) -> SchedInsn:
        return self.members[0].insn

    @cached_property
    def key(self) -> Hashable:
        """A key that is equal for sides that look the same in a row."""
        shown = tuple(
            (insn.match.identity, insn.match.asm, insn.match.only_if, insn.number, operand.indexes)
            for insn, operand, *_ in self.members
        )
        return frozenset([shown])  # Unlike a tuple, a frozenset caches its hash.

    @property
    def names(self) -> list[str]:
        return [*self._listed[0]]

    @property
    def forms(self) -> dict[str, list[str]]:
        """The assembly examples of the members, by the name of the insn or alternative."""
        return {name: [*examples] for name, examples in self._listed[1].items()}

    @cached_property
    def groups(self) -> set[int]:
        return {member.group for member in self.members}

    @cached_property
    def is_sequence(self) -> bool:
        """Whether every member prints several instructions."""
        return all(_is_sequence(member.insn) for member in self.members)

    @cached_property
    def operand(self) -> tuple[str | None, int | None]:
        """The name and the number of the def or use. Each is None if the members differ in it."""
        operands = [member.operand for member in self.members]
        return agreed(each.name for each in operands), agreed(each.operand for each in operands)

    @cached_property
    def only_if(self) -> Expr | None:
        """The compiler options under which a role matches the members; None if they differ."""
        return agreed(member.insn.match.only_if for member in self.members)

    @cached_property
    def _listed(self) -> tuple[dict[str, None], dict[str, dict[str, None]]]:
        forms: dict[str, dict[str, None]] = defaultdict(dict)
        for insn, *_ in self.members:
            if insn.match.asm:
                forms[with_alternative(insn.name, insn.number)][insn.match.asm] = None
        return dict.fromkeys(member.insn.name for member in self.members), forms

    def named_by(self, index: int) -> "PairSide":
        """The side with one of its members moved to the front."""
        members = [self.members[index], *self.members[:index], *self.members[index + 1 :]]
        return PairSide(members, self.by_operand) if index else self


def only_if(first: PairSide, second: PairSide) -> str | None:
    """The compiler options under which roles match both sides, as a C expression."""
    both = conjunction(first.only_if, second.only_if)
    return both and c_text(both)


class CaseFields(Protocol):
    """A named tuple with the fields of one case of a pair."""

    def __iter__(self) -> Iterator[Any]: ...

    @property
    def answer(self) -> Hashable:
        """The fields in which pairs must be equal to share a row."""


Fields = TypeVar("Fields", bound=CaseFields)


@dataclass(eq=False)
class _Members:
    """Some or all of a term's members, for CPUs that have the same instructions.

    ``known`` maps an instruction's `Match.identity` to its availability on those CPUs.
    """

    members: Sequence[SideMember]
    known: Mapping[tuple[str, int], Availability]
    _sides: dict[frozenset[int], list[tuple[PairSide, list[Availability]]]] = field(
        default_factory=dict
    )

    @cached_property
    def groups(self) -> dict[int, SideMember]:
        """One member of each group."""
        return {member.group: member for member in self.members}

    @cached_property
    def had_and_lacked(self) -> tuple["_Members", "_Members"]:
        had: list[SideMember] = []
        lacked: list[SideMember] = []
        for member in self.members:
            lacks = self.known.get(member.insn.match.identity, _UNKNOWN).available is False
            (lacked if lacks else had).append(member)
        return _Members(had, self.known), _Members(lacked, self.known)

    def sides(self, groups: frozenset[int]) -> list[tuple[PairSide, list[Availability]]]:
        """The sides formed by the members of ``groups``, with their instructions' availabilities.

        Insns with all their operands in ``groups`` form one side. The other insns' members form one
        side for each operand name, and those sides have ``by_operand`` set.
        """
        if groups not in self._sides:
            incomplete = {member.rank for member in self.members if member.group not in groups}
            by_name = group_by(
                (member for member in self.members if member.group in groups),
                lambda member: member.operand.name if member.rank in incomplete else None,
            )
            self._sides[groups] = [
                (PairSide(members, name is not None), self._availabilities(members))
                for name, members in by_name.items()
            ]
        return self._sides[groups]

    def _availabilities(self, members: Iterable[SideMember]) -> list[Availability]:
        each = (self.known.get(member.insn.match.identity) for member in members)
        return list(dict.fromkeys(filter(None, each)))


class TermSide:
    """All the members that one term contributes to one side of the pairs."""

    def __init__(self, members: Sequence[SideMember]) -> None:
        self.members = members
        self.group_count = len({member.group for member in members})
        insns = (member.insn for member in members if member.insn.match.kind == INSTRUCTION)
        self._instructions = {insn.match.identity: insn for insn in insns}
        self._by_cpu: dict[tuple[str, ...], _Members] = {}
        self._by_availability: dict[tuple[Availability, ...], _Members] = {}

    def on(self, cpu: CpuGroup) -> _Members:
        """The members with their availability on ``cpu``, a group of at most one CPU.

        CPUs that have the same instructions get the same object.
        """
        if cpu.cpus not in self._by_cpu:
            insns = self._instructions
            availabilities = tuple(
                by_availability(x.model.db, cpu, x.match.id)[0][0] for x in insns.values()
            )
            members = _Members(self.members, dict(zip(insns, availabilities, strict=True)))
            self._by_cpu[cpu.cpus] = self._by_availability.setdefault(availabilities, members)
        return self._by_cpu[cpu.cpus]


class PairSharing(Generic[Fields, T]):
    """Merges the pairs that have the same answer on one model.

    Members that are certain to give the same answers form a group, so only one pair is costed for
    each combination of two groups.

    ``cost`` computes the cases of one pair. ``answer`` builds a result from two sides and the cases
    that all their pairs share. A field of a case is None if it differs between those pairs.
    """

    def __init__(
        self,
        cost: Callable[[SideMember, SideMember], tuple[Fields, ...]],
        answer: Callable[[PairSide, PairSide, tuple[Fields, ...]], T],
    ) -> None:
        self._cost = cost
        self._answer = answer
        self._groups: dict[Hashable, int] = {}
        self._cases: dict[tuple[int, int], tuple[Fields, ...]] = {}
        self._figures: dict[tuple[int, int], int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._answers: dict[tuple[_Members, _Members], list[tuple[T, Availability]]] = {}

    def side(
        self,
        insns: Iterable[SchedInsn],
        operands: Callable[[SchedInsn], Iterable[RegOperand]],
        key: Callable[[SchedInsn, RegOperand], Hashable],
    ) -> TermSide:
        """A member for each operand of each insn. Members with an equal ``key`` form one group."""
        groups = self._groups
        members = [
            SideMember(insn, operand, rank, groups.setdefault(key(insn, operand), len(groups)))
            for rank, insn in enumerate(sorted(insns, key=_is_sequence), 1)
            for operand in operands(insn)
        ]
        return TermSide(members)

    def answers(
        self, cpu_group: CpuGroup, firsts: TermSide, seconds: TermSide
    ) -> Iterator[tuple[T, CpuGroup, Availability]]:
        """The answers for all pairs. Available and unavailable pairs are never merged."""

        def members_on(cpu: str) -> tuple[_Members, _Members]:
            alone = cpu_group._replace(cpus=(cpu,))
            return firsts.on(alone), seconds.on(alone)

        alike = group_by(cpu_group.cpus, members_on)
        for sides, cpus in (alike or {(firsts.on(cpu_group), seconds.on(cpu_group)): []}).items():
            if sides not in self._answers:
                (had, lacked), others = sides[0].had_and_lacked, sides[1].had_and_lacked
                blocks = (had, others[0]), (had, others[1]), (lacked, sides[1])
                self._answers[sides] = [x for block in blocks for x in self._products(*block)]
            part = cpu_group._replace(cpus=tuple(cpus))
            yield from ((answer, part, known) for answer, known in self._answers[sides])

    def _products(self, firsts: _Members, seconds: _Members) -> Iterator[tuple[T, Availability]]:
        """Split the pairs into blocks that each have one answer, and yield those answers.

        A block is the Cartesian product of a subset of ``firsts`` and a subset of ``seconds``.
        """
        products = defaultdict(set)
        for group, first in firsts.groups.items():
            by_figure = defaultdict(set)
            for other, second in seconds.groups.items():
                if (group, other) not in self._figures:
                    cases = self._cases[group, other] = self._cost(first, second)
                    figure = tuple(case.answer for case in cases)
                    self._figures[group, other] = self._numbers.setdefault(
                        figure, len(self._numbers)
                    )
                by_figure[self._figures[group, other]].add(other)
            for number, others in by_figure.items():
                products[number, frozenset(others)].add(group)
        for (_, theirs), ours in products.items():
            sides = product(firsts.sides(frozenset(ours)), seconds.sides(theirs))
            for (one, ones_known), (another, anothers_known) in sides:
                distinct = {self._cases[pair] for pair in product(one.groups, another.groups)}
                merged = tuple(map(_agreed_fields, zip(*distinct, strict=True)))
                yield self._answer(one, another, merged), _availability(ones_known, anothers_known)


def plainest_first(
    shared: Shared[T], named: Callable[[T], Sequence[SideMember]]
) -> list[tuple[T, RowCpus]]:
    """Each source's answers, sorted so that the plainest forms of a mnemonic come first.

    ``named`` returns the members that label an answer's row, whose ranks are the sort key. Answers
    for instructions that the CPUs lack come last. Answers without a rank keep their order.
    """

    def rank(entry: tuple[T, RowCpus]) -> tuple[int, ...]:
        ranks = [member.rank for member in named(entry[0])]
        return any(ranks) and entry[1].available is False, *ranks

    by_source = groupby(shared, lambda entry: named(entry[0])[0].insn.model.source)
    return [entry for _, entries in by_source for entry in sorted(entries, key=rank)]


def agreed(values: Iterable[T]) -> T | None:
    """The common value, or None if the values differ."""
    first = next(others := iter(values))
    return first if first is not None and all(other == first for other in others) else None


def _agreed_fields(cases: Sequence[Fields]) -> Fields:
    shape: Callable[..., Fields] = type(cases[0])
    return cases[0] if len(cases) == 1 else shape(*map(agreed, zip(*cases, strict=True)))


def _availability(*sides: Sequence[Availability]) -> Availability:
    """The availability of a row, given the availabilities of the instructions on each side.

    The row is unavailable if every instruction on some side is. ``needs`` then lists the missing
    features that all the instructions on such a side need.
    """
    lacked = [side for side in sides if side and all(each.available is False for each in side)]
    if not lacked:
        return Availability(agreed(each.available for side in sides for each in side))
    needs = (
        name
        for side in lacked
        for name in side[0].needs
        if all(name in each.needs for each in side)
    )
    return Availability(False, tuple(dict.fromkeys(needs)))


def _is_sequence(insn: SchedInsn) -> bool:
    return bool(insn.match.form and insn.match.form.is_sequence)
