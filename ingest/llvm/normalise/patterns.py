"""Pattern rows: selections, fragments and complex patterns."""

from collections.abc import Iterable

from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.ingest.llvm.normalise.mentions import MentionScanner
from mddb.ingest.llvm.normalise.operand_types import value_types
from mddb.ingest.llvm.normalise.selections import Selection, list_text
from mddb.records.instructions import Pattern


def read_patterns(
    records: Records, selections: Iterable[Selection], scanner: MentionScanner
) -> list[Pattern]:
    conditions: dict[str | None, str | None] = {}
    patterns = []
    for selection in selections:
        predicates = selection.record.text("Predicates")
        if predicates not in conditions:
            conditions[predicates] = " && ".join(features(selection.record)) or None
        patterns.append(_selection(selection, conditions[predicates]))
    patterns += (_fragment(record, scanner) for record in records.derived("PatFrags"))
    patterns += map(_complex, records.derived("ComplexPattern"))
    return patterns


def features(record: Record) -> tuple[str, ...]:
    """The names of its ``Predicates``; for one without a name, its C++."""
    return tuple(
        (predicate.anonymous and predicate.string("CondString")) or predicate.name
        for predicate in record.refs("Predicates") or ()
    )


def _selection(selection: Selection, condition: str | None) -> Pattern:
    record = selection.record
    own = selection.result is None
    return Pattern(
        kind="instruction" if own else "pat",
        name=record.name if own else _name(record),
        text=selection.text,
        place=record.place,
        result=selection.result,
        condition=condition,
        operators=selection.mentions.operators,
        types=selection.mentions.types,
        instructions=tuple(dict.fromkeys(selection.instructions)),
    )


def _fragment(record: Record, scanner: MentionScanner) -> Pattern:
    text = list_text(record, "Fragments") or ""
    mentions = scanner.scan(text)
    return Pattern(
        kind="fragment",
        name=_name(record),
        text=text,
        place=record.place,
        operators=mentions.operators,
        types=mentions.types,
        instructions=tuple(dict.fromkeys(mentions.instructions)),
    )


def _complex(record: Record) -> Pattern:
    """Its operators are the roots that its C++ function can match."""
    fields = ("Ty", "NumOperands", "SelectFunc", "RootNodes", "Properties")
    arguments = ", ".join(record.text(field) or "?" for field in fields)
    return Pattern(
        kind="complex",
        name=_name(record),
        text=f"ComplexPattern<{arguments}>",
        place=record.place,
        operators=tuple((root, None) for root in dict.fromkeys(record.names("RootNodes") or ())),
        types=value_types(record),
    )


def _name(record: Record) -> str | None:
    return None if record.anonymous else record.name
