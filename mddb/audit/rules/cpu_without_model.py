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
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mddb.audit.finding import Check, Finding, Severity, see
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Model, Source, models
from mddb.names import loose, some, words
from mddb.timing.gcc.first_match import reservations

SEVERITY = "warning"

# Reservations that serve every CPU are a fallback model if they cover this share of the insns.
FALLBACK_SHARE = 0.25

_PLACEHOLDERS = {"none", "no", "generic", "default", "unknown", "other"}


class _Cpu(NamedTuple):
    name: str
    kind: str
    model_id: int
    where: str | None


def check_gcc(db: Reader, source: Source) -> Iterator[Finding]:
    cpus = _cpus(db, source)
    for model, own in _empty_models(db, source, _has_no_reservations):
        if own[0].kind == "tune":
            message = f"-mtune={_select(own)} {model.name}, a value that no reservation tests."
        else:
            message = f"No reservation tests the CPU value {model.name}."
        message += " GCC gives insns latency 0 and no units there."
        namesakes = [cpu for cpu in cpus if loose(cpu.name) == loose(model.name)]
        is_own = any(cpu.model_id == model.id for cpu in namesakes)
        is_slip = not is_own and _PLACEHOLDERS.isdisjoint(words(model.name))
        yield _finding(model, own, namesakes, message, "warning" if is_slip else "note")


def check_llvm(db: Reader, source: Source) -> Iterator[Finding]:
    for model, own in _empty_models(db, source, lambda _db, _source, model: model.kind == "none"):
        message = (
            f"{_select(own)} {model.name}, which has neither itineraries nor resources. LLVM"
            " schedules with its default latencies and sees no conflict between instructions."
        )
        yield _finding(model, own, [], message, "note")


def _cpus(db: Reader, source: Source) -> list[_Cpu]:
    """Where a port's -mtune table is at hand, only its names can be chosen."""
    cpus = [_Cpu(*row) for row in db.rows("catalog/cpus", source=source.id)]
    return [cpu for cpu in cpus if cpu.kind == "tune"] or cpus


def _empty_models(
    db: Reader, source: Source, is_empty: Callable[[Reader, Source, Model], bool]
) -> list[tuple[Model, list[_Cpu]]]:
    """Each with its CPUs; none if the description models no CPU at all."""
    by_model = defaultdict(list)
    for cpu in _cpus(db, source):
        by_model[cpu.model_id].append(cpu)
    known = [model for model in models(db, source.id).values() if model.id in by_model]
    empty = [(model, by_model[model.id]) for model in known if is_empty(db, source, model)]
    return empty if len(empty) < len(known) else []


def _has_no_reservations(db: Reader, source: Source, model: Model) -> bool:
    if model.kind == "none":
        return True
    count = len(models(db, source.id))
    known = reservations(db, source.id).values()
    if any(model.id in each.models and len(each.models) < count for each in known):
        return False
    [(total, covered)] = db.rows("audit/covered_alternatives", source=source.id, model=model.id)
    return bool(covered < FALLBACK_SHARE * total)


def _select(cpus: list[_Cpu]) -> str:
    return f"{some(cpu.name for cpu in cpus)} {'select' if cpus[1:] else 'selects'}"


def _finding(
    model: Model, cpus: list[_Cpu], namesakes: list[_Cpu], message: str, severity: Severity
) -> Finding:
    subject, where = model.name if cpus[1:] else cpus[0].name, cpus[0].where or model.where
    return Finding(subject, message, where, [model.id], see(cpus, namesakes, [model]), severity)


CHECKS = [Check("gcc", check_gcc), Check("llvm", check_llvm)]
