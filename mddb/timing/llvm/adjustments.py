"""The adjustments that LLVM targets make in C++ to an itinerary's latencies.

mddb does not read that C++, so the rules of LLVM 14 to 21 are restated here. Each rule names the
function that it follows. The opcode lists are in `mddb.targets`. As in LLVM's scheduling DAG, an
*edge* is a dependence from a def to a use.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple, Protocol, cast

from mddb.answer import Step
from mddb.catalog.entities import load_all
from mddb.catalog.instructions import RegOperand
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.logic import conjunction
from mddb.description.expr import Expr
from mddb.description.instructions import Instruction
from mddb.description.mc import Register
from mddb.description.scheduling import Timing
from mddb.timing.model import Adjustment, DepCost, SchedInsn


class _ShownOperands(Protocol):
    """The known operands of an instruction, from a line of assembly or fixed by an InstAlias.

    ``printed`` is None for an alias.
    """

    operands: tuple[object, ...]
    printed: str | None


class EdgeEnd(NamedTuple):
    """The def or the use of an edge. ``entry`` is its instruction's InstrItinData."""

    insn: SchedInsn
    opcode: Instruction
    operand: RegOperand
    entry: Timing

    @property
    def line(self) -> tuple[object, ...] | None:
        """The operands, if the insn is a line of assembly. Registers are given by record name."""
        shown = cast(_ShownOperands | None, self.insn.match.facts)
        return shown.operands if shown and shown.printed is not None else None

    def value(self, number: int) -> object:
        """An operand's register or immediate; None if the user's query does not give it."""
        shown = cast(_ShownOperands | None, self.insn.match.facts)
        return shown.operands[number] if shown and number < len(shown.operands) else None

    def register(self, operand: RegOperand) -> object:
        return operand.name if operand.implicit else self.value(operand.operand or 0)


class SchedEdge(NamedTuple):
    """A def, a use, and the description's latency between them.

    ``default`` is the producer's defaultDefLatency.
    """

    producer: EdgeEnd
    consumer: EdgeEnd
    declared: DepCost
    default: int

    @property
    def figure(self) -> int | None:
        """The latency that the operand cycles give; None if they give none."""
        return None if self.declared.via == "fallback" else self.declared.latency

    def adjusted_to(self, latency: int | None, function: str, reason: str) -> Adjustment:
        if latency is None:
            return Adjustment(None, function, note=reason)
        if latency == self.declared.latency:
            return Adjustment(latency)
        step = Step(f"{function} makes it {latency}: {reason}", None, "hook")
        return Adjustment(latency, function, by_operands=True, steps=(step,))

    def fallback(self, instr_latency: int | None, function: str, reason: str) -> Adjustment:
        """The adjustment when the operand cycles give no latency.

        computeOperandLatency then takes the larger of the instruction's latency and the default.
        """
        return self.adjusted_to(
            None if instr_latency is None else max(instr_latency, self.default), function, reason
        )


class TargetCode:
    """A target's latency rules, for one CPU's features. This base class adjusts nothing."""

    # The subtarget features that the rules test.
    tested: Collection[str] = ()

    def __init__(self, features: Collection[str]) -> None:
        self.features = frozenset(features).intersection(self.tested)

    def has(self, *features: str) -> bool:
        return not self.features.isdisjoint(features)

    def cases(self, edge: SchedEdge) -> list[Adjustment]:
        """The adjustments of an edge, in the order tested."""
        return []

    def traits(self, end: EdgeEnd) -> Hashable:
        """A key for the properties of the instruction that `cases` tests, besides its itinerary."""
        return None


class _R600(TargetCode):
    def cases(self, edge: SchedEdge) -> list[Adjustment]:
        if edge.figure is not None:
            return []
        return [edge.fallback(2, "R600InstrInfo::getInstrLatency", "every instruction takes 2")]


