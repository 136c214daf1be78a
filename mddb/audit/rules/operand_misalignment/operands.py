"""Pairs each list of writes and reads, or of operand cycles, with its instructions' operands."""

import json
import re
from collections import defaultdict
from functools import cache, partial
from typing import Literal, NamedTuple

from mddb.audit.finding import Severity
from mddb.audit.llvm_target import AuditedTarget, signature_of
from mddb.catalog.reader import remembered
from mddb.description.instructions import Instruction, Operand
from mddb.timing.llvm.declared import Ids

# The purpose of a register operand. `address` is a use in an address. `base` is the def of an
# updated address register. `optional` is a predicate operand or an optional def.
Role = Literal["value", "base", "address", "optional", "implicit"]

# The brackets of an address. A lane index, as in $Vd[$lane], does not match.
_BRACKETED = re.compile(r"(?<![\w}])\[([^\[\]]*)\]|\(([^()]*)\)")
_OPERAND = re.compile(r"\$\{?(\w+)")
_ADDRESS_TYPE = re.compile("addr|mem", re.IGNORECASE)
_FLOAT_OR_VECTOR = re.compile(r"(?:b?f|ppcf|(?:nx)?v)\d|v[a-z]")
_WRITEBACK_NAME = re.compile("wb|wback|writeback", re.IGNORECASE)


class DefOrUse(NamedTuple):
    """A register operand. ``number`` is its index among all operands; None if it is implicit."""

    number: int | None
    name: str
    role: Role
    tied: bool = False
    integer: bool | None = None


class DefsAndUses(NamedTuple):
    """An instruction's register operands, in the order in which LLVM assigns writes and reads.

    ``total`` counts the explicit operands, including immediates. ``def_roles`` has each def's
    `Role`, except that the first "value" is called "result".
    """

    defs: tuple[DefOrUse, ...]
    uses: tuple[DefOrUse, ...]
    total: int
    loads: bool
    variadic: bool
    explicit_uses: int
    def_roles: tuple[str, ...]

    @property
    def total_with_implicit(self) -> int:
        """The number of operands of the MachineInstr, including implicit registers."""
        return self.total + sum(each.number is None for each in (*self.defs, *self.uses))

    def def_role(self, position: int) -> str:
        """The role of the def that gets the write at ``position``; "none" past the last def."""
        return self.def_roles[position] if position < len(self.def_roles) else "none"


class AlikeInstructions(NamedTuple):
    """Instructions with the same outcomes, operands and features."""

    operands: DefsAndUses
    sched_rw: Ids
    members: list[Instruction]


class ListEntry(NamedTuple):
    """An entry of a list: a write's class id and latency, or a read's class id and advance."""

    class_id: int
    cycles: int


class Assignment(NamedTuple):
    """The writes and reads that a group of instructions gets on one model.

    ``override``: the id of the InstRW or ItinRW that gives them; None for the group's own SchedRW.
    ``condition``: the id of the expression under which a variant chooses them, if any.
    """

    group: AlikeInstructions
    model: int
    override: int | None
    writes: tuple[ListEntry, ...]
    reads: tuple[ListEntry, ...]
    condition: int | None

    @property
    def origin(self) -> int | Ids:
        """A key for the list in the source: the override's id, or else the SchedRW's class ids."""
        return self.override or self.group.sched_rw

    @property
    def explicit_uses(self) -> int:
        return self.group.operands.explicit_uses


# Maps (itinerary entry id, model id) to the instructions that get that entry on that model.
ItineraryUsers = dict[tuple[int, int], list[AlikeInstructions]]


class Misalignment(NamedTuple):
    """A way in which a list fails to fit an instruction.

    ``slight``: true if the error in cycles is small, which makes this a poor example for a finding.
    ``on_any_model``: true if the problem does not depend on the model, so the message names none.
    """

    kind: str
    severity: Severity
    text: str
    slight: bool = False
    on_any_model: bool = False


@remembered
def assignments(target: AuditedTarget) -> tuple[list[Assignment], ItineraryUsers]:
    """Every `Assignment` of the target, and the instructions that get each itinerary entry."""
    outcomes = target.rows("audit/llvm_outcomes")
    if not outcomes:
        return [], {}
    groups = _groups(target)
    ids = json.dumps(sorted({schedule for _, _, schedule, *_ in outcomes if schedule}))
    writes = _listed(target, "audit/schedule_writes", ids)
    reads = _listed(target, "audit/schedule_reads", ids)
    result = []
    users: ItineraryUsers = defaultdict(list)
    for signature, model, schedule, override, timing, condition in outcomes:
        if timing:
            users[timing, model] += groups[signature]
        if schedule:
            lists = writes.get(schedule, ()), reads.get(schedule, ()), condition
            result += [Assignment(group, model, override, *lists) for group in groups[signature]]
    return result, users


