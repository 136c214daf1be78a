"""Reduces an insn's C condition, or its ``enabled`` attribute, to the CPU features that it needs.

A test of options or operands is assumed to pass. So is a test that a feature is absent, since
features can be turned off: a CPU with AVX still has the insns for ``!TARGET_AVX``.
"""

import operator
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from mddb.conditions import c_tree
from mddb.conditions.logic import all_of, any_of, constant, count_tests, fold, negate, rewrite
from mddb.description.expr import ALWAYS, NEVER, Condition, Expr, is_negated, listed_values
from mddb.description.features import Feature, has_feature
from mddb.description.instructions import Attribute, Setting
from mddb.ingest.c_tests import parse_test
from mddb.ingest.gcc.c.sources import CSources

# Past these limits a condition stays unknown, since each level of macros can double its size.
_MAX_MACRO_DEPTH = 10
_MAX_LENGTH = 10_000
_MAX_CONDITIONS = 50_000
_MAX_TESTS = 200

# Names whose values depend on GCC's options or passes rather than on the CPU, in every port.
_SET_BY_OPTIONS = (
    r"flag_\w+|optimize\w*|reload_(?:completed|in_progress)|[il]ra_in_progress|epilogue_completed"
    r"|can_create_pseudo_p|(?:BYTES|WORDS|TARGET)_BIG_ENDIAN|Pmode|ptr_mode|word_mode"
    r"|fixed_regs|SIBLING_CALL_P|HONOR_\w+"
)
_NAME = re.compile(r"[A-Za-z_]\w*")

# A placeholder for a test that is not analysed, such as a test of the operands.
_UNKNOWN = Condition("match_test", value="not_known")
_MAX_CHAIN = 8  # the longest chain of attributes that read other attributes


class Isa(NamedTuple):
    """A port's features, which CPUs have them, and how the port's C tests for them.

    ``cpus``: the features that each -mtune name lists.
    ``tests``: maps a C test, written without spaces, to features. Any one of them makes it true.
    ``meanings``: for a name that is not a macro, the C expression to use in its place.
    ``set_by_options``: a regexp for the names whose values depend on options, not on the CPU.
    ``fixed``: the features that cannot be turned off.
    """

    features: Sequence[Feature] = ()
    cpus: Mapping[str, set[str]] = {}
    tests: Mapping[str, Sequence[str]] = {}
    meanings: Mapping[str, str] = {}
    set_by_options: str = ""
    fixed: Sequence[str] = ()


class _Requirement(NamedTuple):
    """The features needed for a C condition to be true, and the features needed for it to be false.

    One CPU may satisfy both, since the condition may also depend on options.
    """

    if_true: Condition
    if_false: Condition


class Requirements:
    """Reduces C conditions to the features that they require of a CPU."""

    def __init__(self, isa: Isa, sources: CSources) -> None:
        self._isa = isa
        self._sources = sources
        self._set_by_options = re.compile(f"{_SET_BY_OPTIONS}|{isa.set_by_options}")
        self._cache: dict[str, _Requirement] = {}
        self._tests: dict[str | None, _Requirement] = {}
        self._depth = 0

    def of(self, condition: str) -> Condition:
        """The features that a CPU needs for a C condition to hold."""
        return self._requirement(condition).if_true

    def all_of(self, parts: Iterable[_Requirement]) -> _Requirement:
        if_true, if_false = zip(*parts, strict=True)
        return _Requirement(all_of(if_true), any_of(if_false))

    def any_of(self, parts: Iterable[_Requirement]) -> _Requirement:
        return self.negate(self.all_of(map(self.negate, parts)))

    def negate(self, part: _Requirement) -> _Requirement:
        return _Requirement(part.if_false, part.if_true)

    def _requirement(self, text: str) -> _Requirement:
        if text not in self._cache:
            # Cache "unknown" first, as the result for any recursive use of the macro.
            unknown = self._cache[text] = _unknown(text)
            small = self._depth < _MAX_MACRO_DEPTH and len(text) < _MAX_LENGTH
            if small and len(self._cache) < _MAX_CONDITIONS:
                self._depth += 1
                reduced = fold(parse_test(text), self._test, self)
                self._depth -= 1
                self._cache[text] = _Requirement._make(
                    needed if count_tests(needed) <= _MAX_TESTS else instead
                    for needed, instead in zip(reduced, unknown, strict=True)
                )
        return self._cache[text]

    def _test(self, tree: Expr) -> _Requirement:
        if tree.value not in self._tests:
            self._tests[tree.value] = self._reduce(tree)
        return self._tests[tree.value]

    def _reduce(self, tree: Expr) -> _Requirement:
        isa, text = self._isa, tree.value or ""
        if tree.op == "if_then_else":
            test, *arms = (fold(part, self._test, self) for part in tree.args)
            return _Requirement._make(
                any_of([all_of([test.if_true, then]), all_of([test.if_false, otherwise])])
                for then, otherwise in zip(*arms, strict=True)
            )
        if (holds := _constant_truth(tree)) is not None:
            return _Requirement(constant(holds), constant(not holds))
        if names := isa.tests.get(c_tree.spelling(tree)):
            lacked = (negate(has_feature(name)) for name in names if name in isa.fixed)
            return _Requirement(any_of(map(has_feature, names)), all_of(lacked))
        if text in isa.meanings:
            return self._requirement(isa.meanings[text])
        if c_tree.is_about_the_insn(tree) or any(
            map(self._set_by_options.fullmatch, _NAME.findall(text))
        ):
            return _Requirement(ALWAYS, ALWAYS)
        function = c_tree.called(tree)
        name = function or text
        macro = self._sources.macro(name) if name.isidentifier() else None
        if macro and (function is None) == (macro.parameters is None):
            return self._requirement(macro.expansion(map(c_tree.bracketed, tree.args)))
        return _unknown(text)


