"""``sources``, ``query cpus``, ``query units`` and ``query tuning``."""

from collections import defaultdict
from dataclasses import dataclass

from mddb.answer import Answer
from mddb.catalog.c_code import issue_rate
from mddb.catalog.caveats import never_stored
from mddb.catalog.features import features_of
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope, tune_models
from mddb.catalog.sources import cpu_aliases, models, units_by_name
from mddb.catalog.sources import sources as stored_sources
from mddb.description.place import Place
from mddb.names import loose, required_names, some
from mddb.questions.listings import whole
from mddb.questions.sharing import row_cpus


@dataclass(frozen=True, kw_only=True)
class SourceRow:
    """A stored source. ``forwardings`` counts ``define_bypass`` forms and read advances."""

    source: str
    kind: str
    compiler: str
    partial: bool
    stale: bool
    root: str | None
    cpus: int
    classes: int
    forwardings: int
    instructions: int
    patterns: int


def sources(db: Reader) -> Answer[SourceRow]:
    rows = []
    for source in stored_sources(db):
        cpus, classes, forwardings, insns, patterns = db.rows("store/counts", source=source.id)[0]
        rows.append(
            SourceRow(
                source=source.name,
                kind=source.kind,
                compiler=source.compiler,
                partial=bool(source.partial),
                stale=bool(db.files.staleness(source.id)),
                root=source.root,
                cpus=cpus,
                classes=classes,
                forwardings=forwardings,
                instructions=insns,
                patterns=patterns,
            )
        )
    notes = [note for source in stored_sources(db) for note in never_stored(db, source)]
    return Answer(SourceRow, rows, notes)


@dataclass(frozen=True, kw_only=True)
class CpuRow:
    """A CPU.

    ``kind`` says where the CPU's name is declared, such as in a ``-mtune`` table. ``scheduling`` is
    the kind of the CPU's timing model.
    """

    source: str
    cpu: str
    kind: str
    model: str | None
    scheduling: str | None
    issue_width: int | None
    where: Place | None
    aliases: tuple[str, ...]
    features: tuple[str, ...] | None


def cpus(scope: Scope, term: str | None = None) -> Answer[CpuRow]:
    rows = []
    for source in scope.sources:
        known = models(scope.db, source.id)
        aliases = cpu_aliases(scope.db, source)
        asked = {cpu for cpu_group in scope.cpu_groups(source) for cpu in cpu_group.cpus}
        # Hide an attribute value, such as cortexa53, that duplicates a -mtune name (cortex-a53).
        tunes = tune_models(scope.db, source)
        tuned = set(map(loose, tunes))
        for name, kind, model_id, where in scope.db.rows("catalog/cpus", source=source.id):
            if not (name in asked if scope.cpus else name in tunes or loose(name) not in tuned):
                continue
            model, rate = known.get(model_id), issue_rate(scope.db, source, name)
            features = features_of(scope.db, source, name)
            rows.append(
                CpuRow(
                    source=source.name,
                    cpu=name,
                    kind=kind,
                    model=model and model.name,
                    scheduling=model and model.kind,
                    issue_width=rate.rate if rate else model and model.issue_width,
                    where=where,
                    aliases=tuple(alias for alias, cpu in aliases.items() if cpu == name),
                    features=None if features is None else tuple(features),
                )
            )
    notes: list[str] = []
    if term is not None:
        names = required_names(
            term, (name for row in rows for name in (row.cpu, *row.aliases)), "CPU", notes
        )
        rows = [row for row in rows if any(name in names for name in (row.cpu, *row.aliases))]
    return whole(scope, CpuRow, rows, notes)


@dataclass(frozen=True, kw_only=True)
class UnitRow:
    """A GCC unit, or an LLVM functional unit, resource or group of resources."""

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
    where: Place | None


def units(scope: Scope, term: str | None = None) -> Answer[UnitRow]:
    rows = []
    for source in scope.sources:
        cpu_groups = scope.cpu_groups(source)
        for unit in units_by_name(scope.db, source.id).values():
            on = row_cpus(
                each for each in cpu_groups if each.model and each.model.id in unit.model_ids
            )
            if on.cpus or not scope.cpus:
                rows.append(
                    UnitRow(
                        source=source.name,
                        cpus=on.cpus,
                        models=on.models,
                        name=unit.name,
                        kind=unit.kind,
                        automaton=unit.automaton,
                        count=unit.count,
                        buffer_size=unit.buffer_size,
                        super=unit.super_unit,
                        members=list(unit.members),
                        where=unit.place,
                    )
                )
    notes: list[str] = []
    if term is not None:
        names = required_names(term, (row.name for row in rows), "unit", notes)
        rows = [row for row in rows if row.name in names]
    return whole(scope, UnitRow, rows, notes)


def unit_names(scope: Scope, term: str | None, notes: list[str]) -> set[str] | None:
    """The names of the units that ``--unit`` selects; None if the option was not given."""
    if term is None:
        return None
    return required_names(term, (row.name for row in units(scope)), "unit", notes)


@dataclass(frozen=True, kw_only=True)
class TuningRow:
    """A field of a tuning struct. ``value`` is its evaluated value, and ``written`` its C text."""

    source: str
    cpus: list[str]
    name: str
    value: int | float | str | None
    written: str | None
    where: Place


def tuning(scope: Scope, term: str | None = None) -> Answer[TuningRow]:
    from mddb.recog.tunings import TuningField, tuning_fields  # the interpreter is slow to import

    ports = {each.name: each.id for each in scope.sources if each.compiler == "gcc"}
    found: defaultdict[tuple[str, str], dict[TuningField, list[str]]] = defaultdict(dict)
    for row in cpus(scope):
        if row.source in ports:
            for name, field in tuning_fields(scope.db, ports[row.source], row.cpu).items():
                found[row.source, name].setdefault(field, []).append(row.cpu)
    rows = [
        TuningRow(source=source, cpus=on, name=name, value=value, written=written, where=place)
        for (source, name), fields in found.items()
        for (value, written, place), on in fields.items()
    ]
    notes = [] if ports else ["only GCC has tuning structures"]
    if unread := ports.keys() - {row.source for row in rows}:
        notes.append(f"mddb cannot read a tuning for {some(sorted(unread))}, so it is unknown")
    if term is not None and rows:
        names = {row.name for row in rows}
        parts = {name for name in names if f".{term}." in f".{name}.".replace("[", ".[")}
        wanted = parts or required_names(term, names, "field", notes)
        rows = [row for row in rows if row.name in wanted]
    return whole(scope, TuningRow, rows, notes)
