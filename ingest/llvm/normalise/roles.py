"""Chooses the instructions for each role, such as ``load``, from a target's selection patterns.

Each pattern that does a role's operation gives a `RoleCandidate`. The candidates with the lowest
penalties win, so that a role means the plainest instructions of its kind.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.description.instructions import (
    FLOAT_ROLES,
    Instruction,
    Operand,
    Role,
    RoleOperand,
    RoleUse,
)
from mddb.ingest.llvm.normalise.operands import value_types
from mddb.ingest.llvm.normalise.patterns import (
    PatternNode,
    Selection,
    destination_of,
    expand,
    source_of,
)
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.plainest import SIZED_ROLES, RoleCandidate, assign_roles, plainest, registers_of

_PSEUDO = frozenset({"Pseudo", "UsesCustomInserter"})
_FLAG_ROLES: dict[tuple[str, ...], Role] = {
    ("Add",): "alu",
    ("MayLoad",): "load",
    ("MayStore",): "store",
}
_ROLE_FLAGS = frozenset({"Add", "MayLoad", "MayStore", "Branch", "Call", "Return"})
_NOT_CONDITIONAL = frozenset({"Barrier", "IndirectBranch", "Call", "Return"})
INTEGER_TYPES = ("i32", "i64", "i16", "i8")  # the likeliest word type first
FLOAT_TYPES = ("f32", "f64")

_ALL_TYPES = frozenset(INTEGER_TYPES + FLOAT_TYPES)
_TWO_RESULTS: dict[str | None, Role] = {
    "ISD::SMUL_LOHI": "mul",
    "ISD::UMUL_LOHI": "mul",
    "ISD::SDIVREM": "div",
    "ISD::UDIVREM": "div",
}
_ROLES: dict[str | None, Role] = _TWO_RESULTS | {
    "ISD::LOAD": "load",
    "ISD::STORE": "store",
    "ISD::ADD": "alu",
    "ISD::SHL": "shift",
    "ISD::MUL": "mul",
    "ISD::SDIV": "div",
    "ISD::UDIV": "div",
    "ISD::FADD": "fadd",
    "ISD::FMUL": "fmul",
    "ISD::FDIV": "fdiv",
}
_CONSTANTS = ("ISD::Constant", "ISD::TargetConstant")
_SUMS = ("ISD::ADD", "ISD::OR")
_REGISTER_LEAVES = frozenset({"RegisterClass", "RegisterOperand", "RegClassByHwMode", "ValueType"})
# The PatFrags fields that mark an extending, truncating or atomic load or store.
_SPECIAL_ACCESS = ("IsAnyExtLoad", "IsSignExtLoad", "IsZeroExtLoad", "IsTruncStore", "IsAtomic")
_TARGET_DIVREM = re.compile(r"^\w+ISD(?=::[SU]DIVREM$)")
_MAX_OPERATORS = 6
_OPERATOR = re.compile(r"\(([^\s():,]+)")


class Penalties(NamedTuple):
    """The reasons to prefer another pattern for a role, most important first.

    ``two_results``  The node has two results, as SDIVREM does.
    ``odd_address``  The address is more than a base and an offset.
    ``undeclared``   Only C++ code can tell whether the load or store extends or truncates.
    ``restricted``   A fragment has a C++ predicate.
    ``wrapped``      Both operands are ComplexPatterns.
    """

    two_results: bool = False
    odd_address: bool = False
    undeclared: bool = False
    restricted: bool = False
    wrapped: bool = False


class Action(NamedTuple):
    """The operation that a pattern performs, identified by its role.

    ``type`` is the value's type, if the pattern states it. ``by_constant`` is true for a shift by a
    constant amount.
    """

    role: Role
    type: str | None
    penalties: Penalties
    by_constant: bool = False


def with_roles(
    records: Records, instructions: Sequence[Instruction], selections: Sequence[Selection]
) -> list[Instruction]:
    positions = {each.name: n for n, each in enumerate(instructions) if not each.generic}
    reader = ActionReader(records)
    candidates: list[RoleCandidate] = []
    selected = set()
    auxiliary = {each.name for each in instructions if each.generic or _is_pseudo(each)}
    for selection in selections:
        name, *others = selection.instructions or ("",)
        if name not in positions or not auxiliary.issuperset(others):
            continue
        position = positions[name]
        if not others:
            selected.add(position)
        # Use only patterns that select one instruction. A divrem may also select pseudos, which
        # widen the dividend to a register pair.
        if not others or _is_divrem(records, selection):
            for action in reader.actions(selection):
                candidates += _candidates(
                    records, position, instructions[position], selection, action
                )
    winners = (
        _winners(records, candidates) if selections else plainest(_by_flags(records, instructions))
    )
    return assign_roles(instructions, [*winners, *plainest(_branches(instructions, selected))])


def _is_divrem(records: Records, selection: Selection) -> bool:
    operators = selection.mentions.operators
    root = records.get(operators[0][0]) if operators else None
    return root is not None and _TWO_RESULTS.get(_node_opcode(root)) == "div"


def _by_flags(records: Records, instructions: Sequence[Instruction]) -> Iterator[RoleCandidate]:
    """Candidates chosen by MCID flags, for a target that has no patterns (GlobalISel only)."""
    for position, insn in enumerate(instructions):
        flags = frozenset(insn.flags or ())
        role = _FLAG_ROLES.get(tuple(sorted(flags & _ROLE_FLAGS)))
        registers = [each for each in insn.operands if each.register and not _is_control(each)]
        defs = [each for each in registers if each.role == "def"]
        uses = [each for each in registers if each.role == "use"]
        if role is None or insn.generic or len(defs) != (0 if role == "store" else 1):
            continue
        value = defs[0] if defs else _stored(uses)
        width = _scalar_type(records, value.reg_class) if value and value.reg_class else None
        if role == "load" and width in FLOAT_TYPES:
            role = "fload"
        elif width not in INTEGER_TYPES:
            continue
        penalties = (
            _is_pseudo(insn),
            role == "alu" and len(uses) != 2,
            "UnmodeledSideEffects" in flags,
        )
        yield RoleCandidate(position, 0, _use(role, defs, uses), (), penalties, width)


def _winners(records: Records, candidates: list[RoleCandidate]) -> list[RoleCandidate]:
    """The best candidates for each role.

    Adds are chosen first, since their register classes are taken to be the general registers.
    """
    adds = plainest(
        _with_penalties(each, not _for_integers(records, each), INTEGER_TYPES.index(each.width))
        for each in candidates
        if each.use.role == "alu" and each.width
    )
    word = adds[0].width if adds else INTEGER_TYPES[0]
    general = registers_of(adds)
    floating = registers_of(each for each in candidates if each.use.role in ("fadd", "fmul"))
    others = []
    for each in candidates:
        role, registers = each.use.role, each.registers
        if role in FLOAT_ROLES:
            others.append(
                _with_penalties(each, floating.isdisjoint(registers), registers <= general)
            )
        elif role != "alu" and each.width in (word, "i64" if role in SIZED_ROLES else word):
            usual = not general.isdisjoint(registers)
            if usual or _for_integers(records, each):
                pseudo, *lesser = each.penalties
                unusual_access = role in ("load", "store") and not usual
                others.append(each._replace(penalties=(pseudo, unusual_access, *lesser)))
    return adds + plainest(others)


def _with_penalties(candidate: RoleCandidate, *penalties: int) -> RoleCandidate:
    return candidate._replace(penalties=(*penalties, *candidate.penalties))


def _for_integers(records: Records, candidate: RoleCandidate) -> bool:
    """Whether the first type of each of the candidate's register classes is an integer."""
    return all(_scalar_type(records, name) in INTEGER_TYPES for name in candidate.registers)


