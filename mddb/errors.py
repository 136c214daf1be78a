"""The errors that mddb reports. Anything else is a bug and keeps its traceback."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from mddb.description.place import Place


class MddbError(Exception):
    """The base class of errors caused by the input, the caller or the environment."""


class InputError(MddbError):
    """A description cannot be read. Prints as ``path:line: message``."""

    def __init__(self, path: str, line: int | None, message: str) -> None:
        super().__init__(path, line, message)
        self.path = path
        self.line = line
        self.message = message

    @classmethod
    def at(cls, place: "Place", message: str) -> Self:
        return cls(place.path, place.line, message)

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class ToolError(MddbError):
    """A program that mddb needs, such as llvm-tblgen or git, is missing or failed."""


class DatabaseError(MddbError):
    """The database file is missing, is not mddb's, is too new, or cannot be written."""


class QueryError(MddbError):
    """A question names something unknown, or cannot be answered from what is stored."""
