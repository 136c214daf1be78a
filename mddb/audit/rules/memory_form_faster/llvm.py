"""Compares each instruction that folds a load with its twin on registers, model by model."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, Related
from mddb.audit.rules.memory_form_faster.load_units import load_units
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Model, Source, models
from mddb.names import counted, some
from mddb.timing.llvm.declarations import instructions, overrides
from mddb.timing.units import units_taken

_MEMORY_LETTER = re.compile("[mM]")
_REGISTER_LETTERS = {"m": "r", "M": "R"}
# The latency that models give to what is microcoded or was never measured.
_STAND_IN = 100


class _Twins(NamedTuple):
    """``transfers`` if the register form moves data between classes, which a load can beat."""

    memory: Related
    register: str
    transfers: bool


class _Schedule(NamedTuple):
    """``where`` is that of the InstRW, or else of the first write's numbers."""

    write: str
    where: str | None
    latency: int
    units: set[str]


class _Case(NamedTuple):
    memory: _Schedule
    register: _Schedule
    twins: list[_Twins]
    model: Model


def check(db: Reader, source: Source) -> Iterator[Finding]:
    pairs = _pairs(db, source.id)
    faster, idle = defaultdict(list), defaultdict(list)
    for model in models(db, source.id).values():
        is_wanted = pairs and model.kind == "machine_model"
        cases = _cases(db, source.id, model, pairs) if is_wanted else []
        usual = load_units([c.memory.units for c in cases], [c.register.units for c in cases])
        for case in cases:
            if 0 <= case.memory.latency < case.register.latency:
                faster[case.memory.write].append(case)
            if usual and case.memory.units and usual.isdisjoint(case.memory.units):
                idle[case.memory.write].append(case)
    yield from map(_faster, faster.values())
    yield from map(_idle, idle.values())


def _pairs(db: Reader, source_id: int) -> dict[tuple[int, int], list[_Twins]]:
    """By their signatures. Twins have one mnemonic, and an m in the name where the other has r."""
    known = {i.name: i for i in instructions(db, source_id).values() if not i.has("MayStore")}
    transfers = set(db.column("audit/transfers", source=source_id))
    pairs = defaultdict(list)
    for name, memory in known.items():
        for letter in _MEMORY_LETTER.finditer(name) if memory.has("MayLoad") else ():
            twin = known.get(
                name[: letter.start()] + _REGISTER_LETTERS[letter[0]] + name[letter.end() :]
            )
            if twin and not twin.has("MayLoad") and twin.mnemonic == (memory.mnemonic or ""):
                twins = _Twins(Related(name, memory.where), twin.name, twin.id in transfers)
                pairs[memory.signature, twin.signature].append(twins)
    return pairs


@remembered
def _resources(db: Reader, source_id: int) -> dict[int, set[str]]:
    """By timing. A group stands for its members, since several groups can hold the load ports."""
    members = defaultdict(list)
    for group, member in db.rows("audit/group_member_names", source=source_id):
        members[group].append(member)
    return {
        timing: {member for name in names for member in members.get(name, [name])}
        for timing, names in units_taken(db, source_id).by_timing.items()
    }


def _schedules(db: Reader, source_id: int, model_id: int, wanted: set[int]) -> dict[int, _Schedule]:
    by_timing, written = _resources(db, source_id), overrides(db, source_id)
    firsts: dict[int, Related] = {}
    units: dict[int, set[str]] = defaultdict(set)
    for schedule, timing, write, where in db.rows("audit/schedule_timings", model=model_id):
        firsts.setdefault(schedule, Related(write, where))
        units[schedule] |= by_timing.get(timing, set())
    rows = db.rows("audit/default_schedules", signatures=json.dumps([*wanted]), model=model_id)
    return {
        signature: _Schedule(
            firsts[key].name, (written.get(override) or firsts[key]).where, latency, units[key]
        )
        for signature, key, latency, override in rows
        if key in firsts and latency != _STAND_IN
    }


def _cases(
    db: Reader, source_id: int, model: Model, pairs: Mapping[tuple[int, int], list[_Twins]]
) -> list[_Case]:
    known = _schedules(db, source_id, model.id, {key for pair in pairs for key in pair})
    return [
        _Case(known[memory], known[register], twins, model)
        for (memory, register), twins in pairs.items()
        if memory in known and register in known
    ]


def _faster(cases: Sequence[_Case]) -> Finding:
    examples = ((case, twins) for case in cases for twins in case.twins)
    case, twins = min(examples, key=lambda example: example[1].transfers)
    message = (
        f"On {case.model.name}, {case.memory.write} gives {twins.memory.name} "
        f"{counted(case.memory.latency, 'cycle')} with an operand in memory, less than the "
        f"{case.register.latency} of {twins.register}, so one of the two is scheduled wrongly."
    )
    finding = _finding(case.memory.write, message, case.memory.where, cases)
    return finding._replace(severity="note") if twins.transfers else finding


def _idle(cases: Sequence[_Case]) -> Finding:
    case = cases[0]
    instruction = case.twins[0].memory
    is_shared = case.memory == case.register and len({each.model for each in cases}) > 1
    message = (
        f"{instruction.name} loads, but {case.memory.write} takes no load unit on "
        f"{some(each.model.name for each in cases)}, so the scheduler sees no conflict with other "
        "loads."
    )
    where = instruction.where if is_shared else case.memory.where
    return _finding(f"load unit of {case.memory.write}", message, where, cases)


def _finding(subject: str, message: str, where: str | None, cases: Sequence[_Case]) -> Finding:
    members = {twins.memory: None for case in cases for twins in case.twins}
    if len(members) > 1:
        message += f" The same goes for {counted(len(members) - 1, 'other instruction')}."
    writes = {Related(s.write, s.where): None for c in cases for s in (c.memory, c.register)}
    return Finding(subject, message, where, {c.model.id for c in cases}, [*writes, *members])
