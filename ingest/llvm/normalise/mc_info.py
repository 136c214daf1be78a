"""Reads what is needed to decode assembly: the registers, idioms and RISC-V vector pseudos.

An idiom is an instruction that does not depend on its inputs, such as ``xor eax, eax``.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.description.instructions import Instruction
from mddb.description.mc import Idiom, McInfo, Register, VectorPseudo
from mddb.description.scheduling import Model
from mddb.ingest.llvm.normalise.predicates import PredicateReader
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.sets import Sets
from mddb.ingest.llvm.tablegen.values import MAX_NESTING
from mddb.limits import Budget, Limit

# The number of generic opcodes in each LLVM release, used to identify the release, since .td files
# do not state it. Count every HANDLE_TARGET_OPCODE in TargetOpcodes.def, even an indented one.
_GENERIC_OPCODES = {
    12: 227, 13: 240, 14: 243, 15: 247, 16: 251, 17: 256, 18: 271, 19: 295, 20: 306, 21: 314,
}  # fmt: skip

# The classes of idioms, in the order that llvm-mca tests them. True means that the result is zero.
_IDIOM_FUNCTIONS = {"IsZeroIdiomFunction": True, "IsDepBreakingFunction": False}

_INVERSE_TABLE = "RISCVVInversePseudosTable"
_SEW_IN_NAME = re.compile(r"_E(8|16|32|64)(?:_|$)")

ENTRIES = Limit(2_000_000, "units and class members of registers")

_PARTS = re.compile(r"[0-9]+|[^0-9]+")


def read_mc_info(
    records: Records, instructions: Sequence[Instruction], models: Sequence[Model]
) -> McInfo:
    generic = sum(instruction.generic for instruction in instructions)
    return McInfo(
        records.target.name if records.target else None,
        next((release for release, count in _GENERIC_OPCODES.items() if count == generic), None),
        read_registers(records),
        tuple(read_idioms(records, models)),
        tuple(_vector_pseudos(records)),
    )


def read_idioms(records: Records, models: Sequence[Model]) -> Iterator[Idiom]:
    names = {model.name for model in models}
    predicates = PredicateReader(records)
    for class_name, zero in _IDIOM_FUNCTIONS.items():
        for function in records.derived(class_name):
            model = function.text("SchedModel")
            if model is None or model not in names:
                continue
            for each in function.refs("Classes") or ():
                predicate = each.ref("Predicate")
                yield Idiom(
                    model,
                    each.names("Opcodes") or (),
                    predicates.whole(predicate) if predicate else None,
                    each.integers("OperandIndices") or (),
                    zero,
                    function.place,
                )


def _vector_pseudos(records: Records) -> Iterator[VectorPseudo]:
    """The rows of RISCVVInversePseudosTable, where llvm-mca finds an instruction's pseudo."""
    table = records.get(_INVERSE_TABLE)
    if table is None:
        return
    included = table.string("FilterClassField")
    for record in records.derived(table.string("FilterClass") or ""):
        base, lmul = record.text("BaseInstr"), record.integer("VLMul")
        if base and lmul is not None and (not included or record.bit(included)):
            signed = lmul - 8 if lmul >= 4 else lmul
            yield VectorPseudo(record.name, base, signed, _sew(record), record.place)


def _sew(pseudo: Record) -> int | None:
    """A pseudo's SEW field, or else the SEW in its name (needed for LLVM 19's ``vfmacc.vv``)."""
    named = _SEW_IN_NAME.search(pseudo.name)
    return pseudo.integer("SEW") or (int(named[1]) if named else None)


class _Tuple(NamedTuple):
    """A register that a RegisterTuples record generates."""

    record: Record
    members: tuple[str, ...]


def read_registers(records: Records) -> tuple[Register, ...]:
    """The registers with their units, in the order in which CodeGenRegBank numbers them."""
    return _Bank(records).registers()


