"""An LLVM source's registers, by name and by number."""

from collections import defaultdict
from typing import NamedTuple

from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader, remembered


class McRegister(NamedTuple):
    name: str
    asm_names: tuple[str, ...]
    units: frozenset[int]
    constant: bool


class Registers(NamedTuple):
    """``by_asm_name`` has the units of every register that is spelled so."""

    by_name: dict[str, McRegister]
    by_number: dict[int, McRegister]
    by_asm_name: dict[str, set[int]]


@remembered
def registers(db: Reader, source_id: int) -> Registers:
    found = Registers({}, {}, defaultdict(set))
    for number, name, constant, units, names in db.rows("mc/registers", source=source_id):
        asm_names = tuple(names.split("\n")) if names else ()
        register = McRegister(name, asm_names, frozenset(map(int, units.split(","))), constant)
        found.by_name[name] = found.by_number[number] = register
        for asm_name in asm_names:
            found.by_asm_name[asm_name] |= register.units
    return found


def can_feed(db: Reader, source_id: int, written: RegOperand, read: RegOperand) -> bool | None:
    """Whether a def and a use can be the same register, or overlap. None if that is not known."""
    first, second = (_units(db, source_id, operand) for operand in (written, read))
    return not first.isdisjoint(second) if first and second else None


def _units(db: Reader, source_id: int, operand: RegOperand) -> frozenset[int]:
    if operand.implicit:
        register = registers(db, source_id).by_name.get(operand.name or "")
        return register.units if register else frozenset()
    return _units_of_class(db, source_id, operand.reg_class)


@remembered
def _units_of_class(db: Reader, source_id: int, name: str | None) -> frozenset[int]:
    return frozenset(db.column("mc/class_units", source=source_id, name=name))
