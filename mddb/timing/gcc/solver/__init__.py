"""Solves GCC's conditions: which attribute values and reservations an instruction gets where."""

from mddb.timing.gcc.solver.solver import Solver, Step

__all__ = ["Solver", "Step"]
