"""Finds, for each thing on one side, the same thing on the other."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

# GCC names an unnamed insn after its line, and tblgen numbers its anonymous records.
_UNSTABLE = re.compile(r"(?<=\.md:)\d+$|(?<=[aA]nonymous_)\d+")


def stable(text: str) -> str:
    """The text without the numbers that an edit elsewhere would change."""
    return _UNSTABLE.sub("", text) if ".md:" in text or "nonymous_" in text else text


def paired(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], object]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pair by each key in turn, in order among equals. Also return what is left of each side."""
    pairs: dict[int, tuple[T, T]] = {}
    left = list(old)
    for key in keys:
        if not left:
            break
        waiting = defaultdict(list)
        for item in reversed(left):
            waiting[key(item)].append(item)
        for index, item in enumerate(new):
            if index not in pairs and (equal := waiting.get(key(item))):
                pairs[index] = equal.pop(), item
        taken = {id(first) for first, _ in pairs.values()}
        left = [item for item in left if id(item) not in taken]
    added = [item for index, item in enumerate(new) if index not in pairs]
    return [pairs[index] for index in sorted(pairs)], left, added
