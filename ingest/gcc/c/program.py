"""Looks up the definitions in a port's C by name, and lowers each lazily to `Code`.

`Code` is the nested tuples that `mddb.port_c.interpreter` runs.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import reduce

from mddb.description.expr import Expr
from mddb.description.instructions import OperandType
from mddb.ingest.gcc.c.constants import enums_of, lower_constant
from mddb.ingest.gcc.c.lowering import UNKNOWN, Lowering
from mddb.ingest.gcc.c.sources import CDefinition, CSources
from mddb.ingest.gcc.directive import CODES, is_integer
from mddb.ingest.gcc.expand.iterators import Constants
from mddb.port_c.rtl_library import FUNCTIONS
from mddb.port_c.values import Code, nodes_of
from mddb.targets import target_named

# The length, in characters, of the longest C function worth running. Longer functions seldom give a
# definite result.
_LONGEST_TEST = 2500
_LONGEST_QUICK_TEST = 200
_DEEPEST_CALL = 4
# A macro with one of these prefixes is treated as unknown if it is defined as an integer. Such a
# definition is only a default, which `configure` may override.
_CONFIGURED = re.compile(r"TARGET_|HAVE_")


class CProgram:
    """A port's definitions by name, from its C files and from its ``.md`` constants and predicates.

    As in GCC, predicates and constraints become functions, such as ``satisfies_constraint_I``.
    """

    def __init__(
        self,
        sources: CSources | None,
        constants: Constants | None = None,
        types: Iterable[OperandType] = (),
    ) -> None:
        self.sources = sources
        self.target = target_named(sources.main.stem if sources else "")
        self._constants = constants or Constants()
        self._types = {
            each.name if each.kind == "predicate" else f"satisfies_constraint_{each.name}": each
            for each in types
        }
        self._found: dict[str, Sequence[CDefinition]] = {}
        self._lowered: dict[str, Code | None] = {}
        self._as_initialised = False

    def as_initialised(self) -> "CProgram":
        """A copy of the program in which structs count as constants, even without ``const``."""
        program = copy(self)
        program._as_initialised = True
        program._lowered = {name: code for name, code in self._lowered.items() if code != UNKNOWN}
        return program

    def definition(self, name: str) -> Code | None:
        """The code of a name, or None if the port does not define the name."""
        if name not in self._lowered:
            self._lowered[name] = self._lower(name)
        return self._lowered[name]

    def expression(self, text: str) -> Code:
        return Lowering(self.sources).expression(text)

    def statements(self, text: str) -> Code:
        return Lowering(self.sources).statements(text)

    def test(self, name: str, longest: int = _LONGEST_TEST) -> Code | None:
        """Like `definition`, but None for a function of more than ``longest`` characters."""
        found = self.written(name)
        if found and found[0].kind == "function" and len(found[0].text) > longest:
            return None
        return self.definition(name)

    def quick_test(self, name: str) -> Code | None:
        return self.test(name, _LONGEST_QUICK_TEST)

    def written(self, name: str) -> Sequence[CDefinition]:
        """The distinct definitions of a name in the port's C files."""
        if name not in self._found:
            found: list[CDefinition] = []
            if self.sources:
                found += self.sources.find_all(name, "function", "macro", "variable", own=True)
            if self.sources and not found:
                # Look in included ports too (arm, for aarch64), but skip their non-static globals.
                found += (
                    each
                    for each in self.sources.find_all(name, "function", "variable")
                    if each.kind == "function"
                    or each.place.path.endswith(".h")
                    or each.text.lstrip().startswith("static")
                )
            self._found[name] = [*{x.replacement or x.text: x for x in found}.values()]
        return self._found[name]

    def closure(
        self, roots: Mapping[str, Code], deepest: int = _DEEPEST_CALL, longest: int = _LONGEST_TEST
    ) -> dict[str, Code]:
        """The roots and the definitions that they use, up to ``deepest`` references away."""
        definitions, seen = dict(roots), set(roots)
        pending = list(roots.values())
        for _ in range(deepest):
            names = {name for code in pending for name in _names_in(code)} - seen
            seen |= names
            reached = {x: self.test(x, longest) for x in sorted(names) if x not in FUNCTIONS}
            reached = {name: code for name, code in reached.items() if code is not None}
            definitions |= reached
            pending = list(reached.values())
        # A macro beyond that depth still needs an entry, or it would be mistaken for an enumerator.
        beyond = {name for code in pending for name in _names_in(code)} - seen
        for name in sorted(filter(str.isupper, beyond)):
            if name in self._constants.values or not self.written(name):
                if (code := self.definition(name)) is not None:
                    definitions[name] = code if not _names_in(code) else UNKNOWN
            elif name not in FUNCTIONS:
                definitions[name] = UNKNOWN
        return definitions

    def _lower(self, name: str) -> Code | None:
        if name in self._constants.values:
            value = self._constants.resolve(name)
            return int(value) if is_integer(value) else ("id", value)
        if name in self._types:
            return _function_of(self._types[name], self)
        found = self.written(name)
        if not found:
            if name.isupper() and name.lower() in CODES:
                return ("enumerator", name)
            return enums_of(self.sources).definition(name) if self.sources else None
        if len(found) != 1 or self.sources is None:
            return UNKNOWN
        (only,) = found
        if only.kind == "function":
            return Lowering(self.sources).function(only)
        if only.kind == "variable":
            return lower_constant(only, self.sources, self._as_initialised)
        code = Lowering(self.sources).macro(only)
        return UNKNOWN if type(code) is int and _CONFIGURED.match(name) else code


