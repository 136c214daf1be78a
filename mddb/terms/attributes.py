"""Resolves terms such as ``type=imul,mode=DI``, ``type=*`` and ``flag=MayLoad``."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from mddb.catalog.matches import INSTRUCTION, Match, instruction_matches
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.description.instructions import folded_flag
from mddb.timing import sched_insns
from mddb.timing.gcc.model import solver
from mddb.timing.model import SchedInsn

# Pairs of an attribute and its acceptable values.
Wanted = tuple[tuple[str, frozenset[str]], ...]

_PROPERTIES = ("flag", "operand_table")


class _PossibleAlternative(NamedTuple):
    instruction_id: int
    name: str
    number: int
    id: int
    certain: bool


def parse(term: str) -> Wanted:
    """The attributes and values in a term: ``a=1,2,b=3`` asks for a to be 1 or 2, and b to be 3.

    A flag can also be spelled as its field in TableGen: ``isConvergent`` for ``Convergent``.
    """
    wanted: list[tuple[str, set[str]]] = []
    for part in term.split(","):
        name, equals, value = part.rpartition("=")
        if equals:
            wanted.append((name.strip(), set()))
        if not wanted:
            return ()
        value = value.strip().lower()
        if wanted[-1][0] == "flag":
            value = folded_flag(value)
        wanted[-1][1].add(value)
    return tuple((name, frozenset(values)) for name, values in wanted)


@remembered
def asking_classes(db: Reader, source_id: int, wanted: Wanted) -> list[Match]:
    """The reservations whose conditions test every wanted attribute for an acceptable value."""
    asking = [
        {
            Match(*match)
            for *match, value in db.rows("terms/asked_values", source=source_id, attribute=name)
            if value.lower() in values
        }
        for name, values in wanted
    ]
    return sorted(set.intersection(*asking)) if asking else []


def having_instructions(db: Reader, cpu_group: CpuGroup, wanted: Wanted) -> list[Match]:
    """The instructions that can have an acceptable value of every wanted attribute or flag."""
    if not wanted:
        return []
    if all(name in _PROPERTIES for name, _ in wanted):
        return _with_properties(db, cpu_group.source.id, wanted)
    model = cpu_group.model.name if cpu_group.model else None
    return instruction_matches(
        (candidate.instruction_id, candidate.name, candidate.number)
        for candidate in _candidates(db, cpu_group.source.id, wanted)
        if candidate.certain or _can_have(db, cpu_group.source.id, candidate.id, model, wanted)
    )


@remembered
def _with_properties(db: Reader, source_id: int, wanted: Wanted) -> list[Match]:
    found = [
        db.rows(
            "terms/with_property", source=source_id, property=name, values=json.dumps([*values])
        )
        for name, values in wanted
    ]
    having_all = sorted(set(found[0]).intersection(*found[1:]))
    return [Match(key, name, INSTRUCTION) for key, name in having_all]


@remembered
def _candidates(db: Reader, source_id: int, wanted: Wanted) -> list[_PossibleAlternative]:
    """The alternatives that can have the wanted values on some CPU.

    SQL discards most alternatives, and the solver decides the uncertain ones.
    """
    for attribute, values in wanted:
        declared = db.column("terms/attribute_values", source=source_id, attribute=attribute)
        if None not in declared and values.isdisjoint(value.lower() for value in declared):
            return []
    (attribute, values), *others = wanted
    parameters = {"source": source_id, "attribute": attribute, "values": json.dumps([*values])}
    candidates = [
        _PossibleAlternative(key, name, number, alternative_id, bool(certain) and not others)
        for key, name, number, alternative_id, certain in db.rows(
            "terms/attribute_candidates", **parameters
        )
    ]
    if uncertain_ids := [candidate.id for candidate in candidates if not candidate.certain]:
        solver(db, source_id).load(uncertain_ids)
    return [c for c in candidates if c.certain or _can_have(db, source_id, c.id, None, wanted)]


def _can_have(
    db: Reader, source_id: int, alternative_id: int, model: str | None, wanted: Wanted
) -> bool:
    possible = solver(db, source_id).attributes(alternative_id, model, [name for name, _ in wanted])
    return all(
        any(str(value).lower() in values for value in possible[name] or ())
        for name, values in wanted
    )


_MODE = "mode"
_ATTRIBUTE_GLOB = re.compile(r"(\w+)=([^=,]*[*?][^=,]*)")


class AlikeInsns(NamedTuple):
    """A group of alternatives with the same outcomes, attribute values and mode.

    ``insn`` is a representative of the group, and ``alternatives`` is its size.
    """

    insn: SchedInsn
    alternatives: int
    values: Sequence[str]
    mode: str


class ValueTerm(NamedTuple):
    """One term in the expansion of ``type=*``, such as ``type=imul``, and the insns it matches."""

    text: str
    modes: list[str] | None
    insns: list[AlikeInsns]


def is_attribute_glob(term: str) -> bool:
    """Whether the term is like ``type=*``, which ``summary`` expands to one term per value."""
    return _ATTRIBUTE_GLOB.fullmatch(term) is not None


def terms_by_value(db: Reader, cpu_group: CpuGroup, term: str) -> Iterator[ValueTerm]:
    """Expand a term such as ``type=*`` to one term per value.

    A value is split further by mode if its modes differ in latency, or in whether all their insns
    have a reservation.
    """
    attribute, _, glob = term.partition("=")
    source_id = cpu_group.source.id
    values = [v for v in _values(db, source_id, attribute) if fnmatchcase(v.lower(), glob.lower())]
    by_mode = attribute != _MODE and bool(_values(db, source_id, _MODE))
    by_value = defaultdict(list)
    for alike in _alike_insns(db, cpu_group, attribute, by_mode) if values else ():
        for value in alike.values:
            by_value[value.lower()].append(alike)
    for value in values:
        every = by_value[value.lower()]
        # Prefer insns that always have this value. An insn that can also have other values would
        # add the outcomes for those values.
        insns = [each for each in every if len(each.values) == 1] or every
        groups = _by_modes(insns)
        if len(groups) < 2:
            yield ValueTerm(f"{attribute}={value}", None, insns)
        else:
            yield from (
                ValueTerm(f"{attribute}={value}", [*m], group) for m, group in groups.items()
            )


def _alike_insns(
    db: Reader, cpu_group: CpuGroup, attribute: str, by_mode: bool
) -> Iterator[AlikeInsns]:
    """All the source's alternatives, in groups. The solver computes values that are not stored."""
    source_id, model = cpu_group.source.id, cpu_group.model.name if cpu_group.model else None
    rows = _alike_alternatives(db, source_id, attribute)

    def possible(alternative_id: int, name: str) -> list[str]:
        known = solver(db, source_id).attributes(alternative_id, model, [name])
        return [str(value) for value in known[name] or ()]

    insns: dict[Hashable, list[SchedInsn]] = {}
    for key, instruction_id, name, number, count, value, mode, *kind in rows:
        representatives = insns.get((*kind,))
        # Groups with the same outcomes share a representative, unless it can lack a reservation.
        # In that case the summary row cites the insn's own line, so each group needs its own insn.
        if representatives is None or any(
            case.undescribed for insn in representatives for case in insn.cases()
        ):
            match = Match(instruction_id, name, INSTRUCTION, (number,))
            representatives = insns[(*kind,)] = sched_insns(db, cpu_group, [match])
        values = [value] if value else possible(key, attribute)
        modes = ([mode] if mode else possible(key, _MODE)) if by_mode else []
        for insn in representatives:
            yield AlikeInsns(insn, count, values, modes[0] if len(modes) == 1 else "varying")


@remembered
def _alike_alternatives(db: Reader, source_id: int, attribute: str) -> list[Any]:
    rows = db.rows("terms/alike_alternatives", source=source_id, attribute=attribute)
    solver(db, source_id).load(key for key, *_, value, mode, _, _ in rows if not (value and mode))
    return rows


def _by_modes(insns: list[AlikeInsns]) -> dict[tuple[str, ...], list[AlikeInsns]]:
    """The insns, grouped by sets of modes.

    Modes are merged if they agree on the lowest latency, and on whether any insn has no
    reservation.
    """
    by_mode = defaultdict(list)
    for each in insns:
        by_mode[each.mode].append(each)
    alike = defaultdict(list)
    for mode, of_mode in by_mode.items():
        timings = [outcome.timing for each in of_mode for outcome in each.insn.outcomes]
        quickest = min((each.latency or 0 for each in timings if each), default=None)
        alike[quickest, None in timings].append(mode)
    return {
        tuple(modes): [insn for mode in modes for insn in by_mode[mode]] for modes in alike.values()
    }


def _values(db: Reader, source_id: int, attribute: str) -> list[str]:
    declared = db.column("terms/attribute_values", source=source_id, attribute=attribute)
    return [value for value in declared if value is not None]
