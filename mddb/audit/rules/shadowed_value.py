"""A reservation lists a value but is never chosen for it, because earlier reservations list it too.

The reservation is still chosen for its other values, so `shadowed-reservation` does not report it.
GCC gives insns with this value the earlier latency and units. Either one of the two lists has the
wrong value, or the later mention is a leftover. The finding is only a note if both reservations
declare the same latency and units.

A value is exempt if the reservation is chosen for it on some CPU or in some case. CPU names are
exempt too, and so is the type `ghost`, whose insns emit no code.

Faulty, where `fpload` was meant:

    (define_insn_reservation "load" 3 (eq_attr "type" "load") "port")
    (define_insn_reservation "fp_load" 4 (eq_attr "type" "load,fpmove") "port")

Fine: the same, if `load` also asks for `(eq_attr "mode" "SI")`.
"""

from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.finding import Finding, Severity, see
from mddb.audit.gcc_port import GHOST, AuditedPort, InsnReservation
from mddb.audit.repairs import untested
from mddb.names import some

SEVERITY = "warning"
ON_PARTIAL = ("gcc",)


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    lost: dict[int, dict[str, tuple[InsnReservation, ...]]] = defaultdict(dict)
    for attribute, value, key, earlier in _listed_again(port):
        has_value = port.solver.has_value(attribute, value)
        cases = port.solver.diagrams.both(port.solver.condition(key), has_value)
        if hiding := port.takers(cases, earlier, tied=False):
            lost[key][f"{attribute}={value}"] = hiding
    for key, values in lost.items():
        loser, takers = (
            port.reservations[key],
            sorted({x for group in values.values() for x in group}),
        )
        message = (
            f"{loser.labelled} lists {some(values)}, but GCC gives all those insns to "
            f"{some(each.labelled for each in takers)}, which "
            f"{'come' if takers[1:] else 'comes'} first."
        )
        severity: Severity = "note" if all(map(loser.is_timed_as, takers)) else "warning"
        finding = Finding(loser.name, message, loser.place, loser.models, see(takers), severity)
        # If the earlier reservations all lack a CPU test, merge this into `missing-tune-test`.
        causes = [x.id for x in takers] if all(x.id in untested(port) for x in takers) else []
        yield finding._replace(slips=[*causes, key], effect=bool(causes))


def _listed_again(port: AuditedPort) -> Iterator[tuple[str, str, int, list[int]]]:
    """Each value in a live reservation's list that earlier reservations also list.

    Yields the attribute, the value, the reservation's id and the earlier reservations' ids.
    """
    listed_by: dict[tuple[str, str], set[int]] = defaultdict(set)
    for attribute, value, key, list_length in port.rows("audit/listed_values"):
        if key in port.dead or value == GHOST or attribute not in port.tested[key]:
            continue
        if list_length > 1 and listed_by[attribute, value]:
            types = [value] if attribute == port.type_attribute else port.types(key)
            rivals = port.rivals(port.reservations[key].models, types)
            if earlier := [other for other in rivals if other in listed_by[attribute, value]]:
                yield attribute, value, key, earlier
        listed_by[attribute, value].add(key)
