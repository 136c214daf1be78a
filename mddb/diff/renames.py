"""Finds the units and classes that were renamed.

Renames only decide which definitions are compared, so a wrong guess cannot hide a timing change.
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
    """The renames among the names that occur in only one of the sources.

    An old and a new name are paired if the same instructions use them, or else if their definitions
    are equal.
    """
    before, after = (_names(db, side.source) for side in next(iter(pairs)))
    removed, added = before - after, after - before
    renames = Renames()

    def rename(old: object, new: object) -> None:
        if isinstance(old, Symbol) and isinstance(new, Symbol) and old in removed and new in added:
            renames[old] = new
            removed.remove(old)
            added.remove(new)

    def definition(fact: Fact) -> object:
        fields = (value for field, value in fact.fields.items() if field != "automaton")
        return *fact.fields, *(renamed(spelled(value).meaning, renames) for value in fields)

    for pair, batches in pairs.items():
        facts = [facts_of_model(db, side).values() for side in pair]
        if not any(fact.identity in removed for fact in facts[0]):
            continue
        votes: Counter[tuple[bool, Symbol, Symbol]] = Counter()
        for batch in batches:
            weight = sum(map(len, batch.groups))
            for first, second in zip(batch.old, batch.new, strict=False):
                votes.update(dict.fromkeys(_at_equal_positions(db, first, second), weight))
        for _, old, new in sorted(votes, key=lambda vote: (not vote[0], -votes[vote])):
            rename(old, new)
        # Each pass can enable the next: first resources, then groups, then classes that use groups.
        for _ in range(3):
            left = [fact for fact in facts[0] if fact.identity in removed]
            right = [fact for fact in facts[1] if fact.identity in added]
            for one, other in paired(left, right, [definition])[0]:
                rename(one.identity, other.identity)
    return renames


def _names(db: Reader, source: Source) -> set[Symbol]:
    units = {Symbol("unit", name) for name in units_by_name(db, source.id)}
    return units | {Symbol("class", name) for name in classes_by_name(db, source)}


def _at_equal_positions(
    db: Reader, old: Outcome, new: Outcome
) -> Iterator[tuple[bool, Symbol, Symbol]]:
    """Candidate renames: the old and new names at equal positions in two outcomes.

    Each comes with a flag that is true for strong evidence: a unit, or classes of equal latency.
    """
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
