"""Finds the GCC alternatives that no reservation matches, and groups them by cause.

A *gap* is a combination of attribute values, such as ``type=div,memory=load``, that some insn can
have and that gets no reservation on some model.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from mddb.audit.finding import MOST_NOTES, Finding, FindingCase, Series, grouped, see
from mddb.audit.gcc_port import GHOST, AuditedPort, GroupedInsn, InsnGroup, InsnReservation
from mddb.audit.repairs import Retest, repairs
from mddb.catalog.c_code import hooks
from mddb.catalog.features import meets
from mddb.catalog.reader import remembered
from mddb.conditions.diagram import FALSE, Node
from mddb.description.place import Place
from mddb.names import counted, some
from mddb.relations import group_by
from mddb.timing.gcc.solver.values import Values

# With more combinations of values than this, only the type is reported, as uncovered "in part".
MOST_COMBINATIONS = 1000
_MOST_SHOWN = 12

# Types that mean no particular instruction, or an instruction with no result to wait for.
_PLACEHOLDERS = re.compile(
    r"multi(ple)?|ghost|no(ne|_insn|thing)|unknown|untyped|other|block(age)?|trap|f?nop"
)
# The parts of a C condition that are ignored in comparisons: "&& 1", "&& true", brackets, blanks.
_NO_TEST = re.compile(r"&&\s*\(*\s*(?:1|true)\b(?=\s*(?:\)|&&|$))|[()\s]")

# Why a gap may not matter.
_Uncertainty = Literal["the CPU may lack them", "C may rule the case out", "they print no code"]
# (attribute, value) pairs.
_Combination = tuple[tuple[str, str], ...]
# (attribute, values) pairs.
_Values = tuple[tuple[str, tuple[str, ...]], ...]
# The values that a reservation accepts, for each attribute that it tests.
_Accepted = Mapping[str, Collection[str]]


class _GapCause(NamedTuple):
    """The attribute values that no reservation accepts.

    ``insn_type``: the insn's type.
    ``others``: the values of other attributes, if the type is uncovered only with those values.
    ``by_test``: true if a reservation accepts the values, but fails on another test, such as C
      code.
    """

    insn_type: str
    others: _Combination = ()
    by_test: bool = False


class _ReservationGap(NamedTuple):
    """The alternatives that one cause leaves uncovered, on a group of models.

    The models all have the same reservations. ``near`` lists the reservations that are specifically
    for the uncovered type.
    """

    cause: _GapCause
    models: tuple[int, ...]
    groups: list[InsnGroup]
    near: list[InsnReservation]


class _UncoveredInsns(NamedTuple):
    """The insns of a gap that share an insn condition, on one model."""

    gap: _ReservationGap
    insns: list[GroupedInsn]
    unsure: _Uncertainty | None
    model_id: int


class _GapKey(NamedTuple):
    """A key for the gaps that share a finding.

    Every combination of ``values`` is a gap on each of ``models``. ``slip`` is the id of the
    reservation whose repair would cover the gaps, if there is such a repair.
    """

    values: _Values
    models: tuple[int, ...]
    by_test: bool
    unsure: _Uncertainty | None
    slip: int | None


_Gaps = dict[_GapKey, list[FindingCase[_UncoveredInsns]]]


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    gaps = list(_gaps(port)) if port.type_attribute else []
    left_out = Counter(gap.cause for gap in gaps)
    by_key: _Gaps = {}
    for gap in gaps:
        is_everywhere = left_out[_GapCause(gap.cause.insn_type)] == len(_model_groups(port))
        if cases := list(_cases(port, gap, is_everywhere)):
            values, unsure = _values(port, [gap]), _uncertainty(case.detail for case in cases)
            key = _GapKey(
                values, gap.models[:1], gap.cause.by_test, unsure, _reservation_to_repair(port, gap)
            )
            by_key[key] = cases
    by_key = _joined_by_value(by_key, lambda key: len(key.values) - 1 or None)
    for key, cases in _joined_by_type(_joined_by_model(by_key)).items():
        yield grouped(cases, partial(_finding, port, key.slip))


@remembered
def _model_groups(port: AuditedPort) -> list[tuple[int, ...]]:
    """The groups of models to check.

    Empty models are left to `cpu-without-model`, unless all the models are empty.
    """
    groups = list(port.model_groups)
    return [ids for ids in groups if ids[0] not in port.empty_models] or groups


def _gaps(port: AuditedPort) -> Iterator[_ReservationGap]:
    # tried[model id][signature] lists the reservations that the `InsnGroup` with that signature
    # can get on that model. Only groups with a gap are included.
    tried: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for signature, model_id, classes in port.rows("audit/gap_outcomes"):
        tried[model_id][signature] = json.loads(classes)
    for ids in (ids for ids in _model_groups(port) if ids[0] in tried):
        for insn_type, groups in port.insn_groups.items():
            if any(group.signature in tried[ids[0]] for group in groups):
                yield from _gaps_of_type(port, ids, insn_type, tried[ids[0]])


def _gaps_of_type(
    port: AuditedPort, ids: tuple[int, ...], insn_type: str, tried: Mapping[int, list[int]]
) -> Iterator[_ReservationGap]:
    diagrams, groups = port.solver.diagrams, port.insn_groups[insn_type]
    rivals = tuple(port.rivals(ids[:1], [insn_type]))
    is_partly_covered = any(tried.get(group.signature, True) for group in groups)
    by_cause: dict[_GapCause, list[InsnGroup]] = defaultdict(list)
    for group in (group for group in groups if group.signature in tried):
        left = diagrams.both(
            port.selects(ids[0]), group.scope.values(port.type_attribute).among(insn_type)
        )
        for key in tried[group.signature]:
            left = diagrams.without(left, group.scope.holds(port.conditions[key]))
        if left != FALSE and is_partly_covered:
            values = tuple(map(group.scope.values, _other_attributes(port, rivals)))
            for others in _causes(port, rivals, values, left):
                by_cause[_GapCause(insn_type, others or (), others is None)].append(group)
        elif left != FALSE:
            by_cause[_GapCause(insn_type)].append(group)
    # Leave catch-all reservations out of `near`: those that accept more than half of the types.
    most = len(port.solver.port.attribute(port.type_attribute).values) // 2
    near = [port.reservations[key] for key in rivals if 0 < len(port.types(key) or ()) <= most]
    return (_ReservationGap(cause, ids, by_cause[cause], near) for cause in sorted(by_cause))


@remembered
def _other_attributes(port: AuditedPort, rivals: tuple[int, ...]) -> list[str]:
    """The attributes besides `type` that ``rivals`` test, sorted by their number of values."""
    names = {name for key in rivals for name in port.accepted(key)} - {port.type_attribute}
    return sorted(names, key=lambda name: (len(port.solver.port.attributes[name].values), name))


@remembered
def _causes(
    port: AuditedPort, rivals: tuple[int, ...], values: tuple[Values, ...], uncovered: Node
) -> set[_Combination | None]:
    """The causes of a gap: the `_rejected_subset` of each uncovered combination of values."""
    combinations: list[tuple[_Combination, Node]] = [((), uncovered)]
    for name, possible in zip(_other_attributes(port, rivals), values, strict=True):
        combinations = [
            ((*earlier, (name, str(value))), narrowed)
            for earlier, node in combinations
            for value, when in possible.cases.items()
            if (narrowed := port.solver.diagrams.both(node, when)) != FALSE
        ]
        if len(combinations) > MOST_COMBINATIONS:
            return {None}
    return {_rejected_subset(port, rivals, each) for each, _ in combinations}


@remembered
def _rejected_subset(
    port: AuditedPort, rivals: tuple[int, ...], pairs: _Combination
) -> _Combination | None:
    """A minimal subset of ``pairs`` that none of the ``rivals`` reservations accepts.

    None if some reservation accepts all the pairs.
    """
    accepted = list(map(port.accepted, rivals))
    if any(_fits(pairs, values) for values in accepted):
        return None
    for pair in reversed(pairs):
        fewer = tuple(other for other in pairs if other != pair)
        if not any(_fits(fewer, values) for values in accepted):
            pairs = fewer
    return pairs


def _fits(pairs: _Combination, accepted: _Accepted) -> bool:
    return all(name not in accepted or value in accepted[name] for name, value in pairs)


def _cases(
    port: AuditedPort, gap: _ReservationGap, is_everywhere: bool
) -> Iterator[FindingCase[_UncoveredInsns]]:
    """A gap's cases: its insns grouped by model, insn condition and uncertainty.

    ``is_everywhere`` is true if no model covers the type at all.
    """
    subject = f"{_values_text(port, [gap])} on {port.models[gap.models[0]].name}"
    crashes = hooks(port.db, port.source, "asserts_reservation") and gap.cause.insn_type != GHOST
    if not crashes and _PLACEHOLDERS.fullmatch(gap.cause.insn_type):
        return
    alike = defaultdict[tuple[_Uncertainty | None, str | None, int | None], list[GroupedInsn]](list)
    for group in gap.groups:
        arises = _surely_occurs(port, gap, group)
        for insn in group.insns:
            unsure: _Uncertainty | None = None
            if not insn.prints:
                if _is_always_split(port, insn):
                    continue
                unsure = "they print no code"
            elif not arises:
                unsure = "C may rule the case out"
            # If no model covers the type, assume that some CPU has it, even if none is known to.
            elif not is_everywhere and not _is_available(port, gap.models, insn):
                unsure = "the CPU may lack them"
            alike[unsure, insn.condition, insn.requirement_id].append(insn)
    for (unsure, _, requirement_id), insns in alike.items():
        ids = [insn.id for insn in insns]
        for key in gap.models:
            is_disabled = _is_enabled(port, key, requirement_id) is False
            if crashes:
                yield FindingCase(subject, _UncoveredInsns(gap, insns, None, key), [key])
            elif not (is_disabled or port.lacked(key).issuperset(ids)):
                detail = _UncoveredInsns(gap, insns, unsure, key)
                yield FindingCase(subject, detail, [key], ids, requirement_id)


def _is_always_split(port: AuditedPort, insn: GroupedInsn) -> bool:
    """Whether the insn is always split before scheduling, as its split adds no condition."""
    return any((insn.place, test) in _splits(port) for test in ("", _normalised(insn.condition)))


@remembered
def _splits(port: AuditedPort) -> set[tuple[Place, str]]:
    return {(where, _normalised(test)) for where, test in port.rows("audit/split_conditions")}


def _normalised(condition: str | None) -> str:
    return _NO_TEST.sub("", f"&& {condition}" if condition else "").removeprefix("&&")


def _surely_occurs(port: AuditedPort, gap: _ReservationGap, group: InsnGroup) -> bool:
    """Whether an insn can have the gap's values, whatever the port's C code returns.

    If C chooses the type, the type is assumed to occur only if the model has reservations for it.
    """
    cause = gap.cause
    if cause.by_test or (len(group.scope.values(port.type_attribute).cases) > 1 and not gap.near):
        return False
    # Constraints decide the memory attribute. Any other attribute with several values depends on C.
    names = (name for name, _ in cause.others if name != port.memory_attribute)
    depends_on_c = any(len(group.scope.values(name).cases) > 1 for name in names)
    return not depends_on_c and all(value != "unknown" for _, value in cause.others)


def _is_available(port: AuditedPort, model_ids: Sequence[int], insn: GroupedInsn) -> bool:
    """Whether a CPU of these models is known to have the alternative.

    An insn with several types is taken to be a move. A move's insn condition does not tell which of
    its alternatives a CPU has.
    """
    is_move = _type_counts(port)[insn.id] > 1
    enabled = [key for key in model_ids if _is_enabled(port, key, insn.requirement_id)]
    if any(insn.id in port.had(key) for key in enabled):
        return not (is_move and insn.enabling)
    return bool(enabled) and not (is_move or insn.enabling or insn.condition)


@remembered
def _is_enabled(port: AuditedPort, model_id: int, requirement_id: int | None) -> bool | None:
    """Whether some CPU of a model meets what an alternative requires; None if not known."""
    if requirement_id is None:
        return True
    cpus = port.selectors(model_id)
    answers = {meets(port.db, port.source, cpu, requirement_id) for cpu in cpus}
    if True in answers:
        return True
    return False if answers == {False} else None


@remembered
def _type_counts(port: AuditedPort) -> Counter[int]:
    """Maps each insn's id to the number of types that the insn can have."""
    by_type = ({x.id for group in own for x in group.insns} for own in port.insn_groups.values())
    return Counter(key for ids in by_type for key in ids)


