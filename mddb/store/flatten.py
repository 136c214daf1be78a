"""Writes a description as the rows of an empty database.

`mddb.store.layout` says which column holds each field. The data is built column by column, which is
quicker than row by row. An entity's id is its position in the description, counted from 1.
"""

import json
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, repeat, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from mddb.description.place import Place, SourceFile
from mddb.description.port_code import PortCode
from mddb.description.scheduling import Forwarding
from mddb.description.source import SCHEDULING, Description
from mddb.errors import InputError
from mddb.schema import metadata
from mddb.schema.sources import Layer, file, source, source_detail
from mddb.store.inserting import ExpressionWriter, first_free_id, insert, insert_columns
from mddb.store.layout import LAYOUTS, EntityLayout, InColumn, InRows, fields_of
from mddb.store.staleness import FORMAT
from mddb.version import __version__

SOURCE_ID = 1
NOT_DERIVED = -1  # the derived_version of a source that has only been flattened
# The limit on the total number of items in a source's list fields. Each item becomes a row, so a
# small input can produce very many rows if many entities share one long list.
MAX_LIST_ENTRIES = 20_000_000

_Columns = dict[str, Sequence[Any]]
# The layout of a list field, and that field's value in each entity being written.
_Lists = tuple[InRows, list[Any]]
# Builds an InputError from a row's index and a message. The error names the row's source line.
_ErrorAt = Callable[[int, str], InputError]


class Provenance(NamedTuple):
    """A source's name, and the path and options with which to read it again."""

    name: str
    origin: str | None = None
    include_dirs: tuple[Path, ...] = ()
    tblgen: str | None = None


def flatten(connection: Connection, description: Description, provenance: Provenance) -> int:
    """Write a description, without derived rows or `PortCode`, and return the source's id."""
    writer = _Writer(connection, description)
    _write_source(connection, description, provenance)
    _write_details(connection, description, provenance)
    with writer.layer(Layer.SCHEDULING):
        _write_scheduling(writer, description)
    with writer.layer(Layer.INSTRUCTIONS):
        # Write attributes even if only the scheduling changed, since their line numbers may differ.
        writer.write(description.attributes)
        if not description.scheduling_only:
            _write_instruction_layer(connection, writer, description)
    _insert(connection, "file", _by_field(writer.files))
    return SOURCE_ID


def _write_scheduling(writer: "_Writer", description: Description) -> None:
    for field in SCHEDULING:
        entities = getattr(description, field)
        if field == "processors":
            writer.write(entities, kind=["processor"] * len(entities))
        elif field == "forwardings":
            writer.write(list(map(_with_one_addend_each, entities)))
        else:
            writer.write(entities)
    if description.mc_info:
        writer.write(description.mc_info.idioms)


def _write_instruction_layer(
    connection: Connection, writer: "_Writer", description: Description
) -> None:
    first_definitions = {(f.purpose, f.name): f for f in reversed(description.c_functions)}
    writer.write(list(first_definitions.values()))
    writer.write(description.c_enumerators, position=range(len(description.c_enumerators)))
    for entities in (
        description.processor_aliases,
        description.tune_names,
        description.issue_rates,
        description.features,
        description.cpu_features,
        description.instructions,
        description.operand_types,
        description.patterns,
    ):
        writer.write(entities)
    if info := description.mc_info:
        _insert(connection, "mc_target", {"name": [info.target], "release": [info.release]})
        writer.write(info.registers, number=range(1, len(info.registers) + 1))
        writer.write(info.vector_pseudos)


def _write_source(connection: Connection, description: Description, provenance: Provenance) -> None:
    row = source.insert().values(
        id=SOURCE_ID,
        name=provenance.name,
        compiler=description.compiler,
        kind=description.kind,
        partial=description.partial,
        root=description.root,
        origin=provenance.origin,
        tblgen=provenance.tblgen,
        mddb_version=__version__,
        derived_version=NOT_DERIVED,
        format=FORMAT,
    )
    connection.execute(row)


def _write_details(
    connection: Connection, description: Description, provenance: Provenance
) -> None:
    details = {
        "include": [str(folder) for folder in provenance.include_dirs],
        "automata": description.automata_options,
        "warning": description.warnings,
        "skipped": [f"{place}: {text}" for place, text in description.skipped],
        "absent": description.absent_files,
        "missing_tune_table": [*filter(None, [description.missing_tune_table])],
        "ignored_producer": description.ignored_producers,
        "undefined_guard": description.undefined_guards,
        "digest": description.digests or (),
    }
    rows = [
        (SOURCE_ID, kind, position, value)
        for kind, values in details.items()
        for position, value in enumerate(values)
    ]
    insert(connection, source_detail, rows)


