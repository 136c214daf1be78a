"""Pairs up the instructions of two sources, and compares what they declare."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.diff.changes import Change, ChangeKind, Fact, Spelled, Value, compare_one, squeezed
from mddb.diff.meaning import as_rtl
from mddb.diff.pairing import paired, stable
from mddb.records.basics import Expr
from mddb.store.expressions import source_expressions

_ADDED: ChangeKind = "added"
_REMOVED: ChangeKind = "removed"
_FIELDS = ("flags", "size", "implicit uses", "implicit defs", "SchedRW", "itinerary")


class Alternative(NamedTuple):
    """``settings`` maps an attribute to its expression's id and its line."""

    number: int
    signature_id: int | None
    constraints: str | None
    settings: dict[str, tuple[int, str]]


class Declared(NamedTuple):
    """``body`` tells instructions of one name apart: the pattern, or the assembly text."""

    id: int
    name: str
    body: str | None
    condition: str | None
    fact: Fact
    alternatives: list[Alternative]


class Twins(NamedTuple):
    """One alternative, on both sides."""

    old: Declared
    new: Declared
    before: Alternative
    after: Alternative


_INSTRUCTION_KEYS: list[Callable[[Declared], object]] = [
    lambda insn: (stable(insn.name), insn.body, squeezed(insn.condition).meaning),
    lambda insn: (stable(insn.name), insn.body),
    lambda insn: insn.name if stable(insn.name) == insn.name else id(insn),
]
# An alternative that is inserted renumbers those after it.
_ALTERNATIVE_KEYS: list[Callable[[Alternative], object]] = [
    lambda alternative: alternative.constraints,
    lambda alternative: alternative.number,
]


def twins_of(db: Reader, old: Source, new: Source) -> tuple[list[Twins], list[Change]]:
    """The alternatives that both sources have, and the changes in what is declared."""
    pairs, removed, added = paired(_declared(db, old), _declared(db, new), _INSTRUCTION_KEYS)
    changes = [
        Change(change, "instruction", insn.name, None, None, None, insn.fact.where, None)
        for change, insns in ((_ADDED, added), (_REMOVED, removed))
        for insn in insns
    ]
    twins = []
    alike = _is_whole(old) and _is_whole(new)
    for first, second in pairs:
        differences = compare_one("instruction", second.name, first.fact, second.fact)
        changes += (change for change in differences if alike or _is_known(change))
        for before, after in paired(first.alternatives, second.alternatives, _ALTERNATIVE_KEYS)[0]:
            twins.append(Twins(first, second, before, after))
            changes += changed_settings(db, (old, new), twins[-1])
    return twins, changes


def _is_whole(source: Source) -> bool:
    return not source.partial and source.kind != "instr-info"


def _is_known(change: Change) -> bool:
    """An excerpt or a generated table lacks some facts, and part of each operand."""
    return change.old is not None and change.new is not None and change.field != "operands"


def changed_settings(db: Reader, sources: tuple[Source, Source], twins: Twins) -> Iterator[Change]:
    for name in {**twins.after.settings, **twins.before.settings}:
        old_id, old_where = twins.before.settings.get(name, (None, twins.old.fact.where))
        new_id, where = twins.after.settings.get(name, (None, twins.new.fact.where))
        old, new = _setting(db, sources[0].id, old_id), _setting(db, sources[1].id, new_id)
        if old.meaning != new.meaning:
            values = f"attribute {name}", old.text, new.text, where, old_where
            yield Change(
                "changed", "instruction", twins.new.name, *values, None, twins.after.number
            )


@remembered
def _setting(db: Reader, source_id: int, expression_id: int | None) -> Spelled:
    if expression_id is None:
        return Spelled("default", None)
    return as_rtl(_expressions(db, source_id)[expression_id])


@remembered
def _expressions(db: Reader, source_id: int) -> dict[int, Expr]:
    return source_expressions(db.connection, source_id)


@remembered
def _declared(db: Reader, source: Source) -> list[Declared]:
    alternatives = defaultdict(list)
    for key, number, signature_id, constraints, settings in db.rows(
        "diff/alternatives", source=source.id
    ):
        listed = {name: (value, where) for name, value, where in json.loads(settings)}
        alternatives[key].append(Alternative(number, signature_id, constraints, listed))
    # Each define_insn is one pattern and one instruction, in the same order.
    patterns = iter(db.column("diff/insn_patterns", source=source.id))
    found = []
    for key, name, condition, where, asm, operands, *rest in db.rows(
        "diff/instructions", source=source.id
    ):
        fields: dict[str, Value | Spelled] = dict(zip(_FIELDS, rest, strict=True))
        fields |= {
            "operands": squeezed(stable(operands or "")),
            "condition": squeezed(condition),
        }
        if source.compiler == "llvm":
            fields["asm"] = squeezed(asm)
        body = next(patterns, None) if source.compiler == "gcc" else asm
        fact = Fact(where, fields)
        found.append(
            Declared(key, name, "".join((body or "").split()), condition, fact, alternatives[key])
        )
    return found
