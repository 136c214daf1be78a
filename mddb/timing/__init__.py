"""The timing models: how each compiler gets from an instruction to cycles.

`model.py` is the interface. This module is the one place that chooses among its implementations.
"""

from collections.abc import Iterable

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Facts, settle
from mddb.conditions.logic import conjunction
from mddb.description.expr import NEVER
from mddb.relations import group_by
from mddb.timing.model import InsnCost, SchedInsn, Scheduled, TimingModel
from mddb.timing.outcomes import Outcome


def timing_model(db: Reader, cpu_group: CpuGroup, class_kind: str | None = None) -> TimingModel:
    """The timing model of these CPUs.

    An LLVM CPU may have both itineraries and a machine model. The itineraries are used unless
    ``class_kind`` is ``write`` or ``read``.
    """
    if cpu_group.source.compiler == "gcc":
        return _automaton_model(db, cpu_group)
    if cpu_group.model:
        by_itinerary = cpu_group.model.uses_itineraries and class_kind not in ("write", "read")
    else:
        by_itinerary = class_kind == "itinerary"
    return _itinerary_model(db, cpu_group) if by_itinerary else _machine_model(db, cpu_group)


def sched_insns(
    db: Reader, cpu_group: CpuGroup, matches: Iterable[Match], assumed: Facts | None = None
) -> list[SchedInsn]:
    """The `SchedInsn`s of the matches on these CPUs, except those that ``assumed`` rules out."""
    insns: list[SchedInsn] = []
    for match in matches:
        only_if = settle(match.only_if, assumed) if assumed and match.only_if else match.only_if
        if only_if != NEVER:
            settled = (
                match if only_if is match.only_if else match._replace(only_if=conjunction(only_if))
            )
            insns += timing_model(db, cpu_group, match.kind).insns(settled)
    return insns


@remembered
def scheduled_alike(db: Reader, cpu_group: CpuGroup) -> list[CpuGroup]:
    """Split a CPU group so that the target's C or C++ treats all the CPUs in each part alike."""
    alike = group_by(cpu_group.cpus, timing_model(db, cpu_group).cpu_key)
    return [cpu_group._replace(cpus=tuple(own)) for own in alike.values()] or [cpu_group]


@remembered
def stand_in(db: Reader, alike: CpuGroup) -> CpuGroup:
    """A single CPU that represents a group from `scheduled_alike`.

    Groups with the same model and `cpu_key` get the same CPU, and so share cached results.
    """
    key = stand_in, alike.source, alike.model, *map(timing_model(db, alike).cpu_key, alike.cpus[:1])
    first: CpuGroup = db.memory.setdefault(key, alike._replace(cpus=alike.cpus[:1]))
    return first


def mca_model(db: Reader, cpu_group: CpuGroup) -> TimingModel:
    """As `timing_model`, but a machine model is read as llvm-mca reads it."""
    from mddb.timing.llvm.machine import MachineModel, McaModel

    model = timing_model(db, cpu_group)
    return McaModel(db, cpu_group) if isinstance(model, MachineModel) else model


def class_cost(db: Reader, cpu_group: CpuGroup, match: Match, outcome: Outcome) -> InsnCost:
    """The cost of one outcome of a class, without reference to any instruction."""
    model = timing_model(db, cpu_group, match.kind)
    return model.cost(Scheduled(SchedInsn(model, match, (outcome,)), outcome))


# Each model is imported when it is first needed, so that a lookup starts quickly.


@remembered
def _automaton_model(db: Reader, cpu_group: CpuGroup) -> TimingModel:
    from mddb.timing.gcc.model import AutomatonModel

    return AutomatonModel(db, cpu_group)


@remembered
def _itinerary_model(db: Reader, cpu_group: CpuGroup) -> TimingModel:
    from mddb.timing.llvm.itinerary import ItineraryModel

    return ItineraryModel(db, cpu_group)


@remembered
def _machine_model(db: Reader, cpu_group: CpuGroup) -> TimingModel:
    from mddb.timing.llvm.machine import MachineModel

    return MachineModel(db, cpu_group)
