"""The role step: from the instructions that play a role to the classes that they get."""

from collections import defaultdict

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, models, models_of
from mddb.terms.matches import INSTRUCTION, Match, Purpose, Witness
from mddb.timing.outcomes import SchedClass, outcomes

# Before a term, this skips the step of exact names: a port may have a class that is called `alu`.
ROLE_PREFIX = "role:"


@remembered
def witnesses(db: Reader, source_id: int, role: str) -> dict[int | None, list[Witness]]:
    """The alternatives that play a role, by signature."""
    found = defaultdict(list)
    for row in db.rows("terms/role_uses", source=source_id, role=role):
        found[row[-1]].append(Witness(*row))
    return found


@remembered
def role_operands(db: Reader, role_use_id: int) -> frozenset[int]:
    return frozenset(db.column("terms/role_operands", id=role_use_id))


def role_matches(db: Reader, cpu_group: CpuGroup, role: str, purpose: Purpose) -> list[Match]:
    """The role's classes on the CPU or, where it gets none there, its instructions."""
    players = witnesses(db, cpu_group.source.id, role)
    if cpu_group.model and not purpose.instructions_first:
        classes: dict[SchedClass, list[Witness]] = defaultdict(list)
        for signature_id, group in players.items():
            for outcome in outcomes(db, signature_id, cpu_group.model.id):
                named = outcome.sched_class
                if (
                    named
                    and named.kind in purpose.class_kinds
                    and (outcome.timing or outcome.schedule)
                ):
                    classes[named] += group
        if classes:
            return [
                Match(named.id, named.name, named.kind, witnesses=tuple(group))
                for named, group in sorted(_without_catch_alls(db, cpu_group, classes).items())
            ]
    instructions = _as_instructions(db, cpu_group.source.id, role)
    # They all get the same fallback, so one of them can tell it.
    is_fallback = cpu_group.model and purpose.for_latency and not purpose.instructions_first
    return instructions[:1] if is_fallback else instructions


def _without_catch_alls(
    db: Reader, cpu_group: CpuGroup, classes: dict[SchedClass, list[Witness]]
) -> dict[SchedClass, list[Witness]]:
    """A GCC port may end with reservations for whatever a CPU's own leave over. Where the CPU
    has its own for a role, what is left over belongs to other instruction sets."""
    if len(classes) == 1 or cpu_group.source.compiler != "gcc":
        return classes
    everywhere = len(models(db, cpu_group.source.id))
    own = {key: group for key, group in classes.items() if len(models_of(db, key.id)) < everywhere}
    return own or classes


@remembered
def _as_instructions(db: Reader, source_id: int, role: str) -> list[Match]:
    groups = defaultdict(list)
    for witness in sorted(w for group in witnesses(db, source_id, role).values() for w in group):
        groups[witness.instruction_id, witness.name].append(witness)
    return [
        Match(*key, INSTRUCTION, tuple(w.alternative for w in group), tuple(group))
        for key, group in groups.items()
    ]
