"""Turns a variant's predicate into a condition, spelled as tblgen's PredicateExpander spells it.

A predicate is one ``match_test``. One that looks at the opcode is an ``ior`` that carries the same
label and text, over what is left of the predicate for each set of opcodes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.ingest.llvm.evaluate.values import MAX_NESTING
from mddb.records.basics import Expr

MAX_PREDICATE_CHARACTERS = 2**18
MAX_PARTS = 1000

# True, false, or the C++ that decides.
_Test: TypeAlias = bool | str
_UNLISTED = ""

_LINE_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*')
_CONSTANTS = {"true": True, "false": False}
# For each class of operand test: its getter, and its comparison as it is and when negated.
_COMPARISONS = {
    "CheckRegOperand": ("getReg()", "==", "!="),
    "CheckInvalidRegOperand": ("getReg()", "==", "!="),
    "CheckImmOperand": ("getImm()", "==", "!="),
    "CheckImmOperand_s": ("getImm()", "==", "!="),
    "CheckImmOperandLT": ("getImm()", "<", ">="),
    "CheckImmOperandGT": ("getImm()", ">", "<="),
}
_TRUTH_VALUES = {
    "CheckIsRegOperand": "isReg()",
    "CheckIsImmOperand": "isImm()",
    "CheckIsVRegOperand": "getReg().isVirtual()",
    "CheckRegOperandSimple": "getReg()",
    "CheckImmOperandSimple": "getImm()",
}
_PARTS = ("Pred", "Body", "CaseStmt", "DefaultCase")
_LISTS_OF_PARTS = ("Predicates", "Cases")


class Predicates:
    def __init__(self, records: Records) -> None:
        self._target = next((target.name for target in records.derived("Target")), "")
        self._conditions: dict[Record, Expr | None] = {}
        self._tests: dict[tuple[Record, str | None, bool], _Test] = {}
        self._opcodes: dict[Record, frozenset[str]] = {}
        self._heights: dict[Record, int] = {}

    def condition(self, predicate: Record) -> Expr | None:
        """None for NoSchedPred and its like, which mark a variant's default."""
        if predicate not in self._conditions:
            inner = predicate.ref("Pred")
            is_default = inner is not None and inner.is_a("MCTrue")
            self._conditions[predicate] = None if is_default else self._condition(predicate)
        return self._conditions[predicate]

    def _condition(self, predicate: Record) -> Expr:
        named = (part for part in (predicate, predicate.ref("Pred")) if part and not part.anonymous)
        label = next((part.name for part in named), None)
        opcodes = sorted(self._opcodes_in(predicate, 0))
        whole = self._test(predicate, None)
        if isinstance(whole, bool):
            return Expr("const_int", value=str(int(whole)))
        if not opcodes:
            return Expr("match_test", label, whole)
        groups: defaultdict[_Test, list[str]] = defaultdict(list)
        for opcode in opcodes:
            groups[self._test(predicate, opcode)].append(opcode)
        otherwise = self._test(predicate, _UNLISTED)
        groups.pop(otherwise, None)
        values = {test: ",".join(group) for test, group in groups.items()}
        values[otherwise] = "!" + ",".join(values.values())
        branches = (_branch(label, test, value) for test, value in values.items() if test)
        return Expr("ior", label, whole, args=tuple(branches))

    def _opcodes_in(self, record: Record, depth: int) -> frozenset[str]:
        """The opcodes that a predicate tells apart. This walk also bounds the depth of `_test`."""
        if depth + self._heights.get(record, 0) > MAX_NESTING:
            raise record.error(f"predicates are nested deeper than the limit of {MAX_NESTING}")
        if record not in self._opcodes:
            own = record.names("ValidOpcodes") or record.names("Opcodes") or ()
            inner = (self._opcodes_in(part, depth + 1) for part in _parts(record))
            self._opcodes[record] = frozenset(own).union(*inner)
            self._heights[record] = max((self._heights[p] + 1 for p in _parts(record)), default=0)
        return self._opcodes[record]

    def _test(self, record: Record, opcode: str | None, negate: bool = False) -> _Test:
        """What is left of a predicate when the opcode is known, or all of it when that is None."""
        if opcode is not None and opcode not in self._opcodes[record]:
            opcode = _UNLISTED
        key = record, opcode, negate
        if key not in self._tests:
            test = self._tests[key] = self._expand(record, opcode, negate)
            if isinstance(test, str) and len(test) > MAX_PREDICATE_CHARACTERS:
                limit = f"{MAX_PREDICATE_CHARACTERS:,}"
                raise record.error(f"this predicate is longer than the limit of {limit} characters")
        return self._tests[key]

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
            if opcode is not None:
                return (opcode != _UNLISTED) != negate
            sign = "!=" if negate else "=="
            listed = record.refs("ValidOpcodes") or ()
            return _join([f"MI->getOpcode() {sign} {_qualified(i)}" for i in listed], negate, False)
        if record.is_a("TIIPredicate"):
            result = self._returned(_only_part(record), opcode)
            if isinstance(result, bool):
                return result != negate
            return f"{'!' * negate}{self._target}InstrInfo::{record.string('FunctionName')}(*MI)"
        return _leaf(record, negate)

    def _returned(self, statement: Record, opcode: str | None) -> _Test | None:
        """What a function's body returns, or None if that depends on an unknown opcode."""
        while statement.is_a("MCOpcodeSwitchStatement"):
            if opcode is None:
                return None
            cases = statement.refs("Cases") or ()
            taken = next((case for case in cases if opcode in (case.names("Opcodes") or ())), None)
            statement = _only_part(taken or statement)
        return self._test(statement, opcode)


