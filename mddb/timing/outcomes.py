"""Loads outcomes: the scheduling classes that an instruction can get, with their timings.

Ingest derives the outcomes. Instructions with the same outcomes on every model share a *signature*,
and outcomes are stored by signature.
"""

from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from mddb.catalog.entities import load, load_expression
from mddb.catalog.reader import Reader, remembered
from mddb.description.expr import Expr
from mddb.description.place import Place
from mddb.description.scheduling import Forwarding, SchedClass, Timing


class Write(NamedTuple):
    """A SchedWrite that an instruction lists.

    ``leaves`` are the timings of the plain writes that it expands to, through aliases, variants and
    sequences.
    """

    class_id: int
    name: str
    leaves: tuple[Timing, ...]

    @property
    def latency(self) -> int:
        return sum(leaf.latency or 0 for leaf in self.leaves)

    @property
    def place(self) -> Place | None:
        """The line of the slowest leaf."""
        return max(self.leaves, key=lambda leaf: leaf.latency or 0).place if self.leaves else None


class Read(NamedTuple):
    """A SchedRead that an instruction lists, and its ReadAdvance, if any."""

    class_id: int
    name: str
    advance: Forwarding | None

    def cycles_after(self, write: Write) -> int | None:
        """The cycles that this read subtracts from a write's latency; None if no advance applies.

        Only the write's last leaf is looked up in ValidWrites.
        """
        if self.advance is None:
            return None
        valid = self.advance.producer_ids
        if not valid:
            return self.advance.cycles
        leaf = write.leaves[-1].class_id if write.leaves else None
        if leaf is None or leaf not in valid:
            return None
        return self.advance.cycles + self.advance.addends[valid.index(leaf)]


class Schedule(NamedTuple):
    """An instruction's resolved writes and reads, with their totals, like an MCSchedClassDesc.

    ``writes`` is keyed by def index, and ``reads`` by use index.
    """

    id: int
    latency: int
    uops: int
    throughput: float | None
    writes: dict[int, Write]
    reads: dict[int, Read]

    @property
    def leaves(self) -> tuple[Timing, ...]:
        return tuple(leaf for write in self.writes.values() for leaf in write.leaves)

    @property
    def slowest(self) -> Write | None:
        described = (write for write in self.writes.values() if write.leaves)
        return max(described, key=lambda write: write.latency, default=None)


class Outcome(NamedTuple):
    """A scheduling class that an instruction can get, and the condition under which it does.

    An instruction has a list of outcomes, and gets the first whose ``condition`` holds.
    A reservation or itinerary has a ``timing``, and a machine model gives a ``schedule``. If both
    are None, the compiler's fallback applies.
    """

    condition: Expr | None = None
    sched_class: SchedClass | None = None
    timing: Timing | None = None
    schedule: Schedule | None = None
    override_id: int | None = None


@remembered
def schedule(db: Reader, schedule_id: int) -> Schedule:
    totals, *_ = rows = list(db.named("timing/schedule_writes", id=schedule_id))
    writes = {
        at: Write(
            key, name, tuple(load(db, Timing, r["timing_id"]) for r in leaves if r["timing_id"])
        )
        for (at, key, name), leaves in groupby(rows, itemgetter("position", "class_id", "name"))
        if at is not None
    }
    reads = {
        position: Read(key, name, None if rule is None else load(db, Forwarding, rule))
        for position, key, name, rule in db.rows("timing/schedule_reads", id=schedule_id)
    }
    return Schedule(
        schedule_id, totals["latency"], totals["uops"], totals["throughput"], writes, reads
    )


@remembered
def outcomes(db: Reader, signature_id: int | None, model_id: int | None) -> tuple[Outcome, ...]:
    """A signature's outcomes on a model, in first-match order. The last has no condition."""
    rows = db.rows("timing/outcomes", signature=signature_id, model=model_id)
    return tuple(
        Outcome(
            None if condition_id is None else load_expression(db, condition_id),
            None if class_id is None else load(db, SchedClass, class_id),
            None if timing_id is None else load(db, Timing, timing_id),
            None if schedule_id is None else schedule(db, schedule_id),
            override_id,
        )
        for condition_id, class_id, timing_id, schedule_id, override_id in rows
    ) or (Outcome(),)


@remembered
def class_outcomes(db: Reader, class_id: int, model_id: int | None) -> tuple[Outcome, ...]:
    """The outcomes of a class that the user named. A reservation's own condition is left out."""
    named = load(db, SchedClass, class_id)
    on_model = class_on_model(db, class_id, model_id)
    if on_model.signature_id is not None:
        return outcomes(db, on_model.signature_id, model_id)
    return (
        Outcome(
            None,
            named,
            None if on_model.timing_id is None else load(db, Timing, on_model.timing_id),
        ),
    )


@remembered
def class_entries(db: Reader, class_id: int, model_id: int | None) -> list[tuple[Outcome, ...]]:
    """A list holding the class's `class_outcomes`; with no model, one item for each of its timings.

    An excerpt can give a class several timings without showing which CPU has each.
    """
    entries = [] if model_id else db.column("timing/class_timings", id=class_id)
    named = load(db, SchedClass, class_id)
    found: list[tuple[Outcome, ...]] = [
        (Outcome(None, named, load(db, Timing, key)),) for key in entries
    ]
    return found or [class_outcomes(db, class_id, model_id)]


class ClassOnModel(NamedTuple):
    """What ingest derived about a class on one model: a row of the table ``class_model``.

    ``instructions`` counts the instructions that list the class. ``overridden`` counts how many of
    those an InstRW overrides.
    """

    timing_id: int | None
    signature_id: int | None
    instructions: int | None
    overridden: int | None


@remembered
def class_on_model(db: Reader, class_id: int, model_id: int | None) -> ClassOnModel:
    return ClassOnModel(*db.rows("timing/class_on_model", id=class_id, model=model_id)[0])


@remembered
def units_of(db: Reader, timing_id: int) -> tuple[str, ...]:
    """The units that a timing can take, in order of declaration."""
    return tuple(db.column("timing/units", id=timing_id))
