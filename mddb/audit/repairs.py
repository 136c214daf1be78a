"""Finds one edit that gives a reservation insns again, and confirms it by solving the port anew."""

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

# A word that begins more types than this is no hint at any of them.
MOST_HINTED = 12

_FALLBACKS = {"generic", "default", "common"}

# Words in reservations' names, and the attribute values that they stand for.
_SYNONYMS = {
    "mem": "load",
    "memory": "load",
    "ld": "load",
    "st": "store",
    "single": "sf",
    "double": "df",
}


class Retest(NamedTuple):
    """An edit that makes a reservation's ``test`` ask for ``value``.

    ``word`` is the part of the reservation's name that suggests the value.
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
        if (form := written(port, self.reservation)) and (listed := form.attribute_list(name)):
            new = without_values(listed[1], dropped) if self.narrows else self.value
            replacements.append(form.file.replace(*listed.span(1), new))
        return Fix(f"in {self.reservation.name}, {text}", replacements)


class Move(NamedTuple):
    reservation: InsnReservation
    above: InsnReservation

    def fix(self, port: AuditedPort) -> Fix:
        form, above = written(port, self.reservation), written(port, self.above)
        text = f"move {self.reservation.name} above {self.above.name}"
        return Fix(text, form.moved_above(above) if form and above else [])


class AddTest(NamedTuple):
    """An edit that adds a ``test`` of the CPU, taken from reservation ``like`` or from the name."""

    reservation: InsnReservation
    test: Expr
    like: InsnReservation | None

    def fix(self, port: AuditedPort) -> Fix:
        form = written(port, self.reservation)
        test = f'(eq_attr "{self.test.name}" "{self.test.value}")'
        text = f"in {self.reservation.name}, add the test {test}"
        return Fix(text, form.with_test(test) if form else [])


Repair = Retest | Move


def written(port: AuditedPort, reservation: InsnReservation) -> FormText | None:
    return reservation_form(port.db, port.id, reservation.name, reservation.place)


@remembered
def untested(port: AuditedPort) -> dict[int, AddTest]:
    """By id, the reservations that serve every CPU although their names make them one CPU's."""
    # Skip a reservation that tests no type: it may test an attribute that only its CPU's insns set.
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
    found = {}
    for each in (each for each in general if each.id not in tests):
        for prefix in _prefixes(each):
            family = families[each.place.path, prefix]
            tested = [other for other in family if other.id in tests]
            # Only a family that agrees on its CPUs says which test is missing.
            if len({tests[other.id].value for other in tested}) == 1:
                if 3 * len(tested) >= 2 * len(family):
                    like = min(tested, key=lambda other: abs(other.id - each.id))
                    found[each.id] = AddTest(each, tests[like.id], like)
            elif family == [each] and loose(prefix) in values.keys() - _FALLBACKS:
                test = Expr("eq_attr", selector.name, values[loose(prefix)])
                found[each.id] = AddTest(each, test, None)
    return found


def _prefixes(reservation: InsnReservation) -> list[str]:
    """The parts of a reservation's name before each punctuation mark, the shortest first."""
    return [reservation.name[: mark.start()] for mark in re.finditer("[-_]", reservation.name)]


def negates_twice(port: AuditedPort, reservation: InsnReservation) -> bool:
    """Whether a reservation has a list such as ``!SF,!DF``, which GCC reads as ``DF`` alone."""
    negated = (test for test in conjuncts(port.conditions[reservation.id]) if test.op == "not")
    return any(x.op == "eq_attr" and is_negated(x) for test in negated for x in walk(test))


@remembered
def repairs(port: AuditedPort) -> dict[int, Repair]:
    """The repair for each reservation that no insn gets, by id. It may edit another reservation."""
    unreached = (each for each in port.reservations.values() if not each.reached)
    found = ((each.id, _repair(port, each)) for each in unreached if _is_solvable(port, each))
    return {key: repair for key, repair in found if repair}


def _is_solvable(port: AuditedPort, reservation: InsnReservation) -> bool:
    return bool(reservation.id in port.conditions and reservation.models and port.leading)


