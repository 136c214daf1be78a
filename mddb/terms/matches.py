"""What a term can stand for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

INSTRUCTION = "instruction"


class Witness(NamedTuple):
    """An alternative that plays a role, and its signature when it does."""

    role_use_id: int
    instruction_id: int
    name: str
    alternative: int
    signature_id: int | None


class Match(NamedTuple):
    """A class or an instruction.

    ``alternatives`` limits an instruction to some of them. ``witnesses`` are the instructions
    through which a role reached the match.
    """

    id: int
    name: str
    kind: str
    alternatives: tuple[int, ...] | None = None
    witnesses: tuple[Witness, ...] = ()


class Found(NamedTuple):
    """What a term matched on one CPU, and by which step."""

    step: str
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


def instruction_matches(rows: Iterable[tuple[int, str, int]]) -> list[Match]:
    """Fold rows of (instruction id, name, alternative number) into one match an instruction."""
    numbers: dict[tuple[int, str], list[int]] = {}
    for instruction_id, name, number in rows:
        numbers.setdefault((instruction_id, name), []).append(number)
    return [Match(*key, INSTRUCTION, tuple(found)) for key, found in numbers.items()]
