"""``query instructions``, ``query operands`` and ``query operand-types``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from mddb.answer import Answer, Pages
from mddb.catalog.entities import load_all, load_once
from mddb.catalog.features import has_instruction
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.text import rtl_text
from mddb.description.instructions import Instruction, OperandType, folded_flag
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import near, required_names
from mddb.questions.listings import chunks, paged, whole
from mddb.questions.listings.selection import Selection, select_instructions
from mddb.timing import timing_model
from mddb.timing.model import Attributes


@dataclass(frozen=True, kw_only=True)
class InstructionRow:
    """An LLVM instruction, or one alternative of a ``define_insn``.

    ``attrs`` maps each GCC attribute to its possible values, or to None where C computes a number.
    ``available`` says whether any of the CPUs asked about has the instruction.
    """

    source: str
    name: str
    alternative: int | None
    asm: str | None
    mnemonics: list[str]
    attrs: Attributes | None
    condition: str | None
    opcode: int | None
    operands: int | None
    defs: int | None
    size: int | None
    flags: list[str] | None
    tsflags: int | None
    implicit_uses: list[str] | None
    implicit_defs: list[str] | None
    operand_table: str | None
    where: Place
    available: bool | None


def instructions(
    scope: Scope, term: str | None = None, flags: Sequence[str] = ()
) -> Pages[InstructionRow]:
    notes: list[str] = []
    wanted = _known_flags(scope, flags)
    selected = select_instructions(scope, term, notes)
    return paged(
        scope,
        InstructionRow,
        lambda source: _instruction_rows(scope, source, selected(source), wanted),
        notes,
    )


def _known_flags(scope: Scope, flags: Sequence[str]) -> set[str]:
    """The flags as the sources spell them."""
    if not flags:
        return set()
    known = {name.lower(): name for s in scope.sources for name in _flags(scope.db, s.id)}
    for flag in flags:
        if folded_flag(flag) not in known:
            raise QueryError(f"no instruction has the flag {flag}{near(flag, known.values())}")
    return {known[folded_flag(flag)] for flag in flags}


@remembered
def _flags(db: Reader, source_id: int) -> list[str]:
    return db.column("listings/flags", source=source_id)


def _instruction_rows(
    scope: Scope, source: Source, selection: Selection, flags: set[str]
) -> Iterator[InstructionRow]:
    db = scope.db
    if flags and not flags.issubset(_flags(db, source.id)):
        return
    cpu_groups = scope.cpu_groups(source) if scope.cpus else []
    modelled = [each for each in cpu_groups if each.model] or [CpuGroup(source, None, ())]
    models = [timing_model(db, each) for each in modelled]
    cpus = [cpu for cpu_group in cpu_groups for cpu in cpu_group.cpus]
    for ids in chunks(sorted(selection)):
        chosen = [
            (insn, alternative)
            for insn in load_once(db, Instruction, ids)
            if flags.issubset(insn.flags or ())
            for alternative in insn.alternatives
            if (numbers := selection[insn.id]) is None or alternative.number in numbers
        ]
        on_models = (model.attributes([each.id for _, each in chosen]) for model in models)
        for (insn, alternative), *attributes in zip(chosen, *on_models, strict=True):
            attrs = reduce(_either, attributes)
            having = {has_instruction(db, source, cpu, insn.id) for cpu in cpus}
            yield InstructionRow(
                source=source.name,
                name=insn.name,
                alternative=None if attrs is None else alternative.number,
                asm=alternative.asm,
                mnemonics=list(alternative.mnemonics),
                attrs=attrs,
                condition=insn.condition,
                opcode=insn.opcode,
                operands=insn.operand_count,
                defs=insn.def_count,
                size=insn.size,
                flags=_listed(insn.flags),
                tsflags=insn.tsflags,
                implicit_uses=_listed(insn.implicit_uses),
                implicit_defs=_listed(insn.implicit_defs),
                operand_table=insn.operand_table,
                where=insn.place,
                available=True in having or (False if having == {False} else None),
            )


def _listed(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else list(names)


def _either(first: Attributes | None, second: Attributes | None) -> Attributes | None:
    """The values that are possible on either of two models."""
    if first is None or second is None:
        return None
    return {
        name: None if values is None or more is None else list(dict.fromkeys(values + more))
        for name, values in first.items()
        for more in [second[name]]
    }


@dataclass(frozen=True, kw_only=True)
class OperandRow:
    """An operand of a GCC insn, or a flattened slot of an LLVM instruction."""

    source: str
    instruction: str
    index: int
    name: str | None
    role: str | None
    type: str | None
    reg_class: str | None
    predicate: str | None
    constraint: str | None
    tied_to: int | None
    flags: list[str]
    where: Place


def operands(scope: Scope, term: str) -> Pages[OperandRow]:
    notes: list[str] = []
    selected = select_instructions(scope, term, notes)

    def rows(source: Source) -> Iterator[OperandRow]:
        for ids in chunks(sorted(selected(source))):
            for insn in load_once(scope.db, Instruction, ids):
                for operand in insn.operands:
                    yield OperandRow(
                        source=source.name,
                        instruction=insn.name,
                        index=operand.number,
                        name=operand.name,
                        role=operand.role,
                        type=operand.type,
                        reg_class=operand.reg_class,
                        predicate=operand.predicate,
                        constraint=operand.constraint,
                        tied_to=operand.tied_to,
                        flags=list(operand.flags),
                        where=insn.place,
                    )

    return paged(scope, OperandRow, rows, notes)


@dataclass(frozen=True, kw_only=True)
class OperandTypeRow:
    """An operand type. ``types`` are LLVM's value types, or what a constraint allows."""

    source: str
    name: str
    kind: str
    type: str | None
    types: list[str]
    body: str | None
    where: Place


def operand_types(
    scope: Scope, term: str | None = None, type_: str | None = None
) -> Answer[OperandTypeRow]:
    notes: list[str] = []
    found = [(s, each) for s in scope.sources for each in load_all(scope.db, OperandType, s.id)]
    if term is not None:
        names = required_names(term, (each.name for _, each in found), "operand type", notes)
        found = [(source, each) for source, each in found if each.name in names]
    rows = [
        OperandTypeRow(
            source=source.name,
            name=each.name,
            kind=each.kind,
            type=next(iter(each.types), None),
            types=list(each.types),
            body=None if each.body is None else rtl_text(each.body),
            where=each.place,
        )
        for source, each in found
        if type_ is None or type_.lower() in map(str.lower, each.types)
    ]
    return whole(scope, OperandTypeRow, rows, notes)