def _scalar_type(records: Records, holder: str) -> str | None:
    """The scalar type of a ValueType, or of a register class's first type.

    If the type varies by hardware mode, the one listed first in `INTEGER_TYPES` or `FLOAT_TYPES` is
    chosen.
    """
    record = records.get(holder)
    if record is None:
        return None
    types = value_types((record.refs("RegTypes") or (record,))[0])
    return next((name for name in INTEGER_TYPES + FLOAT_TYPES if name in types), None)


def _candidates(
    records: Records, position: int, insn: Instruction, selection: Selection, action: Action
) -> Iterator[RoleCandidate]:
    defs = [each for each in insn.operands if each.role == "def" and not _is_control(each)]
    uses = _inputs(records, insn, selection)
    accesses = action.role in ("load", "store")
    if bool(defs) == (action.role == "store") or (accesses and len(defs) > 1):
        return
    value = defs[0] if defs else _stored(uses)
    if len(selection.instructions) > 1 and uses:
        value = uses[-1]  # a divrem's width is its divisor's
    width = value and _width(records, action, value)
    role: Role = "fload" if action.role == "load" and width in FLOAT_TYPES else action.role
    if value is None or width not in (FLOAT_TYPES if role in FLOAT_ROLES else INTEGER_TYPES):
        return
    penalties: tuple[int, ...] = (_is_pseudo(insn), *action.penalties)
    if accesses:
        # Prefer an instruction's own pattern. A Pat for a load or store is usually a special case.
        from_pat = selection.result is not None
        penalties += (
            _addressing(len(uses) - 1 if role == "store" else len(uses)),
            bool(insn.implicit_defs),
            from_pat,
        )
    form = (width,) if role in SIZED_ROLES else (action.by_constant,)
    registers = frozenset(filter(None, [value.reg_class]))
    yield RoleCandidate(position, 0, _use(role, defs[:1], uses), form, penalties, width, registers)