def _uncertainty(cases: Iterable[_UncoveredInsns]) -> _Uncertainty | None:
    reasons = {case.unsure for case in cases}
    return None if None in reasons else min(filter(None, reasons))


def _reservation_to_repair(port: AuditedPort, gap: _ReservationGap) -> int | None:
    """The id of the reservation whose repair would cover a gap."""
    for each, values in () if gap.cause.by_test else _repaired(port)[gap.cause.insn_type]:
        if gap.models[0] in each.models and _fits(gap.cause.others, values):
            return each.id
    return None


@remembered
def _repaired(port: AuditedPort) -> defaultdict[str, list[tuple[InsnReservation, _Accepted]]]:
    """Maps each type to the reservations that would accept it after their repair.

    Each reservation is paired with all the attribute values that it would then accept.
    """
    found = defaultdict[str, list[tuple[InsnReservation, _Accepted]]](list)
    for edit in repairs(port).values():
        if isinstance(edit, Retest):
            changed = {edit.test.name or "": edit.value.split(",")}
            values = {**port.accepted(edit.reservation.id), **changed}
            for insn_type in values.get(port.type_attribute, ()):
                found[insn_type].append((edit.reservation, values))
    return found


def _joined_by_type(gaps: _Gaps) -> _Gaps:
    """The gaps, merged where they differ only in type.

    Warnings that involve other attributes too are merged only if they have the same first ``near``
    reservation, whose line the finding shows.
    """
    by_line: dict[str | None, _Gaps] = defaultdict(dict)
    for key, cases in gaps.items():
        near = (each.place for case in cases for each in case.detail.gap.near)
        is_local = len(key.values) > 1 and not key.unsure
        by_line[next(near, None) if is_local else None][key] = cases
    joined = (_joined_by_value(group, lambda _: 0) for group in by_line.values())
    return {key: cases for group in joined for key, cases in group.items()}


