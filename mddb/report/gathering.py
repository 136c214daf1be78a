"""Gathers the data for the HTML report. The page's scripts read these records by field name.

A *shape* is a set of instructions that have equal figures on every CPU (`InstructionTable`).
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mddb.audit import FindingRow, audit
from mddb.audit.finding import Fix
from mddb.audit.registry import Rule
from mddb.catalog.features import lacking
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, cpu_aliases, target_of
from mddb.description.instructions import ROLES
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import some
from mddb.report.heat_map import NO_RESERVATION, HeatMap, class_map, class_names, role_map
from mddb.report.table import (
    Diagram,
    InstructionEntry,
    OutcomeLine,
    diagrams,
    instruction_table,
    outcome_line,
    runs_code,
)
from mddb.terms.resolve import try_resolve
from mddb.terms.term import CONSUMER, Purpose
from mddb.timing import sched_insns, scheduled_alike, timing_model
from mddb.timing.model import SchedInsn

MAX_MODELS = 128
MAX_INSTRUCTIONS = 100_000

_EVERY_KIND = Purpose(CONSUMER.class_kinds)


class PageCpu(NamedTuple):
    """A CPU on the page.

    ``internal``: true if ``-mtune`` does not accept the name.
    ``lacks``: the numbers of the groups of instructions that this CPU does not have. Instructions
      that exist on the same CPUs form a group, whose number is their `InstructionEntry.needs`.
    """

    name: str
    internal: bool
    lacks: Sequence[int]
    aliases: Sequence[str] = ()
    findings: Sequence[FindingRow] = ()


class RoleClasses(NamedTuple):
    name: str
    classes: Sequence[str]


class View(NamedTuple):
    """The page's data for a group of CPUs that are scheduled alike.

    described        false if no instruction has a timing
    lines            the figures of each shape
    reached          the names of the classes that each shape can get
    declared_chains  true if `OutcomeLine.chain`, the latency from an instruction to a dependent
                     copy of itself, was computed without running GCC's hooks
    """

    cpus: Sequence[PageCpu]
    described: bool
    model: str | None
    where: Place | None
    issue_width: int | None
    heat_map: HeatMap
    role_map: HeatMap | None
    diagrams: Sequence[Diagram]
    lines: Sequence[Sequence[OutcomeLine]]
    declared_chains: bool
    reached: Sequence[Sequence[str]]
    roles: Sequence[RoleClasses]


class Chapter(NamedTuple):
    """The page's data for one source. ``notations`` has a name and regex for each register kind."""

    source: str
    notations: Sequence[tuple[str, str]]
    entries: Sequence[InstructionEntry]
    views: Sequence[View]


def check_size(scope: Scope) -> None:
    """Raise QueryError if the page would be too large to use. This is checked before any work."""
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


def chapter(scope: Scope, source: Source, rules: Sequence[Rule]) -> Chapter:
    """The data of one source, with a view for each set of CPUs that are scheduled alike."""
    db = scope.db
    found = try_resolve(db, scope, "class:*", _EVERY_KIND).found.get(source, {})
    shown = {}
    for cpu_group in scope.cpu_groups(source):
        classes = found[cpu_group].matches if cpu_group in found else ()
        # A partial source may have CPUs without a model, and classes that no CPU uses.
        names = cpu_group.cpus or _cpus_without_model(db, cpu_group)
        if names or not source.cpu_count or (source.partial and classes):
            for part in scheduled_alike(db, cpu_group):
                shown[part] = part.cpus or names, classes
    entries, cpus = _availability(
        db, source, [name for names, _ in shown.values() for name in names]
    )
    views: list[View] = []
    for part, (names, classes) in shown.items():
        page_cpus = [
            cpus[name]._replace(findings=_findings(scope.only(part._replace(cpus=(name,))), rules))
            for name in names
        ]
        if not page_cpus:
            page_cpus = [
                PageCpu("(no CPU)", False, (), (), _findings(scope.within([source.id]), rules))
            ]
        if not (views and part.model and views[-1].model == part.model.name):
            views.append(_view(scope, part, page_cpus, classes))
            continue
        # Reuse the previous view: CPUs of one model differ only in how hooks adjust latencies.
        view = views[-1]._replace(
            cpus=page_cpus, role_map=_role_map(scope, part, _roles(scope, part))
        )
        if not view.declared_chains:
            view = view._replace(lines=_lines(db, part, declared=False)[0])
        views.append(view)
    notations = list(target_of(db, source.id).forms.notations.items())
    return Chapter(source.name, notations, entries, views)


def _findings(scope: Scope, rules: Sequence[Rule]) -> list[FindingRow]:
    """The audit's findings, without their lists of CPUs, models and edits.

    A finding that several CPUs share is then equal for all of them, and `pack` stores it once.
    """
    return [
        replace(row, cpus=[], models=[], fix=row.fix and Fix(row.fix.text, []))
        for row in audit(scope, rules)
    ]


def _cpus_without_model(db: Reader, cpu_group: CpuGroup) -> tuple[str, ...]:
    rows = [] if cpu_group.model else db.rows("catalog/cpus", source=cpu_group.source.id)
    return tuple(name for name, _, model_id, _ in rows if model_id is None)