def _repair(port: AuditedPort, lost: InsnReservation) -> Repair | None:
    """The first of these edits that gives a reservation insns.

    1. Test the value that its name has.
    2. Take its values out of the list that hides it.
    3. Move it above the more general reservation that hides it.
    4. Make the reservation that hides it test the value that its own name has.
    5. If the condition is a copy, test the one value that no reservation covers.
    """
    takers = port.dead[lost.id].takers if lost.id in port.dead else ()
    if any(each.id in untested(port) for each in takers) or negates_twice(port, lost):
        return None  # The mistake is known, and none of these edits corrects it.
    edits: list[Repair] = [*as_named(port, lost)]
    if len(takers) == 1 and _types(port, lost) <= _types(port, takers[0]):
        edits += [*_narrowed(port, takers[0], lost), Move(lost, takers[0])]
    if takers:
        edits += as_named(port, takers[0])
    if repair := next((edit for edit in edits if _mends(port, lost, edit)), None):
        return repair
    if not takers or port.solver.condition(lost.id) != port.solver.condition(takers[0].id):
        return None
    tests = port.plain_tests(lost.id).values()
    suspects = (x for x in tests if x.name == port.leading or not _is_in_name(lost, x))
    fitting = [edit for test in suspects for edit in _into_gaps(port, lost, test)]
    return fitting[0] if len(fitting) == 1 else None


def merged(edits: Iterable[Repair]) -> list[Repair]:
    """The edits, with one in the place of all those that take values out of the same list."""
    found: dict[object, Repair] = {}
    for edit in edits:
        if isinstance(edit, Move) or not edit.narrows:
            found[edit] = edit
            continue
        key, kept = (edit.reservation, edit.test), edit.value.split(",")
        if isinstance(earlier := found.get(key), Retest):
            kept = [value for value in kept if value in earlier.value.split(",")]
        found[key] = edit._replace(value=",".join(kept)) if kept else found[key]
    return list(found.values())


def mistested(port: AuditedPort, lost: InsnReservation) -> list[Retest]:
    """The edits that would mend a test for a value that no insn of the reservation's type has.

    Each gives the reservation insns that now get a fallback, or nothing. None asks for a value
    that the repair of another reservation of that type already takes.
    """
    if not _is_solvable(port, lost):
        return []
    groups = [group for name in _types(port, lost) for group in port.insn_groups.get(name, ())]
    taken = {
        (each.test.name, each.value)
        for key, each in repairs(port).items()
        if isinstance(each, Retest)
        and each.reservation.models == lost.models
        and port.types(key) == port.types(lost.id)
    }
    return [
        edit
        for name, test in port.plain_tests(lost.id).items()
        if name != port.leading and not _is_in_name(lost, test)
        if all(group.scope.holds(test) == FALSE for group in groups)
        for edit in _into_gaps(port, lost, test)
        if (name, edit.value) not in taken
    ]


def as_named(port: AuditedPort, reservation: InsnReservation) -> Iterator[Retest]:
    """The edits that would make a reservation's condition agree with its name, unconfirmed."""
    parts = re.split("[-_]", reservation.name)
    runs = ["_".join(parts[at:]) for at in range(len(parts))] + parts[::-1]
    for name, test in port.plain_tests(reservation.id).items():
        values = {value.lower(): value for value in port.solver.port.attribute(name).values}
        for word in () if _is_in_name(reservation, test) else runs:
            if value := values.get(word.lower()) or values.get(_SYNONYMS.get(word.lower(), "")):
                # A name with "load" is true to load_pair as well.
                if not any(value in listed for listed in listed_values(test)):
                    yield Retest(reservation, test, value, word)
                break


def _is_in_name(reservation: InsnReservation, test: Expr) -> bool:
    """Whether the reservation's name has the words of a value that the test lists."""
    said = {_SYNONYMS.get(word, word) for word in re.split("[-_]", reservation.name.lower())}
    return any(said.issuperset(value.lower().split("_")) for value in listed_values(test))


def _narrowed(port: AuditedPort, taker: InsnReservation, lost: InsnReservation) -> Iterator[Retest]:
    """The edit that takes ``lost``'s values out of ``taker``'s list, if nothing else differs."""
    theirs, own = (set(conjuncts(port.conditions[each.id])) for each in (taker, lost))
    for name, test in port.plain_tests(taker.id).items():
        other = port.plain_tests(lost.id).get(name, test)
        kept = [each for each in listed_values(test) if each not in listed_values(other)]
        if kept and theirs - {test} == own - {other}:
            yield Retest(taker, test, ",".join(kept))


