"""What stands under a table of latencies: where C has a say, and the steps of ``--explain``."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.table import paragraph, width
from mddb.cli.terminal import harmless
from mddb.names import some

if TYPE_CHECKING:
    from mddb.answer import Step
    from mddb.questions.pair_latency import BypassRow, PairLatencyRow

_MOST_REMARKS = 4


def c_remarks(rows: Sequence[BypassRow] | Sequence[PairLatencyRow]) -> list[str]:
    guards = {row.guard_name: row.guard_where for row in rows if row.guard_where}
    lines = [f"{name} is defined at {where}." for name, where in guards.items()]
    if len(lines) > _MOST_REMARKS:
        lines = []
    adjusted = {row.source: row.note for row in rows if row.note}
    if len(adjusted) > _MOST_REMARKS:
        ports = some(adjusted, len(adjusted))
        lines.append(f"Declared cost; TARGET_SCHED_ADJUST_COST may change it in {ports}.")
    else:
        lines += [f"{source}: {note}." for source, note in adjusted.items()]
    return [paragraph(line) for line in lines]


def explanations(titled: Iterable[tuple[str, Sequence[Step] | None]]) -> list[str]:
    """Each row's steps under its title, with each step's line at the right or below."""
    lines = []
    for title, steps in titled:
        if steps is None:
            continue
        lines += ["", paragraph(title)]
        lines += (line for step in steps for line in _step_lines(step))
    return lines


def _step_lines(step: Step) -> list[str]:
    if step.kind == "code":
        return [f"    | {harmless(line)}".rstrip() for line in step.text.expandtabs().split("\n")]
    text, where = paragraph(step.text, "  "), harmless(step.where or "")
    room = width() - len(text.rpartition("\n")[2])
    if len(where) + 2 <= room or not where:
        return [(text + where.rjust(room)).rstrip()]
    return [text, where.rjust(width())]
