"""The latency that an itinerary gives a result: the cycles until a plain add can use it.

An itinerary's stages tell how long units are busy, which may be one cycle for everything. Its
operand cycles tell when a result is ready, but only against the cycle in which another reads it.
"""

from mddb.engine.catalog import Core
from mddb.engine.latency.costs import Cost, llvm_cost
from mddb.engine.latency.parties import Party, parties
from mddb.engine.reader import Reader, remembered
from mddb.engine.stored.instructions import Slot
from mddb.engine.stored.timings import Outcome
from mddb.engine.terms.matches import CONSUMER
from mddb.engine.terms.roles import role_matches, witnesses


def result_latencies(
    db: Reader, core: Core, party: Party, outcome: Outcome, floating: bool
) -> list[Cost]:
    """Empty unless itineraries decide and there is a result, and an add to take it.

    Where operand cycles are missing, the compiler takes the stages' latency or its default.
    """
    if not (core.model and core.model.uses_itineraries and party.instruction and party.slots.defs):
        return []
    result = party.slots.defs[0]
    pairs = [
        [llvm_cost(db, core, party, (outcome, its), (result, use)) for use in add.slots.uses]
        for add in _adds_for(db, core, result, floating)
        for its in add.outcomes
    ]
    declared = [[cost for cost in costs if cost.via != "fallback"] for costs in pairs]
    known = (
        [cost for cost in costs if cost.latency is not None]
        for costs in (declared if any(declared) else pairs)
    )
    # Where an add reads its operands in different cycles, the slowest sets the pace.
    return [max(costs, key=lambda cost: cost.latency or 0) for costs in known if costs]


def _adds_for(db: Reader, core: Core, result: Slot, floating: bool) -> list[Party]:
    """Those that read the result's registers; if both kinds do, those of the result's kind."""
    roles = ("fadd", "alu") if floating else ("alu", "fadd")
    likely, other = (_adds(db, core, role) for role in roles)
    return _reading(likely, result) or _reading(other, result) or likely


def _reading(adds: list[Party], result: Slot) -> list[Party]:
    return [add for add in adds if any(use.reg_class == result.reg_class for use in add.slots.uses)]


@remembered
def _adds(db: Reader, core: Core, role: str) -> list[Party]:
    if not witnesses(db, core.source.id, role):
        return []
    return parties(db, core, role_matches(db, core, role, CONSUMER))
