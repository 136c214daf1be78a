"""Collects the records of an LLVM excerpt, with placeholders for names used but not defined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from mddb.description.instructions import Alternative, Instruction, OperandType, Pattern
from mddb.description.place import Place
from mddb.description.scheduling import (
    Alias,
    ClassKind,
    Forwarding,
    Model,
    Override,
    Processor,
    SchedClass,
    Timing,
    Unit,
    UnitKind,
)
from mddb.description.source import Description
from mddb.ingest.hit_lists import Passage
from mddb.ingest.instr_info import Tables, parse_row

_NAME_OF_A_READ = re.compile(r"(?!.*Write).*(?:Read|Rd(?![a-z]))")


@dataclass
class LlvmRecords:
    """The records found in an LLVM excerpt. The first definition of a name wins.

    The ``name_...`` methods note that a name is used. If the excerpt never defines the name, it
    gets a placeholder record.
    """

    models: dict[str, Model] = field(default_factory=dict)
    processors: dict[str, Processor] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)
    classes: dict[str, SchedClass] = field(default_factory=dict)
    instructions: dict[str, Instruction] = field(default_factory=dict)
    operand_types: dict[str, OperandType] = field(default_factory=dict)
    aliases: list[Alias] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    forwardings: list[Forwarding] = field(default_factory=list)
    overrides: list[Override] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    _named_models: dict[str, Place] = field(default_factory=dict)
    _named_units: dict[str, UnitKind] = field(default_factory=dict)
    _named_classes: dict[str, ClassKind] = field(default_factory=dict)
    _named_reads_or_writes: dict[str, None] = field(default_factory=dict)

    def name_model(self, name: str, place: Place) -> None:
        self._named_models.setdefault(name, place)

    def name_units(self, names: tuple[str, ...], kind: UnitKind) -> None:
        for name in names:
            self._named_units.setdefault(name, kind)

    def name_classes(self, names: tuple[str, ...], kind: ClassKind) -> None:
        for name in names:
            self._named_classes.setdefault(name, kind)

    def name_reads_or_writes(self, names: tuple[str, ...]) -> None:
        self._named_reads_or_writes |= dict.fromkeys(names)

    def added_to(self, source: Description) -> Description:
        return source._replace(
            models=self._all_models(),
            processors=list(self.processors.values()),
            units=self._all_units(),
            classes=self._all_classes(),
            aliases=self.aliases,
            timings=self.timings,
            forwardings=self.forwardings,
            overrides=self.overrides,
            instructions=self._all_instructions(),
            operand_types=list(self.operand_types.values()),
            patterns=self.patterns,
        )

    def _all_models(self) -> list[Model]:
        named = {name: Model(name, "none", place) for name, place in self._named_models.items()}
        with_writes = {each.model for records in (self.timings, self.overrides) for each in records}
        return [
            model._replace(kind="both" if model.kind == "itineraries" else "machine_model")
            if model.name in with_writes
            else model
            for model in (named | self.models).values()
        ]

    def _all_units(self) -> list[Unit]:
        named = (Unit(name, kind, None) for name, kind in self._named_units.items())
        return [*self.units.values(), *(unit for unit in named if unit.name not in self.units)]

    def _all_classes(self) -> list[SchedClass]:
        # A SchedRW list mixes reads and writes, so the kind of each is inferred from its name.
        kinds: dict[str, ClassKind] = {
            name: "read" if _NAME_OF_A_READ.match(name) else "write"
            for name in self._named_reads_or_writes
        }
        kinds |= self._named_classes
        named = (SchedClass(name, kind, None) for name, kind in kinds.items())
        return [*self.classes.values(), *(each for each in named if each.name not in self.classes)]

    def _all_instructions(self) -> list[Instruction]:
        instructions = dict(self.instructions)
        for override in self.overrides:
            for name in override.instructions:
                instructions.setdefault(name, Instruction(name, override.place, (Alternative(),)))
        return list(instructions.values())


def read_generated(passages: Iterable[Passage], records: LlvmRecords) -> None:
    """Add the instructions found in the passages of one ``GenInstrInfo.inc``."""
    tables = Tables()
    seen = set(records.instructions)
    for passage in passages:
        for offset, line in passage.lines_with_offsets():
            if row := parse_row(line):
                # Skip duplicates, and anonymous rows, whose real names are only in the opcode enum.
                if row.name in seen or row.name.startswith("anonymous_"):
                    continue
                seen.add(row.name)
            if tables.add(line, passage.place_at(offset)):
                passage.understand(offset)
    for row, place in sorted(tables.rows):
        records.instructions[row.name] = tables.instruction(row, place)
