"""Builds the record of an expanded ``define_insn``."""

from mddb.ingest.gcc.attributes import Attributes
from mddb.ingest.gcc.definitions import Definition
from mddb.ingest.gcc.operands import OperandReader
from mddb.ingest.gcc.outline import Outline
from mddb.ingest.gcc.rtl import one_line
from mddb.ingest.gcc.templates import outputs
from mddb.records.instructions import Alternative, Instruction


def instruction_of(
    insn: Definition, outline: Outline | None, reader: OperandReader, attributes: Attributes
) -> Instruction:
    """``outline`` is that of ``insn.pattern``, which a cut form may lack."""
    assert insn.name is not None
    if outline is None:
        unknown = Alternative(settings=attributes.settings(insn, 1)[0])
        return Instruction(insn.name, insn.place, (unknown,))
    operands, all_choices, operand_count, def_count = reader.read(outline)
    count = len(all_choices)
    alternatives = [
        Alternative(asm, mnemonics, settings, choices)
        for (asm, mnemonics), settings, choices in zip(
            outputs(insn.template, count),
            attributes.settings(insn, count),
            all_choices,
            strict=True,
        )
    ]
    return Instruction(
        insn.name,
        insn.place,
        tuple(alternatives),
        operands,
        operand_count,
        def_count,
        condition=one_line(insn.condition or "") or None,
    )
