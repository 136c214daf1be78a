"""Expands the constants and iterators in each form (`Directive`), in order, as read-rtl.cc does."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx, map_children
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.directive import (
    CODES,
    DIRECTIVES,
    Directive,
    complete,
    is_integer,
    join_conditions,
)
from mddb.ingest.gcc.expand.iterators import APPLIED, Constants, Iterators, MdIterator, Product
from mddb.ingest.gcc.expand.names import KEEPS_NAMES, NameResolver, ResolvedForm, Vocabulary
from mddb.ingest.gcc.limits import MAX_COPIES, MAX_EXPANDED_NODES, MAX_EXPANDED_TEXT, MAX_FORMS
from mddb.limits import Budget

# For each directive, the indexes of its C conditions.
_CONDITIONS = {
    "define_insn": (2,),
    "define_expand": (2,),
    "define_subst": (2,),
    "define_insn_and_split": (2, 4),
    "define_insn_and_rewrite": (2, 4),
    "define_split": (1,),
    "define_peephole": (1,),
    "define_peephole2": (1,),
    "define_cond_exec": (1,),
}
# For each directive, the index of its preparation statements, which mddb does not store.
_PREPARATION = {
    "define_expand": 3,
    "define_split": 3,
    "define_peephole2": 3,
    "define_insn_and_split": 6,
    "define_insn_and_rewrite": 5,
}


class Expander:
    """Records constant and iterator definitions, and expands the forms that use them.

    ``iterated`` holds the directive names, such as ``define_insn``, of the forms that used an
    iterator or an iterator attribute.
    """

    def __init__(self, vocabulary: Vocabulary, diagnostics: Diagnostics) -> None:
        self.constants = Constants()
        self.iterated: set[str] = set()
        self._vocabulary = vocabulary
        self._diagnostics = diagnostics
        self._forms = Budget(MAX_FORMS)
        self._nodes = Budget(MAX_EXPANDED_NODES)
        self._text = Budget(MAX_EXPANDED_TEXT)
        self._iterators = Iterators(self.constants, diagnostics, self._text)
        self.substs = self._iterators.by_group["subst"].keys()
        self._names = NameResolver(self.constants, self._iterators, vocabulary, diagnostics)
        self._products: dict[tuple[MdIterator, ...], Product] = {}
        self._latest: Product | None = None

    def expand(self, forms: Iterable[Directive]) -> Iterator[Directive]:
        for form in forms:
            code = form.rtx.code
            if _defines_names(code):
                if None not in form.rtx.args:
                    yield from self._define(form)
            else:
                yield from self._copies(form)

    def _define(self, form: Directive) -> Iterator[Directive]:
        code = form.rtx.code
        if code == "define_constants":
            self.constants.define_constants(form)
        elif code.endswith("_enum"):
            self.constants.define_enum(form)
        elif code.endswith(("_iterator", "_macro")):
            self._iterators.define_iterator(form)
        elif code.endswith("_attr"):
            self._products.clear()  # a `Product` may have cached this attribute as undefined
            if code != "define_subst_attr":
                self._iterators.define_attribute(form)
            elif self._iterators.define_subst_attribute(form):
                yield yes_no_attribute(form.rtx.args[1], "no", form.place)

    def _copies(self, form: Directive) -> list[Directive]:
        resolved = self._names.resolve(form)
        rtx = resolved.rtx
        if resolved.iterators or resolved.attribute_uses:
            self.iterated.add(rtx.code)
        if not resolved.iterators or not resolved.expandable or _lacks_pattern(form):
            self._forms.spend(1, form.place)
            return [form._replace(rtx=self._uncopied(form, resolved))]
        size = math.prod(len(iterator.values) for iterator in resolved.iterators)
        place = form.place
        MAX_COPIES.check(size, place)
        self._forms.spend(size, place)
        self._nodes.spend(size * len(resolved.varying), place)
        self._text.spend(size * form.size, place)
        active = tuple(resolved.iterators)
        if active not in self._products:
            self._products[active] = Product(active, self._iterators, self._text, place)
        self._latest = self._products[active]
        self._text.spend(self._latest.condition_size, place)
        copier = _Copier(form, resolved, self._latest, self.constants, self._diagnostics)
        return [
            Directive(
                Rtx(rtx.code, None, args, rtx.line), form.path, form.arg_lines, form.truncated
            )
            for args in copier.top_level_args()
        ]

    def _uncopied(self, form: Directive, resolved: ResolvedForm) -> Rtx:
        """The RTL of a form that uses no iterator, with its mode attributes resolved.

        As in GCC, an attribute such as ``<MODE>`` is resolved with the iterators of the last form
        that had any, each at its first value. GCC does so by accident, but real ports depend on it.
        """
        modes = {}
        for line, reference in resolved.attribute_uses:
            place = Place(form.path, line)
            latest = None if self._diagnostics.partial else self._latest
            column = latest and latest.strings(reference, place)
            if column and self._vocabulary.has_mode(column[0]):
                modes[reference] = column[0]
            else:
                self._diagnostics.undeclared(place, "the iterator for", reference)
        return _with_modes(resolved.rtx, modes) if modes else resolved.rtx


def _defines_names(directive: str) -> bool:
    """Whether a directive defines constants, an enum, an iterator or an iterator attribute."""
    return directive == "define_subst_attr" or "L" in DIRECTIVES[directive]


def yes_no_attribute(name: str, default: str, place: Place) -> Directive:
    """A ``define_attr`` with the values ``no,yes``, as GCC generates for the form at ``place``."""
    value = Rtx("const_string", None, (default,), place.line)
    return Directive(Rtx("define_attr", None, (name, "no,yes", value), place.line), place.path)


def _with_modes(node: Rtx, modes: dict[str, str]) -> Rtx:
    node = map_children(node, lambda child: _with_modes(child, modes))
    return Rtx(node.code, modes[node.mode], node.args, node.line) if node.mode in modes else node


def _lacks_pattern(form: Directive) -> bool:
    """Whether the form is truncated before its pattern, so that its iterators are unknown."""
    letters = DIRECTIVES[form.rtx.code]
    return form.truncated and "E" in letters and form.rtx.args[letters.index("E")] is None


class _Copier:
    """Makes all the copies of one form at once. Each method returns one entry for each copy."""

    def __init__(
        self,
        form: Directive,
        resolved: ResolvedForm,
        product: Product,
        constants: Constants,
        diagnostics: Diagnostics,
    ) -> None:
        self._place = form.place
        self._rtx = resolved.rtx
        self._varying = resolved.varying
        self._product = product
        self._constants = constants
        self._diagnostics = diagnostics
        self._active = {(iterator.group, iterator.name): iterator for iterator in product.active}

    def top_level_args(self) -> Iterator[tuple[Any, ...]]:
        rtx = self._rtx
        if rtx.code in _PREPARATION:
            rtx = rtx.with_arg(_PREPARATION[rtx.code], "")
        columns = [self._column(arg, rtx) for arg in rtx.args]
        if any(self._product.conditions):
            for index in _CONDITIONS.get(rtx.code, ()):
                columns[index] = map(_add_condition, columns[index], self._product.conditions)
        if DIRECTIVES[rtx.code].endswith("V"):
            for iterator in self._product.active:
                if iterator.group == "subst":
                    columns[-1] = self._marked(columns[-1], iterator)
        return zip(*columns, strict=True)

    def _marked(self, vectors: Iterable[Any], subst: MdIterator) -> list[Any]:
        """Each copy's attribute vector, with the subst's attribute set if the subst applies."""
        mark = Rtx("set_attr", None, (subst.name, APPLIED), self._place.line)
        return [
            (*(vector or ()), mark) if value.key == APPLIED else vector
            for vector, value in zip(vectors, self._product.values(subst), strict=True)
        ]

    def _column(self, arg: Any, parent: Rtx) -> Iterable[Any]:
        kind = type(arg)
        column: Iterable[Any] | None = None
        if kind is Rtx and arg in self._varying:
            column = self._nodes(arg)
        elif kind is str and "<" in arg:
            column = self._product.strings(arg, Place(self._place.path, parent.line))
        elif kind is tuple and not self._varying.isdisjoint(arg):
            column = zip(*[self._column(element, parent) for element in arg], strict=True)
        elif kind is BareWord and not arg.isdigit():
            column = self._numbers(arg, parent)
        return repeat(arg, self._product.size) if column is None else column

    def _nodes(self, node: Rtx) -> list[Rtx]:
        """The node in each copy. Equal copies share one object."""
        size, line = self._product.size, node.line
        codes = self._values_of("code", node.code, line)
        modes = self._values_of("mode", node.mode, line) if node.mode else None
        columns = [self._column(arg, node) for arg in node.args]
        args = zip(*columns, strict=True) if columns else repeat((), size)
        rows = list(zip(codes or repeat(node.code), modes or repeat(node.mode), args, strict=False))
        if codes:
            rows = [self._reshaped(*row, line) for row in rows]
        made = {row: Rtx(*row, line) for row in set(rows)}
        return [made[row] for row in rows]

    def _reshaped(self, code: str, mode: Any, args: Any, line: int) -> tuple[str, Any, Any]:
        """A node whose code came from an iterator, with its arguments checked against that code."""
        if code in DIRECTIVES:
            raise InputError.at(Place(self._place.path, line), f"`{code}` is not an RTL code")
        if code in CODES:
            complete(code, args := list(args), self._place.path, line)
        return code, mode, tuple(args)

    def _values_of(self, group: str, name: str, line: int) -> Sequence[str] | None:
        """The value of an iterator or ``<attribute>`` in each copy; None for any other name."""
        if iterator := self._active.get((group, name)):
            return [value.word for value in self._product.values(iterator)]
        if not name.startswith("<"):
            return None
        place = Place(self._place.path, line)
        column = self._product.strings(name, place)
        if column is None or name in column:
            self._diagnostics.undeclared(place, "a value of the iterator attribute", name)
        return column

    def _numbers(self, word: BareWord, parent: Rtx) -> list[BareWord] | None:
        column = self._values_of("int", word, parent.line)
        if column is None:
            return None
        words = {}
        for text in dict.fromkeys(column):
            value = self._constants.resolve(text.strip())
            if not is_integer(value):
                self._diagnostics.undeclared(Place(self._place.path, parent.line), "constant", text)
            words[text] = BareWord(text if parent.code in KEEPS_NAMES else value)
        return [words[text] for text in column]


def _add_condition(condition: str | None, extra: str) -> str | None:
    """The condition ANDed with ``extra``, which is the iterators' condition.

    A split condition that starts with ``&&`` is unchanged, since it includes the insn's condition.
    """
    if condition is None or condition.startswith("&&"):
        return condition
    return join_conditions(condition, extra)
