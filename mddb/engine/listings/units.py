"""``query units``."""

import json
from dataclasses import dataclass

from mddb.engine.answer import Answer
from mddb.engine.caveats import listing
from mddb.engine.listings.naming import require
from mddb.engine.scope import Scope
from mddb.engine.sharing import owners_of


@dataclass(frozen=True, kw_only=True)
class UnitRow:
    source: str
    cpus: list[str]
    models: list[str]
    name: str
    kind: str
    automaton: str | None
    count: int | None
    buffer_size: int | None
    super: str | None
    members: list[str]
    where: str | None


def units(scope: Scope, term: str | None = None) -> Answer[UnitRow]:
    rows = []
    for source in scope.sources:
        cores = scope.cores(source)
        for row in scope.db.rows("listings/units", source=source.id):
            name, kind, automaton, count, buffer_size, super_unit, members, model_ids, where = row
            having = set(json.loads(model_ids))
            owners = owners_of(core for core in cores if core.model and core.model.id in having)
            if owners.cpus or not scope.cpus:
                rows.append(
                    UnitRow(
                        source=source.name,
                        cpus=owners.cpus,
                        models=owners.models,
                        name=name,
                        kind=kind,
                        automaton=automaton,
                        count=count,
                        buffer_size=buffer_size,
                        super=super_unit,
                        members=json.loads(members),
                        where=where,
                    )
                )
    notes: list[str] = []
    if term is not None:
        names = require(term, (row.name for row in rows), "unit", notes)
        rows = [row for row in rows if row.name in names]
    return listing(scope, UnitRow, rows, notes)


def unit_names(scope: Scope, term: str | None, notes: list[str]) -> set[str] | None:
    """What ``--unit`` asks for; None if it was not given."""
    return None if term is None else require(term, (u.name for u in units(scope)), "unit", notes)
