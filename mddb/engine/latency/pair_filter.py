"""Finds the pairs that could have a forwarding rule without trying all of them."""

from collections import defaultdict
from collections.abc import Iterator

from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.costs import entry_of
from mddb.engine.latency.parties import Party
from mddb.timing.outcomes import bypasses_from

# What an advance that is not limited to some writes listens to.
_ANY_WRITE = None


def worth_pairing(
    db: Reader, cpu_group: CpuGroup, producers: list[Party], consumers: list[Party]
) -> list[tuple[Party, list[Party]]]:
    """Each producer with the consumers that listen to something that it offers."""
    listening = defaultdict(set)
    for index, consumer in enumerate(consumers):
        for channel in _listens_to(db, cpu_group, consumer):
            listening[channel].add(index)
    return [
        (producer, [consumers[index] for index in sorted(indexes)])
        for producer in producers
        if (
            indexes := set().union(
                *(listening.get(c, ()) for c in _offers(db, cpu_group, producer))
            )
        )
    ]


def _offers(db: Reader, cpu_group: CpuGroup, party: Party) -> Iterator[int | str | None]:
    for outcome in party.outcomes:
        if cpu_group.source.compiler == "gcc":
            if outcome.sched_class:
                yield from bypasses_from(db, outcome.sched_class.id)
            continue
        yield from filter(None, entry_of(db, outcome).bypasses or ())
        if outcome.schedule:
            yield _ANY_WRITE
            for write in outcome.schedule.writes.values():
                yield from (leaf.class_id for leaf in write.leaves[-1:])


def _listens_to(db: Reader, cpu_group: CpuGroup, party: Party) -> Iterator[int | str | None]:
    for outcome in party.outcomes:
        if cpu_group.source.compiler == "gcc":
            if outcome.sched_class:
                yield outcome.sched_class.id
            continue
        yield from filter(None, entry_of(db, outcome).bypasses or ())
        for read in outcome.schedule.reads.values() if outcome.schedule else ():
            if read.advance and (read.advance.cycles or read.advance.addends):
                yield from read.advance.addends or [_ANY_WRITE]
