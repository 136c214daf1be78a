"""The forms of a mnemonic in a GCC port, made from its insns' output templates.

A `Form` is a mnemonic with one choice of operand kinds, such as ``add x0, x1, imm``.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, islice
from typing import NamedTuple

from mddb.catalog.features import lacked_by
from mddb.catalog.forms import Form, FormOperand, Plainness
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, target_of
from mddb.decode.gcc.operands import (
    Binding,
    implied_binding,
    implied_kinds,
    implied_types,
)
from mddb.decode.gcc.search import TemplateSearch, guesses, register_rank, search_of
from mddb.decode.gcc.syntax import CODE, INTEL, Hole, TemplateShape, shape_of
from mddb.description.operand_kinds import (
    CONST_INT,
    CONSTANT,
    MEMORY,
    OTHER,
    REGISTER,
    kind_choices,
)
from mddb.description.port_code import ANY_CONDITION, LAST_OPERAND, Template
from mddb.port_c.values import mode_size
from mddb.recog.insns import DecodedInsn
from mddb.recog.port import InsnAlternative, InsnOperand, StoredPort, is_address
from mddb.recog.rtl import of_kind

_MOST_CHOICES = 81
# The kind of each operand in an example: a register, a constant or memory.
_Kinds = Mapping[int, int]
# Matches a second mnemonic between pieces of unknown text (`...`), which shows that C code prints
# several instructions.
_HIDDEN_BREAK = re.compile(r"\.\.\. [a-z]+ \.\.\.,")
_DOTS = re.compile(r"\.{4,}")
_MODE = re.compile(r"(?:V(\d+))?([QHSDT][IF]|BF|XF)")
_VALUE_TYPES = {
    "QI": "i8", "HI": "i16", "SI": "i32", "DI": "i64", "TI": "i128",
    "BF": "bf16", "HF": "f16", "SF": "f32", "DF": "f64", "XF": "f80", "TF": "f128",
}  # fmt: skip


class _Example(NamedTuple):
    """A choice of operand kinds, with its RTL operands and its form without the mnemonic.

    Alternatives with the same operands and template share one example.
    """

    kinds: _Kinds
    binding: Binding
    form: Form


def forms_of(
    db: Reader,
    source: Source,
    mnemonic: str,
    among: Container[int] | None = None,
    without: Container[int] = (),
) -> list[Match]:
    """A match for each form of a mnemonic. ``among`` limits the alternatives, by id.

    ``without`` has the ids of instructions to leave out.
    """
    search = search_of(db, source.id)
    usual = search.port.syntax.flags.get("", {})
    ranked: dict[object, tuple[Plainness, Match]] = {}
    for template, kinds, insn, form in every_form(db, source, mnemonic, among, without):
        identity, name, number, _, pattern, _ = insn.alternative
        size = (pattern or "").count("(")
        plainness = form.plainness._replace(
            other_mode=bool(usual) and not search.is_enabled(replace(insn, flags=usual)),
            other_mnemonic=_adds_dot(template, mnemonic),
            ties=(lacked_by(db, source, identity), *form.plainness.ties, size),
        )
        key = template.alternative_id, template.implies, *kinds.items()
        if key not in ranked or plainness < ranked[key][0]:
            form = form._replace(plainness=plainness)
            match = Match(
                identity, name, INSTRUCTION, (number,), facts=insn, asm=form.example, form=form
            )
            ranked[key] = plainness, match
    return [match for _, match in ranked.values()]


def every_form(
    db: Reader,
    source: Source,
    mnemonic: str,
    among: Container[int] | None = None,
    without: Container[int] = (),
) -> Iterator[tuple[Template, _Kinds, DecodedInsn, Form]]:
    """Yields a form for each template of a mnemonic and each choice of operand kinds.

    Of the forms with the same alternative and operand kinds, `forms_of` keeps only the plainest.
    """
    search, examples = search_of(db, source.id), _example_cache(db, source.id)
    fixed = sum(1 << each.args[0] for each in search.parser.clobbered(mnemonic))
    target = target_of(db, source.id).name
    for template in search.with_mnemonic(mnemonic):
        if among is not None and template.alternative_id not in among:
            continue
        alternative = search.port.alternative(template.alternative_id)
        if alternative.instruction_id in without:
            continue
        printed = template.mnemonic or mnemonic
        suffixed = printed.startswith(mnemonic) and not _adds_dot(template, mnemonic)
        head = (
            mnemonic if suffixed or ANY_CONDITION in printed or LAST_OPERAND in printed else printed
        )
        # The cache key has everything that `_examples` depends on. Here `guesses` is told that all
        # operands are shown, so it only tests the pattern for an unspec or a barrier.
        traits = LAST_OPERAND in printed, fixed, guesses(alternative, (), alternative.operands)
        key = template[1:-1], traits, *alternative.operands.items()
        if key not in examples:
            examples[key] = list(_examples(search, alternative, template, fixed, target))
        for kinds, (operands, codes, _), form in examples[key]:
            insn = search.insn(alternative, Binding(dict(operands), codes), None)
            # Insn conditions are slow, so run them only if the mnemonic implies an operator.
            if not codes or search.is_enabled(insn):
                yield template, kinds, insn, Form(head + form.example, *form[1:])


@remembered
def _example_cache(db: Reader, source_id: int) -> dict[object, list[_Example]]:
    return {}


def _examples(
    search: TemplateSearch,
    alternative: InsnAlternative,
    template: Template,
    fixed: int,
    target: str,
) -> Iterator[_Example]:
    """An example for each choice of operand kinds. ``fixed`` is a mask of implicit registers."""
    shape = shape_of(template.operands)
    holes, minor = shape.holes, _minor_operands(shape)
    numbers = {hole.number for hole in holes}
    printed = {n: operand for n, operand in alternative.operands.items() if n in numbers}
    macro = any(x.predicate in search.parser.syntax.macros for x in printed.values())
    not_general, odd_mode = register_rank(search.port, printed.values())
    shown = {
        *implied_binding(template).codes,
        *(n for n, x in alternative.operands.items() if (x.registers or 0) & fixed),
    }
    special = guesses(alternative, tuple((hole, "text") for hole in holes), shown)
    # Penalise an insn that prints a non-address operand as an address (`%a`), such as a move that
    # prints `lea`. The real `lea` insn then ranks first.
    as_addresses = (printed[x.number] for x in holes if x.letter == "a" and x.number in printed)
    if not all(map(is_address, as_addresses)):
        special += 1
    for kinds in _kinds_of_operands(printed, holes, implied_kinds(template)):
        form = _form(search, alternative, template, kinds, target)
        weights = (1 if n in minor else _weight(printed[n], x) for n, x in kinds.items())
        plainness = Plainness(
            sequence=form.is_sequence or macro,
            special=special,
            beyond_integers=not_general,
            special_case=_unshown_constants(alternative, printed),
            operand_weight=2 * form.example.count(",") + sum(weights),
            odd_type=odd_mode,
            # On x86, prefer Intel syntax for integer insns and AT&T syntax for others, as for LLVM.
            ties=(len(holes), (template.dialect == INTEL) == not_general),
        )
        example = f"{form.example} (macro)" if macro else form.example
        form = form._replace(example=example, plainness=plainness)
        yield _Example(kinds, _binding(alternative, template, kinds), form)


def _adds_dot(template: Template, asked: str) -> bool:
    """Whether the template's mnemonic adds a final dot, as PowerPC's flag-setting ``add.`` does."""
    return (template.mnemonic or "").endswith(".") and not asked.endswith(".")


def _minor_operands(shape: TemplateShape) -> set[int | None]:
    """The numbers of the operands printed in brackets or as suffixes, such as a base or a mask."""
    pairs = zip(shape.holes, shape.literals, strict=False)
    return {hole.number for hole, text in pairs if hole.attached or text.endswith(("(", "[", "{"))}


def _weight(operand: InsnOperand, kind: int) -> int:
    """An operand's rank: a register first, then an integer, memory, and any other constant."""
    if kind == CONSTANT:
        return 0 if operand.kinds & CONST_INT and not operand.kinds & MEMORY else 2
    return -2 if kind == REGISTER else 1


