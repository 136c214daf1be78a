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
    """A stored description. It is ``outdated`` if an older mddb stored less of it."""

    id: int
    name: str
    compiler: str
    kind: str
    partial: bool
    root: str | None
    outdated: bool
    cpu_count: int


class CpuGroup(NamedTuple):
    """CPUs that share a model. The group with neither stands for what no CPU uses."""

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
    """By name, the units of these CPUs' model."""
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
    """The CPU that each ProcessorAlias stands for."""
    return dict(db.rows("catalog/cpu_aliases", source=source.id))


class TargetRecord(NamedTuple):
    """The name of an LLVM source's Target record, and its release. Other sources have no name."""

    name: str = ""
    release: int | None = None


@remembered
def target_record(db: Reader, source_id: int) -> TargetRecord:
    rows = db.rows("mc/target", source=source_id)
    return next((TargetRecord(name or "", release) for name, release in rows), TargetRecord())


@remembered
def target_of(db: Reader, source_id: int) -> "Target":
    """A source's target, whatever the source is called.

    LLVM's Target record names it. Otherwise a file or, failing that, its folder does.
    """
    from mddb.targets import target_named  # a lookup by name needs no TOML

    paths = [path.split("/") for path in db.column("catalog/paths", source=source_id)]
    names = [
        *filter(None, [target_record(db, source_id).name]),
        *(path[-1].partition(".")[0] for path in paths if path[-1].endswith(".md")),
        *(path[-2] for path in paths[:2] if len(path) > 1),
    ]
    known = (target for target in map(target_named, names) if target.has_facts)
    return next(known, target_named(names[0] if names else ""))


def select_sources(db: Reader, wanted: str | None) -> list[Source]:
    """The sources that ``--source`` names: by name, glob, or last part in any letter case."""
    known = sources(db)
    if not known:
        raise QueryError("the database holds no source; load one with `mddb ingest PATH`")
    if wanted is None:
        if found := [source for source in known if "@" not in source.name]:
            return found
        names = some(source.name for source in known)
        raise QueryError(f"the database holds only snapshots ({names}); name one with --source")
    found = [source for source in known if source.name == wanted]
    if not found and "," in wanted:
        chosen = {source for part in wanted.split(",") for source in select_sources(db, part)}
        return [source for source in known if source in chosen]
    found = found or [
        source
        for source in known
        if fnmatchcase(source.name.lower(), wanted.lower())
        or fnmatchcase(_last_part(source.name).lower(), wanted.lower())
    ]
    found = found or [s for s in known if s.compiler == wanted.lower() and "@" not in s.name]
    if not found:
        hint = near(wanted, (source.name for source in known)) or "; `mddb sources` lists them"
        raise QueryError(f"no source is called {wanted}{hint}")
    return found


def _last_part(name: str) -> str:
    """A source's name without its compiler's prefix. A revision keeps its slashes."""
    source, at, revision = name.partition("@")
    return source.rpartition("/")[2] + at + revision


def one_source(db: Reader, wanted: str) -> Source:
    found = select_sources(db, wanted)
    if len(found) > 1:
        raise QueryError(f"{wanted} could be {some(s.name for s in found)}; give the whole name")
    return found[0]
