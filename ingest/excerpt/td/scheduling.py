"""Reads an excerpt's InstrItinData entries and scheduling definitions.

A definition is read only if it derives directly from a class of llvm/Target/TargetSchedule.td or
TargetItinerary.td. The names of template arguments here follow those files.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import dropwhile

from mddb.description.expr import Expr
from mddb.description.scheduling import (
    Alias,
    Case,
    ClassKind,
    Forwarding,
    Model,
    ModelKind,
    Override,
    Processor,
    SchedClass,
    Stage,
    Timing,
    Unit,
    UnitUse,
)
from mddb.ingest.excerpt.llvm_records import LlvmRecords
from mddb.ingest.excerpt.td.statements import (
    Arguments,
    LexicalScope,
    WrittenDef,
    WrittenStatement,
    WrittenValue,
    finished_parts,
    integers,
    record_name,
    record_names,
    string_of,
)
from mddb.ingest.hit_lists import Passage
from mddb.ingest.llvm.normalise.models import (
    ACQUIRE_FIELDS,
    RELEASE_FIELDS,
    bypass_names,
    stage_latency,
    unit_uses,
    with_properties,
)
from mddb.ingest.llvm.normalise.sched_classes import CLASS_KINDS
from mddb.ingest.llvm.normalise.scheduling import addends_of, write_timing
from mddb.ingest.llvm.tablegen.source_text import (
    Brackets,
    Item,
    TdToken,
    brackets_of,
    integer_of,
    name_of,
)

# The name of a write or read, as opposed to a multiclass's argument such as SchedRW or write.
_CLASS_NAME = re.compile(r"(?=[A-Z])\w*(?:Write|Read)\w+")
_WRITE_DEFAULTS = {"Latency": 1, "NumMicroOps": 1}

# The template arguments in llvm/Target/TargetItinerary.td.
_ENTRY = ("Class", "stages", "operandcycles", "bypasses", "uops")
_STAGE = ("cycles", "units", "timeinc", "kind")


def read_scheduling(definition: WrittenDef, records: LlvmRecords) -> bool:
    """Record a definition's scheduling information, and return whether any was recorded."""
    for parent, call in definition.parents.items():
        if parent in _READERS:
            return _READERS[parent](_SchedDefReader(definition, parent, call, records))
    return False


