"""The table of ``query latency`` with one term."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.folding import (
    FEW_MODELS,
    Block,
    is_brief,
    lines_of,
    model_count,
    runs,
    screenful,
    without_lacking,
)
from mddb.cli.tables.overview import FEW_SOURCES, Figure, TuneNames, overview
from mddb.cli.tables.remarks import explanations, fallbacks
from mddb.cli.tables.table import UNKNOWN, Cell, owners, paragraph, table
from mddb.database import Database
from mddb.names import some, with_alternative

if TYPE_CHECKING:
    from mddb.questions.latency import LatencyRow

_MOST_REMARKS = 3
_THROUGHPUT = "Throughput is in cycles for each instruction."


def latency_table(
    rows: Sequence[LatencyRow], term: str, every: bool, tunes: TuneNames, db: Database
) -> str:
    brief = is_brief(term)
    blocks = [_block(run) for run in runs(rows, _name, lambda row: row.when is None)]
    blocks, lacking = without_lacking(_by_vtype(blocks), keep=every)
    if not blocks:
        return "\n".join(lacking) or "no rows"
    if brief and not every and len({row.source for row in rows}) > FEW_SOURCES:
        return "\n".join(overview(_figures(blocks), f"that {term} takes", tunes))
    many = model_count(blocks) > FEW_MODELS
    shown: list[LatencyRow] = []

    def draw(blocks: list[Block[LatencyRow]]) -> str:
        shown[:] = (row for block in blocks for row in block.rows)
        # Where one line of assembly has several answers, only the name tells them apart.
        repeats = len({(block.owner, block.label) for block in blocks}) < len(blocks)
        return table(
            lines_of(blocks, "instruction", _cells),
            caption=(),
            sections=("source",) if many else ("source", "cpus"),
            strong=("latency",),
            drop=("class", "uops", *["name"] * (not repeats), *("units", "throughput") * many),
            clip=("units",),
            drop_last=("units", "throughput", "name"),
        )

    if every:
        shown += rows
        body = [table(map(_whole_line, rows), sections=("source", "cpus"), strong=("latency",))]
    else:
        body = screenful(blocks, draw, brief)
    titled = ((f"{owners(r.cpus, r.models)}: {_name(r)}: {_latency(r)}", r.steps) for r in shown)
    # A throughput of 1 is the same whichever way it is read.
    rate = "throughput" in body[0].partition("\n")[0] and any(
        row.throughput not in (None, 1) for row in shown
    )
    remarks = [*[_THROUGHPUT] * rate, *fallbacks(db, shown), *_remarks(shown), *lacking]
    return "\n".join([*body, *remarks, *explanations(titled)])


def _block(rows: list[LatencyRow]) -> Block[LatencyRow]:
    conditions = [row.predicate or row.when for row in rows]
    gist = tuple((_latency(row), row.via) for row in rows)
    rest = tuple((row.throughput, row.uops, *(row.units or ())) for row in rows)
    label = rows[0].asm or _name(rows[0])
    return Block(rows, conditions, label, (gist, rest, *conditions), gist)


def _by_vtype(blocks: list[Block[LatencyRow]]) -> list[Block[LatencyRow]]:
    """A RISC-V vector instruction gets a line for each answer, with the types that give it."""
    alike: dict[object, list[Block[LatencyRow]]] = defaultdict(list)
    for index, block in enumerate(blocks):
        alike[(block.owner, block.label, block.answer) if block.rows[0].vtype else index].append(
            block
        )
    return [
        own[0]._replace(
            label=f"{own[0].label} {text}", answer=(own[0].answer, text), gist=(own[0].gist, text)
        )
        if (text := _vtypes([block.rows[0].vtype for block in own]))
        else own[0]
        for own in alike.values()
    ]


def _vtypes(vtypes: Sequence[str | None]) -> str:
    """``e16/e32 m1/m2; e64 m1`` for five of them."""
    lmuls: dict[str, dict[str, None]] = defaultdict(dict)
    for sew, _, lmul in (vtype.rpartition(", ") for vtype in vtypes if vtype):
        lmuls[sew][lmul] = None
    sews = defaultdict(list)
    for sew, own in lmuls.items():
        sews["/".join(own)].append(sew)
    return "; ".join(f"{'/'.join(own)} {lmul}".strip() for lmul, own in sews.items())


def _name(row: LatencyRow) -> str:
    return with_alternative(row.producer, row.alternative)


def _cells(row: LatencyRow) -> dict[str, Cell]:
    return {
        "latency": _latency(row),
        "throughput": row.throughput,
        "uops": row.uops,
        "units": " ".join(row.units or ()),
        "name": _name(row) if row.asm else None,
        "class": None if row.class_ == row.producer or row.via == "fallback" else row.class_,
        "where": row.chosen_where or row.where,
    }


def _whole_line(row: LatencyRow) -> dict[str, Cell]:
    start = {"source": row.source, "cpus": owners(row.cpus, row.models), "instruction": _name(row)}
    lacks = " and ".join(row.needs or ())
    return start | _cells(row) | {"name": None, "asm": row.asm, "lacks": lacks, "when": row.when}


def _latency(row: LatencyRow) -> str:
    """With any quicker way into a copy of itself beside it."""
    cycles = row.result_latency
    if cycles is None:
        return UNKNOWN
    if row.via == "fallback":
        return f"{cycles} (fallback)"
    if quick := _quick_uses(row):
        least = min(quick.values())
        return f"{cycles} ({least} into {'/'.join(use for use in quick if quick[use] == least)})"
    through = f" through {row.chain_def}" if row.chain_def else ""
    ways = [f"{row.chain} chained{through}"] * _shows_chain(row)
    ways += [f"{each}*" for each in dict.fromkeys(row.chain_if.values()) if each != cycles]
    return f"{cycles} ({', '.join(ways)})" if ways else str(cycles)


def _quick_uses(row: LatencyRow) -> dict[str, int]:
    """The operands with a latency of their own, unless all have one."""
    own = {use.lstrip("_"): n for use, n in row.chain_by_use.items() if n != row.result_latency}
    return own if len(own) < len(row.chain_by_use) else {}


def _shows_chain(row: LatencyRow) -> bool:
    described = row.result_latency is not None and row.via != "fallback"
    return described and row.chain not in (None, row.result_latency) and not _quick_uses(row)


def _figures(blocks: Sequence[Block[LatencyRow]]) -> Iterator[Figure]:
    """Of the forms of a mnemonic, the first speaks for a CPU."""
    seen: set[tuple[str, str]] = set()
    for block in blocks:
        first = block.rows[0]
        cpus = [cpu for cpu in first.cpus if not first.asm or (first.source, cpu) not in seen]
        seen.update((first.source, cpu) for cpu in cpus)
        for row in block.rows:
            if row.result_latency is not None:
                yield Figure(
                    row.source, cpus, row.models, row.result_latency, row.via == "fallback"
                )


def _remarks(rows: Sequence[LatencyRow]) -> list[str]:
    remarks = []
    if any(map(_shows_chain, rows)):
        remarks.append("Chained is the latency into the same instruction, repeated.")
    guards = [name for row in rows for name, n in row.chain_if.items() if n != row.result_latency]
    if guards:
        remarks.append(f"* Into the same instruction, repeated, if {some(guards, 2)}.")
    if any(row.via == "itinerary" for row in rows):
        remarks.append("An itinerary's latency here is the cycles until an add can use the result.")
    replaced = [
        f"{row.overridden} of the {row.instructions} instructions of {row.producer}"
        for row in rows
        if row.overridden
    ]
    if replaced:
        remarks.append(f"An InstRW gives other numbers to {some(replaced, 2)}.")
    return [paragraph(remark) for remark in (*remarks, *_implicit_operands(rows))]


def _implicit_operands(rows: Sequence[LatencyRow]) -> list[str]:
    having = defaultdict(list)
    for row in rows:
        sides = ("writes", row.implicit_defs), ("reads", row.implicit_uses)
        if text := " and ".join(f"{verb} {some(names)}" for verb, names in sides if names):
            having[text].append(row.asm or row.producer)
    forms = {row.asm or row.producer for row in rows}
    remarks = []
    for text, names in list(having.items())[:_MOST_REMARKS]:
        more = len(set(names)) - 1
        who = (
            "It"
            if len(forms) == 1
            else "Each"
            if more + 1 == len(forms)
            else f"`{names[0]}`" + f" +{more}" * bool(more)
        )
        remarks.append(f"{who} implicitly {text}.")
    return remarks
