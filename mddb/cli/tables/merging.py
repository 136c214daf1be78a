"""Folds lines of a table that differ only in a name."""

from collections.abc import Iterator, Sequence

from mddb.cli.tables.table import Cell
from mddb.names import some

Line = dict[str, Cell]
_MOST_NAMES = 3


def with_alternative(name: str, alternative: int | None, shown: bool) -> str:
    return f"{name} #{alternative}" if shown and alternative is not None else name


def merged(lines: Sequence[Line], condition: str | None, columns: Sequence[str]) -> list[Line]:
    """Merge by each of the columns in turn.

    Lines up to one with no ``condition`` are read first-match, so they merge only as a whole.
    """
    blocks: list[tuple[list[Line], dict[str, tuple[Cell, ...]]]] = [
        (block, {key: (block[0][key],) for key in columns}) for block in _blocks(lines, condition)
    ]
    for column in columns:
        groups: dict[object, tuple[list[Line], dict[str, tuple[Cell, ...]]]] = {}
        for block, names in blocks:
            body = tuple(value for line in block for key, value in line.items() if key not in names)
            others = tuple(value for key, value in names.items() if key != column)
            _, kept = groups.setdefault((body, others), (block, {**names, column: ()}))
            kept[column] = tuple(dict.fromkeys(kept[column] + names[column]))
        blocks = list(groups.values())
    return [
        {**line, **{key: _joined(values) for key, values in names.items()}}
        for block, names in blocks
        for line in block
    ]


def _blocks(lines: Sequence[Line], condition: str | None) -> Iterator[list[Line]]:
    block = []
    for line in lines:
        block.append(line)
        if condition is None or line[condition] is None:
            yield block
            block = []


def _joined(values: tuple[Cell, ...]) -> Cell:
    if len(values) == 1:
        return values[0]
    if all(isinstance(value, int) for value in values):
        return ",".join(map(str, values)) if len(values) < 5 else ", ".join(map(str, values))
    return some((str(value) for value in values if value is not None), _MOST_NAMES)
