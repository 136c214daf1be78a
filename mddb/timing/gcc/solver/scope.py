"""Evaluates GCC attributes and tests symbolically, for one alternative or for an arbitrary insn.

A *scope* holds the attribute values of one such insn. A test evaluates to a decision diagram
(`Node`), and an attribute to `Values`: a diagram for each possible value. The *selector* is the
attribute that selects the CPU.
"""

import re
from collections.abc import Hashable, Iterator, Mapping

from mddb.conditions.c_tree import COMPARISONS, word
from mddb.conditions.diagram import FALSE, TRUE, Diagrams, Node, TooComplexError
from mddb.conditions.logic import fold
from mddb.description.expr import Expr, is_negated, listed_values
from mddb.description.instructions import Attribute, attribute_enumerator
from mddb.errors import InputError
from mddb.timing.gcc.solver.c_tests import C_TEXT, as_c, attribute_call, in_rtl, walk
from mddb.timing.gcc.solver.operands import OPERAND_TESTS, OperandLimits, OperandTests
from mddb.timing.gcc.solver.port import USE_DEFAULT, InputFinder, Inputs, PortDeclarations, blamed
from mddb.timing.gcc.solver.values import (
    ARITHMETIC,
    Cases,
    Computed,
    Value,
    Values,
    Variables,
    calculate,
    compare,
    merge,
)

MAX_ATTRIBUTE_CHAIN = 50

_INTEGER = re.compile(r"-?[0-9]{1,18}")


class Context:
    """The declarations, diagrams and caches that all the scopes of one source share."""

    def __init__(
        self,
        port: PortDeclarations,
        input_finder: InputFinder,
        selector: str | None,
        diagrams: Diagrams,
    ) -> None:
        self.port = port
        self.input_finder = input_finder
        self.selector = selector
        self.variables = Variables(diagrams, selector)
        self.diagrams = diagrams
        self.operands = OperandTests(self.variables, port.predicates)
        self.known_values: dict[Hashable, Values] = {}
        self.known_tests: dict[Hashable, Node] = {}
        self.constants: dict[str, Values] = {}
        self._interned: dict[Hashable, Values] = {}
        self._unknown: dict[str, Values] = {}

    def intern(self, cases: Cases) -> Values:
        key = frozenset(cases.items())
        if key not in self._interned:
            self._interned[key] = Values(self.diagrams, cases)
        return self._interned[key]

    def unknown(self, attribute: Attribute) -> Values:
        """The `Values` of an unconstrained attribute."""
        if attribute.name not in self._unknown:
            self._unknown[attribute.name] = self.intern(self._any_value(attribute))
        return self._unknown[attribute.name]

    def operand_results(
        self, inputs: Inputs, operands: Mapping[int, OperandLimits]
    ) -> list[Hashable]:
        """The results of the operand tests in ``inputs``, for use in a cache key."""
        found: list[Hashable] = []
        for number, tests in inputs.operand_tests.items():
            operand = operands.get(number) or OperandLimits(number, number)
            results = inputs.operand_results.get(operand)
            if results is None:
                results = tuple(self.operands.test(operand, test) for test in tests)
                inputs.operand_results[operand] = results
            found.append(results)
        return found

    def _any_value(self, attribute: Attribute) -> Cases:
        if attribute.name == "alternative":
            return {Computed(word("which_alternative")): TRUE}
        if not attribute.values:
            return {Computed(attribute_call(attribute.name, attribute.const)): TRUE}
        variable = self.variables.attribute(attribute)
        values = enumerate(attribute.values)
        return {value: self.diagrams.test(variable, 1 << index) for index, value in values}


