"""The instructions that a term stands for in a listing, where a class stands for its users."""

from collections.abc import Iterable

from mddb.catalog.matches import INSTRUCTION, Match, users
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.terms.resolve import resolve
from mddb.terms.term import INSTRUCTIONS, Found

# Each instruction's id with the numbers of its chosen alternatives; None is all of them.
Selection = dict[int, set[int] | None]


def select_instructions(
    scope: Scope, term: str | None, notes: list[str]
) -> dict[Source, Selection]:
    """No term means all."""
    if term is None or term == "insn:*":
        return {
            source: dict.fromkeys(scope.db.column("listings/instruction_ids", source=source.id))
            for source in scope.sources
        }
    found, remarks = resolve(scope, term, INSTRUCTIONS)
    notes += remarks
    return {source: selection_of(scope.db, cpu_groups) for source, cpu_groups in found.items()}


def selection_of(db: Reader, cpu_groups: dict[CpuGroup, Found]) -> Selection:
    selection: Selection = {}
    for match in _instructions(db, cpu_groups):
        earlier = selection.get(match.id, set())
        whole = earlier is None or match.alternatives is None
        selection[match.id] = None if whole else {*(earlier or ()), *(match.alternatives or ())}
    return selection


def _instructions(db: Reader, cpu_groups: dict[CpuGroup, Found]) -> Iterable[Match]:
    for cpu_group, (_, matches, _) in cpu_groups.items():
        for match in matches:
            if match.kind == INSTRUCTION:
                yield match
            else:
                yield from users(db, match.id, cpu_group.model.id if cpu_group.model else None)
