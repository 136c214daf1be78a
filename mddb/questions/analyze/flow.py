"""Splits a listing into basic blocks, and finds its loops and one path round each loop."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from mddb.decode import Decoded, Decoder
from mddb.description.assembly import Flow, Listing, Region, Statement

# Loops nested more deeply are not looked for, which keeps the search linear.
MAX_DEPTH = 16
_LONGEST_LEAD_IN = 64
_MOST_BLOCKS_SEARCHED = 200


class Block(NamedTuple):
    """A basic block.

    statements  the indices of its statements
    successors  block numbers, with the fall-through first
    leaves      control can also pass to unknown code, as at a call or a return
    """

    statements: range
    successors: tuple[int, ...]
    leaves: bool


class Loop(NamedTuple):
    """A loop, represented by one path round it.

    path        the blocks on that path, starting with the earliest in the file
    region      the name of the marked region that contains the loop
    lead_in     the statements that run just before the path's first block is first reached
    hides_more  the loop is nested `MAX_DEPTH` deep, and has inner loops that were not analyzed
    """

    path: list[range]
    innermost: bool = True
    region: str | None = None
    lead_in: Sequence[int] = ()
    hides_more: bool = False

    @property
    def statements(self) -> list[int]:
        return [index for block in self.path for index in block]

    @property
    def spans(self) -> list[list[int]]:
        """The first and last statement of each run of blocks that follow one another."""
        spans: list[list[int]] = []
        for block in self.path:
            if not spans or spans[-1][1] + 1 != block.start:
                spans.append([block.start, block.start])
            spans[-1][1] = block[-1]
        return spans


def blocks_of(statements: Sequence[Statement], decoded: Sequence[Decoded]) -> list[Block]:
    """The basic blocks of the statements. A delay slot, an insn or a packet is never split."""
    count = len(statements)
    starts = {0, count, *(index for index, each in enumerate(statements) if each.labelled)}
    starts.update(index for index, each in enumerate(statements) if each.apart)
    exits: dict[int, tuple[Flow, int | None]] = {}
    for index, (statement, line) in enumerate(zip(statements, decoded, strict=True)):
        # A line that could not be decoded may be the branch that closes a loop.
        unknown = not line.candidates and not line.continues and statement.target is not None
        flow = "branch" if unknown or statement.loops_back else line.flow
        if flow is None:
            continue
        end, target = index + 1, statement.target
        while end < count and decoded[end].continues and not statements[end].labelled:
            target = statements[end].target if target is None else target
            end += 1
        while end < count and statements[end].joined:
            end += 1
        end = min(max(end, index + 1 + statement.delayed), count)
        exits[end] = flow, None if flow in ("call", "return") else target
    targets = {target for _, target in exits.values() if target is not None}
    entries = starts | targets
    ended = {end for end, (flow, _) in exits.items() if flow in ("jump", "return")}
    ordered = sorted(entries.union(exits))
    numbers = {start: number for number, start in enumerate(ordered)}
    blocks = []
    for start, end in pairwise(ordered):
        flow, target = exits.get(end, (None, None))
        falls = flow not in ("jump", "return") and end < count and not statements[end].apart
        falls = falls and statements[end].function == statements[start].function
        # Padding or a table after a jump never runs. If it fell through, it would look like a
        # second entry to a loop.
        reached = start in (targets if statements[start].data else entries)
        idle = (each.padding or each.data for each in statements[start:end])
        if start in ended and not reached and all(idle):
            falls = False
            ended.add(end)
        following = (numbers[x] for x in (end if falls else None, target) if x is not None)
        leaves = (flow is not None and target is None) or not (falls or flow == "jump")
        blocks.append(Block(range(start, end), tuple(following), leaves))
    return blocks


def loops_of(blocks: Sequence[Block]) -> list[Loop]:
    """The loops among the blocks, in the order of their first lines."""
    self_loops = {number for number, block in enumerate(blocks) if number in block.successors}
    predecessors: list[list[int]] = [[] for _ in blocks]
    for number, block in enumerate(blocks):
        for successor in block.successors:
            predecessors[successor].append(number)
    loops = [
        Loop([blocks[number].statements], lead_in=_lead_in(blocks, predecessors, [number]))
        for number in self_loops
    ]
    cycles = _cycles(blocks, range(len(blocks)))
    for depth in range(1, MAX_DEPTH + 1):
        nested = []
        for members in cycles:
            entered = (n for n in members if not members.issuperset(predecessors[n]))
            header = min(entered, default=min(members))
            inner = _cycles(blocks, members - {header})
            path = _way_round(blocks, members, header)
            first = path.index(min(path))
            ranges = [blocks[number].statements for number in path[first:] + path[:first]]
            lead_in = _lead_in(blocks, predecessors, path)
            lead_in += (index for number in path[:first] for index in blocks[number].statements)
            innermost = not inner and self_loops.isdisjoint(members)
            hides_more = bool(inner) and depth == MAX_DEPTH
            loops.append(Loop(ranges, innermost, lead_in=lead_in, hides_more=hides_more))
            nested += inner
        cycles = nested
    return sorted(loops, key=lambda loop: (loop.path[0].start, -len(loop.path)))


def is_read_later(
    blocks: Sequence[Block], decoded: Sequence[Decoded], index: int, units: Set[Hashable]
) -> bool | None:
    """Whether any path reads the register ``units`` that line ``index`` writes; None if unknown."""
    first = bisect_right(blocks, index, key=lambda block: block.statements.start) - 1
    pending = [(first, index + 1)]
    seen: set[int] = set()
    verdict: bool | None = False
    while pending and len(seen) < _MOST_BLOCKS_SEARCHED:
        number, start = pending.pop()
        statements, successors, leaves = blocks[number]
        for line in decoded[max(start, statements.start) : statements.stop]:
            if any(units & use.units for use in line.uses):
                return True
            if not line.candidates or line.hidden_use or line.flow == "call":
                verdict = None
            if any(units <= written.units for written in line.defs):
                break
        else:
            verdict = None if leaves else verdict
            pending += ((each, 0) for each in successors if each not in seen)
            seen.update(successors)
    return None if pending else verdict


def _lead_in(
    blocks: Sequence[Block], predecessors: Sequence[Sequence[int]], path: Sequence[int]
) -> list[int]:
    """The statements that run just before a loop, back to the nearest join of control flow."""
    statements: list[int] = []
    ways_in = set(predecessors[path[0]]) - {path[-1]}
    while len(ways_in) == 1 and len(statements) < _LONGEST_LEAD_IN:
        (block,) = ways_in
        statements[:0] = blocks[block].statements[len(statements) - _LONGEST_LEAD_IN :]
        ways_in = set(predecessors[block])
    return statements


def _way_round(blocks: Sequence[Block], members: Collection[int], header: int) -> list[int]:
    """One path round a loop. It falls through where it can, as the likely path usually does."""
    path, pending, seen = [header], [iter(blocks[header].successors)], {header}
    while len(path) == 1 or header not in blocks[path[-1]].successors:
        block = next((each for each in pending[-1] if each in members and each not in seen), None)
        if block is None:
            del path[-1], pending[-1]
        else:
            seen.add(block)
            path.append(block)
            pending.append(iter(blocks[block].successors))
    return path


def _cycles(blocks: Sequence[Block], among: Collection[int]) -> list[set[int]]:
    """The strongly connected components that have more than one block, by Tarjan's algorithm."""
    components = []
    order: dict[int, int] = {}
    lowest: dict[int, int] = {}  # only of blocks whose component is still open
    stack: list[int] = []
    walk: list[tuple[int, int, Iterator[int]]] = []

    def enter(block: int) -> None:
        order[block] = lowest[block] = len(order)
        walk.append((block, len(stack), (n for n in blocks[block].successors if n in among)))
        stack.append(block)

    for root in among:
        if root not in order:
            enter(root)
        while walk:
            block, depth, successors = walk[-1]
            if (unseen := next((n for n in successors if n not in order), None)) is not None:
                enter(unseen)
                continue
            walk.pop()
            reached = (lowest[n] for n in (block, *blocks[block].successors) if n in lowest)
            lowest[block] = min(reached)
            if lowest[block] == order[block]:
                components.append(set(stack[depth:]))
                while len(stack) > depth:
                    del lowest[stack.pop()]
    return [members for members in components if len(members) > 1]


