"""``query instructions``, ``operands``, ``operand-types`` and ``patterns``."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import get_args

from mddb.answer import Answer, Pages
from mddb.catalog.entities import load_all, load_each, load_once
from mddb.catalog.features import has_instruction
from mddb.catalog.matches import INSTRUCTION, users
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.text import rtl_text
from mddb.description.instructions import Instruction, OperandType, PatternKind, folded_flag
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import is_glob, matching_names, near, required_names, some
from mddb.questions.listings import chunks, paged, whole
from mddb.terms.resolve import resolve, try_resolve
from mddb.terms.term import INSTRUCTIONS, Found
from mddb.timing import timing_model
from mddb.timing.model import Attributes

# Maps an instruction's id to the numbers of its selected alternatives. None selects all of them.
_Selection = dict[int, set[int] | None]


@dataclass(frozen=True, kw_only=True)
class InstructionRow:
    """An LLVM instruction, or one alternative of a ``define_insn``.

    ``attrs`` maps each GCC attribute to its possible values, or to None if it is a number that C
    code computes.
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
    selected = _selected(scope, term, notes)
    return paged(scope, InstructionRow, partial(_instruction_rows, scope, selected, wanted), notes)


def _known_flags(scope: Scope, flags: Sequence[str]) -> set[str]:
    """The requested flags, spelled as in the sources. An unknown flag raises QueryError."""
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
    scope: Scope, selected: Callable[[Source], _Selection], flags: set[str], source: Source
) -> Iterator[InstructionRow]:
    db, selection = scope.db, selected(source)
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
    """The union of the attribute values that are possible on two models."""
    if first is None or second is None:
        return None
    return {
        name: None if values is None or more is None else list(dict.fromkeys(values + more))
        for name, values in first.items()
        for more in [second[name]]
    }


@dataclass(frozen=True, kw_only=True)
class OperandRow:
    """An operand of a GCC insn, or a MachineInstr operand of an LLVM instruction."""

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
    selected = _selected(scope, term, notes)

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
    """An operand type.

    ``types`` lists LLVM's value types or, for a GCC constraint, the kinds of operand it accepts.
    """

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


def _selected(scope: Scope, term: str | None, notes: list[str]) -> Callable[[Source], _Selection]:
    """A function that gives the instructions that the term selects in a source.

    If ``term`` is None, every instruction is selected.
    """
    db = scope.db
    if term is None or term in ("*", "insn:*"):
        return lambda source: dict.fromkeys(db.column("listings/instruction_ids", source=source.id))
    found, remarks = resolve(scope, term, INSTRUCTIONS)
    notes += remarks
    return lambda source: _selection(db, found.get(source, {}))


def _selection(db: Reader, found: dict[CpuGroup, Found]) -> _Selection:
    """The instructions that a term matched. A class selects the instructions that can get it."""
    selection: _Selection = {}
    for cpu_group, (_, matches, _) in found.items():
        model_id = cpu_group.model.id if cpu_group.model else None
        for match in matches:
            for each in [match] if match.kind == INSTRUCTION else users(db, match.id, model_id):
                earlier = selection.get(each.id, set())
                if earlier is None or each.alternatives is None:
                    selection[each.id] = None
                else:
                    selection[each.id] = earlier.union(each.alternatives)
    return selection


@dataclass(frozen=True, kw_only=True)
class PatternRow:
    """A pattern.

    operands       for a template, the type of each named operand
    name_inferred  whether the name is a guess: it comes from an earlier TableGen class, but the
                   excerpt omits lines between that class and the pattern
    """

    source: str
    kind: str
    name: str | None
    name_inferred: bool
    pattern: str
    result: str | None
    condition: str | None
    instructions: list[str]
    operands: dict[str, str | None] | None
    where: Place


def patterns(
    scope: Scope,
    term: str | None = None,
    kind: str | None = None,
    op: str | None = None,
    type_: str | None = None,
) -> Pages[PatternRow]:
    if kind is not None and kind not in get_args(PatternKind):
        hint = " (an insn-and-split counts as an insn and a split)" if "_and_" in kind else ""
        raise QueryError(f"{kind} is no kind of pattern{hint}: {', '.join(get_args(PatternKind))}")
    notes: list[str] = []
    names = (
        dict.fromkeys(scope.sources)
        if term is None or term == "*"
        else _pattern_names(scope, term, notes)
    )

    def rows(source: Source) -> Iterator[PatternRow]:
        if source not in names:
            return
        wanted = None if names[source] is None else json.dumps(names[source])
        parameters = {"source": source.id, "kind": kind, "op": op, "type": type_, "names": wanted}
        for row in scope.db.named("listings/patterns", **parameters):
            row_kind, name, inferred, text, result, condition, selected, operands, where = row
            yield PatternRow(
                source=source.name,
                kind=row_kind,
                name=name,
                name_inferred=bool(inferred),
                pattern=text,
                result=result,
                condition=condition,
                instructions=json.loads(selected),
                operands=json.loads(operands) if row_kind == "template" else None,
                where=where,
            )

    for page in paged(scope, PatternRow, rows, notes):
        if op is not None and not page:
            known = {o for s in names for o in scope.db.column("listings/operators", source=s.id)}
            if op not in known:
                page.notes.append(f"no pattern has the operator {op}{near(op, sorted(known))}")
        yield page


def _pattern_names(scope: Scope, term: str, notes: list[str]) -> dict[Source, list[str] | None]:
    """For each source, the names of the patterns or instructions that a term selects."""
    db = scope.db
    by_source = {s: db.column("listings/pattern_names", source=s.id) for s in scope.sources}
    instructions = try_resolve(db, scope, term, INSTRUCTIONS).found
    found: dict[Source, list[str] | None] = {}
    for source, pattern_names in by_source.items():
        names = matching_names(term, pattern_names)
        if source in instructions and (is_glob(term) or term not in names):
            ids = _selection(db, instructions[source])
            selected = {insn.name for insn in load_each(db, Instruction, ids)}
            by_name = next(iter(instructions[source].values())).step in ("glob", "word")
            names = names | selected if by_name else selected
        if names:
            found[source] = sorted(names)
    if not found:
        hint = near(term, (name for pattern_names in by_source.values() for name in pattern_names))
        raise QueryError(f"'{term}' matches no pattern or instruction{hint}")
    if (matched := [name for names in found.values() for name in names or ()]) != [term]:
        notes.append(f"'{term}' matched {some(matched)}")
    return found
