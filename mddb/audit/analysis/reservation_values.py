"""The attribute values that a GCC source's reservations accept, and the models that share them."""

from collections import defaultdict

from mddb.audit.analysis.reservation_facts import Declared, reservations
from mddb.catalog.reader import Reader, remembered
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver.reads import walk


@remembered
def families(db: Reader, source_id: int) -> dict[tuple[int, ...], list[Declared]]:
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
