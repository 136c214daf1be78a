"""Parses terms, and defines `Found` (a term's matches) and `Purpose` (what a command accepts)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from mddb.catalog.matches import Match
from mddb.description.instructions import ROLES
from mddb.names import is_glob

if TYPE_CHECKING:
    from mddb.decode import Decoded

TermKind = Literal["name", "glob", "attribute", "role", "assembly"]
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

# A name with its alternative, as the tables print it (NAME#2) and as GCC's -dp does (NAME/2).
_ALTERNATIVE = re.compile(r"(\*[^,]*?|[^\s,]+) ?[#/]([0-9]{1,4})")
_ATTRIBUTE = re.compile(r"[\w-]+=\S[^()\[\]]*")

# A table that covers more sources than this is shortened to an overview.
MAX_SOURCES_IN_DETAIL = 4


class Term(NamedTuple):
    """A parsed term.

    text         the term as typed
    name         the text without its prefix (``insn:``) and its alternative (``#2``)
    only         restricts the matches to classes, or to instructions
    forced       whether ``asm:`` or ``role:`` set the kind, so the term is not tried as a name
    beside       the other line of a pair of assembly lines, which can select Thumb mode
    """

    text: str
    name: str
    kind: TermKind
    only: Literal["class", "insn"] | None = None
    alternative: int | None = None
    forced: bool = False
    beside: str = ""

    @property
    def lists(self) -> bool:
        """Whether the term is a glob or an attribute test, which asks for a list of answers."""
        return self.kind in ("glob", "attribute")

    @property
    def is_role(self) -> bool:
        """Whether the term is a bare role word, such as ``alu``."""
        return self.name in ROLES and not self.only

    def __str__(self) -> str:
        return f"'{self.text}'"


@lru_cache(maxsize=256)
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
    # A name with iterators, such as add<mode>3, becomes a glob that matches its expansions.
    if not text[:1].isupper():
        name = re.sub(r"<[\w:]+>", "*", name)
    kind: TermKind = "glob" if is_glob(name) else "attribute" if "=" in name else "name"
    return Term(text, name, kind, only)


def asks_for_a_list(*texts: str) -> bool:
    """Whether any of these terms is a glob or an attribute test."""
    return any(parse(text).lists for text in texts)


class Found(NamedTuple):
    """A term's matches on one group of CPUs, and the step of `TermSearch` that found them."""

    step: MatchStep
    matches: Sequence[Match]
    line: Decoded | None = None

    @property
    def guessed(self) -> bool:
        """Whether the matches were found only because their names contain the term's words."""
        return self.step == "word"


class Purpose(NamedTuple):
    """The matches that a command accepts for a term.

    class_kinds         the kinds of class that may match
    for_latency         omit writes and reads on CPUs whose latencies come from itineraries
    instructions_first  prefer instructions to classes
    marks_guesses       the command labels guesses in its output, so a role may be guessed on any
                        CPU where it has no match. For example, if no pattern has the role ``div``,
                        classes with "div" in their names match.
    """

    class_kinds: tuple[str, ...]
    for_latency: bool = False
    instructions_first: bool = False
    marks_guesses: bool = False


PRODUCER = Purpose(("reservation", "itinerary", "write"), for_latency=True)
CONSUMER = Purpose(("reservation", "itinerary", "write", "read"), for_latency=True)
RESERVATIONS = Purpose(("reservation", "write"))
ITINERARIES = Purpose(("itinerary",))
INSTRUCTIONS = Purpose(CONSUMER.class_kinds, instructions_first=True)
