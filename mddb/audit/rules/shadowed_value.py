"""A value that a reservation lists but never gets, because earlier ones list it too.

The reservation lives on its other values, so `shadowed-reservation` is silent. GCC gives the insns
with this value the earlier latency and units. Either one of the two lists has the wrong value, or
the later mention is a leftover. It is only a note if both declare the same latency and units.

A value is exempt if the reservation gets it on one CPU or in one case. So are the names of CPUs,
and the type `ghost`, whose insns emit no code.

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
        asked = port.solver.has_value(attribute, value)
        cases = port.solver.diagrams.both(port.solver.condition(key), asked)
        if found := port.takers(cases, earlier, tied=False):
            lost[key][f"{attribute}={value}"] = found
    for key, values in lost.items():
        loser, takers = port.reservations[key], sorted({x for own in values.values() for x in own})
        message = (
            f"{loser.labelled} lists {some(values)}, but GCC gives all those insns to "
            f"{some(each.labelled for each in takers)}, which "
            f"{'come' if takers[1:] else 'comes'} first."
        )
        severity: Severity = "note" if all(map(loser.is_timed_as, takers)) else "warning"
        finding = Finding(loser.name, message, loser.place, loser.models, see(takers), severity)
        # If all the takers lack their test of the CPU, that is the mistake.
        causes = [x.id for x in takers] if all(x.id in untested(port) for x in takers) else []
        yield finding._replace(slips=[*causes, key], effect=bool(causes))


def _listed_again(port: AuditedPort) -> Iterator[tuple[str, str, int, list[int]]]:
    """Each value that a live reservation lists, with the earlier reservations that list it too."""
    askers: dict[tuple[str, str], set[int]] = defaultdict(set)
    for attribute, value, key, listed in port.rows("audit/listed_values"):
        if key in port.dead or value == GHOST or attribute not in port.tested[key]:
            continue
        if listed > 1 and askers[attribute, value]:
            types = [value] if attribute == port.leading else port.types(key)
            rivals = port.rivals(port.reservations[key].models, types)
            if earlier := [other for other in rivals if other in askers[attribute, value]]:
                yield attribute, value, key, earlier
        askers[attribute, value].add(key)
