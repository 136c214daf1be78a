"""Builds the RTL of a GCC insn from its pattern and operands, so that a port's C can test it."""
