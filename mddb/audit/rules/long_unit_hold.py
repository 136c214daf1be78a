"""A unit is held for so long that its automaton has far too many states.

genautomata makes a state for every combination of reservations in flight. If a division holds a
unit for 40 cycles, each state of the automaton's other units is repeated 40 times. The tables make
the compiler bigger and slower to build. The remedy is to give the long operation a unit in a
separate automaton, or to shorten the hold to a few cycles.

A hold is long if it lasts 16 cycles or more. The rule counts the states, before minimisation, in
which a long hold has at least 8 cycles left. An automaton with 2,000 such states gets one finding,
which lists all its long holds. A long hold is exempt if its unit is alone in the automaton, or if
it blocks the other units too, since states then add instead of multiplying. Under `ndfa` the count
is an estimate.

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
# A state is counted only if a hold has at least this many cycles left in it. The other states
# would remain even if the hold were shortened.
SHORT_HOLD = 8
TOO_MANY_STATES = 2000

# The `|` alternatives of one reservation. Each is a bit mask of the (cycle, unit) pairs reserved.
_Alternatives = tuple[int, ...]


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
        if _held_states(automaton, choices[automaton]) >= TOO_MANY_STATES:
            yield _finding(name or "(default)", holds[name])


def _choices(
    port: AuditedPort, automaton_of: dict[str, UnitAutomaton]
) -> dict[UnitAutomaton, list[_Alternatives]]:
    """For each automaton, the distinct reservations of its units."""
    masks: dict[tuple[UnitAutomaton, int], list[int]] = {}
    rows = port.rows("audit/reservation_uses", units=json.dumps([*automaton_of]))
    for timing, count, alternative, unit, cycle, cycles in rows:
        automaton = automaton_of[unit]
        if (automaton, timing) not in masks:
            masks[automaton, timing] = [0] * count
        masks[automaton, timing][alternative] |= automaton.mask(unit, cycle, cycles)
    distinct: dict[UnitAutomaton, dict[frozenset[int], _Alternatives]] = defaultdict(dict)
    for (automaton, _), alternatives in masks.items():
        distinct[automaton].setdefault(frozenset(alternatives), tuple(dict.fromkeys(alternatives)))
    return {automaton: list(shares.values()) for automaton, shares in distinct.items()}


def _held_states(automaton: UnitAutomaton, choices: Sequence[_Alternatives]) -> int:
    """The number of states reachable during a long hold. Counting stops at `TOO_MANY_STATES`."""
    width, fits = automaton.width, automaton.fits
    matters = _bits_that_matter(width, choices)
    seen: set[int] = set()
    pending = [
        alternatives[0] & matters
        for alternatives in choices
        if _has_run(alternatives[0], width, LONG_HOLD)
    ]
    while pending and len(seen) < TOO_MANY_STATES:
        state = pending.pop()
        if state in seen or not _has_run(state, width, SHORT_HOLD):
            continue
        seen.add(state)
        pending.append(state >> width & matters)
        for alternatives in choices:
            for option in alternatives:
                if not state & option and fits(state, option):
                    pending.append((state | option) & matters)
                    break
    return len(seen)


def _bits_that_matter(width: int, choices: Sequence[_Alternatives]) -> int:
    """The mask of the bits that a state keeps, as form_reservs_matter computes it."""
    taken = 0
    for alternatives in choices:
        for option in alternatives:
            taken |= option
    span = width
    length = taken.bit_length()
    while span < length:
        taken |= taken << span
        span *= 2
    return taken


def _has_run(mask: int, width: int, cycles: int) -> bool:
    """Whether a unit is reserved for ``cycles`` cycles in a row. ``cycles`` is a power of two."""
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
