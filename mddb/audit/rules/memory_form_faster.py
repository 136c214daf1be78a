"""The memory form of an instruction is faster than its register form, or takes no load unit.

A load cannot make an operation quicker, so one of the two latencies is wrong, and the scheduler
places consumers too early or too late. If a memory form takes no load unit, the scheduler issues
more loads in a cycle than the CPU can serve.

In GCC the two forms are reservations that differ in an attribute with the values `none` and
`load`. In LLVM they are two instructions with the same mnemonic: the memory form may load, and its
name has an `m` where the register form's has an `r`. A load unit is a unit that most of a model's
memory forms take, and few of its register forms.

In LLVM a memory form is also reported if its latency is below that of the model's plain load into
the same register class, or below the read advance of its other input.

Stores are exempt, since nothing waits for their result. LLVM's writes with no resources, or with a
placeholder latency of 100, 999 or 1000, are exempt too. The finding is only a note if the register
form moves data from one register class to another, which can take longer than a load.

Faulty:

    (define_insn_reservation "mul" 4
      (and (eq_attr "type" "mul") (eq_attr "memory" "none")) "multiplier")
    (define_insn_reservation "mul_load" 3
      (and (eq_attr "type" "mul") (eq_attr "memory" "load")) "agu,multiplier")

Fine: the same with a latency of 4 or more for `mul_load`.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, FindingCase, Related, Series, grouped, see
from mddb.audit.gcc_port import AuditedPort, InsnReservation
from mddb.audit.llvm_target import AuditedTarget, mnemonic_of, signature_of
from mddb.catalog.reader import remembered
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import Model, Timing, Unit
from mddb.names import counted, some, words
from mddb.timing.model import PLACEHOLDER_LATENCIES

SEVERITY = "warning"

# Load units are inferred only for a model with at least this many memory forms.
_FEWEST_LOADS = 4
# The shares of a model's forms that count as "most" and as "few".
_MOST = 0.7
_FEW = 0.25

_Values = Mapping[str, frozenset[str]]

_MEMORY_LETTER = re.compile("[mM]")
_REGISTER_LETTERS = {"m": "r", "M": "R"}


def _load_units(loads: Collection[set[str]], others: Collection[set[str]]) -> set[str]:
    """The units that most memory forms take and few register forms do.

    ``loads`` has a set of units for each memory form, and ``others`` for each register form.
    """
    if len(loads) < _FEWEST_LOADS or not others:
        return set()
    by_loads = Counter(unit for units in loads for unit in units)
    by_others = Counter(unit for units in others for unit in units)
    specific = {
        unit
        for unit in by_loads
        if by_others[unit] * len(loads) < _FEW * by_loads[unit] * len(others)
    }
    is_usual = any(by_loads[unit] >= _MOST * len(loads) for unit in specific)
    return {unit for unit in specific if by_loads[unit] >= _FEW * len(loads)} if is_usual else set()


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    if (memory := port.memory_attribute) is None:
        return
    declared = port.reservations
    values = {
        key: port.accepted(key)
        for key, names in port.tested.items()
        if memory in names and key in declared and declared[key].reached
    }
    loads = {
        key for key, accepted in values.items() if accepted[memory] & {"none", "load"} == {"load"}
    }
    plain = {
        key for key, accepted in values.items() if accepted[memory] & {"none", "load"} == {"none"}
    }
    others = {
        key: {a: v for a, v in accepted.items() if a != memory} for key, accepted in values.items()
    }
    twins = _register_reservations(port, loads, plain, others)
    idle = _without_load_unit(port, loads, plain)
    for key in sorted(loads):
        load = declared[key]
        slower = [
            declared[twin]
            for twin in sorted(twins[key])
            if (declared[twin].latency or 0) > (load.latency or 0)
            and declared[twin].models & load.models
        ]
        if slower:
            yield _faster_reservation(load, slower)
        if key in idle:
            yield _reservation_without_load_unit(load, *idle[key])


def _register_reservations(
    port: AuditedPort, loads: set[int], plain: set[int], others: Mapping[int, _Values]
) -> dict[int, set[int]]:
    """Maps each reservation for a memory form to the reservations for its register form, by id.

    ``loads`` has the ids of the reservations for memory forms, and ``plain`` for register forms.
    ``others[id][attribute]`` has the values that a reservation accepts. It omits the memory
    attribute.
    """
    reservations = port.reservations
    alike = defaultdict(set)
    for key in plain:
        for model_id in reservations[key].models:
            alike[model_id, *others[key].items()].add(key)
    twins = {
        key: {
            twin
            for model in reservations[key].models
            for twin in alike[model, *others[key].items()]
        }
        for key in loads
    }
    for first, second in port.rows("audit/rival_reservations"):
        for load, twin in (first, second), (second, first):
            if load in loads and twin in plain and _overlap(others[load], others[twin]):
                twins[load].add(twin)
    return twins


def _overlap(first: _Values, second: _Values) -> bool:
    return all(first[name] & second[name] for name in first.keys() & second.keys())


def _without_load_unit(
    port: AuditedPort, loads: set[int], plain: set[int]
) -> dict[int, tuple[set[int], set[str]]]:
    """The reservations for memory forms that take no load unit.

    Each reservation's id is mapped to a pair: the ids of the affected models, and their load units.
    """
    units = {each.class_id: port.units_taken[each.id] for each in port.all(Timing)}
    missing: dict[int, tuple[set[int], set[str]]] = defaultdict(lambda: (set(), set()))
    for model_ids, members in port.model_groups.items():
        load_forms = {each.id: units[each.id] for each in members if each.id in loads}
        usual = _load_units(
            load_forms.values(), [units[each.id] for each in members if each.id in plain]
        )
        for key in load_forms:
            if usual and usual.isdisjoint(units[key]):
                missing[key][0].update(model_ids)
                missing[key][1].update(usual)
    return missing


def _faster_reservation(load: InsnReservation, slower: Sequence[InsnReservation]) -> Finding:
    rivals = some(f"{each.name} ({each.latency})" for each in slower)
    message = (
        f"{load.name} takes {counted(load.latency or 0, 'cycle')} with an operand in memory, less "
        f"than {rivals} on registers, so one of the two latencies is wrong."
    )
    shared = load.models & frozenset[int]().union(*(each.models for each in slower))
    return Finding(load.name, message, load.place, shared, see(slower))


def _reservation_without_load_unit(
    load: InsnReservation, model_ids: set[int], units: set[str]
) -> Finding:
    message = (
        f"{load.name} is for an operand in memory but takes none of the units that the other loads "
        f"take ({some(sorted(units))}), so the scheduler sees no conflict with them."
    )
    return Finding(f"load unit of {load.name}", message, load.place, model_ids)


class _FormPair(NamedTuple):
    """A memory form and its register form.

    ``reg_class``: the register class of the result.
    ``transfers``: whether the register form moves data from one register class to another.
    ``signatures``: `signature_of` the memory form and of the register form.
    """

    memory: Instruction
    register: Instruction
    reg_class: str | None
    transfers: bool
    signatures: tuple[int, int]


class _DefaultTiming(NamedTuple):
    """An instruction's timing on a model when no variant's condition holds.

    ``name`` is the name of the first write. ``place`` is the line of the InstRW if one applies, or
    else the line that defines the first write's latency and resources.
    """

    name: str
    place: Place | None
    latency: int
    advance: int
    units: set[str]


class _TimedPairs(NamedTuple):
    """Some `_FormPair`s, and the timings that they all have on one model.

    ``load`` is the timing of the model's fastest plain load into the same register class.
    """

    memory: _DefaultTiming
    register: _DefaultTiming
    load: _DefaultTiming | None
    pairs: list[_FormPair]
    model: Model

    def as_case(self, subject: str) -> "FindingCase[_TimedPairs]":
        return FindingCase(subject, self, [self.model.id], [each.memory.id for each in self.pairs])


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    pairs = _pairs(target)
    faster, short, idle = defaultdict(list), defaultdict(list), defaultdict(list)
    for model in target.models.values():
        is_wanted = pairs and model.kind == "machine_model"
        cases = _cases(target, model, pairs) if is_wanted else []
        kinds = {case.pairs[0].signatures: case for case in cases}
        usual = _load_units(
            [c.memory.units for c in kinds.values()], [c.register.units for c in kinds.values()]
        )
        for case in cases:
            memory, on = case.memory, f"{case.memory.name} on {model.name}"
            if 0 <= memory.latency < case.register.latency:
                faster[memory.name].append(case.as_case(on))
            elif 0 <= memory.latency < max(memory.advance, case.load.latency if case.load else 0):
                short[on].append(case.as_case(f"load time of {on}"))
            if usual and memory.units and usual.isdisjoint(memory.units):
                idle[memory.name].append(case.as_case(f"load unit of {on}"))
    yield from (grouped(cases, _faster_write) for cases in faster.values())
    yield from (grouped(cases, _write_without_load_unit) for cases in idle.values())
    yield from (grouped(cases, _shorter_than_a_load) for cases in short.values())


def _result_class(target: AuditedTarget, instruction: Instruction) -> str | None:
    return target.operands[instruction.id][0].reg_class if instruction.def_count else None


def _transfers(target: AuditedTarget, instruction: Instruction) -> bool:
    """Whether an instruction's first operand and last register differ in register class."""
    classes = [each.reg_class for each in target.operands[instruction.id]]
    return bool(classes and classes[0]) and classes[0] != [*filter(None, classes)][-1]


