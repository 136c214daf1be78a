"""The questions that list what is stored: one module for each kind of row."""
