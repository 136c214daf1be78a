"""Two definitions for the same instruction or class on one model disagree.

- tblgen refuses `InstRW`s that overlap, even if they agree. With `FullInstRWOverlapCheck = 0` it
  accepts a later `InstRW` that covers whole scheduling classes, and the first `InstRW` wins.
- If a write has two `WriteRes`, or a read has two `ReadAdvance`s, the first wins. LLVM 21 refuses
  such duplicates. A `SchedAlias` overrides a `WriteRes` or `ReadAdvance`.
- If an itinerary class has two entries, the last wins.
- tblgen refuses two `SchedAlias`es for one class, and two `ItinRW`s for one itinerary class.

LLVM silently ignores the losing definition, so editing it has no effect. A losing `InstRW` is a
warning if it loses all its instructions, or loses some to a broader `InstRW`. It is a note if it
loses only to narrower `InstRW`s, since that is how exceptions are written. More than six losing
`InstRW`s on one model are merged into one finding. A `ReadAdvance` of 0 that an alias replaces is
a note. Definitions that tblgen accepts are exempt if they resolve to the same numbers.

Faulty, since the first `InstRW` takes `DIVUrr` too:

    def : InstRW<[WriteDiv], (instregex "DIV")>;
    def : InstRW<[WriteDivUnsigned], (instrs DIVUrr)>;

Fine: the same with `(instregex "DIVS")`.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mddb.audit.finding import Finding, Related, Series, Severity, see
from mddb.audit.llvm_target import AuditedTarget, model_of
from mddb.catalog.reader import remembered
from mddb.description.place import Place
from mddb.description.scheduling import Override
from mddb.names import some

SEVERITY = "warning"


class _ClassDefinition(NamedTuple):
    """One definition of a class.

    ``id`` is the id of the `Timing`, `Forwarding` or ItinRW. For an alias, it is the target's id.
    """

    kind: str
    id: int
    where: Place


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    yield from _overlapping_instrws(target)
    plain, itin_rws = defaultdict(list), defaultdict(list)
    for class_id, model_id, *columns in target.rows("audit/repeated_definitions"):
        plain[class_id, model_id].append(_ClassDefinition(*columns))
    for each in target.all(Override):
        for class_id in each.itinerary_ids:
            definition = _ClassDefinition(each.kind, each.id, each.place)
            itin_rws[class_id, model_of(each)].append(definition)
    for (class_id, model_id), definitions in (*plain.items(), *itin_rws.items()):
        if definitions[1:]:
            yield from _repeated_definition(target, class_id, model_id, definitions)


def _repeated_definition(
    target: AuditedTarget, class_id: int, model_id: int, definitions: list[_ClassDefinition]
) -> Iterator[Finding]:
    name, model = target.classes[class_id].name, target.models[model_id].name
    subject, related = f"{name} on {model}", [Related(d.kind, d.where) for d in definitions]
    redirections = [each for each in definitions if each.kind in ("SchedAlias", "ItinRW")]
    numbers = [each for each in definitions if each.kind in ("WriteRes", "ReadAdvance")]
    twice = redirections if redirections[1:] or target.is_before(21) else numbers
    if twice[1:]:
        message = f"{name} has more than one {twice[0].kind} on {model}. tblgen refuses that."
        yield Finding(subject, message, twice[1].where, [model_id], related, "error")
        return
    winner = (redirections or definitions)[-1 if definitions[0].kind == "InstrItinData" else 0]
    kept = _figures(target, winner, model_id)
    if losers := [each for each in definitions if _figures(target, each, model_id) != kept]:
        message = (
            f"{name} is defined more than once on {model}, with different numbers. LLVM takes the"
            f" {winner.kind} at {winner.where.file_name}:{winner.where.line} and ignores this"
            f" {losers[0].kind}."
        )
        is_placeholder = (
            losers[0].kind == "ReadAdvance" and not target.figures(True, losers[0].id).cycles
        )
        severity: Severity = "note" if redirections and is_placeholder else "warning"
        yield Finding(subject, message, losers[0].where, [model_id], related, severity)


def _figures(target: AuditedTarget, definition: _ClassDefinition, model_id: int) -> Hashable:
    """A definition's figures. An alias has its target's, or None unless that has a single case."""
    if definition.kind != "SchedAlias":
        return target.figures(definition.kind == "ReadAdvance", definition.id)
    _, writes, reads = target.numbers((definition.id,), model_id)
    cases = [figures for part in (*writes, *reads) for *_, figures in part]
    return cases[0] if len(cases) == 1 else None


def _overlapping_instrws(target: AuditedTarget) -> Iterator[Finding]:
    winners, instructions = target.winners, target.instructions
    findings: dict[tuple[str, str | None], Finding] = {}
    for loser in target.all(Override):
        taken = winners[model_of(loser)]
        lost = [
            key
            for key in loser.instruction_ids
            if taken[key] is not loser
            and key in instructions
            and (loser.id in _refused(target) or _disagree(target, taken[key], loser))
        ]
        if lost:
            finding = _overlap_finding(target, loser, lost, loser.id in _refused(target))
            findings.setdefault((finding.subject, finding.severity), finding)
    yield from findings.values()


@remembered
def _refused(target: AuditedTarget) -> set[int]:
    """The ids of the InstRWs that tblgen's createInstRWClass rejects for overlapping.

    tblgen processes InstRWs in order. Instructions share a scheduling class as long as they have
    the same itinerary, the same SchedRW and the same InstRWs so far. An InstRW *splits* a class if
    it matches only some of the class's instructions. tblgen checks such an InstRW for overlap even
    if FullInstRWOverlapCheck is off.
    """
    keys = target.declared.instructions
    # Maps each class to the highest id among its instructions' next InstRWs. An instruction with
    # no further InstRW counts as infinity. An InstRW with a lower id therefore splits the class.
    latest: dict[object, float] = defaultdict(float)
    for itinerary, listed, inst_rws in keys:
        for at, following in enumerate((*inst_rws, math.inf)):
            alike = itinerary, listed, inst_rws[:at]
            latest[alike] = max(latest[alike], following)
    refused = set()
    for itinerary, listed, inst_rws in keys:
        on = [model_of(target.overrides[key]) for key in inst_rws]
        for at, key in enumerate(inst_rws):
            splits = latest[itinerary, listed, inst_rws[:at]] > key
            if on[at] in on[:at] and (splits or target.models[on[at]].checks_overlap):
                refused.add(key)
    return refused


def _disagree(target: AuditedTarget, one: Override, other: Override) -> bool:
    lists = {one.class_ids, other.class_ids}
    return len(lists) > 1 and len({target.numbers(each, model_of(one)) for each in lists}) > 1


def _overlap_finding(
    target: AuditedTarget, loser: Override, lost: list[int], is_refused: bool
) -> Finding:
    model_id = model_of(loser)
    taken = target.winners[model_id]
    members = sorted((target.instructions[key] for key in lost), key=lambda i: i.name)
    takers = list({taken[each.id].id: taken[each.id] for each in members}.values())
    is_dead = all(taken[key] is not loser for key in loser.instruction_ids)
    is_exception = all(_is_narrower(taken[each.id], loser, each.name) for each in members)
    severity: Severity = "note" if is_exception and not is_dead else "warning"
    effect = "LLVM never uses this one" if is_dead else "LLVM ignores this one where they overlap"
    if is_refused:
        severity, effect = "error", "tblgen refuses that"
    ignored, used = (target.labelled(each.class_ids, model_id) for each in (loser, takers[0]))
    message = (
        f"This InstRW gives {some(each.name for each in members)} {ignored}, but the one at"
        f" {takers[0].place.file_name}:{takers[0].place.line} comes first with {used}. {effect}."
    )
    related = [Related(target.spelled(taker.class_ids), taker.place) for taker in takers]
    model = target.models[model_id].name
    return Finding(
        f"{target.spelled(loser.class_ids)} for {members[0].name} on {model}",
        message,
        loser.place,
        [model_id],
        related + see(members),
        severity,
        instructions=lost,
        series=Series(f"overlapping InstRWs on {model} ({severity}s)", "InstRWs"),
    )


def _is_narrower(one: Override, other: Override, name: str) -> bool:
    """Whether ``one`` is more specific than ``other`` for the instruction ``name``.

    True if ``one`` covers fewer instructions, or if only ``one`` has ``name`` itself as a regex.
    """
    spells = [name in (regex.strip("^$") for regex in each.regexes) for each in (one, other)]
    return spells == [True, False] or len(one.instruction_ids) < len(other.instruction_ids)
