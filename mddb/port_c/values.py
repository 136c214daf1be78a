"""The values that a port's C works on.

Numbers and strings are Python's, and arrays are lists. A tuple is a *term*: a value that is not
known, written as the code that would compute it (see `interpreter.py`).
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

Value = Any
Code = Any

# Stands in a string for text that is not known.
GAP = "\ufffd"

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
    """An enumerator, such as ``PLUS`` or ``SImode``, whose number does not matter."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


@cache
def enumerator(text: str) -> Name:
    """One object for each name."""
    return enumerator(text[2:]) if text.startswith("E_") and text.endswith("mode") else Name(text)


@dataclass(slots=True, eq=False)
class OneOf:
    """Any of these values, but the same one throughout a run."""

    options: Sequence[Value]


@dataclass(slots=True, eq=False)
class Rtx:
    """RTL of which any part may be a `OneOf`, or None if it is not known at all.

    The arguments of a ``reg`` are its number and how many registers it spans. A vector is a list.
    """

    code: Any
    mode: str | None = None
    args: Sequence[Any] = ()

    def parts(self) -> Iterator["Rtx"]:
        """This expression and all that are known to be in it, outermost first."""
        yield self
        for arg in self.args:
            for each in arg if type(arg) is list else (arg,):
                if type(each) is Rtx:
                    yield from each.parts()


@dataclass(slots=True, eq=False)
class Buffer:
    """An array of characters."""

    text: str = ""

    @property
    def buffer(self) -> "Buffer":
        return self


@dataclass(slots=True, eq=False)
class BufferEnd:
    """A pointer past the start of a buffer. Ports only use one to append."""

    buffer: Buffer


@dataclass(slots=True, eq=False)
class Pointer:
    """To a variable or to an array's element."""

    holder: Any
    key: Any


def nodes_of(code: Code) -> Iterator[tuple[Code, ...]]:
    """Every tuple in some code."""
    pending = [code]
    while pending:
        if type(node := pending.pop()) is tuple and node:
            yield node
            pending += node


@cache
def mode_size(mode: str | None) -> int | None:
    """In bytes, where the name tells. That of ``XF`` or of a scalable vector does not."""
    parts = _MODE.fullmatch(mode or "")
    if parts is None or parts[3] not in _MODE_SIZES:
        return None
    return int(parts[1] or 1) * int(parts[2] or 1) * _MODE_SIZES[parts[3]]


@cache
def const_int(value: int | None) -> Rtx:
    """As in GCC, equal integers are one object."""
    return Rtx("const_int", "VOID", (value,))
