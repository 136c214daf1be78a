"""Looks up a model's latencies and throughputs for the instructions in a row of the reference.

A *figure* is one latency or throughput. A *case* is an insn with one of its possible classes.
"""

from collections.abc import Sequence
from itertools import product, starmap
from typing import NamedTuple

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Assumptions
from mddb.decode import joining
from mddb.description.place import Place
from mddb.description.timing_table import Field
from mddb.questions.check.counterparts import with_distinct_registers
from mddb.questions.check.matching import Matched
from mddb.questions.pairs import as_consumers
from mddb.timing import sched_insns
from mddb.timing.dependence import Dependence, dependence, feeding, feeding_ways, slowest
from mddb.timing.model import FORWARDING_RULES, SchedInsn, Scheduled, Through

# The limit on producer-consumer pairs for one row. It is low because a table has many rows.
MAX_PAIRS = 5_000


class Modelled(NamedTuple):
    """One latency or throughput from the model, and the source line that gives it.

    If the description gives no figure, ``cycles`` is None and ``fallback`` is the compiler's
    default. ``units`` is set only when units are compared instead of cycles.
    """

    cycles: float | None
    where: Place | None
    case: Scheduled
    fallback: int | None = None
    units: str | None = None


# An instruction's figures, one for each of its cases. The unconditional case comes first.
InsnFigures = list[Modelled]


class TooManyPairsError(Exception):
    """A row's producer and consumer make more than `MAX_PAIRS` pairs."""


class FigureLookup:
    """Looks up latencies and throughputs in one model."""

    def __init__(self, db: Reader, cpu_group: CpuGroup, assumed: Assumptions) -> None:
        self._db = db
        self._cpu_group = cpu_group
        self._assumed = assumed
        self._last: Matched | None = None
        self._cases: list[list[Scheduled]] = []

    def standalone_figures(self, matched: Matched, field: Field) -> list[InsnFigures]:
        """The figures of each matched instruction by itself, without a consumer."""
        if matched is not self._last:  # cached, since each entry is asked about several times
            insns = self._insns(matched.matches)
            self._last, self._cases = matched, [insn.cases(self._assumed) for insn in insns]
        return [[own_figure(case, field) for case in reversed(cases)] for cases in self._cases]

    def _insns(self, matches: Sequence[Match]) -> list[SchedInsn]:
        return [
            with_distinct_registers(insn)
            for insn in sched_insns(self._db, self._cpu_group, matches)
        ]

    def forwarded_latency(self, case: Scheduled) -> InsnFigures:
        """The latency between two copies of an insn, if an unguarded bypass sets it; else empty."""
        return [
            Modelled(cost.latency, cost.where, case)
            for _, cost, *_ in slowest(feeding_ways(case, case))[-1:]
            if cost.via in FORWARDING_RULES
        ]

    def pair(self, producer: Matched, consumer: Matched) -> list[InsnFigures]:
        """The latencies from each producer to each consumer, through the slowest def and use."""
        db, cpu_group = self._db, self._cpu_group
        firsts = self._insns(producer.matches)
        seconds = self._insns(as_consumers(db, cpu_group, consumer.matches))
        if len(firsts) * len(seconds) > MAX_PAIRS:
            raise TooManyPairsError
        shared = joining(producer.line, consumer.line)
        found = []
        for first, second in product(firsts, seconds):
            any_use = product(first.operands.defs[:1], second.operands.uses)
            ways = shared or feeding(first, second) or starmap(Through, any_use)
            cases = slowest(dependence(first, second, way, self._assumed) for way in ways)
            found.append([_of_dependence(case) for case in reversed(cases)])
        return found

    def loop_latency(self, snippet: Sequence[Matched]) -> InsnFigures:
        """The cycles per iteration of a snippet in which each instruction feeds the next."""
        ways = []
        for producer, consumer in zip(snippet, [*snippet[1:], snippet[0]], strict=True):
            joined = joining(producer.line, consumer.line)
            found = (
                self.pair(producer, consumer)
                if joined
                else self.standalone_figures(producer, "latency")
            )
            ways.append([each for each in found[0] if each.cycles is not None])
            if not ways[-1]:
                return found[0] if len(snippet) == 1 else []
        return [
            steps[0]._replace(cycles=sum(step.cycles or 0 for step in steps))
            for steps in product(*ways)
        ]

    def accumulator_latency(self, case: Scheduled) -> Modelled:
        """The lowest latency between two copies of an insn, over all operands and guards."""
        if (
            case.insn.match.kind == "write" and case.insn.instruction is None
        ):  # a SchedWrite without an instruction has no operands
            return Modelled(None, None, case)
        ways = [_of_dependence(each) for way in feeding_ways(case, case) for each in reversed(way)]
        known = (way for way in ways if way.cycles is not None)
        return min(known, key=lambda way: way.cycles or 0, default=Modelled(None, None, case))


def own_figure(case: Scheduled, field: Field) -> Modelled:
    """The latency or throughput of an insn by itself, without a consumer."""
    model = case.insn.model
    cost = model.cost(case)
    if cost.via == "fallback" and (field == "latency" or case.undescribed):
        return Modelled(None, cost.where, case, cost.latency if field == "latency" else None)
    if field == "latency":
        return Modelled(cost.latency, model.shared_where(case.outcome) or cost.where, case)
    return Modelled(cost.throughput, model.shared_where(case.outcome) or case.units_where, case)


def _of_dependence(dependence: Dependence) -> Modelled:
    cost, producer = dependence.cost, dependence.producer
    if cost.via == "fallback":
        return Modelled(None, cost.where, producer, cost.latency)
    forwarded = cost.via in FORWARDING_RULES
    chosen = None if forwarded else producer.insn.model.shared_where(producer.outcome)
    return Modelled(cost.latency, chosen or cost.where, producer)
