"""Measurements of mddb on the compilers' own trees."""
