"""Decides which paths through a port's C output code an insn's alternative can take.

A path's *condition* is the list of tests made on that path, with their results. Each test is a
symbolic value (see `port_c.values`), and is evaluated on the facts known about the alternative.
"""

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
_INSN_GLOBALS = ("which_alternative", "current_insn_predicate")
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
    """The facts known about an operand in one alternative.

    ``kinds``: a mask of the kinds (register, memory...) that the operand can be.
    ``registers``: a mask of the hard registers that it can be in; None if unknown.
    ``codes``: the RTL codes that a ``match_operator`` can have.
    """

    mode: str | None = None
    kinds: int = operand_kinds.ANY
    registers: int | None = None
    codes: tuple[str, ...] | None = None


# The facts about an alternative. An operand number maps to a `KnownOperand`. A name in
# `_INSN_GLOBALS` maps to that variable's value. An attribute's accessor, such as ``get_attr_type``,
# maps to the attribute's possible values.
Known = Mapping[int | str, Value]


@dataclass(slots=True, eq=False)
class PathTest:
    """A C test made on a path.

    ``reads``: the keys of `Known` that the test depends on.
    ``key``: a function that takes a `Known` and returns its values for the keys in ``reads``.
    ``verdicts``: a cache from each result of ``key`` to the test's result (None if undecided).
    """

    expression: Code
    reads: tuple[int | str, ...]
    key: Callable[[Known], Value]
    verdicts: dict[Value, bool | None] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class AnyPath:
    """A disjunction: the conditions of several paths, at least one of which holds.

    ``integers``: maps an operand number to an integer, if every path requires that value.
    ``kinds``: maps an operand number to a mask of its possible kinds, if every path tests its kind.
    The other fields are as in `PathTest`.
    """

    conditions: Sequence["PathCondition"]
    reads: tuple[int | str, ...]
    integers: Mapping[int, int]
    kinds: Mapping[int, int]
    key: Callable[[Known], Value]
    verdicts: dict[Value, bool] = field(default_factory=dict)


# A conjunction. Each element is a test with its result, or a disjunction.
PathCondition = tuple[tuple[PathTest, bool] | AnyPath, ...]


def symbolic_operand(number: int) -> Code:
    return ("[]", _OPERANDS, number)


def operands_in(expression: Code) -> list[int]:
    elements = (node for node in nodes_of(expression) if node[:2] == ("[]", _OPERANDS))
    return sorted({index for _, _, index in elements if type(index) is int})


def reads_of(condition: PathCondition) -> Iterator[int | str]:
    for part in condition:
        yield from (part if isinstance(part, AnyPath) else part[0]).reads


def implied_integers(condition: PathCondition) -> dict[int, int]:
    """The integer that each operand must equal for the condition to hold, by operand number."""
    found: dict[int, int] = {}
    for part in condition:
        if isinstance(part, AnyPath):
            found |= part.integers
        elif part[1] and part[0].expression[0] == "==":
            _, subject, value = part[0].expression
            if (
                type(value) is Rtx
                and value.code == "const_int"
                and subject[:2] == ("[]", _OPERANDS)
            ):
                found[subject[2]] = value.args[0]
    return found


def implied_kinds(condition: PathCondition) -> dict[int, int]:
    """A mask of the kinds that the condition allows, for each operand whose kind it tests."""
    found: dict[int, int] = {}
    for part in condition:
        kinds = (
            part.kinds if isinstance(part, AnyPath) else _kinds_tested(part[0].expression, part[1])
        )
        for number, mask in kinds.items():
            found[number] = found.get(number, mask) & mask
    return found


def _kinds_tested(expression: Code, truth: bool) -> dict[int, int]:
    match expression:
        case ("call", name, ("[]", ("id", "operands"), int(number))):
            kind = _KIND_OF.get(name.removesuffix("_P"))
        case ("==", ("call", "GET_CODE", ("[]", ("id", "operands"), int(number))), Name() as code):
            kind = _KIND_OF.get(code.text)
        case _:
            return {}
    return {number: kind if truth else operand_kinds.ANY - kind} if kind else {}


