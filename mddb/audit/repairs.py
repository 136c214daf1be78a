"""Finds a single edit that lets an unused reservation match some insns.

A candidate edit is confirmed by applying it and recomputing which reservation each insn gets.
Throughout, ``unused`` is the reservation that no insn gets, and a *taker* is an earlier reservation
that shadows it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mddb.audit.finding import Fix
from mddb.audit.gcc_port import AuditedPort, InsnReservation
from mddb.catalog.reader import remembered
from mddb.conditions.diagram import FALSE, Node
from mddb.conditions.logic import conjuncts
from mddb.description.expr import Expr, is_negated, listed_values
from mddb.names import loose, words
from mddb.patching.md_forms import FormText, reservation_form, without_values
from mddb.timing.gcc.solver.c_tests import walk
from mddb.timing.gcc.solver.scope import AttributeScope

# A word in a reservation's name suggests the values of `type` that start with that word. The word
# is ignored if it suggests more values than this.
MOST_TYPES_PER_WORD = 12

_FALLBACKS = {"generic", "default", "common"}

# Words in reservations' names, and the attribute values that they mean.
_SYNONYMS = {
    "mem": "load",
    "memory": "load",
    "ld": "load",
    "st": "store",
    "single": "sf",
    "double": "df",
}


class Retest(NamedTuple):
    """An edit that replaces the value list of ``test``, an ``eq_attr``, with ``value``.

    ``word`` is the part of the reservation's name that suggested the value, if any.
    """

    reservation: InsnReservation
    test: Expr
    value: str
    word: str | None = None

    @property
    def narrows(self) -> bool:
        """Whether the edit only takes values out of the test's list."""
        return set(self.value.split(",")) < set(listed_values(self.test))

    def fix(self, port: AuditedPort) -> Fix:
        name, kept = self.test.name or "", self.value.split(",")
        dropped = [each for each in listed_values(self.test) if each not in kept]
        text = f'change (eq_attr "{name}" "{self.test.value}") to "{self.value}"'
        if self.narrows:
            text = f"take {','.join(dropped)} out of the list for {name}"
        replacements = []
        if (form := form_of(port, self.reservation)) and (listed := form.attribute_list(name)):
            new = without_values(listed[1], dropped) if self.narrows else self.value
            replacements.append(form.file.replace(*listed.span(1), new))
        return Fix(f"in {self.reservation.name}, {text}", replacements)


class Move(NamedTuple):
    """An edit that moves a reservation to just before the reservation ``above``."""

    reservation: InsnReservation
    above: InsnReservation

    def fix(self, port: AuditedPort) -> Fix:
        form, above = form_of(port, self.reservation), form_of(port, self.above)
        text = f"move {self.reservation.name} above {self.above.name}"
        return Fix(text, form.moved_above(above) if form and above else [])


class AddTest(NamedTuple):
    """An edit that adds a test of the CPU attribute to a reservation.

    ``like`` is the reservation that the test is copied from; None if the name implied the test.
    """

    reservation: InsnReservation
    test: Expr
    like: InsnReservation | None

    def fix(self, port: AuditedPort) -> Fix:
        form = form_of(port, self.reservation)
        test = f'(eq_attr "{self.test.name}" "{self.test.value}")'
        text = f"in {self.reservation.name}, add the test {test}"
        return Fix(text, form.with_test(test) if form else [])


Repair = Retest | Move


def form_of(port: AuditedPort, reservation: InsnReservation) -> FormText | None:
    return reservation_form(port.db, port.id, reservation.name, reservation.place)


