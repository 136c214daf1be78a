"""Builds the `Instruction`, `Operand` and `Pattern` records from expanded definitions."""

from functools import cache
from typing import NamedTuple

from mddb.description.instructions import (
    Alternative,
    Instruction,
    Operand,
    OperandChoice,
    OperandRole,
    Pattern,
)
from mddb.description.operand_kinds import ANY
from mddb.ingest.gcc.assembly.templates import AlternativeFacts, TemplateLine, lines_of
from mddb.ingest.gcc.expand.definitions import Definition
from mddb.ingest.gcc.limits import MAX_EXPANDED_TEXT, MAX_INSN_DETAILS
from mddb.ingest.gcc.normalise.attributes import Attributes
from mddb.ingest.gcc.normalise.operand_types import Allowed, Constraints, Predicates
from mddb.ingest.gcc.outline import (
    DUP_CODES,
    OPERAND_CODES,
    Outline,
    Outliner,
    constraint_of,
    count_alternatives,
    number_of,
    predicate_of,
)
from mddb.ingest.text import one_line
from mddb.limits import Budget


class Operands(NamedTuple):
    """A pattern's operands. ``choices[alternative][operand]`` has an operand's constraint."""

    operands: tuple[Operand, ...]
    choices: tuple[tuple[OperandChoice, ...], ...]
    operand_count: int
    def_count: int


class _ModelessOperand(NamedTuple):
    """An operand without its mode. The copies of an insn that a mode iterator makes share it."""

    number: int
    kind: str
    predicate: str
    constraint: str


class OperandReader:
    """Reads the operands of patterns. Copies that differ only in modes are read once."""

    def __init__(self, predicates: Predicates, constraints: Constraints) -> None:
        self._predicates = predicates
        self._constraints = constraints
        self._modeless: dict[tuple[object, ...], Operands] = {}
        self._in_mode = cache(lambda operand, mode: operand._replace(type=mode))

    def read(self, outline: Outline, count: int) -> Operands:
        """The operands of a pattern that has ``count`` alternatives."""
        by_number = {int(node.args[0]): node for node in reversed(outline.operands)}
        nodes = [by_number[number] for number in sorted(by_number)]
        texts = [
            (node.code, *node.args[: 2 if node.code == "match_operator" else 3]) for node in nodes
        ]
        key = (count, outline.read, outline.written, outline.clobbered, *texts)
        if (shared := self._modeless.get(key)) is None:
            modeless = [
                _ModelessOperand(
                    number_of(n), n.code, predicate_of(n), "".join(constraint_of(n).split())
                )
                for n in nodes
            ]
            shared = self._modeless[key] = self._read_modeless(modeless, outline, count)
        operands = tuple(map(self._in_mode, shared.operands, [node.mode for node in nodes]))
        return Operands(operands, *shared[1:])

    def _read_modeless(
        self, modeless: list[_ModelessOperand], outline: Outline, count: int
    ) -> Operands:
        columns = [_alternatives(declared.constraint, count) for declared in modeless]
        choices = tuple(
            self._choices(modeless, [each[n] for each in columns]) for n in range(count)
        )
        operands = tuple(
            _operand(declared, _role(declared, outline), {row[index].same_as for row in choices})
            for index, declared in enumerate(modeless)
        )
        defs = sum(operand.role in ("def", "def-use") for operand in operands)
        return Operands(operands, choices, modeless[-1].number + 1 if modeless else 0, defs)

    def _choices(
        self, modeless: list[_ModelessOperand], texts: list[str | None]
    ) -> tuple[OperandChoice, ...]:
        kinds_of: dict[int, int] = {}
        choices = []
        for declared, text in zip(modeless, texts, strict=True):
            kinds, matches, _ = Allowed(ANY) if text is None else self._constraints.allowed(text)
            same_as = matches[0] if len(matches) == 1 and not kinds else None
            for number in matches:
                kinds |= kinds_of.get(number, ANY)
            predicate = (
                "scratch_operand" if declared.kind == "match_scratch" else declared.predicate
            )
            # If the predicate and the constraint share no kind, use the constraint's kinds, which
            # reload enforces.
            kinds = kinds & self._predicates.accepted(predicate).possibly or kinds
            kinds_of[declared.number] = kinds
            choices.append(OperandChoice(declared.number, text or "", kinds, same_as))
        return tuple(choices)


