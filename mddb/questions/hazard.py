"""``query hazard``: how long one instruction keeps the next from issuing.

An *outcome* is a class that an instruction can get. A *case* is a pair of outcomes.
"""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, product
from typing import Any, NamedTuple

from mddb.answer import Answer, Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, units_by_name
from mddb.conditions.cases import Assumptions, about_the_other, possible
from mddb.conditions.logic import conjunction
from mddb.conditions.text import c_text
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.latency import cost_steps
from mddb.questions.sharing import (
    PairSharing,
    PairSide,
    RowCpus,
    Shared,
    SideMember,
    only_if,
    plainest_first,
)
from mddb.relations import group_by
from mddb.terms.resolve import resolve
from mddb.terms.term import PRODUCER
from mddb.terms.together import sources_of, together
from mddb.timing import timing_model
from mddb.timing.issuing import BUSY, NEVER, Issue, Issuer, Obstacle, cause_of, units_in
from mddb.timing.model import SOLE_OPERAND, SchedInsn, Scheduled, TimingModel

UNKNOWN = "unknown"
NEVER_NOTE = "'never' is based on the automata alone; a port's hooks may issue insns that make room"
_MOST_UNITS = 8
MAX_PAIRS = 100_000


@dataclass(frozen=True, kw_only=True)
class HazardRow:
    """One case of a pair. Among a pair's rows, the first whose ``when`` condition holds applies.

    delay            None if ``cause`` is ``never`` or ``unknown``
    via              ``fallback`` if the description gives either instruction no units
    firsts, seconds  the instructions that share the row; it applies to every pair of them
    """

    source: str
    cpus: list[str]
    models: list[str]
    first: str
    first_alternative: int | None
    first_class: str | None
    second: str
    second_alternative: int | None
    second_class: str | None
    delay: int | None
    units: list[str] | None
    cause: str | None
    when: str | None
    via: str | None
    where: Place | None
    second_where: Place | None
    steps: list[Step] | None
    available: bool | None
    needs: list[str] | None
    first_asm: str | None
    second_asm: str | None
    firsts: list[str]
    seconds: list[str]
    first_forms: dict[str, list[str]]
    second_forms: dict[str, list[str]]
    sequence: bool
    guessed: bool
    selectable_cpus: list[str]
    only_if: str | None


class _Delay(NamedTuple):
    cycles: int | None
    units: tuple[str, ...] | None
    cause: str | None


class _HazardCase(NamedTuple):
    """The fields of a `HazardRow` that depend on the pair of outcomes."""

    when: str | None
    delay: _Delay
    via: str | None
    where: Place | None
    second_where: Place | None
    first_class: str | None
    second_class: str | None

    @property
    def answer(self) -> Hashable:
        """The fields that must be equal for two pairs to share a row."""
        return self.when, self.delay, self.via, None if self.via else self.where


class _Hazard(NamedTuple):
    """Pairs of instructions that have the same cases on a model."""

    model: TimingModel
    firsts: PairSide
    seconds: PairSide
    cases: tuple[_HazardCase, ...]

    @property
    def key(self) -> Hashable:
        return self.firsts.key, self.seconds.key, self.cases


def hazard(
    scope: Scope,
    terms: tuple[str, str],
    assume: Iterable[str] = (),
    explain: bool = False,
    every: bool = False,
) -> Answer[HazardRow]:
    """The rows of ``query hazard``.

    If a term is a mnemonic, pairs with the same answer share a row, unless ``every`` is set.
    """
    db, assumed = scope.db, Assumptions(assume)
    resolved = [resolve(scope, term, PRODUCER) for term in terms]
    met = together(scope, resolved)
    notes: list[str] = [note for term in resolved for note in term.notes]
    work, pairs = [], 0
    for each in met:
        firsts, seconds = each.insns(db, 0, assumed), each.insns(db, 1, assumed)
        steps = {found.step for term in each.found for found in term.values()}
        merged = "mnemonic" in steps and not every
        work.append((each.cpu_group, (firsts, seconds), merged))
        if not merged and (pairs := pairs + len(firsts) * len(seconds)) > MAX_PAIRS:
            raise QueryError(
                f"the terms match more than {MAX_PAIRS:,} pairs; narrow them, or give --cpu"
            )
    shared: Shared[_Hazard] = Shared()
    unrated: list[str] = []
    for cpu_group, insns, merged in work:
        for part, model in by_issue_rate(scope, cpu_group, chain(*insns)):
            if not (scope.cpus or model.pipeline.issue_width) and model.source.compiler == "gcc":
                unrated += model.cpu_group.cpus  # these CPUs are listed in one note, below
                notes += timing_model(db, part._replace(cpus=())).pipeline.notes
            else:
                notes += model.pipeline.notes
            add = _add_by_answer if merged else _add_each_pair
            add(shared, part, model, insns, assumed)
    guesses = resolved[0].guesses, resolved[1].guesses
    rows = [
        row
        for found, on in plainest_first(
            shared, lambda each: (each.firsts.members[0], each.seconds.members[0])
        )
        for row in _rows(scope, found, on, guesses, assumed if explain else None)
    ]
    if unrated:
        notes.append(f"no issue rate is known for {some(unrated)}, so only units limit issue there")
    in_gcc = {source.name for source in scope.sources if source.compiler == "gcc"}
    if any(row.cause == NEVER and row.source in in_gcc for row in rows):
        notes.append(NEVER_NOTE)
    if not any(each.cpu_group.cpus for each in met) and any(s.cpu_count for s in scope.sources):
        notes.append("no CPU has both '{}' and '{}'".format(*terms))
    notes += [*caveats(scope, sources_of(met)), *unused_assumptions(assumed)]
    return Answer(HazardRow, rows, notes)


