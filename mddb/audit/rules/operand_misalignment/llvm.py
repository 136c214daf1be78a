"""Checks each list of an LLVM source against the operands, and makes a finding of each list."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from mddb.audit.finding import Finding, folded, see, split_where
from mddb.audit.rules.operand_misalignment.cycles import cycle_slips
from mddb.audit.rules.operand_misalignment.operands import Group, Misalignment, assignments
from mddb.audit.rules.operand_misalignment.reads import ReadChecks
from mddb.audit.rules.operand_misalignment.writes import WriteChecks
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import some
from mddb.timing.llvm.declarations import classes, overrides


class _Case(NamedTuple):
    """`where` is the place of the list, unless it is the instruction's own."""

    slip: Misalignment
    group: Group
    model: int
    origin: object
    where: str | None


def check(db: Reader, source: Source) -> Iterator[Finding]:
    by_list = defaultdict(list)
    for case in _cases(db, source):
        by_list[case.slip.kind, case.origin].append(case)
    habits = defaultdict(list)
    for (kind, _), cases in by_list.items():
        cases.sort(key=lambda case: (case.slip.severity == "note", case.group.members[0].name))
        slip, group, model, _, where = cases[0]
        if where:
            scope = f"on {models(db, source.id)[model].name}"
        else:
            scope = f"in {PurePosixPath(split_where(group.members[0].where)[0]).name}"
        habits[kind, scope, slip.severity].append(_finding(cases, scope))
    for (kind, scope, severity), findings in habits.items():
        findings.sort(key=lambda finding: (split_where(finding.where), finding.subject))
        yield from folded(findings, f"{kind} {scope} ({severity}s)", "lists")


def _cases(db: Reader, source: Source) -> Iterator[_Case]:
    lists, itineraries = assignments(db, source.id)
    known, written = models(db, source.id), overrides(db, source.id)
    writes = WriteChecks(lists, classes(db, source.id), known)
    reads = ReadChecks(lists, classes(db, source.id))
    for each in lists:
        for slip in filter(None, (writes.slip(each), reads.slip(each))):
            if known[each.model].uses_itineraries:
                text = f"{slip.text} Only llvm-mca is misled: the compiler uses the itineraries."
                slip = Misalignment(slip.kind, "note", text)
            where = written[each.override].where if each.override else None
            origin = (each.model, where) if where else each.origin
            yield _Case(slip, each.group, each.model, origin, where)
    for entry in itineraries:
        for group, slip in cycle_slips(entry):
            yield _Case(slip, group, entry.model, (entry.sched_class, entry.where), entry.where)


def _finding(cases: list[_Case], scope: str) -> Finding:
    slip, group, _, _, where = cases[0]
    members = {each.name: each for case in cases for each in case.group.members}
    example = group.members[0]
    others = [name for name in members if name != example.name]
    return Finding(
        f"{example.name} {scope}: {slip.kind}",
        f"For {example.name}{f' (like {some(others, 3)})' if others else ''}, {slip.text}",
        where or example.where,
        {case.model for case in cases},
        see(members.values()),
        slip.severity,
    )
