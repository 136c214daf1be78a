"""``--def`` and ``--use``: which operands of an LLVM pair are asked about."""

from collections.abc import Sequence
from itertools import product

from mddb.catalog.instructions import RegOperand
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.parties import Party
from mddb.names import some

Operand = str | int | None


class OperandChoice:
    """``missing`` says why the last party that had no such operand was passed over."""

    def __init__(self, def_: Operand = None, use: Operand = None) -> None:
        self._wanted = [None if it is None else str(it).removeprefix("$") for it in (def_, use)]
        self.missing: str | None = None
        self.notes: dict[str, None] = {}

    def slot_pairs(
        self, cpu_group: CpuGroup, first: Party, second: Party
    ) -> Sequence[tuple[RegOperand, RegOperand] | None]:
        """The likeliest dependences come first. GCC has the one pair None."""
        if cpu_group.source.compiler == "gcc":
            if any(self._wanted):
                self.notes[
                    "GCC's latencies do not depend on the operand; --def and --use are ignored"
                ] = None
            return [None]
        defs = self._chosen(cpu_group, first, first.slots.defs, self._wanted[0], "def")
        uses = self._chosen(cpu_group, second, second.slots.uses, self._wanted[1], "register use")
        return sorted(product(defs, uses), key=_unlikeliness)

    def _chosen(
        self,
        cpu_group: CpuGroup,
        party: Party,
        slots: Sequence[RegOperand],
        name: str | None,
        what: str,
    ) -> Sequence[RegOperand]:
        if party.instruction is None or (cpu_group.source.partial and not slots):
            number = int(name) if name and name.isdecimal() and len(name) < 10 else None
            if party.match.kind == "itinerary" and number is None:
                self.notes[
                    "no instruction shows the class's operands; give --def and --use as numbers"
                ] = None
            return slots or [RegOperand(name, number, 0)]
        if name is None and slots:
            return slots
        chosen = [slot for slot in slots if name in (slot.name, str(slot.operand))] or [
            slot for slot in slots if (slot.name or "").lower() == (name or "").lower()
        ]
        if not chosen:
            insn = party.instruction.name
            listed = some((f"{slot.name} ({slot.operand})" for slot in slots), 12)
            self.missing = (
                f"{insn} has no {what} called {name}; it has {listed}"
                if slots
                else f"{insn} has no {what}, variable operands aside; try `query latency {insn}`"
            )
        return chosen


def _unlikeliness(pair: tuple[RegOperand, RegOperand]) -> int:
    """An implicit register mostly feeds itself; whether it fits another operand is not stored."""
    defined, used = pair
    if defined.implicit == used.implicit:
        return 2 * (defined.implicit and defined.name != used.name)
    return 1
