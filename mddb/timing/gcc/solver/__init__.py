"""Solves GCC's conditions, as genattrtab does: the attribute values and reservations of an insn.

`Solver` is the entry point. `port` loads the declarations. `models` finds the *selector*, the
attribute that selects the CPU. `scope` evaluates the attributes of one alternative. The results are
decision diagrams (`Node`), whose variables are the unknown C tests and operands; see `values`.
`matching` then finds the first reservation that holds.
"""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import count, product
from typing import Any, Literal, NamedTuple

from mddb.catalog.entities import load
from mddb.catalog.forms import Form
from mddb.catalog.reader import Reader
from mddb.conditions.c_tree import as_test, call, word
from mddb.conditions.diagram import FALSE, TRUE, Diagrams, Node, bits
from mddb.description.expr import Expr
from mddb.description.instructions import Alternative, attribute_enumerator
from mddb.description.operand_kinds import Narrowing
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.timing.gcc.solver.c_tests import attribute_call
from mddb.timing.gcc.solver.matching import FirstMatches, Grouping, ReservationMatcher
from mddb.timing.gcc.solver.models import ModelSelector, SelectedModel, find_selector
from mddb.timing.gcc.solver.port import AlternativeKey, InputFinder, Inputs, PortDeclarations, union
from mddb.timing.gcc.solver.scope import AttributeScope, Context, FreeScope, TiedScope
from mddb.timing.gcc.solver.values import (
    ANOTHER,
    Computed,
    Value,
    Values,
    compared,
    merge,
)

# Python's recursion limit. It must cover the deepest expression, the longest chain of attributes
# and the deepest diagram, all on the stack at once.
_STACK_FRAMES = 5_000

# The values that an attribute can have; None if they are unknown.
Possible = list[str | int] | None


class AttributeStep(NamedTuple):
    """An attribute's values and their origin, for ``--explain``.

    ``values`` are (value, condition) pairs. The condition is None if there is only one value. The
    value is None if C computes it. ``origin`` is ``model`` for the selector.
    """

    attribute: str
    values: tuple[tuple[str | int | None, Expr | None], ...]
    origin: Literal["model", "setting", "default", "undeclared"]
    place: Place | None


