"""Evaluates MCInstPredicates on an instruction's operands, and picks its RISC-V vector pseudo."""

import operator
import re
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeAlias

from mddb.catalog.entities import load_matching
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.logic import truth
from mddb.description.assembly import AsmLine
from mddb.description.expr import Expr
from mddb.description.instructions import Instruction
from mddb.description.mc import VectorPseudo


class Opaque(Enum):
    """An operand that is neither a register nor an integer."""

    EXPRESSION = "Expr"
    FLOAT = "FPImm"


# An operand. A string is the name of a register's record, and "" is NoRegister. None means unknown.
McOperand: TypeAlias = str | int | Opaque | None

_COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


class McFacts(NamedTuple):
    """An instruction with its operands.

    opcode    the instruction
    operands  the operands' values; if ``printed`` is None, later operands may be missing
    printed   the line as llvm-mc prints it
    """

    opcode: Instruction
    operands: tuple[McOperand, ...]
    printed: str | None = None

    def holds(self, test: Expr) -> bool | None:
        if test.op == "const_int":
            return self._truth(test)
        # Leave a test undecided if its `mode` is set: it is about the other instruction of a pair.
        has_tree = test.op == "match_test" and test.args and test.mode is None
        return self._truth(test.args[0]) if has_tree else None

    def _truth(self, tree: Expr) -> bool | None:
        return truth(tree, self._test)

    def _test(self, tree: Expr) -> bool | None:
        match tree.op:
            case "call":
                return self._truth(tree.args[0])
            case "cond":
                *cases, default = tree.args
                pairs = zip(cases[::2], cases[1::2], strict=True)
                return self._truth(next((v for test, v in pairs if self._truth(test)), default))
            case "match_opcode":
                return self.opcode.name in _opcode_names(tree.value or "")
            case "symbol_ref":
                function = _FUNCTIONS.get(tree.value or "")
                return function(self) if function and self.printed is not None else None
        if tree.op in _COMPARISONS:
            return _compare(tree.op, *map(self._value, tree.args))
        value = self._value(tree)
        return None if value is None else bool(value)

    def _value(self, term: Expr) -> str | int | None:
        text = term.value or ""
        match term.op:
            case "const_int":
                return int(text)
            case "register":
                return _unqualified(text)
            case "symbol_ref":
                return _CONSTANTS.get(text)
            case "operand_count":
                return None if self.printed is None else len(self.operands)
            case "is_virtual":
                return False
        operand = self.operand(int(text)) if text.isdecimal() else None
        kind = str if term.op in ("reg", "is_reg") else int
        if term.op in ("is_reg", "is_imm"):
            return None if operand is None else isinstance(operand, kind)
        if not isinstance(operand, str | int) or not isinstance(operand, kind):
            return None
        if term.name is None:
            return operand
        mapper = _MAPPERS.get(term.name)
        return mapper(operand) if mapper and isinstance(operand, int) else None

    def operand(self, number: int) -> McOperand:
        return self.operands[number] if number < len(self.operands) else None

    def flagged(self, flag: str) -> list[McOperand]:
        pairs = zip(self.operands, self.opcode.operands, strict=False)
        return [operand for operand, declared in pairs if flag in declared.flags]

    def has_register(self, pattern: str) -> bool:
        return any(isinstance(each, str) and re.fullmatch(pattern, each) for each in self.operands)


def _compare(op: str, left: str | int | None, right: str | int | None) -> bool | None:
    if isinstance(left, str) and right == 0:
        right = ""
    if left is None or type(left) is not type(right):
        return None
    return bool(_COMPARISONS[op](left, right))


@cache
def _opcode_names(listed: str) -> frozenset[str]:
    return frozenset(map(_unqualified, listed.split(",")))


def _unqualified(name: str) -> str:
    return name.rpartition("::")[2]


def _enum(namespace: str, names: str) -> dict[str, int]:
    return {f"{namespace}{name}": number for number, name in enumerate(names.split())}


