"""Reads the measurements of one architecture from uops.info's instructions.xml."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from mddb.description.place import Place
from mddb.description.timing_table import Expected, TableEntry, TimingTable
from mddb.errors import InputError
from mddb.ingest.timing_table.cells import (
    ENTRIES,
    MEASURED,
    between,
    cycles_in,
    passed_over,
    unit_names,
    uops_form,
)
from mddb.ingest.timing_table.sheet_choice import SheetChoice
from mddb.ingest.timing_table.xml_tags import XmlTag, xml_tags

# Matches the XML attributes for the latencies that compilers model: from a register operand, or
# from an address's base register. It does not match cycles_mem or the same-register latencies. A
# division has both min_cycles and max_cycles.
_LATENCY = re.compile(r"(?:(min|max)_)?cycles(?:_addr)?")
_THROUGHPUTS = ("TP", "TP_loop", "TP_unrolled")


@dataclass
class _Measured:
    """An instruction's XML tag, and the tags of its measurements on the chosen architecture."""

    instruction: XmlTag
    stores: bool = False
    measurement: XmlTag | None = None
    latencies: list[XmlTag] = field(default_factory=list)


def read_uops_info(chunks: Iterable[bytes | str], path: str, choice: SheetChoice) -> TimingTable:
    architectures: dict[str, None] = {}
    entries = []
    unmeasured = 0
    for measured in _instructions(xml_tags(chunks, path), choice, architectures):
        if entry := _entry(measured, path):
            entries.append(entry)
        else:
            unmeasured += 1
        ENTRIES.check(len(entries) + unmeasured, Place(path, measured.instruction.line))
    if not architectures:
        raise InputError(path, None, "is XML, but has none of uops.info's measurements")
    chosen = list(filter(choice.wants, architectures))
    if len(chosen) != 1:
        raise choice.refusal(path, "architecture", architectures)
    notes = passed_over(unmeasured, "instruction", f"not measured on {chosen[0]}")
    return TimingTable(path, entries, [f"read the measurements of {chosen[0]}", *notes], MEASURED)


def _instructions(
    tags: Iterator[XmlTag], choice: SheetChoice, architectures: dict[str, None]
) -> Iterator[_Measured]:
    """Each instruction in the XML. The name of every architecture is added to ``architectures``."""
    wants = cache(choice.wants)
    current = None
    wanted = False
    for tag in tags:
        if tag.name == "instruction":
            if current:
                yield current
            current, wanted = _Measured(tag), False
        elif current is None:
            continue
        elif tag.name == "architecture":
            name = tag.attributes.get("name", "")
            architectures[name] = None
            wanted = wants(name)
        elif tag.name == "operand" and tag.attributes.get("type") == "mem":
            current.stores |= tag.attributes.get("w") == "1"
        elif wanted and tag.name == "measurement":
            current.measurement = tag
        elif wanted and tag.name == "latency":
            current.latencies.append(tag)
    if current:
        yield current


def _entry(measured: _Measured, path: str) -> TableEntry | None:
    line, _, attributes = measured.instruction
    if measured.measurement is None:
        return None
    figures = []
    if not measured.stores and (latency := _latency(measured.latencies, path)):
        figures.append(latency)
    at, _, results = measured.measurement
    if cycles := [cycles_in(results[k], Place(path, at)) for k in _THROUGHPUTS if k in results]:
        figures.append(between("throughput", min(cycles), min(cycles)))
    units = unit_names(results.get("ports", ""))
    if not (figures or units):
        return None
    if not attributes.get("string"):
        raise InputError(path, line, "the instruction has no string, such as ADD (R64, R64)")
    text, operands = uops_form(attributes["string"])
    return TableEntry(line, text, tuple(figures), operands=operands, units=units)


def _latency(tags: list[XmlTag], path: str) -> Expected | None:
    """The latency of the slowest pair of operands; a range if only bounds were measured."""
    least, most = [0.0], []
    for line, _, attributes in tags:
        for key, value in attributes.items():
            if found := _LATENCY.fullmatch(key):
                most.append(cycles_in(value, Place(path, line)))
                if found[1] != "max" and attributes.get(f"{key}_is_upper_bound") != "1":
                    least.append(most[-1])
    return between("latency", max(least), max(most)) if most else None
