"""Reads the instruction tables that llvm-tblgen 10 to 22 generate, ``*GenInstrInfo.inc``.

Each MCInstrDesc row, and each list that a row refers to, is on one line. So a whole file and an
excerpt are read in the same way. A row starts with the opcode, operand count, def count, size and
scheduling class. The other fields depend on LLVM's version. Below, ``i`` is an offset into the
array of implicit registers, and ``o`` is an offset into the array of operands.

========  =================================================================
10 to 15  flags, TSFlags, uses, defs, operands; in 10, two more fields
16        use count, def count, flags, TSFlags, implicit registers, operands
17 to 20  use count, def count, ``ImpOpBase + i``, o, flags, TSFlags
21        use count, def count, o, ``ImpOpBase + i``, flags, TSFlags
22        use count, def count, ``OpInfoBase + o``, i, flags, TSFlags
========  =================================================================
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mddb.description.instructions import Alternative, Instruction, Operand
from mddb.description.place import Place
from mddb.description.source import Description
from mddb.errors import InputError
from mddb.ingest.job import Job
from mddb.ingest.llvm.normalise.operands import MAX_OPERANDS, REGISTER_KIND
from mddb.ingest.text import read_text, tidy

_COUNT = r"\s*(\d{1,9})\s*,"
_ROW = re.compile(
    rf"\s*\{{{_COUNT * 3}\s*(-?\d{{1,9}})\s*,\s*\d+\s*,(?P<before>(?:[\w\s+]*+,){{0,4}}?)"
    r"\s*0(?P<flags>(?:\|\(1ULL<<MCID::\w+\))*+)\s*,\s*0x(?P<tsflags>[0-9a-fA-F]{1,16})ULL"
    r"(?P<after>[^{}]*+)\}\s*+,?\s*//\s*+(?:Inst #\d+ = )?(?P<name>[^\s#]+)\s*"
)
_NAMED_TABLE = re.compile(r"(?:ImplicitList|OperandInfo)\d+|nullptr")
_OFFSET = re.compile(r"(?:\w*(ImpOp|OpInfo)Base \+ )?(\d{1,9})")

_NAMED_LIST = re.compile(
    r"\s*static const \w+ ((?:ImplicitList|OperandInfo)\d+)\[\]\s*=\s*\{(.*)\};\s*"
)
_LIST_AT_OFFSET = re.compile(r"\s*/\* (\d{1,9}) \*/(.*)")
_REGISTERS = re.compile(r"(?:\s*\w+::\w+\s*,?)++\s*+0?\s*")
_OPERAND = re.compile(
    r"\s*\{\s*(?:-?\d+|(?:\w+::)?(?P<class>\w+))\s*,\s*0(?P<flags>[^,{}]*),"
    r"\s*(?:\w+::)*(?P<kind>\w+)\s*,(?P<constraint>[^,{}]*)\}\s*,?\s*"
)
# Up to LLVM 11 a tie is written ((n << 16) | (1 << MCOI::TIED_TO)).
_TIE = re.compile(r"MCOI_TIED_TO\((\d{1,5})\)|\(\((\d{1,5}) << 16\)")


class ImplicitRegisters(NamedTuple):
    """A slice of a list of implicit registers. ``table`` names the list, or is None if empty."""

    table: str | None
    start: int = 0
    stop: int | None = None


class InstrDesc(NamedTuple):
    """A row of the MCInstrDesc table. ``operand_table`` names the list of its operands."""

    opcode: int
    name: str
    operand_count: int
    def_count: int
    size: int
    flags: tuple[str, ...]
    tsflags: int
    uses: ImplicitRegisters
    defs: ImplicitRegisters
    operand_table: str | None


def _list_name(array: str, offset: int) -> str:
    """A name for the list at an offset in an array. From LLVM 17, the lists are unnamed."""
    return f"{array}+{offset}"


def parse_row(line: str) -> InstrDesc | None:
    match = _ROW.fullmatch(line)
    if match is None:
        return None
    lists = _lists(_fields(match["before"]), _fields(match["after"]))
    if lists is None:
        return None
    opcode, operand_count, def_count, size = map(int, match.group(1, 2, 3, 4))
    uses, defs, operand_table = lists
    return InstrDesc(
        opcode=opcode,
        name=match["name"],
        operand_count=operand_count,
        def_count=def_count,
        size=size,
        flags=_flags(match["flags"]),
        tsflags=int(match["tsflags"], 16),
        uses=uses,
        defs=defs,
        operand_table=operand_table if operand_count else None,
    )


def _fields(text: str) -> list[str]:
    return [field.strip() for field in text.split(",") if field.strip()]


@lru_cache(maxsize=4096)
def _flags(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"MCID::(\w+)", text))))


def _lists(
    before: list[str], after: list[str]
) -> tuple[ImplicitRegisters, ImplicitRegisters, str | None] | None:
    """The lists that hold a row's implicit uses, implicit defs and operands.

    ``before`` and ``after`` are the row's fields on either side of its flags and TSFlags. The
    result is None if they fit no known layout.
    """
    if not all(map(_NAMED_TABLE.fullmatch, after[:3])):
        return None
    tables = [None if name == "nullptr" else name for name in after]
    if not before and len(tables) in (3, 5):
        return ImplicitRegisters(tables[0]), ImplicitRegisters(tables[1]), tables[2]
    if len(before) == 4 and not tables:
        tables = _list_names(before[2], before[3])
    elif len(before) != 2:
        return None
    if len(tables) != 2 or not all(re.fullmatch(r"\d{1,4}", count) for count in before[:2]):
        return None
    use_count, def_count = map(int, before[:2])
    uses = ImplicitRegisters(tables[0] if use_count else None, 0, use_count)
    defs = ImplicitRegisters(tables[0] if def_count else None, use_count, use_count + def_count)
    return uses, defs, tables[1]


def _list_names(first_field: str, second_field: str) -> list[str | None]:
    """The names of a row's lists of implicit registers and of operands.

    The two fields are offsets, whose order depends on LLVM's version.
    """
    first, second = _OFFSET.fullmatch(first_field), _OFFSET.fullmatch(second_field)
    if not (first and second) or bool(first[1]) == bool(second[1]):
        return []
    registers_first = first[1] == "ImpOp" or second[1] == "OpInfo"
    registers, operands = (first, second) if registers_first else (second, first)
    return [
        _list_name("ImplicitOps", int(registers[2])),
        _list_name("OperandInfo", int(operands[2])),
    ]


class Tables:
    """The rows and lists read so far from one generated file."""

    def __init__(self) -> None:
        self.rows: list[tuple[InstrDesc, Place]] = []
        self._registers: dict[str, tuple[str, ...]] = {}
        self._operands: dict[str, tuple[Operand, ...]] = {}
        self._with_roles: dict[tuple[str, int], tuple[Operand, ...]] = {}

    def add(self, line: str, place: Place) -> bool:
        """Parse and store a line. Return whether it was a row or a list."""
        if row := parse_row(line):
            if row.operand_count > MAX_OPERANDS:
                message = f"{row.name} has more operands than the limit of {MAX_OPERANDS:,}"
                raise InputError.at(place, message)
            self.rows.append((row, place))
            return True
        if named := _NAMED_LIST.fullmatch(line):
            return self._add_list(named[1], named[2])
        if unnamed := _LIST_AT_OFFSET.fullmatch(line):
            array = "OperandInfo" if "{" in unnamed[2] else "ImplicitOps"
            return not unnamed[2].strip() or self._add_list(
                _list_name(array, int(unnamed[1])), unnamed[2]
            )
        return False

    def _add_list(self, name: str, text: str) -> bool:
        if operands := _parse_operands(text):
            self._operands[name] = operands
        elif _REGISTERS.fullmatch(text):
            self._registers[name] = tuple(re.findall(r"::(\w+)", text))
        else:
            return False
        return True

    def instruction(self, row: InstrDesc, place: Place) -> Instruction:
        """A row's instruction, with its operands and registers if their lists have been read."""
        return Instruction(
            name=row.name,
            place=place,
            alternatives=(Alternative(),),
            operands=self._operands_of(row, place),
            operand_count=row.operand_count,
            def_count=row.def_count,
            opcode=row.opcode,
            size=row.size,
            flags=row.flags,
            tsflags=row.tsflags,
            implicit_uses=self._registers_in(row.uses, place),
            implicit_defs=self._registers_in(row.defs, place),
            operand_table=row.operand_table,
        )

    def _registers_in(self, part: ImplicitRegisters, place: Place) -> tuple[str, ...] | None:
        if part.table is None:
            return ()
        registers = self._registers.get(part.table)
        if registers is None:
            return None
        if len(registers) < (part.stop or 0):
            raise _mismatch(place, part.table)
        return registers[part.start : part.stop]

    def _operands_of(self, row: InstrDesc, place: Place) -> tuple[Operand, ...]:
        if row.operand_table is None or row.operand_table not in self._operands:
            return ()
        operands = self._operands[row.operand_table]
        if len(operands) != row.operand_count:
            raise _mismatch(place, row.operand_table)
        key = (row.operand_table, row.def_count)
        if key not in self._with_roles:
            self._with_roles[key] = tuple(_with_role(each, row.def_count) for each in operands)
        return self._with_roles[key]


