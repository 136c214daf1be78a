"""An LLVM source's registers, and the registers that an instruction writes and reads."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from mddb.catalog.entities import load_all, load_matching
from mddb.catalog.instructions import RegOperand, RegOperands, reg_operands
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.decode import Access
from mddb.decode.llvm.facts import McFacts, McOperand
from mddb.description.instructions import Instruction
from mddb.description.mc import Idiom, Register

_WORD = re.compile(r"\$?\w+")


class RegisterIndex(NamedTuple):
    """Indexes of a source's registers.

    by_number    each register by its enum value
    by_name      each register by its record's name
    by_asm_name  for each name in assembly, the register units of all registers with that name
    """

    by_number: dict[int, Register]
    by_name: dict[str, Register]
    by_asm_name: dict[str, set[int]]


@remembered
def registers(db: Reader, source_id: int) -> RegisterIndex:
    index = RegisterIndex({}, {}, defaultdict(set))
    for register in load_all(db, Register, source_id):
        index.by_number[register.number] = index.by_name[register.name] = register
        for asm_name in register.asm_names:
            index.by_asm_name[asm_name].update(register.units)
    return index


def can_feed(db: Reader, source_id: int, written: RegOperand, read: RegOperand) -> bool | None:
    """Whether a def and a use can be the same register, or overlap. None if that is not known."""
    if read.predication and not read.reg_class and not (written.implicit or written.predication):
        # Arm's predicate has no register class, but holds only the flags.
        return False
    first, second = (_units(db, source_id, operand) for operand in (written, read))
    if written.implicit and first and not (read.implicit or read.reg_class or read.predication):
        # A use with no register class is part of an address. The def cannot be one if it is alone
        # in each of its register classes, as the flags are.
        classes = registers(db, source_id).by_name[written.name or ""].classes
        if all(_units_of_class(db, source_id, name) == first for name in classes):
            return False
    return not first.isdisjoint(second) if first and second else None


def _units(db: Reader, source_id: int, operand: RegOperand) -> frozenset[int]:
    if operand.implicit:
        register = registers(db, source_id).by_name.get(operand.name or "")
        return frozenset(register.units if register else ())
    return _units_of_class(db, source_id, operand.reg_class)


@remembered
def _units_of_class(db: Reader, source_id: int, name: str | None) -> frozenset[int]:
    return frozenset(db.column("mc/class_units", source=source_id, name=name))


class Accesses:
    """Finds the registers that an instruction writes and reads, as llvm-mca's InstrBuilder does."""

    def __init__(self, db: Reader, group: CpuGroup) -> None:
        self._db = db
        self._idioms: dict[str, list[Idiom]] = defaultdict(list)
        for idiom in load_matching(db, Idiom, model_id=group.model.id) if group.model else ():
            for name in idiom.instructions:
                self._idioms[name].append(idiom)
        self._registers = registers(db, group.source.id).by_name
        self._named = cache(self._spellings_and_units)
        self._layouts: dict[Hashable, RegOperands] = {}

    def of(self, facts: McFacts) -> tuple[list[Access], list[Access]]:
        """The registers that an instruction writes, and those that it reads."""
        opcode = facts.opcode
        key = opcode.id, *map(type, facts.operands)
        if key not in self._layouts:
            self._layouts[key] = self._layout(facts)
        defs, uses = self._layouts[key]
        if opcode.name in self._idioms and (idiom := self._idiom(facts)):
            uses = tuple(use for use in uses if not _is_freed(use, idiom, opcode))
        words = set(_WORD.findall(facts.printed or ""))
        return self._accesses_of(defs, facts, words), self._accesses_of(uses, facts, words)

    def _layout(self, facts: McFacts) -> RegOperands:
        """The declared register operands, plus any extra ones, such as a register list."""
        opcode = facts.opcode
        defs, uses = map(list, reg_operands(self._db, opcode.id))
        if opcode.has("HasOptionalDef") and opcode.has("HasPostISelHook"):
            # Drop the implicit defs. Arm's adc declares the flags as an implicit def, but the
            # post-ISel hook replaces that with the optional def.
            defs = [each for each in defs if not each.implicit]
        declared = {each.operand for each in (*defs, *uses) if not each.implicit}
        listed = [
            number
            for number, operand in enumerate(facts.operands)
            if isinstance(operand, str) and number not in declared
        ]
        extended = defs if _loads_a_list(opcode) else uses
        first = sum(not each.implicit for each in extended)
        extended += (RegOperand(str(n), n, position) for position, n in enumerate(listed, first))
        return RegOperands(tuple(defs), tuple(uses))

    def _accesses_of(
        self, operands: Sequence[RegOperand], facts: McFacts, words: set[str]
    ) -> list[Access]:
        """The registers in these operands, named as in the line's ``words`` where possible."""
        accesses = []
        for operand in operands:
            name = operand.name if operand.implicit else facts.operand(operand.operand or 0)
            if register := self._named(name):
                spellings, units = register
                spelling = next(filter(words.__contains__, spellings), spellings[0])
                accesses.append(Access(spelling, units, operand))
        return accesses

    def _spellings_and_units(self, name: McOperand) -> tuple[list[str], frozenset[int]] | None:
        register = self._registers.get(name) if isinstance(name, str) else None
        if register is None or register.constant:
            return None
        names = register.asm_names or (register.name.lower(),)
        # MIPS prints a dollar sign before the name.
        return [x for name in names for x in (name, f"${name}")], frozenset(register.units)

    def _idiom(self, facts: McFacts) -> Idiom | None:
        """The zero idiom or dependency-breaking idiom that the instruction matches, if any.

        Only the first declared idiom of each of the two kinds is tested.
        """
        declared = self._idioms[facts.opcode.name]
        for zero in (True, False):
            idiom = next((each for each in declared if each.zero == zero), None)
            if idiom and (idiom.condition is None or facts.holds(idiom.condition)):
                return idiom
        return None


def _loads_a_list(opcode: Instruction) -> bool:
    """Whether an instruction's variadic operands are defs.

    Any variadic load counts, since Arm's VLDM does not set ``variadicOpsAreDefs``.
    """
    only_loads = opcode.has("MayLoad") and not opcode.has("MayStore", "Call")
    return opcode.has("VariadicOpsAreDefs") or (opcode.has("Variadic") and only_loads)


def _is_freed(use: RegOperand, idiom: Idiom, opcode: Instruction) -> bool:
    """Whether an idiom breaks the dependence of this use."""
    if not idiom.uses:
        return not use.implicit
    return not use.implicit and (use.operand or 0) - (opcode.def_count or 0) in idiom.uses
