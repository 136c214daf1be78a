"""The tables of ``query latency``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.merging import merged, with_alternative
from mddb.cli.tables.remarks import c_remarks, explanations
from mddb.cli.tables.table import number, owners, paragraph, table
from mddb.names import some

if TYPE_CHECKING:
    from mddb.questions.latency import LatencyRow
    from mddb.questions.pair_latency import PairLatencyRow

_CAPTION = ("source", "cpus", "producer", "consumer")


def pair_table(rows: Sequence[PairLatencyRow], every: bool) -> str:
    lines = [
        {
            "source": row.source,
            "cpus": owners(row.cpus, row.models),
            "producer": row.producer,
            "alt": row.producer_alternative,
            "class": _other(row.producer_class, row.producer) if row.def_ is None else None,
            "def": row.def_,
            "consumer": with_alternative(row.consumer, row.consumer_alternative, every),
            "use": row.use,
            "latency": number(row.latency),
            "when": row.when,
            "via": row.via,
            "where": row.where,
        }
        for row in rows
    ]
    if not every:
        lines = merged(lines, "when", ("use", "def", "consumer", "alt", "producer"))
    titles = (
        f"{owners(row.cpus, row.models)}: {_end(row.producer, row.producer_alternative, row.def_)}"
        f" -> {_end(row.consumer, row.consumer_alternative, row.use)}: {number(row.latency)}"
        for row in rows
    )
    explained = explanations(zip(titles, (row.steps for row in rows), strict=True))
    return "\n".join([table(lines, _CAPTION), *c_remarks(rows), *explained])


def _end(name: str, alternative: int | None, operand: str | None) -> str:
    return with_alternative(name, alternative, True) + (f" {operand}" if operand else "")


def latency_table(rows: Sequence[LatencyRow], every: bool) -> str:
    lines = [
        {
            "source": row.source,
            "cpus": owners(row.cpus, row.models),
            "producer": row.producer,
            "alt": row.alternative,
            "class": "(fallback)" if row.via == "fallback" else _other(row.class_, row.producer),
            "latency": number(row.latency),
            "chain": f"{row.chain}*" if row.chain_if else row.chain,
            "uops": row.uops,
            "rthru": row.throughput,
            "when": row.when,
            "where": row.where,
        }
        for row in rows
    ]
    if not every:
        lines = merged(lines, "when", ("alt", "producer"))
    titles = (
        f"{owners(row.cpus, row.models)}: {with_alternative(row.producer, row.alternative, True)}:"
        f" {number(row.latency)}"
        for row in rows
    )
    explained = explanations(zip(titles, (row.steps for row in rows), strict=True))
    return "\n".join([table(lines, _CAPTION), *_footnotes(rows), *explained])


def _other(name: str | None, producer: str) -> str | None:
    return None if name == producer else name


def _footnotes(rows: Sequence[LatencyRow]) -> list[str]:
    notes = []
    if guarded := [f"{n} if {guard}" for row in rows for guard, n in row.chain_if.items()]:
        notes.append(f"* The chain is {some(guarded)}.")
    if any(row.via == "itinerary" for row in rows):
        notes.append(
            "An itinerary's latency is the end of its last stage; pairs go by operand cycles."
        )
    replaced = [
        f"{row.overridden} of the {row.instructions} instructions of {row.producer} on "
        + owners(row.cpus, row.models)
        for row in rows
        if row.overridden
    ]
    if replaced:
        notes.append(f"An InstRW gives other numbers to {some(replaced, 6)}.")
    return [paragraph(note) for note in notes]
