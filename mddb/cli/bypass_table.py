"""The table of ``query bypass``, which grows coarser as the number of CPUs grows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mddb.cli.merging import Line, merged, with_alternative
from mddb.cli.remarks import c_remarks, explanations
from mddb.cli.table import owners, paragraph, table
from mddb.logic.names import counted, some

if TYPE_CHECKING:
    from mddb.engine.bypass import BypassRow

_PAGE = 50
_FEW_MODELS = 4
_RULE_NAMES = {"bypass": "bypass", "forwarding": "forwarding", "read-advance": "read advance"}


def bypass_table(rows: Sequence[BypassRow], every: bool) -> str:
    lines = [_line(row, every) for row in rows]
    hint = []
    if not every:
        lines = merged(lines, None, ("use", "def", "consumer", "producer"))
        if len(lines) > _PAGE // 2 and len({tuple(row.models) for row in rows}) > _FEW_MODELS:
            lines = _by_model(rows)
            hint = [paragraph("--all shows the pairs behind each line, as does --cpu for one CPU.")]
    titles = (
        f"{owners(row.cpus, row.models)}: {row.producer} -> {row.consumer}: {_story(row)}"
        for row in rows
    )
    explained = explanations(zip(titles, (row.steps for row in rows), strict=True))
    return "\n".join([table(lines), *c_remarks(rows), *hint, *explained])


def _line(row: BypassRow, every: bool) -> Line:
    is_rule = row.via in _RULE_NAMES
    return {
        "source": row.source,
        "cpus": owners(row.cpus, row.models),
        "producer": with_alternative(row.producer, row.producer_alternative, True),
        "def": row.def_ if every else None,
        "consumer": with_alternative(row.consumer, row.consumer_alternative, every),
        "use": row.use if every or is_rule else None,
        "latency": _story(row),
        "default": row.default if is_rule else None,
        "where": row.where,
    }


def _story(row: BypassRow, guard: bool = True) -> str:
    condition = "" if row.guard is None else f" if {row.guard}" if guard else " if guarded"
    if row.latency is None:
        return f"unknown{condition}"
    cycles = counted(row.latency, "cycle")
    if row.via in _RULE_NAMES:
        return f"{_RULE_NAMES[row.via]}: {cycles}{condition}"
    return f"no bypass: {cycles}{' (fallback)' * (row.via == 'fallback')}{condition}"


def _by_model(rows: Sequence[BypassRow]) -> list[Line]:
    """A line for each model and latency; where that is pages long, for each source and latency."""
    first: dict[tuple[str, str, str], BypassRow] = {}
    for row in rows:
        for model in row.models or ["none"]:
            first.setdefault((row.source, model, _story(row, guard=False)), row)
    groups: dict[tuple[str, str, str | None], list[tuple[str, BypassRow]]] = defaultdict(list)
    coarse = len({(key[0], key[2], row.where) for key, row in first.items()}) > 2 * _PAGE
    for (source, model, story), row in first.items():
        groups[source, story, None if coarse else row.where].append((model, row))
    return [
        {
            "source": source,
            "models": some((model for model, _ in members), 2),
            "latency": story,
            "where": members[0][1].where,
        }
        for (source, story, _), members in groups.items()
    ]
