"""``query latency PRODUCER CONSUMER``."""

from collections.abc import Iterable
from dataclasses import dataclass

from mddb.answer import Answer, Step
from mddb.catalog.caveats import declared_only
from mddb.catalog.scope import Scope
from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.engine.latency.operand_choice import Operand
from mddb.engine.latency.pairs import PairWalk


@dataclass(frozen=True, kw_only=True)
class PairLatencyRow:
    """One possible outcome. Of the rows for a pair, the first whose ``when`` holds applies."""

    source: str
    cpus: list[str]
    models: list[str]
    producer: str
    producer_alternative: int | None
    producer_class: str | None
    consumer: str
    consumer_alternative: int | None
    def_: str | None
    def_operand: int | None
    use: str | None
    use_operand: int | None
    latency: int | None
    when: str | None
    via: str | None
    where: str | None
    guard_name: str | None
    guard_where: str | None
    note: str | None
    steps: list[Step] | None


def pair_latency(
    scope: Scope,
    terms: tuple[str, str],
    operands: tuple[Operand, Operand] = (None, None),
    assume: Iterable[str] = (),
    explain: bool = False,
) -> Answer[PairLatencyRow]:
    if explain:
        from mddb.engine.latency.explain import explain_link

    walk = PairWalk(scope, terms, Assumptions(assume), operands)
    rows = []
    for pair, owners in walk.pairs():
        defined, used = pair.shown_slots
        source = pair.cpu_group.source
        rows += [
            PairLatencyRow(
                source=source.name,
                cpus=owners.cpus,
                models=owners.models,
                producer=pair.producer.name,
                producer_alternative=pair.producer.number,
                producer_class=link.producer.sched_class and link.producer.sched_class.name,
                consumer=pair.consumer.name,
                consumer_alternative=pair.consumer.number,
                def_=defined and defined.name,
                def_operand=defined and defined.operand,
                use=used and used.name,
                use_operand=used and used.operand,
                latency=link.cost.latency,
                when=link.condition and c_text(link.condition),
                via=link.cost.via,
                where=link.cost.where,
                guard_name=link.cost.guard,
                guard_where=link.cost.guard_where,
                note=declared_only(scope.db, source.id),
                steps=explain_link(scope.db, pair, link) if explain else None,
            )
            for link in pair.links
        ]
    return Answer(PairLatencyRow, rows, walk.notes())
