"""Issues instructions in order on a machine, each as early as it can."""

from collections.abc import Iterable
from typing import Generic, NamedTuple

from mddb.pipeline.machine import Hold, Machine, Obstacle, Op, State

MAX_ISSUES_TO_SETTLE = 10_000
RESULT = Obstacle("result")


class Wait(NamedTuple):
    """``cycles`` is None for never. ``blocked`` has the obstacles of each cycle waited."""

    cycles: int | None
    blocked: list[list[Obstacle]]
    causes: list[Obstacle]


class Issue(NamedTuple):
    """``cycle`` is None for an instruction that never issues, which ends the run."""

    cycle: int | None
    causes: list[Obstacle]
    holds: list[Hold]


class Issuer(Generic[State, Op]):
    def __init__(self, machine: Machine[State, Op]) -> None:
        self._machine = machine
        self._waits: dict[tuple[State, Op], tuple[int | None, list[Obstacle]]] = {}

    def hazard(self, first: Op, second: Op) -> Wait:
        """How long ``second`` waits after ``first`` has issued on an idle machine."""
        state = self._machine.issue(self._machine.idle, first)
        if state is None:
            return Wait(None, [], self._machine.obstacles(self._machine.idle, first))
        return self._wait(state, second)

    def run(self, ops: Iterable[tuple[Op, int]]) -> list[Issue]:
        """Each op comes with the least number of cycles between the one before and itself."""
        machine = self._machine
        state, cycle = machine.idle, 0
        issued, reasons, stuck = [], [], []
        for op, latency in ops:
            state = machine.advance(state, latency)
            # A loop soon meets the same few states over and over.
            if (state, op) not in self._waits:
                wait = self._wait(state, op)
                self._waits[state, op] = wait.cycles, wait.causes
            waited, causes = self._waits[state, op]
            if waited is None:
                stuck.append(Issue(None, causes, []))
                break
            state, cycle = machine.advance(state, waited), cycle + latency + waited
            issued.append((cycle, state, op))
            reasons.append(causes or ([RESULT] if latency else []))
            after = machine.issue(state, op)
            assert after is not None
            state = after
        cycles = (cycle for cycle, _, _ in issued)
        return [*map(Issue, cycles, reasons, machine.holds(issued)), *stuck]

    def reciprocal_throughput(self, op: Op) -> float | None:
        """Cycles for each copy in an endless run; None if none issues or nothing limits them."""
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
    """The obstacles of the last cycle, then of any earlier cycle that these do not account for."""
    causes: dict[Obstacle, None] = {}
    for obstacles in reversed(blocked):
        if causes.keys().isdisjoint(obstacles):
            causes.update(dict.fromkeys(obstacles))
    return list(causes)
