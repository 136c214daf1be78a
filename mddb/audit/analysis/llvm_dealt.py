"""Pairs each list of writes and reads, or of operand cycles, with the operands that it meets."""

import json
from collections import defaultdict
from typing import NamedTuple

from mddb.audit.analysis.llvm_listings import Ids, Instruction, instructions
from mddb.audit.analysis.llvm_shapes import Shape, shapes
from mddb.audit.finding import Severity
from mddb.catalog.reader import Reader, remembered


class Entry(NamedTuple):
    """A write as listed and its latency, or a read and its advance."""

    listed: int
    cycles: int


class Form(NamedTuple):
    """The instructions that have one signature and one shape. ``own`` is their SchedRW."""

    shape: Shape
    own: Ids
    members: list[Instruction]


class Dealt(NamedTuple):
    """What a form gets on a model, from an override or else from its own list."""

    form: Form
    model: int
    override: int | None
    writes: tuple[Entry, ...]
    reads: tuple[Entry, ...]

    @property
    def origin(self) -> int | Ids:
        """The list as it is written, whichever instructions and models it serves."""
        return self.override or self.form.own


class Slip(NamedTuple):
    """``kind`` names the sort of misalignment; ``text`` describes it for one instruction."""

    kind: str
    severity: Severity
    text: str


class Itinerary(NamedTuple):
    """An entry with operand cycles, and the forms that get it."""

    sched_class: int
    model: int
    where: str
    cycles: Ids
    forms: list[Form]


@remembered
def deal(db: Reader, source_id: int) -> tuple[list[Dealt], list[Itinerary]]:
    outcomes = db.rows("audit/llvm_outcomes", source=source_id)
    if not outcomes:
        return [], []
    forms = _forms(db, source_id)
    ids = json.dumps(sorted({row[2] for row in outcomes if row[2]}))
    writes = _entries(db, "audit/schedule_writes", ids)
    reads = _entries(db, "audit/schedule_reads", ids)
    dealt = []
    users: defaultdict[tuple[int, int], list[Form]] = defaultdict(list)
    for signature, model, schedule, override, timing in outcomes:
        if timing:
            users[timing, model] += forms[signature]
        if schedule:
            lists = writes.get(schedule, ()), reads.get(schedule, ())
            dealt += [Dealt(form, model, override, *lists) for form in forms[signature]]
    entries = {key: rest for key, *rest in db.rows("audit/operand_cycles", source=source_id)}
    itineraries = [
        Itinerary(entry[0], model, entry[1], tuple(json.loads(entry[2])), used)
        for (timing, model), used in users.items()
        if (entry := entries.get(timing))
    ]
    return dealt, itineraries


def _forms(db: Reader, source_id: int) -> defaultdict[int | None, list[Form]]:
    shape_of = shapes(db, source_id)
    alike = defaultdict(list)
    for each in instructions(db, source_id).values():
        alike[each.signature, id(shape_of[each.id])].append(each)
    forms = defaultdict(list)
    for (signature, _), members in alike.items():
        forms[signature].append(Form(shape_of[members[0].id], members[0].classes, members))
    return forms


def _entries(db: Reader, query: str, ids: str) -> dict[int, tuple[Entry, ...]]:
    found = defaultdict(list)
    for schedule, listed, cycles in db.rows(query, ids=ids):
        found[schedule].append(Entry(listed, cycles))
    return {schedule: tuple(entries) for schedule, entries in found.items()}