def _joined_by_value(gaps: _Gaps, position: Callable[[_GapKey], int | None]) -> _Gaps:
    """The gaps, merged where they differ only in one attribute.

    ``position`` gives that attribute's index in a key's ``values``, or None to leave the gap alone.
    """
    alike: dict[tuple[_GapKey, int], list[_GapKey]] = defaultdict(list)
    for key in gaps:
        at = position(key)
        alike[key if at is None else _with_values(key, at, ()), at or 0].append(key)
    joined = {}
    for (first, at), keys in alike.items():
        values = (value for key in keys for value in key.values[at][1])
        joined[_with_values(first, at, values)] = [case for key in keys for case in gaps[key]]
    return joined


def _with_values(key: _GapKey, at: int, values: Iterable[str]) -> _GapKey:
    changed = key.values[at][0], tuple(sorted(values))
    return key._replace(values=(*key.values[:at], changed, *key.values[at + 1 :]))


def _joined_by_model(gaps: _Gaps) -> _Gaps:
    joined = {}
    for first, keys in group_by(gaps, lambda key: key._replace(models=())).items():
        models = tuple(key.models[0] for key in keys)
        joined[first._replace(models=models)] = [case for key in keys for case in gaps[key]]
    return joined


def _values(port: AuditedPort, gaps: Iterable[_ReservationGap]) -> _Values:
    values = defaultdict(set)
    for gap in gaps:
        for name, value in ((port.type_attribute, gap.cause.insn_type), *gap.cause.others):
            values[name].add(value)
    return tuple((name, tuple(sorted(own))) for name, own in values.items())


