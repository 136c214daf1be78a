"""Pairs the instructions of one source with those of another, by mnemonic and kinds of operand."""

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
from mddb.questions.check.matching import plain
from mddb.timing import sched_insns
from mddb.timing.model import SchedInsn, Scheduled, narrowed

_Operands = tuple[FormOperand, ...]
# The alternatives that print each mnemonic, by their ids.
_Mnemonics = dict[str, dict[int, Match]]


class _Mnemonic(NamedTuple):
    """The alternatives of one source that have a mnemonic."""

    db: Reader
    cpu_group: CpuGroup
    alternatives: dict[int, Match]


class Counterparts(NamedTuple):
    """One instruction: its forms in the ``target``, and its forms in the ``reference``.

    Each match is one alternative. ``cases`` are the `stated` outcomes of the reference's forms.
    """

    mnemonic: str
    target: list[Match]
    reference: list[Match]
    cases: list[Scheduled]


class Pairing(NamedTuple):
    """The paired instructions, and by mnemonic the alternatives that each side has left over."""

    pairs: list[Counterparts]
    only_target: dict[str, list[Match]]
    only_reference: dict[str, list[Match]]


def pairing(
    db: Reader, target: CpuGroup, reference: CpuGroup, reference_db: Reader | None = None
) -> Pairing:
    """Pairs the instructions that the target's CPUs have with those that the reference times.

    The target needs neither a model nor a CPU. ``reference_db`` holds the reference, if the
    target is in an edited copy of the database.
    """
    reference_db = reference_db or db
    wide = is_64_bit(db, target) or is_64_bit(reference_db, reference)
    ours, theirs = _mnemonics(db, target, wide), _mnemonics(reference_db, reference, wide)
    ours, theirs = _spelled_out(ours, theirs), _spelled_out(theirs, ours)
    shared, pairs = sorted(ours.keys() & theirs.keys()), []
    # Loaded together, they fetch their operands in one query.
    for own_db, side in (db, ours), (reference_db, theirs):
        load_each(own_db, Instruction, {x.id for name in shared for x in side[name].values()})
    for mnemonic in shared:
        sides = (
            _Mnemonic(db, target, ours[mnemonic]),
            _Mnemonic(reference_db, reference, theirs[mnemonic]),
        )
        if not any(map(_goes_by_lmul, sides)):
            pairs += _pairs(mnemonic, *sides)
    return Pairing(
        pairs,
        _left_over(ours, (match for pair in pairs for match in pair.target)),
        _left_over(theirs, (match for pair in pairs for match in pair.reference)),
    )


def stated(db: Reader, cpu_group: CpuGroup, match: Match) -> list[Scheduled]:
    """A form's outcomes, without fallbacks and placeholders, which say nothing of the core."""
    insns = sched_insns(db, cpu_group, [match])
    return [case for insn in insns for case in as_meant(insn).cases() if _is_stated(case)]


def as_meant(insn: SchedInsn) -> SchedInsn:
    """The insn with the outcomes that ordinary, distinct registers give, unless it is a line."""
    model, match = insn.model, insn.match
    is_open = len(insn.outcomes) > 1 and match.kind == INSTRUCTION and not match.decoded
    if not is_open or model.source.compiler != "llvm":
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
    """The mnemonics that the CPUs have. In ``wide`` code, RISC-V's divsi3 prints only `divw`."""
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
    return {mnemonic: own for mnemonic, own in found.items() if own}


def _spelled_out(ours: _Mnemonics, theirs: _Mnemonics) -> _Mnemonics:
    """Our mnemonics, plus their spellings of those that contain an operand, as ``sh1add`` does."""
    found = dict(ours)
    for mnemonic in [each for each in ours if LAST_OPERAND in each]:
        pattern = r"\d+".join(map(re.escape, mnemonic.split(LAST_OPERAND)))
        for spelled in filter(re.compile(pattern).fullmatch, theirs):
            found[spelled] = found.get(spelled, {}) | ours[mnemonic]
    return found


