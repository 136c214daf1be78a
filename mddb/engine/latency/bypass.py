"""``query bypass PRODUCER CONSUMER``."""

from collections.abc import Iterable
from dataclasses import dataclass

from mddb.answer import Answer, Step
from mddb.catalog.caveats import declared_only
from mddb.catalog.scope import Scope
from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.engine.latency.costs import RULE_VIAS
from mddb.engine.latency.pairs import PairWalk


@dataclass(frozen=True, kw_only=True)
class BypassRow:
    """A forwarding rule of a pair; ``default`` is the latency without it."""

    source: str
    cpus: list[str]
    models: list[str]
    producer: str
    producer_alternative: int | None
    consumer: str
    consumer_alternative: int | None
    def_: str | None
    use: str | None
    latency: int | None
    guard: str | None
    default: int | None
    via: str | None
    where: str | None
    guard_name: str | None
    guard_where: str | None
    note: str | None
    steps: list[Step] | None


def bypass(
    scope: Scope,
    terms: tuple[str, str],
    assume: Iterable[str] = (),
    explain: bool = False,
    unbypassed: bool = False,
) -> Answer[BypassRow]:
    """With ``unbypassed``, a pair that has no rule gets the rows of its plain latency."""
    if explain:
        from mddb.engine.latency.explain import explain_link

    walk = PairWalk(
        scope, terms, Assumptions(assume), rules_only=not unbypassed, overview=unbypassed
    )
    rows = []
    for pair, owners in walk.pairs(apart=True):
        rules = [link for link in pair.links if link.cost.via in RULE_VIAS]
        defined, used = pair.shown_slots
        source = pair.cpu_group.source
        rows += [
            BypassRow(
                source=source.name,
                cpus=owners.cpus,
                models=owners.models,
                producer=pair.producer.name,
                producer_alternative=pair.producer.number,
                consumer=pair.consumer.name,
                consumer_alternative=pair.consumer.number,
                def_=defined and defined.name,
                use=used and used.name,
                latency=link.cost.latency,
                guard=link.condition and c_text(link.condition),
                default=link.cost.default,
                via=link.cost.via,
                where=link.cost.where,
                guard_name=link.cost.guard,
                guard_where=link.cost.guard_where,
                note=declared_only(scope.db, source.id),
                steps=explain_link(scope.db, pair, link) if explain else None,
            )
            for link in rules or (pair.links if unbypassed else ())
        ]
    return Answer(BypassRow, rows, walk.notes())
