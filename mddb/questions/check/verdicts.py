"""Compares each figure (latency, throughput or units) of a reference with the model's.

The results are the rows of ``check``.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal

from mddb.answer import Answer
from mddb.conditions.text import c_text
from mddb.description.place import Place
from mddb.description.timing_table import Expected, Field, Tolerance
from mddb.names import some, with_alternative
from mddb.questions.check.figures import (
    MAX_PAIRS,
    FigureLookup,
    InsnFigures,
    Modelled,
    TooManyPairsError,
    own_figure,
)
from mddb.questions.check.join import Join, Joined
from mddb.questions.check.matching import Matched
from mddb.questions.check.units import UnitNames
from mddb.relations import group_by

Verdict = Literal["same", "differs", "ambiguous", "unmatched", "skipped", "accepted"]


@dataclass(frozen=True, kw_only=True)
class CheckRow:
    """One figure of the reference, compared with the figure in one source's model.

    field        the kind of figure; None if the reference's entry has no figure
    expected     the reference's number, the two ends of its range, or its list of numbers
    model        the model's figures for all of the row's instructions
    reservation  the reservation, write or itinerary that gives the model's figure

    If ``field`` is ``units``, then ``expected`` and ``model`` hold the names of units.
    """

    line: int | None
    text: str
    field: Field | Literal["units"] | None
    expected: list[float] | list[str]
    model: list[float] | list[str]
    verdict: Verdict
    instructions: list[str]
    where: Place | None
    source: str
    cpus: list[str]
    sheet: str | None = None
    consumer: str | None = None
    expected_accumulate: float | None = None
    model_accumulate: float | None = None
    reservation: str | None = None
    reference_where: Place | None = None
    message: str | None = None
    note: str | None = None


class Comparison(Answer[CheckRow]):
    """The rows of ``check``.

    ``path`` names the reference: a table's file, or SOURCE:CPU if ``is_model`` is true.
    """

    def __init__(
        self, path: str, rows: Iterable[CheckRow], notes: Iterable[str], is_model: bool = False
    ) -> None:
        super().__init__(CheckRow, rows, notes)
        self.path = path
        self.is_model = is_model

    @property
    def passed(self) -> bool:
        """Whether every figure agrees, or is accepted by a baseline."""
        return not any(map(self.fails, self))

    def fails(self, row: CheckRow) -> bool:
        """Whether a row fails the check. Unmatched rows do not fail if the reference is a model."""
        if row.verdict == "unmatched":
            return not self.is_model
        return row.verdict not in ("same", "accepted")


# The allowance for floating-point rounding error.
_EPSILON = 1e-9


class Judge:
    """Gives each figure of the reference a verdict.

    An entry can match several instructions, each with several possible classes. The verdict is
    `same` if all of them have the expected figure, `differs` if none has, and otherwise
    `ambiguous`.
    """

    def __init__(
        self, join: Join, figures: FigureLookup, units: UnitNames, allowed: Tolerance
    ) -> None:
        self._join = join
        self._figures = figures
        self._units = units
        self._tolerance = allowed
        self._reference = "the reference" if join.is_model else "the table"

    def rows(self, joined: Joined) -> Iterator[CheckRow]:
        """The rows of one entry of the reference; always at least one."""
        entry, parts = joined.entry, joined.snippet or [joined.matched]
        needs = [f"needs {', '.join(part.needs)}" for part in parts if part.needs]
        blank = CheckRow(
            line=joined.where.line if joined.where else None,
            text=joined.text,
            field=None,
            expected=[],
            model=[],
            verdict="unmatched",
            instructions=list(dict.fromkeys(match.name for x in parts for match in x.matches)),
            where=None,
            source=self._join.target.source.name,
            cpus=list(self._join.target.cpus),
            sheet=entry.sheet,
            reference_where=joined.where,
            message=next((part.problem for part in parts if part.problem), None),
            note="; ".join(needs) or None,
        )
        for expected in entry.figures:
            row = replace(
                blank,
                field=expected.field,
                expected=[_whole(value) for value in expected.values],
                consumer=entry.consumer if expected.field == "latency" else None,
                expected_accumulate=expected.accumulate and _whole(expected.accumulate),
                note="; ".join(filter(None, [expected.remark, *needs])) or None,
            )
            if row.message:
                yield row
            elif joined.snippet:
                yield self._measured(row, expected, joined.snippet)
            else:
                yield self._stated(row, expected, joined)
        if entry.units:
            row = replace(blank, field="units", expected=list(entry.units))
            yield row if row.message else self._with_units(row, entry.units, joined.matched)
        if entry.skipped:
            yield replace(blank, verdict="skipped", message=entry.skipped)
        elif not (entry.figures or entry.units):
            yield blank

    def _measured(self, row: CheckRow, expected: Expected, snippet: Sequence[Matched]) -> CheckRow:
        """The verdict on a measured snippet.

        A latency snippet may have a second instruction, which feeds the result back to the first.
        """
        if len(snippet) > (2 if row.field == "latency" else 1):
            return replace(row, message="it times a sequence, which `mddb analyze` estimates")
        alone = self._figures.standalone_figures(snippet[0], expected.field)
        found = [self._figures.loop_latency(snippet)] if row.field == "latency" else alone
        row = self._judged(row, expected, found, lists=False)
        if len(snippet) == 1 or row.verdict != "differs":
            return row
        message = self._difference("a chain of two the latency", found[0][0], expected)
        return replace(row, where=alone[0][0].where, message=message, note=None)

    def _stated(self, row: CheckRow, expected: Expected, joined: Joined) -> CheckRow:
        """The verdict on a figure that a table or a reference model states."""
        matched, consumer = joined.matched, joined.consumer
        if consumer and row.consumer:
            if consumer.problem:
                return replace(row, message=f"the consumer: {consumer.problem}")
            try:
                found = self._figures.pair(matched, consumer)
            except TooManyPairsError:
                return replace(row, message=f"the terms match more than {MAX_PAIRS:,} pairs")
            return self._judged(row, expected, found, matched.lists or consumer.lists)
        found = self._figures.standalone_figures(matched, expected.field)
        if expected.chained:
            found = [
                [self._or_chained(expected, each) for each in figures_of_insn]
                for figures_of_insn in found
            ]
        row = self._judged(row, expected, found, matched.lists)
        if row.verdict != "same" or not joined.cases or len(expected.values) == 1:
            return row
        # The reference model has several figures. Keep `same` only if both models choose
        # the same figures under the same conditions.
        theirs = (own_figure(case, expected.field) for case in joined.cases)
        if _with_tests(theirs) == _with_tests(chain(*found)):
            return row
        figures = cycles_text(expected.values, " or ")
        message = f"the reference has {row.field} {figures}, and this form does not show which"
        return replace(row, verdict="ambiguous", message=message)

    def _or_chained(self, expected: Expected, own: Modelled) -> Modelled:
        """The figure to compare with ``expected``: normally ``own``, the insn's standalone figure.

        If ``own`` disagrees, but the forwarded latency between two copies of the insn agrees, that
        latency is returned instead.
        """
        if self._agrees(expected, own):
            return own
        chained = self._figures.forwarded_latency(own.case)
        return next((each for each in chained if self._agrees(expected, each)), own)

    def _judged(
        self, row: CheckRow, expected: Expected, found: Sequence[InsnFigures], lists: bool
    ) -> CheckRow:
        """A copy of the row with its verdict set.

        ``lists`` means that the figure applies to every matched instruction, as for a glob. One
        instruction that differs then makes the verdict `differs`.
        """
        every = list(chain(*found))
        timed = [each for each in every if each.cycles is not None]
        if not timed:
            return self._undescribed(row, expected, every)
        row = replace(row, model=_distinct(timed))
        for claim in found if lists else [every]:
            known = [each for each in claim if each.cycles is not None]
            if known and not any(self._agrees(expected, each) for each in known):
                return self._differing(row, expected, known[0])
        agreeing = next(each for each in timed if self._agrees(expected, each))
        if other := next((each for each in every if not self._agrees(expected, each)), None):
            return _ambiguous(_citing(row, other), expected.field, agreeing, other)
        row = replace(_citing(row, agreeing), verdict="same")
        if expected.accumulate is None:
            return row
        return self._with_accumulate(row, expected.accumulate, timed)

    def _undescribed(self, row: CheckRow, expected: Expected, outcomes: InsnFigures) -> CheckRow:
        """The verdict when the model has no figure for the instruction.

        It is `differs` if the compiler's fallback disagrees with ``expected``; else `unmatched`.
        """
        used = [x._replace(cycles=x.fallback) for x in outcomes if x.fallback is not None]
        if not used or any(self._agrees(expected, each) for each in used):
            where = outcomes[0].where if outcomes else None
            return replace(row, where=where, message=f"the model gives it no {row.field}")
        message = f"has no timing, so the compiler {self._difference('latency', used[0], expected)}"
        return replace(
            row, model=_distinct(used), verdict="differs", where=used[0].where, message=message
        )

    def _differing(self, row: CheckRow, expected: Expected, first: Modelled) -> CheckRow:
        notes = [row.note]
        if row.field == "latency" and row.consumer is None:
            chained = self._figures.accumulator_latency(first.case)
            if expected.accumulate is not None:
                row = replace(row, model_accumulate=chained.cycles)
            elif self._agrees(expected, chained):
                notes.append(f"forwarded to itself in {_text(chained)}")
        what = expected.field if row.consumer is None else "pair latency"
        return replace(
            _citing(row, first),
            verdict="differs",
            message=self._difference(what, first, expected),
            note="; ".join(filter(None, notes)) or None,
        )

    def _with_accumulate(self, row: CheckRow, cycles: float, timed: InsnFigures) -> CheckRow:
        """The verdict on an accumulate latency: the 2 where a vendor's guide has 4(2)."""
        what, wanted = "accumulate latency", Expected("latency", (cycles,), cycles, cycles)
        chained = (self._figures.accumulator_latency(each.case) for each in timed)
        known = (each for each in chained if each.cycles is not None)
        agreeing = group_by(known, partial(self._agrees, wanted))
        right, wrong = agreeing[True], agreeing[False]
        if not (right or wrong):
            message = "the latency agrees, but the model has none into an accumulator"
            return replace(row, verdict="unmatched", message=message)
        if not wrong:
            return replace(row, model_accumulate=right[0].cycles)
        row = replace(row, model_accumulate=wrong[0].cycles, where=wrong[0].where)
        if right:
            return _ambiguous(row, what, right[0], wrong[0])
        return replace(row, verdict="differs", message=self._difference(what, wrong[0], wanted))

    def _with_units(self, row: CheckRow, names: Sequence[str], matched: Matched) -> CheckRow:
        if unknown := [name for name in names if self._units.meant_by(name) is None]:
            hint = f"--unit {unknown[0]}=UNIT,UNIT says which"
            return replace(row, message=f"no unit of the model is called {some(unknown)}; {hint}")
        wanted, right, wrong = self._units.ways(names), InsnFigures(), InsnFigures()
        for each in chain(*self._figures.standalone_figures(matched, "throughput")):
            if (taken := self._units.taken(each.case)) is None:
                return replace(row, message="the model gives it no units")
            (right if taken.ways == wanted else wrong).append(each._replace(units=taken.text))
        if not (right or wrong):
            return replace(row, message="the model gives it no units")
        row = replace(_citing(row, (wrong or right)[0]), model=sorted({*map(_text, right + wrong)}))
        if not wrong:
            return replace(row, verdict="same")
        if right and not matched.lists:
            return _ambiguous(row, "units", right[0], wrong[0])
        message = f"gives units {wrong[0].units} where the table has {', '.join(names)}"
        return replace(row, verdict="differs", message=message)

    def _agrees(self, expected: Expected, modelled: Modelled) -> bool:
        return agrees(expected, modelled.cycles, self._tolerance)

    def _difference(self, what: str, model: Modelled, expected: Expected) -> str:
        theirs = cycles_text(expected.values, " or " if expected.listed else "-")
        return f"gives {what} {_text(model)} where {self._reference} has {theirs}"


