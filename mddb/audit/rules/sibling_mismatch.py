"""An InstRW skips one of several similar instructions, or part of its regex matches nothing.

A family is a set of instructions with the same `SchedRW`, or with the same `SchedRW` and mnemonic.
Its members are siblings. The rule reports a family if `InstRW`s give at least two thirds of it the
same numbers, and the rest have no `InstRW`. LLVM schedules the rest with their `SchedRW`. Usually a
regex is too narrow, or an instruction was added later.

A skipped instruction is compared with a sibling that has the same mnemonic and kinds of operand.
It is a warning if their latencies differ, the CPU has both, and other models treat the two alike.
Otherwise it is a note. Pseudo-instructions are exempt, as are instructions whose `SchedRW` gives
the same numbers as the `InstRW`. More than six such findings on one model are merged.

An `instregex` that matches nothing is an error, since tblgen refuses it. tblgen does accept a
branch that matches nothing or is repeated. Such a branch is a warning if one small edit, or
dropping a `$`, would make it match an instruction that has no `InstRW`. The small edit is offered
as a fix. Other dead branches are only a note, since regexes are often too wide on purpose.

Faulty, where `ADDrr`, `ANDrr` and `XORrr` exist:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XRO)rr$")>;

Fine:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XOR)rr$")>;
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mddb.audit.finding import MOST_NOTES, Finding, FindingCase, Fix, Series, Severity, grouped, see
from mddb.audit.llvm_target import AuditedTarget, mnemonic_of, model_of
from mddb.audit.regex_slips import RegexSlip, regex_slips
from mddb.catalog.instructions import reg_operands
from mddb.catalog.reader import remembered
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.description.scheduling import Override
from mddb.names import some
from mddb.patching import file_text
from mddb.relations import group_by

SEVERITY = "warning"

_FAULTS = {
    "typo": "matches no instruction, and is one slip away from",
    "repeat": "is there twice, and is one character away from",
    "anchor": "matches no instruction, but without the $ would match",
}

# A family is reported only if it has at least this many members with an InstRW for each without.
MAJORITY = 2

_Family = list[Instruction]


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    findings: dict[str, Finding] = {}
    explained: dict[int, set[int]] = defaultdict(set)
    for slip in regex_slips(target):
        finding = _regex_finding(target, slip)
        findings.setdefault(finding.subject, finding)
        explained[model_of(slip.override)].update(each.id for each in slip.meant)
    yield from findings.values()
    for model_id in target.winners:
        found = _omissions(target, model_id, explained[model_id])
        for key in sorted(found):
            yield grouped(found[key], partial(_family_finding, target, target.overrides[key]))


def _regex_fix(target: AuditedTarget, where: Place, old: str, new: str) -> Fix:
    """The fix that changes the string ``old`` to ``new`` in the TableGen statement at ``where``."""
    text = f'change "{old}" to "{new}"'
    if not (file := file_text(target.db, target.id, where.path)):
        return Fix(text, [])
    start = file.starts[where.line - 1]
    at = file.text.find(f'"{old}"', start, file.text.find(";", start)) + 1
    return Fix(text, [file.replace(at, at + len(old), new)] if at else [])


def _regex_finding(target: AuditedTarget, slip: RegexSlip) -> Finding:
    override, regex = slip.override, slip.regex
    model = target.models[model_of(override)].name
    finding = Finding(f'"{regex}" on {model}', "", override.place, [model_of(override)])
    branches = some(f'"{branch}"' for branch in slip.branches)
    if slip.kind == "whole":
        message = f'instregex "{regex}" matches no instruction. tblgen refuses that.'
        return finding._replace(message=message, severity="error")
    if slip.kind == "dead":
        message = f'In "{regex}", no instruction matches by way of {branches}. LLVM says nothing.'
        series = Series("dead regex branches", "expressions", MOST_NOTES)
        return finding._replace(message=message, severity="note", series=series)
    fix = _regex_fix(target, override.place, regex, slip.mended) if slip.mended else None
    return finding._replace(
        message=(
            f'The branch {branches} of "{regex}" {_FAULTS[slip.kind]}'
            f" {some(each.name for each in slip.meant)}, which no InstRW covers. LLVM uses the"
            " instruction's own SchedRW there, if it has one."
        ),
        related=see(slip.meant),
        instructions=[each.id for each in slip.meant],
        slips=[(override.id, regex)],
        fix=fix,
    )


class Omission(NamedTuple):
    """Instructions that have no InstRW, although their siblings do.

    ``missing``: the instructions without an InstRW. They all need the same features.
    ``covered``: the siblings with an InstRW.
    ``is_sure``: true if the evidence is strong enough for a warning.
    ``is_exact``: true if a covered sibling with the same mnemonic needs exactly the same features.
    """

    missing: _Family
    covered: _Family
    is_sure: bool
    is_exact: bool


@remembered
def _families(target: AuditedTarget) -> list[tuple[_Family, set[int]]]:
    """Each family, with its members' ids. Narrow families, which share a mnemonic, come first."""

    def split(
        members: Iterable[Instruction], key: Callable[[Instruction], Hashable]
    ) -> list[_Family]:
        return [family for family in group_by(members, key).values() if len(family) > MAJORITY]

    real = (x for x in target.instructions.values() if x.class_ids and not x.has("Pseudo"))
    wide = split(real, lambda x: (x.class_ids, x.has("MayLoad"), x.has("MayStore")))
    narrow = [
        family for parent in wide for family in split(parent, lambda x: mnemonic_of(x) or x.name)
    ]
    return [(family, {each.id for each in family}) for family in (*narrow, *wide)]


