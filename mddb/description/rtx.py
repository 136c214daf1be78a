"""RTL, as a description writes it and as a port's C sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any


class BareWord(str):
    """An argument that is written without quotes or braces."""

    __slots__ = ()


@dataclass(slots=True, eq=False)
class OneOf:
    """A part of an insn that may be any of ``options``. Each run of C code picks just one."""

    options: Sequence[Any]


@dataclass(slots=True, eq=False)
class Rtx:
    """An RTL expression, ``(code:mode arg ...)``. An argument is an Rtx, a tuple or an atom.

    In RTL read from a file, an atom is a str or a `BareWord`. In an insn decoded from assembly,
    numbers are ints, and a ``reg`` holds its number and register count. Any part of a decoded insn
    may be a `OneOf`, or None if it is unknown.

    Copies of a pattern share their common nodes, so a node is never changed. Nodes compare by
    identity, which makes them cheap keys.
    """

    code: Any
    mode: str | None = None
    args: tuple[Any, ...] = ()
    line: int = 0

    def with_arg(self, index: int, value: object) -> Rtx:
        args = (*self.args[:index], value, *self.args[index + 1 :])
        return Rtx(self.code, self.mode, args, self.line)

    def children(self) -> Vector:
        """The direct subexpressions, including the elements of vectors."""
        found: list[Rtx] = []
        for arg in self.args:
            if type(arg) is Rtx:
                found.append(arg)
            elif type(arg) is tuple:
                found += arg
        return tuple(found)

    def parts(self) -> Iterator[Rtx]:
        """This expression and all its subexpressions, in pre-order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children())


Vector = tuple[Rtx, ...]


def map_children(node: Rtx, change: Callable[[Rtx], Rtx]) -> Rtx:
    """``node`` with ``change`` applied to each child, or ``node`` itself if none changes."""
    args = list(node.args)
    for index, arg in enumerate(args):
        if type(arg) is Rtx:
            args[index] = change(arg)
        elif type(arg) is tuple:
            args[index] = tuple(map(change, arg))
    changed = tuple(args)
    return node if changed == node.args else Rtx(node.code, node.mode, changed, node.line)


def as_one(pattern: Vector) -> Rtx:
    """A pattern as one expression: a ``parallel`` if it has several elements."""
    return pattern[0] if len(pattern) == 1 else Rtx("parallel", None, (pattern,), pattern[0].line)


@cache
def const_int(value: int | None) -> Rtx:
    """The ``const_int`` of a value. As in GCC, equal integers are one object."""
    return Rtx("const_int", "VOID", (value,))
