"""``simulate``: when each instruction of a sequence issues."""

import shlex
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from mddb.answer import Answer, Note
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.features import by_availability
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Assumptions
from mddb.conditions.text import c_text
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.hazard import NEVER_NOTE, by_issue_rate
from mddb.questions.sharing import row_cpus
from mddb.terms.resolve import resolve
from mddb.terms.term import PRODUCER
from mddb.terms.together import choose, label, together
from mddb.timing import scheduled_alike, timing_model
from mddb.timing.dependence import feeding_ways, slowest
from mddb.timing.issuing import NEVER, Hold, Issue, cause_of, units_in
from mddb.timing.model import Scheduled, TimingModel

MAX_INSTRUCTIONS = 10_000


@dataclass(frozen=True, kw_only=True)
class IssueRow:
    """One instruction of the simulated sequence.

    issue         its issue cycle; None if it, or an earlier instruction, can never issue
    stall         the cycles since the previous instruction issued
    cause, units  the reason for the stall, and the units involved
    latency       with ``--chain``, the latency from the previous instruction
    when          the condition that was assumed in choosing its class
    via           ``fallback`` if the description gives it no units
    available     whether the CPUs have the instruction. None if that is unknown, if only some of
                  the CPUs have it, or if the term names a class.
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
    where: Place | None
    holds: list[Hold]
    available: bool | None = None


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
    cpu_groups, chosen, taken = choose(scope, distinct, together(scope, resolved), assumed)
    model, case_of = timing_model(db, cpu_groups[0]), dict(zip(distinct, chosen, strict=True))
    on = row_cpus(cpu_groups)
    cpus = model.cpu_group._replace(cpus=tuple(on.cpus))
    rated_model, *other_rates = (x for _, x in by_issue_rate(scope, cpus, (x.insn for x in chosen)))
    has_cpus = bool(rated_model.cpu_group.cpus)
    notes = [
        *taken,
        *rated_model.pipeline.notes,
        *(rated_model.pipeline.hook_notes if has_cpus else ()),
    ]
    if not on.cpus:
        notes.append(f"no CPU has all of {some(distinct)}")
    available = {term: _available(case, cpu_groups, notes) for term, case in case_of.items()}
    needs = {term: _needs(case) for term, case in case_of.items()}
    sequence = [*terms] * repeat
    alike = [part for cpu_group in cpu_groups for part in scheduled_alike(db, cpu_group)]
    links = {
        (before, after): _chained(case_of[before], case_of[after], alike, assumed, notes)
        for before, after in (dict.fromkeys(pairwise(sequence)) if chain else ())
    }
    latencies = [None, *map(links.get, pairwise(sequence))]
    run = [(needs[term], latency or 0) for term, latency in zip(sequence, latencies, strict=True)]
    issues = rated_model.pipeline.issuer.run(run)
    if any(other.pipeline.issuer.run(run) != issues for other in other_rates):
        names = some((each.cpu_group.cpus[0] for each in (rated_model, *other_rates)), 8)
        raise QueryError(f"the issue rate differs among {names}; choose one with --cpu")
    if not has_cpus:
        notes += _beyond_the_rate(model, issues)
    if issues[-1].cycle is None and model.source.compiler == "gcc":
        notes.append(NEVER_NOTE)
    rows, previous = [], 0
    for index, (term, issue) in enumerate(zip_longest(sequence, issues)):
        insn, outcome = case = case_of[term]
        cycle, causes, holds = issue or Issue(None, [], [])
        rows.append(
            IssueRow(
                index=index,
                name=insn.name,
                issue=cycle,
                stall=None if cycle is None else cycle - previous,
                cause=NEVER if cycle is None else cause_of(causes),
                units=units_in(causes),
                latency=latencies[index],
                source=model.source.name,
                cpus=on.cpus,
                models=on.models,
                alternative=insn.number,
                class_=case.class_name,
                when=outcome.condition and c_text(outcome.condition),
                via="fallback" if case.undescribed else None,
                where=case.units_where,
                holds=holds,
                available=available[term],
            )
        )
        previous = cycle or 0
    notes += [*caveats(scope, [model.source]), *unused_assumptions(assumed)]
    return Answer(IssueRow, rows, notes)


def _beyond_the_rate(model: TimingModel, issues: Sequence[Issue]) -> list[str]:
    """A note, if the simulation issued more in one cycle than the CPU can."""
    rate = model.pipeline.issue_width
    if rate is None or max(Counter(issue.cycle for issue in issues).values()) <= rate.width:
        return []
    cpu = model.cpu_group.cpus[0]
    return [Note(f"only units limit issue here; --cpu {cpu} issues {rate.width} a cycle", "hint")]


def _available(case: Scheduled, cpu_groups: Sequence[CpuGroup], notes: list[str]) -> bool | None:
    """Whether the CPUs have the instruction. Adds a note for a CPU that lacks it."""
    insn = case.insn
    if insn.match.kind != INSTRUCTION:
        return None
    split = [
        each
        for cpu_group in cpu_groups
        for each in by_availability(insn.model.db, cpu_group, insn.match.id)
    ]
    notes += [
        f"{insn.name} needs {some(needs)}, which {some(part.cpus)} lacks"
        for (available, needs), part in split
        if available is False and len(part.cpus) == 1
    ]
    verdicts = {availability.available for availability, _ in split}
    return verdicts.pop() if len(verdicts) == 1 else None


def _check_size(terms: int, repeat: int) -> None:
    if terms < 1 or repeat < 1:
        raise QueryError("there is nothing to simulate; give a term, and a --repeat of 1 or more")
    if terms * repeat > MAX_INSTRUCTIONS:
        raise QueryError(
            f"that is {terms * repeat:,} instructions, and the limit is {MAX_INSTRUCTIONS:,};"
            " lower --repeat"
        )


def _needs(case: Scheduled) -> Hashable:
    model = case.insn.model
    needs = model.pipeline.needs(case)
    if needs is None:
        advice = "; ingest the whole description" if model.source.partial else ""
        raise QueryError(f"{model.source.name} does not show the units of {label(case)}{advice}")
    return needs


def _chained(
    first: Scheduled,
    second: Scheduled,
    cpu_groups: Sequence[CpuGroup],
    assumed: Assumptions,
    notes: list[str],
) -> int | None:
    """The latency from ``first`` to ``second``, or None if no register links them."""
    link = f"{first.insn.name} to {second.insn.name}"
    by_cpu = [slowest(feeding_ways(_on(each, first), second, assumed)) for each in cpu_groups]
    if len({tuple(case.cost.latency for case in cases) for cases in by_cpu}) > 1:
        names = some((each.cpus[0] for each in cpu_groups), 8)
        raise QueryError(f"the latency from {link} differs among {names}; choose one with --cpu")
    cases = by_cpu[0]
    notes += filter(None, (case.cost.note for case in cases))
    notes += filter(None, map(_whose_operands, (first, second)))
    if not cases and first.insn.instruction:
        notes.append(f"no register leads from {link}, so the chain is broken there")
        return None
    if not cases or cases[-1].cost.latency is None:
        raise QueryError(f"the latency from {link} is unknown; leave out --chain")
    plain = cases[-1].cost
    notes += [
        f"took {when} as false; with --assume {shlex.quote(when)}, {link} takes {cost.latency},"
        f" not {plain.latency}"
        for condition, cost, *_ in cases
        if condition and (when := c_text(condition))
    ]
    if plain.via == "fallback":
        notes.append(f"the latency from {link} is the compiler's fallback")
    return plain.latency


def _on(cpu_group: CpuGroup, case: Scheduled) -> Scheduled:
    """The same insn and outcome, with the timing model of another group of CPUs."""
    insn = case.insn
    model = timing_model(insn.model.db, cpu_group, insn.match.kind)
    return case._replace(insn=insn._replace(model=model))


def _whose_operands(case: Scheduled) -> str | None:
    """A note that names the instruction whose operands are used for an LLVM class."""
    name, instruction = case.insn.name, case.insn.instruction
    if case.insn.match.kind == "reservation":
        return None
    if instruction is None:
        return f"{name} has no operands, so none is read late; name an instruction for that"
    return None if instruction.name == name else f"{name} has the operands of {instruction.name}"
