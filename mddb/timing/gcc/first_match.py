"""A port's reservations taken together: what each accepts, and which are never first to match."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.conditions.diagram import FALSE, Node
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver import Solver
from mddb.timing.gcc.solver.inputs import walk


class InsnReservation(NamedTuple):
    """``reached`` is whether some instruction can get it; ``models`` goes by its own condition."""

    id: int
    name: str
    path: str
    where: str
    latency: int | None
    regexp: str | None
    has_condition: bool
    reached: bool
    models: frozenset[int]

    @property
    def labelled(self) -> str:
        return f"{self.name} (latency {'unknown' if self.latency is None else self.latency})"


@remembered
def reservations(db: Reader, source_id: int) -> dict[int, InsnReservation]:
    """By class id, in reading order. Those that a partial source only names are left out."""
    models = defaultdict(set)
    for class_id, model_id in db.rows("first_match/models", source=source_id):
        models[class_id].add(model_id)
    return {
        key: InsnReservation._make((key, *declared, frozenset(models[key])))
        for key, *declared in db.rows("first_match/reservations", source=source_id)
    }


@remembered
def model_groups(db: Reader, source_id: int) -> dict[tuple[int, ...], list[InsnReservation]]:
    """The ids of models that have the very same reservations, and those in reading order."""
    declared = reservations(db, source_id)
    by_model = defaultdict(list)
    for reservation in declared.values():
        for model_id in reservation.models:
            by_model[model_id].append(reservation.id)
    alike = defaultdict(list)
    for model_id in sorted(by_model):
        alike[tuple(by_model[model_id])].append(model_id)
    return {tuple(ids): [declared[key] for key in keys] for keys, ids in alike.items()}


@remembered
def accepted(db: Reader, source_id: int, class_id: int) -> dict[str, frozenset[str]]:
    """For each attribute that a reservation tests, the values that can satisfy it."""
    port_solver = solver(db, source_id)
    condition = port_solver.condition(class_id)
    return {
        name: frozenset(port_solver.accepted(condition, name))
        for name in tested(db, source_id).get(class_id, ())
    }


@remembered
def tested(db: Reader, source_id: int) -> dict[int, list[str]]:
    """The attributes of the insn that each reservation tests, numeric ones aside."""
    port_solver = solver(db, source_id)
    of_insn = {
        name
        for name, attribute in port_solver.port.attributes.items()
        if attribute.values and not attribute.const and attribute != port_solver.selector
    }
    return {
        each.id: sorted(
            of_insn.intersection(part.name for part in walk(each.condition) if part.op == "eq_attr")
        )
        for each in port_solver.port.reservations
        if each.condition is not None
    }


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