def _pairs(target: AuditedTarget) -> list[list[_FormPair]]:
    """The pairs of a memory form and its register form, in groups that have the same timings."""
    by_name = {i.name: i for i in target.instructions.values() if not i.has("MayStore")}
    pairs = defaultdict(list)
    for name, memory in by_name.items():
        for letter in _MEMORY_LETTER.finditer(name) if memory.has("MayLoad") else ():
            at = letter.start()
            twin = by_name.get(name[:at] + _REGISTER_LETTERS[letter[0]] + name[at + 1 :])
            if twin and not twin.has("MayLoad") and mnemonic_of(twin) == mnemonic_of(memory) != "":
                signatures = signature_of(memory), signature_of(twin)
                reg_class, transfers = _result_class(target, twin), _transfers(target, twin)
                pair = _FormPair(memory, twin, reg_class, transfers, signatures)
                pairs[signatures, memory.features, reg_class].append(pair)
    return list(pairs.values())


@remembered
def _plain_loads(target: AuditedTarget) -> dict[str | None, set[int]]:
    """Maps each register class to the signatures (`signature_of`) of the plain loads into it.

    A plain load has a single result, unlike a gather, and has "load" in its first write's name.
    """
    named = {key for key, each in target.classes.items() if "load" in words(each.name)}
    by_class = defaultdict(set)
    for each in target.instructions.values():
        if (
            each.has("MayLoad")
            and not each.has("MayStore")
            and each.def_count == 1
            and named.intersection(each.class_ids[:1])
        ):
            by_class[_result_class(target, each)].add(signature_of(each))
    return {reg_class: signatures for reg_class, signatures in by_class.items() if reg_class}


