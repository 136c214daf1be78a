"""Reads definitions of instructions and operand types.

An instruction's class is the target's own and is not shown, so its flags, size, assembly text and
number of operands stay unknown.
"""

import re
from collections.abc import Iterator, Mapping

from mddb.ingest.excerpt.findings import Findings
from mddb.ingest.excerpt.td_values import (
    Arguments,
    Definition,
    record_name,
    record_names,
    string_of,
)
from mddb.ingest.llvm.source_text import Group, Item, Word, walk
from mddb.ingest.llvm.written_patterns import operand_of, operator_of
from mddb.records.instructions import (
    Alternative,
    Instruction,
    Operand,
    OperandRole,
    OperandType,
    OperandTypeKind,
)

# The classes of llvm/Target/Target.td whose first argument is the operand's type.
_OPERAND_CLASSES = (
    "Operand",
    "OperandWithDefaultOps",
    "OptionalDefOperand",
    "PredicateOperand",
    "BranchTargetOperand",
)
_BUILT_IN_IMMEDIATE = re.compile(r"[if]\d+imm")
_MNEMONIC = re.compile(r"[A-Za-z]{2,}")
_ROLES: dict[str, OperandRole] = {"outs": "def", "ins": "use"}


def read_operand_type(definition: Definition, findings: Findings) -> bool:
    scope, parents = definition.statement.scope, definition.parents
    kind: OperandTypeKind
    if parent := next((name for name in _OPERAND_CLASSES if name in parents), None):
        value_type = record_name(Arguments(parents[parent], "ty")["ty"], scope)
        kind, types = "operand", (value_type,) if value_type else None
    elif "RegisterClass" in parents:
        listed = Arguments(parents["RegisterClass"], "namespace", "regTypes")["regTypes"]
        kind, types = "register_class", record_names(listed, scope)
    elif "RegisterOperand" in parents:
        kind, types = "register_operand", None
    else:
        return False
    if definition.name is None:
        return False
    found = OperandType(definition.name, kind, definition.place, tuple(dict.fromkeys(types or ())))
    return findings.operand_types.setdefault(found.name, found) is found


def read_instruction(definition: Definition, findings: Findings) -> bool:
    """Only an instruction has ``outs`` and ``ins``."""
    items, scope = definition.statement.items, definition.statement.scope
    lists = _operand_lists(items)
    if definition.name is None or not (lists or "Instruction" in definition.parents):
        return False
    if not (scope.outermost or _spells_own_mnemonic(definition.name, items)):
        return False
    sched = Arguments(definition.parents.get("Sched"), "schedrw")["schedrw"]
    classes = record_names(definition.field("SchedRW") or sched, scope) or ()
    itinerary = record_name(definition.field("Itinerary"), scope)
    findings.name_reads_or_writes(classes)
    findings.name_classes((itinerary,) if itinerary else (), "itinerary")
    instruction = Instruction(
        definition.name,
        definition.place,
        (Alternative(),),
        tuple(_leading_operands(lists, _register_types(items), findings.operand_types)),
        itinerary=itinerary,
        sched_classes=classes,
    )
    return findings.instructions.setdefault(instruction.name, instruction) is instruction


def _dags(items: list[Item]) -> Iterator[Group]:
    return (item for item in walk(items) if isinstance(item, Group) and item.is_dag)


def _operand_lists(items: list[Item]) -> list[Group]:
    return [dag for dag in _dags(items) if operator_of(dag) in _ROLES]


def _spells_own_mnemonic(name: str, items: list[Item]) -> bool:
    """In a multiclass, a ``def`` has only the end of a name, and its mnemonic is an argument."""
    texts = (string_of([item]) or "" for item in walk(items))
    mnemonics = filter(None, map(_MNEMONIC.match, texts))
    return any(mnemonic[0].lower() in name.lower() for mnemonic in mnemonics)


def _register_types(items: list[Item]) -> set[str | None]:
    """What a pattern sets is a register."""
    return {
        operand[1]
        for dag in _dags(items)
        if operator_of(dag) == "set" and dag.closed
        for part in dag.parts()[:-1]
        for item in walk(part)
        if isinstance(item, Word) and (operand := operand_of(item))
    }


def _leading_operands(
    lists: list[Group], registers: set[str | None], known: Mapping[str, OperandType]
) -> Iterator[Operand]:
    """Operands are numbered by slot, so the list ends at one that might fill several."""
    if [operator_of(dag) for dag in lists] not in (["outs"], ["outs", "ins"]):
        return
    number = 0
    for dag in lists:
        for item in dag.items[1:]:
            if isinstance(item, Word) and item.text == ",":
                continue
            name, written = (operand_of(item) if isinstance(item, Word) else None) or (None, None)
            if written is None:
                return
            register = written in registers or (
                written in known and known[written].kind != "operand"
            )
            if not (register or _BUILT_IN_IMMEDIATE.fullmatch(written)):
                return
            yield Operand(number, name, _ROLES[operator_of(dag) or ""], written, register=register)
            number += 1
        if not dag.closed:
            return
