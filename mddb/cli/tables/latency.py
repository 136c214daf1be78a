"""The tables of ``query latency`` and ``query bypass``. See `cases` for the layout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mddb.cli.tables.cases import (
    CaseBlock,
    CaseLayout,
    brief_cases,
    every_case,
    of_interest,
    pair_count,
    subjects,
)
from mddb.cli.tables.table import Cell, Line, file_line, number, paragraph, table, units_text
from mddb.description.place import Place
from mddb.names import cpus_text, some, with_alternative
from mddb.relations import group_by
from mddb.terms.term import MAX_SOURCES_IN_DETAIL, asks_for_a_list

if TYPE_CHECKING:
    from mddb.questions.latency import LatencyRow
    from mddb.questions.pair_latency import BypassRow, PairLatencyRow

    PairRow = BypassRow | PairLatencyRow

Row = TypeVar("Row", bound="LatencyRow | BypassRow | PairLatencyRow")

_RULES = {"bypass": "bypass", "forwarding": "forwarding", "read-advance": "read advance"}


def latency_table(rows: Sequence[LatencyRow], term: str, every: bool, by_cpu: bool) -> str:
    """The table of each instruction's or class's own latency, throughput and units."""
    blocks = [_insn_block(cases) for cases in subjects(rows)]
    drop = ("implicit", "class", "uops", "name", "asm")
    cells = _named_insn_cells if every else _insn_cells
    layout = CaseLayout("instruction", "form", cells, _insn_caveats, drop, ("units",), _into_itself)
    return _table(blocks if every else _by_vtype(blocks), layout, [term], every, by_cpu)


def pair_table(rows: Sequence[PairRow], terms: tuple[str, str], every: bool, by_cpu: bool) -> str:
    """The table of the cycles from each producer to each consumer."""
    # Hide the pairs in which the consumer cannot read the producer's register, unless all of the
    # source's pairs are like that.
    sources_that_feed = {row.source for row in rows if row.feeds is not False}
    shown = (
        row
        for row in rows
        if every or row.feeds is not False or row.source not in sources_that_feed
    )
    blocks = [_pair_block(cases) for cases in subjects(shown)]
    layout = CaseLayout("producer → consumer", "pair", _pair_cells, _pair_caveats, ("through",))
    return _table(blocks, layout, terms, every, by_cpu)


def _table(
    blocks: list[CaseBlock[Row]],
    layout: CaseLayout[Row],
    terms: Sequence[str],
    every: bool,
    by_cpu: bool,
) -> str:
    """The table of the blocks.

    If there are many sources, no CPU is given, and no term is a glob or attribute, the result is an
    overview with a line for each source.
    """
    lists = asks_for_a_list(*terms)
    if not blocks:
        return "no rows"
    if every:
        return every_case(blocks, layout)
    if (
        not (lists or by_cpu)
        and len({block.rows[0].source for block in blocks}) > MAX_SOURCES_IN_DETAIL
    ):
        return _overview(blocks, layout, terms)
    return brief_cases(blocks, layout, lists)


def _insn_block(rows: list[LatencyRow]) -> CaseBlock[LatencyRow]:
    name = with_alternative(rows[0].producer, rows[0].alternative)
    return CaseBlock(
        rows,
        label=(rows[0].asm or name,),
        name=name,
        conditions=[row.predicate or row.when for row in rows],
        figures=tuple((row.latency, row.via, *_into_itself(row).items()) for row in rows),
        details=tuple((row.throughput, row.uops, *(row.units or ())) for row in rows),
        forms=1 if rows[0].asm else 0,
    )


def _by_vtype(blocks: list[CaseBlock[LatencyRow]]) -> list[CaseBlock[LatencyRow]]:
    """Merge the blocks of a RISC-V vector instruction that differ only in their vtype."""
    alike = defaultdict(list)
    for index, block in enumerate(blocks):
        answer = block.cpus, block.label, block.figures, block.details, *block.conditions
        alike[answer if block.rows[0].vtype else index].append(block)
    merged = []
    for first, *others in alike.values():
        vtypes = tuple(vtype for each in (first, *others) if (vtype := each.rows[0].vtype))
        if vtypes:
            label = *first.label, f"({_vtypes_text(vtypes)})"
            figures = tuple((own, vtypes) for own in first.figures)
            merged.append(first._replace(label=label, figures=figures))
        else:
            merged.append(first)
    return merged


def _vtypes_text(vtypes: Iterable[str]) -> str:
    """The vtypes as compact text, in which ``e16/e32 m1/m2`` stands for all four combinations."""
    lmuls: dict[str, dict[str, None]] = defaultdict(dict)
    for sew, _, lmul in (vtype.rpartition(", ") for vtype in vtypes):
        lmuls[sew][lmul] = None
    sews = defaultdict(list)
    for sew, group in lmuls.items():
        sews["/".join(group)].append(sew)
    return "; ".join(f"{'/'.join(group)} {lmul}".strip() for lmul, group in sews.items())


def _insn_cells(row: LatencyRow) -> Line:
    implicit = {"writes": row.implicit_defs, "reads": row.implicit_uses}
    fallback = row.via == "fallback" and row.latency is not None
    return {
        "latency": f"{row.latency} (fallback)" if fallback else number(row.latency),
        "throughput": row.throughput,
        "uops": row.uops,
        "units": units_text(row.units or ()),
        "implicit": "; ".join(f"{verb} {some(names)}" for verb, names in implicit.items() if names),
        "name": with_alternative(row.producer, row.alternative) if row.asm else None,
        "class": None if row.class_ == row.producer or row.via == "fallback" else row.class_,
        "where": row.chosen_where or row.where,
    }


def _named_insn_cells(row: LatencyRow) -> Line:
    """The cells of a row with ``--all``, where the first column already has the exact name."""
    return {**_insn_cells(row), "name": None, "asm": row.asm, "vtype": row.vtype}


def _into_itself(row: LatencyRow) -> dict[str, Cell]:
    """The latencies from an instruction into a copy of itself, keyed by a label for the table.

    Only those that differ from the instruction's own latency are included.
    """
    if row.latency is None or row.via == "fallback":
        return {}

    def figure(use: str) -> Cell:
        cycles = row.chain_by_use[use]
        return f"{cycles} (fallback)" if use in row.chain_fallbacks else cycles

    uses = group_by(row.chain_by_use, figure)
    if row.latency in uses or row.chain_fallbacks:
        return {f"into {'/'.join(operands)}": n for n, operands in uses.items() if n != row.latency}
    ways = {f"into itself if {guard}": cycles for guard, cycles in row.chain_if.items()}
    if row.chain is not None:
        ways[f"from {row.chain_def} into itself" if row.chain_def else "into itself"] = row.chain
    return {label: number(cycles) for label, cycles in ways.items() if cycles != row.latency}


def _insn_caveats(rows: Sequence[LatencyRow]) -> list[str]:
    replaced = [row for row in rows if row.overridden]
    if not replaced:
        return []
    first, names = replaced[0], some((row.producer for row in replaced), 2)
    share = f"{first.overridden} of the {first.instructions}" if len(replaced) == 1 else "some"
    return [f"An InstRW gives other numbers to {share} instructions of {names}."]


def _pair_block(rows: list[PairRow]) -> CaseBlock[PairRow]:
    row = rows[0]
    producer = with_alternative(row.producer, row.producer_alternative)
    consumer = with_alternative(row.consumer, row.consumer_alternative)
    first, second = row.producer_asm or producer, row.consumer_asm or consumer
    if "def" in row.depends_on:
        first += f" ({row.def_})"
    # For a fallback, name the consumer instruction. It may be the only one in its class that reads
    # an operand for which the itinerary gives no cycle.
    of = (
        f" of {row.consumer_instruction}"
        if row.consumer_instruction and row.via == "fallback"
        else ""
    )
    use = [f"({row.use}{of})"] if "use" in row.depends_on else []
    return CaseBlock(
        rows,
        label=(first, f"→ {second}", *use),
        name=" ".join(filter(None, [producer, row.def_, "→", consumer, row.use])),
        conditions=[row.predicate or row.when for row in rows],
        figures=tuple((row.latency, row.via in _RULES, row.via == "fallback") for row in rows),
        details=tuple((row.via, row.default, row.declared, row.where) for row in rows),
        forms=pair_count(row.producer_forms, row.consumer_forms),
        sequence=row.sequence,
        special=tuple(row.special),
    )


def _pair_cells(row: PairRow) -> Line:
    by = _RULES.get(row.via or "", row.via)
    if row.via in _RULES and row.default is not None:
        by = f"{by}, from {row.default}"
    elif row.latency is None and row.default is not None:
        by = f"no rule is shown; {row.default} without one"
    where = row.chosen_where or row.where
    if row.adjusted_where and row.latency != row.declared:
        by = f"{_code_name(row.adjusted_where)}, declared {number(row.declared)}"
    if row.fused:
        by = f"{by}; fused"
    return {"cycles": number(row.latency), "by": by, "through": row.register, "where": where}


def _code_name(adjusted_where: str) -> str:
    """A short name for the code that adjusts a latency: a ``file:line`` or a C++ method's name."""
    if isinstance(adjusted_where, Place):
        return file_line(adjusted_where)
    return adjusted_where.rpartition("::")[2]


