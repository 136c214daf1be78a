"""The registers that an instruction writes and reads, after llvm-mca's InstrBuilder."""

import re
from collections.abc import Hashable, Mapping, Sequence

from mddb.catalog.instructions import RegOperand, RegOperands, reg_operands
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.decode.decoder import Register
from mddb.decode.llvm.facts import OperandFacts
from mddb.decode.llvm.opcodes import Idiom, Opcode, idioms
from mddb.decode.llvm.reading import Instruction
from mddb.decode.llvm.registers import registers

_WORD = re.compile(r"\$?\w+")


class Accesses:
    def __init__(self, db: Reader, group: CpuGroup) -> None:
        self._db = db
        self._idioms = idioms(db, group.model.id) if group.model else {}
        self._registers = registers(db, group.source.id).by_name
        self._layouts: dict[Hashable, RegOperands] = {}

    def of(self, instruction: Instruction) -> tuple[list[Register], list[Register]]:
        """Its defs and its uses."""
        opcode, facts = instruction
        key = opcode.id, *map(type, facts.operands)
        if key not in self._layouts:
            self._layouts[key] = self._layout(instruction)
        defs, uses = self._layouts[key]
        if opcode.id in self._idioms and (idiom := self._idiom(instruction)):
            uses = tuple(use for use in uses if not _is_freed(use, idiom, opcode))
        # On MIPS, a dollar sign goes with the name.
        words = {word.removeprefix("$"): word for word in _WORD.findall(facts.printed or "")}
        return self._held(defs, facts, words), self._held(uses, facts, words)

    def _layout(self, instruction: Instruction) -> RegOperands:
        """The register operands that the description declares, and those of a list."""
        opcode, facts = instruction
        defs, uses = map(list, reg_operands(self._db, opcode.id))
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

    def _held(
        self, operands: Sequence[RegOperand], facts: OperandFacts, words: Mapping[str, str]
    ) -> list[Register]:
        """Each is called as the line calls it, if it does."""
        found = []
        for operand in operands:
            name = operand.name if operand.implicit else facts.operand(operand.operand or 0)
            register = self._registers.get(name) if isinstance(name, str) else None
            if register and not register.constant:
                spellings = register.asm_names or (register.name.lower(),)
                spelling = next((words[each] for each in spellings if each in words), spellings[0])
                found.append(Register(spelling, register.units, operand))
        return found

    def _idiom(self, instruction: Instruction) -> Idiom | None:
        """Of each kind, only the first that lists the opcode is asked."""
        declared = self._idioms.get(instruction.opcode.id, ())
        for zero in (True, False):
            idiom = next((each for each in declared if each.zero == zero), None)
            if idiom and (idiom.condition is None or instruction.facts.holds(idiom.condition)):
                return idiom
        return None


def _loads_a_list(opcode: Opcode) -> bool:
    """Whether the registers beyond the declared ones are written. Arm's VLDM does not say so."""
    flags = opcode.flags
    only_loads = "MayLoad" in flags and flags.isdisjoint(("MayStore", "Call"))
    return "VariadicOpsAreDefs" in flags or ("Variadic" in flags and only_loads)


def _is_freed(use: RegOperand, idiom: Idiom, opcode: Opcode) -> bool:
    if not idiom.uses:
        return not use.implicit
    return not use.implicit and (use.operand or 0) - opcode.def_count in idiom.uses
