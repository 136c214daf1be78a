"""Finds the reservations of a GCC source that no insn gets, and the named ones that none uses."""

import re
from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.dead_reservations import dead_reservations
from mddb.audit.finding import Finding
from mddb.audit.reservation_facts import Declared, reservations
from mddb.audit.reservation_values import accepted
from mddb.engine.attribute_terms import solver
from mddb.engine.reader import Reader
from mddb.logic.diagram import TRUE
from mddb.logic.names import some

_NAME = re.compile(r"[^\s,|+*()]+")


def findings(db: Reader, source_id: int) -> Iterator[Finding]:
    yield from _named(db, source_id)
    unreached = [each for each in reservations(db, source_id).values() if not each.reached]
    dead = dead_reservations(db, source_id) if unreached else {}
    by_missing: dict[tuple[str, tuple[str, ...]], list[Declared]] = defaultdict(list)
    for each in unreached:
        if each.id in dead:
            continue
        if missing := _missing(db, source_id, each):
            by_missing[missing].append(each)
        else:
            yield _unmatched(db, source_id, each)
    for (attribute, values), group in by_missing.items():
        message = (
            f"No insn has {attribute} {some(values)}, so the scheduler never uses "
            f"{some(each.name for each in group)}."
        )
        models = {key for each in group for key in each.models}
        related = [each.related for each in group]
        subject = f"{attribute}={','.join(values)}"
        yield Finding(subject, message, group[0].where, models, related, "note")


def _missing(db: Reader, source_id: int, each: Declared) -> tuple[str, tuple[str, ...]] | None:
    """An attribute, with the values that the reservation accepts, if no insn has any of them."""
    port_solver = solver(db, source_id)
    for name, values in accepted(db, source_id, each.id).items():
        if values.isdisjoint(port_solver.accepted(TRUE, name, tied=True)):
            return name, tuple(sorted(values))
    return None


def _unmatched(db: Reader, source_id: int, each: Declared) -> Finding:
    asked = accepted(db, source_id, each.id).items()
    wanted = " and ".join(f"{name} {some(sorted(values))}" for name, values in asked)
    message = (
        f"No insn gets {each.name}: those with {wanted or 'its condition'} are taken by earlier "
        "reservations or do not exist, so the scheduler never uses it."
    )
    return Finding(each.name, message, each.where, each.models)


def _named(db: Reader, source_id: int) -> Iterator[Finding]:
    rows = db.rows("audit/unit_expressions", source=source_id)
    mentioned = {name for _, regexp, _ in rows for name in _NAME.findall(regexp)}
    for name, _, where in rows:
        if name is not None and name not in mentioned:
            message = f"No reservation mentions {name}, so it reserves nothing for any insn."
            yield Finding(f"reservation {name}", message, where)
