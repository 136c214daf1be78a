"""Rules out reservations by comparing C conditions as text, without evaluating them.

For example, an insn with the condition ``TARGET_X`` cannot get a reservation that needs
``!TARGET_X``. An *option test* is a C test that reads only compiler options, and not the insn.
"""

from collections.abc import Container, Iterable, Sequence

from mddb.catalog.entities import load, load_expression
from mddb.catalog.reader import Reader, remembered
from mddb.conditions import c_tree
from mddb.conditions.cases import possible
from mddb.conditions.logic import all_of, conjunction, conjuncts, negate, tests_in, truth
from mddb.description.expr import ALWAYS, Condition, is_negated, listed_values
from mddb.description.instructions import attribute_enumerator
from mddb.description.scheduling import SchedClass
from mddb.timing.outcomes import Outcome


def possible_outcomes(
    db: Reader, source_id: int, outcomes: tuple[Outcome, ...], insn_condition: str | None
) -> tuple[Outcome, ...]:
    """The outcomes that are possible, given that the insn's own C condition holds."""
    if len(outcomes) == 1:
        return outcomes
    given = _parsed(db, source_id, insn_condition) if insn_condition else ALWAYS
    left = possible(tuple(outcome.condition for outcome in outcomes), given)
    return tuple(outcomes[index]._replace(condition=condition) for index, condition in left)


def for_types(outcomes: tuple[Outcome, ...], types: Sequence[str]) -> tuple[Outcome, ...]:
    """The outcomes that are possible if ``type`` is one of these enumerators; may be empty."""

    def holds(test: Condition) -> bool | None:
        if test.op != "eq_attr" or test.name != "type":
            return None
        listed = {attribute_enumerator("type", value) for value in listed_values(test)}
        verdicts = {(each in listed) != is_negated(test) for each in types}
        return verdicts.pop() if len(verdicts) == 1 else None

    def can_match(reservation: SchedClass | None) -> bool:
        condition = reservation and reservation.condition
        return not condition or truth(condition, holds) is not False

    left = [outcome for outcome in outcomes if can_match(outcome.sched_class)]
    return (*left[:-1], *(last._replace(condition=None) for last in left[-1:]))


@remembered
def _parsed(db: Reader, source_id: int, text: str) -> Condition:
    (tree_id,) = db.column("timing/condition_tree", source=source_id, text=text)
    return c_tree.as_test(load_expression(db, tree_id))


def options_needed(
    db: Reader, class_id: int, insns: Iterable[tuple[Outcome, ...]]
) -> Condition | None:
    """The option tests that must hold for any of the insns to get the reservation ``class_id``.

    Each item of ``insns`` is one insn's outcomes. Only tests that appear in an outcome's condition
    are returned, which leaves out the tests whose result is fixed by the choice of CPU.
    """
    common: list[Condition] | None = None
    for outcomes in insns:
        if len(outcomes) == 1:
            return None
        open_tests = {x for each in outcomes if each.condition for x in tests_in(each.condition)}
        index = [each.sched_class and each.sched_class.id for each in outcomes].index(class_id)
        own = all_of([outcomes[index].condition or ALWAYS, _options(db, class_id)])
        none_before = all_of(negate(each.condition or ALWAYS) for each in outcomes[:index])
        needed = _open_options(own, open_tests) or _open_options(none_before, open_tests)
        common = [part for part in needed if common is None or part in common]
    return conjunction(*common or ())


def _open_options(condition: Condition, open_tests: Container[Condition]) -> list[Condition]:
    return [
        part
        for part in conjuncts(condition)
        if all(each in open_tests and _is_option_test(each) for each in tests_in(part))
    ]


def _is_option_test(test: Condition) -> bool:
    return test.tree is not None and not c_tree.is_about_the_insn(test.tree)


def are_rivals(db: Reader, first_class: int, second_class: int) -> bool:
    """Whether two reservations need contradictory compiler options."""
    first, second = _options(db, first_class), _options(db, second_class)
    return ALWAYS not in (first, second) and not possible((all_of([first, second]),))


@remembered
def _options(db: Reader, class_id: int) -> Condition:
    """The option tests that a reservation's condition requires."""
    return all_of(
        test
        for test in conjuncts(load(db, SchedClass, class_id).condition or ALWAYS)
        if all(map(_is_option_test, tests_in(test)))
    )
