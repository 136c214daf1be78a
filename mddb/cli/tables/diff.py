"""A diff for a person: timings grouped by their cause, then the rest by kind, then the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.cli.formats import markdown_text
from mddb.cli.tables.differences import difference, shortened
from mddb.cli.tables.table import WIDTH, owners, table
from mddb.cli.terminal import harmless, styled
from mddb.diff.changes import ChangeRow
from mddb.names import counted, plural

_NOUNS = {"cpu": "CPU", "bypass": "bypassed pair"}
_HEADERS = ("Subject", "Change", "CPUs", "Where")
# With the notes, a diff then fits a screen of 40 lines.
_MOST_LINES = 36
_MOST_NAMES = 6
_MOST_CHANGES = 3


class _Entry(NamedTuple):
    """Subjects that changed alike."""

    subjects: str
    changes: tuple[str, ...]
    cpus: str
    where: str


class _Section(NamedTuple):
    title: str
    entries: list[_Entry]
    omitted: int = 0


def as_text(rows: Sequence[ChangeRow], sides: tuple[str, str], every: bool) -> str:
    if rows and rows[0].kind == "mnemonic":
        return _side_by_side(rows, sides, every)
    sections, totals = _fitted(rows, every)
    return "\n".join([*(line for section in sections for line in _lines(section)), *totals])


def as_review(rows: Sequence[ChangeRow], title: str, every: bool) -> str:
    sections, totals = _fitted(rows, every)
    lines = [f"### {markdown_text(title)}", "", *(f"{markdown_text(line)}  " for line in totals)]
    lines[-1] = lines[-1].rstrip()
    for section in sections:
        cells = [(e.subjects, "; ".join(e.changes), e.cpus, e.where) for e in section.entries]
        shown = [at for at in range(len(_HEADERS)) if any(row[at] for row in cells)]
        grid = [_HEADERS, ["---"] * len(_HEADERS), *([*map(markdown_text, row)] for row in cells)]
        lines += ["", f"**{markdown_text(section.title)}**", ""]
        lines += [f"| {' | '.join(row[at] for at in shown)} |" for row in grid]
        lines += ["", f"And {section.omitted} more."] * bool(section.omitted)
    return "\n".join(lines)


def _side_by_side(rows: Sequence[ChangeRow], sides: tuple[str, str], every: bool) -> str:
    """Forms that the same two lines give the same figures share a row."""
    old, new = (side.partition(":")[0] for side in sides)
    groups = defaultdict(list)
    for at, row in enumerate(rows):
        groups[at if every else (row.old, row.new, row.old_where, row.where)].append(row)
    shown = list(groups.values())[: None if every else _MOST_LINES - 4]
    lines = [
        {
            "instruction": (first.form or first.subject) + f"  +{len(others)}" * bool(others),
            old: str(first.old),
            new: str(first.new),
            f"{old} at": _file(first.old_where),
            f"{new} at": _file(first.where),
        }
        for first, *others in shown
    ]
    omitted = len(rows) - sum(map(len, shown))
    total = f"{counted(len(rows), 'form' if rows[0].form else 'mnemonic')} in disagreement"
    more = f"; --all shows the other {omitted}" * bool(omitted)
    return f"{table(lines, clip=[old, new])}\n{total} on {_common_cpus(rows)}{more}"


def _fitted(rows: Sequence[ChangeRow], every: bool) -> tuple[list[_Section], list[str]]:
    """Detail goes first, then the ends of long sections, and then the last sections."""
    totals = _totals(rows)
    room = _MOST_LINES - len(totals)
    sections = list(_sections(rows, None if every else _MOST_CHANGES))
    if every or _height(sections) <= room:
        return sections, totals
    sections = list(_sections(rows, 1))
    for most in (room, 12, 6, 3, 2):
        cut = [_Section(title, own[:most], len(own[most:])) for title, own, _ in sections]
        if _height(cut) < room:
            break
    kept = 1
    while kept < len(cut) and _height(cut[: kept + 1]) < room:
        kept += 1
    return cut[:kept], [*totals, "--all lists every change"]


def _height(sections: Sequence[_Section]) -> int:
    return sum(len(_lines(section)) for section in sections)


def _lines(section: _Section) -> list[str]:
    lines = [styled(harmless(section.title), "bold")]
    for subjects, changes, cpus, where in section.entries:
        notes = "; ".join(filter(None, [cpus and f"on {cpus}", _file(where)]))
        parts = [f"{change};" for change in changes[:-1]] + [changes[-1]]
        lines += _flowed([f"{subjects}:", *parts, *[f" ({notes})"] * bool(notes)], "  ")
    return [*lines, *[f"  and {section.omitted} more"] * bool(section.omitted), ""]


def _flowed(parts: Sequence[str], indent: str) -> list[str]:
    """As many parts on a line as fit. None is ever broken."""
    lines = [indent + parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(f"{indent}  {part.lstrip()}")
    return [harmless(line) for line in lines]


def _totals(rows: Sequence[ChangeRow]) -> list[str]:
    subjects = dict.fromkeys((row.kind, _verb(row), row.subject) for row in rows)
    counts = Counter((kind, verb) for kind, verb, _ in subjects)
    parts = [f"{counted(n, _NOUNS.get(kind, kind))} {verb}" for (kind, verb), n in counts.items()]
    if not parts:
        return ["no changes"]
    on = [f"on {cpus}"] if (cpus := _common_cpus(rows)) else []
    return _flowed([*(f"{part}," for part in parts[:-1]), parts[-1], *on], "")


def _verb(row: ChangeRow) -> str:
    if row.cause:
        return "in another class" if row.field == "class" else "with another timing"
    return "in disagreement" if row.kind == "mnemonic" else row.change


def _common_cpus(rows: Sequence[ChangeRow]) -> str:
    """The CPUs, if all rows have the same; they are then named once."""
    same = rows and all(row.cpus == rows[0].cpus for row in rows) and rows[0].cpus
    return owners(rows[0].cpus, rows[0].models) if same else ""


def _sections(rows: Sequence[ChangeRow], detail: int | None) -> Iterator[_Section]:
    """``detail`` is how many changes of one subject to show. None shows all, and all whole."""
    causes, kinds = defaultdict(list), defaultdict(list)
    for row in rows:
        if row.cause:
            causes[row.cause, row.where].append(row)
        else:
            kinds[row.kind].append(row)
    named_once = bool(_common_cpus(rows))
    # A CPU that moves to another model explains all that follows.
    if moved := [row for row in kinds["cpu"] if row.change == "changed"]:
        kinds["cpu"] = [row for row in kinds["cpu"] if row.change != "changed"]
        yield _Section("CPUs with another model", _entries(moved, detail, named_once))
    for (cause, where), group in sorted(causes.items(), key=lambda item: _weight(item[1])):
        cpus = "" if named_once else _common_cpus(group)
        moves = counted(len({row.subject for row in group}), "instruction")
        title = f"{shortened(cause, 44) if detail else cause} ({_file(where)}) moves {moves}"
        yield _Section(
            title + f" on {cpus}" * bool(cpus), _entries(group, detail, named_once or bool(cpus))
        )
    for kind, group in kinds.items():
        if group:
            noun = plural(_NOUNS.get(kind, kind))
            title = noun if "_" in noun else noun[0].upper() + noun[1:]
            changed_first = sorted(group, key=lambda row: row.change != "changed")
            yield _Section(title, _entries(changed_first, detail, named_once))


def _weight(rows: Sequence[ChangeRow]) -> tuple[int, int]:
    """Latency is what a reviewer looks for first, and the widest effect first of all."""
    slowed = {row.subject_where for row in rows if row.field == "latency"}
    return -len(slowed), -len({row.subject_where for row in rows if row.field != "class"})


def _entries(rows: Sequence[ChangeRow], detail: int | None, without_cpus: bool) -> list[_Entry]:
    every = detail is None
    by_subject = defaultdict(list)
    for row in rows:
        cpus = "" if without_cpus or not row.cpus else owners(row.cpus, row.models)
        by_subject[row.form or row.subject, row.alternative, row.where, cpus].append(row)
    groups = defaultdict(list)
    of_copies: dict[object, tuple[str, ...]] = {}
    for (*_, cpus), own in by_subject.items():
        first = own[0]
        # The copies of an iterator differ in their modes, so one speaks for all.
        copies = (first.subject_where, cpus, *((row.change, row.field) for row in own))
        if every or first.cause or not first.subject_where or copies not in of_copies:
            of_copies[copies] = _changes(own, detail)
        # The cause's line is in the title. What is added or removed merges across a file.
        where = "" if first.cause else first.where or ""
        shared = where if every or first.change == "changed" else where.rpartition(":")[0]
        groups[of_copies[copies], cpus, shared].append(first)
    return [
        _Entry(
            _subjects(group, every),
            changes,
            cpus,
            (group[0].where or "") if where and not group[1:] else where,
        )
        for (changes, cpus, where), group in groups.items()
    ]


def _changes(rows: Sequence[ChangeRow], detail: int | None) -> tuple[str, ...]:
    shown = dict.fromkeys(difference(row, detail is None) for row in rows[:detail])
    return *shown, *["..."] * (len(rows[:detail]) < len(rows))


def _subjects(rows: Sequence[ChangeRow], every: bool) -> str:
    """``addsi3 +2`` stands for three instructions of one definition."""
    copies: dict[object, dict[str, list[int | None]]] = defaultdict(dict)
    for row in rows:
        name = row.form or row.subject
        copies[name if every else row.subject_where or name].setdefault(name, []).append(
            row.alternative
        )
    names = []
    for own in copies.values():
        name, alternatives = next(iter(own.items()))
        numbers = ",".join(
            str(number) for number in dict.fromkeys(alternatives) if number is not None
        )
        names.append(
            f"{name} +{len(own) - 1}" if len(own) > 1 else name + f" #{numbers}" * bool(numbers)
        )
    shown = len(names) if every else _MOST_NAMES
    while not every and shown > 1 and len(", ".join(names[:shown])) > WIDTH // 2:
        shown -= 1
    others = sum(len(own) for own in list(copies.values())[shown:])
    return ", ".join(names[:shown]) + f" and {others} more" * bool(others)


def _file(where: str | None) -> str:
    return (where or "").rpartition("/")[2]
