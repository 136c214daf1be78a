"""What ``query hazard`` and ``simulate`` share: the CPUs that have all the terms, and causes."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.engine.latency.parties import Party, parties
from mddb.terms.matches import INSTRUCTION, Found
from mddb.terms.resolve import Resolved
from mddb.terms.steps import EXACT
from mddb.timing.issuing import Issuer, Obstacle
from mddb.timing.outcomes import Outcome

NEVER = "never"
UNKNOWN = "unknown"


class Pipeline(Protocol):
    """A machine of either compiler."""

    issuer: Issuer[Any, Any]
    notes: list[str]

    def needs(self, party: Party, outcome: Outcome) -> Hashable | None: ...


class Meeting(NamedTuple):
    """For each term, what it matches on a core: the cores that have it, and the matches there."""

    cpu_group: CpuGroup
    found: list[dict[CpuGroup, Found]]

    def parties(self, db: Reader, term: int) -> list[Party]:
        distinct = {
            (party.match.id, party.number, id(party.outcomes), party.slots): party
            for cpu_group, found in self.found[term].items()
            for party in parties(db, cpu_group, found.matches)
        }
        return list(distinct.values())


def pipeline(db: Reader, cpu_group: CpuGroup) -> Pipeline:
    if cpu_group.source.compiler == "gcc":
        from mddb.engine.issue.gcc_pipeline import gcc_pipeline

        return gcc_pipeline(db, cpu_group.source)
    from mddb.engine.issue.llvm_pipeline import llvm_pipeline

    return llvm_pipeline(db, cpu_group.source, cpu_group.model)


def meetings(scope: Scope, resolved: Sequence[Resolved]) -> list[Meeting]:
    """The cores that have all the terms. Failing those, classes named exactly meet on none."""
    found = []
    for source in resolved[0].found:
        each = [term.found.get(source, {}) for term in resolved]
        common = [
            cpu_group
            for cpu_group in each[0]
            if all(cpu_group in cpu_groups for cpu_groups in each)
        ]
        found += [
            Meeting(cpu_group, [{cpu_group: cpu_groups[cpu_group]} for cpu_groups in each])
            for cpu_group in common
        ]
        if not common and not scope.cpus and all(map(_names_a_class, each)):
            found.append(Meeting(CpuGroup(source, None, ()), each))
    return found


def sources_of(met: Iterable[Meeting]) -> list[Source]:
    return list(dict.fromkeys(meeting.cpu_group.source for meeting in met))


def cause_of(obstacles: Iterable[Obstacle]) -> str | None:
    return ", ".join(dict.fromkeys(obstacle.cause for obstacle in obstacles)) or None


def units_in(obstacles: Iterable[Obstacle]) -> list[str]:
    return list(dict.fromkeys(obstacle.unit for obstacle in obstacles if obstacle.unit))


def class_name(outcome: Outcome) -> str | None:
    return outcome.sched_class.name if outcome.sched_class else None


def place_of(party: Party, outcome: Outcome) -> str | None:
    """The line that gives an outcome its units."""
    if outcome.timing:
        return outcome.timing.where
    for write in outcome.schedule.writes.values() if outcome.schedule else ():
        if write.leaves:
            return write.leaves[0].where
    if party.instruction:
        return party.instruction.where
    return outcome.sched_class.where if outcome.sched_class else None


def is_silent(outcome: Outcome) -> bool:
    """Whether the description gives no units, so that the compiler's fallback applies."""
    return outcome.timing is None and outcome.schedule is None


def _names_a_class(cpu_groups: dict[CpuGroup, Found]) -> bool:
    return bool(cpu_groups) and all(
        step == EXACT and matches[0].kind != INSTRUCTION for step, matches in cpu_groups.values()
    )
