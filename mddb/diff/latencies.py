"""The instructions whose timing differs between two models, each with the line responsible."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from mddb.catalog.instructions import instruction, reg_operands
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.diff.causes import Figure, cause_of
from mddb.diff.changes import Change, Spelled, Value
from mddb.diff.instruction_facts import Twins
from mddb.diff.meaning import first_match
from mddb.diff.model_facts import advance_text
from mddb.timing import timing_model
from mddb.timing.llvm.itinerary_data import entry_of
from mddb.timing.model import SchedInsn, Scheduled
from mddb.timing.outcomes import Outcome, outcomes

_Timing = dict[Figure, Spelled]


def by_signature(db: Reader, twins: Sequence[Twins]) -> list[list[Twins]]:
    """Groups whose members must change alike on any model."""
    groups = defaultdict(list)
    for each in twins:
        defaults = (instruction(db, side.id)[3:5] for side in (each.old, each.new))
        groups[each.before.signature_id, each.after.signature_id, *defaults].append(each)
    return list(groups.values())


def changed_timings(
    db: Reader, cpu_groups: tuple[CpuGroup, CpuGroup], groups: Sequence[Sequence[Twins]]
) -> Iterator[Change]:
    old_model, new_model = (
        cpu_group.model.id if cpu_group.model else None for cpu_group in cpu_groups
    )
    for group in groups:
        first = group[0]
        before = outcomes(db, first.before.signature_id, old_model)
        after = outcomes(db, first.after.signature_id, new_model)
        old = _timing(db, cpu_groups[0], first.old.id, before)
        new = _timing(db, cpu_groups[1], first.new.id, after)
        for figure in _differing(old, new):
            was, now = (side.get(figure, _ABSENT).text for side in (old, new))
            for twins in group:
                if field := _field(db, twins, figure):
                    cause, where, old_where = cause_of(
                        db, cpu_groups, twins, (before, after), figure
                    )
                    number = twins.after.number if cpu_groups[1].source.compiler == "gcc" else None
                    yield Change(
                        "changed",
                        "instruction",
                        twins.new.name,
                        field,
                        was,
                        now,
                        where,
                        old_where,
                        cause,
                        number,
                    )


_ABSENT = Spelled(None, None)
_LATENCY = ("latency", None)
_OPERAND_CYCLES = ("operand cycles", None)


def _differing(old: _Timing, new: _Timing) -> list[Figure]:
    """Where one side has no model of the instruction, its latency says it all."""
    found = [
        f for f in {**new, **old} if old.get(f, _ABSENT).meaning != new.get(f, _ABSENT).meaning
    ]
    if len(old) == 1 or len(new) == 1:
        return [figure for figure in found if figure == _LATENCY]
    if (_OPERAND_CYCLES in old) != (_OPERAND_CYCLES in new):
        return [figure for figure in found if figure in old and figure in new]
    if _LATENCY in found:
        whole = old[_LATENCY], new[_LATENCY]
        return [f for f in found if f[0] != "write" or (old.get(f), new.get(f)) != whole]
    return found


def _field(db: Reader, twins: Twins, figure: Figure) -> str | None:
    """None for a write or read that no operand has."""
    name, position = figure
    if position is None:
        return name
    defs, uses = reg_operands(db, twins.new.id)
    side, what = (defs, "latency of") if name == "write" else (uses, "advance of")
    return f"{what} {side[position].name}" if position < len(side) else None


def _timing(
    db: Reader, cpu_group: CpuGroup, instruction_id: int, found: tuple[Outcome, ...]
) -> _Timing:
    describe = partial(_figures, db, cpu_group, instruction_id)
    if len(found) == 1:
        return describe(found[0])
    cases = list(map(describe, found))
    return {
        figure: first_match(
            [(o.condition, c.get(figure, _ABSENT).text) for o, c in zip(found, cases, strict=True)]
        )
        for figure in dict.fromkeys(figure for case in cases for figure in case)
    }


def _figures(db: Reader, cpu_group: CpuGroup, instruction_id: int, outcome: Outcome) -> _Timing:
    key = _figures, outcome.timing and outcome.timing.id, outcome.schedule and outcome.schedule.id
    if key in db.memory:
        known: _Timing = db.memory[key]
        return known
    values = _values(db, cpu_group, instruction_id, outcome)
    found = {figure: Spelled(value, value) for figure, value in values.items()}
    if outcome.timing or outcome.schedule:
        db.memory[key] = found
    return found


def _values(
    db: Reader, cpu_group: CpuGroup, instruction_id: int, outcome: Outcome
) -> dict[Figure, Value]:
    if cpu_group.source.compiler == "gcc" and outcome.timing:
        return {_LATENCY: outcome.timing.latency}
    insn = instruction(db, instruction_id)
    sched = SchedInsn(
        timing_model(db, cpu_group), Match(insn.id, insn.name, INSTRUCTION), (), instruction=insn
    )
    found = sched.model.cost(Scheduled(sched, outcome))
    if found.via == "fallback":
        return {_LATENCY: f"{found.latency} (fallback)"}
    values: dict[Figure, Value] = {_LATENCY: found.latency}
    if found.via is not None:
        values |= {("uops", None): found.uops, ("throughput", None): found.throughput}
    if found.via == "itinerary":
        entry = entry_of(db, outcome)
        values[_OPERAND_CYCLES] = " ".join(map(str, entry.operand_cycles or ()))
        values["bypasses", None] = entry.bypass_text
    elif outcome.schedule:
        values |= {("write", at): write.latency for at, write in outcome.schedule.writes.items()}
        for at, read in outcome.schedule.reads.items():
            if advance := advance_text(db, read.advance):
                values["read", at] = advance
    return values
