"""The rows that the decoders read: LLVM's registers and idioms; a GCC port's registers and C."""

import json

from mddb.records.mc import Idiom, McInfo, Register, VectorPseudo
from mddb.records.templates import PortCode
from mddb.schema import mc, templates
from mddb.store.flatten.batch import SOURCE_ID, Batch


def add_mc_info(batch: Batch, info: McInfo) -> None:
    batch.rows[mc.mc_target].append((SOURCE_ID, info.target, info.release))
    batch.add_each(_add_register, info.registers)
    batch.add_each(_add_idiom, info.idioms)
    batch.add_each(_add_vector_pseudo, info.vector_pseudos)


def _add_register(batch: Batch, register: Register) -> None:
    number = len(batch.rows[mc.mc_register]) + 1
    place = batch.place(register.place)
    key = batch.add(mc.mc_register, SOURCE_ID, number, register.name, register.constant, *place)
    batch.add_set(mc.mc_register_unit, key, register.units)
    batch.add_set(mc.mc_register_name, key, register.asm_names)
    batch.add_set(mc.mc_register_class, key, register.classes)


def _add_idiom(batch: Batch, idiom: Idiom) -> None:
    model, condition = batch.models[idiom.model], batch.expression(idiom.condition)
    key = batch.add(mc.idiom, model, condition, idiom.zero, *batch.place(idiom.place))
    instructions = [batch.instructions[name] for name in idiom.instructions]
    batch.add_set(mc.idiom_instruction, key, instructions)
    batch.add_set(mc.idiom_use, key, idiom.uses)


def _add_vector_pseudo(batch: Batch, pseudo: VectorPseudo) -> None:
    ends = batch.instructions[pseudo.base], batch.instructions[pseudo.name]
    batch.rows[mc.vector_pseudo].append((*ends, pseudo.lmul, pseudo.sew))


def add_port_code(batch: Batch, code: PortCode) -> None:
    batch.rows[templates.instruction_pattern] = [
        (instruction + 1, pattern + 1) for instruction, pattern in code.patterns
    ]
    batch.rows[templates.register_name] = [
        (SOURCE_ID, position, *each) for position, each in enumerate(code.registers)
    ]
    batch.rows[templates.constraint_registers] = [
        (SOURCE_ID, text, hex(mask)) for text, mask in code.allowed.items()
    ]
    encode = json.JSONEncoder(separators=(",", ":")).encode
    batch.rows[templates.c_code] = [
        (SOURCE_ID, name, encode(definition)) for name, definition in code.definitions.items()
    ]
