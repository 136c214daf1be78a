"""A reservation that is never chosen, because earlier ones take all of its cases.

GCC gives an insn the first reservation whose condition holds, in reading order, and says nothing
about a reservation that is never first. The insns meant for it get the earlier reservation's
latency and units. The usual causes are a copied condition that was not edited, a general
reservation above a specific one, and a fallback file that is included before a CPU's own file.

The finding says how the conditions differ. It offers a fix if a single edit lets this reservation
match some insns without hiding another reservation. Findings with the same cause, such as an
uncovered insn or a dead bypass, are merged into this finding.

Reservations share a finding if the same earlier reservations, or the same other file, hide them.
The finding is only a note if the earlier reservations declare the same latency and units. A
reservation that still matches first on some CPU or for some value is not reported, since fallbacks
work that way. Reservations for the type `ghost`, whose insns emit no code, are exempt.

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
    """A reservation that is never chosen, ``loser``, and the earlier ``takers`` that hide it.

    See `Dead` for ``by_actual_values``.
    """

    loser: InsnReservation
    takers: tuple[InsnReservation, ...]
    by_actual_values: bool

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
        FindingCase(loser.name, _Hidden(loser, dead.takers, dead.by_actual_values), loser.models)
        for key, loser in port.reservations.items()
        if (dead := port.dead.get(key)) and dead.takers and port.types(key) != frozenset([GHOST])
    )
    groups = group_by(hidden, lambda each: each.detail.cause).values()
    return (grouped(group, partial(_finding, port)) for group in groups)


def _finding(port: AuditedPort, group: Sequence[_Hidden]) -> Finding:
    first, losers = group[0], [hidden.loser for hidden in group]
    takers = sorted({taker for hidden in group for taker in hidden.takers})
    edits = [repairs(port).get(loser.id) for loser in losers]
    repair = edits[0]
    cause = _difference(port, first, first.loser.name if group[1:] else "It")
    hint = repair or next(as_named(port, first.loser), None)
    if isinstance(hint, Retest) and hint.word:
        whose = "the name" if hint.reservation == first.loser else hint.reservation.name
        cause += f"; {whose} says {hint.word} but it tests {_spelled(hint.test)}"
    if negates_twice(port, first.loser):
        cause += "; a second ! in a list cancels the first"
    edited = repair.reservation if repair else first.loser
    fixes = [each.fix(port) for each in merged(filter(None, edits))]
    fix = None
    # For several reservations, offer a fix only if it moves none: moves were checked one at a time.
    if len(fixes) == len(group) == 1 or (fixes and not any(isinstance(r, Move) for r in edits)):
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
        slips={each.id for each in (*losers, *(r.reservation for r in edits if r))}.union(causes),
        effect=bool(causes),
        fix=fix,
    )


def _what_hides(
    group: Sequence[_Hidden], losers: list[InsnReservation], takers: list[InsnReservation]
) -> str:
    one, one_taker = len(losers) == 1, len(takers) == 1
    paths = [taker.place.path for taker in takers if taker.place.path != losers[0].place.path]
    cases = f"all {'its' if one else 'their'} cases"
    if any(hidden.by_actual_values for hidden in group):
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
    """A clause that says how a hidden reservation's condition differs from its first taker's."""
    loser, taker = hidden.loser, hidden.takers[0]
    if port.solver.condition(loser.id) == port.solver.condition(taker.id):
        return f"{subject} has the same condition as {taker.name}"
    ours, theirs = (
        {port.solver.holds(test): test for test in conjuncts(port.conditions[each.id])}
        for each in (loser, taker)
    )
    only_ours = [test for node, test in ours.items() if node not in theirs]
    only_theirs = [test for node, test in theirs.items() if node not in ours]
    shared = {value for test in only_ours for value in listed_values(test)}
    mine, others = (
        " and ".join(_spelled(test, shared) for test in tests) for tests in (only_ours, only_theirs)
    )
    if not others:
        return f"{subject} has the condition of {taker.name}, and also tests {mine}"
    if not mine:
        return f"{subject} has the condition of {taker.name}, without the test {others}"
    return f"{subject} tests {mine} where {taker.name} tests {others}"


def _spelled(test: Expr, first: Collection[str] = ()) -> str:
    """A test's short text, such as ``memory=load``. The values in ``first`` are listed first."""
    negated = test.op == "not" and test.args[0].op == "eq_attr"
    plain = test.args[0] if negated else test
    if plain.op != "eq_attr":
        return shorten(rtl_text(test), _LONGEST_TEST, placeholder=" ...)")
    values = sorted(listed_values(plain), key=lambda value: value not in first)
    listed = ",".join([*values[:4], "..."] if values[4:] else values)
    return f"{plain.name}{'!=' if negated != is_negated(plain) else '='}{listed}"
