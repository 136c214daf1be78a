"""The rows that a GCC port's decoder reads, other than its templates."""

import json

from mddb.records.templates import PortCode
from mddb.schema import templates as tables
from mddb.store.flatten_batch import SOURCE_ID, Batch


def add_port_code(batch: Batch, code: PortCode) -> None:
    batch.rows[tables.instruction_pattern] = [
        (instruction + 1, pattern + 1) for instruction, pattern in code.patterns
    ]
    batch.rows[tables.register_name] = [
        (SOURCE_ID, position, *each) for position, each in enumerate(code.registers)
    ]
    batch.rows[tables.constraint_registers] = [
        (SOURCE_ID, text, hex(mask)) for text, mask in code.allowed.items()
    ]
    encode = json.JSONEncoder(separators=(",", ":")).encode
    batch.rows[tables.c_code] = [
        (SOURCE_ID, name, encode(definition)) for name, definition in code.definitions.items()
    ]
