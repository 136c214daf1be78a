"""An instruction as people write it: an example of its assembly, and how plain that is."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from mddb.asm_string import FIRST_WORD, OPERAND, operand_name, variants
from mddb.catalog.reader import Reader, remembered

_UNTELLING_NAME = re.compile(r"(?:src|op|val)\d*|\d*")
_MODIFIED_REGISTER = re.compile(r"(?P<extend>extend)|shift|so_reg")
_LANE = re.compile(r"idx|index|lane", re.IGNORECASE)
_WORD_TYPE = re.compile(r"i32|i64|XLenVT|GRLenVT")
_OTHER_FLOATS = "f16", "bf16", "f64", "f128"
_FIELD = re.compile(r"(?:\[[^\]]*\]|[^,])+")
_MEMORY_BITS = re.compile(r"[if](\d+)mem")
_INTEL_SIZES = {
    "8": "byte", "16": "word", "32": "dword", "64": "qword", "80": "tbyte",
    "128": "xmmword", "256": "ymmword", "512": "zmmword",
}  # fmt: skip
_ESCAPED = re.compile(r"\\(.)")


class _Spelling(NamedTuple):
    name: str
    asm: str | None
    aliased: bool
    pseudo: bool


class _Operand(NamedTuple):
    number: int
    name: str | None
    type: str | None
    kind: str | None
    register: bool | None
    tied_to: int | None
    value_type: str | None
    examples: str | None


class Plainness(NamedTuple):
    """Sorts the plainest form of a mnemonic first: integer registers, and nothing else."""

    pseudo: bool
    beyond_integers: bool
    other_operands: int
    aliased: bool
    other_float: bool


@remembered
def _spelling(db: Reader, instruction_id: int, mnemonic: str | None) -> _Spelling:
    name = mnemonic and mnemonic.lower()
    return db.records(_Spelling, "instructions/spelling", id=instruction_id, name=name)[0]


@remembered
def _operands(db: Reader, instruction_id: int) -> list[_Operand]:
    return db.records(_Operand, "instructions/printed_operands", id=instruction_id)


def assembly_form(db: Reader, instruction_id: int, mnemonic: str | None = None) -> str:
    """An example such as ``ldr x0, [x1, offset]``, or the name of one that prints nothing.

    An operand that is not a register, or whose registers cannot be told, stands as a word.
    """
    spelling = _spelling(db, instruction_id, mnemonic)
    if not spelling.asm:
        return spelling.name
    operands = _operands(db, instruction_id)
    first, second = variants(spelling.asm)
    wanted = mnemonic and mnemonic.lower()
    two_syntaxes = first != second
    form = _filled_in(first, operands, _att_memory if two_syntaxes else _memory)
    if wanted is None or _head(form) == wanted:
        return form
    other = _filled_in(second, operands, _intel_memory).replace("%", "")
    size_suffix = _head(form).removeprefix(_head(other))
    if _head(other) == wanted or (len(size_suffix) == 1 and not wanted.endswith(size_suffix)):
        form = other
    return wanted + form[len(_head(form)) :] if spelling.aliased else form


def plainness(db: Reader, instruction_id: int, mnemonic: str | None = None) -> Plainness:
    spelling = _spelling(db, instruction_id, mnemonic)
    operands = _operands(db, instruction_id)
    registers = {operand.examples for operand in operands if operand.examples}
    examples = {name for listed in registers for name in listed.replace("%", "").split()}
    printed = assembly_form(db, instruction_id, mnemonic).replace("%", "").partition(" ")[2]
    # The parts of an address, such as x86's segment, say nothing of the data.
    data = (each for each in operands if each.register and each.kind != "OPERAND_MEMORY")
    types = [operand.value_type for operand in data if operand.value_type]
    return Plainness(
        bool(spelling.pseudo),
        not all(map(_WORD_TYPE.fullmatch, types)),
        sum(field.strip() not in examples for field in _FIELD.findall(printed)),
        bool(spelling.aliased),
        any(each in _OTHER_FLOATS for each in types),
    )


def shift_slot(db: Reader, instruction_id: int) -> int | None:
    """The slot with the shift of a shifted register."""
    for register, shift in pairwise(_operands(db, instruction_id)):
        modifier = _MODIFIED_REGISTER.search(shift.type or "")
        shifted = modifier and not modifier["extend"] and register.type == shift.type
        if shifted and register.register and not shift.register:
            return shift.number
    return None


def fixed_operands(db: Reader, instruction_id: int, mnemonic: str) -> dict[int, str | int]:
    """The register or number that the mnemonic, being an alias, puts in each of some slots."""
    rows = db.rows("instructions/fixed_operands", id=instruction_id, name=mnemonic.lower())
    return {operand: register or value for operand, register, value in rows}


def _head(form: str) -> str:
    word = FIRST_WORD.match(form)
    return word[0].lower() if word else ""


def _memory(operand: _Operand) -> str:
    return "[mem]"


def _att_memory(operand: _Operand) -> str:
    return "(mem)"


def _intel_memory(operand: _Operand) -> str:
    bits = _MEMORY_BITS.match(operand.type or "")
    return f"{_INTEL_SIZES[bits[1]]} [mem]" if bits and bits[1] in _INTEL_SIZES else "[mem]"


def _words(operands: list[_Operand], memory: Callable[[_Operand], str]) -> dict[str, str]:
    """What to print for each slot, and for each operand that fills several."""
    words: dict[str, str] = {}
    by_number: dict[int | None, str] = {}
    used = 0
    for operand in operands:
        name = operand.name or ""
        whole, _, part = name.partition(".")
        if operand.tied_to in by_number:
            word = by_number[operand.tied_to]
        elif operand.examples:
            examples = operand.examples.split()
            word = examples[used % len(examples)]
            used += 1
        else:
            word = "imm" if not operand.register and _UNTELLING_NAME.fullmatch(whole) else whole
        words[name] = by_number[operand.number] = word
        if operand.kind == "OPERAND_MEMORY" and (part or not operand.register):
            words[whole] = memory(operand)
        elif part and whole not in words:
            modifier = _MODIFIED_REGISTER.search(operand.type or "")
            if modifier and operand.examples:
                words[whole] = f"{word}, {modifier['extend'] or 'shift'}"
            else:
                words[whole] = memory(operand) if operand.register else word
    return words


def _filled_in(asm: str, operands: list[_Operand], memory: Callable[[_Operand], str]) -> str:
    words = _words(operands, memory)
    lanes = {each.name for each in operands if _LANE.search(each.type or "")}
    modifiers = {
        each.name: found["extend"] or "shift"
        for each in operands
        if (found := _MODIFIED_REGISTER.search(each.type or ""))
    }
    text = " ".join(asm.split())
    first = FIRST_WORD.match(text)

    def fill(operand: re.Match[str]) -> str:
        name, before = operand_name(operand), text[: operand.start()][-1:]
        if first and operand.start() < first.end():
            return ""
        # One that follows another without a break is a lane, or is optional and prints its comma.
        if before.isalnum() or before == "}":
            if name in lanes or _LANE.search(name):
                return "[i]"
            return f"{{, {modifiers[name]}}}" if name in modifiers else ""
        if name in words:
            return words[name]
        # An asm pseudo spells names in its own case; `$Rm_and_shift` has the slots Rm and shift.
        parts = [words[part] for part in name.split("_and_") if part in words]
        return ", ".join(parts) or words.get(name.upper(), name)

    return _ESCAPED.sub(r"\1", OPERAND.sub(fill, text))
