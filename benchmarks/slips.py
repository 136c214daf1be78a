"""Makes small mistakes in the text of a description, of the kinds that people make."""

import random
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

GCC_KINDS = ("wrong type", "wrong mode", "wrong memory", "copied condition")
SWAPPED_WRITES = "swapped writes"

_TOKEN = re.compile(r';[^\n]*|"(?:\\.|[^"\\])*"|[()]', re.DOTALL)
_RESERVATION = re.compile(r'^\(define_insn_reservation\s+"([^"]+)"\s+\d+\s*(?=\()', re.MULTILINE)
_TWO_WRITES = re.compile(r"InstRW\s*<\s*\[\s*(\w+)\s*,\s*(\w+)\s*[,\]]")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Collection[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def conditions(text: str) -> dict[str, Edit]:
    """Each reservation's condition as it stands, in reading order."""
    found = {}
    for head in _RESERVATION.finditer(text):
        depth = 0
        for token in _TOKEN.finditer(text, head.end()):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if depth == 0:
                found[head[1]] = Edit(head.end(), token.end(), text[head.end() : token.end()])
                break
    return found


def wrong_value(
    condition: Edit, attribute: str, values: Sequence[str], chance: random.Random
) -> Edit | None:
    """One value that the condition lists for the attribute becomes one that it does not list."""
    test = re.search(rf'\(eq_attr\s+"{attribute}"\s+"([^"]+)"', condition.text)
    listed = list(re.finditer(r"\w+", test[1])) if test else []
    others = [value for value in values if value not in {word[0] for word in listed}]
    if not test or not listed or not others:
        return None
    word, start = chance.choice(listed), condition.start + test.start(1)
    return Edit(start + word.start(), start + word.end(), chance.choice(others))


def copied_condition(name: str, written: Mapping[str, Edit], peers: Collection[str]) -> Edit | None:
    """The reservation gets the condition of the one above, if that is among its peers."""
    names = list(written)
    above = names[names.index(name) - 1] if name != names[0] else None
    if above is None or above not in peers:
        return None
    return written[name]._replace(text=written[above].text)


def swapped_writes(text: str, line: int, writes: Collection[str]) -> Edit | None:
    """The first two writes of the InstRW on that line change places."""
    lines = text.split("\n")
    start = sum(len(each) + 1 for each in lines[: line - 1])
    found = _TWO_WRITES.search(text, start, start + len(lines[line - 1]))
    if not found or found[1] == found[2] or not all(name in writes for name in found.groups()):
        return None
    return Edit(found.start(1), found.end(2), f"{found[2]}, {found[1]}")
