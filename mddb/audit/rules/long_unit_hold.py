"""A unit that is held so long that its automaton swells.

genautomata makes a state for every combination of reservations in flight. While a division holds
a unit for 40 cycles, all that the automaton's other units can do exists 40 times over. The tables
make the compiler bigger and slower to build. The remedy is a unit for the long operation in an
automaton of its own, or a hold cut to a few cycles.

The rule counts the states, before minimisation, in which a hold of 16 cycles or more still has 8
to run. It reports an automaton with 2,000 of them, and all its long holds together. A long hold
is exempt if it has an automaton to itself or blocks the other units too, since states then add up
and do not multiply. Under `ndfa` the count is an estimate.

Faulty, where `alu0` to `alu3` are in one automaton and loads reserve them some cycles ahead:

    (define_insn_reservation "div" 41 (eq_attr "type" "div") "alu2*41")

Fine, with `divider` in an automaton of its own:

    (define_insn_reservation "div" 41 (eq_attr "type" "div") "alu2,divider*40")
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, see
from mddb.audit.gcc_port import AuditedPort, InsnReservation
from mddb.catalog.sources import units_by_name
from mddb.names import some
from mddb.timing.gcc.automaton import UnitAutomaton
from mddb.timing.gcc.pipeline import unit_rules

SEVERITY = "warning"

LONG_HOLD = 16
# What is left of a hold that has been cut down.
SHORT_HOLD = 8
SWOLLEN = 2000

# The mask of the units and cycles that each alternative of a reservation takes.
_Ways = tuple[int, ...]


class _LongHold(NamedTuple):
    reservation: InsnReservation
    unit: str
    cycles: int


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    members = defaultdict(list)
    units = units_by_name(port.db, port.id)
    for unit, stored in units.items():
        members[stored.automaton].append(unit)
    holds = defaultdict(list)
    for key, unit, cycles in port.rows("audit/long_holds", cycles=LONG_HOLD):
        automaton_name = units[unit].automaton
        if len(members[automaton_name]) > 1:
            holds[automaton_name].append(_LongHold(port.reservations[key], unit, cycles))
    rules = unit_rules(port.db, port.id)
    automata = {name: UnitAutomaton(members[name], rules, ndfa=False) for name in holds}
    automaton_of = {unit: automata[name] for name in holds for unit in members[name]}
    choices = _choices(port, automaton_of)
    for name, automaton in automata.items():
        if _held_states(automaton, choices[automaton]) >= SWOLLEN:
            yield _finding(name or "(default)", holds[name])


def _choices(
    port: AuditedPort, automaton_of: dict[str, UnitAutomaton]
) -> dict[UnitAutomaton, list[_Ways]]:
    """For each automaton, the distinct ways in which reservations use its units."""
    masks: dict[tuple[UnitAutomaton, int], list[int]] = {}
    rows = port.rows("audit/reservation_uses", units=json.dumps([*automaton_of]))
    for timing, count, alternative, unit, cycle, cycles in rows:
        automaton = automaton_of[unit]
        if (automaton, timing) not in masks:
            masks[automaton, timing] = [0] * count
        masks[automaton, timing][alternative] |= automaton.mask(unit, cycle, cycles)
    found: dict[UnitAutomaton, dict[frozenset[int], _Ways]] = defaultdict(dict)
    for (automaton, _), ways in masks.items():
        found[automaton].setdefault(frozenset(ways), tuple(dict.fromkeys(ways)))
    return {automaton: list(shares.values()) for automaton, shares in found.items()}


def _held_states(automaton: UnitAutomaton, choices: Sequence[_Ways]) -> int:
    """How many states follow from issuing a long hold while it lasts, counting up to `SWOLLEN`."""
    width, fits = automaton.width, automaton.fits
    matters = _bits_that_matter(width, choices)
    seen: set[int] = set()
    pending = [ways[0] & matters for ways in choices if _has_run(ways[0], width, LONG_HOLD)]
    while pending and len(seen) < SWOLLEN:
        state = pending.pop()
        if state in seen or not _has_run(state, width, SHORT_HOLD):
            continue
        seen.add(state)
        pending.append(state >> width & matters)
        for ways in choices:
            for way in ways:
                if not state & way and fits(state, way):
                    pending.append((state | way) & matters)
                    break
    return len(seen)


def _bits_that_matter(width: int, choices: Sequence[_Ways]) -> int:
    """The mask of the bits that a state keeps, as form_reservs_matter computes it."""
    taken = 0
    for ways in choices:
        for way in ways:
            taken |= way
    span = width
    length = taken.bit_length()
    while span < length:
        taken |= taken << span
        span *= 2
    return taken


def _has_run(mask: int, width: int, cycles: int) -> bool:
    """Whether some unit is taken for so many cycles on end; the number is a power of two."""
    while cycles > 1:
        cycles //= 2
        mask &= mask >> cycles * width
    return bool(mask)


def _finding(automaton: str, holds: list[_LongHold]) -> Finding:
    longest = holds[0]
    holders = list(dict.fromkeys(hold.reservation for hold in holds))
    others = f" (long too: {some(each.name for each in holders[1:])})" if holders[1:] else ""
    message = (
        f"{longest.reservation.name} holds {longest.unit} for {longest.cycles} cycles{others}, "
        f"while the rest of automaton {automaton} goes on. genautomata multiplies the states by "
        "the cycles left, into thousands; a unit with its own automaton needs one for each cycle."
    )
    on = {key for each in holders for key in each.models}
    return Finding(automaton, message, longest.reservation.place, on, see(holders))
