"""The order in which tblgen's scheduling back ends visit records."""

import re
from collections.abc import Iterable

from mddb.ingest.llvm.evaluate.table import Record

_DIGITS = re.compile(r"[0-9]+")


def in_compiler_order(records: Iterable[Record]) -> list[Record]:
    """Sort as LessRecord does: by name, where the longer of two runs of digits is the larger."""
    return sorted(records, key=lambda record: _DIGITS.sub(_with_length, record.name))


def _with_length(digits: re.Match[str]) -> str:
    # The leading zero keeps a digit's place among the other characters.
    return f"0{chr(len(digits[0]) % 0x110000)}{digits[0]}"
