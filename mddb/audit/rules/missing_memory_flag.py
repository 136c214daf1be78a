"""An instruction appears to access memory, but lacks `mayLoad` or `mayStore`.

tblgen infers `mayLoad` and `mayStore` only from a selection pattern. Without one, or an explicit
`let`, LLVM believes that the instruction does not touch memory and may move it across loads and
stores, or delete it. If it has unmodelled side effects the scheduler leaves it in place, but
passes that ask about memory, and llvm-mca, are still misled.

The rule looks for three signs of an access:

- The instruction has a write or an itinerary class whose name says load or store, and most other
  instructions with that class have the flag. This is a warning.
- It has a memory operand and neither flag. The operand may only be an address, so this is a note.
- It has neither flag, and its assembly text has a register in brackets, as in `[$base]`. This
  counts if most instructions with such text have a flag, or if the mnemonic names a load, store or
  swap. It is a warning, or a note if there are side effects and the mnemonic names no access.

A note becomes a warning if the mnemonic names a swap, or if a related instruction has a flag. A
related instruction has the same mnemonic, or a name that includes this instruction's name.

Pseudo-instructions, branches, calls, no-ops and prefetches are exempt. An instruction with no side
effects is also exempt if its type of memory operand is mostly used without a flag.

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

# An instruction is expected to have a flag if the flag is set on at least this share of the other
# instructions with its class or operand type.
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
# An operand in an address's brackets. A lane index, as in $Vd[$lane], does not match.
_BRACKETED = re.compile(r"(?:(?<![\w}\]])\[|(?<!if )\()\s*\$\{?(?P<operand>\w+)")
_CLASS_WORDS = {"MayLoad": {"load", "ld"}, "MayStore": {"store", "st"}}


_Instructions = Mapping[int, Instruction]


class _Sign(NamedTuple):
    """Evidence of a memory access. With no field set, the evidence is a memory operand.

    ``class_name``: a scheduling class whose name says load or store.
    ``flag``: the flag that this class implies.
    ``in_text``: true if the evidence is an address in the assembly text.
    """

    class_name: str | None = None
    flag: str | None = None
    in_text: bool = False


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    candidates = {
        key: each
        for key, each in target.instructions.items()
        if each.flags is not None and not each.has(*_EXEMPT) and not _is_hint(each)
    }
    signs = dict(
        [
            *_by_text(target, candidates),
            *_by_operand(target, candidates),
            *_by_class(target, candidates),
        ]
    )
    accessing = _accessing_names(candidates.values()) if signs else set()
    groups = defaultdict(list)
    for each in sorted(map(candidates.__getitem__, signs), key=lambda i: (i.place, i.name)):
        sign, path = signs[each.id], each.place.path
        flags = tuple(map(each.has, (*_MEMORY_FLAGS, _SIDE_EFFECTS)))
        has_flagged_relative = not accessing.isdisjoint({each.name, mnemonic_of(each)})
        is_sure = bool(sign.class_name) or has_flagged_relative or _swaps(each)
        is_sure |= sign.in_text and (_is_named_as_access(each) or not each.has(_SIDE_EFFECTS))
        groups[sign, is_sure, path, sign.class_name or each.class_ids[:1], flags].append(each)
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


def _accessing_names(candidates: Iterable[Instruction]) -> set[str]:
    """The mnemonics and ``_``-separated name parts of the instructions that have a memory flag."""
    flagged = (each for each in candidates if each.has(*_MEMORY_FLAGS))
    return {name for i in flagged for name in (mnemonic_of(i), *i.name.split("_")) if name}


def _memory_operands(operands: Iterable[Operand]) -> set[str | None]:
    """The types of the memory operands. A type is None if a generated table does not give it."""
    return {each.type for each in operands if each.kind == "OPERAND_MEMORY"}


def _is_named_as_access(instruction: Instruction) -> bool:
    return _ACCESS.match(mnemonic_of(instruction)) is not None or _swaps(instruction)


def _swaps(instruction: Instruction) -> bool:
    """Whether the instruction's mnemonic is that of a swap or an exchange."""
    return _SWAP.match(mnemonic_of(instruction)) is not None


def _by_text(target: AuditedTarget, candidates: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions without a flag that have a register in brackets, like an address."""
    users = defaultdict(list)
    for each in candidates.values():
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


def _by_operand(target: AuditedTarget, candidates: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions without a flag that have a memory operand."""
    users = defaultdict(list)
    for each in candidates.values():
        for operand_type in _memory_operands(target.operands[each.id]):
            users[operand_type].append(each)
    for members in users.values():
        accesses = _usually(members, *_MEMORY_FLAGS)
        for each in members:
            if not each.has(*_MEMORY_FLAGS) and (
                accesses or each.has(_SIDE_EFFECTS) or _swaps(each)
            ):
                yield each.id, _Sign()


def _by_class(target: AuditedTarget, candidates: _Instructions) -> Iterator[tuple[int, _Sign]]:
    """The instructions whose class's name says load or store, but which lack the matching flag."""
    users = defaultdict(list)
    for each in candidates.values():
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
    if sign.class_name:
        fault += f" the class {sign.class_name} but no {sign.flag}"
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
    unless = "Unless the class is wrong" if sign.class_name else "Unless only the address is used"
    return f"{fault}. {unless}, {result}."
