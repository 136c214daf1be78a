"""Reads a pipeline description: automata, units, reservations and bypasses."""

import fnmatch
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple, cast

from mddb.description.place import Place
from mddb.description.scheduling import (
    Automaton,
    Forwarding,
    NamedReservation,
    SchedClass,
    Timing,
    Unit,
    UnitRule,
    UnitRuleKind,
    UnitUse,
)
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics, in_order_of_use
from mddb.ingest.gcc.directive import Directive, comma_list, is_integer
from mddb.ingest.gcc.limits import (
    MAX_ALTERNATIVES,
    MAX_BYPASS_ENDS,
    MAX_BYPASS_PAIRS,
    MAX_CYCLES,
    MAX_GLOB_TRIALS,
    MAX_NAME,
    MAX_PARENTHESES,
    MAX_RESERVATIONS,
    MAX_UNIT_USES,
)
from mddb.ingest.gcc.normalise.attributes import Attributes
from mddb.ingest.text import one_line
from mddb.limits import Budget

MAX_LATENCY = 2**31 - 1


def latency_of(word: str | None, form: Directive) -> int | None:
    """The latency as a number; None if it is cut off or is an undefined constant's name."""
    if word is None or not is_integer(word):
        return None
    if not 0 <= int(word) <= MAX_LATENCY:
        raise InputError.at(form.place, f"latency {word} is not between 0 and {MAX_LATENCY}")
    return int(word)


