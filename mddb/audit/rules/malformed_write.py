"""A write whose list of cycles does not match its list of resources.

`ReleaseAtCycles` and `AcquireAtCycles` need one entry for each of `ProcResources`, none may be
released before it is acquired, and each kind of resource needs units on the model. tblgen checks
that only for the writes that an instruction comes to, and then stops. Such a write is an error. One
that nothing uses yet is a note: it will break the build for whoever uses it first. An empty list of
cycles, which means 1 each, is fine.

Faulty:

    def WriteSlowDiv : SchedWriteRes<[Port, Divider]> { let ReleaseAtCycles = [20]; }

Fine: the same with `[1, 20]`.
"""

from collections.abc import Iterator

from mddb.audit.finding import Finding, Severity
from mddb.audit.llvm_target import AuditedTarget

SEVERITY = "error"


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    rows = target.rows("audit/malformed_writes")
    for name, model_id, model, where, is_used in rows:
        message = (
            f"{name} does not have one count of cycles for each resource, releases one before it"
            f" takes it, or names a resource that {model} lacks. tblgen "
        )
        message += "refuses it." if is_used else "will refuse it as soon as an instruction uses it."
        severity: Severity = "error" if is_used else "note"
        yield Finding(f"{name} on {model}", message, where, [model_id], severity=severity)
