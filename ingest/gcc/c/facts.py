"""Adds the facts from a port's C files to its description: -mtune names, hooks, guards and so on.

A *guard* is the C function that a ``define_bypass`` names as its condition.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter

from mddb.description.expr import Expr
from mddb.description.instructions import Attribute
from mddb.description.port_code import CFunction, FunctionPurpose
from mddb.description.source import Description
from mddb.ingest.gcc.c.cpus import (
    SelectorVariable,
    implied_attributes,
    issue_rates,
    read_aliases,
    read_tunes,
    variable_of,
)
from mddb.ingest.gcc.c.features import with_features
from mddb.ingest.gcc.c.sources import CSources, c_files
from mddb.relations import preorder

_HOOKS: dict[str, FunctionPurpose] = {
    "TARGET_SCHED_ADJUST_COST": "adjust_cost",
    "TARGET_SCHED_ISSUE_RATE": "issue_rate",
    "TARGET_SCHED_VARIABLE_ISSUE": "variable_issue",
    "TARGET_SCHED_DFA_NEW_CYCLE": "variable_issue",
    "TARGET_SCHED_REORDER": "reorder",
    "TARGET_SCHED_REORDER2": "reorder",
    "TARGET_SCHED_MACRO_FUSION_PAIR_P": "fusion",
}
# recog.cc defines these for every port.
_STANDARD_GUARDS = ("store_data_bypass_p", "if_test_bypass_p")
_CALL_ON_INSN = re.compile(r"(\w+) ?\((?:insn|operands)\b")
_NAME = re.compile(r"[A-Za-z_]\w*")
# Matches an unconditional assertion that an insn has a reservation. The limit on indentation
# excludes assertions in nested blocks, such as m68k's.
_ASSERTION = re.compile(r"\n {0,4}gcc_assert\s*\(\s*insn_has_dfa_reservation_p\b")
_DEFAULT = re.compile(r"\bdefault\s*:(?:\s|/\*.*?\*/)*+return\b", re.DOTALL)


def hooks(sources: CSources) -> Iterator[CFunction]:
    """The scheduler's hooks that the port defines, and the lines in them that audit rules cite."""
    for hook, purpose in _HOOKS.items():
        if function := sources.hook(hook):
            yield CFunction(function.name, purpose, function.place, function.comment)
            if assertion := _ASSERTION.search(function.text):
                place = function.place_of(function.text.count("\n", 0, assertion.start() + 1))
                yield CFunction(function.name, "asserts_reservation", place)
            for default in _DEFAULT.finditer(function.text) if purpose == "issue_rate" else ():
                place = function.place_of(function.text.count("\n", 0, default.end()))
                yield CFunction(function.name, "default_issue_rate", place)


def guards(sources: CSources, written: Iterable[str]) -> Iterator[CFunction]:
    """The C definition of each guard. Its name is the guard's text in the bypass, even ``!f``."""
    for guard in written:
        name = _NAME.search(guard)
        if name and (found := sources.find(name[0], "function", "macro")):
            yield CFunction(guard, "guard", found.place, found.comment, found.text)
        elif name and name[0] in _STANDARD_GUARDS:
            # Record the file as missing, so that the source becomes stale if it is added.
            sources.read("../../recog.cc")


def undefined_guards(
    sources: CSources, written: Iterable[str], predicates: Collection[str]
) -> Iterator[str]:
    """The bypass guards that the port's C never mentions; empty if the C files are missing."""
    if not sources.hook_table or not all(map(c_files, sources.included_folders)):
        return
    for guard in written:
        name = next(iter(_NAME.findall(guard)), "")
        if name in _STANDARD_GUARDS or name in predicates or sources.find(name):
            continue
        if not any(sources.search(rf"{name}\b", ".cc", ".c")):
            yield guard


def with_c_facts(description: Description, sources: CSources) -> Description:
    """The description with its -mtune names, issue rates, features, hooks and guards."""
    attributes = [*description.attributes, *implied_attributes(sources, description.attributes)]
    description = description._replace(attributes=attributes)
    tunes = read_tunes(sources, description.attributes)
    warnings = list(description.warnings)
    if tunes.missing:
        warnings.append(
            f"{tunes.missing} is missing, so the -mtune names are unknown;"
            " CPUs go by the names of their pipeline models"
        )
    if not description.partial and not sources.hook_table:
        # Record the main C file as missing, so that the source becomes stale if it is added.
        sources.read(f"{sources.main.stem}.cc")
    selectors = selectors_of(description, sources)
    written = dict.fromkeys(rule.guard for rule in description.forwardings if rule.guard)
    predicates = {each.name for each in description.operand_types}
    undefined = () if description.partial else undefined_guards(sources, written, predicates)
    return with_features(description, sources, tunes.found)._replace(
        warnings=warnings,
        tune_names=[tune.record for tune in tunes.found],
        processor_aliases=() if selectors or description.partial else read_aliases(sources),
        missing_tune_table=tunes.missing,
        issue_rates=issue_rates(sources, tunes.found, selectors),
        c_functions=[*guards(sources, written), *hooks(sources)],
        undefined_guards=list(undefined),
        c_enumerators=[
            each for _, variable in selectors if variable for each in variable.enumerators
        ],
    )


def asked_of_c(description: Description) -> tuple[list[str], ...]:
    """The parts of a pipeline description that determine which of the port's C is stored."""
    return (
        list(dict.fromkeys(rule.guard for rule in description.forwardings if rule.guard)),
        [each.name for each in _selectors(description)],
        sorted(functions_of_insn(each.condition for each in description.classes)),
    )


def functions_of_insn(expressions: Iterable[Expr | None]) -> set[str]:
    """The functions that the C tests in these expressions call on the insn or its operands."""
    tests = (each for each in _parts(expressions) if each.op in ("match_test", "symbol_ref"))
    return {name for each in tests for name in _CALL_ON_INSN.findall(each.value or "")}


def _tests(description: Description) -> Iterator[Expr]:
    """The conditions of the reservations, and all their parts."""
    return _parts(each.condition for each in description.classes)


def _parts(expressions: Iterable[Expr | None]) -> Iterator[Expr]:
    return preorder(filter(None, expressions), attrgetter("args"))


def selectors_of(
    description: Description, sources: CSources
) -> list[tuple[Attribute, SelectorVariable | None]]:
    """The attributes that may select the CPU, each with the C variable that it reads, if any."""
    return [(each, variable_of(each, sources)) for each in _selectors(description)]


def _selectors(description: Description) -> list[Attribute]:
    """The constant attributes that may select the CPU, sorted with the most often tested first."""
    counts = Counter(each.name for each in _tests(description) if each.op == "eq_attr")
    constant = (each for each in description.attributes if each.const)
    named = [each for each in constant if each.name in counts or each.name in ("cpu", "tune")]
    return sorted(named, key=lambda each: -counts[each.name])
