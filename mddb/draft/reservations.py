"""Groups a reference's `Sample`s into reservations, and finds the bypasses between them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, TypeVar

from mddb.catalog.reader import Reader
from mddb.description.place import Place
from mddb.draft.samples import InsnKind, Sample, insn_kinds, latency_of
from mddb.draft.units import Holds
from mddb.questions.check.join import Join
from mddb.relations import group_by
from mddb.timing.dependence import dependence, feeding
from mddb.timing.model import FORWARDING_RULES, Scheduled

# Catch-all types. Their insns have nothing in common, so no reservation is drafted for them.
_VAGUE_TYPES = ("unknown", "untyped", "multi", "multiple", "other", "no_insn")
# The preferred names for a reservation that covers several types.
_PLAINEST_TYPES = (
    "alu",
    "alu_sreg",
    "arith",
    "load",
    "load_4",
    "imul",
    "mul",
    "fadd",
    "fadds",
    "neon_add",
)

_Item = TypeVar("_Item")


class AttributeTest(NamedTuple):
    name: str
    values: tuple[str, ...]
    negated: bool = False


_Tests = tuple[AttributeTest, ...]


class Forward(NamedTuple):
    """A drafted bypass. ``needs_guard`` is true if it applies to only some consumer operands."""

    latency: int
    needs_guard: bool
    where: Place | None


@dataclass(eq=False)
class DraftReservation:
    """A reservation being drafted.

    ``samples`` has every sample that it matches, even those with another latency in the reference.
    """

    types: list[str]
    tests: _Tests
    latency: int
    holds: Holds
    samples: list[Sample] = field(default_factory=list)
    bypasses: dict["DraftReservation", list[Forward]] = field(default_factory=dict)
    name: str = ""

    def takes(self, insn: InsnKind) -> bool:
        passes = ((insn.values[x.name] in x.values) != x.negated for x in self.tests)
        return insn.values["type"] in self.types and all(passes)

    @property
    def agreeing(self) -> list[Sample]:
        return [each for each in self.samples if each.latency == self.latency]


def reservations(
    db: Reader, joined: Join, samples: Sequence[Sample], types: Sequence[str]
) -> list[DraftReservation]:
    """The draft's reservations in the order of the port's ``types``. No insn matches two."""
    by_type, parts = group_by(samples, lambda each: each.insn.values["type"]), []
    for name in (each for each in types if each in by_type and each not in _VAGUE_TYPES):
        of_type = by_type[name]
        for tests, latency, holds in _timings_by_value(of_type, list(of_type[0].insn.values)[1:]):
            parts.append(part := DraftReservation([name], tests, latency, holds))
            part.samples = [each for each in of_type if part.takes(each.insn)]
    forwards = _model_bypasses(parts) if joined.is_model else _table_bypasses(db, joined, parts)
    for producer, consumer, forward in forwards:
        if forward.latency != producer.latency:
            producer.bypasses.setdefault(consumer, []).append(forward)
    return _named(_merged(parts))


def _commonest(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[_Item]:
    return max(group_by(items, key).values(), key=len)


def _weight(samples: Sequence[Sample]) -> tuple[int, int, int]:
    """A key that ranks groups of samples of equal latency. The highest sets the type's latency.

    It compares the number of scalar mnemonics, then the number of samples, then the latency.
    """
    return len({x.mnemonic for x in samples if x.is_scalar}), len(samples), samples[0].latency


def _timings_by_value(
    samples: Sequence[Sample], names: list[str]
) -> tuple[tuple[_Tests, int, Holds], ...]:
    """The (tests, latency, holds) of each reservation that one type's samples need.

    An attribute in ``names`` is tested only if its values have different timings. The commonest
    timing gets a negated test, so it also covers `unknown` and values with no sample.
    """
    if not names:
        alike_samples = max(group_by(samples, lambda each: each.latency).values(), key=_weight)
        usual = _commonest(alike_samples, lambda each: each.holds)[0]
        return (((), usual.latency, usual.holds),)
    name, *rest = names
    by_value = group_by(samples, lambda each: each.insn.values[name])
    if len(by_value) > 1:
        by_value.pop("unknown", None)
    alike = group_by(sorted(by_value), lambda value: _timings_by_value(by_value[value], rest))
    commonest = max(alike, key=lambda key: sum(len(by_value[value]) for value in alike[key]))
    tests = {
        key: AttributeTest(name, tuple(values)) for key, values in alike.items() if key != commonest
    }
    if not tests:
        return commonest
    others = tuple(value for test in tests.values() for value in test.values)
    tests[commonest] = AttributeTest(name, others, negated=True)
    return tuple(
        ((test, *inner), latency, holds)
        for key, test in tests.items()
        for inner, latency, holds in key
    )


_Forwards = Iterator[tuple[DraftReservation, DraftReservation, Forward]]


def _model_bypasses(parts: Sequence[DraftReservation]) -> _Forwards:
    """The bypasses in a reference model, found from each reservation's commonest instruction."""

    def kind(case: Scheduled) -> Hashable:
        return id(case.outcome.schedule or case.outcome.timing), case.insn.operands

    usual = {part: _commonest((x.case for x in part.agreeing if x.case), kind)[0] for part in parts}
    alike = group_by(parts, lambda part: kind(usual[part])).values()
    for producers, consumers in product(alike, repeat=2):
        for forward in _forwards(usual[producers[0]], usual[consumers[0]]):
            yield from ((*pair, forward) for pair in product(producers, consumers))


