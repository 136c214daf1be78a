"""The tables of ``analyze``: each loop's estimate, and then its lines."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from mddb.answer import Step
from mddb.cli.tables.analyze_lines import LineTables, SourceLines, awaited, register_name
from mddb.cli.tables.cases import explanations
from mddb.cli.tables.table import Cell, cell_text, file_line, marks, number, paragraph, table
from mddb.cli.terminal import harmless, styled
from mddb.names import counted, shared_prefix, some
from mddb.questions.analyze.bounds import ISSUE_WIDTH
from mddb.questions.analyze.rows import Analysis, Input, LineRow, LoopRow

# If there are more loops than this, the output starts with a list of them.
_FEW_LOOPS = 2
_STEPS_SHOWN_ONCE = ("model", "code", "hook", "result")
# A loop is reported as bound by stalls if its dependence chain and its resource pressure each
# account for less than this fraction of its cycles.
_STALL_THRESHOLD = 0.75

# The sources in the answer. Each tuple is a source's name followed by its CPUs.
_Answering = Collection[tuple[str, ...]]


def analysis_table(answer: Analysis[Any], every: bool) -> str:
    """The tables of the innermost loops.

    If ``every`` is set or there is no loop, the tables cover all the lines instead.
    """
    lines, loops = answer.lines, answer.loops
    tables, answering = LineTables(every), {(row.source, *row.cpus) for row in lines}
    same_loop = defaultdict(list)
    for loop in loops:
        if loop.innermost:
            same_loop[loop.first, loop.last, loop.region].append(loop)
    groups = sorted(same_loop.values(), key=lambda group: group[0].first)
    listed = []
    if every and loops:
        listed.append(loops_table(loops))
    elif len(groups) > _FEW_LOOPS:
        innermost = [loop for group in groups for loop in group]
        listed.append(
            _loops_side_by_side(groups, answering)
            if len(answering) == 2
            else loops_table(innermost)
        )
    if groups and not every:
        parts = [_loop(group, tables, answering) for group in groups]
        shown = [row for group in groups for loop in group for row in loop.body]
    else:
        parts, shown = list(_functions(lines, loops, tables, answering)), list(lines)
    remarks = list(_assumption_remarks(shown))
    if answer.left_out:
        remarks.append(f"--all shows {counted(answer.left_out, 'other line')}.")
    if not loops:
        remarks.append("There is no loop; --as-loop makes the input one.")
    footer = filter(None, [tables.legend(), " ".join(remarks)])
    ending = "\n".join(styled(paragraph(line), "dim") for line in footer)
    return "\n\n".join(filter(None, [*listed, *parts, ending]))


def _loop(loops: Sequence[LoopRow], tables: LineTables, answering: _Answering) -> str:
    names = [_side_name(loop, answering) for loop in loops]
    heading = [styled(harmless(_title(loops[0])), "title")]
    for name, loop in zip(names, loops, strict=True):
        heading += _verdict(name.ljust(max(map(len, names))), loop)
    sides = [SourceLines(name, loop.body, [loop]) for name, loop in zip(names, loops, strict=True)]
    return "\n".join([*heading, "", *tables.drawn(sides), *_explained(sides)])


def _functions(
    lines: Sequence[LineRow],
    loops: Sequence[LoopRow],
    tables: LineTables,
    answering: _Answering,
) -> Iterator[str]:
    loops_in: dict[tuple[str | None, str], list[LoopRow]] = defaultdict(list)
    for loop in loops:
        if loop.innermost:
            loops_in[loop.function, _side_name(loop, answering)].append(loop)
    functions = defaultdict(list)
    for (function, name), run in groupby(lines, lambda r: (r.function, _side_name(r, answering))):
        # Leave out the row of a line that has only a -dp comment, since it repeats the insn's row.
        rows = [row for row in run if row.part_of is None or not row.latencies]
        # For a line in a loop, use the row from the loop's analysis. That row also has the inputs
        # that come from the loop's other basic blocks.
        in_loops = {
            (r.line, r.text): r for loop in loops_in[function, name] for r in loop.body[::-1]
        }
        rows = [in_loops.get((row.line, row.text), row) for row in rows]
        functions[function].append(SourceLines(name, rows, loops_in[function, name]))
    for function, sides in functions.items():
        names = " and ".join(dict.fromkeys(side.name for side in sides))
        title = styled(harmless(", ".join(filter(None, [function, names]))), "title")
        yield "\n".join([title, *tables.drawn(sides), *_explained(sides)])


def _explained(sides: Sequence[SourceLines]) -> list[str]:
    """The lines of ``--explain``. Lines and inputs with equal steps share one explanation."""
    titled = []
    shown: set[Step] = set()
    for side in sides:
        alike = defaultdict(list)
        for line, subject, subject_steps in _steps_of(side):
            alike[tuple(subject_steps)].append((line, subject))
        for steps, ((line, subject), *others) in alike.items():
            title = f"line {line}: {subject}"
            if len(sides) > 1:
                title = f"{side.name}, {title}"
            if also := some(str(other) for other, _ in others if other != line):
                title += f" (likewise {also})"
            titled.append((title, [step for step in steps if step not in shown]))
            shown.update(step for step in steps if step.kind in _STEPS_SHOWN_ONCE)
    return explanations(titled)


def _steps_of(side: SourceLines) -> Iterator[tuple[int, str, list[Step]]]:
    """The explanation steps of each line and each input.

    An input omits the steps that are already shown for its producer or its consumer.
    """
    explained = [row for row in side.rows if row.steps]
    by_line = {row.line: row.steps for row in explained}
    for row in explained:
        yield row.line, row.text, row.steps
        for feed in row.inputs:
            shown = (*row.steps, *by_line.get(feed.line, ()))
            if steps := [step for step in feed.steps if step not in shown]:
                takes = " or ".join(map(str, feed.latencies)) or "an unknown time"
                yield row.line, f"{feed.register or 'memory'} from {feed.line} takes {takes}", steps


def _assumption_remarks(rows: Iterable[LineRow]) -> Iterator[str]:
    """Remarks on what the estimates assume about ambiguous lines and undecided conditions."""
    conditions: dict[str, None] = {}
    ambiguous = False
    for row in rows:
        answers: list[LineRow | Input] = [row, *row.inputs]
        for answer in answers:
            if len(answer.latencies) > 1:
                conditions.update((each.when, None) for each in answer.possible if each.when)
        ambiguous |= len(row.latencies) > 1 and sum(not each.when for each in row.possible) > 1
    if ambiguous:
        yield "Estimates take the first insn that a line can be (see GCC's -dp)."
    if conditions:
        named = some(conditions, 2)
        yield f"Estimates treat {named if len(named) < 55 else 'open conditions'} as false."


def _side_name(row: LineRow | LoopRow, answering: _Answering) -> str:
    """The label of a row's source.

    The label includes the CPUs if any source in the answer has several groups of CPUs.
    """
    one_each = len({source for source, *_ in answering}) == len(answering)
    return row.source if one_each else " ".join([row.source, *row.cpus])


def _title(loop: LoopRow) -> str:
    names = [loop.function, loop.region and f"region {loop.region}"]
    at = "" if loop.address is None else f" at {loop.address:#x}"
    return ", ".join([*filter(None, names), _lines_of(loop) + at])


def _verdict(name: str, loop: LoopRow) -> list[str]:
    """A headline with a loop's estimate and bottleneck, then lines with the supporting figures."""
    if loop.cycles is None or loop.cycles_range is None:
        return [f"{harmless(name)}  no estimate: {loop.partial}"]
    fewest, most = map(cell_text, loop.cycles_range)
    figure = most if fewest == most else f"{fewest} to {most}"
    cycles = styled(f"{figure} {'cycle' if figure == '1' else 'cycles'}", "bold")
    details = f"the dependence chain needs {cell_text(loop.chain)}"
    low, high = map(cell_text, loop.chain_range)
    if low != high:
        details += f" ({low} to {high})"
    if loop.unit:
        unit = f"the {ISSUE_WIDTH}" if loop.unit == ISSUE_WIDTH else _unit(loop)
        details += f" and {unit} needs {cell_text(loop.pressure)}"
        if loop.where and loop.bound == "pressure":
            details += f" ({file_line(loop.where)})"
    if fewest != most:
        details += f"; {cell_text(loop.cycles)} in the case shown"
    headline, unordered = f"{cycles} an iteration", max(loop.chain, loop.pressure)
    if loop.out_of_order is None and loop.cycles > unordered:
        headline += " in order"
        details += f"; out of order it would take {cell_text(unordered)}"
    elif loop.simulated and not loop.out_of_order:
        details += "; simulated in order"
    if loop.may_alias:
        details += "; assumes no aliasing"
    if loop.partial:
        headline += f" ({styled('partial', 'warning')})"
    indent = " " * (len(name) + 2)
    lines = [f"{harmless(name)}  {headline}, bound by {harmless(_bound(loop))}"]
    if loop.partial:
        lines.append(styled(paragraph(f"partial: {loop.partial}", indent), "warning"))
    lines.append(paragraph(details, indent))
    if loop.out_of_order and loop.in_order not in (None, loop.cycles):
        believed = cell_text(loop.in_order)
        lines.append(f"{indent}GCC's scheduler issues in order, and so believes {believed}")
    return lines