def _names_in(code: Code) -> set[str]:
    """The functions that code calls, and the globals that it reads."""
    nodes = [node for node in nodes_of(code) if len(node) > 1]
    local = {node[1][1] for node in nodes if node[0] == "=" and _is_variable(node[1])}
    local.update(*(node[1] for node in nodes if node[0] in ("function", "macro")))
    return {node[1] for node in nodes if node[0] in ("id", "global", "call")} - local


def _is_variable(code: Code) -> bool:
    return type(code) is tuple and code[0] == "id"


_OP, _MODE = ("id", "op"), ("id", "mode")


def _function_of(operand_type: OperandType, program: CProgram) -> Code:
    """A predicate or constraint as the C function that genpreds.cc would write for it."""
    body = operand_type.body
    if body is None:
        return UNKNOWN
    if operand_type.kind == "predicate":
        # If the operand has the wrong mode, the result is unknown rather than false: this may be a
        # define_special_predicate, which does not check the mode.
        mode = ("||", ("call", "has_mode", _OP, _MODE), UNKNOWN)
        return ("function", ("op", "mode"), ("return", ("&&", _test(body, program), mode)))
    prologue = (
        ("=", ("id", "ival"), ("call", "INTVAL", _OP)),
        ("=", _MODE, ("call", "GET_MODE", _OP)),
    )
    return ("function", ("op",), ("block", *prologue, ("return", _test(body, program))))


def _test(test: Expr, program: CProgram) -> Code:
    """The code of a predicate's RTL test, as genpreds.cc writes it in C."""
    parts = (_test(each, program) for each in test.args)
    if junction := {"and": "&&", "ior": "||", "not": "!", "if_then_else": "?:"}.get(test.op):
        return (junction, *parts)
    if test.op == "match_operand":
        return ("call", test.name, _OP, ("id", f"{test.mode}mode") if test.mode else _MODE)
    if test.op == "match_code":
        subject = reduce(_step, test.name or "", _OP)
        return ("call", "has_code", subject, test.value)
    text = test.value or ""
    if test.op != "match_test" or len(text) > _LONGEST_TEST:
        return UNKNOWN
    if text.startswith("{"):
        return ("inline", program.statements(text))
    return program.expression(text)


def _step(subject: Code, letter: str) -> Code:
    if letter.isdigit():
        return ("call", "XEXP", subject, int(letter))
    return ("call", "XVECEXP", subject, 0, ord(letter) - ord("a"))
