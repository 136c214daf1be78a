"""Reads hits in one ``GenInstrInfo.inc``."""

from collections.abc import Iterable

from mddb.ingest.excerpt.llvm_records import LlvmRecords
from mddb.ingest.excerpt.passage import Passage
from mddb.ingest.instr_info.rows import parse_row
from mddb.ingest.instr_info.tables import Tables


def read(passages: Iterable[Passage], records: LlvmRecords) -> None:
    tables = Tables()
    taken = set(records.instructions)
    for passage in passages:
        for offset, line in passage.lines():
            if row := parse_row(line):
                # Only the file's list of opcodes has the true name of an anonymous row.
                if row.name in taken or row.name.startswith("anonymous_"):
                    continue
                taken.add(row.name)
            if tables.add(line, passage.place_at(offset)):
                passage.understand(offset)
    for row, place in sorted(tables.rows):
        records.instructions[row.name] = tables.instruction(row, place)