# Python versions of the C++ constants and functions that MCInstPredicates use and llvm-mca can
# evaluate. The originals are in each target's MCTargetDesc folder. Other C++ is left undecided.
_CONSTANTS = {
    **_enum("AArch64_AM::", "LSL LSR ASR ROR MSL UXTB UXTH UXTW UXTX SXTB SXTH SXTW SXTX"),
    **_enum("ARM_AM::", "no_shift asr lsl lsr ror rrx"),
    **_enum("ARM_AM::", "sub add"),
    **_enum("X86::COND_", "O NO B AE E NE BE A S NS P NP L GE LE G"),
}
_UXTB = _CONSTANTS["AArch64_AM::UXTB"]
_ALWAYS = 14  # ARMCC::AL
_MAPPERS: dict[str, Callable[[int], int]] = {
    "AArch64_AM::getArithExtendType": lambda imm: _UXTB + (imm >> 3 & 7),
    "AArch64_AM::getArithShiftValue": lambda imm: imm & 7,
    "AArch64_AM::getMemDoShift": lambda imm: imm & 1,
    "AArch64_AM::getMemExtendType": lambda imm: _UXTB + (imm >> 1 & 7),
    "AArch64_AM::getShiftType": lambda imm: imm >> 6 & 7,
    "AArch64_AM::getShiftValue": lambda imm: imm & 63,
    "ARM_AM::getAM2Offset": lambda imm: imm & 4095,
    "ARM_AM::getAM2Op": lambda imm: ~imm >> 12 & 1,
    "ARM_AM::getAM2ShiftOpc": lambda imm: imm >> 13 & 7,
    "ARM_AM::getAM3Op": lambda imm: ~imm >> 8 & 1,
}
_FUNCTIONS: dict[str, Callable[[McFacts], bool | None]] = {
    "TII->AArch64InstrInfo::isFpOrNEON(*MI)": lambda mi: mi.has_register(r"[BHSDQ]\d+"),
    "TII->AArch64InstrInfo::isHForm(*MI)": lambda mi: mi.has_register(r"H\d+"),
    "TII->AArch64InstrInfo::isQForm(*MI)": lambda mi: mi.has_register(r"Q\d+"),
    "TII->ARMBaseInstrInfo::isCPSRDefined(*MI)": lambda mi: "CPSR" in mi.flagged("OptionalDef"),
    "TII->isPredicated(*MI)": lambda mi: mi.flagged("Predicate")[:1] not in ([], [_ALWAYS]),
    "ARM_MC::isLDMBaseRegInList(*MI)": lambda mi: mi.operand(0) in mi.operands[3:],
    "X86InstrInfo::hasLockPrefix(*MI)": lambda mi: (mi.printed or "").startswith("lock "),
    "(MI.getOperand(4).isGlobal())": lambda mi: (
        None if mi.operand(4) is Opaque.EXPRESSION else False
    ),
}


_SETS_VTYPE = ("VSETVLI", "VSETIVLI", "VSETVL")
_VTYPE_OPERAND = 2
# Matches loads and stores that fix their own element width (EEW), which is 8 for masks. Their
# effective LMUL is LMUL * EEW / SEW.
_OWN_WIDTH = re.compile(r"V[LS](?:S?E([0-9]+)|M)_V")


class VectorType(NamedTuple):
    """A RISC-V vector type. ``lmul`` is the base-2 logarithm of LMUL: -1 means mf2."""

    lmul: int
    sew: int | None


def vtype_text(pseudo: VectorPseudo) -> str:
    """A pseudo's vector type as ``vsetvli`` spells it: ``e32, m2``."""
    lmul = f"mf{2**-pseudo.lmul}" if pseudo.lmul < 0 else f"m{2**pseudo.lmul}"
    return f"e{pseudo.sew}, {lmul}" if pseudo.sew else lmul


@remembered
def pseudos(db: Reader, instruction_id: int) -> list[VectorPseudo]:
    """The vector pseudos that lower to an instruction, each unmasked form before its masked one."""
    return sorted(load_matching(db, VectorPseudo, base_id=instruction_id))


def type_after(instruction: McFacts, before: VectorType | None) -> VectorType | None:
    """The vector type after an instruction; None if it is set from a register."""
    if instruction.opcode.name not in _SETS_VTYPE:
        return before
    vtype = instruction.operand(_VTYPE_OPERAND)
    if not isinstance(vtype, int):
        return None
    return VectorType((vtype & 3) - (vtype & 4), 8 << (vtype >> 3 & 7))


def type_by_comment(line: AsmLine, before: VectorType | None) -> VectorType | None:
    """The vector type as updated by a line's llvm-mca comments; None while no LMUL is known."""
    lmul, sew = before or (None, None)
    lmul = lmul if line.lmul is None else line.lmul
    return None if lmul is None else VectorType(lmul, line.sew or sew)


def pseudo_under(db: Reader, base: Instruction, vtype: VectorType) -> VectorPseudo | None:
    """The pseudo that gives an instruction its timing under a vector type, as in llvm-mca."""
    lmul, sew = vtype
    if width := _OWN_WIDTH.fullmatch(base.name):
        if vtype.sew is None:
            return None
        sew = int(width[1] or 8)
        lmul += sew.bit_length() - vtype.sew.bit_length()
    fitting = {each.sew: each for each in reversed(pseudos(db, base.id)) if each.lmul == lmul}
    return fitting.get(sew) or fitting.get(None)
