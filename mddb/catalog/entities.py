"""Loads the entities of `mddb.description` from the database, as they were before being stored.

Loading an entity that has an ``id`` fetches only its own row. Its lists and conditions are lazy.
The first access to such a field fetches it for every entity that was loaded in the same batch, so
one query can serve a whole source. The SQL is generated from `mddb.store.layout`. A field that is
stored as a set comes back sorted.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from mddb.catalog.reader import Reader, remembered
from mddb.description.expr import Expr
from mddb.description.place import stored_place
from mddb.store.layout import LAYOUTS, EntityLayout, InColumn, InRows, fields_of

Entity = TypeVar("Entity", bound=tuple[Any, ...])
_Kind = Any  # any entity class of `mddb.description`
_Row = tuple[Any, ...]
_AMONG = "IN (SELECT value FROM json_each(?))"
# `load` prefetches a block of this many consecutive ids, since nearby ids are often needed next.
_NEIGHBOURS = 8


def load(db: Reader, kind: type[Entity], key: int) -> Entity:
    """The entity with this id."""
    cached: dict[int, Entity] = _loaded(db, kind)
    if key not in cached:
        first = key - key % _NEIGHBOURS
        _select(db, kind, "t.id BETWEEN ? AND ?", [first, first + _NEIGHBOURS - 1])
    return cached[key]


def load_each(db: Reader, kind: type[Entity], keys: Iterable[int]) -> list[Entity]:
    """The entities with these ids, in that order. One query fetches all that are not cached."""
    cached: dict[int, Entity] = _loaded(db, kind)
    wanted = list(keys)
    if missing := [key for key in wanted if key not in cached]:
        _select(db, kind, f"t.id {_AMONG}", [json.dumps(missing)])
    return [cached[key] for key in wanted]


def load_once(db: Reader, kind: type[Entity], keys: Sequence[int]) -> list[Entity]:
    """Like `load_each`, but the entities are not cached, so a long list uses little memory."""
    found = load_each(db, kind, keys)
    for key in keys:
        _loaded(db, kind).pop(key, None)
    return found


def load_all(db: Reader, kind: type[Entity], source_id: int) -> list[Entity]:
    """All of a source's entities of one kind, in the compiler's order if they have ids."""
    return _of_source(db, kind, source_id)


def load_matching(db: Reader, kind: type[Entity], **columns: object) -> list[Entity]:
    """The entities whose columns have these values, as in ``source_id=1, name="ADD"``."""
    condition = " AND ".join(f't."{name}" IS ?' for name in columns)
    return _select(db, kind, condition, list(columns.values()))


def load_expression(db: Reader, key: int) -> Expr:
    """The condition or value with this id."""
    cached = _loaded(db, Expr)
    found: Expr = cached[key] if key in cached else load_each_expression(db, [key])[0]
    return found


def load_each_expression(db: Reader, keys: Sequence[int]) -> list[Expr]:
    """The expressions with these ids, in that order. One query fetches all that are not cached."""
    return list(map(_expressions(db, keys).__getitem__, keys))


def load_expressions(db: Reader, source_id: int) -> dict[int, Expr]:
    """All of a source's expressions, by id. Entities that are loaded later share them."""
    return _built(db.rows("expressions_of_source", source=source_id), _loaded(db, Expr))


@remembered
def _loaded(db: Reader, kind: _Kind) -> dict[int, Any]:
    return {}


@remembered
def _of_source(db: Reader, kind: _Kind, source_id: int) -> list[Any]:
    condition = "t.source_id = ?"
    if owner := LAYOUTS[kind].owner:
        column, table = owner
        condition = f't.{column} IN (SELECT id FROM "{table}" WHERE source_id = ?)'
    return _select(db, kind, condition, [source_id])


def _expressions(db: Reader, keys: Iterable[int | None]) -> dict[int, Expr]:
    cached: dict[int, Expr] = _loaded(db, Expr)
    if missing := {key for key in keys if key is not None and key not in cached}:
        _built(db.rows("expression_tree", ids=json.dumps(list(missing))), cached)
    return cached


