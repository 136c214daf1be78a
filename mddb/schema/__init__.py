"""The tables, in SQLAlchemy Core. Importing this package defines all of them on ``metadata``.

The first foreign key of every table leads to its owner, and so in the end to one source.
"""

from mddb.schema import derived, features, instructions, mc, scheduling, sources, templates
from mddb.schema.columns import metadata

__all__ = [
    "derived",
    "features",
    "instructions",
    "mc",
    "metadata",
    "scheduling",
    "sources",
    "templates",
]
