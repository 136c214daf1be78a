"""Says in a sentence or a row what bounds a loop."""

from collections.abc import Collection, Sequence

from mddb.cli.tables.table import Cell, number, paragraph, table
from mddb.cli.terminal import harmless, styled
from mddb.names import shared_prefix, some
from mddb.questions.analyze.rows import LineRow, LoopRow, Stall
from mddb.timing.issuing import RESULT
from mddb.timing.pressure import ISSUE_WIDTH

# Stalls alone are said to bound a loop if the chain and the pressure are less of it than this.
_MOST_OF_IT = 0.75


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
    busiest = f"the {ISSUE_WIDTH}" if loop.unit == ISSUE_WIDTH else _unit(loop)
    details = [
        f"chain {_figure(loop.chain)}" + f" ({low} to {high})" * (low != high),
        f"pressure {_figure(loop.pressure)}" + f" on {busiest}{declared}" * bool(loop.unit),
        *["simulated in order"] * loop.simulated,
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


def overview(loops: Sequence[Sequence[LoopRow]], owners: Collection[tuple[str, ...]]) -> str:
    """A row for each loop, given as what each of two sources says of it."""
    names = list(dict.fromkeys(side_name(loop, owners) for same in loops for loop in same))
    # Keys must differ, where headings need not.
    causes = {name: "bound by" + " " * position for position, name in enumerate(names)}
    lines = []
    for same in loops:
        first, by_name = same[0], {side_name(loop, owners): loop for loop in same}
        line: dict[str, Cell] = {
            "function": first.region or first.function,
            "lines": f"{first.first}-{first.last}",
        }
        for name in names:
            loop = by_name.get(name)
            line[name] = number(loop.cycles if loop else None)
            line[causes[name]] = _cause(loop, brief=True) if loop else None
        lines.append(line | {"note": "partial" * any(loop.partial for loop in same)})
    body = table(lines, strong=names, clip=[*causes.values(), "function"])
    return f"cycles an iteration\n{body}"


def register_name(name: str) -> str:
    """Some assemblers call a register by its bare number."""
    return f"register {name}" if name.isdigit() else name


def _lines_of(loop: LoopRow) -> str:
    if len(loop.spans) == 1:
        return f"lines {loop.first}-{loop.last}"
    spans = (f"{first}-{last}" if first != last else str(first) for first, last in loop.spans)
    return f"along lines {some(spans, 8)}"


def _cause(loop: LoopRow, brief: bool = False) -> str | None:
    if loop.cycles is None:
        return None
    if _mostly_stalls(loop):
        return "stalls"
    chain = "chain" + f" through {some(map(register_name, loop.registers), 3)}" * (not brief)
    main = chain if loop.chain >= loop.pressure and loop.registers else _unit(loop)
    return f"{main} + stalls" if loop.bound == "order" else main


def _mostly_stalls(loop: LoopRow) -> bool:
    return max(loop.chain, loop.pressure) < _MOST_OF_IT * (loop.cycles or 0)


def _bound(loop: LoopRow) -> str:
    if not _mostly_stalls(loop):
        named_unit = loop.chain < loop.pressure and loop.unit != ISSUE_WIDTH
        return "the " * (not named_unit) + cause if (cause := _cause(loop)) else "nothing"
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
