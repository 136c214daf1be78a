"""Lists the classes that each model has, and resolves each write and read on its own."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from mddb.derive.llvm.declared import ClassRow, Declared
from mddb.derive.llvm.instructions import winning_overrides
from mddb.derive.llvm.machine import Machine
from mddb.derive.llvm.output import Outcome, Output


class _Resolved(NamedTuple):
    outcomes: list[Outcome]
    timing: int | None = None


def add_classes(declared: Declared, machines: Iterable[Machine], output: Output) -> None:
    for (key, model), timing in declared.entries.items():
        if model is not None:
            output.add_class(key, model, timing)
    listed, overridden = _count_instructions(declared)
    reached = {machine: declared.reached(machine.id) for machine in machines}
    for row in declared.classes.values():
        signature = None
        for machine, used in reached.items() if row.kind != "itinerary" else ():
            is_used = row.id in used
            if not is_used and row.model not in (None, machine.id):
                continue
            if resolved := _resolve(row, machine, is_used or row.model == machine.id):
                signature = signature or output.add_signature()
                counts = listed[row.id], overridden[row.id, machine.id]
                output.add_class(row.id, machine.id, resolved.timing, signature, counts)
                output.add_outcomes(signature, machine.id, resolved.outcomes)


def _count_instructions(declared: Declared) -> tuple[Counter[int], Counter[tuple[int, int | None]]]:
    """How many instructions list each class, and how many of them have an InstRW on each model."""
    listed: Counter[int] = Counter()
    overridden: Counter[tuple[int, int | None]] = Counter()
    for listing, instructions in declared.listings.items():
        models = winning_overrides(declared, listing)
        for key in set(listing.classes):
            listed[key] += len(instructions)
            for model in models:
                overridden[key, model] += len(instructions)
    return listed, overridden


def _resolve(row: ClassRow, machine: Machine, belongs: bool) -> _Resolved | None:
    """A class that does not belong to the model for certain needs a number of the model's own."""
    choices = machine.choices_alone(row.id)
    operands = [operand for choice in choices for operand in choice.operands or ()]
    if row.kind == "read":
        advances = [machine.leaves.advance(operand.members[0]) for operand in operands]
        if any(advance and (belongs or advance.model == machine.id) for advance in advances):
            return _Resolved(machine.outcomes_alone(row.id, choices))
        return None
    writes = [steps for operand in operands if (steps := machine.schedules.steps(operand))]
    if not any(belongs or step.model == machine.id for steps in writes for step in steps):
        return None
    one_leaf = len(choices) == len(operands) == len(writes[0]) == 1
    return _Resolved(machine.outcomes_alone(row.id, choices), writes[0][0].id if one_leaf else None)
