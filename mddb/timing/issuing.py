"""Issues instructions in order, each as early as GCC's automata or LLVM's scoreboard allow."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from mddb.description.place import Place

State = TypeVar("State", bound=Hashable)
Op = TypeVar("Op", bound=Hashable)
_TakenOp = TypeVar("_TakenOp", bound=Hashable, contravariant=True)

HoldKind = Literal["required", "reserved", "implied"]
BUSY = "busy"
NEVER = "never"


class Obstacle(NamedTuple):
    """A reason why an instruction cannot issue in some cycle.

    cause  a short phrase, such as "busy"
    unit   the unit concerned, if any
    where  the line of the GCC constraint responsible, such as an ``exclusion_set``
    """

    cause: str
    unit: str | None = None
    where: Place | None = None


@dataclass(frozen=True)
class Hold:
    """An instruction's use of one unit.

    cycle     when the use starts, counted from the instruction's issue
    cycles    how long the use lasts
    instance  which unit is used, for an LLVM resource that has several
    kind      "required" is an ordinary use. "reserved" conflicts only with required uses, as in an
              itinerary. "implied" is a use of a group or ``Super`` resource that follows from using
              one of its members.
    """

    unit: str
    cycle: int
    cycles: int
    instance: int | None = None
    kind: HoldKind = "required"


class Machine(Protocol[State, _TakenOp]):
    """A pipeline as a state machine. An *op* is an instruction's needs, in the machine's terms.

    States are immutable. Advancing any state for long enough gives ``idle``.
    """

    @property
    def idle(self) -> State: ...

    def issue(self, state: State, op: _TakenOp) -> State | None:
        """The state after issuing in this cycle, or None if that is not possible."""

    def advance(self, state: State, cycles: int) -> State: ...

    def obstacles(self, state: State, op: _TakenOp) -> list[Obstacle]:
        """Why `issue` gave None."""

    def holds(self, issued: Sequence[tuple[int, State, _TakenOp]]) -> list[list[Hold]]:
        """The units that each op took, given (cycle, state before issue, op) for each."""


def runs(mask: int) -> list[tuple[int, int]]:
    """The start and length of each run of set bits."""
    spans = []
    while mask:
        lowest = mask & -mask
        carried = mask + lowest
        start = lowest.bit_length() - 1
        spans.append((start, (carried & -carried).bit_length() - 1 - start))
        mask &= carried
    return spans


MAX_ISSUES_TO_SETTLE = 10_000
_REMEMBERED_TURNS = 20_000
RESULT = Obstacle("result")
ISSUE_RATE = Obstacle("issue rate")


class Wait(NamedTuple):
    """How long an instruction waits to issue.

    cycles   the length of the wait; None if the instruction can never issue
    blocked  the obstacles in each cycle of the wait
    causes   a summary of those obstacles
    """

    cycles: int | None
    blocked: list[list[Obstacle]]
    causes: list[Obstacle]


class Issue(NamedTuple):
    """When an instruction issues. ``cycle`` is None if it never does; the simulation then stops."""

    cycle: int | None
    causes: list[Obstacle]
    holds: list[Hold]


class Turn(NamedTuple, Generic[State]):
    """The result of issuing one op.

    waited  the cycles spent waiting for the machine; None if the op can never issue
    causes  the reasons for that wait
    met     the state just before the op issued
    after   the state just after
    """

    waited: int | None
    causes: list[Obstacle]
    met: State
    after: State


class _RateLimited(Generic[State, Op]):
    """Wraps a machine so that at most ``rate`` ops issue in a cycle, like GCC's can_issue_more."""

    def __init__(self, machine: Machine[State, Op], rate: int) -> None:
        self.idle = 0, machine.idle
        self._machine = machine
        self._rate = rate

    def issue(self, state: tuple[int, State], op: Op) -> tuple[int, State] | None:
        count, units = state
        after = self._machine.issue(units, op) if count < self._rate else None
        return None if after is None else (count + 1, after)

    def advance(self, state: tuple[int, State], cycles: int) -> tuple[int, State]:
        _, units = state
        return (0, self._machine.advance(units, cycles)) if cycles else state

    def obstacles(self, state: tuple[int, State], op: Op) -> list[Obstacle]:
        count, units = state
        return self._machine.obstacles(units, op) or ([ISSUE_RATE] if count == self._rate else [])

    def holds(self, issued: Sequence[tuple[int, tuple[int, State], Op]]) -> list[list[Hold]]:
        return self._machine.holds([(cycle, units, op) for cycle, (_, units), op in issued])


