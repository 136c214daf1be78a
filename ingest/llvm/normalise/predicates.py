"""Converts a scheduling predicate to a condition, with the C++ that PredicateExpander would print.

A predicate becomes a ``match_test`` whose argument is its tree; `mddb.description.mc` lists the
nodes. A predicate that tests the opcode becomes an ``ior`` instead, with the same label and C++.
Each arm of the ``ior`` is the predicate simplified for one set of opcodes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from mddb.conditions.c_tree import COMPARISONS
from mddb.description.expr import Expr
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.values import MAX_NESTING
from mddb.relations import group_by

MAX_PREDICATE_CHARACTERS = 2**18
MAX_PARTS = 1000

# A bool if the test's result is known, or else the test's tree.
_Test: TypeAlias = bool | Expr
_UNLISTED = ""  # any opcode that the predicate does not name

_LINE_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*')
_CONSTANTS = {"true": True, "1": True, "false": False, "0": False}
# For each class of operand test: the operand's kind, the comparison, and the negated comparison.
_COMPARISONS = {
    "CheckRegOperand": ("reg", "eq", "ne"),
    "CheckInvalidRegOperand": ("reg", "eq", "ne"),
    "CheckImmOperand": ("imm", "eq", "ne"),
    "CheckImmOperand_s": ("imm", "eq", "ne"),
    "CheckImmOperandLT": ("imm", "lt", "ge"),
    "CheckImmOperandGT": ("imm", "gt", "le"),
}
_TRUTH_VALUES = {
    "CheckIsRegOperand": "is_reg",
    "CheckIsImmOperand": "is_imm",
    "CheckIsVRegOperand": "is_virtual",
    "CheckRegOperandSimple": "reg",
    "CheckImmOperandSimple": "imm",
}
_PARTS = ("Pred", "Body", "CaseStmt", "DefaultCase")
_LISTS_OF_PARTS = ("Predicates", "Cases")

_JOINERS = {"and": " && ", "ior": " || "}
_GETTERS = {
    "is_reg": "isReg()",
    "is_imm": "isImm()",
    "is_virtual": "getReg().isVirtual()",
    "reg": "getReg()",
    "imm": "getImm()",
}


class _Summary(NamedTuple):
    """The opcodes that a predicate names, and its depth and length when fully expanded."""

    opcodes: frozenset[str]
    height: int
    characters: int


class PredicateReader:
    """Reads a target's scheduling predicates, each only once."""

    def __init__(self, records: Records) -> None:
        self._target = records.target.name if records.target else ""
        self.condition = cache(self._condition)
        self._expanded = cache(self._expand)
        self._summaries: dict[Record, _Summary] = {}

    def _condition(self, predicate: Record) -> Expr | None:
        """A predicate's condition. None for a default case's predicate, such as NoSchedPred."""
        inner = predicate.ref("Pred")
        return None if inner and inner.is_a("MCTrue") else self._by_opcode(predicate)

    def whole(self, predicate: Record) -> Expr:
        """The predicate as a single ``match_test`` or constant, not split by opcode."""
        self._summary(predicate, 0)
        test = self._test(predicate, None)
        return _as_tree(test) if isinstance(test, bool) else _match_test(_label(predicate), test)

    def _by_opcode(self, predicate: Record) -> Expr:
        whole = self.whole(predicate)
        opcodes = sorted(self._summaries[predicate].opcodes)
        if whole.op == "const_int" or not opcodes:
            return whole
        groups = group_by(opcodes, lambda opcode: self._test(predicate, opcode))
        otherwise = self._test(predicate, _UNLISTED)
        groups.pop(otherwise, None)
        values = {test: ",".join(group) for test, group in groups.items()}
        values[otherwise] = "!" + ",".join(values.values())
        branches = (_branch(whole.name, test, value) for test, value in values.items() if test)
        return whole._replace(op="ior", args=tuple(branches))

    def _summary(self, record: Record, depth: int) -> _Summary:
        """A predicate's `_Summary`. Raises an error if the predicate is too deep or too long."""
        summary = self._summaries.get(record)
        if depth + (summary.height if summary else 0) > MAX_NESTING:
            raise record.error(f"predicates are nested deeper than the limit of {MAX_NESTING}")
        if summary is None:
            opcodes = record.names("ValidOpcodes") or record.names("Opcodes") or ()
            parts = [self._summary(part, depth + 1) for part in _parts(record)]
            length = (
                sum(map(len, opcodes))
                if opcodes or parts
                else len(cpp(_as_tree(_leaf(record, False))))
            )
            summary = self._summaries[record] = _Summary(
                frozenset(opcodes).union(*(part.opcodes for part in parts)),
                max((part.height + 1 for part in parts), default=0),
                length + sum(part.characters for part in parts),
            )
            if summary.characters > MAX_PREDICATE_CHARACTERS:
                limit = f"{MAX_PREDICATE_CHARACTERS:,}"
                raise record.error(f"this predicate is longer than the limit of {limit} characters")
        return summary

    def _test(self, record: Record, opcode: str | None, negate: bool = False) -> _Test:
        """The predicate simplified for an opcode, or the whole predicate if ``opcode`` is None."""
        if opcode is not None and opcode not in self._summaries[record].opcodes:
            opcode = _UNLISTED
        return self._expanded(record, opcode, negate)

    def _expand(self, record: Record, opcode: str | None, negate: bool) -> _Test:
        if record.is_a("CheckNot") or record.is_a("NotSchedPred"):
            return self._test(_only_part(record), opcode, not negate)
        if record.is_a("MCSchedPredicate") or record.is_a("MCReturnStatement"):
            return self._test(_only_part(record), opcode, negate)
        if record.has("Predicates"):
            needs_all = record.is_a("CheckAll") or record.is_a("AllOfSchedPreds")
            parts = list(_parts(record))
            if len(parts) == 1:
                return self._test(parts[0], opcode, negate)
            return _join([self._test(part, opcode) for part in parts], needs_all, negate)
        if record.is_a("CheckOpcode"):
            listed = (
                opcode != _UNLISTED if opcode is not None else _opcode_in(record, "ValidOpcodes")
            )
            return _negated(listed, negate)
        if record.is_a("MCOpcodeSwitchStatement"):
            return self._switch(record, opcode)
        if record.is_a("TIIPredicate"):
            return _negated(self._call(record, opcode), negate)
        return _leaf(record, negate)

    def _call(self, function: Record, opcode: str | None) -> _Test:
        """The test that calls a TIIPredicate. Its tree holds the function's whole body."""
        body = _only_part(function)
        if isinstance(result := self._test(body, opcode), bool):
            return result
        name = f"{self._target}InstrInfo::{function.string('FunctionName')}"
        return Expr("call", name, args=(_as_tree(self._test(body, None)),))

    def _switch(self, statement: Record, opcode: str | None) -> _Test:
        cases = statement.refs("Cases") or ()
        if opcode is not None:
            taken = next((case for case in cases if opcode in (case.names("Opcodes") or ())), None)
            return self._test(_only_part(taken or statement), opcode)
        parts: list[_Test] = []
        for case in cases:
            parts += _opcode_in(case, "Opcodes"), self._test(_only_part(case), None)
        parts.append(self._test(_only_part(statement), None))
        return Expr("cond", args=tuple(map(_as_tree, parts)))


