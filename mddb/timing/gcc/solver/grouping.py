"""Gives one scope to all the alternatives that some expressions cannot tell apart."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from mddb.records.basics import Expr
from mddb.timing.gcc.solver.operands import Narrowing, Operand
from mddb.timing.gcc.solver.port import Alternative
from mddb.timing.gcc.solver.reads import Reads, union
from mddb.timing.gcc.solver.scope import Context, Scope


class _View(NamedTuple):
    """The settings that matter, what they and the defaults read, and the scopes that have them."""

    settings: dict[str, Expr]
    reads: list[Reads]
    numbered: bool
    scopes: dict[Hashable, Scope]


class Grouping:
    def __init__(self, context: Context, reads: Reads) -> None:
        self._context = context
        self._attributes = context.dependencies.through_defaults(reads.attributes)
        self._reads = union([reads, *self._defaults(self._attributes)])
        self._by_text: dict[str, _View] = {}
        self._by_settings: dict[Hashable, _View] = {}

    def scope(self, alternative: Alternative, narrowing: Narrowing = ()) -> Scope:
        context = self._context
        view = self._by_text.get(alternative.settings)
        if view is None:
            view = self._by_text[alternative.settings] = self._view(alternative.settings)
        operands: dict[int, Operand] = {}
        if view.reads:
            operands = context.operands.describe(
                alternative.operands, alternative.choices, narrowing
            )
        number = alternative.number if view.numbered else None
        key = number, *(tuple(context.operand_results(reads, operands)) for reads in view.reads)
        scope = view.scopes.get(key)
        if scope is None:
            scope = view.scopes[key] = Scope(context, view.settings, operands, number)
        return scope

    def _view(self, text: str) -> _View:
        dependencies = self._context.dependencies
        settings = self._context.port.settings(text)
        wanted = set(self._attributes)
        reads = [self._reads]
        kept: dict[str, Expr] = {}
        while unseen := [name for name in settings if name in wanted and name not in kept]:
            for name in unseen:
                kept[name] = settings[name]
                own = dependencies.of(settings[name], name)
                more = dependencies.through_defaults(a for a in own.attributes if a not in wanted)
                wanted.update(more)
                reads += [own, *self._defaults(more)]
        key = frozenset((name, id(expr)) for name, expr in kept.items())
        of_operands = [each for each in reads if each.operand_tests]
        view = _View(kept, of_operands, "alternative" in wanted, {})
        return self._by_settings.setdefault(key, view)

    def _defaults(self, attributes: Iterable[str]) -> list[Reads]:
        context = self._context
        defaults = ((name, context.port.attribute(name).default) for name in attributes)
        return [context.dependencies.of(expr, name) for name, expr in defaults if expr is not None]
