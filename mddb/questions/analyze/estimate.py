"""Estimates the cycles of one iteration of a loop, by simulation if the core is in order."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from mddb.names import counted, some
from mddb.questions.analyze.bounds import Edge, Pressures, Recurrence, longest_chain
from mddb.questions.analyze.costs import PairCost, Timed
from mddb.questions.analyze.flow import Loop
from mddb.questions.analyze.lines import Feed, Lines
from mddb.questions.analyze.rows import LineRow, LoopRow, Stall
from mddb.timing.issuing import RESULT, Obstacle, cause_of, units_in
from mddb.timing.pipeline import Pipeline, WriteBack

_WRITE_BACK = Obstacle("write-back order")
_NEXT_PACKET = Obstacle("next packet")
# Limits on a simulation's length. If it has not become periodic by its last iteration, the result
# is the average over the second half of the iterations.
_MOST_ITERATIONS = 100
_FEWEST_ITERATIONS = 4
_MOST_ISSUES = 20_000
_LONG_AGO = -(2**40)


class _Stalled(NamedTuple):
    """A stall in a simulation. ``position`` and ``producer`` are positions in the loop's body."""

    position: int
    cycles: int
    causes: list[Obstacle]
    producer: int | None


class _Simulation(NamedTuple):
    """The cycles per iteration, and the stalls in the last simulated iteration."""

    cycles: Fraction
    waits: list[_Stalled]


class _Op(NamedTuple):
    """A line or a whole packet, as the simulator issues it.

    position    the first line's position in the body
    needs       the units that the first line needs
    write_back  when the first line writes its results, if write-back must be in order
    inputs      the dependences of all the lines
    others      the position and needs of each later line of the packet
    """

    position: int
    needs: Hashable
    write_back: WriteBack | None
    inputs: list[Edge]
    others: list[tuple[int, Hashable]]


