"""The latency from a producer to a consumer. Every query about a pair calls `dependence`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from mddb.answer import Step
from mddb.catalog.matches import INSTRUCTION, users
from mddb.conditions.cases import Facts, about_the_other, first_match, possible
from mddb.conditions.logic import conjunction
from mddb.conditions.text import c_text
from mddb.description.expr import Expr
from mddb.timing.model import Adjustment, DepCost, SchedInsn, Scheduled, Through

T = TypeVar("T")


class Dependence(NamedTuple):
    """One *case* of a dependence: the latency from a producer to a consumer under one condition.

    In a list of cases, the first whose condition holds applies.
    """

    condition: Expr | None
    cost: DepCost
    producer: Scheduled
    consumer: Scheduled
    through: Through

    def steps(self) -> tuple[Step, ...]:
        model, ends = self.producer.insn.model, (self.producer, self.consumer, self.through)
        costs = model.dep_costs(*ends, explain=True)
        declared = next(cost for cost in costs if cost.guard == self.cost.guard)
        steps = declared.steps
        for each in model.adjustments(*ends, declared, explain=True):
            if (each.latency, each.where) == (self.cost.latency, self.cost.adjusted_where):
                steps += each.steps
                break
        guards = _line_guards(self.producer.insn, self.consumer.insn, self.through)
        verdicts = {
            cost.guard: guards.holds(cost.condition) for cost in costs if guards and cost.condition
        }
        return steps + tuple(
            Step(f"{guard} is {str(holds).lower()} for these operands", None, "guard")
            for guard, holds in verdicts.items()
            if holds is not None
        )


class _LineGuards(NamedTuple):
    """`Facts` that evaluate a bypass's guard on two lines of assembly."""

    producer: SchedInsn
    consumer: SchedInsn

    def holds(self, test: Expr) -> bool | None:
        return self.producer.model.guard_holds(test.value or "", self.producer, self.consumer)


class Chain(NamedTuple):
    """The latency from an instruction to a copy of itself that reads its result.

    guarded    the (condition, latency) pairs that are tested before ``latency`` applies
    by_use     (operand name, latency) for each operand that can read the result
    fallbacks  the operands whose latency is the compiler's fallback
    adjusted   true if the target's C or C++ changes a latency
    """

    latency: int | None = None
    guarded: tuple[tuple[str, int | None], ...] = ()
    by_use: tuple[tuple[str, int], ...] = ()
    fallbacks: tuple[str, ...] = ()
    adjusted: bool = False


def dependence(
    producer: SchedInsn,
    consumer: SchedInsn,
    through: Through,
    assumed: Facts | None = None,
    *,
    declared: bool = False,
) -> list[Dependence]:
    """The cases of a true dependence, in the order that the compiler tests them.

    The last case has no condition. ``assumed`` decides some conditions. If the insns are lines of
    assembly that share a register, their operands also decide guards. The target's adjustments are
    applied unless ``declared`` is true.
    """
    model = producer.model
    firsts, seconds = producer.cases(assumed), consumer.cases(assumed)
    guards = _line_guards(producer, consumer, through)

    def costs(first: Scheduled, second: Scheduled) -> list[tuple[Expr | None, DepCost]]:
        reachable = _reached(_reached(model.dep_costs(first, second, through), guards), assumed)
        return [
            (conjunction(None if cost is reachable[-1] else cost.condition, condition), adjusted)
            for cost in reachable
            for condition, adjusted in _adjusted(
                cost, () if declared else model.adjustments(first, second, through, cost), assumed
            )
        ]

    if len(firsts) == len(seconds) == 1:  # a fast path for the common case
        ends = firsts[0], seconds[0]
        pair_cases = [Dependence(when, cost, *ends, through) for when, cost in costs(*ends)]
    else:
        blocks = [
            (first, decisive([(second, costs(first, second)) for second in seconds]))
            for first in firsts
        ]
        pair_cases = [
            Dependence(_all_hold(first, second, when), cost, first, second, through)
            for first, block in decisive(blocks)
            for second, cases in block
            for when, cost in cases
        ]
        pair_cases = [
            pair_cases[index] for index, _ in possible(tuple(each.condition for each in pair_cases))
        ]
    last = pair_cases[-1]
    return (
        pair_cases if last.condition is None else [*pair_cases[:-1], last._replace(condition=None)]
    )


def feeding(producer: SchedInsn, consumer: SchedInsn) -> list[Through]:
    """The (def, use) pairs through which the producer's result can reach the consumer.

    The first def is paired with the explicit uses of the same register class or, if there are none,
    with any explicit use. An integer register is never paired with a non-integer register. If that
    gives no pair, implicit defs are paired with implicit uses of the same register.
    """
    defs, uses = producer.operands.defs, consumer.operands.uses
    if defs and not defs[0].implicit:
        explicit = [
            use
            for use in uses
            if not use.implicit and {use.integer, defs[0].integer} != {True, False}
        ]
        alike = [use for use in explicit if use.reg_class == defs[0].reg_class]
        if explicit:
            return [Through(defs[0], use) for use in alike or explicit]
    return [
        Through(defined, used)
        for defined in defs
        for used in uses
        if defined.implicit and used.implicit and defined.name == used.name
    ]


