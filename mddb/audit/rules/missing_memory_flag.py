"""An instruction that accesses memory, by its operand, class or text, but lacks the flag for it.

tblgen infers `mayLoad` and `mayStore` only from a selection pattern. Without one, or an explicit
`let`, LLVM believes that the instruction does not touch memory and may move it across loads and
stores, or delete it. If it has unmodelled side effects the scheduler leaves it in place, but
passes that ask about memory, and llvm-mca, are still misled.

An instruction is reported if it lists a write or an itinerary class that is named as a load or a
store and that other instructions use only with the flag; or if it has a memory operand and neither
flag. An operand may just name an address, so it makes a warning only if another instruction with
the same mnemonic, or named after this one, has a flag, or if the mnemonic is a swap's.
Otherwise it makes a note.

So is one with neither flag whose assembly text has a register in brackets, as in `[$base]`, if
others that are written so have a flag or its mnemonic is a load's, a store's or a swap's. That is
a note if it has side effects and its mnemonic does not tell.

Exempt are pseudo-instructions, branches, calls, no-ops, prefetches, and instructions with no side
effects whose type of operand mostly serves to compute an address.

Faulty, since an empty pattern says nothing about memory:

    def LDWx : Instruction {
      let OutOperandList = (outs GPR:$rd);
      let InOperandList = (ins mem:$address);
      let SchedRW = [WriteLoad];
    }

Fine: the same with `let mayLoad = true;`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, see
from mddb.audit.llvm_target import AuditedTarget, mnemonic_of
from mddb.description.instructions import Instruction, Operand
from mddb.names import some, vocabulary

SEVERITY = "warning"
ON_PARTIAL = ("llvm",)

# A class or an operand type implies a flag if this share of its other users have it.
USUAL_SHARE = 0.6

_MEMORY_FLAGS = ("MayLoad", "MayStore")
_SIDE_EFFECTS = "UnmodeledSideEffects"
_EXEMPT = ("Pseudo", "Meta", "Branch", "IndirectBranch", "Call", "Return", "UsesCustomInserter")
_ADDRESS_ONLY = ("adr", "lea", "j")
_HINTS = ("nop", "noop", "pref", "prf")
_SWAP = re.compile("swa?p|(?:cmp)?xchg|cas", re.IGNORECASE)
_ACCESS = re.compile(
    r"(?:\w+\.)?(?:v?(?:ld|st(?!art|op))|load|store|f?[ls][bhwd]u?$|[ls][wdu]x)", re.IGNORECASE
)
# An operand in an address's brackets. A lane such as $Vd[$lane] is not one.
_BRACKETED = re.compile(r"(?:(?<![\w}\]])\[|(?<!if )\()\s*\$\{?(?P<operand>\w+)")
_CLASS_WORDS = {"MayLoad": {"load", "ld"}, "MayStore": {"store", "st"}}


_Instructions = Mapping[int, Instruction]


class _Sign(NamedTuple):
    """Evidence of a memory access: a class ``named`` for a ``flag``, the text, or an operand."""

    named: str | None = None
    flag: str | None = None
    in_text: bool = False


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    known = {
        key: each
        for key, each in target.instructions.items()
        if each.flags is not None and not each.has(*_EXEMPT) and not _is_hint(each)
    }
    signs = dict([*_by_text(target, known), *_by_operand(target, known), *_by_class(target, known)])
    accessing = _accessing_names(known.values()) if signs else set()
    groups = defaultdict(list)
    for each in sorted(map(known.__getitem__, signs), key=lambda i: (i.place, i.name)):
        sign, path = signs[each.id], each.place.path
        flags = tuple(map(each.has, (*_MEMORY_FLAGS, _SIDE_EFFECTS)))
        is_sure = bool(sign.named or {each.name, mnemonic_of(each)} & accessing) or _swaps(each)
        is_sure |= sign.in_text and (_is_named_as_access(each) or not each.has(_SIDE_EFFECTS))
        groups[sign, is_sure, path, sign.named or each.class_ids[:1], flags].append(each)
    for (sign, is_sure, *_), members in groups.items():
        yield Finding(
            members[0].name,
            _message(sign, members),
            members[0].place,
            related=see(members),
            severity="warning" if is_sure else "note",
        )


def _is_hint(instruction: Instruction) -> bool:
    return (mnemonic_of(instruction) or instruction.name).lower().startswith(_HINTS)


def _usually(users: Sequence[Instruction], *flags: str) -> bool:
    """Whether most of these instructions have one of the flags."""
    return sum(each.has(*flags) for each in users) >= max(1, USUAL_SHARE * (len(users) - 1))


def _accessing_names(known: Iterable[Instruction]) -> set[str]:
    """The mnemonics of the instructions that have a flag, and the parts of their names."""
    flagged = (each for each in known if each.has(*_MEMORY_FLAGS))
    return {name for i in flagged for name in (mnemonic_of(i), *i.name.split("_")) if name}


def _memory_operands(operands: Iterable[Operand]) -> set[str | None]:
    """The types of the memory operands; None where a generated table lacks them."""
    return {each.type for each in operands if each.kind == "OPERAND_MEMORY"}


def _is_named_as_access(instruction: Instruction) -> bool:
    return _ACCESS.match(mnemonic_of(instruction)) is not None or _swaps(instruction)


def _swaps(instruction: Instruction) -> bool:
    """Whether the instruction's mnemonic is that of a swap or an exchange."""
    return _SWAP.match(mnemonic_of(instruction)) is not None