class PipelineReader:
    """Reads a pipeline description. As in GCC, a name may be used before it is declared."""

    def __init__(
        self, forms: Sequence[Directive], attributes: Attributes, diagnostics: Diagnostics
    ) -> None:
        self._diagnostics = diagnostics
        self._expander = RegexpExpander()
        self._truncated: set[str] = set()

        def having(*codes: str) -> list[Directive]:
            return [form for form in forms if form.rtx.code.endswith(codes)]

        options = (form.rtx.args[0].strip().lstrip("-") for form in having("automata_option"))
        self.options = list(dict.fromkeys(options))
        self.automata: dict[str, Automaton] = {}
        self.units: dict[str, Unit] = {}
        self.named: dict[str, NamedReservation] = {}
        self.classes: dict[str, SchedClass] = {}
        self.timings: list[Timing] = []
        for form in having("define_automaton"):
            self._add_automata(form)
        for form in having("cpu_unit"):
            self._add_units(form)
        self._add_named_reservations(having("define_reservation"))
        self.rules = [self._rule(form) for form in having("_set") if None not in form.rtx.args]
        for form in having("define_insn_reservation"):
            self._add_reservation(form, attributes)

    def _add_automata(self, form: Directive) -> None:
        for name in names_of(form.rtx.args[0], form):
            first = self.automata.setdefault(name, Automaton(name, form.place)).place
            if first != form.place and "w" not in self.options:
                raise InputError.at(
                    form.place, f"automaton `{name}` is already declared at {first}"
                )

    def _add_units(self, form: Directive) -> None:
        names, automaton = form.rtx.args
        if automaton and automaton not in self.automata:
            self._diagnostics.undeclared(form.place, "automaton", automaton, self.automata)
            self.automata[automaton] = Automaton(automaton, form.place)
        if automaton == "" and self.automata and not self._diagnostics.partial:
            raise InputError.at(
                form.place, "once automata are declared, each unit must name its own"
            )
        for name in names_of(names, form):
            self._check_unused(name, form.place)
            self.units[name] = Unit(name, "unit", form.place, automaton or None)

    def _check_unused(self, name: str, place: Place) -> None:
        """Refuse a name that a unit or a named reservation already has."""
        if name == NOTHING:
            raise InputError.at(place, f"`{NOTHING}` is a reserved name")
        if first := self.units.get(name) or self.named.get(name):
            raise InputError.at(place, f"`{name}` is already declared at {first.place}")

    def _add_named_reservations(self, forms: list[Directive]) -> None:
        for form in forms:
            name, regexp = form.rtx.args[0].strip(), form.rtx.args[1]
            self._check_unused(name, form.place)
            if regexp is None:
                self._truncated.add(name)
            else:
                self.named[name] = NamedReservation(name, one_line(regexp), form.place)
        needs = {name: list(names_in(each.regexp)) for name, each in self.named.items()}
        order = in_order_of_use(
            needs, lambda x: self.named[x].place, "reservation `{}` contains itself"
        )
        for name, regexp, place in (self.named[name] for name in order if name in self.named):
            self._expander.define(name, regexp, place)
            if not self._check_regexp(regexp, place):
                self._truncated.add(name)

    def _check_regexp(self, regexp: str, place: Place) -> bool:
        """Check a regexp's names. Return False if one is a reservation whose text is cut off."""
        names = dict.fromkeys(names_in(regexp))
        for name in names:
            if name not in self.named and name not in self._truncated:
                self._check_unit(name, place, "unit or reservation")
        return self._truncated.isdisjoint(names)

    def _check_unit(self, name: str, place: Place, what: str) -> None:
        if name not in self.units:
            known = (each for names in (self.units, self.named) for each in names if each != name)
            self._diagnostics.undeclared(place, what, name, known)
            self.units[name] = Unit(name, "unit", None)

    def _rule(self, form: Directive) -> UnitRule:
        """The rule of an ``exclusion_set``, ``presence_set`` or the like."""
        units = tuple(names_of(form.rtx.args[0], form))
        patterns = tuple(tuple(each.split()) for each in names_of(form.rtx.args[1], form))
        for name in (*units, *(name for pattern in patterns for name in pattern)):
            self._check_unit(name, form.place, "unit")
        kind = cast(UnitRuleKind, form.rtx.code.removesuffix("_set"))
        return UnitRule(kind, units, patterns, form.place)

    def _add_reservation(self, form: Directive, attributes: Attributes) -> None:
        name, latency, test, regexp = form.rtx.args
        place = form.place
        MAX_NAME.check(len(name), place)
        if name in self.classes:
            first = self.classes[name].place
            raise InputError.at(place, f"reservation `{name}` is already declared at {first}")
        MAX_RESERVATIONS.check(len(self.classes) + 1, place)
        condition = test and attributes.test(test, form.path)
        self.classes[name] = SchedClass(name, "reservation", place, condition)
        timing = Timing("reservation", name, None, place, latency_of(latency, form))
        if regexp is not None:
            regexp, written_at = one_line(regexp), form.place_of_arg(3)
            alternatives = self._expander.alternatives(regexp, written_at)
            is_complete = self._check_regexp(regexp, written_at)
            timing = timing._replace(
                regexp=regexp, alternatives=alternatives if is_complete else None
            )
        self.timings.append(timing)


def names_of(text: str, form: Directive) -> list[str]:
    """The names in a comma-separated argument of a form."""
    names = comma_list(text)
    if not names or not all(names):
        raise InputError.at(form.place, f"`{form.rtx.code}` has an empty name in its list")
    MAX_NAME.check(max(map(len, names)), form.place)
    return names


_GLOB = re.compile(r"[*?\[]")
_COMMA_AND_BLANKS = re.compile(r",\s*")


