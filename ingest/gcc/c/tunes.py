"""Reads a port's table of ``-mtune`` names, as `tunes.toml` describes it."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from mddb.ingest.text import read_text
from mddb.records.basics import Place, SourceFile
from mddb.records.instructions import Attribute
from mddb.records.scheduling import TuneName

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)


class _Table(NamedTuple):
    files: list[str]
    row: str
    array: str | None = None
    details: Sequence[str] = ()
    skip: str | None = None
    last: str | None = None


class _Row(NamedTuple):
    name: str
    place: Place
    value: str | None = None
    like: str | None = None
    aliases: str = ""


def read_tunes(
    main: Path, attributes: Sequence[Attribute], path_of: Callable[[Path], str]
) -> tuple[list[TuneName], list[SourceFile]]:
    """The names for the port with this main file, and the files that they were found in.

    ``path_of`` says what rows call a file. A table that is not there gives no names.
    """
    ports = tomllib.loads(files(__package__).joinpath("tunes.toml").read_text(encoding="utf-8"))
    port = ports.get(main.stem)
    attribute = next((a for a in attributes if port and a.name == port["attribute"]), None)
    if port is None or attribute is None:
        return [], []
    rows: list[_Row] = []
    read: dict[str, SourceFile] = {}
    for table in (_Table(**fields) for fields in port["tables"]):
        locations = (Path(os.path.normpath(main.absolute().parent / name)) for name in table.files)
        if location := next(filter(Path.is_file, locations), None):
            text, file = read_text(location, path_of(location))
            if found := list(_rows(table, text, file.path)):
                rows += found
                read[file.path] = file
    return _resolve(rows, attribute), list(read.values())


def _rows(table: _Table, text: str, path: str) -> Iterator[_Row]:
    start, end = _extent(table, text)
    line = 1 + text.count("\n", 0, start)
    body = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text[start:end])
    position = 0
    for row in re.finditer(table.row, body, re.MULTILINE):
        line += body.count("\n", position, row.start())
        position = row.start()
        fields = row.groupdict()
        for detail in table.details:
            if match := re.search(detail, row[0], re.MULTILINE):
                fields |= match.groupdict()
        if not (table.skip and table.skip in row[0]):
            yield _Row(place=Place(path, line), **fields)
        if fields["name"] == table.last:
            return


def _extent(table: _Table, text: str) -> tuple[int, int]:
    if table.array is None:
        return 0, len(text)
    opening = re.search(rf"{table.array}\s*\[\w*\]\s*=", text)
    return (opening.end(), text.find("};", opening.end())) if opening else (0, 0)


def _resolve(rows: list[_Row], attribute: Attribute) -> list[TuneName]:
    """``like`` is followed one step only, as in arm's parsecpu.awk and riscv_parse_tune."""
    values = {value.lower(): value for value in attribute.values}
    own = {row.name: re.sub(r"[-+.]", "_", row.name) for row in rows}
    own |= {row.name: row.value for row in reversed(rows) if row.value}
    names: dict[str, TuneName] = {}
    for row in rows:
        if value := values.get(own.get(row.like or row.name, "").lower()):
            # An alias that starts with "!" is accepted, though not offered as a hint.
            for name in (row.name, *row.aliases.replace("!", "").split()):
                names.setdefault(name, TuneName(name, attribute.name, value, row.place))
    return list(names.values())