@remembered
def untested(port: AuditedPort) -> dict[int, AddTest]:
    """Maps the id of each reservation that lacks a CPU test to the edit that adds the test.

    Such a reservation applies to every CPU, although its name's prefix suggests particular CPUs.
    """
    # Skip a reservation that does not test `type`. It may need no CPU test, if it tests an
    # attribute that only one CPU's insns set.
    general = [
        each
        for key, each in port.reservations.items()
        if len(each.models) == len(port.models) > 1 and key in port.conditions and port.types(key)
    ]
    if not general or not (selector := port.solver.selector):
        return {}
    families = defaultdict(list)
    for each in port.reservations.values():
        for prefix in _prefixes(each):
            families[each.place.path, prefix].append(each)
    tests = {
        key: test
        for key, condition in port.conditions.items()
        for test in conjuncts(condition)
        if test.op == "eq_attr" and test.name == selector.name
    }
    values = {loose(value): value for value in selector.values}
    edits = {}
    for each in (each for each in general if each.id not in tests):
        for prefix in _prefixes(each):
            family = families[each.place.path, prefix]
            tested = [other for other in family if other.id in tests]
            # A family is the reservations of one file whose names share a prefix. Copy their CPU
            # test only if at least two thirds of them have one, and those tests are all equal.
            if len({tests[other.id].value for other in tested}) == 1:
                if 3 * len(tested) >= 2 * len(family):
                    like = min(tested, key=lambda other: abs(other.id - each.id))
                    edits[each.id] = AddTest(each, tests[like.id], like)
            elif family == [each] and loose(prefix) in values.keys() - _FALLBACKS:
                test = Expr("eq_attr", selector.name, values[loose(prefix)])
                edits[each.id] = AddTest(each, test, None)
    return edits


def _prefixes(reservation: InsnReservation) -> list[str]:
    """The prefixes of a reservation's name, shortest first: ``a`` and ``a_b`` for ``a_b_c``."""
    return [reservation.name[: mark.start()] for mark in re.finditer("[-_]", reservation.name)]


def negates_twice(port: AuditedPort, reservation: InsnReservation) -> bool:
    """Whether a reservation has a list such as ``!SF,!DF``, which GCC reads as ``DF`` alone."""
    negated = (test for test in conjuncts(port.conditions[reservation.id]) if test.op == "not")
    return any(x.op == "eq_attr" and is_negated(x) for test in negated for x in walk(test))


@remembered
def repairs(port: AuditedPort) -> dict[int, Repair]:
    """Maps an unused reservation's id to its repair, which edits that reservation or its taker."""
    unreached = (each for each in port.reservations.values() if not each.reached)
    found = ((each.id, _repair(port, each)) for each in unreached if _is_solvable(port, each))
    return {key: repair for key, repair in found if repair}


def _is_solvable(port: AuditedPort, reservation: InsnReservation) -> bool:
    return bool(reservation.id in port.conditions and reservation.models and port.type_attribute)


def _repair(port: AuditedPort, unused: InsnReservation) -> Repair | None:
    """The first of these edits after which some insn gets ``unused``; None if no edit works.

    1. Make ``unused`` test the value that its name mentions.
    2. Remove the values that ``unused`` tests from the taker's list.
    3. Move ``unused`` above the taker, if the taker is more general.
    4. Make the taker test the value that the taker's name mentions.
    5. If ``unused`` has the taker's condition, make it test the only value that nothing covers.
    """
    takers = port.dead[unused.id].takers if unused.id in port.dead else ()
    if any(each.id in untested(port) for each in takers) or negates_twice(port, unused):
        return None  # The mistake is known, and none of these edits corrects it.
    edits: list[Repair] = [*as_named(port, unused)]
    if len(takers) == 1 and _types(port, unused) <= _types(port, takers[0]):
        edits += [*_narrowing_edits(port, takers[0], unused), Move(unused, takers[0])]
    if takers:
        edits += as_named(port, takers[0])
    if repair := next((edit for edit in edits if _mends(port, unused, edit)), None):
        return repair
    if not takers or port.solver.condition(unused.id) != port.solver.condition(takers[0].id):
        return None
    tests = port.plain_tests(unused.id).values()
    suspects = (x for x in tests if x.name == port.type_attribute or not _is_in_name(unused, x))
    fitting = [edit for test in suspects for edit in _edits_into_gaps(port, unused, test)]
    return fitting[0] if len(fitting) == 1 else None


