"""Finds the instructions whose timing differs between two models, and the line responsible.

`Twins` are the old and new versions of one instruction alternative. A `Figure` is one property of a
timing, such as its latency.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mddb.catalog.entities import load
from mddb.catalog.instructions import RegOperand, reg_operands
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import Override, SchedClass, Timing
from mddb.diff.changes import (
    Change,
    Renames,
    Spelled,
    Value,
    canonical,
    class_name,
    compare,
    compare_one,
    differs,
    first_match,
    renamed,
    stable,
)
from mddb.diff.instruction_facts import Twins, changed_settings
from mddb.diff.model_facts import (
    CLASS,
    OPERAND_CYCLES,
    RULES,
    UNITS,
    Compared,
    class_names,
    classes_by_name,
    classes_of,
    facts_of_model,
    figures_of,
    producer_classes,
    reservation_fact,
    source_facts,
    spelled_units,
)
from mddb.relations import group_by
from mddb.timing.dependence import dependence, feeding
from mddb.timing.gcc.model import solver
from mddb.timing.model import LATENCY, Figure, SchedInsn, Through, TimingModel
from mddb.timing.outcomes import Outcome, outcomes

# One alternative on the old model and on the new.
_Insns = tuple[SchedInsn, SchedInsn]


class Cause(NamedTuple):
    """The definition responsible for a change, and its line in the new and the old source."""

    name: str | None
    where: Place | None
    old_where: Place | None = None


def cause_of(db: Reader, insns: _Insns, twins: Twins, figure: Figure, renames: Renames) -> Cause:
    """The line responsible for a changed figure. ``insns`` are the twins on the two models."""
    if insns[1].model.producer_kind == "reservation":
        candidates = _gcc_causes(db, insns, twins, figure, renames)
    else:
        candidates = _llvm_causes(db, insns, twins, figure, renames)
    return next(candidates, Cause(twins.new.name, twins.new.place, twins.old.place))


def _gcc_causes(
    db: Reader, insns: _Insns, twins: Twins, figure: Figure, renames: Renames
) -> Iterator[Cause]:
    """The possible causes of a change in GCC, most likely first.

    First come edits: to a reservation's latency or units, the insn's attributes, a reservation's
    condition, the operands, or an attribute's default. Last come the reservations that the insn has
    in the new source.
    """
    sources = insns[0].model.source, insns[1].model.source
    before, after = ([o.sched_class for o in insn.outcomes if o.sched_class] for insn in insns)
    names = (class_name(named.name) for named in before)
    # A map from new name to old name, for the insn's reservations in the old source.
    old_names = {renames.get(name, name).text: name.text for name in names}
    if sources[0] != sources[1] and _is_one_model(insns):
        classes = *after, *before
        edits = [
            _edits(db, sources, old_names.get(name, name), name, renames)
            for name in (*(named.name for named in after), *old_names)
        ]
        if old_names.keys() == {named.name for named in after}:
            field = UNITS.name if figure == UNITS else "latency"
            yield from (by_field[field] for by_field in edits if field in by_field)
        settings = changed_settings(twins)
        tested = {name for named in classes for name in _tested_attributes(db, named.id)}
        yield from (_named_by_field(change) for name, change in settings.items() if name in tested)
        yield from (by_field["condition"] for by_field in edits if "condition" in by_field)
        yield from map(_named_by_field, settings.values())
        if twins.old.operands != twins.new.operands:
            yield Cause("a change of operands", twins.new.place, twins.old.place)
        edited, model = _edited_defaults(db, *sources), insns[1].model.cpu_group.model
        if edited and model:
            for step in solver(db, sources[1].id).trace(twins.after.id, model.name):
                if step.origin == "default" and step.attribute in edited:
                    yield edited[step.attribute]
    for named in sorted(after, key=lambda named: named.name in old_names):
        yield Cause(named.name, named.place, before[0].place if before else None)


def _is_one_model(insns: _Insns) -> bool:
    """Whether the two models have the same name, or each is the only model of its source."""
    old, new = (insn.model.cpu_group for insn in insns)
    names = {group.model and group.model.name for group in (old, new)}
    return len(names) == 1 or old.source.cpu_count == new.source.cpu_count == 1


def _named_by_field(change: Change) -> Cause:
    return Cause(change.field, change.where, change.old_where)


@remembered
def _tested_attributes(db: Reader, class_id: int) -> list[str]:
    return db.column("diff/tested_attributes", id=class_id)


@remembered
def _edited_defaults(db: Reader, old: Source, new: Source) -> dict[str, Cause]:
    return {
        change.subject: Cause(f"the default of {change.subject}", change.where, change.old_where)
        for change in compare(source_facts(db, old), source_facts(db, new))
        if change.kind == "attribute"
    }


@remembered
def _edits(
    db: Reader, sources: tuple[Source, Source], was: str, name: str, renames: Renames
) -> dict[str | None, Cause]:
    """The edits to one reservation, by field. Addition or removal counts as a "condition" edit."""
    old, new = classes_by_name(db, sources[0]).get(was), classes_by_name(db, sources[1]).get(name)
    facts = (
        old and reservation_fact(db, sources[0], old),
        new and reservation_fact(db, sources[1], new),
    )
    return {
        change.field if change.change == "changed" else "condition": _named_by_subject(change)
        for change in compare_one("reservation", name, *facts, renames)
    }


def _llvm_causes(
    db: Reader, insns: _Insns, twins: Twins, figure: Figure, renames: Renames
) -> Iterator[Cause]:
    """The possible causes of a change in LLVM, most likely first.

    They are a changed InstRW or ItinRW, a class's changed numbers, a changed variant, and changed
    resources or read advances.
    """
    before, after = (insn.outcomes[-1] for insn in insns)
    revised = insns[0].model.source != insns[1].model.source
    (old, old_list), (new, new_list) = (_override(db, o.override_id) for o in (before, after))
    if renamed(old_list, renames) != new_list and (new.name or revised):
        chosen = new if new.name else Cause(f"{old.name}, no longer", old.where)
        yield Cause(chosen.name, chosen.where, old.where or twins.old.place)
    listed = [
        tuple(map(class_name, (*s.sched_classes, s.itinerary))) for s in (twins.old, twins.new)
    ]
    if renamed(listed[0], renames) != listed[1] and not new.name:
        return
    contributions = [list(_numbers(insn, figure)) for insn in insns]
    unchanged = [renamed(numbers, renames) for numbers, _ in contributions[0]]
    for numbers, cause in contributions[1]:
        if numbers not in unchanged:
            yield cause._replace(
                old_where=contributions[0][0][1].where if contributions[0] else None
            )
    tests = [[canonical(outcome.condition) for outcome in insn.outcomes] for insn in insns]
    if revised and tests[0] != tests[1] and after.sched_class:
        yield Cause(after.sched_class.name, after.sched_class.place)
    groups = insns[0].model.cpu_group, insns[1].model.cpu_group
    if figure.name == "throughput":
        yield from _edited_capacity(db, *groups, renames)
    if figure.name == "pair":
        yield from _edited_advances(db, insns, renames)
    if new.name:
        yield new._replace(old_where=old.where)


@remembered
def _model_edits(db: Reader, old: CpuGroup, new: CpuGroup, renames: Renames) -> list[Change]:
    changes = compare(facts_of_model(db, old), facts_of_model(db, new), renames)
    return [c for c in changes if c.change == "changed" and c.field != "name"]


def _edited_capacity(db: Reader, old: CpuGroup, new: CpuGroup, renames: Renames) -> Iterator[Cause]:
    """The edits to resources and to the issue width, which can change a write's throughput."""
    edits = _model_edits(db, old, new, renames)
    yield from (_named_by_subject(change) for change in edits if change.kind == "unit")
    yield from (_named_by_field(change) for change in edits if change.field == "IssueWidth")


