"""Gathers a page's data. The scripts read the records by their field names, and lay them out."""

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
    listing,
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
    """A CPU on the page. It is ``internal`` if ``-mtune`` does not take its name."""

    name: str
    internal: bool
    lacks: Sequence[int]
    aliases: Sequence[str] = ()
    findings: Sequence[FindingRow] = ()


class RoleClasses(NamedTuple):
    name: str
    classes: Sequence[str]


class View(NamedTuple):
    """What the page shows for CPUs that are scheduled alike.

    ``described`` is false if no instruction has a timing. ``lines`` and ``reached`` have, for each
    shape of instruction, its figures and its classes. With ``declared_chains``, the latency of an
    instruction into itself leaves out GCC's hooks.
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
    """One source. ``notations`` has a name and a pattern for each kind of register."""

    source: str
    notations: Sequence[tuple[str, str]]
    entries: Sequence[InstructionEntry]
    views: Sequence[View]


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


def chapter(scope: Scope, source: Source, rules: Sequence[Rule]) -> Chapter:
    """The data of one source, with a view for each set of CPUs that are scheduled alike."""
    db = scope.db
    found = try_resolve(db, scope, "class:*", _EVERY_KIND).found.get(source, {})
    shown = {}
    for cpu_group in scope.cpu_groups(source):
        classes = found[cpu_group].matches if cpu_group in found else ()
        # An excerpt may have CPUs whose model it does not show, and classes that no CPU has.
        names = cpu_group.cpus or _cpus_without_model(db, cpu_group)
        if names or not source.cpu_count or (source.partial and classes):
            for part in scheduled_alike(db, cpu_group):
                shown[part] = part.cpus or names, classes
    entries, cpus = _availability(
        db, source, [name for names, _ in shown.values() for name in names]
    )
    views: list[View] = []
    for part, (names, classes) in shown.items():
        own = [
            cpus[name]._replace(findings=_findings(scope.only(part._replace(cpus=(name,))), rules))
            for name in names
        ]
        if not own:
            own = [PageCpu("(no CPU)", False, (), (), _findings(scope.within([source.id]), rules))]
        if not (views and part.model and views[-1].model == part.model.name):
            views.append(_view(scope, part, own, classes))
            continue
        # The CPUs of one model differ only in what the compiler's code makes of its figures.
        view = views[-1]._replace(cpus=own, role_map=_role_map(scope, part, _roles(scope, part)))
        if not view.declared_chains:
            view = view._replace(lines=_lines(db, part, declared=False)[0])
        views.append(view)
    notations = list(target_of(db, source.id).forms.notations.items())
    return Chapter(source.name, notations, entries, views)


def _findings(scope: Scope, rules: Sequence[Rule]) -> list[FindingRow]:
    """The rows of ``audit``, without their CPUs and edits, so that equal ones pack as one."""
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
    """The page's instructions and CPUs. A CPU lists the ``needs`` of the instructions it lacks."""
    lacked = {name: lacking(db, source, name) for name in names}
    distinct = list(dict.fromkeys(lacked.values()))
    table = listing(db, source)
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
    table = listing(db, cpu_group.source)
    timing = timing_model(db, cpu_group)
    # To run a port's hooks on every insn would take seconds for each CPU.
    declared_chains = cpu_group.source.compiler == "gcc" and runs_code(timing)
    lines, reached, uncovered = _lines(db, cpu_group, declared_chains)
    usage: Counter[str] = Counter()
    for shape, count in Counter(entry.shape for entry in table.entries).items():
        usage.update(dict.fromkeys(reached[shape], count))
    # Only the whole of a description shows that no instruction gets a class.
    unused = (
        set() if cpu_group.source.partial or not lines else {c.name for c in classes} - set(usage)
    )
    # A model must define every write and read of its target, however few it uses.
    classes = [c for c in classes if c.kind not in ("write", "read") or c.name not in unused]
    drawn = [
        each._replace(never_chosen=each.name in unused) for each in diagrams(db, cpu_group, classes)
    ]
    roles = _roles(scope, cpu_group)
    # A model without CPUs runs none of the compiler's code, and so tells fewer classes apart.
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
    """The figures and the classes of each shape, and an insn that can get no reservation."""
    table = listing(db, cpu_group.source)
    lines, reached, uncovered = [], [], None
    known: dict[object, tuple[list[OutcomeLine], tuple[str, ...]]] = {}
    for insn, traits in zip(sched_insns(db, cpu_group, table.shapes), table.traits, strict=True):
        key = traits, *((condition, *map(id, rest)) for condition, *rest, _ in insn.outcomes)
        if key not in known:
            known[key] = [outcome_line(x, declared) for x in insn.cases()], class_names(insn)
        lines.append(known[key][0])
        reached.append(known[key][1])
        if uncovered is None and NO_RESERVATION in reached[-1]:
            uncovered = insn
    return lines, reached, uncovered


def _role_map(
    scope: Scope, cpu_group: CpuGroup, roles: Mapping[str, Sequence[Match]]
) -> HeatMap | None:
    model = timing_model(scope.db, cpu_group)
    # To try every reservation of a whole GCC port would double the time.
    in_full = runs_code(model) and (scope.cpus or cpu_group.source.compiler == "llvm")
    others = listing(scope.db, cpu_group.source).shapes if in_full else ()
    return role_map(model, roles, others)


def _roles(scope: Scope, cpu_group: CpuGroup) -> dict[str, Sequence[Match]]:
    """What each role means on the model of these CPUs."""
    matches: dict[str, Sequence[Match]] = dict.fromkeys(ROLES, ())
    for role in ROLES:
        found = try_resolve(scope.db, scope, f"role:{role}", CONSUMER).found
        for whole, own in found.get(cpu_group.source, {}).items():
            if whole.model == cpu_group.model:
                matches[role] = own.matches
    return matches


def _role_classes(
    db: Reader, cpu_group: CpuGroup, role: str, matches: Sequence[Match]
) -> RoleClasses:
    insns = sched_insns(db, cpu_group, matches)
    return RoleClasses(role, list(dict.fromkeys(n for insn in insns for n in class_names(insn))))
