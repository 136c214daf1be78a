"""Chooses, among the instructions that could have a role, the plainest ones of a target."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.description.instructions import FLOAT_ROLES, Instruction, Role, RoleUse
from mddb.relations import group_by

# The roles whose cost depends on the width, and that are therefore kept for both usual widths.
SIZED_ROLES: frozenset[Role] = FLOAT_ROLES | {"mul", "div"}


class RoleCandidate(NamedTuple):
    """An alternative that could have a role.

    Candidates for one role and ``form`` compete, and those with the least ``penalties`` win.
    ``instruction`` is a position in the list of instructions. ``registers`` names the register
    constraints or classes of the value that is computed or moved.
    """

    instruction: int
    alternative: int
    use: RoleUse
    form: tuple[object, ...]
    penalties: tuple[int, ...]
    width: str | None = None
    registers: frozenset[str] = frozenset()


def plainest(candidates: Iterable[RoleCandidate]) -> list[RoleCandidate]:
    """The candidates with the least penalties, for each role and form."""
    rivals = group_by(candidates, lambda candidate: (candidate.use.role, candidate.form))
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
