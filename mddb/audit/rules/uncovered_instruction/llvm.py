"""Finds the instructions that an LLVM model has no numbers for, and groups them by cause."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.audit.finding import Finding, Related, see
from mddb.audit.rules.uncovered_instruction.peers import ABSENT, PRESENT, Peers
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import counted, some
from mddb.timing.llvm.declarations import Instruction, instructions

# A signature and a set of features.
_Group = tuple[int, frozenset[str]]


class _Class(NamedTuple):
    name: str
    kind: str


class _Cause(NamedTuple):
    """The first write or the itinerary class, if any; ``partly`` if only some variant fails."""

    sched_class: _Class
    partly: bool


class _Gap(NamedTuple):
    """``sure`` holds the instructions whose mnemonic the model covers in another form."""

    cause: _Cause
    model_id: int
    groups: list[_Group]
    sure: list[Instruction]


_NO_CLASS = _Class("no class", "none")


def check(db: Reader, source: Source) -> Iterator[Finding]:
    search = _Search(db, source.id)
    # Models share a finding only if it is true of each of them.
    by_cause: dict[tuple[_Cause, bool, frozenset[_Group]], list[_Gap]] = defaultdict(list)
    for gap in search.gaps():
        by_cause[gap.cause, bool(gap.sure), frozenset(gap.groups)].append(gap)
    doubtful: dict[object, list[_Gap]] = defaultdict(list)
    for (cause, is_sure, _), gaps in by_cause.items():
        if is_sure:
            yield search.finding(gaps)
        else:
            doubtful[cause.sched_class.kind, cause.partly, *(g.model_id for g in gaps)] += gaps
    for gaps in doubtful.values():
        yield search.finding(gaps)._replace(severity="note")


class _Search:
    def __init__(self, db: Reader, source_id: int) -> None:
        self._models = models(db, source_id)
        self._instructions: dict[_Group, list[Instruction]] = defaultdict(list)
        self._forms: dict[tuple[str | None, frozenset[str]], set[int]] = defaultdict(set)
        for each in instructions(db, source_id).values():
            if each.scheduled and not each.has("Pseudo"):
                self._instructions[each.signature, each.features].append(each)
                self._forms[each.mnemonic, each.features].add(each.signature)
        self._lacks: dict[int, set[str]] = defaultdict(set)
        for model_id, feature in db.rows("audit/unsupported_features", source=source_id):
            self._lacks[model_id].add(feature)
        self._causes: dict[int, dict[int, _Cause]] = defaultdict(dict)
        rows = db.rows("audit/gap_classes", source=source_id)
        for signature, model_id, name, kind, partly in rows:
            sched_class = _Class(name, kind) if name else _NO_CLASS
            self._causes[model_id][signature] = _Cause(sched_class, partly)
        rows = db.rows("audit/unsupported_writes", source=source_id)
        self._marks = {(name, model_id): where for name, model_id, where in rows}
        self._replaced = set(db.rows("audit/replaced_writes", source=source_id))

    def gaps(self) -> Iterator[_Gap]:
        for model_id in sorted(self._causes):
            yield from self._gaps_on(model_id)

    def finding(self, gaps: Sequence[_Gap]) -> Finding:
        sure = {each for gap in gaps for each in gap.sure}
        groups = {group for gap in gaps for group in gap.groups}
        others = {each for group in groups for each in self._instructions[group]} - sure
        members = see(*(sorted(part, key=lambda each: each.name) for part in (sure, others)))
        ends = [(gap.cause.sched_class.name, gap.model_id) for gap in gaps]
        marks = [Related(end[0], self._marks[end]) for end in ends if end in self._marks]
        related = list(dict.fromkeys([*marks, *members]))
        classes = sorted({name for name, _ in ends})
        on = {model_id: self._models[model_id].name for _, model_id in ends}
        cause = gaps[0].cause
        subject = f"{','.join(classes)}{' in part' * cause.partly} on {','.join(on.values())}"
        reason = _reason(cause, some(classes, 3), is_marked=len(marks) == len(ends))
        message = (
            f"On {some(on.values())}, {reason}, so the compiler has only "
            f"a default latency and no resources for {counted(len(members), 'instruction')}: "
            f"{some((each.name for each in members), 3)}."
        )
        return Finding(subject, message, related[0].where, list(on), related)

    def _gaps_on(self, model_id: int) -> Iterator[_Gap]:
        causes, lacks = self._causes[model_id], self._lacks[model_id]
        counts = {g: len(v) for g, v in self._instructions.items() if lacks.isdisjoint(g[1])}
        peers = Peers(counts, {model_id: causes})
        found: dict[_Cause, list[_Group]] = defaultdict(list)
        for group in counts:
            if cause := causes.get(group[0]):
                needed = PRESENT if self._is_deliberate(cause, model_id) else ABSENT
                if peers.covered(group[1], model_id) >= needed:
                    found[cause].append(group)
        for cause, groups in found.items():
            if cause.partly or self._is_deliberate(cause, model_id):
                likely = []
            elif cause.sched_class.kind == "write":
                likely = groups
            else:
                likely = [g for g in groups if peers.covered(g[1], model_id) >= PRESENT]
            yield _Gap(cause, model_id, groups, list(self._with_covered_form(likely, model_id)))

    def _is_deliberate(self, cause: _Cause, model_id: int) -> bool:
        """Some models mark a write Unsupported only because InstRWs are meant to replace it."""
        is_write = cause.sched_class.kind == "write"
        return is_write and (cause.sched_class.name, model_id) not in self._replaced

    def _with_covered_form(self, groups: list[_Group], model_id: int) -> Iterator[Instruction]:
        bare = self._causes[model_id].keys()
        for group in groups:
            for each in self._instructions[group]:
                if each.mnemonic and not self._forms[each.mnemonic, group[1]] <= bare:
                    yield each


def _reason(cause: _Cause, classes: str, is_marked: bool) -> str:
    if cause.partly:
        return "a variant has no numbers in some case"
    if cause.sched_class.kind == "itinerary":
        return f"the itineraries have no entry for {classes}"
    if cause.sched_class.kind == "write":
        culprit = classes if is_marked else f"{classes}, or a class listed after it,"
        return f"no InstRW applies and {culprit} is marked Unsupported"
    return "no write, itinerary entry or InstRW applies"
