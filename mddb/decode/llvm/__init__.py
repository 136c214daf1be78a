"""Decodes assembly for an LLVM source, through ``llvm-mc --show-inst``."""