def _by_text(target: AuditedTarget, known: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions without a flag that have a register in brackets, like an address."""
    users = defaultdict(list)
    for each in known.values():
        text = each.alternatives[0].asm or ""
        found = list(_BRACKETED.finditer(text)) if "[" in text or "(" in text else []
        if found and not _memory_operands(operands := target.operands[each.id]):
            if _swaps(each) and not each.has(*_MEMORY_FLAGS):
                yield each.id, _Sign(in_text=True)
            types = {o.name: o.type for o in operands if o.register and o.role == "use"}
            if address := next((match for match in found if match["operand"] in types), None):
                users[address[0][0], types[address["operand"]]].append(each)
    for members in users.values():
        accesses = _usually(members, *_MEMORY_FLAGS)
        for each in members:
            is_suspect = accesses or _is_named_as_access(each)
            is_exempt = mnemonic_of(each).lower().startswith(_ADDRESS_ONLY)
            if is_suspect and not is_exempt and not each.has(*_MEMORY_FLAGS):
                yield each.id, _Sign(in_text=True)


def _by_operand(target: AuditedTarget, known: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions without a flag that have a memory operand."""
    users = defaultdict(list)
    for each in known.values():
        for operand_type in _memory_operands(target.operands[each.id]):
            users[operand_type].append(each)
    for members in users.values():
        accesses = _usually(members, *_MEMORY_FLAGS)
        for each in members:
            if not each.has(*_MEMORY_FLAGS) and (
                accesses or each.has(_SIDE_EFFECTS) or _swaps(each)
            ):
                yield each.id, _Sign()


def _by_class(target: AuditedTarget, known: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions whose class is named as a load or a store, but that lack that flag."""
    users = defaultdict(list)
    for each in known.values():
        for key in {*each.class_ids, each.itinerary_id}:
            users[key].append(each)
    for key, listed in target.classes.items():
        if listed.kind == "read" or key not in users:
            continue
        name = listed.name
        words = vocabulary([name])
        flags = [flag for flag, hints in _CLASS_WORDS.items() if not words.isdisjoint(hints)]
        if len(flags) == 1 and _usually(users[key], *flags):
            yield from ((i.id, _Sign(name, flags[0])) for i in users[key] if not i.has(*flags))


def _message(sign: _Sign, members: list[Instruction]) -> str:
    first = members[0]
    has, it = ("have", "them") if members[1:] else ("has", "it")
    fault = f"{some(each.name for each in members)} {has}"
    if sign.named:
        fault += f" the class {sign.named} but no {sign.flag}"
    elif sign.in_text:
        fault += " an address in the assembly text but neither MayLoad nor MayStore"
    else:
        fault += " a memory operand but neither MayLoad nor MayStore"
    if other := [flag for flag in _MEMORY_FLAGS if first.has(flag)]:
        return f"{fault}, only {other[0]}. LLVM has the wrong timing, or misses an access."
    if first.has(_SIDE_EFFECTS):
        result = f"unmodelled side effects are all that keeps {it} in order with other accesses"
    else:
        result = f"LLVM may move {it} across other accesses to the same memory"
    unless = "Unless the class is wrong" if sign.named else "Unless only the address is used"
    return f"{fault}. {unless}, {result}."
