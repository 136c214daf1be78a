"""What GCC's automata and LLVM's scoreboard have in common, so that one loop can run both."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeVar

State = TypeVar("State", bound=Hashable)
Op = TypeVar("Op", bound=Hashable)
_TakenOp = TypeVar("_TakenOp", bound=Hashable, contravariant=True)

HoldKind = Literal["required", "reserved", "implied"]
BUSY = "busy"


class Obstacle(NamedTuple):
    """Why an instruction cannot issue in some cycle. ``where`` is the line of a unit set."""

    cause: str
    unit: str | None = None
    where: str | None = None


@dataclass(frozen=True)
class Hold:
    """A unit that an instruction takes, from ``cycle`` cycles after it issues.

    ``instance`` tells apart the units of an LLVM resource that has several. A ``reserved`` hold
    keeps out only required ones, and an ``implied`` one is the charge to a group or a super.
    """

    unit: str
    cycle: int
    cycles: int
    instance: int | None = None
    kind: HoldKind = "required"


class Machine(Protocol[State, _TakenOp]):
    """States are values: nothing is changed in place. Enough cycles lead any state to ``idle``."""

    @property
    def idle(self) -> State: ...

    def issue(self, state: State, op: _TakenOp) -> State | None:
        """The state after issuing in this cycle, or None if that is not possible."""

    def advance(self, state: State, cycles: int) -> State: ...

    def obstacles(self, state: State, op: _TakenOp) -> list[Obstacle]:
        """Why `issue` gave None."""

    def holds(self, issued: Sequence[tuple[int, State, _TakenOp]]) -> list[list[Hold]]:
        """What each instruction of a run took, given its cycle and the state that it met."""


def runs(mask: int) -> list[tuple[int, int]]:
    """The start and length of each run of set bits."""
    found = []
    while mask:
        lowest = mask & -mask
        carried = mask + lowest
        start = lowest.bit_length() - 1
        found.append((start, (carried & -carried).bit_length() - 1 - start))
        mask &= carried
    return found