def _pairs(name: str, target: _Mnemonic, reference: _Mnemonic) -> list[Counterparts]:
    """The counterparts of one mnemonic. A form goes with its namesake, or else the plainest fit."""
    theirs = _by_operands(_forms(name, reference))
    cases = {
        id(x): stated(reference.db, reference.cpu_group, x) for own in theirs.values() for x in own
    }
    if not any(cases.values()):
        return []
    ours = _by_operands(_forms(name, target))
    # LLVM lists the whole instruction set, so a mnemonic with one form there has no other.
    compilers = target.cpu_group.source.compiler, reference.cpu_group.source.compiler
    sole = len({("gcc", "llvm"): theirs, ("llvm", "gcc"): ours}.get(compilers, ())) == 1
    pairs: dict[tuple[int, ...], Counterparts] = {}
    for operands, matches in ours.items():
        shapes = _fitting(operands, list(theirs), sole)
        nearest = [x for shape in _nearest(operands, shapes) for x in theirs[shape]]
        fitting = [x for x in nearest if cases[id(x)]]
        fitting.sort(key=lambda x: x.form.plainness if x.form else ())
        plainest = plain(fitting) if len(fitting) > 1 else fitting
        for match in matches:
            found = [x for x in nearest if (x.name, x.asm) == (match.name, match.asm)]
            found = [x for x in found if x.alternatives == match.alternatives] or found
            found = [x for x in found if x.form == match.form] or found
            # Where C code hides an operand, the others must leave no choice.
            if not found and (len(shapes) == 1 or "..." not in (match.asm or "")):
                found = plainest
            if found := [x for x in found if cases[id(x)]]:
                key = tuple(map(id, found))
                own = [case for each in key for case in reversed(cases[each])]
                pairs.setdefault(key, Counterparts(name, [], found, own)).target.append(match)
    return list(pairs.values())


def _goes_by_lmul(side: _Mnemonic) -> bool:
    """Whether the mnemonic has a timing for each LMUL, as a RISC-V vector one does."""
    matches = reversed(side.alternatives.values())
    return side.cpu_group.source.compiler == "llvm" and any(pseudos(side.db, x.id) for x in matches)


def _forms(name: str, side: _Mnemonic) -> list[Match]:
    db, source = side.db, side.cpu_group.source
    if source.compiler == "gcc":
        forms = forms_of(db, source, name, side.alternatives)
        return enabled_on(db, side.cpu_group, forms)
    return with_forms(db, source, list(side.alternatives.values()), name)


def _by_operands(matches: Iterable[Match]) -> dict[_Operands, list[Match]]:
    """The matches by their operands, without sequences of several instructions."""
    found = defaultdict(list)
    for match in matches:
        if match.form and not match.form.is_sequence:
            found[match.form.operands].append(match)
    return found


def _fitting(ours: _Operands, shapes: Sequence[_Operands], sole: bool) -> list[_Operands]:
    """The operand lists that fit ours. The ``sole`` one need only not contradict them."""
    found = [each for each in shapes if operands_fit(ours, each)]
    found = found or [each for each in shapes if operands_fit(_required(ours), _required(each))]
    if not found and sole:
        return [each for each in shapes if not _contradict(ours, each)]
    return found


def _nearest(ours: _Operands, shapes: list[_Operands]) -> list[_Operands]:
    """The shapes that are closest to these operands."""
    distances = [sum(map(_distance, ours, each)) for each in shapes]
    return [each for each, own in zip(shapes, distances, strict=True) if own == min(distances)]


def _required(operands: _Operands) -> _Operands:
    """The operands without a final rounding mode or shift, which one compiler may omit."""
    last = operands[-1] if operands else FormOperand("memory")
    return operands[:-1] if last == FormOperand() or last.notation == "shift" else operands


def _contradict(ours: _Operands, theirs: _Operands) -> bool:
    """Whether just one list has a memory operand, or two registers are in different banks.

    This happens since a move's template can print, for each alternative, the others' mnemonics.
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
        mnemonic: [x for x in own.values() if (x.id, x.alternatives) not in reached]
        for mnemonic, own in sorted(mnemonics.items())
    }
    return {mnemonic: own for mnemonic, own in left.items() if own}