def _with_one_addend_each(forwarding: Forwarding) -> Forwarding:
    """The forwarding without duplicate producers. Each keeps the addend of its first occurrence."""
    addends: dict[str, int] = {}
    for name, addend in zip(
        forwarding.producers, chain(forwarding.addends, repeat(0)), strict=False
    ):
        addends.setdefault(name, addend)
    return forwarding._replace(producers=tuple(addends), addends=tuple(addends.values()))


class _Writer:
    """Writes entities and their list fields. Ids start at 1, so write each table only once."""

    def __init__(self, connection: Connection, description: Description) -> None:
        self._connection = connection
        self._entries = 0
        self.files = list(dict.fromkeys(description.files))
        self._file_ids = _first_ids(each.path for each in self.files)
        named: dict[str, tuple[str, Sequence[Any]]] = {
            "attribute": ("an attribute", description.attributes),
            "automaton": ("an automaton", description.automata),
            "class": ("a scheduling class", description.classes),
            "feature": ("a feature", description.features),
            "instruction": ("an instruction", description.instructions),
            "model": ("a model", description.models),
            "unit": ("a unit", description.units),
        }
        self._named = {
            table: (noun, _first_ids(each.name for each in entities))
            for table, (noun, entities) in named.items()
        }

    def write(self, entities: Sequence[Any], /, **extra_columns: Sequence[object]) -> None:
        """Write entities of one class. ``extra_columns`` hold values that are not their fields."""

        def error_at(position: int, message: str) -> InputError:
            if place := entities[position].place:
                return InputError.at(place, message)
            return InputError(self.files[0].path, None, message)

        if entities:
            self._write_records(type(entities[0]), entities, extra_columns, error_at)

    @contextmanager
    def layer(self, layer: Layer) -> Iterator[None]:
        """A context in which new expressions belong to ``layer``. Layers share no expressions."""
        self._expressions = ExpressionWriter(self._connection, SOURCE_ID, layer)
        yield
        self._expressions.flush()

    def _write_records(
        self, kind: Any, records: Sequence[Any], columns: _Columns, error_at: _ErrorAt
    ) -> None:
        layout = LAYOUTS[kind]
        lists: dict[object, list[_Lists]] = defaultdict(list)
        for name, field in fields_of(kind).items():
            if name in columns or name == "id" or name.endswith(("_id", "_ids")):
                continue
            values = list(map(attrgetter(name), records))
            if isinstance(field, InColumn):
                columns |= self._encode(field, values, error_at)
                continue
            lists[field.table, field.only, field.nested].append((field, values))
            if field.length:
                columns[field.length] = [
                    None
                    if items is None or (field.cut and getattr(each, field.cut))
                    else len(items)
                    for each, items in zip(records, values, strict=True)
                ]
        _insert(self._connection, layout.table, columns)
        for together in lists.values():
            self._write_lists(layout, columns, *_zipped(*together), error_at)

    def _write_lists(
        self,
        layout: EntityLayout,
        owners: _Columns,
        field: InRows,
        lists: list[Any],
        error_at_owner: _ErrorAt,
    ) -> None:
        """Write one list field for several entities. ``owners`` holds those entities' columns."""
        if field.single:
            lists = [None if each is None else (each,) for each in lists]
        # The index of the entity that owns each non-empty list.
        positions = [position for position, items in enumerate(lists) if items]
        lists = list(filter(None, lists))
        per_list: _Columns = {}
        if field.nested:
            column, first = field.nested
            per_list[column] = [first + number for outer in lists for number in range(len(outer))]
            positions = _repeated(positions, map(len, lists))
            lists = list(chain.from_iterable(lists))
        self._count(lists, lambda at, message: error_at_owner(positions[at], message))
        if field.distinct:
            lists = list(map(dict.fromkeys, lists))
        if not (items := list(chain.from_iterable(lists))):
            return
        for link, owner_column in layout.key.items():
            per_list[link] = list(map(owners[owner_column].__getitem__, positions))
        lengths = list(map(len, lists))
        columns: _Columns = {name: _repeated(values, lengths) for name, values in per_list.items()}
        if field.only:
            columns[field.only[0]] = [field.only[1]] * len(items)
        if not field.sorted_by:
            columns[field.position] = list(chain.from_iterable(map(range, lengths)))

        def error_at(at: int, message: str) -> InputError:
            return error_at_owner(_repeated(positions, lengths)[at], message)

        self._write_items(field, items, columns, error_at)

    def _write_items(
        self, field: InRows, items: list[Any], columns: _Columns, error_at: _ErrorAt
    ) -> None:
        if isinstance(field.item, type):
            self._write_records(field.item, items, columns, error_at)
            return
        if isinstance(field.item, InColumn):
            columns |= self._encode(field.item, items, error_at)
        else:
            for at, part in enumerate(field.item):
                columns |= self._encode(part, [pair[at] for pair in items], error_at)
        _insert(self._connection, field.table, columns)

    def _count(self, lists: list[Any], error_at: _ErrorAt) -> None:
        room = MAX_LIST_ENTRIES - self._entries
        self._entries += sum(map(len, lists))
        if self._entries > MAX_LIST_ENTRIES:
            raise error_at(
                bisect(list(accumulate(map(len, lists))), room),
                f"the lists up to here have more entries than the limit of {MAX_LIST_ENTRIES:,}",
            )

    def _encode(self, field: InColumn, values: list[Any], error_at: _ErrorAt) -> _Columns:
        """The columns that hold a field's values, with ids in place of names, places and trees."""
        if field.computed:
            return {}
        match field.holds:
            case "place":
                ids = {place: self._file_id(place) for place in dict.fromkeys(values)}
                lines = [None if place is None else place.line for place in values]
                return {"file_id": list(map(ids.get, values)), "line": lines}
            case "hexadecimal":
                values = [None if value is None else hex(value) for value in values]
            case "expression":
                values = list(map(self._expressions.add, values))
            case "name":
                noun, by_name = self._named[field.table]
                try:
                    values = list(map(by_name.__getitem__, values))
                except KeyError as error:
                    (name,) = error.args
                    message = f"{name} is used as {noun}, but is not defined as one"
                    raise error_at(values.index(name), message) from None
        return {field.name: values}

    def _file_id(self, place: Place | None) -> int | None:
        """The id of a place's file. A file that was never read is added to ``files`` first."""
        if place is None:
            return None
        if place.path not in self._file_ids:
            self.files.append(SourceFile._make((place.path, None, None, None, None, None)))
            self._file_ids[place.path] = len(self.files)
        return self._file_ids[place.path]