def _edited_advances(db: Reader, insns: _Insns, renames: Renames) -> Iterator[Cause]:
    """The edits to the insn's own reads, and to the reads that forward from one of its writes."""
    reads = set()
    for insn in insns:
        for schedule in filter(None, (outcome.schedule for outcome in insn.outcomes)):
            reads |= {read.name for read in schedule.reads.values()}
            for leaf in schedule.leaves:
                reads |= {
                    load(db, SchedClass, key).name
                    for key in insn.model.bypasses(leaf.class_id or 0)
                }
    edits = _model_edits(db, insns[0].model.cpu_group, insns[1].model.cpu_group, renames)
    return (
        _named_by_subject(change)
        for change in edits
        if change.kind == "read" and change.subject in reads
    )


@remembered
def _override(db: Reader, override_id: int | None) -> tuple[Cause, object]:
    """The `Cause` for an InstRW or ItinRW, and a key for comparing its writes and reads."""
    if override_id is None:
        return Cause(None, None), None
    override = load(db, Override, override_id)
    name = stable(f"{override.kind}<[{', '.join(override.classes)}]>")
    return Cause(name, override.place), (override.kind, *map(class_name, override.classes))


def _numbers(insn: SchedInsn, figure: Figure) -> Iterator[tuple[object, Cause]]:
    """For each class that affects the figure, a key for comparing its numbers, and its `Cause`."""
    for outcome in insn.outcomes:
        if outcome.timing:
            yield object(), Cause(outcome.timing.sched_class, outcome.timing.place)
        elif outcome.schedule and figure.name == "read":
            read = outcome.schedule.reads.get(figure.position or 0)
            if read and read.advance:
                cycles = figures_of(insn._replace(outcomes=(outcome,)))[figure].meaning
                yield (class_name(read.name), cycles), Cause(read.name, read.advance.place)
        elif outcome.schedule:
            writes = [
                w for at, w in outcome.schedule.writes.items() if figure.position in (None, at)
            ]
            for write in sorted(writes, key=lambda write: -write.latency):
                for leaf in write.leaves:
                    yield _contribution(insn, leaf, figure), Cause(leaf.sched_class, leaf.place)


