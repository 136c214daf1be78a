"""What a reference asks of each instruction, and the figures that satisfy all that it asks."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from mddb.catalog.matches import users
from mddb.description.timing_table import Expected, Tolerance
from mddb.names import counted
from mddb.questions.check import CheckedModel
from mddb.questions.check.figures import Modelled, own_figure
from mddb.questions.check.join import Joined
from mddb.questions.check.verdicts import agrees, cycles_text
from mddb.timing import sched_insns
from mddb.timing.model import Scheduled


class Claim(NamedTuple):
    """A figure that a ``row`` of the reference expects of an instruction, which now has ``cycles``.

    Only a claim that ``asks`` leads to an edit. The other claims must still hold afterwards.
    """

    row: int
    case: Scheduled
    expected: Expected
    cycles: float
    asks: bool


class Retiming(NamedTuple):
    """A new latency, and new cycles for the one unit that is held long. None is no change."""

    latency: int | None = None
    hold: int | None = None

    def __str__(self) -> str:
        latency = None if self.latency is None else f"latency {self.latency}"
        hold = None if self.hold is None else f"a hold of {counted(self.hold, 'cycle')}"
        return " and ".join(filter(None, [latency, hold]))


class NoEditError(Exception):
    """Why no edit is made for these claims."""

    def __init__(self, claims: Iterable[Claim], reason: str) -> None:
        super().__init__(reason)
        self.rows = {claim.row for claim in claims if claim.asks}


def claims_of(model: CheckedModel, tolerance: Tolerance) -> tuple[list[Claim], dict[int, str]]:
    """The claims of the model's rows, and by row number why a difference cannot be patched."""
    found, reasons = list[Claim](), {}
    for number, (joined, row) in enumerate(model.rows):
        expected = next((each for each in joined.entry.figures if each.field == row.field), None)
        if row.verdict not in ("same", "differs", "ambiguous"):
            continue
        if expected is None or row.consumer or len(joined.snippet) > 1:
            reasons[number] = "only an instruction's own latency and throughput are patched"
            continue
        alone = model.figures.standalone_figures(
            (*joined.snippet, joined.matched)[0], expected.field
        )
        figures = [each for outcomes in alone for each in outcomes]
        differs = row.verdict == "differs"
        if differs and (reason := _why_not(model, joined, expected, figures, tolerance)):
            reasons[number] = reason
        for each in figures:
            is_right = agrees(expected, each.cycles, tolerance)
            if each.cycles is not None and (is_right or row.verdict != "ambiguous"):
                asks = differs and not is_right and number not in reasons
                cases = _instructions(each, expected)
                found += (Claim(number, case, expected, each.cycles, asks) for case in cases)
    return found, reasons


def _why_not(
    model: CheckedModel,
    joined: Joined,
    expected: Expected,
    figures: Sequence[Modelled],
    tolerance: Tolerance,
) -> str | None:
    """The reason why no edit of a latency or a hold can mend a difference, if there is one."""
    if any(each.cycles is None for each in figures):
        return "the model has no timing to change"
    if all(agrees(expected, each.cycles, tolerance) for each in figures):
        return "it is the forwarding that differs"
    if len(set(expected.values)) > 1:
        return "the reference gives more than one figure"
    if (expected.chained or joined.snippet) and any(
        model.figures.forwarded_latency(x.case) for x in figures
    ):
        return "the figure may be that of forwarding to itself"
    return None


def _instructions(figure: Modelled, expected: Expected) -> Iterator[Scheduled]:
    """The instructions that a figure is about: for a reservation or write, all that it times."""
    insn, timing = figure.case.insn, figure.case.outcome.timing
    if insn.instruction:
        yield figure.case
        return
    db, cpu_group = insn.model.db, insn.model.cpu_group
    for user in sched_insns(db, cpu_group, users(db, insn.match.id, insn.model.model_id)):
        for case in user.cases():
            is_timed_so = own_figure(case, expected.field).cycles == figure.cycles
            if is_timed_so and (case.outcome.schedule or case.outcome.timing == timing):
                yield case


def retiming(alike: Sequence[Claim], hold: int | None, tolerance: Tolerance) -> Retiming:
    """The figures for instructions that can only be timed alike.

    If they hold just one unit for several cycles, ``hold`` is that number of cycles.
    """
    latencies = [each for each in alike if each.expected.field == "latency"]
    throughputs = [each for each in alike if each.expected.field == "throughput"]
    latency = _agreed(latencies, 1, tolerance)
    if not (asking := [each for each in throughputs if each.asks]):
        return Retiming(latency)
    units = hold / asking[0].cycles if hold and asking[0].cycles else 0.5
    if not units.is_integer() or asking[0].expected.high + tolerance.cycles < 1:
        raise NoEditError(asking, "no single number gives the throughput")
    return Retiming(latency, _agreed(throughputs, units, tolerance))


def _agreed(alike: Sequence[Claim], units: float, tolerance: Tolerance) -> int | None:
    """The whole cycles that, shared among ``units``, satisfy every claim."""
    for claim in (asking := [each for each in alike if each.asks]):
        cycles = round(claim.expected.values[0] * units)
        if not agrees(claim.expected, cycles / units, tolerance):
            raise NoEditError([claim], "the figure is no whole number of cycles")
        if all(agrees(each.expected, cycles / units, tolerance) for each in alike):
            return cycles
    if not asking:
        return None
    figures = cycles_text(sorted({x for each in alike for x in each.expected.values}), " and ")
    raise NoEditError(asking, f"the reference has {figures} for forms that get the same timing")


def unused_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name
