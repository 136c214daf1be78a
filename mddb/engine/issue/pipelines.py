"""What ``query hazard`` and ``simulate`` share: the CPUs that have all the terms, and causes."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from mddb.engine.catalog import Core, Source
from mddb.engine.latency.parties import Party, parties
from mddb.engine.reader import Reader
from mddb.engine.scope import Scope
from mddb.engine.stored.timings import Outcome
from mddb.engine.terms.matches import INSTRUCTION, Found
from mddb.engine.terms.resolve import Resolved
from mddb.engine.terms.steps import EXACT
from mddb.pipeline.issuing import Issuer
from mddb.pipeline.machine import Obstacle

NEVER = "never"
UNKNOWN = "unknown"


class Pipeline(Protocol):
    """A machine of either compiler."""

    issuer: Issuer[Any, Any]
    notes: list[str]

    def needs(self, party: Party, outcome: Outcome) -> Hashable | None: ...


class Meeting(NamedTuple):
    """For each term, what it matches on a core: the cores that have it, and the matches there."""

    core: Core
    found: list[dict[Core, Found]]

    def parties(self, db: Reader, term: int) -> list[Party]:
        distinct = {
            (party.match.id, party.number, id(party.outcomes), party.slots): party
            for core, found in self.found[term].items()
            for party in parties(db, core, found.matches)
        }
        return list(distinct.values())


def pipeline(db: Reader, core: Core) -> Pipeline:
    if core.source.compiler == "gcc":
        from mddb.engine.issue.gcc_pipeline import gcc_pipeline

        return gcc_pipeline(db, core.source)
    from mddb.engine.issue.llvm_pipeline import llvm_pipeline

    return llvm_pipeline(db, core.source, core.model)


def meetings(scope: Scope, resolved: Sequence[Resolved]) -> list[Meeting]:
    """The cores that have all the terms. Failing those, classes named exactly meet on none."""
    found = []
    for source in resolved[0].found:
        each = [term.found.get(source, {}) for term in resolved]
        common = [core for core in each[0] if all(core in cores for cores in each)]
        found += [Meeting(core, [{core: cores[core]} for cores in each]) for core in common]
        if not common and not scope.cpus and all(map(_names_a_class, each)):
            found.append(Meeting(Core(source, None, ()), each))
    return found


def sources_of(met: Iterable[Meeting]) -> list[Source]:
    return list(dict.fromkeys(meeting.core.source for meeting in met))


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


def _names_a_class(cores: dict[Core, Found]) -> bool:
    return bool(cores) and all(
        step == EXACT and matches[0].kind != INSTRUCTION for step, matches in cores.values()
    )
