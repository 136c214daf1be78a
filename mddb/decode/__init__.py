"""From lines of assembly to instructions, operands and registers. See `decoder.py`."""
