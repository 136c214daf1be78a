"""``draft``: writes a GCC pipeline description from another model or a table, and tries it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mddb.answer import Answer, Note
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
    """A form that the reference times, and the ``latency`` that its ``reservation`` gives it.

    Both are None if it falls to the placeholder. ``expected`` has the reference's latency, or
    several if the operands decide. ``where`` is the reference's line.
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
    """A row for each form, and in ``text`` the pipeline description."""

    text: str


def draft(scope: Scope, reference: TimingTable | Scope, name: str, trial: bool) -> Draft:
    """The description of a new core. With ``trial``, it is audited in a copy of the port."""
    db, core = scope.db, _new_core(scope, name)
    joined = join(db, reference, CpuGroup(core.port.source, None, ()))
    timed, types = samples(db, joined), core.port.solver.port.attribute("type").values
    found = reservations(db, joined, timed, types)
    if not found:
        message = f"{joined.name} gives a latency to no instruction of {core.port.source.name}"
        raise joined.failure or QueryError(message)
    case = timed[0].case
    edits = registration(core, case.insn.model.pipeline.issue_width if case else None)
    left_over = [each for each in types if not any(each in own.types for own in found)]
    text = description(core, joined.name, edits, found, timed, left_over)
    notes = [*(reference.notes if isinstance(reference, TimingTable) else ()), *_unused(joined)]
    if trial:
        changes = [part for edit in edits for part in edit.replacements]
        notes += _tried(core, [*changes, new_file(edits[0], core, text)], found)
    taking = {id(sample): own for own in found for sample in own.samples}
    rows = [_row(core, sample, taking.get(id(sample))) for sample in timed]
    notes.append(_share(rows))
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


def _tried(
    core: NewCore, changes: Sequence[Replacement], found: Sequence[DraftReservation]
) -> Iterator[str]:
    """Notes on how the draft works in a copy of the port.

    A sample is taken from its reservation if it gets another there, such as an earlier reservation
    that tests no CPU.
    """
    db, source = core.port.db, core.port.source
    with edited_copy(db, source, changes) as (edited, copy):
        port = audited_port(edited, copy)
        model, ids = port.model_ids[core.tune], {x.name: x.id for x in port.reservations.values()}
        lost: list[Sample] = []
        for own in found:
            matches = users(edited, ids[f"{core.tune}_{own.name}"], model)
            got = {(match.name, number) for match in matches for number in match.alternatives or ()}
            lost += [each for each in own.samples if each.insn[:2] not in got]
            own.samples = [each for each in own.samples if each.insn[:2] in got]
        warning = next(new_warnings(db, source, edited, copy), None)
    if lost:
        names = some(each.insn.name for each in lost)
        yield Note(f"warning: the draft's reservations do not reach {names}", "warning")
    if warning:
        yield Note(f"warning: with this draft in {source.name}, {warning}", "warning")
    else:
        yield f"tried in a copy of {source.name}: the audit has no new warning"


def _row(core: NewCore, sample: Sample, own: DraftReservation | None) -> DraftRow:
    return DraftRow(
        text=sample.text,
        instruction=sample.insn.name,
        type=sample.insn.values["type"],
        scalar=sample.is_scalar,
        expected=list(sample.stated),
        latency=own.latency if own else None,
        reservation=f"{core.tune}_{own.name}" if own else None,
        where=sample.where,
    )


def _share(rows: Sequence[DraftRow]) -> str:
    """A note on how many forms get the reference's latency."""
    shares = []
    for kind, scalar in ("scalar", True), ("vector", False):
        if own := [row.expected == [row.latency] for row in rows if row.scalar == scalar]:
            forms = counted(len(own), f"{kind} form")
            shares.append(f"{sum(own)} of {forms} ({100 * sum(own) // len(own)}%)")
    return f"of the forms that the reference times, {' and '.join(shares)} get its latency"
