"""The features of each CPU, and the instructions that those features make available.

``cpu`` is always spelled as in the source. A result of None means unknown. An instruction's
*requirement* is the condition on features under which it exists.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from mddb.catalog.entities import load, load_all, load_expression
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.logic import fold, truth
from mddb.description.expr import Condition
from mddb.description.features import CpuFeatures, Feature
from mddb.description.instructions import Instruction
from mddb.relations import closure


class _Features(NamedTuple):
    """A source's features.

    implies   the features that each feature directly implies
    modes     the features, such as Thumb, that can be on or off in each compilation; a mode is
              always on for a CPU that lists it
    optional  the features that a CPU may have even if it does not list them
    listed    the features that each CPU lists directly
    """

    implies: dict[str, tuple[str, ...]]
    modes: set[str]
    optional: set[str]
    listed: dict[str, tuple[str, ...]]


class Availability(NamedTuple):
    """Whether CPUs have an instruction. If they do not, ``needs`` has the missing features."""

    available: bool | None = None
    needs: tuple[str, ...] = ()


# Whether a CPU can satisfy a condition, and whether it can satisfy the condition's negation.
# It can satisfy both if the condition tests a mode, such as Thumb.
_BothWays = tuple[Availability, Availability]


def features_of(db: Reader, source: Source, cpu: str) -> list[str] | None:
    """The CPU's features, including implied features, sorted."""
    present = _all_features(db, source.id, cpu)
    return None if present is None else sorted(present)


class FeatureTests(NamedTuple):
    """The results of the ``hasFeature`` tests in LLVM's predicates, for one group of CPUs.

    A feature is included only if all of the CPUs have it or all of them lack it.
    """

    verdicts: frozenset[tuple[str, bool]]

    def __bool__(self) -> bool:
        return bool(self.verdicts)

    def holds(self, test: Condition) -> bool | None:
        if test.op == "match_test" and test.args:
            return truth(test.args[0], self.holds)
        return dict(self.verdicts).get(test.name or "") if test.op == "feature" else None


def feature_tests(db: Reader, source: Source, cpus: Sequence[str]) -> FeatureTests:
    verdicts = set()
    for name in _tested_features(db, source.id):
        each_cpu = (_all_features(db, source.id, cpu) for cpu in cpus)
        found = {None if present is None else name in present for present in each_cpu}
        if found in ({True}, {False}):
            verdicts.add((name, True in found))
    return FeatureTests(frozenset(verdicts))


@remembered
def _tested_features(db: Reader, source_id: int) -> list[str]:
    texts = db.column("timing/feature_tests", source=source_id)
    names = {name for text in texts for name in re.findall(r"hasFeature\(([^():]+)\)", text)}
    return [name for name in names if name in _features(db, source_id).implies]


def is_64_bit(db: Reader, cpu_group: CpuGroup) -> bool:
    """Whether the CPUs are known to have the feature that both compilers call ``64bit``."""
    return any(
        "64bit" in (_all_features(db, cpu_group.source.id, cpu) or ()) for cpu in cpu_group.cpus
    )


def has_instruction(db: Reader, source: Source, cpu: str, instruction_id: int) -> bool | None:
    return _instruction_verdict(db, source, cpu, instruction_id).available


def missing_features(db: Reader, source: Source, cpu: str, instruction_id: int) -> list[str]:
    """The features that an instruction needs and the CPU lacks, such as ``["sve2 or sme"]``."""
    return list(_instruction_verdict(db, source, cpu, instruction_id).needs)


def all_lack(db: Reader, cpu_group: CpuGroup, instruction_id: int) -> bool:
    """Whether every CPU of the group is known to lack an instruction. False for an empty group."""
    source, cpus = cpu_group.source, cpu_group.cpus
    return bool(cpus) and all(
        has_instruction(db, source, cpu, instruction_id) is False for cpu in cpus
    )


def meets(db: Reader, source: Source, cpu: str, requirement_id: int) -> bool | None:
    """Whether a CPU can meet the requirement of a GCC alternative."""
    return _verdict(db, source.id, cpu, requirement_id).available


@remembered
def is_disabled(db: Reader, cpu_group: CpuGroup, requirement_id: int) -> bool:
    """Whether none of the CPUs can meet the requirement of a GCC alternative."""
    verdicts = (meets(db, cpu_group.source, cpu, requirement_id) for cpu in cpu_group.cpus)
    return bool(cpu_group.cpus) and all(each is False for each in verdicts)


