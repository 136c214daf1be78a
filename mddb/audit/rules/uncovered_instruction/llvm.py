"""Finds the instructions that an LLVM model has no numbers for, and groups them by cause.

Such instructions are a *gap* in the model.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mddb.audit.finding import (
    MOST_NOTES,
    Finding,
    FindingCase,
    Related,
    Series,
    Severity,
    grouped,
    see,
)
from mddb.audit.llvm_target import AuditedTarget, mnemonic_of, model_of, signature_of
from mddb.audit.regex_slips import regex_slips
from mddb.catalog.reader import remembered
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import Timing
from mddb.names import counted, some
from mddb.relations import group_by

_NOTES = Series("gaps where the CPU may lack them", "gaps", MOST_NOTES)


class _UncoveredClass(NamedTuple):
    """A write or itinerary class that a model has no numbers for.

    ``partly`` is true if only some cases of a variant lack numbers.
    """

    name: str
    kind: str | None
    partly: bool

    @property
    def subject(self) -> str:
        return f"{self.name} in part" if self.partly else self.name


class _ModelGap(NamedTuple):
    """Uncovered instructions that have the same classes and features, on one model.

    ``slip`` is a key for the mistyped ``instregex`` that was meant to match them, or None.
    """

    cause: _UncoveredClass
    members: list[Instruction]
    is_sure: bool
    slip: Hashable
    model_id: int


_Case = FindingCase[_ModelGap]


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    marks_on_line = Counter((where, key) for (_, key), where in _unsupported(target).items())
    by_model = defaultdict(list)
    for case in _gaps(target):
        gap = case.detail
        # If one line, such as a defm, marks several writes as Unsupported, they share a finding.
        where = _unsupported(target).get((gap.cause.name, gap.model_id))
        is_shared = where and marks_on_line[where, gap.model_id] > 1
        origin = (where, gap.cause.partly) if is_shared else gap.cause
        by_model[gap.is_sure, gap.slip, origin, gap.model_id].append(case)
    # Models share a finding only if they leave the same instructions uncovered.
    by_cause: dict[object, list[_Case]] = defaultdict(list)
    for (*cause, _), cases in by_model.items():
        by_cause[*cause, *(key for case in cases for key in case.instructions)] += cases
    # Merge a model's itinerary gaps, since they are all fixed in the same list of entries.
    by_place: dict[object, list[_Case]] = defaultdict(list)
    for key, cases in by_cause.items():
        (_, kind, partly), _, is_sure, slip, _ = cases[0].detail
        stays_apart = slip or (is_sure and kind == "write")
        on = frozenset(case.detail.model_id for case in cases)
        by_place[key if stays_apart else (is_sure, kind, partly, on)] += cases
    return (grouped(cases, partial(_finding, target)) for cases in by_place.values())


@remembered
def _unsupported(target: AuditedTarget) -> dict[tuple[str | None, int | None], Place]:
    """The line that marks each write as Unsupported, by the write's name and the model."""
    return {(x.sched_class, x.model_id): x.place for x in target.all(Timing) if x.unsupported}


@remembered
def _by_signature(target: AuditedTarget) -> dict[int, list[Instruction]]:
    """The instructions that a model should have numbers for, grouped by `signature_of`."""
    scheduled = (
        x for x in target.instructions.values() if not (x.transient or x.no_scheduling_info)
    )
    return group_by((each for each in scheduled if not each.has("Pseudo")), signature_of)


@remembered
def _causes(target: AuditedTarget) -> dict[int, dict[int, _UncoveredClass]]:
    """The classes that lack numbers, as ``causes[model id][instruction signature]``."""
    causes: dict[int, dict[int, _UncoveredClass]] = defaultdict(dict)
    for signature, key, name, kind, partly in target.rows("audit/gap_classes"):
        causes[key][signature] = _UncoveredClass(name or "no class", kind, partly)
    return causes


def _gaps(target: AuditedTarget) -> Iterator[_Case]:
    slips = {
        (model_of(slip.override), each.id): (slip.override.id, slip.regex)
        for slip in regex_slips(target)
        for each in slip.meant
    }
    for model_id, causes in sorted(_causes(target).items()):
        model, lacked = target.models[model_id], target.lacked(model_id)
        unsupported = set(model.unsupported_features)
        for signature, cause in causes.items():
            subject = f"{cause.subject} on {model.name}"
            alike = defaultdict(list)
            for each in _by_signature(target)[signature]:
                if each.id not in lacked and unsupported.isdisjoint(each.features):
                    slip = slips.get((model_id, each.id))
                    alike[slip, each.features, each.place.path].append(each)
            for (slip, *_), members in alike.items():
                is_sure = _is_sure(target, model_id, cause, members)
                gap = _ModelGap(cause, members, is_sure, slip, model_id)
                yield FindingCase(subject, gap, [model_id], [each.id for each in members])


def _is_sure(
    target: AuditedTarget, model_id: int, cause: _UncoveredClass, members: Sequence[Instruction]
) -> bool:
    """Whether the gap is a warning: a CPU has the instructions, and they never get numbers."""
    first, prints = members[0], any(mnemonic_of(each)[:1].isalpha() for each in members)
    if cause.partly or not prints or first.id not in target.had(model_id):
        return False
    if cause.kind != "itinerary":
        return True
    # A missing entry may mean that the CPU lacks the class, even if no predicate says so. Give only
    # a note if features rule out similar instructions, or if another model omits the class too.
    alike = _by_signature(target)[signature_of(first)]
    if not first.features and any(each.id in target.lacked(model_id) for each in alike):
        return False
    others = (key for key, causes in _causes(target).items() if signature_of(first) in causes)
    return all(key == model_id or first.id in target.lacked(key) for key in others)


def _finding(target: AuditedTarget, gaps: Sequence[_ModelGap]) -> Finding:
    first, marked = gaps[0], _unsupported(target)
    members = see(sorted({each for gap in gaps for each in gap.members}, key=_plainest))
    ends = dict.fromkeys((gap.cause.name, gap.model_id) for gap in gaps)
    marks = [Related(end[0], marked[end]) for end in ends if end in marked]
    classes = sorted({name for name, _ in ends})
    on = list(dict.fromkeys(target.models[model_id].name for _, model_id in ends))
    cause = first.cause._replace(name=",".join(classes))
    reason = _reason(cause, some(classes, 3), is_marked=len(marks) == len(ends))
    message = (
        f"On {some(on)}, {reason}, so the compiler has only a default latency and no resources for"
        f" {counted(len(members), 'instruction')}: {some((each.name for each in members), 3)}."
    )
    related = see(marks, members)
    severity: Severity = "warning" if first.is_sure else "note"
    # If the instructions have no class at all, merge the findings of all models into one slip.
    slip = first.slip or (not cause.kind and (severity, related[0].where))
    return Finding(
        f"{cause.subject} on {','.join(on)}",
        message,
        related[0].where,
        related=related,
        severity=severity,
        slips=[slip] if slip else [],
        effect=True,
        series=None if first.is_sure or first.slip else _NOTES,
    )


def _plainest(instruction: Instruction) -> tuple[int, str]:
    return len(instruction.features), instruction.name


def _reason(cause: _UncoveredClass, classes: str, is_marked: bool) -> str:
    if cause.partly:
        return "a variant has no numbers in some case"
    if cause.kind == "itinerary":
        return f"the itineraries have no entry for {classes}"
    if cause.kind == "write":
        culprit = classes if is_marked else f"{classes}, or a class listed after it,"
        return f"no InstRW applies and the model marks {culprit} as Unsupported"
    return "no write, itinerary entry or InstRW applies"
