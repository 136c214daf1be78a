"""The sources in the database, and their models and CPUs."""

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from mddb.catalog.entities import load_all
from mddb.catalog.reader import Reader, remembered
from mddb.description.scheduling import Model, Unit
from mddb.errors import QueryError
from mddb.names import near, some
from mddb.store.staleness import FORMAT

if TYPE_CHECKING:
    from mddb.targets import Target


class Source(NamedTuple):
    """A stored description. It is ``outdated`` if an older mddb stored it, with less data."""

    id: int
    name: str
    compiler: str
    kind: str
    partial: bool
    root: str | None
    outdated: bool
    cpu_count: int


class CpuGroup(NamedTuple):
    """CPUs that share a model.

    A group with no model and no CPUs is used to ask about the classes that no CPU uses.
    """

    source: Source
    model: Model | None
    cpus: tuple[str, ...]


@remembered
def sources(db: Reader) -> list[Source]:
    return db.records(Source, "catalog/sources", format=FORMAT)


@remembered
def models(db: Reader, source_id: int) -> dict[int, Model]:
    return {model.id: model for model in load_all(db, Model, source_id)}


@remembered
def units_by_name(db: Reader, source_id: int) -> dict[str, Unit]:
    """The source's units by name, in order of declaration."""
    return {unit.name: unit for unit in load_all(db, Unit, source_id)}


def units_of_model(db: Reader, cpu_group: CpuGroup) -> dict[str, Unit]:
    """The units of the group's model, by name."""
    model, units = cpu_group.model, units_by_name(db, cpu_group.source.id)
    return {name: unit for name, unit in units.items() if model and model.id in unit.model_ids}


@remembered
def models_of(db: Reader, class_id: int) -> frozenset[int]:
    return frozenset(db.column("terms/models_of_class", id=class_id))


@remembered
def all_cpu_groups(db: Reader, source: Source) -> list[CpuGroup]:
    names = defaultdict(list)
    for cpu in db.named("catalog/cpus", source=source.id):
        names[cpu["model_id"]].append(cpu["name"])
    known = models(db, source.id).values()
    return [CpuGroup(source, model, tuple(names[model.id])) for model in known]


@remembered
def cpu_aliases(db: Reader, source: Source) -> dict[str, str]:
    """A map from each ProcessorAlias to the name of its CPU."""
    return dict(db.rows("catalog/cpu_aliases", source=source.id))


class TargetRecord(NamedTuple):
    """The name of a source's LLVM Target record, and the LLVM release. The name may be empty."""

    name: str = ""
    release: int | None = None


@remembered
def target_record(db: Reader, source_id: int) -> TargetRecord:
    rows = db.rows("mc/target", source=source_id)
    return next((TargetRecord(name or "", release) for name, release in rows), TargetRecord())


@remembered
def target_of(db: Reader, source_id: int) -> "Target":
    """The entry of `mddb.targets` for a source's instruction set.

    These names are looked up in order: that of LLVM's Target record, those of the `.md` files, and
    that of the source's folder. The source's own name is not used.
    """
    from mddb.targets import target_named  # imported lazily, since it loads tomllib

    paths = [path.split("/") for path in db.column("catalog/paths", source=source_id)]
    names = [
        *filter(None, [target_record(db, source_id).name]),
        *(path[-1].partition(".")[0] for path in paths if path[-1].endswith(".md")),
        *(path[-2] for path in paths[:2] if len(path) > 1),
    ]
    known = (target for target in map(target_named, names) if target.has_facts)
    return next(known, target_named(names[0] if names else ""))


def select_sources(db: Reader, wanted: str | None) -> list[Source]:
    """The sources that ``--source`` selects; by default, all except snapshots.

    ``wanted`` is a name (``gcc/arm``), its last part (``arm``), a glob, a compiler, or a
    comma-separated list of these. Letter case is ignored.
    """
    stored = sources(db)
    if not stored:
        raise QueryError("the database holds no source; load one with `mddb ingest PATH`")
    if wanted is None:
        if selected := [source for source in stored if "@" not in source.name]:
            return selected
        names = some(source.name for source in stored)
        raise QueryError(f"the database holds only snapshots ({names}); name one with --source")
    selected = [source for source in stored if source.name == wanted]
    if not selected and "," in wanted:
        chosen = {source for part in wanted.split(",") for source in select_sources(db, part)}
        return [source for source in stored if source in chosen]
    selected = selected or [
        source
        for source in stored
        if fnmatchcase(source.name.lower(), wanted.lower())
        or fnmatchcase(_last_part(source.name).lower(), wanted.lower())
    ]
    selected = selected or [s for s in stored if s.compiler == wanted.lower() and "@" not in s.name]
    if not selected:
        hint = near(wanted, (source.name for source in stored)) or "; `mddb sources` lists them"
        raise QueryError(f"no source is called {wanted}{hint}")
    return selected


def _last_part(name: str) -> str:
    """A source's name without its prefix: ``gcc/arm@origin/main`` gives ``arm@origin/main``."""
    source, at, revision = name.partition("@")
    return source.rpartition("/")[2] + at + revision


def one_source(db: Reader, wanted: str) -> Source:
    found = select_sources(db, wanted)
    if len(found) > 1:
        raise QueryError(f"{wanted} could be {some(s.name for s in found)}; give the whole name")
    return found[0]
