"""An LLVM source's scheduling records, indexed by id for `mddb.timing.llvm.derive`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from mddb.catalog.entities import load_all
from mddb.catalog.reader import Reader
from mddb.description.scheduling import Alias, Forwarding, Model, Override, SchedClass, Timing, Unit
from mddb.errors import InputError
from mddb.relations import closure

MAX_NESTING = 100
MAX_STEPS = 1000

Ids = tuple[int, ...]
Numbers = TypeVar("Numbers", Timing, Forwarding)


class SchedKey(NamedTuple):
    """The ids of an instruction's itinerary class, ``SchedRW`` list and InstRWs.

    Apart from predicates that test the opcode, these decide how the instruction is scheduled.
    """

    itinerary: int | None
    classes: Ids
    overrides: Ids


class SchedModels:
    """The counterpart of tblgen's CodeGenSchedModels.

    entries       the id of the InstrItinData, by (class id, model id)
    writes        the WriteRes or SchedWriteRes, by (class id, model id)
    advances      the ReadAdvance or SchedReadAdvance, by (class id, model id)
    itin_rws      the id of the ItinRW, by (class id, model id)
    instructions  the instructions that have each `SchedKey`, as {alternative id: name}
    """

    def __init__(self, db: Reader, source_id: int) -> None:
        self.models = load_all(db, Model, source_id)
        self.classes = {each.id: each for each in load_all(db, SchedClass, source_id)}
        self.cases = {key: each.cases for key, each in self.classes.items() if each.cases}
        self.units = load_all(db, Unit, source_id)
        self.overrides = {each.id: each for each in load_all(db, Override, source_id)}
        self.aliases: dict[int, list[Alias]] = {}
        self.entries: dict[tuple[int, int | None], int] = {}
        self.writes: dict[tuple[int, int | None], Timing] = {}
        self.advances: dict[tuple[int, int | None], Forwarding] = {}
        self.itin_rws: dict[tuple[int | None, int | None], int] = {}
        self.instructions: defaultdict[SchedKey, dict[int, str]] = defaultdict(dict)
        self._index_classes(db, source_id)
        self._group_instructions(db, source_id)

    def inst_rws(self, key: SchedKey) -> dict[int | None, int]:
        """The id of the InstRW that applies, by model id. If there are several, the first wins."""
        return {self.overrides[each].model_id: each for each in reversed(key.overrides)}

    def reached(self, model: int | None = None) -> set[int]:
        """The ids of the writes and reads reachable from instructions, on one model or on any."""

        def parts(key: int) -> Iterator[int]:
            for case in self.cases.get(key, ()):
                yield from case.member_ids
            for alias in self.aliases.get(key, ()):
                if model is None or alias.model_id in (None, model):
                    yield alias.target_id

        listed = {each for key in self.instructions for each in key.classes}
        for override in self.overrides.values():
            if model in (None, override.model_id):
                listed.update(override.class_ids)
        return listed.union(closure(listed & (self.cases.keys() | self.aliases.keys()), parts))

    def error(self, key: int, message: str) -> InputError:
        """An error about a class, to be raised by the caller."""
        name, place = self.classes[key].name, self.classes[key].place
        if place is None:
            return InputError(name, None, f"{name}: {message}")
        return InputError.at(place, f"{name}: {message}")

    def check_nesting(self, key: int, depth: int) -> None:
        if depth > MAX_NESTING:
            message = f"it contains itself, or is nested deeper than the limit of {MAX_NESTING}"
            raise self.error(key, message)

    def check_steps(self, key: int, steps: int) -> None:
        if steps > MAX_STEPS:
            raise self.error(key, f"it has more steps than the limit of {MAX_STEPS:,}")

    def _index_classes(self, db: Reader, source_id: int) -> None:
        for alias in load_all(db, Alias, source_id):
            self.aliases.setdefault(alias.class_id, []).append(alias)
        for timing in load_all(db, Timing, source_id):
            if timing.class_id is None:
                continue
            if timing.kind == "itinerary":
                self.entries[timing.class_id, timing.model_id] = timing.id
            else:
                self.writes.setdefault((timing.class_id, timing.model_id), timing)
        for advance in load_all(db, Forwarding, source_id):
            self.advances.setdefault((advance.consumer_ids[0], advance.model_id), advance)
        for override in self.overrides.values():
            for itinerary in override.itinerary_ids:
                self.itin_rws.setdefault((itinerary, override.model_id), override.id)

    def _group_instructions(self, db: Reader, source_id: int) -> None:
        ids = cache(lambda text: tuple(json.loads(text)))
        # An instruction without an itinerary class gets NoItinerary, which a model may describe.
        default = next((c.id for c in self.classes.values() if c.name == "NoItinerary"), None)
        rows = db.rows("timing/sched_keys", source=source_id)
        for alternative_id, name, itinerary, classes, overrides in rows:
            key = SchedKey(itinerary or default, ids(classes), tuple(sorted(ids(overrides))))
            self.instructions[key][alternative_id] = name


class Leaves:
    """Resolves a write or read to its timings on one model, through aliases and sequences.

    A *leaf* is a plain write at the end of that expansion.
    """

    def __init__(self, declared: SchedModels, model: int) -> None:
        self._declared = declared
        self._model = model
        self._steps: dict[int, tuple[Timing, ...] | None] = {}
        self._advances: dict[int, Forwarding | None] = {}

    def alias(self, key: int) -> int | None:
        for alias in self._declared.aliases.get(key, ()):
            if alias.model_id in (None, self._model):
                return alias.target_id
        return None

    def steps(self, write: int, depth: int = 0) -> tuple[Timing, ...] | None:
        """The timings of a write's leaves, as in expandRWSeqForProc. None if any is missing."""
        if write not in self._steps:
            self._declared.check_nesting(write, depth)
            self._steps[write] = self._find_steps(write, depth)
        return self._steps[write]

    def advance(self, read: int) -> Forwarding | None:
        if read not in self._advances:
            self._advances[read] = self._definition(read, self._declared.advances)
        return self._advances[read]

    def _find_steps(self, write: int, depth: int) -> tuple[Timing, ...] | None:
        if (target := self.alias(write)) is not None:
            return self.steps(target, depth + 1)
        row = self._declared.classes[write]
        if row.form != "sequence":
            timing = self._definition(write, self._declared.writes)
            return timing and (timing,)
        once: list[Timing] = []
        for member in self._declared.cases[write][0].member_ids if row.repeat > 0 else ():
            if (steps := self.steps(member, depth + 1)) is None:
                return None
            once += steps
            self._declared.check_steps(write, len(once) * row.repeat)
        return tuple(once) * row.repeat

    def _definition(
        self, key: int, rows: Mapping[tuple[int, int | None], Numbers]
    ) -> Numbers | None:
        """The record that defines a write or read, as in FindWriteResources and FindReadAdvance.

        A SchedWriteRes or SchedReadAdvance is its own definition on every model. If a SchedAlias
        names such a record, the record is used if it belongs to this model, even if the alias
        belongs to another.
        """
        classes = self._declared.classes
        if record := rows.get((key, classes[key].model_id)):
            return record
        for alias in self._declared.aliases.get(key, ()):
            target, model = alias.target_id, classes[alias.target_id].model_id
            if model in (None, self._model) and (record := rows.get((target, model))):
                return record
            if alias.model_id in (None, self._model) and (
                aliased := rows.get((target, self._model))
            ):
                return aliased
        return rows.get((key, self._model))
