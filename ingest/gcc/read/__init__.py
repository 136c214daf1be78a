"""Finds a description's files, follows their includes and parses them, as read-md.cc does."""
