"""The reader of GCC's machine descriptions (``.md``), from GCC 4.2 to today's syntax.

`layout` finds the files and `loader` parses them into forms (`rtl`). `expansion` applies
constants and iterators, and `builder` turns the result into records.
"""

from mddb.ingest.gcc.layout import find
from mddb.ingest.gcc.reader import read, read_forms

__all__ = ["find", "read", "read_forms"]
