"""``query latency PRODUCER``: what one instruction or class costs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mddb.answer import Answer, Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.engine.latency.chain import Chain, chain
from mddb.engine.latency.costs import entry_of, fallback
from mddb.engine.latency.links import possible, telling
from mddb.engine.latency.parties import Party, parties
from mddb.questions.sharing import Shared
from mddb.terms.matches import INSTRUCTION, PRODUCER
from mddb.terms.resolve import resolve
from mddb.timing.outcomes import Outcome, Schedule, class_on_model, units_of


@dataclass(frozen=True, kw_only=True)
class LatencyRow:
    """One possible outcome. Of an alternative's rows, the first whose ``when`` holds applies.

    ``chain`` is the latency into a copy of itself, unless a guard of ``chain_if`` holds. For an
    LLVM write, an InstRW replaces it in ``overridden`` of the ``instructions`` that list it.
    """

    source: str
    cpus: list[str]
    models: list[str]
    producer: str
    alternative: int | None
    class_: str | None
    latency: int | None
    chain: int | None
    chain_if: dict[str, int | None]
    uops: int | None
    throughput: float | None
    units: list[str] | None
    when: str | None
    via: str | None
    where: str | None
    instructions: int | None
    overridden: int | None
    steps: list[Step] | None


_Counts = tuple[int | None, int | None]


class Figures(NamedTuple):
    latency: int | None
    via: str | None
    where: str | None
    uops: int | None = None
    throughput: float | None = None
    units: tuple[str, ...] | None = None


class _Line(NamedTuple):
    class_name: str | None
    figures: Figures
    chain: Chain


def latency(
    scope: Scope, term: str, assume: Iterable[str] = (), explain: bool = False
) -> Answer[LatencyRow]:
    if explain:
        from mddb.engine.latency.explain import explain_outcome

    db, assumed = scope.db, Assumptions(assume)
    resolved = resolve(scope, term, PRODUCER)
    shared: Shared[tuple[CpuGroup, Party, list[tuple[Outcome, _Line]], _Counts]] = Shared()
    for cpu_groups in resolved.found.values():
        for cpu_group, found in cpu_groups.items():
            for party in parties(db, cpu_group, found.matches):
                cases, counts = _cases(db, cpu_group, party, assumed), _counts(db, cpu_group, party)
                lines = ((outcome.condition, line) for outcome, line in cases)
                key = party.match[:3], party.number, counts, *lines
                shared.add(key, (cpu_group, party, cases, counts), [cpu_group])
    rows = [
        LatencyRow(
            source=cpu_group.source.name,
            cpus=owners.cpus,
            models=owners.models,
            producer=party.name,
            alternative=party.number,
            class_=line.class_name,
            latency=line.figures.latency,
            chain=line.chain.latency,
            chain_if=dict(line.chain.guarded),
            uops=line.figures.uops,
            throughput=line.figures.throughput,
            units=None if line.figures.units is None else list(line.figures.units),
            when=outcome.condition and c_text(outcome.condition),
            via=line.figures.via,
            where=line.figures.where,
            instructions=counts[0],
            overridden=counts[1],
            steps=explain_outcome(db, cpu_group, party, outcome) if explain else None,
        )
        for (cpu_group, party, cases, counts), owners in shared
        for outcome, line in cases
    ]
    notes = [*resolved.notes, *caveats(scope, resolved.found), *unused_assumptions(assumed)]
    return Answer(LatencyRow, rows, notes)


def figures(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> Figures:
    """As insn_default_latency and TargetSchedModel::computeInstrLatency."""
    own, kind = outcome.timing, outcome.sched_class and outcome.sched_class.kind
    if own and kind == "itinerary":
        entry = entry_of(db, outcome)
        units = units_of(db, own.id)
        return Figures(
            entry.stage_latency, "itinerary", own.where, own.uops, entry.throughput, units
        )
    if cpu_group.model and cpu_group.model.uses_itineraries and party.instruction:
        # A class without an entry has no stages, and so a latency of 0.
        silent = fallback(cpu_group, party)
        return Figures(None if silent.via is None else 0, silent.via, silent.where)
    if outcome.schedule:
        return _schedule_figures(db, outcome.schedule)
    if own and kind == "reservation":
        from mddb.engine.issue.gcc_pipeline import gcc_pipeline

        pace = gcc_pipeline(db, cpu_group.source).throughput(own)
        return Figures(own.latency, "default", own.where, own.uops, pace, units_of(db, own.id))
    if own:
        return Figures(own.latency, "write", own.where, own.uops, None, units_of(db, own.id))
    return Figures(*fallback(cpu_group, party)[:3])


def _schedule_figures(db: Reader, schedule: Schedule) -> Figures:
    writes = [write for write in schedule.writes.values() if write.leaves]
    slowest = max(writes, key=lambda write: write.latency, default=None)
    units = (unit for write in writes for leaf in write.leaves for unit in units_of(db, leaf.id))
    return Figures(
        schedule.latency if schedule.latency >= 0 else None,
        "write",
        slowest.where if slowest else None,
        schedule.uops,
        schedule.throughput,
        tuple(dict.fromkeys(units)),
    )


def _cases(
    db: Reader, cpu_group: CpuGroup, party: Party, assumed: Assumptions
) -> list[tuple[Outcome, _Line]]:
    return telling(
        [
            (
                outcome,
                _Line(
                    _class_name(outcome),
                    figures(db, cpu_group, party, outcome),
                    chain(db, cpu_group, party, outcome, assumed),
                ),
            )
            for outcome in possible(party, assumed)
        ]
    )


def _class_name(outcome: Outcome) -> str | None:
    """Of several writes, the slowest, since it gives the latency."""
    if outcome.schedule and outcome.schedule.writes and not outcome.timing:
        return max(outcome.schedule.writes.values(), key=lambda write: write.latency).name
    return outcome.sched_class and outcome.sched_class.name


def _counts(db: Reader, cpu_group: CpuGroup, party: Party) -> _Counts:
    if party.match.kind in (INSTRUCTION, "reservation") or cpu_group.model is None:
        return None, None
    return class_on_model(db, party.match.id, cpu_group.model.id)[2:]
