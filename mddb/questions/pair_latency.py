"""``query latency PRODUCER CONSUMER``, and ``query bypass``, which lists only forwarding rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mddb.answer import Answer, Step
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.scope import Scope
from mddb.conditions.cases import Assumptions
from mddb.conditions.text import by_predicate_names, c_text
from mddb.description.place import Place
from mddb.questions.pair_costs import OperandName, Pair, PairCase
from mddb.questions.pairs import Pairs
from mddb.questions.sharing import RowCpus, only_if
from mddb.timing.model import FORWARDING_RULES, SchedInsn


@dataclass(frozen=True, kw_only=True)
class PairLatencyRow:
    """A pair's latency under one condition. The first row whose ``when`` holds applies.

    The row applies to every combination of its ``producers`` and ``consumers``. docs/latency.md
    describes the other fields.
    """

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
    where: Place | None
    guard_name: str | None
    guard_where: Place | None
    note: str | None
    steps: list[Step] | None
    default: int | None
    available: bool | None
    needs: list[str] | None
    producer_asm: str | None
    consumer_asm: str | None
    register: str | None
    feeds: bool | None
    predicate: str | None
    chosen_where: Place | None
    producers: list[str]
    consumers: list[str]
    producer_forms: dict[str, list[str]]
    consumer_forms: dict[str, list[str]]
    depends_on: list[str]
    sequence: bool
    guessed: bool
    selectable_cpus: list[str]
    declared: int | None
    adjusted_where: str | None
    fused: bool | None
    consumer_instruction: str | None
    only_if: str | None
    special: list[str]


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
    where: Place | None
    guard_name: str | None
    guard_where: Place | None
    note: str | None
    steps: list[Step] | None
    available: bool | None
    needs: list[str] | None
    producer_asm: str | None
    consumer_asm: str | None
    register: str | None
    feeds: bool | None
    predicate: str | None
    chosen_where: Place | None
    producers: list[str]
    consumers: list[str]
    producer_forms: dict[str, list[str]]
    consumer_forms: dict[str, list[str]]
    depends_on: list[str]
    sequence: bool
    guessed: bool
    selectable_cpus: list[str]
    declared: int | None
    adjusted_where: str | None
    fused: bool | None
    consumer_instruction: str | None
    only_if: str | None
    special: list[str]

    @property
    def when(self) -> str | None:
        return self.guard


def pair_latency(
    scope: Scope,
    terms: tuple[str, str],
    operands: tuple[OperandName, OperandName] = (None, None),
    assume: Iterable[str] = (),
    explain: bool = False,
    every: bool = False,
) -> Answer[PairLatencyRow]:
    pairs = Pairs(scope, terms, Assumptions(assume), every, operands)
    rows = [
        PairLatencyRow(
            **_pair_fields(scope, pair, on),
            **_case_fields(case),
            producer_class=case.producer_class,
            def_operand=pair.producers.operand[1],
            use_operand=pair.consumers.operand[1],
            when=case.condition and c_text(case.condition),
            guessed=pairs.is_guessed(pair),
            steps=pairs.steps(pair, index) if explain else None,
        )
        for pair, on in pairs.find()
        for index, case in enumerate(pair.cases)
    ]
    return Answer(PairLatencyRow, rows, pairs.notes())


def bypass(
    scope: Scope,
    terms: tuple[str, str],
    assume: Iterable[str] = (),
    explain: bool = False,
    unbypassed: bool = False,
    every: bool = False,
) -> Answer[BypassRow]:
    """The cases of each pair in which a forwarding rule applies. ``unbypassed`` adds the rest."""
    pairs = Pairs(scope, terms, Assumptions(assume), every)
    rows = [
        BypassRow(
            **_pair_fields(scope, pair, on),
            **_case_fields(case),
            guard=case.condition and c_text(case.condition),
            guessed=pairs.is_guessed(pair),
            steps=pairs.steps(pair, index) if explain else None,
        )
        for pair, on in pairs.find(for_rules=True, rules_only=not unbypassed)
        for index, case in enumerate(pair.cases)
        if unbypassed or case.via in FORWARDING_RULES
    ]
    return Answer(BypassRow, rows, pairs.notes())


def _pair_fields(scope: Scope, pair: Pair, on: RowCpus) -> dict[str, Any]:
    """The fields that identify the pair and its CPUs, in both `PairLatencyRow` and `BypassRow`."""
    producers, consumers = pair.producers, pair.consumers
    producer, consumer = producers.insn, consumers.insn
    borrowed = consumer.instruction if consumer.match.kind != INSTRUCTION else None
    sides = {"def": producers, "use": consumers}
    return {
        "source": producer.model.source.name,
        "cpus": on.cpus,
        "models": on.models,
        "selectable_cpus": scope.selectable(producer.model.source, on.cpus),
        "available": on.available,
        "needs": on.needs,
        "producer": producer.name,
        "producer_alternative": producer.number,
        "producer_asm": producer.match.asm,
        "producers": producers.names,
        "producer_forms": producers.forms,
        "consumer": consumer.name,
        "consumer_alternative": consumer.number,
        "consumer_asm": consumer.match.asm,
        "consumer_instruction": borrowed.name if borrowed else None,
        "consumers": consumers.names,
        "consumer_forms": consumers.forms,
        "def_": producers.operand[0],
        "use": consumers.operand[0],
        "depends_on": [name for name, side in sides.items() if side.by_operand],
        "register": pair.through.register,
        "feeds": pair.feeds,
        "sequence": producers.is_sequence or consumers.is_sequence,
        "only_if": only_if(producers, consumers),
        "special": [insn.name for insn in (producer, consumer) if _is_special(insn)],
        "fused": pair.fused,
    }


def _is_special(insn: SchedInsn) -> bool:
    return bool(insn.match.form and insn.match.form.plainness.special)


def _case_fields(case: PairCase) -> dict[str, Any]:
    """The fields that give the latency and its origin, in both kinds of row."""
    return {
        "latency": case.latency,
        "declared": case.declared,
        "adjusted_where": case.adjusted_where,
        "note": case.note,
        "default": case.default,
        "via": case.via,
        "where": case.where,
        "chosen_where": case.chosen_where,
        "guard_name": case.guard,
        "guard_where": case.guard_where,
        "predicate": case.condition and by_predicate_names(case.condition),
    }
