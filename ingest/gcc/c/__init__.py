"""Reads a port's C files: its -mtune names, features, issue rates, hooks and bypass guards."""