def loops_table(loops: Sequence[LoopRow]) -> str:
    if not loops:
        return "no loops"
    slowest: dict[tuple[int, int], float] = defaultdict(float)
    for loop in loops:
        slowest[loop.first, loop.last] = max(slowest[loop.first, loop.last], loop.cycles or 0)
    return table(
        (
            {
                **_place(loop),
                "source": loop.source,
                "cpus": ", ".join(loop.cpus),
                "cycles": _cycles(loop),
                "chain": loop.chain,
                "pressure": loop.pressure,
                "bound by": _cause(loop),
                "note": marks(outer=not loop.innermost, partial=bool(loop.partial)),
            }
            for loop in sorted(loops, key=lambda x: (-slowest[x.first, x.last], x.first, x.last))
        ),
        strong=["cycles"],
        drop=["pressure", "chain"] if loops[0].address is None else ["lines", "pressure", "chain"],
        clip=["bound by", "function"],
    )


def _place(loop: LoopRow) -> dict[str, Cell]:
    return {
        "function": loop.region or loop.function,
        "address": None if loop.address is None else f"{loop.address:#x}",
        "lines": f"{loop.first}-{loop.last}",
        "samples": loop.samples,
    }


def _cycles(loop: LoopRow) -> Cell:
    fewest, most = map(cell_text, loop.cycles_range or (0, 0))
    return number(loop.cycles) if fewest == most else f"{fewest} to {most}"


