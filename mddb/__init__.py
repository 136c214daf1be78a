"""GCC's and LLVM's machine descriptions in one SQLite database.

The names in ``__all__``, here and in `mddb.rows`, are the public interface. Other modules are not.
"""

from typing import TYPE_CHECKING

from mddb.errors import DatabaseError, InputError, MddbError, QueryError, ToolError
from mddb.version import __version__ as __version__

if TYPE_CHECKING:
    from mddb.answer import Answer
    from mddb.database import Database

__all__ = [
    "Answer",
    "Database",
    "DatabaseError",
    "InputError",
    "MddbError",
    "QueryError",
    "ToolError",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import `mddb.database` on first use, so that importing a submodule does not load it."""
        if name not in __all__:
            raise AttributeError(f"module 'mddb' has no attribute {name!r}")
        from mddb import database

        return getattr(database, name)
