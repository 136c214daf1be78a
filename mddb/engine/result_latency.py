"""The latency that an itinerary gives a result: the cycles until a plain add can use it.

An itinerary's stages tell how long units are busy, which may be one cycle for everything. Its
operand cycles tell when a result is ready, but only against the cycle in which another reads it.
"""

from mddb.engine.catalog import Core
from mddb.engine.costs import llvm_cost
from mddb.engine.instructions import Slot
from mddb.engine.matches import CONSUMER
from mddb.engine.parties import Party, parties
from mddb.engine.reader import Reader, remembered
from mddb.engine.roles import role_matches, witnesses
from mddb.engine.timings import Outcome

_ADDS = ("alu", "fadd")


def result_latencies(db: Reader, core: Core, party: Party, outcome: Outcome) -> list[int]:
    """Empty unless operand cycles give the latency of the first result."""
    if not (core.model and core.model.uses_itineraries and party.instruction and party.slots.defs):
        return []
    result = party.slots.defs[0]
    found = set()
    for add in _adds_for(db, core, result):
        costs = (
            llvm_cost(db, core, party, (outcome, its), (result, use))
            for its in add.outcomes
            for use in add.slots.uses
        )
        cycles = [c.latency for c in costs if c.via != "fallback" and c.latency is not None]
        # Where an add reads its operands in different cycles, the slowest sets the pace.
        found.update(sorted(cycles)[-1:])
    return sorted(found)


def _adds_for(db: Reader, core: Core, result: Slot) -> list[Party]:
    """The floating-point adds if only they read the result's registers, else the integer ones."""
    integer, floating = (_adds(db, core, role) for role in _ADDS)
    return _reading(integer, result) or _reading(floating, result) or integer


def _reading(adds: list[Party], result: Slot) -> list[Party]:
    return [add for add in adds if any(use.reg_class == result.reg_class for use in add.slots.uses)]


@remembered
def _adds(db: Reader, core: Core, role: str) -> list[Party]:
    if not witnesses(db, core.source.id, role):
        return []
    return parties(db, core, role_matches(db, core, role, CONSUMER))
