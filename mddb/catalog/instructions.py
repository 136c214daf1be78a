"""The register defs and uses of an LLVM instruction, with the indexes that timing models use."""

from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered


class RegOperand(NamedTuple):
    """A register operand of an LLVM instruction.

    operand      its index in the MachineInstr, which itineraries use
    position     its index among the defs or among the uses, which machine models use
    integer      whether the first value type of its register class is a scalar integer
    predication  whether it is a predicate, or an optional def of the flags that predicates read
    """

    name: str | None
    operand: int | None
    position: int
    reg_class: str | None = None
    implicit: bool = False
    integer: bool | None = None
    predication: bool = False

    @property
    def indexes(self) -> tuple[int | None, int]:
        """``operand`` and ``position``, the only fields that a latency depends on."""
        return self.operand, self.position

    def __str__(self) -> str:
        if self.implicit:
            return f"the implicit {self.name}"
        if self.name == str(self.operand):
            return f"operand {self.operand}"
        return f"operand {self.operand} (${self.name})"


class RegOperands(NamedTuple):
    defs: tuple[RegOperand, ...]
    uses: tuple[RegOperand, ...]


@remembered
def reg_operands(db: Reader, instruction_id: int) -> RegOperands:
    """The register defs and uses, numbered as by TargetSchedModel's findDefIdx and findUseIdx."""
    by_role: dict[str, list[RegOperand]] = {"def": [], "use": []}
    for name, operand, role, reg_class, implicit, predication, source_id in db.rows(
        "instructions/slots", id=instruction_id
    ):
        earlier = by_role[role]
        integer = _integer_classes(db, source_id).get(reg_class)
        kind = reg_class, bool(implicit), integer, bool(predication)
        earlier.append(RegOperand(name or str(operand), operand, len(earlier), *kind))
    return RegOperands(tuple(by_role["def"]), tuple(by_role["use"]))


@remembered
def _integer_classes(db: Reader, source_id: int) -> dict[str, bool]:
    """Whether each register class holds integers. Classes that vary by HwMode are omitted."""
    rows = db.rows("instructions/register_banks", source=source_id)
    return {
        name: first[0] == "i" for name, first in rows if first[0].islower() and first[-1].isdigit()
    }
