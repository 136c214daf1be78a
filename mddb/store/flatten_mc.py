"""The rows of LLVM's registers, idioms and vector pseudos."""

from mddb.records.mc import Idiom, McInfo, Register, VectorPseudo
from mddb.schema import mc as tables
from mddb.store.flatten_batch import SOURCE_ID, Batch


def add_mc_info(batch: Batch, info: McInfo) -> None:
    batch.rows[tables.mc_target].append((SOURCE_ID, info.target, info.release))
    batch.add_each(_add_register, info.registers)
    batch.add_each(_add_idiom, info.idioms)
    batch.add_each(_add_vector_pseudo, info.vector_pseudos)


def _add_register(batch: Batch, register: Register) -> None:
    number = len(batch.rows[tables.mc_register]) + 1
    place = batch.place(register.place)
    key = batch.add(tables.mc_register, SOURCE_ID, number, register.name, register.constant, *place)
    batch.add_set(tables.mc_register_unit, key, register.units)
    batch.add_set(tables.mc_register_name, key, register.asm_names)
    batch.add_set(tables.mc_register_class, key, register.classes)


def _add_idiom(batch: Batch, idiom: Idiom) -> None:
    model, condition = batch.models[idiom.model], batch.expression(idiom.condition)
    key = batch.add(tables.idiom, model, condition, idiom.zero, *batch.place(idiom.place))
    instructions = [batch.instructions[name] for name in idiom.instructions]
    batch.add_set(tables.idiom_instruction, key, instructions)
    batch.add_set(tables.idiom_use, key, idiom.uses)


def _add_vector_pseudo(batch: Batch, pseudo: VectorPseudo) -> None:
    ends = batch.instructions[pseudo.base], batch.instructions[pseudo.name]
    batch.rows[tables.vector_pseudo].append((*ends, pseudo.lmul, pseudo.sew))
