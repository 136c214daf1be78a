"""Reads the instructions, operand types and patterns that an excerpt of TableGen shows."""

import re
from collections.abc import Iterator, Mapping

from mddb.description.instructions import (
    Alternative,
    Instruction,
    Operand,
    OperandType,
    OperandTypeKind,
    Pattern,
    PatternKind,
)
from mddb.ingest.excerpt.llvm_records import LlvmRecords
from mddb.ingest.excerpt.td.statements import (
    Arguments,
    LexicalScope,
    WrittenDef,
    WrittenStatement,
    record_name,
    record_names,
    string_of,
)
from mddb.ingest.hit_lists import Passage
from mddb.ingest.llvm.tablegen import written_patterns
from mddb.ingest.llvm.tablegen.source_text import (
    Brackets,
    Item,
    TdToken,
    brackets_of,
    dags_in,
    spelling,
    walk,
)
from mddb.ingest.llvm.tablegen.written_patterns import (
    CUT,
    WrittenPattern,
    find_patterns,
    operand_of,
    operator_of,
)

# The classes of llvm/Target/Target.td whose first argument is the operand's type.
_OPERAND_CLASSES = (
    "Operand",
    "OperandWithDefaultOps",
    "OptionalDefOperand",
    "PredicateOperand",
    "BranchTargetOperand",
)
_MNEMONIC = re.compile(r"[A-Za-z]{2,}")


def read_operand_type(definition: WrittenDef, records: LlvmRecords) -> bool:
    scope, parents = definition.statement.scope, definition.parents
    kind: OperandTypeKind
    types: tuple[str, ...] | None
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
    operand_type = OperandType(
        definition.name, kind, definition.place, tuple(dict.fromkeys(types or ()))
    )
    return records.operand_types.setdefault(operand_type.name, operand_type) is operand_type


def read_instruction(definition: WrittenDef, records: LlvmRecords) -> bool:
    """Record the definition if it is an instruction, and return whether it was recorded.

    An instruction has ``outs`` or ``ins``, or derives directly from ``Instruction``.
    """
    items, scope = definition.statement.items, definition.statement.scope
    lists = _operand_lists(definition)
    if definition.name is None or not (lists or "Instruction" in definition.parents):
        return False
    if not (scope.outermost or _name_has_mnemonic(definition.name, definition)):
        return False
    sched = Arguments(definition.parents.get("Sched"), "schedrw")["schedrw"]
    classes = record_names(definition.field("SchedRW") or sched, scope) or ()
    itinerary = record_name(definition.field("Itinerary"), scope)
    records.name_reads_or_writes(classes)
    records.name_classes((itinerary,) if itinerary else (), "itinerary")
    outs = lists.get("outs")
    outputs = _leading_outputs(outs, _register_types(items), records.operand_types) if outs else ()
    instruction = Instruction(
        definition.name,
        definition.place,
        (Alternative(),),
        tuple(outputs),
        itinerary=itinerary,
        sched_classes=classes,
    )
    return records.instructions.setdefault(instruction.name, instruction) is instruction


def _operand_lists(definition: WrittenDef) -> dict[str | None, Brackets]:
    """The ``outs`` and ``ins`` dags in a definition's arguments or body, by operator."""
    values = [
        *definition.arguments,
        definition.field("OutOperandList"),
        definition.field("InOperandList"),
    ]
    dags = (dag for value in values if (dag := brackets_of(value, "(")))
    return {operator_of(dag): dag for dag in dags if operator_of(dag) in ("outs", "ins")}


def _name_has_mnemonic(name: str, definition: WrittenDef) -> bool:
    """Whether a def's name contains its mnemonic, as ``ADDrr`` contains "add".

    If so, the def is probably not in a multiclass, where its name would be a suffix such as ``rr``.
    """
    found = (_MNEMONIC.match(string_of(part) or "") for part in definition.arguments)
    return any(mnemonic and mnemonic[0].lower() in name.lower() for mnemonic in found)


def _register_types(items: list[Item]) -> set[str | None]:
    """The types of the operands that a ``set`` pattern writes. These must be register types."""
    return {
        operand[1]
        for dag in dags_in(items)
        if operator_of(dag) == "set" and dag.closed
        for part in dag.parts()[:-1]
        for item in walk(part)
        if isinstance(item, TdToken) and (operand := operand_of(item))
    }


def _leading_outputs(
    outs: Brackets, registers: set[str | None], operand_types: Mapping[str, OperandType]
) -> Iterator[Operand]:
    """The output operands, stopping at the first that is not known to be a register.

    A non-register operand might have sub-operands, which would shift the later operand numbers.
    Inputs are not read: a parent class can add outputs, so the inputs' numbers are unknown.
    """
    first, *rest = outs.parts()
    for number, part in enumerate([first[1:], *rest]):
        operand = operand_of(part[0]) if len(part) == 1 and isinstance(part[0], TdToken) else None
        name, type_name = operand or (None, None)
        if type_name is None:
            return
        if type_name not in registers and (
            type_name not in operand_types or operand_types[type_name].kind == "operand"
        ):
            return
        yield Operand(number, name, "def", type_name, register=True)