def _is_control(operand: Operand) -> bool:
    return "Predicate" in operand.flags or "OptionalDef" in operand.flags


def _is_pseudo(insn: Instruction) -> bool:
    return not _PSEUDO.isdisjoint(insn.flags or ())


def _inputs(records: Records, insn: Instruction, selection: Selection) -> list[Operand]:
    """The register operands that are read, except any that a Pat sets to a fixed register."""
    slots = [each for each in insn.operands if each.role == "use" and not _is_control(each)]
    results = selection.record.dags("ResultInstrs") if selection.result else None
    if results and len(results[0].args) == len(slots):
        given = map(records.get, results[0].args)
        pairs = zip(slots, given, strict=True)
        slots = [slot for slot, record in pairs if not (record and record.is_a("Register"))]
    return [slot for slot in slots if slot.register]


def _stored(uses: list[Operand]) -> Operand | None:
    """The operand that a store writes to memory: a register that is not part of the address."""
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
    """The penalty for an address: 0 with one register, 1 with several, and 2 with none."""
    return {1: 0, 0: 2}.get(registers, 1)


def _use(role: Role, defs: Iterable[Operand], uses: Iterable[Operand]) -> RoleUse:
    operands = [RoleOperand(each.number, "def") for each in defs]
    return RoleUse(role, (*operands, *(RoleOperand(each.number, "use") for each in uses)))


def _branches(instructions: Sequence[Instruction], selected: set[int]) -> Iterator[RoleCandidate]:
    """Candidates for ``branch``: the instructions that pass MCInstrDesc::isConditionalBranch.

    A branch with a pattern is preferred but not required: most targets select branches in C++.
    """
    for position, insn in enumerate(instructions):
        flags = insn.flags or ()
        if "Branch" in flags and _NOT_CONDITIONAL.isdisjoint(flags) and not insn.generic:
            uses = [each for each in insn.operands if each.register and each.role == "use"]
            penalties = (_is_pseudo(insn), position not in selected, bool(insn.def_count))
            yield RoleCandidate(position, 0, _use("branch", (), uses), (), penalties)


class ActionReader:
    """Finds the `Action`s of selection patterns."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._verdicts: dict[str, bool | None] = {"set": None}

    def actions(self, selection: Selection) -> list[Action]:
        """A pattern's actions. Quick checks of its text avoid building a tree for most patterns."""
        operators, types = selection.mentions[:2]
        if len(operators) > _MAX_OPERATORS or (types and _ALL_TYPES.isdisjoint(types)):
            return []
        if not self._may_have_role(selection.text):
            return []
        found: list[Action] = []
        for root in expand(self._records, selection.record, source_of(selection.record)):
            if role := _ROLES.get(_opcode(root)):
                found += (_access if role in ("load", "store") else _arithmetic)(role, root)
        declared = self._destination_type(selection.record) if selection.result is None else None
        return [each._replace(type=each.type or declared) for each in found]

    def _destination_type(self, instruction: Record) -> str | None:
        """The type in ``(set f32:$rd, ...)``."""
        target = self._records.get(destination_of(instruction))
        return target.name if target and target.is_a("ValueType") else None

    def _may_have_role(self, text: str) -> bool:
        """Whether the outermost operator, ignoring ``set`` and casts, could have a role."""
        position = 0
        while operator := _OPERATOR.search(text, position):
            word = operator[1]
            if word not in self._verdicts:
                self._verdicts[word] = False  # A fragment may refer to itself.
                self._verdicts[word] = self._verdict(self._records.get(word))
            if (verdict := self._verdicts[word]) is not None:
                return verdict
            position = operator.end()
        return False

    def _verdict(self, operator: Record | None) -> bool | None:
        """Whether an operator could have a role. None for a scalar cast: its operand decides."""
        if operator is None:
            return False
        if operator.is_a("ValueType"):
            return False if _ALL_TYPES.isdisjoint(value_types(operator)) else None
        if not operator.is_a("PatFrags"):
            return _node_opcode(operator) in _ROLES
        bodies = (operator.text("Fragments") or "").split("), (")
        return not _is_special_access(operator) and any(
            self._may_have_role("(" + body.lstrip("[(")) for body in bodies
        )


