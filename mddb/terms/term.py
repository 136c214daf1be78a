"""A term as it was typed, what a command can do with one, and what one matched."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mddb.catalog.matches import Match
from mddb.names import is_glob

Form = Literal["name", "glob", "attribute", "role"]
MatchStep = Literal[
    "name", "glob", "attribute", "role", "mnemonic", "name without its prefix", "type", "word"
]

# As the tables print an alternative, and as GCC's -dp does.
_ALTERNATIVE = re.compile(r"(\S.*?) ?[#/]([0-9]{1,4})")


class Term(NamedTuple):
    """``name`` is ``text`` without its prefix and its alternative. Unless its ``form`` is ``role``,
    it is first tried as an exact name. ``only`` allows only classes, or only instructions."""

    text: str
    name: str
    form: Form
    only: Literal["class", "insn"] | None = None
    alternative: int | None = None

    def __str__(self) -> str:
        return f"'{self.text}'"


def parse(text: str) -> Term:
    if numbered := _ALTERNATIVE.fullmatch(text):
        whole = parse(numbered[1])
        return whole._replace(text=text, only="insn", alternative=int(numbered[2]))
    prefix, _, rest = text.partition(":")
    if prefix == "role" and rest:
        return Term(text, rest, "role")
    only: Literal["class", "insn"] | None = None
    if rest and prefix in ("class", "insn"):
        only = "class" if prefix == "class" else "insn"
    name = rest if only else text
    # A name as it is written, such as add<mode>3, stands for all that its iterators make of it.
    if not text[:1].isupper():
        name = re.sub(r"<[\w:]+>", "*", name)
    form: Form = "glob" if is_glob(name) else "attribute" if "=" in name else "name"
    return Term(text, name, form, only)


class Found(NamedTuple):
    """What a term matched on one group of CPUs, and by which step."""

    step: MatchStep
    matches: Sequence[Match]


class Purpose(NamedTuple):
    """What the command can do with a term.

    ``for_latency`` leaves out writes and reads where itineraries decide. In an ``overview``, a
    class that is called as a role is does not keep the role from the source's other CPUs.
    """

    class_kinds: tuple[str, ...]
    for_latency: bool = False
    instructions_first: bool = False
    overview: bool = False


PRODUCER = Purpose(("reservation", "itinerary", "write"), for_latency=True)
CONSUMER = Purpose(("reservation", "itinerary", "write", "read"), for_latency=True)
RESERVATIONS = Purpose(("reservation", "write"))
ITINERARIES = Purpose(("itinerary",))
INSTRUCTIONS = Purpose(CONSUMER.class_kinds, instructions_first=True)
