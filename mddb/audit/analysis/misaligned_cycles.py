"""Checks an itinerary's operand cycles, which go by operand slot, against the operands."""

from collections.abc import Iterator

from mddb.audit.analysis.llvm_dealt import Form, Itinerary, Slip
from mddb.audit.analysis.llvm_listings import Ids
from mddb.audit.analysis.llvm_shapes import Shape, Slot

_FALLBACK = "so LLVM falls back on the latency of the stages."


def cycle_slips(entry: Itinerary) -> Iterator[tuple[Form, Slip]]:
    cycles = entry.cycles
    is_too_long = all(len(cycles) > _capacity(form.shape, cycles) for form in entry.forms)
    for form in entry.forms:
        slip = _on_defs(form.shape, cycles) or _skips_immediates(form.shape, cycles)
        if is_too_long and not slip:
            text = (
                f"the {len(cycles)} cycles {list(cycles)} outnumber its operands. If they were"
                " written for other operands, LLVM applies them to the wrong ones."
            )
            slip = Slip("more cycles than operands", "note", text)
        if slip:
            yield form, slip


def _capacity(shape: Shape, cycles: Ids) -> int:
    implicit = sum(slot.number is None for slot in (*shape.defs, *shape.uses))
    return len(cycles) if shape.variadic else shape.operands + implicit


def _explicit(slots: tuple[Slot, ...]) -> dict[int, Slot]:
    return {s.number: s for s in slots if s.number is not None and s.role != "optional"}


def _on_defs(shape: Shape, cycles: Ids) -> Slip | None:
    defs = _explicit(shape.defs)
    if bare := [slot for number, slot in defs.items() if number >= len(cycles)]:
        text = f"the cycles {list(cycles)} end before the def {bare[0].name}, {_FALLBACK}"
        return Slip("def without a cycle", "note", text)
    first = {slot.role: number for number, slot in reversed(defs.items())}
    if not (shape.loads and "base" in first and "value" in first):
        return None
    base, value = first["base"], first["value"]
    if cycles[base] <= cycles[value]:
        return None
    text = (
        f"the base update {defs[base].name} is ready in cycle {cycles[base]}, after the loaded"
        f" value {defs[value].name} in cycle {cycles[value]}. LLVM delays the next use of the"
        " address longer than a use of the value."
    )
    return Slip("swapped cycles", "note", text)


def _skips_immediates(shape: Shape, cycles: Ids) -> Slip | None:
    """One cycle for each register, although an immediate stands before the last of them."""
    registers = _explicit(shape.defs) | _explicit(shape.uses)
    if len(cycles) != len(registers) or max(registers) < len(cycles):
        return None
    text = (
        f"the cycles {list(cycles)} have one entry for each register, but immediates count too."
        f" {registers[max(registers)].name} has none, {_FALLBACK}"
    )
    return Slip("cycles that skip immediates", "note", text)
