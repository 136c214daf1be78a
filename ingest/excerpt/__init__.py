"""Reads search hits and cut-off fragments, keeping what the text proves and nothing more."""