def _zipped(first: _Lists, second: _Lists | None = None) -> _Lists:
    """Zip two list fields that share the rows of one table. A lone field is returned unchanged.

    For example, operand cycles and bypasses share a table, and become (cycle, bypass) pairs.
    """
    if second is None:
        return first
    item: Any = first[0].item, second[0].item
    both = zip(first[1], second[1], strict=True)
    return first[0]._replace(item=item), [list(zip_longest(a or (), b or ())) for a, b in both]


def _first_ids(names: Iterable[str]) -> dict[str | None, int | None]:
    """The id of the first entity with each name. None maps to None."""
    ids: dict[str | None, int | None] = {None: None}
    for key, name in enumerate(names, 1):
        ids.setdefault(name, key)
    return ids


def _repeated(values: Iterable[Any], counts: Iterable[int]) -> list[Any]:
    return list(chain.from_iterable(map(repeat, values, counts)))


def write_port_code(connection: Connection, code: PortCode) -> None:
    """Add the data for decoding a GCC port's assembly. Call this after `flatten`."""
    stored = {row[2:] for row in connection.execute(file.select())}
    first = first_free_id(connection, file)
    files = [each for each in code.files if each not in stored]
    _insert(connection, "file", _by_field(files) | {"id": range(first, first + len(files))})
    mnemonics = [output.mnemonics for output in code.outputs]
    _insert(connection, "mnemonic", _by_alternative(mnemonics) | {"name": [*chain(*mnemonics)]})
    templates = [output.templates for output in code.outputs]
    _insert(connection, "template", _by_field([*chain(*templates)]) | _by_alternative(templates))
    encode = json.JSONEncoder(separators=(",", ":")).encode
    tables: dict[str, _Columns] = {
        "instruction_pattern": {
            "instruction_id": [instruction + 1 for instruction, _ in code.patterns],
            "pattern_id": [pattern + 1 for _, pattern in code.patterns],
        },
        "register_name": _by_field(code.registers) | {"position": range(len(code.registers))},
        "constraint_registers": {
            "constraints": list(code.allowed),
            "mask": list(map(hex, code.allowed.values())),
        },
        "c_code": {
            "name": list(code.definitions),
            "code": list(map(encode, code.definitions.values())),
        },
    }
    for table, columns in tables.items():
        _insert(connection, table, columns)


def _by_field(records: Sequence[Any]) -> _Columns:
    """The columns of records whose fields are all plain values."""
    names = records[0]._fields if records else ()
    return {name: list(map(attrgetter(name), records)) for name in names}


def _by_alternative(lists: Sequence[Sequence[object]]) -> _Columns:
    """The ``alternative_id`` and ``position`` columns, given one list for each alternative."""
    lengths = list(map(len, lists))
    return {
        "alternative_id": _repeated(range(1, len(lists) + 1), lengths),
        "position": list(chain.from_iterable(map(range, lengths))),
    }


def _insert(connection: Connection, table_name: str, columns: _Columns) -> None:
    """Insert columns. Adds ``id`` and ``source_id`` to the dict, if the table has them."""
    table, count = metadata.tables[table_name], max(map(len, columns.values()), default=0)
    if "id" in table.c:
        columns.setdefault("id", range(1, count + 1))
    if "source_id" in table.c:
        columns["source_id"] = [SOURCE_ID] * count
    if count:
        insert_columns(connection, table, columns)