class Bypasses:
    """Reads the bypasses. In a partial source, each undeclared reservation gets an empty class."""

    def __init__(
        self, forms: Sequence[Directive], pipeline: PipelineReader, diagnostics: Diagnostics
    ) -> None:
        self._classes = pipeline.classes
        self._diagnostics = diagnostics
        self._globs: dict[str, list[str]] = {}
        self._bits: dict[str, int] = {}
        self._glob_trials = Budget(MAX_GLOB_TRIALS)
        self._ends = Budget(MAX_BYPASS_ENDS)
        self._pairs = Budget(MAX_BYPASS_PAIRS)
        self._defined: dict[tuple[str, str | None], int] = {}
        # A second bypass for one pair is only a warning under `(automata_option "w")`, and in a
        # partial source, which may be missing that option.
        self._keeps_first = "w" in pipeline.options or diagnostics.partial
        self.forwardings: list[Forwarding] = []
        # Skip truncated bypasses, since the missing text may have a guard.
        shown = [form for form in forms if form.rtx.args[3] is not None]
        for form in shown:
            self._declare_names(form)
        self._order = {name: position for position, name in enumerate(self._classes)}
        self._sorted = sorted(self._classes)
        for form in shown:
            self.forwardings += self._read(form)
        self.ignored_producers = self._ignored_producers(shown)

    def _declare_names(self, form: Directive) -> None:
        for index in (1, 2):
            for name in names_of(form.rtx.args[index], form):
                if name not in self._classes and not _GLOB.search(name):
                    self._diagnostics.undeclared(form.place, "reservation", name, self._classes)
                    self._classes[name] = SchedClass(name, "reservation", None)
                    MAX_RESERVATIONS.check(len(self._classes), form.place)

    def _read(self, form: Directive) -> Iterator[Forwarding]:
        """The rules of a ``define_bypass``, without the pairs that an earlier bypass defines."""
        latency = latency_of(form.rtx.args[0], form)
        producers, consumers = self._matching(form, 1), self._matching(form, 2)
        guard = form.rtx.args[3].strip() or None
        if latency is None or not producers or not consumers:
            return
        self._pairs.spend(len(producers) * len(consumers), form.place)
        wanted = 0
        for consumer in consumers:
            bit = self._bits.get(consumer) or self._bits.setdefault(consumer, 1 << len(self._bits))
            if wanted & bit:
                self._repeated(producers[0], consumer, guard, form.place)
            wanted |= bit
        by_consumers: dict[int, list[str]] = {}
        for producer in producers:
            defined = self._defined.get((producer, guard), 0)
            if defined & wanted:
                consumer = next(name for name in consumers if self._bits[name] & defined)
                self._repeated(producer, consumer, guard, form.place)
            # Share the `wanted` object where possible, since these masks are large integers.
            self._defined[producer, guard] = defined | wanted if defined else wanted
            if new := wanted & ~defined:
                by_consumers.setdefault(new, []).append(producer)
        for new, group in by_consumers.items():
            kept = tuple(name for name in dict.fromkeys(consumers) if self._bits[name] & new)
            yield Forwarding("bypass", latency, tuple(group), kept, form.place, guard)

    def _ignored_producers(self, forms: Sequence[Directive]) -> list[str]:
        """The producers whose bypasses GCC ignores because of a space beside the name.

        genautomata strips all spaces, but genattrtab's gen_bypass strips them only after a comma.
        The scheduler looks for bypasses only from the producers that genattrtab has recognised.
        """
        seen, padded = set(), []
        for form in forms:
            for name in _COMMA_AND_BLANKS.split(form.rtx.args[1]):
                if name == name.strip():
                    seen.update(self._expanded(name))
                else:
                    padded.append((name.strip(), form.place))
        ignored: dict[str, None] = {}
        for name, place in padded:
            if unseen := [each for each in self._expanded(name) if each not in seen]:
                ignored |= dict.fromkeys(unseen)
                message = f"remove the blank beside `{name}`: with it, GCC's scheduler ignores"
                self._diagnostics.warn(place, f"{message} this bypass")
        return list(ignored)

    def _expanded(self, name: str) -> list[str]:
        return self._globs.get(name, [name] if name else [])

    def _matching(self, form: Directive, index: int) -> list[str]:
        found = []
        for name in names_of(form.rtx.args[index], form):
            names = self._glob(name, form.place) if _GLOB.search(name) else [name]
            self._ends.spend(len(names), form.place)
            found += names
        return found

    def _glob(self, glob: str, place: Place) -> list[str]:
        if glob not in self._globs:
            self._globs[glob] = self._search(glob, place)
        if not self._globs[glob]:
            if not self._diagnostics.partial:
                raise InputError.at(place, f"no reservation matches `{glob}`")
            self._diagnostics.undeclared(place, "reservation", glob)
        return self._globs[glob]

    def _search(self, glob: str, place: Place) -> list[str]:
        """The names of the reservations that match a glob, in the order of declaration."""
        prefix = _GLOB.split(glob, maxsplit=1)[0]
        start, end = (bisect_left(self._sorted, prefix + tail) for tail in ("", "\U0010ffff"))
        self._glob_trials.spend(end - start, place)
        pattern = re.compile(fnmatch.translate(glob.replace("[^", "[!")))
        return sorted(filter(pattern.match, self._sorted[start:end]), key=self._order.__getitem__)

    def _repeated(self, producer: str, consumer: str, guard: str | None, place: Place) -> None:
        if self._keeps_first:
            self._diagnostics.warn(place, "this bypass repeats a pair; the first definition counts")
            return
        guarded = f" with guard `{guard}`" if guard else ""
        message = f"the bypass from `{producer}` to `{consumer}`{guarded} is already defined"
        raise InputError.at(place, message)


