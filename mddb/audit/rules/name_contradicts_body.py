"""A name promises what its definition lacks: `_load`, `_DI`, `19cyc`.

The compiler goes by the body. Such a definition was usually copied from its neighbour and only half
edited, so that either the wrong instructions get it, or they get the wrong numbers.

A word of a name is a claim if it is a latency (`4cyc`, `4c`, `Lat4`), a number of micro-ops
(`2uops`), a count and a unit (`2V`), or a value of an attribute that the reservation tests. A
claim is checked only where names usually keep to claims of its kind, since elsewhere the word means
something else. It is only a note if more than one name in five departs from that, if the word
comes early in the name, or if another rule reports the reservation as dead; the two findings are
then joined. A `type` is not checked in a reservation that works, since names use those words
loosely.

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

# The share of the other claims of a kind that must hold, for a note and for a warning.
_USUAL_SHARE = 0.6
_FIRM_SHARE = 0.8

_LATENCY = re.compile(
    r"(?:(?<![0-9])([0-9]{1,4})_?cyc(?:les?)?|(?<=_)([0-9]{1,4})[cC]|Lat([0-9]{1,4}))(?=_|$)"
)
_UOPS = re.compile(r"(?<![0-9])([0-9]{1,4})_?[uU][oO]ps?(?![a-z])")
_UNIT = re.compile(r"(?<=_)[1-9][0-9]?([A-Z][A-Za-z0-9]*)(?=_|$)")


class _NameClaim(NamedTuple):
    """What a word of a name says. ``instead`` is what the body says, or None if they agree.

    Claims of one ``kind`` show whether names usually keep to it. A claim that is not ``firm`` makes
    only a note, and one that is not ``reported`` serves only as such evidence.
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
    """A finding for each name with a false claim, of a kind that names usually keep to."""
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
            f"{name} {', and '.join(clauses)}. The compiler goes by the body.",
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
    """The claims of reservations' names about the values of attributes that they test."""
    attributes, tests = port.solver.port.attributes, port.tested
    uses = {name for names in tests.values() for name in names}
    folded = {name: {value.lower() for value in attributes[name].values} for name in uses}
    positions = {name: {v: at for at, v in enumerate(attributes[name].values)} for name in uses}
    leading = port.leading
    for each in port.reservations.values():
        words = each.name.replace("-", "_").split("_")[::-1]
        for name in tests.get(each.id, ()):
            # Of several values of one attribute, the last is the most specific.
            candidates = words
            if name == leading:
                others = (folded[other] for other in tests[each.id] if other != name)
                candidates = [] if any(words[0].lower() in own for own in others) else words[:1]
            word = next((word for word in candidates if word.lower() in folded[name]), None)
            values = port.accepted(each.id) if word else {}
            if word and all(values.values()):
                own = sorted(values[name], key=positions[name].__getitem__)
                instead = None if _agrees(word, values) else f"it is for {name} {some(own)}"
                is_dead = each.id in port.dead
                yield _NameClaim(
                    *(each.name, each.place, each.models, (name, word.lower()), word, instead),
                    firm=name != leading and word in words[:2] and not is_dead,
                    reservation=each.id,
                    reported=name != leading or not each.reached,
                )


def _agrees(word: str, values: Mapping[str, Collection[str]]) -> bool:
    """Whether a word fits the values, as ``DF`` fits ``V2DF``, and ``load`` fits ``both``."""
    found = {value.lower() for own in values.values() for value in own}
    is_access = word.lower() in ("load", "store") and "both" in found
    return is_access or any(word.lower() in value for value in found)
