"""An instruction's register operands in the order that writes and reads are dealt to them."""

import re
from functools import cache
from typing import Literal, NamedTuple

from mddb.audit.analysis.llvm_listings import instructions
from mddb.catalog.reader import Reader, remembered

# base is the updated address register of a load or store, and address a register that it reads.
Role = Literal["value", "base", "address", "optional", "implicit"]

# An index such as $Vd[$lane] follows its register at once; an offset may precede a parenthesis.
_BRACKETED = re.compile(r"(?<![\w}])\[([^\[\]]*)\]|\(([^()]*)\)")
_OPERAND = re.compile(r"\$\{?(\w+)")
_ADDRESS_TYPE = re.compile("addr|mem", re.IGNORECASE)
_WRITEBACK_NAME = re.compile("wb|wback|writeback", re.IGNORECASE)


class Slot(NamedTuple):
    """``number`` counts immediates too, as itineraries do. An implicit register has none."""

    number: int | None
    name: str
    role: Role
    tied: bool = False


class Shape(NamedTuple):
    defs: tuple[Slot, ...]
    uses: tuple[Slot, ...]
    operands: int
    loads: bool
    variadic: bool


class _Operand(NamedTuple):
    number: str
    role: str
    name: str
    type: str
    kind: str
    tied_to: str
    optional: str


@remembered
def shapes(db: Reader, source_id: int) -> dict[int, Shape]:
    """By instruction. Equal shapes are mostly one object."""
    known = instructions(db, source_id)
    shape, bracketed = cache(_shape), cache(_bracketed)
    found = {}
    for key, asm, explicit, implicit in db.rows("audit/llvm_slots", source=source_id):
        flags = known[key].flags or frozenset()
        loads = "MayLoad" in flags
        accesses = loads or "MayStore" in flags
        in_brackets = bracketed((asm or "").split("\t", 1)[-1]) if accesses else None
        found[key] = shape(
            explicit, implicit, in_brackets, known[key].operands or 0, loads, "Variadic" in flags
        )
    return found


def _bracketed(asm: str) -> frozenset[str]:
    return frozenset(_OPERAND.findall(" ".join(map("".join, _BRACKETED.findall(asm)))))


def _shape(
    explicit: str | None,
    implicit: str | None,
    bracketed: frozenset[str] | None,
    count: int,
    loads: bool,
    variadic: bool,
) -> Shape:
    operands = [_Operand(*line.split(" ", 6)) for line in (explicit or "").splitlines()]
    inputs = [operand for operand in operands if operand.role == "use"]
    addresses = [each for each in inputs if bracketed is not None and _is_address(each, bracketed)]
    tied = {operand.tied_to for operand in inputs}
    updated = {address.tied_to for address in addresses}
    if bracketed is not None and not any(updated):
        updated = {o.number for o in operands if addresses and _WRITEBACK_NAME.fullmatch(o.name)}
    slots: dict[str, list[Slot]] = {"def": [], "use": []}
    for operand in operands:
        role: Role = "value"
        if operand.optional == "1":
            role = "optional"
        elif operand in addresses:
            role = "address"
        elif operand.number in updated:
            role = "base"
        name = f"${operand.name}" if operand.name else f"operand {operand.number}"
        slots[operand.role].append(Slot(int(operand.number), name, role, operand.number in tied))
    for side, _, name in (line.partition(" ") for line in (implicit or "").splitlines()):
        slots[side].append(Slot(None, name, "implicit"))
    return Shape(tuple(slots["def"]), tuple(slots["use"]), count, loads, variadic)


def _is_address(operand: _Operand, bracketed: frozenset[str]) -> bool:
    return (
        operand.kind == "OPERAND_MEMORY"
        or operand.name.partition(".")[0] in bracketed
        or _ADDRESS_TYPE.search(operand.type) is not None
    )
