"""Compares the facts of an excerpt with those of the whole description that it was cut from."""

import re

from mddb.ingest.excerpt.md import UNKNOWN_GUARD
from mddb.records.basics import Place

KINDS_OF_RECORD = (
    "automata",
    "models",
    "processors",
    "units",
    "unit_rules",
    "named_reservations",
    "classes",
    "aliases",
    "timings",
    "forwardings",
    "overrides",
    "attributes",
    "instructions",
    "operand_types",
    "patterns",
)


def search(text, regex, context=0):
    """The numbered lines that ``grep -n -C context regex`` shows, each with its mark."""
    lines = text.split("\n")
    hits = {index for index, line in enumerate(lines) if re.search(regex, line)}
    shown = {near for hit in hits for near in range(hit - context, hit + context + 1)}
    return [
        (index + 1, ":" if index in hits else "-", line)
        for index, line in enumerate(lines)
        if index in shown
    ]


def as_grep(path, hits):
    return "".join(f"{path}{mark}{number}{mark}{line}\n" for number, mark, line in hits)


def as_opengrok(path, hits):
    return f"xref: {path}\n" + "".join(f"{number} {line.strip()}\n" for number, _, line in hits)


def facts(description):
    return [(kind, record) for kind in KINDS_OF_RECORD for record in getattr(description, kind)]


def disagreements(excerpt, whole):
    """The records of the excerpt that no record of the whole bears out."""
    reservations = {named.name for named in whole.named_reservations}
    return [
        record
        for kind, record in facts(excerpt)
        if not (kind == "units" and record.place is None and record.name in reservations)
        and not any(_agrees(record, other) for other in _candidates(record, getattr(whole, kind)))
    ]


def _candidates(record, records):
    if type(record).__name__ == "Pattern":
        return records if record.kind == "template" else _with(records, "kind", record.kind)
    for key in ("name", "sched_class"):
        if getattr(record, key, None):
            return _with(records, key, getattr(record, key))
    return records


def _with(records, key, value):
    return (record for record in records if getattr(record, key) == value)


def _agrees(part, whole):
    """Whether everything that a value claims is so. None, ``()`` and False claim nothing."""
    if part is None or part is False or part == () or isinstance(part, Place):
        return True
    if type(part).__name__ == "Pattern":
        return _pattern_agrees(part, whole)
    if hasattr(part, "_fields"):
        return all(_field_agrees(part, whole, field) for field in part._fields)
    if isinstance(part, tuple):
        return whole is not None and len(part) == len(whole) and all(map(_agrees, part, whole))
    return part == whole


def _field_agrees(record, other, field):
    part, whole = getattr(record, field), getattr(other, field)
    match type(record).__name__, field:
        case "Timing", "stages" if part and record.kind == "write":
            return {stage.units[0] for stage in part} == {use.unit for use in other.alternatives[0]}
        case "Timing", "stages" if part and record.kind == "reservation":
            return True
        case "Timing", "stages" if part and record.latency is None:
            starts = range(len(whole or ()))
            return any(_agrees(part, whole[start : start + len(part)]) for start in starts)
        case "Timing", "operand_cycles" | "bypasses" if part == ():
            return whole == ()
        case "Instruction", "implicit_uses" | "implicit_defs" | "flags" if part == ():
            return whole == ()
        case "Forwarding", "producers" | "consumers" if record.kind == "bypass":
            return set(part) <= set(whole)
        case "Forwarding", "guard":
            return part == whole or (part or "").startswith(UNKNOWN_GUARD)
        case ("OperandType", "possibly") | ("OperandChoice", "kinds") if None not in (part, whole):
            return whole & ~part == 0
        case "OperandType", "always" if None not in (part, whole):
            return part & ~whole == 0
        case "Alternative", "settings":
            shown = {setting[:2] for setting in part if setting.value.value != "not shown"}
            return shown <= {setting[:2] for setting in whole}
        case "Forwarding", "producers":
            return set(part) == set(whole)
        case ("Override", "instructions" | "regexes" | "itinerary_classes") | ("Unit", "models"):
            return set(part) <= set(whole)
        case "Instruction", "operands":
            numbered = {operand.number: operand for operand in whole}
            return all(
                each.number in numbered and _agrees(each, numbered[each.number]) for each in part
            )
        case ("Instruction", "alternatives") if record.operand_count is None:
            return all(_agrees(part[0], each) for each in whole)
        case "SchedClass", "cases":
            return _agrees(
                tuple(case.members for case in part), tuple(c.members for c in whole[: len(part)])
            )
        case ("SchedClass", "form" | "repeat") | ("Unit", "kind") if record.place is None:
            return True
        case "Model", "kind":
            return True
    return _agrees(part, whole)


def _pattern_agrees(part, whole):
    if part.kind != "template" and part.name not in (None, whole.name):
        return False
    operators = {name for name, _ in whole.operators}
    return {name for name, _ in part.operators} <= operators and set(part.types) <= set(whole.types)
