"""The processor resources that the writes of an LLVM machine model consume."""

from collections.abc import Iterable

from mddb.description.scheduling import Unit, UnitUse


class Resources:
    """The resources and groups of one model."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._units = {unit.name: unit for unit in units}
        self._groups = {
            unit.name: frozenset(unit.members)
            for unit in self._units.values()
            if unit.kind == "group"
        }
        self._charged: dict[str, tuple[str, ...]] = {}

    def charged(self, name: str) -> tuple[str, ...]:
        """The resources consumed by a use of ``name``, as in SubtargetEmitter::ExpandProcResources.

        These are the resource itself, its ``Super`` resources, and each other group that contains
        it. A group contains another group if it has all that group's members.
        """
        if name not in self._charged:
            chain = {name: None}
            unit = self._units.get(name)
            while unit and unit.super_unit and unit.super_unit not in chain:
                chain[unit.super_unit] = None
                unit = self._units.get(unit.super_unit)
            parts = self._groups.get(name, {name})
            groups = [g for g, members in self._groups.items() if g != name and parts <= members]
            self._charged[name] = (*chain, *groups)
        return self._charged[name]

    def charges(self, uses: Iterable[UnitUse]) -> list[UnitUse]:
        """An instruction's total use of each resource, given the uses that its writes declare.

        As in tblgen, the release cycles are summed, and the acquire cycle comes from the first use.
        """
        acquire: dict[str, int] = {}
        release: dict[str, int] = {}
        for used, cycle, cycles in uses:
            for name in self.charged(used):
                acquire.setdefault(name, cycle)
                release[name] = release.get(name, 0) + cycle + cycles
        return [UnitUse(name, cycle, release[name] - cycle) for name, cycle in acquire.items()]

    def reciprocal_throughput(
        self,
        charges: Iterable[UnitUse],
        uops: int,
        issue_width: int | None,
        *,
        from_acquire: bool = False,
    ) -> float | None:
        """MCSchedModel::getReciprocalThroughput, or None if a number that it needs is unknown.

        Before LLVM 21 a resource counts from cycle 0, even if it is acquired later.
        """
        slowest = 0.0
        for name, cycle, cycles in charges:
            if held := cycles if from_acquire else cycle + cycles:
                unit = self._units.get(name)
                if unit is None or not unit.count:
                    return None
                slowest = max(slowest, held / unit.count)
        return slowest or (uops / issue_width if issue_width else None)
