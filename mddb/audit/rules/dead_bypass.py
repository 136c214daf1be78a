"""A bypass or read advance that can never apply.

The compiler accepts it and uses the producer's full latency for the pairs that it was meant for.

- GCC: all the producers or all the consumers of a `define_bypass` are never chosen, or no CPU has
  both a producer and a consumer. Bypasses that depend on the same dead reservations share a
  finding. A single producer that shares no CPU with any consumer, or the reverse, gets only a
  note, since a glob may have matched it by accident.
- LLVM machine models: `ValidWrites` lists a write that an alias, a variant or a sequence resolves
  to another write. LLVM compares only the last resolved write with the list. Or `ValidWrites` lists
  a write that no instruction uses; up to LLVM 18, the advance then applies after every write.
  An advance gets a note if the model's instructions never use its read, or use none of its writes.
- LLVM itineraries: a bypass appears only on defs, or only on uses.

An advance of 0 cycles is exempt, since models declare such advances only for completeness.

Faulty, where `big_alu` and `small_store` test different CPUs:

    (define_bypass 1 "big_alu" "small_store")

Fine:

    (define_bypass 1 "big_alu,small_alu" "big_store,small_store")
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mddb.audit.finding import Finding, Related, Severity, see
from mddb.audit.gcc_port import AuditedPort, InsnReservation
from mddb.audit.llvm_target import AuditedTarget
from mddb.description.place import Place
from mddb.description.scheduling import Forwarding, Model
from mddb.names import counted, some

SEVERITY = "warning"
ON_PARTIAL = ("gcc",)


class _DefineBypass(NamedTuple):
    latency: int
    guard: str | None
    place: Place
    producers: list[InsnReservation]
    consumers: list[InsnReservation]

    @property
    def name(self) -> str:
        """A unique name: the first producer, first consumer and guard. GCC forbids duplicates."""
        guard = f" if {self.guard}" if self.guard else ""
        return f"{self.producers[0].name} -> {self.consumers[0].name}{guard}"


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    by_dead_end = defaultdict(list)
    by_stray = defaultdict(list)
    for bypass in _bypasses(port):
        sides = bypass.producers, bypass.consumers
        live = [[each for each in side if each.id not in port.dead] for side in sides]
        if not all(live):
            dead_end = bypass.consumers if live[0] else bypass.producers
            by_dead_end[tuple(dead_end)].append(bypass)
        elif not (shared := _models(live[0]) & _models(live[1])):
            yield _without_shared_cpu(bypass)
        else:
            for side in live:
                strays = [each for each in side if not each.models & shared]
                # Report a reservation with no shared CPU only if it is the only one in its list.
                # Several of them probably come from a broad glob.
                if len(strays) == 1:
                    by_stray[strays[0]].append(bypass)
    yield from (_with_dead_end(*item) for item in by_dead_end.items())
    yield from (_with_stray(*item) for item in by_stray.items())


def _bypasses(port: AuditedPort) -> Iterator[_DefineBypass]:
    """The source's bypasses, except those that name a reservation which the source lacks."""
    reservations = port.reservations
    for each in port.all(Forwarding):
        sides = each.producer_ids, each.consumer_ids
        if all(key in port.conditions for side in sides for key in side):
            producers, consumers = ([reservations[key] for key in side] for side in sides)
            yield _DefineBypass(each.cycles, each.guard, each.place, producers, consumers)


def _models(ends: Iterable[InsnReservation]) -> frozenset[int]:
    return frozenset().union(*(each.models for each in ends))


def _names(ends: Iterable[InsnReservation]) -> str:
    return some(each.name for each in ends)


def _without_shared_cpu(bypass: _DefineBypass) -> Finding:
    ends = bypass.producers + bypass.consumers
    message = (
        f"The bypass of latency {bypass.latency} from {_names(bypass.producers)} to "
        f"{_names(bypass.consumers)} never applies: no CPU has both ends. GCC uses the producer's "
        "own latency for the pair that was meant."
    )
    return Finding(bypass.name, message, bypass.place, _models(ends), see(ends))


def _with_dead_end(ends: tuple[InsnReservation, ...], bypasses: list[_DefineBypass]) -> Finding:
    """The finding for bypasses with one side, ``ends``, in which no reservation is ever chosen."""
    one = len(bypasses) == 1
    message = (
        f"{f'The bypass {bypasses[0].name}' if one else counted(len(bypasses), 'bypass')} never "
        f"{'applies' if one else 'apply'}, since {_names(ends)} "
        f"{'are' if ends[1:] else 'is'} never chosen. GCC schedules those insns without "
        f"{'it' if one else 'them'}."
    )
    related = see(ends, bypasses)
    subject = ", ".join(each.name for each in ends)
    slips = [each.id for each in ends]
    return Finding(
        subject, message, bypasses[0].place, _models(ends), related, slips=slips, effect=True
    )


def _with_stray(stray: InsnReservation, bypasses: list[_DefineBypass]) -> Finding:
    """The finding for a reservation that shares no CPU with the other side of its bypasses."""
    message = (
        f"{stray.name} is listed in {counted(len(bypasses), 'bypass')} whose other end shares no "
        "CPU with it. If a reservation of that CPU was meant, GCC schedules it without the bypass."
    )
    related = see([stray], bypasses)
    ends = (end for each in bypasses for end in each.producers + each.consumers)
    subject = f"stray {stray.name}"
    return Finding(subject, message, bypasses[0].place, _models(ends), related, "note")


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    yield from _unused_writes(target)
    yield from _dead_advances(target)
    yield from _one_sided_bypasses(target)


