"""``query units``."""

import json
from dataclasses import dataclass

from mddb.answer import Answer
from mddb.catalog.caveats import listing
from mddb.catalog.scope import Scope
from mddb.questions.listings.naming import require
from mddb.questions.sharing import owners_of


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
        cpu_groups = scope.cpu_groups(source)
        for row in scope.db.rows("listings/units", source=source.id):
            name, kind, automaton, count, buffer_size, super_unit, members, model_ids, where = row
            having = set(json.loads(model_ids))
            owners = owners_of(
                cpu_group
                for cpu_group in cpu_groups
                if cpu_group.model and cpu_group.model.id in having
            )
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
