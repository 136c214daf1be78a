"""Finds the units and classes that have a new name.

A rename only says what to compare with what, so a wrong one cannot hide a change in timing.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup, Source, units_by_name
from mddb.diff.changes import Fact, Renames, Symbol, class_name, paired, renamed, spelled
from mddb.diff.model_facts import classes_by_name, facts_of_model, leaves_of
from mddb.diff.timings import Batch
from mddb.timing.outcomes import Outcome, units_of


def find_renames(db: Reader, pairs: Mapping[tuple[CpuGroup, CpuGroup], Sequence[Batch]]) -> Renames:
    """Pairs the names that only one source has, by their instructions or else by definition."""
    before, after = (_names(db, side.source) for side in next(iter(pairs)))
    gone, come = before - after, after - before
    renames = Renames()

    def rename(old: object, new: object) -> None:
        if isinstance(old, Symbol) and isinstance(new, Symbol) and old in gone and new in come:
            renames[old] = new
            gone.remove(old)
            come.remove(new)

    def definition(fact: Fact) -> object:
        fields = (value for field, value in fact.fields.items() if field != "automaton")
        return *fact.fields, *(renamed(spelled(value).meaning, renames) for value in fields)

    for pair, batches in pairs.items():
        facts = [facts_of_model(db, side).values() for side in pair]
        if not any(fact.identity in gone for fact in facts[0]):
            continue
        votes: Counter[tuple[bool, Symbol, Symbol]] = Counter()
        for batch in batches:
            weight = sum(map(len, batch.groups))
            for first, second in zip(batch.old, batch.new, strict=False):
                votes.update(dict.fromkeys(_at_equal_positions(db, first, second), weight))
        for _, old, new in sorted(votes, key=lambda vote: (not vote[0], -votes[vote])):
            rename(old, new)
        # A resource is paired first, then its group, then the classes that hold the group.
        for _ in range(3):
            left = [fact for fact in facts[0] if fact.identity in gone]
            right = [fact for fact in facts[1] if fact.identity in come]
            for one, other in paired(left, right, [definition])[0]:
                rename(one.identity, other.identity)
    return renames


def _names(db: Reader, source: Source) -> set[Symbol]:
    units = {Symbol("unit", name) for name in units_by_name(db, source.id)}
    return units | {Symbol("class", name) for name in classes_by_name(db, source)}


def _at_equal_positions(
    db: Reader, old: Outcome, new: Outcome
) -> Iterator[tuple[bool, Symbol, Symbol]]:
    """The pairs of names at equal positions in two outcomes, and whether the latencies agree."""
    for first, second in zip(leaves_of(old), leaves_of(new), strict=False):
        alike = first.latency == second.latency
        yield alike, class_name(first.sched_class), class_name(second.sched_class)
        for was, now in zip(units_of(db, first.id), units_of(db, second.id), strict=False):
            yield True, Symbol("unit", was), Symbol("unit", now)
    if old.schedule and new.schedule:
        before, after = old.schedule, new.schedule
        for one, other in (before.writes, after.writes), (before.reads, after.reads):
            for at in filter(other.__contains__, one):
                yield False, class_name(one[at].name), class_name(other[at].name)
