"""Matches the text of a line against a template, to find the text of each operand."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mddb.decode.gcc.syntax import normalised

_MAX_WAYS = 8
_MAX_STEPS = 2000
CODE = re.compile(r"%(?:%|''|('?)([A-Za-z]?)([0-9]{1,3}))")
_HOLE = "\ue000"
_PLAIN_WORD = re.compile(r"[\w.]+")


class Hole(NamedTuple):
    """A %-code. With no ``number`` it is text that the reader could not work out.

    One that is ``computed`` prints something made from its operand.
    One that is ``glued`` to the operand before prints a suffix, a further operand, or nothing.
    One that is ``enclosed`` in brackets may print just a part of an address.
    """

    letter: str
    number: int | None
    computed: bool
    glued: bool
    enclosed: bool


class Shape(NamedTuple):
    """``literals`` stand before, between and after the holes."""

    literals: Sequence[str]
    holes: Sequence[Hole]


Filled = tuple[tuple[Hole, str], ...]


@lru_cache(maxsize=20_000)
def shape_of(template: str) -> Shape:
    codes = [code for code in CODE.finditer(template) if code[0] != "%%"]
    marked = CODE.sub(lambda code: "" if code[0] == "%%" else _HOLE, template)
    literals = normalised(marked).split(_HOLE)
    holes = []
    for index, code in enumerate(codes):
        before = literals[index]
        computed, letter, number = code.groups()
        glued = bool(letter) and index > 0 and before[-1:] in ("", "}")
        enclosed = before[-1:] in ("(", "[") or literals[index + 1][:1] in ("(", ")")
        operand = int(number) if number else None
        holes.append(Hole(letter or "", operand, bool(computed), glued, enclosed))
    return Shape(literals, holes)


def fillings(template: str, text: str, is_operand: Callable[[str], object]) -> list[Filled]:
    """The ways in which the template's holes can be filled to give the text."""
    literals, holes = shape_of(template)
    if not text.startswith(literals[0]) or not text.endswith(literals[-1]):
        return []
    steps = iter(range(_MAX_STEPS))

    def rest(index: int, start: int) -> Iterator[Filled]:
        if index == len(holes):
            if start == len(text):
                yield ()
            return
        hole, literal = holes[index], literals[index + 1]
        end = len(text) - len(literal) if index + 1 == len(holes) else text.find(literal, start)
        while end >= start and next(steps, None) is not None:
            splits_word = (
                not literal and start < end < len(text) and text[end - 1 : end + 1].isalnum()
            )
            if not splits_word and _can_fill(hole, text[start:end], is_operand):
                for others in rest(index + 1, end + len(literal)):
                    yield ((hole, text[start:end]), *others)
            end = text.find(literal, end + 1)

    return list(islice(rest(0, len(literals[0])), _MAX_WAYS))


def _can_fill(hole: Hole, text: str, is_operand: Callable[[str], object]) -> bool:
    if hole.number is None:
        return True
    if text.count("(") != text.count(")"):
        return False
    if hole.glued:
        return text[:1] in ("", ",", "{", "/")
    return bool(
        text
        and (is_operand(text) or ((hole.letter or hole.computed) and _PLAIN_WORD.fullmatch(text)))
    )
