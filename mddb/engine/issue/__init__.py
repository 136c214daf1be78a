"""When instructions can issue: ``query hazard`` and ``simulate``."""
