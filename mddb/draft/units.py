"""Converts a reference's resource usage into GCC cpu units, automata and reservation regexps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.reader import Reader
from mddb.catalog.sources import units_of_model
from mddb.description.scheduling import Unit
from mddb.questions.check.join import Join, Joined
from mddb.timing.model import Scheduled

# The longest hold allowed on a unit that shares an automaton. Longer holds multiply the states.
LONGEST_SHARED_HOLD = 4
# Matches the end of a prefix shared by LLVM resource names, such as V2Unit, SiFiveP500 or SMX60_.
_STEM_END = re.compile(r"Unit|Port|_|\d+")


class UnitPool(NamedTuple):
    """Interchangeable units, of which an insn takes one.

    A pool with an empty name is private to one reservation. `DraftUnits.regexp` names the pool
    after that reservation.
    """

    name: str
    units: tuple[str, ...]


class PoolHold(NamedTuple):
    pool: UnitPool
    start: int = 0
    cycles: int = 1


Holds = tuple[PoolHold, ...]


class ReferenceUnits:
    """The units of a reference: LLVM's resources, or units that fit a table's throughputs."""

    def __init__(self, db: Reader, joined: Join) -> None:
        model = next((case.insn.model for row in joined.rows for case in row.cases), None)
        self._resources: dict[str, Unit] = {}
        if model and model.source.compiler == "llvm":
            self._resources = units_of_model(db, model.cpu_group)
        first = min(self._resources, default="")
        stems = (first[: end.end()] for end in _STEM_END.finditer(first))
        shared = (x for x in stems if all(name[:-1].startswith(x) for name in self._resources))
        self._stem = max(shared, default="")
        # The number of copies of a table's unit, inferred from the fastest row that uses the unit.
        self._widths: Counter[str] = Counter()
        for row in joined.rows:
            self._widths |= Counter(dict.fromkeys(row.entry.units, _width(_throughput(row))))

    def holds(self, row: Joined, case: Scheduled | None) -> Holds:
        if case and self._resources:
            return self._of_model(case)
        widths = {name: self._widths[name] for name in row.entry.units}
        holds = [PoolHold(_pool(_identifier(name), width)) for name, width in widths.items()]
        pace = _throughput(row)
        if pace and (not widths or round(pace * min(widths.values())) > 1):
            holds.append(PoolHold(_pool("", _width(pace)), 0, max(round(pace), 1)))
        return tuple(holds)

    def _of_model(self, case: Scheduled) -> Holds:
        """The units that an LLVM outcome holds, including their ``Super`` resources.

        Holds on the same pool that start in the same cycle are added together.
        """
        cycles: Counter[tuple[UnitPool, int]] = Counter()
        for way in case.insn.model.pipeline.usage(case.outcome).alternatives or ():
            for hold in way:
                for names in (hold.units, *((name,) for name in self._supers(hold.units[0]))):
                    units = dict.fromkeys(unit for name in names for unit in self._units(name))
                    cycles[UnitPool(self._short(*names), tuple(units)), hold.start] += hold.cycles
        taken = {pool.units[0] for pool, _ in cycles if len(pool.units) == 1}
        return tuple(PoolHold(_without(x, taken), start, n) for (x, start), n in cycles.items())

    def _supers(self, name: str) -> Iterator[str]:
        if (unit := self._resources.get(name)) and unit.super_unit:
            yield unit.super_unit
            yield from self._supers(unit.super_unit)

    def _units(self, name: str) -> Sequence[str]:
        unit = self._resources.get(name)
        if unit and unit.members:
            return [each for member in unit.members for each in self._units(member)]
        return _pool(self._short(name), unit.count or 1 if unit else 1).units

    def _short(self, *names: str) -> str:
        return "_".join(_identifier(name.removeprefix(self._stem)) for name in names)


class DraftUnits:
    """The unit declarations of one draft. Only units of the same pool share an automaton.

    ``automata``: the unit names in each automaton.
    ``pools``: the regexp of each ``define_reservation``, by name.
    ``relieved``: a map from each extra unit to the name of a pool. The reference holds that pool
      for more than `LONGEST_SHARED_HOLD` cycles, and the draft moves the hold to the extra unit.
    """

    def __init__(self, tune: str, holds: Sequence[Holds]) -> None:
        self._tune = tune
        self.automata: list[list[str]] = []
        self.pools: dict[str, str] = {}
        self.relieved: dict[str, str] = {}
        for pool in dict.fromkeys(hold.pool for group in holds for hold in group if hold.pool.name):
            self._declare(pool)

    def regexp(self, reservation: str, holds: Holds, divides: bool) -> str:
        """A reservation's regexp. Also declares any extra units that the reservation needs."""
        parts = []
        for pool, start, cycles in holds:
            if not pool.name:
                pool = self._declare(_pool(f"{reservation}_pipe", len(pool.units)))
            first = self._named(pool.units[0])
            if cycles > LONGEST_SHARED_HOLD and [first] not in self.automata:
                extra = self._declare(_pool(f"{pool.name}_{'div' if divides else 'long'}", 1))
                self.relieved[self._named(extra.name)] = self._held(pool, 0, 1)
                parts.append(self._held(extra, start, -(-cycles // len(pool.units))))
                cycles = 1
            parts.append(self._held(pool, start, cycles))
        return " + ".join(sorted(parts, key=lambda part: "*" in part)) or "nothing"

    def _held(self, pool: UnitPool, start: int, cycles: int) -> str:
        """The regexp that holds one unit of a pool.

        A hold of two cycles is written ``a*2 | b*2``, since ``(a | b)*2`` could switch units.
        """
        units = [_repeated(self._named(unit), cycles) for unit in pool.units]
        text = units[0] if len(units) == 1 else f"({' | '.join(units)})"
        if len(units) > 1 and cycles == 1:
            text = self._named(f"any_{pool.name}")
            self.pools[text] = " | ".join(units)
        return f"({_repeated('nothing', start)}, {text})" if start else text

    def _declare(self, pool: UnitPool) -> UnitPool:
        units = set(map(self._named, pool.units))
        apart = [each for each in self.automata if units.isdisjoint(each)]
        together = units.union(*(each for each in self.automata if each not in apart))
        self.automata = sorted([*apart, sorted(together)])
        return pool

    def _named(self, name: str) -> str:
        return f"{self._tune}_{name}"


def _pool(name: str, count: int) -> UnitPool:
    joint = "_" if name[-1:].isdigit() else ""
    units = tuple(f"{name}{joint}{number}" for number in range(count)) if count > 1 else (name,)
    return UnitPool(name, units)


def _without(pool: UnitPool, taken: set[str]) -> UnitPool:
    """A pool without the units in ``taken``, which the same insn already holds.

    Otherwise GCC could satisfy ``a + (a | b)`` by reserving just ``a``.
    """
    left = tuple(unit for unit in pool.units if unit not in taken)
    return UnitPool("_".join(left), left) if 0 < len(left) < len(pool.units) else pool


def _throughput(row: Joined) -> float | None:
    return next((max(x.values) for x in row.entry.figures if x.field == "throughput"), None)


def _width(throughput: float | None) -> int:
    """The number of pipelined units needed for a throughput, in cycles per instruction."""
    return max(round(1 / throughput), 1) if throughput else 1


def _identifier(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "unit"


def _repeated(name: str, times: int) -> str:
    return name if times == 1 else f"{name}*{times}"