def _loops_side_by_side(loops: Sequence[Sequence[LoopRow]], answering: _Answering) -> str:
    """A table that compares two sources. Each item of ``loops`` is one loop's row from each."""
    names = list(dict.fromkeys(_side_name(loop, answering) for same in loops for loop in same))
    # Pad each "bound by" heading with blanks, since the keys of columns must differ.
    causes = {name: "bound by" + " " * position for position, name in enumerate(names)}
    lines = []
    for same in sorted(loops, key=lambda same: -max(loop.cycles or 0 for loop in same)):
        by_name = {_side_name(loop, answering): loop for loop in same}
        line = _place(same[0])
        for name in names:
            loop = by_name.get(name)
            line[name] = _cycles(loop) if loop else number(None)
            line[causes[name]] = _cause(loop, brief=True) if loop else None
        lines.append(line | {"note": marks(partial=any(loop.partial for loop in same))})
    body = table(lines, strong=names, clip=[*causes.values(), "function"])
    return f"cycles an iteration\n{body}"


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
    carriers = list(map(register_name, loop.registers))
    if loop.through_memory:
        carriers.insert(0, "memory")
    chain = "chain" if brief else f"chain through {some(carriers, 3)}"
    main = chain if loop.chain >= loop.pressure and carriers else _unit(loop)
    return f"{main} + stalls" if loop.bound == "order" else main


def _mostly_stalls(loop: LoopRow) -> bool:
    return max(loop.chain, loop.pressure) < _STALL_THRESHOLD * (loop.cycles or 0)


def _bound(loop: LoopRow) -> str:
    if not _mostly_stalls(loop):
        named_unit = loop.chain < loop.pressure and loop.unit != ISSUE_WIDTH
        cause = _cause(loop)
        return "nothing" if not cause else cause if named_unit else f"the {cause}"
    worst = max(loop.stalls, key=lambda stall: stall.cycles, default=None)
    if worst is None or worst.cycles < 2:
        return "in-order issue"
    return f"stalls: line {worst.line} waits {worst.cycles} for {awaited(worst)}"


def _unit(loop: LoopRow) -> str | None:
    """The name of the unit that limits the loop.

    In a choice of units, the common prefix is written only once: ``a53_slot0|slot1``.
    """
    if loop.unit is None:
        return None
    first, *others = names = loop.unit.split("|")
    return "|".join([first, *(name.removeprefix(shared_prefix(names)) for name in others)])
