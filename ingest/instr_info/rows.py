"""Reads one row of the MCInstrDesc table, as InstrInfoEmitter of LLVM 10 to 22 writes it.

Every row starts with opcode, operands, defs, size and scheduling class. The rest has moved:

========  =================================================================
10 to 15  flags, TSFlags, uses, defs, operands; in 10, two more fields
16        use count, def count, flags, TSFlags, implicit registers, operands
17 to 20  use count, def count, ``ImpOpBase + i``, o, flags, TSFlags
21        use count, def count, o, ``ImpOpBase + i``, flags, TSFlags
22        use count, def count, ``OpInfoBase + o``, i, flags, TSFlags
========  =================================================================
"""

import re
from functools import lru_cache
from typing import NamedTuple

_COUNT = r"\s*(\d{1,9})\s*,"
_ROW = re.compile(
    rf"\s*\{{{_COUNT * 3}\s*(-?\d{{1,9}})\s*,\s*\d+\s*,(?P<before>(?:[\w\s+]*+,){{0,4}}?)"
    r"\s*0(?P<flags>(?:\|\(1ULL<<MCID::\w+\))*+)\s*,\s*0x(?P<tsflags>[0-9a-fA-F]{1,16})ULL"
    r"(?P<after>[^{}]*+)\}\s*+,?\s*//\s*+(?:Inst #\d+ = )?(?P<name>[^\s#]+)\s*"
)
_NAMED_TABLE = re.compile(r"(?:ImplicitList|OperandInfo)\d+|nullptr")
_OFFSET = re.compile(r"(?:\w*(ImpOp|OpInfo)Base \+ )?(\d{1,9})")


class Registers(NamedTuple):
    """A stretch of a list of implicit registers. No ``table`` means that there are none."""

    table: str | None
    start: int = 0
    stop: int | None = None


class Row(NamedTuple):
    opcode: int
    name: str
    operand_count: int
    def_count: int
    size: int
    flags: tuple[str, ...]
    tsflags: int
    uses: Registers
    defs: Registers
    operand_table: str | None


def run_name(array: str, offset: int) -> str:
    """From LLVM 17 the lists are runs in one array, known only by where they begin."""
    return f"{array}+{offset}"


def parse_row(line: str) -> Row | None:
    found = _ROW.fullmatch(line)
    if found is None:
        return None
    lists = _lists(_fields(found["before"]), _fields(found["after"]))
    if lists is None:
        return None
    opcode, operand_count, def_count, size = map(int, found.group(1, 2, 3, 4))
    uses, defs, operand_table = lists
    return Row(
        opcode=opcode,
        name=found["name"],
        operand_count=operand_count,
        def_count=def_count,
        size=size,
        flags=_flags(found["flags"]),
        tsflags=int(found["tsflags"], 16),
        uses=uses,
        defs=defs,
        operand_table=operand_table if operand_count else None,
    )


def _fields(text: str) -> list[str]:
    return [field.strip() for field in text.split(",") if field.strip()]


@lru_cache(maxsize=4096)
def _flags(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"MCID::(\w+)", text))))


def _lists(before: list[str], after: list[str]) -> tuple[Registers, Registers, str | None] | None:
    """Where the row's implicit uses, implicit defs and operands are."""
    if not all(map(_NAMED_TABLE.fullmatch, after[:3])):
        return None
    tables = [None if name == "nullptr" else name for name in after]
    if not before and len(tables) in (3, 5):
        return Registers(tables[0]), Registers(tables[1]), tables[2]
    if len(before) == 4 and not tables:
        tables = _runs(before[2], before[3])
    elif len(before) != 2:
        return None
    if len(tables) != 2 or not all(re.fullmatch(r"\d{1,4}", count) for count in before[:2]):
        return None
    use_count, def_count = map(int, before[:2])
    uses = Registers(tables[0] if use_count else None, 0, use_count)
    defs = Registers(tables[0] if def_count else None, use_count, use_count + def_count)
    return uses, defs, tables[1]


def _runs(first_field: str, second_field: str) -> list[str | None]:
    """The runs of implicit registers and of operands. The one with a base says which it is."""
    first, second = _OFFSET.fullmatch(first_field), _OFFSET.fullmatch(second_field)
    if not (first and second) or bool(first[1]) == bool(second[1]):
        return []
    registers_first = first[1] == "ImpOp" or second[1] == "OpInfo"
    registers, operands = (first, second) if registers_first else (second, first)
    return [run_name("ImplicitOps", int(registers[2])), run_name("OperandInfo", int(operands[2]))]
