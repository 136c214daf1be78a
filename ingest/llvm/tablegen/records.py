"""TableGen records, and the table that holds them. Field values are parsed on first use."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import compress
from typing import Any, TypeVar

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.llvm.tablegen import values
from mddb.ingest.llvm.tablegen.values import Dag, Value

T = TypeVar("T")

# A function from (base name, line number, a word expected on that line) to the file's display path.
Locator = Callable[[str, int, str], str]
_NEXT_LOCATION = "| |"
_DIGITS = re.compile(r"[0-9]+")


class Field:
    """One field of a record, as the dump prints it. Identical lines share one object."""

    __slots__ = ("location", "name", "text")

    def __init__(self, name: str, text: str, location: str) -> None:
        self.name = name
        self.text = text
        self.location = location


# A function from the text of a record's fields to (each field's index by name, the fields).
_Splitter = Callable[[str], tuple[dict[str, int], tuple[Field, ...]]]


class Record:
    """A TableGen ``def``. Every getter returns None for ``?`` and for a missing field."""

    __slots__ = ("_fields", "_layout", "_location", "_table", "classes", "name")

    def __init__(self, table: Records, name: str, classes: frozenset[str], location: str) -> None:
        self._table = table
        self.name = name
        self.classes = classes
        self._location = location

    def read_fields(self, body: str, split: _Splitter) -> None:
        self._layout, self._fields = split(body)

    def __repr__(self) -> str:
        return f"<Record {self.name}>"

    def is_a(self, class_name: str) -> bool:
        return class_name in self.classes

    @property
    def anonymous(self) -> bool:
        return self.name.startswith("anonymous_")

    @property
    def place(self) -> Place:
        """The line that a person would edit: the outermost ``defm``, else the ``def``."""
        if self.anonymous:
            return self.places[0]
        return self._table.place(self._location.partition(_NEXT_LOCATION)[0], self.name)

    @property
    def has_defm(self) -> bool:
        return _NEXT_LOCATION in self._location

    @property
    def places(self) -> tuple[Place, ...]:
        """The enclosing ``defm``s that tblgen recorded, outermost first, and then the ``def``."""
        return self._table.places(self._location, "" if self.anonymous else self.name)

    def field_place(self, field: str) -> Place | None:
        """The place of the ``let`` that last set the field, else of the field's declaration."""
        index = self._layout.get(field)
        return None if index is None else self._table.place(self._fields[index].location, field)

    def error(self, message: str) -> InputError:
        """An error about this record, to be raised by the caller."""
        return InputError.at(self.place, f"{self.name}: {message}")

    def has(self, field: str) -> bool:
        return field in self._layout

    def text(self, field: str) -> str | None:
        """The value as it was printed."""
        index = self._layout.get(field)
        if index is None:
            return None
        text = self._fields[index].text
        return None if text == "?" else text

    def set_among(self, fields: Iterable[str]) -> list[str]:
        """The names of those ``fields`` that have the value 1 in this record."""
        layout, held = self._layout, self._fields
        return [field for field in fields if field in layout and held[layout[field]].text == "1"]

    def integer(self, field: str) -> int | None:
        """A count of cycles, units or bytes. A value beyond `values.MAX_QUANTITY` is an error."""
        return self._parsed(field, values.parse_quantity)

    def wide_integer(self, field: str) -> int | None:
        return self._parsed(field, values.parse_integer)

    def bit(self, field: str) -> bool | None:
        number = self._parsed(field, values.parse_integer)
        return None if number is None else bool(number)

    def string(self, field: str) -> str | None:
        return self._parsed(field, values.parse_string)

    def ref(self, field: str) -> Record | None:
        return self._parsed(field, self._table.named)

    def refs(self, field: str) -> tuple[Record, ...] | None:
        return self._parsed(field, self._table.all_named)

    def names(self, field: str) -> tuple[str, ...] | None:
        """The names of the records in a list."""
        return self._parsed(field, values.parse_names)

    def integers(self, field: str) -> tuple[int, ...] | None:
        return self._parsed(field, values.parse_integers)

    def strings(self, field: str) -> tuple[str, ...] | None:
        return self._parsed(field, values.parse_strings)

    def dag(self, field: str) -> Dag | None:
        return self._parsed(field, values.parse_dag)

    def dags(self, field: str) -> tuple[Dag, ...] | None:
        return self._parsed(field, values.parse_dags)

    def _parsed(self, field: str, parse: Callable[[str], T]) -> T | None:
        index = self._layout.get(field)
        if index is None or (text := self._fields[index].text) == "?":
            return None
        cached: dict[str, T] = self._table.parsed[parse]
        if text not in cached:
            try:
                cached[text] = parse(text)
            except ValueError as error:
                raise self.error(f"the value of {field} cannot be read: {error}") from None
        return cached[text]


