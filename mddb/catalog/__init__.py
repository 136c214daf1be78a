"""Cached access to what the database holds: sources, CPUs, instructions and units."""