def _built(rows: Iterable[Any], cache_by_id: dict[int, Expr]) -> dict[int, Expr]:
    """Build the expressions in ``rows``, and return them by id, subexpressions first.

    They are also added to ``cache_by_id``. An id that is already there keeps its object, because
    the solver caches by object identity.
    """
    # An expression has one row for each argument. The argument's id is the last column.
    stored = {
        key: (columns, [row[-1] for row in group if row[-1] is not None])
        for (key, *columns), group in groupby(rows, itemgetter(slice(-1)))
    }
    built: dict[int, Expr] = {}

    def build(key: int) -> Expr:
        if key not in built:
            (op, name, value, mode, tree_id), arguments = stored[key]
            tree = None if tree_id is None else build(tree_id)
            made = Expr(op, name, value, mode, tuple(map(build, arguments)), tree)
            built[key] = cache_by_id.setdefault(key, made)
        return built[key]

    for key in stored:
        build(key)
    return built


def _select(db: Reader, kind: _Kind, condition: str, parameters: list[object]) -> list[Any]:
    statement = _statement(kind, condition)
    return _records(db, kind, db.connection.execute(statement, parameters).fetchall())


@cache
def _statement(kind: _Kind, condition: str) -> str:
    order = " ORDER BY t.id" if "id" in kind._fields else ""
    return f'SELECT {_columns(kind)} FROM "{LAYOUTS[kind].table}" AS t WHERE {condition}{order}'


def _columns(kind: _Kind) -> str:
    """The SELECT list for an entity, with a column for each field.

    If any field is a list, the entity's key follows, so that the list's rows can be fetched.
    """
    fields = fields_of(kind).values()
    columns = [_column(field) for field in fields]
    if any(isinstance(field, InRows) for field in fields):
        columns += (f't."{name}"' for name in LAYOUTS[kind].key.values())
    return ", ".join(columns)


def _column(field: InColumn | InRows) -> str:
    """The SQL for a field's column in the entity's own row. For a list, that is its length."""
    if isinstance(field, InRows):
        return f"t.{field.length}" if field.length else "0"
    if field.computed:
        return field.name
    if field.holds == "place":
        return "(SELECT path FROM file WHERE id = t.file_id) || ':' || t.line"
    if field.holds == "name":
        return f'(SELECT name FROM "{field.table}" WHERE id = t.{field.name})'
    return f't."{field.name}"'


def _records(db: Reader, kind: _Kind, rows: list[_Row]) -> list[Any]:
    """Build entities from rows whose first columns are those selected by `_columns`."""
    width = len(kind._fields)
    if "id" not in kind._fields:
        key_of = itemgetter(*range(width, width + len(LAYOUTS[kind].key)))
        columns = [
            _values(db, LAYOUTS[kind], field, [row[at] for row in rows], map(key_of, rows))
            for at, field in enumerate(fields_of(kind).values())
        ]
        return list(map(kind._make, zip(*columns, strict=True)))
    lazy, cached = _lazy_class(kind), _loaded(db, kind)
    entities = [tuple.__new__(lazy, row[:width]) for row in rows]
    batch = db, entities
    for entity in entities:
        entity._batch = batch
        cached[entity.id] = entity
    return entities


def _values(
    db: Reader,
    layout: EntityLayout,
    field: InColumn | InRows,
    columns: list[Any],
    keys: Iterable[Any],
) -> Sequence[Any]:
    """The values of one field for a batch of entities.

    ``columns`` has each entity's raw value from `_column`. ``keys`` has each entity's key, which is
    needed only if the field is a list.
    """
    if isinstance(field, InRows):
        owners = list(keys)
        items = _items(db, layout, field, owners)
        return [
            _list(field, items.get(key, []), length)
            for key, length in zip(owners, columns, strict=True)
        ]
    match field.holds:
        case "flag":
            return [None if value is None else bool(value) for value in columns]
        case "hexadecimal":
            return [value and int(value, 16) for value in columns]
        case "place":
            return [value and stored_place(value) for value in columns]
        case "expression":
            return list(map(_expressions(db, columns).get, columns))
    return columns


