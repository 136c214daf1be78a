"""A CPU is scheduled with an empty model, although the port models other CPUs.

In GCC, an `-mtune` name selects a value of the CPU attribute. If no reservation tests that value
and no fallback covers it, every insn has latency 0 and takes no unit. In LLVM, a processor with
neither itineraries nor a machine model gets the default latencies and takes no resource.

It is a warning when the choice looks like a slip: an `-mtune` name borrows another CPU's value,
which that CPU does not use itself. A CPU that keeps its own empty value, a placeholder such as
`none`, and an LLVM processor, which names its model outright, are notes: nobody wrote a model.
Attribute values that no `-mtune` name selects are exempt. CPUs on one model are one finding.

Faulty, where reservations test only `small` and the third field selects the value:

    CORE ("wren",  wren,  small)
    CORE ("wren2", wren2, wren)

Fine: `wren2` selects `small` too.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mddb.audit.analysis.reservation_facts import reservations
from mddb.audit.finding import Finding, Related
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Model, Source, models
from mddb.names import loose, some, words

SEVERITY = "warning"
COMPILERS = ("gcc", "llvm")
ON_PARTIAL = False

# Reservations that serve every CPU are a fallback model if they cover this share of the insns.
FALLBACK_SHARE = 0.25

_PLACEHOLDERS = {"none", "no", "generic", "default", "unknown", "other"}


class _Cpu(NamedTuple):
    name: str
    kind: str
    model_id: int
    where: str | None


def check(db: Reader, source: Source) -> Iterator[Finding]:
    cpus = [_Cpu(*row) for row in db.rows("catalog/cpus", source=source.id)]
    if any(cpu.kind == "tune" for cpu in cpus):
        cpus = [cpu for cpu in cpus if cpu.kind == "tune"]
    by_model = defaultdict(list)
    for cpu in cpus:
        by_model[cpu.model_id].append(cpu)
    known = [model for model in models(db, source.id).values() if model.id in by_model]
    empty = [model for model in known if _is_empty(db, source, model)]
    if len(empty) < len(known):
        for model in empty:
            namesakes = [cpu for cpu in cpus if loose(cpu.name) == loose(model.name)]
            yield _finding(source, model, by_model[model.id], namesakes)


def _is_empty(db: Reader, source: Source, model: Model) -> bool:
    if model.kind == "none" or source.compiler == "llvm":
        return model.kind == "none"
    count = len(models(db, source.id))
    known = reservations(db, source.id).values()
    if any(model.id in each.models and len(each.models) < count for each in known):
        return False
    [(total, covered)] = db.rows("audit/covered_alternatives", source=source.id, model=model.id)
    return bool(covered < FALLBACK_SHARE * total)


def _finding(source: Source, model: Model, cpus: list[_Cpu], namesakes: list[_Cpu]) -> Finding:
    names, verb = some(cpu.name for cpu in cpus), "select" if cpus[1:] else "selects"
    if source.compiler == "llvm":
        message = (
            f"{names} {verb} {model.name}, which has neither itineraries nor resources. LLVM"
            " schedules with its default latencies and sees no conflict between instructions."
        )
    elif cpus[0].kind == "tune":
        message = f"-mtune={names} {verb} {model.name}, a value that no reservation tests."
    else:
        message = f"No reservation tests the CPU value {model.name}."
    if source.compiler == "gcc":
        message += " GCC gives insns latency 0 and no units there."
    elsewhere = [cpu for cpu in namesakes if cpu.model_id != model.id]
    is_own = len(elsewhere) < len(namesakes) or not _PLACEHOLDERS.isdisjoint(words(model.name))
    is_slip = source.compiler == "gcc" and not is_own
    related = [Related(cpu.name, cpu.where) for cpu in cpus + elsewhere]
    return Finding(
        model.name if cpus[1:] else cpus[0].name,
        message,
        cpus[0].where or model.where,
        [model.id],
        [*related, Related(model.name, model.where)],
        None if is_slip else "note",
    )