def slowest(ways: Iterable[list[Dependence]]) -> list[Dependence]:
    """The cases of the slowest operand, given a list of cases for each operand.

    An unknown latency counts as the slowest. The result is empty if there are no operands.
    """

    def slowness(cases: list[Dependence]) -> tuple[bool, int]:
        latency = cases[-1].cost.latency
        return latency is None, latency or 0

    return max(ways, key=slowness, default=[])


def feeding_ways(
    producer: Scheduled, consumer: Scheduled, assumed: Facts | None = None, declared: bool = False
) -> list[list[Dependence]]:
    """A list of cases for each operand pair from `feeding`."""
    first, second = producer.settled, consumer.settled
    ways = feeding(first, second)
    return [dependence(first, second, way, assumed, declared=declared) for way in ways]


def chain(scheduled: Scheduled, assumed: Facts | None = None, *, declared: bool = False) -> Chain:
    insn = scheduled.insn
    if insn.match.kind == "write" and insn.instruction is None:
        return Chain(_chain_of_write(scheduled))
    ways = feeding_ways(scheduled, scheduled, assumed, declared or not insn.is_instruction)
    if not ways:
        return Chain()
    *guarded, plain = slowest(ways)
    by_use = {
        last.through.used.name: last.cost
        for *_, last in ways
        if insn.match.kind == INSTRUCTION and last.through.used.name
    }
    cycles = ((use, cost.latency) for use, cost in by_use.items() if cost.latency is not None)
    fallbacks = (use for use, cost in by_use.items() if cost.via == "fallback")
    guards = ((c_text(case.condition), case.cost.latency) for case in guarded if case.condition)
    adjusted = any(case.cost.latency != case.cost.declared for case in (*guarded, plain))
    return Chain(plain.cost.latency, tuple(guards), tuple(cycles), tuple(fallbacks), adjusted)


def _chain_of_write(write: Scheduled) -> int | None:
    """The `Chain` latency of a SchedWrite, taken from the instructions whose first write it is.

    None unless all their known latencies are equal.
    """
    model, schedule = write.insn.model, write.outcome.schedule
    if model.model_id is None or schedule is None:
        return None
    latencies = {
        cases[-1].cost.latency
        for match in users(model.db, write.insn.match.id, model.model_id)
        for user in model.insns(match)
        for case in user.cases()
        if case.outcome.schedule and case.outcome.schedule.writes.get(0) == schedule.writes.get(0)
        if (cases := slowest(feeding_ways(case, case)))
    } - {None}
    return latencies.pop() if len(latencies) == 1 else None


def _all_hold(producer: Scheduled, consumer: Scheduled, guard: Expr | None) -> Expr | None:
    about_consumer = about_the_other(consumer.outcome.condition, "consumer")
    return conjunction(producer.outcome.condition, about_consumer, guard)


def _line_guards(producer: SchedInsn, consumer: SchedInsn, through: Through) -> Facts | None:
    are_lines = through.register and producer.match.decoded and consumer.match.decoded
    return _LineGuards(producer, consumer) if are_lines else None


def _adjusted(
    cost: DepCost, adjustments: Sequence[Adjustment], assumed: Facts | None
) -> list[tuple[Expr | None, DepCost]]:
    """A (condition, adjusted cost) pair for each adjustment of a declared cost."""
    if not adjustments:
        return [(None, cost._replace(declared=cost.latency))]
    cases = [(each.condition, each) for each in adjustments]
    by_operands = cost.by_operands or any(each.by_operands for each in adjustments)
    cost = cost._replace(declared=cost.latency, by_operands=by_operands)
    return [
        (condition, cost._replace(latency=each.latency, adjusted_where=each.where, note=each.note))
        for condition, each in (first_match(cases, assumed) if assumed else cases)
    ]


def _reached(costs: list[DepCost], facts: Facts | None) -> list[DepCost]:
    """The costs that can still apply, given the facts. The last cost's guard is not tested."""
    if len(costs) < 2 or not facts:
        return costs
    cases = [*((cost.condition, cost) for cost in costs[:-1]), (None, costs[-1])]
    return [cost for _, cost in first_match(cases, facts)]


def decisive(cases: list[tuple[Scheduled, T]]) -> list[tuple[Scheduled, T]]:
    """Drop redundant cases in place: while the last two have equal results, delete the earlier."""
    while len(cases) > 1 and cases[-2][1] == cases[-1][1]:
        del cases[-2]
    return cases
