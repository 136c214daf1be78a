"""A value that a reservation lists but never gets, because earlier ones list it too.

The reservation lives on its other values, so `shadowed-reservation` is silent. GCC gives the insns
with this value the earlier latency and units. Either one of the two lists has the wrong value, or
the later mention is a leftover; the description does not tell which, so this is a note.

A value is exempt if the reservation gets it on one CPU or in one case. So are the names of CPUs.

Faulty, where `fpload` was meant:

    (define_insn_reservation "load" 3 (eq_attr "type" "load") "port")
    (define_insn_reservation "fp_load" 4 (eq_attr "type" "load,fpmove") "port")

Fine: the same, if `load` also asks for `(eq_attr "mode" "SI")`.
"""

from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.finding import Check, Finding, see
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.names import some
from mddb.timing.gcc.first_match import InsnReservation, dead_reservations, reservations, takers
from mddb.timing.gcc.model import solver

SEVERITY = "note"


def check(db: Reader, source: Source) -> Iterator[Finding]:
    known = reservations(db, source.id)
    conditions = solver(db, source.id)
    lost: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)
    for attribute, value, loser, rivals in _listed_again(db, source.id):
        cases = conditions.diagrams.both(
            conditions.condition(loser), conditions.has_value(attribute, value)
        )
        if found := takers(conditions, cases, rivals, tied=False):
            lost[loser][f"{attribute}={value}"] = found
    for key, values in lost.items():
        earlier = sorted({taker for found in values.values() for taker in found})
        yield _finding(known[key], list(values), [known[taker] for taker in earlier])


def _listed_again(db: Reader, source_id: int) -> Iterator[tuple[str, str, int, list[int]]]:
    """Each value in a live reservation's list, with those that ask for it earlier on its CPUs."""
    known, dead = reservations(db, source_id), dead_reservations(db, source_id)
    selector = solver(db, source_id).selector
    askers = defaultdict(list)
    for attribute, value, key, listed in db.rows("audit/listed_values", source=source_id):
        askers[attribute, value].append((key, listed))
    for (attribute, value), group in askers.items():
        if selector and attribute == selector.name:
            continue
        earlier: list[InsnReservation] = []
        for key, listed in group:
            if key in dead:
                continue
            asker = known[key]
            if listed > 1:
                rivals = [each for each in earlier if not each.models.isdisjoint(asker.models)]
                if rivals:
                    yield attribute, value, key, [each.id for each in rivals]
            earlier.append(asker)


def _finding(loser: InsnReservation, values: list[str], earlier: list[InsnReservation]) -> Finding:
    message = (
        f"{loser.labelled} lists {some(values)}, but GCC gives all those insns to "
        f"{some(each.labelled for each in earlier)}, which "
        f"{'come' if earlier[1:] else 'comes'} first."
    )
    return Finding(loser.name, message, loser.where, loser.models, see(earlier))


CHECKS = [Check("gcc", check, on_partial=True)]