NOTHING = "nothing"
_TOKEN = re.compile(r"[,|+*()]|[^\s,|+*()]+")
_OPERATORS = frozenset(",|+*()")
_RUN = re.compile("1+")
# A bit mask of this many cycles counts as one `UnitUse` towards MAX_UNIT_USES, since both take
# about the same memory.
_CYCLES_PER_USE = 500


class _Alternative(NamedTuple):
    """One alternative of a reservation.

    ``cycles`` is its length. ``held`` pairs each unit with a mask of the cycles in which it is
    busy.
    """

    cycles: int
    held: tuple[tuple[str, int], ...]


def names_in(regexp: str) -> Iterator[str]:
    """The units and named reservations that ``regexp`` mentions."""
    previous = ""
    for token in _TOKEN.findall(regexp):
        if token not in _OPERATORS and token != NOTHING and previous != "*":
            yield token
        previous = token


class RegexpExpander:
    """Expands a reservation's regexp into alternatives: ``(a|b),c`` gives ``a,c`` and ``b,c``.

    From lowest to highest precedence, the operators are ``,`` (next cycle), ``|``, ``+`` and ``*N``
    (genautomata.cc). The leftmost choice varies slowest. Any name not given to `define` is a unit.
    """

    def __init__(self) -> None:
        self._named: dict[str, list[_Alternative]] = {NOTHING: [_Alternative(1, ())]}
        self._uses: dict[str, tuple[tuple[UnitUse, ...], ...]] = {}
        self._runs: dict[tuple[str, int], list[UnitUse]] = {}
        self._budget = Budget(MAX_UNIT_USES)

    def define(self, name: str, regexp: str, place: Place) -> None:
        self._named[name] = self._expand(regexp, place)

    def alternatives(self, regexp: str, place: Place) -> tuple[tuple[UnitUse, ...], ...]:
        if regexp in self._uses:
            self._budget.spend(sum(len(uses) or 1 for uses in self._uses[regexp]), place)
        else:
            self._uses[regexp] = tuple(map(self._unit_uses, self._expand(regexp, place)))
        return self._uses[regexp]

    def _unit_uses(self, way: _Alternative) -> tuple[UnitUse, ...]:
        masks: dict[str, int] = {}
        for unit, mask in way.held:
            masks[unit] = masks.get(unit, 0) | mask
        uses = []
        for held in masks.items():
            if held not in self._runs:
                runs = _RUN.finditer(f"{held[1]:b}"[::-1])
                self._runs[held] = [UnitUse(held[0], run.start(), len(run[0])) for run in runs]
            uses += self._runs[held]
        self._budget.spend(len(uses) or 1, self._place)
        return tuple(sorted(uses, key=lambda use: use.cycle))

    def _expand(self, regexp: str, place: Place) -> list[_Alternative]:
        self._place = place
        self._tokens = ["", *reversed(_TOKEN.findall(regexp))]
        ways = self._sequence(0)
        if self._tokens[-1]:
            raise self._unexpected("an operator")
        return ways

    def _sequence(self, depth: int) -> list[_Alternative]:
        MAX_PARENTHESES.check(depth, self._place)
        return self._combine(self._separated(",", self._choice, depth), _one_after_another)

    def _choice(self, depth: int) -> list[_Alternative]:
        options = self._separated("|", self._together, depth)
        if len(options) == 1:
            return options[0]
        count = sum(map(len, options))
        MAX_ALTERNATIVES.check(count, self._place)
        self._budget.spend(count, self._place)
        return [way for option in options for way in option]

    def _together(self, depth: int) -> list[_Alternative]:
        return self._combine(self._separated("+", self._repetition, depth), _at_once)

    def _separated(
        self, separator: str, part: Callable[[int], list[_Alternative]], depth: int
    ) -> list[list[_Alternative]]:
        parts = [part(depth)]
        while self._take(separator):
            parts.append(part(depth))
        return parts

    def _repetition(self, depth: int) -> list[_Alternative]:
        """The alternatives of ``x*N``. Each repetition can use a different alternative of ``x``."""
        ways = self._element(depth)
        while self._take("*"):
            if not re.fullmatch("[0-9]{1,40}", self._tokens[-1]) or int(self._tokens[-1]) < 2:
                raise self._unexpected("a count of 2 or more after `*`")
            times = int(self._tokens.pop())
            MAX_CYCLES.check(times, self._place)
            ways = self._combine([ways] * times, _one_after_another)
        return ways

    def _element(self, depth: int) -> list[_Alternative]:
        if self._take("("):
            ways = self._sequence(depth + 1)
            if not self._take(")"):
                raise self._unexpected("`)`")
            return ways
        if not self._tokens[-1] or self._tokens[-1] in _OPERATORS:
            raise self._unexpected("a unit")
        name = self._tokens.pop()
        return self._named.get(name) or [_Alternative(1, ((name, 1),))]

    def _combine(
        self,
        parts: list[list[_Alternative]],
        join: Callable[[Sequence[_Alternative]], _Alternative],
    ) -> list[_Alternative]:
        if len(parts) == 1:
            return parts[0]
        # The number of combinations. Only the 64 largest factors are multiplied, since 64 factors
        # of 2 or more already exceed the limit.
        count = math.prod(sorted(map(len, parts))[-64:])
        MAX_ALTERNATIVES.check(count, self._place)
        longest = [max(way.cycles for way in part) for part in parts]
        cycles = sum(longest) if join is _one_after_another else max(longest)
        MAX_CYCLES.check(cycles, self._place)
        units = sum(max(len(way.held) for way in part) or 1 for part in parts)
        masks = max(len(way.held) for part in parts for way in part) * cycles // _CYCLES_PER_USE
        self._budget.spend(count * (units + masks), self._place)
        return list(map(join, product(*parts)))

    def _take(self, operator: str) -> bool:
        return self._tokens[-1] == operator and bool(self._tokens.pop())

    def _unexpected(self, wanted: str) -> InputError:
        found = f"`{self._tokens[-1][:40]}`" if self._tokens[-1] else "its end"
        return InputError.at(self._place, f"the reservation has {found} where {wanted} should be")


def _one_after_another(ways: Sequence[_Alternative]) -> _Alternative:
    start = 0
    masks: dict[str, int] = {}
    for cycles, held in ways:
        for unit, mask in held:
            masks[unit] = masks.get(unit, 0) | mask << start
        start += cycles
    return _Alternative(start, tuple(masks.items()))


def _at_once(ways: Sequence[_Alternative]) -> _Alternative:
    return _Alternative(
        max(way.cycles for way in ways), tuple(pair for way in ways for pair in way.held)
    )
