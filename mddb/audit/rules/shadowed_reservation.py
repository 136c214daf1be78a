"""A reservation that is never chosen, because earlier ones take all of its cases.

GCC gives an insn the first reservation whose condition holds, in reading order, and says nothing
about one that always comes too late. Its insns get the latency and the units of the earlier
reservation. The usual causes are a copied condition that was not edited, a general reservation
above a special one, and a fallback file that is included before a CPU's own.

The finding says how the conditions differ. Where one edit gives the reservation insns again, and
leaves every other reservation some, it offers that edit. What follows from the same slip, such as a
gap or a dead bypass, is joined to it.

Reservations hidden by the same earlier ones, or by the same other file, are one finding. It is
only a note if the earlier ones declare the same latency and units, since nothing is lost. A
reservation that still wins on one CPU or for one value is not reported: fallbacks rely on that.
Nor is one for the type `ghost`, whose insns emit no code.

Faulty, since `div` also takes the divisions that load:

    (define_insn_reservation "div" 12 (eq_attr "type" "div") "alu")
    (define_insn_reservation "div_load" 15
      (and (eq_attr "type" "div") (eq_attr "memory" "load")) "port,alu")

Fine: the same two, with `div_load` first.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from textwrap import shorten
from typing import NamedTuple

from mddb.audit.finding import Finding, FindingCase, Fix, grouped, see
from mddb.audit.gcc_port import GHOST, AuditedPort, InsnReservation
from mddb.audit.repairs import Move, Retest, as_named, merged, negates_twice, repairs, untested
from mddb.conditions.logic import conjuncts
from mddb.conditions.text import rtl_text
from mddb.description.expr import Expr, is_negated, listed_values
from mddb.names import some
from mddb.relations import group_by

SEVERITY = "warning"
ON_PARTIAL = ("gcc",)

_LONGEST_TEST = 60


class _Hidden(NamedTuple):
    """A reservation that is never chosen, and the earlier ones that take its cases."""

    loser: InsnReservation
    takers: tuple[InsnReservation, ...]
    tied: bool

    @property
    def cause(self) -> str:
        paths = sorted({taker.place.path for taker in self.takers} - {self.loser.place.path})
        if not paths:
            return f"hidden by {', '.join(taker.name for taker in self.takers)}"
        loser, *takers = (PurePosixPath(path).name for path in (self.loser.place.path, *paths))
        return f"{loser} hidden by {', '.join(takers)}"

    @property
    def harmless(self) -> bool:
        return all(taker.is_timed_as(self.loser) for taker in self.takers)


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    hidden = (
        FindingCase(loser.name, _Hidden(loser, dead.takers, dead.tied), loser.models)
        for key, loser in port.reservations.items()
        if (dead := port.dead.get(key)) and dead.takers and port.types(key) != frozenset([GHOST])
    )
    groups = group_by(hidden, lambda each: each.detail.cause).values()
    return (grouped(group, partial(_finding, port)) for group in groups)


def _finding(port: AuditedPort, group: Sequence[_Hidden]) -> Finding:
    first, losers = group[0], [hidden.loser for hidden in group]
    takers = sorted({taker for hidden in group for taker in hidden.takers})
    found = [repairs(port).get(loser.id) for loser in losers]
    repair = found[0]
    cause = _difference(port, first, first.loser.name if group[1:] else "It")
    hint = repair or next(as_named(port, first.loser), None)
    if isinstance(hint, Retest) and hint.word:
        whose = "the name" if hint.reservation == first.loser else hint.reservation.name
        cause += f"; {whose} says {hint.word} but it tests {_spelled(hint.test)}"
    if negates_twice(port, first.loser):
        cause += "; a second ! in a list cancels the first"
    edited = repair.reservation if repair else first.loser
    fixes = [each.fix(port) for each in merged(filter(None, found))]
    fix = None
    # Offer no fix for several moves: each was checked alone, and they might hide each other.
    if len(fixes) == len(group) == 1 or (fixes and not any(isinstance(r, Move) for r in found)):
        replacements = [part for each in fixes for part in each.replacements]
        fix = Fix("; ".join(dict.fromkeys(f.text for f in fixes)), [*dict.fromkeys(replacements)])
    is_harmless = all(hidden.harmless for hidden in group)
    causes = [each.id for each in takers if each.id in untested(port)]
    return Finding(
        first.cause if group[1:] else first.loser.name,
        f"{_what_hides(group, losers, takers)} {cause}. {_consequence(group)}",
        edited.place,
        related=see(losers if group[1:] or edited != first.loser else (), takers),
        severity="note" if is_harmless and not isinstance(repair, Retest) else None,
        slips={each.id for each in (*losers, *(r.reservation for r in found if r))}.union(causes),
        effect=bool(causes),
        fix=fix,
    )


def _what_hides(
    group: Sequence[_Hidden], losers: list[InsnReservation], takers: list[InsnReservation]
) -> str:
    one, one_taker = len(losers) == 1, len(takers) == 1
    paths = [taker.place.path for taker in takers if taker.place.path != losers[0].place.path]
    cases = f"all {'its' if one else 'their'} cases"
    if any(hidden.tied for hidden in group):
        cases += " that the port's attributes allow"
    return (
        f"{some(each.labelled for each in losers)} {'is' if one else 'are'} never chosen: "
        f"{some(each.labelled for each in takers)} {'comes' if one_taker else 'come'} first"
        f"{f', in {some(paths)},' if paths else ''} and {'takes' if one_taker else 'take'} {cases}."
    )


def _consequence(group: Sequence[_Hidden]) -> str:
    if all(hidden.harmless for hidden in group):
        return "Latency and units are the same."
    if all(taker.latency == hidden.loser.latency for hidden in group for taker in hidden.takers):
        return "GCC reserves the earlier units for those insns instead."
    return "GCC schedules those insns with the earlier latency and units instead."


def _difference(port: AuditedPort, hidden: _Hidden, subject: str) -> str:
    """How a hidden reservation's condition differs from that of the first that hides it."""
    loser, taker = hidden.loser, hidden.takers[0]
    if port.solver.condition(loser.id) == port.solver.condition(taker.id):
        return f"{subject} has the same condition as {taker.name}"
    own, theirs = (
        {port.solver.holds(test): test for test in conjuncts(port.conditions[each.id])}
        for each in (loser, taker)
    )
    only_own = [test for node, test in own.items() if node not in theirs]
    only_theirs = [test for node, test in theirs.items() if node not in own]
    shared = {value for test in only_own for value in listed_values(test)}
    mine, others = (
        " and ".join(_spelled(test, shared) for test in tests) for tests in (only_own, only_theirs)
    )
    if not others:
        return f"{subject} has the condition of {taker.name}, and also tests {mine}"
    if not mine:
        return f"{subject} has the condition of {taker.name}, but for {others}"
    return f"{subject} tests {mine} where {taker.name} tests {others}"


def _spelled(test: Expr, first: Collection[str] = ()) -> str:
    """A test in short, as ``memory=load``, with the values in ``first`` ahead of the others."""
    negated = test.op == "not" and test.args[0].op == "eq_attr"
    plain = test.args[0] if negated else test
    if plain.op != "eq_attr":
        return shorten(rtl_text(test), _LONGEST_TEST, placeholder=" ...)")
    values = sorted(listed_values(plain), key=lambda value: value not in first)
    listed = ",".join([*values[:4], "..."] if values[4:] else values)
    return f"{plain.name}{'!=' if negated != is_negated(plain) else '='}{listed}"
