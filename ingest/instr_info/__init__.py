"""Reads the instruction tables that llvm-tblgen generates, ``*GenInstrInfo.inc``."""
