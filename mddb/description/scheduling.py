"""CPUs, units, scheduling classes and forwarding, as the description declares them."""

from typing import Literal, NamedTuple

from mddb.description.expr import Expr
from mddb.description.place import Place

UnitKind = Literal["unit", "resource", "group"]
UnitRuleKind = Literal["exclusion", "presence", "final_presence", "absence", "final_absence"]


class Automaton(NamedTuple):
    name: str
    place: Place


class Unit(NamedTuple):
    """A GCC cpu unit or LLVM FuncUnit (``unit``), a ProcResource, or a ProcResGroup.

    ``place`` is None for a unit that a partial source uses but does not define.
    """

    name: str
    kind: UnitKind
    place: Place | None
    automaton: str | None = None
    count: int | None = None  # type: ignore[assignment]  # hides tuple.count
    buffer_size: int | None = None
    super_unit: str | None = None
    members: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    id: int = 0
    model_ids: tuple[int, ...] = ()


class UnitRule(NamedTuple):
    """An exclusion, presence or absence set.

    Each pattern is a list of units, and matches when all of them are reserved.
    """

    kind: UnitRuleKind
    units: tuple[str, ...]
    patterns: tuple[tuple[str, ...], ...]
    place: Place


class NamedReservation(NamedTuple):
    """A ``define_reservation``."""

    name: str
    regexp: str
    place: Place


class UnitUse(NamedTuple):
    """A unit that is held for ``cycles`` cycles, starting ``cycle`` cycles after issue."""

    unit: str
    cycle: int
    cycles: int


ModelKind = Literal["automaton", "itineraries", "machine_model", "both", "none"]
ClassKind = Literal["reservation", "itinerary", "write", "read"]
ClassForm = Literal["plain", "sequence", "variant"]
TimingKind = Literal["reservation", "itinerary", "write"]


class Model(NamedTuple):
    """An LLVM SchedMachineModel, or a bare Processor's itineraries, with defaults filled in.

    For a GCC port, ingest derives a model for each value of the attribute that selects the CPU.

    counts_from_acquire  true if throughput ignores the cycles before ``AcquireAtCycles``
    checks_overlap       LLVM's ``FullInstRWOverlapCheck``
    """

    name: str
    kind: ModelKind
    place: Place | None
    issue_width: int | None = None
    micro_op_buffer_size: int | None = None
    load_latency: int | None = None
    high_latency: int | None = None
    mispredict_penalty: int | None = None
    complete: bool | None = None
    unsupported_features: tuple[str, ...] = ()
    counts_from_acquire: bool | None = None
    checks_overlap: bool | None = None
    id: int = 0

    @property
    def uses_itineraries(self) -> bool:
        """Whether latency comes from itineraries. They win if there is also a machine model."""
        return self.kind in ("itineraries", "both")


class Processor(NamedTuple):
    """An LLVM processor. GCC's CPUs are derived from the reservations instead."""

    name: str
    model: str | None
    place: Place


class ProcessorAlias(NamedTuple):
    """Another name that ``-mcpu`` takes for a processor."""

    name: str
    processor: str
    place: Place


class TuneName(NamedTuple):
    """A GCC ``-mtune`` name, and the value that it gives the attribute that selects the CPU."""

    name: str
    attribute: str
    value: str
    place: Place


class Case(NamedTuple):
    """One SchedVar of a variant, or the list of writes in a WriteSequence.

    ``condition`` is None if the case always applies.
    """

    condition: Expr | None
    members: tuple[str, ...]
    place: Place
    member_ids: tuple[int, ...] = ()
    condition_id: int | None = None


class SchedClass(NamedTuple):
    """A ``define_insn_reservation``, InstrItinClass, SchedWrite or SchedRead.

    ``place`` is None for a class that a partial source names but does not define.
    """

    name: str
    kind: ClassKind
    place: Place | None
    condition: Expr | None = None
    form: ClassForm = "plain"
    model: str | None = None
    cases: tuple[Case, ...] = ()
    repeat: int = 1
    variadic: bool = False
    id: int = 0
    model_id: int | None = None