def _contribution(insn: SchedInsn, leaf: Timing, figure: Figure) -> object:
    """A key for the numbers of a resolved write that affect ``figure``."""
    name = class_name(leaf.sched_class)
    if figure.name == "uops":
        return name, leaf.uops
    if figure.name in ("throughput", "units"):
        units = spelled_units(insn.model.pipeline.usage(Outcome(timing=leaf)))
        return name, units.meaning, figure != UNITS and leaf.uops
    if figure.name == "groups":
        return name, leaf.begin_group, leaf.end_group
    return name, leaf.latency


def _named_by_subject(change: Change) -> Cause:
    return Cause(change.subject, change.where, change.old_where)


# A list of `Twins` that all have the same figures on any given model; see `by_signature`.
Group = Sequence[Twins]


class ComparedModels(NamedTuple):
    """The two models being compared. ``same_core`` is true if both describe the same core."""

    old: TimingModel
    new: TimingModel
    same_core: bool
    renames: Renames


class ChangedFigure(NamedTuple):
    """A figure whose value differs. ``field`` is its name in the diff."""

    figure: Figure
    field: str
    old: Value
    new: Value


class Batch(NamedTuple):
    """Groups of twins that need comparing only once, because they have equal figures.

    ``old`` and ``new`` are the first group's outcomes on the two models.
    """

    groups: list[Group]
    old: tuple[Outcome, ...]
    new: tuple[Outcome, ...]


def by_signature(twins: Sequence[Twins]) -> list[list[Twins]]:
    """The twins, in groups whose members have the same figures on every model.

    A signature is an id shared by the alternatives that have the same outcomes on every model.
    """

    def key(each: Twins) -> Hashable:
        signatures = each.before.signature_id, each.after.signature_id
        return signatures, _timing_key(each.old), _timing_key(each.new)

    return list(group_by(twins, key).values())


def _timing_key(insn: Instruction, has_cases: bool = True) -> object:
    """A key for everything besides the signature that an instruction's timing depends on."""
    result = insn.itinerary and insn.operands[:1]
    return has_cases and insn.condition, insn.transient, insn.may_load, result


def batches(db: Reader, pair: tuple[CpuGroup, CpuGroup], groups: Sequence[Group]) -> list[Batch]:
    """The groups, batched by equal outcomes on the two models so that each is compared once."""
    models = [side.model.id if side.model else None for side in pair]
    stored: list[dict[int | None, list[object]]] = [defaultdict(list), defaultdict(list)]
    for by_id, side, model in zip(stored, pair, models, strict=True):
        for row in db.rows("diff/outcomes", source=side.source.id, model=model):
            by_id[row[0]].append(row[1:])
    by_key: dict[object, Batch] = {}
    for group in groups:
        old, new, before, after = group[0]
        was, now = stored[0][before.signature_id], stored[1][after.signature_id]
        key = *was, _timing_key(old, len(was) > 1), *now, _timing_key(new, len(now) > 1)
        if key not in by_key:
            first = outcomes(db, before.signature_id, models[0])
            by_key[key] = Batch([], first, outcomes(db, after.signature_id, models[1]))
        by_key[key].groups.append(group)
    return list(by_key.values())


