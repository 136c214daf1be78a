"""GCC's timing model: an insn's reservation gives its latency, unless a bypass overrides that."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mddb.answer import Step
from mddb.catalog import c_code
from mddb.catalog.entities import load, load_all
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import models, models_of
from mddb.conditions.logic import conjunction
from mddb.conditions.text import c_text
from mddb.description.expr import Expr
from mddb.description.instructions import Instruction
from mddb.description.port_code import ADJUST_COST, FUSION_PAIR, CFunction
from mddb.description.scheduling import SchedClass
from mddb.names import counted
from mddb.timing.gcc.c_conditions import are_rivals, for_types, options_needed, possible_outcomes
from mddb.timing.model import (
    LATENCY,
    UNKNOWN,
    Adjustment,
    Attributes,
    Bypass,
    DepCost,
    Figures,
    InsnCost,
    SchedInsn,
    Scheduled,
    Through,
    TimingModel,
    narrowed,
)
from mddb.timing.outcomes import Outcome, class_outcomes, outcomes, units_of

if TYPE_CHECKING:
    from mddb.timing.gcc.hooks import PortHooks
    from mddb.timing.gcc.pipeline import AutomatonPipeline
    from mddb.timing.gcc.solver import Solver

_ORIGINS = {
    "model": "on this CPU",
    "setting": "as the insn sets it",
    "default": "by default",
    "undeclared": "and is not declared here",
}


class AutomatonModel(TimingModel):
    classes_are_shared = True
    producer_kind = consumer_kind = "reservation"

    def insns(self, match: Match) -> Iterator[SchedInsn]:
        if match.kind != INSTRUCTION:
            yield SchedInsn(self, match, class_outcomes(self.db, match.id, None))
            return
        insn = load(self.db, Instruction, match.id)
        in_role = {use.alternative: use.signature_id for use in match.role_uses}
        for alternative in insn.alternatives:
            if match.alternatives is None or alternative.number in match.alternatives:
                signature_id = in_role.get(alternative.number, alternative.signature_id)
                possible = outcomes(self.db, signature_id, self.model_id)
                possible = possible_outcomes(self.db, self.source.id, possible, insn.condition)
                possible = narrowed(possible, match.facts)
                if match.form and match.form.insn_types:
                    possible = for_types(possible, match.form.insn_types)
                if possible:
                    yield SchedInsn(
                        self, match, possible, instruction=insn, alternative=alternative
                    )

    def role_classes(self, role: str, kinds: Container[str]) -> list[Match]:
        """A role's reservations. Any that apply to every CPU are dropped, if others remain."""
        classes = [self._with_options(each) for each in super().role_classes(role, kinds)]
        if len(classes) < 2:
            return classes
        everywhere = len(models(self.db, self.source.id))
        return [
            each for each in classes if len(models_of(self.db, each.id)) < everywhere
        ] or classes

    def _with_options(self, match: Match) -> Match:
        each_use = (outcomes(self.db, use.signature_id, self.model_id) for use in match.role_uses)
        only_if = options_needed(self.db, match.id, each_use)
        return match._replace(only_if=only_if) if only_if else match

    def attributes(self, alternative_ids: Sequence[int]) -> Iterator[Attributes]:
        port, model = solver(self.db, self.source.id), self.cpu_group.model
        port.load(alternative_ids)
        return (port.attributes(key, model.name if model else None) for key in alternative_ids)

    def exclude_each_other(self, first: SchedInsn, second: SchedInsn) -> bool:
        both_classes = first.instruction is None and second.instruction is None
        return both_classes and are_rivals(self.db, first.match.id, second.match.id)

    def cost(self, scheduled: Scheduled, explain: bool = False) -> InsnCost:
        """The cost of an insn by itself, as insn_default_latency gives it."""
        steps = tuple(self._reservation_steps(scheduled)) if explain else ()
        if timing := scheduled.outcome.timing:
            throughput, units = self.pipeline.port.throughput(timing), units_of(self.db, timing.id)
            return InsnCost(
                timing.latency, "default", timing.place, timing.uops, throughput, units, steps=steps
            )
        fallback = self._without_reservation(scheduled.insn)
        return InsnCost(fallback.latency, fallback.via, fallback.where, steps=steps)

    def figures(self, scheduled: Scheduled) -> Figures:
        timing = scheduled.outcome.timing
        return {LATENCY: (timing or self._without_reservation(scheduled.insn)).latency}

    def dep_costs(
        self, producer: Scheduled, consumer: Scheduled, through: Through, explain: bool = False
    ) -> list[DepCost]:
        costs = self._dep_costs(producer, consumer)
        return list(self._explained(producer, consumer, costs)) if explain else costs

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        hook = self._adjust_cost
        if hook is None or cost.latency is None or not self.cpu_group.cpus:
            return ()
        if not self._can_run(ADJUST_COST):
            return [Adjustment(cost.latency, note=self.cost_hook)]
        return self._hooks.adjustments(hook, producer, consumer, cost.latency, explain)

    def guard_holds(self, guard: str, producer: SchedInsn, consumer: SchedInsn) -> bool | None:
        return self._hooks.guard_holds(guard, producer, consumer) if self.cpu_group.cpus else None

    def fused(
        self, first: SchedInsn | None, second: SchedInsn, grouped: bool = False
    ) -> bool | None:
        if first is None:
            return False
        if not self.can_fuse:
            return False if load_all(self.db, CFunction, self.source.id) else None
        return self._hooks.fused(first, second, grouped) if self._can_run(FUSION_PAIR) else None

    @cached_property
    def can_fuse(self) -> bool:
        return bool(c_code.hooks(self.db, self.source, "fusion"))

    def cpu_key(self, cpu: str) -> Hashable:
        if not (self._adjust_cost and c_code.stored(self.db, self.source.id, ADJUST_COST)):
            return None
        from mddb.timing.gcc.hooks import tuning_seen

        return tuning_seen(self.db, self.source.id, cpu)

    def bypasses(self, class_id: int) -> dict[int, list[Bypass]]:
        return bypasses_from(self.db, class_id)

    def producer_key(self, producer: Scheduled, operand: RegOperand) -> Hashable:
        reservation, timing = producer.outcome.sched_class, producer.outcome.timing
        if reservation is None:
            return self._hook_key(producer, 0)
        rules = self.bypasses(reservation.id).items()
        bypass_p = self._bypass_p(producer, reservation, bool(rules))
        bypasses = ((consumer, *each) for consumer, each in rules)
        return timing and timing.latency, bypass_p, self._hook_key(producer, 0), *bypasses

    def consumer_key(self, consumer: Scheduled, operand: RegOperand) -> Hashable:
        named = consumer.outcome.sched_class
        rules = named and tuple(self.db.column("timing/bypasses_into", consumer=named.id))
        seen = self._hook_key(consumer, 1)
        return (rules, seen) if seen else rules

    def forwards_on(self, outcome: Outcome) -> Iterable[Hashable]:
        return bypasses_from(self.db, outcome.sched_class.id) if outcome.sched_class else ()

    def listens_on(self, outcome: Outcome) -> Iterable[Hashable]:
        return [outcome.sched_class.id] if outcome.sched_class else ()

    @property
    def key_detail(self) -> int:
        return self._hooks.key_detail if self._can_run(ADJUST_COST) else 0

    @property
    def cost_hook(self) -> str | None:
        hook = self._adjust_cost if self.cpu_group.cpus else None
        return hook and f"declared cost; {hook.name} ({hook.place}) may change it"

    @cached_property
    def _adjust_cost(self) -> CFunction | None:
        """The port's cost hook; None if there is no hook, or it never changes a true dependence."""
        found = c_code.hooks(self.db, self.source, "adjust_cost")
        idle = found and c_code.stored(self.db, self.source.id, ADJUST_COST) == 0
        return None if idle else next(iter(found), None)

    def _can_run(self, hook: str) -> bool:
        """Whether a CPU is known and the hook's C is stored. Older databases lack the C."""
        return bool(self.cpu_group.cpus and c_code.stored(self.db, self.source.id, hook))

    def _hook_key(self, scheduled: Scheduled, side: int) -> Hashable:
        runs = scheduled.insn.is_instruction and self._can_run(ADJUST_COST)
        return self._hooks.key(scheduled, side) if runs else None

    @cached_property
    def _hooks(self) -> PortHooks:
        from mddb.timing.gcc.hooks import port_hooks

        return port_hooks(self)

    @cached_property
    def pipeline(self) -> AutomatonPipeline:
        from mddb.timing.gcc.pipeline import AutomatonPipeline

        return AutomatonPipeline(self)

    def _dep_costs(self, producer: Scheduled, consumer: Scheduled) -> list[DepCost]:
        """The costs of a pair in the order tested, as in dep_cost_1 and internal_insn_latency."""
        first, second = producer.outcome.sched_class, consumer.outcome.sched_class
        if first is None:
            return [self._without_reservation(producer.insn)]
        timing = producer.outcome.timing
        default = (
            DepCost(timing.latency, "default", timing.place, timing.latency) if timing else UNKNOWN
        )
        rules = bypasses_from(self.db, first.id)
        if second is None:
            if self.source.partial:
                return [UNKNOWN if rules else default]
            # insn_latency answers 0 for an insn with no reservation.
            costs = [DepCost(0, "fallback", default.where)]
        else:
            if self.source.kind == "excerpt":
                # Make the default unknown, since the excerpt may omit a bypass for this pair.
                default = default._replace(latency=None, via=None)
            costs = [
                DepCost(latency, "bypass", where, default.default, guard, guard_where)
                for latency, guard, where, guard_where in rules.get(second.id, ())
            ]
        if costs and (bypass_p := self._bypass_p(producer, first, bool(rules))) is not True:
            costs = [_only_if(bypass_p, cost) for cost in costs] if bypass_p else []
        if not costs or costs[-1].guard:
            costs.append(default)
        return [cost._replace(by_operands=True) for cost in costs] if len(costs) > 1 else costs

    def _bypass_p(
        self, producer: Scheduled, reservation: SchedClass, has_bypasses: bool
    ) -> Expr | bool:
        """The value of GCC's bypass_p for the producer, or the condition under which it is true.

        GCC looks for a bypass only if bypass_p is true. genattrtab makes it true whenever the
        producer matches a reservation that has a bypass, even if an earlier reservation was chosen.
        """
        if has_bypasses and reservation.name not in _ignored_producers(self.db, self.source.id):
            return True
        insn, model = producer.insn, self.cpu_group.model
        if model is None:
            return False
        members = _reservations_of(self.db, self.source.id, model.id)
        later = [
            class_id for class_id, bypassed in members if bypassed and class_id > reservation.id
        ]
        if not later:
            return False
        if insn.alternative:
            members = [(each.sched_class.id, False) for each in insn.outcomes if each.sched_class]
        tested = [
            *(class_id for class_id, _ in members if class_id < reservation.id),
            reservation.id,
        ]
        alternative_id = insn.alternative.id if insn.alternative else None
        return solver(self.db, self.source.id).also_matches(
            alternative_id, model.name, tested, later
        )

    def _without_reservation(self, insn: SchedInsn) -> DepCost:
        """The cost for an insn with no reservation: 0, or unknown in a partial source."""
        model, instruction = self.cpu_group.model, insn.instruction
        if self.source.partial or model is None:
            return DepCost(None, None, instruction.place if instruction else None)
        return (
            DepCost(0, "fallback", instruction.place)
            if instruction
            else DepCost(None, "fallback", model.place)
        )

    def _explained(
        self, producer: Scheduled, consumer: Scheduled, costs: list[DepCost]
    ) -> Iterator[DepCost]:
        """The costs with ``--explain`` steps: both reservations, then each bypass tried."""
        before = list(self._reservation_steps(producer))
        if consumer.insn.instruction:
            before += self._reservation_steps(consumer)
        first, second = producer.class_name, consumer.class_name
        for cost in costs:
            steps: list[Step] = []
            if cost.via == "bypass":
                steps += self._bypass_steps(second, cost, "gives")
            elif first and second:
                text = f"no bypass to {second} applies, so the default does"
                steps.append(Step(text, cost.where, "default"))
            elif first and cost.via == "fallback":
                bypassed = first if self.forwards_on(producer.outcome) else "a later match"
                text = f"{bypassed} has bypasses, so GCC asks insn_latency, which gives 0"
                steps.append(Step(text, None, "default"))
            yield cost._replace(steps=(*before, *steps))
            if cost.guard and cost.via == "bypass":
                before += self._bypass_steps(second, cost, "would give")

    def _bypass_steps(self, consumer: str | None, cost: DepCost, gives: str) -> Iterator[Step]:
        guard = f" if {cost.guard} holds" if cost.guard else ""
        cycles = counted(cost.latency or 0, "cycle")
        yield Step(f"a bypass to {consumer} {gives} {cycles}{guard}", cost.where, "bypass")
        if cost.guard_where:
            yield Step(f"{cost.guard} is defined in C", cost.guard_where, "guard")
        if cost.guard and (code := c_code.guard(self.db, self.source, cost.guard)):
            shown = "\n".join(filter(None, [code.comment, code.text]))
            yield from [Step(shown, code.place, "code")] if shown else []

    def _reservation_steps(self, scheduled: Scheduled) -> Iterator[Step]:
        insn, outcome = scheduled
        yield from self._attribute_steps(insn)
        reservation, timing = outcome.sched_class, outcome.timing
        if reservation is None:
            silent = (
                "this part of the port has no" if self.source.partial else "GCC uses 0, having no"
            )
            yield Step(f"{silent} reservation that matches", None, "default")
            return
        latency = "unknown" if timing is None or timing.latency is None else timing.latency
        if insn.instruction is None:
            text = f"{reservation.name} has the default latency {latency}"
        else:
            when = f" if {c_text(outcome.condition)}" if outcome.condition else ""
            text = (
                f"the first reservation to match{when} is {reservation.name},"
                f" with latency {latency}"
            )
        yield Step(text, reservation.place, "class")

    def _attribute_steps(self, insn: SchedInsn) -> Iterator[Step]:
        if insn.instruction is None or insn.alternative is None:
            return
        yield Step(f"{insn.name}, alternative {insn.number}", insn.instruction.place, "instruction")
        model = self.cpu_group.model.name if self.cpu_group.model else None
        for step in solver(self.db, self.source.id).trace(insn.alternative.id, model):
            values = "; ".join(
                ("computed in C" if value is None else str(value))
                + (f" if {c_text(condition)}" if condition else "")
                for value, condition in step.values
            )
            text = f"{step.attribute} is {values}, {_ORIGINS[step.origin]}"
            yield Step(text, step.place, "attribute")