def merged(edits: Iterable[Repair]) -> list[Repair]:
    """The edits, after combining the edits that remove values from the same list."""
    by_key: dict[object, Repair] = {}
    for edit in edits:
        if isinstance(edit, Move) or not edit.narrows:
            by_key[edit] = edit
            continue
        key, kept = (edit.reservation, edit.test), edit.value.split(",")
        if isinstance(earlier := by_key.get(key), Retest):
            kept = [value for value in kept if value in earlier.value.split(",")]
        by_key[key] = edit._replace(value=",".join(kept)) if kept else by_key[key]
    return list(by_key.values())


def mistested(port: AuditedPort, unused: InsnReservation) -> list[Retest]:
    """Candidate edits for a reservation that tests a value which no insn of its type has.

    Each edit makes the reservation match insns that now get a fallback or no reservation. A value
    is skipped if the repair of another reservation for the same types already uses it.
    """
    if not _is_solvable(port, unused):
        return []
    groups = [group for name in _types(port, unused) for group in port.insn_groups.get(name, ())]
    taken = {
        (each.test.name, each.value)
        for key, each in repairs(port).items()
        if isinstance(each, Retest)
        and each.reservation.models == unused.models
        and port.types(key) == port.types(unused.id)
    }
    return [
        edit
        for name, test in port.plain_tests(unused.id).items()
        if name != port.type_attribute and not _is_in_name(unused, test)
        if all(group.scope.holds(test) == FALSE for group in groups)
        for edit in _edits_into_gaps(port, unused, test)
        if (name, edit.value) not in taken
    ]


def as_named(port: AuditedPort, reservation: InsnReservation) -> Iterator[Retest]:
    """Unconfirmed edits that would make a reservation test the values that its name mentions."""
    parts = re.split("[-_]", reservation.name)
    runs = ["_".join(parts[at:]) for at in range(len(parts))] + parts[::-1]
    for name, test in port.plain_tests(reservation.id).items():
        values = {value.lower(): value for value in port.solver.port.attribute(name).values}
        for word in () if _is_in_name(reservation, test) else runs:
            if value := values.get(word.lower()) or values.get(_SYNONYMS.get(word.lower(), "")):
                # "load" in the name already agrees with a value such as load_pair.
                if not any(value in listed for listed in listed_values(test)):
                    yield Retest(reservation, test, value, word)
                break


def _is_in_name(reservation: InsnReservation, test: Expr) -> bool:
    """Whether the reservation's name contains all the words of some value that the test lists."""
    said = {_SYNONYMS.get(word, word) for word in re.split("[-_]", reservation.name.lower())}
    return any(said.issuperset(value.lower().split("_")) for value in listed_values(test))


def _narrowing_edits(
    port: AuditedPort, taker: InsnReservation, unused: InsnReservation
) -> Iterator[Retest]:
    """Edits that remove the values that ``unused`` tests from one of ``taker``'s value lists.

    There is such an edit only if the two conditions differ in nothing but that list.
    """
    theirs, ours = (set(conjuncts(port.conditions[each.id])) for each in (taker, unused))
    for name, test in port.plain_tests(taker.id).items():
        other = port.plain_tests(unused.id).get(name, test)
        kept = [each for each in listed_values(test) if each not in listed_values(other)]
        if kept and theirs - {test} == ours - {other}:
            yield Retest(taker, test, ",".join(kept))


def _edits_into_gaps(port: AuditedPort, unused: InsnReservation, test: Expr) -> list[Retest]:
    """The confirmed edits that change ``test`` to a value that no reservation covers."""
    if test.name == port.type_attribute:
        hinted = (_types_starting(port, word) for word in words(unused.name)[1:])
        types = {name for each in hinted if len(each) <= MOST_TYPES_PER_WORD for name in each}
        gaps = {name for name in types if any(_uncovered(port, unused, name))}
    else:
        both, rest = port.solver.diagrams.both, _edited(port, unused.id, test, None)
        gaps = {
            str(value)
            for name in _types(port, unused)
            for scope, left in _uncovered(port, unused, name)
            for value, when in scope.values(test.name or "").cases.items()
            if both(both(left, when), scope.holds(rest)) != FALSE
        }
    edits = (Retest(unused, test, value) for value in sorted(gaps - {"unknown"}))
    return [edit for edit in edits if _mends(port, unused, edit)]


