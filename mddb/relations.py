"""Generic helpers: reachability in a graph, preorder traversal of trees, and grouping by key."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Reversible
from typing import TypeVar

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


def closure(roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Every node reachable from the roots, once each, depth first. The graph may have cycles."""
    pending = list(dict.fromkeys(roots))[::-1]
    seen = set(pending)
    while pending:
        node = pending.pop()
        yield node
        fresh = [each for each in dict.fromkeys(successors(node)) if each not in seen]
        seen.update(fresh)
        pending += reversed(fresh)


def preorder(roots: Iterable[T], children: Callable[[T], Reversible[T]]) -> Iterator[T]:
    """Every node of some trees, each before its children, without recursion."""
    pending = list(roots)[::-1]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def group_by(items: Iterable[T], key: Callable[[T], Key]) -> defaultdict[Key, list[T]]:
    """The items that have each key. Groups and their items keep the order in which they came."""
    groups: defaultdict[Key, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
