"""``simulate``: when each instruction of a sequence issues."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from mddb.answer import Answer
from mddb.catalog.caveats import caveats, declared_only, unused_assumptions
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.assume import Assumptions
from mddb.engine.issue.casting import Part, cast
from mddb.engine.issue.pipelines import (
    NEVER,
    Pipeline,
    cause_of,
    class_name,
    is_silent,
    meetings,
    pipeline,
    place_of,
    units_in,
)
from mddb.engine.latency.chain import feeding
from mddb.engine.latency.costs import Cost, gcc_costs, llvm_cost
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.sharing import owners_of
from mddb.terms.matches import PRODUCER
from mddb.terms.resolve import resolve
from mddb.timing.issuing import Hold, Issue

MAX_INSTRUCTIONS = 10_000


@dataclass(frozen=True, kw_only=True)
class IssueRow:
    """One instruction of the run. ``issue`` is None once one of them can never issue.

    ``stall`` counts the cycles since the one before issued, ``cause`` and ``units`` say why, and
    ``latency`` is the part of them that a chain asked for. ``when`` is the condition that was taken
    to hold. ``via`` is ``fallback`` if the description gives the instruction no units.
    """

    index: int
    name: str
    issue: int | None
    stall: int | None
    cause: str | None
    units: list[str]
    latency: int | None
    source: str
    cpus: list[str]
    models: list[str]
    alternative: int | None
    class_: str | None
    when: str | None
    via: str | None
    where: str | None
    holds: list[Hold]


def simulate(
    scope: Scope,
    terms: Sequence[str],
    chain: bool = False,
    repeat: int = 1,
    assume: Iterable[str] = (),
) -> Answer[IssueRow]:
    _check_size(len(terms), repeat)
    db, assumed, distinct = scope.db, Assumptions(assume), list(dict.fromkeys(terms))
    resolved = [resolve(scope, term, PRODUCER) for term in distinct]
    cpu_groups, parts, taken = cast(scope, distinct, meetings(scope, resolved), assumed)
    cpu_group, part_of = cpu_groups[0], dict(zip(distinct, parts, strict=True))
    machine, owners = pipeline(db, cpu_group), owners_of(cpu_groups)
    notes = [*taken, *machine.notes]
    if not owners.cpus:
        notes.append(f"no CPU has all of {some(distinct)}")
    needs = {term: _needs(machine, cpu_group, part) for term, part in part_of.items()}
    sequence = [*terms] * repeat
    links = {
        (before, after): _link(db, cpu_group, (part_of[before], part_of[after]), assumed, notes)
        for before, after in (dict.fromkeys(pairwise(sequence)) if chain else ())
    }
    latencies = [None, *map(links.get, pairwise(sequence))]
    issues = machine.issuer.run(
        (needs[term], latency or 0) for term, latency in zip(sequence, latencies, strict=True)
    )
    rows, previous = [], 0
    for index, (term, issue) in enumerate(zip_longest(sequence, issues)):
        party, outcome = part = part_of[term]
        cycle, causes, holds = issue or Issue(None, [], [])
        rows.append(
            IssueRow(
                index=index,
                name=party.name,
                issue=cycle,
                stall=None if cycle is None else cycle - previous,
                cause=NEVER if cycle is None else cause_of(causes),
                units=units_in(causes),
                latency=latencies[index],
                source=cpu_group.source.name,
                cpus=owners.cpus,
                models=owners.models,
                alternative=party.number,
                class_=class_name(outcome),
                when=part.when,
                via="fallback" if is_silent(outcome) else None,
                where=place_of(party, outcome),
                holds=holds,
            )
        )
        previous = cycle or 0
    notes += [*caveats(scope, [cpu_group.source]), *unused_assumptions(assumed)]
    return Answer(IssueRow, rows, notes)


def _check_size(terms: int, repeat: int) -> None:
    if terms < 1 or repeat < 1:
        raise QueryError("there is nothing to simulate; give a term, and a --repeat of 1 or more")
    if terms * repeat > MAX_INSTRUCTIONS:
        raise QueryError(
            f"that is {terms * repeat:,} instructions, and the limit is {MAX_INSTRUCTIONS:,};"
            " lower --repeat"
        )


def _needs(machine: Pipeline, cpu_group: CpuGroup, part: Part) -> Hashable:
    needs = machine.needs(*part)
    if needs is None:
        advice = "; ingest the whole description" if cpu_group.source.partial else ""
        raise QueryError(f"{cpu_group.source.name} does not show the units of {part}{advice}")
    return needs


def _link(
    db: Reader, cpu_group: CpuGroup, pair: tuple[Part, Part], assumed: Assumptions, notes: list[str]
) -> int | None:
    """The cycles until the first's result reaches the second, or None if it cannot."""
    first, second = pair
    link = f"{first.party.name} to {second.party.name}"
    if cpu_group.source.compiler == "gcc":
        costs = [_gcc_cost(db, cpu_group, pair, assumed, notes)]
    else:
        costs = [
            llvm_cost(db, cpu_group, first.party, (first.outcome, second.outcome), slots)
            for slots in feeding(first.party.slots.defs, second.party.slots.uses)
        ]
        notes += filter(None, map(_whose_operands, pair))
    latencies = [cost.latency for cost in costs if cost.latency is not None]
    if len(latencies) < len(costs) or not (costs or first.party.instruction):
        raise QueryError(f"the latency from {link} is unknown; leave out --chain")
    if any(cost.via == "fallback" for cost in costs):
        notes.append(f"the latency from {link} is the compiler's fallback")
    if not costs:
        notes.append(f"no register leads from {link}, so the chain is broken there")
    return max(latencies, default=None)


def _whose_operands(part: Part) -> str | None:
    """An LLVM class has no operands of its own, though latency goes from operand to operand."""
    name, instruction = part.party.name, part.party.instruction
    if instruction is None:
        return f"{name} has no operands, so none is read late; name an instruction for that"
    return None if instruction.name == name else f"{name} has the operands of {instruction.name}"


def _gcc_cost(
    db: Reader, cpu_group: CpuGroup, pair: tuple[Part, Part], assumed: Assumptions, notes: list[str]
) -> Cost:
    first, second = pair
    costs = gcc_costs(db, cpu_group, first.party, first.outcome, second.outcome)
    *guarded, plain = (cost for _, cost in assumed.first_match((c.condition, c) for c in costs))
    notes += [
        f"took {cost.guard} as false; with --assume {cost.guard}, {first.party.name} to"
        f" {second.party.name} takes {cost.latency}, not {plain.latency}"
        for cost in guarded
    ]
    notes += filter(None, [declared_only(db, cpu_group.source.id)])
    return plain
