"""How names are taken apart, compared, and written in messages and tables."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from mddb.errors import QueryError

# Two ways to split a name into words. The last capital of a run can end a word (ADD|rr) or begin
# the next word (F|Div).
_SPLITTERS = (
    re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"),
    re.compile(r"[A-Z]{2,}|[A-Z]?[a-z]+|[A-Z]|\d+"),
)
_CPU_PREFIXES = (("powerpc", "ppc"), ("power", "pwr"), ("zen", "znver"))
_LLVM_PREFIX = re.compile(r"^(?:Write|Read|IIC_)")


def words(name: str) -> list[str]:
    return [word.lower() for word in _SPLITTERS[0].findall(name)]


def vocabulary(names: Iterable[str]) -> set[str]:
    """Every word that `has_words` could find in one of the names."""
    text = " ".join(names)
    return {word.lower() for splitter in _SPLITTERS for word in set(splitter.findall(text))}


def has_words(name: str, wanted: Sequence[str]) -> bool:
    """Whether the name contains these words consecutively."""
    run = f" {' '.join(wanted)} "
    return any(run in f" {' '.join(splitter.findall(name)).lower()} " for splitter in _SPLITTERS)


def shared_prefix(names: Sequence[str]) -> str:
    """The names' longest common prefix that ends in a punctuation mark."""
    first, last = min(names), max(names)
    ends = (at + 1 for at, letter in enumerate(first) if letter in "_-.")
    shared = (first[:end] for end in ends if len(names) > 1 and last.startswith(first[:end]))
    return max(shared, default="")


def without_llvm_prefix(name: str) -> str:
    return _LLVM_PREFIX.sub("", name)


def loose(cpu: str) -> str:
    """A CPU's name in lower case without separators: ``Cortex-A53`` gives ``cortexa53``."""
    return cpu.lower().replace("-", "").replace("_", "").replace(" ", "")


def other_spelling(cpu: str) -> str | None:
    """The `loose` name that the other compiler or the vendor uses: ``power9`` gives ``pwr9``.

    The result is None if no such spelling is known.
    """
    name = loose(cpu)
    for pair in _CPU_PREFIXES:
        for ours, theirs in pair, pair[::-1]:
            if name.startswith(ours):
                return theirs + name.removeprefix(ours)
    return None


def best_known(cpus: Sequence[str], models: Iterable[str]) -> str:
    """The CPU that one of the models is named after, or else the first CPU."""
    named = [loose(model).removesuffix("model") for model in models]
    exact = (cpu for model in named for cpu in cpus if loose(cpu) == model)
    within = (cpu for model in named for cpu in cpus if loose(cpu) in model)
    return next(exact, None) or next(within, cpus[0])


def cpus_text(cpus: Sequence[str], models: Sequence[str], most: int = 2) -> str:
    """A label for some CPUs: all their names if few, or else the `best_known` name and a count."""
    if len(cpus) <= most:
        return ", ".join(cpus) or "(no CPU)"
    return with_others(best_known(cpus, models), len(cpus) - 1)


def with_others(name: str, others: int) -> str:
    """A name followed by a count of the names that are omitted: ``addsi3 +2``."""
    return f"{name} +{others}" if others else name


def is_glob(term: str) -> bool:
    return "*" in term or "?" in term or "[" in term


def near(name: str, known: Iterable[str]) -> str:
    """A "; did you mean ...?" suffix with the known names most like ``name``, or else ""."""
    from difflib import get_close_matches

    folded = {other.lower(): other for other in known if other != name}
    wanted = name.lower()
    # Comparing with every name takes seconds, so keep the names that share the most trigrams.
    trigrams = re.compile("|".join(re.escape(wanted[i : i + 3]) for i in range(len(wanted) - 2)))
    pool = sorted(folded, key=lambda other: -len(set(trigrams.findall(other))))[:3000]
    close = get_close_matches(wanted, pool, n=5)
    return f"; did you mean {', '.join(folded[other] for other in close)}?" if close else ""


def some(names: Iterable[str], most: int = 4) -> str:
    """A list short enough for a message: ``a, b and 3 more``."""
    unique = list(dict.fromkeys(names))
    if len(unique) <= most:
        return ", ".join(unique)
    return f"{', '.join(unique[: most - 1])} and {len(unique) - most + 1} more"


def plural(noun: str) -> str:
    if noun.endswith("ry"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else plural(noun)}"


def with_alternative(name: str, alternative: int | None) -> str:
    """The term for one alternative of an insn: ``NAME#N``."""
    return name if alternative is None else f"{name}#{alternative}"


def is_inline(name: str) -> bool:
    """Whether an LLVM class is an anonymous record, with a name such as ``SchedReadAdvance<2>``."""
    return "<" in name


def matching_names(term: str, known: Iterable[str]) -> set[str]:
    """The known names (of CPUs, units and so on) that a term selects.

    An exact match wins. Otherwise a glob is matched as a glob, and any other term is compared first
    by its `loose` spelling and then by its words.
    """
    names, wanted = set(known), words(term)
    steps: list[Callable[[str], bool]] = [lambda name: name == term]
    if is_glob(term):
        steps.append(lambda name: fnmatchcase(name, term))
    else:
        steps.append(lambda name: loose(name) == loose(term))
        steps.append(lambda name: bool(wanted) and has_words(name, wanted))
    return next(filter(None, (set(filter(step, names)) for step in steps)), set())


def required_names(term: str, known: Iterable[str], noun: str, notes: list[str]) -> set[str]:
    """The `matching_names`, adding a note if the match is inexact. No match raises QueryError."""
    names = set(known)
    found = matching_names(term, names)
    if not found:
        hint = near(term, sorted(names)) or (
            f"; there are {some(sorted(names), 6)}" if names else ""
        )
        raise QueryError(f"'{term}' matches no {noun}{hint}")
    if found != {term}:
        notes.append(f"'{term}' matched {some(sorted(found))}")
    return found
