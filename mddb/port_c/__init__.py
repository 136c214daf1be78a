"""Runs small pieces of a GCC port's C on what is known of an insn.

The reader runs output templates with it, and the decoder predicates and bypass guards.
"""