class _SchedDefReader:
    """Records one scheduling definition.

    `_READERS` maps each parent class to a method, which returns whether it recorded the definition.
    """

    def __init__(
        self, definition: WrittenDef, parent: str, call: Brackets | None, records: LlvmRecords
    ) -> None:
        self._definition = definition
        self._scope = definition.statement.scope
        self._name = definition.name
        self._place = definition.place
        self._parent = parent
        self._call = call
        self._records = records

    def model(self) -> bool:
        if self._name is None:
            return False
        itineraries = name_of(self._definition.field("Itineraries"))
        kind: ModelKind = "none" if itineraries in (None, "NoItineraries") else "itineraries"
        unsupported = self._names(self._definition.field("UnsupportedFeatures")) or ()
        model = with_properties(Model(self._name, kind, self._place), self._number, unsupported, {})
        return self._records.models.setdefault(self._name, model) is model

    def processor(self) -> bool:
        arguments = Arguments(self._call, "n", "m")
        name = string_of(arguments["n"])
        if name is None:
            return False
        processor = Processor(name, self._model_named(arguments["m"]), self._place)
        return self._records.processors.setdefault(name, processor) is processor

    def unit(self) -> bool:
        if self._name is None:
            return False
        first = Arguments(self._call, "first")["first"]
        members = self._names(first) or ()
        super_unit = record_name(self._definition.field("Super"), self._scope)
        self._records.name_units((*members, super_unit) if super_unit else members, "resource")
        model = self._model()
        unit = Unit(
            self._name,
            "unit" if self._call is None else "group" if "Group" in self._parent else "resource",
            self._place,
            count=integer_of(first),
            buffer_size=self._number("BufferSize"),
            super_unit=super_unit,
            members=members,
            models=(model,) if model else (),
        )
        return self._records.units.setdefault(self._name, unit) is unit

    def plain_class(self) -> bool:
        return self._define(SchedClass("", CLASS_KINDS[self._parent], self._place))

    def sequence(self) -> bool:
        arguments = Arguments(self._call, "writes", "rep")
        writes = self._names(arguments["writes"])
        repeat = 1 if arguments.takes_default("rep") else integer_of(arguments["rep"])
        if writes is None or repeat is None:
            return False
        self._records.name_classes(writes, "write")
        cases = (Case(None, writes, self._place),)
        return self._define(
            SchedClass("", "write", self._place, form="sequence", cases=cases, repeat=repeat)
        )

    def variant(self) -> bool:
        """Record a variant, with its SchedVars up to the first that is truncated or computed."""
        kind: ClassKind = "write" if "Write" in self._parent else "read"
        listed = brackets_of(Arguments(self._call, "variants")["variants"], "[")
        cases = []
        for part in listed.parts() if listed else ():
            arguments = Arguments(brackets_of(part, "<"), "pred", "selected")
            predicate = record_name(arguments["pred"], self._scope)
            selected = self._names(arguments["selected"])
            if predicate is None or selected is None:
                break
            self._records.name_classes(selected, kind)
            test = None if predicate == "NoSchedPred" else Expr("match_test", predicate, predicate)
            cases.append(Case(test, selected, self._place))
        variant = SchedClass("", kind, self._place, form="variant", cases=tuple(cases))
        return self._define(variant._replace(variadic=bool(self._number("Variadic"))))

    def write(self) -> bool:
        name, arguments = self._subject("write", "resources")
        if name is None:
            return False
        resources = self._names(arguments["resources"])
        self._records.name_units(resources or (), "resource")
        uses = None if resources is None else self._uses(resources)
        timing = write_timing(name, self._model(), self._place, self._number, uses)
        if resources and uses is None:
            # Without their cycles, the resources are kept as stages of unknown length.
            timing = timing._replace(stages=tuple(Stage(None, (unit,), None) for unit in resources))
        self._records.timings.append(timing)
        return True

    def advance(self) -> bool:
        name, arguments = self._subject("read", "cycles", "writes", "tunables")
        cycles = integer_of(arguments["cycles"])
        writes = () if arguments.takes_default("writes") else self._names(arguments["writes"])
        addends = () if arguments.takes_default("tunables") else integers(arguments["tunables"])
        if name is None or cycles is None or writes is None or addends is None:
            return False
        self._records.name_classes(writes, "write")
        advance = Forwarding(
            "advance",
            cycles,
            writes,
            (name,),
            self._place,
            model=self._model(),
            addends=addends_of(writes, addends),
            unsupported=bool(self._number("Unsupported")),
        )
        self._records.forwardings.append(advance)
        return True

    def alias(self) -> bool:
        arguments = Arguments(self._call, "match", "alias")
        name, target = (self._class_name(arguments[key]) for key in ("match", "alias"))
        if name is None or target is None:
            return False
        self._records.name_reads_or_writes((name, target))
        self._records.aliases.append(Alias(name, target, self._model(), self._place))
        return True

    def override(self) -> bool:
        arguments = Arguments(self._call, "rw", "matched")
        classes = self._names(arguments["rw"])
        if classes is None or not self._are_records(classes):
            return False
        override = Override("InstRW", self._model(), classes, self._place)
        if self._parent == "ItinRW":
            matched = self._names(arguments["matched"]) or ()
            self._records.name_classes(matched, "itinerary")
            override = override._replace(kind="ItinRW", itinerary_classes=_distinct(matched))
        elif dag := brackets_of(arguments["matched"], "("):
            override = self._with_instructions(override, dag)
        self._records.name_reads_or_writes(classes)
        if all("Read" in name for name in classes):  # a valid list starts with a write
            self._records.name_classes(classes[:1], "write")
        self._records.overrides.append(override)
        return True

    def _with_instructions(self, override: Override, dag: Brackets) -> Override:
        """The InstRW with the instruction names or regexes in its dag.

        Regexes are not matched here.
        """
        first, *rest = finished_parts(dag) or [[]]
        values = [first[1:], *rest]
        if name_of(first[:1]) == "instregex":
            return override._replace(regexes=tuple(filter(None, map(string_of, values))))
        if name_of(first[:1]) == "instrs":
            names = filter(None, (record_name(value, self._scope) for value in values))
            return override._replace(instructions=_distinct(tuple(names)))
        return override

    def _subject(self, kind: ClassKind, *declared: str) -> tuple[str | None, Arguments]:
        """The name of the write or read that the definition describes, and the arguments.

        A SchedWriteRes or SchedReadAdvance describes itself. A WriteRes or ReadAdvance describes
        its first argument.
        """
        if self._parent.startswith("Sched"):
            self._define(SchedClass("", kind, self._place))
            return self._name, Arguments(self._call, *declared)
        arguments = Arguments(self._call, kind, *declared)
        name = self._class_name(arguments[kind])
        self._records.name_classes((name,) if name else (), kind)
        return name, arguments

    def _define(self, sched_class: SchedClass) -> bool:
        if self._name is None:
            return False
        model = None if self._parent in CLASS_KINDS else self._model()
        defined = sched_class._replace(name=self._name, model=model)
        return self._records.classes.setdefault(self._name, defined) is defined

    def _uses(self, resources: tuple[str, ...]) -> tuple[UnitUse, ...] | None:
        if not resources:
            return ()
        definition = self._definition
        by_default = definition.takes_default(*RELEASE_FIELDS)
        release = () if by_default else integers(definition.field(*RELEASE_FIELDS))
        acquire = integers(written) if (written := definition.field(*ACQUIRE_FIELDS)) else ()
        if release is None or acquire is None or not definition.statement.finished:
            return None
        return unit_uses(resources, release, acquire)

    def _class_name(self, value: WrittenValue) -> str | None:
        name = record_name(value, self._scope)
        return name if name and self._are_records((name,)) else None

    def _are_records(self, names: tuple[str, ...]) -> bool:
        """Whether the names are records, and not parameters of a multiclass outside the excerpt."""
        return self._scope.outermost or all(map(_CLASS_NAME.fullmatch, names))

    def _names(self, value: WrittenValue) -> tuple[str, ...] | None:
        return record_names(value, self._scope)

    def _number(self, field: str) -> int | None:
        if self._definition.takes_default(field):
            return _WRITE_DEFAULTS.get(field)
        value = self._definition.field(field)
        return {"true": 1, "false": 0}.get(name_of(value) or "", integer_of(value))

    def _model(self) -> str | None:
        return self._model_named(self._definition.field("SchedModel"))

    def _model_named(self, value: WrittenValue) -> str | None:
        name = record_name(value, self._scope)
        if name:
            self._records.name_model(name, self._place)
        return name


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


