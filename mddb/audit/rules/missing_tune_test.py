"""A reservation meant for one CPU does not test `tune` or `cpu`, and so applies to every CPU.

GCC then uses its latency and units on every CPU whose own reservations come later. Findings about
the reservations and values that it shadows are merged into this finding. The fix adds the test.

The rule compares the reservations in one file whose names share a prefix. A reservation is taken
to be meant for a CPU if at least two thirds of that family test for the CPU, or if it is alone in
its family and the prefix is the CPU's name. Fallbacks are not reported, since they have other
names or form a family with no test. A reservation that does not test `type` is exempt.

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
