"""Resolves a term (the name, role, glob or assembly in a query) to classes and instructions."""
