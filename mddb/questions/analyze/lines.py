"""Finds each line's timing and dependences on one CPU, and builds the line's row."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, cast

from mddb.catalog.sources import target_of
from mddb.decode import Access, Decoded
from mddb.decode.effects import STACK_SLOTS, EffectReader
from mddb.description.assembly import Statement
from mddb.questions.analyze.costs import Costs, PairCost, Timed
from mddb.questions.analyze.flow import Block, Loop, is_read_later
from mddb.questions.analyze.memory import Code, stores_to_loads
from mddb.questions.analyze.rows import Input, LineRow
from mddb.questions.sharing import agreed
from mddb.timing.model import TimingModel

if TYPE_CHECKING:
    from mddb.decode.gcc.shapes import Candidates


class Feed(NamedTuple):
    """A true dependence of a line on an earlier statement.

    producer  the index of that statement
    register  None for a dependence through memory
    distance  the number of iterations since the producer ran
    fused     the two lines are macro-fused or in one packet, so the dependence takes no time
    """

    producer: int
    register: str | None
    distance: int
    cost: PairCost
    fused: bool = False


class _Write(NamedTuple):
    statement: int
    register: Access
    carried: bool


# The last write of each register unit.
_Writes = dict[Hashable, _Write]


class Lines:
    """The statements of a listing, with their decoded instructions and their timings."""

    def __init__(
        self,
        model: TimingModel,
        costs: Costs,
        statements: Sequence[Statement],
        decoded: Sequence[Decoded],
        blocks: Sequence[Block],
    ) -> None:
        self.model = model
        self.statements = statements
        self.decoded = decoded
        self.timed: list[Timed | None] = [
            costs.line(line.candidates) if line.candidates and not line.continues else None
            for line in decoded
        ]
        for index, statement in enumerate(statements):
            if statement.latency is not None and (timed := self.timed[index]):
                self.timed[index] = timed.with_latency(statement.latency)
        self.target = target_of(model.db, model.source.id)
        self.effects = EffectReader(self.target)
        self._costs = costs
        self._blocks = blocks
        self._fusions: dict[int, bool | None] = {}
        # For each statement, the first statement of its insn.
        self._firsts: list[int] = []
        for index, line in enumerate(decoded):
            self._firsts.append(self._firsts[-1] if line.continues and index else index)

    def has_row(self, index: int) -> bool:
        """Whether a statement gets a row.

        Data gets no row. If an insn has several statements on its first line, only the first of
        those statements gets a row.
        """
        statement, first = self.statements[index], self._firsts[index]
        if first != index and statement.line.number == self.statements[first].line.number:
            return False
        return not statement.silent or self.timed[index] is not None

    def is_undecoded(self, index: int) -> bool:
        line = self.decoded[index]
        return not (line.candidates or line.continues or self.statements[index].silent)

    def loop_feeds(self, loop: Loop) -> tuple[list[list[Feed]], bool]:
        """A loop's dependences through registers and memory, and whether its pointers may alias."""
        path = loop.statements
        feeds = self.feeds(path, repeats=True)
        if not self.effects.follows_memory:
            return feeds, False
        waits, may_alias = stores_to_loads(self.effects, self._code(loop.lead_in), self._code(path))
        for store, load, distance in waits:
            timed = self.timed[path[store]]
            assert timed is not None
            feeds[load].append(Feed(path[store], None, distance, timed.own_latency()))
        return feeds, may_alias

    def feeds(self, path: Sequence[int], repeats: bool) -> list[list[Feed]]:
        """The register dependences of each statement of a path. With ``repeats``, it is a loop."""
        slots = list(range(STACK_SLOTS))
        last: _Writes = {}
        for index in path if repeats else ():
            defs, _ = self._registers(index, slots, repeats)
            self._forget_at_call(index, last)
            _record_writes(last, index, defs, carried=True)
        feeds = []
        packet: _Writes = {}
        for index in path:
            statement = self.statements[index]
            if not statement.joined:
                last.update(packet)
                packet.clear()
            # Within a Hexagon packet, only a `.new` operand sees the packet's own writes.
            seen = last | packet if packet and ".new" in statement.shown else last
            defs, uses = self._registers(index, slots, repeats)
            feeds.append(self._feeds_of(index, uses, seen, packet))
            self._forget_at_call(index, last)
            _record_writes(packet, index, defs, carried=False)
        return feeds

    def rows(
        self, path: Sequence[int], feeds: Sequence[Sequence[Feed]]
    ) -> dict[int, list[LineRow]]:
        """The rows of each statement of a path. A whole-line ``-dp`` note adds a second row."""
        pairs = zip(path, feeds, strict=True)
        return {index: self._rows(index, inputs) for index, inputs in pairs if self.has_row(index)}

    def _rows(self, index: int, feeds: Sequence[Feed]) -> list[LineRow]:
        row = self._row(index, [self._input(feed) for feed in feeds])
        if (first := self._firsts[index]) != index:
            names = timed.names if (timed := self.timed[first]) else []
            number = self.statements[first].line.number
            return [replace(row, instructions=list(names), part_of=number, problem=None)]
        if (note_line := self.statements[index].note_line) is None:
            return [row]
        return [row, replace(row, line=note_line, inputs=[], part_of=row.line)]

    def _forget_at_call(self, index: int, last: _Writes) -> None:
        """At a call, forget the last writes of the registers that can hold its return value."""
        if self.decoded[index].flow == "call":
            for unit, write in list(last.items()):
                if self.effects.holds_result(write.register.name):
                    del last[unit]

    def _code(self, path: Sequence[int]) -> Code:
        last = len(self.statements) - 1
        ends = [self.statements[index + 1].address if index < last else None for index in path]
        return Code([self.decoded[index] for index in path], ends)

    def _registers(
        self, index: int, slots: list[int], repeats: bool
    ) -> tuple[Sequence[Access], Sequence[Access]]:
        registers = self.effects.registers(self.decoded[index], slots, repeats)
        return registers if self.timed[index] else ((), ())

    def _feeds_of(
        self, index: int, uses: Sequence[Access], last: _Writes, packet: _Writes
    ) -> list[Feed]:
        """The dependences of a line. Where it reads a register twice, the slower read counts."""
        consumer, line = self.timed[index], self.decoded[index]
        feeds: dict[tuple[int, str], Feed] = {}
        for use in uses:
            writes = {id(write): write for unit in use.units if (write := last.get(unit))}
            for write in sorted(writes.values(), key=itemgetter(0)):
                source, written, carried = write
                producer = self.timed[source]
                assert producer is not None
                assert consumer is not None
                candidates = self.decoded[source].candidates, line.candidates
                cost = self._costs.pair((producer, consumer), candidates, written, use)
                follows = not carried and index > 0 and source == self._firsts[index - 1]
                in_packet = bool(packet) and write in packet.values()
                fused = in_packet or (follows and bool(self._fused(index)))
                earlier = feeds.get((source, use.name))
                if earlier is None or earlier.cost.latencies[-1:] < cost.latencies[-1:]:
                    feeds[source, use.name] = Feed(source, use.name, int(carried), cost, fused)
        return list(feeds.values())

    def _fused(self, index: int) -> bool | None:
        """Whether GCC macro-fuses a line with the previous line; None if unknown.

        A block's lines are decided in order, since a port may refuse to fuse a line that is already
        fused.
        """
        if self.model.source.compiler != "gcc":
            return None
        first = index
        while first and first not in self._fusions and not self.statements[first].labelled:
            first -= 1
        if first in self._fusions:
            first += 1
        for each in range(first, index + 1):
            self._fusions[each] = self._fusion(each)
        return self._fusions[index]

    def _fusion(self, index: int) -> bool | None:
        if self.timed[index] is None:
            return None
        candidates = self.decoded[index].candidates
        if index == 0 or self.statements[index].labelled:
            return False
        earlier = self._firsts[index - 1]
        if not (before := self.decoded[earlier].candidates):
            return None
        grouped = self._fusions.get(earlier)
        states = (False, True) if grouped is None else (grouped,)
        verdicts = [self._costs.fused(before, candidates, each) for each in states]
        # GCC's single_set ignores a result that is never read. Only -dP marks such results, so
        # without it, check whether the result is read later.
        note = self.decoded[earlier].line.note
        if not (note and note.rtl) and (dead := cast("Candidates", before).with_unused_result()):
            if_dead = [self._costs.fused(dead, candidates, each) for each in states]
            if if_dead != verdicts:
                is_read = is_read_later(self._blocks, self.decoded, earlier, dead.unused)
                verdicts = verdicts if is_read else if_dead if is_read is False else [None]
        return agreed(verdicts)

    def _input(self, feed: Feed) -> Input:
        taken, latencies, possible, steps = feed.cost
        return Input(
            line=self.statements[feed.producer].line.number,
            register=feed.register,
            memory=feed.register is None,
            carried=feed.distance > 0,
            distance=feed.distance,
            latencies=list(latencies),
            via=taken.via,
            when=taken.when,
            where=taken.where,
            latency=taken.latency,
            declared=taken.declared,
            adjusted_where=taken.adjusted_where,
            possible=list(possible) if len(possible) > 1 else [],
            steps=list(steps),
        )

    def _row(self, index: int, inputs: list[Input]) -> LineRow:
        statement, timed = self.statements[index], self.timed[index]
        cost = timed.cost if timed else None
        return LineRow(
            line=statement.line.number,
            text=self._text(index),
            function=statement.function,
            address=statement.address,
            samples=statement.samples,
            instructions=list(timed.names) if timed else [],
            classes=list(timed.classes) if timed else [],
            latencies=list(timed.latencies) if timed else [],
            uops=cost.uops if cost else None,
            throughput=cost.throughput if cost else None,
            units=list(cost.units or ()) if cost else [],
            where=cost.where if cost else None,
            inputs=inputs,
            source=self.model.source.name,
            cpus=list(self.model.cpu_group.cpus),
            latency=cost.latency if cost else None,
            via=timed.via if timed else None,
            possible=list(timed.possible) if timed else [],
            usage=timed.usage if timed else None,
            available=timed.availability.available if timed else None,
            part_of=None,
            fused=self._fused(index),
            joined=statement.joined,
            problem=None if timed else self.decoded[index].problem or "not decoded",
            steps=list(timed.steps) if timed else [],
        )

    def _text(self, index: int) -> str:
        """The text of a statement, with the rest of its insn if that is on the same line."""
        first = self.statements[index]
        text, end = first.shown, index + 1
        while end < len(self.decoded) and self.decoded[end].continues:
            if self.statements[end].line.number != first.line.number:
                break
            text, end = f"{text}; {self.statements[end].shown}", end + 1
        return text


def _record_writes(last: _Writes, index: int, defs: Sequence[Access], carried: bool) -> None:
    for register in defs:
        write = _Write(index, register, carried)
        for unit in register.units:
            last[unit] = write