def by_issue_rate(
    scope: Scope, cpu_group: CpuGroup, insns: Iterable[SchedInsn]
) -> list[tuple[CpuGroup, TimingModel]]:
    """The CPUs grouped by issue rate, each group with its timing model.

    If the question names only classes and no CPU, no issue rate applies: only the units limit
    issue.
    """

    def model_of(*cpus: str) -> TimingModel:
        return timing_model(scope.db, cpu_group._replace(cpus=cpus))

    if not (cpu_group.cpus and (scope.cpus or any(insn.is_instruction for insn in insns))):
        return [(cpu_group, model_of())]
    rates = {cpu: model_of(cpu).pipeline.issue_width for cpu in cpu_group.cpus}
    alike = group_by(rates, lambda cpu: (rate := rates[cpu]) and rate.width)
    return [(cpu_group._replace(cpus=tuple(cpus)), model_of(*cpus)) for cpus in alike.values()]


def _add_each_pair(
    shared: Shared[_Hazard],
    cpu_group: CpuGroup,
    model: TimingModel,
    insns: tuple[list[SchedInsn], list[SchedInsn]],
    assumed: Assumptions,
) -> None:
    for first, second in product(*insns):
        cases = tuple(_cases(model, first, second, assumed))
        found = _Hazard(model, PairSide([SideMember(first)]), PairSide([SideMember(second)]), cases)
        shared.add(found.key, found, [cpu_group], (first, second))


def _add_by_answer(
    shared: Shared[_Hazard],
    cpu_group: CpuGroup,
    model: TimingModel,
    insns: tuple[list[SchedInsn], list[SchedInsn]],
    assumed: Assumptions,
) -> None:
    def key(insn: SchedInsn, _: object) -> Hashable:
        return tuple(
            (case.outcome.condition, _needs(case), case.class_name, case.units_where)
            for case in insn.cases(assumed)
        )

    def cost(first: SideMember, second: SideMember) -> tuple[_HazardCase, ...]:
        return tuple(_cases(model, first.insn, second.insn, assumed))

    sharing = PairSharing(cost, partial(_Hazard, model))
    firsts, seconds = (sharing.side(side, lambda _: [SOLE_OPERAND], key) for side in insns)
    for found, part, availability in sharing.answers(cpu_group, firsts, seconds):
        shared.add_known(found.key, found, [part], availability)


def _rows(
    scope: Scope,
    shared_hazard: _Hazard,
    on: RowCpus,
    guesses: tuple[Container[object], Container[object]],
    explained_with: Assumptions | None,
) -> Iterator[HazardRow]:
    model, first, second = (
        shared_hazard.model,
        shared_hazard.firsts.insn,
        shared_hazard.seconds.insn,
    )
    steps: list[list[Step] | None] = [None] * len(shared_hazard.cases)
    if explained_with is not None:
        outcomes = _cases(model, first, second, explained_with).values()
        steps = [list(_steps(model, *pair)) for pair in outcomes]
    for case, case_steps in zip(shared_hazard.cases, steps, strict=True):
        yield HazardRow(
            source=model.source.name,
            cpus=on.cpus,
            models=on.models,
            first=_name(first, case.first_class),
            first_alternative=first.number,
            first_class=case.first_class,
            second=_name(second, case.second_class),
            second_alternative=second.number,
            second_class=case.second_class,
            delay=case.delay.cycles,
            units=None if case.delay.units is None else list(case.delay.units),
            cause=case.delay.cause,
            when=case.when,
            via=case.via,
            where=case.where,
            second_where=case.second_where,
            steps=case_steps,
            available=on.available,
            needs=on.needs,
            first_asm=first.match.asm,
            second_asm=second.match.asm,
            firsts=shared_hazard.firsts.names,
            seconds=shared_hazard.seconds.names,
            first_forms=shared_hazard.firsts.forms,
            second_forms=shared_hazard.seconds.forms,
            sequence=shared_hazard.firsts.is_sequence or shared_hazard.seconds.is_sequence,
            guessed=first.match.identity in guesses[0] or second.match.identity in guesses[1],
            only_if=only_if(shared_hazard.firsts, shared_hazard.seconds),
            selectable_cpus=scope.selectable(model.source, on.cpus),
        )


