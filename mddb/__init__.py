"""GCC's and LLVM's machine descriptions in one SQLite database."""

__version__ = "0.1.0"