class AttributeScope:
    """Evaluates attributes for one alternative. An operand not in ``operands`` can be anything."""

    def __init__(
        self,
        context: Context,
        settings: Mapping[str, Expr],
        operands: Mapping[int, OperandLimits],
        number: int | None,
    ) -> None:
        self.context = context
        self.settings = settings
        self.operands = operands
        self.number = number
        self._diagrams = context.diagrams
        self._values = {} if settings.keys() & context.constants else context.constants.copy()
        self._chain: list[str] = []

    def values(self, name: str) -> Values:
        solved = self._values.get(name)
        if solved is None:
            attribute = self.context.port.attribute(name)
            if name in self._chain:
                return self.context.unknown(attribute)
            if len(self._chain) == MAX_ATTRIBUTE_CHAIN and attribute.place:
                message = f"more than {MAX_ATTRIBUTE_CHAIN} attributes depend on {name} in a chain"
                raise InputError.at(attribute.place, message)
            self._chain.append(name)
            try:
                solved = self._values[name] = self._solve(attribute)
            except TooComplexError as error:
                raise blamed(error, attribute.place) from None
            finally:
                self._chain.pop()
            if name == self.context.selector or (attribute.const and self._is_fixed(attribute)):
                self.context.constants[name] = solved
        return solved

    def holds(self, test: Expr) -> Node:
        inputs = self.context.input_finder.of(test)
        key = self.key(inputs)
        node = self.context.known_tests.get(key)
        if node is None:
            self._diagrams.spend(inputs.size)
            node = self.context.known_tests[key] = self._test(test)
        return node

    def evaluate(self, expr: Expr | None, attribute: Attribute) -> Values:
        """The values that a setting or default gives an attribute."""
        context = self.context
        if expr is None:
            return context.unknown(attribute)
        inputs = context.input_finder.of(expr, attribute.name)
        key = self.key(inputs)
        values = context.known_values.get(key)
        if values is None:
            self._diagrams.spend(inputs.size)
            values = context.known_values[key] = context.intern(self._cases(expr, attribute))
        return values

    def key(self, inputs: Inputs) -> Hashable:
        """A cache key that is equal for scopes in which these inputs have the same values."""
        known = self._values
        values = [known.get(name) or self.values(name) for name in inputs.attributes]
        if inputs.operand_tests:
            return inputs, *values, *self.context.operand_results(inputs, self.operands)
        return inputs, *values

    def _is_fixed(self, attribute: Attribute) -> bool:
        """Whether a ``const`` attribute really depends on no insn, so all scopes can share it."""
        if attribute.default is None or attribute.name in self.settings:
            return False
        inputs = self.context.input_finder.of(attribute.default, attribute.name)
        return not inputs.operand_tests and all(
            a in self.context.constants for a in inputs.attributes
        )

    def _solve(self, attribute: Attribute) -> Values:
        if attribute.name == "alternative" and self.number is not None:
            return self.context.intern({self.number: TRUE})
        if attribute.name == self.context.selector:
            return self.context.unknown(attribute)
        return self.evaluate(self.settings.get(attribute.name, attribute.default), attribute)

    def _test(self, expr: Expr) -> Node:
        return fold(expr, self._leaf, self._diagrams)

    def _leaf(self, expr: Expr) -> Node:
        op = expr.op
        if op == "eq_attr":
            node = self._is_among(expr)
            return self._diagrams.negate(node) if is_negated(expr) else node
        if op in OPERAND_TESTS:
            number = int(expr.value or 0)
            operand = self.operands.get(number) or OperandLimits(number, number)
            return self.context.operands.test(operand, expr)
        if op in C_TEXT:
            return self._test(in_rtl(expr.tree))
        if op in COMPARISONS and len(expr.args) == 2:
            return self._comparison(op, *expr.args)
        return self._comparison("ne", expr, Expr("const_int", value="0"))

    def _is_among(self, test: Expr) -> Node:
        name = test.name or ""
        if self.context.port.attribute(name).values:
            return self.values(name).among((test.value or "").removeprefix("!"))
        numbers = (Expr("const_int", value=value) for value in listed_values(test))
        return self._diagrams.any_of(self._comparison("eq", Expr("attr", name), n) for n in numbers)

    def _comparison(self, op: str, left: Expr, right: Expr) -> Node:
        diagrams = self._diagrams
        if op in ("eq", "ne") and left.op == "attr" and right.op == "c":
            attribute = self.context.port.attribute(left.name or "")
            diagrams.spend(len(attribute.values))
            if value := _enumerated(attribute, right):
                node = self.values(attribute.name).among(value)
                return node if op == "eq" else diagrams.negate(node)
        seconds, firsts = self._numbers(right), self._numbers(left)
        diagrams.spend(len(firsts) * len(seconds))
        return diagrams.any_of(
            diagrams.all_of((when, also, compare(self.context.variables, op, first, second)))
            for first, when in firsts
            for second, also in seconds
        )

    def _numbers(self, expr: Expr) -> list[tuple[int | Expr, Node]]:
        """The possible values of a numeric expression, as (integer or C tree, condition)."""
        cases: list[tuple[int | Expr, Node]] = []
        nameless = []
        for value, node in self._cases(expr, None).items():
            if isinstance(value, int):
                cases.append((value, node))
            elif isinstance(value, Computed) and value.tree:
                cases.append((value.tree, node))
            else:
                nameless.append(node)
        if nameless:
            self._diagrams.spend(len(nameless))
            cases.append((as_c(expr), self._diagrams.any_of(nameless)))
        return cases

    def _cases(self, expr: Expr, attribute: Attribute | None) -> Cases:
        op, diagrams = expr.op, self._diagrams
        if op in ("const_string", "const_int"):
            return self._constant(expr.value or "", attribute)
        if op in ("cond", "if_then_else", "const") and len(expr.args) % 2:
            return merge(diagrams, self._branches(expr.args, attribute))
        if op == "attr":
            return self.values(expr.name or "").cases
        if op in C_TEXT:
            return self._cases(in_rtl(expr.tree), attribute)
        if attribute and attribute.values:
            diagrams.spend(len(attribute.values))
            value = _enumerated(attribute, expr)
            return {value: TRUE} if value else self.context.unknown(attribute).cases
        if _is_truth_valued(expr):
            node = self._test(expr)
            return merge(diagrams, [(0, diagrams.negate(node)), (1, node)])
        if op in ARITHMETIC and expr.args:
            cases = self._cases(expr.args[0], attribute)
            for arg in expr.args[1:]:
                cases = calculate(diagrams, op, cases, self._cases(arg, attribute))
            return cases
        return {Computed(expr.tree if op == "c" else None): TRUE}

    def _constant(self, text: str, attribute: Attribute | None) -> Cases:
        if attribute and text == "*":
            default = attribute.default
            if default is None or USE_DEFAULT in walk(default):
                return self.context.unknown(attribute).cases
            self._diagrams.spend(self.context.input_finder.of(default, attribute.name).size)
            return self._cases(default, attribute)
        if attribute and attribute.values:
            return {text: TRUE}
        return {int(text) if _INTEGER.fullmatch(text) else Computed(word(text)): TRUE}

    def _branches(
        self, args: tuple[Expr, ...], attribute: Attribute | None
    ) -> Iterator[tuple[Value, Node]]:
        diagrams = self._diagrams
        remaining = TRUE
        for position in range(0, len(args), 2):
            is_last = position == len(args) - 1
            taken = remaining if is_last else diagrams.both(remaining, self._test(args[position]))
            if taken != FALSE:
                branch = args[position] if is_last else args[position + 1]
                for value, node in self._cases(branch, attribute).items():
                    yield value, diagrams.both(taken, node)
                remaining = diagrams.without(remaining, taken)
                if remaining == FALSE:
                    return