def _omissions(
    target: AuditedTarget, model_id: int, exempt: set[int]
) -> dict[int, list[FindingCase[Omission]]]:
    """A model's omissions, by the id of the siblings' InstRW.

    An instruction is reported only once, in its narrowest family.
    """
    taken, seen = target.winners[model_id], set(exempt)
    omissions: dict[int, list[FindingCase[Omission]]] = defaultdict(list)
    for family, ids in _families(target) if taken else ():
        left_out = ids.difference(taken)
        if left_out <= seen or MAJORITY * len(left_out) > len(family) - len(left_out):
            continue
        covered = [each for each in family if each.id in taken]
        # The siblings' InstRWs must agree with each other, and differ from the family's SchedRW.
        lists = {taken[each.id].class_ids for each in covered}
        overridden = {target.numbers(listed, model_id).writes for listed in lists}
        default = target.numbers(covered[0].class_ids, model_id).writes
        if len(overridden) == 1 and default and default not in overridden:
            missing = [each for each in family if each.id in left_out and each.id not in seen]
            seen |= left_out
            override = taken[covered[0].id]
            omissions[override.id] += _by_features(target, override, missing, covered)
    return omissions


def _by_features(
    target: AuditedTarget, override: Override, missing: _Family, covered: _Family
) -> Iterator[FindingCase[Omission]]:
    model_id = model_of(override)
    for features, members in group_by(missing, lambda each: each.features).items():
        first = members[0]
        form = mnemonic_of(first), first.operand_count
        twins = [each for each in covered if (mnemonic_of(each), each.operand_count) == form]
        is_exact = first is missing[0] and any(twin.features == features for twin in twins)
        default, overridden = (
            target.numbers(x.class_ids, model_id).latency for x in (first, override)
        )
        is_sure = (
            default != overridden
            and _is_alike_elsewhere(target, first, covered)
            and (is_exact or first.id in target.had(model_id))
            and _has_like_registers(target, first, twins)
        )
        ids, subject = [x.id for x in members], f"{first.name} on {target.models[model_id].name}"
        yield FindingCase(subject, Omission(members, covered, is_sure, is_exact), [model_id], ids)


def _is_alike_elsewhere(target: AuditedTarget, left_out: Instruction, covered: _Family) -> bool:
    """Whether other models usually give ``left_out`` the same InstRW list as its siblings."""
    together = apart = 0
    for taken in target.winners.values():
        if left_out.id in taken:
            lists = {taken[x.id].class_ids if x.id in taken else None for x in covered}
            if lists == {taken[left_out.id].class_ids}:
                together += 1
            elif taken[left_out.id].class_ids not in lists:
                apart += 1
    return together > apart


def _has_like_registers(target: AuditedTarget, left_out: Instruction, twins: _Family) -> bool:
    """Whether ``left_out`` has the same register banks, operand by operand, as most ``twins``."""
    own, *theirs = (
        [each.integer for side in reg_operands(target.db, instruction.id) for each in side]
        for instruction in (left_out, *twins)
    )
    return 2 * theirs.count(own) > len(theirs)


def _family_finding(
    target: AuditedTarget, override: Override, all_omissions: Sequence[Omission]
) -> Finding:
    sure = [omission for omission in all_omissions if omission.is_sure]
    omissions = [omission for omission in sure if omission.is_exact] or sure or all_omissions
    missing = [each for omission in omissions for each in omission.missing]
    model = target.models[model_of(override)]
    overridden, default = (
        target.labelled(each.class_ids, model.id) for each in (override, missing[0])
    )
    message = (
        f"{some(each.name for each in missing)} {'have' if missing[1:] else 'has'} no InstRW,"
        f" while {some(each.name for each in omissions[0].covered)} get {overridden}. LLVM"
        f" schedules {missing[0].name} with its own {default}."
    )
    severity: Severity = "warning" if sure else "note"
    related = see(*(omission.missing + omission.covered for omission in omissions))
    subject = f"{missing[0].name} on {model.name}"
    series = Series(f"siblings left out on {model.name} ({severity}s)", "InstRWs")
    return Finding(subject, message, override.place, (), related, severity, series=series)
