"""A diff for a person: timings grouped by their cause, then the rest by kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mddb.cli.formats import markdown_text
from mddb.cli.tables.merging import Line, merged, with_alternative
from mddb.cli.tables.table import owners, paragraph, table
from mddb.diff.changes import ChangeRow, Value, value_text
from mddb.names import counted, plural, some

_FOLDERS = re.compile(r"(?<![^ (])[^ (]*/(?=[^ /]+\.\w+)")
_NOUNS = {"cpu": "CPU", "bypass": "bypassed pair"}
_HEADERS = ["Subject", "Change", "CPUs", "Where"]
_MOST_NAMES = 6
_MOST_LINES = 40
_LONGEST_VALUE = 70
_LONGEST_CASE = 44


class _Entry(NamedTuple):
    """Changes that read the same but for their subjects."""

    subjects: str
    what: str
    cpus: str
    where: str


class _Section(NamedTuple):
    title: str
    entries: list[_Entry]
    omitted: int


def as_text(rows: Sequence[ChangeRow], every: bool) -> str:
    if rows and rows[0].kind == "mnemonic":
        return f"{table(_side_by_side(rows, every))}\n{_totals(rows)}"
    lines = []
    for section in _sections(rows, every):
        lines.append(paragraph(_FOLDERS.sub("", section.title)))
        for entry in section.entries:
            where = _FOLDERS.sub("", entry.where)
            notes = "; ".join(filter(None, [entry.cpus and f"on {entry.cpus}", where]))
            lines.append(
                paragraph(f"{entry.subjects}: {entry.what}" + f"  ({notes})" * bool(notes), "  ")
            )
        lines += [f"  and {section.omitted} more; --all shows them"] * bool(section.omitted)
        lines.append("")
    return "\n".join([*lines, paragraph(_totals(rows))])


def _side_by_side(rows: Sequence[ChangeRow], every: bool) -> list[Line]:
    lines: list[Line] = [
        {
            "mnemonic": row.subject,
            "old": str(row.old),
            "new": str(row.new),
            "old line": _FOLDERS.sub("", row.old_where or ""),
            "new line": _FOLDERS.sub("", row.where or ""),
        }
        for row in rows
    ]
    return lines if every else merged(lines, None, ("mnemonic",))


def as_review(rows: Sequence[ChangeRow], title: str, every: bool) -> str:
    lines = [f"### {markdown_text(title)}", "", _totals(rows)]
    for section in _sections(rows, every):
        lines += ["", f"**{markdown_text(section.title)}**", ""]
        shown = [at for at in range(len(_HEADERS)) if any(entry[at] for entry in section.entries)]
        cells = [
            _HEADERS,
            ["---"] * len(_HEADERS),
            *([*map(markdown_text, e)] for e in section.entries),
        ]
        lines += [f"| {' | '.join(row[at] for at in shown)} |" for row in cells if shown]
        lines += ["", f"And {section.omitted} more."] * bool(section.omitted)
    return "\n".join(lines)


def _totals(rows: Sequence[ChangeRow]) -> str:
    subjects = {(row.kind, _verb(row), row.subject): None for row in rows}
    counts = Counter(key[:2] for key in subjects)
    parts = [
        f"{counted(number, _NOUNS.get(kind, kind))} {change}"
        for (kind, change), number in counts.items()
    ]
    on = f" on {cpus}" if (cpus := _common_cpus(rows)) else ""
    return f"{', '.join(parts)}{on}" if parts else "no changes"


def _verb(row: ChangeRow) -> str:
    return (
        "with another timing"
        if row.cause
        else "in disagreement"
        if row.kind == "mnemonic"
        else row.change
    )


def _common_cpus(rows: Sequence[ChangeRow]) -> str | None:
    """The CPUs, if all rows have the same; they are then named once."""
    same = len({tuple(row.cpus) for row in rows}) == 1 and rows[0].cpus
    return owners(rows[0].cpus, rows[0].models) if same else None


def _without_cpus(row: ChangeRow) -> ChangeRow:
    return replace(row, cpus=[])


def _sections(rows: Sequence[ChangeRow], every: bool) -> Iterator[_Section]:
    causes, kinds = defaultdict(list), defaultdict(list)
    for row in map(_without_cpus, rows) if _common_cpus(rows) else rows:
        if row.cause:
            causes[row.cause, row.where].append(row)
        else:
            kinds[row.kind].append(row)
    # Latency is what a reviewer looks for first, and the widest effect first of all.
    ranked = sorted(
        causes.items(), key=lambda item: -sum("latency" in (r.field or "") for r in item[1])
    )
    # A CPU that moves to another model explains all that follows.
    if cpus := kinds.pop("cpu", None):
        yield _section(_title("cpu"), cpus, every)
    shown = ranked if every else ranked[:_MOST_LINES]
    for (cause, where), group in shown:
        names = {row.subject for row in group}
        alternatives = len({(row.subject, row.alternative) for row in group})
        moved = counted(len(names), "instruction")
        moved += f" ({alternatives} alternatives)" * (alternatives > len(names))
        yield _section(f"{cause} ({where}) moves {moved}", group, every)
    if hidden := len(ranked) - len(shown):
        yield _Section("Other causes", [], hidden)
    for kind, group in kinds.items():
        yield _section(_title(kind), group, every)


def _title(kind: str) -> str:
    noun = plural(_NOUNS.get(kind, kind))
    return noun if "_" in noun else noun[0].upper() + noun[1:]


def _section(title: str, rows: Sequence[ChangeRow], every: bool) -> _Section:
    groups = defaultdict(list)
    for row in rows:
        cpus = owners(row.cpus, row.models) if row.cpus else ""
        # The cause's line is in the title. What is added or removed merges across a file.
        where = "" if row.cause else row.where or ""
        shared = where if every or row.change == "changed" else where.rpartition(":")[0]
        groups[_what(row, every), cpus, shared].append(row)
    entries = [
        _Entry(_subjects(group, every), what, cpus, _where(group, where))
        for (what, cpus, where), group in groups.items()
    ]
    shown = entries if every else entries[:_MOST_LINES]
    return _Section(title, shown, len(entries) - len(shown))


def _subjects(rows: Sequence[ChangeRow], every: bool) -> str:
    names = [with_alternative(row.subject, row.alternative, True) for row in rows]
    return some(names, len(names) if every else _MOST_NAMES)


def _where(rows: Sequence[ChangeRow], shared: str) -> str:
    first = rows[0]
    if first.kind == "mnemonic":
        return f"{first.old_where} and {first.where}"
    return first.where or "" if shared and len(rows) == 1 else shared


def _what(row: ChangeRow, every: bool) -> str:
    if row.change != "changed":
        value = row.new if row.change == "added" else row.old
        worth_showing = value is not None and (every or row.kind in ("bypass", "cpu"))
        return row.change + f", {row.field} {_shown(value, every)}" * worth_showing
    if row.old == row.new:
        return f"{row.field} {_shown(row.new, every)} now expands otherwise"
    old, new = str(row.old), str(row.new)
    if row.field == "operands" and old.count(";") == new.count(";"):
        operands = enumerate(zip(old.split("; "), new.split("; "), strict=False))
        return "; ".join(f"operand {n} {was} → {now}" for n, (was, now) in operands if was != now)
    if not every and any("; else " in text for text in (old, new)):
        return f"{row.field} {_cases(row.old)} → {_cases(row.new)}"
    # Long values mostly differ somewhere in the middle.
    same = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )
    if (
        not every
        and max(len(old), len(new)) > _LONGEST_VALUE
        and (start := old.rfind(" ", 0, max(0, same - 20))) > 0
    ):
        return f"{row.field} ...{_shown(old[start:], every)} → ...{_shown(new[start:], every)}"
    return f"{row.field} {_shown(row.old, every)} → {_shown(row.new, every)}"


def _cases(value: Value) -> str:
    """Shorten the conditions of a list of cases, and never its numbers."""
    cases = value_text(value).split("; ")
    return "; ".join(c if len(c) <= _LONGEST_CASE else f"{c[:_LONGEST_CASE]}..." for c in cases)


def _shown(value: Value, every: bool) -> str:
    text = value_text(value)
    return text if every or len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
