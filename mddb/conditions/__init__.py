"""Conditions as values: combining, settling and printing them. No database, no compiler."""
