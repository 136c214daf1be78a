"""Conditions and names as values: no database, no compiler."""
