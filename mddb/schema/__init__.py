"""The tables, in SQLAlchemy Core. Importing this package defines all of them on ``metadata``.

The first foreign key of every table leads to its owner, and so in the end to one source.
"""

from mddb.schema import derived, instructions, scheduling, sources
from mddb.schema.columns import metadata

__all__ = ["derived", "instructions", "metadata", "scheduling", "sources"]
