"""The reader of GCC's machine descriptions (``.md``), from GCC 4.2 to 16.

A *form* is a top-level expression, such as one ``(define_insn ...)``. `reader` runs the stages:
`read` parses files into forms, `expand` applies iterators and substitutions, `normalise` makes
records, `c` reads the port's C files, and `assembly` reads the output templates.
This module imports nothing, so that checking whether a port has changed stays quick.
"""