def instructions_by_class(alike: Sequence[Batch], renames: Renames) -> dict[str, set[int]]:
    """A map from class name to the ids of the instructions that have that class on both sides."""
    users: dict[str, set[int]] = defaultdict(set)
    for batch in alike:
        old, new = ({n for o in side for n in class_names(o)} for side in (batch.old, batch.new))
        ids = {twins.new.id for group in batch.groups for twins in group}
        for name in new & {renames.get(name, name) for name in old}:
            users[name.text] |= ids
    return users


def changed_timings(db: Reader, models: ComparedModels, alike: Sequence[Batch]) -> Iterator[Change]:
    """A change for each figure of each instruction that differs between two models."""
    for batch in alike:
        insns = _insns(models, batch.groups[0][0])
        old, new = map(figures_of, insns)
        differing = [f for f in {**new, **old} if differs(old[f], new[f], models.renames)]
        if not differing:
            continue
        shown = _worth_showing(differing, old, new, models.same_core)
        described = UNITS in old and UNITS in new
        # Skip the pair latencies of a GCC insn that keeps its reservation. A changed bypass then
        # has a row of its own.
        compare_pairs = described and (CLASS in differing or not models.new.classes_are_shared)
        forwarded = list(_changed_forwarding(*insns, models.renames)) if compare_pairs else []
        classes = (old[CLASS].text, new[CLASS].text) if CLASS in differing else (None, None)
        by_operands: dict[object, list[ChangedFigure]] = {}
        for group in batch.groups:
            if group is not batch.groups[0]:
                insns = _insns(models, group[0])
            for twins in group:
                operands = reg_operands(db, twins.old.id), reg_operands(db, twins.new.id)
                if operands not in by_operands:
                    twin_insns = _insns(models, twins)
                    changed = list(_with_field_names(shown, old, new, twin_insns[1]))
                    changed += (
                        _changed_self_latencies(*twin_insns, old, new) if compare_pairs else ()
                    )
                    changed.sort(key=lambda it: it.figure.name not in ("latency", "pair", "units"))
                    changed += forwarded
                    if not changed and models.same_core and CLASS in differing:
                        changed = [ChangedFigure(CLASS, CLASS.name, *classes)]
                    by_operands[operands] = changed
                for each in by_operands[operands]:
                    yield _change(db, insns, twins, each, classes, models.renames)


def _insns(models: ComparedModels, twins: Twins) -> _Insns:
    (old,) = models.old.insns(Match(twins.old.id, "", INSTRUCTION, (twins.before.number,)))
    (new,) = models.new.insns(Match(twins.new.id, "", INSTRUCTION, (twins.after.number,)))
    return old, new


def _worth_showing(
    differing: list[Figure], old: Compared, new: Compared, same_core: bool
) -> list[Figure]:
    """The differing figures that get a row. Figures that only repeat the latency are left out."""
    shown = [f for f in differing if f not in (CLASS, RULES) and (same_core or f != UNITS)]
    if UNITS not in old or UNITS not in new:
        # If one side does not model the instruction, report only the latency.
        return [figure for figure in shown if figure == LATENCY]
    if (OPERAND_CYCLES in old) != (OPERAND_CYCLES in new):
        return [figure for figure in shown if figure in old and figure in new]
    latencies = old[LATENCY], new[LATENCY]
    return [f for f in shown if f.name != "write" or (old[f], new[f]) != latencies]


def _with_field_names(
    figures: list[Figure], old: Compared, new: Compared, insn: SchedInsn
) -> Iterator[ChangedFigure]:
    """The changed figures with their field names, except figures for operands the insn lacks."""
    for figure in figures:
        field = figure.name
        if figure.position is not None:
            defs, uses = insn.operands
            side, what = (defs, "latency of") if figure.name == "write" else (uses, "advance of")
            if figure.position >= len(side):
                continue
            field = f"{what} {side[figure.position].name}"
        yield ChangedFigure(figure, field, old[figure].text, new[figure].text)


