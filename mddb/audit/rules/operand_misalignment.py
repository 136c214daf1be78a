"""A write, a read or an operand cycle lands on the wrong operand, or on none.

LLVM deals a list's writes to the register defs in order, and its reads to the register uses. An
itinerary's operand cycles go to the operand slots, immediates included. Nothing checks the order,
so a list that was written for other operands silently gives each of them another's latency.

These are warnings:

- a load whose base update gets a longer latency than the loaded value, or gets the only write;
- two writes in the opposite order to the instruction's own `SchedRW` or to many other lists, or
  a write that is named for an address beside a base update that gets another;
- a def with no write, where the default latency is less than half that of the def before it;
- a result with latency 0, while a slower write lands on no def;
- a read advance on an address register that is elsewhere on values, or the reverse; on another
  use than in the instruction's own `SchedRW`; or past the last use while no use has an advance.

Weaker signs of the same slips are notes. So are all findings on operand cycles, lists that line up
only for llvm-mca, which counts immediates as uses, and the lists of a model that has itineraries
too, since the compiler prefers those. Exempt are reads with no advance, implicit defs with no
write, and a read that fits another of the instructions that share the list. More than six lists
with one kind of slip, in one model or file, are one finding.

In GCC, a `type` list goes to the alternatives in order. An alternative whose type says load, but
which can only write memory, is a warning, and so is the reverse.

Faulty, for a load with `(outs GPR:$next, GPR:$value)`, where `$next` is the updated base:

    def : InstRW<[WriteLoad, WriteAddress], (instrs LDWpost)>;

Fine:

    def : InstRW<[WriteAddress, WriteLoad], (instrs LDWpost)>;
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from mddb.audit.analysis.folding import folded
from mddb.audit.analysis.llvm_dealt import Form, Slip, deal
from mddb.audit.analysis.llvm_listings import classes, overrides
from mddb.audit.analysis.misaligned_cycles import cycle_slips
from mddb.audit.analysis.misaligned_reads import ReadChecks
from mddb.audit.analysis.misaligned_types import misaligned_types
from mddb.audit.analysis.misaligned_writes import WriteChecks
from mddb.audit.finding import Finding
from mddb.audit.run import split_where
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import some

SEVERITY = "warning"
COMPILERS = ("gcc", "llvm")
ON_PARTIAL = False


class _Case(NamedTuple):
    """`where` is the place of the list, unless it is the instruction's own."""

    slip: Slip
    form: Form
    model: int
    origin: object
    where: str | None


def check(db: Reader, source: Source) -> Iterator[Finding]:
    return misaligned_types(db, source.id) if source.compiler == "gcc" else _lists(db, source)


def _lists(db: Reader, source: Source) -> Iterator[Finding]:
    by_list = defaultdict(list)
    for case in _cases(db, source):
        by_list[case.slip.kind, case.origin].append(case)
    habits = defaultdict(list)
    for (kind, _), cases in by_list.items():
        cases.sort(key=lambda case: (case.slip.severity == "note", case.form.members[0].name))
        slip, form, model, _, where = cases[0]
        if where:
            scope = f"on {models(db, source.id)[model].name}"
        else:
            scope = f"in {PurePosixPath(split_where(form.members[0].where)[0]).name}"
        habits[kind, scope, slip.severity].append(_finding(cases, scope))
    for (kind, scope, severity), findings in habits.items():
        findings.sort(key=lambda finding: (split_where(finding.where), finding.subject))
        yield from folded(findings, f"{kind} {scope} ({severity}s)", "lists")


def _cases(db: Reader, source: Source) -> Iterator[_Case]:
    dealt, itineraries = deal(db, source.id)
    known, written = models(db, source.id), overrides(db, source.id)
    writes = WriteChecks(dealt, classes(db, source.id), known)
    reads = ReadChecks(dealt, classes(db, source.id))
    for each in dealt:
        for slip in filter(None, (writes.slip(each), reads.slip(each))):
            if known[each.model].uses_itineraries:
                text = f"{slip.text} Only llvm-mca is misled: the compiler uses the itineraries."
                slip = Slip(slip.kind, "note", text)
            where = written[each.override].where if each.override else None
            origin = (each.model, where) if where else each.origin
            yield _Case(slip, each.form, each.model, origin, where)
    for entry in itineraries:
        for form, slip in cycle_slips(entry):
            yield _Case(slip, form, entry.model, (entry.sched_class, entry.where), entry.where)


def _finding(cases: list[_Case], scope: str) -> Finding:
    slip, form, _, _, where = cases[0]
    members = {each.name: each for case in cases for each in case.form.members}
    example = form.members[0]
    others = [name for name in members if name != example.name]
    return Finding(
        f"{example.name} {scope}: {slip.kind}",
        f"For {example.name}{f' (like {some(others, 3)})' if others else ''}, {slip.text}",
        where or example.where,
        {case.model for case in cases},
        [each.related for each in members.values()],
        slip.severity,
    )