@remembered
def _types_starting(port: AuditedPort, word: str) -> list[str]:
    return [name for name in port.insn_groups if words(name)[:1] == [word]]


def _types(port: AuditedPort, reservation: InsnReservation) -> set[str]:
    types = port.types(reservation.id)
    return set(port.insn_groups if types is None else types)


@remembered
def _edited(port: AuditedPort, key: int, test: Expr, value: str | None) -> Expr:
    """A reservation's condition, with ``test`` changed to ``value``, or removed if that is None.

    The result is cached to keep it alive, because the solver identifies conditions by id().
    """
    new = (test._replace(value=value),) if value else ()
    parts = (new if part == test else (part,) for part in conjuncts(port.conditions[key]))
    return Expr("and", args=sum(parts, ()))


class _FirstMatches(NamedTuple):
    """The reservations that one group of insns gets.

    ``scope``: evaluates conditions for the group.
    ``cases``: the condition under which the group has the wanted type and models.
    ``taken``: maps a reservation's id to the part of ``cases`` in which it matches first.
    """

    scope: AttributeScope
    cases: Node
    taken: dict[int, Node]


def _first_matches(
    scope: AttributeScope, cases: Node, order: Iterable[tuple[int, Expr]]
) -> _FirstMatches:
    diagrams, left, taken = scope.context.diagrams, cases, {}
    for key, condition in order:
        if left == FALSE:
            break
        if (matched := diagrams.both(left, scope.holds(condition))) != FALSE:
            taken[key], left = matched, diagrams.without(left, matched)
    return _FirstMatches(scope, cases, taken)


@remembered
def _unedited(port: AuditedPort, models: frozenset[int], insn_type: str) -> list[_FirstMatches]:
    """The reservations that each group of insns of ``insn_type`` gets on ``models``, unedited."""
    diagrams = port.solver.diagrams
    selected = diagrams.any_of(map(port.selects, models))
    order = [(key, port.conditions[key]) for key in port.rivals(models, [insn_type])]
    return [
        _first_matches(
            scope,
            diagrams.both(selected, scope.values(port.type_attribute).among(insn_type)),
            order,
        )
        for _, scope, _ in port.insn_groups.get(insn_type, ())
    ]


def _uncovered(
    port: AuditedPort, unused: InsnReservation, insn_type: str
) -> Iterator[tuple[AttributeScope, Node]]:
    """For each group of insns, the cases that get no reservation or only a fallback.

    A fallback is a reservation that comes after ``unused`` and applies to more models.
    """
    for scope, left, taken in _unedited(port, unused.models, insn_type):
        for key, matched in taken.items():
            if not (key > unused.id and port.reservations[key].models > unused.models):
                left = port.solver.diagrams.without(left, matched)
        if left != FALSE:
            yield scope, left


def _mends(port: AuditedPort, unused: InsnReservation, edit: Repair) -> bool:
    """Whether the edit makes some insn get ``unused``, and leaves no other reservation unused."""
    key, both = edit.reservation.id, port.solver.diagrams.both
    types = _types(port, unused) | _types(port, edit.reservation)
    if isinstance(edit, Move):
        position, condition = edit.above.id - 0.5, port.conditions[key]
    else:
        position, condition = key, _edited(port, key, edit.test, edit.value)
        types.update(edit.value.split(",") if edit.test.name == port.type_attribute else ())
    before, after = set[int](), set[int]()
    for insn_type in types:
        rivals = {*port.rivals(unused.models, [insn_type]), key}
        in_order = sorted(rivals, key=lambda other: position if other == key else other)
        order = [(x, condition if x == key else port.conditions[x]) for x in in_order]
        for scope, cases, taken in _unedited(port, unused.models, insn_type):
            is_affected = key in taken or both(cases, scope.holds(condition)) != FALSE
            before.update(taken)
            after.update(_first_matches(scope, cases, order).taken if is_affected else taken)
    # A reservation that loses these insns is still in use if it has other types or other models.
    displaced = (port.reservations[other] for other in before - after)
    return unused.id in after and not any(
        _types(port, each) <= types and each.models <= unused.models for each in displaced
    )