def _mismatch(place: Place, table: str) -> InputError:
    message = f"this row does not fit the length of {table}; they must come from the same file"
    return InputError.at(place, message)


def _with_role(operand: Operand, def_count: int) -> Operand:
    if operand.number < def_count:
        return operand._replace(role="def", register=True)
    return operand._replace(role="def" if "OptionalDef" in operand.flags else "use")


def _parse_operands(text: str) -> tuple[Operand, ...] | None:
    operands: list[Operand] = []
    position = 0
    while found := _OPERAND.match(text, position):
        operands.append(_operand(len(operands), found))
        position = found.end()
    return tuple(operands) if position == len(text) else None


def _operand(number: int, match: re.Match[str]) -> Operand:
    """The operand that an MCOperandInfo describes.

    With LookupPtrRegClass, the first field is the number of a pointer kind, not a register class.
    """
    flags = re.findall(r"MCOI::(\w+)", match["flags"])
    if "EARLY_CLOBBER" in match["constraint"]:
        flags.append("EarlyClobber")
    tie = _TIE.search(match["constraint"])
    reg_class = match["class"].removesuffix("RegClassID") if match["class"] else None
    register = None
    if reg_class or "LookupPtrRegClass" in flags or REGISTER_KIND.fullmatch(match["kind"]):
        register = True
    elif match["kind"] == "OPERAND_IMMEDIATE":
        register = False
    return Operand(
        number=number,
        kind=match["kind"],
        register=register,
        reg_class=reg_class,
        tied_to=int(tie[1] or tie[2]) if tie else None,
        flags=tuple(sorted(set(flags))),
    )


