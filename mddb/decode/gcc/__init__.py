"""Decodes assembly by a GCC port's own output templates. See `decoder.py`."""
