"""Judges the gaps in a GCC source's reservations, and folds those with one cause into a finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from mddb.audit.finding import Finding, Related, Severity
from mddb.audit.rules.uncovered_instruction.gcc_search import Cause, Gap, Insn, Search
from mddb.audit.rules.uncovered_instruction.peers import ABSENT, PRESENT
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import counted, some
from mddb.timing.gcc.first_match import model_groups
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver.port import Attribute

# Values that stand for no particular instruction, or for one with no result to wait for.
_PLACEHOLDERS = re.compile(r"multi(ple)?|ghost|no(ne|_insn|thing)|unknown|other|block|trap|f?nop")
# A gap is the odd one out if this many models cover the value for each that does not.
_OUTNUMBERED = 3
# Fewer covered peers will do as a sign of the feature, if the model has reservations for the type.
_PRESENT_IF_ASKED_FOR = 0.8

# Attributes, each with a list of values.
_Values = tuple[tuple[str, tuple[str, ...]], ...]


class _Fold(NamedTuple):
    """Gaps that make up every combination of ``values``, on each of ``models``."""

    values: _Values
    models: tuple[int, ...]
    by_test: bool
    severity: Severity


_Folds = dict[_Fold, list[Gap]]


def check(db: Reader, source: Source) -> Iterator[Finding]:
    port_solver = solver(db, source.id)
    if not model_groups(db, source.id) or not port_solver.matcher.telling:
        return
    leading = port_solver.port.attribute(port_solver.matcher.telling[0])
    search = Search(db, source.id, leading.name)
    covering = Counter(lead for leads in search.covered.values() for lead in leads)
    gaps = [gap for gap in search.gaps() if not _lacks_feature(gap, covering)]
    lacking = Counter(gap.cause.lead for gap in gaps if gap.cause == Cause(gap.cause.lead))
    folds: _Folds = defaultdict(list)
    for gap in gaps:
        lead, others, by_test = gap.cause
        is_sure = _is_real(gap, leading) and _is_expected(gap, covering[lead], lacking[lead])
        values = tuple((name, (value,)) for name, value in ((leading.name, lead), *others))
        folds[_Fold(values, gap.models[:1], by_test, "warning" if is_sure else "note")].append(gap)
    for fold, members in _by_leading_value(_by_model(_by_value(folds, _last))).items():
        yield _finding(db, source.id, fold, members)


def _lacks_feature(gap: Gap, covering: Counter[str]) -> bool:
    """The model leaves out nearly all of a feature that other models have."""
    return covering[gap.cause.lead] > 0 and not gap.near and max(gap.insns.values()) < ABSENT


def _is_real(gap: Gap, leading: Attribute) -> bool:
    """Whether the case can arise, and is about machine instructions."""
    lead, others, by_test = gap.cause
    is_default = leading.default is not None and lead == leading.default.value
    is_placeholder = is_default or _PLACEHOLDERS.fullmatch(lead)
    is_known = gap.is_settled and all(value != "unknown" for _, value in others)
    is_plain = not by_test and len(others) <= 1 and is_known
    return is_plain and not is_placeholder and any(insn.prints for insn in gap.insns)


def _is_expected(gap: Gap, covering: int, lacking: int) -> bool:
    """Whether the model's author would expect it to be covered."""
    if covering == 0:
        return True
    shares = [share for insn, share in gap.insns.items() if insn.prints]
    if gap.cause.others:
        return bool(gap.near) and median(shares) >= _PRESENT_IF_ASKED_FOR
    return covering >= _OUTNUMBERED * lacking and median(shares) >= PRESENT


def _last(fold: _Fold) -> int | None:
    return len(fold.values) - 1 or None


def _by_leading_value(folds: _Folds) -> _Folds:
    """A warning about some of a type's reservations joins only those about the same line."""
    by_line: dict[str | None, _Folds] = defaultdict(dict)
    for fold, gaps in folds.items():
        near = [each.where for gap in gaps for each in gap.near]
        is_local = len(fold.values) > 1 and fold.severity != "note"
        by_line[near[0] if is_local else None][fold] = gaps
    joined = (_by_value(group, lambda _: 0) for group in by_line.values())
    return {fold: gaps for group in joined for fold, gaps in group.items()}


def _by_value(folds: _Folds, position: Callable[[_Fold], int | None]) -> _Folds:
    """Join those that differ only in the values of the attribute at ``position``, if it has one."""
    alike: dict[tuple[_Fold, int], list[_Fold]] = defaultdict(list)
    for fold in folds:
        at = position(fold)
        alike[fold if at is None else _with_values(fold, at, ()), at or 0].append(fold)
    return {
        _with_values(first, at, (value for fold in group for value in fold.values[at][1])): [
            gap for fold in group for gap in folds[fold]
        ]
        for (first, at), group in alike.items()
    }


def _with_values(fold: _Fold, at: int, values: Iterable[str]) -> _Fold:
    changed = fold.values[at][0], tuple(sorted(values))
    return fold._replace(values=(*fold.values[:at], changed, *fold.values[at + 1 :]))


def _by_model(folds: _Folds) -> _Folds:
    alike: dict[_Fold, list[_Fold]] = defaultdict(list)
    for fold in folds:
        alike[fold._replace(models=())].append(fold)
    return {
        first._replace(models=tuple(fold.models[0] for fold in group)): [
            gap for fold in group for gap in folds[fold]
        ]
        for first, group in alike.items()
    }


def _finding(db: Reader, source_id: int, fold: _Fold, gaps: Sequence[Gap]) -> Finding:
    known = models(db, source_id)
    model_ids = sorted({key for gap in gaps for key in gap.models})
    is_everywhere = len(fold.models) == len(model_groups(db, source_id))
    insns = sorted({insn for gap in gaps for insn in gap.insns}, key=_plainest)
    members = list(dict.fromkeys(Related(insn.name, insn.where) for insn in insns))
    near = list(dict.fromkeys(each for gap in gaps for each in gap.near))
    asked = ",".join(f"{name}={','.join(values)}" for name, values in fold.values)
    on = "every CPU" if is_everywhere else ",".join(known[key].name for key in fold.models)
    shown = " and ".join(f"{name} {some(values)}" for name, values in fold.values)
    cpus = on if is_everywhere else some(known[key].name for key in model_ids)
    message = (
        f"On {cpus}, {'under some conditions ' if fold.by_test else ''}no reservation matches "
        f"{shown}, so the scheduler gives latency 0 and no units to such cases of "
        f"{counted(len(members), 'insn')}: {some((each.name for each in members), 3)}."
    )
    subject = f"{asked}{' in part' if fold.by_test else ''} on {on}"
    return Finding(
        subject, message, (near or members)[0].where, model_ids, [*near, *members], fold.severity
    )


def _plainest(insn: Insn) -> tuple[bool, int, str, str]:
    return not insn.prints, len(insn.features), insn.name, insn.where
