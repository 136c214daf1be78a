"""Gathers what a page shows for the sources and CPUs of a question."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mddb.audit.run import FindingRow
from mddb.catalog.matches import Match
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.errors import QueryError
from mddb.names import some
from mddb.report.axes import axes
from mddb.report.diagrams import diagrams
from mddb.report.heat_map import heat_map
from mddb.report.records import Chapter, Entry, View
from mddb.report.table import lines, listing
from mddb.terms.resolve import try_resolve
from mddb.terms.term import CONSUMER, Purpose
from mddb.timing import sched_insns, timing_model
from mddb.timing.model import SchedInsn
from mddb.timing.outcomes import Outcome

MAX_MODELS = 128
MAX_INSTRUCTIONS = 100_000

_EVERY_KIND = Purpose(CONSUMER.class_kinds)


def check_size(scope: Scope) -> None:
    """Refuse a page that nobody could use, before any work is done for it."""
    models = sum(
        1 for source in scope.sources for cpu_group in scope.cpu_groups(source) if cpu_group.cpus
    )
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
    for cpu_group in scope.cpu_groups(source):
        classes = found[cpu_group].matches if cpu_group in found else ()
        # An excerpt may have CPUs whose model it does not show, and classes that no CPU has.
        cpus = cpu_group.cpus or _cpus_without_model(scope, cpu_group)
        if cpus or not source.cpu_count or (source.partial and classes):
            views.append(_view(scope, cpu_group._replace(cpus=cpus), classes, own))
    return Chapter(
        source.name,
        timing_model(db, CpuGroup(source, None, ())).cost_hook,
        listing(db, source).entries,
        views,
    )


def _cpus_without_model(scope: Scope, cpu_group: CpuGroup) -> tuple[str, ...]:
    rows = [] if cpu_group.model else scope.db.rows("catalog/cpus", source=cpu_group.source.id)
    return tuple(name for name, _, model_id, _ in rows if model_id is None)


def _view(
    scope: Scope, cpu_group: CpuGroup, classes: Sequence[Match], findings: Sequence[FindingRow]
) -> View:
    db, model = scope.db, cpu_group.model
    shapes = sched_insns(db, cpu_group, listing(db, cpu_group.source).shapes)
    usage = _usage(shapes, listing(db, cpu_group.source).entries)
    if shapes and not cpu_group.source.partial:
        # A model must define every write and read of its target, however few it uses.
        classes = [c for c in classes if c.kind not in ("write", "read") or usage[c.id]]
    return View(
        cpus=cpu_group.cpus,
        model=model and model.name,
        where=model and model.where,
        issue_width=model and model.issue_width,
        heat_map=heat_map(db, cpu_group, axes(db, cpu_group, classes, shapes), usage),
        diagrams=diagrams(db, cpu_group, classes),
        lines=[lines(db, cpu_group, insn) for insn in shapes],
        findings=[
            row for row in findings if not row.models or (model and model.name in row.models)
        ],
    )


def _usage(shapes: Sequence[SchedInsn], entries: Sequence[Entry]) -> Counter[int | None]:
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
