"""The classes that a term stands for in a listing, where an instruction stands for its own."""

from collections.abc import Iterator

from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, models_of
from mddb.terms.resolve import resolve, try_resolve
from mddb.terms.term import Purpose
from mddb.timing import sched_insns


def class_ids(
    scope: Scope, term: str | None, purpose: Purpose, notes: list[str]
) -> Iterator[tuple[CpuGroup, list[int]]]:
    """For each group of CPUs, the ids of the classes in order of declaration. No term means all."""
    if term is None:
        found = try_resolve(scope.db, scope, "class:*", purpose).found
    else:
        found, remarks = resolve(scope, term, purpose)
        notes += remarks
    for cpu_groups in found.values():
        for cpu_group, (_, matches, _) in cpu_groups.items():
            ids = {
                key for match in matches for key in _classes(scope.db, cpu_group, match, purpose)
            }
            yield cpu_group, sorted(ids)


def _classes(db: Reader, cpu_group: CpuGroup, match: Match, purpose: Purpose) -> Iterator[int]:
    if match.kind != INSTRUCTION:
        yield match.id
        return
    if cpu_group.model is None:
        listed = db.rows("listings/listed_classes", id=match.id)
        yield from (key for key, kind in listed if kind in purpose.class_kinds)
        return
    for insn in sched_insns(db, cpu_group, [match]):
        for outcome in insn.outcomes:
            if outcome.schedule and "write" in purpose.class_kinds:
                writes = outcome.schedule.writes.values()
                leaves = (leaf.class_id for write in writes for leaf in write.leaves)
                yield from (
                    key for key in leaves if key and cpu_group.model.id in models_of(db, key)
                )
            elif outcome.sched_class and outcome.sched_class.kind in purpose.class_kinds:
                yield outcome.sched_class.id
