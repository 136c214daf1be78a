"""Reads a port's table of ``-mtune`` names, as `mddb.targets.GccTunes` describes it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.conditions.logic import all_of, negate
from mddb.description.expr import Expr
from mddb.description.instructions import Attribute
from mddb.description.place import Place
from mddb.description.scheduling import ProcessorAlias, TuneName
from mddb.ingest.gcc.c.rows import array_rows, macro_rows, without_comments
from mddb.ingest.gcc.c.sources import CSources
from mddb.ingest.text import with_lines
from mddb.targets import GccTuneTable, target_named

# How many macros are followed from a row's value to the attribute's.
_MACRO_DEPTH = 4


class Tune(NamedTuple):
    """A ``-mtune`` name, the ``fields`` of its row, and the C variables that it ``sets``."""

    record: TuneName
    fields: Mapping[str, str]
    sets: Mapping[str, str]


class Tunes(NamedTuple):
    """A port's ``-mtune`` names. ``missing`` is the path of an expected table that is absent."""

    found: Sequence[Tune] = ()
    missing: str | None = None


class _TuneRow(NamedTuple):
    fields: dict[str, str]
    place: Place
    table: GccTuneTable


def read_tunes(sources: CSources, attributes: Sequence[Attribute]) -> Tunes:
    port = target_named(sources.main.stem).gcc_tunes
    attribute = next((each for each in attributes if each.name == port.attribute), None)
    if attribute is None:
        return Tunes()
    rows = [row for table in port.tables for row in _rows(table, sources)]
    if not rows:
        return Tunes(missing=sources.path_of(sources.main.parent / port.tables[0].files[0]))
    return Tunes(list(_resolve(rows, attribute, port.prefix, sources)))


def implied_attributes(sources: CSources, declared: Sequence[Attribute]) -> list[Attribute]:
    """The attribute for the CPU that a port lacks, since its reservations use C tests instead."""
    port = target_named(sources.main.stem).gcc_tunes
    if not port.attribute or not port.test or any(x.name == port.attribute for x in declared):
        return []
    rows = [row for table in port.tables for row in _rows(table, sources)]
    tests = {
        row.fields["value"].lower(): Expr("match_test", value=port.test.format_map(row.fields))
        for row in rows
    }
    cases: list[Expr] = []
    for value, own in tests.items():
        only = all_of([own, *(negate(test) for test in tests.values() if test != own)])
        cases += only, Expr("const_string", value=value)
    if not cases:
        return []
    default = Expr("cond", args=(*cases, Expr("const_string", value="(none)")))
    return [Attribute(port.attribute, tuple(tests), default, True, rows[0].place)]


def read_aliases(sources: CSources) -> list[ProcessorAlias]:
    """The ``-mtune`` names of a port with no CPU attribute, as aliases of its one CPU."""
    name = sources.main.stem
    port = target_named(name).gcc_tunes
    if port.attribute:
        return []
    rows = (row for table in port.tables for row in _rows(table, sources))
    places = {row.fields["name"]: row.place for row in rows}
    return [ProcessorAlias(alias, name, place) for alias, place in places.items()]


def _rows(table: GccTuneTable, sources: CSources) -> Iterator[_TuneRow]:
    text, path = next(filter(None, map(sources.read, table.files)), ("", ""))
    for fields, place in _fields(table, text, path):
        if "name" not in fields:
            continue
        if not (table.skip and table.skip in fields.get("flags", "")):
            yield _TuneRow(fields, place, table)
        if fields["name"] == table.last:
            return


def _fields(table: GccTuneTable, text: str, path: str) -> Iterator[tuple[dict[str, str], Place]]:
    if table.columns:
        read = macro_rows if table.macro else array_rows
        for cells, place in read(text, path, table.macro or table.array or ""):
            yield dict(zip(table.columns, cells, strict=False)), place
        return
    for row, line in with_lines(re.finditer(table.row, without_comments(text), re.MULTILINE)):
        fields = row.groupdict()
        for detail in table.details:
            if match := re.search(detail, row[0], re.MULTILINE):
                fields |= match.groupdict()
        yield fields, Place(path, line)


def _resolve(
    rows: list[_TuneRow], attribute: Attribute, prefix: str, sources: CSources
) -> Iterator[Tune]:
    """Each row's names, with the attribute value that they choose.

    ``like`` is followed one step only, as in arm's parsecpu.awk and riscv_parse_tune.
    """
    values = {value.lower(): value for value in attribute.values}

    def value_of(row: _TuneRow) -> str | None:
        spelling = row.fields.get("value") or re.sub(r"[-+.]", "_", row.fields["name"])
        for _ in range(_MACRO_DEPTH):
            if value := values.get(re.sub(f"^{prefix}", "", spelling).lower()):
                return value
            macro = sources.macro(spelling)
            spelling = macro.replacement if macro else ""
        return None

    # A riscv core can share its name with the tuning that it uses. The first row wins.
    by_name = {row.fields["name"]: row for row in reversed(rows)}
    by_name |= {row.fields["name"]: row for row in reversed(rows) if "value" in row.fields}
    seen: set[str] = set()
    for row in rows:
        model = by_name.get(row.fields.get("like", row.fields["name"]))
        if model is None or (value := value_of(model)) is None:
            continue
        sets = _sets(model) | _sets(row)
        # An alias that starts with "!" is accepted, though not offered as a hint.
        for name in (row.fields["name"], *row.fields.get("aliases", "").replace("!", "").split()):
            if name not in seen:
                seen.add(name)
                yield Tune(TuneName(name, attribute.name, value, row.place), row.fields, sets)


def _sets(row: _TuneRow) -> dict[str, str]:
    """The C value that a row gives each variable; "" if the row lacks the field."""
    sets = {}
    for variable, template in row.table.sets.items():
        try:
            sets[variable] = template.format_map(row.fields)
        except KeyError:
            sets[variable] = ""
    return sets
