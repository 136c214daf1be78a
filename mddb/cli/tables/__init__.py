"""The table format: rows laid out for a person."""
