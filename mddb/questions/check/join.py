"""Matches each entry of a reference (a table or another model) to a source's instructions.

The source being checked is called the *target*.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope, scope
from mddb.catalog.sources import CpuGroup, select_sources, target_of
from mddb.description.place import Place
from mddb.description.timing_table import Expected, Field, TableEntry, TimingTable
from mddb.errors import MddbError, QueryError
from mddb.names import some
from mddb.questions.check.counterparts import Counterparts, pairing, stated
from mddb.questions.check.figures import own_figure
from mddb.questions.check.matching import Matched, Matcher, instruction_text
from mddb.relations import group_by
from mddb.terms.term import CONSUMER
from mddb.timing import sched_insns
from mddb.timing.model import Scheduled


class Joined(NamedTuple):
    """An entry of the reference, with the target's instructions that it describes.

    where    the entry's line in the reference
    cases    if the reference is a model, its outcomes for this entry
    snippet  if the entry is a measured sequence, the match for each of its instructions
    """

    text: str
    entry: TableEntry
    matched: Matched
    where: Place | None
    cases: Sequence[Scheduled] = ()
    consumer: Matched | None = None
    snippet: Sequence[Matched] = ()


class Join(NamedTuple):
    """All the entries of a reference, matched to the instructions of one group of CPUs.

    ``name`` is the reference's path or ``SOURCE:CPU``. ``failure`` is set if no assembly could be
    decoded, or if no instruction could be paired.
    """

    name: str
    target: CpuGroup
    rows: list[Joined]
    is_model: bool = False
    notes: Sequence[str] = ()
    failure: MddbError | None = None


def model_named(db: Reader, name: str | Path | None) -> Scope | None:
    """The scope that ``SOURCE:CPU`` selects. None if ``name`` is a file, or names no source."""
    source, _, cpu = name.rpartition(":") if isinstance(name, str) else ("", "", "")
    if not (source and cpu) or os.path.exists(str(name)):
        return None
    try:
        select_sources(db, source)
    except QueryError:
        if source.startswith(("gcc", "llvm")):
            raise
        return None
    return scope(db, source, cpu)


def join(
    db: Reader, reference: TimingTable | Scope, target: CpuGroup, mc: str | None = None
) -> Join:
    """Match a reference to the target's instructions. ``target`` may lack a model and CPUs."""
    if isinstance(reference, Scope):
        return _with_model(db, reference.db, _one_model(db, reference, target), target)
    matcher = Matcher(scope(db, target.source.name, target.cpus), target, reference.entries, mc)
    rows = []
    for entry in reference.entries:
        matched = matcher.instruction(entry)
        text = (
            matched.line.line.text if entry.spellings and matched.line else instruction_text(entry)
        )
        joined = Joined(text, entry, matched, Place(reference.path, entry.line))
        if entry.consumer:
            joined = joined._replace(consumer=matcher.term(entry.line, entry.consumer, CONSUMER))
        rows.append(joined._replace(snippet=matcher.snippet(entry)) if entry.snippet else joined)
    return Join(reference.path, target, rows, False, matcher.notes, matcher.failure)


def _one_model(db: Reader, reference: Scope, target: CpuGroup) -> CpuGroup:
    """The one model that the reference names. Several models raise QueryError.

    If some of the reference's sources are for the target's architecture, the rest are ignored.
    """
    wanted = target_of(db, target.source.id).name
    alike = [x for x in reference.sources if target_of(reference.db, x.id).name == wanted]
    groups = [group for x in alike or reference.sources for group in reference.cpu_groups(x)]
    if len(groups) > 1:
        names = some(f"{group.source.name}:{group.cpus[0]}" for group in groups)
        raise QueryError(f"the reference must be one model, but it names {names}")
    return groups[0]


def _with_model(db: Reader, reference_db: Reader, reference: CpuGroup, target: CpuGroup) -> Join:
    name = f"{reference.source.name}:{reference.cpus[0]}"
    paired = pairing(db, target, reference, reference_db=reference_db)
    rows = [row for pair in paired.pairs for row in _of_pair(db, target, pair)]
    if not paired.pairs:
        failure = QueryError(f"{name} times no instruction that {target.source.name} has")
        return Join(name, target, [], True, failure=failure)
    compared = {row.entry.text for row in rows}
    for mnemonic, matches in paired.only_target.items():
        problem = "some forms have no timing" if mnemonic in compared else "no timing"
        matched = Matched(matches, problem=f"{problem} in {name}")
        rows.append(Joined(mnemonic, TableEntry(0, mnemonic, ()), matched, None))
    shared = {row.entry.text for row in rows}
    for mnemonic, matches in paired.only_reference.items():
        if mnemonic not in shared and (cases := stated(reference_db, reference, matches[0])):
            matched = Matched(problem=f"no counterpart in {target.source.name}")
            where = own_figure(cases[0], "latency").where
            rows.append(Joined(mnemonic, TableEntry(0, mnemonic, ()), matched, where, cases))
    return Join(name, target, rows, True)


def _of_pair(db: Reader, target: CpuGroup, pair: Counterparts) -> Iterator[Joined]:
    """The rows for a pair of counterparts. Target forms with the same timings share a row."""
    cases = pair.cases
    figures = tuple(filter(None, (_figure(cases, "latency"), _figure(cases, "throughput"))))
    where = own_figure(cases[0], "latency").where
    entry = TableEntry(where.line if where else 0, pair.mnemonic, figures)

    def classes(match: Match) -> tuple[int, ...]:
        insns = sched_insns(db, target, [match])
        return tuple(id(x.timing or x.schedule) for insn in insns for x in insn.outcomes)

    for matches in (group for key, group in group_by(pair.target, classes).items() if key):
        yield Joined(matches[0].asm or pair.mnemonic, entry, Matched(matches), where, cases)


def _figure(cases: Sequence[Scheduled], field: Field) -> Expected | None:
    found = (own_figure(case, field).cycles for case in cases)
    values = tuple(sorted({cycles for cycles in found if cycles is not None}))
    if not values:
        return None
    return Expected(field, values, values[0], values[-1], listed=len(values) > 1)
