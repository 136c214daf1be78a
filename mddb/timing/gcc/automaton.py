"""Simulates GCC's pipeline directly from the reservations, without building state tables.

Each alternative of a reservation is split among the automata that own its units. Each automaton
picks an alternative independently, and an insn issues when all the automata accept it.

A *mask* has a bit for each unit in each cycle, with the current cycle in the lowest bits. A *way*
is the mask of one alternative in one automaton.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from mddb.description.scheduling import UnitRule, UnitUse
from mddb.timing.issuing import BUSY, Hold, Obstacle, runs

_REMEMBERED_STATES = 4096

# A pair for each automaton that the reservation uses: the automaton's number, and the
# reservation's ways in that automaton, in the order tried.
Reservation = tuple[tuple[int, tuple[int, ...]], ...]
# (automaton number, masks of reserved units) for each automaton that is not idle. There are several
# masks only with the ``ndfa`` option, which keeps every choice open.
State = frozenset[tuple[int, frozenset[int]]]

_EMPTY = frozenset([0])


class Automata:
    """A port's automata, run together. ``units`` gives each unit's automaton."""

    def __init__(
        self, units: Mapping[str, str | None], rules: Sequence[UnitRule] = (), ndfa: bool = False
    ) -> None:
        members = defaultdict(list)
        for unit, automaton in units.items():
            members[automaton].append(unit)
        self.idle: State = frozenset()
        self.ndfa = ndfa
        self._automata = [UnitAutomaton(names, rules, ndfa) for names in members.values()]
        self._numbers = {unit: n for n, names in enumerate(members.values()) for unit in names}

    def reservation(self, alternatives: Iterable[Iterable[UnitUse]]) -> Reservation:
        """A reservation's alternatives, each split into a way for every automaton that it uses."""
        shares = []
        masks: dict[UnitUse, tuple[int, int]] = {}
        for uses in alternatives:
            share: dict[int, int] = defaultdict(int)
            for use in uses:
                if use not in masks:
                    number = self._numbers[use.unit]
                    masks[use] = number, self._automata[number].mask(*use)
                number, mask = masks[use]
                share[number] |= mask
            shares.append(share)
        return tuple(
            (number, tuple(dict.fromkeys(share[number] for share in shares)))
            for number in sorted({number for number, _ in masks.values()})
        )

    def issue(self, state: State, op: Reservation) -> State | None:
        after = dict(state)
        for number, ways in op:
            after[number] = self._automata[number].after(after.get(number, _EMPTY), ways)
            if not after[number]:
                return None
        return frozenset(item for item in after.items() if item[1] != _EMPTY)

    def advance(self, state: State, cycles: int) -> State:
        later = []
        for number, masks in state:
            shift = cycles * self._automata[number].width
            if (left := frozenset([mask >> shift for mask in masks])) != _EMPTY:
                later.append((number, left))
        return frozenset(later)

    def obstacles(self, state: State, op: Reservation) -> list[Obstacle]:
        masks, found = dict(state), []
        for number, ways in op:
            automaton, own = self._automata[number], masks.get(number, _EMPTY)
            if not automaton.after(own, ways):
                found += automaton.obstacles(own, ways)
        return found

    def holds(self, issued: Sequence[tuple[int, State, Reservation]]) -> list[list[Hold]]:
        """The units that each insn took, given (cycle, state before issue, reservation) for each.

        With ``ndfa``, an insn's alternative is decided by later insns, so this works backwards.
        """
        needed: dict[int, tuple[int, int]] = {}
        holds_of_way: dict[tuple[int, int], list[Hold]] = {}
        per_insn = []
        for cycle, state, op in reversed(issued):
            masks, holds = dict(state), []
            for number, ways in op:
                later, wanted = needed.get(number, (cycle, None))
                before = masks.get(number, _EMPTY)
                mask, way = self._choice(number, before, ways, later - cycle, wanted)
                needed[number] = cycle, mask
                if (number, way) not in holds_of_way:
                    holds_of_way[number, way] = self._automata[number].holds(way)
                holds += holds_of_way[number, way]
            per_insn.append(sorted(holds, key=lambda hold: hold.cycle))
        return per_insn[::-1]

    def _choice(
        self, number: int, masks: Iterable[int], ways: Sequence[int], gap: int, wanted: int | None
    ) -> tuple[int, int]:
        """A mask and a way that together become the mask ``wanted`` after ``gap`` cycles."""
        automaton, ordered = self._automata[number], sorted(masks)
        return next(
            (mask, way)
            for way in ways
            for mask in ordered
            if wanted in (None, (mask | way) >> gap * automaton.width) and automaton.fits(mask, way)
        )


class _Check(NamedTuple):
    """The test of a presence, absence or exclusion set.

    If ``present`` is true, at least one pattern must be fully reserved. Otherwise none may be.
    """

    present: bool
    final: bool
    patterns: tuple[int, ...]
    obstacle: Obstacle

    def fails(self, state: int) -> bool:
        for pattern in self.patterns:
            if state & pattern == pattern:
                return not self.present
        return self.present


