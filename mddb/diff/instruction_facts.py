"""Pairs up the instructions of two sources, and compares what they declare."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from mddb.diff.changes import Change, ChangeKind, Fact, Spelled, Value, compare_one, squeezed
from mddb.diff.meaning import as_rtl
from mddb.engine.catalog import Source
from mddb.engine.reader import Reader, remembered
from mddb.records.basics import Expr
from mddb.store.expressions import source_expressions

T = TypeVar("T")

_ADDED: ChangeKind = "added"
_REMOVED: ChangeKind = "removed"
_FIELDS = ("flags", "size", "implicit uses", "implicit defs", "SchedRW", "itinerary")

# GCC names an unnamed insn after its line, and tblgen numbers its anonymous records.
_UNSTABLE = re.compile(r"(?<=\.md:)\d+$|(?<=anonymous_)\d+", re.IGNORECASE)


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
    lambda insn: (_UNSTABLE.sub("", insn.name), insn.body, squeezed(insn.condition).meaning),
    lambda insn: (_UNSTABLE.sub("", insn.name), insn.body),
    lambda insn: insn.id if _UNSTABLE.search(insn.name) else insn.name,
]
# An alternative that is inserted renumbers those after it.
_ALTERNATIVE_KEYS: list[Callable[[Alternative], object]] = [
    lambda alternative: alternative.constraints,
    lambda alternative: alternative.number,
]


def twins_of(db: Reader, old: Source, new: Source) -> tuple[list[Twins], list[Change]]:
    """The alternatives that both sources have, and the changes in what is declared."""
    pairs, removed, added = _paired(_declared(db, old), _declared(db, new), _INSTRUCTION_KEYS)
    changes = [
        Change(change, "instruction", insn.name, None, None, None, insn.fact.where, None)
        for change, insns in ((_ADDED, added), (_REMOVED, removed))
        for insn in insns
    ]
    twins = []
    for first, second in pairs:
        changes += compare_one("instruction", second.name, first.fact, second.fact)
        for before, after in _paired(first.alternatives, second.alternatives, _ALTERNATIVE_KEYS)[0]:
            twins.append(Twins(first, second, before, after))
            changes += changed_settings(db, (old, new), twins[-1])
    return twins, changes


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


def _paired(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], object]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pair by each key in turn, in order among equals. Also return what is left of each side."""
    pairs: dict[int, tuple[T, T]] = {}
    left = list(old)
    for key in keys:
        if not left:
            break
        waiting = defaultdict(list)
        for item in reversed(left):
            waiting[key(item)].append(item)
        for index, item in enumerate(new):
            if index not in pairs and (equal := waiting.get(key(item))):
                pairs[index] = equal.pop(), item
        taken = {id(first) for first, _ in pairs.values()}
        left = [item for item in left if id(item) not in taken]
    added = [item for index, item in enumerate(new) if index not in pairs]
    return [pairs[index] for index in sorted(pairs)], left, added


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
            "operands": squeezed(_UNSTABLE.sub("", operands or "")),
            "condition": squeezed(condition),
        }
        body = next(patterns, None) if source.compiler == "gcc" else asm
        fact = Fact(where, fields)
        found.append(
            Declared(key, name, "".join((body or "").split()), condition, fact, alternatives[key])
        )
    return found
