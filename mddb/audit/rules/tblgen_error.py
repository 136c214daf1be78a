"""A model that `llvm-tblgen -gen-subtarget` refuses, although its records can be read.

- An instruction, or one of a model's `InstRW`s, lists a write or read that the model does not
  define. An instruction's `SchedRW` counts even if an `InstRW` replaces it.
- A model with `CompleteModel = 1` has no scheduling information for an instruction it supports.
- Two resource groups overlap, and no group contains both.
- A model has resources but no write.
- An `InstRW` lists no instruction, an alias joins a write and a read, or a CPU is defined twice.

`conflicting-definition`, `malformed-write` and `sibling-mismatch` report other causes as errors.

Faulty, if an instruction lists `WriteDiv`:

    let SchedModel = SmallModel in { def : WriteRes<WriteALU, [ALU]>; }

Fine: the same with `def : WriteRes<WriteDiv, []> { let Unsupported = 1; }` as well.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations

from mddb.audit.finding import Finding, Series, see
from mddb.audit.llvm_target import AuditedTarget
from mddb.catalog.entities import load_each
from mddb.catalog.reader import remembered
from mddb.description.instructions import Alternative, Instruction
from mddb.description.scheduling import Model
from mddb.names import some
from mddb.relations import closure, group_by
from mddb.timing.llvm.declared import Ids, Leaves, SchedKey, SchedModels

SEVERITY = "error"

_REFUSED = "tblgen refuses that."
# The classes in TargetSchedule.td that mean "no write" and "no advance".
_BUILT_IN = ("NoWrite", "ReadDefault")


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    declared = target.declared
    writeless = [key for key in declared.instructions if not _has_write(declared, key)]
    itineraries = {key.itinerary for key in writeless}
    listed = {key.classes for key in declared.instructions}
    unsupported = defaultdict(set)
    for table in declared.writes, declared.advances:
        for key, model_id in (pair for pair, each in table.items() if each.unsupported):
            unsupported[model_id].add(key)
    for model in declared.models:
        if model.kind in ("machine_model", "both"):
            yield from _undefined(declared, model, listed, itineraries, unsupported[model.id])
        if model.complete:
            yield from _incomplete(target, model, writeless)
        yield from _resources(declared, model)
    yield from _definitions(target)


def _has_write(declared: SchedModels, key: SchedKey) -> bool:
    return any(declared.classes[each].kind == "write" for each in key.classes)


def _undefined(
    declared: SchedModels,
    model: Model,
    listed: set[Ids],
    itineraries: set[int | None],
    unsupported: set[int],
) -> Iterator[Finding]:
    """Findings for writes and reads that a model lacks (FindWriteResources, FindReadAdvance)."""
    leaves = Leaves(declared, model.id)

    @cache
    def parts(key: int) -> list[int]:
        if (alias := leaves.alias(key)) is not None:
            return [alias]
        cases = (case.member_ids for case in declared.cases.get(key, ()))
        if declared.classes[key].form == "sequence":
            return [
                member
                for members in cases
                for member in _through_first_unsupported(unsupported, members)
            ]
        return [member for members in cases for member in members]

    lists = listed | {
        each.class_ids
        for each in declared.overrides.values()
        if each.model_id == model.id
        and (each.instruction_ids or itineraries.intersection(each.itinerary_ids))
    }
    roots = set[int]().union(*lists)
    reads = {key for key in roots if declared.classes[key].kind == "read"}
    roots -= reads
    roots.update(
        *(_through_first_unsupported(unsupported, filter(reads.__contains__, ids)) for ids in lists)
    )
    for key in sorted(closure(roots, parts)):
        each = declared.classes[key]
        if parts(key) or each.name in _BUILT_IN:
            continue
        if (leaves.steps if each.kind == "write" else leaves.advance)(key) is None:
            wanted = "WriteRes" if each.kind == "write" else "ReadAdvance"
            yield Finding(
                f"{each.name} on {model.name}",
                f"{model.name} has no {wanted} or SchedAlias for {each.name}. {_REFUSED}",
                model.place,
                [model.id],
                see([each]),
                series=Series(f"undefined classes on {model.name}", "classes"),
            )


def _through_first_unsupported(unsupported: set[int], keys: Iterable[int]) -> Iterator[int]:
    """The class ids up to and including the first Unsupported class, where tblgen stops."""
    for key in keys:
        yield key
        if key in unsupported:
            return


@remembered
def _needing_numbers(target: AuditedTarget, key: SchedKey) -> list[Instruction]:
    """The instructions with ``key`` that a CompleteModel must cover. ``key`` lists no write."""
    alternatives = load_each(target.db, Alternative, target.declared.instructions[key])
    members = load_each(target.db, Instruction, (each.instruction_id for each in alternatives))
    # tblgen accepts an instruction with no class at all if it sets SchedRW to an empty list.
    has_class = _has_itinerary(target, key) or key.classes or key.overrides
    return [x for x in members if (has_class or x.sched_rw_unset) and not x.no_scheduling_info]


def _has_itinerary(target: AuditedTarget, key: SchedKey) -> bool:
    return key.itinerary is not None and target.classes[key.itinerary].name != "NoItinerary"


def _incomplete(
    target: AuditedTarget, model: Model, writeless: list[SchedKey]
) -> Iterator[Finding]:
    """The finding if the model would fail CodeGenSchedModels::checkCompleteness."""
    unsupported = set(model.unsupported_features)
    left = [
        each
        for key in writeless
        if model.id not in target.declared.inst_rws(key)
        if not (model.uses_itineraries and _has_itinerary(target, key))
        for each in _needing_numbers(target, key)
        if unsupported.isdisjoint(each.features)
    ]
    if left:
        message = (
            f"{model.name} is a CompleteModel, but has no write or InstRW for"
            f" {some(each.name for each in left)}. {_REFUSED}"
        )
        yield Finding(f"{model.name} is incomplete", message, left[0].place, [model.id], see(left))


def _resources(declared: SchedModels, model: Model) -> Iterator[Finding]:
    """Findings for the resources that EmitProcessorModels or verifyProcResourceGroups refuse."""
    units = [each for each in declared.units if each.kind != "unit" and model.id in each.model_ids]
    if units and model.kind not in ("machine_model", "both"):
        message = f"{model.name} has resources, but no WriteRes or SchedWriteRes. {_REFUSED}"
        yield Finding(f"resources of {model.name}", message, model.place, [model.id], see(units))
    groups = [(each, set(each.members)) for each in units if each.kind == "group"]
    for (one, members_of_one), (other, members_of_other) in combinations(groups, 2):
        both = members_of_one | members_of_other
        if members_of_one & members_of_other and not any(both <= members for _, members in groups):
            message = f"{one.name} overlaps {other.name}, but no group holds both. {_REFUSED}"
            subject = f"{one.name} and {other.name}"
            yield Finding(subject, message, other.place, [model.id], see([one]))


def _definitions(target: AuditedTarget) -> Iterator[Finding]:
    declared = target.declared
    for each in declared.overrides.values():
        if each.kind == "InstRW" and not (each.instruction_ids or each.regexes):
            message = f"This InstRW lists no instruction. {_REFUSED}"
            yield Finding(f"empty InstRW on {each.model}", message, each.place)
    for alias in (each for aliases in declared.aliases.values() for each in aliases):
        if declared.classes[alias.class_id].kind != declared.classes[alias.target_id].kind:
            message = f"This alias joins a write and a read. {_REFUSED}"
            yield Finding(f"{alias.sched_class} as {alias.target}", message, alias.place)
    for name, cpus in group_by(target.cpus, lambda cpu: cpu.name).items():
        if cpus[1:]:
            where = cpus[-1].place
            yield Finding(f"CPU {name}", f"Two processors are called {name}. {_REFUSED}", where)