def _alternatives(constraint: str, count: int) -> list[str | None]:
    """An operand's constraint for each alternative; all None unless there are ``count`` of them."""
    texts = constraint.lstrip("=+").split(",")
    return [*texts] if len(texts) == count else [None] * count


def _role(declared: _ModelessOperand, outline: Outline) -> OperandRole:
    """Whether the insn reads, writes or clobbers an operand, by its pattern and constraint."""
    bit = 1 << declared.number
    modifiers = declared.constraint[:3]
    read = outline.read & bit
    if outline.clobbered & bit and not outline.written & bit:
        return "def-use" if read and "+" in modifiers else "clobber"
    if "+" in modifiers:
        return "def-use"
    if outline.written & bit:
        return "def-use" if read else "def"
    return "def" if "=" in modifiers else "use"


def _operand(declared: _ModelessOperand, role: OperandRole, ties: set[int | None]) -> Operand:
    return Operand(
        declared.number,
        role=role,
        kind=declared.kind,
        predicate=declared.predicate or None,
        constraint=declared.constraint or None,
        tied_to=next(iter(ties)) if len(ties) == 1 else None,
        flags=("EarlyClobber",) if "&" in declared.constraint else (),
    )


class InstructionReader:
    """Builds instructions from insns. ``lines`` collects each alternative's template line."""

    def __init__(self, operands: OperandReader, attributes: Attributes) -> None:
        self.lines: list[list[TemplateLine]] = []
        self._operands = operands
        self._attributes = attributes
        self._details = Budget(MAX_INSN_DETAILS)
        self._assembly = Budget(MAX_EXPANDED_TEXT)

    def read(self, insn: Definition, outline: Outline | None) -> Instruction:
        """The `Instruction` for a ``define_insn``. ``outline`` is None if it has no pattern."""
        assert insn.name is not None
        place, attributes = insn.place, self._attributes
        settings = len(insn.settings)
        if insn.truncated:  # any attribute may be set in the missing text
            settings += len(attributes.declared)
        if outline is None:
            self._details.spend(settings, place)
            unknown = Alternative(settings=attributes.settings(insn, 1)[0])
            self.lines.append([TemplateLine(None, place, AlternativeFacts(0, False, (), (), ()))])
            return Instruction(insn.name, place, (unknown,))
        count = count_alternatives(outline.operands, place)
        self._details.spend(count * (1 + len(outline.operands) + settings), place)
        self._assembly.spend(count * len(insn.template or ""), place)
        operands, choices, operand_count, def_count = self._operands.read(outline, count)
        predicated = outline.text.startswith("(cond_exec")
        alternatives = []
        self.lines.append(lines := [])
        rows = lines_of(insn.template, count), choices, attributes.settings(insn, count)
        for number, (line, chosen, given) in enumerate(zip(*rows, strict=True)):
            facts = AlternativeFacts(number, predicated, operands, chosen, given)
            lines.append(TemplateLine(line, place, facts))
            asm = None if line is None or line.startswith("*") else line.strip()
            alternatives.append(Alternative(asm, settings=given, choices=chosen))
        return Instruction(
            insn.name,
            place,
            tuple(alternatives),
            operands,
            operand_count,
            def_count,
            condition=one_line(insn.condition or "") or None,
        )


_NOT_OPERATORS = OPERAND_CODES | DUP_CODES


def pattern_of(
    definition: Definition, outline: Outline, outliner: Outliner, predicates: Predicates
) -> Pattern:
    """The `Pattern` of a definition. A ``match_operator`` adds each RTL code that it accepts."""
    operators = {pair: None for pair in outline.codes if pair[0] not in _NOT_OPERATORS}
    for operand in outline.operands:
        if operand.code == "match_operator":
            codes = predicates.accepted(predicate_of(operand)).codes or ()
            operators |= {(code, operand.mode): None for code in sorted(codes)}
    result = definition.template
    if definition.replacement:
        result = outliner.outline(definition.replacement, definition.place).text
    return Pattern(
        definition.kind,
        definition.name,
        outline.text,
        definition.place,
        result,
        one_line(definition.condition or "") or None,
        tuple(operators),
        tuple({mode: None for _, mode in outline.codes if mode}),
    )