def lacked_by(db: Reader, source: Source, instruction_id: int) -> int:
    """How many of the source's CPUs lack the features that an instruction needs."""
    condition_id = _requirement_id(db, instruction_id)
    return 0 if condition_id is None else _lacked_by(db, source.id, condition_id)


@remembered
def _lacked_by(db: Reader, source_id: int, condition_id: int) -> int:
    cpus = _features(db, source_id).listed
    return sum(_verdict(db, source_id, cpu, condition_id).available is False for cpu in cpus)


def by_availability(
    db: Reader, cpu_group: CpuGroup, *instruction_ids: int
) -> list[tuple[Availability, CpuGroup]]:
    """Splits CPUs that share a model by whether they have all of these instructions."""
    if not (cpu_group.cpus and instruction_ids):
        return [(Availability(), cpu_group)]
    # Thousands of instructions share a requirement, so the cache is keyed by requirement.
    source_id, first = cpu_group.source.id, cpu_group.cpus[0]
    cache_key = tuple(
        (_requirement_id(db, key), _unsupported(db, source_id, first, key))
        for key in instruction_ids
    )
    memo: dict[object, list[tuple[Availability, CpuGroup]]] = _splits(db, cpu_group)
    if cache_key not in memo:
        split = defaultdict(list)
        for cpu in cpu_group.cpus:
            verdicts = [
                _instruction_verdict(db, cpu_group.source, cpu, key) for key in instruction_ids
            ]
            split[_all_of(verdicts)].append(cpu)
        memo[cache_key] = [
            (each, cpu_group._replace(cpus=tuple(cpus))) for each, cpus in split.items()
        ]
    return memo[cache_key]


@remembered
def _splits(db: Reader, cpu_group: CpuGroup) -> dict[object, list[tuple[Availability, CpuGroup]]]:
    return {}


@remembered
def lacking(db: Reader, source: Source, cpu: str) -> frozenset[int]:
    """The ids of the instructions that the CPU is known not to have."""
    listed = _unsupported_features(db, source.id).get(cpu, ())
    found: set[int] = set()
    for condition_id, instruction_ids in _instructions_by_requirement(db, source.id).items():
        available = _verdict(db, source.id, cpu, condition_id).available
        if available is None:
            for name in listed:
                found |= _with_unsupported(db, source.id)[name].intersection(instruction_ids)
        elif not available:
            found.update(instruction_ids)
    return frozenset(found)


@remembered
def _with_unsupported(db: Reader, source_id: int) -> defaultdict[str, set[int]]:
    """A map from a predicate's name to the ids of the instructions that require the predicate.

    Only predicates that some model lists in ``UnsupportedFeatures`` are included.
    """
    found = defaultdict(set)
    for name, instruction_id in db.rows("catalog/unsupported_instructions", source=source_id):
        found[name].add(instruction_id)
    return found


@remembered
def lacked_by_all(db: Reader, cpu_group: CpuGroup) -> frozenset[int]:
    """The ids of the instructions that every CPU of the group lacks. Empty for an empty group."""
    each = [lacking(db, cpu_group.source, cpu) for cpu in cpu_group.cpus]
    return frozenset.intersection(*each) if each else frozenset()


def having(db: Reader, source: Source, cpu: str) -> Iterator[int]:
    """The ids of the instructions that the CPU is known to have."""
    return chain.from_iterable(
        instruction_ids
        for condition_id, instruction_ids in _instructions_by_requirement(db, source.id).items()
        if _verdict(db, source.id, cpu, condition_id).available
    )


def _instruction_verdict(db: Reader, source: Source, cpu: str, instruction_id: int) -> Availability:
    """Whether a CPU has an instruction.

    The model's ``UnsupportedFeatures`` is consulted only if the requirement evaluates to unknown. A
    CPU may use an older CPU's model, so that list alone does not show that the CPU lacks an
    instruction.
    """
    condition_id = _requirement_id(db, instruction_id)
    if condition_id is None:
        return Availability()
    verdict = _verdict(db, source.id, cpu, condition_id)
    if verdict.available is None and (named := _unsupported(db, source.id, cpu, instruction_id)):
        return Availability(False, named)
    return verdict


