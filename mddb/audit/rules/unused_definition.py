"""A write, variant, unit or reservation is defined, but no instruction uses it.

The compiler never uses the definition's numbers. Often the definition is a leftover. Sometimes an
instruction was meant to use it, and gets something else instead.

For GCC the rule finds units and `define_reservation`s that no insn reservation uses. A unit is
exempt if a set such as `exclusion_set` names it. The rule also finds insn reservations that no
alternative can get, unless they are shadowed or impossible; other rules report those. An unused
insn reservation is a warning in two cases:

- It would match some insns if it tested the attribute value that its name mentions.
- It tests for an attribute value that no insn of its type has, and some insns of that type get a
  fallback or no reservation.

Other unused insn reservations are notes, since models often cover more cases than the insns have.

For LLVM the rule finds unused resources, and classes that no instruction, InstRW or ItinRW refers
to, even indirectly. An unused variant is a warning. A file's other unused classes are only a note,
since files often define a whole table of writes to pick from. A resource group is exempt if any of
its members is used, since LLVM then charges the group too.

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

# Pairs of an attribute and the values that a reservation accepts for it.
_AcceptedValues = tuple[tuple[str, frozenset[str]], ...]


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
    """Findings for the reservations that no insn gets, other than shadowed or impossible ones."""
    groups: dict[tuple[_AcceptedValues, bool], list[FindingCase[Related]]] = defaultdict(list)
    for each in port.reservations.values():
        if each.reached or each.id in port.dead:
            continue
        repair = repairs(port).get(each.id)
        if edits := [repair] if isinstance(repair, Retest) else mistested(port, each):
            # If the reservation's name mentions a value of the tested attribute, report that value.
            # Offer it as a fix only if it is also one of the candidates in `edits`.
            named = None if repair else next(as_named(port, each), None)
            if named and named.test == edits[0].test:
                finding = _never_matched(port, [named])
                is_proven = any(edit.value == named.value for edit in edits)
                yield finding if is_proven else finding._replace(fix=None)
            else:
                yield _never_matched(port, edits)
        else:
            accepted = tuple(port.accepted(each.id).items())
            missing = tuple(x for x in accepted if x[1].isdisjoint(_in_use(port, x[0])))
            case = FindingCase(each.name, Related(each.name, each.place), each.models)
            groups[missing[:1] or accepted, bool(missing)].append(case)
    yield from (grouped(group, partial(_unreached, *cause)) for cause, group in groups.items())


def _never_matched(port: AuditedPort, edits: Sequence[Retest]) -> Finding:
    unused, test, value, word = edits[0]
    tested = f"{test.name}={test.value}"
    if word:
        cause = f"it tests {tested}, but its name is for insns with {test.name}={value}"
    else:
        others = some(f"{edit.test.name}={edit.value}" for edit in edits)
        cause = f"it tests {tested}, but the insns of its type that are left have {others}"
    message = f"No insn gets {unused.name}: {cause}. They get a fallback, or no reservation."
    fix = None if edits[1:] else edits[0].fix(port)
    return Finding(unused.name, message, unused.place, unused.models, slips=[unused.id], fix=fix)


@remembered
def _in_use(port: AuditedPort, attribute: str) -> frozenset[str]:
    """The values that an attribute can take, either by default or because an insn sets it."""
    return frozenset(port.solver.accepted(TRUE, attribute, tied=True))


def _unreached(accepted: _AcceptedValues, is_missing: bool, group: Sequence[Related]) -> Finding:
    names = [each.name for each in group]
    values = " and ".join(f"{name} {some(sorted(listed))}" for name, listed in accepted)
    if is_missing:
        cause = f"No insn has {values}"
    elif accepted:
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
            message = f"No instruction uses the variant {name}, so its cases are never tried."
            yield Finding(name, message, where, [model_id] if model_id else [])
        else:
            by_file[path, kind][Related(name, where)] = model_id
    for (path, kind), members in by_file.items():
        file, related = PurePosixPath(path).name, list(members)
        message = (
            f"No instruction uses {counted(len(related), _NOUNS[kind])} of {file}, so the "
            f"compiler makes no use of {some((each.name for each in related), 3)}."
        )
        models = () if None in members.values() else set(filter(None, members.values()))
        yield Finding(f"{kind} in {file}", message, related[0].where, models, related, "note")
