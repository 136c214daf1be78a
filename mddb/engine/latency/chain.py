"""The latency of an instruction into a copy of itself: the pace of a dependent run."""

from collections.abc import Sequence
from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.engine.latency.costs import gcc_costs, llvm_cost
from mddb.engine.latency.parties import Party, parties, users
from mddb.timing.outcomes import Outcome


class Chain(NamedTuple):
    """``guarded`` holds the bypasses that are tested first, as (guard, latency)."""

    latency: int | None
    guarded: tuple[tuple[str, int | None], ...] = ()


def chain(
    db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome, assumed: Assumptions
) -> Chain:
    if cpu_group.source.compiler == "gcc":
        costs = gcc_costs(db, cpu_group, party, outcome, outcome)
        cases = assumed.first_match((cost.condition, cost) for cost in costs)
        *guarded, plain = (cost for _, cost in cases)
        return Chain(plain.latency, tuple((cost.guard or "", cost.latency) for cost in guarded))
    if party.instruction:
        return Chain(_through_registers(db, cpu_group, party, outcome))
    return Chain(_agreed_by_users(db, cpu_group, party, outcome))


def feeding(
    defs: Sequence[RegOperand], uses: Sequence[RegOperand]
) -> list[tuple[RegOperand, RegOperand]]:
    """The operands through which a result can reach the next instruction.

    The first def goes to the uses of its own register class or, failing those, to any explicit
    one, but not between integer registers and others. An instruction with only implicit defs feeds
    the uses of the same registers.
    """
    if defs and not defs[0].implicit:
        explicit = [
            use
            for use in uses
            if not use.implicit and {use.integer, defs[0].integer} != {True, False}
        ]
        alike = [use for use in explicit if use.reg_class == defs[0].reg_class]
        if explicit:
            return [(defs[0], use) for use in alike or explicit]
    return [
        (d, use) for d in defs for use in uses if d.implicit and use.implicit and d.name == use.name
    ]


def _through_registers(
    db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome
) -> int | None:
    """The slowest of the operands sets the pace."""
    costs = (llvm_cost(db, cpu_group, party, (outcome, outcome), s) for s in feeding(*party.slots))
    return max((cost.latency for cost in costs if cost.latency is not None), default=None)


def _agreed_by_users(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> int | None:
    """A write has no operands, so it has a chain only if all that it leads agree on one."""
    if cpu_group.model is None or outcome.schedule is None:
        return None
    leading = outcome.schedule.writes.get(0)
    found = {
        _through_registers(db, cpu_group, user, own)
        for user in parties(db, cpu_group, users(db, party.match.id, cpu_group.model.id))
        for own in user.outcomes
        if own.schedule and own.schedule.writes.get(0) == leading
    } - {None}
    return found.pop() if len(found) == 1 else None