class _Bank(Sets):
    """Numbers the registers and computes their register units, as CodeGenRegBank does."""

    def __init__(self, records: Records) -> None:
        super().__init__(records, "RegisterClass", "MemberList", "Register")
        self._declared = {record.name: record for record in records.derived("Register")}
        self._tuples: dict[str, _Tuple] = {}
        self._made_by: dict[Record, list[str]] = {}
        self._units: dict[str, tuple[int, ...]] = {}
        self._unit_numbers: dict[frozenset[str], int] = {}
        self._budget = Budget(ENTRIES)
        self._aliases: defaultdict[str, list[str]] = defaultdict(list)
        for name, record in self._declared.items():
            for other in record.names("Aliases") or ():
                self._aliases[name].append(other)
                self._aliases[other].append(name)

    def registers(self) -> tuple[Register, ...]:
        names = self._in_number_order()
        classes = defaultdict(list)
        for register_class in self._records.derived("RegisterClass"):
            members = self.of(register_class) if register_class.text("MemberList") else ()
            self._budget.spend(len(members), register_class.place)
            for name in members:
                classes[name].append(register_class.name)
        places = {record: record.place for record in self._made_by}
        result = []
        for name in names:
            units, within = self._units_of(name, 0), tuple(classes[name])
            if record := self._declared.get(name):
                spellings = (record.string("AsmName") or "", *(record.strings("AltNames") or ()))
                asm_names = tuple(text.lower() for text in spellings if text)
                constant = bool(record.bit("isConstant"))
                result.append(Register(name, record.place, units, asm_names, within, constant))
            else:
                result.append(Register(name, places[self._tuples[name].record], units, (), within))
        return tuple(result)

    def members_of(self, name: str, depth: int) -> Sequence[str]:
        if (record := self._records.named(name)).is_a("RegisterTuples"):
            return self._tuples_of(record, depth)
        return super().members_of(name, depth)

    def _tuples_of(self, record: Record, depth: int) -> list[str]:
        if record not in self._made_by:
            columns = [self.apply("add", [dag], depth + 1) for dag in record.dags("SubRegs") or ()]
            made = {"_".join(row): _Tuple(record, row) for row in zip(*columns, strict=False)}
            self._budget.spend(len(made) * len(columns), record.place)
            self._tuples |= made
            self._made_by[record] = list(made)
        return self._made_by[record]

    def _in_number_order(self) -> list[str]:
        """The register names in enum order: declared registers, then tuples. X86 mixes the two."""
        groups = [list(self._declared)]
        for record in self._records.derived("RegisterTuples"):
            try:
                groups.append(self._tuples_of(record, 0))
            except ValueError as error:
                raise record.error(f"its registers cannot be listed: {error}") from None
        if self._records.derived("X86Reg"):
            groups = [[name for group in groups for name in group]]
        return list(
            dict.fromkeys(name for group in groups for name in sorted(group, key=self._key))
        )

    def _key(self, name: str) -> tuple[int, int, list[str], list[tuple[int, str]]]:
        """The sort key of LessRecordRegister. A tuple has the fields of its first member."""
        record = self._declared.get(name) or self._declared.get(self._tuples[name].members[0])
        position = record.integer("PositionOrder") if record else None
        parts = _PARTS.findall(name)
        return position or 0, len(parts), parts[::2], [(len(n), n) for n in parts[1::2]]

    def _units_of(self, name: str, depth: int) -> tuple[int, ...]:
        """The numbers of a register's units.

        A register has the units of its sub-registers, and shares one unit with each of its
        ``Aliases``. A register with no sub-registers or aliases gets a new unit.
        """
        if name not in self._units:
            record = self._declared.get(name) or self._tuples[name].record
            if depth > MAX_NESTING:
                raise record.error(f"registers are nested deeper than the limit of {MAX_NESTING}")
            parts = (
                record.names("SubRegs") if name in self._declared else self._tuples[name].members
            )
            if unknown := [
                p for p in parts or () if p not in self._declared and p not in self._tuples
            ]:
                raise record.error(f"{unknown[0]} is not a register")
            units = {unit for part in parts or () for unit in self._units_of(part, depth + 1)}
            units.update(self._unit(name, other) for other in self._aliases.get(name, ()))
            self._budget.spend(len(units), record.place)
            self._units[name] = tuple(sorted(units)) or (self._unit(name),)
        return self._units[name]

    def _unit(self, *roots: str) -> int:
        return self._unit_numbers.setdefault(frozenset(roots), len(self._unit_numbers))
