"""Gathers what a page shows for the sources and CPUs of a question."""

from collections.abc import Iterator, Sequence

from mddb.audit.run import FindingRow
from mddb.engine.catalog import Core, Source
from mddb.engine.caveats import declared_only
from mddb.engine.matches import CONSUMER, Match, Purpose
from mddb.engine.parties import Party, parties
from mddb.engine.scope import Scope
from mddb.engine.terms import try_resolve
from mddb.errors import QueryError
from mddb.logic.names import some
from mddb.report.axes import axes
from mddb.report.diagrams import diagrams
from mddb.report.heat_map import heat_map
from mddb.report.records import Chapter, View
from mddb.report.table import lines, listing

MAX_MODELS = 128
MAX_INSTRUCTIONS = 100_000

_EVERY_KIND = Purpose(CONSUMER.class_kinds)


def check_size(scope: Scope) -> None:
    """Refuse a page that nobody could use, before any work is done for it."""
    models = sum(1 for source in scope.sources for core in scope.cores(source) if core.cpus)
    instructions = sum(
        len(scope.db.rows("listings/instruction_ids", source=source.id)) for source in scope.sources
    )
    if models > MAX_MODELS or instructions > MAX_INSTRUCTIONS:
        names = some(source.name for source in scope.sources)
        way_out = f"--source ({names}) or --cpu" if len(scope.sources) > 1 else "--cpu"
        raise QueryError(
            f"a report holds at most {MAX_MODELS} models and {MAX_INSTRUCTIONS:,} instructions,"
            f" and this one would have {models:,} and {instructions:,}; give {way_out}"
        )


def chapter(scope: Scope, source: Source, findings: Sequence[FindingRow]) -> Chapter:
    db = scope.db
    found = try_resolve(db, scope, "class:*", _EVERY_KIND).found.get(source, {})
    own = [finding for finding in findings if finding.source == source.name]
    views = [
        _view(scope, core, found[core].matches if core in found else (), own)
        for core in scope.cores(source)
        # An excerpt may have classes that none of its CPUs has.
        if core.cpus or not source.cpu_count or (source.partial and core in found)
    ]
    return Chapter(source.name, declared_only(db, source.id), listing(db, source).entries, views)


def _view(
    scope: Scope, core: Core, classes: Sequence[Match], findings: Sequence[FindingRow]
) -> View:
    db, model = scope.db, core.model
    shapes = parties(db, core, listing(db, core.source).shapes)
    if shapes and not core.source.partial:
        # A model must define every write and read of its target, however few it uses.
        used = set(_writes_and_reads(shapes))
        classes = [c for c in classes if c.kind not in ("write", "read") or c.id in used]
    return View(
        cpus=core.cpus,
        model=model and model.name,
        where=model and model.where,
        issue_width=model and model.issue_width,
        heat_map=heat_map(db, core, axes(db, core, classes, shapes)),
        diagrams=diagrams(db, core, classes),
        lines=[lines(db, core, party) for party in shapes],
        findings=[
            row for row in findings if not row.models or (model and model.name in row.models)
        ],
    )


def _writes_and_reads(shapes: Sequence[Party]) -> Iterator[int | None]:
    for schedule in (o.schedule for party in shapes for o in party.outcomes if o.schedule):
        yield from (read.class_id for read in schedule.reads.values())
        for write in schedule.writes.values():
            yield write.class_id
            yield from (leaf.class_id for leaf in write.leaves)
