"""The reader of GCC's machine descriptions (``.md``), from GCC 4.2 to today's syntax.

`layout` finds the files and `loader` parses them into forms (`rtl`). `expansion` applies
constants and iterators, and `builder` turns the result into records. Nothing is imported here, so
that finding out that a port has not changed stays quick.
"""
