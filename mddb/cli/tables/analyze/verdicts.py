"""Says in a sentence or a row what bounds a loop."""

from collections.abc import Collection, Sequence

from mddb.cli.tables.table import number, paragraph, table
from mddb.cli.terminal import harmless, styled
from mddb.names import shared_prefix, some
from mddb.questions.analyze.rows import LineRow, LoopRow, Stall
from mddb.timing.issuing import RESULT
from mddb.timing.pressure import ISSUE_WIDTH


def side_name(row: LineRow | LoopRow, owners: Collection[tuple[str, ...]]) -> str:
    """The source, and the CPU too if a source answers for several."""
    one_each = len({source for source, *_ in owners}) == len(owners)
    return row.source if one_each else " ".join([row.source, *row.cpus])


def title_of(loop: LoopRow) -> str:
    names = [loop.function, loop.region and f"region {loop.region}"]
    return ", ".join([*filter(None, names), _lines_of(loop)])


def verdict(name: str, loop: LoopRow) -> list[str]:
    """The estimate and its cause, and under it the figures behind them."""
    if loop.cycles is None:
        return [f"{harmless(name)}  no estimate: {loop.partial}"]
    cycles = styled(f"{_figure(loop.cycles)} cycle{'s' * (loop.cycles != 1)}", "bold")
    low, high = map(_figure, loop.chain_range)
    declared = (
        f" ({loop.where.rpartition('/')[2]})" if loop.where and loop.bound == "pressure" else ""
    )
    details = [
        f"chain {_figure(loop.chain)}" + f" ({low} to {high})" * (low != high),
        f"{_unit(loop) or 'pressure'} {_figure(loop.pressure)}{declared}",
        "simulated in order" if loop.simulated else "not simulated",
    ]
    indent = " " * (len(name) + 2)
    lines = [
        f"{harmless(name)}  {cycles} an iteration, bound by {harmless(_bound(loop))}",
        paragraph("; ".join(details), indent),
    ]
    return lines + [styled(f"{indent}partial: {loop.partial}", "warning")] * bool(loop.partial)


def loops_table(loops: Sequence[LoopRow]) -> str:
    if not loops:
        return "no loops"
    return table(
        (
            {
                "function": loop.region or loop.function,
                "lines": f"{loop.first}-{loop.last}",
                "source": loop.source,
                "cpus": ", ".join(loop.cpus),
                "cycles": number(loop.cycles),
                "chain": loop.chain,
                "pressure": loop.pressure,
                "bound by": _cause(loop),
                "note": ", ".join(
                    ["outer"] * (not loop.innermost) + ["partial"] * bool(loop.partial)
                ),
            }
            for loop in sorted(loops, key=lambda loop: (loop.first, loop.last))
        ),
        strong=["cycles"],
        drop=["pressure", "chain"],
        clip=["bound by", "function"],
    )


def _lines_of(loop: LoopRow) -> str:
    """Of several blocks, those on the path."""
    if len(loop.blocks) == 1:
        return f"lines {loop.first}-{loop.last}"
    spans = (f"{first}-{last}" if first != last else str(first) for first, last in loop.blocks)
    return f"along lines {some(spans, 8)}"


def _cause(loop: LoopRow) -> str | None:
    if loop.bound == "chain":
        return f"chain through {some(loop.registers, 3)}"
    return "in-order stalls" if loop.bound == "order" else _unit(loop)


def _bound(loop: LoopRow) -> str:
    if loop.bound != "order":
        return "the " * (loop.bound == "chain" or loop.unit == ISSUE_WIDTH) + (_cause(loop) or "")
    worst = max(loop.stalls, key=lambda stall: stall.cycles, default=None)
    if worst is None or worst.cycles < 2:
        return "in-order issue"
    return f"stalls: line {worst.line} waits {worst.cycles} for {awaited(worst)}"


def awaited(stall: Stall) -> str:
    if stall.producer is not None:
        return f"{'line' if stall.cause == RESULT.cause else 'write-back of'} {stall.producer}"
    return stall.units[0] if stall.units else stall.cause


def _unit(loop: LoopRow) -> str | None:
    """``a53_slot0|a53_slot1`` is ``a53_slot0|slot1``."""
    if loop.unit is None:
        return None
    first, *others = names = loop.unit.split("|")
    return "|".join([first, *(name.removeprefix(shared_prefix(names)) for name in others)])


def _figure(cycles: float) -> str:
    return f"{round(cycles, 2):g}"