def _availability(
    db: Reader, source: Source, names: Sequence[str]
) -> tuple[list[InstructionEntry], dict[str, PageCpu]]:
    """The page's instructions, each with its ``needs`` number, and the page's CPUs by name."""
    lacked = {name: lacking(db, source, name) for name in names}
    distinct = list(dict.fromkeys(lacked.values()))
    table = instruction_table(db, source)
    needs: dict[tuple[bool, ...], int] = {}
    entries = [
        entry._replace(needs=needs.setdefault(tuple(key in ids for ids in distinct), len(needs)))
        for entry, key in zip(table.entries, table.instruction_ids, strict=True)
    ]
    lacks = {
        ids: [number for lacked_by, number in needs.items() if lacked_by[at]]
        for at, ids in enumerate(distinct)
    }
    rows = db.rows("catalog/cpus", source=source.id)
    tunes = {name for name, kind, _, _ in rows if kind == "tune"}
    internal = {name for name, kind, _, _ in rows if tunes and kind == "value"} - tunes
    aliases = defaultdict(list)
    for alias, name in cpu_aliases(db, source).items():
        aliases[name].append(alias)
    return entries, {
        name: PageCpu(name, name in internal, lacks[lacked[name]], aliases[name]) for name in names
    }


def _view(
    scope: Scope, cpu_group: CpuGroup, cpus: Sequence[PageCpu], classes: Sequence[Match]
) -> View:
    db, model = scope.db, cpu_group.model
    table = instruction_table(db, cpu_group.source)
    timing = timing_model(db, cpu_group)
    # Compute each insn's latency to a copy of itself without a GCC port's hooks. Running them on
    # every insn would take seconds for each CPU.
    declared_chains = cpu_group.source.compiler == "gcc" and runs_code(timing)
    lines, reached, uncovered = _lines(db, cpu_group, declared_chains)
    usage: Counter[str] = Counter()
    for shape, count in Counter(entry.shape for entry in table.entries).items():
        usage.update(dict.fromkeys(reached[shape], count))
    # A class can be called unused only if the description is complete.
    unused = (
        set() if cpu_group.source.partial or not lines else {c.name for c in classes} - set(usage)
    )
    # Drop unused writes and reads. LLVM makes each model define all of them, used or not.
    classes = [c for c in classes if c.kind not in ("write", "read") or c.name not in unused]
    drawn = [
        each._replace(never_chosen=each.name in unused) for each in diagrams(db, cpu_group, classes)
    ]
    roles = _roles(scope, cpu_group)
    # The heat map of classes shows declared latencies, so that more classes can share a row. To get
    # them, use a timing model with an empty list of CPUs, which applies no hooks.
    as_declared = timing_model(db, cpu_group._replace(cpus=()))
    return View(
        cpus=cpus,
        described=any(not d.never_chosen and (d.latency != 0 or bool(d.bars)) for d in drawn),
        model=model and model.name,
        where=model and model.place,
        issue_width=model and model.issue_width,
        heat_map=class_map(as_declared, classes, uncovered, usage),
        role_map=_role_map(scope, cpu_group, roles),
        diagrams=drawn,
        lines=lines,
        declared_chains=declared_chains,
        reached=reached,
        roles=[_role_classes(db, cpu_group, *each) for each in roles.items()],
    )


def _lines(
    db: Reader, cpu_group: CpuGroup, declared: bool
) -> tuple[list[list[OutcomeLine]], list[tuple[str, ...]], SchedInsn | None]:
    """The figures of each shape, its class names, and a sample insn that may lack a reservation."""
    table = instruction_table(db, cpu_group.source)
    lines, reached, uncovered = [], [], None
    cached: dict[object, tuple[list[OutcomeLine], tuple[str, ...]]] = {}
    for insn, traits in zip(sched_insns(db, cpu_group, table.shapes), table.traits, strict=True):
        key = traits, *((condition, *map(id, rest)) for condition, *rest, _ in insn.outcomes)
        if key not in cached:
            cached[key] = [outcome_line(x, declared) for x in insn.cases()], class_names(insn)
        lines.append(cached[key][0])
        reached.append(cached[key][1])
        if uncovered is None and NO_RESERVATION in reached[-1]:
            uncovered = insn
    return lines, reached, uncovered


def _role_map(
    scope: Scope, cpu_group: CpuGroup, roles: Mapping[str, Sequence[Match]]
) -> HeatMap | None:
    model = timing_model(scope.db, cpu_group)
    # The map shows the latencies that the compiler's code adjusts. Besides the instructions that
    # have a role, try all others as producers. Skip them for GCC without --cpu, where they would
    # double the running time.
    in_full = runs_code(model) and (scope.cpus or cpu_group.source.compiler == "llvm")
    others = instruction_table(scope.db, cpu_group.source).shapes if in_full else ()
    return role_map(model, roles, others)


def _roles(scope: Scope, cpu_group: CpuGroup) -> dict[str, Sequence[Match]]:
    """The matches of each role on the model of these CPUs."""
    matches: dict[str, Sequence[Match]] = dict.fromkeys(ROLES, ())
    for role in ROLES:
        found = try_resolve(scope.db, scope, f"role:{role}", CONSUMER).found
        for whole, on_group in found.get(cpu_group.source, {}).items():
            if whole.model == cpu_group.model:
                matches[role] = on_group.matches
    return matches


def _role_classes(
    db: Reader, cpu_group: CpuGroup, role: str, matches: Sequence[Match]
) -> RoleClasses:
    insns = sched_insns(db, cpu_group, matches)
    return RoleClasses(role, list(dict.fromkeys(n for insn in insns for n in class_names(insn))))
