"""Finds the reservations that can be the first to match an alternative, on each model.

An `AttributeScope` holds one alternative's attribute values. A reservation's *position* is its
index in reading order, and sets of reservations are bit sets of positions.
"""

from collections import Counter
from collections.abc import Hashable
from functools import cache, reduce
from operator import and_, or_
from typing import NamedTuple

from mddb.conditions.c_tree import as_test, call, word
from mddb.conditions.diagram import FALSE, Node, TooComplexError, bits
from mddb.description.expr import Expr
from mddb.description.operand_kinds import Narrowing
from mddb.description.scheduling import SchedClass
from mddb.timing.gcc.solver.models import ModelSelector, SelectedModel
from mddb.timing.gcc.solver.operands import OperandLimits
from mddb.timing.gcc.solver.port import AlternativeKey, Inputs, blamed, union
from mddb.timing.gcc.solver.scope import AttributeScope, Context, DerivedScope, OpaqueScope
from mddb.timing.gcc.solver.values import Value, Values


class _SettingsGroup(NamedTuple):
    """Alternatives with equal settings for every attribute that a `Grouping` depends on.

    The *relevant* expressions are the grouping's own, and the settings and defaults that they read.

    inputs    the `Inputs` of each relevant expression that tests an operand
    numbered  true if a relevant expression reads the alternative's number
    scopes    the scopes, keyed by that number (if it is read) and the results of the operand tests
    """

    settings: dict[str, Expr]
    inputs: list[Inputs]
    numbered: bool
    scopes: dict[Hashable, AttributeScope]


class Grouping:
    """Groups the alternatives that agree on the given inputs, so that each group shares a scope."""

    def __init__(self, context: Context, inputs: Inputs) -> None:
        self._context = context
        self._inputs = inputs
        self._group = cache(self._find_group)
        self.reads_operands = cache(self._reads_operands)
        self._by_settings: dict[Hashable, _SettingsGroup] = {}

    @property
    def fingerprint(self) -> str:
        """A string that is equal for two groupings of a port if they have the same inputs."""
        tests = (test for tests in self._inputs.operand_tests.values() for test in tests)
        shown = {f"{each.name}({each.value}:{each.mode})" for each in tests}
        return " ".join(sorted({*self._inputs.attributes, *shown}))

    def _reads_operands(self, settings: str) -> bool:
        """Whether the inputs can depend on the operands of an alternative with these settings."""
        group = self._group(settings)
        if self._inputs.operand_tests or not group.inputs:
            return bool(group.inputs)
        # Evaluate the attributes and see whether any operand test remains. A default often tests
        # operands only in a branch that these settings never take.
        scope = AttributeScope(self._context, group.settings, {}, None)
        nodes = (x for name in self._inputs.attributes for x in scope.values(name).cases.values())
        tested = set().union(*map(self._context.diagrams.support, nodes))
        return not tested.isdisjoint(self._context.operands.variables)

    def scope(self, alternative: AlternativeKey, narrowing: Narrowing = ()) -> AttributeScope:
        context = self._context
        group = self._group(alternative.settings)
        operands: dict[int, OperandLimits] = {}
        if group.inputs:
            operands = context.operands.describe(
                alternative.operands, alternative.choices, narrowing
            )
        number = alternative.number if group.numbered else None
        key = number, *(tuple(context.operand_results(inputs, operands)) for inputs in group.inputs)
        scope = group.scopes.get(key)
        if scope is None:
            scope = group.scopes[key] = AttributeScope(context, group.settings, operands, number)
        return scope

    def _find_group(self, text: str) -> _SettingsGroup:
        port, input_finder = self._context.port, self._context.input_finder
        settings = port.settings(text)
        inputs = [self._inputs]
        # A worklist: add the attributes that each setting, or else each default, reads.
        wanted = list(self._inputs.attributes)
        for name in wanted:
            if expr := settings.get(name) or port.attribute(name).default:
                inputs.append(reads := input_finder.of(expr, name))
                if reads.attributes:
                    wanted += [each for each in reads.attributes if each not in wanted]
        kept = {name: settings[name] for name in wanted if name in settings}
        key = frozenset((name, id(expr)) for name, expr in kept.items())
        of_operands = [each for each in inputs if each.operand_tests]
        group = _SettingsGroup(kept, of_operands, "alternative" in wanted, {})
        return self._by_settings.setdefault(key, group)


# The number of attributes by which reservations are indexed. The most often tested are chosen.
_INDEXED_ATTRIBUTES = 4


class FirstMatch(NamedTuple):
    """A reservation and its condition. An insn gets the first in a list whose condition holds.

    ``reservation`` is None for the case in which no reservation matches.
    """

    reservation: SchedClass | None
    condition: Expr | None


FirstMatches = tuple[FirstMatch, ...]
# A reservation's position, and its condition on one model.
_Candidate = tuple[int, Node]