class _PowerPc(TargetCode):
    # The features that identify the CPUs on which a branch waits longer for a condition register.
    tested = (
        "Directive750", "Directive7400", "Directive970", "DirectiveE5500", "DirectivePwr4",
        "DirectivePwr5", "DirectivePwr5x", "DirectivePwr6", "DirectivePwr6x", "DirectivePwr7",
        "DirectivePwr8",
    )  # fmt: skip

    def cases(self, edge: SchedEdge) -> list[Adjustment]:
        producer = edge.producer
        cycles = producer.entry.operand_cycles or ()
        instr_latency = max((1, *cycles[: producer.opcode.def_count]))
        if self._is_condition(producer.operand) and edge.consumer.opcode.has("Branch"):
            latency = instr_latency if edge.figure is None else edge.figure
            delay = 2 if self.features else 0
            reason = f"a condition register takes {latency}, and {delay} more into a branch"
            return [edge.adjusted_to(latency + delay, "PPCInstrInfo::getOperandLatency", reason)]
        if edge.figure is not None:
            return []
        reason = "only the operand cycles of the results count, and the stages do not"
        return [edge.fallback(instr_latency, "PPCInstrInfo::getInstrLatency", reason)]

    def traits(self, end: EdgeEnd) -> Hashable:
        return end.opcode.has("Branch"), end.opcode.def_count

    @staticmethod
    def _is_condition(operand: RegOperand) -> bool:
        if operand.implicit:
            return bool(re.match(r"CR\d", operand.name or ""))
        return operand.reg_class in ("CRRC", "CRBITRC")