def _opcode(node: PatternNode) -> str | None:
    return _node_opcode(node.record) if node.record else None


def _node_opcode(record: Record) -> str | None:
    """An SDNode's opcode. A target's SDIVREM or UDIVREM is returned as the ``ISD::`` opcode."""
    opcode = record.string("Opcode") if record.is_a("SDNode") else None
    return opcode and _TARGET_DIVREM.sub("ISD", opcode)


def _is_special_access(fragment: Record) -> bool:
    indexed = fragment.bit("IsUnindexed") is False
    return indexed or any(map(fragment.bit, _SPECIAL_ACCESS))


def _is_whole_access(fragment: Record) -> bool:
    return bool(fragment.bit("IsNonExtLoad")) or fragment.bit("IsTruncStore") is False


def _is_restricted(node: PatternNode) -> bool:
    return any((each.string("PredicateCode") or "").strip() for each in node.fragments)


def _is_register(node: PatternNode) -> bool:
    if not node.leaf or node.record is None:
        return node.leaf and node.value is None
    return node.record.name == "node" or not node.record.classes.isdisjoint(_REGISTER_LEAVES)


def _is_complex(node: PatternNode) -> bool:
    return node.record is not None and node.record.is_a("ComplexPattern")


def _is_constant(node: PatternNode) -> bool:
    operand = node.leaf and node.record is not None and node.record.is_a("Operand")
    return operand or _opcode(node) in _CONSTANTS


def _type(*nodes: PatternNode) -> str | None:
    """The first explicit type among the nodes: a cast, or a leaf such as ``i32:$x``."""
    for node in nodes:
        if node.type:
            return node.type
        if node.record and node.record.is_a("ValueType"):
            return node.record.name
    return None


def _access(role: Role, root: PatternNode) -> Iterator[Action]:
    if any(map(_is_special_access, root.fragments)) or not root.children:
        return
    *stored, address = root.children
    if len(stored) == (1 if role == "store" else 0) and all(map(_is_register, stored)):
        penalties = Penalties(
            odd_address=_is_odd(address),
            undeclared=not any(map(_is_whole_access, root.fragments)),
            restricted=_is_restricted(root),
        )
        yield Action(role, _type(*stored or [root]), penalties)


def _is_odd(address: PatternNode) -> bool:
    """Whether an address is more than a base and an offset."""
    if address.leaf or _is_complex(address):
        return False
    parts = address.children
    simple = len(parts) == 2 and parts[0].leaf and _is_constant(parts[1])
    return not (simple and _opcode(address) in _SUMS)


def _arithmetic(role: Role, root: PatternNode) -> Iterator[Action]:
    if len(root.children) != 2:
        return
    left, right = root.children
    by_constant = role == "shift" and _is_constant(right)
    # Accept a ComplexPattern in place of a register in two cases: as a shift amount, where it drops
    # a redundant mask, and as both float operands, where it folds in a negation.
    amount = role == "shift" and (by_constant or _is_complex(right))
    wrapped = role in ("fadd", "fmul", "fdiv") and _is_complex(left) and _is_complex(right)
    if wrapped or (_is_register(left) and (amount or _is_register(right))):
        penalties = Penalties(
            two_results=_opcode(root) in _TWO_RESULTS,
            restricted=_is_restricted(root) or _is_restricted(left),
            wrapped=wrapped,
        )
        yield Action(role, _type(root, left), penalties, by_constant)
