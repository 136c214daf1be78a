"""The reader of GCC's machine descriptions (``.md``), from GCC 4.2 to today's syntax.

`layout` finds the files and `loader` parses them into forms (`rtl`). `expansion` applies
constants and iterators, and `builder` turns the result into records.
"""

from mddb.ingest.gcc.fragments import parse_fragment, read_forms, read_fragment
from mddb.ingest.gcc.layout import find
from mddb.ingest.gcc.paste import is_description
from mddb.ingest.gcc.reader import read

__all__ = ["find", "is_description", "parse_fragment", "read", "read_forms", "read_fragment"]
