"""`Match`, the class or instruction that a term selects; and the instructions of each role."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.catalog.entities import load_each
from mddb.catalog.features import all_lack, is_disabled
from mddb.catalog.forms import Form
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Facts
from mddb.description.expr import Expr
from mddb.description.instructions import ROLES, Instruction
from mddb.relations import group_by

INSTRUCTION = "instruction"
# The ``vtype`` of a RISC-V vector instruction that is timed for the worst case over all LMULs.
WORST_CASE = "worst case"
# The roles that every CPU has. If a CPU seems to lack all the instructions of such a role, they are
# kept anyway: the CPU must have them in other encodings, as on AMDGPU.
_ON_EVERY_CPU = ("load", "store", "alu", "branch")


class RoleMatch(NamedTuple):
    """An alternative that has a role, such as ``load``.

    ``signature_id`` is the key for looking up the classes that the alternative gets in that role.
    ``requirement_id`` identifies the condition on features that enables the alternative.
    """

    id: int
    instruction_id: int
    name: str
    alternative: int
    signature_id: int | None
    requirement_id: int | None = None


class Match(NamedTuple):
    """An instruction or scheduling class that a term matched.

    kind          `INSTRUCTION`, or the kind of class: reservation, itinerary, write or read
    alternatives  the numbers of the matched alternatives; None means all
    role_uses     if the term is a role, the role's alternatives that led to this match
    facts         what is known about the instruction's operands
    asm           the line of assembly that matched, or an example if a mnemonic matched
    vtype         the element width and LMUL of a RISC-V vector pseudo, or `WORST_CASE`
    decoded       whether the term is a line of assembly
    form          the form, if a mnemonic matched
    only_if       the compiler options under which the role gets this reservation
    """

    id: int
    name: str
    kind: str
    alternatives: tuple[int, ...] | None = None
    role_uses: tuple[RoleMatch, ...] = ()
    facts: Facts | None = None
    asm: str | None = None
    vtype: str | None = None
    decoded: bool = False
    form: Form | None = None
    only_if: Expr | None = None

    @property
    def identity(self) -> tuple[str, int]:
        return self.kind, self.id


def instruction_matches(rows: Iterable[tuple[int, str, int]]) -> list[Match]:
    """Group rows of (instruction id, name, alternative number) into one match per instruction."""
    numbers: dict[tuple[int, str], list[int]] = {}
    for instruction_id, name, number in rows:
        numbers.setdefault((instruction_id, name), []).append(number)
    return [Match(*key, INSTRUCTION, tuple(found)) for key, found in numbers.items()]


def enabled_on(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> list[Match]:
    """The matches, without the GCC alternatives that are disabled on all of the CPUs.

    If nothing would remain, all the matches are kept: a row is more useful than "no match".
    """
    if cpu_group.source.compiler != "gcc":
        return list(matches)
    kept = []
    insns = load_each(db, Instruction, (match.id for match in matches))
    for match, insn in zip(matches, insns, strict=True):
        disabled = {
            each.number
            for each in insn.alternatives
            if each.requirement_id and is_disabled(db, cpu_group, each.requirement_id)
        }
        numbers = match.alternatives or range(len(insn.alternatives))
        if disabled.isdisjoint(numbers):
            kept.append(match)
        elif left := tuple(number for number in numbers if number not in disabled):
            uses = tuple(use for use in match.role_uses if use.alternative in left)
            kept.append(match._replace(alternatives=left, role_uses=uses))
    return kept or list(matches)


@remembered
def users(db: Reader, class_id: int, model_id: int | None) -> list[Match]:
    """The instructions that can get a class on a model."""
    return instruction_matches(db.rows("terms/users_of_class", id=class_id, model=model_id))


@remembered
def role_uses(db: Reader, source_id: int, role: str) -> list[RoleMatch]:
    return db.records(RoleMatch, "terms/role_uses", source=source_id, role=role)


def role_uses_on(db: Reader, cpu_group: CpuGroup, role: str) -> list[RoleMatch]:
    """The alternatives that have a role, except those that the CPUs lack or disable."""
    uses = role_uses(db, cpu_group.source.id, role)
    had = [
        use
        for use in uses
        if not all_lack(db, cpu_group, use.instruction_id)
        if not (use.requirement_id and is_disabled(db, cpu_group, use.requirement_id))
    ]
    return had or (uses if role in _ON_EVERY_CPU else [])


@remembered
def has_roles(db: Reader, source_id: int) -> bool:
    """Whether any instruction of the source has a role."""
    return any(role_uses(db, source_id, role) for role in ROLES)


@remembered
def with_a_role(db: Reader, source_id: int) -> set[int]:
    """The ids of the instructions that play any role."""
    return {use.instruction_id for role in ROLES for use in role_uses(db, source_id, role)}


@remembered
def role_instructions(db: Reader, source_id: int, role: str) -> list[Match]:
    groups = group_by(role_uses(db, source_id, role), lambda use: (use.instruction_id, use.name))
    return [
        Match(*key, INSTRUCTION, tuple(use.alternative for use in uses), tuple(uses))
        for key, uses in groups.items()
    ]