class _WayChecks(NamedTuple):
    """The presence, absence and exclusion checks of one way.

    ``checks`` lists them all. For speed, they are also split into ``free``, a mask of units that
    must be free, and ``rest``, the checks that such a mask cannot express.
    """

    checks: list[_Check]
    free: int
    rest: list[_Check]


class UnitAutomaton:
    """One automaton: its units, as bits, and their presence, absence and exclusion sets."""

    def __init__(self, units: Sequence[str], rules: Iterable[UnitRule], ndfa: bool) -> None:
        self.width = len(units)
        self._units = units
        self._ndfa = ndfa
        self._bits = {name: bit for bit, name in enumerate(units)}
        self._unit_checks: dict[int, list[_Check]] = defaultdict(list)
        for rule in rules:
            self._add_rule(rule)
        self._way_checks = cache(self._find_checks)
        self.after = lru_cache(_REMEMBERED_STATES)(self._after)
        self.obstacles = lru_cache(_REMEMBERED_STATES)(self._obstacles)

    def mask(self, unit: str, cycle: int, cycles: int) -> int:
        every_cycle = ((1 << cycles * self.width) - 1) // ((1 << self.width) - 1)
        return every_cycle << cycle * self.width + self._bits[unit]

    def fits(self, state: int, way: int) -> bool:
        """Whether an alternative can issue in a state; see reserv_sets_are_intersected."""
        if state & way or not self._unit_checks:
            return not state & way
        _, free, rest = self._way_checks(way)
        return not state & free and not any(check.fails(state) for check in rest)

    def holds(self, way: int) -> list[Hold]:
        cycles: dict[int, int] = defaultdict(int)
        for bit in _set_bits(way):
            cycles[bit % self.width] |= 1 << bit // self.width
        return [Hold(self._units[bit], *run) for bit, held in cycles.items() for run in runs(held)]

    def _after(self, states: frozenset[int], ways: tuple[int, ...]) -> frozenset[int]:
        """The states after issuing by the first alternative that fits or, under ndfa, by any."""
        masks = (state | way for state in states for way in ways if self.fits(state, way))
        return frozenset(masks if self._ndfa else islice(masks, 1))

    def _obstacles(self, states: frozenset[int], ways: tuple[int, ...]) -> list[Obstacle]:
        """The reasons why no way can issue.

        These are the busy units and, for each way whose units are free, the presence, absence or
        exclusion set that forbids it.
        """
        clashes = reduce(or_, states) & reduce(or_, ways)
        busy = sorted({bit % self.width for bit in _set_bits(clashes)})
        broken = {
            next(check.obstacle for check in self._way_checks(way).checks if check.fails(state))
            for state in (states if self._unit_checks else ())
            for way in ways
            if not state & way
        }
        return [*(Obstacle(BUSY, self._units[bit]) for bit in busy), *sorted(broken)]

    def _find_checks(self, way: int) -> _WayChecks:
        checks, free, rest = [], 0, []
        for bit in _set_bits(way):
            shift = bit - bit % self.width
            for present, final, patterns, obstacle in self._unit_checks.get(bit - shift, ()):
                # final_presence_set and final_absence_set are tested after the insn has reserved
                # its units, so remove those units from the patterns.
                own = way if final else 0
                placed = tuple([pattern << shift & ~own for pattern in patterns])
                checks.append(_Check(present, final, placed, obstacle))
                if not present and all(pattern.bit_count() == 1 for pattern in placed):
                    free = reduce(or_, placed, free)
                else:
                    rest.append(checks[-1])
        return _WayChecks(checks, free, rest)

    def _add_rule(self, rule: UnitRule) -> None:
        self._constrain(rule, rule.units, rule.patterns)
        if rule.kind == "exclusion":
            others = [unit for pattern in rule.patterns for unit in pattern]
            self._constrain(rule, others, [(unit,) for unit in rule.units])

    def _constrain(
        self, rule: UnitRule, units: Sequence[str], patterns: Sequence[Sequence[str]]
    ) -> None:
        own = [unit for unit in units if unit in self._bits]
        if not own:
            return
        present, final = rule.kind.endswith("presence"), rule.kind.startswith("final")
        masks = tuple(
            sum(1 << self._bits[unit] for unit in set(pattern))
            for pattern in patterns
            if all(unit in self._bits for unit in pattern)
        )
        for unit in own:
            checks = self._unit_checks[self._bits[unit]]
            obstacle = Obstacle(f"{rule.kind}_set", unit, rule.place)
            # A unit's presence sets are merged: a pattern from any of them is enough.
            for index, earlier in enumerate(checks):
                if present and earlier.present and earlier.final == final:
                    checks[index] = earlier._replace(patterns=earlier.patterns + masks)
                    break
            else:
                checks.append(_Check(present, final, masks, obstacle))


def _set_bits(mask: int) -> Iterator[int]:
    """The positions of the set bits. Unlike `diagram.bits`, this is linear on very wide masks."""
    digits = f"{mask:b}"[::-1]
    bit = digits.find("1")
    while bit >= 0:
        yield bit
        bit = digits.find("1", bit + 1)
