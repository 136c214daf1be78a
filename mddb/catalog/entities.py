"""The one loader: it gives back the entities of `mddb.description` as their reader made them.

An entity that has an ``id`` costs one row. Its lists and conditions are fetched when they are first
read, and then for all the entities that were loaded with it, so one query serves a whole source.
The SQL is made from `mddb.store.layout`. What is stored as a set comes back sorted.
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
# How many neighbouring entities one query fetches, since questions tend to need them too.
_NEIGHBOURS = 8


def load(db: Reader, kind: type[Entity], key: int) -> Entity:
    """The entity with this id."""
    known: dict[int, Entity] = _loaded(db, kind)
    if key not in known:
        first = key - key % _NEIGHBOURS
        _select(db, kind, "t.id BETWEEN ? AND ?", [first, first + _NEIGHBOURS - 1])
    return known[key]


def load_each(db: Reader, kind: type[Entity], keys: Iterable[int]) -> list[Entity]:
    """The entities with these ids, in that order. It is quicker than a `load` for each."""
    known: dict[int, Entity] = _loaded(db, kind)
    wanted = list(keys)
    if missing := [key for key in wanted if key not in known]:
        _select(db, kind, f"t.id {_AMONG}", [json.dumps(missing)])
    return [known[key] for key in wanted]


def load_once(db: Reader, kind: type[Entity], keys: Sequence[int]) -> list[Entity]:
    """As `load_each`, but the entities are not kept, so that a long listing stays small."""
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
    known = _loaded(db, Expr)
    found: Expr = known[key] if key in known else load_each_expression(db, [key])[0]
    return found


def load_each_expression(db: Reader, keys: Sequence[int]) -> list[Expr]:
    """The expressions with these ids, in that order. It is quicker than loading each."""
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
    known: dict[int, Expr] = _loaded(db, Expr)
    if missing := {key for key in keys if key is not None and key not in known}:
        _built(db.rows("expression_tree", ids=json.dumps(list(missing))), known)
    return known


def _built(rows: Iterable[Any], known: dict[int, Expr]) -> dict[int, Expr]:
    """The expressions in some rows, by id. Each comes after its parts.

    They are added to ``known``. An id keeps its one object, since the solver caches by identity.
    """
    # An expression has a row for each of its arguments, which is the last column.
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
            built[key] = known.setdefault(key, made)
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
    """A column for each field, and then the key by which its lists are found, if it has any."""
    fields = fields_of(kind).values()
    columns = [_column(field) for field in fields]
    if any(isinstance(field, InRows) for field in fields):
        columns += (f't."{name}"' for name in LAYOUTS[kind].key.values())
    return ", ".join(columns)


def _column(field: InColumn | InRows) -> str:
    """The SQL for what a row itself holds of a field, from which `_values` makes the rest."""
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
    """The entities in rows that start with `_columns`."""
    width = len(kind._fields)
    if "id" not in kind._fields:
        key_of = itemgetter(*range(width, width + len(LAYOUTS[kind].key)))
        columns = [
            _values(db, LAYOUTS[kind], field, [row[at] for row in rows], map(key_of, rows))
            for at, field in enumerate(fields_of(kind).values())
        ]
        return list(map(kind._make, zip(*columns, strict=True)))
    lazy, known = _lazy_class(kind), _loaded(db, kind)
    entities = [tuple.__new__(lazy, row[:width]) for row in rows]
    together = db, entities
    for entity in entities:
        entity._together = together
        known[entity.id] = entity
    return entities


def _values(
    db: Reader, layout: EntityLayout, field: InColumn | InRows, held: list[Any], keys: Iterable[Any]
) -> Sequence[Any]:
    """One field of several entities, from what their rows hold of it and from their keys."""
    if isinstance(field, InRows):
        owners = list(keys)
        items = _items(db, layout, field, owners)
        return [
            _list(field, items.get(key, []), length)
            for key, length in zip(owners, held, strict=True)
        ]
    match field.holds:
        case "flag":
            return [None if value is None else bool(value) for value in held]
        case "hexadecimal":
            return [value and int(value, 16) for value in held]
        case "place":
            return [value and stored_place(value) for value in held]
        case "expression":
            return list(map(_expressions(db, held).get, held))
    return held


def _items(
    db: Reader, layout: EntityLayout, field: InRows, owners: list[Any]
) -> dict[Any, list[Any]]:
    """The items of a list, by owner. Those of a nested list come with their list's number."""
    links = len(layout.key)
    ids = owners if links == 1 else list({key[0] for key in owners})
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
        items = zip((row[-links - 1] for row in rows), items, strict=True)
    found = defaultdict(list)
    for owner, item in zip(map(itemgetter(*range(-links, 0)), rows), items, strict=True):
        found[owner].append(item)
    return found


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
    """A subclass whose tuple is the row, and whose other fields are worked out when first read."""

    def each_field(entity: Any) -> Iterator[Any]:
        return (getattr(entity, name) for name in kind._fields)

    members: dict[str, object] = {
        name: _LazyField(kind, name)
        for name, field in fields_of(kind).items()
        if isinstance(field, InRows) or field.holds not in ("value", "name")
    }
    # With these, unpacking, _replace and repr see the fields and not the row.
    members |= {"__iter__": each_field, "_make": kind._make}
    members["__repr__"] = lambda entity: repr(kind._make(entity))
    return type(kind.__name__, (kind,), members)


class _LazyField:
    """A field that is loaded on first use, for all the entities that were loaded together."""

    def __init__(self, kind: _Kind, name: str) -> None:
        self._kind, self._name, self._at = kind, name, kind._fields.index(name)

    def __get__(self, entity: Any, _: object = None) -> Any:
        db, entities = entity._together
        held, keys = [each[self._at] for each in entities], (each.id for each in entities)
        values = _values(db, LAYOUTS[self._kind], fields_of(self._kind)[self._name], held, keys)
        for each, value in zip(entities, values, strict=True):
            setattr(each, self._name, value)
        return getattr(entity, self._name)
