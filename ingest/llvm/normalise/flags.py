"""An instruction's MCID flags: those it declares and those that tblgen infers from patterns."""

from collections.abc import Iterable

from mddb.ingest.llvm.evaluate.table import Record, Records
from mddb.ingest.llvm.evaluate.values import Value
from mddb.ingest.llvm.normalise import mentions
from mddb.ingest.llvm.normalise.operand_types import value_types
from mddb.ingest.llvm.normalise.patterns import Selection
from mddb.ingest.llvm.normalise.trees import Node, destination_of, expand, source_of

# From InstrInfoEmitter::emitRecord.
_DECLARED = {
    "canFoldAsLoad": "FoldableAsLoad",
    "hasDelaySlot": "DelaySlot",
    "hasExtraDefRegAllocReq": "ExtraDefRegAllocReq",
    "hasExtraSrcRegAllocReq": "ExtraSrcRegAllocReq",
    "hasPostISelHook": "HasPostISelHook",
    "hasSideEffects": "UnmodeledSideEffects",
    "isAdd": "Add",
    "isAsCheapAsAMove": "CheapAsAMove",
    "isAuthenticated": "Authenticated",
    "isBarrier": "Barrier",
    "isBitcast": "Bitcast",
    "isBranch": "Branch",
    "isCall": "Call",
    "isCommutable": "Commutable",
    "isCompare": "Compare",
    "isConvergent": "Convergent",
    "isConvertibleToThreeAddress": "ConvertibleTo3Addr",
    "isEHScopeReturn": "EHScopeReturn",
    "isExtractSubreg": "ExtractSubreg",
    "isIndirectBranch": "IndirectBranch",
    "isInsertSubreg": "InsertSubreg",
    "isMeta": "Meta",
    "isMoveImm": "MoveImm",
    "isMoveReg": "MoveReg",
    "isNotDuplicable": "NotDuplicable",
    "isPreISelOpcode": "PreISelOpcode",
    "isPredicable": "Predicable",
    "isPseudo": "Pseudo",
    "isReMaterializable": "Rematerializable",
    "isRegSequence": "RegSequence",
    "isReturn": "Return",
    "isSelect": "Select",
    "isTerminator": "Terminator",
    "isTrap": "Trap",
    "mayLoad": "MayLoad",
    "mayRaiseFPException": "MayRaiseFPException",
    "mayStore": "MayStore",
    "usesCustomInserter": "UsesCustomInserter",
    "variadicOpsAreDefs": "VariadicOpsAreDefs",
}
_INFERRED = {
    mentions.MAY_LOAD: "MayLoad",
    mentions.MAY_STORE: "MayStore",
    mentions.SIDE_EFFECTS: "UnmodeledSideEffects",
}


class FlagReader:
    def __init__(self, records: Records, selections: Iterable[Selection]) -> None:
        self._records = records
        renaming = any(target.bit("AllowRegisterRenaming") for target in records.derived("Target"))
        self._forced = () if renaming else ("ExtraDefRegAllocReq", "ExtraSrcRegAllocReq")
        self._shared: dict[tuple[str, ...], tuple[str, ...]] = {}
        # InferInstructionFlags asks the first pattern whose result is just that instruction.
        self._effects: dict[str, int] = {}
        self._bitcasts: set[str] = set()
        for selection in selections:
            if len(selection.instructions) == 1 and selection.instructions[0] not in self._effects:
                self._note(selection)

    def read(self, instruction: Record, from_operands: Iterable[str]) -> tuple[str, ...]:
        text = instruction.text
        flags = {_DECLARED[field] for field in instruction.set_among(_DECLARED)}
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

    def _note(self, selection: Selection) -> None:
        (name,) = selection.instructions
        effects = selection.mentions.effects
        own = selection.result is None
        if own and effects == mentions.BITCAST and self._is_bitcast(selection.record):
            self._bitcasts.add(name)
        self._effects[name] = effects

    def _is_bitcast(self, instruction: Record) -> bool:
        """InstAnalyzer::IsNodeBitcast: the whole pattern is a bitconvert of a leaf."""
        root = self._first_tree(instruction, source_of(instruction))
        lone = len(root.children) == 1 and root.children[0].leaf
        if not (lone and root.record and mentions.is_bitcast(root.record)):
            return False
        # SimplifyTree has removed a bitconvert between equal types by then.
        result = self._first_tree(instruction, destination_of(instruction))
        result_types = self._types(root) or self._types(result)
        return not result_types or result_types != self._types(root.children[0])

    def _first_tree(self, instruction: Record, pattern: Value) -> Node:
        return next(iter(expand(self._records, instruction, pattern)), Node(None))

    def _types(self, node: Node) -> tuple[str, ...]:
        record = self._records.get(node.type) if node.type else node.record
        return value_types(record) if record else ()