class _Hexagon(TargetCode):
    tested = ("v60", "tinycore", "nvs")
    # Fields of TSFlags, from HexagonInstrFormats.td.
    _TYPE, _HVX_TYPES = 0x7F, range(6, 32)
    _NEW_VALUE_STORABLE, _CUR_LOADABLE = 1 << 19, 1 << 21
    _IN_ONE_PACKET = Expr("match_test", value="the two share a packet")

    def cases(self, edge: SchedEdge) -> list[Adjustment]:
        function = "HexagonSubtarget::adjustSchedDependency"
        if edge.consumer.opcode.name in ("COPY", "REG_SEQUENCE"):
            return [edge.adjusted_to(None, function, "a copy takes the latency to its own users")]
        apart = self._apart(edge)
        if reason := self._can_share_a_packet(edge):
            together = edge.adjusted_to(0, function, reason)
            return [together._replace(condition=self._IN_ONE_PACKET), apart]
        return [apart]

    def traits(self, end: EdgeEnd) -> Hashable:
        opcode, flags = end.opcode, self._NEW_VALUE_STORABLE | self._CUR_LOADABLE
        stores = opcode.has("MayStore") and len(opcode.operands)
        special = opcode.name in ("S2_allocframe", "COPY", "REG_SEQUENCE") and opcode.name
        return self._is_hvx(opcode), (opcode.tsflags or 0) & flags, stores, special

    def _apart(self, edge: SchedEdge) -> Adjustment:
        latency = edge.declared.latency or 0
        if edge.figure == 0:
            return edge.adjusted_to(
                1, "HexagonInstrInfo::getOperandLatency", "no figure is below 1"
            )
        if self.has("v60") and (not self.has("tinycore") or self._is_hvx(edge.producer.opcode)):
            reason = "from V60 on, a latency is halved and rounded up"
            return edge.adjusted_to((latency + 1) // 2, "HexagonSubtarget::updateLatency", reason)
        return Adjustment(latency)

    def _can_share_a_packet(self, edge: SchedEdge) -> str | None:
        """The reason why the consumer can use the result in the producer's packet; else None.

        This follows canExecuteInBundle and isToBeScheduledASAP, which test instructions, not edges.
        So if two lines of assembly can pass any register within a packet, every edge between them
        can have latency 0.
        """
        first, second = edge.producer, edge.consumer
        defs, uses = first.insn.operands.defs, second.insn.operands.uses
        if first.opcode.name == "S2_allocframe" and second.opcode.has("MayStore"):
            base = second.value(0) if second.line else second.operand.operand == 0 and "R29"
            if base == "R29" and not second.opcode.def_count:
                return "a store to the new frame can go with allocframe"
        if self.has("nvs") and (second.opcode.tsflags or 0) & self._NEW_VALUE_STORABLE:
            stored = [use for use in uses if use.operand == len(second.opcode.operands) - 1]
            if _share_a_register(edge, defs, stored):
                return "the store can take the result as a .new value"
        is_cur = self.has("v60") and (first.opcode.tsflags or 0) & self._CUR_LOADABLE
        if is_cur and _share_a_register(edge, defs[:1], (*second.insn.operands.defs, *uses)):
            return "the load can give its result as a .cur value"
        return None

    def _is_hvx(self, opcode: Instruction) -> bool:
        return (opcode.tsflags or 0) & self._TYPE in self._HVX_TYPES


def _share_a_register(
    edge: SchedEdge, defs: Sequence[RegOperand], uses: Sequence[RegOperand]
) -> bool:
    """Whether any of the defs is the same register as any of the uses. Overlap is not enough."""
    first, second = edge.producer, edge.consumer
    if first.line and second.line:
        return not {*map(first.register, defs)}.isdisjoint(map(second.register, uses))
    if first.operand not in defs or second.operand not in uses:
        return False
    model = first.insn.model
    names = {first.operand.reg_class or first.operand.name, second.operand.reg_class}
    return any(names <= each for each in _names_of_registers(model.db, model.source.id))


@remembered
def _names_of_registers(db: Reader, source_id: int) -> list[set[str]]:
    """For each register, the set of its name and the names of its register classes."""
    return [{each.name, *each.classes} for each in load_all(db, Register, source_id)]


class _Arm(TargetCode):
    """The rules of ARMBaseInstrInfo.

    A memory access is *quick* if its address has the faster form. An indexed load is quick if it
    has no shift or ``lsl #2``. A vldN or a register list is quick if it is 8-byte aligned.
    """

    _A8, _A9 = ("a7", "a8"), ("a9", "a15", "krait")
    tested = (*_A8, *_A9, "vldn-align")
    _GET_LATENCY = "ARMBaseInstrInfo::getOperandLatency"

    def cases(self, edge: SchedEdge) -> list[Adjustment]:
        # The consumer's address matters only if it stores a register list.
        stores = edge.consumer.opcode.has("MayStore")
        choices = self._addresses(edge.producer), self._addresses(edge.consumer, stores)
        cases = [
            self._latency(edge, first, second)._replace(condition=conjunction(one, other))
            for (one, first), (other, second) in product(*choices)
        ]
        if len(choices[1]) > 1 and all(
            one.latency == other.latency for one, other in zip(cases[::2], cases[1::2], strict=True)
        ):
            cases = cases[1::2]
        return cases if len({case.latency for case in cases}) > 1 else cases[-1:]

    def traits(self, end: EdgeEnd) -> Hashable:
        opcode = end.opcode
        shown = self._is_quick(end), self._list_length(end)
        return _arm_group(opcode.name), opcode.has("Branch"), opcode.def_count, shown

    def _latency(self, edge: SchedEdge, quick: bool, quick_use: bool) -> Adjustment:
        first, second = edge.producer, edge.consumer
        group = _arm_group(first.opcode.name)
        if group == "copy":
            return edge.adjusted_to(1, self._GET_LATENCY, "a copy takes 1")
        instr_latency, instr_reason = self._instr_latency(first, quick)
        if first.operand.reg_class == "CCR" or first.operand.name == "CPSR":
            if group == "float flags":
                latency = 1 if self.has(*self._A9) else 20
                return edge.adjusted_to(
                    latency, self._GET_LATENCY, "flags come from the float unit"
                )
            if second.opcode.has("Branch"):
                return edge.adjusted_to(0, self._GET_LATENCY, "flags into a branch are free")
            return edge.adjusted_to(
                instr_latency, self._GET_LATENCY, f"flags wait for the end, and {instr_reason}"
            )
        if first.operand.implicit or second.operand.implicit:
            reason = f"an implicit operand has no cycle, and {instr_reason}"
            return edge.fallback(instr_latency, self._GET_LATENCY, reason)
        figure, reason = edge.figure, ""
        if (first.operand.operand or 0) >= (first.opcode.def_count or 0):
            figure = self._list_figure(edge, quick, quick_use)
            reason = "the first register of a list has cycles of its own"
        if figure is None:
            return edge.fallback(instr_latency, "ARMBaseInstrInfo::getInstrLatency", instr_reason)
        change, why = self._change(first, quick)
        if change and figure + change > 0:
            return edge.adjusted_to(figure + change, "adjustDefLatency", why)
        return edge.adjusted_to(figure, self._GET_LATENCY, reason)

    def _change(self, end: EdgeEnd, quick: bool) -> tuple[int, str]:
        """The change to a def's latency and its reason, as in adjustDefLatency."""
        group = _arm_group(end.opcode.name)
        if group in ("indexed", "thumb indexed") and quick and self.has(*self._A8, *self._A9):
            return -1, "an offset that is unshifted or has lsl #2 takes a cycle less"
        if group == "vldn" and not quick and self.has("vldn-align"):
            return 1, "a vector load takes a cycle more unless it is 8-byte aligned"
        return 0, ""

    def _instr_latency(self, end: EdgeEnd, quick: bool) -> tuple[int | None, str]:
        """An instruction's latency and the reason, as in getInstrLatency and getNumMicroOps."""
        stages = end.entry.latency or 0
        if (end.entry.uops or 0) >= 0:
            change, why = self._change(end, quick)
            if change and stages + change > 0:
                return stages + change, why
            return stages, f"the last stage ends in cycle {stages}"
        length = self._list_length(end)
        if not end.opcode.has("Variadic"):
            uops = 2  # a Q register, which is moved as two D registers
        elif length is None:
            return None, "the latency grows with the list of registers; give a line of assembly"
        elif end.opcode.name.startswith("V"):
            uops = length // 2 + 1
        elif self.has(*self._A8):
            uops = max(2, (length + 1) // 2)
        elif self.has("a9"):
            uops = length // 2 + (0 if quick and length % 2 == 0 else 1)
        else:
            uops = length
        return uops, "a list of registers takes a cycle for each micro-op"

    def _list_figure(self, edge: SchedEdge, quick: bool, quick_use: bool) -> int | None:
        """The latency from a def that is not in ``outs``, such as a register in an ldm's list."""
        first, second = edge.producer, edge.consumer
        written = self._list_cycle(first, quick, ("ldm", "vldms", "vldmd"), missing=2)
        read = self._list_cycle(second, quick_use, ("stm", "vstms", "vstmd"), missing=1)
        latency = written - read + 1
        bypass = first.entry.bypass(first.operand.operand)
        if latency > 0 and bypass and bypass == second.entry.bypass(second.operand.operand):
            return latency - 1
        return latency if latency >= 0 else None

    def _list_cycle(self, end: EdgeEnd, quick: bool, groups: Sequence[str], missing: int) -> int:
        """The operand cycle of a list's first register, as in getLDMDefCycle or getSTMUseCycle."""
        group = _arm_group(end.opcode.name)
        if group not in groups or end.operand.operand != len(end.opcode.operands) - 1:
            cycle = end.entry.operand_cycle(end.operand.operand)
            return missing if cycle is None else cycle
        if group == "ldm":
            return 3
        if group == "stm":
            return 4 if self.has(*self._A8) else 1
        if self.has(*self._A9):
            return 1 if quick and group in ("vldmd", "vstmd") else 2
        return 2 if self.has(*self._A8) else 3

    def _addresses(self, end: EdgeEnd, counts: bool = True) -> list[tuple[Expr | None, bool]]:
        """The (condition, is quick) pairs of a memory access; two if it may or may not be quick."""
        if (quick := counts and self._is_quick(end)) is not None:
            return [(None, quick)]
        name = "load" if end.opcode.may_load else "store"
        indexed = _arm_group(end.opcode.name) in ("indexed", "thumb indexed")
        text = f"the {name} has no shift, or lsl #2" if indexed else f"the {name} is 8-byte aligned"
        return [(Expr("match_test", value=text), True), (None, False)]

    def _is_quick(self, end: EdgeEnd) -> bool | None:
        group = _arm_group(end.opcode.name)
        if group in ("indexed", "thumb indexed"):
            if not isinstance(shift := end.value(3), int):
                return None
            # An Arm offset is packed as ARM_AM::getAM2Opc packs it, where lsl is 2.
            amount, is_lsl = shift & 0xFFF, group == "thumb indexed" or shift >> 13 & 7 == 2
            return amount == 0 or (amount == 2 and is_lsl)
        if group == "vldn":
            hint = end.value((end.opcode.def_count or 0) + 1)
            return True if isinstance(hint, int) and hint >= 8 else None
        return None if end.opcode.has("Variadic") else False

    @staticmethod
    def _list_length(end: EdgeEnd) -> int | None:
        """The length of a line's register list. Like LLVM, this counts implicit operands too."""
        opcode = end.opcode
        if end.line is None or not opcode.has("Variadic"):
            return None
        implicit = len(opcode.implicit_defs or ()) + len(opcode.implicit_uses or ())
        return len(end.line) - len(opcode.operands) + 1 + implicit


@cache
def opcode_group(target: str, opcode: str) -> str | None:
    """The name of the list in `mddb.targets` that contains an opcode, such as ``ldm``; or None."""
    from mddb.targets import target_named  # most lookups need no TOML

    groups = target_named(target).llvm_opcodes
    return next((name for name, pattern in groups.items() if re.fullmatch(pattern, opcode)), None)


_arm_group = partial(opcode_group, "ARM")


# The rules of each target, by the name of its Target record.
TARGET_CODE: dict[str, type[TargetCode]] = {
    "ARM": _Arm,
    "Hexagon": _Hexagon,
    "PPC": _PowerPc,
    "R600": _R600,
}
