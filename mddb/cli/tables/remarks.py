"""The steps of ``--explain``, under a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.table import paragraph, width
from mddb.cli.terminal import harmless

if TYPE_CHECKING:
    from mddb.answer import Step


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
