"""The pipeline models of a port: one for each value of the selecting attribute."""

from typing import NamedTuple

from mddb.conditions.diagram import FALSE, TRUE, Node, TooComplexError, bits
from mddb.limits import Limit
from mddb.timing.gcc.solver.port import ANOTHER, blamed
from mddb.timing.gcc.solver.scope import Context, Scope

MAX_MODELS = Limit(1_000, "values of the attribute that selects the CPU")


class Model(NamedTuple):
    """``given`` is what the selector's own definition implies about C tests on this model.

    The only model of a port without a selector has no name.
    """

    name: str | None
    position: int
    given: Node = TRUE


class Models:
    def __init__(self, context: Context) -> None:
        self._diagrams = context.diagrams
        self._children: dict[Node, list[Node]] = {}
        self._variable = None
        self.all = [Model(None, 0)]
        if context.selector is not None:
            selector = context.port.attribute(context.selector)
            places = (each.place for each in context.port.reservations)
            place = selector.place or next(filter(None, places))
            MAX_MODELS.check(len(selector.values), place)
            self._variable = context.variables.attribute(selector)
            try:
                cases = Scope(context, {}, {}, None).evaluate(selector.default, selector).cases
            except TooComplexError as error:
                raise blamed(error, place) from None
            named = [value for value in selector.values if value != ANOTHER]
            self.all = [Model(name, position) for position, name in enumerate(named)]
            # A value that the definition never gives is still a model that the reservations name.
            self.all = [
                model._replace(given=self.on(cases.get(name, FALSE), model) or TRUE)
                for name, model in zip(named, self.all, strict=True)
            ]

    def selects(self, model: Model) -> Node:
        """The test that this is the model."""
        if self._variable is None:
            return TRUE
        chosen = self._diagrams.test(self._variable, 1 << model.position)
        return self._diagrams.both(chosen, model.given)

    def on(self, node: Node, model: Model) -> Node:
        return self.split(node)[model.position]

    def split(self, node: Node) -> list[Node]:
        """What is left of a function on each model. Diagrams test the selector first."""
        children = self._children.get(node)
        if children is None:
            self._diagrams.spend(len(self.all))
            children = self._children[node] = [node] * len(self.all)
            if self._diagrams.top(node) == self._variable:
                for child, values in self._diagrams.edges(node):
                    for position in bits(values & (1 << len(children)) - 1):
                        children[position] = child
        return children
