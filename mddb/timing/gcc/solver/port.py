"""Loads a GCC port's declarations, and finds the attributes and operands that expressions read."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from mddb.catalog.entities import load_all, load_each_expression
from mddb.catalog.reader import Reader
from mddb.catalog.sources import sources
from mddb.conditions.diagram import TooComplexError
from mddb.description.expr import Expr, listed_values
from mddb.description.instructions import NOT_SHOWN, Attribute, OperandType
from mddb.description.place import Place
from mddb.description.scheduling import SchedClass
from mddb.errors import InputError, MddbError
from mddb.relations import closure
from mddb.timing.gcc.solver.c_tests import walk
from mddb.timing.gcc.solver.operands import OPERAND_TESTS, OperandLimits
from mddb.timing.gcc.solver.values import ANOTHER


class AlternativeKey(NamedTuple):
    """An alternative's settings and operands, as JSON text, which is quick to compare."""

    id: int
    number: int
    settings: str
    operands: str = "[]"
    choices: str = "[]"


class PortDeclarations:
    """A port's attributes, predicates and reservations. Expressions are loaded lazily.

    A partial source can use an attribute without declaring it. Such an attribute's ``place`` is
    None, and its ``id`` is 0 unless some insn sets the attribute.
    """

    def __init__(self, db: Reader, source_id: int) -> None:
        self.db = db
        self.source = next(each for each in sources(db) if each.id == source_id)
        self.attributes = {each.name: each for each in self._declared()}
        self._names = {attribute.id: name for name, attribute in self.attributes.items()}
        self.attributes |= {attribute.name: attribute for attribute in self._undeclared()}
        types = load_all(db, OperandType, source_id)
        self.predicates = {each.name: each for each in types if each.kind == "predicate"}

    @cached_property
    def reservations(self) -> list[SchedClass]:
        return load_all(self.db, SchedClass, self.source.id)

    def stored_selector(self) -> Attribute | None:
        """The declared attribute that selects the CPU, if ingest has already stored it."""
        return next((self.attributes[self._names[key]] for (key,) in self.rows("selector")), None)

    def rows(self, query: str, **parameters: object) -> list[Any]:
        return self.db.rows(f"solver/{query}", source=self.source.id, **parameters)

    def attribute(self, name: str) -> Attribute:
        return self.attributes.get(name) or Attribute(name, (), None, False, None)

    def alternatives(self, ids: Iterable[int]) -> Iterator[AlternativeKey]:
        return map(AlternativeKey._make, self.rows("alternatives", ids=json.dumps(list(ids))))

    def settings(self, text: str) -> dict[str, Expr]:
        """The settings in the JSON of `AlternativeKey.settings`, by attribute name."""
        return dict(self._named_values(json.loads(text)))

    @cached_property
    def all_settings(self) -> dict[str, list[Expr]]:
        """A map from an attribute's name to every value that an instruction sets it to."""
        found: dict[str, list[Expr]] = {}
        for name, value in self._named_values(sorted(self.rows("settings"))):
            found.setdefault(name, []).append(value)
        return found

    def _named_values(self, ids: list[tuple[int, int]]) -> Iterator[tuple[str, Expr]]:
        """(attribute name, value) for each (attribute id, expression id)."""
        values = load_each_expression(self.db, [value for _, value in ids])
        return zip((self._names[key] for key, _ in ids), values, strict=True)

    def _declared(self) -> Iterator[Attribute]:
        for each in load_all(self.db, Attribute, self.source.id):
            if each.default == NOT_SHOWN:
                values = each.values and (*each.values, ANOTHER)
                yield each._replace(values=values, default=None, place=None)
            else:
                yield each

    def _undeclared(self) -> list[Attribute]:
        mentioned: dict[str, dict[str, None]] = {}
        for name, value in self.rows("undeclared_tests"):
            values = listed_values(Expr("eq_attr", name, value))
            mentioned.setdefault(name, {}).update(dict.fromkeys(values))
        return [
            Attribute(name, (*values, ANOTHER), None, False, None)
            for name, values in mentioned.items()
        ]


def blamed(error: TooComplexError, place: Place | None) -> MddbError:
    """The error, with the file and line of the condition that was being solved."""
    return InputError.at(place, str(error)) if place else error


USE_DEFAULT = Expr("const_string", value="*")


class Inputs:
    """The attributes and operand tests that some expressions read directly."""

    def __init__(
        self, attributes: Iterable[str], operand_tests: Iterable[Expr], size: int = 0
    ) -> None:
        self.size = size  # The number of nodes in the expressions.
        self.attributes = tuple(dict.fromkeys(attributes))
        self.operand_tests: dict[int, list[Expr]] = {}
        for test in dict.fromkeys(operand_tests):
            self.operand_tests.setdefault(int(test.value or 0), []).append(test)
        # A cache of the results of those tests, by operand.
        self.operand_results: dict[OperandLimits, tuple[int, ...]] = {}


def union(parts: Iterable[Inputs]) -> Inputs:
    parts = list(parts)
    tests = (test for part in parts for group in part.operand_tests.values() for test in group)
    return Inputs((name for part in parts for name in part.attributes), tests)


def _inputs_of(parts: list[Expr]) -> Inputs:
    attributes = (part.name or "" for part in parts if part.op in ("attr", "eq_attr"))
    return Inputs(attributes, (part for part in parts if part.op in OPERAND_TESTS), len(parts))


class InputFinder:
    """Finds and caches the `Inputs` of a port's expressions."""

    def __init__(self, port: PortDeclarations) -> None:
        self._port = port
        self._inputs: dict[tuple[int, str | None], Inputs] = {}

    def of(self, expr: Expr, attribute: str | None = None) -> Inputs:
        """The inputs of a test, or of an expression that sets ``attribute``.

        If the expression contains the value ``*``, the inputs of the default are included.
        """
        inputs = self._inputs.get((id(expr), attribute))
        if inputs is None:
            parts = list(walk(expr))
            default = self._port.attribute(attribute).default if attribute else None
            if default is not None and USE_DEFAULT in parts:
                parts += walk(default)
            inputs = self._inputs[id(expr), attribute] = _inputs_of(parts)
        return inputs

    def of_default(self, attribute: str) -> tuple[str, ...]:
        default = self._port.attribute(attribute).default
        return () if default is None else self.of(default, attribute).attributes

    def through_defaults(self, attributes: Iterable[str]) -> list[str]:
        """The attributes, and every attribute that their defaults read, transitively."""
        return list(closure(attributes, self.of_default))
