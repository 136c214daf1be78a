"""A CPU is scheduled with an empty model, although the port models other CPUs.

In GCC, an `-mtune` name selects a value of the CPU attribute. If no reservation tests that value
and no fallback covers it, every insn has latency 0 and takes no unit. In LLVM, a processor with
neither itineraries nor a machine model gets the default latencies and takes no resource.

The finding is a note if it is likely that nobody wrote a model. That is so if the value is selected
by the CPU of the same name, if it is a placeholder such as `none`, or if the CPU is an LLVM
processor. Otherwise the `-mtune` name probably selects the wrong value, and the finding is a
warning. It is always a warning if the port asserts that every insn has a reservation.

Attribute values that no `-mtune` name selects are exempt. CPUs that share a model share a finding.

Faulty, if the third field of `CORE` selects the value and reservations test only `small`:

    CORE ("wren",  wren,  small)
    CORE ("wren2", wren2, wren)

Fine: `wren2` selects `small` too.
"""

from collections.abc import Iterator

from mddb.audit.finding import Finding, Severity, see
from mddb.audit.gcc_port import AuditedPort
from mddb.audit.llvm_target import AuditedTarget
from mddb.audit.source import AuditedSource, CpuName
from mddb.catalog.c_code import hooks
from mddb.description.scheduling import Model
from mddb.names import loose, some, words
from mddb.relations import group_by

SEVERITY = "warning"

_PLACEHOLDERS = {"none", "no", "generic", "default", "unknown", "other"}


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    cpus, asserts = _cpus(port), hooks(port.db, port.source, "asserts_reservation")
    for model, users in _with_cpus(port, port.empty_models):
        message = f"No reservation tests the CPU value {model.name}."
        if users[0].kind == "tune":
            message = f"-mtune={_select(users)} {model.name}, a value that no reservation tests."
        if asserts:
            message += f" GCC crashes: {asserts[0].name} asserts that every insn has a reservation."
        else:
            message += " GCC gives insns latency 0 and no units there."
        namesakes = [cpu for cpu in cpus if loose(cpu.name) == loose(model.name)]
        is_own = any(cpu.model_id == model.id for cpu in namesakes)
        is_slip = not is_own and _PLACEHOLDERS.isdisjoint(words(model.name))
        yield _finding(
            model, users, namesakes, message, "warning" if is_slip or asserts else "note"
        )


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    empty = {key for key, model in target.models.items() if model.kind == "none"}
    for model, users in _with_cpus(target, empty):
        message = (
            f"{_select(users)} {model.name}, which has neither itineraries nor resources. LLVM"
            " schedules with its default latencies and sees no conflict between instructions."
        )
        yield _finding(model, users, [], message, "note")


def _cpus(audited: AuditedSource) -> list[CpuName]:
    """The source's -mtune names, or all its CPU names if no -mtune table was read."""
    return [cpu for cpu in audited.cpus if cpu.kind == "tune"] or audited.cpus


def _with_cpus(audited: AuditedSource, empty: set[int]) -> list[tuple[Model, list[CpuName]]]:
    """Each empty model, paired with its CPUs. Nothing is returned if every CPU's model is empty."""
    by_model = group_by(_cpus(audited), lambda cpu: cpu.model_id)
    in_use = [model for model in audited.models.values() if model.id in by_model]
    pairs = [(model, by_model[model.id]) for model in in_use if model.id in empty]
    return pairs if len(pairs) < len(in_use) else []


def _select(cpus: list[CpuName]) -> str:
    return f"{some(cpu.name for cpu in cpus)} {'select' if cpus[1:] else 'selects'}"


def _finding(
    model: Model, cpus: list[CpuName], namesakes: list[CpuName], message: str, severity: Severity
) -> Finding:
    subject, where = model.name if cpus[1:] else cpus[0].name, cpus[0].place or model.place
    return Finding(subject, message, where, [model.id], see(cpus, namesakes, [model]), severity)