_ROW_START = re.compile(r"\s*\{\s*\d+,.*(?:MCID::|ULL|// Inst)")
_ROW_COUNT = re.compile(r"->InitMCInstrInfo\([^()]*?,\s*+(\d{1,9})\b")

_ENUMERATOR = re.compile(r"^[ \t]*+(\w++)\s*=\s*(\d{1,9})\b", re.MULTILINE)
_COMMENT = re.compile(r"/\*[^*]*\*/")
_CASE_OR_RETURN = re.compile(r"case \w+::(\w+):|return OperandMap\[(\d{1,9})\]")
_NUMBER = re.compile(r"-?\d{1,9}")


def read(job: Job) -> Description:
    """Read a whole file, which has instructions and operands but no scheduling."""
    name = job.path.name
    text, file = read_text(job.path, name)
    text = tidy(text)
    instructions = _instructions(text, name)
    for at in range(_count_generic(instructions)):
        instructions[at] = instructions[at]._replace(generic=True)
    return Description(
        compiler="llvm",
        kind="instr-info",
        partial=False,
        root=str(job.path.absolute().parent),
        files=(file,),
        instructions=list(_with_operand_details(text, instructions)),
    )


def _instructions(text: str, path: str) -> list[Instruction]:
    start, end = _section(text, "GET_INSTRINFO_MC_DESC")
    tables = Tables()
    for number, line in enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1):
        if not tables.add(line, Place(path, number)) and _ROW_START.match(line):
            raise InputError(path, number, "this row is in none of the layouts of LLVM 10 to 22")
    rows = sorted(tables.rows)
    declared = _ROW_COUNT.search(text, start, end)
    if declared is None or int(declared[1]) != len(rows):
        raise _damaged(path, None, f"has {len(rows)} rows, which is not the number it declares")
    # Prefer the enum's names: from LLVM 22, a generic opcode's row can have an anonymous name.
    names = _enumerators(text, "GET_INSTRINFO_ENUM")
    instructions: dict[str, Instruction] = {}
    for opcode, (row, place) in enumerate(rows):
        instruction = tables.instruction(row._replace(name=names.get(opcode, row.name)), place)
        if row.opcode != opcode or instruction.name in instructions:
            raise _damaged(path, place.line, f"opcode {opcode} is missing, or has a name in use")
        lists = (instruction.implicit_uses, instruction.implicit_defs)
        if None in lists or len(instruction.operands) != row.operand_count:
            raise _damaged(path, place.line, f"a list that {instruction.name} refers to is missing")
        instructions[instruction.name] = instruction
    return list(instructions.values())


