"""Reads InstrItinData entries, and lists of stages whose entry began on a line that is missing.

A list that is cut short keeps the stages that it shows. Its timing then has no ``latency``,
since that is when the last stage ends.
"""

from mddb.ingest.excerpt.findings import Findings
from mddb.ingest.excerpt.passage import Passage
from mddb.ingest.excerpt.td_statements import Scope, Statement
from mddb.ingest.excerpt.td_values import Arguments, integers, record_name, record_names
from mddb.ingest.llvm.itineraries import _stage_latency
from mddb.ingest.llvm.source_text import Group, Item, Word, group_of, integer_of, name_of
from mddb.records.scheduling import Stage, Timing

# The template arguments in llvm/Target/TargetItinerary.td.
_ENTRY = ("Class", "stages", "operandcycles", "bypasses", "uops")
_STAGE = ("cycles", "units", "timeinc", "kind")


def read_itineraries(statement: Statement, passage: Passage, findings: Findings) -> None:
    if "Instr" in passage.text:
        text_itself = Group("", None, statement.start, statement.end, statement.items, False)
        _Reader(statement.scope, passage, findings).search(text_itself)


class _Reader:
    def __init__(self, scope: Scope, passage: Passage, findings: Findings) -> None:
        self._scope = scope
        self._passage = passage
        self._findings = findings

    def search(self, group: Group) -> None:
        """Entries stand at any depth. One that is cut short may seem to hold those after it."""
        if group.head == "InstrItinData":
            self._add(group, Arguments(group, *_ENTRY))
        elif group.bracket in ("", "<") and not group.opened:
            self._search_headless(group)
        for item in group.items:
            if isinstance(item, Group) and item.head != "InstrStage":
                if _stages_in(item) and not _has_taken_stages(group, item):
                    self._add_bare(item)
                self.search(item)

    def _search_headless(self, group: Group) -> None:
        """The arguments that follow a list of stages are still those of its entry."""
        start = _first_list_of_stages(group)
        if start is not None:
            rest = group.items[start:]
            entry = Group("<", None, rest[0].start, group.end, rest, False, group.closed)
            self._add(entry, Arguments(entry, *_ENTRY[1:]))
        elif _stages_in(group):
            self._add_bare(group)

    def _add_bare(self, stages: Group) -> None:
        entry = Group("<", None, stages.start, stages.end, [stages])
        self._add(entry, Arguments(entry, *_ENTRY[1:]))

    def _add(self, entry: Group, arguments: Arguments) -> None:
        name = record_name(arguments["Class"], self._scope)
        listed = arguments["stages"][0] if len(arguments["stages"]) == 1 else None
        stages, complete = self._stages(listed)
        if name is None and not stages:
            return
        cycles = integers(arguments["operandcycles"])
        # The list of stages was not the only argument that is shown, so the rest are in order.
        in_order = cycles is not None or entry.head is not None
        bypasses = record_names(arguments["bypasses"], self._scope) if in_order else None
        timing = Timing(
            "itinerary",
            name,
            None,
            self._passage.place_at(entry.start),
            latency=_stage_latency(stages) if stages is not None and complete else None,
            uops=1 if arguments.takes_default("uops") else integer_of(arguments["uops"]),
            stages=stages,
            operand_cycles=() if arguments.takes_default("operandcycles") else cycles,
            bypasses=() if arguments.takes_default("bypasses") else _bypasses(bypasses),
        )
        self._findings.timings.append(timing)
        self._findings.name_classes((name,) if name else (), "itinerary")
        self._passage.understand(entry.start, entry.end)

    def _stages(self, listed: Item | None) -> tuple[tuple[Stage, ...] | None, bool]:
        """The stages shown, and whether they are all."""
        if not isinstance(listed, Group) or listed.bracket not in ("[", ""):
            return None, False
        stages = tuple(map(self._stage, _stages_in(listed)))
        complete = listed.whole and len(stages) == len(listed.parts())
        return (stages if stages or complete else None), complete

    def _stage(self, call: Group) -> Stage:
        arguments = Arguments(call, *_STAGE)
        units = record_names(arguments["units"], self._scope)
        self._findings.name_units(units or (), "unit")
        return Stage(
            integer_of(arguments["cycles"]),
            units,
            -1 if arguments.takes_default("timeinc") else integer_of(arguments["timeinc"]),
            reserved=name_of(arguments["kind"]) == "Reserved",
        )


def _stages_in(group: Group) -> list[Group]:
    return [item for item in group.items if isinstance(item, Group) and item.head == "InstrStage"]


def _first_list_of_stages(group: Group) -> int | None:
    """Where the arguments of an entry begin if the text begins among its stages, or just before."""
    for index, item in enumerate(group.items[:3]):
        if isinstance(item, Group) and item.bracket == "[" and _stages_in(item):
            return index if all(isinstance(each, Word) for each in group.items[:index]) else None
    return None


def _has_taken_stages(parent: Group, stages: Group) -> bool:
    if parent.head == "InstrItinData":
        return group_of(Arguments(parent, *_ENTRY)["stages"], "[") is stages
    if parent.opened or parent.bracket not in ("", "<"):
        return False
    start = _first_list_of_stages(parent)
    return start is not None and parent.items[start] is stages


def _bypasses(names: tuple[str, ...] | None) -> tuple[str | None, ...] | None:
    return None if names is None else tuple(None if name == "NoBypass" else name for name in names)