class Solver:
    """Solves the conditions of one source, and caches the results.

    A ``model`` argument is a model's name, or None for any model.
    """

    def __init__(self, db: Reader, source_id: int, most_steps: float = math.inf) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
        self.port = PortDeclarations(db, source_id)
        input_finder = InputFinder(self.port)
        self.selector = self.port.stored_selector() or find_selector(self.port, input_finder)
        self._most_steps = most_steps
        self.diagrams = Diagrams(most_steps)
        selector = self.selector.name if self.selector else None
        self._context = Context(self.port, input_finder, selector, self.diagrams)
        self.models = ModelSelector(self._context)
        self._by_name = {model.name: model for model in self.models.all}
        self._nodes: dict[tuple[int, bool], Node] = {}
        self._free = FreeScope(self._context)
        self._tied = TiedScope(self._context)
        self._alternatives: dict[int, AlternativeKey] = {}
        self._by_attributes = cache(lambda names: Grouping(self._context, Inputs(names, ())))
        self._by_reservations = cache(partial(self._grouping, self._context))
        self._list = cache(self._possible)
        self._unless_set = cache(self._usual_values)
        self._attributes: dict[tuple[AttributeScope, str | None], dict[str, Possible]] = {}
        self._order = cache(lambda name: dict(zip(self.port.attribute(name).values, count())))
        self._declared = tuple(n for n, a in self.port.attributes.items() if a.id)

    @cached_property
    def matcher(self) -> ReservationMatcher:
        return ReservationMatcher(self._context, self.models)

    def alike(self) -> dict[int, int | None]:
        """A map from each alternative's id to the id of the first alternative in its group.

        A group's alternatives agree on everything that the reservations' conditions read, so they
        get the same reservations. The first of each group maps to None.
        """
        # Use separate diagrams, so that calling this method cannot change how conditions print.
        context = Context(self.port, self._context.input_finder, None, Diagrams(self._most_steps))
        grouping = self._grouping(context, self._conditions)
        rows = {row[0]: row[1:] for row in self.port.rows("alternative_settings")}
        # Fetch operands only for the alternatives whose grouping needs them, since that is slow.
        with_operands = (key for key, (_, text) in rows.items() if grouping.reads_operands(text))
        rows |= {each.id: each[1:] for each in self.port.alternatives(with_operands)}
        scope_of = cache(lambda row: grouping.scope(AlternativeKey(0, *row)))
        firsts: dict[AttributeScope, int] = {}
        alike = {key: firsts.setdefault(scope_of(row), key) for key, row in rows.items()}
        return {key: None if first == key else first for key, first in alike.items()}

    def load(self, alternative_ids: Iterable[int]) -> None:
        """Read many alternatives at once, which is quicker than reading each when it is needed."""
        self._alternatives.update((row.id, row) for row in self.port.alternatives(alternative_ids))

    def attributes(
        self, alternative_id: int, model: str | None = None, names: Sequence[str] | None = None
    ) -> dict[str, Possible]:
        """The possible values of the named attributes, or of all; None where they are unknown.

        The result is cached and shared, so do not change it.
        """
        wanted = self._declared if names is None else tuple(names)
        scope = self._scope(wanted, alternative_id)
        if (scope, model) not in self._attributes:
            usual, varying = self._unless_set(wanted, model)
            by_name = self._attributes[scope, model] = usual.copy()
            for name in (*varying, *(scope.settings.keys() & usual)):
                by_name[name] = self._list(name, scope.values(name), model)
        return self._attributes[scope, model]

    def combinations(
        self, alternative_id: int, model: str | None, names: Sequence[str], form: Form | None
    ) -> Iterator[dict[str, str]]:
        """Each combination of values that an alternative can have for these attributes.

        If ``form`` is given, ``type`` is limited to the values for which the alternative prints
        that form of assembly.
        """
        possible = self.attributes(alternative_id, model, names)
        types = form.insn_types if form and "type" in names else ()
        for values in product(*(map(str, possible[name] or ()) for name in names)):
            chosen = dict(zip(names, values, strict=True))
            if not types or attribute_enumerator("type", chosen["type"]) in types:
                yield chosen

    def cases(
        self, alternative_id: int, narrowing: Narrowing, model: str | None, name: str
    ) -> tuple[tuple[str | int | None, Expr | None], ...]:
        """Each value of an attribute with its condition, for the operand kinds in ``narrowing``."""
        scope = self._scope((name,), alternative_id, narrowing)
        return self._step(name, scope, self._model(model), None).values

    def outcomes(self, alternative_id: int, model: str | None) -> FirstMatches:
        """The reservations that can be the first to match an alternative, with their conditions."""
        scope = self.matcher.grouping.scope(self._alternative(alternative_id))
        return self.matcher.outcomes[self.matcher.match(scope)[self._model(model).position]]

    def trace(self, alternative_id: int, model: str | None) -> list[AttributeStep]:
        """The attributes that decide an alternative's reservation, in dependency order."""
        scope = self.matcher.grouping.scope(self._alternative(alternative_id))
        outcomes = self.outcomes(alternative_id, model)
        deciding = [outcome.reservation for outcome in outcomes if outcome.reservation]
        names = []
        if outcomes[-1].reservation is None:
            names = self.matcher.key_attributes[:1]
            deciding += [r for r in self.matcher.near_misses(scope) if self.condition(r.id, model)]
        for reservation in deciding:
            if reservation.condition is not None:
                names += self._context.input_finder.of(reservation.condition).attributes
        settings = load(self.port.db, Alternative, alternative_id).settings
        places = {each.attribute: each.place for each in settings}
        ordered = self._inputs_first(names, scope, {"alternative"})
        return [self._step(name, scope, self._model(model), places.get(name)) for name in ordered]

    def condition(self, class_id: int, model: str | None = None, *, tied: bool = False) -> Node:
        """A reservation's condition, as a node of `diagrams`; FALSE if it can never hold.

        By default the insn's attributes can have any values. If ``tied`` is true, each is limited
        to its default and the values that some insn sets. The result is TRUE for a reservation that
        a partial source does not define.
        """
        node = self._nodes.get((class_id, tied))
        if node is None:
            test = self._conditions[class_id]
            node = TRUE if test is None else (self._tied if tied else self._free).holds(test)
            self._nodes[class_id, tied] = node
        if model is None:
            return self.diagrams.both(node, self._any_model)
        chosen = self._model(model)
        return self.diagrams.both(self.models.on(node, chosen), chosen.given)

    def also_matches(
        self,
        alternative_id: int | None,
        model: str | None,
        tested: Sequence[int],
        others: Sequence[int],
    ) -> Expr | bool:
        """Whether an insn that gets one reservation also matches any of ``others``.

        The result is a bool, or the condition under which the answer is yes. The insn is assumed to
        match the last reservation in ``tested`` and none of the earlier ones. An ``alternative_id``
        of None stands for an arbitrary insn.
        """
        scope: AttributeScope = self._free
        if alternative_id is not None:
            grouping = self._by_reservations((*tested, *others))
            scope = grouping.scope(self._alternative(alternative_id))
        chosen, diagrams = self._model(model), self.diagrams

        def any_holds(class_ids: Sequence[int]) -> Node:
            tests = filter(None, map(self._conditions.__getitem__, class_ids))
            return diagrams.any_of(self.models.on(scope.holds(test), chosen) for test in tests)

        gets = diagrams.without(any_holds(tested[-1:]), any_holds(tested[:-1]))
        gets, also = diagrams.both(gets, chosen.given), any_holds(others)
        if diagrams.both(gets, also) == FALSE:
            return False
        if diagrams.implies(gets, also):
            return True
        spelled = self._context.variables.condition(also, gets)
        return spelled or as_test(call("bypass_p", word("insn")))

    def holds(self, test: Expr) -> Node:
        """The node for a subexpression of a reservation's condition, for an arbitrary insn."""
        return self.diagrams.both(self._free.holds(test), self._any_model)

    def has_value(self, attribute: str, value: str) -> Node:
        """The node for "the attribute has this value".

        Do not combine it with a node from ``condition(..., tied=True)``.
        """
        return self._free.values(attribute).among(value)

    def models_of(self, class_id: int) -> list[SelectedModel]:
        """The models on which a reservation's own condition can hold."""
        children = self.models.split(self.condition(class_id))
        return [model for model in self.models.all if children[model.position] != FALSE]

    def accepted(self, condition: Node, attribute: str, *, tied: bool = False) -> list[str]:
        """The values of an attribute with which ``condition`` can be true."""
        declared = self.port.attribute(attribute)
        values = (self._tied if tied else self._free).values(attribute)
        if declared.values and values is self._context.unknown(declared):
            mask = self.diagrams.values(condition, self._context.variables.attribute(declared))
            return [declared.values[position] for position in bits(mask)]
        cases = values.cases.items()
        return [
            v for v, node in cases if isinstance(v, str) and self.diagrams.both(condition, node)
        ]

    def describe(self, condition: Node) -> Expr | None:
        """A node from `condition`, called without ``tied``, as a C test; None if too long."""
        return self._context.variables.condition(condition, TRUE)

    @cached_property
    def _conditions(self) -> dict[int, Expr | None]:
        return {each.id: each.condition for each in self.port.reservations}

    @cached_property
    def _any_model(self) -> Node:
        if self.selector and not self.selector.id:
            return TRUE
        return self.diagrams.any_of(map(self.models.selects, self.models.all))

    def _alternative(self, alternative_id: int) -> AlternativeKey:
        if alternative_id not in self._alternatives:
            self.load([alternative_id])
        return self._alternatives[alternative_id]

    def _scope(
        self, names: tuple[str, ...], alternative_id: int, narrowing: Narrowing = ()
    ) -> AttributeScope:
        return self._by_attributes(names).scope(self._alternative(alternative_id), narrowing)

    def _grouping(self, context: Context, class_ids: Iterable[int]) -> Grouping:
        """A grouping of alternatives by the inputs of these reservations' conditions."""
        tests = filter(None, map(self._conditions.__getitem__, class_ids))
        return Grouping(context, union(map(context.input_finder.of, tests)))

    def _model(self, name: str | None) -> SelectedModel:
        if self.selector is None:
            return self.models.all[0]
        if name not in self._by_name:
            raise QueryError(f"{self.port.source.name} has no model {name}")
        return self._by_name[name]

    def _usual_values(
        self, names: tuple[str, ...], model: str | None
    ) -> tuple[dict[str, Possible], list[str]]:
        """The default values of the named attributes, and the names that have no constant default.

        The first result has every name as a key. The names in the second result map to None.
        """
        usual: dict[str, Possible] = dict.fromkeys(names)
        varying = []
        for attribute in map(self.port.attribute, names):
            default, name = attribute.default, attribute.name
            if default and default.op.startswith("const_") and name != self._context.selector:
                usual[name] = self._list(name, self._free.evaluate(default, attribute), model)
            else:
                varying.append(name)
        return usual, varying

    def _possible(self, name: str, values: Values, model: str | None) -> Possible:
        care = self._any_model if model is None else self.models.selects(self._model(model))
        reachable = [v for v, node in values.cases.items() if self.diagrams.both(node, care)]
        listed = [v for v in self._in_order(name, reachable) if not isinstance(v, Computed)]
        return listed if len(listed) == len(reachable) and ANOTHER not in reachable else None

    def _in_order(self, name: str, values: Iterable[Value]) -> list[Value]:
        """The values sorted: names as declared, and numbers from the lowest."""
        order: Mapping[Any, int] = self._order(name)
        return sorted(values, key=lambda v: v if isinstance(v, int) else order.get(v, math.inf))

    def _inputs_first(
        self, names: Iterable[str], scope: AttributeScope, seen: set[str]
    ) -> Iterator[str]:
        for name in names:
            if name not in seen:
                seen.add(name)
                expr = scope.settings.get(name, self.port.attribute(name).default)
                if expr is not None and name != self._context.selector:
                    inputs = self._context.input_finder.of(expr, name).attributes
                    yield from self._inputs_first(inputs, scope, seen)
                yield name

    def _step(
        self, name: str, scope: AttributeScope, model: SelectedModel, setting: Place | None
    ) -> AttributeStep:
        cases = merge(
            self.diagrams,
            (
                (Computed() if isinstance(value, Computed) else value, self.models.on(node, model))
                for value, node in scope.values(name).cases.items()
            ),
        )
        possible = [
            v for v, node in cases.items() if self.diagrams.both(node, model.given) != FALSE
        ]
        values = []
        for value in self._in_order(name, possible):
            shown = None if isinstance(value, Computed) else value
            condition = None
            if len(possible) > 1:
                condition = self._context.variables.condition(cases[value], model.given)
                condition = condition or _has_value(name, shown)
            values.append((shown, condition))
        place = self.port.attribute(name).place
        if name == self._context.selector:
            return AttributeStep(name, tuple(values), "model", place)
        if setting:
            return AttributeStep(name, tuple(values), "setting", setting)
        return AttributeStep(name, tuple(values), "default" if place else "undeclared", place)


def _has_value(name: str, value: str | int | None) -> Expr:
    """The test that an attribute has a value, used in place of a condition that is too long."""
    if value is None:
        return as_test(call("computed_in_c", word(name)))
    constant = attribute_enumerator(name, value) if isinstance(value, str) else value
    return compared(attribute_call(name), "eq", constant)
