"""Checks an itinerary's operand cycles, which go by operand slot, against the operands."""

from collections.abc import Iterator

from mddb.audit.rules.operand_misalignment.operands import (
    Group,
    Itinerary,
    Misalignment,
    Operand,
    Operands,
)
from mddb.timing.llvm.declarations import Ids

_FALLBACK = "so LLVM falls back on the latency of the stages."


def cycle_slips(entry: Itinerary) -> Iterator[tuple[Group, Misalignment]]:
    cycles = entry.cycles
    is_too_long = all(len(cycles) > _capacity(group.operands, cycles) for group in entry.groups)
    for group in entry.groups:
        slip = _on_defs(group.operands, cycles) or _skips_immediates(group.operands, cycles)
        if is_too_long and not slip:
            text = (
                f"the {len(cycles)} cycles {list(cycles)} outnumber its operands. If they were"
                " written for other operands, LLVM applies them to the wrong ones."
            )
            slip = Misalignment("more cycles than operands", "note", text)
        if slip:
            yield group, slip


def _capacity(operands: Operands, cycles: Ids) -> int:
    implicit = sum(operand.number is None for operand in (*operands.defs, *operands.uses))
    return len(cycles) if operands.variadic else operands.total + implicit


def _explicit(operands: tuple[Operand, ...]) -> dict[int, Operand]:
    return {s.number: s for s in operands if s.number is not None and s.role != "optional"}


def _on_defs(operands: Operands, cycles: Ids) -> Misalignment | None:
    defs = _explicit(operands.defs)
    if bare := [operand for number, operand in defs.items() if number >= len(cycles)]:
        text = f"the cycles {list(cycles)} end before the def {bare[0].name}, {_FALLBACK}"
        return Misalignment("def without a cycle", "note", text)
    first = {operand.role: number for number, operand in reversed(defs.items())}
    if not (operands.loads and "base" in first and "value" in first):
        return None
    base, value = first["base"], first["value"]
    if cycles[base] <= cycles[value]:
        return None
    text = (
        f"the base update {defs[base].name} is ready in cycle {cycles[base]}, after the loaded"
        f" value {defs[value].name} in cycle {cycles[value]}. LLVM delays the next use of the"
        " address longer than a use of the value."
    )
    return Misalignment("swapped cycles", "note", text)


def _skips_immediates(operands: Operands, cycles: Ids) -> Misalignment | None:
    """One cycle for each register, although an immediate stands before the last of them."""
    registers = _explicit(operands.defs) | _explicit(operands.uses)
    if len(cycles) != len(registers) or max(registers) < len(cycles):
        return None
    text = (
        f"the cycles {list(cycles)} have one entry for each register, but immediates count too."
        f" {registers[max(registers)].name} has none, {_FALLBACK}"
    )
    return Misalignment("cycles that skip immediates", "note", text)
