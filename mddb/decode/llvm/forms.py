"""The forms of a mnemonic in an LLVM target, made from its instructions' ``AsmString``s.

A `Form` is a mnemonic with example operands, such as ``add x0, x1, imm``. A *slot* is one operand
of the MCInst. A TableGen operand, such as an address, can fill several slots.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from mddb.asm_string import FIRST_WORD, OPERAND, operand_name, variants
from mddb.catalog.entities import load, load_each, load_matching
from mddb.catalog.features import lacked_by
from mddb.catalog.forms import Form, FormOperand, Plainness, operand_fields
from mddb.catalog.matches import WORST_CASE, Match, with_a_role
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, target_of
from mddb.decode.llvm.facts import McFacts, McOperand, pseudos, vtype_text
from mddb.description.instructions import Instruction, MnemonicAlias, Operand, OperandType
from mddb.targets import Target

_MEANINGLESS_NAME = re.compile(r"(?:src|op|val)\d*|\d*")
_MODIFIED_REGISTER = re.compile(r"(?P<extend>extend)|shift|so_reg")
_SHIFT = re.compile(r"\{?, shift\}?$")
_LANE = re.compile(r"idx|index|lane", re.IGNORECASE)
_WORD_TYPE = re.compile(r"i32|i64|XLenVT|GRLenVT")
_FIXED_TYPE = re.compile(r"(?:v(\d+))?b?[if](\d+)")
_OTHER_FLOATS = "f16", "bf16", "f64", "f128"
_MEMORY_BITS = re.compile(r"[if](\d+)mem")
_ESCAPED = re.compile(r"\\(.)")
# A sort key that is greater than the logarithm of any LMUL.
_AFTER_EVERY_LMUL = 4
# The `operand_weight` of a shifted form, which ranks it after a form with one constant.
_SHIFTED_WEIGHT = 4
_IMMEDIATE = FormOperand("immediate")
# A map from slot number to the register or integer that a form requires in that slot.
_Fixed = dict[int, McOperand]


class _SlotClass(NamedTuple):
    """The value types that a slot can hold, and the printed names of some of its registers."""

    types: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


def with_forms(db: Reader, source: Source, matches: list[Match], mnemonic: str) -> list[Match]:
    """Each match with its form, and with the operands that an alias fixes."""
    instructions = load_each(db, Instruction, (match.id for match in matches))
    forms = {each.id: _form(db, source, each, mnemonic) for each in instructions}
    vtypes = {}
    for base in matches:
        form = forms[base.id]
        for pseudo in pseudos(db, base.id):
            pseudo_id, ties = pseudo.pseudo_id, (pseudo.lmul, pseudo.sew or 0)
            vtypes[base.id], vtypes[pseudo_id] = WORST_CASE, vtype_text(pseudo)
            forms[pseudo_id] = form._replace(plainness=form.plainness._replace(ties=ties))
    examples = {form.example for form in forms.values()}
    return [
        match._replace(
            asm=mnemonic if match.id in vtypes else form.example,
            form=form,
            vtype=vtypes.get(match.id),
            facts=_facts(instruction, fixed),
        )
        for match, instruction in zip(matches, instructions, strict=True)
        for form, fixed in _by_shift(instruction, mnemonic, forms[match.id], examples)
    ]


def distinct_registers(db: Reader, match: Match) -> McFacts | None:
    """Operands for a form, with a different placeholder register in each untied register slot."""
    instruction = load(db, Instruction, match.id)
    fixed = match.facts.operands if isinstance(match.facts, McFacts) else ()
    operands: _Fixed = {
        slot.number: f"register {slot.number if slot.tied_to is None else slot.tied_to}"
        for slot in instruction.operands
        if slot.register and slot.kind != "OPERAND_MEMORY"
    }
    known = {number: each for number, each in enumerate(fixed) if each is not None}
    return _facts(instruction, operands | known)


def with_shifts(db: Reader, match: Match, shifts: Sequence[int]) -> list[Match]:
    """A copy of a match for each shift value. A match with no variable shift is returned as is."""
    instruction = load(db, Instruction, match.id)
    slot = _shift_slot(instruction.operands)
    if slot is None or match.facts or not shifts:
        return [match]
    return [match._replace(facts=_facts(instruction, {slot: shift})) for shift in shifts]


def _alias(instruction: Instruction, mnemonic: str) -> MnemonicAlias | None:
    aliases = instruction.alternatives[0].aliases
    return next((alias for alias in aliases if alias.name == mnemonic), None)


def _by_shift(
    instruction: Instruction, mnemonic: str, form: Form, examples: set[str]
) -> Iterator[tuple[Form, _Fixed]]:
    """The forms of an instruction: with and without its shift, if it has a shifted register."""
    alias = _alias(instruction, mnemonic)
    fixed: _Fixed = {x.number: x.register or x.value for x in alias.fixed} if alias else {}
    slot, bare = _shift_slot(instruction.operands), _SHIFT.sub("", form.example)
    if slot is not None and slot not in fixed and (bare == form.example or bare not in examples):
        plain = form.plainness._replace(special_case=0, operand_weight=0, aliased=False, ties=())
        yield form._replace(example=bare, plainness=plain), fixed | {slot: 0}
        shifted = plain._replace(special_case=1, operand_weight=_SHIFTED_WEIGHT)
        form = form._replace(example=f"{bare}, shift", plainness=shifted)
    yield form, fixed


def _shift_slot(slots: Sequence[Operand]) -> int | None:
    """The number of the slot that holds a shifted register's shift, if any."""
    for register, shift in pairwise(slots):
        modifier = _MODIFIED_REGISTER.search(shift.type or "")
        shifted = modifier and not modifier["extend"] and register.type == shift.type
        if shifted and register.register and not shift.register:
            return shift.number
    return None


