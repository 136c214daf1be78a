"""Pairs up the instructions and the patterns of two sources, and compares what they declare."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mddb.catalog.entities import load_all
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.description.expr import Expr
from mddb.description.instructions import Alternative, Instruction, Operand, Pattern
from mddb.description.place import Place
from mddb.diff.changes import (
    Change,
    ChangeKind,
    Fact,
    Renames,
    Spelled,
    Value,
    as_rtl,
    class_name,
    compare_one,
    paired,
    squeezed,
    stable,
)


class Twins(NamedTuple):
    """One alternative of one instruction, in the old source and in the new."""

    old: Instruction
    new: Instruction
    before: Alternative
    after: Alternative


class _Body(NamedTuple):
    """An instruction and its pattern or assembly text, to distinguish insns of the same name."""

    insn: Instruction
    text: str


# The keys by which instructions are paired, the strictest first. `stable` removes generated numbers
# from a name, and `squeezed` removes white space. A key with ``id(it)`` matches no other key.
_INSTRUCTION_KEYS: list[Callable[[_Body], object]] = [
    lambda it: (stable(it.insn.name), it.text, squeezed(it.insn.condition).meaning),
    lambda it: (stable(it.insn.name), it.text),
    lambda it: it.insn.name if stable(it.insn.name) == it.insn.name else id(it),
    # Renamed: the same pattern or assembly, on the same types.
    lambda it: (
        it.text or id(it),
        squeezed(it.insn.condition).meaning,
        *(operand.type or operand.reg_class for operand in it.insn.operands),
    ),
]
# Alternatives are paired by constraints first, since inserting an alternative renumbers the rest.
_ALTERNATIVE_KEYS: list[Callable[[Alternative], object]] = [
    lambda it: tuple(choice.constraint.replace(" ", "") for choice in it.choices),
    lambda it: it.number,
]


def twins_of(db: Reader, old: Source, new: Source) -> list[Twins]:
    """The alternatives that both sources have."""
    return [twins for _, _, own in _paired(db, old, new)[0] for twins in own]


def changed_instructions(
    db: Reader, old: Source, new: Source, renames: Renames
) -> Iterator[Change]:
    """The changes in what instructions declare."""
    pairs, removed, added = _paired(db, old, new)
    yield from (_added_or_removed("added", insn) for insn, _ in added)
    yield from (_added_or_removed("removed", insn) for insn, _ in removed)
    both_complete = _is_complete(old) and _is_complete(new)
    for first, second, alternatives in pairs:
        facts = _fact(first, old), _fact(second, new)
        differences = compare_one("instruction", second.name, *facts, renames)
        changes = [change for change in differences if both_complete or _is_known(change)]
        for twins in alternatives:
            changes += changed_settings(twins).values()
        yield from (change._replace(subject_where=second.place) for change in changes)


@remembered
def _paired(
    db: Reader, old: Source, new: Source
) -> tuple[list[tuple[Instruction, Instruction, list[Twins]]], list[_Body], list[_Body]]:
    pairs, removed, added = paired(_bodies(db, old), _bodies(db, new), _INSTRUCTION_KEYS)
    matched = []
    for (first, _), (second, _) in pairs:
        alternatives = paired(first.alternatives, second.alternatives, _ALTERNATIVE_KEYS)[0]
        matched.append((first, second, [Twins(first, second, *each) for each in alternatives]))
    return matched, removed, added


def changed_settings(twins: Twins) -> dict[str, Change]:
    """The changes in an alternative's attribute settings, by attribute."""
    before, after = (
        {each.attribute: (each.value, each.place) for each in side.settings}
        for side in (twins.before, twins.after)
    )
    changes = {}
    for name in {**after, **before}:
        old_value, old_where = before.get(name, (None, twins.old.place))
        new_value, where = after.get(name, (None, twins.new.place))
        old, new = _setting(old_value), _setting(new_value)
        if old.meaning != new.meaning:
            values = f"attribute {name}", old.text, new.text, where, old_where
            changes[name] = Change(
                "changed", "instruction", twins.new.name, *values, alternative=twins.after.number
            )
    return changes


def _added_or_removed(change: ChangeKind, insn: Instruction) -> Change:
    at = insn.place
    return Change(change, "instruction", insn.name, None, None, None, at, None, subject_where=at)


