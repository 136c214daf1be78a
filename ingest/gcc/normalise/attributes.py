"""Converts attribute definitions, settings and tests to `Expr`, with genattrtab.cc's checks.

A *setting* is the value that an insn gives an attribute, as with ``set_attr``.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate

from mddb.description.expr import Expr
from mddb.description.instructions import NOT_SHOWN, Attribute, Setting
from mddb.description.place import Place
from mddb.description.rtx import Rtx, Vector
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics, in_order_of_use, suggestion
from mddb.ingest.gcc.directive import Directive, comma_list, is_integer
from mddb.ingest.gcc.expand.definitions import Definition, setting_name
from mddb.ingest.gcc.limits import (
    MAX_ALL_ATTRIBUTE_VALUES,
    MAX_ATTRIBUTE_VALUES,
    MAX_ATTRIBUTES,
    MAX_NESTING,
)
from mddb.ingest.gcc.outline import check_operand_number
from mddb.ingest.text import one_line
from mddb.limits import Budget

_BRACKET = re.compile(r"[()\[\]]")


class Expressions:
    """Converts RTL to `Expr`. Equal expressions become the same object."""

    def __init__(self) -> None:
        self._by_node: dict[Rtx, Expr] = {}
        self._by_parts: dict[tuple[object, ...], Expr] = {}

    def of(self, node: Rtx, path: str) -> Expr:
        expr = self._by_node.get(node)
        if expr is None:
            _check(node, path)
            if node.code == "eq_attr" and "!" in node.args[1][1:]:
                return self.of(_spelled_out(node, path), path)
            if node.code == "match_operand" and not is_integer(node.args[0]):
                return NOT_SHOWN  # the operand's number is an undefined constant
            name, value = _atoms(node)
            args = tuple([self.of(child, path) for child in node.children()])
            key = (node.code, name, value, node.mode, *map(id, args))
            if key not in self._by_parts:
                self._by_parts[key] = Expr(node.code, name, value, node.mode, args)
            expr = self._by_node[node] = self._by_parts[key]
        return expr


def check_number(number: str, place: Place) -> None:
    """Refuse a number that does not fit the database's 64-bit integers."""
    if not -(2**63) <= int(number) < 2**63:
        raise InputError.at(place, f"the number {number} does not fit 64 bits")


def _check(node: Rtx, path: str) -> None:
    if node.code in ("const_int", "match_operand") and is_integer(node.args[0]):
        check = check_number if node.code == "const_int" else check_operand_number
        check(node.args[0], Place(path, node.line))
    if node.code in ("match_test", "symbol_ref"):
        depths = accumulate(1 if each in "([" else -1 for each in _BRACKET.findall(node.args[0]))
        MAX_NESTING.check(max(depths, default=0), Place(path, node.line))
    if node.code == "cond" and (
        list(map(type, node.args)) != [tuple, Rtx] or len(node.args[0]) % 2
    ):
        message = "`cond` needs a vector with a value for each test, and then a default"
        raise InputError.at(Place(path, node.line), message)
    if any(child.code == "nil" for child in node.children()):
        raise InputError.at(Place(path, node.line), f"`{node.code}` lacks an operand")


def _spelled_out(test: Rtx, path: str) -> Rtx:
    """An ``eq_attr`` with ``!`` in its list, rewritten with ``ior`` and ``not``.

    A leading ``!`` negates the whole list, and a later ``!`` negates one item (genattrtab.cc).
    """
    listed = test.args[1]
    items = comma_list(listed.removeprefix("!"))
    if any("!" in item[1:] for item in items):
        raise InputError.at(Place(path, test.line), f"misplaced `!` in `{listed[:60]}`")
    either = Rtx("ior", None, tuple(test.with_arg(1, item) for item in items), test.line)
    return Rtx("not", None, (either,), test.line) if listed.startswith("!") else either


def _atoms(node: Rtx) -> tuple[str | None, str | None]:
    """The ``name`` and ``value`` of the `Expr` for an RTL node."""
    code, args = node.code, node.args
    if code == "eq_attr":
        return args[0], "".join(args[1].split()).removesuffix(",")
    if code == "attr":
        return args[0], None
    if code == "match_code":
        return args[1] or None, "".join(args[0].split())
    if code in ("match_operand", "match_operator"):
        return args[1], str(args[0])
    return None, next((one_line(arg) for arg in args if isinstance(arg, str)), None)


