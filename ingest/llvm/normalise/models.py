"""Reads each processor's scheduling model, with its itineraries and its resources."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.description.place import Place
from mddb.description.scheduling import Model, ModelKind, Processor, Stage, Timing, Unit, UnitUse
from mddb.ingest.llvm.normalise.places import Places
from mddb.ingest.llvm.normalise.sched_classes import SchedNames
from mddb.ingest.llvm.tablegen.records import Record, Records, in_compiler_order
from mddb.relations import closure

# A function from a field's name to its integer value in one record, or None if that is unknown.
NumberOfField = Callable[[str], int | None]

# MCSchedModel's values for a property that is left at -1.
_DEFAULTS = {
    "IssueWidth": 1,
    "MicroOpBufferSize": 0,
    "LoadLatency": 4,
    "HighLatency": 10,
    "MispredictPenalty": 10,
}
_KINDS: dict[tuple[bool, bool], ModelKind] = {
    (False, False): "none",
    (True, False): "itineraries",
    (False, True): "machine_model",
    (True, True): "both",
}

_RESERVED = 1

# Each field's current name, then its name up to LLVM 17.
RELEASE_FIELDS = ("ReleaseAtCycles", "ResourceCycles")
ACQUIRE_FIELDS = ("AcquireAtCycles", "StartAtCycles")


class UsedModel(NamedTuple):
    """A model that a processor uses. ``itineraries`` is None if there are no itinerary entries."""

    model: Model
    itineraries: Record | None


def read_models(records: Records) -> tuple[list[UsedModel], list[Processor]]:
    """The models in use and the processors, ordered by processor name as in collectProcModels."""
    with_writes = {
        record.text("SchedModel")
        for class_name in ("ProcWriteResources", "ItinRW")
        for record in records.derived(class_name)
    }
    # From LLVM 21, throughput counts a resource's cycles from AcquireAtCycles. Detect that release
    # by the field CycleTunables, which is also new in 21.
    from_acquire = any(read.has("CycleTunables") for read in records.derived("ProcReadAdvance"))
    models: dict[str, UsedModel] = {}
    processors = []
    for record in sorted(records.derived("Processor"), key=_processor_name):
        properties = record.ref("SchedModel")
        if properties is None:
            raise record.error("this processor has no SchedModel")
        proc_itin = _with_entries(record.ref("ProcItin"))
        key = proc_itin or properties
        if key.name not in models:
            itineraries = proc_itin or _with_entries(properties.ref("Itineraries"))
            kind = _KINDS[itineraries is not None, key.name in with_writes]
            models[key.name] = UsedModel(_model(key, kind, properties, from_acquire), itineraries)
        processors.append(Processor(_processor_name(record), key.name, record.place))
    return list(models.values()), processors


def _processor_name(record: Record) -> str:
    return record.string("Name") or ""


def _with_entries(itineraries: Record | None) -> Record | None:
    return itineraries if itineraries and itineraries.names("IID") else None


def _model(key: Record, kind: ModelKind, properties: Record, from_acquire: bool) -> Model:
    unsupported = properties.names("UnsupportedFeatures") or ()
    model = Model(
        key.name,
        kind,
        key.place,
        counts_from_acquire=from_acquire,
        checks_overlap=properties.bit("FullInstRWOverlapCheck"),
    )
    return with_properties(model, properties.integer, unsupported, _DEFAULTS)


def with_properties(
    model: Model, number: NumberOfField, unsupported: Sequence[str], defaults: Mapping[str, int]
) -> Model:
    """The model with its SchedMachineModel's fields filled in. A -1 selects the default."""

    def or_default(field: str) -> int | None:
        value = number(field)
        return defaults.get(field) if value is None or value < 0 else value

    complete = number("CompleteModel")
    return model._replace(
        issue_width=or_default("IssueWidth"),
        micro_op_buffer_size=or_default("MicroOpBufferSize"),
        load_latency=or_default("LoadLatency"),
        high_latency=or_default("HighLatency"),
        mispredict_penalty=or_default("MispredictPenalty"),
        complete=None if complete is None else bool(complete),
        unsupported_features=tuple(dict.fromkeys(unsupported)),
    )


