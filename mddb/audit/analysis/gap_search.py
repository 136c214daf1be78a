"""Finds the alternatives that no reservation matches on each model of a GCC source."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from mddb.audit.analysis.gap_causes import Cause, Causes
from mddb.audit.analysis.peers import Peers
from mddb.audit.analysis.reservation_facts import Declared
from mddb.audit.analysis.reservation_values import families, tested
from mddb.audit.finding import Related
from mddb.catalog.reader import Reader
from mddb.catalog.sources import models
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver.reads import walk
from mddb.timing.gcc.solver.scope import Scope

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
            for model_id, *_ in families(db, source_id):
                if group.signature not in bare.get(model_id, ()):
                    self.covered[model_id].update(map(str, leads))

    def gaps(self) -> Iterator[Gap]:
        for model_ids, reservations in families(self._db, self._source_id).items():
            if model_ids[0] in self._tried:
                yield from self._gaps(reservations, model_ids)

    def _gaps(self, reservations: Sequence[Declared], ids: tuple[int, ...]) -> Iterator[Gap]:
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
            near = [each.related for each in causes.asking_for(cause.lead)]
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
