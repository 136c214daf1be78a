"""Symbolic conditions: building, simplifying and printing them, for either compiler."""
