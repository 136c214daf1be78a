"""The timing models: how each compiler gets from an instruction to cycles. See `model.py`."""
