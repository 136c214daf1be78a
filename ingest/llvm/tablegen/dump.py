"""Streams the output of ``llvm-tblgen --print-detailed-records`` into a table of records.

A dump has millions of lines, but few distinct lines. Each distinct line is parsed once. The rest of
the work is splitting and dictionary lookups, which run in C.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from sys import intern
from typing import Protocol

from mddb.description.place import SourceFile, stamp_of
from mddb.errors import InputError
from mddb.ingest.llvm.tablegen.records import Field, LazyRecord, Locator, Record, Records
from mddb.ingest.text import decoding, digest_of

MAX_DUMP_CHARACTERS = 2 * 2**30
MAX_RECORD_CHARACTERS = 8 * 2**20
BLOCK_CHARACTERS = 2**20

_LOCATION = r"[^|\n]+:[0-9]{1,9}"
_RECORDS_HEADING = re.compile(r"\n-{20} Records \(([0-9]{1,9})\) -{20}(?=\n)")
_NEXT_HEADING = re.compile(r"\n\n-{20} [^\n]* -{20}\n")
_RECORD_START = re.compile(r"\n\n(?=[^\n]+\|\n  (?:Superclasses|Defm sequence):)")
_HEADER = re.compile(
    rf"([^\n]+)  \|({_LOCATION})\|\n"
    rf"(?:  Defm sequence: \|((?:{_LOCATION}\| \|)*{_LOCATION})\| *\n)?"
    r"  Superclasses: ([^\n]*)\n"
    r"  Fields:(?: \(none\)\Z|\n    (?=.*\|\Z))",
    re.DOTALL,
)
_FIELD = re.compile(rf"(?:field )?\S+ (\S+) = (.*)  \|({_LOCATION})", re.DOTALL)
_FIELD_END = re.compile(rf"  \|{_LOCATION}(?=\|\n    )")
_FIELD_SEPARATOR = "|\n    "
_name_of = attrgetter("name")

# Classes whose records are left out of the instruction layer's digest: the classes of
# TargetSchedule.td, TargetItinerary.td and TargetInstrPredicate.td, and PfmCountersBinding, which
# mddb does not read.
_SCHEDULING_CLASSES = frozenset({
    "SchedMachineModel", "SchedReadWrite", "ProcWriteResources", "ProcReadAdvance",
    "ProcResourceKind", "ProcResourceUnits", "InstRW", "ItinRW", "SchedAlias", "SchedVar",
    "SchedPredicateBase", "ProcessorItineraries", "InstrItinClass", "InstrItinData", "InstrStage",
    "FuncUnit", "Bypass", "MCInstPredicate", "MCStatement", "MCOpcodeSwitchCase",
    "FunctionPredicateBase", "STIPredicate", "InstructionEquivalenceClass", "PfmCountersBinding",
})  # fmt: skip
# Classes whose records are always in the digest, even if they derive from a scheduling class too.
_MIXED_CLASSES = frozenset(
    {"Instruction", "Pattern", "Predicate", "SubtargetFeature", "DAGOperand"}
)
# Classes whose records are hashed without their names, since a new InstRW renumbers anonymous_N.
_NAMELESS_CLASSES = frozenset({"Processor", "ProcessorAlias"})


class TextSource(Protocol):
    def read(self, size: int, /) -> str: ...


def parse_dump(
    stream: TextSource, path: str, locate: Locator | None = None, lazy: bool = False
) -> Records:
    """The records of a whole dump. ``path`` names the dump in error messages.

    ``locate`` turns the dump's base names into paths. With ``lazy``, a record's fields are parsed
    on first use. That is quicker if few records are needed, but takes more memory.
    """
    blocks = _blocks(stream, path)
    count, line, rest = _skip_to_records(blocks, path)
    builder = _RecordBuilder(Records(path, locate), lazy)
    for text in _record_texts(rest, blocks):
        if len(text) > MAX_RECORD_CHARACTERS:
            limit = MAX_RECORD_CHARACTERS >> 20
            raise InputError(path, line, f"this record is larger than the limit of {limit} MiB")
        try:
            builder.add(text)
        except ValueError:
            message = "this record is cut short or damaged; make the dump again"
            raise InputError(path, line, message) from None
        line += text.count("\n") + 2
    if len(builder.records) != count:
        raise InputError(
            path,
            None,
            f"holds {len(builder.records)} of the {count} records that it announces: "
            "it is cut short or damaged; make the dump again",
        )
    builder.records.digest = builder.digest()
    return builder.records


def check_size(size: int, path: str) -> None:
    if size > MAX_DUMP_CHARACTERS:
        limit = MAX_DUMP_CHARACTERS >> 30
        raise InputError(path, None, f"is larger than the limit of {limit} GiB for a dump")


def _blocks(stream: TextSource, path: str) -> Iterator[str]:
    total = 0
    while block := stream.read(BLOCK_CHARACTERS):
        total += len(block)
        check_size(total, path)
        yield block


def _skip_to_records(blocks: Iterator[str], path: str) -> tuple[int, int, str]:
    """The number of records, the first record's line, and the text read past the heading."""
    overlap = 100
    text = ""
    line = 1
    for block in blocks:
        text += block
        if heading := _RECORDS_HEADING.search(text):
            line += text.count("\n", 0, heading.end()) + 2
            return int(heading[1]), line, text[heading.end() :]
        line += text[:-overlap].count("\n")
        text = text[-overlap:]
    message = "has no Records section; mddb needs all of llvm-tblgen --print-detailed-records"
    raise InputError(path, None, message)