def _facts(instruction: Instruction, fixed: _Fixed) -> McFacts | None:
    return McFacts(instruction, tuple(map(fixed.get, range(max(fixed) + 1)))) if fixed else None


def _form(db: Reader, source: Source, instruction: Instruction, mnemonic: str) -> Form:
    """The form of an instruction. If it prints nothing, its name serves as the example."""
    (alternative,), alias = instruction.alternatives, _alias(instruction, mnemonic)
    asm = alias.asm if alias and alias.asm is not None else alternative.asm
    if asm is None and alternative.aliases:
        asm = alternative.aliases[0].asm
    slots, target = instruction.operands, target_of(db, source.id)
    classes = {slot.number: _slot_class(db, source.id, slot) for slot in slots}
    words = _words(slots, classes, target.llvm_printing.lists)
    example, first_syntax = instruction.name, False
    if asm:
        example, first_syntax = _example(target, asm, slots, words, mnemonic)
    if asm and alias:
        example = mnemonic + example[len(_head(example)) :]
    registers = {name.replace("%", "") for each in classes.values() for name in each.examples}
    # Take value types only from data operands, not from parts of an address such as x86's segment.
    data = (classes[slot.number] for slot in slots if slot.kind != "OPERAND_MEMORY")
    types = [each.types[0] for each in data if each.types]
    others = sum(field not in registers for field in operand_fields(example.replace("%", "")))
    has_role = instruction.id in with_a_role(db, source.id)
    plainness = Plainness(
        special=instruction.codegen_only or instruction.has("Pseudo"),
        beyond_integers=not all(map(_WORD_TYPE.fullmatch, types)),
        lacked_by=lacked_by(db, source, instruction.id),
        # Rank loads and stores later, so that x86's `mov` first means a register copy.
        special_case=not has_role or instruction.has("MayLoad", "MayStore"),
        operand_weight=2 * others + (0 if has_role else 1),
        aliased=alias is not None,
        odd_type=any(each in _OTHER_FLOATS for each in types),
        ties=(_AFTER_EVERY_LMUL, instruction.has("UnmodeledSideEffects")),
    )
    att_syntax = first_syntax and target.lines.intel is not None
    meanings = tuple(_meanings(slots, classes, words))
    return Form(example, plainness, meanings, att_syntax, target=target.name)


def _slot_class(db: Reader, source_id: int, slot: Operand) -> _SlotClass:
    """The value types and example registers of a slot."""
    if not slot.register:
        return _SlotClass()
    of_type, of_class = (
        _slot_class_named(db, source_id, name) for name in (slot.type, slot.reg_class)
    )
    return _SlotClass(of_class.types, of_type.examples or of_class.examples)


@remembered
def _slot_class_named(db: Reader, source_id: int, name: str | None) -> _SlotClass:
    found = load_matching(db, OperandType, source_id=source_id, name=name)
    return _SlotClass(found[0].types, found[0].examples) if found else _SlotClass()


def memory_bits(slot: Operand) -> int | None:
    found = _MEMORY_BITS.match(slot.type or "")
    return int(found[1]) if found else None


def _words(
    slots: Sequence[Operand], classes: Mapping[int, _SlotClass], lists: Mapping[str, str]
) -> dict[int, str]:
    """The example text for each slot: a register's name, or a placeholder such as ``imm``."""
    words: dict[int, str] = {}
    used = 0
    for slot in slots:
        whole = (slot.name or "").partition(".")[0]
        if slot.tied_to in words:
            word = words[slot.tied_to]
        elif examples := classes[slot.number].examples:
            word = examples[used % len(examples)]
            used += 1
        elif slot.register and (listed := _register_list(slot.type or "", lists)):
            word = listed
        else:
            word = "imm" if not slot.register and _MEANINGLESS_NAME.fullmatch(whole) else whole
        words[slot.number] = word
    return words


