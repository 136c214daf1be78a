"""What goes under a table: the meaning of a fallback, and the steps of ``--explain``."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.table import paragraph, width
from mddb.cli.terminal import harmless
from mddb.database import Database, compilers

if TYPE_CHECKING:
    from mddb.answer import Step
    from mddb.cli.tables.folding import AboutCpus

_FALLBACKS = {
    "gcc": "GCC's fallback is 0, for an insn that no reservation matches; it is no real latency.",
    "llvm": "LLVM's fallback, where the model is silent, is mostly 1, or LoadLatency for a load.",
}


def fallbacks(db: Database, rows: Iterable[AboutCpus]) -> list[str]:
    sources = {row.source for row in rows if row.via == "fallback"}
    if not sources:
        return []
    used = {compiler for source, compiler in compilers(db).items() if source in sources}
    return [paragraph(text) for compiler, text in _FALLBACKS.items() if compiler in used]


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
