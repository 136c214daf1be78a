"""The output of ``check``, as tables or as compiler-style diagnostics.

Differences are grouped by the line of the description that causes them.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

from mddb.cli.rows import place_formatter
from mddb.cli.tables.table import SCREEN, Line, clipped, file_line, paragraph, table, width
from mddb.cli.terminal import harmless, styled
from mddb.database import Database
from mddb.names import counted, cpus_text, some
from mddb.questions.check.verdicts import CheckRow, Comparison, cycles_text
from mddb.relations import group_by

_FEW_UNMATCHED = 3
# The screen lines set aside for each source's title, heading, totals, hint and unmatched rows.
_OTHER_LINES = 4 + _FEW_UNMATCHED
_MOST_NOTES = 8
_LONGEST_TEXT = 60
_SETTLED = ("same", "accepted")
_NOT_COMPARED = {"ambiguous": "ambiguous", "unmatched": "not matched", "skipped": "skipped"}


def check_table(rows: Comparison, every: bool) -> str:
    """For each source, its differences and a count of the rows that agree."""
    room = None if every else max(SCREEN // len(_by_source(rows)) - _OTHER_LINES, 1)
    draw = _reservations_table if rows.is_model else _differences_table
    return _for_each_source(rows, lambda source_rows, name: draw(source_rows, name, room))


def unmatched_table(rows: Comparison) -> str:
    """For each source, the rows that were not compared and a count of the rows that agree."""

    def draw(source_rows: Sequence[CheckRow], name: str) -> Iterator[str]:
        yield from (
            map(paragraph, _unmatched_mnemonics(source_rows))
            if rows.is_model
            else _not_compared(source_rows, name)
        )
        yield _tally(source_rows)

    return _for_each_source(rows, draw)


def as_diagnostics(db: Database, rows: Comparison) -> str:
    """The differences as ``path:line: warning: ...``, with paths valid in the current folder."""
    place = place_formatter(db)

    def in_reference(row: CheckRow) -> str:
        if rows.is_model:
            return place(rows.path.rpartition(":")[0], row.reference_where)
        return f"{rows.path}:{row.line}"

    lines = []
    for source, source_rows in _by_source(rows).items():
        for alike in _differences(source_rows):
            first = alike[0]
            lines.append(f"{place(first.source, first.where)}: warning: {first.message} [differs]")
            lines += [f"{in_reference(x)}: note: {_label(x)}" for x in alike[:_MOST_NOTES]]
            if more := len(alike[_MOST_NOTES:]):
                lines[-1] += f"; --format json has {counted(more, 'more row')}"
        failing = ("ambiguous",) if rows.is_model else tuple(_NOT_COMPARED)
        lines += dict.fromkeys(
            f"{in_reference(row)}: warning: {source}: {_why_not_compared(row)} [{row.verdict}]"
            for row in source_rows
            if row.verdict in failing
        )
    return "\n".join(lines)


def _for_each_source(rows: Comparison, draw: Callable[[list[CheckRow], str], Iterable[str]]) -> str:
    sources, parts = _by_source(rows), []
    name = rows.path if rows.is_model else os.path.basename(rows.path)
    for source, source_rows in sources.items():
        title = [styled(f"[{source}]", "title")] if len(sources) > 1 else []
        parts.append("\n".join([*title, *draw(source_rows, name)]))
    return "\n\n".join(parts)


def _differences_table(rows: Sequence[CheckRow], name: str, room: int | None) -> Iterator[str]:
    """The table of differences, in at most ``room`` lines. With no limit, every row is listed."""
    differences = _differences(rows)
    groups = differences[:room] if room else [[row] for alike in differences for row in alike]
    if groups:
        yield table(
            (_difference_line(alike, name) for alike in groups),
            strong=["where"],
            clip=["instruction"],
        )
    not_compared, hints = _not_compared(rows, name), []
    if len(groups) < len(differences):
        hints.append(f"--all shows {counted(len(differences) - len(groups), 'more difference')}")
    if room and len(not_compared) > _FEW_UNMATCHED:
        hints.append("--unmatched lists what is not compared, and why")
    else:
        yield from not_compared
    yield from _ending(rows, hints)


def _reservations_table(rows: Sequence[CheckRow], name: str, room: int | None) -> Iterator[str]:
    """The table for a comparison with another model.

    Forms share a line if they have the same reservation, the same figures in the model, and the
    same figures in the reference. The largest differences in latency come first. Lines on which the
    two agree are shown only with ``--all``.
    """
    compared = (row for row in rows if row.verdict != "unmatched")
    forms = group_by(compared, lambda row: (row.text, row.reference_where, *row.instructions))
    by_figures = group_by(
        forms.values(),
        lambda form_rows: (
            form_rows[0].reservation,
            *((_model_and_reference(x), x.verdict) for x in form_rows),
        ),
    )
    groups = sorted(by_figures.values(), key=lambda alike: -_least_difference(alike[0][0]))
    if room:
        groups = [x for x in groups if any(row.verdict not in _SETTLED for row in x[0])]
    ours, theirs = (side.partition("/")[0] for side in (rows[0].source, name))
    if ours == theirs:
        ours, theirs = "model", "reference"
    if groups:
        lines = (_reservation_line(alike, ours, theirs) for alike in groups[:room])
        yield table(lines, strong=["reservation"], clip=["forms"])
    hints = []
    if room and len(groups) > room:
        hints.append(f"--all shows {counted(len(groups) - room, 'more line')}")
    yield from (clipped(x, width()) for x in _unmatched_mnemonics(rows))
    if any(row.verdict == "unmatched" for row in rows):
        hints.append("--unmatched lists all that is not compared")
    yield from _ending(rows, hints)


def _reservation_line(alike: Sequence[Sequence[CheckRow]], ours: str, theirs: str) -> Line:
    first, throughputs = alike[0][0], [row for row in alike[0] if row.field == "throughput"]
    return {
        "reservation": first.reservation or "(none)",
        ours: _model_and_reference(first)[0],
        theirs: _model_and_reference(first)[1],
        "throughput": " : ".join(_model_and_reference(throughputs[0])) if throughputs else None,
        "forms": ", ".join(
            dict.fromkeys(form_rows[0].text.partition(" ")[0] for form_rows in alike)
        ),
        "where": file_line(first.where),
    }


def _model_and_reference(row: CheckRow) -> tuple[str, str]:
    """The model's figures and the reference's, as text."""
    ours, theirs = (cycles_text(map(float, x), "/") for x in (row.model, row.expected))
    return ours, theirs


def _least_difference(row: CheckRow) -> float:
    """The smallest difference between any figure of the model and any figure of the reference."""
    return min(abs(float(a) - float(b)) for a in row.model for b in row.expected)


def _unmatched_mnemonics(rows: Sequence[CheckRow]) -> Iterator[str]:
    """The mnemonics that are not matched, with a line for each reason."""
    unmatched = (row for row in rows if row.verdict == "unmatched")
    for message, group in group_by(unmatched, attrgetter("message")).items():
        mnemonics = dict.fromkeys(row.text.partition(" ")[0] for row in group)
        yield harmless(f"{message} ({len(mnemonics)}): {', '.join(mnemonics)}")


def _ending(rows: Sequence[CheckRow], hints: Sequence[str]) -> Iterator[str]:
    yield styled(_tally(rows), "bold")
    if hints:
        yield styled(paragraph("; ".join(hints) + "."), "dim")


def _difference_line(alike: Sequence[CheckRow], name: str) -> Line:
    first = alike[0]
    return {
        "where": file_line(first.where) or first.source,
        "difference": first.message,
        "row": f"{name}:{some((str(row.line) for row in alike), 2)}",
        "instruction": _label(first),
    }


def _not_compared(rows: Sequence[CheckRow], path: str) -> list[str]:
    """A line for each row that was not compared, with the reason."""
    lines = (
        f"{path}:{row.line}: {_why_not_compared(row)}"
        for row in rows
        if row.verdict in _NOT_COMPARED
    )
    return list(dict.fromkeys(lines))


def _why_not_compared(row: CheckRow) -> str:
    return harmless(f"{_label(row, False)} is {_NOT_COMPARED[row.verdict]}: {row.message}")


def _tally(rows: Sequence[CheckRow]) -> str:
    counts = Counter[str](row.verdict for row in rows)
    same, differs = counts["same"], counts["differs"]
    if same == len(rows) > 1:
        return f"all {same} agree"
    parts = [f"{same} {'agrees' if same == 1 else 'agree'}"]
    if differs:
        lines = counted(len({row.where for row in rows if row.verdict == "differs"}), "line")
        parts.append(f"{differs} {'differs' if differs == 1 else 'differ'} because of {lines}")
    if counts["accepted"]:
        parts.append(f"{counts['accepted']} accepted")
    parts += (f"{counts[each]} {text}" for each, text in _NOT_COMPARED.items() if counts[each])
    return ", ".join(parts)


def _label(row: CheckRow, noted: bool = True) -> str:
    text = " -> ".join(clipped(each, _LONGEST_TEXT) for each in (row.text, row.consumer) if each)
    if row.sheet:
        text += f" (sheet {row.sheet})"
    return f"{text} [{row.note}]" if noted and row.note else text


def _by_source(rows: Iterable[CheckRow]) -> dict[str, list[CheckRow]]:
    return group_by(rows, lambda row: f"{row.source}: {cpus_text(row.cpus, ())}")


def _differences(rows: Iterable[CheckRow]) -> list[list[CheckRow]]:
    """The differing rows, grouped by source line and then by message. Large groups come first."""
    differing = (row for row in rows if row.verdict == "differs")
    return [
        alike
        for at_line in sorted(
            group_by(differing, attrgetter("where")).values(), key=len, reverse=True
        )
        for alike in sorted(
            group_by(at_line, attrgetter("message")).values(), key=len, reverse=True
        )
    ]
