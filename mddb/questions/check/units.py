"""Maps a table's names for pipelines or ports to a model's units, and finds an insn's units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup, units_of_model
from mddb.description.scheduling import Unit
from mddb.description.timing_table import TableEntry
from mddb.errors import QueryError
from mddb.names import near
from mddb.timing.model import Scheduled

# The prefix that a model adds to a table's name for a unit: V2Unit, SKLPort, Zn4, cortex_a57_.
_STEM = r"(.*(?:unit|port|pipe|_)|[a-z]+\d+(?=[a-z])|)"
_PORT_STEM = re.compile(r".*(?:unit|port|pipe)", re.IGNORECASE)
_PORT = re.compile(r"^p(?:ort)? ?(?=\d)")
# A name for several units: `V01` is V0 or V1, and `p15B` is port 1, 5 or 11.
_SEVERAL = re.compile(r"([a-z]*?)(\d[\dab]*|(?<=p)[ab])")

# The alternative sets of units that can execute an instruction.
Ways = frozenset[frozenset[str]]
# Maps a table's name, in lower case, to the model's units. An instruction needs any one of them.
UnitMapping = Mapping[str, Sequence[str]]


class Taken(NamedTuple):
    """The units that an instruction uses, and their text for messages."""

    ways: Ways
    text: str


def unit_mapping(options: Iterable[str]) -> UnitMapping:
    mapping = {}
    for option in options:
        name, equals, units = option.partition("=")
        if not (name.strip() and equals):
            raise QueryError(f"--unit takes NAME=UNIT or NAME=UNIT,UNIT, not '{option}'")
        mapping[name.strip().lower()] = units.replace(",", " ").split()
    return mapping


def refuse_unknown_units(db: Reader, cpu_groups: Sequence[CpuGroup], mapping: UnitMapping) -> None:
    known = [name for group in cpu_groups for name in units_of_model(db, group)] if mapping else []
    for unit in (unit for units in mapping.values() for unit in units if unit not in known):
        hint = near(unit, known) or "; `mddb query units` lists them"
        raise QueryError(f"--unit: the model has no unit called {unit}{hint}")


class UnitNames:
    """A table's names for the units of one model.

    A unit is compared only if the table names it, or names another unit with the same prefix, such
    as `SKLPort`. So if a table lists only ports, the model's divider and decoder are ignored.
    """

    def __init__(
        self, db: Reader, cpu_group: CpuGroup, entries: Sequence[TableEntry], mapping: UnitMapping
    ) -> None:
        self._db = db
        self._cpu_group = cpu_group
        self._mapping = mapping
        self._names = {name.lower() for entry in entries for name in entry.units}

    def meant_by(self, name: str) -> frozenset[str] | None:
        """The model's units for a table's name, with groups expanded. None if there are none."""
        named = self._named[name.lower()]
        return None if named is None else self._members(named)

    def ways(self, names: Iterable[str]) -> Ways:
        return _ways(self.meant_by(name) or frozenset() for name in names)

    def taken(self, case: Scheduled) -> Taken | None:
        alternatives = case.insn.model.pipeline.usage(case.outcome).alternatives
        if alternatives is None or case.undescribed:
            return None
        ways: set[frozenset[str]] = set()
        texts = []
        for holds in alternatives:
            choices = {"|".join(x.units): self._members(x.units) & self._compared for x in holds}
            ways |= _ways(choices.values())
            texts.append(" + ".join(text for text, units in choices.items() if units) or "none")
        return Taken(frozenset(ways), " | ".join(dict.fromkeys(texts)))

    @cached_property
    def _units(self) -> dict[str, Unit]:
        return units_of_model(self._db, self._cpu_group)

    @cached_property
    def _named(self) -> dict[str, Sequence[str] | None]:
        return {name: self._one(name) or self._several(name) for name in self._names} | self._given

    @cached_property
    def _given(self) -> dict[str, Sequence[str]]:
        """The ``--unit`` mappings whose units all exist in this model."""
        return {k: units for k, units in self._mapping.items() if set(units) <= self._units.keys()}

    @cached_property
    def _compared(self) -> frozenset[str]:
        named = self._members(unit for units in self._named.values() for unit in units or ())
        stems = tuple(stem[0] for unit in named if (stem := _PORT_STEM.match(unit)))
        return named | self._members(unit for unit in self._units if unit.startswith(stems))

    def _one(self, name: str) -> Sequence[str]:
        """The units that ``--unit`` maps a name to, or else the only unit that ends in the name."""
        pattern = re.compile(f"{_STEM}p?{re.escape(_PORT.sub('', name))}", re.IGNORECASE)
        found = [unit for unit in self._units if pattern.fullmatch(unit)]
        return self._given.get(name, found if len(found) == 1 else ())

    def _several(self, name: str) -> list[str] | None:
        """The units of a name such as `V01`. None if the model lacks any of them."""
        several = _SEVERAL.fullmatch(name)
        each = [self._one(f"{several[1]}{int(x, 16)}") for x in several[2]] if several else [()]
        return [unit for units in each for unit in units] if all(each) else None

    def _members(self, names: Iterable[str]) -> frozenset[str]:
        """The units with these names, with each group replaced by its members."""
        members = {name: self._units[name].members if name in self._units else () for name in names}
        return frozenset().union(*(self._members(x) or {name} for name, x in members.items()))


def _ways(choices: Iterable[frozenset[str]]) -> Ways:
    """The sets that result from picking one unit from each choice. Equal choices count once."""
    return frozenset(map(frozenset, product(*filter(None, set(choices)))))