def _unshown_constants(alternative: InsnAlternative, shown: Container[int]) -> int:
    """The number of constant operands that the line does not show, as in a shift by one."""
    unshown = (x for n, x in alternative.operands.items() if n not in shown)
    return sum(bool(x.kinds & CONST_INT) and not x.kinds & (REGISTER | MEMORY) for x in unshown)


def _kinds_of_operands(
    printed: Mapping[int, InsnOperand], holes: Sequence[Hole], implied: _Kinds
) -> Iterator[_Kinds]:
    """Each choice of kinds for the operands that a template prints."""
    options = {
        number: implied.get(number, operand.kinds)
        for number, operand in printed.items()
        if not operand.kinds & OTHER or (operand.constraint and not is_address(operand))
    }
    plain = (hole.number for hole in holes if not (hole.letter or hole.computed))
    copies = Counter(number for number in plain if number is not None)
    return islice(kind_choices(options, copies), _MOST_CHOICES)


def _binding(alternative: InsnAlternative, template: Template, kinds: _Kinds) -> Binding:
    binding = implied_binding(template)
    for number, operand in alternative.operands.items():
        if kind := kinds.get(number) or kinds.get(operand.tied(number)):
            binding.operands.setdefault(number, of_kind(operand.kinds & kind, operand.mode))
    return binding


