"""What a selection pattern does, if it is one of the plain things that a role can be."""

from collections.abc import Iterator
from typing import NamedTuple

from mddb.ingest.llvm.operand_types import value_types
from mddb.ingest.llvm.selections import Selection
from mddb.ingest.llvm.table import Record, Records
from mddb.ingest.llvm.trees import Node, expand, source_of
from mddb.records.instructions import Role

INTEGER_TYPES = ("i32", "i64", "i16", "i8")  # in the order in which they are tried as the word
FLOAT_TYPES = ("f32", "f64")

_ROLES: dict[str | None, Role] = {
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
# The fields of PatFrags by which a load or store is not a plain one.
_SPECIAL_ACCESS = ("IsAnyExtLoad", "IsSignExtLoad", "IsZeroExtLoad", "IsTruncStore", "IsAtomic")
_MAX_OPERATORS = 4


class Action(NamedTuple):
    """``types`` are those that the pattern gives its value, if it does. ``restricted`` says that
    C++ code must agree, and ``odd_address`` that the address is not just a base and an offset."""

    role: Role
    types: tuple[str, ...]
    restricted: bool
    odd_address: bool = False
    by_constant: bool = False


class ActionReader:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._promising: dict[str, bool] = {}

    def actions(self, selection: Selection) -> Iterator[Action]:
        """Few patterns are worth parsing, which their words show."""
        operators = selection.mentions.operators
        if len(operators) > _MAX_OPERATORS or not self._may_be_plain(selection.text):
            return
        for root in expand(self._records, selection.record, source_of(selection.record)):
            role = _ROLES.get(_opcode(root))
            if role in ("load", "store"):
                yield from _access(role, root)
            elif role:
                yield from _arithmetic(role, root)

    def _may_be_plain(self, text: str) -> bool:
        """Whether the outermost operator, past any ``set`` and casts, can be that of a role."""
        for piece in text.split("(", 5)[1:5]:
            word = piece.partition(" ")[0].partition(":")[0].rstrip("),]")
            if word not in self._promising:
                record = self._records.get(word)
                if record is None or word == "set" or record.is_a("ValueType"):
                    if record and word != "set" and not _is_scalar(record):
                        return False
                    continue
                self._promising[word] = False  # A fragment may refer to itself.
                self._promising[word] = self._leads_to_role(record)
            return self._promising[word]
        return False

    def _leads_to_role(self, operator: Record) -> bool:
        if not operator.is_a("PatFrags"):
            return operator.is_a("SDNode") and operator.string("Opcode") in _ROLES
        if _is_special_access(operator):
            return False
        bodies = (operator.text("Fragments") or "").split("), (")
        return any(self._may_be_plain(f"({body.lstrip('[(')}") for body in bodies)


def _is_scalar(value_type: Record) -> bool:
    return any(name in INTEGER_TYPES + FLOAT_TYPES for name in value_types(value_type))


def _opcode(node: Node) -> str | None:
    return node.record.string("Opcode") if node.record and node.record.is_a("SDNode") else None


def _is_special_access(fragment: Record) -> bool:
    indexed = fragment.bit("IsUnindexed") is False
    return indexed or any(map(fragment.bit, _SPECIAL_ACCESS))


def _is_restricted(node: Node) -> bool:
    return any((each.string("PredicateCode") or "").strip() for each in node.fragments)


def _is_register(node: Node) -> bool:
    kinds = ("RegisterClass", "RegisterOperand", "RegClassByHwMode", "ValueType")
    return (
        node.leaf
        and (node.record is None or any(map(node.record.is_a, kinds)))
        and node.value is None
    )


def _is_constant(node: Node) -> bool:
    operand = node.leaf and node.record is not None and node.record.is_a("Operand")
    return operand or _opcode(node) in _CONSTANTS


def _types(*nodes: Node) -> tuple[str, ...]:
    """The first type that is spelled out, as a cast or in place of a register class."""
    for node in nodes:
        if node.type:
            return (node.type,)
        if node.record and node.record.is_a("ValueType"):
            return (node.record.name,)
    return ()


def _access(role: Role, root: Node) -> Iterator[Action]:
    if any(map(_is_special_access, root.fragments)) or not root.children:
        return
    *stored, address = root.children
    if len(stored) == (role == "store") and all(map(_is_register, stored)):
        yield Action(role, _types(*stored or [root]), _is_restricted(root), _is_odd(address))


def _is_odd(address: Node) -> bool:
    if address.leaf or (address.record and address.record.is_a("ComplexPattern")):
        return False
    parts = address.children
    simple = len(parts) == 2 and parts[0].leaf and _is_constant(parts[1])
    return not (simple and _opcode(address) in _SUMS)


def _arithmetic(role: Role, root: Node) -> Iterator[Action]:
    if len(root.children) != 2:
        return
    left, right = root.children
    by_constant = role == "shift" and _is_constant(right)
    # A target may match a shift's amount in C++, to skip a needless mask.
    masked = role == "shift" and right.record is not None and right.record.is_a("ComplexPattern")
    if _is_register(left) and (_is_register(right) or by_constant or masked):
        restricted = _is_restricted(root) or _is_restricted(left)
        yield Action(role, _types(root, left), restricted, by_constant=by_constant)
