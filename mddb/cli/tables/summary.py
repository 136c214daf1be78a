"""The table of ``summary``. Each source has a grid, with CPUs as rows and terms as columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from mddb.cli.tables.table import UNKNOWN, Column, Line, bands, cell_text, grid, paragraph, table
from mddb.names import counted, cpus_text, some
from mddb.questions.summary import SummaryRow

_NOTHING, _GUESS, _FALLBACK = "-", "*", "~"


def summary_table(rows: Sequence[SummaryRow], throughput: bool) -> str:
    shown = [row for row in rows if row.selectable]
    if not shown:
        return "no rows"
    if any(row.instructions is not None for row in shown):
        return _coverage_table(shown)
    blocks: list[str] = []
    undescribed, drawn = [], []
    for source, group in groupby(shown, attrgetter("source")):
        source_rows = list(group)
        if any(_values(row, throughput) or row.classes for row in source_rows):
            blocks += (
                "\n".join(grid(band)) for band in _source_bands(source, source_rows, throughput)
            )
            drawn += source_rows
        else:
            undescribed.append(source)
    remarks = [_legend(drawn, throughput)] if drawn else []
    left_out = [f"Not described on any CPU: {some(undescribed, 5)}."] if undescribed else []
    models = {(row.source, row.model) for row in rows} - {(row.source, row.model) for row in shown}
    if models:
        left_out.append(f"Left out: {counted(len(models), 'model')} that no -mtune selects.")
    if left_out:
        remarks.append(" ".join(left_out))
    return "\n\n".join([*blocks, "\n".join(map(paragraph, remarks))])


def _source_bands(source: str, rows: Iterable[SummaryRow], throughput: bool) -> list[list[Column]]:
    """The columns of one source's grid, split into groups that each fit the screen's width.

    CPUs share a row if they have the same model and the same figures.
    """
    alike = defaultdict(list)
    for (model, _), group in groupby(rows, attrgetter("model", "cpu")):
        cpu_rows = list(group)
        figures = (
            (tuple(_values(row, throughput) or ()), row.fallback, row.guessed, bool(row.classes))
            for row in cpu_rows
        )
        alike[model, *figures].append(cpu_rows)
    labels, columns = [], defaultdict(list)
    for cpus in alike.values():
        names, model = [cpu_rows[0].cpu for cpu_rows in cpus if cpu_rows[0].cpu], cpus[0][0].model
        labels.append(cpus_text(names, [model] if model else []) if names else model or "any CPU")
        for row in cpus[0]:
            columns[row.term].append(_cell(row, throughput))
    return bands(
        Column(cell_text(source), [cell_text(label) for label in labels]),
        (Column(cell_text(term), cells, right=True) for term, cells in columns.items()),
    )


def _legend(rows: Sequence[SummaryRow], throughput: bool) -> str:
    parts = ["Reciprocal throughput, in cycles." if throughput else "Declared latency, in cycles."]
    with_figures = [row for row in rows if _values(row, throughput)]
    if any(not (_values(row, throughput) or row.classes) for row in rows):
        parts.append(f"{_NOTHING} no match or no class")
    if any(row.guessed for row in with_figures):
        parts.append(f"{_GUESS} a guess by name")
    if any(row.fallback for row in with_figures):
        parts.append(f"{_FALLBACK} the compiler's fallback")
    return "   ".join(parts)


def _coverage_table(rows: Sequence[SummaryRow]) -> str:
    """The table for a term such as ``type=*``: a line for each attribute value in use on a CPU."""
    lines: list[Line] = [
        {
            "source": row.source,
            "cpus": row.cpu,
            "term": row.term,
            "modes": " ".join(row.modes or ()),
            "insns": row.instructions,
            "uncovered": row.uncovered or None,
            "latency": _figures_text(row, throughput=False),
            "throughput": _figures_text(row, throughput=True) if row.throughputs else None,
            "classes": " ".join(row.classes),
            "where": row.where,
        }
        for row in rows
        if row.instructions != 0
    ]
    text = table(
        lines,
        sections=("source", "cpus"),
        strong=("uncovered",),
        drop=("throughput",),
        clip=("modes", "classes"),
    )
    if unused := len({(row.source, row.term) for row in rows if row.instructions == 0}):
        text += f"\nLeft out: {counted(unused, 'value')} that no instruction of the CPU has."
    return text


def _values(row: SummaryRow, throughput: bool) -> Sequence[float] | None:
    return row.throughputs if throughput else row.latencies


def _figures_text(row: SummaryRow, throughput: bool) -> str:
    """A row's figures as text. One or two are listed (``3,4``); more become a range (``3..9``)."""
    values = _values(row, throughput)
    if values is None:
        return UNKNOWN if row.classes else _NOTHING
    shown = [f"{value:g}" for value in dict.fromkeys(round(value, 2) for value in values)]
    return ",".join(shown) if len(shown) <= 2 else f"{shown[0]}..{shown[-1]}"


def _cell(row: SummaryRow, throughput: bool) -> str:
    text = _figures_text(row, throughput)
    if _values(row, throughput) is None:
        return text
    return f"{_FALLBACK if row.fallback else ''}{text}{_GUESS if row.guessed else ''}"