def _change(
    db: Reader,
    insns: _Insns,
    twins: Twins,
    changed: ChangedFigure,
    classes: tuple[Value, Value],
    renames: Renames,
) -> Change:
    cause = cause_of(db, insns, twins, changed.figure, renames)
    return Change(
        "changed",
        "instruction",
        twins.new.name,
        changed.field,
        changed.old,
        changed.new,
        where=cause.where,
        old_where=cause.old_where,
        cause=cause.name,
        alternative=twins.after.number if insns[1].alternative else None,
        subject_where=twins.new.place,
        timing=changed.figure != CLASS,
        old_class=classes[0],
        new_class=classes[1],
    )


def _changed_forwarding(
    old: SchedInsn, new: SchedInsn, renames: Renames
) -> Iterator[ChangedFigure]:
    """The changed latencies between an insn and each class that a forwarding rule links it to."""
    before, after = (_classes(insn.model.db, insn.model, renames) for insn in (old, new))
    changed: dict[tuple[str, int, Value, Value], list[str]] = defaultdict(list)
    for direction, position, name in dict.fromkeys(
        [*_partners(new, renames), *_partners(old, renames)]
    ):
        if name in before and name in after:
            through = Through(RegOperand(None, None, position))
            was, now = (
                _pair_latency(insn, other, through)
                if direction == "into"
                else _pair_latency(other, insn, through)
                for insn, match in ((old, before[name]), (new, after[name]))
                for other in islice(insn.model.insns(match), 1)
            )
            if was.meaning != now.meaning:
                changed[direction, position, was.text, now.text].append(name)
    for (direction, position, *values), others in changed.items():
        of = f" of def {position}" if position else ""
        yield ChangedFigure(
            Figure("pair", position), f"latency{of} {direction} {', '.join(others)}", *values
        )


def _partners(insn: SchedInsn, renames: Renames) -> Iterator[tuple[str, int, str]]:
    """An insn's forwarding rules, each as ("into" or "from", def index, the other class's name).

    "into" means that the insn is the producer, and "from" that it is the consumer. Only GCC has
    "from" rules. For LLVM, the insn's read advances are compared as figures instead.
    """
    model = insn.model
    for outcome in insn.outcomes:
        for position, producer in producer_classes(outcome).items():
            for consumer in model.bypasses(producer):
                yield "into", position, _new_name(load(model.db, SchedClass, consumer), renames)
        if model.classes_are_shared and outcome.sched_class:
            for name in _producers(model.db, model, outcome.sched_class.id, renames):
                yield "from", 0, name


@remembered
def _producers(db: Reader, model: TimingModel, consumer: int, renames: Renames) -> list[str]:
    """The names of the classes that have a bypass into a consumer."""
    classes = _classes(db, model, renames).items()
    return [name for name, match in classes if consumer in model.bypasses(match.id)]


def _changed_self_latencies(
    old: SchedInsn, new: SchedInsn, before: Compared, after: Compared
) -> Iterator[ChangedFigure]:
    """The changed latencies from an insn to a dependent copy of itself.

    A change is left out if its old and new values just repeat the insn's own latencies.
    """
    changed: dict[tuple[Value, Value], list[str]] = defaultdict(list)
    earlier = {through.used.name: through for through in feeding(old, old)}
    for through in feeding(new, new):
        if (name := through.used.name) in earlier:
            was, now = _pair_latency(old, old, earlier[name]), _pair_latency(new, new, through)
            if was.meaning != now.meaning:
                changed[was.text, now.text].append(name or "")
    plain = [str(side[LATENCY].text).replace(" (fallback)", "") for side in (before, after)]
    for values, uses in changed.items():
        if list(map(str, values)) != plain:
            field = f"latency into its {', '.join(uses)}" if any(uses) else "latency into itself"
            yield ChangedFigure(Figure("pair", 0), field, *values)


def _pair_latency(producer: SchedInsn, consumer: SchedInsn, through: Through) -> Spelled:
    found = dependence(producer, consumer, through, declared=True)
    return first_match([(each.condition, each.cost.latency) for each in found])


@remembered
def _classes(db: Reader, model: TimingModel, renames: Renames) -> dict[str, Match]:
    """The model's classes, keyed by their new names. tblgen's anonymous classes are left out."""
    classes = classes_of(db, model.source, model.model_id).values()
    named = (each for each in classes if stable(each.name) == each.name)
    return {_new_name(each, renames): Match(each.id, each.name, each.kind) for each in named}


def _new_name(named: SchedClass, renames: Renames) -> str:
    name = class_name(named.name)
    return renames.get(name, name).text