def _is_truth_valued(expr: Expr) -> bool:
    """Whether the expression is a test. RTL's ``and`` and ``ior`` on numbers are bitwise."""
    if expr.op in ("and", "ior"):
        return expr.tree is not None
    if expr.op in COMPARISONS:
        return len(expr.args) == 2
    return expr.op in ("not", "eq_attr", *OPERAND_TESTS)


def _enumerated(attribute: Attribute, expr: Expr) -> str | None:
    """The attribute value that a C enumerator names: ``load`` for ``TYPE_LOAD``. Else None."""
    named = (v for v in attribute.values if attribute_enumerator(attribute.name, v) == expr.value)
    return next(named, None) if expr.op == "c" else None


class FreeScope(AttributeScope):
    """An arbitrary insn, whose attributes can have any value unless the CPU determines them."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, {}, {}, None)

    def _solve(self, attribute: Attribute) -> Values:
        context = self.context
        if attribute.const or (
            context.selector in context.input_finder.through_defaults([attribute.name])
            and attribute.name not in context.port.all_settings
        ):
            return super()._solve(attribute)
        return context.unknown(attribute)


class DerivedScope(FreeScope):
    """Like `FreeScope`, but derived attributes are evaluated from their defaults.

    An attribute is derived if it is an enumeration that no insn sets, and its default reads other
    attributes but tests no operand.
    """

    def _solve(self, attribute: Attribute) -> Values:
        context = self.context
        if attribute.default is not None and attribute.name != context.selector:
            inputs = context.input_finder.of(attribute.default, attribute.name)
            is_derived = attribute.values and inputs.attributes and not inputs.operand_tests
            if is_derived and attribute.name not in context.port.all_settings:
                return self.evaluate(attribute.default, attribute)
        return super()._solve(attribute)


class TiedScope(FreeScope):
    """An arbitrary insn, where each attribute has its default or a value that some insn sets."""

    def _solve(self, attribute: Attribute) -> Values:
        context, diagrams = self.context, self.context.diagrams
        if attribute.const or attribute.name == context.selector or context.port.source.partial:
            return super()._solve(attribute)
        default = self.evaluate(attribute.default, attribute)
        settings = context.port.all_settings.get(attribute.name)
        if not settings:
            return default
        unknown = context.unknown(attribute)
        if not attribute.values:
            return unknown
        free = FreeScope(context)
        values = {value for expr in settings for value in free.evaluate(expr, attribute).cases}
        chosen = [(value, node) for value, node in unknown.cases.items() if value in values]
        is_set = diagrams.any_of(node for _, node in chosen)
        others = [(value, diagrams.without(node, is_set)) for value, node in default.cases.items()]
        return context.intern(merge(diagrams, chosen + others))


class OpaqueScope(AttributeScope):
    """An alternative's scope in which attributes with several possible values are not expanded.

    Each such attribute is a variable, so a test of it is printed as a test of ``get_attr_NAME``.
    """

    def __init__(self, scope: AttributeScope, model: Node) -> None:
        super().__init__(scope.context, scope.settings, scope.operands, scope.number)
        self._scope = scope
        self._model = model
        # For each such attribute, the constraint that it has one of its possible values.
        self.limits: list[Node] = []

    def _solve(self, attribute: Attribute) -> Values:
        diagrams = self.context.diagrams
        values = self._scope.values(attribute.name)
        cases = values.cases.items()
        possible = [value for value, node in cases if diagrams.both(node, self._model) != FALSE]
        if len(possible) == 1 or attribute.const:
            return values
        unknown = self.context.unknown(attribute)
        if attribute.values and all(value in unknown.cases for value in possible):
            self.limits.append(diagrams.any_of(unknown.cases[value] for value in possible))
        return unknown
