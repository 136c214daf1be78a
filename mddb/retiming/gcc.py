"""Retimes a GCC reservation: edits its numbers, or moves some insns to a new reservation."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import combinations

from mddb.audit.gcc_port import InsnReservation, audited_port
from mddb.audit.repairs import form_of
from mddb.catalog.forms import Form
from mddb.catalog.matches import users
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.description.scheduling import Forwarding
from mddb.description.timing_table import Tolerance
from mddb.names import some
from mddb.patching import Replacement, file_text
from mddb.patching.md_forms import FormText, without_values
from mddb.relations import group_by
from mddb.retiming.claims import Claim, NoEditError, Retiming, retiming, unused_name
from mddb.timing import sched_insns
from mddb.timing.model import SchedInsn, Scheduled

_HEAD = re.compile(r'\(\w+\s+"([^"]*)"\s+(\d+)')
_HOLD = re.compile(r'(?<!nothing)\*\s*(\d+)(?=[^"]*"\s*\)\Z)')
_BYPASS = re.compile(r'\(define_bypass\s+\d+\s+"([^"]*)"\s*"([^"]*)"')
_WIDTH = 79

# A kind of insn: its (attribute, value) pairs for the attributes type, memory and mode. Attributes
# that the port lacks are left out.
_Kind = tuple[tuple[str, str], ...]
# A new reservation's condition: the accepted values, by attribute.
_Tests = dict[str, list[str]]


class ReservationEditor:
    """Edits GCC reservations. Insns with equal type, memory and mode are retimed together."""

    def __init__(self, db: Reader, cpu_group: CpuGroup, tolerance: Tolerance) -> None:
        self._db, self._cpu_group, self._tolerance = db, cpu_group, tolerance
        self._port, self._model = audited_port(db, cpu_group.source), cpu_group.model
        self._type_attribute = self._port.type_attribute or "type"

    def edit_key(self, case: Scheduled) -> Hashable:
        """A key shared by the cases that one edit handles: the name of their reservation."""
        return case.class_name

    def touched(self, case: Scheduled) -> set[str]:
        """The names to look for in a new audit warning, to tell whether this edit caused it."""
        return {case.class_name or ""}

    def edit(self, claims: Sequence[Claim]) -> tuple[str, list[Replacement]]:
        """The edit for all the claims on one reservation, as a description and replacements."""
        named = claims[0].case.outcome.sched_class
        old = self._port.reservations[named.id if named else 0]
        form = form_of(self._port, old)
        if not form or not _HEAD.match(form.file.text, form.start):
            raise NoEditError(claims, f"{old.name} is not written out in a readable file")
        kinds, unlisted = self._retimings(old, form, claims)
        groups = group_by(kinds, kinds.__getitem__)
        # The old reservation keeps the insns whose figures do not change. If there are none, it is
        # retimed for the largest group. A reservation that other models share is never retimed.
        is_shared = len(old.models) > 1
        most = max(groups, key=lambda new: len(groups[new]))
        kept = Retiming() if is_shared or Retiming() in groups else most
        words = [f"give {old.name} {kept}"] if kept != Retiming() else []
        replacements, names = _number_edits(form, kept), list[str]()
        plain = (name for name, _ in next(iter(kinds)) if name in self._port.plain_tests(old.id))
        lists = {name: match for name in plain if (match := form.attribute_list(name))}
        at = form.start_of_comments
        for new in (each for each in groups if each != kept):
            for tests in _tests(groups[new], [x for x in kinds if kinds[x] != new]):
                names.append(self._new_name(old, tests, names))
                words.append(f"split {names[-1]} off {old.name}, with {new}")
                parts = _number_edits(form, new, names[-1])
                for name in sorted(lists.keys() & tests.keys()):
                    parts.append(form.file.replace(*lists[name].span(1), ",".join(tests.pop(name))))
                text = self._with_tests(form.edited(parts), tests, is_shared)
                replacements.append(form.file.replace(at, at, f"{text}\n\n"))
        taken_away = set[tuple[str, str]]().union(*kinds).difference(*groups[kept])
        for name, listed in () if is_shared else lists.items():
            if gone := sorted(value for each, value in taken_away if each == name):
                left = without_values(listed[1], gone)
                replacements.append(form.file.replace(*listed.span(1), left))
        if unlisted:
            words.append(f"this also times {some(sorted(unlisted))}, which the reference lacks")
        return "; ".join(words), [*replacements, *self._bypasses(old, names, claims)]

    def _new_name(self, old: InsnReservation, tests: _Tests, used: Sequence[str]) -> str:
        """A name for a reservation that is split off: the old name plus the values it tests."""
        values = ("_".join(x[:2]) for x in tests.values() if x[0].lower() not in old.name.lower())
        taken = {*used, *(each.name for each in self._port.reservations.values())}
        return unused_name("_".join([old.name, *values]).lower(), taken)

    def _retimings(
        self, old: InsnReservation, form: FormText, claims: Sequence[Claim]
    ) -> tuple[dict[_Kind, Retiming], set[str]]:
        """The `Retiming` for each kind of insn, and the mnemonics retimed as a side effect.

        Those mnemonics are not in the reference, but are of the same kind as a retimed insn.
        """
        model_id = self._model.id if self._model else None
        insns = sched_insns(self._db, self._cpu_group, users(self._db, old.id, model_id))
        names = [self._type_attribute, self._port.memory_attribute, "mode"]
        tested = [x for x in names if x and all(self._values(insn, [x], None) for insn in insns)]
        if self._type_attribute not in tested:
            raise NoEditError(
                claims, f"the {self._type_attribute} of {old.name}'s insns is not known"
            )
        mnemonics, claimed = defaultdict[_Kind, set[str]](set), defaultdict(list)
        for insn in insns:
            for kind in self._kinds(old, insn, tested):
                mnemonics[kind].update(_mnemonics(insn)[:1])
        for claim in claims:
            for kind in self._kinds(old, claim.case.insn, tested):
                claimed[kind].append(claim)
        holds = _HOLD.findall(form.file.text, form.start, form.end)
        hold = int(holds[0]) if len(holds) == 1 else None
        retimings, unlisted = dict.fromkeys(mnemonics, Retiming()), set[str]()
        for kind, kind_claims in claimed.items():
            retimings[kind] = retiming(kind_claims, hold, self._tolerance)
            unclaimed = mnemonics[kind].difference(*(_mnemonics(x.case.insn) for x in kind_claims))
            if retimings[kind] == Retiming() or not unclaimed:
                continue
            unlisted |= unclaimed
            if 2 * len(unclaimed) >= len(mnemonics[kind]):
                others = f"{some(sorted(unclaimed))}, which the reference lacks"
                raise NoEditError(kind_claims, f"it has the {' and '.join(tested)} of {others}")
        if all(each == Retiming() for each in retimings.values()):
            raise NoEditError(
                claims, f"no {self._type_attribute} of {old.name} is known to print it"
            )
        return retimings, unlisted

    def _values(self, insn: SchedInsn, names: Sequence[str], form: Form | None) -> list[_Kind]:
        port, model = self._port.solver, self._model
        if not insn.alternative or not all(name in port.port.attributes for name in names):
            return []
        found = port.combinations(insn.alternative.id, model.name if model else None, names, form)
        return [tuple(each.items()) for each in found]

    def _kinds(self, old: InsnReservation, insn: SchedInsn, tested: list[str]) -> Iterator[_Kind]:
        accepted = self._port.accepted(old.id)
        for kind in self._values(insn, tested, insn.match.form):
            if all(value in accepted.get(name, [value]) for name, value in kind):
                yield kind

    def _with_tests(self, form: FormText, tests: _Tests, is_shared: bool) -> str:
        """A reservation's text with ``tests`` added, and also a CPU test if ``is_shared``."""
        selector, model = self._port.solver.selector, self._model
        if is_shared and selector and model:
            tests = {selector.name: [model.name], **tests}
        for name, values in reversed(tests.items()):
            form = form.edited(form.with_test(f'(eq_attr "{name}" "{",".join(values)}")'))
        return form.file.text

    def _bypasses(
        self, old: InsnReservation, names: Sequence[str], claims: Sequence[Claim]
    ) -> Iterator[Replacement]:
        """The replacements that extend ``old``'s bypasses to the new reservations, ``names``.

        Raises `NoEditError` if a bypass would become slower than the new latency.
        """
        latencies = [x for x in claims if x.needs_edit and x.expected.field == "latency"]
        for bypass in self._port.all(Forwarding):
            below_bypass = [x for x in latencies if x.expected.high < bypass.cycles < x.cycles]
            if below_bypass and old.name in bypass.producers:
                raise NoEditError(below_bypass, f"the bypass at {bypass.place} would be slower")
            if names:
                yield from self._add_to_bypass(bypass, old, names, claims)

    def _add_to_bypass(
        self,
        bypass: Forwarding,
        old: InsnReservation,
        names: Sequence[str],
        claims: Sequence[Claim],
    ) -> Iterator[Replacement]:
        """The replacements that add ``names`` to a bypass's producer and consumer lists.

        Only a list that includes ``old`` is changed. A name is not added if a glob in the list
        already matches it.
        """
        file, line = file_text(self._db, self._port.id, bypass.place.path), bypass.place.line
        match = _BYPASS.search(file.text, file.starts[line - 1]) if file else None
        if not (file and match and match.start() < [*file.starts, match.end()][line]):
            if old.name in (*bypass.producers, *bypass.consumers):
                raise NoEditError(claims, f"the bypass at {bypass.place} is not written out")
            return
        for end, members in enumerate((bypass.producers, bypass.consumers), 1):
            globs = re.findall(r"[^\s,\\]+", match[end])
            missing = [x for x in names if not any(fnmatchcase(x, glob) for glob in globs)]
            if old.name in members:
                at = match.start(end) + len(match[end].rstrip(" \t\n\\"))
                # genattrtab overlooks a name with a blank next to it, so add no blanks.
                is_full = at - file.text.rfind("\n", 0, at) + len(",".join(names)) > _WIDTH
                comma = ",\\\n" if is_full else ","
                yield file.replace(at, at, "".join(comma + name for name in missing))
            elif len(missing) < len(names):
                raise NoEditError(claims, f"a glob at {bypass.place} would take the new name")


