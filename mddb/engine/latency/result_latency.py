"""The latency that an itinerary gives a result: the cycles until a plain add can use it.

An itinerary's stages tell how long units are busy, which may be one cycle for everything. Its
operand cycles tell when a result is ready, but only against the cycle in which another reads it.
"""

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.costs import Cost, llvm_cost
from mddb.engine.latency.parties import Party, parties
from mddb.terms.matches import CONSUMER
from mddb.terms.roles import role_matches, witnesses
from mddb.timing.outcomes import Outcome


def result_latencies(
    db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome, floating: bool
) -> list[Cost]:
    """Empty unless itineraries decide and there is a result, and an add to take it.

    Where operand cycles are missing, the compiler takes the stages' latency or its default.
    """
    if not (
        cpu_group.model
        and cpu_group.model.uses_itineraries
        and party.instruction
        and party.slots.defs
    ):
        return []
    result = party.slots.defs[0]
    pairs = [
        [llvm_cost(db, cpu_group, party, (outcome, its), (result, use)) for use in add.slots.uses]
        for add in _adds_for(db, cpu_group, result, floating)
        for its in add.outcomes
    ]
    declared = [[cost for cost in costs if cost.via != "fallback"] for costs in pairs]
    known = (
        [cost for cost in costs if cost.latency is not None]
        for costs in (declared if any(declared) else pairs)
    )
    # Where an add reads its operands in different cycles, the slowest sets the pace.
    return [max(costs, key=lambda cost: cost.latency or 0) for costs in known if costs]


def _adds_for(db: Reader, cpu_group: CpuGroup, result: RegOperand, floating: bool) -> list[Party]:
    """Those that read the result's registers; if both kinds do, those of the result's kind."""
    roles = ("fadd", "alu") if floating else ("alu", "fadd")
    likely, other = (_adds(db, cpu_group, role) for role in roles)
    return _reading(likely, result) or _reading(other, result) or likely


def _reading(adds: list[Party], result: RegOperand) -> list[Party]:
    return [add for add in adds if any(use.reg_class == result.reg_class for use in add.slots.uses)]


@remembered
def _adds(db: Reader, cpu_group: CpuGroup, role: str) -> list[Party]:
    if not witnesses(db, cpu_group.source.id, role):
        return []
    return parties(db, cpu_group, role_matches(db, cpu_group, role, CONSUMER))