def _unknown(text: str) -> _Requirement:
    test = Condition("match_test", value=" ".join(text.split()))
    return _Requirement(test, negate(test))


def _constant_truth(tree: Expr) -> bool | None:
    """The truth of a number or of a comparison of two constants; else None."""
    if tree.op == "const_int":
        return tree.value != "0"
    if tree.op not in c_tree.COMPARISONS or len(tree.args) != 2:
        return None
    if all(each.op == "const_int" for each in tree.args):
        return bool(getattr(operator, tree.op)(*(int(each.value or 0) for each in tree.args)))
    equal = c_tree.are_equal(*tree.args) if tree.op in ("eq", "ne") else None
    return None if equal is None else equal == (tree.op == "eq")


class Enabling:
    """Works out the condition under which each alternative's ``enabled`` attribute is true.

    Alternatives share a cached result if they agree on the attributes that ``enabled`` reads.
    """

    def __init__(self, attributes: Iterable[Attribute]) -> None:
        self._attributes = {each.name: each for each in attributes}
        declared = self._attributes["enabled"].values
        # recog.cc treats the value as a bool, so the first declared value (0) means disabled.
        self._false = frozenset(declared[:1] or ["0"])
        self._read: set[str] = set()
        self._cache: dict[Hashable, Condition] = {}
        self._settings: dict[str, Expr] = {}
        self._number = self._depth = 0
        self._tested: dict[tuple[str, frozenset[str]], Condition] = {}

    def condition(self, number: int, settings: tuple[Setting, ...]) -> Condition:
        key = self._key(settings)
        enabled = self._cache.get((None, key)) or self._cache.get((number, key))
        if enabled is None:
            self._settings = {each.attribute: each.value for each in settings}
            self._number, self._tested = number, {}
            self._read.discard("alternative")
            enabled = negate(self._attribute_is("enabled", self._false))
            number_key = number if "alternative" in self._read else None
            self._cache[number_key, self._key(settings)] = enabled
        return enabled

    def _key(self, settings: tuple[Setting, ...]) -> Hashable:
        """A cache key made of the settings of the attributes that have been read so far.

        Values are compared by ``id``, since equal values are the same object.
        """
        read = self._read
        relevant = [(each.attribute, id(each.value)) for each in settings if each.attribute in read]
        return tuple(relevant)

    def _attribute_is(self, name: str, values: frozenset[str]) -> Condition:
        self._read.add(name)
        if name == "alternative":
            return constant(str(self._number) in values)
        if (name, values) not in self._tested:
            # Cache "unknown" first, as the result for any recursive use of the attribute.
            self._tested[name, values] = _UNKNOWN
            attribute = self._attributes.get(name)
            value = attribute and self._settings.get(name, attribute.default)
            if attribute and value and self._depth < _MAX_CHAIN:
                self._depth += 1
                found = self._value_is(value, values, attribute.default)
                self._depth -= 1
                if count_tests(found) <= _MAX_TESTS:
                    self._tested[name, values] = found
        return self._tested[name, values]

    def _value_is(self, value: Expr, values: frozenset[str], default: Expr | None) -> Condition:
        if value.op == "const_string" and value.value == "*":
            return self._value_is(default, values, None) if default else _UNKNOWN
        if value.op in ("const_string", "const_int"):
            return constant(value.value in values)
        if value.op == "attr":
            return self._attribute_is(value.name or "", values)
        if value.op == "symbol_ref" and values is self._false:
            return negate(Condition("match_test", value=value.value))
        if value.op not in ("cond", "if_then_else", "const"):
            return _UNKNOWN
        *cases, otherwise = value.args
        ways, untaken = [], ALWAYS
        for test, result in zip(cases[::2], cases[1::2], strict=True):
            if (holds := rewrite(test, self._test)) == NEVER:
                continue
            ways.append(all_of([untaken, holds, self._value_is(result, values, default)]))
            untaken = all_of([untaken, negate(holds)])
            if untaken == NEVER:
                return any_of(ways)
            if count_tests(untaken) > _MAX_TESTS:
                return _UNKNOWN
        return any_of([*ways, all_of([untaken, self._value_is(otherwise, values, default)])])

    def _test(self, test: Expr) -> Condition:
        if test.op == "eq_attr":
            among = self._attribute_is(test.name or "", frozenset(listed_values(test)))
            return negate(among) if is_negated(test) else among
        if test.op == "const_int":
            return constant(test.value != "0")
        return test if test.op == "match_test" else _UNKNOWN
