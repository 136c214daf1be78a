"""Settles the terms of ``simulate`` on one model, and on one outcome each."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.engine.issue.pipelines import Meeting, class_name, sources_of
from mddb.engine.latency.links import possible
from mddb.engine.latency.parties import Party
from mddb.errors import QueryError
from mddb.names import loose, some
from mddb.records.basics import Expr
from mddb.terms.matches import Found
from mddb.terms.steps import EXACT
from mddb.timing.outcomes import Outcome

_MOST_CPUS = 40


class Part(NamedTuple):
    """One thing that a term can stand for."""

    party: Party
    outcome: Outcome

    @property
    def when(self) -> str | None:
        return c_text(self.outcome.condition) if self.outcome.condition else None

    @property
    def timing(self) -> tuple[int | None, int | None]:
        """Equal for parts that get their numbers from the same place."""
        timing, schedule = self.outcome.timing, self.outcome.schedule
        return timing.id if timing else None, schedule.id if schedule else None

    def __str__(self) -> str:
        party, name = self.party, class_name(self.outcome)
        alternative = "" if party.number is None else f" #{party.number}"
        details = [name or "no class"] if name != party.name else []
        if party.instruction and party.instruction.name != party.name:
            details.append(f"as in {party.instruction.name}")
        if self.when:
            details.append(f"if {self.when}")
        return party.name + alternative + (f" ({' '.join(details)})" if details else "")


class Cast(NamedTuple):
    """A part for each term, on cores that are sure to run them alike."""

    cpu_groups: list[CpuGroup]
    parts: list[Part]
    notes: list[str]


def cast(scope: Scope, terms: Sequence[str], met: Sequence[Meeting], assumed: Assumptions) -> Cast:
    if not met:
        among = f" among {some(scope.cpus)}" if scope.cpus else ""
        raise QueryError(f"no CPU{among} has all of {some(terms, 8)}")
    casts: dict[object, Cast] = {}
    for meeting in met:
        cpu_group = meeting.cpu_group
        choices = [_choices(scope, meeting, index, assumed) for index in range(len(terms))]
        parts = [each[0] for each in choices]
        # A GCC reservation behaves the same on every CPU that has it.
        same = (
            tuple((part.party.match[:3], part.party.number, part.outcome) for part in parts)
            if cpu_group.source.compiler == "gcc"
            else cpu_group.model
        )
        found = casts.setdefault((cpu_group.source, same), Cast([], parts, []))
        found.cpu_groups.append(cpu_group)
        for term, matched, each in zip(terms, meeting.found, choices, strict=True):
            found.notes.extend(_how_it_was_read(term, matched.values(), each))
        if len(casts) > 1:
            raise QueryError(_which_cpu(met))
    return next(iter(casts.values()))


def _choices(scope: Scope, meeting: Meeting, term: int, assumed: Assumptions) -> list[Part]:
    """The first part of each different timing."""
    choices: dict[object, Part] = {}
    for party in meeting.parties(scope.db, term):
        for outcome in possible(party, assumed):
            part = Part(party, outcome)
            choices.setdefault(part.timing, part)
    return list(choices.values())


def _how_it_was_read(term: str, found: Iterable[Found], choices: Sequence[Part]) -> Iterator[str]:
    for step, matches in found:
        if step != EXACT:
            yield f"'{term}' matched by {step}: {some(match.name for match in matches)}"
    first, *others = choices
    if not others:
        return
    ways = []
    if any(other.party is not first.party for other in others):
        ways.append("an exact name, or NAME#ALTERNATIVE")
    if first.outcome.condition:
        ways.append(f"--assume {shlex.quote(_denial(first.outcome.condition))}")
    yield (
        f"'{term}' has {len(choices)} timings; took {first}, not {some(map(str, others), 3)}."
        f" For another, give {' or '.join(ways)}"
    )


def _denial(condition: Expr, holds: bool = True) -> str:
    """The assumption that goes against the first test in a condition."""
    if condition.op == "match_test":
        return "!" * holds + " ".join((condition.name or condition.value or "").split())
    return _denial(condition.args[0], holds != (condition.op == "not"))


def _which_cpu(met: Sequence[Meeting]) -> str:
    lists = []
    for source in sources_of(met):
        cpu_groups = [meeting.cpu_group for meeting in met if meeting.cpu_group.source == source]
        cpu_groups.sort(key=lambda cpu_group: -len(cpu_group.cpus))
        names = [_known_as(cpu_group) for cpu_group in cpu_groups if cpu_group.cpus]
        lists.append(f"\n  {source.name}: {some(names, _MOST_CPUS) or 'no CPU'}")
    how = "--cpu and --source" if len(lists) > 1 else "--cpu"
    return f"the terms run differently on several CPUs; choose one with {how}:{''.join(lists)}"


def _known_as(cpu_group: CpuGroup) -> str:
    """The CPU that the model is named after, if there is one."""
    model = loose(cpu_group.model.name) if cpu_group.model else ""
    name = next((cpu for cpu in cpu_group.cpus if loose(cpu) in model), cpu_group.cpus[0])
    return f"{name} (+{len(cpu_group.cpus) - 1} alike)" if len(cpu_group.cpus) > 1 else name
