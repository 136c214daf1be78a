"""Groups instructions into signatures, and gives each its outcomes on every model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mddb.timing.llvm.derive.conditions import Conditions, Test
from mddb.timing.llvm.derive.declared import (
    Declared,
    InstructionRow,
    Listing,
    ModelRow,
    OverrideRow,
)
from mddb.timing.llvm.derive.machine import Machine, Plan
from mddb.timing.llvm.derive.output import Outcome, Output


def winning_overrides(declared: Declared, listing: Listing) -> dict[int | None, OverrideRow]:
    """The first InstRW of each model."""
    rows = map(declared.overrides.__getitem__, reversed(listing.overrides))
    return {row.model: row for row in rows}


def add_instructions(
    declared: Declared, machines: Mapping[int, Machine], conditions: Conditions, output: Output
) -> None:
    for listing, instructions in declared.listings.items():
        overrides = winning_overrides(declared, listing)
        resolved = {key: m.resolve(listing, overrides.get(key)) for key, m in machines.items()}
        plans = [plan for plan in resolved.values() if isinstance(plan, Plan)]
        on_opcode = sorted({key for plan in plans for key in plan.on_opcode})
        for group in _alike(instructions, on_opcode, conditions):
            signature = output.add_signature([row.alternative for row in group])
            for model in declared.models:
                outcomes = resolved.get(model.id, [])
                if isinstance(outcomes, Plan):
                    outcomes = outcomes.outcomes(group[0].name)
                if model.kind in ("itineraries", "both"):
                    outcomes = _with_itinerary(declared, listing, model, outcomes)
                output.add_outcomes(signature, model.id, outcomes)


def _alike(
    instructions: list[InstructionRow], on_opcode: Sequence[int], conditions: Conditions
) -> list[list[InstructionRow]]:
    """The groups of instructions that these conditions cannot tell apart."""
    if not on_opcode or len(instructions) == 1:
        return [instructions]
    groups: defaultdict[tuple[Test, ...], list[InstructionRow]] = defaultdict(list)
    for row in instructions:
        groups[tuple([conditions.settle(key, row.name) for key in on_opcode])].append(row)
    return list(groups.values())


def _with_itinerary(
    declared: Declared, listing: Listing, model: ModelRow, outcomes: list[Outcome]
) -> list[Outcome]:
    if listing.itinerary is None:
        return [outcome._replace(sched_class=None) for outcome in outcomes]
    timing = declared.entries.get((listing.itinerary, model.id))
    return [
        outcome._replace(sched_class=listing.itinerary, timing=timing)
        for outcome in outcomes or [Outcome()]
    ]
