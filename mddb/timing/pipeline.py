"""A CPU's units: which of them an instruction holds, and when the next one can issue."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from mddb.description.place import Place
from mddb.timing.issuing import Issuer
from mddb.timing.model import Scheduled, TimingModel
from mddb.timing.outcomes import Outcome


class DeclaredHold(NamedTuple):
    """A use of any one of ``units`` for ``cycles`` cycles, beginning in cycle ``start``.

    ``reserved`` is true for an itinerary stage whose kind is Reserved rather than Required.
    """

    units: tuple[str, ...]
    start: int
    cycles: int
    reserved: bool = False


class Usage(NamedTuple):
    """An instruction's use of units: as text, and as alternatives in the order tried.

    A field is None if a partial source does not show it.
    """

    text: str | None
    alternatives: tuple[tuple[DeclaredHold, ...], ...] | None


# A tuple of alternatives, of which an instruction needs any one. Each alternative is a tuple of
# (unit, cycles for which it is held) pairs.
Demand = tuple[tuple[tuple[str, int], ...], ...]


class IssueWidth(NamedTuple):
    """LLVM's issue width in micro-ops, or GCC's issue rate in insns."""

    width: int
    where: Place | None


class WriteBack(NamedTuple):
    """The cycles from an instruction's issue until its first and its last result are written."""

    first: int
    last: int


class Pipeline(ABC):
    """The units of a `TimingModel`, and the limits on what issues in one cycle."""

    def __init__(self, model: TimingModel) -> None:
        self.db = model.db
        self.source = model.source
        self.cpu_group = model.cpu_group

    @abstractmethod
    def usage(self, outcome: Outcome) -> Usage: ...

    @abstractmethod
    def needs(self, scheduled: Scheduled) -> Hashable | None:
        """An insn's use of units, as input for `issuer`; None if the source does not show it."""

    @property
    @abstractmethod
    def issuer(self) -> Issuer[Any, Any]:
        """The issue simulator for these units and issue width. Its input comes from `needs`."""

    @property
    @abstractmethod
    def issue_width(self) -> IssueWidth | None: ...

    @property
    @abstractmethod
    def notes(self) -> Sequence[str]:
        """Notes for the user on how the simulation differs from the compiler or the hardware."""

    @property
    def hook_notes(self) -> Sequence[str]:
        """Notes for the user on the port's hooks that may change the order or cycle of issue."""
        return ()

    @property
    def in_order(self) -> bool:
        return True

    def demands(self, scheduled: Scheduled) -> list[Demand]:
        """The units that an insn needs and for how many cycles, ignoring when each use starts."""
        ways = self.usage(scheduled.outcome).alternatives or ()
        if len(ways) > 1:
            return [tuple(tuple((hold.units[0], hold.cycles) for hold in way) for way in ways)]
        holds = (hold for way in ways for hold in way if not hold.reserved)
        return [tuple(((unit, hold.cycles),) for unit in hold.units) for hold in holds]

    def issue_slots(self, scheduled: Scheduled) -> int:
        """The number of issue slots that an insn takes."""
        return 1

    def write_back(self, scheduled: Scheduled) -> WriteBack | None:
        """The cycles in which an insn writes its results; None if writes may be out of order."""
        return None
