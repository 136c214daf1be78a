"""Retimes an LLVM write: edits its numbers, or gives some instructions a new write by InstRW."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from mddb.audit.llvm_target import audited_target, signature_of
from mddb.catalog.matches import users
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.description.place import Place
from mddb.description.scheduling import Forwarding, Override, Timing, UnitUse
from mddb.description.timing_table import Tolerance
from mddb.instregex import NameMatcher
from mddb.names import is_inline, some
from mddb.patching import FileText, Replacement, file_text
from mddb.relations import group_by
from mddb.retiming.claims import Claim, NoEditError, Retiming, retiming, unused_name
from mddb.timing.model import Scheduled
from mddb.timing.outcomes import Write, outcomes

# A regex for a whole `def`, to the end of its last line. Replace %s with the TableGen class's name.
_DEF = r"[ \t]*def\s*\w*\s*:\s*%s\s*<(?P<arguments>[^;]*?)>(?P<body>\s*;|\s*\{[^{}]*\}).*\n?"
_WRITE, _INSTRW, _ADVANCE = (
    re.compile(_DEF % name) for name in ("(?:Sched)?WriteRes", "InstRW", "(?:Sched)?ReadAdvance")
)
_INSTRW_PARTS = re.compile(r"\s*\[([^\]]*)\]\s*,\s*(\(\s*(\w+)(.*)\))\s*", re.DOTALL)
_WIDTH = 80

# A map from a new write's name to the claims of the instructions that move to that write.
_Moves = dict[str, list[Claim]]


class WriteEditor:
    """Edits LLVM writes. A write is edited in place only if all its instructions need a change."""

    def __init__(self, db: Reader, cpu_group: CpuGroup, tolerance: Tolerance) -> None:
        self._db, self._tolerance = db, tolerance
        self._target = target = audited_target(db, cpu_group.source)
        self._model = cpu_group.model
        self._model_id = key = self._model.id if self._model else None
        self._instrws = [x for x in target.all(Override) if (x.model_id, x.kind) == (key, "InstRW")]
        self._advances = [each for each in target.all(Forwarding) if each.model_id == key]
        self._made_at = Counter(x.place for x in target.all(Timing))
        self._made_at.update(x.place for x in target.all(Override))
        self._taken = {each.name for each in target.classes.values()}
        self._names: dict[tuple[int, Retiming], str] = {}

    def edit_key(self, case: Scheduled) -> Hashable:
        return (write := _slowest(case)) and write.leaves[-1].id

    def touched(self, case: Scheduled) -> set[str]:
        """The names of the instructions that use the case's slowest write."""
        key = write.leaves[-1].class_id if (write := _slowest(case)) else None
        return {each.name for each in users(self._db, key, self._model_id)} if key else set()

    def edit(self, claims: Sequence[Claim]) -> tuple[str, list[Replacement]]:
        """The edit for all the claims on one write, as a description and replacements."""
        groups = defaultdict[Retiming, list[Claim]](list)
        for group in group_by(claims, lambda claim: claim.case.insn.name).values():
            if to_fix := [each for each in group if each.needs_edit]:
                old, new = self._retiming(group, to_fix)
                groups[new] += to_fix
        words, replacements, tail = [], [], list[str]()
        advances = [each for each in self._advances if old.class_id in each.producer_ids]
        everyone = self.touched(claims[0].case)
        if everyone <= {claim.case.insn.name for group in groups.values() for claim in group}:
            kept = max(groups, key=lambda new: len(groups[new]))
            if replacements := self._in_place(old, kept):
                words.append(f"give {old.sched_class} {kept}")
                del groups[kept]
            elif advances:
                raise NoEditError(claims, f"{old.sched_class} is not written out")
        moves = defaultdict[Hashable, _Moves](lambda: defaultdict(list))
        for new, group in groups.items():
            used = {claim.case.outcome.override_id for claim in group}
            instrws = [each for each in self._instrws if each.id in used]
            name = None if advances else self._existing(old, new, instrws)
            if name is None:
                name = self._name(old, new)
                text = _write_text(name, _retimed(old, new))
                replacements += self._definition(text, name, old, advances, instrws, group)
                tail += [] if advances or instrws else [text]
            words.append(f"give {some(_names(group))} the write {name}, with {new}")
            for claim in group:
                instrw = self._instrw_of(claim)
                moves[instrw.id if instrw else tuple(self._listed(claim, name))][name].append(claim)
        for moved in moves.values():
            if instrw := self._instrw_of(next(iter(moved.values()))[0]):
                replacements += self._split(instrw, moved)
            else:
                tail += (self._instrw_text(name, group) for name, group in moved.items())
        return "; ".join(words), [*replacements, *self._appended(tail, claims)]

    def _retiming(
        self, claims: Sequence[Claim], to_fix: Sequence[Claim]
    ) -> tuple[Timing, Retiming]:
        """An instruction's slowest write, and the new figures that the write needs."""
        (insn, outcome), write = claims[0].case, _slowest(claims[0].case)
        if not (outcome.schedule and write and insn.instruction):
            raise NoEditError(to_fix, "only a machine model's writes are patched")
        signature = signature_of(insn.instruction)
        if len(outcomes(self._db, signature, self._model_id)) > 1:
            raise NoEditError(to_fix, "a variant chooses its write")
        if len(write.leaves) > 1:
            raise NoEditError(to_fix, f"{write.name} is a sequence")
        [old], leaves = write.leaves, outcome.schedule.leaves
        holds = [(x, use) for x in leaves for use in _uses(x) if use.cycles > 1]
        hold = holds[0][1].cycles if len(holds) == 1 and holds[0][0] == old else None
        new = retiming(claims, hold, self._tolerance)
        others = (x for x in outcome.schedule.writes.values() if x.class_id != write.class_id)
        if slow := [x for x in others if new.latency is not None and x.latency > new.latency]:
            raise NoEditError(to_fix, f"its other write, {slow[0].name}, is slower too")
        return old, new

    def _statement(
        self, pattern: re.Pattern[str], at: Place
    ) -> tuple[FileText, re.Match[str]] | None:
        """The file and regex match of the statement at a line.

        None if it is not found, or if a multiclass or a loop makes several records from it.
        """
        file = file_text(self._db, self._target.id, at.path)
        found = pattern.match(file.text, file.starts[at.line - 1]) if file else None
        return (file, found) if file and found and self._made_at[at] <= 1 else None

    def _in_place(self, old: Timing, new: Retiming) -> list[Replacement]:
        """The replacements that retime a write in place.

        Empty if the write has no ``def`` of its own, or if its name spells out a figure that
        changes, as ``A57Write_4cyc`` does.
        """
        statement, name = self._statement(_WRITE, old.place), old.sched_class or ""
        if not statement or _renamed(name, old, new) != name:
            return []
        file, found = statement
        body = " { }" if found["body"].strip() == ";" else found["body"]
        fields = _fields(_retimed(old, new))
        if new.hold:  # `_fields` omits ReleaseAtCycles if all are 1, so clear the old list.
            fields.setdefault("ReleaseAtCycles", "[]")
        for field, value in sorted(fields.items() - _fields(old).items()):
            line = f"let {field} = {value};"
            body, count = re.subn(rf"let\s+{field}\s*=[^;]*;", line, body)
            body = body if count else f"{body[:-1]}{line} }}"
        return [file.replace(*found.span("body"), body)]

    def _existing(self, old: Timing, new: Retiming, instrws: Sequence[Override]) -> str | None:
        """The name of an existing write that can be used instead of defining a new one, if any."""
        name, wanted = _renamed(old.sched_class or "", old, new), _retimed(old, new)
        for each in self._target.all(Timing):
            if (each.sched_class, each.model_id) != (name, self._model_id):
                continue
            is_alike = _write_text(name, each) == _write_text(name, wanted)
            if is_alike and not any(each.class_id in x.producer_ids for x in self._advances):
                later = (x.place.path == each.place.path and x.place < each.place for x in instrws)
                return None if any(later) else name
        return None

    def _name(self, old: Timing, new: Retiming) -> str:
        """An unused name for a retimed copy of a write, in the style of the old name."""
        if (old.id, new) not in self._names:
            named = "Write" if is_inline(old.sched_class or "") else old.sched_class or ""
            name = _renamed(named, old, new)
            if name == named:
                is_own = self._target.classes[old.class_id or 0].model_id
                prefix = "" if is_own else (old.model or "").removesuffix("Model")
                name = prefix + named + ("" if new.latency is None else f"_{new.latency}c")
            if new.hold and f"{new.hold}rc" not in name:
                name += f"_{new.hold}rc"
            self._names[old.id, new] = unused_name(name, self._taken)
            self._taken.add(self._names[old.id, new])
        return self._names[old.id, new]

    def _definition(
        self,
        text: str,
        name: str,
        old: Timing,
        advances: Sequence[Forwarding],
        instrws: Sequence[Override],
        claims: Sequence[Claim],
    ) -> Iterator[Replacement]:
        """The replacements that define a new write and add it to the ValidWrites of ``advances``.

        The definition goes above the first of ``advances`` and ``instrws``. If there are none, the
        caller appends it to the model's file.
        """
        for each in advances:
            file, found = self._statement(_ADVANCE, each.place) or (None, None)
            word = re.compile(rf"\b{re.escape(old.sched_class or '')}\b")
            at = word.search(file.text, *found.span("arguments")) if file and found else None
            if not (file and at) or any(each.addends):
                raise NoEditError(claims, f"a new write cannot join the advance at {each.place}")
            yield file.replace(at.end(), at.end(), f", {name}")
        if places := [each.place for each in advances] + [each.place for each in instrws]:
            first = min(places)
            file = file_text(self._db, self._target.id, first.path)
            start = file.start_of_comments(file.starts[first.line - 1], "//") if file else 0
            if not file or file.text[:start].rstrip().endswith(" in"):
                raise NoEditError(claims, f"a new write cannot stand above {first}")
            yield file.replace(start, start, f"{text}\n")

    def _instrw_of(self, claim: Claim) -> Override | None:
        having = [x for x in self._instrws if claim.case.insn.match.id in x.instruction_ids]
        if len(having) > 1:
            raise NoEditError([claim], f"the InstRWs at {some(x.place for x in having)} overlap")
        return next(iter(having), None)

    def _listed(self, claim: Claim, name: str) -> list[str]:
        """The names of an instruction's writes and reads, with ``name`` as its slowest write."""
        insn, key, write = claim.case.insn, claim.case.outcome.override_id, _slowest(claim.case)
        sched_rw = insn.instruction.sched_classes if insn.instruction else ()
        listed = self._target.overrides[key].classes if key else sched_rw
        if not write or write.name not in listed or any(map(is_inline, listed)):
            raise NoEditError([claim], "its writes and reads are not listed by name")
        return [name if each == write.name else each for each in listed]

    def _instrw_text(self, name: str, claims: Sequence[Claim]) -> str:
        head = f"def : InstRW<[{', '.join(self._listed(claims[0], name))}],"
        named = _instrs(_names(claims), len("def : InstRW<"))
        line = f"{head} {named}>;"
        return f"{line}\n" if len(line) <= _WIDTH else f"{head}\n{'':13}{named}>;\n"

    def _split(self, instrw: Override, moved: _Moves) -> Iterator[Replacement]:
        """The replacements that move instructions out of an InstRW, into new InstRWs.

        If all its instructions move, the InstRW itself is rewritten for the largest group.
        """
        claims = [claim for group in moved.values() for claim in group]
        file, match = self._statement(_INSTRW, instrw.place) or (None, None)
        parts = file and match and _INSTRW_PARTS.fullmatch(file.text, *match.span("arguments"))
        if not (file and match and parts) or match["body"].strip() != ";":
            raise NoEditError(claims, f"the InstRW at {instrw.place} is not written out")
        if set(instrw.instructions) <= set(_names(claims)):
            name = max(moved, key=lambda each: len(moved[each]))
            listed = self._listed(moved.pop(name)[0], name)
            yield file.replace(*parts.span(1), ", ".join(listed))
        if gone := _names(claim for group in moved.values() for claim in group):
            column = parts.start(2) - file.text.rfind("\n", 0, parts.start(2)) - 1
            yield file.replace(*parts.span(2), _without(instrw, parts, gone, column))
            added = "".join(self._instrw_text(name, group) for name, group in moved.items())
            yield file.replace(match.end(), match.end(), added)

    def _appended(
        self, statements: Sequence[str], claims: Sequence[Claim]
    ) -> Iterator[Replacement]:
        """The replacement that adds statements at the end of the model's file."""
        if statements:
            place = self._model and self._model.place
            file = file_text(self._db, self._target.id, place.path) if place else None
            if not (file and self._model):
                raise NoEditError(claims, "the model's file has changed or cannot be read")
            text = f"\nlet SchedModel = {self._model.name} in {{\n{''.join(statements)}}}\n"
            yield file.replace(len(file.text), len(file.text), text)


