"""A reservation whose condition nothing can satisfy.

The condition asks one attribute for two different values, asks for a test and its opposite, or
asks for CPUs that exclude each other. GCC's generators accept it and never choose it, so the insns
that it was written for get a later reservation, or none. The usual cause is `and` for `ior`.

A condition that could hold, but that no insn meets, is reported by `unused-definition` instead. A
constant false condition, such as `(const_int 0)`, is taken to be deliberate and is exempt.

Faulty:

    (define_insn_reservation "memory" 3
      (and (eq_attr "type" "load") (eq_attr "type" "store")) "port")

Fine: the same with `ior`, or with `(eq_attr "type" "load,store")`.
"""

from collections.abc import Iterator

from mddb.audit.finding import Finding
from mddb.audit.gcc_port import AuditedPort
from mddb.conditions.diagram import FALSE
from mddb.conditions.logic import conjuncts
from mddb.conditions.text import rtl_text
from mddb.description.expr import Expr
from mddb.timing.gcc.solver import Solver

SEVERITY = "error"
ON_PARTIAL = ("gcc",)

_SWITCHED_OFF = ("0", "false")


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    for key, dead in port.dead.items():
        if dead.takers:
            continue
        tests = list(conjuncts(port.conditions[key]))
        if any(map(_is_constant_false, tests)):
            continue
        clash = [rtl_text(test) for test in _clash(port.solver, tests)]
        why = f"{' and '.join(clash)} {'cannot hold together' if clash[1:] else 'cannot hold'}"
        reservation = port.reservations[key]
        message = (
            f"{reservation.name} is never chosen: {why}. The insns that it was written for get"
            " another reservation, or none."
        )
        yield Finding(reservation.name, message, reservation.place, slips=[key])


def _is_constant_false(test: Expr) -> bool:
    is_constant = test.op in ("const_int", "match_test", "symbol_ref")
    return is_constant and (test.value or "").strip() in _SWITCHED_OFF


def _clash(solver: Solver, tests: list[Expr]) -> list[Expr]:
    """A minimal unsatisfiable subset of the tests."""
    kept = dict.fromkeys(tests)
    for test in list(kept):
        others = (solver.holds(other) for other in kept if other != test)
        if solver.diagrams.all_of(others) == FALSE:
            del kept[test]
    return list(kept)
