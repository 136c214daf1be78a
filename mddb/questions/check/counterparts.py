"""Pairs the instructions of two sources, by mnemonic and kinds of operand.

The *target* is the source being checked, and the *reference* is the source it is checked against. A
*form* is one way to write an instruction (`mddb.catalog.forms`).
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.catalog.entities import load_each
from mddb.catalog.features import is_64_bit, lacked_by_all
from mddb.catalog.forms import FormOperand, operands_fit
from mddb.catalog.matches import INSTRUCTION, Match, enabled_on
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup, target_of
from mddb.decode.gcc.forms import forms_of
from mddb.decode.llvm.facts import pseudos
from mddb.decode.llvm.forms import distinct_registers, with_forms
from mddb.description.instructions import Instruction
from mddb.description.port_code import LAST_OPERAND
from mddb.questions.check.matching import plain_forms
from mddb.timing import sched_insns
from mddb.timing.model import SchedInsn, Scheduled, narrowed

_Operands = tuple[FormOperand, ...]
# Maps a mnemonic to the alternatives that print it. The inner dict is keyed by alternative id.
_Mnemonics = dict[str, dict[int, Match]]


class _Mnemonic(NamedTuple):
    """The alternatives in one source that print one particular mnemonic."""

    db: Reader
    cpu_group: CpuGroup
    alternatives: dict[int, Match]


class Counterparts(NamedTuple):
    """The forms of one instruction in the target and in the reference.

    Each match is a single alternative. ``cases`` are the reference's outcomes, from `stated`.
    """

    mnemonic: str
    target: list[Match]
    reference: list[Match]
    cases: list[Scheduled]


class Pairing(NamedTuple):
    """The paired instructions, and each side's unpaired alternatives by mnemonic."""

    pairs: list[Counterparts]
    only_target: dict[str, list[Match]]
    only_reference: dict[str, list[Match]]


def pairing(
    db: Reader, target: CpuGroup, reference: CpuGroup, reference_db: Reader | None = None
) -> Pairing:
    """Pair the target CPUs' instructions with those that have timings in the reference.

    ``target`` may lack a model and CPUs. Pass ``reference_db`` if the reference is in another
    database, as when the target is in an edited copy.
    """
    reference_db = reference_db or db
    wide = is_64_bit(db, target) or is_64_bit(reference_db, reference)
    ours, theirs = _mnemonics(db, target, wide), _mnemonics(reference_db, reference, wide)
    ours, theirs = _spelled_out(ours, theirs), _spelled_out(theirs, ours)
    shared, pairs = sorted(ours.keys() & theirs.keys()), []
    # Preload the instructions as one batch, so that one query fetches all their operands.
    for side_db, side in (db, ours), (reference_db, theirs):
        load_each(side_db, Instruction, {x.id for name in shared for x in side[name].values()})
    for mnemonic in shared:
        sides = (
            _Mnemonic(db, target, ours[mnemonic]),
            _Mnemonic(reference_db, reference, theirs[mnemonic]),
        )
        if not any(map(_depends_on_lmul, sides)):
            pairs += _pairs(mnemonic, *sides)
    return Pairing(
        pairs,
        _left_over(ours, (match for pair in pairs for match in pair.target)),
        _left_over(theirs, (match for pair in pairs for match in pair.reference)),
    )


def stated(db: Reader, cpu_group: CpuGroup, match: Match) -> list[Scheduled]:
    """A form's outcomes that have real timings, rather than a fallback or a placeholder."""
    insns = sched_insns(db, cpu_group, [match])
    return [
        case for insn in insns for case in with_distinct_registers(insn).cases() if _is_stated(case)
    ]


def with_distinct_registers(insn: SchedInsn) -> SchedInsn:
    """An LLVM insn, narrowed to the outcomes that apply when its registers are all different.

    This excludes zero idioms, for example. An insn decoded from a line of assembly is unchanged.
    """
    model, match = insn.model, insn.match
    has_variants = len(insn.outcomes) > 1 and match.kind == INSTRUCTION and not match.decoded
    if not has_variants or model.source.compiler != "llvm":
        return insn
    facts = distinct_registers(model.db, match)
    return insn._replace(outcomes=narrowed(insn.outcomes, facts))


