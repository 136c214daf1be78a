"""The text and Markdown output of ``diff``.

Changes to the model come first, then classes, bypasses and instructions, and last the totals.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache

from mddb.cli.formats import markdown_table, markdown_text
from mddb.cli.tables.table import SCREEN, Line, cell_text, file_line, first_screen, paragraph, table
from mddb.diff.changes import Cases, ChangeRow, Value, value_text
from mddb.diff.model_facts import CLASS_KINDS
from mddb.names import counted, cpus_text, with_alternative, with_others
from mddb.relations import group_by

# The fields that have their own column. Changes to other fields go in the column "also".
_FIGURES = ("latency", "throughput")
# The kinds of change that have their own table. All other kinds go in the model's table.
_KINDS_WITH_TABLE = (*CLASS_KINDS, "bypass", "instruction")
# Adding or removing one of these is shown, but is not counted as a change of timing.
_UNCOUNTED_KINDS = ("cpu", "unit")
_FALLBACK = " (fallback)"
_WIDEST = 160
_NOUNS = ("rename", "condition", "new instruction", "other edit")

_Rows = Sequence[ChangeRow]

_cpus_text = cache(cpus_text)

_FLAGS = re.compile(r"[A-Z]\w*( \| [A-Z]\w*){2,}")


def as_text(rows: _Rows, sides: tuple[str, str], every: bool) -> str:
    if rows and rows[0].kind == "mnemonic":
        lines, total = _side_by_side(rows, sides, None if every else SCREEN)
        return f"{table(lines)}\n{total}"
    tables = _timing_tables(rows, brief=not every)
    totals = "\n".join(map(paragraph, _totals(rows, every)))
    if every:
        return "\n\n".join([*map(_table, tables), *_change_paragraphs(rows), totals])

    def draw(shown: list[tuple[int, Line]]) -> str:
        parts = []
        for lines_of_table in group_by(shown, lambda each: each[0]).values():
            rest = len(tables[lines_of_table[0][0]]) - len(lines_of_table)
            more = f"\nand {counted(rest, 'more row')}; --all shows them" if rest else ""
            parts.append(_table([line for _, line in lines_of_table], brief=True) + more)
        return "\n\n".join([*parts, totals])

    return first_screen(
        [[(at, x) for x in lines_of_table] for at, lines_of_table in enumerate(tables)], draw
    )[1]


def as_review(rows: _Rows, sides: tuple[str, str], every: bool) -> str:
    """A diff as Markdown, with every change in timing."""
    if rows and rows[0].kind == "mnemonic":
        lines, total = _side_by_side(rows, sides, None)
        tables, totals = [lines], [total]
    else:
        tables, totals = _timing_tables(rows, brief=False), _totals(rows, every)
        if every and rows:
            tables.append(_every_row(rows))
    title = f"### {markdown_text(' → '.join(sides))}"
    return "\n\n".join([title, *map(_markdown, tables), "  \n".join(map(markdown_text, totals))])


def _table(lines: Sequence[Line], brief: bool = False) -> str:
    drop = ["was", "where"] if brief and "was" in lines[0] else []
    clip = ["now", "change"] if brief else []
    return table(lines, ("cpus",), long=["also", "names"], drop=drop, clip=clip)


def _markdown(lines: Sequence[Line]) -> str:
    """A Markdown table without its empty columns. A very wide table is not padded."""
    keys = [key for key in lines[0] if any(cell_text(line[key]) for line in lines)]
    text = markdown_table(keys, ([cell_text(line[key]) for key in keys] for line in lines))
    return text if text.index("\n") <= _WIDEST else re.sub(r"(?<= ) +|(?<=\|---)-+", "", text)


def _timing_tables(rows: _Rows, brief: bool) -> list[list[Line]]:
    """The tables of changes in timing.

    An instruction is listed only if its class changed, or if no other row explains its change.
    """
    # If a CPU switched to another model, all its timings differ. List those changes last.
    remodelled = {row.subject for row in rows if row.kind == "cpu"}
    timed = sorted(
        (row for row in rows if row.timing),
        key=lambda row: (
            bool(row.cpus) and remodelled.issuperset(row.cpus),
            row.change != "changed",
            row.kind != "model",
        ),
    )
    causes = {
        (name, cpu)
        for row in timed
        if row.kind != "instruction" and row.change == "changed"
        for name in (row.subject, row.field)
        for cpu in row.cpus
    }
    moved = [
        row
        for row in timed
        if row.kind == "instruction"
        if row.old_class or row.new_class or any((row.cause, c) not in causes for c in row.cpus)
    ]
    classes = [row for row in timed if row.kind in CLASS_KINDS]
    tables = [
        _model_lines([row for row in timed if row.kind not in _KINDS_WITH_TABLE], brief),
        *(
            _class_lines(of_kind, brief)
            for of_kind in group_by(classes, lambda row: row.kind).values()
        ),
        _bypass_lines([row for row in timed if row.kind == "bypass"], brief),
        _instruction_lines(moved, brief),
    ]
    order = list(dict.fromkeys(map(_cpus, timed)))
    for lines in tables[1:]:
        lines.sort(key=lambda line: order.index(str(line["cpus"])))
    if len(order) == 1:
        tables = [[{**line, "cpus": ""} for line in lines] for lines in tables]
    return [lines for lines in tables if lines]


def _model_lines(rows: _Rows, brief: bool) -> list[Line]:
    """The lines for changes to a model. Additions or removals with the same text share a line."""
    lines: list[Line] = []
    for group in group_by(rows, _model_key).values():
        first = group[0]
        name = f"{first.kind} {_names_text([row.subject for row in group], brief)}"
        lines.append(
            {
                "model": first.field if first.kind == "model" and first.field else name,
                "change": old_and_new(first) if first.kind == "model" else _model_change(first),
                "cpus": _cpus(first),
                "where": file_line(first.where or first.old_where),
            }
        )
    return lines


def _model_key(row: ChangeRow) -> Hashable:
    own_line = row.change == "changed" and row.kind != "cpu"
    return row.kind, own_line and row.subject, _model_change(row), _cpus(row)


def _model_change(row: ChangeRow) -> str:
    return difference(row).removeprefix("value ").replace(", value ", " as ")


def _class_lines(rows: _Rows, brief: bool) -> list[Line]:
    """The lines for changed classes, with changes of latency or throughput first.

    Classes share a line if they have the same `_shared_expansion` key.
    """
    subjects = group_by(rows, lambda row: (row.subject, *row.cpus)).values()
    lines: list[Line] = []
    for alike in group_by(subjects, _shared_expansion).values():
        changes, first = alike[0], alike[0][0]
        figures = _change_cells(changes)
        lines.append(
            {
                first.kind: _names_text([each[0].subject for each in alike], brief),
                **{field: figures[field] for field in _FIGURES},
                "instructions": first.instructions if len(alike) == 1 else None,
                "cpus": _cpus(first),
                "where": file_line(first.where),
                "also": figures["also"],
            }
        )
    return sorted(lines, key=lambda line: (not line["latency"], not line["throughput"]))


def _shared_expansion(rows: _Rows) -> Hashable:
    """A grouping key for a class's changes.

    Classes get equal keys if an edit of a ``define_reservation`` changed their units in the same
    way. Any other class gets a unique key.
    """
    if all(row.field == "units held" or row.old == row.new for row in rows):
        return _change_cells(rows)["also"], *rows[0].cpus
    return id(rows)


def _bypass_lines(rows: _Rows, brief: bool) -> list[Line]:
    return [
        {
            "bypass": _names_text([row.subject for row in group], brief),
            "latency": old_and_new(group[0]),
            "cpus": _cpus(group[0]),
            "where": file_line(group[0].where),
        }
        for group in group_by(rows, lambda row: (row.where, row.old, row.new, *row.cpus)).values()
    ]


def _instruction_lines(rows: _Rows, brief: bool) -> list[Line]:
    """The lines for changed instructions. Instructions with the same change share a line.

    Those that have no new class, such as those that now get the fallback, come last.
    """

    def line_of(changes: _Rows) -> tuple[tuple[str, str], ...]:
        first, figures = changes[0], _change_cells(changes)
        old, new = values_of(first.old_class), values_of(first.new_class)
        was, now = [name for name in old if name not in new], [n for n in new if n not in old]
        if not (first.old_class or first.new_class):
            was, now = [], ["" if first.cause == first.subject else first.cause or ""]
        if figures["latency"].count(_FALLBACK) == 2 and not first.new_class:
            figures["latency"], now = figures["latency"].replace(_FALLBACK, ""), ["fallback"]
        if brief and (figures["latency"] or figures["throughput"]):
            figures["also"] = ""
        classes = {"was": " or ".join(was), "now": " or ".join(now or new)}
        return *classes.items(), *figures.items(), ("cpus", _cpus(first))

    alternatives = group_by(rows, lambda row: (row.subject, row.alternative, *row.cpus)).values()
    groups = list(group_by(alternatives, line_of).values())
    groups.sort(key=lambda alike: (not alike[0][0].new_class, -len(alike)))
    lines: list[Line] = []
    for alike in groups:
        names = list(dict.fromkeys(changes[0].subject for changes in alike))
        lines.append(
            {
                "instructions": _names_text(names, brief=True),
                **dict(line_of(alike[0])),
                "where": file_line(alike[0][0].where),
                "names": ", ".join(names) if len(names) > 1 and not brief else "",
            }
        )
    return lines


def _change_cells(rows: _Rows) -> dict[str, str]:
    """The cells "latency", "throughput" and "also" for one class or instruction."""
    cells = dict.fromkeys(_FIGURES, "")
    also = []
    held = any(row.field == "units held" for row in rows)
    for row in rows:
        if row.field in cells and row.change == "changed":
            cells[row.field] = old_and_new(row)
        elif row.field == "name":
            also.append(f"was {row.old}")
        elif not (held and row.field == "units"):
            also.append(difference(row))
    return cells | {"also": "; ".join(also)}


def _every_row(rows: _Rows) -> list[Line]:
    """A line for each change in full, with changes of timing first.

    Subjects share a line if they have the same change at the same source line.
    """
    lines: list[Line] = []
    ordered = sorted(rows, key=lambda row: not row.timing)
    alike = group_by(ordered, lambda r: (r.kind, r.where, difference(r, True), *r.cpus))
    for group in alike.values():
        names = dict.fromkeys(with_alternative(row.subject, row.alternative) for row in group)
        lines.append(
            {
                "kind": group[0].kind,
                "subject": ", ".join(names),
                "change": difference(group[0], whole=True),
                "cpus": _cpus(group[0]),
                "where": file_line(group[0].where),
            }
        )
    return lines


def _change_paragraphs(rows: _Rows) -> list[str]:
    """The lines of `_every_row` as paragraphs, since their values are too long for columns."""
    lines = []
    for line in _every_row(rows):
        notes = "; ".join(str(line[key]) for key in ("cpus", "where") if line[key])
        lines.append(paragraph(f"{line['kind']} {line['subject']}: {line['change']}  ({notes})"))
    return ["\n".join(lines)] if lines else []


def _totals(rows: _Rows, every: bool) -> list[str]:
    if not rows:
        return ["no changes"]
    timed = [
        r for r in rows if r.timing and (r.change == "changed" or r.kind not in _UNCOUNTED_KINDS)
    ]
    retimed = {row.subject for row in timed if row.kind == "instruction"}
    cpus, *others = set(map(_cpus, timed)) or {""}
    on = f" on {cpus}" if cpus and not others else ""
    of = f" for {counted(len(retimed), 'instruction')}" if retimed else ""
    lines = [f"Timing changed{of}{on}." if timed else "No timing changed."]
    subjects = {(_noun(row), row.kind, row.subject, row.where) for row in rows if not row.timing}
    counts = Counter(noun for noun, *_ in subjects)
    if parts := [counted(counts[noun], noun) for noun in _NOUNS if counts[noun]]:
        lines.append(f"Not timing: {', '.join(parts)}{'' if every else '; --all shows them'}.")
    return lines


def _noun(row: ChangeRow) -> str:
    if (row.change, row.kind) == ("added", "instruction"):
        return "new instruction"
    return {"name": "rename", "condition": "condition"}.get(row.field or "", "other edit")


def _names_text(names: Sequence[str], brief: bool) -> str:
    return with_others(names[0], len(names) - 1) if brief else ", ".join(names)


def _cpus(row: ChangeRow) -> str:
    return _cpus_text(tuple(row.cpus), tuple(row.models)) if row.cpus else ""


def _side_by_side(
    rows: Sequence[ChangeRow], sides: tuple[str, str], most: int | None
) -> tuple[list[Line], str]:
    """The lines and the total of a comparison between GCC and LLVM.

    Each row is a form: a mnemonic with its kinds of operand. With ``most``, forms that have the
    same latencies and source lines are merged, and at most that many lines are returned.
    """
    old, new = (side.partition(":")[0] for side in sides)
    alike = group_by(
        rows, lambda r: (r.old, r.new, r.old_where, r.where) if most else id(r)
    ).values()
    lines: list[Line] = [
        {
            "instruction": with_others(first.form or first.subject, len(others)),
            old: str(first.old),
            new: str(first.new),
            f"{old} at": file_line(first.old_where),
            f"{new} at": file_line(first.where),
        }
        for first, *others in list(alike)[:most]
    ]
    forms = counted(len(rows), "form")
    totals = [f"{forms} with another latency on {_cpus(rows[0])}"]
    if len(lines) < len(rows):
        totals.append("--all lists each")
    return lines, "; ".join(totals)


def difference(row: ChangeRow, whole: bool = False) -> str:
    """A change as text, such as ``latency 4 → 5``. Conditions are shown only with ``whole``."""
    if row.change != "changed":
        value = value_text(row.new if row.change == "added" else row.old)
        says_more = whole or row.kind in ("bypass", "tuning")
        return f"{row.change}, {row.field} {value}" if row.field and says_more else row.change
    if whole and row.old != row.new:
        return f"{row.field} {value_text(row.old)} → {value_text(row.new)}"
    is_flags = row.kind == "tuning" and _FLAGS.fullmatch(f"{row.old} | {row.new}")
    if is_flags or row.field in ("units held", "members"):
        old, new = (str(value).replace("|", " ").split() for value in (row.old, row.new))
        gone = [f"-{name}" for name in old if name not in new]
        return " ".join([str(row.field), *gone, *(f"+{name}" for name in new if name not in old)])
    return f"{row.field} {old_and_new(row)}"


def old_and_new(row: ChangeRow) -> str:
    """A change as ``4 → 5``, or ``4 or 9 → 4 or 10`` where conditions choose among values."""
    old, new = (" or ".join(values_of(value)) for value in (row.old, row.new))
    if set(values_of(row.old)) != set(values_of(row.new)):
        return f"{old} → {new}"
    if row.old != row.new:
        return f"{new}, in other cases" if isinstance(row.new, Cases) else f"{row.old} → {row.new}"
    return "keep their text, but expand differently"


def values_of(value: Value) -> list[str]:
    """The values that a field can have, without their conditions."""
    values = value.values if isinstance(value, Cases) else [value]
    return list(dict.fromkeys(map(value_text, values)))
