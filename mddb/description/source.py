"""`Description`, the result of reading one source."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from mddb.description.features import CpuFeatures, Feature
from mddb.description.instructions import Attribute, Instruction, OperandType, Pattern
from mddb.description.mc import McInfo
from mddb.description.place import Place, SourceFile
from mddb.description.port_code import CEnumerator, CFunction, IssueRate, PortCode
from mddb.description.scheduling import (
    Alias,
    Automaton,
    Forwarding,
    Model,
    NamedReservation,
    Override,
    Processor,
    ProcessorAlias,
    SchedClass,
    Timing,
    TuneName,
    Unit,
    UnitRule,
)

Compiler = Literal["gcc", "llvm"]
SourceKind = Literal["md", "td", "dump", "instr-info", "excerpt"]


class Digests(NamedTuple):
    """Two hashes that show which parts of a source an edit has changed.

    A source is stored in two layers. The scheduling layer is the fields in `SCHEDULING`, and LLVM's
    dependency-breaking idioms, such as ``xor eax, eax``. The instruction layer is everything else.

    instructions  covers every input of the instruction layer
    classes       covers the scheduling layer's conditions, and whatever else chooses an
                  instruction's class; it does not cover latencies, units or line numbers
    """

    instructions: str
    classes: str


# The fields of `Description` that make up the scheduling layer, with their entity types.
SCHEDULING: dict[str, type] = {
    "models": Model,
    "processors": Processor,
    "automata": Automaton,
    "units": Unit,
    "unit_rules": UnitRule,
    "named_reservations": NamedReservation,
    "classes": SchedClass,
    "aliases": Alias,
    "timings": Timing,
    "forwardings": Forwarding,
    "overrides": Override,
}


class Description(NamedTuple):
    """Everything that a reader found in one source.

    Sequences are in the compiler's order. Every name that a record refers to has its own record.

    root               the folder that paths are relative to, if any
    warnings           messages that are always shown to the user
    skipped            the lines of an excerpt that were not understood; shown on request
    ignored_producers  the reservations whose bypasses GCC ignores. Each has a stray space beside
                       its name in a ``define_bypass``, so genattrtab does not recognise the name.
    absent_files       the paths that the reader looked for and did not find
    port_code          a function, because reading the C is slow; the caller chooses when to call it
    digests            None if the source must always be reloaded in full
    scheduling_only    true if the reader skipped the instruction layer, because the stored layer is
                       still current
    """

    compiler: Compiler
    kind: SourceKind
    partial: bool
    root: str | None
    files: Sequence[SourceFile]
    warnings: Sequence[str] = ()
    skipped: Sequence[tuple[Place, str]] = ()
    automata_options: Sequence[str] = ()
    automata: Sequence[Automaton] = ()
    models: Sequence[Model] = ()
    processors: Sequence[Processor] = ()
    processor_aliases: Sequence[ProcessorAlias] = ()
    features: Sequence[Feature] = ()
    cpu_features: Sequence[CpuFeatures] = ()
    tune_names: Sequence[TuneName] = ()
    units: Sequence[Unit] = ()
    unit_rules: Sequence[UnitRule] = ()
    named_reservations: Sequence[NamedReservation] = ()
    classes: Sequence[SchedClass] = ()
    aliases: Sequence[Alias] = ()
    timings: Sequence[Timing] = ()
    forwardings: Sequence[Forwarding] = ()
    ignored_producers: Sequence[str] = ()
    overrides: Sequence[Override] = ()
    c_functions: Sequence[CFunction] = ()
    c_enumerators: Sequence[CEnumerator] = ()
    issue_rates: Sequence[IssueRate] = ()
    undefined_guards: Sequence[str] = ()
    missing_tune_table: str | None = None
    absent_files: Sequence[str] = ()
    attributes: Sequence[Attribute] = ()
    instructions: Sequence[Instruction] = ()
    operand_types: Sequence[OperandType] = ()
    patterns: Sequence[Pattern] = ()
    mc_info: McInfo | None = None
    port_code: Callable[[], PortCode] | None = None
    digests: Digests | None = None
    scheduling_only: bool = False
