"""``summary``: the latencies and throughputs of the roles, or of other terms, on each CPU."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mddb.answer import Answer
from mddb.catalog.caveats import caveats
from mddb.catalog.features import all_lack
from mddb.catalog.matches import INSTRUCTION, role_uses_on
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.description.instructions import ROLES
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.terms.attributes import is_attribute_glob, terms_by_value
from mddb.terms.resolve import resolve, try_resolve
from mddb.terms.term import PRODUCER, Found, parse
from mddb.timing import sched_insns
from mddb.timing.model import InsnCost

_PURPOSE = PRODUCER._replace(marks_guesses=True)


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """The latencies and throughputs that a term can have on a CPU, each in ascending order.

    matched_by    the step of the search that matched the term
    fallback      true if the description has no latency; ``latencies`` are then compiler defaults
    where         the line that gives the first class its timing
    instructions  for ``type=*``, the number of alternatives that have this value
    uncovered     how many of those alternatives can end up without a reservation
    modes         the row's modes, if the value is split into several rows by mode
    guessed       true if the term matched only as a word within a name, or if the term is a role
                  but was matched by another step of the search
    selectable    false for a value of GCC's ``tune`` attribute that is not a ``-mtune`` name
    """

    source: str
    cpu: str | None
    model: str | None
    term: str
    latencies: list[int] | None
    throughputs: list[float] | None
    classes: list[str]
    matched_by: str | None
    fallback: bool
    where: Place | None
    instructions: int | None
    uncovered: int | None
    modes: list[str] | None
    guessed: bool
    selectable: bool


class _ClassCost(NamedTuple):
    class_name: str | None
    cost: InsnCost


def summary(scope: Scope, terms: Sequence[str] = ()) -> Answer[SummaryRow]:
    """The rows of ``summary``. Without terms, every role is listed, even if it has no match."""
    globs = [term for term in terms if is_attribute_glob(term)]
    asked = {
        term: f"role:{term}" if term in ROLES else term
        for term in terms or ROLES
        if term not in globs
    }
    resolved = {
        term: resolve(scope, spelled, _PURPOSE)
        if terms
        else try_resolve(scope.db, scope, spelled, _PURPOSE)
        for term, spelled in asked.items()
    }
    rows: list[SummaryRow] = []
    for source in scope.sources:
        for cpu_group in scope.cpu_groups(source):
            if cpu_group.cpus or not source.cpu_count:
                found = {
                    t: each.found.get(source, {}).get(cpu_group) for t, each in resolved.items()
                }
                rows += _rows(scope, cpu_group, found)
                rows += (row for term in globs for row in _coverage(scope, cpu_group, term))
    if globs and all(row.instructions is None for row in rows):
        raise QueryError(f"no attribute of a GCC port has values that match '{globs[0]}'")
    notes = [note for each in resolved.values() if terms for note in each.notes]
    return Answer(SummaryRow, rows, [*notes, *caveats(scope, scope.sources)])


def _rows(
    scope: Scope, cpu_group: CpuGroup, found: dict[str, Found | None]
) -> Iterator[SummaryRow]:
    db = scope.db
    cells: dict[object, tuple[str | None, list[_ClassCost]]] = {}
    for cpu in cpu_group.cpus or (None,):
        for term, hit in found.items():
            had = hit and _had_by(db, cpu_group, cpu, term, hit)
            key = term, had and tuple((m.identity, len(m.role_uses), m.asm) for m in had.matches)
            if key not in cells:
                entries = dict.fromkeys(_entries(db, cpu_group, had)) if had else {}
                cells[key] = had.step if had else None, list(entries)
            yield _row(scope, cpu_group, cpu, term, *cells[key])


def _coverage(scope: Scope, cpu_group: CpuGroup, glob: str) -> Iterator[SummaryRow]:
    db = scope.db
    by_value = list(terms_by_value(db, cpu_group, glob))
    for cpu in cpu_group.cpus or (None,):
        alone = cpu_group._replace(cpus=(cpu,)) if cpu else None
        for term, modes, insns in by_value:
            had = [x for x in insns if not (alone and all_lack(db, alone, x.insn.match.id))]
            found = Found("glob", list(dict.fromkeys(each.insn.match for each in had)))
            entries = list(dict.fromkeys(_entries(db, cpu_group, found)))
            uncovered = (x for x in had if any(case.undescribed for case in x.insn.cases()))
            yield replace(
                _row(scope, cpu_group, cpu, term, "attribute" if had else None, entries),
                instructions=sum(each.alternatives for each in had),
                uncovered=sum(each.alternatives for each in uncovered),
                modes=modes,
            )


def _had_by(
    db: Reader, cpu_group: CpuGroup, cpu: str | None, term: str, found: Found
) -> Found | None:
    """``found`` without the instructions that the CPU lacks; None if nothing remains."""
    if cpu is None or found.step == "name":
        return found
    alone = cpu_group._replace(cpus=(cpu,))
    if found.step == "role":
        had = set(role_uses_on(db, alone, parse(term).name.lower()))
        kept = ((m, tuple(use for use in m.role_uses if use in had)) for m in found.matches)
        matches = [match._replace(role_uses=uses) for match, uses in kept if uses]
    else:
        matches = [
            m for m in found.matches if m.kind != INSTRUCTION or not all_lack(db, alone, m.id)
        ]
    return found._replace(matches=matches) if matches else None


def _entries(db: Reader, cpu_group: CpuGroup, found: Found) -> Iterator[_ClassCost]:
    insns = sched_insns(db, cpu_group, found.matches)
    if found.step in ("attribute", "type"):
        # Prefer insns with a single outcome. An insn with several may also have outcomes that
        # belong to other values of the attribute.
        insns = [insn for insn in insns if not insn.alternative or len(insn.outcomes) == 1] or insns
    for case in (case for insn in insns for case in insn.cases()):
        name = None if case.undescribed else case.class_name
        cost = case.insn.model.cost(case)
        # GCC gives latency 0 to an insn without a reservation. Omit that misleading 0.
        unscheduled = case.undescribed and case.insn.alternative
        yield _ClassCost(name, cost._replace(latency=None) if unscheduled else cost)


def _row(
    scope: Scope,
    cpu_group: CpuGroup,
    cpu: str | None,
    term: str,
    step: str | None,
    entries: list[_ClassCost],
) -> SummaryRow:
    described = [each for each in entries if each.cost.via != "fallback"]
    shown = [each.cost for each in described or entries]
    return SummaryRow(
        source=cpu_group.source.name,
        cpu=cpu,
        model=cpu_group.model.name if cpu_group.model else None,
        term=term,
        latencies=sorted({each.latency for each in shown if each.latency is not None}) or None,
        throughputs=sorted({e.throughput for e in shown if e.throughput is not None}) or None,
        classes=list(dict.fromkeys(each.class_name for each in entries if each.class_name)),
        matched_by=step,
        fallback=bool(entries) and not described,
        where=shown[0].where if shown else None,
        instructions=None,
        uncovered=None,
        modes=None,
        guessed=step == "word" or (term.lower() in ROLES and step not in (None, "role")),
        selectable=cpu is None or bool(scope.selectable(cpu_group.source, [cpu])),
    )
