"""The lines that count a diff's changes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from mddb.cli.tables.table import WIDTH, owners
from mddb.cli.terminal import harmless
from mddb.diff.changes import ChangeRow
from mddb.names import counted

_NOUNS = {"cpu": "CPU", "bypass": "bypassed pair"}
_RETIMED = "with another timing"
# A change to one of these that moves no instruction leaves every timing as it was.
_UNTIMED = ("instruction", "pattern", "attribute", "attribute value")


def totals_of(rows: Sequence[ChangeRow]) -> list[str]:
    """By kind, and timing first."""
    if not rows:
        return ["no changes"]
    subjects = dict.fromkeys((row.kind, _verb(row), row.subject) for row in rows)
    counts = Counter((kind, verb) for kind, verb, _ in subjects)
    by_kind: dict[str, list[str]] = defaultdict(list)
    for (kind, verb), count in sorted(counts.items(), key=lambda item: item[0][1] != _RETIMED):
        amount = count if by_kind[kind] else counted(count, noun_of(kind))
        by_kind[kind].append(f"{amount} {verb}")
    parts = [", ".join(own) for own in by_kind.values()]
    if all(row.kind in _UNTIMED and not row.cause for row in rows):
        parts.insert(0, "no timing changed")
    on = [f"on {cpus}:"] if (cpus := common_cpus(rows)) else []
    return flowed([*on, *listed(parts, ";")])


def by_cpu(rows: Sequence[ChangeRow]) -> list[str]:
    """A line that names the CPUs on which most instructions have another timing."""
    retimed, models = defaultdict(set), []
    for row in rows:
        if _verb(row) == _RETIMED:
            models += row.models
            for cpu in row.cpus:
                retimed[cpu].add(row.subject)
    groups = defaultdict(list)
    for cpu, subjects in retimed.items():
        groups[frozenset(subjects)].append(cpu)
    known = list(dict.fromkeys(models))
    parts = [
        f"{len(subjects)} on {owners(groups[subjects], known, 1)}"
        for subjects in sorted(groups, key=len, reverse=True)
    ]
    while len(parts) > 2 and len("another timing: " + ", ".join(parts)) > WIDTH:
        parts[-2:] = ["..."]
    return flowed(["another timing:", *listed(parts, ",")]) if len(groups) > 1 else []


def common_cpus(rows: Sequence[ChangeRow]) -> str:
    """The CPUs, if all rows have the same; they are then named once."""
    same = rows and all(row.cpus == rows[0].cpus for row in rows) and rows[0].cpus
    return owners(rows[0].cpus, rows[0].models) if same else ""


def noun_of(kind: str) -> str:
    return _NOUNS.get(kind, kind)


def listed(parts: Sequence[str], separator: str) -> list[str]:
    return [*(part + separator for part in parts[:-1]), *parts[-1:]]


def flowed(parts: Sequence[str], indent: str = "") -> list[str]:
    """As many parts on a line as fit. None is ever broken."""
    lines = [indent + parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(f"{indent}  {part.lstrip()}")
    return [harmless(line) for line in lines]


def _verb(row: ChangeRow) -> str:
    if row.cause:
        return "in another class" if row.field == "class" else _RETIMED
    return row.change
