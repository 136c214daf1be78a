"""One module for each rule, named after it. Its docstring is what ``mddb rules NAME`` prints.

A module defines ``SEVERITY``, ``COMPILERS``, ``ON_PARTIAL`` (whether its findings hold whatever
text is missing) and ``check(db, source)``, which yields `Finding` records.
"""
