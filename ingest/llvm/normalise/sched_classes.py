"""Reads the itinerary classes, writes and reads, and gives names to anonymous records."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from mddb.description.place import Place
from mddb.description.scheduling import Case, ClassKind, SchedClass
from mddb.ingest.llvm.normalise.predicates import PredicateReader
from mddb.ingest.llvm.tablegen.records import Record, Records, in_compiler_order
from mddb.relations import closure

MAX_NAME_CHARACTERS = 120

# The fields from which an anonymous record's name is built, by class. The first matching class
# wins.
_SPELLINGS = {
    "WriteSequence": ("Writes", "Repeat"),
    "SchedWriteRes": ("ProcResources", "Latency"),
    "SchedReadAdvance": ("Cycles", "ValidWrites"),
    "SchedWriteVariant": ("Variants",),
    "SchedReadVariant": ("Variants",),
    "SchedWrite": (),
    "SchedRead": (),
    "InstrItinClass": (),
    "ProcResGroup": ("Resources",),
    "ProcResourceUnits": ("Kind", "NumUnits"),
    "FuncUnit": (),
}
_NUMBERED = re.compile(r"anonymous_[0-9]+")
_NUMBERS = {"Repeat", "Latency", "Cycles", "NumUnits"}
# A record from each of LLVM's TargetItinerary.td and TargetSchedule.td, to find those files' paths.
_LIBRARY_RECORDS = ("NoItinerary", "NoWrite")

CLASS_KINDS: dict[str, ClassKind] = {
    "InstrItinClass": "itinerary",
    "SchedWrite": "write",
    "SchedRead": "read",
}


class SchedNames:
    """The display names of scheduling classes and units.

    An anonymous record is named after its content, as in ``SchedWriteRes<ALU,2>``, since the N in
    ``anonymous_N`` changes with any edit. Duplicate names get the suffixes ``#2``, ``#3`` and so
    on. The records named in ``keep`` are not renamed.
    """

    def __init__(self, records: Records, keep: Container[str] = ()) -> None:
        self._library = {records[name].place.path for name in _LIBRARY_RECORDS if name in records}
        self._names: dict[str, str] = {}
        anonymous = {
            record: None
            for class_name in _SPELLINGS
            for record in records.derived(class_name)
            if "anonymous_" in record.name and record.name not in keep
        }
        taken: Counter[str] = Counter()
        for record in in_compiler_order(anonymous):
            name = self._spell(record)
            if name in records and not taken[name]:
                taken[name] = 1
            taken[name] += 1
            self._names[record.name] = name if taken[name] == 1 else f"{name}#{taken[name]}"

    def __getitem__(self, name: str) -> str:
        return self._names.get(name, name)

    def one(self, record: Record, field: str) -> str:
        """The display name of the record that ``field`` refers to. The field must be set."""
        named = record.ref(field)
        if named is None:
            raise record.error(f"{field} is not set")
        return self[named.name]

    def listed(self, record: Record, field: str) -> tuple[str, ...]:
        """The display names of the records in the list ``field``."""
        return tuple([self[named.name] for named in record.refs(field) or ()])

    def in_library(self, place: Place) -> bool:
        return place.path in self._library

    def place_in_target(self, place: Place | None, fallback: Place) -> Place:
        """``place``, or ``fallback`` if ``place`` is None or is in LLVM's own include files.

        tblgen 19 locates some inline records in those files.
        """
        return fallback if place is None or self.in_library(place) else place

    def _spell(self, record: Record) -> str:
        # The records of an unnamed defm have anonymous_N inside their names. Replace that part.
        if (unnumbered := _NUMBERED.sub("_", record.name)) != "_":
            return unnumbered
        class_name = next(name for name in _SPELLINGS if record.is_a(name))
        arguments = [
            word for field in _SPELLINGS[class_name] for word in self._words(record, field)
        ]
        return f"{class_name}<{','.join(arguments)[:MAX_NAME_CHARACTERS]}>"

    def _words(self, record: Record, field: str) -> list[str]:
        if field in _NUMBERS:
            number = record.integer(field)
            return [] if field == "Repeat" and number == 1 else [str(number)]
        if field == "Kind":
            parts = [kind] if (kind := record.ref(field)) else []
        elif field == "Variants":
            cases = record.refs(field) or ()
            parts = [part for case in cases for part in case.refs("Selected") or ()]
        else:
            parts = list(record.refs(field) or ())
        return [self._names.get(part.name) or _NUMBERED.sub("_", part.name) for part in parts]


class ClassTable:
    """All of a target's itinerary classes, writes and reads, whether used or not."""

    def __init__(self, records: Records, models: Container[str], names: SchedNames) -> None:
        self._models = models
        self._names = names
        self._predicates = PredicateReader(records)
        self._records: dict[str, Record] = {}
        self.classes: dict[str, SchedClass] = {}
        for class_name, kind in CLASS_KINDS.items():
            for record in in_compiler_order(records.derived(class_name)):
                self._records[names[record.name]] = record
                self.classes[names[record.name]] = self._read(record, kind)

    def declared(self) -> list[str]:
        """The target's named classes, except the classes of a model that no CPU uses."""
        return [
            name
            for name, record in self._records.items()
            if not record.name.removeprefix("anonymous_").isdigit()
            and not self._names.in_library(record.place)
            and record.text("SchedModel") == self.classes[name].model
        ]

    def reached(self, roots: Iterable[str]) -> set[str]:
        """The classes ``roots``, and recursively the members of their sequences and variants."""
        return set(closure((name for name in roots if name in self.classes), self._members))

    def record(self, name: str) -> Record:
        return self._records[name]

    def _members(self, name: str) -> Iterator[str]:
        for case in self.classes[name].cases:
            for member in case.members:
                if member not in self.classes:
                    raise self.record(name).error(f"{member} is neither a write nor a read")
                yield member

    def _read(self, record: Record, kind: ClassKind) -> SchedClass:
        model = record.text("SchedModel")
        plain = SchedClass(
            self._names[record.name],
            kind,
            record.place,
            model=model if model in self._models else None,
        )
        if record.is_a("WriteSequence"):
            whole = Case(None, self._names.listed(record, "Writes"), record.place)
            return plain._replace(
                form="sequence", cases=(whole,), repeat=record.integer("Repeat") or 0
            )
        if record.is_a("SchedVariant"):
            cases = tuple(self._case(case, record.place) for case in record.refs("Variants") or ())
            return plain._replace(
                form="variant", cases=cases, variadic=bool(record.bit("Variadic"))
            )
        return plain

    def _case(self, case: Record, variant: Place) -> Case:
        predicate = case.ref("Predicate")
        if predicate is None:
            raise case.error("Predicate is not set")
        place = case.place
        # Use the variant's line if the SchedVar's line is not inside it. tblgen merges equal
        # SchedVars, so that line may belong to an earlier variant.
        if case.anonymous and (place.path != variant.path or place.line < variant.line):
            place = variant
        members = self._names.listed(case, "Selected")
        return Case(self._predicates.condition(predicate), members, place)