def _register_list(operand_type: str, lists: Mapping[str, str]) -> str | None:
    found = ((re.fullmatch(pattern, operand_type), text) for pattern, text in lists.items())
    return next((named.expand(text) for named, text in found if named), None)


def _meanings(
    slots: Sequence[Operand], classes: Mapping[int, _SlotClass], words: Mapping[int, str]
) -> Iterator[tuple[str, FormOperand]]:
    """Each word of an example, with its kind of operand."""
    yield from (("shift", _IMMEDIATE), ("extend", _IMMEDIATE))
    for slot in slots:
        if slot.kind == "OPERAND_MEMORY":
            yield "mem", FormOperand("memory", memory_bits(slot))
        elif slot.register:
            yield words[slot.number], _register(classes[slot.number].types)
        else:
            yield words[slot.number], _IMMEDIATE


def _register(types: Sequence[str]) -> FormOperand:
    """The operand for a register class, judged by its first value type."""
    if not types or types[0] == "untyped":
        return FormOperand()
    fixed = _FIXED_TYPE.fullmatch(types[0])
    bits = int(fixed[1] or 1) * int(fixed[2]) if fixed else None
    if types[0] in ("i8", "i16", "i32", "i64") or not types[0].islower():
        return FormOperand("general register", bits)
    held = frozenset("scalable" if each.startswith("nx") else each for each in types)
    return FormOperand("other register", bits, held)


def _example(
    target: Target, asm: str, slots: Sequence[Operand], words: Mapping[int, str], mnemonic: str
) -> tuple[str, bool]:
    """An example line, and whether it uses the first syntax variant (AT&T on x86).

    The variant is chosen to match the mnemonic.
    """
    first, second = variants(asm)
    example = _filled_in(first, slots, words, "(mem)" if first != second else "[mem]")
    if _head(example) == mnemonic:
        return example, True
    bits = next(filter(None, map(memory_bits, slots)), None)
    memory = f"{target.llvm_printing.sizes.get(str(bits), '')} [mem]".lstrip()
    other = _filled_in(second, slots, words, memory).replace("%", "")
    size_suffix = _head(example).removeprefix(_head(other))
    if _head(other) == mnemonic or (len(size_suffix) == 1 and not mnemonic.endswith(size_suffix)):
        return other, False
    return example, True


def _head(example: str) -> str:
    word = FIRST_WORD.match(example)
    return word[0].lower() if word else ""


def _texts(slots: Sequence[Operand], words: Mapping[int, str], memory: str) -> dict[str, str]:
    """A map from name to example text, for each slot and for each operand with several slots."""
    texts: dict[str, str] = {}
    for slot in slots:
        name, word = slot.name or "", words[slot.number]
        whole, _, part = name.partition(".")
        texts[name] = word
        if slot.kind == "OPERAND_MEMORY" and (part or not slot.register):
            texts[whole] = memory
        elif "MemZeroOffset" in (slot.type or ""):  # printZeroOffsetMemOp adds the brackets
            texts[name] = f"({word})"
        elif part and whole not in texts:
            modifier = _MODIFIED_REGISTER.search(slot.type or "")
            if modifier and slot.register:
                texts[whole] = f"{word}, {modifier['extend'] or 'shift'}"
            else:
                texts[whole] = memory if slot.register else word
    return texts


def _filled_in(asm: str, slots: Sequence[Operand], words: Mapping[int, str], memory: str) -> str:
    texts = _texts(slots, words, memory)
    lanes = {each.name for each in slots if _LANE.search(each.type or "")}
    modifiers = {
        each.name: found["extend"] or "shift"
        for each in slots
        if (found := _MODIFIED_REGISTER.search(each.type or ""))
    }
    text = " ".join(asm.split())
    first = FIRST_WORD.match(text)

    def fill(operand: re.Match[str]) -> str:
        name, before = operand_name(operand), text[: operand.start()][-1:]
        if first and operand.start() < first.end():
            # In `v_fma_f64$vdst, ...` the operand prints its own blank (AMDGPU's printVOPDst).
            is_result = text.startswith(",", operand.end()) and name in texts
            return f" {texts[name]}" if is_result else ""
        # An operand directly after another is a lane, or is optional and prints its own comma.
        if before.isalnum() or before == "}":
            if name in lanes or _LANE.search(name):
                return "[i]"
            return f"{{, {modifiers[name]}}}" if name in modifiers else ""
        # AMDGPU's `$src0_modifiers` prints the slot src0, with its sign.
        for slot_name in (name.removesuffix("_modifiers"), name):
            if slot_name in texts:
                return texts[slot_name]
        # `$Rm_and_shift` has the slots Rm and shift. An asm pseudo may spell a name in lower case.
        parts = [texts[part] for part in name.split("_and_") if part in texts]
        return ", ".join(parts) or texts.get(name.upper(), name)

    return _ESCAPED.sub(r"\1", OPERAND.sub(fill, text))