def _listed(target: AuditedTarget, query: str, ids: str) -> dict[int, tuple[ListEntry, ...]]:
    found = defaultdict(list)
    for schedule, listed, cycles in target.db.rows(query, ids=ids):
        found[schedule].append(ListEntry(listed, cycles))
    return {schedule: tuple(entries) for schedule, entries in found.items()}


def _groups(target: AuditedTarget) -> defaultdict[int, list[AlikeInstructions]]:
    """The target's `AlikeInstructions`, indexed by `signature_of`."""
    types = dict(target.rows("instructions/register_banks"))
    describe, bracketed = cache(partial(_registers, types)), cache(_bracketed)
    alike: dict[object, AlikeInstructions] = {}
    groups = defaultdict(list)
    for each in target.instructions.values():
        text = (each.alternatives[0].asm or "").split("\t", 1)[-1]
        in_brackets = bracketed(text) if each.has("MayLoad", "MayStore") else None
        implicit = each.implicit_defs or (), each.implicit_uses or ()
        facts = each.operand_count or 0, each.has("MayLoad"), each.has("Variadic")
        registers = tuple(x for x in target.operands[each.id] if x.register is not False)
        operands = describe(registers, implicit, in_brackets, *facts)
        if (key := (signature_of(each), id(operands), each.features)) not in alike:
            alike[key] = AlikeInstructions(operands, each.class_ids, [])
            groups[signature_of(each)].append(alike[key])
        alike[key].members.append(each)
    return groups


def _bracketed(asm: str) -> frozenset[str]:
    return frozenset(_OPERAND.findall(" ".join(map("".join, _BRACKETED.findall(asm)))))


def _registers(
    types: dict[str | None, str],
    explicit: tuple[Operand, ...],
    implicit: tuple[tuple[str, ...], tuple[str, ...]],
    bracketed: frozenset[str] | None,
    total: int,
    loads: bool,
    variadic: bool,
) -> DefsAndUses:
    """The defs and uses among an instruction's operands.

    ``types`` maps a register class to its value type. ``bracketed`` has the names of the operands
    in brackets in the assembly text, or is None if the instruction accesses no memory.
    """
    inputs = [each for each in explicit if each.role == "use"]
    addresses = [each for each in inputs if bracketed is not None and _is_address(each, bracketed)]
    tied = {each.tied_to for each in inputs}
    updated = {each.tied_to for each in addresses if each.tied_to is not None}
    if addresses and not updated:
        updated = {each.number for each in explicit if _WRITEBACK_NAME.fullmatch(each.name or "")}
    defs: list[DefOrUse] = []
    uses: list[DefOrUse] = []
    for each in explicit:
        role: Role = "value"
        if "Predicate" in each.flags or "OptionalDef" in each.flags:
            role = "optional"
        elif each in addresses:
            role = "address"
        elif each.number in updated:
            role = "base"
        name = f"${each.name}" if each.name else f"operand {each.number}"
        integer = _is_integer(types.get(each.reg_class))
        side = defs if each.role == "def" else uses
        side.append(DefOrUse(each.number, name, role, each.number in tied, integer))
    for side, names in zip((defs, uses), implicit, strict=True):
        side += (DefOrUse(None, name, "implicit") for name in names)
    def_roles: list[str] = [each.role for each in defs]
    if "value" in def_roles:
        def_roles[def_roles.index("value")] = "result"
    explicit_uses = len(uses) - len(implicit[1])
    return DefsAndUses(
        tuple(defs), tuple(uses), total, loads, variadic, explicit_uses, tuple(def_roles)
    )


def _is_integer(value_type: str | None) -> bool | None:
    """Whether a value type is a scalar integer; None if untyped. XLenVT counts as an integer."""
    if value_type in (None, "untyped"):
        return None
    return not _FLOAT_OR_VECTOR.match(value_type or "")


def _is_address(operand: Operand, bracketed: frozenset[str]) -> bool:
    return (
        operand.kind == "OPERAND_MEMORY"
        or (operand.name or "").partition(".")[0] in bracketed
        or _ADDRESS_TYPE.search(operand.type or "") is not None
    )
