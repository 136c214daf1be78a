"""Chooses the instructions that represent each role, such as ``load``, on a target.

Many instructions can have a role. The *plainest* are those with the lowest penalties.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.description.instructions import FLOAT_ROLES, Instruction, Role, RoleUse
from mddb.relations import group_by

# The roles whose cost depends on operand width. Instructions are chosen for each width.
SIZED_ROLES: frozenset[Role] = FLOAT_ROLES | {"mul", "div"}


class RoleCandidate(NamedTuple):
    """An alternative that could have a role.

    ``instruction``: an index into the list of instructions.
    ``use``: the role, and the operands that take part in it.
    ``category``: a key such as the operand width. Candidates compete within a role and category.
    ``penalties``: the candidate's drawbacks, most important first. The lowest tuple wins.
    ``registers``: the register constraints or classes of the value that is computed or moved.
    """

    instruction: int
    alternative: int
    use: RoleUse
    category: tuple[object, ...]
    penalties: tuple[int, ...]
    width: str | None = None
    registers: frozenset[str] = frozenset()


def plainest(candidates: Iterable[RoleCandidate]) -> list[RoleCandidate]:
    """The candidates with the lowest penalties, for each role and ``category``."""
    rivals = group_by(candidates, lambda candidate: (candidate.use.role, candidate.category))
    winners = []
    for group in rivals.values():
        least = min(candidate.penalties for candidate in group)
        winners += [candidate for candidate in group if candidate.penalties == least]
    return winners


def registers_of(candidates: Iterable[RoleCandidate]) -> frozenset[str]:
    return frozenset(name for candidate in candidates for name in candidate.registers)


def assign_roles(
    instructions: Sequence[Instruction], winners: Iterable[RoleCandidate]
) -> list[Instruction]:
    """``instructions`` with the roles of ``winners`` filled in."""
    result = list(instructions)
    for winner in winners:
        instruction = result[winner.instruction]
        alternatives = list(instruction.alternatives)
        before = alternatives[winner.alternative]
        if winner.use not in before.roles:
            alternatives[winner.alternative] = before._replace(roles=(*before.roles, winner.use))
            result[winner.instruction] = instruction._replace(alternatives=tuple(alternatives))
    return result
