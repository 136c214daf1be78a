"""Finds the CPUs on which several terms all match, and chooses one outcome for each term.

An outcome is a class that an instruction can get, with its condition.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.cases import Assumptions
from mddb.conditions.text import c_text
from mddb.description.expr import Expr
from mddb.errors import QueryError
from mddb.names import best_known, some
from mddb.terms.resolve import Resolved
from mddb.terms.term import Found
from mddb.timing import sched_insns, timing_model
from mddb.timing.model import SchedInsn, Scheduled


class Together(NamedTuple):
    """A group of CPUs, and the matches of each term on that group.

    ``found`` has one dict for each term, from CPU group to matches. If the terms name classes and
    no CPU has them all, ``cpu_group`` is empty and each dict covers every group that has the class.
    """

    cpu_group: CpuGroup
    found: list[dict[CpuGroup, Found]]

    def insns(self, db: Reader, term: int, assumed: Assumptions) -> list[SchedInsn]:
        distinct = {
            (insn.match.id, insn.number, id(insn.outcomes), insn.operands): insn
            for cpu_group, found in self.found[term].items()
            for insn in sched_insns(db, cpu_group, found.matches, assumed)
        }
        return list(distinct.values())


def together(scope: Scope, resolved: Sequence[Resolved]) -> list[Together]:
    """The CPU groups on which all the terms match.

    If every term is the exact name of a class and no CPU of a source has them all, that source
    gives one result with an empty CPU group, unless ``--cpu`` was given.
    """
    found = []
    for source in resolved[0].found:
        each = [term.found.get(source, {}) for term in resolved]
        common = [group for group in each[0] if all(group in groups for groups in each)]
        found += [Together(group, [{group: groups[group]} for groups in each]) for group in common]
        if not common and not scope.cpus and all(map(_names_a_class, each)):
            found.append(Together(CpuGroup(source, None, ()), each))
    return found


def sources_of(met: Iterable[Together]) -> list[Source]:
    return list(dict.fromkeys(each.cpu_group.source for each in met))


def _names_a_class(cpu_groups: dict[CpuGroup, Found]) -> bool:
    return bool(cpu_groups) and all(
        found.step == "name" and found.matches[0].kind != INSTRUCTION
        for found in cpu_groups.values()
    )


_MOST_CPUS = 40


class ChosenOutcomes(NamedTuple):
    """One outcome for each term, and the CPUs on which those outcomes have the same timing."""

    cpu_groups: list[CpuGroup]
    chosen: list[Scheduled]
    notes: list[str]


def choose(
    scope: Scope, terms: Sequence[str], met: Sequence[Together], assumed: Assumptions
) -> ChosenOutcomes:
    """The first outcome of each term.

    Raises QueryError if no CPU has all the terms, or if the choice of CPU could change the timing.
    """
    if not met:
        among = f" among {some(scope.cpus)}" if scope.cpus else ""
        raise QueryError(f"no CPU{among} has all of {some(terms, 8)}")
    choices: dict[object, ChosenOutcomes] = {}
    for each in met:
        options = [
            _options(each.insns(scope.db, index, assumed), assumed) for index in range(len(terms))
        ]
        chosen = [cases[0] for cases in options]
        same: object = each.cpu_group.model
        if timing_model(scope.db, each.cpu_group).classes_are_shared:
            same = tuple((insn.match.identity, insn.number, outcome) for insn, outcome in chosen)
        choice = choices.setdefault((each.cpu_group.source, same), ChosenOutcomes([], chosen, []))
        choice.cpu_groups.append(each.cpu_group)
        for term, matched, cases in zip(terms, each.found, options, strict=True):
            choice.notes.extend(_how_it_was_read(term, matched.values(), cases))
        if len(choices) > 1:
            raise QueryError(_which_cpu(met))
    return next(iter(choices.values()))


def label(case: Scheduled) -> str:
    """The name of an insn, with the class and condition that identify this outcome."""
    insn, outcome = case
    alternative = "" if insn.number is None else f" #{insn.number}"
    details = [case.class_name or "no class"] if case.class_name != insn.name else []
    if insn.instruction and insn.instruction.name != insn.name:
        details.append(f"as in {insn.instruction.name}")
    if outcome.condition:
        details.append(f"if {c_text(outcome.condition)}")
    return insn.name + alternative + (f" ({' '.join(details)})" if details else "")


def _options(insns: Iterable[SchedInsn], assumed: Assumptions) -> list[Scheduled]:
    """The outcomes of the insns. If several have the same timing, only the first is kept."""
    options: dict[object, Scheduled] = {}
    for case in (case for insn in insns for case in insn.cases(assumed)):
        timing, schedule = case.outcome.timing, case.outcome.schedule
        options.setdefault((timing and timing.id, schedule and schedule.id), case)
    return list(options.values())


def _how_it_was_read(
    term: str, found: Iterable[Found], cases: Sequence[Scheduled]
) -> Iterator[str]:
    for each in found:
        if each.step != "name":
            yield f"'{term}' matched by {each.step}: {some(match.name for match in each.matches)}"
    first, *others = cases
    if not others:
        return
    ways = []
    if any(other.insn is not first.insn for other in others):
        ways.append("an exact name, or NAME#ALTERNATIVE")
    if first.outcome.condition:
        ways.append(f"--assume {shlex.quote(_denial(first.outcome.condition))}")
    yield (
        f"'{term}' has {len(cases)} timings; took {label(first)},"
        f" not {some(map(label, others), 3)}. For another, give {' or '.join(ways)}"
    )


def _denial(condition: Expr, holds: bool = True) -> str:
    """The ``--assume`` argument that contradicts the first test in a condition."""
    if condition.op == "match_test":
        test = " ".join((condition.name or condition.value or "").split())
        return f"!{test}" if holds else test
    return _denial(condition.args[0], holds != (condition.op == "not"))


def _which_cpu(met: Sequence[Together]) -> str:
    lists = []
    for source in sources_of(met):
        cpu_groups = [each.cpu_group for each in met if each.cpu_group.source == source]
        cpu_groups.sort(key=lambda cpu_group: -len(cpu_group.cpus))
        names = [_known_as(cpu_group) for cpu_group in cpu_groups if cpu_group.cpus]
        lists.append(f"\n  {source.name}: {some(names, _MOST_CPUS) or 'no CPU'}")
    how = "--cpu and --source" if len(lists) > 1 else "--cpu"
    return f"the terms run differently on several CPUs; choose one with {how}:{''.join(lists)}"


def _known_as(cpu_group: CpuGroup) -> str:
    cpus = cpu_group.cpus
    name = best_known(cpus, [cpu_group.model.name] if cpu_group.model else [])
    return f"{name} (+{len(cpus) - 1} alike)" if len(cpus) > 1 else name
