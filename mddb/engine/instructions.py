"""Instructions, as far as latency needs them: their alternatives, defs and register uses."""

from typing import NamedTuple

from mddb.engine.reader import Reader, remembered


class Alternative(NamedTuple):
    id: int
    number: int
    signature_id: int | None


class Instruction(NamedTuple):
    """``may_load`` is None where the flags are unknown."""

    id: int
    name: str
    where: str
    may_load: bool | None
    transient: bool
    alternatives: tuple[Alternative, ...]


class Slot(NamedTuple):
    """A register operand of an LLVM instruction.

    ``operand`` is its place in the MachineInstr, which itineraries go by. ``position`` is its def
    index or use index, which machine models go by.
    """

    name: str | None
    operand: int | None
    position: int
    reg_class: str | None = None
    implicit: bool = False


class Slots(NamedTuple):
    defs: tuple[Slot, ...]
    uses: tuple[Slot, ...]


@remembered
def instruction(db: Reader, instruction_id: int) -> Instruction:
    rows = db.rows("instructions/alternatives", id=instruction_id)
    name, where, may_load, transient = rows[0][:4]
    alternatives = tuple(Alternative(*row[4:]) for row in rows)
    return Instruction(instruction_id, name, where, may_load, transient, alternatives)


@remembered
def slots(db: Reader, instruction_id: int) -> Slots:
    """Counted as TargetSchedModel's findDefIdx and findUseIdx count them."""
    found: dict[str, list[Slot]] = {"def": [], "use": []}
    for name, operand, role, reg_class, implicit in db.rows(
        "instructions/slots", id=instruction_id
    ):
        earlier = found[role]
        earlier.append(Slot(name or str(operand), operand, len(earlier), reg_class, bool(implicit)))
    return Slots(tuple(found["def"]), tuple(found["use"]))