_Column = Sequence[Setting | None]


class Attributes:
    """A port's attributes. Checks each setting and test against their declarations."""

    def __init__(
        self,
        forms: Sequence[Directive],
        enums: Mapping[str, Sequence[str]],
        expressions: Expressions,
        diagnostics: Diagnostics,
    ) -> None:
        self.declared: dict[str, Attribute] = {}
        self._values: dict[str, frozenset[str]] = {}
        self._first_set: dict[str, Place] = {}
        self._mentioned: dict[str, dict[str, None]] = {}
        self._all_values = Budget(MAX_ALL_ATTRIBUTE_VALUES)
        self._expressions = expressions
        self._diagnostics = diagnostics
        self._checked: set[tuple[str | None, int]] = set()
        self._constants: dict[tuple[str, str], Expr] = {}
        self._column = cache(self._read_setting)
        self._settings: dict[tuple[Vector, int], list[tuple[Setting, ...]]] = {}
        for form in forms:
            self._declare(form, enums)
        defaults = {form.rtx.args[0]: form for form in forms if form.rtx.args[2] is not None}
        for name, form in defaults.items():
            self._check_value(name, form.rtx.args[2], form.path)
        _refuse_cycles(defaults)

    def records(self) -> list[Attribute]:
        """The declared attributes, followed by any that a partial source sets without declaring.

        An undeclared attribute that is tested but never set gets no record. When a pipeline file is
        read alone, `timing.gcc.solver` recognises the CPU attribute by its lack of a record.
        """
        records = list(self.declared.values())
        for name, place in self._first_set.items():
            if name not in self.declared:
                values = tuple(self._mentioned.get(name, ()))
                numeric = all(map(is_integer, values))
                records.append(Attribute(name, () if numeric else values, NOT_SHOWN, False, place))
        return records

    def test(self, node: Rtx, path: str) -> Expr:
        """The `Expr` of a condition, after checking that its attributes and values are declared."""
        expr = self._expressions.of(node, path)
        if (None, id(expr)) not in self._checked:
            self._checked.add((None, id(expr)))
            self._check_mentions(node, path)
        return expr

    def settings(self, insn: Definition, count: int) -> list[tuple[Setting, ...]]:
        """The settings of each of the insn's ``count`` alternatives.

        If an attribute is set twice, the last setting wins.
        """
        key = insn.settings, count
        if key not in self._settings:
            columns = {
                setting_name(each): self._column(each, count, insn.place.path)
                for each in insn.settings
            }
            rows = zip(*columns.values(), strict=True) if columns else [()] * count
            self._settings[key] = [tuple(filter(None, row)) for row in rows]
        if not insn.truncated:
            return self._settings[key]
        shown = set(map(setting_name, insn.settings))
        unknown = tuple(
            Setting(name, NOT_SHOWN, insn.place)
            for name, attribute in self.declared.items()
            if name not in shown and not attribute.const
        )
        return [row + unknown for row in self._settings[key]]

    def _declare(self, form: Directive, enums: Mapping[str, Sequence[str]]) -> None:
        name, listed, default = form.rtx.args
        if name in self.declared:
            first = self.declared[name].place
            raise InputError.at(form.place, f"attribute `{name}` is already declared at {first}")
        if listed is None:
            return
        values: Sequence[str] = comma_list(listed)
        if form.rtx.code == "define_enum_attr":
            if listed not in enums:
                self._diagnostics.undeclared(form.place, "enum", listed, enums)
                return
            values = enums[listed]
        MAX_ATTRIBUTES.check(len(self.declared) + 1, form.place)
        MAX_ATTRIBUTE_VALUES.check(len(values), form.place)
        self._all_values.spend(len(values), form.place)
        const = default is not None and default.code == "const"
        expr = default and self._expressions.of(default.args[0] if const else default, form.path)
        self.declared[name] = Attribute(name, tuple(dict.fromkeys(values)), expr, const, form.place)
        self._values[name] = frozenset(values)

    def _read_setting(self, setting: Rtx, count: int, path: str) -> _Column:
        """The `Setting` that a ``set_attr`` or the like gives each alternative; None for ``*``."""
        name, place = setting_name(setting), Place(path, setting.line)
        if name is None:
            raise InputError.at(place, f"`{setting.code}` does not set an attribute here")
        self._check_name(name, place)
        self._first_set.setdefault(name, place)
        MAX_ATTRIBUTES.check(len(self._first_set), place)
        if setting.code == "set_attr":
            column = [self._listed(name, value, place) for value in comma_list(setting.args[1])]
        elif setting.code == "set":
            column = [self._computed(name, setting.args[1], place)]
        else:
            column = [self._computed(name, one, Place(path, one.line)) for one in setting.args[1]]
        if len(column) == 1:
            return column * count
        if len(column) == count:
            return column
        if self._diagnostics.partial:
            return [Setting(name, NOT_SHOWN, place)] * count
        raise InputError.at(
            place, f"`{name}` is given {len(column)} values for {count} alternatives"
        )

    def _listed(self, name: str, value: str, place: Place) -> Setting | None:
        if value == "*":
            return None
        if (name, value) not in self._constants:
            self._check_constant(name, value, place)
            numeric = not self._values.get(name) and is_integer(value)
            if numeric:
                check_number(value, place)
            expr = Expr("const_int" if numeric else "const_string", value=value)
            self._constants[name, value] = NOT_SHOWN if "<" in value else expr
        return Setting(name, self._constants[name, value], place)

    def _computed(self, name: str, value: Rtx, place: Place) -> Setting | None:
        if value.code == "const_string":
            return self._listed(name, value.args[0], place)
        expr = self._expressions.of(value, place.path)
        if (name, id(expr)) not in self._checked:
            self._checked.add((name, id(expr)))
            self._check_value(name, value, place.path)
        return Setting(name, expr, place)

    def _check_value(self, name: str, value: Rtx, path: str) -> None:
        self._check_mentions(value, path)
        for result in _results(value):
            if result.code == "const_string" and result.args[0] != "*":
                self._check_constant(name, result.args[0], Place(path, result.line))

    def _check_mentions(self, expression: Rtx, path: str) -> None:
        for node in expression.parts():
            if node.code in ("attr", "eq_attr"):
                name, place = node.args[0], Place(path, node.line)
                if name != "alternative":
                    self._check_name(name, place)
                if node.code == "eq_attr":
                    for value in comma_list(node.args[1].replace("!", "")):
                        self._check_constant(name, value, place)

    def _check_name(self, name: str, place: Place) -> None:
        if name not in self.declared:
            self._diagnostics.undeclared(place, "attribute", name, self.declared)

    def _check_constant(self, name: str, value: str, place: Place) -> None:
        values = self._values.get(name)
        if values is None and "<" not in value:
            self._mentioned.setdefault(name, {})[value] = None
            MAX_ATTRIBUTE_VALUES.check(len(self._mentioned[name]), place)
        if values is None or value in values or (not values and is_integer(value)):
            return
        if self._diagnostics.partial:
            self._diagnostics.undeclared(place, f"`{name}` value", value)
        elif values:
            near = suggestion(value, self.declared[name].values)
            raise InputError.at(place, f"attribute `{name}` has no value `{value}`{near}")
        else:
            raise InputError.at(
                place, f"attribute `{name}` is numeric, and `{value}` is not a number"
            )


def _results(value: Rtx) -> Iterator[Rtx]:
    """The possible results of a value: the arms of any nested ``cond`` or ``if_then_else``."""
    if value.code == "cond":
        branches = (*value.args[0][1::2], value.args[1])
    elif value.code in ("if_then_else", "const"):
        branches = value.args[-2:]
    else:
        yield value
        return
    for branch in branches:
        yield from _results(branch)


def _refuse_cycles(defaults: Mapping[str, Directive]) -> None:
    needs = {
        name: [
            node.args[0] for node in form.rtx.args[2].parts() if node.code in ("attr", "eq_attr")
        ]
        for name, form in defaults.items()
    }
    in_order_of_use(
        needs, lambda name: defaults[name].place, "the default of `{}` depends on itself"
    )