def _without(instrw: Override, parts: re.Match[str], gone: Sequence[str], column: int) -> str:
    """The text of an InstRW's list of instructions, without those in ``gone``.

    Names and whole regexes are deleted where possible. The rest are subtracted with ``(sub ...)``.
    """
    whole, operator, items = parts[2], parts[3], parts[4]
    dropped, left = list[str](), set(gone)
    if operator == "instrs" and "(" not in items:
        dropped = [each for each in gone if re.search(rf"\b{each}\b", items)]
        left -= set(dropped)
    elif operator == "instregex":
        matcher = NameMatcher(instrw.instructions)
        matches = {f'"{regex}"': matcher.matches(regex) for regex in instrw.regexes}
        dropped = [x for x, names in matches.items() if names and names <= left and x in items]
        kept = [names for each, names in matches.items() if each not in dropped]
        left &= set().union(*kept)
    for each in dropped:
        item = rf"(?<!\w){re.escape(each)}(?!\w)"
        whole = re.sub(rf"{item}\s*,\s*|,\s*{item}(?=\s*\)\Z)", "", whole)
    if not left:
        return whole
    inner = column + len("(sub ")
    whole = whole.replace("\n", "\n" + " " * len("(sub "))
    return f"(sub {whole},\n{'':{inner}}{_instrs(sorted(left), inner)})"