def _values_text(port: AuditedPort, gaps: Sequence[_ReservationGap]) -> str:
    asked = ",".join(f"{name}={','.join(values)}" for name, values in _values(port, gaps))
    return f"{asked} in part" if gaps[0].cause.by_test else asked


def _listed(values: Sequence[str]) -> str:
    """A list of values, truncated for a message. The finding's subject has the full list."""
    text, more = ",".join(values[:_MOST_SHOWN]), len(values[_MOST_SHOWN:])
    return f"{text} ({more} more)" if more else text


def _finding(port: AuditedPort, slip: int | None, cases: Sequence[_UncoveredInsns]) -> Finding:
    if sure := {(id(case.gap), case.model_id) for case in cases if not case.unsure}:
        cases = [case for case in cases if (id(case.gap), case.model_id) in sure]
    gaps = list({id(case.gap): case.gap for case in cases}.values())
    groups = sorted({gap.models for gap in gaps})
    on = ",".join(port.models[ids[0]].name for ids in groups)
    cpus = some(port.models[key].name for key in sorted({case.model_id for case in cases}))
    if len(groups) == len(_model_groups(port)):
        on = cpus = "every CPU"
    # Rank the insns as examples by the number of models on which their gap is certain.
    certain = {(x.id, case.model_id) for case in cases if not case.unsure for x in case.insns}
    spread = Counter(key for key, _ in certain)
    members = {insn for case in cases for insn in case.insns}
    insns = see(
        sorted(members, key=lambda x: (-spread[x.id], len(x.condition or ""), x.name, x.id))
    )
    near = see(*(gap.near for gap in gaps))
    shown = " and ".join(f"{name} {_listed(values)}" for name, values in _values(port, gaps))
    # Iterators can give several insns one name.
    names = list(dict.fromkeys(each.name for each in insns))
    which = f"{counted(len(names), 'insn')}: {some(names, 3)}"
    if asserts := hooks(port.db, port.source, "asserts_reservation"):
        effect = f"GCC crashes at the assertion in {asserts[0].name} on such cases of {which}"
    else:
        effect = f"the scheduler gives latency 0 and no units to such cases of {which}"
    when = "under some conditions " if gaps[0].cause.by_test else ""
    message = f"On {cpus}, {when}no reservation matches {shown}, so {effect}."
    if unsure := _uncertainty(cases):
        message += f" But {unsure}."
        if not any(path.endswith((".c", ".cc")) for (path,) in port.rows("catalog/paths")):
            message += " If the port's C asserts insn_has_dfa_reservation_p, GCC crashes there."
    return Finding(
        f"{_values_text(port, gaps)} on {on}",
        message,
        (near or insns)[0].where,
        related=see(near, insns, asserts),
        severity="note" if unsure else "warning",
        slips=[slip] if slip else [],
        effect=True,
        series=Series(f"gaps where {unsure}", "gaps", MOST_NOTES) if unsure and not slip else None,
    )
