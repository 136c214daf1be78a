"""An instruction as people write it: an example of its assembly, and how plain that is."""

import re
from typing import NamedTuple

from mddb.asm_string import FIRST_WORD, OPERAND, operand_name, variants
from mddb.catalog.reader import Reader, remembered

_UNTELLING_NAME = re.compile(r"(?:src|op|val)\d*|\d*")
_MODIFIED_REGISTER = re.compile(r"(?P<extend>extend)|shift|so_reg")
_LANE = re.compile(r"idx|index|lane", re.IGNORECASE)
_SCALAR_INTEGER = re.compile(r"i\d+|XLenVT|GRLenVT")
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
    words = _words(_operands(db, instruction_id))
    usual, other = (_filled_in(text, words) for text in variants(spelling.asm))
    if mnemonic is None or _head(usual) == mnemonic.lower():
        return usual
    if _head(other) == mnemonic.lower():
        return other.replace("%", "")  # Intel's syntax
    return mnemonic.lower() + usual[len(_head(usual)) :] if spelling.aliased else usual


def plainness(db: Reader, instruction_id: int, mnemonic: str | None = None) -> Plainness:
    spelling = _spelling(db, instruction_id, mnemonic)
    operands = _operands(db, instruction_id)
    registers = {operand.examples for operand in operands if operand.examples}
    examples = {name for listed in registers for name in listed.replace("%", "").split()}
    printed = assembly_form(db, instruction_id, mnemonic).replace("%", "").partition(" ")[2]
    types = [operand.value_type for operand in operands if operand.register and operand.value_type]
    return Plainness(
        bool(spelling.pseudo),
        not all(map(_SCALAR_INTEGER.fullmatch, types)),
        sum(field.strip() not in examples for field in printed.split(",") if field),
        bool(spelling.aliased),
    )


def fixed_operands(db: Reader, instruction_id: int, mnemonic: str) -> dict[int, str | int]:
    """The register or number that the mnemonic, being an alias, puts in each of some slots."""
    rows = db.rows("instructions/fixed_operands", id=instruction_id, name=mnemonic.lower())
    return {operand: register or value for operand, register, value in rows}


def _head(form: str) -> str:
    word = FIRST_WORD.match(form)
    return word[0].lower() if word else ""


def _words(operands: list[_Operand]) -> dict[str, str]:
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
        if operand.kind == "OPERAND_MEMORY":
            words[whole] = "mem"
        elif part and whole not in words:
            modifier = _MODIFIED_REGISTER.search(operand.type or "")
            if modifier and operand.examples:
                words[whole] = f"{word}, {modifier['extend'] or 'shift'}"
            else:
                words[whole] = "mem" if operand.register else word
    return words


def _filled_in(asm: str, words: dict[str, str]) -> str:
    text = " ".join(asm.split())
    first = FIRST_WORD.match(text)

    def fill(operand: re.Match[str]) -> str:
        name, before = operand_name(operand), text[: operand.start()][-1:]
        if first and operand.start() < first.end():
            return ""
        # One that follows another without a break is a lane, or is optional and prints its comma.
        if before.isalnum() or before == "}":
            return "[i]" if _LANE.search(name) else ""
        return words.get(name, name)

    return _ESCAPED.sub(r"\1", OPERAND.sub(fill, text))