def _into_gaps(port: AuditedPort, lost: InsnReservation, test: Expr) -> list[Retest]:
    """The confirmed edits that make a test ask for a value that no reservation covers."""
    if test.name == port.leading:
        hinted = (_types_starting(port, word) for word in words(lost.name)[1:])
        types = {name for each in hinted if len(each) <= MOST_HINTED for name in each}
        gaps = {name for name in types if any(_uncovered(port, lost, name))}
    else:
        both, rest = port.solver.diagrams.both, _edited(port, lost.id, test, None)
        gaps = {
            str(value)
            for name in _types(port, lost)
            for scope, left in _uncovered(port, lost, name)
            for value, when in scope.values(test.name or "").cases.items()
            if both(both(left, when), scope.holds(rest)) != FALSE
        }
    edits = (Retest(lost, test, value) for value in sorted(gaps - {"unknown"}))
    return [edit for edit in edits if _mends(port, lost, edit)]


@remembered
def _types_starting(port: AuditedPort, word: str) -> list[str]:
    return [name for name in port.insn_groups if words(name)[:1] == [word]]


def _types(port: AuditedPort, reservation: InsnReservation) -> set[str]:
    types = port.types(reservation.id)
    return set(port.insn_groups if types is None else types)


@remembered
def _edited(port: AuditedPort, key: int, test: Expr, value: str | None) -> Expr:
    """A reservation's condition with another value in one test, or without that test.

    The solver knows conditions by their identity, so this one must live as long as the solver.
    """
    new = (test._replace(value=value),) if value else ()
    parts = (new if part == test else (part,) for part in conjuncts(port.conditions[key]))
    return Expr("and", args=sum(parts, ()))


class _FirstMatches(NamedTuple):
    """A group's ``cases``, and those that each reservation is the first to match."""

    scope: AttributeScope
    cases: Node
    taken: dict[int, Node]


def _solved(scope: AttributeScope, cases: Node, order: Iterable[tuple[int, Expr]]) -> _FirstMatches:
    diagrams, left, taken = scope.context.diagrams, cases, {}
    for key, condition in order:
        if left == FALSE:
            break
        if (own := diagrams.both(left, scope.holds(condition))) != FALSE:
            taken[key], left = own, diagrams.without(left, own)
    return _FirstMatches(scope, cases, taken)


@remembered
def _unedited(port: AuditedPort, models: frozenset[int], insn_type: str) -> list[_FirstMatches]:
    """The first matches on some models, for each group of insns of one type."""
    diagrams = port.solver.diagrams
    selected = diagrams.any_of(map(port.selects, models))
    order = [(key, port.conditions[key]) for key in port.rivals(models, [insn_type])]
    return [
        _solved(scope, diagrams.both(selected, scope.values(port.leading).among(insn_type)), order)
        for _, scope, _ in port.insn_groups.get(insn_type, ())
    ]


def _uncovered(
    port: AuditedPort, lost: InsnReservation, insn_type: str
) -> Iterator[tuple[AttributeScope, Node]]:
    """Each group's cases that get no reservation, or a later fallback that serves more models."""
    for scope, left, taken in _unedited(port, lost.models, insn_type):
        for key, own in taken.items():
            if not (key > lost.id and port.reservations[key].models > lost.models):
                left = port.solver.diagrams.without(left, own)
        if left != FALSE:
            yield scope, left


def _mends(port: AuditedPort, lost: InsnReservation, edit: Repair) -> bool:
    """Whether after the edit some insn gets ``lost``, and every other reservation keeps some."""
    key, both = edit.reservation.id, port.solver.diagrams.both
    types = _types(port, lost) | _types(port, edit.reservation)
    if isinstance(edit, Move):
        position, condition = edit.above.id - 0.5, port.conditions[key]
    else:
        position, condition = key, _edited(port, key, edit.test, edit.value)
        types.update(edit.value.split(",") if edit.test.name == port.leading else ())
    before, after = set[int](), set[int]()
    for insn_type in types:
        rivals = {*port.rivals(lost.models, [insn_type]), key}
        in_order = sorted(rivals, key=lambda other: position if other == key else other)
        order = [(x, condition if x == key else port.conditions[x]) for x in in_order]
        for scope, cases, taken in _unedited(port, lost.models, insn_type):
            is_affected = key in taken or both(cases, scope.holds(condition)) != FALSE
            before.update(taken)
            after.update(_solved(scope, cases, order).taken if is_affected else taken)
    # A displaced reservation that accepts other types is still used for those.
    displaced = (port.reservations[other] for other in before - after)
    return lost.id in after and not any(
        _types(port, each) <= types and each.models <= lost.models for each in displaced
    )
