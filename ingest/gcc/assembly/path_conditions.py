"""Tells which paths through a port's printing code an alternative can take."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import itemgetter, or_
from typing import NamedTuple

from mddb.conditions import logic
from mddb.conditions.diagram import bits
from mddb.description import operand_kinds
from mddb.description.expr import Expr, is_negated, listed_values
from mddb.description.instructions import attribute_enumerator
from mddb.description.rtx import OneOf, Rtx, const_int
from mddb.ingest.gcc.c.program import CProgram
from mddb.port_c.interpreter import Interpreter, Variables
from mddb.port_c.paths import Path, verdict
from mddb.port_c.rtl_library import CONSTANT_CODES
from mddb.port_c.values import Code, Name, Value, enumerator, nodes_of

_ATTRIBUTE = "get_attr_"
_OF_THE_INSN = ("which_alternative", "current_insn_predicate")
_MAX_PATHS = 30
_MAX_REGISTERS = 1024
_OPERANDS = ("id", "operands")
_KIND_OF = {
    "REG": operand_kinds.REGISTER,
    "MEM": operand_kinds.MEMORY,
    "CONSTANT": operand_kinds.CONSTANT,
    "CONST_INT": operand_kinds.CONST_INT,
    "INT": operand_kinds.CONST_INT,  # rs6000's spelling
}


class KnownOperand(NamedTuple):
    """What is known of an operand: ``registers`` as a bit mask, and an operator's ``codes``."""

    mode: str | None = None
    kinds: int = operand_kinds.ANY
    registers: int | None = None
    codes: tuple[str, ...] | None = None


# What is known of an alternative: operands by number, then `_OF_THE_INSN` and attributes by name.
Known = Mapping[int | str, Value]


@dataclass(slots=True, eq=False)
class PathTest:
    """A C test that a path made, the keys of `Known` that it reads, and its cached results."""

    term: Code
    reads: tuple[int | str, ...]
    key: Callable[[Known], Value]
    verdicts: dict[Value, bool | None] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class AnyPath:
    """The conditions of several paths, of which one holds.

    ``integers`` and ``kinds`` are what all of the paths imply about operands.
    """

    conditions: Sequence["PathCondition"]
    reads: tuple[int | str, ...]
    integers: Mapping[int, int]
    kinds: Mapping[int, int]
    key: Callable[[Known], Value]
    verdicts: dict[Value, bool] = field(default_factory=dict)


# The tests that hold on one path through the code.
PathCondition = tuple[tuple[PathTest, bool] | AnyPath, ...]


def operand_term(number: int) -> Code:
    return ("[]", _OPERANDS, number)


def operands_in(term: Code) -> list[int]:
    elements = (node for node in nodes_of(term) if node[:2] == ("[]", _OPERANDS))
    return sorted({index for _, _, index in elements if type(index) is int})


def reads_of(condition: PathCondition) -> Iterator[int | str]:
    for part in condition:
        yield from (part if isinstance(part, AnyPath) else part[0]).reads


def implied_integers(condition: PathCondition) -> dict[int, int]:
    """The operands that every path has compared with one integer."""
    found: dict[int, int] = {}
    for part in condition:
        if isinstance(part, AnyPath):
            found |= part.integers
        elif part[1] and part[0].term[0] == "==":
            _, subject, value = part[0].term
            if (
                type(value) is Rtx
                and value.code == "const_int"
                and subject[:2] == ("[]", _OPERANDS)
            ):
                found[subject[2]] = value.args[0]
    return found


def implied_kinds(condition: PathCondition) -> dict[int, int]:
    """The kinds that operands can be, where every path has tested that."""
    found: dict[int, int] = {}
    for part in condition:
        kinds = part.kinds if isinstance(part, AnyPath) else _kinds_tested(part[0].term, part[1])
        for number, mask in kinds.items():
            found[number] = found.get(number, mask) & mask
    return found


def _kinds_tested(term: Code, truth: bool) -> dict[int, int]:
    match term:
        case ("call", name, ("[]", ("id", "operands"), int(number))):
            kind = _KIND_OF.get(name.removesuffix("_P"))
        case ("==", ("call", "GET_CODE", ("[]", ("id", "operands"), int(number))), Name() as code):
            kind = _KIND_OF.get(code.text)
        case _:
            return {}
    return {number: kind if truth else operand_kinds.ANY - kind} if kind else {}