def _read(advance: Forwarding) -> Related:
    return Related(advance.consumers[0], advance.place)


def _dead_advances(target: AuditedTarget) -> Iterator[Finding]:
    declared = target.all(Forwarding)
    advances = [a for a in declared if not a.unsupported and (a.cycles or any(a.addends))]
    if not advances:
        return
    used: dict[tuple[str, int], set[int]] = defaultdict(set)
    for kind, model_id, key in target.rows("audit/used_schedules"):
        used[kind, model_id].add(key)
    applied = set().union(*(keys for (kind, _), keys in used.items() if kind == "advance"))
    for model in target.models.values():
        used_writes = used["write", model.id]
        if not used_writes:
            continue
        live = [each for each in advances if each.id in used["advance", model.id]]
        replaced = list(_replaced_writes(target, model, live, used_writes))
        yield from replaced
        reported = {each for finding in replaced for each in finding.related}
        without_write = [
            a for a in live if a.producer_ids and used_writes.isdisjoint(a.producer_ids)
        ]
        unread = [a for a in advances if a.model_id == model.id and a.id not in applied]
        if unused := [each for each in without_write if _read(each) not in reported] + unread:
            yield _never_applied(model, unused)


def _unused_writes(target: AuditedTarget) -> Iterator[Finding]:
    """Findings for ValidWrites that name a write which no instruction uses."""
    by_name = {each.name: each for each in target.classes.values()}
    for advance in target.all(Forwarding):
        if writes := [by_name[name] for name in sorted(advance.unused_writes)]:
            read = advance.consumers[0]
            message = (
                f"The advance of {read} lists {some(write.name for write in writes)}, which no"
                " instruction uses. Up to LLVM 18 the advance then applies after every write; from"
                " 19 on tblgen refuses it."
            )
            subject = f"unused {writes[0].name} in {read}"
            on = [advance.model_id] if advance.model_id else []
            severity: Severity = "warning" if target.is_before(19) else "error"
            yield Finding(subject, message, advance.place, on, see(writes), severity)


def _replaced_writes(
    target: AuditedTarget, model: Model, advances: list[Forwarding], used_writes: set[int]
) -> Iterator[Finding]:
    """Findings for ValidWrites that name a write which SubtargetEmitter resolves to another write.

    ``used_writes`` has the ids of the fully resolved writes that instructions get on the model.
    """
    listed = {key for advance in advances for key in advance.producer_ids} - used_writes
    resolutions = {
        key: dict(target.db.rows("audit/write_leaves", id=key, model=model.id)) for key in listed
    }
    by_missed = defaultdict(list)
    for advance in advances:
        reached = {
            key: used_writes.intersection(resolutions.get(key, ())) for key in advance.producer_ids
        }
        if missed := tuple(
            key for key, resolved in reached.items() if not resolved <= set(advance.producer_ids)
        ):
            by_missed[missed].append(advance)
    for missed, affected in by_missed.items():
        reads, writes = list(map(_read, affected)), [target.classes[key] for key in missed]
        message = (
            f"The advance of {some(each.name for each in reads)} lists "
            f"{some(write.name for write in writes)}, which {model.name} resolves to "
            f"{some(name for key in missed for name in resolutions[key].values())}. LLVM "
            "compares only the resolved write with the list, so those instructions do not forward."
        )
        yield Finding(
            f"{reads[0].name} on {model.name}",
            message,
            reads[0].where,
            [model.id],
            see(reads, writes),
            "note" if model.uses_itineraries else None,
        )


def _never_applied(model: Model, advances: list[Forwarding]) -> Finding:
    reads = see(map(_read, advances))
    message = (
        f"The advance of {some(each.name for each in reads)} never applies on {model.name}: no "
        "instruction there has the read, or none has a write that it waits for. LLVM uses the "
        "full latency."
    )
    subject = f"unused advances on {model.name}"
    return Finding(subject, message, reads[0].where, [model.id], reads, "note")


def _one_sided_bypasses(target: AuditedTarget) -> Iterator[Finding]:
    """Findings for itinerary bypasses that are only on defs, or only on uses.

    hasPipelineForwarding needs the bypass on both the def and the use.
    """
    entries = defaultdict(list)
    for model_id, bypass, *entry in target.rows("audit/itinerary_bypasses"):
        entries[bypass, model_id].append(entry)
    lacking: dict[tuple[str, str], dict[int, list[Related]]] = defaultdict(dict)
    for (bypass, model_id), group in entries.items():
        names, places, writes, reads = zip(*group, strict=True)
        if not (any(writes) and any(reads)):
            side = "reads" if any(writes) else "writes"
            lacking[bypass, side][model_id] = list(map(Related, names, places))
    for (bypass, side), by_model in lacking.items():
        related = list(dict.fromkeys(each for group in by_model.values() for each in group))
        message = (
            f"{bypass} is on no operand that an instruction {side}, so it never applies. LLVM "
            f"takes no cycle off the latencies of {some(each.name for each in related)}."
        )
        yield Finding(
            f"{bypass} without {side}", message, related[0].where, list(by_model), related
        )
