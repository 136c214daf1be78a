"""Looks up and caches the timings of decoded lines, and the latencies between pairs of lines."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from mddb.answer import Step
from mddb.catalog.features import Availability, by_availability
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import Match
from mddb.conditions.cases import Assumptions
from mddb.conditions.text import c_text
from mddb.decode import Access
from mddb.description.expr import Expr
from mddb.questions.analyze.rows import Possibility
from mddb.timing.dependence import Dependence, dependence
from mddb.timing.model import InsnCost, SchedInsn, Scheduled, Through, TimingModel

if TYPE_CHECKING:
    from mddb.decode.gcc.shapes import Candidates, Version

T = TypeVar("T")


@dataclass(eq=False)
class Timed:
    """The timing of a line, which may be any of several instructions.

    taken       the case that estimates use: the first instruction, with undecided conditions false
    cost        the cost of that case
    overridden  whether a comment in the listing sets the latency
    """

    insns: list[SchedInsn]
    taken: Scheduled
    cost: InsnCost
    names: list[str]
    classes: list[str]
    latencies: list[int]
    possible: list[Possibility]
    steps: list[Step]
    usage: str | None
    availability: Availability
    overridden: bool = False

    @property
    def via(self) -> str | None:
        return "comment" if self.overridden else self.cost.via

    def with_latency(self, latency: int) -> "Timed":
        """A copy of this timing with a new latency, which comes from a comment in the listing."""
        cost = self.cost._replace(latency=latency, where=None)
        return replace(self, cost=cost, latencies=[latency], possible=[], steps=[], overridden=True)

    def own_latency(self) -> "PairCost":
        """The cost of a dependence that takes this line's own latency, whatever the consumer."""
        name, latency = self.taken.class_name, self.cost.latency
        taken = Possibility(name, latency, self.via, None, self.cost.where, declared=latency)
        return PairCost(taken, self.latencies, self.possible, [])


class PairCost(NamedTuple):
    """The cost of a dependence. Estimates use the case ``taken``; ``possible`` has every case."""

    taken: Possibility
    latencies: list[int]
    possible: list[Possibility]
    steps: list[Step]

    @property
    def latency(self) -> int | None:
        return self.taken.latency


