"""Scopes that stand for any instruction, or that hide how an attribute got its value."""

from mddb.conditions.diagram import FALSE, Node
from mddb.timing.gcc.solver.port import Attribute
from mddb.timing.gcc.solver.scope import Context, Scope
from mddb.timing.gcc.solver.values import Values, merge


class FreeScope(Scope):
    """Any instruction: its attributes can have any values, unless they follow from the CPU."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, {}, {}, None)

    def _solve(self, attribute: Attribute) -> Values:
        context = self.context
        if attribute.const or (
            context.selector in context.dependencies.through_defaults([attribute.name])
            and attribute.name not in context.port.all_settings
        ):
            return super()._solve(attribute)
        return context.unknown(attribute)


class DerivedScope(FreeScope):
    """Any instruction, where an attribute that only sorts others into groups follows from them."""

    def _solve(self, attribute: Attribute) -> Values:
        context = self.context
        if attribute.default is not None and attribute.name != context.selector:
            reads = context.dependencies.of(attribute.default, attribute.name)
            is_derived = attribute.values and reads.attributes and not reads.operand_tests
            if is_derived and attribute.name not in context.port.all_settings:
                return self.evaluate(attribute.default, attribute)
        return super()._solve(attribute)


class TiedScope(FreeScope):
    """Any instruction whose attributes have their default, or a value that some insn sets."""

    def _solve(self, attribute: Attribute) -> Values:
        context, diagrams = self.context, self.context.diagrams
        if attribute.const or attribute.name == context.selector or context.port.partial:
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


class OpaqueScope(Scope):
    """An alternative whose undecided attributes are left for ``get_attr_NAME`` to tell."""

    def __init__(self, scope: Scope, model: Node) -> None:
        super().__init__(scope.context, scope.settings, scope.operands, scope.number)
        self._scope = scope
        self._model = model
        # That each undecided attribute has one of the values that it can have.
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
