"""Names the line that is responsible for a change in an instruction's timing."""

from collections.abc import Iterator
from typing import NamedTuple

from mddb.catalog.instructions import instruction
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.diff.changes import compare, compare_one
from mddb.diff.instruction_facts import Twins, changed_settings
from mddb.diff.meaning import canonical
from mddb.diff.model_facts import advance_text, model_facts, reservation_fact, source_facts
from mddb.questions.listings.reservations import resources_text
from mddb.timing.gcc.model import solver
from mddb.timing.outcomes import Outcome, SchedClass, Timing, sched_class

Outcomes = tuple[Outcome, ...]
# A figure's name, with the def or use index that it is about.
Figure = tuple[str, int | None]


class Cause(NamedTuple):
    name: str | None
    where: str | None
    old_where: str | None = None


def cause_of(
    db: Reader,
    cpu_groups: tuple[CpuGroup, CpuGroup],
    twins: Twins,
    ends: tuple[Outcomes, Outcomes],
    figure: Figure,
) -> Cause:
    if cpu_groups[1].source.compiler == "gcc":
        candidates = _gcc_causes(db, cpu_groups, twins, ends)
    else:
        candidates = _llvm_causes(db, cpu_groups, twins, ends, figure)
    return next(candidates, Cause(twins.new.name, twins.new.fact.where, twins.old.fact.where))


def _gcc_causes(
    db: Reader, cpu_groups: tuple[CpuGroup, CpuGroup], twins: Twins, ends: tuple[Outcomes, Outcomes]
) -> Iterator[Cause]:
    """The likeliest first: an edit to a reservation, the insn or a default; else the new class."""
    sources = cpu_groups[0].source, cpu_groups[1].source
    before, after = ([o.sched_class for o in side if o.sched_class] for side in ends)
    old_where = before[0].where if before else None
    if sources[0] != sources[1]:
        for named in (*after, *before):
            if cause := _edited_reservation(db, sources, named.name):
                yield cause
        for change in changed_settings(db, sources, twins):
            yield Cause(change.field, change.where, change.old_where)
        if twins.old.fact.fields["operands"] != twins.new.fact.fields["operands"]:
            yield Cause("a change of operands", twins.new.fact.where, twins.old.fact.where)
        yield from _edited_defaults(db, cpu_groups, twins)
    gone = {named.name for named in before}
    for named in sorted(after, key=lambda named: named.name in gone):
        yield Cause(named.name, named.where, old_where)


def _edited_defaults(
    db: Reader, cpu_groups: tuple[CpuGroup, CpuGroup], twins: Twins
) -> Iterator[Cause]:
    edited = _changed_attributes(db, cpu_groups[0].source, cpu_groups[1].source)
    if edited and cpu_groups[1].model:
        alternative = instruction(db, twins.new.id).alternatives[twins.after.number]
        for step in solver(db, cpu_groups[1].source.id).trace(
            alternative.id, cpu_groups[1].model.name
        ):
            if step.origin == "default" and step.attribute in edited:
                yield edited[step.attribute]


@remembered
def _changed_attributes(db: Reader, old: Source, new: Source) -> dict[str, Cause]:
    return {
        change.subject: Cause(f"the default of {change.subject}", change.where, change.old_where)
        for change in compare(source_facts(db, old), source_facts(db, new))
        if change.kind == "attribute"
    }


@remembered
def _edited_reservation(db: Reader, sources: tuple[Source, Source], name: str) -> Cause | None:
    old, new = (_reservations(db, source).get(name) for source in sources)
    facts = old and reservation_fact(db, old), new and reservation_fact(db, new)
    for change in compare_one("reservation", name, *facts):
        if change.field != "units":
            return Cause(name, change.where, change.old_where)
    return None


@remembered
def _reservations(db: Reader, source: Source) -> dict[str, SchedClass]:
    return {row[1]: sched_class(db, row[0]) for row in db.rows("terms/classes", source=source.id)}


def _llvm_causes(
    db: Reader,
    cpu_groups: tuple[CpuGroup, CpuGroup],
    twins: Twins,
    ends: tuple[Outcomes, Outcomes],
    figure: Figure,
) -> Iterator[Cause]:
    """First whatever chose other classes, then the class whose numbers differ."""
    before, after = ends[0][-1], ends[1][-1]
    old, new = _override(db, before.override_id), _override(db, after.override_id)
    if new.name != old.name and (new.name or cpu_groups[0].source != cpu_groups[1].source):
        chosen = new if new.name else Cause(f"{old.name}, no longer", old.where)
        yield Cause(chosen.name, chosen.where, old.where or twins.old.fact.where)
    listed = [[side.fact.fields[key] for key in ("SchedRW", "itinerary")] for side in twins[:2]]
    if listed[0] != listed[1] and not new.name:
        return
    known = [list(_numbers(db, side, figure)) for side in ends]
    unchanged = {numbers for numbers, _ in known[0]}
    for numbers, cause in known[1]:
        if numbers not in unchanged:
            yield cause._replace(old_where=known[0][0][1].where if known[0] else None)
    if cpu_groups[0].source != cpu_groups[1].source:
        tests = [[canonical(outcome.condition) for outcome in side] for side in ends]
        if tests[0] != tests[1] and after.sched_class:
            yield Cause(after.sched_class.name, after.sched_class.where)
    if figure[0] == "throughput":
        yield from _edited_capacity(db, *cpu_groups)
    if new.name:
        yield new._replace(old_where=old.where)


@remembered
def _edited_capacity(db: Reader, old: CpuGroup, new: CpuGroup) -> list[Cause]:
    """Edits to resources, then to the issue width: they move throughput though no write changes."""
    changes = compare(model_facts(db, old), model_facts(db, new))
    return [
        Cause(change.subject, change.where, change.old_where)
        for change in changes
        if change.change == "changed" and (change.kind == "unit" or change.field == "IssueWidth")
    ]


@remembered
def _override(db: Reader, override_id: int | None) -> Cause:
    if override_id is None:
        return Cause(None, None)
    rows = db.rows("timing/override", id=override_id)
    return Cause(f"{rows[0][0]}<[{', '.join(row[2] or '' for row in rows)}]>", rows[0][1])


def _numbers(db: Reader, found: Outcomes, figure: Figure) -> Iterator[tuple[object, Cause]]:
    """Each class that has a say in the figure, with what it says."""
    name, position = figure
    for outcome in found:
        if outcome.timing:
            yield object(), Cause(outcome.timing.name, outcome.timing.where)
        elif outcome.schedule and name == "read":
            for at, read in outcome.schedule.reads.items():
                if read.advance and at == position:
                    numbers = read.name, advance_text(db, read.advance)
                    yield numbers, Cause(read.name, read.advance.where)
        elif outcome.schedule:
            writes = [w for at, w in outcome.schedule.writes.items() if position in (None, at)]
            slowest_first = sorted(writes, key=lambda write: -write.latency)
            for leaf in (leaf for write in slowest_first for leaf in write.leaves):
                yield (leaf.name, _says(db, leaf, name)), Cause(leaf.name, leaf.where)


@remembered
def _says(db: Reader, leaf: Timing, figure: str) -> object:
    if figure == "throughput":
        alone = Outcome(None, SchedClass(0, "", "write", None), leaf)
        return resources_text(db, alone), leaf.uops
    return leaf.uops if figure == "uops" else leaf.latency
