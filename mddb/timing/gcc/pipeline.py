"""The pipeline of a GCC CPU: the port's automata, limited by that CPU's issue rate."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath
from typing import Any

from mddb.catalog import c_code
from mddb.catalog.entities import load, load_all
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, target_of, units_by_name
from mddb.description.port_code import FunctionPurpose
from mddb.description.scheduling import Timing, UnitRule, UnitUse
from mddb.names import some
from mddb.timing.gcc.automaton import Automata, Reservation
from mddb.timing.issuing import Issuer
from mddb.timing.model import Scheduled
from mddb.timing.outcomes import Outcome
from mddb.timing.pipeline import DeclaredHold, IssueWidth, Pipeline, Usage

_HOOKS: dict[FunctionPurpose, str] = {
    "variable_issue": "issue",
    "reorder": "order",
}


class AutomatonPipeline(Pipeline):
    @cached_property
    def port(self) -> "PortAutomata":
        return _port_automata(self.db, self.source)

    def usage(self, outcome: Outcome) -> Usage:
        return _usage(self.db, outcome.timing) if outcome.timing else Usage(None, None)

    def needs(self, scheduled: Scheduled) -> Hashable | None:
        if timing := scheduled.outcome.timing:
            return self.port.reservation(timing)
        # An insn without a reservation takes no units.
        return None if self.source.partial or scheduled.outcome.sched_class else ()

    @cached_property
    def issuer(self) -> Issuer[Any, Any]:
        units = self.port.issuer
        return units.limited_to(self.issue_width.width) if self.issue_width else units

    @property
    def notes(self) -> Sequence[str]:
        notes = list(self.port.notes)
        if (cpus := some(self.cpu_group.cpus)) and not self.issue_width:
            notes.append(
                f"{self.source.name} shows no issue rate for {cpus}, so only units limit issue"
            )
        return notes

    @cached_property
    def issue_width(self) -> IssueWidth | None:
        """The issue rate, if all these CPUs have the same one."""
        rates = [c_code.issue_rate(self.db, self.source, cpu) for cpu in self.cpu_group.cpus]
        first = next(iter(rates), None)
        agreed = first and all(each and each.rate == first.rate for each in rates)
        return IssueWidth(first.rate, first.place) if first and agreed and first.rate > 0 else None

    @property
    def hook_notes(self) -> Sequence[str]:
        only_on = target_of(self.db, self.source.id).cores.hooks
        found = [
            hook
            for hook in c_code.hooks(self.db, self.source, *_HOOKS)
            if any(re.fullmatch(only_on.get(hook.name, ".*"), cpu) for cpu in self.cpu_group.cpus)
        ]
        places = {hook.purpose: PurePosixPath(hook.place).name for hook in reversed(found)}
        changes = [f"{what} ({places[hook]})" for hook, what in _HOOKS.items() if hook in places]
        note = f"{self.source.name} has hooks that may change {', '.join(changes)}"
        return [note] if found else []


class PortAutomata:
    """A port's automata, which all its CPUs share. Reservations are loaded lazily."""

    def __init__(self, db: Reader, source: Source) -> None:
        self._db = db
        self._source = source
        options = db.column("pipeline/options", source=source.id)
        units = {name: each.automaton for name, each in units_by_name(db, source.id).items()}
        self._automata = Automata(units, load_all(db, UnitRule, source.id), "ndfa" in options)
        self._written: dict[int, Reservation | None] = {}
        self._by_text: dict[str | None, Reservation | None] = {}
        self._throughputs: dict[Reservation, float | None] = {}
        self.issuer = Issuer(self._automata)
        self.notes = []
        if {"ndfa", "collapse-ndfa"} <= set(options):
            self.notes.append(
                f"{source.name} has collapse-ndfa: after each cycle GCC keeps one of the open"
                " choices, by its generator's numbering; mddb keeps all, so GCC may wait longer"
            )

    def throughput(self, timing: Timing) -> float | None:
        reservation = self.reservation(timing)
        if not reservation:
            return None
        if reservation not in self._throughputs:
            self._throughputs[reservation] = self.issuer.reciprocal_throughput(reservation)
        return self._throughputs[reservation]

    def reservation(self, timing: Timing) -> Reservation | None:
        """A timing's alternatives in each automaton; None if a partial source omits its units."""
        if timing.regexp not in self._by_text:
            written = self._as_written(timing.id)
            self._by_text[timing.regexp] = written and tuple(
                (number, self._order(timing.id, number, ways)) for number, ways in written
            )
        return self._by_text[timing.regexp]

    def _as_written(self, timing_id: int) -> Reservation | None:
        if timing_id not in self._written:
            found = load(self._db, Timing, timing_id).alternatives
            self._written[timing_id] = None if found is None else self._automata.reservation(found)
        return self._written[timing_id]

    def _order(self, timing_id: int, number: int, ways: tuple[int, ...]) -> tuple[int, ...]:
        """The alternatives in the order in which GCC tries them.

        Reservations with the same set of alternatives all use the order of the first such
        reservation declared. This applies to each automaton separately. See
        form_ainsn_with_same_reservs in genautomata.cc.
        """
        if len(ways) == 1 or self._automata.ndfa:
            return ways
        wanted = set(ways)
        for other, count, first in self._first_choices:
            if other >= timing_id:
                break
            if count >= len(ways) and first.get(number, 0) in wanted:
                theirs = dict(self._as_written(other) or ()).get(number, ())
                if wanted == set(theirs):
                    return theirs
        return ways

    @cached_property
    def _first_choices(self) -> list[tuple[int, int, dict[int, int]]]:
        """A summary of each reservation, so that `_order` can reject most without loading them.

        A summary is (timing id, number of alternatives, first alternative). The first alternative
        is a map from each automaton's number to a bit mask of the units that it reserves there.
        """
        rows = self._db.named("pipeline/first_choices", source=self._source.id)
        found = []
        for (timing_id, count), group in groupby(rows, itemgetter("timing_id", "alternatives")):
            uses = [UnitUse(r["unit"], r["cycle"], r["cycles"]) for r in group if r["unit"]]
            first = self._automata.reservation([uses])
            found.append((timing_id, count, {number: ways[0] for number, ways in first}))
        return found


@remembered
def _port_automata(db: Reader, source: Source) -> PortAutomata:
    return PortAutomata(db, source)


@remembered
def _usage(db: Reader, timing: Timing) -> Usage:
    found = timing.alternatives
    if found is None:
        return Usage(timing.regexp, None)
    ways = (
        tuple(DeclaredHold((unit,), cycle, cycles) for unit, cycle, cycles in way) for way in found
    )
    return Usage(timing.regexp, tuple(ways))


def unit_rules(db: Reader, source_id: int) -> list[UnitRule]:
    return load_all(db, UnitRule, source_id)
