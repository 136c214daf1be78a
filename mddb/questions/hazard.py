"""``query hazard``: how long one instruction keeps the next from issuing."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from mddb.answer import Answer, Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.conditions.combine import conjunction, reachable
from mddb.conditions.text import c_text
from mddb.engine.issue.pipelines import (
    NEVER,
    UNKNOWN,
    Meeting,
    Pipeline,
    cause_of,
    class_name,
    is_silent,
    meetings,
    pipeline,
    place_of,
    sources_of,
    units_in,
)
from mddb.engine.latency.links import about_the_other, possible
from mddb.engine.latency.parties import Party
from mddb.errors import QueryError
from mddb.questions.sharing import Shared
from mddb.terms.matches import PRODUCER
from mddb.terms.resolve import resolve
from mddb.timing.outcomes import Outcome

MAX_PAIRS = 500_000


@dataclass(frozen=True, kw_only=True)
class HazardRow:
    """One pair of outcomes. Of the rows for a pair, the first whose ``when`` holds applies.

    ``delay`` is None if ``cause`` is ``never`` or ``unknown``. ``via`` is ``fallback`` if the
    description gives one of the two no units.
    """

    source: str
    cpus: list[str]
    models: list[str]
    first: str
    first_alternative: int | None
    first_class: str | None
    second: str
    second_alternative: int | None
    second_class: str | None
    delay: int | None
    units: list[str] | None
    cause: str | None
    when: str | None
    via: str | None
    where: str | None
    second_where: str | None
    steps: list[Step] | None


class _Delay(NamedTuple):
    cycles: int | None
    units: tuple[str, ...] | None
    cause: str | None


class _Line(NamedTuple):
    when: str | None
    delay: _Delay
    classes: tuple[str | None, str | None]
    places: tuple[str | None, str | None]
    silent: bool


_Pair = tuple[Party, Party]
_Case = tuple[_Line, tuple[Outcome, Outcome]]
_Known = dict[tuple[Pipeline, Hashable, Hashable], _Delay]


def hazard(
    scope: Scope, terms: tuple[str, str], assume: Iterable[str] = (), explain: bool = False
) -> Answer[HazardRow]:
    if explain:
        from mddb.engine.issue.hazard_steps import explain_hazard

    db, assumed = scope.db, Assumptions(assume)
    resolved = [resolve(scope, term, PRODUCER) for term in terms]
    met = meetings(scope, resolved)
    sides = list(_sides(db, met))
    notes = [note for term in resolved for note in term.notes]
    known: _Known = {}
    shared: Shared[tuple[CpuGroup, _Pair, list[_Case]]] = Shared()
    for cpu_group, firsts, seconds in sides:
        machine = pipeline(db, cpu_group)
        notes += machine.notes
        for pair in product(firsts, seconds):
            cases = list(_cases(machine, pair, assumed, known))
            key = *((party.match[:3], party.number) for party in pair), *(c[0] for c in cases)
            shared.add(key, (cpu_group, pair, cases), [cpu_group])
    rows = [
        HazardRow(
            source=cpu_group.source.name,
            cpus=owners.cpus,
            models=owners.models,
            first=pair[0].name,
            first_alternative=pair[0].number,
            first_class=line.classes[0],
            second=pair[1].name,
            second_alternative=pair[1].number,
            second_class=line.classes[1],
            delay=line.delay.cycles,
            units=None if line.delay.units is None else list(line.delay.units),
            cause=line.delay.cause,
            when=line.when,
            via="fallback" if line.silent and line.delay.cause != UNKNOWN else None,
            where=line.places[0],
            second_where=line.places[1],
            steps=explain_hazard(db, cpu_group, pair, ends) if explain else None,
        )
        for (cpu_group, pair, cases), owners in shared
        for line, ends in cases
    ]
    if not any(meeting.cpu_group.cpus for meeting in met) and any(
        s.cpu_count for s in scope.sources
    ):
        notes.append("no CPU has both '{}' and '{}'".format(*terms))
    notes += [*caveats(scope, sources_of(met)), *unused_assumptions(assumed)]
    return Answer(HazardRow, rows, notes)


def _sides(
    db: Reader, met: Iterable[Meeting]
) -> Iterator[tuple[CpuGroup, list[Party], list[Party]]]:
    pairs = 0
    for meeting in met:
        firsts, seconds = meeting.parties(db, 0), meeting.parties(db, 1)
        pairs += len(firsts) * len(seconds)
        if pairs > MAX_PAIRS:
            raise QueryError(
                f"the terms match more than {MAX_PAIRS:,} pairs; narrow them, or give --cpu"
            )
        yield meeting.cpu_group, firsts, seconds


def _cases(machine: Pipeline, pair: _Pair, assumed: Assumptions, known: _Known) -> Iterator[_Case]:
    """The pairs of outcomes that can be the first to hold. The last has no condition."""
    ends = list(product(possible(pair[0], assumed), possible(pair[1], assumed)))
    conditions = [
        conjunction(first.condition, about_the_other(second.condition, "second"))
        for first, second in ends
    ]
    kept = reachable(conditions) if len(ends) > 1 else [0]
    for index in kept:
        first, second = ends[index]
        key = machine, machine.needs(pair[0], first), machine.needs(pair[1], second)
        if key not in known:
            known[key] = _delay(*key)
        condition = None if index == kept[-1] else conditions[index]
        line = _Line(
            condition and c_text(condition),
            known[key],
            (class_name(first), class_name(second)),
            (place_of(pair[0], first), place_of(pair[1], second)),
            is_silent(first) or is_silent(second),
        )
        yield line, (first, second)


def _delay(machine: Pipeline, first: Hashable | None, second: Hashable | None) -> _Delay:
    if first is None or second is None:
        return _Delay(None, None, UNKNOWN)
    wait = machine.issuer.hazard(first, second)
    cause = NEVER if wait.cycles is None else cause_of(wait.causes)
    return _Delay(wait.cycles, tuple(units_in(wait.causes)), cause)
