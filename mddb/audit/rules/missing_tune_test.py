"""One CPU's reservation lacks the test of `tune` or `cpu`, and so serves every CPU.

GCC then gives its latency and units to the insns of all the CPUs whose own reservations come later.
The reservations and values that it hides are joined to the finding, and the fix adds the test.

A reservation is one CPU's if most of those in its file whose names begin alike test for that CPU,
or if it is the only one whose name begins with a value of the attribute. Fallbacks are exempt,
since they are named otherwise, or come as a family. So is a reservation that tests no `type`.

Faulty:

    (define_insn_reservation "small_mul" 3 (eq_attr "type" "mul") "small_alu")

Fine:

    (define_insn_reservation "small_mul" 3
      (and (eq_attr "tune" "small") (eq_attr "type" "mul")) "small_alu")
"""

from collections.abc import Iterator

from mddb.audit.finding import Finding, see
from mddb.audit.gcc_port import AuditedPort
from mddb.audit.repairs import untested

SEVERITY = "warning"


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    for key, edit in untested(port).items():
        each, test = edit.reservation, f"{edit.test.name}={edit.test.value}"
        sign = f"{edit.like.name} tests {test}" if edit.like else f"its name says {test}"
        message = (
            f"{each.labelled} does not test {edit.test.name}, although {sign}. GCC gives it to"
            " the insns of every CPU that has no earlier reservation for them."
        )
        like, fix = see([edit.like] if edit.like else ()), edit.fix(port)
        yield Finding(each.name, message, each.place, each.models, like, slips=[key], fix=fix)