def _cases(
    model: TimingModel, first: SchedInsn, second: SchedInsn, assumed: Assumptions
) -> dict[_HazardCase, tuple[Scheduled, Scheduled]]:
    """The reachable pairs of outcomes, in the order tested. The last pair has no condition."""
    cases = {}
    pairs = list(product(first.cases(assumed), second.cases(assumed)))
    conditions = [
        conjunction(one.outcome.condition, about_the_other(other.outcome.condition, "second"))
        for one, other in pairs
    ]
    for index, condition in possible(tuple(conditions)):
        one, other = pairs[index]
        delay = _delay(model.db, model.pipeline.issuer, _needs(one), _needs(other))
        silent = (one.undescribed or other.undescribed) and delay.cause != UNKNOWN
        case = _HazardCase(
            when=condition and c_text(condition),
            delay=delay,
            via="fallback" if silent else None,
            where=one.units_where,
            second_where=other.units_where,
            first_class=_class_with_units(one),
            second_class=_class_with_units(other),
        )
        cases[case] = one, other
    return cases


def _class_with_units(case: Scheduled) -> str | None:
    """The name of the insn's class or, if its first write holds no unit, of the write that does."""
    schedule, timing = case.outcome.schedule, case.units_timing
    first = schedule.writes.get(0) if schedule and not case.outcome.timing else None
    return (
        timing.sched_class if first and timing and timing not in first.leaves else case.class_name
    )


def _name(insn: SchedInsn, with_units: str | None) -> str:
    """The name that a row gives an insn. A role's class is named after the one with the units."""
    is_role_class = insn.match.role_uses and insn.match.kind == "write"
    return with_units if is_role_class and with_units else insn.name


def _needs(case: Scheduled) -> Hashable | None:
    return case.insn.model.pipeline.needs(case)


@remembered
def _delay(
    _: Reader, issuer: Issuer[Any, Any], first: Hashable | None, second: Hashable | None
) -> _Delay:
    if first is None or second is None:
        return _Delay(None, None, UNKNOWN)
    wait = issuer.hazard(first, second)
    cause = NEVER if wait.cycles is None else cause_of(wait.causes)
    return _Delay(wait.cycles, tuple(units_in(wait.causes)), cause)


def _steps(model: TimingModel, first: Scheduled, second: Scheduled) -> Iterator[Step]:
    """The steps of ``--explain``: the units of each instruction, and what delays the second."""
    for case in [first] if first == second else [first, second]:
        yield from _unit_steps(case)
    names, needs = (first.insn.name, second.insn.name), (_needs(first), _needs(second))
    if None in needs:
        yield Step(
            f"the source does not show the units of {names[needs.index(None)]}", None, "issue"
        )
        return
    issues = model.pipeline.issuer.run((each, 0) for each in needs)
    if len(issues) == 2:
        yield _issue_step(names[0], issues[0])
    if issues[-1].cycle is None:
        yield from _obstacle_steps(model, "on an idle machine", issues[-1].causes)
        yield Step(f"{names[len(issues) - 1]} never issues", None, "issue")
        return
    start = 0
    for obstacles, alike in groupby(model.pipeline.issuer.hazard(*needs).blocked):
        cycles = len(list(alike))
        when = f"in {'cycles' if cycles > 1 else 'cycle'} {_span(start, cycles)}"
        yield from _obstacle_steps(model, when, obstacles)
        start += cycles
    yield _issue_step(names[1], issues[1])


def _unit_steps(case: Scheduled) -> Iterator[Step]:
    if case.insn.match.kind == INSTRUCTION:
        yield from cost_steps(case)
    if (timing := case.outcome.timing) and timing.regexp:
        yield Step(f'{case.class_name} reserves "{timing.regexp}"', timing.place, "class")
    elif not case.undescribed:
        yield Step(f"{_class_with_units(case)} gives the units", case.units_where, "class")


def _issue_step(name: str, issue: Issue) -> Step:
    cycle = issue.cycle or 0
    held = [
        f"{hold.unit} ({_span(cycle + hold.cycle, hold.cycles)})"
        for hold in issue.holds
        if hold.kind != "implied"
    ]
    taken = some(held, _MOST_UNITS) or "no unit"
    return Step(f"{name} issues in cycle {cycle} and takes {taken}", None, "issue")


def _obstacle_steps(model: TimingModel, when: str, obstacles: Sequence[Obstacle]) -> Iterator[Step]:
    """A step for each cause of delay, citing the line that declares its first unit or unit set."""
    for cause in dict.fromkeys(obstacle.cause for obstacle in obstacles):
        alike = [obstacle for obstacle in obstacles if obstacle.cause == cause]
        units = units_in(alike)
        if cause == BUSY:
            text = f"it waits for {some(units, _MOST_UNITS)}"
            where = units_by_name(model.db, model.source.id)[units[0]].place
        elif units:
            text, where = f"the {cause} denies it {some(units, _MOST_UNITS)}", alike[0].where
        else:
            width = model.pipeline.issue_width
            text, where = f"the {cause} holds it back", width.where if width else None
        yield Step(f"{when}, {text}", where, "issue")


def _span(start: int, cycles: int) -> str:
    return str(start) if cycles == 1 else f"{start}-{start + cycles - 1}"
