"""Reads the instructions in the order of their opcodes, with their declared and inferred flags."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from mddb.description.instructions import FLAG_OF_FIELD, Alternative, Instruction
from mddb.ingest.llvm.normalise.mnemonics import mnemonics
from mddb.ingest.llvm.normalise.operands import OperandListReader, value_types
from mddb.ingest.llvm.normalise.patterns import (
    BITCAST,
    MAY_LOAD,
    MAY_STORE,
    SIDE_EFFECTS,
    PatternNode,
    Selection,
    destination_of,
    expand,
    is_bitcast,
    predicate_names,
    source_of,
)
from mddb.ingest.llvm.normalise.places import Places
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.values import Value

_GENERIC_OPCODE = re.compile(r"^[ \t]*HANDLE_TARGET_OPCODE\((\w+)\)", re.MULTILINE)

# From LLVM 22, a target uses this class to redefine a generic instruction's operands.
_SPECIALIZED = "TargetSpecializedStandardPseudoInstruction"

# The opcodes that MachineInstr::isTransient lists.
_COPY_LIKE = frozenset(
    {"COPY", "COPY_LANEMASK", "G_PHI", "INSERT_SUBREG", "PHI", "REG_SEQUENCE", "SUBREG_TO_REG"}
)
# The opcodes that isMetaInstruction lists up to LLVM 14, which has no isMeta field.
_META = re.compile(
    r"ARITH_FENCE|CFI_INSTRUCTION|DBG_\w+|(EH|GC)_LABEL|IMPLICIT_DEF|KILL|LIFETIME_\w+|PSEUDO_PROBE"
)

_INFERRED = {MAY_LOAD: "MayLoad", MAY_STORE: "MayStore", SIDE_EFFECTS: "UnmodeledSideEffects"}


def generic_order(records: Records, opcodes_def: str) -> list[str] | None:
    """The generic opcodes in a ``TargetOpcodes.def``; None if they do not match the records."""
    listed = _GENERIC_OPCODE.findall(opcodes_def)
    defined = [record.name for record in _with_opcodes(records) if _is_generic(record)]
    return listed if sorted(listed) == sorted(defined) else None


def read_instructions(
    records: Records, selections: Iterable[Selection], generic_names: Sequence[str] | None
) -> list[Instruction]:
    """The instructions in opcode order. Without ``generic_names``, generic ones get no opcode."""
    generic: list[Record] = []
    of_target: list[Record] = []
    for record in _with_opcodes(records):
        (generic if _is_generic(record) else of_target).append(record)
    if generic_names is not None:
        generic = [records[name] for name in generic_names]
    # The order of CodeGenTarget::ComputeInstrsByEnum: pseudos first, then by name.
    of_target.sort(key=lambda record: (not record.bit("isPseudo"), record.name))
    first_known = len(generic) if generic_names is None else 0
    reader = _InstructionReader(records, selections)
    return [
        reader.read(record, opcode if opcode >= first_known else None)
        for opcode, record in enumerate(generic + of_target)
    ]


def _with_opcodes(records: Records) -> list[Record]:
    return [record for record in records.derived("Instruction") if not record.is_a(_SPECIALIZED)]


def _is_generic(record: Record) -> bool:
    return record.string("Namespace") == "TargetOpcode"


def _alternatives(asm: str | None) -> tuple[Alternative]:
    return (Alternative(asm, mnemonics(asm)) if asm else Alternative(),)


class _InstructionReader:
    def __init__(self, records: Records, selections: Iterable[Selection]) -> None:
        self._operands = OperandListReader(records)
        self._places = Places(records)
        self._flags = FlagReader(records, selections)
        self._alternatives = cache(_alternatives)
        self._specialized = {
            record.text("Instruction"): record for record in records.derived(_SPECIALIZED)
        }

    def read(self, declared: Record, opcode: int | None) -> Instruction:
        record = self._specialized.get(declared.name, declared)
        operands = self._operands.read(record)
        flags = self._flags.read(record, operands.flags)
        itinerary = record.ref("Itinerary")
        generic = _is_generic(declared)
        return Instruction(
            name=declared.name,
            place=self._places.of_instruction(declared),
            alternatives=self._alternatives(declared.string("AsmString")),
            operands=operands.operands,
            operand_count=len(operands.operands),
            def_count=operands.def_count,
            opcode=opcode,
            size=record.integer("Size"),
            flags=flags,
            tsflags=record.wide_integer("TSFlags"),
            implicit_uses=record.names("Uses"),
            implicit_defs=record.names("Defs"),
            itinerary=itinerary.name if itinerary and itinerary.name != "NoItinerary" else None,
            sched_classes=record.names("SchedRW") or (),
            features=predicate_names(record),
            generic=generic,
            transient="Meta" in flags or (generic and _is_transient_opcode(declared)),
            codegen_only=bool(record.bit("isCodeGenOnly")),
            no_scheduling_info=bool(record.bit("hasNoSchedulingInfo")),
            sched_rw_unset=record.names("SchedRW") is None,
        )


def _is_transient_opcode(record: Record) -> bool:
    if record.name in _COPY_LIKE:
        return True
    return not record.has("isMeta") and bool(_META.fullmatch(record.name))


class FlagReader:
    """Reads an instruction's MCID flags, both declared and inferred from its pattern."""

    def __init__(self, records: Records, selections: Iterable[Selection]) -> None:
        self._records = records
        renaming = records.target and records.target.bit("AllowRegisterRenaming")
        self._forced = () if renaming else ("ExtraDefRegAllocReq", "ExtraSrcRegAllocReq")
        self._shared: dict[tuple[str, ...], tuple[str, ...]] = {}
        # As in InferInstructionFlags, an instruction's effects come from the first pattern that
        # selects it and no other instruction.
        self._effects: dict[str, int] = {}
        self._bitcasts: set[str] = set()
        for selection in selections:
            if len(selection.instructions) == 1 and selection.instructions[0] not in self._effects:
                self._infer_from(selection)

    def read(self, instruction: Record, from_operands: Iterable[str]) -> tuple[str, ...]:
        text = instruction.text
        flags = {FLAG_OF_FIELD[field] for field in instruction.set_among(FLAG_OF_FIELD)}
        flags.update(from_operands, self._forced)
        if text("isUnpredicable") == "1":
            flags.discard("Predicable")
        if instruction.name in self._bitcasts:
            flags.add("Bitcast")
        effects = self._effects.get(instruction.name)
        if effects is not None:
            flags.update(flag for bit, flag in _INFERRED.items() if effects & bit)
        elif text("hasSideEffects") is None:
            flags.add("UnmodeledSideEffects")
        ordered = tuple(sorted(flags))
        return self._shared.setdefault(ordered, ordered)

    def _infer_from(self, selection: Selection) -> None:
        (name,) = selection.instructions
        effects = selection.mentions.effects
        is_own_pattern = selection.result is None
        if is_own_pattern and effects == BITCAST and self._is_bitcast(selection.record):
            self._bitcasts.add(name)
        self._effects[name] = effects

    def _is_bitcast(self, instruction: Record) -> bool:
        """Whether the whole pattern is a bitconvert of a leaf, as InstAnalyzer::IsNodeBitcast."""
        root = self._first_tree(instruction, source_of(instruction))
        lone = len(root.children) == 1 and root.children[0].leaf
        if not (lone and root.record and is_bitcast(root.record)):
            return False
        # A bitconvert between equal types does not count, since SimplifyTree removes it first.
        result = self._first_tree(instruction, destination_of(instruction))
        result_types = self._types(root) or self._types(result)
        return not result_types or result_types != self._types(root.children[0])

    def _first_tree(self, instruction: Record, pattern: Value) -> PatternNode:
        return next(iter(expand(self._records, instruction, pattern)), PatternNode(None))

    def _types(self, node: PatternNode) -> tuple[str, ...]:
        record = self._records.get(node.type) if node.type else node.record
        return value_types(record) if record else ()
