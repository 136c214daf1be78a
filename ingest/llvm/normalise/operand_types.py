"""Operand types and register classes, with the value types that they stand for."""

from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.records.instructions import OperandType, OperandTypeKind

_KINDS: dict[str, OperandTypeKind] = {
    "RegisterClass": "register_class",
    "RegClassByHwMode": "register_class",
    "RegisterOperand": "register_operand",
    "Operand": "operand",
}


def read_operand_types(records: Records) -> list[OperandType]:
    return [
        OperandType(record.name, kind, record.place, value_types(record))
        for class_name, kind in _KINDS.items()
        for record in records.derived(class_name)
    ]


def value_types(record: Record) -> tuple[str, ...]:
    """The types of an operand, a register class, a ComplexPattern, or a type itself.

    A type that depends on the hardware mode comes with each type that it can be.
    """
    names = []
    for declared in _declared_types(record):
        names += [declared.name, *(declared.names("Objects") or ())]
    return tuple(dict.fromkeys(names))


def _declared_types(record: Record) -> tuple[Record, ...]:
    if record.is_a("ValueType"):
        return (record,)
    if record.is_a("Operand") or record.is_a("ComplexPattern"):
        declared = record.ref("Type" if record.is_a("Operand") else "Ty")
        return (declared,) if declared else ()
    held = (record.ref("RegClass") if record.is_a("RegisterOperand") else None) or record
    classes = held.refs("Objects") if held.is_a("RegClassByHwMode") else (held,)
    return tuple(
        declared
        for member in classes or ()
        if member.is_a("RegisterClass")
        for declared in member.refs("RegTypes") or ()
    )
