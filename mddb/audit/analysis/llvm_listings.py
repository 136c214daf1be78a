"""An LLVM source's instructions, classes and overrides, loaded once for all the rules."""

import json
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from mddb.audit.finding import Related
from mddb.catalog.reader import Reader, remembered

Ids = tuple[int, ...]


class Instruction(NamedTuple):
    """``classes`` is its own SchedRW. ``flags`` is None if an excerpt does not show them."""

    id: int
    name: str
    where: str
    signature: int | None
    itinerary: int | None
    operands: int | None
    mnemonic: str | None
    classes: Ids
    flags: frozenset[str] | None
    features: str | None

    def has(self, *flags: str) -> bool:
        """Whether it has any of these."""
        return self.flags is not None and not self.flags.isdisjoint(flags)

    @property
    def related(self) -> Related:
        return Related(self.name, self.where)


class Class(NamedTuple):
    name: str
    kind: str
    where: str | None


class Override(NamedTuple):
    """An InstRW or an ItinRW."""

    id: int
    kind: str
    model: int
    where: str
    classes: Ids
    instructions: Ids
    itineraries: Ids
    regexes: tuple[str, ...]


@remembered
def instructions(db: Reader, source_id: int) -> dict[int, Instruction]:
    """In the order of their names, without the opcodes that every target has."""
    ids, flag_set = cache(_ids), cache(_flags)
    rows = db.rows("audit/llvm_instructions", source=source_id)
    return {
        row[0]: Instruction._make((*row[:7], ids(row[7]), flag_set(row[8]), row[9])) for row in rows
    }


@remembered
def classes(db: Reader, source_id: int) -> dict[int, Class]:
    return {key: Class(*rest) for key, *rest in db.rows("audit/llvm_classes", source=source_id)}


@remembered
def overrides(db: Reader, source_id: int) -> dict[int, Override]:
    """In the compiler's order, so that the first to match an instruction wins."""
    return {
        row[0]: Override._make((*row[:4], *(tuple(json.loads(part)) for part in row[4:])))
        for row in db.rows("audit/llvm_overrides", source=source_id)
    }


@remembered
def winners(db: Reader, source_id: int) -> dict[int, dict[int, Override]]:
    """For each model, the InstRW that each instruction gets, if any."""
    found: dict[int, dict[int, Override]] = {}
    for override in reversed(overrides(db, source_id).values()):
        found.setdefault(override.model, {}).update(dict.fromkeys(override.instructions, override))
    return found


def spelled(db: Reader, source_id: int, listed: Iterable[int]) -> str:
    """A list of writes and reads as TableGen has it."""
    return f"[{', '.join(classes(db, source_id)[key].name for key in listed)}]"


def _ids(text: str | None) -> Ids:
    return tuple(map(int, text.split(","))) if text else ()


def _flags(text: str | None) -> frozenset[str] | None:
    return None if text is None else frozenset(text.split(","))