def _items(
    db: Reader, layout: EntityLayout, field: InRows, owners: list[Any]
) -> dict[Any, list[Any]]:
    """A map from each entity's key in ``owners`` to the items of that entity's list field.

    For a list of lists, each item is paired with the number of its inner list.
    """
    key_width = len(layout.key)
    ids = owners if key_width == 1 else list({key[0] for key in owners})
    statement = _items_statement(layout, field)
    rows = db.connection.execute(statement, [json.dumps(ids)]).fetchall()
    items: Iterable[Any]
    if isinstance(field.item, type):
        items = _records(db, field.item, rows)
    elif isinstance(field.item, InColumn):
        items = _values(db, layout, field.item, [row[0] for row in rows], ())
    else:
        items = (row[:2] for row in rows)
    if field.nested:
        items = zip((row[-key_width - 1] for row in rows), items, strict=True)
    by_owner = defaultdict(list)
    for owner, item in zip(map(itemgetter(*range(-key_width, 0)), rows), items, strict=True):
        by_owner[owner].append(item)
    return by_owner


@cache
def _items_statement(layout: EntityLayout, field: InRows) -> str:
    if isinstance(field.item, type):
        columns = [_columns(field.item)]
    else:
        columns = list(
            map(_column, [field.item] if isinstance(field.item, InColumn) else field.item)
        )
    links = [f't."{name}"' for name in layout.key]
    nested = [f"t.{field.nested[0]}"] if field.nested else []
    only = f" AND t.{field.only[0]} = {field.only[1]!r}" if field.only else ""
    order = ", ".join([*links, *nested, field.sorted_by or field.position])
    return (
        f'SELECT {", ".join(columns + nested + links)} FROM "{field.table}" AS t'
        f" WHERE {links[0]} {_AMONG}{only} ORDER BY {order}"
    )


def _list(field: InRows, items: list[Any], length: int | None) -> object:
    if field.single:
        return items[0] if items else None
    if length is None and not (field.cut and items):
        return None
    if field.nested:
        first = field.nested[1]
        count = length or max((number + 1 - first for number, _ in items), default=0)
        lists: list[list[Any]] = [[] for _ in range(count)]
        for number, item in items:
            if number >= first:
                lists[number - first].append(item)
        return tuple(map(tuple, lists))
    return tuple(items[:length] if field.length else items)


@cache
def _lazy_class(kind: _Kind) -> _Kind:
    """A subclass of ``kind`` whose tuple holds the raw row, with lazy fields that decode it."""

    def each_field(entity: Any) -> Iterator[Any]:
        return (getattr(entity, name) for name in kind._fields)

    members: dict[str, object] = {
        name: _LazyField(kind, name)
        for name, field in fields_of(kind).items()
        if isinstance(field, InRows) or field.holds not in ("value", "name")
    }
    # Make unpacking, _replace and repr use the decoded fields instead of the raw row.
    members |= {"__iter__": each_field, "_make": kind._make}
    members["__repr__"] = lambda entity: repr(kind._make(entity))
    return type(kind.__name__, (kind,), members)


class _LazyField:
    """A field that is loaded on first use, for all the entities that were loaded together."""

    def __init__(self, kind: _Kind, name: str) -> None:
        self._kind, self._name, self._at = kind, name, kind._fields.index(name)

    def __get__(self, entity: Any, _: object = None) -> Any:
        db, entities = entity._batch
        columns, keys = [each[self._at] for each in entities], (each.id for each in entities)
        values = _values(db, LAYOUTS[self._kind], fields_of(self._kind)[self._name], columns, keys)
        for each, value in zip(entities, values, strict=True):
            setattr(each, self._name, value)
        return getattr(entity, self._name)