@remembered
def _resources(target: AuditedTarget) -> dict[int, set[str]]:
    """Maps each `Timing` id to the resources that it takes. A group is replaced by its members."""
    members = {unit.name: unit.members for unit in target.all(Unit)}
    return {
        timing: {member for name in names for member in members[name] or [name]}
        for timing, names in target.units_taken.items()
    }


def _default_timings(
    target: AuditedTarget, model_id: int, wanted: set[int]
) -> dict[int, _DefaultTiming]:
    """The default timing of each ``wanted`` signature, unless its latency is a placeholder."""
    by_timing = _resources(target)
    firsts: dict[int, Related] = {}
    units: dict[int, set[str]] = defaultdict(set)
    for schedule, timing, write, where in target.rows("audit/schedule_timings", model=model_id):
        firsts.setdefault(schedule, Related(write, where))
        units[schedule] |= by_timing.get(timing, set())
    rows = target.rows("audit/default_schedules", signatures=json.dumps([*wanted]), model=model_id)
    return {
        signature: _DefaultTiming(
            firsts[key].name,
            target.overrides[override].place if override else firsts[key].where,
            latency,
            advance,
            units[key],
        )
        for signature, key, latency, advance, override in rows
        if key in firsts and latency not in PLACEHOLDER_LATENCIES
    }


