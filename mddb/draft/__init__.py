"""``draft``: generates a GCC pipeline description from a reference, and audits the result.

The reference is another model or a table of timings. A *form* is an instruction with particular
kinds of operand. The *placeholder* is a last reservation that matches all remaining insns.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mddb.answer import Answer, warning
from mddb.audit.gcc_port import audited_port
from mddb.audit.patch import new_warnings
from mddb.catalog.matches import users
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.description.place import Place
from mddb.description.timing_table import TimingTable
from mddb.draft.registering import NewCore, new_file, registration
from mddb.draft.reservations import DraftReservation, reservations
from mddb.draft.samples import Sample, samples
from mddb.draft.text import description
from mddb.errors import QueryError
from mddb.names import counted, some
from mddb.patching import Replacement
from mddb.patching.patch import edited_copy
from mddb.questions.check.join import Join, join


@dataclass(frozen=True, kw_only=True)
class DraftRow:
    """An instruction form that the reference times, and what the draft gives it.

    ``expected``: the reference's latency, or several latencies if it depends on the operands.
    ``latency``, ``reservation``: from the draft; None if the form gets the placeholder.
    ``where``: the line in the reference.
    """

    text: str
    instruction: str
    type: str
    scalar: bool
    expected: list[float]
    latency: int | None
    reservation: str | None
    where: Place | None


class Draft(Answer[DraftRow]):
    """A generated pipeline description, in ``text``, with a row for each instruction form."""

    text: str


def draft(scope: Scope, reference: TimingTable | Scope, name: str, trial: bool) -> Draft:
    """A pipeline description for a new core. If ``trial``, it is audited in a copy of the port."""
    db, core = scope.db, _new_core(scope, name)
    joined = join(db, reference, CpuGroup(core.port.source, None, ()))
    all_samples, types = samples(db, joined), core.port.solver.port.attribute("type").values
    drafted = reservations(db, joined, all_samples, types)
    if not drafted:
        message = f"{joined.name} gives a latency to no instruction of {core.port.source.name}"
        raise joined.failure or QueryError(message)
    case = all_samples[0].case
    edits = registration(core, case.insn.model.pipeline.issue_width if case else None)
    left_over = [
        each for each in types if not any(each in reservation.types for reservation in drafted)
    ]
    text = description(core, joined.name, edits, drafted, all_samples, left_over)
    notes = [*(reference.notes if isinstance(reference, TimingTable) else ()), *_unused(joined)]
    if trial:
        changes = [part for edit in edits for part in edit.replacements]
        notes += _trial_notes(core, [*changes, new_file(edits[0], core, text)], drafted)
    reservation_of = {
        id(sample): reservation for reservation in drafted for sample in reservation.samples
    }
    rows = [_row(core, sample, reservation_of.get(id(sample))) for sample in all_samples]
    notes.append(_accuracy_note(rows))
    if varying := sum(len(row.expected) > 1 for row in rows):
        forms = counted(varying, "form")
        notes.append(f"not counted as getting it: {forms} with several latencies in the reference")
    if left_over:
        total = counted(len(types), "type")
        notes.append(f"{len(left_over)} of {total} are left to the placeholder")
    answer = Draft(DraftRow, rows, notes)
    answer.text = text
    return answer


def _new_core(scope: Scope, name: str) -> NewCore:
    ports = [source for source in scope.sources if source.compiler == "gcc"]
    if len(ports) != 1:
        names = some(source.name for source in ports or scope.sources)
        raise QueryError(f"a draft is for one GCC port, not {names}; choose it with --source")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]*", name):
        raise QueryError(f"--name takes a letter, then letters, digits and _.-, not '{name}'")
    port = audited_port(scope.db, source := ports[0])
    selector = port.solver.selector
    if not (selector and selector.place and port.solver.port.attribute("type").place):
        raise QueryError(f"{source.name} must define the attributes `type`, and `tune` or `cpu`")
    core = NewCore(port, selector, name)
    if core.tune in port.model_ids and port.model_ids[core.tune] not in port.empty_models:
        raise QueryError(f"{source.name} has a model {core.tune} already; give another --name")
    paths = scope.db.column("catalog/paths", source=source.id)
    if taken := [path for path in paths if path.rpartition("/")[2] == core.file_name]:
        raise QueryError(f"{taken[0]} exists already; give another --name")
    return core


def _unused(joined: Join) -> Iterator[str]:
    """Notes on the rows of a table that the draft makes no use of."""
    yield from joined.notes
    unused = [row for row in joined.rows if row.matched.problem or row.entry.skipped]
    if unused and not joined.is_model:
        lines = some(str(row.entry.line) for row in unused)
        yield f"{joined.name}: {counted(len(unused), 'row')} not used, on line {lines}"


def _trial_notes(
    core: NewCore, changes: Sequence[Replacement], drafted: Sequence[DraftReservation]
) -> Iterator[str]:
    """Notes on how the draft works in a copy of the port.

    If a sample's insn does not get its drafted reservation in the copy, the sample is removed from
    that reservation's ``samples``. That happens if, for example, an earlier reservation with no CPU
    test matches first.
    """
    db, source = core.port.db, core.port.source
    with edited_copy(db, source, changes) as (edited, copy):
        port = audited_port(edited, copy)
        model, ids = port.model_ids[core.tune], {x.name: x.id for x in port.reservations.values()}
        lost: list[Sample] = []
        for reservation in drafted:
            matches = users(edited, ids[f"{core.tune}_{reservation.name}"], model)
            got = {(match.name, number) for match in matches for number in match.alternatives or ()}
            lost += [each for each in reservation.samples if each.insn[:2] not in got]
            reservation.samples = [each for each in reservation.samples if each.insn[:2] in got]
        audit_warning = next(new_warnings(db, source, edited, copy), None)
    if lost:
        names = some(each.insn.name for each in lost)
        yield warning(f"the draft's reservations do not reach {names}")
    if audit_warning:
        yield warning(f"with this draft in {source.name}, {audit_warning}")
    else:
        yield f"tried in a copy of {source.name}: the audit has no new warning"


def _row(core: NewCore, sample: Sample, reservation: DraftReservation | None) -> DraftRow:
    return DraftRow(
        text=sample.text,
        instruction=sample.insn.name,
        type=sample.insn.values["type"],
        scalar=sample.is_scalar,
        expected=list(sample.stated),
        latency=reservation.latency if reservation else None,
        reservation=f"{core.tune}_{reservation.name}" if reservation else None,
        where=sample.where,
    )


def _accuracy_note(rows: Sequence[DraftRow]) -> str:
    """A note on how many forms get the reference's latency."""
    shares = []
    for kind, scalar in ("scalar", True), ("vector", False):
        if agreeing := [row.expected == [row.latency] for row in rows if row.scalar == scalar]:
            forms = counted(len(agreeing), f"{kind} form")
            shares.append(f"{sum(agreeing)} of {forms} ({100 * sum(agreeing) // len(agreeing)}%)")
    return f"of the forms that the reference times, {' and '.join(shares)} get its latency"
