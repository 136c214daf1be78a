"""The instructions that a term stands for in a listing, where a class stands for its users."""

from collections.abc import Iterable

from mddb.engine.catalog import Core, Source
from mddb.engine.latency.parties import users
from mddb.engine.reader import Reader
from mddb.engine.scope import Scope
from mddb.engine.terms.matches import INSTRUCTION, INSTRUCTIONS, Found, Match
from mddb.engine.terms.resolve import resolve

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
    return {source: selection_of(scope.db, cores) for source, cores in found.items()}


def selection_of(db: Reader, cores: dict[Core, Found]) -> Selection:
    selection: Selection = {}
    for match in _instructions(db, cores):
        earlier = selection.get(match.id, set())
        whole = earlier is None or match.alternatives is None
        selection[match.id] = None if whole else {*(earlier or ()), *(match.alternatives or ())}
    return selection


def _instructions(db: Reader, cores: dict[Core, Found]) -> Iterable[Match]:
    for core, (_, matches) in cores.items():
        for match in matches:
            if match.kind == INSTRUCTION:
                yield match
            else:
                yield from users(db, match.id, core.model.id if core.model else None)
