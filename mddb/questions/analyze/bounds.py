"""The two lower bounds on a loop's cycles: its slowest recurrence, and its busiest unit."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from mddb.catalog.sources import units_by_name
from mddb.description.place import Place
from mddb.questions.analyze.costs import Timed
from mddb.timing.pipeline import Demand, Pipeline

_FEW_SWEEPS = 4


class Edge(NamedTuple):
    """A dependence between two lines of a loop's body.

    producer  the writer's position in the body
    consumer  the reader's position; it can precede the writer only if ``distance`` is not 0
    distance  the number of iterations between the two
    register  None for a dependence through memory
    """

    producer: int
    consumer: int
    latency: int
    distance: int
    register: str | None


class Recurrence(NamedTuple):
    """A cycle of dependences, and its cycles per iteration.

    The first of the ``edges`` leads into the recurrence's earliest line.
    """

    cycles: Fraction
    edges: list[Edge]


def longest_chain(edges: Sequence[Edge]) -> Recurrence:
    """The slowest recurrence among the edges, which must be in order of their consumers."""
    best = Recurrence(Fraction(0), [])
    while any(edge.distance for edge in edges) and (better := _longer_than(best.cycles, edges)):
        best = better
    return best


def _longer_than(cycles: Fraction, edges: Sequence[Edge]) -> Recurrence | None:
    """A recurrence that takes more than ``cycles`` per iteration, if any, by Bellman-Ford.

    Each sweep relaxes the edges in program order, which covers a whole iteration, so a few sweeps
    usually suffice. After `_FEW_SWEEPS`, each sweep also relaxes the edges in dependence order,
    because a path through memory can span many iterations.
    """
    numerator, denominator = cycles.as_integer_ratio()
    weighted = [(edge, edge.latency * denominator - edge.distance * numerator) for edge in edges]
    length: dict[int, int] = defaultdict(int)
    came_by: dict[int, Edge] = {}
    for sweep in itertools.count():
        if sweep == _FEW_SWEEPS:
            ranks = _producers_first(edges)
            weighted += sorted(weighted, key=lambda each: ranks[each[0].consumer])
        changed = False
        for edge, weight in weighted:
            if (through := length[edge.producer] + weight) > length[edge.consumer]:
                length[edge.consumer], came_by[edge.consumer], changed = through, edge, True
        if not changed:
            break
        if found := list(_recurrences_in(came_by)):
            return max(found, key=lambda chain: chain.cycles)
    return None


def _producers_first(edges: Sequence[Edge]) -> dict[int, int]:
    """Ranks the consumers so that each comes after its producers, except within a recurrence."""
    producers = defaultdict(list)
    for edge in edges:
        producers[edge.consumer].append(edge.producer)
    ranks: dict[int, int] = {}
    pending = list(producers)
    while pending:
        if unseen := producers.pop(pending[-1], None):
            pending += filter(producers.__contains__, unseen)
        else:
            ranks.setdefault(pending.pop(), len(ranks))
    return ranks


def _recurrences_in(came_by: dict[int, Edge]) -> Iterator[Recurrence]:
    """The cycles in Bellman-Ford's predecessor graph, ``came_by``."""
    walked_from: dict[int, int] = {}
    for start in came_by:
        position = start
        while position in came_by and position not in walked_from:
            walked_from[position] = start
            position = came_by[position].producer
        if walked_from.get(position) == start and (edge := came_by.get(position)):
            edges = [edge]
            while edges[-1].producer != position:
                edges.append(came_by[edges[-1].producer])
            edges.reverse()
            first = edges.index(min(edges, key=lambda each: each.consumer))
            cycles = Fraction(sum(e.latency for e in edges), sum(e.distance for e in edges))
            yield Recurrence(cycles, edges[first:] + edges[:first])


ISSUE_WIDTH = "issue width"

# A set of interchangeable units, or a single unit.
_Pool = frozenset[str]


class Pressure(NamedTuple):
    """The cycles per iteration that the busiest resource needs.

    ``unit`` is a unit's name, several names joined by ``|``, or `ISSUE_WIDTH`.
    """

    cycles: Fraction
    unit: str | None = None
    where: Place | None = None


class _Need:
    """An instruction's `Demand`: its alternative ways of using units.

    pools  the pools of units that this demand could make a bottleneck (see `_pools_of`)
    least  a function that gives the cycles for which the instruction uses a pool, in the
           alternative that uses that pool least
    """

    def __init__(self, demand: Demand) -> None:
        self.pools = _pools_of(demand)
        self.least = cache(lambda pool: min(sum(n for x, n in way if x in pool) for way in demand))


class Pressures:
    """Computes unit pressure: a pool's total busy cycles, divided by the number of its units."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._units = units_by_name(pipeline.db, pipeline.source.id)
        need = cache(_Need)
        self._needs = cache(lambda timed: list(map(need, pipeline.demands(timed.taken))))
        self._rank = cache(self._size_and_names)

    def busiest(self, counts: Mapping[Timed, int]) -> Pressure:
        """The pressure on the busiest pool, or on the issue width if that is higher.

        Of equally busy pools, the smallest is chosen.
        """
        wanted: Counter[_Need] = Counter()
        for timed, count in counts.items():
            for need in self._needs(timed):
                wanted[need] += count

        def taken(pool: _Pool) -> int:
            return sum([need.least(pool) * count for need, count in wanted.items()])

        pressures = []
        if pools := sorted({pool for need in wanted for pool in need.pools}, key=self._rank):
            pool = max(pools, key=lambda pool: taken(pool) / self._rank(pool)[0])
            size, names = self._rank(pool)
            where = self._units[names[0]].place
            pressures.append(Pressure(Fraction(taken(pool), size), "|".join(names), where))
        if width := self._pipeline.issue_width:
            slots = sum(self._pipeline.issue_slots(x.taken) * n for x, n in counts.items())
            pressures.append(Pressure(Fraction(slots, width.width), ISSUE_WIDTH, width.where))
        worst = max(pressures, key=lambda pressure: pressure.cycles, default=None)
        return worst if worst and worst.cycles else Pressure(Fraction(0))

    def _size_and_names(self, pool: _Pool) -> tuple[int, list[str]]:
        return sum(self._units[name].count or 1 for name in pool), sorted(pool)


def _pools_of(demand: Demand) -> set[_Pool]:
    """The pools of units whose pressure is computed for a demand.

    Most are chosen so that each alternative uses exactly one unit of the pool. One more pool holds
    the units that only some alternatives use. Any set of units gives a valid lower bound on a
    loop's cycles, but these pools are likely to give the highest bounds.
    """
    ways_of: dict[str, int] = defaultdict(int)
    for number, way in enumerate(demand):
        for unit, _ in way:
            ways_of[unit] |= 1 << number
    every_way = (1 << len(demand)) - 1
    optional = frozenset(unit for unit, ways in ways_of.items() if ways != every_way)
    pools = {optional} - {frozenset()}
    for unit, covered in ways_of.items():
        pool = {unit}
        for other in _by_likeness(unit, sorted(optional)):
            if not covered & ways_of[other]:
                pool.add(other)
                covered |= ways_of[other]
        if covered == every_way:
            pools.add(frozenset(pool))
    return pools


def _by_likeness(unit: str, others: Sequence[str]) -> list[str]:
    """The other units, with the names most like ``unit`` first: ``alu1`` for ``alu0``."""
    return sorted(others, key=lambda other: sum(map(str.__ne__, unit, other)))