def itinerary_timings(
    models: Sequence[UsedModel], names: SchedNames, places: Places
) -> Iterator[Timing]:
    """A timing for every InstrItinData of every model, in the order of ``IID``.

    If `Places` cannot find an entry's line, the line that tblgen reports is used. But if tblgen
    merged equal entries of several ``IID`` lists, the line of this model's list is used.
    """
    lists = {
        used.itineraries: used.itineraries.refs("IID") or () for used in models if used.itineraries
    }
    uses = Counter(entry for entries in lists.values() for entry in set(entries))
    timings = {entry: _timing(entry, names) for entry in uses}
    for model, itineraries in models:
        if itineraries is None:
            continue
        whole_list = _list_place(itineraries, names)
        entries = lists[itineraries]
        for entry, place in zip(entries, places.of_entries(itineraries), strict=True):
            fallback = (
                names.place_in_target(entry.place, whole_list) if uses[entry] == 1 else whole_list
            )
            yield timings[entry]._replace(model=model.name, place=place or fallback)


def functional_units(
    records: Records, models: Sequence[UsedModel], names: SchedNames
) -> Iterator[Unit]:
    """The FuncUnits in the order of ``FU``, except those listed only by unused itineraries."""
    users: defaultdict[Record, list[str]] = defaultdict(list)
    for model, itineraries in models:
        for unit in _units_of(itineraries) if itineraries else ():
            users[unit].append(model.name)
    listed = {
        unit
        for itineraries in records.derived("ProcessorItineraries")
        for unit in itineraries.refs("FU") or ()
    }
    unlisted = [unit for unit in records.derived("FuncUnit") if unit not in listed]
    for unit in dict.fromkeys([*users, *unlisted]):
        yield Unit(names[unit.name], "unit", unit.place, models=tuple(users[unit]))


def _units_of(itineraries: Record) -> dict[Record, None]:
    staged = (
        unit
        for entry in itineraries.refs("IID") or ()
        for stage in entry.refs("Stages") or ()
        for unit in stage.refs("Units") or ()
    )
    return dict.fromkeys([*(itineraries.refs("FU") or ()), *staged])


def _list_place(itineraries: Record, names: SchedNames) -> Place:
    return names.place_in_target(itineraries.field_place("IID"), itineraries.place)


def _timing(entry: Record, names: SchedNames) -> Timing:
    stages = tuple(_stage(stage, names) for stage in entry.refs("Stages") or ())
    return Timing(
        "itinerary",
        names.one(entry, "TheClass"),
        None,
        entry.place,
        latency=stage_latency(stages),
        uops=entry.integer("NumMicroOps"),
        stages=stages,
        operand_cycles=entry.integers("OperandCycles"),
        bypasses=bypass_names(entry.names("Bypasses") or ()),
    )


