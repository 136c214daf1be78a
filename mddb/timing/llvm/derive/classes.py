"""Lists the classes that each model has, and resolves each write and read on its own."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mddb.timing.llvm.derive.declared import AdvanceRow, ClassRow, Declared, WriteRow
from mddb.timing.llvm.derive.instructions import winning_overrides
from mddb.timing.llvm.derive.machine import Machine
from mddb.timing.llvm.derive.output import Outcome, Output
from mddb.timing.llvm.derive.variants import Operand


def add_classes(declared: Declared, machines: Iterable[Machine], output: Output) -> None:
    for (key, model), entry in declared.entries.items():
        if model is not None:
            output.add_class(key, model, entry)
    listed, overridden = _count_instructions(declared)
    reached = {machine: declared.reached(machine.id) for machine in machines}
    for row in declared.classes.values():
        if row.kind == "itinerary":
            continue
        signature = None
        alone = Operand(row.id, (row.id,))
        for machine, used in reached.items():
            belongs = row.id in used or row.model == machine.id
            if not belongs and row.model is not None:
                continue
            resolve = _varying if row.id in machine.varying else _fixed
            outcomes, timing = resolve(row, alone, machine, belongs)
            if outcomes:
                signature = signature or output.add_signature()
                counts = listed.get(row.id, 0), overridden.get((row.id, machine.id), 0)
                output.add_class(row.id, machine.id, timing, signature, counts)
                output.add_outcomes(signature, machine.id, outcomes)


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


def _fixed(
    row: ClassRow, alone: Operand, machine: Machine, belongs: bool
) -> tuple[list[Outcome], int | None]:
    """A class's outcome, if the model has the class, and its timing, if it has only one."""
    numbers = _numbers(row, alone, machine, belongs)
    if not numbers:
        return [], None
    if row.kind == "read":
        return [Outcome(None, row.id, machine.schedules.add((), (alone,)))], None
    outcome = Outcome(None, row.id, machine.schedules.add((alone,), ()))
    return [outcome], numbers[0].id if len(numbers) == 1 else None


def _varying(
    row: ClassRow, alone: Operand, machine: Machine, belongs: bool
) -> tuple[list[Outcome], int | None]:
    choices = machine.choices(alone.members)
    operands = [operand for choice in choices for operand in choice.operands]
    found = [_numbers(row, operand, machine, belongs) for operand in operands]
    if not any(found):
        return [], None
    outcomes = machine.alone(row.id, choices)
    one_leaf = row.kind == "write" and len(outcomes) == len(found) == len(found[0]) == 1
    return outcomes, found[0][0].id if one_leaf else None


def _numbers(
    row: ClassRow, operand: Operand, machine: Machine, belongs: bool
) -> Sequence[WriteRow | AdvanceRow]:
    """Timings or an advance. Unless the class is known to belong, one must be the model's own."""
    numbers: Sequence[WriteRow | AdvanceRow]
    if row.kind == "read":
        advance = machine.leaves.advance(operand.members[0])
        numbers = (advance,) if advance else ()
    else:
        numbers = machine.schedules.steps(operand) or ()
    return numbers if belongs or any(number.model == machine.id for number in numbers) else ()
