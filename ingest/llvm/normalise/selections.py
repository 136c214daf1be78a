"""The patterns that select instructions: an instruction's own, and each Pat."""

from collections.abc import Iterator
from typing import NamedTuple

from mddb.ingest.llvm.evaluate.ordering import in_compiler_order
from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.ingest.llvm.normalise.mentions import (
    NESTED_INSTRUCTIONS,
    NEVER_MATCHES,
    Mentions,
    MentionScanner,
)
from mddb.ingest.llvm.normalise.trees import expand


class Selection(NamedTuple):
    """``record`` is the Instruction or the Pat; `trees.source_of` gives what it matches.

    ``instructions`` has a name as often as the result holds it, fragments expanded.
    """

    record: Record
    text: str
    mentions: Mentions
    result: str | None
    instructions: tuple[str, ...]


def read_selections(records: Records, scanner: MentionScanner) -> list[Selection]:
    """In tblgen's order, and without those that it drops for mentioning ``null_frag``."""
    found = (*_own_patterns(records, scanner), *_pats(records, scanner))
    return [selection for selection in found if not selection.mentions.effects & NEVER_MATCHES]


def list_text(record: Record, field: str) -> str | None:
    """The dags of a list as they are printed, without its brackets; None if it has none."""
    return (record.text(field) or "")[1:-1] or None


def _own_patterns(records: Records, scanner: MentionScanner) -> Iterator[Selection]:
    for record in records.derived("Instruction"):
        if text := list_text(record, "Pattern"):
            yield Selection(record, text, scanner.scan(text), None, (record.name,))


def _pats(records: Records, scanner: MentionScanner) -> Iterator[Selection]:
    for record in in_compiler_order(records.derived("Pattern")):
        text = record.text("PatternToMatch")
        result = list_text(record, "ResultInstrs")
        if text and result:
            mentions = scanner.scan(result)
            nested = mentions.effects & NESTED_INSTRUCTIONS
            selected = tuple(_expanded_result(records, record)) if nested else mentions.instructions
            yield Selection(record, text, scanner.scan(text), result, selected)


def _expanded_result(records: Records, pat: Record) -> Iterator[str]:
    for result in pat.dags("ResultInstrs") or ():
        for tree in expand(records, pat, result)[:1]:
            for node in tree.walk():
                if node.record and not node.leaf and node.record.is_a("Instruction"):
                    yield node.record.name
