"""Works out which operand kinds and RTL codes each predicate and constraint accepts.

A *kind* is register, memory, integer constant and so on: a bit from `description.operand_kinds`.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from mddb.conditions.logic import fold
from mddb.description.expr import Expr
from mddb.description.instructions import OperandType
from mddb.description.operand_kinds import (
    ANY,
    BUILTIN_PREDICATES,
    CONST_INT,
    CONSTANT,
    MEMORY,
    OTHER,
    OTHER_CONSTANT,
    REGISTER,
)
from mddb.errors import InputError
from mddb.ingest.gcc.directive import Directive
from mddb.ingest.gcc.normalise.attributes import Expressions
from mddb.ingest.text import one_line
from mddb.port_c.rtl_library import COMPARISONS, ORDERED

_WHOLE_KINDS = {"reg": REGISTER, "mem": MEMORY, "const_int": CONST_INT}
_CONSTANT_CODES = ("const", "symbol_ref", "label_ref", "high")
# Matches C that tests for a constant: CONSTANT_P, or a comparison with const0_rtx or the like.
_IS_CONSTANT = re.compile(
    r"CONSTANT_P ?\(op\)|"
    r"op == (?:const(?:[012]|m1)_rtx|CONST(?:[012]|M1)_RTX ?\((?:\w+|GET_MODE ?\(op\))\))"
)
_BUILTIN_CODES = {
    "ordered_comparison_operator": frozenset(ORDERED),
    "comparison_operator": frozenset(COMPARISONS),
}


class Accepted(NamedTuple):
    """The operands that a test accepts.

    ``always``: a mask of the kinds for which the test is always true.
    ``possibly``: a mask of the kinds for which the test can be true.
    ``codes``: the RTL codes for which the test can be true; None if unknown.
    """

    always: int = 0
    possibly: int = ANY
    codes: frozenset[str] | None = None


class Predicates:
    """A port's predicates, and the kinds of operand that each accepts."""

    def __init__(self, forms: Sequence[Directive], expressions: Expressions) -> None:
        self._accepted = {"": Accepted(ANY, ANY)} | {
            name: Accepted(always, possibly, _BUILTIN_CODES.get(name))
            for name, (always, possibly) in BUILTIN_PREDICATES.items()
        }
        by_name: dict[str, Directive] = {}
        for form in forms:
            if (first := by_name.setdefault(form.rtx.args[0], form)) is not form:
                message = f"predicate `{form.rtx.args[0]}` is already defined at {first.place}"
                raise InputError.at(form.place, message)
        bodies = {name: _body(form, expressions) for name, form in by_name.items()}
        for name in _callees_first(by_name):
            if (body := bodies.get(name)) is not None:
                accepted = self.evaluate(body)
                self._accepted[name] = (
                    accepted._replace(always=0) if by_name[name].truncated else accepted
                )
        self.records = [
            OperandType(name, "predicate", form.place, (), bodies[name], *self.accepted(name)[:2])
            for name, form in by_name.items()
        ]

    def accepted(self, name: str) -> Accepted:
        """The operands that a predicate accepts. A predicate written in C may accept anything."""
        return self._accepted.get(name) or Accepted()

    def evaluate(self, test: Expr) -> Accepted:
        return fold(test, self._leaf, _ByKinds())

    def _leaf(self, test: Expr) -> Accepted:
        if test.op == "match_code" and test.name is None:
            return _of_codes((test.value or "").split(","))
        if test.op == "match_operand":
            accepted = self.accepted(test.name or "")
            return accepted._replace(always=0) if test.mode else accepted
        if test.op == "match_test" and _IS_CONSTANT.fullmatch(test.value or ""):
            return Accepted(possibly=CONST_INT | OTHER_CONSTANT)
        if test.op == "if_then_else":
            logic = _ByKinds()
            condition, then, otherwise = map(self.evaluate, test.args)
            ways = [condition, then], [logic.negate(condition), otherwise]
            return logic.any_of(map(logic.all_of, ways))
        return Accepted()


def _body(form: Directive, expressions: Expressions) -> Expr | None:
    """A predicate's RTL test, ANDed with its C block if there is a block."""
    _, test, block = form.rtx.args
    if test is None:
        return None
    body = expressions.of(test, form.path)
    return Expr("and", args=(body, Expr("match_test", value=one_line(block)))) if block else body


def _callees_first(by_name: dict[str, Directive]) -> list[str]:
    """The predicates' names, callees before callers; in the given order if there is a cycle."""
    calls = {
        name: {node.args[1]: None for node in form.rtx.parts() if node.code == "match_operand"}
        for name, form in by_name.items()
    }
    try:
        return list(TopologicalSorter(calls).static_order())
    except CycleError:
        return list(by_name)


def _of_codes(codes: list[str]) -> Accepted:
    always = possibly = 0
    for code in codes:
        always |= _WHOLE_KINDS.get(code, 0)
        if code == "subreg":
            possibly |= REGISTER
        elif code not in _WHOLE_KINDS:
            constant = code in _CONSTANT_CODES or code.startswith("const_")
            possibly |= OTHER_CONSTANT if constant else OTHER
    return Accepted(always, always | possibly, frozenset(codes))