class ReservationMatcher:
    """Finds the first reservation to match.

    ``key_attributes`` are the attributes that the most reservations test, in descending order.
    Indexes on them rule out most reservations quickly.
    """

    def __init__(self, context: Context, models: ModelSelector) -> None:
        self._context = context
        self._models = models
        self._reservations = [r for r in context.port.reservations if r.condition is not None]
        self._tests = [r.condition for r in self._reservations if r.condition is not None]
        self._test_inputs = [context.input_finder.of(test) for test in self._tests]
        self._everything = (1 << len(self._tests)) - 1
        self.grouping = Grouping(context, union(self._test_inputs))
        derived = DerivedScope(context)
        conditions = [self._holds(derived, position) for position in range(len(self._tests))]
        self.key_attributes = self._most_tested(conditions)
        self._accepting = {name: self._index(name, conditions) for name in self.key_attributes}
        self._listed = cache(self._list)
        self._admitted = cache(self._admit)
        self._on_models = cache(self._split)
        self._matched: dict[Hashable, tuple[int, ...]] = {}
        self._decided: dict[Hashable, int] = {}
        self._numbers: dict[FirstMatches, int] = {}
        # Each distinct list of outcomes; `match` gives positions in it.
        self.outcomes: list[FirstMatches] = []

    def match(self, scope: AttributeScope) -> tuple[int, ...]:
        """For each model, the index in `outcomes` of the alternative's list of outcomes."""
        positions, inputs = self._listed(self._shortlist(scope, self.key_attributes))
        key = scope.key(inputs)
        if key not in self._matched:
            self._matched[key] = self._match(scope, positions)
        return self._matched[key]

    def near_misses(self, scope: AttributeScope) -> list[SchedClass]:
        """The reservations that accept the alternative's value of the most tested attribute."""
        return [
            self._reservations[at] for at in bits(self._shortlist(scope, self.key_attributes[:1]))
        ]

    def accepting(self, value: str) -> int:
        """The bit set of the reservations that accept a value of the most tested attribute."""
        return self._accepting[self.key_attributes[0]].get(value, self._everything)

    def _holds(self, scope: AttributeScope, position: int) -> Node:
        try:
            return scope.holds(self._tests[position])
        except TooComplexError as error:
            raise blamed(error, self._reservations[position].place) from None

    def _match(self, scope: AttributeScope, shortlist: list[int]) -> tuple[int, ...]:
        candidates: list[list[_Candidate]] = [[] for _ in self._models.all]
        for position in shortlist:
            for model, node in self._on_models(self._holds(scope, position)):
                candidates[model].append((position, node))
        work = len(shortlist) + len(candidates) + sum(map(len, candidates))
        self._context.diagrams.spend(work)
        return tuple(
            self._decide(scope, model, found)
            for model, found in zip(self._models.all, candidates, strict=True)
        )

    def _most_tested(self, conditions: list[Node]) -> list[str]:
        context = self._context
        counts = Counter(key for node in conditions for key in context.diagrams.support(node))
        ranked = sorted(context.variables.attributes.items(), key=lambda item: -counts[item[1]])
        names = [name for name, key in ranked if counts[key] and name != context.selector]
        return names[:_INDEXED_ATTRIBUTES]

    def _index(self, name: str, conditions: list[Node]) -> dict[Value, int]:
        """For each value of an attribute, the bit set of the reservations that may accept it."""
        context = self._context
        by_values: dict[int, int] = {}
        for position, node in enumerate(conditions):
            values = context.diagrams.values(node, context.variables.attributes[name])
            by_values[values] = by_values.get(values, 0) | 1 << position
        declared = context.port.attribute(name).values
        accepting: dict[Value, int] = dict.fromkeys(declared, 0)
        for values, reservations in by_values.items():
            context.diagrams.spend(values.bit_count())
            for bit in bits(values):
                accepting[declared[bit]] |= reservations
        return accepting

    def _shortlist(self, scope: AttributeScope, names: list[str]) -> int:
        """The bit set of the reservations that may accept a scope's values of these attributes."""
        admitted = (self._admitted(name, scope.values(name)) for name in names)
        return reduce(and_, admitted, self._everything)

    def _admit(self, name: str, values: Values) -> int:
        accepting = (self._accepting[name].get(value, self._everything) for value in values.cases)
        return reduce(or_, accepting, 0)

    def _list(self, shortlist: int) -> tuple[list[int], Inputs]:
        """The positions of the reservations in a bit set, and the inputs of their conditions."""
        self._context.diagrams.spend(shortlist.bit_count())
        positions = list(bits(shortlist))
        return positions, union(self._test_inputs[at] for at in positions)

    def _split(self, node: Node) -> list[tuple[int, Node]]:
        return [pair for pair in enumerate(self._models.split(node)) if pair[1] != FALSE]

    def _decide(
        self, scope: AttributeScope, model: SelectedModel, candidates: list[_Candidate]
    ) -> int:
        """The index in `outcomes` of the first-match list for these candidates on one model."""
        key = model.given, *candidates
        number = self._decided.get(key)
        if number is not None:
            return number
        diagrams = self._context.diagrams
        outcomes = []
        remaining = model.given
        reusable = True
        for position, node in candidates:
            if diagrams.both(remaining, node) == FALSE:
                continue
            if diagrams.implies(remaining, node):
                outcomes.append(FirstMatch(self._reservations[position], None))
                break
            condition = self._context.variables.condition(node, remaining)
            if condition is None:
                reusable = False
                condition = self._by_attributes(scope, model, position)
            outcomes.append(FirstMatch(self._reservations[position], condition))
            remaining = diagrams.without(remaining, node)
        else:
            outcomes.append(FirstMatch(None, None))
        number = self._numbers.setdefault(tuple(outcomes), len(self.outcomes))
        if number == len(self.outcomes):
            self.outcomes.append(tuple(outcomes))
        if reusable:
            self._decided[key] = number
        return number

    def _by_attributes(self, scope: AttributeScope, model: SelectedModel, position: int) -> Expr:
        """A short substitute for a condition that is too long to print.

        It tests ``get_attr_NAME`` without expanding the attributes. If that is also too long, it is
        ``condition_of (RESERVATION)``.
        """
        context = self._context
        opaque = OpaqueScope(scope, self._models.selects(model))
        node = opaque.holds(self._tests[position])
        care = context.diagrams.all_of([model.given, *opaque.limits])
        condition = context.variables.condition(
            self._models.on(node, model), self._models.on(care, model)
        )
        return condition or as_test(call("condition_of", word(self._reservations[position].name)))
