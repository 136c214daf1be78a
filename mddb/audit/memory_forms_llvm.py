"""Compares each instruction that folds a load with its twin on registers, model by model."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, Related
from mddb.audit.load_units import load_units, units_taken
from mddb.engine.catalog import Model, models
from mddb.engine.reader import Reader
from mddb.logic.names import counted, some

_MEMORY_LETTER = re.compile("[mM]")


class _Twins(NamedTuple):
    memory: Related
    register: str


class _Schedule(NamedTuple):
    """``where`` is that of the InstRW, or else of the first write's numbers."""

    write: str
    where: str
    latency: int
    units: set[str]


class _Case(NamedTuple):
    memory: _Schedule
    register: _Schedule
    twins: list[_Twins]


def findings(db: Reader, source_id: int) -> Iterator[Finding]:
    pairs = _pairs(db, source_id)
    for model in models(db, source_id).values():
        if pairs and model.kind == "machine_model":
            yield from _on_model(db, source_id, model, pairs)


def _pairs(db: Reader, source_id: int) -> dict[tuple[int, int], list[_Twins]]:
    """By their signatures. Twins have one mnemonic, and an m in the name where the other has r."""
    rows = db.rows("audit/operand_forms", source=source_id)
    plain = {(name, mnemonic): key for name, mnemonic, key, _, loads in rows if not loads}
    pairs = defaultdict(list)
    for name, mnemonic, signature, where, loads in rows:
        for letter in _MEMORY_LETTER.finditer(name) if loads and mnemonic else ():
            twin = (
                f"{name[: letter.start()]}{'r' if letter[0] == 'm' else 'R'}{name[letter.end() :]}"
            )
            if (twin, mnemonic) in plain:
                pairs[signature, plain[twin, mnemonic]].append(_Twins(Related(name, where), twin))
    return pairs


def _schedules(db: Reader, source_id: int, model_id: int, wanted: set[int]) -> dict[int, _Schedule]:
    by_timing, _ = units_taken(db, source_id)
    places = dict(db.rows("audit/override_places", source=source_id))
    firsts: dict[int, tuple[str, str]] = {}
    units: dict[int, set[str]] = defaultdict(set)
    for schedule, timing, write, where in db.rows("audit/schedule_timings", model=model_id):
        firsts.setdefault(schedule, (write, where))
        units[schedule] |= by_timing[timing]
    rows = db.rows("audit/default_schedules", signatures=json.dumps([*wanted]), model=model_id)
    return {
        signature: _Schedule(
            firsts[key][0], places.get(override, firsts[key][1]), latency, units[key]
        )
        for signature, key, latency, override in rows
        if key in firsts
    }


def _on_model(
    db: Reader, source_id: int, model: Model, pairs: Mapping[tuple[int, int], list[_Twins]]
) -> Iterator[Finding]:
    known = _schedules(db, source_id, model.id, {key for pair in pairs for key in pair})
    cases = [
        _Case(known[memory], known[register], twins)
        for (memory, register), twins in pairs.items()
        if memory in known and register in known
    ]
    usual = load_units([c.memory.units for c in cases], [c.register.units for c in cases])
    faster, idle = defaultdict(list), defaultdict(list)
    for case in cases:
        if 0 <= case.memory.latency < case.register.latency:
            faster[case.memory.write].append(case)
        if usual and usual.isdisjoint(case.memory.units):
            idle[case.memory.write].append(case)
    for write, group in faster.items():
        memory, register, twins = group[0]
        message = (
            f"{write} gives {twins[0].memory.name} {counted(memory.latency, 'cycle')} with an "
            f"operand in memory, less than the {register.latency} of {twins[0].register}"
        )
        yield _finding(write, f"{message}, so one of the two is scheduled wrongly", model, group)
    for write, group in idle.items():
        message = (
            f"{write} gives {group[0].twins[0].memory.name} none of the resources that other loads "
            f"take ({some(sorted(usual))}), so the scheduler sees no conflict with them"
        )
        yield _finding(f"load unit of {write}", message, model, group)


def _finding(subject: str, message: str, model: Model, cases: Sequence[_Case]) -> Finding:
    members = [twins.memory for case in cases for twins in case.twins]
    more = f" The same goes for {counted(len(members) - 1, 'other')}." if members[1:] else ""
    writes = (Related(s.write, s.where) for case in cases for s in (case.memory, case.register))
    related = list(dict.fromkeys([*writes, *members]))
    return Finding(
        f"{subject} on {model.name}",
        f"{message}.{more}",
        cases[0].memory.where,
        [model.id],
        related,
    )
