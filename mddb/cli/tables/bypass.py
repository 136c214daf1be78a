"""The table of ``query bypass``, which grows coarser as the number of CPUs grows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mddb.cli.tables.merging import Line, merged, with_alternative
from mddb.cli.tables.remarks import c_remarks, explanations
from mddb.cli.tables.table import owners, paragraph, table
from mddb.names import counted

if TYPE_CHECKING:
    from mddb.cli.tables.unselected import Unselected
    from mddb.questions.pair_latency import BypassRow

_RULE_NAMES = {"bypass": "bypass", "forwarding": "forwarding", "read-advance": "read advance"}
_SCREEN = 25
_TWO_PAGES = 100
_FEW_MODELS = 4


def bypass_table(
    rows: Sequence[BypassRow], every: bool, unselected: Callable[[], Unselected]
) -> str:
    lines = [_line(row, every) for row in rows] if every else _merged(rows)
    body = _digest(rows, unselected()) if lines is None else [table(lines)]
    titles = (
        (
            f"{owners(row.cpus, row.models)}: {row.producer} -> {row.consumer}: {_story(row)}",
            row.steps,
        )
        for row in rows
        if row.steps
    )
    return "\n".join([*body, *c_remarks(rows), *explanations(titles)])


def _merged(rows: Sequence[BypassRow]) -> list[Line] | None:
    """None if there are too many CPUs to name each pair."""
    groups = len({(row.source, *row.models) for row in rows})
    # A digest leaves out the names, which says nothing if a term matches many classes.
    narrow = len({(row.source, row.producer) for row in rows}) <= _FEW_MODELS * groups
    if narrow and groups > _SCREEN:
        return None
    lines = merged(
        [_line(row, False) for row in rows], None, ("use", "def", "consumer", "producer")
    )
    return None if narrow and groups > _FEW_MODELS and len(lines) > _SCREEN else lines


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


def _story(row: BypassRow, *, brief: bool = False) -> str:
    condition = "" if row.guard is None else ", guarded" if brief else f" if {row.guard}"
    if row.latency is None:
        plain = "" if row.default is None else f"; {counted(row.default, 'cycle')} without one"
        return f"no rule is shown{plain}{condition}"
    rule, cycles = _RULE_NAMES.get(row.via or "", "no bypass"), counted(row.latency, "cycle")
    if row.via == "fallback":
        cycles = f"~{cycles}" if brief else f"{cycles} (fallback)"
    return f"{rule}: {cycles}{condition}"


def _digest(rows: Sequence[BypassRow], unselected: Unselected) -> list[str]:
    """A line for each model and latency; where that is pages long, for each source and latency."""
    first: dict[tuple[str, str, str], BypassRow] = {}
    for row in rows:
        story = _story(row, brief=True)
        for model in row.models or ["no CPU"]:
            if not (row.models and unselected.hides(row.source, model)):
                first.setdefault((row.source, model, story), row)
    coarse = len({(key[0], key[2], row.where) for key, row in first.items()}) > _TWO_PAGES
    modelled = {row.source for row in first.values() if row.via != "fallback" or not coarse}
    groups: dict[tuple[str, str, str | None], list[tuple[str, BypassRow]]] = defaultdict(list)
    unmodelled: dict[str, list[str]] = defaultdict(list)
    for (source, model, story), row in first.items():
        if source in modelled:
            groups[source, story, None if coarse else row.where].append((model, row))
        else:
            unmodelled[story].append(source)
    lines = [
        {
            "source": source,
            "models": members[0][0] + f" +{len(members) - 1}" * (len(members) > 1),
            "latency": story,
            "where": members[0][1].where,
        }
        for (source, story, _), members in groups.items()
    ]
    remarks = [
        f"{story} in {', '.join(dict.fromkeys(sources))}." for story, sources in unmodelled.items()
    ]
    if any(row.via == "fallback" for row in rows):
        remarks.append("~ marks the compiler's fallback, where the description is silent.")
    remarks.append("+N counts more models with that latency. --cpu or --all shows each pair.")
    return [table(lines), *map(paragraph, remarks + unselected.remarks())]
