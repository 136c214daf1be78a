"""The model's latencies and throughputs for the instructions that a row of the reference means."""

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
from mddb.questions.check.counterparts import as_meant
from mddb.questions.check.matching import Matched
from mddb.questions.pairs import as_consumers
from mddb.timing import sched_insns
from mddb.timing.dependence import Dependence, dependence, feeding, feeding_ways, slowest
from mddb.timing.model import FORWARDING_RULES, SchedInsn, Scheduled, Through

# The most pairs for one row. A table has many rows, so it is far below `query latency`'s limit.
MAX_PAIRS = 5_000


class Modelled(NamedTuple):
    """A figure of one outcome, and the line that gives it.

    Where the description is silent there are no ``cycles``, and the compiler uses ``fallback``.
    ``units`` is set where those are what is compared.
    """

    cycles: float | None
    where: Place | None
    case: Scheduled
    fallback: int | None = None
    units: str | None = None


# An instruction's figures, the one that needs no condition first.
Outcomes = list[Modelled]


class TooManyPairsError(Exception):
    """A row's producer and consumer make more than `MAX_PAIRS` pairs."""


class Figures:
    """Asks one model for figures."""

    def __init__(self, db: Reader, cpu_group: CpuGroup, assumed: Assumptions) -> None:
        self._db = db
        self._cpu_group = cpu_group
        self._assumed = assumed
        self._last: Matched | None = None
        self._cases: list[list[Scheduled]] = []

    def alone(self, matched: Matched, field: Field) -> list[Outcomes]:
        """The figures of each matched instruction, with no consumer in mind."""
        if matched is not self._last:  # an entry's latency and throughput are asked in turn
            insns = self._insns(matched.matches)
            self._last, self._cases = matched, [insn.cases(self._assumed) for insn in insns]
        return [[own_figure(case, field) for case in reversed(cases)] for cases in self._cases]

    def _insns(self, matches: Sequence[Match]) -> list[SchedInsn]:
        return [as_meant(insn) for insn in sched_insns(self._db, self._cpu_group, matches)]

    def chained(self, case: Scheduled) -> Outcomes:
        """A case's latency into a copy of itself, if an unguarded forwarding rule gives that."""
        return [
            Modelled(cost.latency, cost.where, case)
            for _, cost, *_ in slowest(feeding_ways(case, case))[-1:]
            if cost.via in FORWARDING_RULES
        ]

    def pair(self, producer: Matched, consumer: Matched) -> list[Outcomes]:
        """The figures of each producer into each consumer, through the slowest operand."""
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

    def serial(self, snippet: Sequence[Matched]) -> Outcomes:
        """The cycles round a snippet in which each instruction waits for the one before."""
        ways = []
        for producer, consumer in zip(snippet, [*snippet[1:], snippet[0]], strict=True):
            joined = joining(producer.line, consumer.line)
            found = self.pair(producer, consumer) if joined else self.alone(producer, "latency")
            ways.append([each for each in found[0] if each.cycles is not None])
            if not ways[-1]:
                return found[0] if len(snippet) == 1 else []
        return [
            steps[0]._replace(cycles=sum(step.cycles or 0 for step in steps))
            for steps in product(*ways)
        ]

    def accumulate(self, case: Scheduled) -> Modelled:
        """A case's least latency into a copy of itself, whatever the operand and the guard."""
        if case.insn.match.kind == "write" and case.insn.instruction is None:  # it has no operands
            return Modelled(None, None, case)
        ways = [_of_dependence(each) for way in feeding_ways(case, case) for each in reversed(way)]
        known = (way for way in ways if way.cycles is not None)
        return min(known, key=lambda way: way.cycles or 0, default=Modelled(None, None, case))


def own_figure(case: Scheduled, field: Field) -> Modelled:
    """An outcome's figure with no consumer in mind."""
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
