"""The instructions whose timing differs between two models, each with the line responsible."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.instructions import reg_operands
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.diff.causes import cause_of
from mddb.diff.changes import Change
from mddb.diff.figures import CLASS, OPERAND_CYCLES, RULES, UNITS, Compared, Moved, figures_of
from mddb.diff.instruction_facts import Twins
from mddb.diff.pairs import into_classes, into_itself
from mddb.timing.model import LATENCY, Figure, SchedInsn, TimingModel


class Models(NamedTuple):
    """Unless they are ``alike``, they are for two cores, whose units and classes always differ."""

    old: TimingModel
    new: TimingModel
    alike: bool


def by_signature(twins: Sequence[Twins]) -> list[list[Twins]]:
    """Groups whose members have the same figures on any model."""
    groups = defaultdict(list)
    for each in twins:
        signatures = each.before.signature_id, each.after.signature_id
        groups[signatures, each.old.timing_key, each.new.timing_key].append(each)
    return list(groups.values())


def changed_timings(
    db: Reader, models: Models, groups: Sequence[Sequence[Twins]]
) -> Iterator[Change]:
    for group in groups:
        insns = _insns(models, group[0])
        old, new = map(figures_of, insns)
        differing = [f for f in {**new, **old} if old[f].meaning != new[f].meaning]
        if not differing:
            continue
        shown = _worth_showing(differing, old, new, models.alike)
        described = UNITS in old and UNITS in new
        forwarded = list(into_classes(*insns)) if described else []
        by_operands: dict[object, list[Moved]] = {}
        for twins in group:
            operands = reg_operands(db, twins.old.id), reg_operands(db, twins.new.id)
            if operands not in by_operands:
                own = _insns(models, twins)
                moved = list(_named(shown, old, new, own[1]))
                moved += into_itself(*own, old, new) if described else ()
                moved.sort(key=lambda each: each.figure.name not in ("latency", "pair", "units"))
                moved += forwarded
                if not moved and models.alike and CLASS in differing:
                    moved = [Moved(CLASS, CLASS.name, old[CLASS].text, new[CLASS].text)]
                by_operands[operands] = moved
            for each in by_operands[operands]:
                yield _change(db, insns, twins, each)


def _insns(models: Models, twins: Twins) -> tuple[SchedInsn, SchedInsn]:
    (old,) = models.old.insns(Match(twins.old.id, "", INSTRUCTION, (twins.before.number,)))
    (new,) = models.new.insns(Match(twins.new.id, "", INSTRUCTION, (twins.after.number,)))
    return old, new


def _worth_showing(
    differing: list[Figure], old: Compared, new: Compared, alike: bool
) -> list[Figure]:
    found = [f for f in differing if f not in (CLASS, RULES) and (alike or f != UNITS)]
    if UNITS not in old or UNITS not in new:
        # Where one side has no model of the instruction, its latency says it all.
        return [figure for figure in found if figure == LATENCY]
    if (OPERAND_CYCLES in old) != (OPERAND_CYCLES in new):
        return [figure for figure in found if figure in old and figure in new]
    whole = old[LATENCY], new[LATENCY]
    return [f for f in found if f.name != "write" or (old[f], new[f]) != whole]


def _named(figures: list[Figure], old: Compared, new: Compared, insn: SchedInsn) -> Iterator[Moved]:
    """A write or read that no operand has is left out."""
    for figure in figures:
        field = figure.name
        if figure.position is not None:
            defs, uses = insn.operands
            side, what = (defs, "latency of") if figure.name == "write" else (uses, "advance of")
            if figure.position >= len(side):
                continue
            field = f"{what} {side[figure.position].name}"
        yield Moved(figure, field, old[figure].text, new[figure].text)


def _change(db: Reader, insns: tuple[SchedInsn, SchedInsn], twins: Twins, moved: Moved) -> Change:
    cause = cause_of(db, insns, twins, moved.figure)
    return Change(
        "changed",
        "instruction",
        twins.new.name,
        moved.field,
        moved.old,
        moved.new,
        where=cause.where,
        old_where=cause.old_where,
        cause=cause.name,
        alternative=twins.after.number if insns[1].alternative else None,
        subject_where=twins.new.fact.where,
    )
