"""Finds the line that a person would edit, for records whose location in the dump is unhelpful.

There are three such cases. tblgen merges equal inline values into one record, located at the first
occurrence. It loses the ``defm`` of some records that a multiclass defines under ``if`` or
``foreach``. And a single ``defm`` can instantiate a whole model. The right line is found by
searching the source text, so the places in a saved dump cannot be corrected.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from mddb.description.place import Place
from mddb.ingest.llvm.tablegen import COMMENT
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.text import with_lines
from mddb.relations import closure

_AT_MARGIN = re.compile(r"\n(multiclass\b|[a-z}])")
_DEFM = re.compile(r'\bdefm\b[ \t]*+(\w*+)[^:;]*+:\s*+\w++\s*+(?:<\s*+"?(\w+))?')
_FIRST_ARGUMENT = re.compile(r'<\s*+"?(\w+)')
_DECLARATION = re.compile(r"\b(?:def|defm|class|multiclass)\s+(\w*)|^defvar\s+(\w+)", re.MULTILINE)
_ENTRY = re.compile(r"\w++\s*+<\s*+(\w++)\s*+,")
_WORD = re.compile(r"\w+")


class _Declaration(NamedTuple):
    text: str
    start: Place


class _Defms(NamedTuple):
    """The places of a file's ``defm``s outside any multiclass."""

    by_name: dict[str, list[Place]]
    by_first_argument: dict[str, list[Place]]


class Places:
    """Corrects the places of a target's records by searching the text of its files."""

    def __init__(self, records: Records) -> None:
        self._texts = records.texts
        self._code = cache(self._without_comments)
        self._lines = cache(lambda path: self._texts.get(path, "").split("\n"))
        self._margins = cache(self._read_margins)
        self._defms = cache(self._read_defms)
        self._arguments = cache(self._first_arguments)
        self._entries = cache(_entries_in)

    def of_instruction(self, record: Record) -> Place:
        """An instruction's place. If tblgen lost its ``defm``, the ``defm`` is found by name."""
        place = record.place
        if record.has_defm or not self._in_multiclass(place):
            return place
        return _only_prefix(self._defms(place.path).by_name, record.name) or place

    def of_numbers(self, record: Record, sched_class: str) -> Place:
        """The line that sets the latency and other numbers of a write or read.

        This is the outermost ``defm`` in the model's file whose first argument names the class. If
        tblgen recorded no ``defm`` and a search finds none, it may be the ``let`` of the latency.
        """
        place = record.place
        if record.has_defm:
            for argument, line in self._arguments(record.places):
                if sched_class.startswith(argument):
                    return line
            return place
        model = record.ref("SchedModel")
        if model is None or model.place.path == place.path or not self._in_multiclass(place):
            return place
        path = model.place.path
        if defm := _only_prefix(self._defms(path).by_first_argument, sched_class):
            return defm
        latency = record.field_place("Latency")
        return latency if latency and latency.path == path else place

    def of_entries(self, itineraries: Record) -> list[Place | None]:
        """The line of each entry of a ProcessorItineraries; None if it is not found."""
        written = defaultdict(list)
        for declaration in self._reached_from(itineraries.name):
            for name, place in self._entries(declaration):
                written[name].append(place)
        entries = itineraries.refs("IID") or ()
        result: list[Place | None] = [None] * len(entries)
        unplaced = defaultdict(list)
        for position, entry in enumerate(entries):
            name = entry.text("TheClass") or ""
            if not entry.anonymous:
                result[position] = entry.place
            elif entry.place in written[name]:
                written[name].remove(entry.place)
                result[position] = entry.place
            else:
                unplaced[name].append(position)
        for name, positions in unplaced.items():
            if len(positions) == len(written[name]):
                for position, place in zip(positions, written[name], strict=True):
                    result[position] = place
        return result

    def _first_arguments(self, places: tuple[Place, ...]) -> list[tuple[str, Place]]:
        """(first template argument, place) for each of the places in the same file as the first."""
        lines = self._lines(places[0].path)
        return [
            (argument[1], place)
            for place in places
            if place.path == places[0].path
            and (argument := _FIRST_ARGUMENT.search("".join(lines[place.line - 1 : place.line])))
        ]

    def _in_multiclass(self, place: Place) -> bool:
        """Whether a place is in a multiclass, judged by the last unindented line before it."""
        lines, opens = self._margins(place.path)
        before = bisect_right(lines, place.line)
        return before > 0 and opens[before - 1]

    def _read_margins(self, path: str) -> tuple[list[int], list[bool]]:
        text = "\n" + self._texts.get(path, "")
        found = list(with_lines(_AT_MARGIN.finditer(text)))
        return [line for _, line in found], [match[1] == "multiclass" for match, _ in found]

    def _read_defms(self, path: str) -> _Defms:
        defms = _Defms({}, {})
        for defm, line in with_lines(_DEFM.finditer(self._code(path))):
            if not self._in_multiclass(place := Place(path, line)):
                defms.by_name.setdefault(defm[1], []).append(place)
                defms.by_first_argument.setdefault(defm[2], []).append(place)
        return defms

    def _without_comments(self, path: str) -> str:
        return re.sub(COMMENT, lambda found: "\n" * found[0].count("\n"), self._texts.get(path, ""))

    def _reached_from(self, name: str) -> Iterator[_Declaration]:
        by_name = self._declarations
        names = closure(
            [name], lambda key: _WORD.findall(by_name[key].text) if key in by_name else ()
        )
        return (by_name[key] for key in names if key in by_name)

    @cached_property
    def _declarations(self) -> dict[str, _Declaration]:
        """The declarations in the files that mention itineraries, by name."""
        found: dict[str, _Declaration] = {}
        for path, raw in self._texts.items():
            if "InstrItinData" in raw or "ProcessorItineraries" in raw:
                text = self._code(path)
                starts = list(with_lines(_DECLARATION.finditer(text)))
                ends = [*(match.start() for match, _ in starts[1:]), len(text)]
                for (match, line), end in zip(starts, ends, strict=False):
                    declaration = _Declaration(text[match.start() : end], Place(path, line))
                    found.setdefault(match[1] or match[2], declaration)
        return found


def _entries_in(declaration: _Declaration) -> list[tuple[str, Place]]:
    entries = with_lines(_ENTRY.finditer(declaration.text), declaration.start.line)
    return [(entry[1], Place(declaration.start.path, line)) for entry, line in entries]


def _only_prefix(places: dict[str, list[Place]], name: str) -> Place | None:
    """The place for the longest key that is a prefix of ``name``; None unless it is unique.

    The key must be the whole name, or be followed in the name by ``_``.
    """
    while name and name not in places:
        name = name.rpartition("_")[0]
    return places[name][0] if name and len(places[name]) == 1 else None
