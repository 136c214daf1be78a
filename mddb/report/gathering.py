"""Gathers what a page shows for the sources and CPUs of a question."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mddb.audit.run import FindingRow
from mddb.engine.catalog import Core, Source
from mddb.engine.caveats import declared_only
from mddb.engine.latency.parties import Party, parties
from mddb.engine.scope import Scope
from mddb.engine.stored.timings import Outcome
from mddb.engine.terms.matches import CONSUMER, Match, Purpose
from mddb.engine.terms.resolve import try_resolve
from mddb.errors import QueryError
from mddb.logic.names import some
from mddb.report.axes import axes
from mddb.report.diagrams import diagrams
from mddb.report.heat_map import heat_map
from mddb.report.records import Chapter, Entry, View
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
    views = []
    for core in scope.cores(source):
        classes = found[core].matches if core in found else ()
        # An excerpt may have CPUs whose model it does not show, and classes that no CPU has.
        cpus = core.cpus or _cpus_without_model(scope, core)
        if cpus or not source.cpu_count or (source.partial and classes):
            views.append(_view(scope, core._replace(cpus=cpus), classes, own))
    return Chapter(source.name, declared_only(db, source.id), listing(db, source).entries, views)


def _cpus_without_model(scope: Scope, core: Core) -> tuple[str, ...]:
    rows = [] if core.model else scope.db.rows("catalog/cpus", source=core.source.id)
    return tuple(name for name, _, model_id, _ in rows if model_id is None)


def _view(
    scope: Scope, core: Core, classes: Sequence[Match], findings: Sequence[FindingRow]
) -> View:
    db, model = scope.db, core.model
    shapes = parties(db, core, listing(db, core.source).shapes)
    usage = _usage(shapes, listing(db, core.source).entries)
    if shapes and not core.source.partial:
        # A model must define every write and read of its target, however few it uses.
        classes = [c for c in classes if c.kind not in ("write", "read") or usage[c.id]]
    return View(
        cpus=core.cpus,
        model=model and model.name,
        where=model and model.where,
        issue_width=model and model.issue_width,
        heat_map=heat_map(db, core, axes(db, core, classes, shapes), usage),
        diagrams=diagrams(db, core, classes),
        lines=[lines(db, core, party) for party in shapes],
        findings=[
            row for row in findings if not row.models or (model and model.name in row.models)
        ],
    )


def _usage(shapes: Sequence[Party], entries: Sequence[Entry]) -> Counter[int | None]:
    """For each class, how many instructions can get it."""
    usage: Counter[int | None] = Counter()
    for shape, count in Counter(entry.shape for entry in entries).items():
        reached = {key for outcome in shapes[shape].outcomes for key in _class_ids(outcome)}
        usage.update(dict.fromkeys(reached, count))
    return usage


def _class_ids(outcome: Outcome) -> Iterator[int | None]:
    if outcome.sched_class:
        yield outcome.sched_class.id
    if outcome.schedule:
        yield from (read.class_id for read in outcome.schedule.reads.values())
        for write in outcome.schedule.writes.values():
            yield write.class_id
            yield from (leaf.class_id for leaf in write.leaves)