_READERS: dict[str, Callable[[_SchedDefReader], bool]] = {
    "SchedMachineModel": _SchedDefReader.model,
    "ProcessorModel": _SchedDefReader.processor,
    "WriteSequence": _SchedDefReader.sequence,
    "SchedAlias": _SchedDefReader.alias,
    **dict.fromkeys(("FuncUnit", "ProcResource", "ProcResGroup"), _SchedDefReader.unit),
    **dict.fromkeys(CLASS_KINDS, _SchedDefReader.plain_class),
    **dict.fromkeys(("SchedWriteVariant", "SchedReadVariant"), _SchedDefReader.variant),
    **dict.fromkeys(("WriteRes", "SchedWriteRes"), _SchedDefReader.write),
    **dict.fromkeys(("ReadAdvance", "SchedReadAdvance"), _SchedDefReader.advance),
    **dict.fromkeys(("InstRW", "ItinRW"), _SchedDefReader.override),
}


def read_itineraries(statement: WrittenStatement, passage: Passage, records: LlvmRecords) -> None:
    """Record a statement's InstrItinData entries, including any whose first line is missing.

    If a list of stages is truncated, the visible stages are kept and ``more_stages`` is set. The
    ``latency`` is then unknown, since it depends on when the last stage ends.
    """
    whole_statement = Brackets("", None, statement.start, statement.end, statement.items, False)
    _EntryReader(statement.scope, passage, records).search(whole_statement)