def _is_stated(case: Scheduled) -> bool:
    if case.undescribed:
        return False
    if case.insn.model.source.compiler == "gcc":
        return True
    cost = case.insn.model.cost(case)
    return cost.latency is not None and cost.via != "fallback" and not cost.is_placeholder


def _mnemonics(db: Reader, cpu_group: CpuGroup, wide: bool) -> _Mnemonics:
    """The mnemonics of the instructions that the CPUs have.

    ``wide`` means 64-bit code. It chooses between two mnemonics that a GCC insn can print: RISC-V's
    divsi3 is listed under `divw` in 64-bit code, and under `div` otherwise.
    """
    source, found = cpu_group.source, defaultdict[str, dict[int, Match]](dict)
    lacked = lacked_by_all(db, cpu_group)
    for mnemonic, key, name, number, alternative_id, _ in db.rows(
        "check/mnemonics", source=source.id
    ):
        if key not in lacked:
            found[mnemonic][alternative_id] = Match(key, name, INSTRUCTION, (number,))
    suffix = target_of(db, source.id).forms.wide
    for narrow in list(found) if suffix and source.compiler == "gcc" else ():
        for key in found[narrow].keys() & found.get(narrow + suffix, {}).keys():
            del found[narrow if wide else narrow + suffix][key]
    return {mnemonic: alternatives for mnemonic, alternatives in found.items() if alternatives}


def _spelled_out(ours: _Mnemonics, theirs: _Mnemonics) -> _Mnemonics:
    """A copy of ``ours``, plus each mnemonic of ``theirs`` that a template in ``ours`` can print.

    GCC can print an operand inside a mnemonic: the template ``sh%2add`` covers LLVM's ``sh1add``.
    An added mnemonic maps to the template's alternatives.
    """
    found = dict(ours)
    for mnemonic in [each for each in ours if LAST_OPERAND in each]:
        pattern = r"\d+".join(map(re.escape, mnemonic.split(LAST_OPERAND)))
        for spelled in filter(re.compile(pattern).fullmatch, theirs):
            found[spelled] = found.get(spelled, {}) | ours[mnemonic]
    return found


def _pairs(name: str, target: _Mnemonic, reference: _Mnemonic) -> list[Counterparts]:
    """The counterparts for one mnemonic.

    Each target form is paired with the reference form of the same instruction name, if there is
    one. Otherwise it is paired with the plainest reference forms whose operands fit.
    """
    theirs = _by_operands(_forms(name, reference))
    cases = {
        id(x): stated(reference.db, reference.cpu_group, x)
        for group in theirs.values()
        for x in group
    }
    if not any(cases.values()):
        return []
    ours = _by_operands(_forms(name, target))
    # If LLVM has only one form of the mnemonic, match operands loosely. LLVM lists the whole ISA,
    # so GCC's form must be the same form.
    compilers = target.cpu_group.source.compiler, reference.cpu_group.source.compiler
    is_only_form = len({("gcc", "llvm"): theirs, ("llvm", "gcc"): ours}.get(compilers, ())) == 1
    pairs: dict[tuple[int, ...], Counterparts] = {}
    for operands, matches in ours.items():
        shapes = _fitting(operands, list(theirs), is_only_form)
        nearest = [x for shape in _nearest(operands, shapes) for x in theirs[shape]]
        fitting = [x for x in nearest if cases[id(x)]]
        fitting.sort(key=lambda x: x.form.plainness if x.form else ())
        plainest = plain_forms(fitting) if len(fitting) > 1 else fitting
        for match in matches:
            partners = [x for x in nearest if (x.name, x.asm) == (match.name, match.asm)]
            partners = [x for x in partners if x.alternatives == match.alternatives] or partners
            partners = [x for x in partners if x.form == match.form] or partners
            # If C code prints an unknown operand ("..."), pair only if one operand list fits.
            if not partners and (len(shapes) == 1 or "..." not in (match.asm or "")):
                partners = plainest
            if partners := [x for x in partners if cases[id(x)]]:
                key = tuple(map(id, partners))
                outcomes = [case for each in key for case in reversed(cases[each])]
                pairs.setdefault(key, Counterparts(name, [], partners, outcomes)).target.append(
                    match
                )
    return list(pairs.values())


