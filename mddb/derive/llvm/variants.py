"""Replaces the variants in a list of writes and reads by each way that they can be resolved.

The rules are those of tblgen's PredTransitions. It opens a sequence before it looks for the
sequence's alias, and follows only an alias to a variant or a sequence.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mddb.derive.llvm.conditions import Conditions, Test
from mddb.derive.llvm.declared import CaseRow, ClassRow, Declared, Ids
from mddb.derive.llvm.leaves import Leaves, check_nesting, check_steps
from mddb.logic.diagram import FALSE, TRUE, Node

MAX_OUTCOMES = 1024


class Operand(NamedTuple):
    """The class that was listed for a def or a use, and the classes that it came to."""

    listed: int
    members: Ids


class Choice(NamedTuple):
    """``operands`` is None where a variant has no case that holds."""

    tests: tuple[Test, ...]
    operands: tuple[Operand, ...] | None


class _Path(NamedTuple):
    """A choice being made. The last of ``pending`` comes next.

    An Operand there ends the current one, and holds what the one after starts with.
    """

    region: Node
    tests: tuple[Test, ...]
    done: list[Operand]
    members: list[int]
    pending: list[int | Operand]


class Variants:
    def __init__(
        self, declared: Declared, model: int, leaves: Leaves, conditions: Conditions
    ) -> None:
        self._declared = declared
        self._model = model
        self._leaves = leaves
        self._conditions = conditions
        self._asked: dict[int, frozenset[int | None]] = {}

    def asked(self, key: int, depth: int = 0) -> frozenset[int | None]:
        """The conditions of the variants that a class reaches, with None for a default."""
        if key not in self._asked:
            check_nesting(self._declared, key, depth)
            found: set[int | None] = set()
            if row := self._opened(key):
                for case in self._declared.cases.get(row.id, ()):
                    found.update(*(self.asked(member, depth + 1) for member in case.members))
                    if row.form == "variant":
                        found.add(case.condition)
            self._asked[key] = frozenset(found)
        return self._asked[key]

    def choices(self, classes: Ids, opcode: str | None) -> list[Choice]:
        """Every possible choice, in first-match order. The last holds if no other does."""
        pending = [item for key in reversed(classes) for item in (Operand(key, ()), key)]
        paths = [_Path(TRUE, (), [], [], pending)]
        found = []
        while paths:
            path = paths.pop()
            if not path.pending:
                found.append(Choice(path.tests, None))
            elif variant := self._advance(path):
                paths += reversed(list(self._fork(path, variant, opcode)))
                if len(found) + len(paths) > MAX_OUTCOMES:
                    message = f"an instruction has more outcomes than the limit of {MAX_OUTCOMES:,}"
                    raise variant.error(message)
            else:
                found.append(Choice(path.tests, tuple(path.done)))
        return found

    def _opened(self, key: int) -> ClassRow | None:
        """The sequence or variant that takes the place of a class, if any does."""
        row = self._declared.classes[key]
        if row.form == "sequence" or (row.form == "variant" and row.model in (None, self._model)):
            return row
        if (target := self._leaves.alias(key)) is None:
            return None
        row = self._declared.classes[target]
        return None if row.form == "plain" else row

    def _advance(self, path: _Path) -> ClassRow | None:
        """Go on to the next variant, or to the end."""
        steps = len(path.members)
        while path.pending:
            item = path.pending.pop()
            if isinstance(item, Operand):
                if path.members:
                    path.done.append(Operand(item.listed, tuple(path.members)))
                path.members[:] = item.members
            elif (row := self._opened(item)) is None:
                path.members.append(item)
            elif row.form == "variant":
                return row
            else:
                members = self._declared.cases[row.id][0].members
                steps += len(members) * row.repeat
                check_steps(self._declared, row.id, steps)
                path.pending.extend(members[::-1] * row.repeat)
        return None

    def _fork(self, path: _Path, variant: ClassRow, opcode: str | None) -> Iterator[_Path]:
        diagrams = self._conditions.diagrams
        cases = self._declared.cases.get(variant.id, [])
        left = path.region
        for case in cases:
            if case.condition is not None:
                test = self._conditions.settle(case.condition, opcode)
                if (region := diagrams.both(left, test.node)) != FALSE:
                    yield _taking(path, variant, case, region, (*path.tests, test))
                    left = diagrams.without(left, test.node)
        if left == FALSE:
            return
        # The generated code tries a default last, wherever it stands, and keeps the last of two.
        if defaults := [case for case in cases if case.condition is None]:
            yield _taking(path, variant, defaults[-1], left, path.tests)
        else:
            yield _Path(left, path.tests, [], [], [])


def _taking(
    path: _Path, variant: ClassRow, case: CaseRow, region: Node, tests: tuple[Test, ...]
) -> _Path:
    selected: list[int | Operand] = [*reversed(case.members)]
    if variant.variadic:
        # Each member is an operand of its own, and all of them start with the steps so far.
        listed = next(item.listed for item in reversed(path.pending) if isinstance(item, Operand))
        between = Operand(listed, tuple(path.members))
        selected = [item for member in selected for item in (between, member)][1:]
    return _Path(region, tests, [*path.done], [*path.members], path.pending + selected)
