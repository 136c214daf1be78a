"""Answers questions from the database. It never reads a description file."""