def _label(predicate: Record) -> str | None:
    named = (part for part in (predicate, predicate.ref("Pred")) if part and not part.anonymous)
    return next((part.name for part in named), None)


def _match_test(label: str | None, tree: Expr) -> Expr:
    return Expr("match_test", label, cpp(tree), args=(tree,))


def _as_tree(test: _Test) -> Expr:
    return Expr("const_int", value=str(int(test))) if isinstance(test, bool) else test


def _branch(label: str | None, test: _Test, opcodes: str) -> Expr:
    tests = [] if opcodes == "!" else [Expr("eq_attr", "opcode", opcodes)]
    if isinstance(test, Expr):
        tests.append(_match_test(label, test))
    return _as_tree(_join(tests, True, False))


def _parts(record: Record) -> Iterator[Record]:
    yield from filter(None, map(record.ref, _PARTS))
    for field in _LISTS_OF_PARTS:
        parts = record.refs(field) or ()
        if len(parts) > MAX_PARTS:
            raise record.error(f"this predicate has more parts than the limit of {MAX_PARTS:,}")
        yield from parts


def _only_part(record: Record) -> Record:
    """The predicate inside a wrapper such as CheckNot, or the default of a switch."""
    for part in _parts(record):
        return part
    raise record.error("this predicate is empty")


def _negated(test: _Test, negate: bool) -> _Test:
    if isinstance(test, bool):
        return test != negate
    return Expr("not", args=(test,)) if negate else test


def _join(tests: Iterable[_Test], needs_all: bool, negate: bool) -> _Test:
    trees = []
    for test in tests:
        if isinstance(test, Expr):
            trees.append(test)
        elif test != needs_all:
            return test != negate
    if not trees:
        return needs_all != negate
    if len(trees) == 1 and not negate:
        return trees[0]
    return _negated(Expr("and" if needs_all else "ior", args=tuple(trees)), negate)


def _opcode_in(record: Record, field: str) -> _Test:
    opcodes = ",".join(map(_qualified, record.refs(field) or ()))
    return Expr("match_opcode", value=opcodes) if opcodes else False