def _damaged(path: str, line: int | None, fault: str) -> InputError:
    return InputError(path, line, f"{fault}; generate the file again with llvm-tblgen")


def _count_generic(instructions: list[Instruction]) -> int:
    """The number of target-independent opcodes. They come first, and GlobalISel's are the last."""
    count = 0
    for position, instruction in enumerate(instructions, 1):
        if "PreISelOpcode" in (instruction.flags or ()):
            count = position
        elif count:
            break
    return count


def _section(text: str, macro: str) -> tuple[int, int]:
    """The start and end offsets of the file's ``#ifdef MACRO`` section."""
    start = re.search(rf"#ifdef {macro}\b", text)
    end = re.compile(rf"#endif\s*// ?{macro}\b|\Z").search(text, start.end()) if start else None
    return (start.start(), end.start()) if start and end else (0, 0)


def _with_operand_details(text: str, instructions: Sequence[Instruction]) -> Iterator[Instruction]:
    """The instructions, with operand names and types where the file lists them.

    Names are listed only for instructions that set UseNamedOperandTable.
    """
    names = _operand_names(text, instructions)
    types = _operand_types(text, instructions)
    shared: dict[tuple[object, ...], tuple[Operand, ...]] = {}
    for instruction in instructions:
        own_names = names.get(instruction.name, {})
        own_types = tuple(islice(types, len(instruction.operands)))
        key = (instruction.operand_table, instruction.def_count, *own_names.items(), own_types)
        if key not in shared:
            shared[key] = tuple(
                operand._replace(name=own_names.get(operand.number), type=operand_type)
                for operand, operand_type in zip(instruction.operands, own_types, strict=True)
            )
        yield instruction._replace(operands=shared[key])


def _enumerators(text: str, macro: str) -> dict[int, str]:
    found = _ENUMERATOR.findall(text, *_section(text, macro))
    return {int(value): name for name, value in found}


def _array(text: str, name: str) -> str:
    start = re.search(rf"\b{name} ?\[\](?:\[\d+\])? = \{{", text)
    return text[start.end() :].partition("};")[0] if start else ""


def _operand_types(text: str, instructions: Sequence[Instruction]) -> Iterator[str | None]:
    """The type of every MCInst operand of every instruction, in order; None where it is unknown."""
    start, end = _section(text, "GET_INSTRINFO_OPERAND_TYPE")
    entries = _COMMENT.sub("", _array(text[start:end], "OpcodeOperandTypes")).replace(",", " ")
    types = [None if entry == "-1" else entry.rpartition(":")[2] for entry in entries.split()]
    operand_count = sum(len(instruction.operands) for instruction in instructions)
    # Drop the types unless there is one for each MCInst operand. X86 lists only one type for a
    # compound operand.
    return iter(types if len(types) == operand_count else [None] * operand_count)


def _operand_names(text: str, instructions: Sequence[Instruction]) -> dict[str, dict[int, str]]:
    """The operand names in OperandMap, as ``{instruction name: {operand number: name}}``."""
    columns = _enumerators(text, "GET_INSTRINFO_OPERAND_ENUM")
    start, end = _section(text, "GET_INSTRINFO_NAMED_OPS")
    code = text[start:end]
    names_by_row = {
        number: {
            int(slot): columns[column]
            for column, slot in enumerate(_NUMBER.findall(row))
            if column in columns and slot != "-1"
        }
        for number, row in enumerate(_array(code, "OperandMap").split("}"))
    }
    chosen = _operand_map_rows(code, instructions)
    return {name: names_by_row.get(number, {}) for name, number in chosen}


def _operand_map_rows(code: str, ordered: Sequence[Instruction]) -> Iterator[tuple[str, int]]:
    """Each instruction's name, with the number of its row in OperandMap.

    Up to LLVM 21 a switch chooses the row. From LLVM 22, an array indexed by opcode does.
    """
    numbers = _NUMBER.findall(_array(code, "InstructionIndex"))
    yield from ((each.name, int(number)) for each, number in zip(ordered, numbers, strict=False))
    cases = []
    for name, number in _CASE_OR_RETURN.findall(code):
        if name:
            cases.append(name)
        else:
            yield from ((case, int(number)) for case in cases)
            cases.clear()
