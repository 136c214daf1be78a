"""Finds the reservations of a GCC source whose conditions keep them from ever being chosen."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from mddb.audit.analysis.reservation_facts import reservations
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.diagram import FALSE, Node
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver import Solver


class Dead(NamedTuple):
    """``takers`` are earlier reservations that match all its cases, with none to spare.

    An impossible reservation has none. With ``tied``, it is shadowed only because attributes
    have just the values that their defaults and the port's insns give them.
    """

    cause: Literal["impossible", "shadowed"]
    takers: tuple[int, ...] = ()
    tied: bool = False


@remembered
def dead_reservations(db: Reader, source_id: int) -> dict[int, Dead]:
    """By class id, in reading order. One that merely has no instruction is not among them."""
    dead: dict[int, Dead] = {}
    # An excerpt can cut a condition off, and then nothing is known of what it takes.
    known = [each for each in reservations(db, source_id).values() if each.has_condition]
    for suspect in known:
        if suspect.reached:
            continue
        rivals = [
            other.id
            for other in known
            if other.id < suspect.id
            and other.id not in dead
            and not other.models.isdisjoint(suspect.models)
        ]
        if verdict := _verdict(solver(db, source_id), suspect.id, rivals):
            dead[suspect.id] = verdict
    return dead


def _verdict(conditions: Solver, suspect: int, rivals: list[int]) -> Dead | None:
    if conditions.condition(suspect) == FALSE:
        return Dead("impossible")
    for tied in (False, True):
        if found := takers(conditions, conditions.condition(suspect, tied=tied), rivals, tied):
            return Dead("shadowed", found, tied)
    return None


def takers(conditions: Solver, cases: Node, rivals: Iterable[int], tied: bool) -> tuple[int, ...]:
    """Rivals that match all the cases between them, or none if some case is left."""
    diagrams = conditions.diagrams
    left = cases
    taking = {}
    for rival in rivals:
        if left == FALSE:
            break
        theirs = conditions.condition(rival, tied=tied)
        if diagrams.both(left, theirs) != FALSE:
            taking[rival] = theirs
            left = diagrams.without(left, theirs)
    if left != FALSE:
        return ()

    def cover(chosen: Iterable[int]) -> bool:
        return diagrams.implies(cases, diagrams.any_of(taking[key] for key in chosen))

    # An early one may overlap only in mixes of attributes that no insn has.
    for rival in list(taking):
        if cover(key for key in taking if key != rival):
            del taking[rival]
    return tuple(taking)
