"""The rows of instructions, their operands and attributes, and patterns."""

from mddb.records.description import Description
from mddb.records.instructions import (
    Alternative,
    Attribute,
    Instruction,
    Operand,
    OperandType,
    Pattern,
)
from mddb.schema import instructions as tables
from mddb.store.flatten_batch import SOURCE_ID, Batch, count


def add_instructions(batch: Batch, description: Description) -> None:
    for attribute in description.attributes:
        _add_attribute(batch, attribute)
    for instruction in description.instructions:
        _add_instruction(batch, instruction)
    for operand_type in description.operand_types:
        _add_operand_type(batch, operand_type)
    for pattern in description.patterns:
        _add_pattern(batch, pattern)


def _add_attribute(batch: Batch, attribute: Attribute) -> None:
    default = batch.expression(attribute.default)
    place = batch.place(attribute.place)
    key = batch.add(tables.attribute, SOURCE_ID, attribute.name, default, attribute.const, *place)
    batch.add_list(tables.attribute_value, key, attribute.values)


def _add_instruction(batch: Batch, instruction: Instruction) -> None:
    key = batch.add(
        tables.instruction,
        SOURCE_ID,
        instruction.name,
        instruction.opcode,
        instruction.operand_count,
        instruction.def_count,
        instruction.size,
        None if instruction.tsflags is None else hex(instruction.tsflags),
        count(instruction.flags),
        count(instruction.implicit_uses),
        count(instruction.implicit_defs),
        instruction.operand_table,
        instruction.condition,
        batch.classes[instruction.itinerary],
        instruction.generic,
        instruction.transient,
        instruction.codegen_only,
        instruction.no_scheduling_info,
        *batch.place(instruction.place),
    )
    batch.add_set(tables.instruction_flag, key, instruction.flags or ())
    batch.add_set(tables.instruction_feature, key, instruction.features)
    classes = [batch.classes[name] for name in instruction.sched_classes]
    batch.add_list(tables.instruction_class, key, classes)
    batch.rows[tables.implicit_register] += [
        (key, role, position, name)
        for role, names in (("def", instruction.implicit_defs), ("use", instruction.implicit_uses))
        for position, name in enumerate(names or ())
    ]
    _add_operands(batch, key, instruction.operands)
    for number, alternative in enumerate(instruction.alternatives):
        _add_alternative(batch, key, number, alternative)


def _add_operands(batch: Batch, instruction_id: int, operands: tuple[Operand, ...]) -> None:
    batch.rows[tables.operand] += [
        (
            instruction_id,
            operand.number,
            operand.name,
            operand.role,
            operand.type,
            operand.kind,
            operand.register,
            operand.reg_class,
            operand.predicate,
            operand.constraint,
            operand.tied_to,
        )
        for operand in operands
    ]
    batch.rows[tables.operand_flag] += [
        (instruction_id, operand.number, flag)
        for operand in operands
        if operand.flags
        for flag in dict.fromkeys(operand.flags)
    ]


def _add_alternative(
    batch: Batch, instruction_id: int, number: int, alternative: Alternative
) -> None:
    key = batch.add(tables.alternative, instruction_id, number, alternative.asm, None)
    batch.add_list(tables.mnemonic, key, alternative.mnemonics)
    for attribute, value, place in alternative.settings:
        row = key, batch.attributes[attribute], batch.expression(value), *batch.place(place)
        batch.rows[tables.attribute_setting].append(row)
    for choice in alternative.choices:
        chosen = key, choice.number, choice.constraint, choice.kinds, choice.same_as
        batch.rows[tables.operand_choice].append(chosen)
    for use in alternative.roles:
        use_id = batch.add(tables.role_use, SOURCE_ID, use.role, key, None)
        batch.rows[tables.role_operand] += [
            (use_id, operand.role, operand.number, operand.kinds, operand.code)
            for operand in dict.fromkeys(use.operands)
        ]


def _add_operand_type(batch: Batch, operand_type: OperandType) -> None:
    key = batch.add(
        tables.operand_type,
        SOURCE_ID,
        operand_type.name,
        operand_type.kind,
        batch.expression(operand_type.body),
        operand_type.always,
        operand_type.possibly,
        *batch.place(operand_type.place),
    )
    batch.add_list(tables.operand_value_type, key, operand_type.types)


def _add_pattern(batch: Batch, pattern: Pattern) -> None:
    key = batch.add(
        tables.pattern,
        SOURCE_ID,
        pattern.kind,
        pattern.name,
        pattern.name_inferred,
        pattern.text,
        pattern.result,
        pattern.condition,
        *batch.place(pattern.place),
    )
    batch.rows[tables.pattern_operator] += [
        (key, position, name, mode) for position, (name, mode) in enumerate(pattern.operators)
    ]
    batch.add_set(tables.pattern_type, key, pattern.types)
    batch.add_set(tables.pattern_instruction, key, pattern.instructions)
    for position, operand in enumerate(pattern.operands):
        batch.rows[tables.pattern_operand].append((key, position, *operand))
