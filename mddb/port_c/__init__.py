"""An interpreter for small pieces of a GCC port's C, run on insns that are only partly known.

Ingest uses it for output templates. Questions use it for predicates, bypass guards and hooks.
"""
