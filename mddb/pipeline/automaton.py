"""One of GCC's automata: its units as bits, and the unit sets that bind them.

A mask has a bit for each unit in each cycle, the present cycle lowest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.pipeline.machine import BUSY, Hold, Obstacle, runs
from mddb.records.scheduling import UnitRule


class _Check(NamedTuple):
    """What a unit asks of its cycle: one of the patterns if ``present``, else none of them."""

    present: bool
    final: bool
    patterns: tuple[int, ...]
    obstacle: Obstacle


class Automaton:
    def __init__(self, units: Sequence[str], rules: Iterable[UnitRule] = ()) -> None:
        self.units = units
        self.width = len(units)
        self._bits = {name: bit for bit, name in enumerate(units)}
        self._unit_checks: dict[int, list[_Check]] = defaultdict(list)
        self._way_checks: dict[int, list[tuple[int, _Check]]] = {}
        for rule in rules:
            self._add_rule(rule)

    def mask(self, unit: str, cycle: int, cycles: int) -> int:
        every_cycle = ((1 << cycles * self.width) - 1) // ((1 << self.width) - 1)
        return every_cycle << cycle * self.width + self._bits[unit]

    def fits(self, state: int, way: int) -> bool:
        """The opposite of reserv_sets_are_intersected in genautomata.cc."""
        return not state & way and not (self._unit_checks and any(self._broken(state, way)))

    def obstacles(self, states: Iterable[int], ways: Sequence[int]) -> list[Obstacle]:
        clashes = 0
        broken: set[Obstacle] = set()
        for state in states:
            for way in ways:
                clashes |= state & way
                if not state & way:
                    broken.update(self._broken(state, way))
        busy = sorted({bit % self.width for bit in _set_bits(clashes)})
        return [*(Obstacle(BUSY, self.units[bit]) for bit in busy), *sorted(broken)]

    def holds(self, way: int) -> list[Hold]:
        cycles: dict[int, int] = defaultdict(int)
        for bit in _set_bits(way):
            cycles[bit % self.width] |= 1 << bit // self.width
        return [Hold(self.units[bit], *run) for bit, held in cycles.items() for run in runs(held)]

    def _broken(self, state: int, way: int) -> Iterator[Obstacle]:
        if way not in self._way_checks:
            self._way_checks[way] = [
                (bit - bit % self.width, check)
                for bit in _set_bits(way)
                for check in self._unit_checks.get(bit % self.width, ())
            ]
        for shift, check in self._way_checks[way]:
            taken = (state | way if check.final else state) >> shift
            if any(taken & pattern == pattern for pattern in check.patterns) != check.present:
                yield check.obstacle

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
            check = _Check(
                present, final, masks, Obstacle(f"{rule.kind}_set", unit, str(rule.place))
            )
            # The presence sets of a unit pool their patterns.
            for index, earlier in enumerate(checks):
                if present and earlier[:2] == check[:2]:
                    checks[index] = earlier._replace(patterns=earlier.patterns + masks)
                    break
            else:
                checks.append(check)


def _set_bits(mask: int) -> Iterator[int]:
    digits = f"{mask:b}"[::-1]
    bit = digits.find("1")
    while bit >= 0:
        yield bit
        bit = digits.find("1", bit + 1)
