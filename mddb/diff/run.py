"""``diff``: picks the comparisons that the two sides call for."""

from collections.abc import Iterator

from mddb.diff.changes import Change, ChangeRow, compare
from mddb.diff.compilers import compare_compilers
from mddb.diff.instruction_facts import twins_of
from mddb.diff.latencies import by_signature, changed_timings
from mddb.diff.model_facts import model_facts, source_facts
from mddb.diff.patterns import changed_patterns
from mddb.diff.sides import Sides, sides
from mddb.engine.answer import Answer
from mddb.engine.catalog import Core, all_cores
from mddb.engine.reader import Reader
from mddb.engine.sharing import Shared


def diff(db: Reader, old: str, new: str) -> Answer[ChangeRow]:
    both = sides(db, old, new)
    notes = list(both.notes)
    shared: Shared[Change] = Shared()
    if both.old.compiler == both.new.compiler:
        for change, cores in _within_one_compiler(db, both):
            shared.add(change, change, cores)
    else:
        changes, note = compare_compilers(db, *both.pairs[0])
        notes.append(note)
        for change in changes:
            shared.add(change, change, both.pairs[0][1:])
    rows = (
        ChangeRow(source=both.new.name, cpus=owners.cpus, models=owners.models, **change._asdict())
        for change, owners in shared
    )
    return Answer(ChangeRow, rows, notes)


def _within_one_compiler(db: Reader, both: Sides) -> Iterator[tuple[Change, list[Core]]]:
    """What models declare comes first, then the timing of instructions, then their other facts."""
    old, new = both.old, both.new
    pairs = both.pairs
    if not both.by_cpu:
        yield from (
            (change, []) for change in compare(source_facts(db, old), source_facts(db, new))
        )
        pairs = [*pairs, (Core(old, None, ()), Core(new, None, ()))]
    for first, second in pairs:
        for change in compare(model_facts(db, first), model_facts(db, second)):
            # Each CPU has units and classes of its own; that they differ is no news.
            if change.change == "changed" or old != new:
                yield change, [second]
    if not both.by_cpu:
        yield from _of_unpaired_models(db, both)
    twins, declared = twins_of(db, old, new)
    groups = by_signature(db, twins)
    for cores in both.pairs:
        yield from ((change, [cores[1]]) for change in changed_timings(db, cores, groups))
    if old != new and not old.partial and not new.partial:
        declared += changed_patterns(db, old, new)
    yield from ((change, []) for change in declared)


def _of_unpaired_models(db: Reader, both: Sides) -> Iterator[tuple[Change, list[Core]]]:
    """What comes with a new model, or goes with an old one, unless the other side has it too."""
    for side, (own, other) in enumerate([(both.old, both.new), (both.new, both.old)]):
        paired = {pair[side].model for pair in both.pairs}
        for core in (core for core in all_cores(db, own) if core.model not in paired):
            known = {key for each in all_cores(db, other) for key in model_facts(db, each)}
            facts = {key: fact for key, fact in model_facts(db, core).items() if key not in known}
            for change in compare({}, facts) if side else compare(facts, {}):
                yield change, [core]
