"""Collects the C that is run after ingest: a port's cost and fusion hooks, and the CPU tunings.

A *tuning* is the set of global variables, such as cost tables, that ``-mtune`` sets for a CPU.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from mddb.description.instructions import Attribute, attribute_enumerator
from mddb.description.port_code import (
    ADJUST_COST,
    EVERY_CPU,
    FIXED_FLAGS,
    FUSION,
    FUSION_PAIR,
    HOOK_NAMES,
    SHARED_REGISTERS,
    source_of,
    tuning_of,
)
from mddb.description.source import Description
from mddb.ingest.gcc.c.cpus import cpu_variables, read_tunes
from mddb.ingest.gcc.c.facts import selectors_of
from mddb.ingest.gcc.c.lowering import UNKNOWN
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.c.rows import macro_rows
from mddb.ingest.gcc.c.sources import CSources
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import Path, each_path
from mddb.port_c.values import Code, Value, nodes_of
from mddb.targets import GccTuningFlags

_DEEPEST_CALL = 8
_LONGEST_FUNCTION = 60_000
_MOST_PATHS = 50

_DEEPEST_IN_TUNING = 10
_LONGEST_IN_TUNING = 20_000


def hook_definitions(
    program: CProgram, attributes: Iterable[Attribute], tunings: Mapping[str, Code]
) -> dict[str, Code]:
    """The definitions needed to run the cost and fusion hooks, by name.

    They are the code of the hooks and their callees, the source text of those functions, and the
    enumerators of the attributes that they read.
    The functions in ``tunings`` are included, since a hook can call them through a pointer.
    A cost hook that never changes the cost of a true dependence is stored as 0, and is never run.
    """
    sources = program.sources
    hooks = {
        name: hook.name
        for name in (ADJUST_COST, FUSION, FUSION_PAIR, FIXED_FLAGS)
        if sources and (hook := sources.hook(name))
    }
    roots: dict[str, Code] = {name: ("id", function) for name, function in hooks.items()}
    if ADJUST_COST in hooks and _changes_nothing(program, hooks[ADJUST_COST]):
        roots[ADJUST_COST] = 0
    if not (roots.get(ADJUST_COST) or FUSION_PAIR in roots):
        return {ADJUST_COST: 0} if ADJUST_COST in roots else {}
    roots |= {x: code for x in SHARED_REGISTERS.values() if (code := program.test(x)) is not None}
    roots |= {name: code for name, code in tunings.items() if _is_function(code)}
    definitions = program.closure(roots, deepest=_DEEPEST_CALL, longest=_LONGEST_FUNCTION)
    nodes = (node for code in definitions.values() for node in nodes_of(code))
    names = {part for node in nodes for part in node if type(part) is str}
    for name, code in list(definitions.items()):
        if _is_function(code):
            definitions |= {source_of(name): (x.first_line, x.text) for x in program.written(name)}
    read = [each for each in attributes if f"get_attr_{each.name}" in names]
    for name, values, *_ in read:
        definitions |= {
            attribute_enumerator(name, value): number for number, value in enumerate(values)
        }
    return definitions | {HOOK_NAMES: tuple(sorted(names))}


def _is_function(code: Code) -> bool:
    return type(code) is tuple and code[0] == "function"


def _uncast(value: Value) -> Value:
    return _uncast(value[2]) if type(value) is tuple and value[0] == "cast" else value


def _changes_nothing(program: CProgram, hook: str) -> bool:
    insn, producer, cost = ("id", "insn"), ("id", "producer"), ("id", "cost")

    def run(path: Path) -> Value:
        interpreter = Interpreter(program.definition, path, {})
        return interpreter.call(hook, [insn, 0, producer, cost, 0], {})

    return all(_uncast(result) == cost for _, result in each_path(run, _MOST_PATHS))


def tuning_definitions(description: Description, port: CProgram) -> dict[str, Code]:
    """Each CPU's tuning, and the C definitions that the tunings use, by name.

    A tuning has the key ``tuning_of(cpu)``, and is a list of ``("=", global, value)`` assignments.
    """
    if (sources := port.sources) is None:
        return {}
    program, facts = port.as_initialised(), port.target.gcc_tuning
    tunes = read_tunes(sources, description.attributes).found
    texts = cpu_variables(tunes, selectors_of(description, sources)) | {EVERY_CPU: facts.sets}
    for cpu, more in facts.cpus.items():
        texts[cpu] = {**texts.get(cpu, {}), **more}
    lowered = {text: program.expression(text) for each in texts.values() for text in each.values()}
    values = {cpu: {name: lowered[x] for name, x in each.items()} for cpu, each in texts.items()}
    values[EVERY_CPU] |= {name: _assigned(name, program, sources) for name in facts.assigned}
    values[EVERY_CPU] |= {
        name: _flags(name, x, program, sources) for name, x in facts.flags.items()
    }
    roots = {tuning_of(cpu): _assignments(each) for cpu, each in values.items() if each}
    return program.closure(roots, _DEEPEST_IN_TUNING, _LONGEST_IN_TUNING)


def _assignments(values: Mapping[str, Code]) -> Code:
    return ("list", *(("=", name, code) for name, code in values.items()))


def _assigned(name: str, program: CProgram, sources: CSources) -> Code:
    """The code for a global's value: the ``switch`` that sets it, or else its first assignment."""
    for found, _ in sources.search(rf"{name}(?<!\w{name})(?:\[\d*\])* =\s([^;]*);", ".cc", ".c"):
        text = found.string
        if case := re.compile(rf":\s*{name} =").search(text):
            opening = text.rfind("switch (", 0, case.start())
            indent = re.compile(r"\n\s*(?=\{)").search(text, opening)
            switch = text[opening : text.find(f"{indent[0]}}}", opening)] if indent else ""
            return ("inline", program.statements(f"void *{name}; {switch}}} return {name};"))
        return program.expression(found[1])
    return UNKNOWN


def _flags(name: str, flags: GccTuningFlags, program: CProgram, sources: CSources) -> Code:
    text, path = sources.read(flags.file) or ("", "")

    def fields() -> Iterator[Code]:
        for (flag, *_, selector), place in macro_rows(text + "\n", path, flags.macro):
            yield ("field", flag, program.expression(flags.test.format(selector)), place.line, "")

    return ("table", name, path, 0, *fields())