class Issuer(Generic[State, Op]):
    """Finds the cycles in which a `Machine` can issue ops."""

    def __init__(self, machine: Machine[State, Op]) -> None:
        self.idle = machine.idle
        self._machine = machine
        # Cached, because simulating a loop soon repeats the same few states.
        self.turn = lru_cache(_REMEMBERED_TURNS)(self._turn)

    def limited_to(self, rate: int) -> "Issuer[tuple[int, State], Op]":
        return Issuer(_RateLimited(self._machine, rate))

    def hazard(self, first: Op, second: Op) -> Wait:
        """How long ``second`` waits after ``first`` has issued on an idle machine."""
        state = self._machine.issue(self._machine.idle, first)
        if state is None:
            return Wait(None, [], self._machine.obstacles(self._machine.idle, first))
        return self._wait(state, second)

    def run(self, ops: Iterable[tuple[Op, int]]) -> list[Issue]:
        """When each op issues. Each op comes with its minimum delay after the previous op."""
        machine = self._machine
        state, cycle = machine.idle, 0
        issued, reasons, stuck = [], [], []
        for op, latency in ops:
            waited, causes, met, state = self.turn(state, op, latency)
            if waited is None:
                stuck.append(Issue(None, causes, []))
                break
            cycle += latency + waited
            issued.append((cycle, met, op))
            reasons.append(causes or ([RESULT] if latency else []))
        cycles = (cycle for cycle, _, _ in issued)
        return [*map(Issue, cycles, reasons, machine.holds(issued)), *stuck]

    def reciprocal_throughput(self, op: Op) -> float | None:
        """The cycles per op in an endless run of copies.

        None if the op never issues, if nothing limits the rate, or if the run does not become
        periodic.
        """
        machine = self._machine
        state, cycle = machine.idle, 0
        seen: dict[State, tuple[int, int]] = {}
        while state not in seen and len(seen) < MAX_ISSUES_TO_SETTLE:
            seen[state] = len(seen), cycle
            while (after := machine.issue(state, op)) is None:
                if state == machine.idle:
                    return None
                state, cycle = machine.advance(state, 1), cycle + 1
            state = after
        if state not in seen:
            return None
        count, start = seen[state]
        return (cycle - start) / (len(seen) - count) or None

    def _turn(self, state: State, op: Op, delay: int) -> Turn[State]:
        """Advance ``delay`` cycles, then issue the op in the first cycle in which it can issue."""
        state = self._machine.advance(state, delay)
        if (after := self._machine.issue(state, op)) is not None:
            return Turn(0, [], state, after)
        waited, _, causes = self._wait(state, op)
        state = self._machine.advance(state, waited or 0)
        after = self._machine.issue(state, op)
        return Turn(waited, causes, state, state if after is None else after)

    def _wait(self, state: State, op: Op) -> Wait:
        machine = self._machine
        blocked = []
        while machine.issue(state, op) is None:
            blocked.append(machine.obstacles(state, op))
            if state == machine.idle:
                return Wait(None, blocked, blocked[-1])
            state = machine.advance(state, 1)
        return Wait(len(blocked), blocked, _causes(blocked))


def _causes(blocked: list[list[Obstacle]]) -> list[Obstacle]:
    """A summary of the obstacles in the cycles of a wait.

    Working back from the last cycle, a cycle's obstacles are added if none is already included.
    """
    causes: dict[Obstacle, None] = {}
    for obstacles in reversed(blocked):
        if causes.keys().isdisjoint(obstacles):
            causes.update(dict.fromkeys(obstacles))
    return list(causes)


def cause_of(obstacles: Iterable[Obstacle]) -> str | None:
    return ", ".join(dict.fromkeys(obstacle.cause for obstacle in obstacles)) or None


def units_in(obstacles: Iterable[Obstacle]) -> list[str]:
    return list(dict.fromkeys(obstacle.unit for obstacle in obstacles if obstacle.unit))
