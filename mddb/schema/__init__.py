"""The tables, in SQLAlchemy Core. Importing this package defines all of them on ``metadata``.

The first foreign key of each table refers to the row's owner. Following owners leads to a source.
"""

from mddb.schema import derived, instructions, scheduling, sources
from mddb.schema.columns import metadata

__all__ = ["derived", "instructions", "metadata", "scheduling", "sources"]
