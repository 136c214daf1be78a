"""Pairs each list of writes and reads, or of operand cycles, with the operands that it meets."""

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

# What a register operand is for: `base` is an updated address register, `address` one that is read.
Role = Literal["value", "base", "address", "optional", "implicit"]

# The brackets of an address. A lane such as $Vd[$lane] is not one.
_BRACKETED = re.compile(r"(?<![\w}])\[([^\[\]]*)\]|\(([^()]*)\)")
_OPERAND = re.compile(r"\$\{?(\w+)")
_ADDRESS_TYPE = re.compile("addr|mem", re.IGNORECASE)
_FLOAT_OR_VECTOR = re.compile(r"(?:b?f|ppcf|(?:nx)?v)\d|v[a-z]")
_WRITEBACK_NAME = re.compile("wb|wback|writeback", re.IGNORECASE)


class DefOrUse(NamedTuple):
    """A register operand. ``number`` counts immediates too, and is None if it is implicit."""

    number: int | None
    name: str
    role: Role
    tied: bool = False
    integer: bool | None = None


class DefsAndUses(NamedTuple):
    """The registers in the order that writes and reads go to them.

    ``total`` counts the explicit operands, immediates too. ``landings`` has the role of each def,
    with ``result`` for the first value.
    """

    defs: tuple[DefOrUse, ...]
    uses: tuple[DefOrUse, ...]
    total: int
    loads: bool
    variadic: bool
    explicit_uses: int
    landings: tuple[str, ...]

    @property
    def slots(self) -> int:
        """How many operands the MachineInstr has, with the implicit registers."""
        return self.total + sum(each.number is None for each in (*self.defs, *self.uses))

    def landing(self, position: int) -> str:
        """The role of the def that the write at this position goes to."""
        return self.landings[position] if position < len(self.landings) else "none"


class AlikeInstructions(NamedTuple):
    """Instructions with the same outcomes, operands and features. ``own`` is their SchedRW."""

    operands: DefsAndUses
    own: Ids
    members: list[Instruction]


class ListEntry(NamedTuple):
    """A write as listed and its latency, or a read and its advance."""

    listed: int
    cycles: int


class Assignment(NamedTuple):
    """The writes and reads that a group gets on a model, from an override or its own SchedRW.

    ``condition`` is the id of the expression under which a variant chooses them.
    """

    group: AlikeInstructions
    model: int
    override: int | None
    writes: tuple[ListEntry, ...]
    reads: tuple[ListEntry, ...]
    condition: int | None

    @property
    def origin(self) -> int | Ids:
        """The list as it is written, whichever instructions and models it serves."""
        return self.override or self.group.own

    @property
    def explicit_uses(self) -> int:
        return self.group.operands.explicit_uses


# For an itinerary entry and a model, the instructions that get it.
ItineraryUsers = dict[tuple[int, int], list[AlikeInstructions]]


class Misalignment(NamedTuple):
    """How a list fails to fit one instruction.

    A ``slight`` one is not chosen as a finding's example. One ``on_any_model`` names no model.
    """

    kind: str
    severity: Severity
    text: str
    slight: bool = False
    on_any_model: bool = False


@remembered
def assignments(target: AuditedTarget) -> tuple[list[Assignment], ItineraryUsers]:
    """The writes and reads that each group gets on each model, and each itinerary's groups."""
    outcomes = target.rows("audit/llvm_outcomes")
    if not outcomes:
        return [], {}
    groups = _groups(target)
    ids = json.dumps(sorted({schedule for _, _, schedule, *_ in outcomes if schedule}))
    writes = _listed(target, "audit/schedule_writes", ids)
    reads = _listed(target, "audit/schedule_reads", ids)
    found = []
    users: ItineraryUsers = defaultdict(list)
    for signature, model, schedule, override, timing, condition in outcomes:
        if timing:
            users[timing, model] += groups[signature]
        if schedule:
            lists = writes.get(schedule, ()), reads.get(schedule, ()), condition
            found += [Assignment(group, model, override, *lists) for group in groups[signature]]
    return found, users


def _listed(target: AuditedTarget, query: str, ids: str) -> dict[int, tuple[ListEntry, ...]]:
    found = defaultdict(list)
    for schedule, listed, cycles in target.db.rows(query, ids=ids):
        found[schedule].append(ListEntry(listed, cycles))
    return {schedule: tuple(entries) for schedule, entries in found.items()}


def _groups(target: AuditedTarget) -> defaultdict[int, list[AlikeInstructions]]:
    """The instructions in groups that are alike, by signature."""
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

    ``types`` is by register class. ``bracketed`` is None if no memory is accessed.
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
    landings: list[str] = [each.role for each in defs]
    if "value" in landings:
        landings[landings.index("value")] = "result"
    explicit_uses = len(uses) - len(implicit[1])
    return DefsAndUses(
        tuple(defs), tuple(uses), total, loads, variadic, explicit_uses, tuple(landings)
    )


def _is_integer(value_type: str | None) -> bool | None:
    """Whether a type is a scalar integer, as XLenVT is taken to be; None if it is untyped."""
    if value_type in (None, "untyped"):
        return None
    return not _FLOAT_OR_VECTOR.match(value_type or "")


def _is_address(operand: Operand, bracketed: frozenset[str]) -> bool:
    return (
        operand.kind == "OPERAND_MEMORY"
        or (operand.name or "").partition(".")[0] in bracketed
        or _ADDRESS_TYPE.search(operand.type or "") is not None
    )
