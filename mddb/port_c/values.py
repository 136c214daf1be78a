"""The values on which the interpreter runs a port's C.

Numbers are the types in `arithmetic.py`, strings are Python strings, and arrays are lists.
A tuple is a *symbolic value*: an unknown value, written as the code that would compute it, such as
``("call", "REGNO", ...)``. `interpreter.py` describes that code.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from mddb.description.place import Place

Value = Any
Code = Any

# A placeholder character for an unknown part of a string.
GAP = "\ufffd"

# Matches names that look like enumerators. It excludes names such as TARGET_64BIT and Pmode, whose
# values depend on the compiler's options.
_ENUMERATOR = re.compile(
    r"(?!TARGET_|HAVE_|OPTION_|FLAG_|(?:\w+_)?(?:BIG|LITTLE)_ENDIAN|Pmode)"
    r"(?:(?P<mode>[A-Z]\w+mode)|[A-Z][A-Z0-9_]+)"
)
_MODE = re.compile(r"(?:V(?:(\d+)x)?(\d+))?([A-Z]+)")
_MODE_SIZES = {"QI": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16, "OI": 32, "CI": 48, "XI": 64} | {
    "HF": 2,
    "BF": 2,
    "SF": 4,
    "DF": 8,
    "TF": 16,
    "KF": 16,
    "IF": 16,
    "EI": 24,
    "PTI": 16,
    "SD": 4,
    "DD": 8,
    "TD": 16,
}


class Name:
    """An enumerator, such as ``PLUS`` or ``SImode``, that is compared by name and not by number.

    If ``declared`` is false, the name only looks like an enumerator, and may be an unknown macro.
    """

    __slots__ = ("declared", "text")

    def __init__(self, text: str, declared: bool = True) -> None:
        self.text = text
        self.declared = declared

    def __repr__(self) -> str:
        return self.text


@cache
def enumerator(text: str) -> Name:
    """The `Name` of an enumerator. There is one object for each name."""
    return enumerator(text[2:]) if text.startswith("E_") and text.endswith("mode") else Name(text)


@cache
def undeclared(name: str) -> Value:
    """The value of an undefined name: a `Name` if it looks like an enumerator, else symbolic."""
    spelled = _ENUMERATOR.fullmatch(name)
    if spelled is None:
        return ("id", name)
    return enumerator(name) if spelled["mode"] else Name(name, declared=False)


@dataclass(frozen=True, slots=True)
class Function:
    """A pointer to a function of the port."""

    name: str


@dataclass(slots=True, eq=False)
class Struct:
    """A constant struct, a nested part of such a struct, or a pointer to either.

    ``name``: the name of the C variable.
    ``fields``: maps a field's name to its initializer: the code, the line relative to ``place``,
      and the C text. The code is run lazily.
    ``table``: whether the fields can also be indexed by position.
    """

    name: str
    place: Place
    fields: Mapping[str, tuple[Code, int, str]]
    table: bool = False


class Fields(dict[str, Value]):
    """A struct variable, as a dict of the fields that have been assigned."""


@dataclass(slots=True, eq=False)
class Buffer:
    """An array of characters."""

    text: str = ""

    @property
    def buffer(self) -> "Buffer":
        return self


@dataclass(slots=True, eq=False)
class BufferEnd:
    """A pointer into a buffer, past its start. It is assumed to point to the end of the text."""

    buffer: Buffer


@dataclass(slots=True, eq=False)
class Pointer:
    """A pointer to ``holder[key]``, which is a variable, a field or an array element."""

    holder: Any
    key: Any


def nodes_of(code: Code) -> Iterator[tuple[Code, ...]]:
    """Every node of a syntax tree, which is made of nested tuples."""
    pending = [code]
    while pending:
        if type(node := pending.pop()) is tuple and node:
            yield node
            pending += node


@cache
def mode_size(mode: str | None) -> int | None:
    """A mode's size in bytes; None if the size depends on the target, as for ``XF``."""
    parts = _MODE.fullmatch(mode or "")
    if parts is None or parts[3] not in _MODE_SIZES:
        return None
    return int(parts[1] or 1) * int(parts[2] or 1) * _MODE_SIZES[parts[3]]