def _forwards(producer: Scheduled, consumer: Scheduled) -> Iterator[Forward]:
    """The bypasses between two instructions.

    GCC has one latency for a pair, so the unguarded bypass takes the slowest operand's latency. A
    faster operand gives a second bypass, which needs a guard.
    """
    model, first, second = producer.insn.model, producer.settled, consumer.settled
    if set(model.forwards_on(producer.outcome)).isdisjoint(model.listens_on(consumer.outcome)):
        return
    ways = [dependence(first, second, way, declared=True) for way in feeding(first, second)]
    if not ways:
        return
    slowest = max((way[-1].cost for way in ways), key=lambda cost: cost.latency or 0)
    quickest = min((case.cost for way in ways for case in way), key=lambda cost: cost.latency or 0)
    for cost in {quickest.latency: quickest, slowest.latency: slowest}.values():
        if cost.via in FORWARDING_RULES and cost.latency is not None:
            yield Forward(cost.latency, cost is not slowest, cost.where)


def _table_bypasses(db: Reader, joined: Join, parts: Sequence[DraftReservation]) -> _Forwards:
    """The bypasses in a reference table: its rows with a consumer, and its accumulate latencies."""
    pairs: dict[tuple[DraftReservation, ...], Forward] = {}
    for row in joined.rows:
        if row.consumer and (figure := latency_of(row)):
            ends = (list(insn_kinds(db, joined, x.matches)) for x in (row.matched, row.consumer))
            forward = Forward(round(max(figure.values)), False, row.where)
            for pair in product(*([x for x in parts if any(map(x.takes, end))] for end in ends)):
                pairs[pair] = max(pairs.get(pair, forward), forward)
    yield from ((first, second, forward) for (first, second), forward in pairs.items())
    for part in parts:
        if sample := next((each for each in part.agreeing if each.accumulate), None):
            yield part, part, Forward(round(sample.accumulate or 0), True, sample.where)


def _merged(parts: Sequence[DraftReservation]) -> list[DraftReservation]:
    """The reservations, after merging those with equal tests, figures and bypasses."""

    def between(producer: DraftReservation, consumer: DraftReservation) -> Hashable:
        return tuple(forward[:2] for forward in producer.bypasses.get(consumer, ()))

    def figures(part: DraftReservation) -> Hashable:
        forwards = tuple((between(part, other), between(other, part)) for other in parts)
        # Keep types separate if the table names no units for them. Each reservation then gets a
        # private unit, which merged types would have to share.
        own_units = part.types[0] if any(not hold.pool.name for hold in part.holds) else None
        return part.tests, part.latency, part.holds, own_units, forwards

    groups = {first: others for first, *others in group_by(parts, figures).values()}
    for first, others in groups.items():
        first.types += [name for each in others for name in each.types]
        first.samples += [sample for each in others for sample in each.samples]
        first.bypasses = {key: rules for key, rules in first.bypasses.items() if key in groups}
    return list(groups)


def _named(drafted: list[DraftReservation]) -> list[DraftReservation]:
    """Names each reservation after one of its types and the attribute values that it tests."""
    for each in drafted:
        ((name, _),) = Counter(x.insn.values["type"] for x in each.samples).most_common(1)
        name = next((plain for plain in _PLAINEST_TYPES if plain in each.types), name)
        tested = (value for test in each.tests if not test.negated for value in test.values[:2])
        each.name = "_".join([name, *tested]).lower()
    for _, *namesakes in group_by(drafted, lambda each: each.name).values():
        for number, each in enumerate(namesakes, 2):
            each.name += f"_{number}"
    return drafted
