"""A definition disagrees with a word in its name, such as `_load`, `_DI` or `19cyc`.

The compiler uses the body and ignores the name. Such a definition was usually copied from its
neighbour and only half edited, so it applies to the wrong instructions or has the wrong numbers.

A word in a name is a claim if it gives a latency (`4cyc`, `4c`, `Lat4`), a number of micro-ops
(`2uops`), a count and a unit (`2V`), or a value of an attribute that the reservation tests. A claim
is checked only if most other claims of its kind are true; otherwise the word probably means
something else. A `type` is checked only in a reservation that no insn gets, since names use those
words loosely.

The finding is only a note if more than a fifth of the other claims of its kind are false, or if an
attribute's value comes early in the name. It is also a note if another rule reports the reservation
as dead, and the two findings are then merged.

Faulty:

    (define_insn_reservation "div_SF_load" 14
      (and (eq_attr "mode" "SF") (eq_attr "memory" "none")) "agu,divider*10")
    def Write_4cyc_1V : SchedWriteRes<[UnitV]> { let Latency = 3; }

Fine:

    (define_insn_reservation "div_SF_load" 14
      (and (eq_attr "mode" "SF") (eq_attr "memory" "load,both")) "agu,divider*10")
    def Write_4cyc_1V : SchedWriteRes<[UnitV]> { let Latency = 4; }
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import NamedTuple

from mddb.audit.finding import Finding
from mddb.audit.gcc_port import AuditedPort
from mddb.audit.llvm_target import AuditedTarget
from mddb.description.place import Place
from mddb.description.scheduling import Timing
from mddb.names import some

SEVERITY = "warning"
ON_PARTIAL = ("gcc", "llvm")

# A false claim is reported only if this share of the other claims of its kind are true.
_USUAL_SHARE = 0.6
# The share needed for a warning instead of a note.
_FIRM_SHARE = 0.8

_LATENCY = re.compile(
    r"(?:(?<![0-9])([0-9]{1,4})_?cyc(?:les?)?|(?<=_)([0-9]{1,4})[cC]|Lat([0-9]{1,4}))(?=_|$)"
)
_UOPS = re.compile(r"(?<![0-9])([0-9]{1,4})_?[uU][oO]ps?(?![a-z])")
_UNIT = re.compile(r"(?<=_)[1-9][0-9]?([A-Z][A-Za-z0-9]*)(?=_|$)")


class _NameClaim(NamedTuple):
    """A claim that one word of a name makes, such as ``4cyc``.

    ``kind``: a grouping key. If most claims of one kind are true, they form a naming convention.
    ``instead``: what the body says; None if the claim is true.
    ``firm``: false if the claim can give at most a note.
    ``reported``: false if the claim only counts towards the convention, and gives no finding.
    """

    name: str
    where: Place
    models: Collection[int]
    kind: Hashable
    word: str
    instead: str | None
    firm: bool = True
    reservation: int | None = None
    reported: bool = True


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    claims = [
        claim
        for each in port.reservations.values()
        for claim in _number_claims(each.name, each.place, each.models, each.latency, None, ())
    ]
    return _findings([*claims, *_value_claims(port)])


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    claims: list[_NameClaim] = []
    for each in target.all(Timing):
        if each.kind == "write" and each.sched_class and not each.unsupported:
            on = [each.model_id] if each.model_id else []
            numbers = each.latency, each.uops, target.units_taken[each.id]
            claims += _number_claims(each.sched_class, each.place, on, *numbers)
    return _findings(claims)


def _findings(claims: list[_NameClaim]) -> Iterator[Finding]:
    """A finding for each name with a false claim, if claims of that kind are mostly true."""
    made = Counter(claim.kind for claim in claims)
    kept = Counter(claim.kind for claim in claims if claim.instead is None)
    broken = defaultdict(list)
    for claim in claims:
        share = kept[claim.kind] / (made[claim.kind] - 1) if made[claim.kind] > 1 else _USUAL_SHARE
        if claim.instead and claim.reported and share >= _USUAL_SHARE:
            broken[claim.name].append((claim, share))
    for name, group in broken.items():
        is_firm = any(claim.firm and share >= _FIRM_SHARE for claim, share in group)
        clauses = dict.fromkeys(f"says {claim.word} but {claim.instead}" for claim, _ in group)
        yield Finding(
            name,
            f"{name} {', and '.join(clauses)}. The compiler ignores the name.",
            group[0][0].where,
            {key for claim, _ in group for key in claim.models},
            severity=None if is_firm else "note",
            slips=[claim.reservation for claim, _ in group if claim.reservation],
            effect=True,
        )


def _number_claims(
    name: str,
    where: Place,
    models: Collection[int],
    latency: int | None,
    uops: int | None,
    units: Collection[str],
) -> Iterator[_NameClaim]:
    """The claims of a name about the latency, the micro-ops and the units."""
    path = where.path
    for pattern, what, number in (_LATENCY, "latency", latency), (_UOPS, "micro-op count", uops):
        matches = list(pattern.finditer(name))
        if matches and number is not None:
            holds = number in (int(match[match.lastindex or 0]) for match in matches)
            instead = None if holds else f"its {what} is {number}"
            yield _NameClaim(name, where, models, (path, what), matches[0][0], instead)
    for match in _UNIT.finditer(name) if units else ():
        holds = any(unit.endswith(match[1]) for unit in units)
        instead = None if holds else f"it takes {some(sorted(units))}"
        yield _NameClaim(name, where, models, (path, match[1]), match[0], instead)


def _value_claims(port: AuditedPort) -> Iterator[_NameClaim]:
    """The claims that reservations' names make about the attributes that the reservations test."""
    attributes, tests = port.solver.port.attributes, port.tested
    uses = {name for names in tests.values() for name in names}
    folded = {name: {value.lower() for value in attributes[name].values} for name in uses}
    positions = {name: {v: at for at, v in enumerate(attributes[name].values)} for name in uses}
    type_attribute = port.type_attribute
    for each in port.reservations.values():
        words = each.name.replace("-", "_").split("_")[::-1]
        for name in tests.get(each.id, ()):
            # If the name has several values of one attribute, check the last: it is most specific.
            candidates = words
            if name == type_attribute:
                others = (folded[other] for other in tests[each.id] if other != name)
                candidates = [] if any(words[0].lower() in own for own in others) else words[:1]
            word = next((word for word in candidates if word.lower() in folded[name]), None)
            values = port.accepted(each.id) if word else {}
            if word and all(values.values()):
                tested = sorted(values[name], key=positions[name].__getitem__)
                instead = None if _agrees(word, values) else f"it is for {name} {some(tested)}"
                is_dead = each.id in port.dead
                yield _NameClaim(
                    *(each.name, each.place, each.models, (name, word.lower()), word, instead),
                    firm=name != type_attribute and word in words[:2] and not is_dead,
                    reservation=each.id,
                    reported=name != type_attribute or not each.reached,
                )


def _agrees(word: str, values: Mapping[str, Collection[str]]) -> bool:
    """Whether a word fits the values, as ``DF`` fits ``V2DF``, and ``load`` fits ``both``."""
    found = {value.lower() for own in values.values() for value in own}
    is_access = word.lower() in ("load", "store") and "both" in found
    return is_access or any(word.lower() in value for value in found)