def functions_with_loops(listing: Listing) -> Listing:
    """The listing with only the functions that have a backward branch, and so may have a loop."""
    looping = {
        each.function
        for index, each in enumerate(listing.statements)
        if each.target is not None and each.target <= index
    }
    return listing.in_functions(looping)


def decoded_loops(decoder: Decoder, statements: Sequence[Statement]) -> list[Decoded]:
    """A result for each statement, decoding only the lines needed to find and time the loops.

    Lines that look like jumps are decoded first. Then the lines of the loops are decoded, and the
    loops are found again, until no new line is needed.
    """
    decoded = [Decoded(each.line) for each in statements]
    done: set[int] = set()
    wanted = {
        index
        for index, each in enumerate(statements)
        if each.target is not None or "," not in each.shown or re.search(r"\bpc\b", each.shown)
    }
    while not wanted <= done:
        order = sorted(wanted)
        lines = decoder.decode([statements[index].line for index in order])
        for index, line in zip(order, lines, strict=True):
            decoded[index] = line
        done |= wanted
        loops = loops_of(blocks_of(statements, decoded))
        wanted = {index for loop in loops for index in (*loop.lead_in, *loop.statements)}
    return decoded


def loops_in(regions: Sequence[Region], blocks: Sequence[Block], loops: list[Loop]) -> list[Loop]:
    """The loops in the marked regions. As in llvm-mca, a region with no loop counts as a loop."""
    loop_starts = [loop.path[0].start for loop in loops]
    block_starts = [block.statements.start for block in blocks]
    marked = []
    for name, statements in regions:
        start, stop = statements.start, statements.stop
        begun = loops[bisect_left(loop_starts, start) : bisect_left(loop_starts, stop)]
        inside = [loop for loop in begun if all(block.stop <= stop for block in loop.path)]
        if not inside and statements:
            cuts = block_starts[bisect_right(block_starts, start) : bisect_left(block_starts, stop)]
            inside = [Loop([range(*ends) for ends in pairwise([start, *cuts, stop])])]
        marked += [loop._replace(region=name) for loop in inside]
    return marked
