"""Works out which attribute values leave an alternative without a reservation on a GCC model."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from mddb.audit.analysis.reservation_facts import Declared
from mddb.audit.analysis.reservation_values import accepted
from mddb.catalog.reader import Reader
from mddb.conditions.diagram import FALSE, Node
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver.models import Model
from mddb.timing.gcc.solver.scope import Scope
from mddb.timing.gcc.solver.values import Values

# Past this many combinations of values, a gap is put down to its conditions as a whole.
MAX_CELLS = 1000

# Attributes, each with one value.
Cell = tuple[tuple[str, str], ...]


class Cause(NamedTuple):
    """A value of the leading attribute, and other values that no reservation accepts with it.

    With ``by_test`` some reservation does accept the values, and fails on a test of something else.
    """

    lead: str
    others: Cell = ()
    by_test: bool = False


class Causes:
    """Those of one model. ``leading`` is the attribute that most reservations test."""

    def __init__(
        self,
        db: Reader,
        source_id: int,
        model: Model,
        reservations: Sequence[Declared],
        leading: str,
    ) -> None:
        self._solver = solver(db, source_id)
        self._selected = self._solver.models.selects(model)
        self._leading = leading
        self._reservations = {each.id: each for each in reservations}
        self._tests = {each.id: each.condition for each in self._solver.port.reservations}
        self._accepted = cache(lambda key: accepted(db, source_id, key))
        self._near: dict[str, tuple[list[Declared], list[str]]] = {}
        self._causes = cache(self._find_causes)
        self._cause = cache(self._find_cause)

    def of(self, scope: Scope, tried: Sequence[int]) -> Iterator[Cause]:
        """``tried`` holds the reservations that the alternative gets in its other cases."""
        diagrams = self._solver.diagrams
        left = self._selected
        for test in filter(None, map(self._tests.get, tried)):
            left = diagrams.without(left, scope.holds(test))
        for value, when in scope.values(self._leading).cases.items():
            if (node := diagrams.both(left, when)) != FALSE:
                lead = str(value)
                if lead not in self._near:
                    self._near[lead] = self._near_misses(scope, lead)
                yield from self._causes(lead, tuple(map(scope.values, self._near[lead][1])), node)

    def asking_for(self, lead: str) -> list[Declared]:
        """The reservations that single out this value, as against accepting nearly any."""
        half = len(self._solver.port.attribute(self._leading).values) / 2
        return [
            each
            for each in self._near[lead][0]
            if 0 < len(self._accepted(each.id).get(self._leading, ())) <= half
        ]

    def _accepts(self, reservation: Declared, cell: Cell) -> bool:
        values = self._accepted(reservation.id)
        return all(name not in values or value in values[name] for name, value in cell)

    def _near_misses(self, scope: Scope, lead: str) -> tuple[list[Declared], list[str]]:
        """The reservations that accept the leading value, and the other attributes they test."""
        own = (self._reservations.get(each.id) for each in self._solver.matcher.near_misses(scope))
        near = [each for each in own if each and self._accepts(each, ((self._leading, lead),))]
        others = {name for each in near for name in self._accepted(each.id)} - {self._leading}
        attributes = self._solver.port.attributes
        return near, sorted(others, key=lambda name: (len(attributes[name].values), name))

    def _find_causes(self, lead: str, values: Sequence[Values], care: Node) -> set[Cause]:
        both = self._solver.diagrams.both
        cells: list[tuple[Cell, Node]] = [((), care)]
        for name, possible in zip(self._near[lead][1], values, strict=True):
            cells = [
                ((*cell, (name, str(value))), narrowed)
                for cell, node in cells
                for value, when in possible.cases.items()
                if (narrowed := both(node, when)) != FALSE
            ]
            if len(cells) > MAX_CELLS:
                return {Cause(lead, by_test=True)}
        return {self._cause(lead, cell) for cell, _ in cells}

    def _find_cause(self, lead: str, cell: Cell) -> Cause:
        """Leave out every value that makes no difference."""
        near = self._near[lead][0]
        if any(self._accepts(each, cell) for each in near):
            return Cause(lead, by_test=True)
        for pair in reversed(cell):
            wider = tuple(other for other in cell if other != pair)
            if not any(self._accepts(each, wider) for each in near):
                cell = wider
        return Cause(lead, cell)