class PathConditions:
    """Builds the condition of a path, and tells whether an alternative can meet it."""

    def __init__(self, program: CProgram) -> None:
        self._program = program
        self._test = cache(_test_of)
        self._shared: dict[tuple[PathCondition, ...], AnyPath] = {}

    def condition(self, assumed: Iterable[tuple[Value, bool]]) -> PathCondition:
        """The tests that a path made of the insn. Tests of options and globals are dropped."""
        parts: list[tuple[PathTest, bool] | AnyPath] = []
        for term, truth in assumed:
            if isinstance(term, ValuesView):  # where paths have joined
                term = self.any_of(dict.fromkeys(map(self.condition, term)))
            test = term if isinstance(term, AnyPath) else self._test(term)
            if test.reads:
                parts.append(test if isinstance(test, AnyPath) else (test, truth))
        return tuple(parts)

    def any_of(self, conditions: Iterable[PathCondition]) -> AnyPath:
        key = tuple(conditions)
        key = ((),) if () in key else key
        if key not in self._shared:
            reads = dict.fromkeys(each for condition in key for each in reads_of(condition))
            first, *others = map(implied_integers, key)
            integers = {n: v for n, v in first.items() if all(x.get(n) == v for x in others)}
            each = list(map(implied_kinds, key))
            everywhere = (n for n in each[0] if all(n in x for x in each))
            kinds = {n: reduce(or_, (x[n] for x in each)) for n in everywhere}
            self._shared[key] = AnyPath(key, tuple(reads), integers, kinds, _getter(reads))
        return self._shared[key]

    def may_hold(self, condition: PathCondition, known: Known) -> bool:
        for part in condition:
            if isinstance(part, AnyPath):
                key = part.key(known)
                if key not in part.verdicts:
                    part.verdicts[key] = any(self.may_hold(x, known) for x in part.conditions)
                if not part.verdicts[key]:
                    return False
            elif self._truth(part[0], known) is (not part[1]):
                return False
        return True

    def _truth(self, test: PathTest, known: Known) -> bool | None:
        key = test.key(known)
        if key not in test.verdicts:
            facts = {each: known[each] for each in test.reads}
            given = {name: facts[name] for name in _OF_THE_INSN if name in facts}
            operands = {n: x for n, x in facts.items() if type(n) is int}
            compared = _registers_compared(test.term, operands.values())
            given["operands"] = {n: _operand(n, x, compared) for n, x in operands.items()}
            values = {name: _values(facts[name]) for name in facts if str(name).startswith("get_")}

            def run(path: Path) -> Value:
                return _Checking(self._program, path, given, values).value(test.term, {})

            test.verdicts[key] = verdict(run, _MAX_PATHS)
        return test.verdicts[key]


def _test_of(term: Code) -> PathTest:
    names = (node[1] for node in nodes_of(term) if node[0] in ("id", "call"))
    wanted = {name for name in names if name in _OF_THE_INSN or name.startswith(_ATTRIBUTE)}
    reads = (*operands_in(term), *sorted(wanted))
    return PathTest(term, reads, _getter(reads))


def _getter(reads: Collection[int | str]) -> Callable[[Known], Value]:
    return itemgetter(*reads) if reads else lambda _: None


class _Checking(Interpreter):
    """Evaluates a path's test, given the values that an alternative's attributes can have."""

    def __init__(self, program: CProgram, path: Path, given: Variables, attributes: Known) -> None:
        super().__init__(program.quick_test, path, given)
        self._attributes = attributes

    def call(self, name: str, arguments: Sequence[Value], local: Variables) -> Value:
        if self._attributes.get(name) is not None:
            return self.path.pick(self._attributes[name])
        return super().call(name, arguments, local)


def attribute_values(name: str, value: Expr | None, alternative: int) -> frozenset[str] | None:
    """The enumerators that an attribute can have in an alternative, if they can be listed."""
    if value is not None and value.op == "const_string":
        text = value.value or ""
        return frozenset([attribute_enumerator(name, text)]) if text[:1].isalpha() else None
    if value is None or value.op not in ("cond", "if_then_else"):
        return None
    *cases, default = value.args
    possible = []
    for test, result in zip(cases[::2], cases[1::2], strict=True):
        holds = logic.truth(test, lambda each: _of_alternative(each, alternative))
        if holds:
            default = result
            break
        if holds is None:
            possible.append(result)
    found = [attribute_values(name, each, alternative) for each in (*possible, default)]
    return None if None in found else frozenset().union(*filter(None, found))


def _of_alternative(test: Expr, alternative: int) -> bool | None:
    if test.op == "eq_attr" and test.name == "alternative":
        return (str(alternative) in listed_values(test)) != is_negated(test)
    return None


def _values(names: frozenset[str] | None) -> OneOf | None:
    return OneOf([enumerator(name) for name in sorted(names)]) if names else None


def _range_ends(mask: int) -> int:
    """The first and the last register of each range in a mask."""
    return mask & ~(mask >> 1 & mask << 1)


def _registers_compared(term: Code, operands: Collection[KnownOperand]) -> int:
    """The mask of registers that can make a test of ``REGNO`` for equality true."""
    nodes = list(nodes_of(term))
    if term[0] != "==" or all(node[:2] != ("call", "REGNO") for node in nodes):
        return 0
    written = (x for node in nodes if node[0] != "[]" for x in node if type(x) is int)
    numbers = {number for number in written if 0 <= number < _MAX_REGISTERS}
    if len(operands) == 1:
        return sum(1 << number for number in numbers)
    ends = reduce(or_, (_range_ends(each.registers or 0) for each in operands), 0)
    return reduce(or_, (ends << offset | ends >> offset for offset in numbers), ends)


@cache
def _operand(_number: int, facts: KnownOperand, compared: int) -> Value:
    """The RTL values that stand for all that an operand can be.

    Templates mostly test classes of registers, so only the ends of each range are tried, and the
    registers in the mask ``compared``. Each number gets its own values, to be picked separately.
    """
    mode, kinds, registers, codes = facts
    if codes:
        return Rtx(OneOf(codes), mode)
    mask = registers or 0
    numbers = list(bits(_range_ends(mask) | mask & compared))
    # A floating or vector constant is neither an integer nor an address.
    floating = mode is not None and (mode.startswith("V") or mode.endswith("F"))
    kinds = kinds & ~(operand_kinds.CONST_INT * floating) or kinds
    constants = ("const_double", "const_vector") if floating else CONSTANT_CODES[1:]
    options = {
        operand_kinds.REGISTER: Rtx("reg", mode, (OneOf(numbers) if numbers else None, 1)),
        operand_kinds.MEMORY: Rtx("mem", mode, (None,)),
        operand_kinds.CONST_INT: const_int(None),
        operand_kinds.OTHER_CONSTANT: Rtx(OneOf(constants), mode),
        operand_kinds.OTHER: Rtx(None, mode),
    }
    return OneOf([operand for kind, operand in options.items() if kind & kinds])
