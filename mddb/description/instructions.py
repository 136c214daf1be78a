"""Instructions, their operands, flags, attributes, roles and features, and patterns."""

from typing import Literal, NamedTuple, get_args

from mddb.description.expr import Expr
from mddb.description.place import Place

Role = Literal[
    "load", "store", "alu", "shift", "mul", "div", "branch", "fload", "fadd", "fmul", "fdiv"
]
ROLES: tuple[str, ...] = get_args(Role)
FLOAT_ROLES: frozenset[Role] = frozenset({"fload", "fadd", "fmul", "fdiv"})

OperandRole = Literal["def", "use", "def-use", "clobber"]
OperandTypeKind = Literal[
    "predicate", "constraint", "operand", "register_class", "register_operand"
]
PatternKind = Literal[
    "define_insn",
    "define_expand",
    "define_split",
    "define_peephole",
    "define_peephole2",
    "instruction",
    "pat",
    "fragment",
    "complex",
    "template",
]

# Marks an attribute value that a partial source does not show, as distinct from the default.
NOT_SHOWN = Expr("symbol_ref", value="not shown")

# The field of TableGen's Instruction that sets each MCID flag; see InstrInfoEmitter::emitRecord.
FLAG_OF_FIELD = {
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
_FOLDED = {field.lower(): flag.lower() for field, flag in FLAG_OF_FIELD.items()}


class RoleOperand(NamedTuple):
    """An operand that takes part in a role, such as the result of an add.

    For GCC, ``kinds`` is the mask of `operand_kinds` that the role allows. ``code`` is the RTL code
    that the role requires of a ``match_operator``.
    """

    number: int
    role: Literal["def", "use"]
    kinds: int | None = None
    code: str | None = None


class RoleUse(NamedTuple):
    """A role, such as ``load``, that an alternative can play, and the operands involved."""

    role: Role
    operands: tuple[RoleOperand, ...]
    id: int = 0
    alternative_id: int = 0
    signature_id: int | None = None


class Attribute(NamedTuple):
    """A GCC attribute. ``values`` is empty if the attribute is numeric.

    A partial source may set an attribute without declaring it. The default is then `NOT_SHOWN`, the
    values are those that the source mentions, and the place is the first setting. An undeclared
    attribute that is only tested is not stored, and has no place.
    """

    name: str
    values: tuple[str, ...]
    default: Expr | None
    const: bool
    place: Place | None
    id: int = 0


class Setting(NamedTuple):
    """The value that an insn gives an attribute in one alternative. ``*`` gives no setting."""

    attribute: str
    value: Expr
    place: Place


class Operand(NamedTuple):
    """A numbered GCC operand, or one MachineInstr operand of an LLVM instruction.

    An LLVM operand with sub-operands, such as an address, gives one `Operand` for each.

    kind      for GCC, the RTL code, such as ``match_operand``. For LLVM, the ``OperandType`` field;
              a sub-operand gets that of the operand that contains it.
    register  true if the MachineInstr operand is a register
    flags     the names of MCOI flags, and ``EarlyClobber``
    """

    number: int
    name: str | None = None
    role: OperandRole | None = None
    type: str | None = None
    kind: str | None = None
    register: bool | None = None
    reg_class: str | None = None
    predicate: str | None = None
    constraint: str | None = None
    tied_to: int | None = None
    flags: tuple[str, ...] = ()


class OperandChoice(NamedTuple):
    """The kinds of operand that a GCC predicate and constraint both allow in one alternative.

    ``kinds`` is a mask of `operand_kinds`. ``same_as`` is the operand that a matching constraint
    names.
    """

    number: int
    constraint: str
    kinds: int
    same_as: int | None = None


class FixedOperand(NamedTuple):
    """An operand that an InstAlias fixes: a register, by its record's name, or an integer."""

    number: int
    register: str | None
    value: int | None


class MnemonicAlias(NamedTuple):
    """Another mnemonic for an instruction, in lower case.

    ``asm`` is the InstAlias's assembly string, rewritten to use the instruction's operand names.
    """

    name: str
    asm: str | None = None
    fixed: tuple[FixedOperand, ...] = ()


class Alternative(NamedTuple):
    """One alternative of a ``define_insn``. An LLVM instruction has exactly one.

    mnemonics     the mnemonics in lower case, with the usual spelling first. The GCC reader leaves
                  this field empty, and puts the mnemonics in `PortCode` instead.
    requirement   the features that a CPU needs for a GCC alternative to be ``enabled``, if any
    number        the alternative's index, which is set when it is stored
    signature_id  an id shared by the alternatives that get the same classes on every model
    """

    asm: str | None = None
    mnemonics: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    choices: tuple[OperandChoice, ...] = ()
    roles: tuple[RoleUse, ...] = ()
    aliases: tuple[MnemonicAlias, ...] = ()
    requirement: Expr | None = None
    number: int = 0
    id: int = 0
    requirement_id: int | None = None
    instruction_id: int = 0
    signature_id: int | None = None


class Instruction(NamedTuple):
    """A ``define_insn`` after expansion, or an LLVM Instruction.

    condition       the insn's C condition
    sched_classes   LLVM's ``SchedRW``
    features        LLVM's ``Predicates``
    generic         true for LLVM's target-independent opcodes
    transient       true for copy-like and meta instructions, whose default latency is 0
    sched_rw_unset  true if ``SchedRW`` was never set, as opposed to set to an empty list
    requirement     the features that a CPU needs (see `mddb.description.features`); None if unknown
    """

    name: str
    place: Place
    alternatives: tuple[Alternative, ...]
    operands: tuple[Operand, ...] = ()
    operand_count: int | None = None
    def_count: int | None = None
    opcode: int | None = None
    size: int | None = None
    flags: tuple[str, ...] | None = None
    tsflags: int | None = None
    implicit_uses: tuple[str, ...] | None = None
    implicit_defs: tuple[str, ...] | None = None
    operand_table: str | None = None
    condition: str | None = None
    itinerary: str | None = None
    sched_classes: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    generic: bool = False
    transient: bool = False
    codegen_only: bool = False
    no_scheduling_info: bool = False
    sched_rw_unset: bool | None = None
    requirement: Expr | None = None
    id: int = 0
    source_id: int = 0
    itinerary_id: int | None = None
    class_ids: tuple[int, ...] = ()

    def has(self, *flags: str) -> bool:
        """Whether the instruction is known to have any of these flags."""
        own = self.flags or ()
        for flag in flags:  # noqa: SIM110 (any() is slower, and the audit asks very often)
            if flag in own:
                return True
        return False

    @property
    def may_load(self) -> bool | None:
        return None if self.flags is None else "MayLoad" in self.flags


class OperandType(NamedTuple):
    """A GCC predicate or constraint; an LLVM Operand, RegisterClass or RegisterOperand.

    types     LLVM's value types, or a GCC constraint's register class or kind (``memory``)
    always    the mask of `operand_kinds` that a predicate always accepts
    possibly  the mask of `operand_kinds` that a predicate may accept
    examples  the names of a few registers, as an operand of this type prints them
    """

    name: str
    kind: OperandTypeKind
    place: Place
    types: tuple[str, ...] = ()
    body: Expr | None = None
    always: int | None = None
    possibly: int | None = None
    examples: tuple[str, ...] = ()
    id: int = 0


class Pattern(NamedTuple):
    """An RTL or SelectionDAG pattern, after expansion.

    operators     each operator in the pattern, with its mode or type if written. A PatFrag is
                  listed by name, and searches look inside it.
    types         every mode or type that the pattern mentions
    instructions  the LLVM instructions that the pattern selects
    operands      (name, type) pairs; set only for the kind ``template``, which has no `Instruction`
                  to hold them
    """

    kind: PatternKind
    name: str | None
    text: str
    place: Place
    result: str | None = None
    condition: str | None = None
    operators: tuple[tuple[str, str | None], ...] = ()
    types: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    operands: tuple[tuple[str, str | None], ...] = ()
    name_inferred: bool = False
    id: int = 0


def folded_flag(spelling: str) -> str:
    """A flag's name in lower case. ``Convergent`` and ``isConvergent`` both give ``convergent``."""
    return _FOLDED.get(spelling.lower(), spelling.lower())


def attribute_enumerator(attribute: str, value: str) -> str:
    """The name that a value of a GCC attribute has in C, as write_attr_valueq spells it."""
    return f"{attribute}_{value}".upper()
