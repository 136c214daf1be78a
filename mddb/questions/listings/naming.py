"""Terms for things that are neither classes nor instructions: CPUs, units, types, patterns."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from mddb.errors import QueryError
from mddb.names import has_words, is_glob, loose, near, some, words


def matching(term: str, known: Iterable[str]) -> set[str]:
    """The names found by the first step that finds any: exact, glob, loose, word."""
    names, wanted = set(known), words(term)
    steps: list[Callable[[str], bool]] = [lambda name: name == term]
    if is_glob(term):
        steps.append(lambda name: fnmatchcase(name, term))
    else:
        steps.append(lambda name: loose(name) == loose(term))
        steps.append(lambda name: bool(wanted) and has_words(name, wanted))
    return next(filter(None, (set(filter(step, names)) for step in steps)), set())


def require(term: str, known: Iterable[str], noun: str, notes: list[str]) -> set[str]:
    """As `matching`, but say what a loose term matched, and refuse one that matched nothing."""
    names = set(known)
    found = matching(term, names)
    if not found:
        hint = near(term, sorted(names)) or (
            f"; there are {some(sorted(names), 6)}" if names else ""
        )
        raise QueryError(f"'{term}' matches no {noun}{hint}")
    if found != {term}:
        notes.append(f"'{term}' matched {some(sorted(found))}")
    return found
