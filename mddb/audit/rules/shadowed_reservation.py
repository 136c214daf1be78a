"""A reservation that is never chosen, because earlier ones take all of its cases.

GCC gives an insn the first reservation whose condition holds, in reading order, and says nothing
about one that always comes too late. Its insns get the latency and the units of the earlier
reservation. The usual causes are a copied condition that was not edited, a general reservation
above a special one, and a fallback file that is included before a CPU's own.

Reservations hidden by the same earlier ones, or by the same other file, are one finding. It is
only a note if the earlier ones declare the same latency and units, since nothing is lost. A
reservation that still wins on one CPU or for one value is not reported: fallbacks rely on that.

Faulty, since `div` also takes the divisions that load:

    (define_insn_reservation "div" 12 (eq_attr "type" "div") "alu")
    (define_insn_reservation "div_load" 15
      (and (eq_attr "type" "div") (eq_attr "memory" "load")) "port,alu")

Fine: the same two, with `div_load` first.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from mddb.audit.finding import Check, Finding, see
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.names import some
from mddb.timing.gcc.first_match import InsnReservation, dead_reservations, reservations

SEVERITY = "warning"


class _Hidden(NamedTuple):
    loser: InsnReservation
    takers: tuple[InsnReservation, ...]
    tied: bool

    @property
    def cause(self) -> str:
        paths = sorted({taker.path for taker in self.takers} - {self.loser.path})
        if not paths:
            return f"hidden by {', '.join(taker.name for taker in self.takers)}"
        loser, *takers = (PurePosixPath(path).name for path in (self.loser.path, *paths))
        return f"{loser} hidden by {', '.join(takers)}"

    @property
    def harmless(self) -> bool:
        return all(_timing(taker) == _timing(self.loser) for taker in self.takers)


def check(db: Reader, source: Source) -> Iterator[Finding]:
    known = reservations(db, source.id)
    groups = defaultdict(list)
    for key, dead in dead_reservations(db, source.id).items():
        if dead.cause == "shadowed":
            hidden = _Hidden(known[key], tuple(known[taker] for taker in dead.takers), dead.tied)
            groups[hidden.cause].append(hidden)
    for cause, group in groups.items():
        losers = [hidden.loser for hidden in group]
        takers = sorted({taker for hidden in group for taker in hidden.takers})
        alone = len(group) == 1
        yield Finding(
            losers[0].name if alone else cause,
            _message(group, losers, takers),
            losers[0].where,
            frozenset().union(*(loser.models for loser in losers)),
            see(takers if alone else losers + takers),
            "note" if all(hidden.harmless for hidden in group) else None,
        )


def _message(
    group: list[_Hidden], losers: list[InsnReservation], takers: list[InsnReservation]
) -> str:
    one, one_taker = len(losers) == 1, len(takers) == 1
    paths = [taker.path for taker in takers if taker.path != losers[0].path]
    whose = "its" if one else "their"
    if any(hidden.tied for hidden in group):
        cases = f"all {whose} cases that the port's attributes allow"
    else:
        cases = f"all {whose} cases"
    text = (
        f"{some(each.labelled for each in losers)} {'is' if one else 'are'} never chosen: "
        f"{some(each.labelled for each in takers)} {'comes' if one_taker else 'come'} first"
        f"{f', in {some(paths)},' if paths else ''} and {'takes' if one_taker else 'take'} {cases}."
    )
    if all(hidden.harmless for hidden in group):
        return f"{text} Latency and units are the same, so the schedule does not suffer."
    if all(taker.latency == hidden.loser.latency for hidden in group for taker in hidden.takers):
        return f"{text} GCC reserves the earlier units for those insns instead."
    return f"{text} GCC schedules those insns with the earlier latency and units instead."


def _timing(reservation: InsnReservation) -> tuple[int | None, str]:
    return reservation.latency, "".join((reservation.regexp or "").split())


CHECKS = [Check("gcc", check, on_partial=True)]
