"""Reads a target's writes, read advances, aliases and InstRWs, and builds its scheduling layer."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import chain

from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import (
    Alias,
    Forwarding,
    Model,
    Override,
    SchedClass,
    Timing,
    UnitUse,
)
from mddb.description.source import Description
from mddb.ingest.llvm.normalise.models import (
    NumberOfField,
    ResourceReader,
    functional_units,
    itinerary_timings,
    read_models,
)
from mddb.ingest.llvm.normalise.places import Places
from mddb.ingest.llvm.normalise.sched_classes import ClassTable, SchedNames
from mddb.ingest.llvm.tablegen.records import Record, Records, in_compiler_order
from mddb.ingest.llvm.tablegen.sets import Sets
from mddb.ingest.llvm.tablegen.values import Dag, Items, Quoted, Value
from mddb.instregex import NameMatcher


class InstRegexes:
    """Finds and caches the instructions that each ``instregex`` matches, in opcode order."""

    def __init__(self, instructions: Sequence[Instruction]) -> None:
        self._opcodes = {each.name: opcode for opcode, each in enumerate(instructions)}
        self._matcher = NameMatcher(self._opcodes)
        self.matching = cache(self._matching)

    def _matching(self, regex: str) -> list[str]:
        return sorted(self._matcher.matches(regex), key=self._opcodes.__getitem__)


def with_scheduling(
    records: Records, description: Description, regexes: InstRegexes | None = None
) -> Description:
    """The description with its scheduling added. Models that no processor uses are left out.

    Conflicting definitions are all kept, so that the audit can report them. ``regexes`` is an
    optional cache of matches against the description's instructions.
    """
    instructions = description.instructions
    listed = {name for instruction in instructions for name in instruction.sched_classes}
    named = listed | {i.itinerary for i in instructions if i.itinerary}
    names = SchedNames(records, keep=named)
    used_models, processors = read_models(records)
    models = {used.model.name: used.model for used in used_models}
    table = ClassTable(records, models, names)
    places = Places(records)
    resources = ResourceReader(records, models, names)

    aliases = [_alias(record, names) for record in _of_models(records, "SchedAlias", models)]
    overrides = list(_overrides(records, regexes or InstRegexes(instructions), models, names))
    entries = list(itinerary_timings(used_models, names, places))
    writes = {r: _write(r, resources, names) for r in _of_models(records, "WriteRes", models)}
    advances = {r: _advance(r, names) for r in _of_models(records, "ReadAdvance", models)}

    named.update(table.declared(), _named_by(aliases, overrides))
    named.update(timing.sched_class or "" for timing in (*entries, *writes.values()))
    named.update(name for advance in advances.values() for name in advance.consumers)
    kept = table.reached(named)
    for record in map(table.record, kept):
        if record.is_a("SchedReadAdvance"):
            advances[record] = _advance(record, names, table.classes[names[record.name]])
    kept |= table.reached(name for advance in advances.values() for name in advance.producers)
    classes = [sched_class for name, sched_class in table.classes.items() if name in kept]
    for sched_class in classes:
        if (record := table.record(sched_class.name)).is_a("SchedWriteRes"):
            writes[record] = _write(record, resources, names, sched_class)
    _add_shared_resources(table, resources, _roots(models, listed, aliases, overrides))
    for record, timing in writes.items():
        writes[record] = timing._replace(place=places.of_numbers(record, timing.sched_class or ""))
    used = table.reached([*listed, *_listed_by_any_model(records, names)])
    for record, advance in advances.items():
        advance = advance._replace(place=places.of_numbers(record, advance.consumers[0]))
        advances[record] = _as_emitted(advance, used)

    return description._replace(
        models=list(models.values()),
        processors=processors,
        units=[*functional_units(records, used_models, names), *resources.units()],
        classes=classes,
        aliases=aliases,
        timings=[*entries, *map(writes.__getitem__, in_compiler_order(writes))],
        forwardings=[advances[record] for record in in_compiler_order(advances)],
        overrides=overrides,
    )


def _of_models(records: Records, class_name: str, models: Container[str]) -> list[Record]:
    """The records of a class whose SchedModel is in ``models`` or is unset."""
    return in_compiler_order(
        record
        for record in records.derived(class_name)
        if (model := record.text("SchedModel")) is None or model in models
    )


def _named_by(aliases: Sequence[Alias], overrides: Sequence[Override]) -> Iterator[str]:
    for alias in aliases:
        yield from (alias.sched_class, alias.target)
    for override in overrides:
        yield from (*override.classes, *override.itinerary_classes)


def _alias(record: Record, names: SchedNames) -> Alias:
    ends = names.one(record, "MatchRW"), names.one(record, "AliasRW")
    return Alias(*ends, record.text("SchedModel"), record.place)


def _write(
    record: Record,
    resources: ResourceReader,
    names: SchedNames,
    own_class: SchedClass | None = None,
) -> Timing:
    """The timing of a WriteRes or SchedWriteRes. Only the latter has an ``own_class``."""
    model = own_class.model if own_class else record.text("SchedModel")
    name = own_class.name if own_class else names.one(record, "WriteType")
    timing = write_timing(name, model, record.place, record.integer, resources.uses(record, model))
    return timing._replace(retire_ooo=bool(record.bit("RetireOOO")))


def write_timing(
    name: str,
    model: str | None,
    place: Place,
    number: NumberOfField,
    uses: tuple[UnitUse, ...] | None,
) -> Timing:
    """A timing built from the fields of a ProcWriteResources."""
    single_issue = bool(number("SingleIssue"))
    return Timing(
        "write",
        name,
        model,
        place,
        latency=number("Latency"),
        uops=number("NumMicroOps"),
        alternatives=None if uses is None else (uses,),
        unsupported=bool(number("Unsupported")),
        begin_group=single_issue or bool(number("BeginGroup")),
        end_group=single_issue or bool(number("EndGroup")),
    )


def _advance(record: Record, names: SchedNames, own_class: SchedClass | None = None) -> Forwarding:
    """The forwarding of a ReadAdvance or SchedReadAdvance. Only the latter has ``own_class``."""
    cycles = record.integer("Cycles")
    if cycles is None:
        raise record.error("Cycles is not set")
    producers = names.listed(record, "ValidWrites")
    return Forwarding(
        "advance",
        cycles,
        producers,
        (own_class.name if own_class else names.one(record, "ReadType"),),
        record.place,
        model=own_class.model if own_class else record.text("SchedModel"),
        addends=addends_of(producers, record.integers("CycleTunables") or ()),
        unsupported=bool(record.bit("Unsupported")),
    )


def addends_of(producers: Sequence[str], tunables: tuple[int, ...]) -> tuple[int, ...]:
    """CycleTunables, padded with zeros to the length of ValidWrites."""
    return tunables and tunables + (0,) * (len(producers) - len(tunables))


def _listed_by_any_model(records: Records, names: SchedNames) -> Iterator[str]:
    """The writes and reads that any InstRW, ItinRW or SchedAlias lists, as in collectSchedRW."""
    for record in (*records.derived("InstRW"), *records.derived("ItinRW")):
        yield from names.listed(record, "OperandReadWrites")
    for record in records.derived("SchedAlias"):
        yield from (names.one(record, "MatchRW"), names.one(record, "AliasRW"))


def _as_emitted(advance: Forwarding, used: Container[str]) -> Forwarding:
    """The ReadAdvance as tblgen emits it.

    Up to LLVM 18, an unused write in ValidWrites makes the advance apply to all writes. Later
    releases reject such a description.
    """
    unused = tuple(name for name in advance.producers if name not in used)
    if unused and advance.consumers[0] in used:
        return advance._replace(producers=(), addends=(), unused_writes=unused)
    return advance


def _roots(
    models: dict[str, Model],
    listed: set[str],
    aliases: Sequence[Alias],
    overrides: Sequence[Override],
) -> dict[str, set[str]]:
    """For each machine model, the classes that instructions, overrides or aliases name directly."""
    by_model: defaultdict[str | None, set[str]] = defaultdict(set)
    for alias in aliases:
        by_model[alias.model].add(alias.target)
    for override in overrides:
        by_model[override.model].update(override.classes)
    with_writes = (name for name, m in models.items() if m.kind in ("machine_model", "both"))
    return {name: listed | by_model[None] | by_model[name] for name in with_writes}


def _add_shared_resources(
    table: ClassTable, resources: ResourceReader, roots: dict[str, set[str]]
) -> None:
    """Add to each model the resources of the writes that it borrows.

    A model borrows a SchedWriteRes if it uses the write, but is not the write's SchedModel.
    """
    for model, classes in roots.items():
        for name in table.reached(classes):
            if table.classes[name].model != model and table.record(name).is_a("SchedWriteRes"):
                resources.uses(table.record(name), model)


def _overrides(
    records: Records, regexes: InstRegexes, models: Container[str], names: SchedNames
) -> Iterator[Override]:
    """The InstRWs and ItinRWs of the given models."""
    sets = _InstructionSets(records, regexes)
    for record in in_compiler_order([*records.derived("InstRW"), *records.derived("ItinRW")]):
        model = record.text("SchedModel")
        if model is None:
            raise record.error("SchedModel is not set; put it inside `let SchedModel = ... in`")
        if model not in models:
            continue
        classes = names.listed(record, "OperandReadWrites")
        if record.is_a("ItinRW"):
            matched = tuple(dict.fromkeys(names.listed(record, "MatchedItinClasses")))
            yield Override("ItinRW", model, classes, record.place, itinerary_classes=matched)
        else:
            written = tuple(_regexes(record.dag("Instrs")))
            yield Override("InstRW", model, classes, record.place, sets.of(record), written)


def _regexes(value: Value) -> Iterator[str]:
    if isinstance(value, Dag) and value.operator == "instregex":
        yield from (arg.text for arg in value.args if isinstance(arg, Quoted))
    elif isinstance(value, Dag | Items):
        for part in value.args if isinstance(value, Dag) else value.items:
            yield from _regexes(part)


class _InstructionSets(Sets):
    """Adds the operators ``instrs`` and ``instregex``."""

    def __init__(self, records: Records, regexes: InstRegexes) -> None:
        super().__init__(records, "InstRW", "Instrs", "Instruction")
        self._regexes = regexes

    def apply(self, operator: str, args: Sequence[Value], depth: int) -> list[str]:
        if operator == "instregex":
            return list(chain.from_iterable(map(self._matching, args)))
        return super().apply("add" if operator == "instrs" else operator, args, depth)

    def _matching(self, regex: Value) -> list[str]:
        if not isinstance(regex, Quoted):
            raise ValueError("instregex takes only strings")
        try:
            return self._regexes.matching(regex.text)
        except ValueError as error:
            shown = regex.text if len(regex.text) < 200 else f"{regex.text[:200]}..."
            raise ValueError(f'instregex "{shown}" is refused: {error}') from None