class _ByKinds:
    """The operations ``and``, ``ior`` and ``not`` on `Accepted` values."""

    def all_of(self, parts: Iterable[Accepted]) -> Accepted:
        always, possibly, codes = ANY, ANY, []
        for part in parts:
            always &= part.always
            possibly &= part.possibly
            if part.codes is not None:
                codes.append(part.codes)
        return Accepted(always, possibly, frozenset.intersection(*codes) if codes else None)

    def any_of(self, parts: Iterable[Accepted]) -> Accepted:
        always = possibly = 0
        codes: frozenset[str] | None = frozenset()
        for part in parts:
            always |= part.always
            possibly |= part.possibly
            codes = None if codes is None or part.codes is None else codes | part.codes
        return Accepted(always, possibly, codes)

    def negate(self, part: Accepted) -> Accepted:
        return Accepted(ANY & ~part.possibly, ANY & ~part.always)


# The kinds that GCC's standard constraints allow, from the manual. common.md defines most of these
# constraints by C tests, from which the kinds cannot be derived.
_STANDARD = {
    letter: kinds
    for letters, kinds in {
        "r": REGISTER,
        "moV<>": MEMORY,
        "in": CONSTANT,
        "sEFGH": OTHER_CONSTANT,
        "IJKLMNOP": CONST_INT,
        "g": REGISTER | MEMORY | CONSTANT,
    }.items()
    for letter in letters
}
_MEMORY_MACRO = "TARGET_MEM_CONSTRAINT"
_MODIFIERS = "=+&%*?!^$"
_NUMBER = re.compile("[0-9]{1,4}")
_HARD_REGISTER = re.compile(r"\{[^{}]+\}")
_UNEXPANDED = re.compile(r"<[\w:]{2,}>")


class Allowed(NamedTuple):
    """The meaning of one alternative's constraint, such as ``rI`` or ``0``.

    ``kinds``: a mask of the operand kinds that it allows.
    ``matches``: the operand numbers in its matching constraints.
    ``names``: the named constraints in it.
    """

    kinds: int
    matches: tuple[int, ...] = ()
    names: tuple[str, ...] = ()


class Constraints:
    """A port's constraints. ``allowed(text)`` parses one alternative's constraint to `Allowed`."""

    def __init__(
        self, forms: Sequence[Directive], predicates: Predicates, expressions: Expressions
    ) -> None:
        self._predicates = predicates
        self._expressions = expressions
        names = {form.rtx.args[0] for form in forms}
        records: dict[str, OperandType] = {}
        for form in forms:
            name = form.rtx.args[0]
            if name == _MEMORY_MACRO and "m" not in names:
                name = "m"  # the default value of TARGET_MEM_CONSTRAINT
            if name in records:
                message = f"constraint `{name}` is already defined at {records[name].place}"
                raise InputError.at(form.place, message)
            records[name] = self._record(name, form)
        self.records = list(records.values())
        self._kinds = _STANDARD | {name: each.possibly or ANY for name, each in records.items()}
        self._lengths = sorted({len(name) for name in self._kinds if name}, reverse=True)
        self.allowed = cache(self._read)

    def names(self, alternative: str, kind: int) -> frozenset[str]:
        """The constraint names in one alternative that allow any kind in the mask ``kind``."""
        return frozenset(n for n in self.allowed(alternative).names if self._kinds[n] & kind)

    def _read(self, alternative: str) -> Allowed:
        """Parse one alternative's constraint.

        As in recog.cc's constrain_operands, text after ``#`` is ignored, but text after ``*`` is
        not.
        """
        if _UNEXPANDED.search(alternative):
            return Allowed(ANY)
        text = alternative.partition("#")[0]
        kinds, matches, names, position = 0, [], [], 0
        while position < len(text):
            if text[position] in _MODIFIERS:
                position += 1
            elif number := _NUMBER.match(text, position):
                matches.append(int(number[0]))
                position = number.end()
            elif register := _HARD_REGISTER.match(text, position):
                kinds |= REGISTER
                position = register.end()
            elif name := self._name_at(text, position):
                kinds |= self._kinds[name]
                names.append(name)
                position += len(name)
            else:
                return Allowed(ANY)
        return Allowed(kinds, tuple(matches), tuple(names)) if kinds or matches else Allowed(ANY)

    def _name_at(self, text: str, position: int) -> str | None:
        names = (text[position : position + length] for length in self._lengths)
        return next((name for name in names if name in self._kinds), None)

    def _record(self, name: str, form: Directive) -> OperandType:
        sort = form.rtx.code.removeprefix("define_").removesuffix("constraint").rstrip("_")
        if sort == "register":
            types = (one_line(form.rtx.args[1]),) if form.rtx.args[1] else ()
            return OperandType(name, "constraint", form.place, types, None, 0, REGISTER)
        test = form.rtx.args[2]
        body = test and self._expressions.of(test, form.path)
        kinds = ANY if body is None else self._predicates.evaluate(body).possibly
        if sort.endswith("memory"):
            # A special memory constraint may also accept an operator on memory, such as a
            # broadcast.
            kinds = MEMORY if kinds == ANY else MEMORY | kinds & OTHER
        elif not sort and kinds == ANY:
            kinds = _STANDARD.get(name, ANY)
        elif kinds == CONST_INT:
            sort = sort or "const_int"
        return OperandType(name, "constraint", form.place, (sort,) if sort else (), body, 0, kinds)
