"""Finds the reservations of a GCC source that no insn gets, and the named ones that none uses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mddb.audit.analysis.dead_reservations import dead_reservations
from mddb.audit.analysis.reservation_facts import Declared, reservations
from mddb.audit.analysis.reservation_values import accepted
from mddb.audit.finding import Finding
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.diagram import TRUE
from mddb.names import some
from mddb.timing.gcc.model import solver

_NAME = re.compile(r"[^\s,|+*()]+")

# Attributes, each with the values that a reservation accepts.
_Asked = tuple[tuple[str, frozenset[str]], ...]


def findings(db: Reader, source_id: int) -> Iterator[Finding]:
    yield from _named(db, source_id)
    unreached = [each for each in reservations(db, source_id).values() if not each.reached]
    dead = dead_reservations(db, source_id) if unreached else {}
    groups: dict[tuple[_Asked, bool], list[Declared]] = defaultdict(list)
    for each in unreached:
        if each.id not in dead:
            asked = tuple(accepted(db, source_id, each.id).items())
            missing = tuple(
                pair for pair in asked if pair[1].isdisjoint(_in_use(db, source_id, pair[0]))
            )
            groups[missing[:1] or asked, bool(missing)].append(each)
    for (asked, is_missing), group in groups.items():
        yield _unreached(asked, is_missing, group)


@remembered
def _in_use(db: Reader, source_id: int, attribute: str) -> list[str]:
    return solver(db, source_id).accepted(TRUE, attribute, tied=True)


def _unreached(asked: _Asked, is_missing: bool, group: Sequence[Declared]) -> Finding:
    names = [each.name for each in group]
    values = " and ".join(f"{name} {some(sorted(own))}" for name, own in asked)
    if is_missing:
        cause = f"No insn has {values}"
    elif asked:
        cause = f"No insn with {values} is left over by the earlier reservations, if there is any"
    else:
        cause = "No insn that the earlier reservations leave over meets the condition"
    message = f"{cause}, so the scheduler never uses {some(names)}."
    models = {key for each in group for key in each.models}
    related = [each.related for each in group]
    return Finding(",".join(names), message, group[0].where, models, related, "note")


def _named(db: Reader, source_id: int) -> Iterator[Finding]:
    rows = db.rows("audit/unit_expressions", source=source_id)
    mentioned = {name for _, regexp, _ in rows for name in _NAME.findall(regexp)}
    for name, _, where in rows:
        if name is not None and name not in mentioned:
            message = f"No reservation mentions {name}, so it reserves nothing for any insn."
            yield Finding(f"reservation {name}", message, where)