def _form(
    search: TemplateSearch,
    alternative: InsnAlternative,
    template: Template,
    kinds: _Kinds,
    target: str,
) -> Form:
    """A template's form, without its mnemonic.

    Register operands get real names. Other operands get placeholders such as ``imm`` and ``mem``.
    """
    parser, intel = search.parser, template.dialect == INTEL
    marked = bool(parser.syntax.immediate) and not intel
    holes = iter(shape_of(template.operands).holes)
    indexes: dict[tuple[int, str], int] = {}
    unused = count()
    words = dict.fromkeys(("imm", "const"), FormOperand("immediate"))

    def word(code: re.Match[str]) -> str:
        if code[0] == "%%":
            return "%"
        hole = next(holes)
        operand = alternative.operands.get(-1 if hole.number is None else hole.number)
        if operand is None or hole.number is None:
            return "..."
        kind = kinds.get(hole.number)
        if hole.attached:
            return ""
        if hole.letter == "a" and not hole.enclosed:
            return "addr"
        if kind == REGISTER:
            # An upper-case modifier prints another register of the operand, as in `ldp %0, %H0`.
            key = operand.tied(hole.number), hole.letter if hole.letter.isupper() else ""
            index = indexes[key] if key in indexes else indexes.setdefault(key, next(unused))
            letter, allowed = hole.letter, _usual_registers(search.port, alternative, hole.number)
            if (operand.mode or "").startswith("VNx") and not letter.islower():
                letter = "scalable"
            names = parser.examples(allowed, letter, operand.mode)
            name = names[index % len(names)]
            words[name] = _register(allowed, search.port.general, operand.mode)
            return f"%{name}" if marked else name
        if kind == MEMORY:
            words["mem"] = FormOperand("memory", _bits(operand.mode))
            return "mem" if hole.enclosed else "[mem]" if intel else parser.syntax.memory
        if kind == CONSTANT:
            mark = parser.syntax.immediate if marked else ""
            return f"{mark}imm" if operand.kinds & CONST_INT else "const"
        if operand.kinds == OTHER and not is_address(operand):
            return "cond"
        return "addr" if operand.predicate else "label"

    operands = CODE.sub(word, template.operands)
    in_mnemonic = LAST_OPERAND in (template.mnemonic or "")
    text = " ".join(["", *(operands.rpartition(",")[0] if in_mnemonic else operands).split()])
    example = _DOTS.sub("...", text.replace(", ", ",").replace(",", ", "))
    if template.rest:
        example += "; ..."
    plainness = Plainness(sequence=bool(template.rest or _HIDDEN_BREAK.search(example)))
    return Form(example, plainness, tuple(words.items()), marked, implied_types(template), target)


def _usual_registers(port: StoredPort, alternative: InsnAlternative, number: int) -> int | None:
    """The mask of the registers that an operand allows.

    If an ``f`` constraint also allows the general registers, as on RISC-V, they are left out.
    """
    operand = alternative.operands[alternative.operands[number].tied(number)]
    allowed = operand.registers
    if allowed and allowed & port.general == port.general and operand.constraint.endswith("f"):
        return allowed & ~port.general or allowed
    return allowed


@cache
def _register(allowed: int | None, general: int, mode: str | None) -> FormOperand:
    parsed = _MODE.fullmatch(mode or "")
    value_type = _VALUE_TYPES[parsed[2]] if parsed else "scalable"
    if parsed and parsed[1]:
        value_type = f"v{parsed[1]}{value_type}"
    is_general = (
        bool(allowed & general) if allowed and general else value_type[0] == "i" or not mode
    )
    if is_general:
        return FormOperand("general register", _bits(mode))
    return FormOperand("other register", _bits(mode), frozenset({value_type}))


def _bits(mode: str | None) -> int | None:
    size = mode_size(mode)
    return size and 8 * size