def _depends_on_lmul(side: _Mnemonic) -> bool:
    """Whether the mnemonic has a separate timing for each LMUL, as RISC-V vector mnemonics do."""
    matches = reversed(side.alternatives.values())
    return side.cpu_group.source.compiler == "llvm" and any(pseudos(side.db, x.id) for x in matches)


def _forms(name: str, side: _Mnemonic) -> list[Match]:
    db, source = side.db, side.cpu_group.source
    if source.compiler == "gcc":
        forms = forms_of(db, source, name, side.alternatives)
        return enabled_on(db, side.cpu_group, forms)
    return with_forms(db, source, list(side.alternatives.values()), name)


def _by_operands(matches: Iterable[Match]) -> dict[_Operands, list[Match]]:
    """The matches, grouped by their operands. Sequences of several instructions are left out."""
    found = defaultdict(list)
    for match in matches:
        if match.form and not match.form.is_sequence:
            found[match.form.operands].append(match)
    return found


def _fitting(ours: _Operands, shapes: Sequence[_Operands], is_only_form: bool) -> list[_Operands]:
    """The operand lists among ``shapes`` that fit ``ours``.

    If the mnemonic has only one form, it is enough that the operands do not `_contradict`.
    """
    found = [each for each in shapes if operands_fit(ours, each)]
    found = found or [each for each in shapes if operands_fit(_required(ours), _required(each))]
    if not found and is_only_form:
        return [each for each in shapes if not _contradict(ours, each)]
    return found


def _nearest(ours: _Operands, shapes: list[_Operands]) -> list[_Operands]:
    """The operand lists among ``shapes`` that differ least from ``ours``."""
    distances = [sum(map(_distance, ours, each)) for each in shapes]
    return [
        each for each, distance in zip(shapes, distances, strict=True) if distance == min(distances)
    ]


def _required(operands: _Operands) -> _Operands:
    """The operands without a final rounding mode or shift, which one compiler may omit."""
    last = operands[-1] if operands else FormOperand("memory")
    return operands[:-1] if last == FormOperand() or last.notation == "shift" else operands


def _contradict(ours: _Operands, theirs: _Operands) -> bool:
    """Whether two operand lists cannot belong to the same instruction.

    That is so if only one list has a memory operand, or if corresponding registers are in different
    banks. Such pairs arise because mddb may give each alternative of a GCC move the mnemonics of
    all the move's alternatives.
    """
    in_memory = {any(each.kind == "memory" for each in side) for side in (ours, theirs)}
    return len(in_memory) > 1 or any(
        a.notation and b.notation and a.notation != b.notation
        for a, b in zip(ours, theirs, strict=False)
        if "other register" in (a.kind, b.kind)
    )


def _distance(ours: FormOperand, theirs: FormOperand) -> int:
    if ours.kind == theirs.kind == "memory":
        return ours.bits != theirs.bits
    return 2 * (ours.notation != theirs.notation)


def _left_over(mnemonics: _Mnemonics, paired: Iterable[Match]) -> dict[str, list[Match]]:
    """The alternatives, by mnemonic, that are not paired under any of their mnemonics."""
    reached = {(match.id, match.alternatives) for match in paired}
    left = {
        mnemonic: [x for x in matches.values() if (x.id, x.alternatives) not in reached]
        for mnemonic, matches in sorted(mnemonics.items())
    }
    return {mnemonic: matches for mnemonic, matches in left.items() if matches}
