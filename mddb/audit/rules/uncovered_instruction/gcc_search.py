"""Finds the alternatives that no reservation matches, and the attribute values that are why."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from mddb.audit.finding import Related, see
from mddb.audit.rules.uncovered_instruction.peers import Peers
from mddb.catalog.reader import Reader
from mddb.catalog.sources import models
from mddb.conditions.diagram import FALSE, Node
from mddb.timing.gcc.first_match import InsnReservation, accepted, model_groups, tested
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver.inputs import walk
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
        reservations: Sequence[InsnReservation],
        leading: str,
    ) -> None:
        self._solver = solver(db, source_id)
        self._selected = self._solver.models.selects(model)
        self._leading = leading
        self._reservations = {each.id: each for each in reservations}
        self._tests = {each.id: each.condition for each in self._solver.port.reservations}
        self._accepted = cache(lambda key: accepted(db, source_id, key))
        self._near: dict[str, tuple[list[InsnReservation], list[str]]] = {}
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

    def asking_for(self, lead: str) -> list[InsnReservation]:
        """The reservations that single out this value, as against accepting nearly any."""
        half = len(self._solver.port.attribute(self._leading).values) / 2
        return [
            each
            for each in self._near[lead][0]
            if 0 < len(self._accepted(each.id).get(self._leading, ())) <= half
        ]

    def _accepts(self, reservation: InsnReservation, cell: Cell) -> bool:
        values = self._accepted(reservation.id)
        return all(name not in values or value in values[name] for name, value in cell)

    def _near_misses(self, scope: Scope, lead: str) -> tuple[list[InsnReservation], list[str]]:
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


_FEATURE = re.compile(r"(?<![!\w])(?<!! )(?:TARGET_\w+|ISA_\w+)")


class Insn(NamedTuple):
    """``prints`` is false for an alternative that is only split, or that emits nothing."""

    name: str
    where: str
    features: frozenset[str]
    prints: bool


class Gap(NamedTuple):
    """The insns that one cause leaves uncovered on models that have the same reservations.

    Each insn comes with the share of its peers that the models cover. ``near`` holds the
    reservations that ask for the leading value. ``is_settled`` is whether the description narrows
    the other values, for some insn, to one or two each; the rest may be cases that C rules out.
    """

    cause: Cause
    models: tuple[int, ...]
    insns: dict[Insn, float]
    near: list[Related]
    is_settled: bool


class _Group(NamedTuple):
    """Alternatives with the same outcomes and settings, for which one can stand."""

    signature: int
    scope: Scope
    insns: list[Insn]


class Search:
    def __init__(self, db: Reader, source_id: int, leading: str) -> None:
        self._db, self._source_id, self._leading = db, source_id, leading
        self._solver = solver(db, source_id)
        self._tried: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for signature, model_id, classes in db.rows("audit/gap_outcomes", source=source_id):
            self._tried[model_id][signature] = json.loads(classes)
        self._groups = self._load() if self._tried else []
        counts = Counter((g.signature, insn.features) for g in self._groups for insn in g.insns)
        bare = {
            model_id: {signature for signature, classes in tried.items() if not classes}
            for model_id, tried in self._tried.items()
        }
        self._peers = Peers(counts, bare)
        # For each model, the leading values with which some alternative gets a reservation.
        self.covered: dict[int, set[str]] = defaultdict(set)
        for group in self._groups:
            leads = group.scope.values(leading).cases
            for model_id, *_ in model_groups(db, source_id):
                if group.signature not in bare.get(model_id, ()):
                    self.covered[model_id].update(map(str, leads))

    def gaps(self) -> Iterator[Gap]:
        for model_ids, reservations in model_groups(self._db, self._source_id).items():
            if model_ids[0] in self._tried:
                yield from self._gaps(reservations, model_ids)

    def _gaps(self, reservations: Sequence[InsnReservation], ids: tuple[int, ...]) -> Iterator[Gap]:
        name = models(self._db, self._source_id)[ids[0]].name
        model = next(each for each in self._solver.models.all if each.name in (name, None))
        causes = Causes(self._db, self._source_id, model, reservations, self._leading)
        tried: Mapping[int, list[int]] = self._tried[ids[0]]
        found: dict[Cause, list[Insn]] = defaultdict(list)
        settled = set()
        for signature, scope, insns in self._groups:
            if signature in tried:
                for cause in causes.of(scope, tried[signature]):
                    key = cause if cause.lead in self.covered[ids[0]] else Cause(cause.lead)
                    found[key] += insns
                    if all(len(scope.values(name).cases) <= 2 for name, _ in key.others):
                        settled.add(key)
        share = cache(lambda features: self._peers.covered(features, ids[0]))
        for cause in sorted(found):
            near = see(causes.asking_for(cause.lead))
            shares = {insn: share(insn.features) for insn in found[cause]}
            yield Gap(cause, ids, shares, near, cause in settled)

    def _load(self) -> list[_Group]:
        port, features = self._solver.port, cache(_features)
        names = {self._leading}.union(*tested(self._db, self._source_id).values())
        enabled = port.attribute("enabled").default
        enabling = {part.name for part in walk(enabled) if part.name} if enabled else set()
        alike: dict[tuple[int, str | None], tuple[int, dict[Insn, None]]] = {}
        rows = self._db.rows(
            "audit/gap_alternatives",
            source=self._source_id,
            tested=json.dumps([port.attribute(name).id for name in names]),
            enabling=json.dumps([port.attribute(name).id for name in enabling]),
        )
        for key, signature, settings, name, where, condition, needs, prints in rows:
            insn = Insn(name, where, features(condition, needs), prints)
            alike.setdefault((signature, settings), (key, {}))[1][insn] = None
        firsts = {row.id: row for row in port.alternatives(key for key, _ in alike.values())}
        scope_of = self._solver.matcher.grouping.scope
        return [
            _Group(signature, scope_of(firsts[key]), list(insns))
            for (signature, _), (key, insns) in alike.items()
        ]


def _features(condition: str | None, needs: str | None) -> frozenset[str]:
    """The macros in an insn's condition, and the settings that decide whether it is ``enabled``."""
    return frozenset(_FEATURE.findall(condition or "") + (needs.split(",") if needs else []))