def _cases(
    target: AuditedTarget, model: Model, pairs: Sequence[list[_FormPair]]
) -> list[_TimedPairs]:
    plain = _plain_loads(target)
    wanted = {signature for alike in pairs for signature in alike[0].signatures}
    timings = _default_timings(target, model.id, wanted.union(*plain.values()))
    loads = {
        reg_class: min(
            (timings[key] for key in sorted(keys) if key in timings),
            key=lambda s: s.latency,
            default=None,
        )
        for reg_class, keys in plain.items()
    }
    return [
        _TimedPairs(memory, register, loads.get(alike[0].reg_class), alike, model)
        for alike in pairs
        if (memory := timings.get(alike[0].signatures[0]))
        and (register := timings.get(alike[0].signatures[1]))
    ]


def _faster_write(cases: Sequence[_TimedPairs]) -> Finding:
    examples = ((case, pair) for case in cases for pair in case.pairs)
    case, pair = min(examples, key=lambda example: example[1].transfers)
    message = (
        f"{_opening(case, pair)}, less than the {case.register.latency} of {pair.register.name},"
        " so one of the two is scheduled wrongly."
    )
    finding = _finding(case.memory.name, message, case.memory.place, cases)
    return finding._replace(severity="note") if pair.transfers else finding


def _shorter_than_a_load(cases: Sequence[_TimedPairs]) -> Finding:
    case = cases[0]
    bounds = []
    if case.load and case.memory.latency < case.load.latency:
        bounds.append(f"the {case.load.latency} of a plain load ({case.load.name})")
    if case.memory.latency < case.memory.advance:
        bounds.append(f"the {case.memory.advance} by which it reads its other input late")
    message = (
        f"{_opening(case, case.pairs[0])}, less than {' and '.join(bounds)}, so the scheduler"
        " expects its result before the load is done."
    )
    subject = f"load time of {case.memory.name} on {case.model.name}"
    finding = _finding(subject, message, case.memory.place, cases)
    series = Series(f"load times on {case.model.name}", "writes")
    # Merge this with the finding for a missing load unit: a write that omits the load causes both.
    return finding._replace(slips=_slip_keys(cases), effect=True, series=series)


def _write_without_load_unit(cases: Sequence[_TimedPairs]) -> Finding:
    case = cases[0]
    instruction = case.pairs[0].memory
    is_shared = case.memory == case.register and len({each.model for each in cases}) > 1
    message = (
        f"{instruction.name} loads, but {case.memory.name} takes no load unit on "
        f"{some(each.model.name for each in cases)}, so the scheduler sees no conflict with other "
        "loads."
    )
    where = instruction.place if is_shared else case.memory.place
    finding = _finding(f"load unit of {case.memory.name}", message, where, cases)
    return finding._replace(slips=_slip_keys(cases))


def _slip_keys(cases: Sequence[_TimedPairs]) -> list[tuple[str, str | None]]:
    """Keys for `Finding.slips`, which merge the findings about writes on the same line."""
    return [*dict.fromkeys(("load part", case.memory.place) for case in cases)]


def _opening(case: _TimedPairs, pair: _FormPair) -> str:
    """The first words of a message about a memory form's latency."""
    return (
        f"On {case.model.name}, {case.memory.name} gives {pair.memory.name}"
        f" {counted(case.memory.latency, 'cycle')} with an operand in memory"
    )


def _finding(
    subject: str, message: str, where: Place | None, cases: Sequence[_TimedPairs]
) -> Finding:
    members = see(pair.memory for case in cases for pair in case.pairs)
    if members[1:]:
        message += f" The same goes for {counted(len(members) - 1, 'other instruction')}."
    writes = (schedule for case in cases for schedule in (case.memory, case.register))
    return Finding(subject, message, where, related=see(writes, members))
