"""Every way in which a producer can feed a consumer, in the order that the compiler tests them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.conditions.combine import conjunction, reachable, relabel
from mddb.engine.latency.costs import Cost, gcc_costs, llvm_cost
from mddb.engine.latency.parties import Party
from mddb.records.basics import Expr
from mddb.timing.outcomes import Outcome

T = TypeVar("T")

_ABOUT_THE_INSTRUCTION = re.compile(r"\b(?:operands|insn|MI|which_alternative|recog_data)\b")


class Link(NamedTuple):
    condition: Expr | None
    cost: Cost
    producer: Outcome
    consumer: Outcome


def links(
    db: Reader,
    cpu_group: CpuGroup,
    pair: tuple[Party, Party],
    slots: tuple[RegOperand, RegOperand] | None,
    assumed: Assumptions,
) -> list[Link]:
    """``slots`` is None for GCC. The last link has no condition."""
    producer, consumer = pair

    def costs(first: Outcome, second: Outcome) -> list[Cost]:
        if slots is None:
            return gcc_costs(db, cpu_group, producer, first, second)
        return [llvm_cost(db, cpu_group, producer, (first, second), slots)]

    firsts, seconds = possible(producer, assumed), possible(consumer, assumed)
    blocks = [
        (first, telling([(other, costs(first, other)) for other in seconds])) for first in firsts
    ]
    found = []
    for first, block in telling(blocks):
        for second, choices in block:
            about_consumer = about_the_other(second.condition, "consumer")
            for guard, cost in assumed.first_match((cost.condition, cost) for cost in choices):
                condition = conjunction(first.condition, about_consumer, guard)
                found.append(Link(condition, cost, first, second))
    if len(firsts) == len(seconds) == 1:
        return found
    *conditional, last = (found[index] for index in reachable([link.condition for link in found]))
    return [*conditional, last._replace(condition=None)]


def possible(party: Party, assumed: Assumptions) -> Sequence[Outcome]:
    if not assumed:
        return party.outcomes
    cases = assumed.first_match((outcome.condition, outcome) for outcome in party.outcomes)
    return [outcome._replace(condition=condition) for condition, outcome in cases]


def telling(cases: list[tuple[Outcome, T]]) -> list[tuple[Outcome, T]]:
    """Drop the last conditions for as long as they make no difference."""
    while len(cases) > 1 and cases[-2][1] == cases[-1][1]:
        del cases[-2]
    return cases


def about_the_other(condition: Expr | None, label: str) -> Expr | None:
    """A test of the consumer is not the same test of the producer; a test of an option is."""
    return condition and relabel(
        condition, lambda text: f"{label}: {text}" if _ABOUT_THE_INSTRUCTION.search(text) else text
    )
