"""A term as it was typed, what a command can do with one, and what one matched."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from mddb.catalog.matches import Match
from mddb.names import is_glob

if TYPE_CHECKING:
    from mddb.decode.decoder import Decoded

Form = Literal["name", "glob", "attribute", "role", "assembly"]
MatchStep = Literal[
    "name",
    "assembly",
    "glob",
    "attribute",
    "role",
    "mnemonic",
    "name without its prefix",
    "type",
    "word",
]

# As the tables print an alternative, and as GCC's -dp does.
_ALTERNATIVE = re.compile(r"(\*[^,]*?|[^\s,]+) ?[#/]([0-9]{1,4})")
_ATTRIBUTE = re.compile(r"[\w-]+=\S[^()\[\]]*")


class Term(NamedTuple):
    """``name`` is ``text`` without its prefix and its alternative. ``only`` allows only
    classes, or only instructions. It is first tried as a name, unless a prefix ``forced`` it."""

    text: str
    name: str
    form: Form
    only: Literal["class", "insn"] | None = None
    alternative: int | None = None
    forced: bool = False

    @property
    def lists(self) -> bool:
        """Whether whoever typed it asked for a list, rather than for one answer."""
        return self.form in ("glob", "attribute")

    def __str__(self) -> str:
        return f"'{self.text}'"


def parse(text: str) -> Term:
    text = text.strip()
    prefix, _, rest = text.partition(":")
    if prefix == "asm" and rest:
        return Term(text, rest.strip(), "assembly", forced=True)
    if numbered := _ALTERNATIVE.fullmatch(text):
        whole = parse(numbered[1])
        return whole._replace(text=text, only="insn", alternative=int(numbered[2]))
    if prefix == "role" and rest:
        return Term(text, rest, "role", forced=True)
    only: Literal["class", "insn"] | None = None
    if rest and prefix in ("class", "insn"):
        only = "class" if prefix == "class" else "insn"
    name = rest if only else text
    if len(name.split()) > 1 and not (only or name[0] == "*" or _ATTRIBUTE.fullmatch(name)):
        return Term(text, name, "assembly")
    # A name as it is written, such as add<mode>3, stands for all that its iterators make of it.
    if not text[:1].isupper():
        name = re.sub(r"<[\w:]+>", "*", name)
    form: Form = "glob" if is_glob(name) else "attribute" if "=" in name else "name"
    return Term(text, name, form, only)


class Found(NamedTuple):
    """What a term matched on one group of CPUs, and by which step."""

    step: MatchStep
    matches: Sequence[Match]
    line: Decoded | None = None


class Purpose(NamedTuple):
    """What the command can do with a term.

    ``for_latency`` leaves out writes and reads where itineraries decide. If one CPU has a class
    named ``alu``, an ``overview`` still takes the role on the others. Where no pattern plays
    ``role:div``, only a command that ``marks_guesses`` gets the classes with div in their names.
    """

    class_kinds: tuple[str, ...]
    for_latency: bool = False
    instructions_first: bool = False
    overview: bool = False
    marks_guesses: bool = False


PRODUCER = Purpose(("reservation", "itinerary", "write"), for_latency=True)
CONSUMER = Purpose(("reservation", "itinerary", "write", "read"), for_latency=True)
RESERVATIONS = Purpose(("reservation", "write"))
ITINERARIES = Purpose(("itinerary",))
INSTRUCTIONS = Purpose(CONSUMER.class_kinds, instructions_first=True)
