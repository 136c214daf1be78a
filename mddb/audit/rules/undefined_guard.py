"""A bypass names a guard that the port does not define.

genautomata copies the name into insn-automata.cc unchecked, so GCC fails late in its build. The
usual cause is a typo, or a function that was renamed.

The guards that recog.cc defines for all ports, such as `store_data_bypass_p`, count as defined.
The rule needs the port's C to have been ingested.

Faulty, where the port defines `toy_early_address_p`:

    (define_bypass 2 "load" "store" "toy_early_adress_p")

Fine:

    (define_bypass 2 "load" "store" "toy_early_address_p")
"""

from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.finding import Finding, Related
from mddb.audit.gcc_port import AuditedPort
from mddb.catalog.c_code import hooks, undefined_guards
from mddb.description.scheduling import Forwarding
from mddb.names import counted, near

SEVERITY = "error"


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    if not (undefined := undefined_guards(port.db, port.source)):
        return
    users = defaultdict(list)
    for bypass in port.all(Forwarding):
        users[bypass.guard].append(Related("define_bypass", bypass.place))
    defined = [each.name for each in hooks(port.db, port.source, "guard")]
    for name in undefined:
        message = (
            f"{name} guards {counted(len(users[name]), 'bypass')}, but neither the port nor"
            f" recog.cc defines it, so GCC does not build{near(name, defined) or '.'}"
        )
        yield Finding(name, message, users[name][0].where, related=users[name])