class PathConditions:
    """Builds the conditions of paths, and decides whether an alternative can satisfy them."""

    def __init__(self, program: CProgram) -> None:
        self._program = program
        self._test = cache(_test_of)
        self._shared: dict[tuple[PathCondition, ...], AnyPath] = {}

    def condition(self, assumed: Iterable[tuple[Value, bool]]) -> PathCondition:
        """The condition of a path that assumed these (test, result) pairs.

        A test is dropped if it reads nothing about the insn, as when it only tests an option.
        """
        parts: list[tuple[PathTest, bool] | AnyPath] = []
        for expression, truth in assumed:
            if isinstance(expression, ValuesView):  # the assumptions of merged paths
                expression = self.any_of(dict.fromkeys(map(self.condition, expression)))
            test = expression if isinstance(expression, AnyPath) else self._test(expression)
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
            given = {name: facts[name] for name in _INSN_GLOBALS if name in facts}
            operands = {n: x for n, x in facts.items() if type(n) is int}
            compared = _registers_compared(test.expression, operands.values())
            given["operands"] = {n: _operand(n, x, compared) for n, x in operands.items()}
            values = {name: _values(facts[name]) for name in facts if str(name).startswith("get_")}

            def run(path: Path) -> Value:
                return _TestInterpreter(self._program, path, given, values).value(
                    test.expression, {}
                )

            test.verdicts[key] = verdict(run, _MAX_PATHS)
        return test.verdicts[key]


def _test_of(expression: Code) -> PathTest:
    names = (node[1] for node in nodes_of(expression) if node[0] in ("id", "call"))
    wanted = {name for name in names if name in _INSN_GLOBALS or name.startswith(_ATTRIBUTE)}
    reads = (*operands_in(expression), *sorted(wanted))
    return PathTest(expression, reads, _getter(reads))


def _getter(reads: Collection[int | str]) -> Callable[[Known], Value]:
    return itemgetter(*reads) if reads else lambda _: None


class _TestInterpreter(Interpreter):
    """Evaluates a path's test, given the values that an alternative's attributes can have."""

    def __init__(self, program: CProgram, path: Path, given: Variables, attributes: Known) -> None:
        super().__init__(program.quick_test, path, given)
        self._attributes = attributes

    def call(self, name: str, arguments: Sequence[Value], local: Variables) -> Value:
        if self._attributes.get(name) is not None:
            return self.path.pick(self._attributes[name])
        return super().call(name, arguments, local)


def attribute_values(name: str, value: Expr | None, alternative: int) -> frozenset[str] | None:
    """The C enumerators that an attribute can equal in an alternative; None if unknown."""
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
    """A mask of the first and last register of each contiguous range in ``mask``."""
    return mask & ~(mask >> 1 & mask << 1)


def _registers_compared(expression: Code, operands: Collection[KnownOperand]) -> int:
    """A mask of the registers that could make a ``REGNO (x) == ...`` test true; 0 for other tests.

    A test is tried on only a few of an operand's registers (see `_operand`), so these are added.
    For ``REGNO (a) == 3``, the mask has register 3. For a test of several operands, such as
    ``REGNO (a) == REGNO (b) + 1``, it has the first and last register of each range that an operand
    allows, and the registers 1 above and 1 below those.
    """
    nodes = list(nodes_of(expression))
    if expression[0] != "==" or all(node[:2] != ("call", "REGNO") for node in nodes):
        return 0
    written = (x for node in nodes if node[0] != "[]" for x in node if type(x) is int)
    numbers = {number for number in written if 0 <= number < _MAX_REGISTERS}
    if len(operands) == 1:
        return sum(1 << number for number in numbers)
    ends = reduce(or_, (_range_ends(each.registers or 0) for each in operands), 0)
    return reduce(or_, (ends << offset | ends >> offset for offset in numbers), ends)


@cache
def _operand(_number: int, facts: KnownOperand, compared: int) -> Value:
    """A `OneOf` of sample RTL values that together represent every possible operand.

    Templates mostly test register classes, so only some allowed registers are sampled: the first
    and last of each contiguous range, and those in the mask ``compared``. ``_number`` serves only
    as a cache key. It gives each operand its own `OneOf`, so operands are chosen independently.
    """
    mode, kinds, registers, codes = facts
    if codes:
        return Rtx(OneOf(codes), mode)
    mask = registers or 0
    numbers = list(bits(_range_ends(mask) | mask & compared))
    # A floating-point or vector constant cannot be a const_int or a symbolic address.
    floating = mode is not None and (mode.startswith("V") or mode.endswith("F"))
    if floating:
        kinds = kinds & ~operand_kinds.CONST_INT or kinds
    constants = ("const_double", "const_vector") if floating else CONSTANT_CODES[1:]
    options = {
        operand_kinds.REGISTER: Rtx("reg", mode, (OneOf(numbers) if numbers else None, 1)),
        operand_kinds.MEMORY: Rtx("mem", mode, (None,)),
        operand_kinds.CONST_INT: const_int(None),
        operand_kinds.OTHER_CONSTANT: Rtx(OneOf(constants), mode),
        operand_kinds.OTHER: Rtx(None, mode),
    }
    return OneOf([operand for kind, operand in options.items() if kind & kinds])