def _branch(label: str | None, test: _Test, opcodes: str) -> Expr:
    tests = [] if opcodes == "!" else [Expr("eq_attr", "opcode", opcodes)]
    if isinstance(test, str):
        tests.append(Expr("match_test", label, test))
    if not tests:
        return Expr("const_int", value="1")
    return tests[0] if len(tests) == 1 else Expr("and", args=tuple(tests))


def _parts(record: Record) -> Iterator[Record]:
    yield from filter(None, map(record.ref, _PARTS))
    for field in _LISTS_OF_PARTS:
        parts = record.refs(field) or ()
        if len(parts) > MAX_PARTS:
            raise record.error(f"this predicate has more parts than the limit of {MAX_PARTS:,}")
        yield from parts


def _only_part(record: Record) -> Record:
    """What a wrapper holds; of a switch, its default."""
    for part in _parts(record):
        return part
    raise record.error("this predicate is empty")


def _join(tests: Iterable[_Test], needs_all: bool, negate: bool) -> _Test:
    texts = []
    for test in tests:
        if isinstance(test, str):
            texts.append(test)
        elif test != needs_all:
            return test != negate
    if not texts:
        return needs_all != negate
    if len(texts) == 1 and not negate:
        return texts[0]
    if len(texts) > 1:
        texts = [f"({text})" if _needs_brackets(text) else text for text in texts]
    return f"{'!' * negate}({(' && ' if needs_all else ' || ').join(texts)})"


def _needs_brackets(text: str) -> bool:
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth == 0 and character in "|&?":
            return True
    return False


def _qualified(record: Record) -> str:
    namespace = record.string("Namespace")
    return f"{namespace}::{record.name}" if namespace else record.name


def _one_line(code: str | None) -> str:
    return " ".join(_LINE_COMMENT.sub(r"\1", code or "").split())


def _leaf(record: Record, negate: bool) -> _Test:
    if record.is_a("MCTrue") or record.is_a("MCFalse"):
        return record.is_a("MCTrue") != negate
    if record.is_a("SchedPredicate"):
        code = _one_line(record.string("Predicate"))
        return _join([_CONSTANTS.get(code, code)], True, negate)
    if feature := record.ref("Feature"):
        return f"{'!' * negate}hasFeature({feature.name})"
    # PredicateExpander leaves these three as they are under a CheckNot.
    if record.is_a("CheckNonPortable"):
        return f"({_one_line(record.string('CodeBlock'))})"
    if record.is_a("CheckFunctionPredicate"):
        return f"{record.string('MachineInstrFnName')}(*MI)"
    if record.is_a("CheckFunctionPredicateWithTII"):
        return f"{record.string('TIIPtrName') or 'TII'}->{record.string('MachineInstrFnName')}(*MI)"
    return _operand_test(record, negate)


def _operand_test(record: Record, negate: bool) -> str:
    sign = "!=" if negate else "=="
    if record.is_a("CheckNumOperands"):
        return f"MI->getNumOperands() {sign} {record.integer('NumOps')}"
    if record.is_a("CheckSameRegOperand"):
        first, second = (_operand(record, "getReg()", f) for f in ("FirstIndex", "SecondIndex"))
        return f"{first} {sign} {second}"
    for class_name, (getter, *signs) in _COMPARISONS.items():
        if record.is_a(class_name):
            return f"{_operand(record, getter)} {signs[negate]} {_compared_with(record)}"
    for class_name, getter in _TRUTH_VALUES.items():
        if record.is_a(class_name):
            return "!" * negate + _operand(record, getter)
    # A kind of predicate from a later LLVM is opaque, as C++ is.
    return "!" * negate + record.name


def _operand(record: Record, getter: str, index_field: str = "OpIndex") -> str:
    text = f"MI->getOperand({record.integer(index_field)}).{getter}"
    mapper = record.string("FunctionMapper")
    return f"{mapper}({text})" if mapper else text


def _compared_with(record: Record) -> str:
    if register := record.ref("Reg"):
        return _qualified(register)
    if record.is_a("CheckImmOperand_s"):
        return _one_line(record.string("ImmVal"))
    return str(record.wide_integer("ImmVal") or 0)
