"""Follows a write's or read's aliases and sequences to the numbers that it has on one model."""

from collections.abc import Mapping
from typing import TypeVar

from mddb.timing.llvm.derive.declared import AdvanceRow, Declared, WriteRow

MAX_NESTING = 100
MAX_STEPS = 1000

Row = TypeVar("Row", WriteRow, AdvanceRow)


def check_nesting(declared: Declared, key: int, depth: int) -> None:
    if depth > MAX_NESTING:
        message = f"it contains itself, or is nested deeper than the limit of {MAX_NESTING}"
        raise declared.classes[key].error(message)


def check_steps(declared: Declared, key: int, steps: int) -> None:
    if steps > MAX_STEPS:
        raise declared.classes[key].error(f"it has more steps than the limit of {MAX_STEPS:,}")


class Leaves:
    def __init__(self, declared: Declared, model: int) -> None:
        self._declared = declared
        self._model = model
        self._steps: dict[int, tuple[WriteRow, ...] | None] = {}
        self._advances: dict[int, AdvanceRow | None] = {}

    def alias(self, key: int) -> int | None:
        for alias in self._declared.aliases.get(key, ()):
            if alias.model in (None, self._model):
                return alias.target
        return None

    def steps(self, write: int, depth: int = 0) -> tuple[WriteRow, ...] | None:
        """The timings of a write's leaves, as in expandRWSeqForProc. None if any is missing."""
        if write not in self._steps:
            check_nesting(self._declared, write, depth)
            self._steps[write] = self._find_steps(write, depth)
        return self._steps[write]

    def advance(self, read: int) -> AdvanceRow | None:
        if read not in self._advances:
            self._advances[read] = self._definition(read, self._declared.advances)
        return self._advances[read]

    def _find_steps(self, write: int, depth: int) -> tuple[WriteRow, ...] | None:
        if (target := self.alias(write)) is not None:
            return self.steps(target, depth + 1)
        row = self._declared.classes[write]
        if row.form != "sequence":
            timing = self._definition(write, self._declared.writes)
            return timing and (timing,)
        once: list[WriteRow] = []
        for member in self._declared.cases[write][0].members if row.repeat > 0 else ():
            if (steps := self.steps(member, depth + 1)) is None:
                return None
            once += steps
            check_steps(self._declared, write, len(once) * row.repeat)
        return tuple(once) * row.repeat

    def _definition(self, key: int, rows: Mapping[tuple[int, int | None], Row]) -> Row | None:
        """SubtargetEmitter's FindWriteResources and FindReadAdvance.

        A SchedWriteRes or SchedReadAdvance has its own numbers on every model. Here an alias
        holds by the model of its target, not by its own.
        """
        classes = self._declared.classes
        if own := rows.get((key, classes[key].model)):
            return own
        for target, alias_model in self._declared.aliases.get(key, ()):
            model = classes[target].model
            if model in (None, self._model) and (own := rows.get((target, model))):
                return own
            if alias_model in (None, self._model) and (found := rows.get((target, self._model))):
                return found
        return rows.get((key, self._model))
