"""Answers about many CPUs: by their ``-mtune`` names, and at most a line for each source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from mddb.cli.tables.table import Line, owners, paragraph, table
from mddb.database import Database
from mddb.names import counted, some

if TYPE_CHECKING:
    from mddb.questions.listings.cpus import CpuRow

FEW_SOURCES = 4


class TuneNames:
    """Knows the names that a GCC port uses only within itself, such as ``cortexa72``.

    The numbers of a model that no ``-mtune`` selects would pass for those of the real CPU.
    """

    def __init__(self, db: Database, source: str | None, cpu: Sequence[str]) -> None:
        """CPUs that were asked for by name are never hidden."""
        self._cpus: Callable[[], Sequence[CpuRow]] = (
            list if cpu else partial(db.cpus, source=source)
        )
        self._hidden: dict[tuple[str, str], None] = {}

    def of(self, source: str, cpus: Sequence[str], models: Sequence[str]) -> list[str]:
        """Those of the CPUs that a user can name."""
        tunes = self._tunes.get(source)
        kept = [cpu for cpu in cpus if tunes is None or cpu in tunes]
        if tunes:
            self._hidden |= {(source, name): None for name in models if name not in tunes.values()}
        return kept

    def remarks(self) -> list[str]:
        count, sources = counted(len(self._hidden), "model"), some((s for s, _ in self._hidden), 3)
        return [f"Left out: {count} of {sources} that no -mtune selects."] if self._hidden else []

    @cached_property
    def _tunes(self) -> dict[str, dict[str, str | None]]:
        tunes: dict[str, dict[str, str | None]] = defaultdict(dict)
        for row in self._cpus():
            if row.kind == "tune":
                tunes[row.source][row.cpu] = row.model
        return tunes


class Figure(NamedTuple):
    """A latency that some CPUs can have. ``forwarded`` says that a rule gives it."""

    source: str
    cpus: Sequence[str]
    models: Sequence[str]
    cycles: int
    fallback: bool
    forwarded: bool = False


def overview(figures: Iterable[Figure], what: str, tunes: TuneNames) -> list[str]:
    """For each source: its fastest CPUs, the commonest figure, and its slowest CPUs."""
    by_cpu: dict[str, dict[str, list[Figure]]] = defaultdict(lambda: defaultdict(list))
    silent: dict[str, None] = {}
    for figure in figures:
        if figure.fallback:
            silent[figure.source] = None
        else:
            for cpu in tunes.of(figure.source, figure.cpus, figure.models):
                by_cpu[figure.source][cpu].append(figure)
    lines = [_line(source, cpus) for source, cpus in by_cpu.items()]
    remarks = ["+N counts more CPUs with that figure."]
    if any(figure.forwarded for cpus in by_cpu.values() for own in cpus.values() for figure in own):
        remarks[0] += " * marks a bypass or read advance."
    if without := [source for source in silent if source not in by_cpu]:
        remarks.append(f"Only the compiler's fallback applies in {some(without, 3)}.")
    remarks += [*tunes.remarks(), "To look closer, give --source NAME or --cpu NAME."]
    return [paragraph(f"Cycles {what}"), table(lines, caption=()), *map(paragraph, remarks)]


def _line(source: str, cpus: dict[str, list[Figure]]) -> Line:
    alike: dict[tuple[int, int, bool], list[str]] = defaultdict(list)
    for cpu, own in cpus.items():
        cycles = [figure.cycles for figure in own]
        alike[min(cycles), max(cycles), any(figure.forwarded for figure in own)].append(cpu)

    def cell(key: tuple[int, int, bool]) -> str:
        least, most, forwarded = key
        models = dict.fromkeys(name for cpu in alike[key] for name in cpus[cpu][0].models)
        span = f"{least}" + f"-{most}" * (most > least) + "*" * forwarded
        return f"{span} on {owners(alike[key], list(models), 1)}"

    commonest = max(alike, key=lambda key: len(alike[key]))
    fastest, slowest = min(alike), max(alike, key=lambda key: (key[1], key[0]))
    return {
        "source": source,
        "commonest": cell(commonest),
        "fastest": cell(fastest) if fastest[0] < commonest[0] else None,
        "slowest": cell(slowest) if slowest[1] > commonest[1] else None,
    }