def agrees(expected: Expected, cycles: float | None, tolerance: Tolerance) -> bool:
    """Whether the model's ``cycles`` are in the expected range, or among the listed figures."""
    ranges = [(expected.low, expected.high)]
    if expected.listed:
        slack = max(min(expected.values) - expected.low, 0)
        ranges = [(value - slack, value + slack) for value in expected.values]
    around = tolerance.around
    return cycles is not None and any(
        low - around(low) - _EPSILON <= cycles <= high + around(high) + _EPSILON
        for low, high in ranges
    )


def cycles_text(values: Iterable[float | None], joint: str = "-") -> str:
    return joint.join(f"{round(value, 2):g}" for value in values if value is not None)


def _text(modelled: Modelled) -> str:
    return modelled.units or cycles_text([modelled.cycles]) or "none"


def _with_tests(figures: Iterable[Modelled]) -> list[tuple[object, ...]]:
    """Each figure with its instruction and the condition that selects it."""
    return [
        (insn.name, insn.number, outcome.condition and c_text(outcome.condition), cycles)
        for cycles, _, (insn, outcome), *_ in figures
    ]


def _citing(row: CheckRow, modelled: Modelled) -> CheckRow:
    """A copy of the row that cites the source line and the class of a modelled figure."""
    schedule = modelled.case.outcome.schedule
    write = schedule and schedule.slowest
    name = write.name if write else modelled.case.class_name
    return replace(row, where=modelled.where, reservation=name)


