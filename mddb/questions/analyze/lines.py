"""A listing as one CPU's model sees it: each line's timing, its inputs and its row."""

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
    """A true dependence on the statement with the index ``producer``, ``distance`` iterations ago.

    A dependence through memory has no ``register``. A ``fused`` one, as in a packet, takes no time.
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
    """The statements of a listing, each with what it is decoded to and its timing."""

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
        """Whether a statement is a line of its own, and is an instruction or names an insn."""
        statement, first = self.statements[index], self._firsts[index]
        if first != index and statement.line.number == self.statements[first].line.number:
            return False
        return not statement.silent or self.timed[index] is not None

    def is_undecoded(self, index: int) -> bool:
        line = self.decoded[index]
        return not (line.candidates or line.continues or self.statements[index].silent)

    def loop_feeds(self, loop: Loop) -> tuple[list[list[Feed]], bool]:
        """The `feeds` of a loop with those through memory, and whether pointers may alias."""
        path = loop.statements
        found = self.feeds(path, repeats=True)
        if not self.effects.follows_memory:
            return found, False
        waits, may_alias = stores_to_loads(self.effects, self._code(loop.lead_in), self._code(path))
        for store, load, distance in waits:
            timed = self.timed[path[store]]
            assert timed is not None
            found[load].append(Feed(path[store], None, distance, timed.own_latency()))
        return found, may_alias

    def feeds(self, path: Sequence[int], repeats: bool) -> list[list[Feed]]:
        """For each statement of a path, the last writes of the registers that it reads."""
        slots = list(range(STACK_SLOTS))
        last: _Writes = {}
        for index in path if repeats else ():
            defs, _ = self._registers(index, slots, repeats)
            self._forget_at_call(index, last)
            _record_writes(last, index, defs, carried=True)
        found = []
        packet: _Writes = {}
        for index in path:
            statement = self.statements[index]
            if not statement.joined:
                last.update(packet)
                packet.clear()
            # What a packet writes is seen within it only by an operand that is marked as new.
            seen = last | packet if packet and ".new" in statement.shown else last
            defs, uses = self._registers(index, slots, repeats)
            found.append(self._feeds_of(index, uses, seen, packet))
            self._forget_at_call(index, last)
            _record_writes(packet, index, defs, carried=False)
        return found

    def rows(
        self, path: Sequence[int], feeds: Sequence[Sequence[Feed]]
    ) -> dict[int, list[LineRow]]:
        """The rows of each statement of a path: two if its ``-dp`` note has a line of its own."""
        pairs = zip(path, feeds, strict=True)
        return {index: self._rows(index, own) for index, own in pairs if self.has_row(index)}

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
        """At a call, forget the last writes of the registers in which it may return a value."""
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
        found: dict[tuple[int, str], Feed] = {}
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
                earlier = found.get((source, use.name))
                if earlier is None or earlier.cost.latencies[-1:] < cost.latencies[-1:]:
                    found[source, use.name] = Feed(source, use.name, int(carried), cost, fused)
        return list(found.values())

    def _fused(self, index: int) -> bool | None:
        """Whether GCC fuses a line with the line before it; None if that is not known.

        A block's lines are tried in order, since a port may not fuse a line twice.
        """
        if self.model.source.compiler != "gcc":
            return None
        first = index
        while first and first not in self._fusions and not self.statements[first].labelled:
            first -= 1
        for each in range(first + (first in self._fusions), index + 1):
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
        found = [self._costs.fused(before, candidates, each) for each in states]
        # GCC's single_set ignores a result that is never read, which only -dP marks.
        note = self.decoded[earlier].line.note
        if not (note and note.rtl) and (dead := cast("Candidates", before).with_unused_result()):
            otherwise = [self._costs.fused(dead, candidates, each) for each in states]
            if otherwise != found:
                is_read = is_read_later(self._blocks, self.decoded, earlier, dead.unused)
                found = found if is_read else otherwise if is_read is False else [None]
        return agreed(found)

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
