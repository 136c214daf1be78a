"""The tables of ``query bypass``, and of ``query latency`` with two terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mddb.cli.tables.folding import (
    FEW_MODELS,
    Block,
    is_brief,
    lines_of,
    model_count,
    runs,
    screenful,
    without_lacking,
    without_sequences,
)
from mddb.cli.tables.overview import FEW_SOURCES, Figure, TuneNames, overview
from mddb.cli.tables.remarks import explanations, fallbacks
from mddb.cli.tables.table import Cell, number, owners, paragraph, table
from mddb.database import Database
from mddb.names import counted, some, with_alternative
from mddb.questions.pair_latency import BypassRow, PairLatencyRow

Row = BypassRow | PairLatencyRow

_PAIR = "producer → consumer"
_RULES = {"bypass": "bypass", "forwarding": "forwarding", "read-advance": "read advance"}
_MOST_REMARKS = 2
_REPEATS = "A pair recurs where other patterns print alike; the plainest comes first."


def pair_table(
    rows: Sequence[Row], terms: tuple[str, str], every: bool, tunes: TuneNames, db: Database
) -> str:
    brief = is_brief(*terms)
    blocks = [_block(run) for run in runs(rows, _names, lambda row: _when(row) is None)]
    blocks, lacking = without_lacking(_feeding(_with_operands(blocks)), every, "pair")
    if not blocks:
        return "\n".join(lacking) or "no rows"
    if brief and not every and len({row.source for row in rows}) > FEW_SOURCES:
        return "\n".join(overview(_figures(blocks), "from {} to {}".format(*terms), tunes))
    blocks, sequences = without_sequences(blocks, every, lambda r: (r.producer_asm, r.consumer_asm))
    many = model_count(blocks) > FEW_MODELS
    if many and brief:
        blocks = list(_by_tune_names(blocks, tunes))
    shown: list[Row] = []
    repeats: list[str] = []

    def draw(blocks: list[Block[Row]]) -> str:
        forms = [
            (b.owner, b.label) for b in blocks if b.rows[0].producer_asm or b.rows[0].consumer_asm
        ]
        repeats[:] = [_REPEATS] * (len(set(forms)) < len(forms))
        shown[:] = (row for block in blocks for row in block.rows)
        return table(
            lines_of(blocks, _PAIR, _cells),
            caption=(),
            sections=("source",) if many else ("source", "cpus"),
            strong=("latency", "cycles"),
            drop=("through", *[_PAIR] * many),
        )

    if every:
        shown += rows
        body = [table(map(_whole_line, rows), sections=("source", "cpus"))]
    else:
        body = screenful(blocks, draw, brief)
    titled = ((f"{owners(r.cpus, r.models)}: {_names(r)}: {_story(r)}", r.steps) for r in shown)
    remarks = [
        *repeats,
        *fallbacks(db, shown),
        *_c_remarks(shown),
        *sequences,
        *lacking,
        *tunes.remarks(),
    ]
    return "\n".join([*body, *remarks, *explanations(titled)])


def _block(rows: list[Row]) -> Block[Row]:
    last = rows[-1]
    if isinstance(last, BypassRow) and last.guard and last.guard == last.guard_name:
        # Bypass rows are rules alone, but a reader wants to know what holds if no guard does.
        otherwise = replace(last, latency=last.default, via="default", guard=None, where=None)
        rows = [*rows, replace(otherwise, predicate=None, steps=None)]
    conditions = [row.predicate or _when(row) for row in rows]
    gist = tuple((row.latency, row.via in _RULES, row.via == "fallback") for row in rows)
    answer = tuple((row.latency, row.via, row.default, row.where) for row in rows)
    return Block(rows, conditions, " → ".join(_labels(rows[0])), (answer, *conditions), gist)


def _feeding(blocks: list[Block[Row]]) -> list[Block[Row]]:
    """Where some defs can be read by the use, pairs of different kinds of register are noise."""
    able = {block.rows[0].source for block in blocks if block.rows[0].feeds is not False}
    return [b for b in blocks if b.rows[0].feeds is not False or b.rows[0].source not in able]


def _with_operands(blocks: list[Block[Row]]) -> list[Block[Row]]:
    """Name the def, or the use, where it makes a difference to a pair."""
    gists: dict[object, set[object]] = defaultdict(set)
    for block in blocks:
        first = block.rows[0]
        gists[block.owner, block.label, "def", first.use].add(block.gist)
        gists[block.owner, block.label, "use", first.def_].add(block.gist)

    def named(block: Block[Row]) -> Block[Row]:
        first, labels = block.rows[0], _labels(block.rows[0])
        by_def = first.def_ and len(gists[block.owner, block.label, "def", first.use]) > 1
        by_use = first.use and len(gists[block.owner, block.label, "use", first.def_]) > 1
        producer = f"{labels[0]} ({first.def_})" if by_def else labels[0]
        consumer = f"{labels[1]} ({first.use})" if by_use else labels[1]
        return block._replace(label=f"{producer} → {consumer}")

    return [named(block) for block in blocks]


def _labels(row: Row) -> tuple[str, str]:
    return (
        row.producer_asm or with_alternative(row.producer, row.producer_alternative),
        row.consumer_asm or with_alternative(row.consumer, row.consumer_alternative),
    )


def _by_tune_names(blocks: list[Block[Row]], tunes: TuneNames) -> Iterator[Block[Row]]:
    for block in blocks:
        first = block.rows[0]
        if (cpus := tunes.of(first.source, first.cpus, first.models)) or not first.cpus:
            yield block._replace(rows=[replace(row, cpus=cpus) for row in block.rows])


def _when(row: Row) -> str | None:
    return row.guard if isinstance(row, BypassRow) else row.when


def _names(row: Row) -> str:
    producer = with_alternative(row.producer, row.producer_alternative)
    consumer = with_alternative(row.consumer, row.consumer_alternative)
    return " ".join(filter(None, [producer, row.def_, "→", consumer, row.use]))


def _cells(row: Row) -> dict[str, Cell]:
    figures: dict[str, Cell]
    if isinstance(row, BypassRow):
        figures = {"latency": _story(row)}
    else:
        rule = _RULES.get(row.via or "")
        by = f"{rule}, from {row.default}" if rule else row.via
        figures = {"cycles": number(row.latency), "by": by}
    return figures | {"through": row.register, "where": row.chosen_where or row.where}


def _whole_line(row: Row) -> dict[str, Cell]:
    start = {"source": row.source, "cpus": owners(row.cpus, row.models), _PAIR: _names(row)}
    lacks = " and ".join(row.needs or ())
    return start | _cells(row) | {"lacks": lacks, "when": _when(row)}


def _story(row: Row) -> str:
    if row.latency is None:
        plain = "" if row.default is None else f"; {counted(row.default, 'cycle')} without one"
        return f"no rule is shown{plain}"
    cycles = counted(row.latency, "cycle")
    if rule := _RULES.get(row.via or ""):
        return f"{rule}: {cycles}" + f", from {row.default}" * (row.default is not None)
    return f"no bypass: {cycles}" + " (fallback)" * (row.via == "fallback")


def _figures(blocks: Sequence[Block[Row]]) -> Iterator[Figure]:
    """Of the forms of two mnemonics, the first speaks for a CPU."""
    seen: set[tuple[str, str]] = set()
    for block in blocks:
        first = block.rows[0]
        by_form = first.producer_asm or first.consumer_asm
        cpus = [cpu for cpu in first.cpus if not by_form or (first.source, cpu) not in seen]
        seen.update((first.source, cpu) for cpu in cpus)
        cases = [(row.latency, row.via) for row in block.rows]
        if block.conditions[-1] is not None:
            cases.append((block.rows[-1].default, None))
        for cycles, via in cases:
            if cycles is not None:
                yield Figure(
                    first.source, cpus, first.models, cycles, via == "fallback", via in _RULES
                )


def _c_remarks(rows: Sequence[Row]) -> list[str]:
    """Where the port's C has a say."""
    guards = {row.guard_name: row.guard_where for row in rows if row.guard_where}
    remarks = [f"{name} is defined at {where}." for name, where in guards.items()]
    if len(remarks) > _MOST_REMARKS:
        remarks = ["--explain shows each guard."]
    adjusted = {row.source: row.note for row in rows if row.note}
    if len(adjusted) > _MOST_REMARKS:
        remarks.append(f"TARGET_SCHED_ADJUST_COST may change these in {some(adjusted)}.")
    else:
        remarks += [f"{source}: {note}." for source, note in adjusted.items()]
    return [paragraph(remark) for remark in remarks]