class _EntryReader:
    """Records the InstrItinData entries of one statement."""

    def __init__(self, scope: LexicalScope, passage: Passage, records: LlvmRecords) -> None:
        self._scope = scope
        self._passage = passage
        self._records = records

    def search(self, group: Brackets) -> None:
        """Record the InstrItinData entries at any depth in a group of brackets."""
        recorded_stages = None
        if group.head == "InstrItinData":
            arguments = Arguments(group, *_ENTRY)
            recorded_stages = brackets_of(arguments["stages"], "[")
            self._add(group, arguments)
        elif (group.head or "").endswith("InstrItinData"):
            recorded_stages = self._add_of_subclass(group)
        elif group.bracket in ("", "<") and not group.opened:
            recorded_stages = self._add_without_start(group)
        for item in group.items:
            if isinstance(item, Brackets) and item.head != "InstrStage":
                if item is not recorded_stages and item.bracket == "[" and _stages_in(item):
                    self._add_from_stages([item], closed=False)
                self.search(item)

    def _add_of_subclass(self, group: Brackets) -> Brackets | None:
        """Record an entry that uses an unknown subclass of InstrItinData, and return its stages.

        Arguments after the stages are ignored, since the subclass may give them other meanings.
        """
        arguments = Arguments(group, *_ENTRY)
        stages = brackets_of(arguments["stages"], "[")
        if stages is None or not _stages_in(stages):
            return None
        entry = replace(group, items=group.items[: group.items.index(stages) + 1], closed=False)
        self._add(entry, Arguments(entry, *_ENTRY))
        return stages

    def _add_without_start(self, group: Brackets) -> Brackets | None:
        """Record an entry whose start is missing.

        Return its list of stages, if that is complete.
        """
        items = list(dropwhile(lambda item: isinstance(item, TdToken), group.items))
        first = brackets_of(items[:1], "[")
        if first and first.closed and _stages_in(first):
            self._add_from_stages(items, group.closed)
            return first
        if _stages_in(group):
            self._add_from_stages([group], closed=False)
        return None

    def _add_from_stages(self, items: list[Item], closed: bool) -> None:
        entry = Brackets("<", None, items[0].start, items[-1].end, items, False, closed)
        self._add(entry, Arguments(entry, *_ENTRY[1:]))

    def _add(self, entry: Brackets, arguments: Arguments) -> None:
        name = record_name(arguments["Class"], self._scope)
        stages, complete = self._stages(arguments["stages"])
        if name is None and not stages:
            return
        cycles = integers(arguments["operandcycles"])
        named = record_names(arguments["bypasses"], self._scope)
        bypasses = named and bypass_names(named)
        timing = Timing(
            "itinerary",
            name,
            None,
            self._passage.place_at(entry.start),
            latency=stage_latency(stages) if stages is not None and complete else None,
            uops=1 if arguments.takes_default("uops") else integer_of(arguments["uops"]),
            stages=stages,
            more_stages=bool(stages) and not complete,
            operand_cycles=() if arguments.takes_default("operandcycles") else cycles,
            bypasses=() if arguments.takes_default("bypasses") else bypasses,
        )
        self._records.timings.append(timing)
        self._records.name_classes((name,) if name else (), "itinerary")
        self._passage.understand(entry.start, entry.end)

    def _stages(self, value: WrittenValue) -> tuple[tuple[Stage, ...] | None, bool]:
        """The visible stages, and whether the list is complete."""
        listed = value[0] if len(value) == 1 else None
        if not isinstance(listed, Brackets) or listed.head or listed.is_dag:
            return None, False
        stages = tuple(map(self._stage, _stages_in(listed)))
        complete = listed.whole and len(stages) == len(listed.parts())
        return (stages if stages or complete else None), complete

    def _stage(self, call: Brackets) -> Stage:
        arguments = Arguments(call, *_STAGE)
        units = record_names(arguments["units"], self._scope)
        self._records.name_units(units or (), "unit")
        return Stage(
            integer_of(arguments["cycles"]),
            units,
            -1 if arguments.takes_default("timeinc") else integer_of(arguments["timeinc"]),
            reserved=name_of(arguments["kind"]) == "Reserved",
        )


def _stages_in(group: Brackets) -> list[Brackets]:
    return [
        item for item in group.items if isinstance(item, Brackets) and item.head == "InstrStage"
    ]