class Alias(NamedTuple):
    """A SchedAlias. If ``model`` is None, the alias applies to every model."""

    sched_class: str
    target: str
    model: str | None
    place: Place
    id: int = 0
    class_id: int = 0
    target_id: int = 0
    model_id: int | None = None


class Stage(NamedTuple):
    """An InstrStage, which holds any one of ``units`` for ``cycles`` cycles.

    The next stage starts ``time_inc`` cycles after this one. As in LLVM, -1 means when this one
    ends.
    """

    cycles: int | None
    units: tuple[str, ...] | None
    time_inc: int | None
    reserved: bool = False


class Timing(NamedTuple):
    """A class's latency and units: a GCC reservation, InstrItinData, WriteRes or SchedWriteRes.

    latency       for an itinerary, the cycle in which the last stage ends
    alternatives  the ways to issue, each a list of unit uses. They are in the order tried, and
                  duplicates are kept. An LLVM write has one alternative, which has the resources
                  that the write lists but not the groups that contain them.
    more_stages   true if an excerpt shows only some of the stages
    """

    kind: TimingKind
    sched_class: str | None
    model: str | None
    place: Place
    latency: int | None = None
    uops: int | None = None
    regexp: str | None = None
    alternatives: tuple[tuple[UnitUse, ...], ...] | None = None
    stages: tuple[Stage, ...] | None = None
    operand_cycles: tuple[int, ...] | None = None
    bypasses: tuple[str | None, ...] | None = None
    unsupported: bool = False
    begin_group: bool = False
    end_group: bool = False
    more_stages: bool = False
    retire_ooo: bool | None = None
    id: int = 0
    class_id: int | None = None
    model_id: int | None = None

    def operand_cycle(self, operand: int | None) -> int | None:
        cycles = self.operand_cycles or ()
        return cycles[operand] if operand is not None and operand < len(cycles) else None

    def bypass(self, operand: int | None) -> str | None:
        bypasses = self.bypasses or ()
        return bypasses[operand] if operand is not None and operand < len(bypasses) else None


class Forwarding(NamedTuple):
    """A ``define_bypass`` with its globs expanded, or a ReadAdvance or SchedReadAdvance.

    cycles         a bypass's latency, or the cycles that an advance subtracts
    producers      for an advance, its ValidWrites; empty if it applies to every write
    consumers      for an advance, just its SchedRead
    addends        an advance's ``CycleTunables``: extra cycles for each producer
    unused_writes  ValidWrites that no instruction uses. Up to LLVM 18, such an entry makes the
                   advance apply to every write.
    """

    kind: Literal["bypass", "advance"]
    cycles: int
    producers: tuple[str, ...]
    consumers: tuple[str, ...]
    place: Place
    guard: str | None = None
    model: str | None = None
    addends: tuple[int, ...] = ()
    unsupported: bool = False
    unused_writes: tuple[str, ...] = ()
    id: int = 0
    model_id: int | None = None
    producer_ids: tuple[int, ...] = ()
    consumer_ids: tuple[int, ...] = ()


class Override(NamedTuple):
    """An InstRW, with its regular expressions already matched, or an ItinRW.

    If several apply to an instruction on one model, the first wins.
    """

    kind: Literal["InstRW", "ItinRW"]
    model: str | None
    classes: tuple[str, ...]
    place: Place
    instructions: tuple[str, ...] = ()
    regexes: tuple[str, ...] = ()
    itinerary_classes: tuple[str, ...] = ()
    id: int = 0
    model_id: int | None = None
    class_ids: tuple[int, ...] = ()
    instruction_ids: tuple[int, ...] = ()
    itinerary_ids: tuple[int, ...] = ()