def _instrs(names: Sequence[str], column: int) -> str:
    indent = " " * (column + len("(instrs "))
    lines = textwrap.wrap(
        ", ".join(names), max(_WIDTH - len(indent) - 4, 30), break_long_words=False
    )
    return "(instrs " + f"\n{indent}".join(lines) + ")"


def _slowest(case: Scheduled) -> Write | None:
    return case.outcome.schedule.slowest if case.outcome.schedule else None


def _uses(write: Timing) -> tuple[UnitUse, ...]:
    return write.alternatives[0] if write.alternatives else ()


def _names(claims: Iterable[Claim]) -> list[str]:
    return sorted({claim.case.insn.name for claim in claims})


def _retimed(old: Timing, new: Retiming) -> Timing:
    uses = _uses(old)
    held = (x._replace(cycles=new.hold) if new.hold and x.cycles > 1 else x for x in uses)
    latency = old.latency if new.latency is None else new.latency
    return Timing(*old)._replace(latency=latency, alternatives=(tuple(held),))


def _renamed(name: str, old: Timing, new: Retiming) -> str:
    """A write's name with its figures updated: ``A57Write_4cyc`` becomes ``A57Write_5cyc``."""
    if new.latency is not None:
        name = re.sub(rf"(?<!\d){old.latency}(?=c(yc)?(_|$))", str(new.latency), name)
    return re.sub(r"\d+(?=rc)", str(new.hold), name) if new.hold else name


def _fields(write: Timing) -> dict[str, str]:
    """The fields that a `SchedWriteRes` with these figures has to set."""
    uses = _uses(write)
    fields = {"Latency": str(write.latency)}
    if write.uops != 1:
        fields["NumMicroOps"] = str(write.uops)
    if any(use.cycle for use in uses):
        fields["AcquireAtCycles"] = str([use.cycle for use in uses])
    if any(use.cycle + use.cycles != 1 for use in uses):
        fields["ReleaseAtCycles"] = str([use.cycle + use.cycles for use in uses])
    flags = {
        "BeginGroup": write.begin_group,
        "EndGroup": write.end_group,
        "RetireOOO": write.retire_ooo,
    }
    return fields | {name: "1" for name, is_set in flags.items() if is_set}


def _write_text(name: str, write: Timing) -> str:
    units = ", ".join(use.unit for use in _uses(write))
    lets = "".join(f"  let {field} = {value};\n" for field, value in _fields(write).items())
    return f"def {name} : SchedWriteRes<[{units}]> {{\n{lets}}}\n"
