"""Tells which of a target's instructions play each role."""

from collections.abc import Iterable, Iterator, Sequence

from mddb.ingest.llvm.evaluate.table import Records
from mddb.ingest.llvm.normalise.operand_types import value_types
from mddb.ingest.llvm.normalise.roles_trees import FLOAT_TYPES, INTEGER_TYPES, Action, ActionReader
from mddb.ingest.llvm.normalise.selections import Selection
from mddb.ingest.plainest import SIZED_ROLES, Candidate, cast, plainest, registers_of
from mddb.records.instructions import FLOAT_ROLES, Instruction, Operand, Role, RoleOperand, RoleUse

_PSEUDO = frozenset({"Pseudo", "UsesCustomInserter"})
_NOT_CONDITIONAL = frozenset({"Barrier", "IndirectBranch", "Call", "Return"})


def with_roles(
    records: Records, instructions: Sequence[Instruction], selections: Iterable[Selection]
) -> list[Instruction]:
    positions = {each.name: n for n, each in enumerate(instructions) if not each.generic}
    reader = ActionReader(records)
    found: list[Candidate] = []
    selected = set()
    for selection in selections:
        if len(selection.instructions) == 1 and selection.instructions[0] in positions:
            position = positions[selection.instructions[0]]
            selected.add(position)
            for action in reader.actions(selection):
                found += _candidates(records, position, instructions[position], selection, action)
    branches = _branches(instructions, selected) if selected else ()
    return cast(instructions, [*_winners(records, found), *plainest(branches)])


def _winners(records: Records, found: list[Candidate]) -> list[Candidate]:
    """The adds come first, because they show which registers and which type are the usual ones."""
    adds = plainest(
        _with_flaws(each, not _for_integers(records, each), INTEGER_TYPES.index(each.width))
        for each in found
        if each.use.role == "alu" and each.width
    )
    word = adds[0].width if adds else INTEGER_TYPES[0]
    general = registers_of(adds)
    floating = registers_of(each for each in found if each.use.role in ("fadd", "fmul"))
    others = []
    for each in found:
        role, registers = each.use.role, each.registers
        if role in FLOAT_ROLES:
            others.append(_with_flaws(each, floating.isdisjoint(registers), registers <= general))
        elif role != "alu" and each.width in (word, "i64" if role in SIZED_ROLES else word):
            usual = not general.isdisjoint(registers)
            if usual or _for_integers(records, each):
                pseudo, *lesser = each.flaws
                astray = role in ("load", "store") and not usual
                others.append(each._replace(flaws=(pseudo, astray, *lesser)))
    return adds + plainest(others)


def _with_flaws(candidate: Candidate, *flaws: int) -> Candidate:
    return candidate._replace(flaws=(*flaws, *candidate.flaws))


def _for_integers(records: Records, candidate: Candidate) -> bool:
    """A class for floating point or vectors may hold integers too, but not as its first type."""
    return all(_scalar_type(records, name) in INTEGER_TYPES for name in candidate.registers)


def _scalar_type(records: Records, holder: str) -> str | None:
    """That of a type or a register class. Of types by hardware mode, the first that is usual."""
    record = records.get(holder)
    if record is None:
        return None
    types = value_types((record.refs("RegTypes") or (record,))[0])
    return next((name for name in INTEGER_TYPES + FLOAT_TYPES if name in types), None)


def _candidates(
    records: Records, position: int, insn: Instruction, selection: Selection, action: Action
) -> Iterator[Candidate]:
    defs = [each for each in insn.operands if each.role == "def" and not _is_control(each)]
    uses = _inputs(records, insn, selection)
    accesses = action.role in ("load", "store")
    if bool(defs) == (action.role == "store") or (accesses and len(defs) > 1):
        return
    value = defs[0] if defs else _stored(uses)
    width = value and _width(records, action, value)
    role: Role = "fload" if action.role == "load" and width in FLOAT_TYPES else action.role
    if value is None or width not in (FLOAT_TYPES if role in FLOAT_ROLES else INTEGER_TYPES):
        return
    flaws: tuple[int, ...] = (_is_pseudo(insn), *action.doubts)
    if accesses:
        # A Pat that gives a plain load to another instruction is mostly there for a special case.
        borrowed = selection.result is not None
        flaws += (_addressing(len(uses) - (role == "store")), bool(insn.implicit_defs), borrowed)
    form = (width,) if role in SIZED_ROLES else (action.by_constant,)
    registers = frozenset(filter(None, [value.reg_class]))
    yield Candidate(position, 0, _use(role, defs[:1], uses), form, flaws, width, registers)


def _is_control(operand: Operand) -> bool:
    return "Predicate" in operand.flags or "OptionalDef" in operand.flags


def _is_pseudo(insn: Instruction) -> bool:
    return not _PSEUDO.isdisjoint(insn.flags or ())


def _inputs(records: Records, insn: Instruction, selection: Selection) -> list[Operand]:
    """The registers that are read, but for those that a Pat fills with a fixed register."""
    slots = [each for each in insn.operands if each.role == "use" and not _is_control(each)]
    results = selection.record.dags("ResultInstrs") if selection.result else None
    if results and len(results[0].args) == len(slots):
        given = (records.get(arg) if isinstance(arg, str) else None for arg in results[0].args)
        pairs = zip(slots, given, strict=True)
        slots = [slot for slot, record in pairs if not (record and record.is_a("Register"))]
    return [slot for slot in slots if slot.register]


def _stored(uses: list[Operand]) -> Operand | None:
    """The value is an operand of its own, not a part of the address."""
    return next((each for each in uses if "." not in (each.name or "") and each.reg_class), None)


def _width(records: Records, action: Action, value: Operand) -> str | None:
    if action.type or value.reg_class is None:
        return action.type and _scalar_type(records, action.type)
    first = _scalar_type(records, value.reg_class)
    wanted = FLOAT_TYPES if action.role in FLOAT_ROLES else INTEGER_TYPES
    if first in wanted or action.role in ("load", "store"):
        return first
    return next((name for name in value_types(records[value.reg_class]) if name in wanted), None)


def _addressing(registers: int) -> int:
    """A base alone is plainest, then a base with an index, then an absolute address."""
    return {1: 0, 0: 2}.get(registers, 1)


def _use(role: Role, defs: Iterable[Operand], uses: Iterable[Operand]) -> RoleUse:
    operands = [RoleOperand(each.number, "def") for each in defs]
    return RoleUse(role, (*operands, *(RoleOperand(each.number, "use") for each in uses)))


def _branches(instructions: Sequence[Instruction], selected: set[int]) -> Iterator[Candidate]:
    """MCInstrDesc::isConditionalBranch. Most targets lower branches to nodes of their own, or
    select them in C++, so a pattern does not tell; but one that has a pattern is preferred."""
    for position, insn in enumerate(instructions):
        flags = insn.flags or ()
        if "Branch" in flags and _NOT_CONDITIONAL.isdisjoint(flags) and not insn.generic:
            uses = [each for each in insn.operands if each.register and each.role == "use"]
            flaws = (_is_pseudo(insn), position not in selected, bool(insn.def_count))
            yield Candidate(position, 0, _use("branch", (), uses), (), flaws)