def _ambiguous(row: CheckRow, what: str, right: Modelled, wrong: Modelled) -> CheckRow:
    """An `ambiguous` row, for when only some of the matches have the expected figure.

    The row's message tells the user how to narrow the matches.
    """
    first, second = right.case.insn, wrong.case.insn
    either = f"{_text(right)} or {_text(wrong)}"

    def both(right_form: str, wrong_form: str) -> str:
        return f"{_text(right)} as {right_form}, but {_text(wrong)} as {wrong_form}"

    if first.match is second.match and first.number == second.number:
        condition = right.case.outcome.condition or wrong.case.outcome.condition
        test = f"`{c_text(condition)}`" if condition else "a guard"
        why = f"{either}, as {test} decides; settle it with --assume, or with a line of assembly"
    elif first.match.asm != second.match.asm:
        why = both(f"`{first.match.asm}`", f"`{second.match.asm}`") + "; give its operands"
    elif first.match.id == second.match.id and first.number == second.number:
        why = f"{either}, by its operands; give a line of assembly"
    else:
        names = (with_alternative(each.name, each.number) for each in (first, second))
        why = both(*names) + "; name one of them"
    return replace(row, verdict="ambiguous", message=f"has {what} {why}")


def _distinct(outcomes: InsnFigures) -> list[float]:
    return sorted({_whole(each.cycles) for each in outcomes if each.cycles is not None})


def _whole(value: float) -> float:
    """The value as an int if it is whole, so that 3.0 is printed as 3."""
    return int(value) if value == int(value) else value
