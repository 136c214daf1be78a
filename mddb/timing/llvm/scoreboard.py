"""Simulates in-order issue on an LLVM CPU, limited by issue width, stages and resources.

Itinerary stages follow ScoreboardHazardRecognizer. Micro-ops and issue groups follow SchedBoundary.
A *mask* has a bit for each cycle, with the current cycle in the lowest bit.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.description.scheduling import UnitUse
from mddb.timing.issuing import BUSY, Hold, Obstacle, runs
from mddb.timing.llvm.resources import Resources


class Slot(NamedTuple):
    """A row of the scoreboard: one instance of a unit. Reserved stages have separate rows."""

    unit: str
    instance: int | None = None
    reserved: bool = False


class StageNeed(NamedTuple):
    """An itinerary stage: it needs any one of ``units`` in each cycle of ``mask``.

    The units are in their order of declaration.
    """

    units: tuple[str, ...]
    mask: int
    reserved: bool = False


class UnitClaim(NamedTuple):
    """A need for one instance of a resource, for all the cycles of ``mask``.

    ``instances`` is how many the resource has. ``implied`` is true for a group or ``Super``
    resource that the instruction's writes do not list.
    """

    resource: str
    instances: int
    mask: int
    implied: bool = False


class Needs(NamedTuple):
    """The issue slots and units that an instruction needs.

    With itineraries, an instruction counts as one micro-op.
    """

    uops: int = 1
    stages: tuple[StageNeed, ...] = ()
    claims: tuple[UnitClaim, ...] = ()
    begin_group: bool = False
    end_group: bool = False


class State(NamedTuple):
    """The scoreboard's state.

    ``uops`` counts the micro-ops issued in this cycle, including any carried over from an earlier
    cycle. ``busy`` has the mask of each slot that is in use.
    """

    uops: int = 0
    group_ended: bool = False
    busy: frozenset[tuple[Slot, int]] = frozenset()


_Taken = tuple[Slot, int, bool]


def cycles_mask(cycle: int, cycles: int) -> int:
    return (1 << max(cycles, 0)) - 1 << max(cycle, 0)


def claims(
    resources: Resources, counts: Mapping[str, int], uses: Sequence[UnitUse]
) -> tuple[UnitClaim, ...]:
    """The claims of an instruction's writes, including groups and ``Super`` resources.

    An instruction that uses two members of a group claims two instances of the group. If a resource
    would get more claims than it has instances, they are merged into one claim with the cycles
    summed, as in LLVM.
    """
    declared = defaultdict(list)
    for use in uses:
        declared[use.unit].append(use)
    apart = [use for same in declared.values() for use in resources.charges(same) if use.cycles > 0]
    wanted = Counter(use.unit for use in apart)
    crowded = {name for name, number in wanted.items() if number > counts[name]}
    charges = [use for use in apart if use.unit not in crowded]
    charges += [use for use in resources.charges(uses) if use.unit in crowded]
    return tuple(
        UnitClaim(name, counts[name], cycles_mask(cycle, cycles), name not in declared)
        for name, cycle, cycles in charges
    )


class Scoreboard:
    """LLVM's pipeline as a `Machine`. An ``issue_width`` of None or 0 is no limit."""

    def __init__(self, issue_width: int | None) -> None:
        self.idle = State()
        self._width = issue_width or 0

    def issue(self, state: State, op: Needs) -> State | None:
        if self.obstacles(state, op):
            return None
        busy = dict(state.busy)
        _take(busy, op)
        return State(state.uops + op.uops, op.end_group, frozenset(busy.items()))

    def advance(self, state: State, cycles: int) -> State:
        if not cycles:
            return state
        uops = max(state.uops - cycles * self._width, 0) if self._width else 0
        busy = frozenset((slot, left) for slot, mask in state.busy if (left := mask >> cycles))
        return State(uops, False, busy)

    def obstacles(self, state: State, op: Needs) -> list[Obstacle]:
        busy = dict(state.busy)
        # An instruction's stages are checked against earlier instructions, not against each other.
        units = [unit for stage in op.stages for unit in _in_the_way(busy, stage)]
        units += [claim.resource for claim in op.claims if _claim(busy, claim) is None]
        return [*(Obstacle(BUSY, unit) for unit in dict.fromkeys(units)), *self._limits(state, op)]

    def holds(self, issued: Sequence[tuple[int, State, Needs]]) -> list[list[Hold]]:
        return [list(_holds(_take(dict(state.busy), op))) for _, state, op in issued]

    def _limits(self, state: State, op: Needs) -> Iterator[Obstacle]:
        if state.uops and self._width and state.uops + max(op.uops, 1) > self._width:
            yield Obstacle("issue width")
        if state.uops and op.begin_group:
            yield Obstacle("begin group")
        if state.group_ended:
            yield Obstacle("end group")


def _closed(busy: Mapping[Slot, int], unit: str, stage: StageNeed) -> int:
    """The mask of cycles in which a stage cannot use a unit. Reserved stages can share a unit."""
    required = busy.get(Slot(unit), 0)
    return required if stage.reserved else required | busy.get(Slot(unit, None, True), 0)


def _in_the_way(busy: Mapping[Slot, int], stage: StageNeed) -> Sequence[str]:
    unserved = stage.mask
    for unit in stage.units:
        unserved &= _closed(busy, unit, stage)
    return stage.units if unserved else ()


def _claim(busy: dict[Slot, int], claim: UnitClaim) -> Slot | None:
    """Mark as busy the first instance that is free in all the claim's cycles; None if none is."""
    for instance in range(claim.instances):
        slot = Slot(claim.resource, instance if claim.instances > 1 else None)
        if not busy.get(slot, 0) & claim.mask:
            busy[slot] = busy.get(slot, 0) | claim.mask
            return slot
    return None


def _take(busy: dict[Slot, int], op: Needs) -> list[_Taken]:
    """Mark the units that ``op`` needs as busy. In each cycle, a stage takes its last free unit."""
    taken = []
    for stage in op.stages:
        left = stage.mask
        for unit in reversed(stage.units):
            if mask := left & ~_closed(busy, unit, stage):
                slot = Slot(unit, None, stage.reserved)
                busy[slot] = busy.get(slot, 0) | mask
                taken.append((slot, mask, False))
                left &= ~mask
    for claim in op.claims:
        if claimed := _claim(busy, claim):
            taken.append((claimed, claim.mask, claim.implied))
    return taken


def _holds(taken: Iterable[_Taken]) -> Iterator[Hold]:
    for slot, mask, implied in taken:
        for cycle, cycles in runs(mask):
            yield Hold(
                slot.unit,
                cycle,
                cycles,
                slot.instance,
                "implied" if implied else "reserved" if slot.reserved else "required",
            )