def _mnemonics(insn: SchedInsn) -> Sequence[str]:
    return insn.alternative.mnemonics if insn.alternative else ()


def _number_edits(form: FormText, new: Retiming, name: str | None = None) -> list[Replacement]:
    """The replacements that give a reservation new figures, and perhaps a new name."""
    head, hold = (x.search(form.file.text, form.start, form.end) for x in (_HEAD, _HOLD))
    repeat = "" if new.hold == 1 else new.hold and f"*{new.hold}"  # genautomata refuses `*1`
    changes = (head, 1, name), (head, 2, new.latency), (hold, 0, repeat)
    return [
        form.file.replace(*found.span(group), str(value))
        for found, group, value in changes
        if found and value is not None
    ]


def _tests(moving: Sequence[_Kind], staying: Sequence[_Kind]) -> Iterator[_Tests]:
    """Conditions that match the ``moving`` kinds of insn and none of the ``staying`` kinds.

    Values of ``type`` that need the same tests of ``memory`` and ``mode`` share a condition.
    """
    by_type, alike = defaultdict(list), defaultdict(list)
    for kind in moving:
        by_type[kind[0]].append(dict(kind[1:]))
    for type_pair, moved in by_type.items():
        others = [dict(kind[1:]) for kind in staying if kind[0] == type_pair]
        choices = (x for count in range(len(moved[0]) + 1) for x in combinations(moved[0], count))
        lists = ({name: {each[name] for each in moved} for name in names} for names in choices)
        apart = (x for x in lists if not any(all(y[n] in x[n] for n in x) for y in others))
        fewest = next(apart, None)
        one_by_one = ({name: {value} for name, value in each.items()} for each in moved)
        for tests in one_by_one if fewest is None else [fewest]:
            alike[tuple((name, *sorted(x)) for name, x in tests.items())].append(type_pair)
    for key, types in alike.items():
        yield {types[0][0]: [value for _, value in types], **{name: x for name, *x in key}}
