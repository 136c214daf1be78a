"""Turns a comparison's rows into *claims*, and finds new figures that satisfy them.

A claim is a latency or throughput that the reference expects one instruction to have.
"""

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
    """A figure that the reference expects of one instruction.

    ``row``: the index of the comparison's row.
    ``case``: the instruction, with one of its outcomes.
    ``cycles``: the model's present figure.
    ``needs_edit``: true if the figure is to be changed. Other claims only constrain the new figure.
    """

    row: int
    case: Scheduled
    expected: Expected
    cycles: float
    needs_edit: bool


class Retiming(NamedTuple):
    """New figures for a reservation or write. None means no change.

    ``hold`` is the new number of cycles for the only unit that is held longer than a cycle.
    """

    latency: int | None = None
    hold: int | None = None

    def __str__(self) -> str:
        latency = None if self.latency is None else f"latency {self.latency}"
        hold = None if self.hold is None else f"a hold of {counted(self.hold, 'cycle')}"
        return " and ".join(filter(None, [latency, hold]))


class NoEditError(Exception):
    """Raised when no edit can satisfy some claims. The message gives the reason."""

    def __init__(self, claims: Iterable[Claim], reason: str) -> None:
        super().__init__(reason)
        self.rows = {claim.row for claim in claims if claim.needs_edit}


def claims_of(model: CheckedModel, tolerance: Tolerance) -> tuple[list[Claim], dict[int, str]]:
    """The claims in a model's rows, and a map from row index to why the row cannot be patched."""
    claims, reasons = list[Claim](), {}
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
                needs_edit = differs and not is_right and number not in reasons
                cases = _instructions(each, expected)
                claims += (Claim(number, case, expected, each.cycles, needs_edit) for case in cases)
    return claims, reasons


def _why_not(
    model: CheckedModel,
    joined: Joined,
    expected: Expected,
    figures: Sequence[Modelled],
    tolerance: Tolerance,
) -> str | None:
    """The reason why editing a latency or a hold cannot fix a difference; None if it can."""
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
    """The instructions that a figure is about. A reservation or write is expanded to its users."""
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
    """The new figures for a group of instructions that must share one timing.

    If exactly one unit is held longer than a cycle, ``hold`` is the number of cycles for which it
    is now held. Otherwise ``hold`` is None.
    """
    latencies = [each for each in alike if each.expected.field == "latency"]
    throughputs = [each for each in alike if each.expected.field == "throughput"]
    latency = _satisfying_cycles(latencies, 1, tolerance)
    if not (to_fix := [each for each in throughputs if each.needs_edit]):
        return Retiming(latency)
    units = hold / to_fix[0].cycles if hold and to_fix[0].cycles else 0.5
    if not units.is_integer() or to_fix[0].expected.high + tolerance.cycles < 1:
        raise NoEditError(to_fix, "no single number gives the throughput")
    return Retiming(latency, _satisfying_cycles(throughputs, units, tolerance))


def _satisfying_cycles(alike: Sequence[Claim], units: float, tolerance: Tolerance) -> int | None:
    """An integer N such that N / ``units`` satisfies every claim; None if no edit is needed."""
    for claim in (to_fix := [each for each in alike if each.needs_edit]):
        cycles = round(claim.expected.values[0] * units)
        if not agrees(claim.expected, cycles / units, tolerance):
            raise NoEditError([claim], "the figure is no whole number of cycles")
        if all(agrees(each.expected, cycles / units, tolerance) for each in alike):
            return cycles
    if not to_fix:
        return None
    figures = cycles_text(sorted({x for each in alike for x in each.expected.values}), " and ")
    raise NoEditError(to_fix, f"the reference has {figures} for forms that get the same timing")


def unused_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name