def _record_texts(rest: str, blocks: Iterator[str]) -> Iterator[str]:
    """The text of each record in a dump. Stops after a record that exceeds the size limit."""
    for block in blocks:
        *texts, rest = _RECORD_START.split(rest + block)
        yield from filter(None, texts)
        if len(rest) > MAX_RECORD_CHARACTERS:
            yield rest
            return
    *texts, rest = _RECORD_START.split(rest)
    yield from filter(None, texts)
    if last := _NEXT_HEADING.split(rest, maxsplit=1)[0].rstrip():
        yield last


def _field(line: str) -> Field:
    match = _FIELD.fullmatch(line)
    if match is None:
        raise ValueError(line)
    return Field(intern(match[1]), match[2], intern(match[3]))


def _class_set(text: str) -> frozenset[str]:
    return frozenset(intern(name.strip("()")) for name in text.split() if text != "(none)")


class _RecordBuilder:
    """Builds records, and their digest. Equal fields and superclass sets share one object."""

    def __init__(self, records: Records, lazy: bool) -> None:
        self.records = records
        self._hash = hashlib.sha256()
        self._nameless: list[str] = []
        self._lazy = lazy
        self._field = cache(_field)
        self._layout = cache(lambda names: {name: index for index, name in enumerate(names)})
        self._class_set = cache(_class_set)

    def add(self, text: str) -> None:
        header = _HEADER.match(text)
        if header is None:
            raise ValueError(text)
        name, location, defms, superclasses = header.groups()
        classes, body = self._class_set(superclasses), text[header.end() : -1]
        location = intern(f"{defms}| |{location}" if defms else location)
        record = (LazyRecord if self._lazy else Record)(self.records, name, classes, location)
        record.read_fields(body, self._split)
        self.records.add(record)
        if not _NAMELESS_CLASSES.isdisjoint(classes):
            self._nameless.append(text.removeprefix(name))
        elif _SCHEDULING_CLASSES.isdisjoint(classes) or not _MIXED_CLASSES.isdisjoint(classes):
            self._hash.update(text.encode())

    def digest(self) -> str:
        return digest_of(self._hash.digest(), self._nameless)

    def _split(self, body: str) -> tuple[dict[str, int], tuple[Field, ...]]:
        fields = self._fields(body)
        return self._layout(tuple(map(_name_of, fields))), fields

    def _fields(self, body: str) -> tuple[Field, ...]:
        try:
            return tuple(map(self._field, body.split(_FIELD_SEPARATOR))) if body else ()
        except ValueError:
            # A line of C++ that ends in `||` looks like the end of a field. Split again, only after
            # a `file:line` location.
            return tuple(map(self._field, _split_at_locations(body)))


def _split_at_locations(body: str) -> Iterator[str]:
    start = 0
    for end in _FIELD_END.finditer(body):
        yield body[start : end.end()]
        start = end.end() + len(_FIELD_SEPARATOR)
    yield body[start:]


def read_saved_dump(location: Path) -> tuple[Records, SourceFile]:
    """The records in a dump file, and the file's metadata. Places have base names, not paths."""
    path = location.name
    try:
        with location.open("rb") as data, decoding(data) as stream:
            status = os.fstat(stream.fileno())
            stamp = stamp_of(status)
            check_size(status.st_size, path)
            records = parse_dump(stream, path)
            data.seek(0)
            digest = hashlib.file_digest(data, "sha256").hexdigest()
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    return records, SourceFile(
        path, str(location.absolute()), status.st_size, status.st_mtime_ns, digest, stamp
    )
