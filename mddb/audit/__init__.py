"""Checks whether a description makes sense, from the database alone."""
