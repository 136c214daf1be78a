"""Selection patterns as trees, with casts folded in and fragments expanded.

This is the shape that TreePattern::ParseTreePattern and InlinePatternFragments give them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.ingest.llvm.evaluate.values import Dag, Value

MAX_DEPTH = 200
MAX_NODES = 200_000


class Node(NamedTuple):
    """An operator with its operands, or a leaf.

    ``record`` is None for a constant, which has a ``value``, and for ``?``. ``type`` is that of
    the cast round the node. ``fragments`` are those that the node is the root of, outermost
    first: their predicates are what tells a plain load from an extending one.
    """

    record: Record | None
    children: tuple[Node, ...] = ()
    leaf: bool = False
    name: str | None = None
    type: str | None = None
    value: int | None = None
    fragments: tuple[Record, ...] = ()

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)


def source_of(record: Record) -> Value:
    """What an Instruction's own pattern or a Pat matches: the first tree, without its ``set``."""
    if not record.is_a("Instruction"):
        return record.dag("PatternToMatch")
    trees = record.dags("Pattern")
    if not trees:
        return None
    return trees[0].args[-1] if trees[0].operator == "set" and trees[0].args else trees[0]


def destination_of(instruction: Record) -> Value:
    """The first operand that an Instruction's own pattern sets, if it sets any."""
    trees = instruction.dags("Pattern")
    return trees[0].args[0] if trees and trees[0].operator == "set" and trees[0].args else None


def expand(records: Records, owner: Record, pattern: Value) -> list[Node]:
    """Each tree that a pattern of ``owner`` stands for; a PatFrags has several alternatives."""
    return [node for node, _ in _Expansion(records, owner).trees(pattern, None, {}, 0)]


# Arguments are shared between trees, so each tree carries the size that it has when walked.
_Sized = tuple[Node, int]


class _Expansion:
    def __init__(self, records: Records, owner: Record) -> None:
        self._records = records
        self._owner = owner
        self._work = 0

    def trees(
        self, value: Value, name: str | None, bound: Mapping[str | None, list[_Sized]], depth: int
    ) -> list[_Sized]:
        if depth > MAX_DEPTH:
            raise self._owner.error(f"its fragments nest deeper than the limit of {MAX_DEPTH}")
        self._spend(1)
        if isinstance(value, str) and self._takes_operands(value):
            value = Dag(value, (), ())
        if not isinstance(value, Dag):
            if name and name in bound and value in ("node", None):
                return bound[name]
            return [(self._leaf(value, name), 1)]
        operands = []
        for arg, arg_name in zip(value.args, value.names, strict=True):
            operands.append(self.trees(arg, arg_name, bound, depth + 1))
        trees = self._apply(value.operator, operands, depth)
        name = value.label or name
        return [(node._replace(name=name), size) for node, size in trees] if name else trees

    def _apply(self, operator: str, operands: list[list[_Sized]], depth: int) -> list[_Sized]:
        if operator.startswith("[") or self._records[operator].is_a("ValueType"):
            if len(operands) != 1:
                raise self._owner.error(f"the cast to {operator} takes one operand")
            self._spend(len(operands[0]))
            return [(node._replace(type=operator), size) for node, size in operands[0]]
        record = self._records[operator]
        if record.is_a("PatFrags"):
            return self._inline(record, operands, depth)
        self._spend(prod(map(len, operands)))
        trees = []
        for choice in product(*operands):
            size = 1 + sum(size for _, size in choice)
            self._spend(size)
            trees.append((Node(record, tuple(node for node, _ in choice)), size))
        return trees

    def _inline(self, fragment: Record, operands: list[list[_Sized]], depth: int) -> list[_Sized]:
        formals = fragment.dag("Operands")
        names = formals.names if formals else ()
        if len(names) != len(operands):
            raise self._owner.error(f"the fragment {fragment.name} takes {len(names)} operands")
        bound = dict(zip(names, operands, strict=True))
        trees = []
        for body in fragment.dags("Fragments") or ():
            for node, size in self.trees(body, None, bound, depth + 1):
                self._spend(1)
                trees.append((node._replace(fragments=(fragment, *node.fragments)), size))
        return trees

    def _takes_operands(self, name: str) -> bool:
        record = self._records[name]
        return record.is_a("SDNode") or record.is_a("PatFrags")

    def _leaf(self, value: Value, name: str | None) -> Node:
        record = self._records[value] if isinstance(value, str) else None
        return Node(record, leaf=True, name=name, value=value if isinstance(value, int) else None)

    def _spend(self, nodes: int) -> None:
        self._work += nodes
        if self._work > MAX_NODES:
            raise self._owner.error(f"its pattern expands past the limit of {MAX_NODES} nodes")