@remembered
def _verdict(db: Reader, source_id: int, cpu: str, condition_id: int) -> Availability:
    present = _all_features(db, source_id, cpu)
    # Key the cache by only the features that the condition tests, so that CPUs share entries.
    return _verdict_with(
        db, source_id, present and present & _features_in(db, condition_id), condition_id
    )


@remembered
def _features_in(db: Reader, condition_id: int) -> frozenset[str | None]:
    parts = closure([load_expression(db, condition_id)], lambda part: part.args)
    return frozenset(part.name for part in parts if part.op == "feature")


@remembered
def _verdict_with(
    db: Reader, source_id: int, present: frozenset[str] | None, condition_id: int
) -> Availability:
    test = partial(_both_ways, features=_features(db, source_id), present=present)
    return fold(load_expression(db, condition_id), test, _WithReasons())[0]


def _both_ways(test: Condition, features: _Features, present: frozenset[str] | None) -> _BothWays:
    if test.op != "feature" or test.name is None:
        return Availability(), Availability()
    if present is not None and test.name in present:
        return Availability(True), Availability(False, (f"not {test.name}",))
    if test.name in features.modes:
        return Availability(True), Availability(True)
    if present is None or test.name in features.optional:
        return Availability(), Availability()
    return Availability(False, (test.name,)), Availability(True)


class _WithReasons:
    """Three-valued logic for `fold` that also records which features are missing."""

    def all_of(self, parts: Iterable[_BothWays]) -> _BothWays:
        known = list(parts)
        return _all_of([met for met, _ in known]), _any_of([opposite for _, opposite in known])

    def any_of(self, parts: Iterable[_BothWays]) -> _BothWays:
        return self.negate(self.all_of(map(self.negate, parts)))

    def negate(self, part: _BothWays) -> _BothWays:
        return part[1], part[0]


def _all_of(parts: list[Availability]) -> Availability:
    if any(part.available is False for part in parts):
        return Availability(False, tuple(dict.fromkeys(name for p in parts for name in p.needs)))
    return Availability(all(part.available for part in parts) or None)


def _any_of(parts: list[Availability]) -> Availability:
    if all(part.available is False for part in parts):
        ways = dict.fromkeys(" and ".join(part.needs) for part in parts)
        return Availability(False, (" or ".join(ways),) if parts else ())
    return Availability(any(part.available for part in parts) or None)


@remembered
def _all_features(db: Reader, source_id: int, cpu: str) -> frozenset[str] | None:
    listed = _features(db, source_id).listed.get(cpu)
    if listed is None:
        return None
    return frozenset().union(*(_with_implied(db, source_id, name) for name in listed))


@remembered
def _with_implied(db: Reader, source_id: int, feature: str) -> frozenset[str]:
    return frozenset(closure([feature], _features(db, source_id).implies.__getitem__))


@remembered
def _features(db: Reader, source_id: int) -> _Features:
    features = load_all(db, Feature, source_id)
    return _Features(
        {each.name: each.implies for each in features},
        {each.name for each in features if each.mode},
        {each.name for each in features if each.optional},
        {each.cpu: each.features for each in load_all(db, CpuFeatures, source_id)},
    )


@remembered
def _requirement_id(db: Reader, instruction_id: int) -> int | None:
    return next(iter(db.column("catalog/requirement", id=instruction_id)), None)


@remembered
def _instructions_by_requirement(db: Reader, source_id: int) -> dict[int, list[int]]:
    grouped = defaultdict(list)
    for instruction_id, condition_id in db.rows("catalog/requirements", source=source_id):
        grouped[condition_id].append(instruction_id)
    return grouped


def _unsupported(db: Reader, source_id: int, cpu: str, instruction_id: int) -> tuple[str, ...]:
    """The instruction's predicates that the CPU's model lists in ``UnsupportedFeatures``."""
    listed = _unsupported_features(db, source_id).get(cpu, ())
    predicates = load(db, Instruction, instruction_id).features if listed else ()
    return tuple(name for name in predicates if name in listed)


@remembered
def _unsupported_features(db: Reader, source_id: int) -> dict[str, set[str]]:
    listed = defaultdict(set)
    for cpu, predicate in db.rows("catalog/unsupported_features", source=source_id):
        listed[cpu].add(predicate)
    return listed