@remembered
def bypasses_from(db: Reader, class_id: int) -> dict[int, list[Bypass]]:
    """A reservation's bypasses by consumer id, in the order that internal_insn_latency tests."""
    rules: dict[int, list[Bypass]] = {}
    for consumer, *row in db.rows("timing/bypasses", producer=class_id):
        rule, pair = Bypass(*row), rules.setdefault(consumer, [])
        # With (automata_option "w"), GCC accepts two bypasses for a pair with the same guard, and
        # keeps the first.
        if all(rule.guard != earlier.guard for earlier in pair):
            pair.append(rule)
    return rules


@remembered
def _ignored_producers(db: Reader, source_id: int) -> frozenset[str]:
    """The producers that genattrtab fails to recognise in a define_bypass, due to stray spaces."""
    return frozenset(db.column("store/details", source=source_id, kind="ignored_producer"))


@remembered
def _reservations_of(db: Reader, source_id: int, model_id: int) -> list[tuple[int, bool]]:
    """(id, whether genattrtab sees a bypass from it) for a model's reservations, in order."""
    ignored = _ignored_producers(db, source_id)
    rows = db.rows("timing/bypassed", model=model_id)
    return [(class_id, has_bypass and name not in ignored) for class_id, name, has_bypass in rows]


def _only_if(condition: Expr, cost: DepCost) -> DepCost:
    text = c_text(condition)
    guard = f"({text}) && {cost.guard}" if cost.guard else text
    return cost._replace(guard=guard, only_if=conjunction(condition, cost.condition))


@remembered
def solver(db: Reader, source_id: int) -> Solver:
    from mddb.timing.gcc.solver import Solver

    return Solver(db, source_id)
