"""Reads operand types, and flattens an instruction's operands into slots as CGIOperandList does.

A *slot* is one operand of the MCInst. A *written operand* is an entry of ``(outs ...)`` or
``(ins ...)`` in the ``.td`` file. It may fill several slots, as an address does.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mddb.description.instructions import Operand, OperandType, OperandTypeKind
from mddb.errors import InputError
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.sets import Sets
from mddb.ingest.llvm.tablegen.values import Dag, Value

MAX_OPERANDS = 2000

_OUTER_FLAGS = (
    ("BranchTargetOperand", "BranchTarget"),
    ("OptionalDefOperand", "OptionalDef"),
    ("PredicateOp", "Predicate"),
)
_REGISTER_CLASSES = frozenset(
    {"RegisterClass", "RegisterClassLike", "RegisterOperand", "PointerLikeRegClass"}
)
_OPERAND_CLASSES = _REGISTER_CLASSES | {"Operand", "unknown_class"}
REGISTER_KIND = re.compile(r"OPERAND_(?:REGISTER|GENERIC_\d+)")
_CONSTRAINT = re.compile(r"@earlyclobber\s+\$(\S+)|\$(\S+)\s+=\s+\$(\S+)")

_KINDS: dict[str, OperandTypeKind] = {
    "RegisterClass": "register_class",
    "RegClassByHwMode": "register_class",
    "RegisterOperand": "register_operand",
    "Operand": "operand",
}
_EXAMPLES = 4
_ELEMENTS = re.compile(r"<(?:0, *|(\d+), *)?'([a-z])'>")


class OperandList(NamedTuple):
    """An instruction's slots, its number of defs, and the MCID flags that its operands imply."""

    operands: tuple[Operand, ...]
    def_count: int
    flags: frozenset[str]


class OperandListReader:
    """Reads operand lists. Instructions with equal operands and constraints share a result."""

    def __init__(self, records: Records) -> None:
        self._records = records
        # From LLVM 19, NumDefs counts slots instead of the entries of `outs`. Detect that release
        # by the opcode G_TRAP, which is also new in 19.
        self._counts_slots = "G_TRAP" in records
        self._lists: dict[tuple[str | None, ...], OperandList] = {}
        self._slots = cache(lambda *written: tuple(self._expand(*written)))

    def read(self, instruction: Record) -> OperandList:
        key = tuple(map(instruction.text, ("OutOperandList", "InOperandList", "Constraints")))
        if key not in self._lists:
            try:
                self._lists[key] = self._flatten(instruction)
            except ValueError as error:
                raise instruction.error(str(error)) from None
        return self._lists[key]

    def _flatten(self, instruction: Record) -> OperandList:
        slots: list[Operand] = []
        written_at = []
        flags = set()
        def_count = 0
        for written, name, is_out in written_operands(instruction):
            if written == "variable_ops":
                flags.add("Variadic")
                continue
            added = self._slots(written, name, len(slots), is_out)
            written_at.append((written, name, len(slots)))
            slots += added
            if len(slots) > MAX_OPERANDS:
                raise ValueError(f"it has more operands than the limit of {MAX_OPERANDS:,}")
            if is_out:
                def_count = len(slots) if self._counts_slots else def_count + 1
            if "Predicate" in added[0].flags:
                flags.add("Predicable")
            elif "OptionalDef" in added[0].flags:
                flags.add("HasOptionalDef")
        if constraints := instruction.string("Constraints"):
            numbers = {
                alias: first + index
                for written, name, first in written_at
                for alias, index in self._aliases(written, name)
            }
            _constrain(slots, numbers, constraints)
        return OperandList(tuple(slots), def_count, frozenset(flags))

    def _aliases(self, written: Value, name: str | None) -> Iterator[tuple[str, int]]:
        """The names by which a constraint can refer to each slot of an operand."""
        yield name or "", 0
        if isinstance(written, Dag):
            yield from ((alias or "", index) for index, alias in enumerate(written.names))
        if info := self._outer_record(written).dag("MIOperandInfo"):
            yield from ((f"{name}.{part}", index) for index, part in enumerate(info.names) if part)

    def _expand(
        self, written: Value, name: str | None, first: int, is_out: bool
    ) -> Iterator[Operand]:
        outer = self._outer_record(written)
        flags = [flag for class_name, flag in _OUTER_FLAGS if outer.is_a(class_name)]
        info = outer.dag("MIOperandInfo") if outer.is_a("Operand") else None
        parts = [self._record(arg) for arg in info.args] if info else []
        names = _slot_names(written, name, info)
        defines = is_out or "OptionalDef" in flags
        for index, part in enumerate(parts or [outer]):
            held = _unwrapped(part)
            pointer = ["LookupPtrRegClass"] if held.is_a("PointerLikeRegClass") else []
            by_mode = ["LookupRegClassByHwMode"] if held.is_a("RegClassByHwMode") else []
            yield Operand(
                number=first + index,
                name=names[index],
                role="def" if defines else "use",
                type=outer.name,
                kind=_kind(outer),
                register=is_out or self._defaults_to_register(outer, index) or _is_register(part),
                reg_class=held.name if held.is_a("RegisterClass") or by_mode else None,
                flags=tuple(sorted(flags + pointer + by_mode)),
            )

    def _outer_record(self, written: Value) -> Record:
        record = self._record(written.operator if isinstance(written, Dag) else written)
        if record.classes.isdisjoint(_OPERAND_CLASSES):
            raise ValueError(f"{record.name} is not a register class or an operand type")
        return record

    def _record(self, value: Value) -> Record:
        if not isinstance(value, str):
            raise ValueError("each operand, and each part of one, must name a record")
        return self._records[value]

    def _defaults_to_register(self, outer: Record, index: int) -> bool:
        """Whether a slot's DefaultOps value is a register, such as a predicate's ``zero_reg``."""
        defaults = outer.dag("DefaultOps")
        value = defaults.args[index] if defaults and index < len(defaults.args) else None
        if isinstance(value, Dag) and len(value.args) == 1:
            value = value.args[0]
        record = self._records.get(value)
        return record is not None and (record.name == "zero_reg" or record.is_a("Register"))


