"""Reads the data needed to decode a port's assembly: templates, register names and C code."""

import re
from collections.abc import Sequence

from mddb.description.operand_kinds import CONSTANT, MEMORY, REGISTER
from mddb.description.port_code import PortCode, condition_test, constraint_test
from mddb.description.source import Description
from mddb.ingest.gcc.assembly.templates import TemplateReader
from mddb.ingest.gcc.c.facts import functions_of_insn
from mddb.ingest.gcc.c.hooks import hook_definitions, tuning_definitions
from mddb.ingest.gcc.c.lowering import UNKNOWN
from mddb.ingest.gcc.normalise.operand_types import Constraints
from mddb.port_c.values import Code

_NAMED_REGISTER = re.compile(r"\(reg(?::\w+)? ([A-Za-z_]\w*)\)")
_WORD = re.compile(r"[A-Za-z_]\w*")


def port_code(
    description: Description,
    templates: TemplateReader,
    patterns: Sequence[tuple[int, int]],
    constraints: Constraints,
) -> PortCode:
    """The output templates of every alternative, and all the C that may be run at query time.

    ``patterns`` pairs the index of each instruction with the index of its pattern.
    """
    program, registers = templates.program, templates.registers
    outputs = templates.outputs()
    instructions = description.instructions
    rows = {id(each.choices): each.choices for insn in instructions for each in insn.alternatives}
    roots: dict[str, Code] = {}
    for text in sorted({choice.constraint for row in rows.values() for choice in row}):
        allowed = constraints.allowed(text)
        if allowed.kinds & REGISTER:
            registers.allowed_by(text)
        if allowed.names and allowed.kinds & (CONSTANT | MEMORY) and not allowed.matches:
            letters = sorted(constraints.names(text, CONSTANT | MEMORY))
            calls = (("call", f"satisfies_constraint_{name}", ("id", "op")) for name in letters)
            roots[constraint_test(text)] = ("macro", ("op",), ("||", 0, *calls))
    for text in dict.fromkeys(insn.condition for insn in instructions if insn.condition):
        if (code := program.expression(text)) != UNKNOWN:
            roots[condition_test(text)] = ("macro", (), code)

    names = {"STACK_POINTER_REGNUM"}
    names.update(each.name for each in description.operand_types if each.kind == "predicate")
    names.update(*(_WORD.findall(rule.guard) for rule in description.forwardings if rule.guard))
    names.update(*(_NAMED_REGISTER.findall(description.patterns[n].text) for _, n in patterns))
    names |= functions_of_insn(each.default for each in description.attributes)
    names |= functions_of_insn(each.condition for each in description.classes)
    roots |= {name: code for name in sorted(names) if (code := program.test(name)) is not None}
    masks = {text: mask for text, mask in registers.allowed.items() if mask is not None}
    register_names, definitions = registers.names(), program.closure(roots)
    tunings = tuning_definitions(description, program)
    definitions |= tunings | hook_definitions(program, description.attributes, tunings)
    files = list(program.sources.files.values()) if program.sources else []
    return PortCode(outputs, register_names, masks, definitions, patterns, files)
