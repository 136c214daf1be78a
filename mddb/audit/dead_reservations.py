"""Finds the reservations of a GCC source whose conditions keep them from ever being chosen."""

from typing import Literal, NamedTuple

from mddb.engine.attribute_terms import solver
from mddb.engine.reader import Reader, remembered
from mddb.logic.diagram import FALSE, Node
from mddb.solver import Solver


class Dead(NamedTuple):
    """``takers`` are the earlier reservations that get its cases; an impossible one has none.

    With ``tied`` it is dead only given the attribute values that the port's insns have.
    """

    cause: Literal["impossible", "shadowed"]
    takers: tuple[int, ...]
    tied: bool


@remembered
def dead_reservations(db: Reader, source_id: int) -> dict[int, Dead]:
    """By class id, in reading order. One that merely has no instruction is not among them."""
    port_solver = solver(db, source_id)
    found = _scan(port_solver, tied=True) | _scan(port_solver, tied=False)
    return dict(sorted(found.items()))


def _scan(port_solver: Solver, tied: bool) -> dict[int, Dead]:
    diagrams = port_solver.diagrams
    dead = {}
    taken = FALSE
    winners: list[tuple[int, Node]] = []
    for reservation in port_solver.port.reservations:
        if reservation.condition is None:
            continue
        condition = port_solver.condition(reservation.id, tied=tied)
        if condition == FALSE:
            if not tied:
                dead[reservation.id] = Dead("impossible", (), tied)
        elif (won := diagrams.without(condition, taken)) == FALSE:
            takers = (key for key, cases in winners if diagrams.both(cases, condition) != FALSE)
            dead[reservation.id] = Dead("shadowed", tuple(takers), tied)
        else:
            winners.append((reservation.id, won))
            taken = diagrams.either(taken, won)
    return dead
