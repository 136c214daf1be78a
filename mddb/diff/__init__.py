"""Compares two revisions, two CPUs or two compilers by meaning, not by text."""