def _qualified(record: Record) -> str:
    namespace = record.string("Namespace")
    return f"{namespace}::{record.name}" if namespace else record.name


def _one_line(code: str | None) -> str:
    return " ".join(_LINE_COMMENT.sub(r"\1", code or "").split())


def _code(text: str) -> Expr:
    return Expr("symbol_ref", value=text)


def _leaf(record: Record, negate: bool) -> _Test:
    if record.is_a("MCTrue") or record.is_a("MCFalse"):
        return record.is_a("MCTrue") != negate
    if record.is_a("SchedPredicate"):
        code = _one_line(record.string("Predicate"))
        return _join([_CONSTANTS.get(code, _code(code))], True, negate)
    if feature := record.ref("Feature"):
        return _negated(Expr("feature", feature.string("Name") or feature.name), negate)
    # PredicateExpander ignores an enclosing CheckNot for these three classes, so mddb does too.
    if record.is_a("CheckNonPortable"):
        return _code(f"({_one_line(record.string('CodeBlock'))})")
    if record.is_a("CheckFunctionPredicate"):
        return _code(f"{record.string('MachineInstrFnName')}(*MI)")
    if record.is_a("CheckFunctionPredicateWithTII"):
        pointer = record.string("TIIPtrName") or "TII"
        return _code(f"{pointer}->{record.string('MachineInstrFnName')}(*MI)")
    return _operand_test(record, negate)


def _operand_test(record: Record, negate: bool) -> _Test:
    equality = "ne" if negate else "eq"
    if record.is_a("CheckNumOperands"):
        count = Expr("const_int", value=str(record.integer("NumOps")))
        return Expr(equality, args=(Expr("operand_count"), count))
    if record.is_a("CheckSameRegOperand"):
        both = (_operand(record, "reg", field) for field in ("FirstIndex", "SecondIndex"))
        return Expr(equality, args=tuple(both))
    for class_name, (read, *comparisons) in _COMPARISONS.items():
        if record.is_a(class_name):
            return Expr(comparisons[negate], args=(_operand(record, read), _compared_with(record)))
    for class_name, read in _TRUTH_VALUES.items():
        if record.is_a(class_name):
            return _negated(_operand(record, read), negate)
    # An unknown class of predicate, from a later LLVM, is treated as opaque C++.
    return _negated(_code(record.name), negate)


def _operand(record: Record, read: str, index_field: str = "OpIndex") -> Expr:
    return Expr(read, record.string("FunctionMapper") or None, str(record.integer(index_field)))


def _compared_with(record: Record) -> Expr:
    if register := record.ref("Reg"):
        return Expr("register", value=_qualified(register))
    if record.is_a("CheckImmOperand_s"):
        return _code(_one_line(record.string("ImmVal")))
    return Expr("const_int", value=str(record.wide_integer("ImmVal") or 0))


def cpp(tree: Expr) -> str:
    if tree.op in COMPARISONS:
        return f" {COMPARISONS[tree.op]} ".join(map(cpp, tree.args))
    if tree.op in _JOINERS:
        return _joined_cpp([*map(cpp, tree.args)], tree.op)
    if tree.op in _GETTERS:
        text = f"MI->getOperand({tree.value}).{_GETTERS[tree.op]}"
        return f"{tree.name}({text})" if tree.name else text
    match tree.op:
        case "not":
            return _negated_cpp(tree.args[0])
        case "match_opcode":
            return _joined_cpp(_opcode_tests(tree, "=="), "ior")
        case "operand_count":
            return "MI->getNumOperands()"
        case "call":
            return f"{tree.name}(*MI)"
        case "feature":
            return f"hasFeature({tree.name})"
    return tree.value or ""


def _negated_cpp(tree: Expr) -> str:
    if tree.op == "match_opcode":
        return _joined_cpp(_opcode_tests(tree, "!="), "and")
    needs_brackets = tree.op in _JOINERS and len(tree.args) == 1
    return f"!({cpp(tree)})" if needs_brackets else f"!{cpp(tree)}"


def _opcode_tests(tree: Expr, sign: str) -> list[str]:
    return [f"MI->getOpcode() {sign} {opcode}" for opcode in (tree.value or "").split(",")]


def _joined_cpp(texts: Sequence[str], op: str) -> str:
    if len(texts) == 1:
        return texts[0]
    operands = (f"({text})" if _needs_parentheses(text) else text for text in texts)
    return f"({_JOINERS[op].join(operands)})"


def _needs_parentheses(text: str) -> bool:
    """Whether C++ text has a ``|``, ``&`` or ``?`` outside all parentheses."""
    depth = 0
    for character in text:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        elif depth == 0 and character in "|&?":
            return True
    return False
