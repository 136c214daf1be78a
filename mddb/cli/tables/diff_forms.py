"""A diff between compilers for a person: the two figures of each form, side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mddb.cli.formats import markdown_text
from mddb.cli.tables.diff_totals import common_cpus, flowed, listed
from mddb.diff.changes import ChangeRow
from mddb.names import counted


def side_by_side(
    rows: Sequence[ChangeRow], sides: tuple[str, str], most: int | None
) -> tuple[list[dict[str, str]], list[str]]:
    """The table's lines, and the totals. Without ``most``, each form has a line."""
    old, new = (side.partition(":")[0] for side in sides)
    groups = defaultdict(list)
    for at, row in enumerate(rows):
        groups[(row.old, row.new, row.old_where, row.where) if most else at].append(row)
    shown = list(groups.values())[:most]
    lines = [
        {
            "instruction": (first.form or first.subject) + f" +{len(others)}" * bool(others),
            old: str(first.old),
            new: str(first.new),
            f"{old} at": (first.old_where or "").rpartition("/")[2],
            f"{new} at": (first.where or "").rpartition("/")[2],
        }
        for first, *others in shown
    ]
    forms = counted(len(rows), "form" if rows[0].form else "mnemonic")
    totals = [f"{forms} with another latency on {common_cpus(rows)}"]
    totals += ["+N counts others with those lines"] * any(group[1:] for group in shown)
    totals += ["--all lists each"] * (len(lines) < len(rows))
    return lines, flowed(listed(totals, ";"))


def markdown_table(lines: Sequence[Mapping[str, str]]) -> str:
    """Empty columns are left out."""
    keys = [key for key in lines[0] if any(line[key] for line in lines)]
    cells = [keys, *([line[key] for key in keys] for line in lines)]
    head, *body = (f"| {' | '.join(map(markdown_text, row))} |" for row in cells)
    return "\n".join([head, "|" + " --- |" * len(keys), *body])