def written_operands(instruction: Record) -> Iterator[tuple[Value, str | None, bool]]:
    for field, operator in (("OutOperandList", "outs"), ("InOperandList", "ins")):
        dag = instruction.dag(field)
        if dag is None or dag.operator != operator:
            raise ValueError(f"{field} must be set to ({operator} ...)")
        for value, name in zip(dag.args, dag.names, strict=True):
            yield value, name, operator == "outs"


def _slot_names(written: Value, name: str | None, info: Dag | None) -> list[str | None]:
    """The names of an operand's slots, as a constraint writes them: ``addr.base``."""
    parts = info.names if info and info.args else (None,)
    if isinstance(written, Dag):
        if len(written.names) != len(parts):
            raise ValueError(f"{written.operator} needs {len(parts)} names for its parts")
        return list(written.names)
    if len(parts) == 1 or name is None:
        return [name] * len(parts)
    return [f"{name}.{part or index}" for index, part in enumerate(parts)]


def _unwrapped(record: Record) -> Record:
    """The RegClass of a RegisterOperand; any other record unchanged."""
    return (record.ref("RegClass") if record.is_a("RegisterOperand") else None) or record


def _kind(outer: Record) -> str:
    if outer.is_a("Operand") or outer.is_a("RegisterOperand"):
        return outer.string("OperandType") or "OPERAND_UNKNOWN"
    is_class = outer.is_a("RegisterClass") or outer.is_a("RegisterClassLike")
    return "OPERAND_REGISTER" if is_class else "OPERAND_UNKNOWN"


def _is_register(part: Record) -> bool | None:
    """Whether a slot holds a register; None if its record does not tell, as for ``unknown``."""
    if not part.classes.isdisjoint(_REGISTER_CLASSES):
        return True
    return bool(REGISTER_KIND.fullmatch(_kind(part))) if part.is_a("Operand") else None


def _constrain(slots: list[Operand], numbers: dict[str, int], constraints: str) -> None:
    def number(name: str) -> int:
        if name not in numbers:
            raise ValueError(f"Constraints names ${name}, which is not one of its operands")
        return numbers[name]

    for text in filter(None, map(str.strip, constraints.split(","))):
        match = _CONSTRAINT.fullmatch(text)
        if match is None:
            raise ValueError(f"the constraint '{text}' is neither '$a = $b' nor '@earlyclobber $a'")
        if match[1]:
            slot = slots[number(match[1])]
            slots[slot.number] = slot._replace(flags=tuple(sorted({*slot.flags, "EarlyClobber"})))
        else:
            output, tied = sorted((number(match[2]), number(match[3])))
            slots[tied] = slots[tied]._replace(tied_to=output)


def read_operand_types(records: Records) -> list[OperandType]:
    examples = _Examples(records)
    return [
        OperandType(record.name, kind, record.place, value_types(record), examples=examples(record))
        for class_name, kind in _KINDS.items()
        for record in records.derived(class_name)
    ]


def value_types(record: Record) -> tuple[str, ...]:
    """The value types of an Operand, register class, ComplexPattern or ValueType.

    For a type that depends on the hardware mode, the result has its name, then its type in each
    mode.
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
    held = _unwrapped(record)
    classes = held.refs("Objects") if held.is_a("RegClassByHwMode") else (held,)
    return tuple(
        declared
        for member in classes or ()
        if member.is_a("RegisterClass")
        for declared in member.refs("RegTypes") or ()
    )


class _Examples(Sets):
    """Lists an operand type's first few registers, as they would appear in assembly.

    The syntax is inferred from the name of the type's PrintMethod.
    """

    def __init__(self, records: Records) -> None:
        super().__init__(records, "RegisterClass", "MemberList", "Register")
        syntaxes = (v for v in records.derived("AsmParserVariant") if not v.integer("Variant"))
        self._prefix = max((each.string("RegisterPrefix") or "" for each in syntaxes), default="")

    def __call__(self, operand_type: Record) -> tuple[str, ...]:
        held = _unwrapped(operand_type)
        try:
            names = self.of(held)[:_EXAMPLES] if held.is_a("RegisterClass") else ()
        except InputError:  # tuples of registers have no records
            return ()
        method = operand_type.string("PrintMethod") or ""
        printed = (self._printed(self._records[name], method) for name in names)
        return tuple(text for text in printed if text and " " not in text)

    def _printed(self, register: Record, method: str) -> str | None:
        name = register.string("AsmName")
        others = zip(
            register.names("RegAltNameIndices") or (),
            register.strings("AltNames") or (),
            strict=False,
        )
        for index, other in others:
            if other and ("ABI" in index or "VReg" in method or "VectorList" in method):
                name = other
                break
        if name and (elements := _ELEMENTS.search(method)):
            name += f".{elements[1] or ''}{elements[2]}"
        if name and "VectorList" in method:
            return f"{{{name}}}"
        return name and self._prefix + name
