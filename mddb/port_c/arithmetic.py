"""C's arithmetic types and operators, as they are on the 64-bit hosts that build GCC.

A plain Python int represents a C ``int``, or a ``long`` if it is too large for an ``int``. A value
too large for a ``long`` has the type "mask": a set of flags of unlimited width.
Signed overflow wraps.
"""

import operator
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import Any

Number = int | float


class Unsigned(int):
    """An ``unsigned int``."""


class Long(int):
    """A ``long``, which is GCC's ``HOST_WIDE_INT``."""


class UnsignedLong(int):
    """An ``unsigned long``."""


class AnyInteger(int):
    """An integer whose type is unknown, but is at least as wide as ``int``."""


# Type names: ANY_INTEGER is the type of an `AnyInteger`, and ANY_TYPE is a wholly unknown type.
ANY_INTEGER, ANY_TYPE = "integer", "?"

# For each integer type: its width in bits, whether it is signed, and the Python class that holds
# its values after integer promotion.
_INTEGERS: dict[str, tuple[int, bool, type[int]]] = {
    "signed char": (8, True, int),
    "unsigned char": (8, False, int),
    "short": (16, True, int),
    "unsigned short": (16, False, int),
    "int": (32, True, int),
    "unsigned": (32, False, Unsigned),
    "long": (64, True, Long),
    "unsigned long": (64, False, UnsignedLong),
}
_PROMOTED = ("int", "unsigned", "long", "unsigned long")
# The usual arithmetic conversions: both operands get the type that is later in this list.
_RANKS = (*_PROMOTED, "mask", "double")
_TYPE_OF: dict[type, str] = {_INTEGERS[name][2]: name for name in _PROMOTED[1:]}
_TYPE_OF |= {AnyInteger: ANY_INTEGER, float: "double"}

# The result types of GCC's accessors that do not return ``int``.
RESULT_TYPES = {
    "INTVAL": "long",
    "UINTVAL": "unsigned long",
    "REGNO": "unsigned",
    "reg_or_subregno": "unsigned",
    "ARRAY_SIZE": "unsigned long",
}


def _quotient(left: Any, right: Any) -> Any:
    if type(left) is float:
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
BINARY: dict[str, Callable[[Any, Any], Any]] = COMPARISONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_TESTS = COMPARISONS | {"==": operator.eq}


def type_of(number: Number) -> str:
    if type(number) in _TYPE_OF:
        return _TYPE_OF[type(number)]
    return "int" if -(2**31) <= number < 2**31 else "long" if abs(number) <= 2**63 - 1 else "mask"


def common_type(left: str, right: str) -> str:
    """The type of ``left + right``, by C's usual arithmetic conversions."""
    kinds = ["int" if "char" in x or "short" in x or x == "bool" else x for x in (left, right)]
    if set(kinds) <= set(_RANKS):
        return max(kinds, key=_RANKS.index)
    return "double" if "double" in kinds else ANY_INTEGER


def converted(kind: str, number: Number) -> Number | None:
    """The number converted to the type ``kind``; None if the result is undefined or unknown."""
    if kind == "bool":
        return int(number != 0)
    if type(number) is AnyInteger and kind != ANY_INTEGER:
        found = {converted(kind, each) for each in _in_each_type(number)}
        return found.pop() if len(found) == 1 else None
    if kind == "double":
        return float(number)
    if kind in _INTEGERS:
        bits, signed, promoted = _INTEGERS[kind]
        lowest = -(1 << bits - 1) if signed else 0
        if isinstance(number, float) and not lowest - 1 < number < lowest + (1 << bits):
            return None
        return promoted((int(number) - lowest) % (1 << bits) + lowest)
    if isinstance(number, float) or kind == "float":
        return None
    if kind == "mask":
        return int(number)
    # For an unknown type or plain char, the result is known only for 0 to 127. Whether plain char
    # is signed depends on the host.
    if kind != ANY_INTEGER and not 0 <= number < 128:
        return None
    return int(number) if kind == "char" else AnyInteger(number)


def calculate(op: str, left: Number, right: Number) -> Number | None:
    """The result of a binary operator, including ``==``; None if it is undefined or unknown."""
    if type(left) is int and type(right) is int and op in _TESTS:
        return int(_TESTS[op](left, right))
    if AnyInteger in (type(left), type(right)):
        return _whichever_type(op, left, right)
    kind, other = type_of(left), type_of(right)
    if "double" in (kind, other) and op in ("%", "&", "|", "^", "<<", ">>"):
        return None
    if op in ("<<", ">>"):
        if kind == "mask" or not 0 <= right < _INTEGERS[kind][0]:
            return None
    elif kind != other:
        kind = max(kind, other, key=_RANKS.index)
        left, right = converted(kind, left), converted(kind, right)  # type: ignore[assignment]
    if op in _TESTS:
        return int(_TESTS[op](left, right))
    is_bitwise = op in ("&", "|", "^") or (op, left) == ("-", -1)  # `~x` is lowered to `-1 - x`
    if (op in ("/", "%") and right == 0) or (kind == "mask" and not is_bitwise):
        return None
    return converted(kind, BINARY[op](left, right))


@lru_cache(maxsize=4096, typed=True)
def _whichever_type(op: str, left: Number, right: Number) -> Number | None:
    """An operator's result on integers of unknown type; None unless all possible types agree."""
    results = [calculate(op, *pair) for pair in product(_in_each_type(left), _in_each_type(right))]
    if op in _TESTS or any(type(each) is float for each in results):
        return results[0] if len(set(results)) == 1 else None
    widest = results[-1]
    if widest is None or type_of(widest) == "mask":
        return widest
    agree = all(x is not None and x == converted(type_of(x), widest) for x in results)
    return AnyInteger(converted("long", widest) or 0) if agree else None


def _in_each_type(number: Number) -> list[Any]:
    if type(number) is AnyInteger:
        return [converted(kind, int(number)) for kind in _PROMOTED]
    return [number]
