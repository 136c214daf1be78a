"""``query latency PRODUCER``: what one instruction or class costs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mddb.answer import Answer, Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.scope import Scope
from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.questions.sharing import Shared
from mddb.terms.notes import role_steps
from mddb.terms.resolve import resolve
from mddb.terms.term import PRODUCER
from mddb.timing import sched_insns
from mddb.timing.dependences import Chain, chain, decisive
from mddb.timing.model import InsnCost, SchedInsn, Scheduled
from mddb.timing.outcomes import class_on_model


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


class _Figures(NamedTuple):
    class_name: str | None
    cost: InsnCost
    chain: Chain


class _Usage(NamedTuple):
    instructions: int | None = None
    overridden: int | None = None


def latency(
    scope: Scope, term: str, assume: Iterable[str] = (), explain: bool = False
) -> Answer[LatencyRow]:
    assumed = Assumptions(assume)
    resolved = resolve(scope, term, PRODUCER)
    shared: Shared[tuple[list[tuple[Scheduled, _Figures]], _Usage]] = Shared()
    for cpu_groups in resolved.found.values():
        for cpu_group, found in cpu_groups.items():
            for insn in sched_insns(scope.db, cpu_group, found.matches):
                cases = decisive([(case, _figures(case, assumed)) for case in insn.cases(assumed)])
                usage = _usage(insn)
                lines = ((case.outcome.condition, figures) for case, figures in cases)
                key = insn.match.identity, insn.number, usage, *lines
                shared.add(key, (cases, usage), [cpu_group])
    rows = [
        LatencyRow(
            source=case.insn.model.source.name,
            cpus=owners.cpus,
            models=owners.models,
            producer=case.insn.name,
            alternative=case.insn.number,
            class_=class_name,
            latency=cost.latency,
            chain=chained.latency,
            chain_if=dict(chained.guarded),
            uops=cost.uops,
            throughput=cost.throughput,
            units=None if cost.units is None else list(cost.units),
            when=case.outcome.condition and c_text(case.outcome.condition),
            via=cost.via,
            where=cost.where,
            instructions=usage.instructions,
            overridden=usage.overridden,
            steps=cost_steps(case) if explain else None,
        )
        for (cases, usage), owners in shared
        for case, (class_name, cost, chained) in cases
    ]
    notes = [*resolved.notes, *caveats(scope, resolved.found), *unused_assumptions(assumed)]
    return Answer(LatencyRow, rows, notes)


def cost_steps(case: Scheduled) -> list[Step]:
    return [*role_steps(case.insn), *case.insn.model.cost(case, explain=True).steps]


def _figures(case: Scheduled, assumed: Assumptions) -> _Figures:
    name, schedule = case.class_name, case.outcome.schedule
    if schedule and schedule.writes and not case.outcome.timing:
        # Of several writes, the slowest gives the latency.
        name = max(schedule.writes.values(), key=lambda write: write.latency).name
    return _Figures(name, case.insn.model.cost(case), chain(case, assumed))


def _usage(insn: SchedInsn) -> _Usage:
    if insn.match.kind not in ("write", "itinerary") or insn.model.model_id is None:
        return _Usage()
    own = class_on_model(insn.model.db, insn.match.id, insn.model.model_id)
    return _Usage(own.instructions, own.overridden)
