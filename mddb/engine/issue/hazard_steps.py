"""The steps that ``query hazard --explain`` shows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mddb.answer import Step
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.catalog.units import stored_units
from mddb.engine.issue.pipelines import class_name, is_silent, pipeline, place_of, units_in
from mddb.engine.latency.explain import explain_outcome
from mddb.engine.latency.parties import Party
from mddb.names import some
from mddb.terms.matches import INSTRUCTION
from mddb.timing.issuing import BUSY, Issue, Obstacle
from mddb.timing.outcomes import Outcome

_MOST_UNITS = 8


def explain_hazard(
    db: Reader, cpu_group: CpuGroup, pair: tuple[Party, Party], ends: tuple[Outcome, Outcome]
) -> list[Step]:
    machine = pipeline(db, cpu_group)
    both = list(zip(pair, ends, strict=True))
    distinct = both[:1] if both[0] == both[1] else both
    steps = [step for each in distinct for step in _what_it_gets(db, cpu_group, *each)]
    needs = [machine.needs(party, end) for party, end in both]
    if None in needs:
        name = pair[needs.index(None)].name
        return [*steps, Step(f"the source does not show the units of {name}", None)]
    issues = machine.issuer.run((each, 0) for each in needs)
    if len(issues) == 2:
        steps.append(Step(_issuing(pair[0].name, issues[0]), None))
    if issues[-1].cycle is None:
        steps += _blocked(db, cpu_group, "on an idle machine", issues[-1].causes)
        return [*steps, Step(f"{pair[len(issues) - 1].name} never issues", None)]
    start = 0
    for obstacles, alike in groupby(machine.issuer.hazard(*needs).blocked):
        cycles = len(list(alike))
        steps += _blocked(
            db, cpu_group, f"in cycle{'s' * (cycles > 1)} {_span(start, cycles)}", obstacles
        )
        start += cycles
    return [*steps, Step(_issuing(pair[1].name, issues[1]), None)]


def _what_it_gets(
    db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome
) -> Iterator[Step]:
    name = class_name(outcome)
    if party.match.kind == INSTRUCTION:
        yield from explain_outcome(db, cpu_group, party, outcome)
    if outcome.timing and outcome.timing.regexp:
        yield Step(f'{name} reserves "{outcome.timing.regexp}"', outcome.timing.where)
    elif not is_silent(outcome):
        yield Step(f"{name} gives the units", place_of(party, outcome))


def _issuing(name: str, issue: Issue) -> str:
    cycle = issue.cycle or 0
    held = [
        f"{hold.unit} ({_span(cycle + hold.cycle, hold.cycles)})"
        for hold in issue.holds
        if hold.kind != "implied"
    ]
    return f"{name} issues in cycle {cycle} and takes {some(held, _MOST_UNITS) or 'no unit'}"


def _blocked(
    db: Reader, cpu_group: CpuGroup, when: str, obstacles: Sequence[Obstacle]
) -> Iterator[Step]:
    """A step for each cause, with the line of its first unit or set."""
    for cause in dict.fromkeys(obstacle.cause for obstacle in obstacles):
        alike = [obstacle for obstacle in obstacles if obstacle.cause == cause]
        units = units_in(alike)
        if cause == BUSY:
            where = stored_units(db, cpu_group.source.id)[units[0]].where
            yield Step(f"{when}, it waits for {some(units, _MOST_UNITS)}", where)
        elif units:
            yield Step(f"{when}, the {cause} denies it {some(units, _MOST_UNITS)}", alike[0].where)
        else:
            yield Step(
                f"{when}, the {cause} holds it back", cpu_group.model and cpu_group.model.where
            )


def _span(start: int, cycles: int) -> str:
    return str(start) if cycles == 1 else f"{start}-{start + cycles - 1}"
