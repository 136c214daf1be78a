"""A write whose list of cycles does not match its list of resources.

`ReleaseAtCycles` and `AcquireAtCycles` need one entry for each of the `ProcResources`. No resource
may be released before it is acquired, and each kind of resource needs units on the model. An empty
list of cycles is fine, and means one cycle for each resource.

tblgen checks only the writes that some instruction uses. A malformed write that is used is an
error. An unused write is a note, since it will break the build as soon as someone uses it.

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
