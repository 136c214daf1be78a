"""Which sources and CPUs a question is about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from fnmatch import fnmatchcase
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import (
    CpuGroup,
    Source,
    all_cpu_groups,
    cpu_aliases,
    models,
    select_sources,
)
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import loose, matching_names, near, other_spelling, some
from mddb.relations import group_by

CpuNames = str | Sequence[str] | None


class _NamedCpu(NamedTuple):
    source_id: int
    name: str
    kind: str
    model_id: int | None
    where: Place | None
    alias: str | None


class Scope:
    """The sources and CPUs that ``--source`` and ``--cpu`` select.

    Create it with `scope`, which returns the same object for equal arguments. A Scope can therefore
    be used as a cache key.
    """

    def __init__(self, db: Reader, source: str | None, cpus: tuple[str, ...]) -> None:
        self.db = db
        self.cpus = cpus
        self.sources = select_sources(db, source)
        self.notes: dict[Source, list[str]] = defaultdict(list)
        self._named: dict[Source, dict[int | None, list[str]]] = {}
        for cpu in (name for listed in cpus for name in listed.split(",")):
            self._add_cpu(cpu)
        if cpus:
            self.sources = [source for source in self.sources if source in self._named]

    def cpu_groups(self, source: Source) -> list[CpuGroup]:
        """The source's CPUs, grouped by model.

        Without ``--cpu``, an extra group with no CPUs and no model is added at the end.
        """
        if not self.cpus:
            return [*all_cpu_groups(self.db, source), CpuGroup(source, None, ())]
        known = models(self.db, source.id)
        return [
            CpuGroup(source, None if model_id is None else known[model_id], tuple(names))
            for model_id, names in self._named[source].items()
        ]

    def within(self, source_ids: Iterable[int]) -> "Scope":
        """This scope, restricted to the sources with these ids."""
        return _within(self.db, self, frozenset(source_ids))

    def only(self, cpu_group: CpuGroup) -> "Scope":
        """The scope that ``--cpu`` would give if it named just these CPUs."""
        narrow, (source, model, cpus) = copy(self), cpu_group
        narrow.sources, narrow.cpus = [source], cpus
        narrow._named = {source: {model.id if model else None: list(cpus)}}
        return narrow

    def selectable(self, source: Source, cpus: Sequence[str]) -> list[str]:
        """The CPUs that the compiler accepts by name, or all of ``cpus`` if ``--cpu`` was given.

        This hides values of GCC's ``tune`` attribute that are not ``-mtune`` names, such as
        ``cortexa72``. Its figures could be mistaken for those of ``-mtune=cortex-a72``.
        """
        tunes = None if self.cpus else tune_models(self.db, source)
        return [cpu for cpu in cpus if not tunes or cpu in tunes]

    def cpu_count(self, source: Source) -> int:
        return sum(map(len, self._named[source].values())) if self.cpus else source.cpu_count

    def _add_cpu(self, wanted: str) -> None:
        candidates = self._cpus_named(loose(wanted))
        if other := other_spelling(wanted):
            candidates = self._cpus_named(other) | candidates
        sources = [source for source in self.sources if source.id in candidates]
        if not sources:
            raise QueryError(self._no_such_cpu(wanted))
        for source in sources:
            for cpu in _best(candidates[source.id], wanted, tune_models(self.db, source)):
                names = self._named.setdefault(source, {}).setdefault(cpu.model_id, [])
                if cpu.name not in names:
                    names.append(cpu.name)
                    self.notes[source] += self._notes_on(source, cpu, wanted)

    def _notes_on(self, source: Source, cpu: _NamedCpu, wanted: str) -> Iterator[str]:
        """The notes and warnings about a CPU that ``--cpu`` selected."""
        tunes = tune_models(self.db, source)
        if cpu.alias:
            yield f"in {source.name}, {cpu.alias} is {cpu.name} ({cpu.where})"
        if cpu.name == wanted and _is_unselected(cpu, tunes):
            yield f"warning: no -mtune of {source.name} selects {cpu.name}"
        if cpu.model_id is None:
            return
        model = models(self.db, source.id)[cpu.model_id]
        if model.kind == "none":
            yield f"{source.name} has no scheduling model for {cpu.name}"
        if cpu.kind == "tune" and loose(model.name) != loose(cpu.name):
            yield f"{source.name} schedules {cpu.name} as {model.name} ({cpu.where})"

    def _cpus_named(self, glob: str) -> dict[int, list[_NamedCpu]]:
        """The CPUs whose `loose` name matches ``glob``, grouped by source id.

        The result may include sources that are outside the scope.
        """
        ids = [source.id for source in self.sources] or [0]
        parameters = {"name": glob, "first": min(ids), "last": max(ids)}
        named = self.db.records(_NamedCpu, "catalog/cpus_named", **parameters)
        return group_by(named, lambda cpu: cpu.source_id)

    def _no_such_cpu(self, wanted: str) -> str:
        known = [
            cpu
            for s in self.sources
            for cpu_group in all_cpu_groups(self.db, s)
            for cpu in cpu_group.cpus
        ]
        known += (alias for s in self.sources for alias in cpu_aliases(self.db, s))
        # Suggest the full names that the input may abbreviate: cortex-a53 for a53, or
        # icelake-server for icelake.
        if longer := sorted(matching_names(wanted, known), key=lambda name: (len(name), name)):
            hint = f"; did you mean {some(longer, 6)}?"
        else:
            hint = near(wanted, known) or "; `mddb query cpus` lists them"
        return f"no CPU is called {wanted} in {some(s.name for s in self.sources)}{hint}"


@remembered
def tune_models(db: Reader, source: Source) -> dict[str, int | None]:
    """The id of the model that each ``-mtune`` name of a GCC port selects."""
    if source.compiler != "gcc":
        return {}
    rows = db.named("catalog/cpus", source=source.id)
    return {cpu["name"]: cpu["model_id"] for cpu in rows if cpu["kind"] == "tune"}


def _is_unselected(cpu: _NamedCpu, tunes: dict[str, int | None]) -> bool:
    """Whether the CPU is a value of the ``tune`` or ``cpu`` attribute that no -mtune selects."""
    return cpu.kind == "value" and bool(tunes) and cpu.model_id not in tunes.values()


def _best(cpus: list[_NamedCpu], wanted: str, tunes: dict[str, int | None]) -> list[_NamedCpu]:
    """The CPUs that ``wanted`` selects. ``cpus`` has the candidates, whose `loose` names match.

    An exact name wins, then a ``-mtune`` name. An attribute value that no ``-mtune`` selects comes
    last, so ``neoversev2`` means ``neoverse-v2``. A glob selects all the CPUs, except attribute
    values that duplicate a ``-mtune`` name.
    """
    if "*" in wanted or "?" in wanted:
        tuned = set(map(loose, tunes))
        return [cpu for cpu in cpus if cpu.kind != "value" or loose(cpu.name) not in tuned]

    def rank(cpu: _NamedCpu) -> tuple[bool, ...]:
        return not _is_unselected(cpu, tunes), (cpu.alias or cpu.name) == wanted, cpu.kind == "tune"

    return [max(cpus, key=rank)]


@remembered
def _within(db: Reader, whole: Scope, source_ids: frozenset[int]) -> Scope:
    narrow = copy(whole)
    narrow.sources = [source for source in whole.sources if source.id in source_ids]
    return narrow if narrow.sources != whole.sources else whole


def needed_sources(db: Reader, source: str | None, cpu: CpuNames) -> list[Source]:
    """The sources to check for staleness before a question.

    These are the sources in scope, and any whose edited files may now declare a requested CPU.
    """
    selected = select_sources(db, source)
    try:
        asked = scope(db, source, cpu)
    except QueryError:
        return selected
    if len(asked.sources) == len(selected):
        return selected
    # Check only the files that declare CPUs for edits, since a compiler has thousands of files.
    touched = {key for key, path, stamp in _cpu_files(db) if db.files.was_touched(path, stamp)}
    names = [name for listed in asked.cpus for name in listed.split(",")]
    others = (each for each in selected if each.id in touched and _edit_mentions(db, each, names))
    return list(dict.fromkeys([*asked.sources, *others]))


@remembered
def _cpu_files(db: Reader) -> list[tuple[int, str, str | None]]:
    return db.rows("catalog/cpu_files")


def _edit_mentions(db: Reader, source: Source, cpus: Sequence[str]) -> bool:
    """Whether a changed file of the source contains the `loose` name of one of the CPUs."""
    why = db.files.staleness(source.id)
    for location in why.files.values() if why else ():
        with suppress(OSError), open(location, encoding="utf-8", errors="replace") as file:
            text = loose(file.read())
            if any(fnmatchcase(text, f"*{loose(name)}*") for name in cpus):
                return True
    return False


def scope(db: Reader, source: str | None = None, cpu: CpuNames = None) -> Scope:
    return _scope(db, source, (cpu,) if isinstance(cpu, str) else tuple(cpu or ()))


@remembered
def _scope(db: Reader, source: str | None, cpus: tuple[str, ...]) -> Scope:
    return Scope(db, source, cpus)