def _pair_caveats(rows: Sequence[PairRow]) -> list[str]:
    """Footnotes that say where the target's C or C++ code may change the latencies."""
    notes = dict.fromkeys((row.source, row.note) for row in rows if row.note)
    if len(notes) > 2:
        sources = some(dict.fromkeys(source for source, _ in notes))
        return [f"The compiler's code may change some of these in {sources}; --explain says how."]
    return [f"{source}: {note}." for source, note in notes]


class _Span(NamedTuple):
    """The range of latencies on one CPU.

    The two flags say whether any of them comes from a forwarding rule, or from a guessed match.
    """

    least: int
    most: int
    forwarded: bool
    guessed: bool


def _overview(
    blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row], terms: Sequence[str]
) -> str:
    """A table with a line for each source: its commonest latency, and fastest and slowest CPUs."""
    by_cpu: dict[str, dict[str, list[Row]]] = defaultdict(dict)
    for block in of_interest(blocks, layout.noun, many_models=True)[0]:
        for cpu in block.rows[0].selectable_cpus:
            cpu_rows = by_cpu[block.rows[0].source].setdefault(cpu, [])
            # For a mnemonic, count only each CPU's first form, which is the simplest.
            if not (block.forms and cpu_rows):
                cpu_rows += block.rows
    lines = {source: _source_line(source, cpus) for source, cpus in by_cpu.items()}
    rows = [row for cpus in by_cpu.values() for cpu_rows in cpus.values() for row in cpu_rows]
    legend = ["+N: more CPUs."]
    if any(row.via in _RULES for row in rows):
        legend.append("*: by a bypass or read advance.")
    remarks = ["  ".join([*legend, "For more, give --source or --cpu."])]
    if only_fallbacks := [source for source, line in lines.items() if line is None]:
        remarks.append(f"The description gives no figure in {some(only_fallbacks, 3)}.")
    if len(terms) > 1:
        remarks += layout.caveats(rows)
    text = table(filter(None, lines.values()), caption=())
    title = f"from {terms[0]} to {terms[1]}" if len(terms) > 1 else f"that {terms[0]} takes"
    return "\n".join([paragraph(f"Cycles {title}"), text, *map(paragraph, remarks)])


def _source_line(source: str, cpus: dict[str, list[Row]]) -> Line | None:
    """A source's line in the overview; None if the source has only fallbacks."""
    alike = defaultdict(list)
    for cpu, rows in cpus.items():
        if cycles := [
            row.latency for row in rows if row.latency is not None and row.via != "fallback"
        ]:
            marks = any(row.via in _RULES for row in rows), any(row.guessed for row in rows)
            alike[_Span(min(cycles), max(cycles), *marks)].append(cpu)
    if not alike:
        return None

    def cell(span: _Span) -> str:
        text = str(span.least) if span.least == span.most else f"{span.least}-{span.most}"
        if span.forwarded:
            text += "*"
        if span.guessed:
            text += " (guess)"
        models = dict.fromkeys(name for cpu in alike[span] for name in cpus[cpu][0].models)
        return f"{text} on {cpus_text(alike[span], list(models), 1)}"

    commonest = max(alike, key=lambda span: len(alike[span]))
    fastest, slowest = min(alike), max(alike, key=lambda span: (span.most, span.least))
    return {
        "source": source,
        "commonest": cell(commonest),
        "fastest": cell(fastest) if fastest.least < commonest.least else None,
        "slowest": cell(slowest) if slowest.most > commonest.most else None,
    }
