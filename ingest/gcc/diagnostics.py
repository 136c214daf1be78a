"""Errors and warnings about names.

An undeclared name is an error in a whole port, but is only recorded in a partial source.
"""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.names import some


def suggestion(name: str, known: Iterable[str]) -> str:
    near = get_close_matches(name[:200], list(known), n=1)
    return f"; did you mean `{near[0]}`?" if near else ""


def in_order_of_use(
    uses: Mapping[str, Iterable[str]], place_of: Callable[[str], Place], fault: str
) -> list[str]:
    """The names in topological order: each name comes after the names that it uses.

    ``fault`` is the error message for a cycle, with ``{}`` for a name in the cycle.
    """
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"{fault.format(cycle[0])}: {' -> '.join(cycle)}"
        raise InputError.at(place_of(cycle[0]), message) from None


class Diagnostics:
    """Collects the warnings about one description."""

    def __init__(self, partial: bool) -> None:
        self.partial = partial
        self._warnings: dict[str, None] = {}
        self._undeclared: dict[str, dict[str, None]] = {}

    def warn(self, place: Place, message: str) -> None:
        self._warnings[f"{place}: {message}"] = None

    def undeclared(self, place: Place, what: str, name: str, known: Iterable[str] = ()) -> None:
        if not self.partial:
            raise InputError.at(place, f"{what} `{name}` is not declared{suggestion(name, known)}")
        self._undeclared.setdefault(what, {})[name] = None

    def warnings(self) -> list[str]:
        return list(self._warnings)

    def missing(self) -> str:
        """A short list of the names that a partial source uses without declaring."""
        return "; ".join(f"{what} {some(names)}" for what, names in self._undeclared.items())
