"""Solves GCC's conditions, as genattrtab does: the attribute values and reservations of an insn.

`port` loads the rows, and `models` finds the attribute that selects the CPU. `scope` evaluates
attributes for one alternative, as decision diagrams over the unknowns in `variables`: C tests and
operands. `matching` then finds the first reservation that holds. `solver` is the way in.
"""

from mddb.timing.gcc.solver.solver import AttributeStep, Solver

__all__ = ["AttributeStep", "Solver"]
