"""Finds the *selector*, the attribute that selects a port's CPU. Each of its values is a model.

The candidates are the attributes that are the same for every insn. A name such as ``cpu`` or
``tune`` is preferred, and then the attribute that the most reservations depend on. This is more
general than genattr's find_tune_attr, which fails if any reservation applies to every CPU, and
ignores derived and undeclared attributes.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mddb.conditions.c_tree import is_about_the_insn
from mddb.conditions.diagram import FALSE, TRUE, Node, TooComplexError, bits
from mddb.description.expr import Expr, is_negated, listed_values
from mddb.description.instructions import Attribute
from mddb.limits import Limit
from mddb.timing.gcc.solver.c_tests import walk
from mddb.timing.gcc.solver.port import InputFinder, PortDeclarations, blamed
from mddb.timing.gcc.solver.scope import AttributeScope, Context
from mddb.timing.gcc.solver.values import ANOTHER

# An attribute with one of these words in its name can be the selector even if few reservations
# test it.
_USUAL_WORDS = {"cpu", "tune", "processor", "core", "model"}
_SWITCH_VALUES = {"yes", "no", "y", "n", "true", "false", "on", "off", "0", "1", ANOTHER}


def find_selector(port: PortDeclarations, input_finder: InputFinder) -> Attribute | None:
    """The attribute that selects the CPU; None if the port has one pipeline for all."""
    conditions = [each.condition for each in port.reservations if each.condition is not None]
    fixed = {name for name, each in port.attributes.items() if _looks_fixed(each, port)}
    readers: Counter[str] = Counter()
    for read, count in Counter(input_finder.of(test).attributes for test in conditions).items():
        for name in {*read, *input_finder.through_defaults(fixed.intersection(read))}:
            readers[name] += count

    def qualifies(attribute: Attribute) -> bool:
        if _SWITCH_VALUES.issuperset(attribute.values):
            return False
        if not attribute.id:
            return _selects_like_a_cpu(attribute, conditions)
        decides_most = 2 * readers[attribute.name] > len(conditions)
        return (
            attribute.name in fixed
            and (decides_most or _has_usual_name(attribute))
            and (attribute.const or attribute.name not in port.all_settings)
        )

    def rank(attribute: Attribute) -> tuple[bool, int, int]:
        derived_from = len(input_finder.of_default(attribute.name))
        return _has_usual_name(attribute), readers[attribute.name], -derived_from

    tested = (attribute for name, attribute in port.attributes.items() if readers[name])
    return max(filter(qualifies, tested), key=rank, default=None) or _tested_in_c(port, conditions)


def _tested_in_c(port: PortDeclarations, conditions: list[Expr]) -> Attribute | None:
    """The selector of a port whose reservations test the CPU in C; None if there is none.

    It is a ``const`` attribute with a name such as ``cpu``, whose definition contains a C
    expression that also appears in a reservation's condition.
    """
    named = [each for each in port.attributes.values() if each.const and _has_usual_name(each)]
    in_c = {part.tree for test in conditions if named for part in walk(test) if part.op == "c"}
    for attribute in named:
        if attribute.default and any(part.tree in in_c for part in walk(attribute.default)):
            return attribute
    return None


def asked_values(test: Expr, positive: bool = True) -> Iterator[tuple[str, str]]:
    """The (attribute, value) pairs that a condition tests for, except in negated tests."""
    if test.op == "eq_attr" and positive != is_negated(test):
        yield from ((test.name or "", value) for value in listed_values(test))
    elif test.op in ("and", "ior", "not"):
        for arg in test.args:
            yield from asked_values(arg, positive != (test.op == "not"))


def _has_usual_name(attribute: Attribute) -> bool:
    return not _USUAL_WORDS.isdisjoint(attribute.name.lower().split("_"))


def _looks_fixed(attribute: Attribute, port: PortDeclarations) -> bool:
    """Whether an attribute is ``const``, or its default does not depend on the insn."""
    if attribute.const or attribute.default is None:
        return attribute.const
    if attribute.default.op == "const_string":
        return len(attribute.values) == 1
    return not any(_is_about_insn(part, port) for part in walk(attribute.default))


def _is_about_insn(part: Expr, port: PortDeclarations) -> bool:
    if part.op in ("attr", "eq_attr"):
        return not port.attribute(part.name or "").const
    if part.op == "c":
        return is_about_the_insn(part.tree or part)
    return part.op in ("match_operand", "operand_kind", "match_dup", "pc")


def _selects_like_a_cpu(attribute: Attribute, conditions: list[Expr]) -> bool:
    """Whether an undeclared attribute seems to select the CPU.

    It does if it is tested and has a name such as ``cpu``. It also does if every reservation tests
    it, and over two thirds of them test for the same value.
    """
    asked = [{v for name, v in asked_values(test) if name == attribute.name} for test in conditions]
    if _has_usual_name(attribute):
        return any(asked)
    if attribute.name == "type" or len(asked) < 2 or not all(asked):
        return False
    _, commonest = Counter(value for values in asked for value in values).most_common(1)[0]
    return 3 * commonest > 2 * len(asked)


MAX_MODELS = Limit(1_000, "values of the attribute that selects the CPU")


class SelectedModel(NamedTuple):
    """A value of the attribute that selects the CPU.

    ``given`` is the condition under which the attribute's definition yields this value. A port
    without a selector has one model, whose name is None.
    """

    name: str | None
    position: int
    given: Node = TRUE


class ModelSelector:
    """A port's models. `on` restricts a condition to one model."""

    def __init__(self, context: Context) -> None:
        self._diagrams = context.diagrams
        self.split = cache(self._split)
        self._variable = None
        self.all = [SelectedModel(None, 0)]
        if context.selector is not None:
            selector = context.port.attribute(context.selector)
            place = selector.place or next(r.place for r in context.port.reservations if r.place)
            MAX_MODELS.check(len(selector.values), place)
            self._variable = context.variables.attribute(selector)
            try:
                cases = (
                    AttributeScope(context, {}, {}, None).evaluate(selector.default, selector).cases
                )
            except TooComplexError as error:
                raise blamed(error, place) from None
            named = [value for value in selector.values if value != ANOTHER]
            self.all = [SelectedModel(name, position) for position, name in enumerate(named)]
            # A value that the definition never yields is still a model, with the condition TRUE.
            self.all = [
                model._replace(given=self.on(cases.get(name, FALSE), model) or TRUE)
                for name, model in zip(named, self.all, strict=True)
            ]

    def selects(self, model: SelectedModel) -> Node:
        """The node for "the selector chooses this model"."""
        if self._variable is None:
            return TRUE
        chosen = self._diagrams.test(self._variable, 1 << model.position)
        return self._diagrams.both(chosen, model.given)

    def on(self, node: Node, model: SelectedModel) -> Node:
        return self.split(node)[model.position]

    def _split(self, node: Node) -> list[Node]:
        """The node restricted to each model. This relies on diagrams testing the selector first."""
        self._diagrams.spend(len(self.all))
        children = [node] * len(self.all)
        if self._diagrams.top(node) == self._variable:
            for child, values in self._diagrams.edges(node):
                for position in bits(values & (1 << len(children)) - 1):
                    children[position] = child
        return children