class _Simulator:
    """Simulates in-order issue. With ``packets``, only lines of one packet can share a cycle."""

    def __init__(self, pipeline: Pipeline, packets: bool) -> None:
        self._pipeline = pipeline
        self._least_gap = int(packets)
        self._needs = cache(lambda x: (pipeline.needs(x.taken), pipeline.write_back(x.taken)))

    def run(
        self, body: Sequence[Timed | None], joined: Sequence[bool], edges: Sequence[Edge]
    ) -> _Simulation | None:
        """Simulate a loop. Returns None if some line has unknown units or can never issue."""
        ops = self._ops(body, joined, edges)
        if not ops:
            return None
        issuer, carried = self._pipeline.issuer, [edge for edge in edges if edge.distance]
        farthest = max((edge.distance for edge in carried), default=1)
        state, cycle, written, writer = issuer.idle, 0, 0, 0
        # history[d][p] is the cycle in which the line at position p issued, d iterations ago.
        history = [[_LONG_AGO] * len(body)] * (farthest + 1)
        ends: list[int] = []
        seen: dict[Hashable, int] = {}
        most = min(max(_MOST_ISSUES // len(ops), _FEWEST_ITERATIONS * farthest), _MOST_ITERATIONS)
        for iteration in range(most):
            waits, issued = [], [_LONG_AGO] * len(body)
            history = [issued, *history[:-1]]
            for position, needs, write_back, inputs, others in ops:
                ready, producer = 0, None
                for source, _, latency, distance, _ in inputs:
                    if (arrival := history[distance][source] + latency) >= ready:
                        ready, producer = arrival, source
                in_turn = written - write_back.first if write_back else 0
                delay = max(ready, in_turn, cycle + self._least_gap) - cycle
                waited, causes, _, state = issuer.turn(state, needs, delay)
                if waited is None:
                    return None
                if waited:
                    waits.append(_Stalled(position, delay + waited, causes, None))
                elif delay:
                    reasons = {in_turn: ([_WRITE_BACK], writer), ready: ([RESULT], producer)}
                    why = reasons.get(cycle + delay, ([_NEXT_PACKET], None))
                    waits.append(_Stalled(position, delay, *why))
                issued[position] = cycle = cycle + delay + waited
                for other, its_needs in others:
                    # The assembler has checked that a packet's lines can issue together.
                    turn = issuer.turn(state, its_needs, 0)
                    issued[other], state = cycle, turn.after if turn.waited == 0 else state
                if write_back:
                    written, writer = cycle + write_back.last, position
            pending = [
                max(past[edge.producer] + edge.latency - cycle, 0)
                for edge in carried
                for past in history[: edge.distance]
            ]
            ends.append(cycle)
            same = seen.setdefault((state, max(written - cycle, 0), *pending), iteration)
            if same != iteration:
                return _Simulation(Fraction(cycle - ends[same], iteration - same), waits)
        return _Simulation(Fraction(cycle - ends[-1 - most // 2], most // 2), waits)

    def _ops(
        self, body: Sequence[Timed | None], joined: Sequence[bool], edges: Sequence[Edge]
    ) -> list[_Op] | None:
        ops, op = {}, None
        for position, timed in enumerate(body):
            op = op if joined[position] else None
            if timed is None:
                continue
            needs, write_back = self._needs(timed)
            if needs is None:
                return None
            if op:
                op.others.append((position, needs))
            ops[position] = op = op or _Op(position, needs, write_back, [], [])
        for edge in edges:
            ops[edge.consumer].inputs.append(edge)
        return [op for position, op in ops.items() if op.position == position]


class _Estimate(NamedTuple):
    cycles: Fraction
    chain: Recurrence
    simulation: _Simulation | None


class Estimator:
    """Estimates the cycles of each loop in an assembly listing, and builds its `LoopRow`."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        pipeline, target = lines.model.pipeline, lines.target
        self._pressures = Pressures(pipeline)
        self._simulator = _Simulator(pipeline, target.lines.packets) if pipeline.in_order else None
        # GCC describes every core as in order, so for GCC, ask mddb's own data on the target.
        self._out_of_order: bool | None = not pipeline.in_order
        if lines.model.source.compiler == "gcc":
            self._out_of_order = target.cores.is_out_of_order(lines.model.cpu_group.cpus[0])

    def row(
        self, loop: Loop, feeds: Sequence[Sequence[Feed]], body: list[LineRow], may_alias: bool
    ) -> LoopRow:
        lines, path = self._lines, loop.statements
        numbers = [lines.statements[index].line.number for index in path]
        counts = Counter(filter(None, (lines.timed[index] for index in path)))
        pressure = self._pressures.busiest(counts)
        edges = list(_edges(path, feeds, lambda cost: cost.latency))
        cycles, chain, simulation = taken = self._estimate(path, edges, pressure.cycles, True)
        ends = [taken, taken]
        if any(len(feed.cost.latencies) > 1 for each in feeds for feed in each):
            ends = [
                taken if other == edges else self._estimate(path, other, pressure.cycles, False)
                for other in _quickest_and_slowest(path, feeds)
            ]
        every = [each.cycles for each in (taken, *ends)]
        samples = [n for index in path if (n := lines.statements[index].samples) is not None]
        carrying = [edge.register for edge in chain.edges if edge.distance]
        return LoopRow(
            first=min(numbers),
            last=max(numbers),
            function=lines.statements[path[0]].function,
            address=lines.statements[path[0]].address,
            samples=sum(samples) if samples else None,
            chain=float(chain.cycles),
            path=list(dict.fromkeys(numbers[edge.consumer] for edge in chain.edges)),
            pressure=float(pressure.cycles),
            unit=pressure.unit,
            cycles=float(cycles) if counts else None,
            source=lines.model.source.name,
            cpus=list(lines.model.cpu_group.cpus),
            where=pressure.where,
            bound=_bound(cycles, chain.cycles, pressure.cycles) if counts else None,
            simulated=simulation is not None,
            in_order=float(simulation.cycles) if simulation else None,
            out_of_order=self._out_of_order,
            partial=", ".join(self._gaps(path, feeds, taken)) or None,
            registers=list(dict.fromkeys(filter(None, carrying))),
            through_memory=None in carrying,
            may_alias=may_alias,
            chain_range=[float(each.chain.cycles) for each in ends],
            cycles_range=[float(min(every)), float(max(every))] if counts else None,
            spans=[[lines.statements[index].line.number for index in run] for run in loop.spans],
            innermost=loop.innermost,
            region=loop.region,
            stalls=[_stall(wait, numbers) for wait in simulation.waits] if simulation else [],
            body=body,
        )

    def _estimate(
        self, path: Sequence[int], edges: Sequence[Edge], pressure: Fraction, always_run: bool
    ) -> _Estimate:
        """A loop's estimate. An out-of-order core is simulated only if ``always_run`` is true."""
        lines, chain, simulation = self._lines, longest_chain(edges), None
        if self._simulator and (always_run or not self._out_of_order):
            joined = [lines.statements[index].joined for index in path]
            simulation = self._simulator.run([lines.timed[index] for index in path], joined, edges)
        if simulation and not self._out_of_order:
            return _Estimate(simulation.cycles, chain, simulation)
        return _Estimate(max(chain.cycles, pressure), chain, simulation)

    def _gaps(
        self, path: Sequence[int], feeds: Sequence[Sequence[Feed]], estimate: _Estimate
    ) -> Iterator[str]:
        """The reasons why an estimate is partial."""
        lines = self._lines
        if undecoded := sum(map(lines.is_undecoded, path)):
            yield f"{counted(undecoded, 'line')} not decoded"
        yield from dict.fromkeys(filter(None, (lines.statements[index].gap for index in path)))
        if hidden := [index for index in path if lines.decoded[index].hidden_use]:
            yield f"the text does not tell a register read by line {self._numbers(hidden)}"
        if calls := sum(lines.decoded[index].flow == "call" for index in path):
            yield f"{counted(calls, 'call')} not followed"
        if macros := sum(bool(lines.decoded[index].expansion) for index in path):
            yield f"only the last instruction of {counted(macros, 'macro')} timed"
        if unknown := sum(feed.cost.latency is None for each in feeds for feed in each):
            yield f"{counted(unknown, 'input')} of unknown latency"
        if guessed := self._lines_with_fallbacks(path, feeds, estimate.chain):
            yield f"the model has no timing for line {self._numbers(guessed)}"
        if not lines.effects.follows_memory:
            uses = [lines.decoded[index].memory for index in path]
            if any(each.loads for each in uses) and any(each.stores for each in uses):
                yield "memory not followed on this target"
        simulates = self._simulator and not self._out_of_order
        if simulates and estimate.simulation is None and undecoded < len(path):
            yield "not simulated, since a line has unknown units or can never issue"

    def _numbers(self, indices: Sequence[int]) -> str:
        return some(str(self._lines.statements[index].line.number) for index in indices)

    def _lines_with_fallbacks(
        self, path: Sequence[int], feeds: Sequence[Sequence[Feed]], chain: Recurrence
    ) -> list[int]:
        """The lines whose latency is a fallback: the compiler's default.

        That is either a line's own latency, or its latency to the next line of ``chain``.
        """
        timed = self._lines.timed
        indices = {index for index in path if (timing := timed[index]) and timing.via == "fallback"}
        for edge in chain.edges:
            indices.update(
                feed.producer
                for feed in feeds[edge.consumer]
                if (feed.producer, feed.register) == (path[edge.producer], edge.register)
                and feed.cost.taken.via == "fallback"
            )
        return sorted(indices)


def _bound(cycles: Fraction, chain: Fraction, pressure: Fraction) -> str:
    return "chain" if cycles <= chain else "pressure" if cycles <= pressure else "order"


def _stall(wait: _Stalled, numbers: Sequence[int]) -> Stall:
    position, cycles, causes, producer = wait
    source = None if producer is None else numbers[producer]
    return Stall(numbers[position], cycles, cause_of(causes) or "", units_in(causes), source)


def _edges(
    path: Sequence[int], feeds: Sequence[Sequence[Feed]], latency: Callable[[PairCost], int | None]
) -> Iterator[Edge]:
    positions = {index: position for position, index in enumerate(path)}
    for consumer, each in enumerate(feeds):
        for producer, register, distance, cost, fused in each:
            cycles = 0 if fused else latency(cost) or 0
            yield Edge(positions[producer], consumer, cycles, distance, register)


def _quickest_and_slowest(path: Sequence[int], feeds: Sequence[Sequence[Feed]]) -> list[list[Edge]]:
    """Two lists of the loop's edges: one with minimum latencies, and one with maximum latencies."""
    quick = _edges(path, feeds, lambda cost: min(cost.latencies, default=0))
    slow = _edges(path, feeds, lambda cost: max(cost.latencies, default=0))
    return [list(quick), list(slow)]