# The pattern fragment classes of llvm/Target/TargetSelectionDAG.td. Each maps to the names of its
# leading template parameters, of which the last, "frag", holds the pattern.
_FRAGMENTS = {
    "PatLeaf": ("frag",),
    "PatFrag": ("ops", "frag"),
    "OutPatFrag": ("ops", "frag"),
    "PatFrags": ("ops", "frag"),
}


def defined_patterns(definition: WrittenDef, passage: Passage) -> Iterator[Pattern]:
    """The pattern of a definition that is a ``Pat``, a fragment or a ``ComplexPattern``."""
    for parent, call in definition.parents.items():
        if call is None:
            continue
        if parent == "ComplexPattern" and definition.name:
            yield _complex(definition, call, passage)
        elif parent in _FRAGMENTS and definition.name:
            if fragment := _fragment(Arguments(call, *_FRAGMENTS[parent])["frag"]):
                yield _describe(fragment, "fragment", definition, passage)
        elif pat := written_patterns.pat_of(call):
            yield _describe(pat, "pat", definition, passage)


def instruction_patterns(definition: WrittenDef, passage: Passage) -> Iterator[Pattern]:
    for written in find_patterns(definition.statement.items, bare_dags=False):
        pattern = _describe(written, "instruction", definition, passage)
        yield pattern._replace(instructions=(definition.name,) if definition.name else ())


def templates(statement: WrittenStatement, passage: Passage) -> Iterator[Pattern]:
    """The patterns in a statement that is not a complete record, such as a multiclass's ``def``.

    Each pattern is named after the enclosing class or multiclass.
    """
    scope = statement.scope
    items = statement.items[2:] if statement.keyword.endswith("class") else statement.items
    patterns = list(find_patterns(items, bare_dags=bool(statement.keyword)))
    if not statement.keyword:
        patterns += _loose_patterns(items, scope)
    types = written_patterns.type_parameters(scope.variables)
    for written in sorted(patterns, key=lambda each: each.start):
        place = passage.place_at(written.start)
        pattern = written_patterns.describe(
            written, passage.text, "template", scope.owner, place, types
        )
        if pattern.operators or not written.cut_before:
            passage.understand(written.start, written.end)
            yield pattern._replace(name_inferred=scope.inferred and scope.owner is not None)


def _describe(
    written: WrittenPattern, kind: PatternKind, definition: WrittenDef, passage: Passage
) -> Pattern:
    pattern = written_patterns.describe(
        written, passage.text, kind, definition.name, definition.place
    )
    required = Arguments(definition.parents.get("Requires"), "preds")["preds"]
    names = record_names(definition.field("Predicates") or required, definition.statement.scope)
    return pattern._replace(condition=" && ".join(names) if names and kind != "fragment" else None)


def _fragment(value: list[Item]) -> WrittenPattern | None:
    group = brackets_of(value, "(") or brackets_of(value, "[")
    if group is None or group.head:
        return None
    dags = [group] if group.is_dag else [item for item in group.items if isinstance(item, Brackets)]
    if not dags:
        return None
    return WrittenPattern(dags, [], group.start, group.end, cut_after=not group.closed)


def _complex(definition: WrittenDef, call: Brackets, passage: Passage) -> Pattern:
    arguments = Arguments(call, "ty", "numops", "fn", "roots")
    scope = definition.statement.scope
    value_type = record_name(arguments["ty"], scope)
    text = spelling(passage.text, call.start, call.end)
    roots = dict.fromkeys(record_names(arguments["roots"], scope) or ())
    return Pattern(
        "complex",
        definition.name,
        text if call.closed else f"{text} {CUT}",
        definition.place,
        operators=tuple((root, None) for root in roots),
        types=(value_type,) if value_type else (),
    )


def _loose_patterns(items: list[Item], scope: LexicalScope) -> Iterator[WrittenPattern]:
    """The patterns in dags whose enclosing statement is missing from the excerpt."""
    for item in items:
        if not isinstance(item, Brackets):
            continue
        if item.is_dag and _is_matched_side(item, scope):
            yield WrittenPattern([item], [], item.start, item.end, cut_before=True, cut_after=True)
        elif item.bracket == "<" and not item.opened:
            last_argument = (item.parts() or [[]])[-1]
            yield from _loose_patterns(item.items[: len(item.items) - len(last_argument)], scope)


def _is_matched_side(dag: Brackets, scope: LexicalScope) -> bool:
    """Whether a dag is from the source (input) side of a pattern, and not from its result.

    Operators in the source are SelectionDAG nodes, which have lower-case names. Operators in the
    result are instructions.
    """
    operators = filter(None, map(operator_of, dags_in([dag])))
    first = next((name for name in operators if not written_patterns.is_value_type(name)), "")
    declared = scope.variables.get(first)
    is_node = first.replace("_", "").islower() or declared not in (None, "Instruction")
    return is_node and written_patterns.is_operation(first) and written_patterns.is_pattern(dag)
