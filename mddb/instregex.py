"""Matches InstRW's ``instregex``, a POSIX extended regular expression, against instruction names.

A target has thousands of expressions and tens of thousands of names, so an expression is not run on
each name. Instead, the sorted names serve as a trie. Each node of the expression maps the set of
name prefixes matched so far to a new set. No expression needs backtracking.
"""

from __future__ import annotations

import re
import string
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

MAX_CHARACTERS = 20_000
MAX_NESTING = 50
MAX_STEPS = 5_000_000  # a step matches one node of the expression after one prefix
MAX_REPEAT = 255  # RE_DUP_MAX

_STEPS_PER_NODE = 10  # the fixed cost of visiting a node
_END = "\0"  # follows each name, and is what $ matches
_AFTER_ALL = "\U0010ffff"
_ORDINARY = r"[^()|^$*+?.\[\\{]"
_TOKEN = re.compile(
    rf"""{_ORDINARY}+(?![*+?]|\{{[0-9])
      | \[\^?+\]?+(?:\[:[a-z]{{1,9}}:\]|[^\]])*+\]?
      | \{{[0-9][0-9,]*\}}?
      | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"\[(\^?+)(.+)\]", re.DOTALL)
_BRACKET_ITEM = re.compile(r"\[:([a-z]{1,9}):\]|(.)-(.)|(.)", re.DOTALL)
_BOUND = re.compile(r"\{([0-9]{1,3})(,?)([0-9]{0,3})\}")
_QUANTIFIERS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_CHARACTER_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "",
    "digit": string.digits,
    "graph": string.printable.strip(),
    "lower": string.ascii_lowercase,
    "print": string.printable.strip() + " ",
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}


class _Characters(NamedTuple):
    """A character within the inclusive ``ranges`` or, if ``negated``, outside them."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool


class _Anchor(NamedTuple):
    at_end: bool


class _Alternation(NamedTuple):
    """A choice of branches. ``edges`` are the offsets of the ``(``, ``|`` and ``)`` around them."""

    branches: list[list[_Node]]
    edges: list[int]


class _Repeat(NamedTuple):
    node: _Node
    least: int
    most: int | None


_Node: TypeAlias = str | _Characters | _Anchor | _Alternation | _Repeat
_ANY = _Characters((), negated=True)
_ANYTHING = _Repeat(_ANY, 0, None)
_ATOMS: dict[str, _Node] = {".": _ANY, "^": _Anchor(at_end=False), "$": _Anchor(at_end=True)}


class NameMatcher:
    """Matches regular expressions against one list of instruction names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = [*sorted(name + _END for name in names), _AFTER_ALL]
        self._one_longer = cache(self._find_longer)
        self._steps = 0
        self._ends: dict[int, set[str]] = {}

    def matches(self, regex: str) -> set[str]:
        """The names that start with a match. A malformed or too costly regex raises ValueError."""
        return self._matches(regex, _parse(regex))

    def dead_branches(self, regex: str) -> list[tuple[int, int]]:
        """The (start, end) offsets of the outermost branches that match no name.

        If nothing matches, the only span is the whole regex. A branch counts as used if it matched
        part of a name that the whole regex matches. The full match may have taken another branch,
        so a few dead branches may be missed.
        """
        parsed = _parse(regex)
        matched = sorted(name + _END for name in self._matches(regex, parsed))
        if not matched:
            return [(0, len(regex))]
        matched.append(_AFTER_ALL)
        dead = []
        pending: list[_Node] = [parsed]
        while pending:
            node = pending.pop()
            if isinstance(node, _Repeat):
                pending.append(node.node)
            elif isinstance(node, _Alternation):
                for branch, (before, after) in zip(
                    node.branches, pairwise(node.edges), strict=True
                ):
                    ends = self._ends.get(before, ())
                    if any(matched[bisect_left(matched, end)].startswith(end) for end in ends):
                        pending += branch
                    else:
                        dead.append((before + 1, after))
        return sorted(dead)

    def _matches(self, regex: str, parsed: _Alternation) -> set[str]:
        self._ends = {}
        self._steps = 0
        first, *others = parsed.branches
        # InstRegexOp does not wrap a regex that starts with ^, so in ^A|B the B is unanchored.
        lead: list[_Node] = [_ANYTHING] if regex.startswith("^") else []
        branches = [first, *(lead + branch for branch in others)]
        whole = _Alternation(
            [b[:-1] if b[-1:] == [_ANYTHING] else b for b in branches], parsed.edges
        )
        prefixes = _shortest(self._follow(whole, {""}))
        return {name[:-1] for prefix in prefixes for name in self._starting_with(prefix)}

    def _follow(self, node: _Node, prefixes: set[str]) -> set[str]:
        """Extend each of ``prefixes`` by a match of ``node``, keeping only prefixes of names."""
        width = 1 + len(node.ranges) if isinstance(node, _Characters) else 1
        self._spend(_STEPS_PER_NODE + width * len(prefixes))
        names = self._names
        if isinstance(node, str):
            longer = [prefix + node for prefix in prefixes]
            return {text for text in longer if names[bisect_left(names, text)].startswith(text)}
        if isinstance(node, _Alternation):
            found: set[str] = set()
            for branch, edge in zip(node.branches, node.edges, strict=False):
                if ends := self._follow_all(branch, prefixes):
                    found |= ends
                    self._ends.setdefault(edge, set()).update(ends)
            return found
        if isinstance(node, _Repeat):
            return self._repeat(node, prefixes)
        if isinstance(node, _Characters):
            return {
                text
                for prefix in prefixes
                for text in self._one_longer(prefix)
                if node is _ANY or any(a <= text[-1] <= z for a, z in node.ranges) != node.negated
            }
        if node.at_end:
            return self._follow(_END, {prefix.removesuffix(_END) for prefix in prefixes})
        return prefixes & {""}

    def _follow_all(self, parts: list[_Node], prefixes: set[str]) -> set[str]:
        skipping = False
        for part in parts:
            if not prefixes:
                break
            if part == _ANYTHING:
                skipping = True
                continue
            if skipping:
                prefixes = self._skip_to(_first_texts(part), prefixes)
                skipping = False
            prefixes = self._follow(part, prefixes)
        return self._skip_to([""], prefixes) if skipping else prefixes

    def _skip_to(self, texts: list[str], prefixes: set[str]) -> set[str]:
        """Extend the prefixes by ``.*``, stopping only where one of ``texts`` comes next."""
        found = set(prefixes)
        for prefix in _shortest(prefixes):
            names = self._starting_with(prefix)
            self._spend(len(names) * len(texts))
            for name in names:
                for text in texts:
                    end = name.find(text, len(prefix), -1)
                    while end >= 0:
                        found.add(name[:end])
                        end = name.find(text, end + 1, -1)
        return found

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise ValueError(f"it takes more steps than the limit of {MAX_STEPS:,}")

    def _starting_with(self, prefix: str) -> list[str]:
        names = self._names
        start = bisect_left(names, prefix)
        return names[start : bisect_left(names, prefix + _AFTER_ALL, start)]

    def _repeat(self, repeat: _Repeat, prefixes: set[str]) -> set[str]:
        for _ in range(repeat.least):
            prefixes, before = self._follow(repeat.node, prefixes), prefixes
            if prefixes == before:
                break
        found = set(prefixes)
        count = repeat.least
        while prefixes and count != repeat.most:
            prefixes = self._follow(repeat.node, prefixes) - found
            found |= prefixes
            count += 1
        return found

    def _find_longer(self, prefix: str) -> list[str]:
        """The prefixes of names that extend ``prefix`` by one character."""
        names, found = self._names, []
        index = bisect_left(names, prefix + _END + _END)
        while index < len(names) - 1 and names[index].startswith(prefix):
            found.append(names[index][: len(prefix) + 1])
            index = bisect_left(names, found[-1] + _AFTER_ALL, index + 1, len(names) - 1)
        return found


def _shortest(prefixes: set[str]) -> Iterator[str]:
    """The prefixes that do not start with another prefix in the set."""
    last = None
    for prefix in sorted(prefixes):
        if last is None or not prefix.startswith(last):
            last = prefix
            yield prefix


def _first_texts(node: _Node) -> list[str]:
    """Literal strings, one of which starts every match of the node. They may be empty."""
    if isinstance(node, _Alternation):
        return [text for branch in node.branches for text in _first_texts((*branch, "")[0])]
    return [node if isinstance(node, str) else ""]


def _parse(regex: str) -> _Alternation:
    if len(regex) > MAX_CHARACTERS:
        raise ValueError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    groups = [_Alternation([[]], [-1])]
    for match in _TOKEN.finditer(regex):
        token = match[0]
        branch = groups[-1].branches[-1]
        if token == "(":
            if len(groups) > MAX_NESTING:
                raise ValueError(f"it is nested deeper than the limit of {MAX_NESTING}")
            groups.append(_Alternation([[]], [match.start()]))
            branch.append(groups[-1])
        elif token == ")":
            if len(groups) == 1:
                raise ValueError("its parentheses do not match")
            groups.pop().edges.append(match.start())
        elif token == "|":
            groups[-1].branches.append([])
            groups[-1].edges.append(match.start())
        elif token in _QUANTIFIERS or (token[0] == "{" and len(token) > 1):
            if not branch or isinstance(branch[-1], _Repeat):
                raise ValueError(f"{token} has nothing to repeat")
            branch[-1] = _Repeat(branch[-1], *(_QUANTIFIERS.get(token) or _bounds(token)))
        else:
            branch.append(_atom(token))
    if len(groups) > 1:
        raise ValueError("its parentheses do not match")
    groups[0].edges.append(len(regex))
    return groups[0]


def _atom(token: str) -> _Node:
    if token[0] == "[":
        return _bracket(token)
    if token[0] != "\\":
        return _ATOMS.get(token, token)
    if len(token) == 1:
        raise ValueError("it ends in a backslash")
    if token[1] in "123456789":
        raise ValueError("mddb does not support back-references")
    return token[1]


def _bounds(token: str) -> tuple[int, int | None]:
    if bound := _BOUND.fullmatch(token):
        least = int(bound[1])
        most = int(bound[3]) if bound[3] else None if bound[2] else least
        if least <= (least if most is None else most) <= MAX_REPEAT:
            return least, most
    raise ValueError(f"{token} is not a valid repeat count")


def _bracket(token: str) -> _Characters:
    bracket = _BRACKET.fullmatch(token)
    if bracket is None:
        raise ValueError("a [ is not closed")
    ranges: list[tuple[str, str]] = []
    for class_name, first, last, single in _BRACKET_ITEM.findall(bracket[2]):
        if class_name and class_name not in _CHARACTER_CLASSES:
            raise ValueError(f"there is no character class {class_name}")
        if first > last:
            raise ValueError(f"the range {first}-{last} runs backwards")
        characters = _CHARACTER_CLASSES.get(class_name, single)
        ranges += [(first, last)] if first else zip(characters, characters, strict=True)
    return _Characters(tuple(ranges), negated=bool(bracket[1]))