class LazyRecord(Record):
    """A record whose text is split into fields on the first access to any field."""

    __slots__ = ("_body", "_split")

    def read_fields(self, body: str, split: _Splitter) -> None:
        self._body, self._split = body, split

    def __getattr__(self, slot: str) -> object:
        self._layout, self._fields = self._split(self._body)
        self._body = ""
        return object.__getattribute__(self, slot)


class Records:
    """All the records of a target, in the dump's order, which is the byte order of their names.

    ``texts`` maps the path of each of the target's files to its text. It is empty for a saved dump.
    ``digest`` is a hash of the records that are not about scheduling.
    """

    def __init__(self, path: str, locate: Locator | None = None) -> None:
        self.path = path
        self.digest = ""
        self.texts: dict[str, str] = {}
        self.parsed: defaultdict[object, dict[str, Any]] = defaultdict(dict)
        self._locate = locate
        self._place = cache(Place)  # one defm can make thousands of records
        self._places: dict[str, tuple[Place, ...]] = {}
        self._by_name: dict[str, Record] = {}
        self._derived: dict[str, tuple[Record, ...]] = {}

    def add(self, record: Record) -> None:
        self._by_name[record.name] = record

    def clear(self) -> None:
        """Free the records now, by breaking their reference cycles with this table."""
        for table in (self.parsed, self._by_name, self._derived):
            table.clear()

    def __len__(self) -> int:
        return len(self._by_name)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._by_name.values())

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Record:
        try:
            return self._by_name[name]
        except KeyError:
            raise InputError(self.path, None, f"uses the record {name} but lacks it") from None

    def get(self, value: Value) -> Record | None:
        """The record that a value names; None if the value is not a record's name."""
        return self._by_name.get(value) if isinstance(value, str) else None

    @property
    def target(self) -> Record | None:
        return next(iter(self.derived("Target")), None)

    @cached_property
    def namespace(self) -> str:
        """The C++ namespace of the target's own instructions."""
        names = (each.string("Namespace") for each in self.derived("Instruction"))
        return next((name for name in names if name != "TargetOpcode"), None) or ""

    def named(self, text: str) -> Record:
        if text not in self._by_name:
            raise ValueError(f"there is no record {text[:80]}")
        return self._by_name[text]

    def all_named(self, text: str) -> tuple[Record, ...]:
        return tuple(map(self.named, values.parse_names(text)))

    def derived(self, class_name: str) -> tuple[Record, ...]:
        """The records that have the class among their superclasses."""
        if class_name not in self._derived:
            wanted = {classes for classes in self._class_sets if class_name in classes}
            found = compress(self, map(wanted.__contains__, self._classes)) if wanted else ()
            self._derived[class_name] = tuple(found)
        return self._derived[class_name]

    @cached_property
    def _classes(self) -> list[frozenset[str]]:
        return [record.classes for record in self]

    @cached_property
    def _class_sets(self) -> set[frozenset[str]]:
        return set(self._classes)

    def places(self, locations: str, word: str) -> tuple[Place, ...]:
        """The places in a record's location string.

        ``word`` is the record's name. For an anonymous record it is "", and the result is cached.
        """
        if not word and locations in self._places:
            return self._places[locations]
        found = tuple([self.place(each, word) for each in locations.split(_NEXT_LOCATION)])
        if not word:
            self._places[locations] = found
        return found

    def place(self, location: str, word: str) -> Place:
        """The place of a printed ``file:line``. ``word`` is passed to the `Locator`."""
        base_name, _, digits = location.rpartition(":")
        line = int(digits)
        return self._place(self._locate(base_name, line, word) if self._locate else base_name, line)


def in_compiler_order(records: Iterable[Record]) -> list[Record]:
    """The records sorted as by tblgen's LessRecord: by name, with ``A9`` before ``A10``."""
    return sorted(records, key=lambda record: _DIGITS.sub(_with_length, record.name))


def _with_length(digits: re.Match[str]) -> str:
    # The leading 0 makes a run of digits still compare as a digit against other characters.
    return f"0{chr(len(digits[0]) % 0x110000)}{digits[0]}"