class Costs:
    """A cache over the timing model. Lines that the model cannot tell apart share one lookup."""

    def __init__(self, model: TimingModel, assumed: Assumptions, explain: bool) -> None:
        self._model = model
        self._assumed = assumed
        self._explain = explain
        self._by_outcomes: dict[Hashable, Timed] = {}
        # Keyed by id(candidates). The value keeps the candidates alive, so the id is not reused.
        self._by_id: dict[int, tuple[Sequence[Match], list[SchedInsn]]] = {}
        self._plain: dict[int, Timed | None] = {}
        self._without_operands: dict[Hashable, PairCost] = {}
        # The cache of `_first_sure`. Each value is a result, and whether that result is definite.
        self._results: dict[Hashable, tuple[Any, bool]] = {}

    def line(self, candidates: Sequence[Match]) -> Timed:
        """The timing of a line that can be any of these instructions."""
        if type(candidates) is not tuple:
            return self._first_sure(self._line, (), candidates)
        # A tuple means an LLVM line, which is one instruction. Try it first without its operands,
        # since they matter only if it has sched variants.
        (candidate,) = candidates
        if candidate.id not in self._plain:
            timed, sure = self._line([candidate._replace(facts=None)])
            self._plain[candidate.id] = timed if sure else None
        return self._plain[candidate.id] or self._first_sure(self._line, (), candidates)

    def pair(
        self,
        timed: tuple[Timed, Timed],
        candidates: tuple[Sequence[Match], Sequence[Match]],
        written: Access,
        read: Access,
    ) -> PairCost:
        """The cost of a dependence between two lines, through a register."""
        if timed[0].overridden:
            return timed[0].own_latency()
        key = timed, written.operand, read.operand
        return self._without_operands.get(key) or self._first_sure(self._pair, key, *candidates)

    def fused(self, before: Sequence[Match], line: Sequence[Match], grouped: bool) -> bool | None:
        """Whether a line is macro-fused with the line before it.

        ``grouped`` says that the earlier line is already fused with its own predecessor.
        """
        return self._first_sure(self._fused, (grouped,), before, line)

    def _first_sure(
        self,
        work: Callable[..., tuple[T, bool]],
        arguments: tuple[Hashable, ...],
        *lines: Sequence[Match],
    ) -> T:
        """The cached result of ``work`` for one line or a pair.

        ``work`` returns a result and whether it is definite. GCC lines are first tried as
        skeletons, which have unknown operands (see `mddb.decode.gcc.shapes`). Real operands are
        used only if that result is not definite.
        """
        versions: Iterable[Version]
        if type(lines[0]) is tuple:
            versions = [(tuple(id(self._insns(each)) for each in lines), lines)]
        else:
            *before, last = cast("tuple[Candidates, ...]", lines)
            versions = last.versions(*before)
            # Skip the skeletons for --explain, which shows the real operands, and for --assume,
            # which the real operands override.
            if self._explain or self._assumed:
                versions = list(versions)[-1:]
        for key, candidates in versions:
            if (arguments, key) not in self._results:
                self._results[arguments, key] = work(*arguments, *candidates)
            result, is_sure = self._results[arguments, key]
            if is_sure:
                break
        return cast(T, result)

    def _line(self, candidates: Sequence[Match]) -> tuple[Timed, bool]:
        insns = self._insns(candidates)
        alike = tuple((insn.match.id, insn.number, _outcomes_of(insn)) for insn in insns)
        if alike not in self._by_outcomes:
            self._by_outcomes[alike] = self._timed(insns)
        return self._by_outcomes[alike], all(len(insn.outcomes) == 1 for insn in insns)

    def _pair(
        self,
        timed: tuple[Timed, Timed],
        defined: RegOperand,
        used: RegOperand,
        *candidates: Sequence[Match],
    ) -> tuple[PairCost, bool]:
        through = Through(defined, used, "a register")
        cases: list[list[Dependence]] = []
        by_operands, unguarded = False, set()
        for producer, consumer in product(*map(_with_facts, timed, candidates)):
            if (alike := (id(producer.outcomes), id(consumer.outcomes))) not in unguarded:
                cases.append(dependence(producer, consumer, through, self._assumed))
                if any(case.cost.by_operands for case in cases[-1]):
                    by_operands = True
                else:
                    unguarded.add(alike)
        cost = self._pair_cost(cases)
        if not by_operands:
            self._without_operands[timed, defined, used] = cost
        return cost, all(map(_is_sure, cases))

    def _fused(self, grouped: bool, *candidates: Sequence[Match]) -> tuple[bool | None, bool]:
        pairs = product(*map(self._insns, candidates))
        verdicts = (self._model.fused(first, second, grouped) for first, second in pairs)
        usual = next(verdicts)
        other = usual if usual is None else next((x for x in verdicts if x is not usual), usual)
        return usual if other is usual else None, other is not None

    def _insns(self, candidates: Sequence[Match]) -> list[SchedInsn]:
        if id(candidates) not in self._by_id:
            insns = [next(iter(self._model.insns(each))) for each in candidates]
            self._by_id[id(candidates)] = candidates, insns
        return self._by_id[id(candidates)][1]

    def _timed(self, insns: list[SchedInsn]) -> Timed:
        cases = [insn.cases(self._assumed) for insn in insns]
        every = [(case, self._model.cost(case)) for each in cases for case in each]
        distinct: dict[Hashable, tuple[Scheduled, Possibility]] = {}
        for case, cost in every:
            name = case.insn.name + ("" if case.insn.number is None else f"/{case.insn.number}")
            possibility = Possibility(
                name, cost.latency, cost.via, _text(case.outcome.condition), cost.where
            )
            distinct.setdefault((cost.latency, cost.where), (case, possibility))
        explained = (case for case, _ in distinct.values() if self._explain)
        taken, cost = every[len(cases[0]) - 1]
        model = self._model
        ((availability, _),) = by_availability(model.db, model.cpu_group, insns[0].match.id)
        return Timed(
            insns,
            taken,
            cost,
            names=list(dict.fromkeys(insn.name for insn in insns)),
            classes=list(dict.fromkeys(name for case, _ in every for name in _classes(case))),
            latencies=_known(cost.latency for _, cost in every),
            possible=[each for _, each in distinct.values()] if len(distinct) > 1 else [],
            steps=list(
                dict.fromkeys(x for case in explained for x in model.cost(case, True).steps)
            ),
            usage=model.pipeline.usage(taken.outcome).text,
            availability=availability,
        )

    def _pair_cost(self, cases: list[list[Dependence]]) -> PairCost:
        distinct: dict[Hashable, Dependence] = {}
        for case in (case for each in cases for case in each):
            distinct.setdefault((case.cost.latency, case.cost.where, case.cost.guard), case)
        possible = list(map(_possibility, distinct.values()))
        return PairCost(
            _possibility(cases[0][-1]),
            _known(each.latency for each in possible),
            possible,
            _pair_steps(distinct.values()) if self._explain else [],
        )


def _is_sure(cases: Sequence[Dependence]) -> bool:
    """Whether each pair of outcomes has one known latency, with no guard or hook undecided."""
    outcomes = {(id(case.producer.outcome), id(case.consumer.outcome)) for case in cases}
    return len(outcomes) == len(cases) and all(case.cost.latency is not None for case in cases)


def _possibility(case: Dependence) -> Possibility:
    cost, name, when = case.cost, case.producer.class_name, _text(case.condition)
    code = cost.declared, cost.adjusted_where
    return Possibility(name, cost.latency, cost.via, when, cost.where, *code)


def _with_facts(timed: Timed, candidates: Sequence[Match]) -> list[SchedInsn]:
    """Copies of ``timed``'s insns with one line's operands. Many lines can share ``timed``."""
    return [
        insn._replace(match=insn.match._replace(facts=candidate.facts))
        for insn, candidate in zip(timed.insns, candidates, strict=True)
    ]


def _pair_steps(cases: Iterable[Dependence]) -> list[Step]:
    """The steps that explain a pair's cases. Each bypass appears only once."""
    steps: dict[Hashable, Step] = {}
    for step in (step for case in cases for step in case.steps()):
        steps.setdefault(step.where if step.kind == "bypass" else step, step)
    return list(steps.values())


def _outcomes_of(insn: SchedInsn) -> Hashable:
    """A hashable key for an insn's outcomes."""
    return tuple(
        (condition, named and named.id, timing and timing.id, schedule and schedule.id, override)
        for condition, named, timing, schedule, override in insn.outcomes
    )


def _classes(case: Scheduled) -> Iterator[str]:
    """The names of a case's reservation, itinerary class or writes."""
    if case.outcome.schedule and not case.outcome.timing:
        yield from (leaf.sched_class for leaf in case.outcome.schedule.leaves if leaf.sched_class)
    elif case.class_name:
        yield case.class_name


def _text(condition: Expr | None) -> str | None:
    return c_text(condition) if condition else None


def _known(latencies: Iterable[int | None]) -> list[int]:
    return sorted({latency for latency in latencies if latency is not None})