def bypass_names(names: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(None if name == "NoBypass" else name for name in names)


def _stage(stage: Record, names: SchedNames) -> Stage:
    return Stage(
        stage.integer("Cycles"),
        names.listed(stage, "Units"),
        stage.integer("TimeInc"),
        reserved=stage.integer("Kind") == _RESERVED,
    )


def stage_latency(stages: Sequence[Stage]) -> int | None:
    """The cycle by which all the stages have ended, as in InstrItineraryData::getStageLatency."""
    start = latency = 0
    for stage in stages:
        if stage.cycles is None or stage.time_inc is None:
            return None
        latency = max(latency, start + stage.cycles)
        start += stage.time_inc if stage.time_inc >= 0 else stage.cycles
    return latency


class ResourceReader:
    """Reads processor resources.

    A resource belongs to the model in its SchedModel field, and to each model whose writes use it.
    """

    def __init__(self, records: Records, models: Container[str], names: SchedNames) -> None:
        self._names = names
        self._all = in_compiler_order(
            [*records.derived("ProcResourceUnits"), *records.derived("ProcResGroup")]
        )
        self._of_kind = {(r.text("Kind"), r.text("SchedModel")): r for r in self._all}
        self._users: defaultdict[Record, dict[str | None, None]] = defaultdict(dict)
        for resource in self._all:
            if (model := resource.text("SchedModel")) in models:
                self._add_user(resource, model)

    def uses(self, write: Record, model: str | None) -> tuple[UnitUse, ...] | None:
        """The resources that a write holds on a model. Also adds the resources to that model.

        The result is None if the write is invalid: a resource is missing from the model, or its
        lists differ in length. tblgen would reject an instruction that used such a write.
        """
        kinds = write.refs("ProcResources") or ()
        resources = [resource for kind in kinds if (resource := self._resolve(kind, model))]
        for resource in resources:
            self._add_user(resource, model)
        if len(resources) != len(kinds):
            return None
        units = [self._names[resource.name] for resource in resources]
        return unit_uses(units, _cycles(write, RELEASE_FIELDS), _cycles(write, ACQUIRE_FIELDS))

    def units(self) -> Iterator[Unit]:
        """The resources that belong to some model. Call this after the last call of `uses`."""
        used = (r for r in self._all if r in self._users or r.text("SchedModel") is None)
        kept = set(closure(used, self._super_and_members))
        return (self._unit(resource) for resource in self._all if resource in kept)

    def _resolve(self, kind: Record, model: str | None) -> Record | None:
        """The resource that a ProcResourceKind resolves to on a model, as in findProcResUnits."""
        if kind.is_a("ProcResourceUnits") or kind.is_a("ProcResGroup"):
            return kind
        return self._of_kind.get((kind.name, model))

    def _super(self, resource: Record) -> Record | None:
        kind = resource.ref("Super")
        return kind and self._resolve(kind, resource.text("SchedModel"))

    def _super_and_members(self, resource: Record) -> Iterator[Record]:
        return filter(None, (self._super(resource), *(resource.refs("Resources") or ())))

    def _add_user(self, resource: Record | None, model: str | None) -> None:
        while resource is not None and model not in self._users[resource]:
            self._users[resource][model] = None
            resource = self._super(resource)

    def _unit(self, resource: Record) -> Unit:
        is_group = resource.is_a("ProcResGroup")
        counted = resource.refs("Resources") or () if is_group else (resource,)
        super_unit = self._super(resource)
        return Unit(
            self._names[resource.name],
            "group" if is_group else "resource",
            resource.place,
            count=sum(part.integer("NumUnits") or 0 for part in counted),
            buffer_size=resource.integer("BufferSize"),
            super_unit=self._names[super_unit.name] if super_unit else None,
            members=self._names.listed(resource, "Resources"),
            models=tuple(filter(None, self._users.get(resource, ()))),
        )


def _cycles(write: Record, fields: tuple[str, str]) -> tuple[int, ...]:
    return write.integers(fields[0]) or write.integers(fields[1]) or ()


def unit_uses(
    units: Sequence[str], release: Sequence[int], acquire: Sequence[int]
) -> tuple[UnitUse, ...] | None:
    """The units that a write holds, and when. None if the three lists differ in length.

    An empty ``release`` (ReleaseAtCycles) defaults to 1 for each unit, and an empty ``acquire``
    (AcquireAtCycles) to 0.
    """
    ends, starts = release or (1,) * len(units), acquire or (0,) * len(units)
    if not len(units) == len(ends) == len(starts):
        return None
    spans = zip(units, starts, ends, strict=True)
    return tuple(UnitUse(unit, start, end - start) for unit, start, end in spans)
