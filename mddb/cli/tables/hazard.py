"""The table of ``query hazard``."""

from collections.abc import Sequence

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
from mddb.cli.tables.pipeline import cause_text, cycles_cell
from mddb.cli.tables.remarks import explanations
from mddb.cli.tables.table import Cell, owners, table
from mddb.names import with_alternative
from mddb.questions.hazard import HazardRow

_PAIR = "first; second"


def hazard_table(rows: Sequence[HazardRow], terms: tuple[str, str], every: bool) -> str:
    blocks = [_block(run, every) for run in runs(rows, _names, lambda row: row.when is None)]
    blocks, lacking = without_lacking(blocks, every, "pair")
    if not blocks:
        return "\n".join(lacking) or "no rows"
    blocks, sequences = without_sequences(blocks, every, lambda r: (r.first_asm, r.second_asm))
    many = model_count(blocks) > FEW_MODELS
    shown: list[HazardRow] = []

    def draw(blocks: list[Block[HazardRow]]) -> str:
        shown[:] = (row for block in blocks for row in block.rows)
        return table(
            lines_of(blocks, _PAIR, _cells),
            caption=(),
            sections=("source",) if many else ("source", "cpus"),
            strong=("delay",),
            clip=("cause",),
        )

    body = [draw(blocks)] if every else screenful(blocks, draw, is_brief(*terms))
    titled = (
        (f"{owners(r.cpus, r.models)}: {_names(r)}: {cycles_cell(r.delay, r.cause)}", r.steps)
        for r in shown
    )
    return "\n".join([*body, *sequences, *lacking, *explanations(titled)])


def _block(rows: list[HazardRow], every: bool) -> Block[HazardRow]:
    first, conditions = rows[0], [row.when for row in rows]
    gist = tuple((row.delay, row.via) for row in rows)
    answer = gist, *map(cause_text, rows), *conditions
    return Block(rows, conditions, _names(first, by_form=not every), answer, gist)


def _names(row: HazardRow, *, by_form: bool = False) -> str:
    first = (by_form and row.first_asm) or with_alternative(row.first, row.first_alternative)
    second = (by_form and row.second_asm) or with_alternative(row.second, row.second_alternative)
    return f"{first}; {second}"


def _cells(row: HazardRow) -> dict[str, Cell]:
    return {
        "delay": cycles_cell(row.delay, row.cause),
        "cause": cause_text(row),
        "via": row.via,
        "where": row.where,
    }
