"""A write, variant, unit or reservation is defined, and no instruction comes to it.

The compiler never uses its numbers. Often it is left over; sometimes an instruction was meant to
have it, and gets something else instead.

For GCC it finds units and named reservations that no insn reservation takes, and insn reservations
that no alternative can get. Such a reservation is a warning if it would get insns by testing the
value that its name has, or if it asks for a value that no insn of its type has while others of them
get a fallback or nothing. The others make one note for a port, since models often provide for more
cases than the insns have. Reservations that are shadowed or impossible are left to those rules. A
unit is exempt if one of the sets of units names it.

For LLVM it finds resources, and classes that no instruction, InstRW or ItinRW leads to. A variant
is a warning. The other classes of a file make one note, since files often define a whole table of
writes to pick from. A group is exempt if any of its members is used, since it is then charged too.

Faulty, if no insn of type `div` has the mode `QI`:

    (define_insn_reservation "div_byte" 9
      (and (eq_attr "type" "div") (eq_attr "mode" "QI")) "divider*9")

Fine: the same, once some `define_insn` sets both.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

from mddb.audit.finding import MOST_NOTES, Finding, FindingCase, Related, Series, grouped
from mddb.audit.gcc_port import AuditedPort
from mddb.audit.llvm_target import AuditedTarget
from mddb.audit.repairs import Retest, as_named, mistested, repairs
from mddb.audit.source import AuditedSource
from mddb.catalog.reader import remembered
from mddb.conditions.diagram import TRUE
from mddb.description.place import Place
from mddb.description.scheduling import NamedReservation, Timing
from mddb.names import counted, some

SEVERITY = "warning"

_NAME = re.compile(r"[^\s,|+*()]+")
_NOUNS = {"write": "write", "read": "read", "itinerary": "itinerary class"}

# Attributes, each with the values that a reservation accepts.
_Asked = tuple[tuple[str, frozenset[str]], ...]


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    return chain(_named_reservations(port), _reservations(port), _units(port))


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    return chain(_classes(target), _units(target))


def _units(audited: AuditedSource) -> Iterator[Finding]:
    by_file = defaultdict(list)
    for name, path, line in audited.rows("audit/unused_units"):
        by_file[path].append(FindingCase(f"unit {name}", Related(name, Place(path, line))))
    return (grouped(units, _untaken) for units in by_file.values())


def _untaken(units: Sequence[Related]) -> Finding:
    names = [unit.name for unit in units]
    message = f"Nothing takes {some(names)}, so no instruction ever has to wait there."
    return Finding(f"unit {','.join(names)}", message, units[0].where, related=units)


def _reservations(port: AuditedPort) -> Iterator[Finding]:
    """Findings for the reservations that are neither dead nor used by any insn."""
    groups: dict[tuple[_Asked, bool], list[FindingCase[Related]]] = defaultdict(list)
    for each in port.reservations.values():
        if each.reached or each.id in port.dead:
            continue
        repair = repairs(port).get(each.id)
        if edits := [repair] if isinstance(repair, Retest) else mistested(port, each):
            # No guess may contradict the name, even if the name's value would hide another.
            named = None if repair else next(as_named(port, each), None)
            if named and named.test == edits[0].test:
                found = _never_matched(port, [named])
                is_proven = any(edit.value == named.value for edit in edits)
                yield found if is_proven else found._replace(fix=None)
            else:
                yield _never_matched(port, edits)
        else:
            asked = tuple(port.accepted(each.id).items())
            missing = tuple(x for x in asked if x[1].isdisjoint(_in_use(port, x[0])))
            case = FindingCase(each.name, Related(each.name, each.place), each.models)
            groups[missing[:1] or asked, bool(missing)].append(case)
    yield from (grouped(group, partial(_unreached, *cause)) for cause, group in groups.items())


def _never_matched(port: AuditedPort, edits: Sequence[Retest]) -> Finding:
    unused, test, value, word = edits[0]
    asked = f"{test.name}={test.value}"
    if word:
        cause = f"it tests {asked}, but its name is for insns with {test.name}={value}"
    else:
        others = some(f"{edit.test.name}={edit.value}" for edit in edits)
        cause = f"it tests {asked}, but the insns of its type that are left have {others}"
    message = f"No insn gets {unused.name}: {cause}. They get a fallback, or no reservation."
    fix = None if edits[1:] else edits[0].fix(port)
    return Finding(unused.name, message, unused.place, unused.models, slips=[unused.id], fix=fix)


@remembered
def _in_use(port: AuditedPort, attribute: str) -> frozenset[str]:
    return frozenset(port.solver.accepted(TRUE, attribute, tied=True))


def _unreached(asked: _Asked, is_missing: bool, group: Sequence[Related]) -> Finding:
    names = [each.name for each in group]
    values = " and ".join(f"{name} {some(sorted(own))}" for name, own in asked)
    if is_missing:
        cause = f"No insn has {values}"
    elif asked:
        cause = f"No insn with {values} is left over by the earlier reservations, if there is any"
    else:
        cause = "No insn that the earlier reservations leave over meets the condition"
    message = f"{cause}, so the scheduler never uses {some(names)}."
    series = Series("reservations without insns", "groups", MOST_NOTES)
    return Finding(",".join(names), message, group[0].where, (), group, "note", series=series)


def _named_reservations(port: AuditedPort) -> Iterator[Finding]:
    named = port.all(NamedReservation)
    regexps = [each.regexp or "" for each in port.all(Timing)]
    regexps += (each.regexp for each in named)
    mentioned = {name for regexp in regexps for name in _NAME.findall(regexp)}
    for each in named:
        if each.name not in mentioned:
            message = f"No reservation mentions {each.name}, so it reserves nothing for any insn."
            yield Finding(f"reservation {each.name}", message, each.place)


def _classes(target: AuditedTarget) -> Iterator[Finding]:
    by_file: dict[tuple[str, str], dict[Related, int | None]] = defaultdict(dict)
    rows = target.rows("audit/unused_classes")
    for name, kind, form, path, line, model_id, is_listed in rows:
        if PurePosixPath(path).match("llvm/Target/*.td"):
            continue
        where = Place(path, line)
        if form == "variant" and not is_listed:
            message = f"No instruction comes to the variant {name}, so its cases are never tried."
            yield Finding(name, message, where, [model_id] if model_id else [])
        else:
            by_file[path, kind][Related(name, where)] = model_id
    for (path, kind), members in by_file.items():
        file, related = PurePosixPath(path).name, list(members)
        message = (
            f"No instruction comes to {counted(len(related), _NOUNS[kind])} of {file}, so the "
            f"compiler makes no use of {some((each.name for each in related), 3)}."
        )
        models = () if None in members.values() else set(filter(None, members.values()))
        yield Finding(f"{kind} in {file}", message, related[0].where, models, related, "note")