def _is_complete(source: Source) -> bool:
    return not source.partial and source.kind != "instr-info"


def _is_known(change: Change) -> bool:
    """Whether both sides know the changed field. Excerpts and generated tables lack some facts."""
    return change.old is not None and change.new is not None and change.field != "operands"


@lru_cache(maxsize=4096)
def _setting(value: Expr | None) -> Spelled:
    return Spelled("default", None) if value is None else as_rtl(value)


@remembered
def _bodies(db: Reader, source: Source) -> list[_Body]:
    # The define_insn patterns correspond one to one with the instructions, in the same order.
    patterns = (
        each.text for each in load_all(db, Pattern, source.id) if each.kind == "define_insn"
    )
    return [
        _Body(insn, "".join((next(patterns, None) or insn.alternatives[0].asm or "").split()))
        for insn in load_all(db, Instruction, source.id)
    ]


def _fact(insn: Instruction, source: Source) -> Fact:
    classes = insn.sched_classes
    fields: dict[str, Value | Spelled] = {
        "name": Spelled(insn.name, stable(insn.name)),
        "flags": " ".join(insn.flags or ()) or None,
        "size": insn.size,
        "implicit uses": " ".join(insn.implicit_uses or ()) or None,
        "implicit defs": " ".join(insn.implicit_defs or ()) or None,
        "SchedRW": Spelled(", ".join(classes) or None, tuple(map(class_name, classes))),
        "itinerary": Spelled(insn.itinerary, class_name(insn.itinerary)),
        "operands": squeezed(stable("; ".join(map(_operand_text, insn.operands)))),
        "condition": squeezed(insn.condition),
    }
    if source.compiler == "llvm":  # `changed_patterns` compares GCC's templates.
        fields["asm"] = squeezed(insn.alternatives[0].asm)
    return Fact(insn.place, fields)


def _operand_text(operand: Operand) -> str:
    parts = [operand.role, operand.type or operand.reg_class, operand.predicate]
    if operand.constraint is not None:
        parts.append(f'"{operand.constraint}"')
    if operand.tied_to is not None:
        parts.append(f"tied to {operand.tied_to}")
    return " ".join(filter(None, [*parts, *operand.flags]))


# The kinds of pattern whose addition or removal `changed_instructions` already reports.
_OF_INSTRUCTIONS = ("define_insn", "instruction")


class _Pattern(NamedTuple):
    kind: str
    name: str | None
    parts: tuple[str, ...]
    where: Place

    @property
    def fact(self) -> Fact:
        names = "pattern", "result", "condition"
        return Fact(self.where, dict(zip(names, map(squeezed, self.parts), strict=True)))


_PATTERN_KEYS: list[Callable[[_Pattern], object]] = [
    lambda it: (it.kind, stable(it.name or ""), it.parts),
    lambda it: (it.kind, stable(it.name or ""), squeezed(it.parts[0]).meaning),
    lambda it: (it.kind, it.name) if it.name and stable(it.name) == it.name else id(it),
    lambda it: (it.parts[0], it.parts[2]) if it.kind in _OF_INSTRUCTIONS else id(it),
]


def changed_patterns(db: Reader, old: Source, new: Source) -> Iterator[Change]:
    """The changes in patterns, without those that `changed_instructions` reports."""
    pairs, removed, added = paired(_patterns(db, old), _patterns(db, new), _PATTERN_KEYS)
    sides: list[tuple[_Pattern, Fact | None, Fact | None]]
    sides = [(now, was.fact, now.fact) for was, now in pairs if was.parts != now.parts]
    sides += [(each, each.fact, None) for each in removed]
    sides += [(each, None, each.fact) for each in added]
    for pattern, before, after in sides:
        subject = pattern.name or f"unnamed {pattern.kind}"
        for change in compare_one("pattern", subject, before, after):
            is_repeat = change.change != "changed" or change.field == "condition"
            if not (is_repeat and pattern.kind in _OF_INSTRUCTIONS):
                yield change._replace(subject_where=change.where)


def _patterns(db: Reader, source: Source) -> list[_Pattern]:
    return [
        _Pattern(each.kind, each.name, tuple(stable(part or "") for part in parts), each.place)
        for each in load_all(db, Pattern, source.id)
        for parts in [(each.text, each.result, each.condition)]
    ]
