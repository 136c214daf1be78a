"""Turns the runs of a hook into short conditions, and lists the lines of C that ran.

A `HookRun` is one path through the hook. Its *circumstances* are facts that were true on that path,
such as "the producer has a memory operand". A *rule* is a subset of those facts that is enough to
imply the run's result.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from mddb.answer import Step
from mddb.conditions.c_tree import as_test, word
from mddb.conditions.logic import all_of, any_of, negate
from mddb.description.expr import Condition
from mddb.description.operand_kinds import CONSTANT, MEMORY, REGISTER
from mddb.description.place import Place
from mddb.description.port_code import source_of
from mddb.names import with_alternative
from mddb.port_c.interpreter import Program
from mddb.recog.open_insns import OpenInsn, Traits
from mddb.relations import group_by
from mddb.timing.gcc.hook_runs import SIDES, Circumstances, HookRun

_KIND_NAMES = {REGISTER: "a register", CONSTANT: "a constant", MEMORY: "in memory"}


def with_circumstances(
    run: HookRun, program: Program, pair: Sequence[OpenInsn], joined: Traits
) -> HookRun:
    """A copy of the run with more circumstances added, ordered from the simplest.

    The added facts describe the dependence (``joined``), the operands, the insns' names and the
    result of each ``if``.
    """
    insns = dict(zip(SIDES, pair, strict=True))
    facts: Circumstances = {**joined}
    for side, insn in insns.items():
        in_memory = any(kind == MEMORY for _, kind, _ in insn.narrowing)
        facts[f"the {side} has {{}} memory operand"] = "a" if in_memory else "no"
    facts |= run.circumstances
    for side, insn in insns.items():
        for number, kind, code in insn.narrowing:
            facts[f"the {side}'s operand {number} is {{}}"] = code or _KIND_NAMES[kind]
    for side, insn in insns.items():
        facts[f"the {side} is {{}}"] = with_alternative(insn.name, insn.alternative.number)
    functions = {place: function for function, place in run.lines}
    for place, holds in run.tests:
        test = as_test(word(_tested(_statement(program, functions[place], place), place)))
        facts[str(place)] = test if holds else negate(test)
    return run._replace(circumstances=facts)


def run_steps(run: HookRun, program: Program, hook: str, cost: int) -> Iterator[Step]:
    """The ``--explain`` steps of a run: its result, then the lines of C that ran."""
    gives = "cannot be followed from" if run.result is None else f"gives {run.result} for"
    yield Step(f"{hook} {gives} the declared {cost}", run.where, "hook")
    for function, ran in groupby(run.lines, key=lambda line: line[0]):
        texts = {place: _statement(program, function, place) for _, place in ran}
        if shown := [f"{place.line:>5}  {text}" for place, text in texts.items() if text]:
            yield Step("\n".join(shown), next(iter(texts)), "code")


def _statement(program: Program, function: str, place: Place) -> str:
    """A line of C, continued until its brackets balance; empty if the source is not stored."""
    first_line, source = program(source_of(function)) or (0, "")
    text = ""
    start = place.line - first_line
    for line in source.split("\n")[start:] if start >= 0 else ():
        text += f"\n{'':9}{line.strip()}"
        if text.count("(") <= text.count(")"):
            break
    return text.strip()


def _tested(statement: str, place: Place) -> str:
    """The test of an ``if``, in brackets unless it is just a name or a call."""
    text = " ".join(statement[statement.find("(") :].split())
    ends = (n for n in range(2, len(text) + 1) if text.count("(", 0, n) == text.count(")", 0, n))
    text = text[: next(ends, 0)]
    plain = re.fullmatch(r"\((\w+(?: ?\([^()]*\))?)\)", text)
    return (plain[1] if plain else text) or f"the test at {place.file_name}:{place.line}"


def cases_of(runs: Sequence[HookRun]) -> list[tuple[Condition | None, HookRun]]:
    """A (condition, run) pair for each distinct result. The last pair is the default.

    The default has no condition. Its result is unknown if any run's result is unknown, and is
    otherwise the first run's. If two runs have different results but no circumstance distinguishes
    them, only a default is returned, with an unknown result.
    """
    by_result = group_by(runs, lambda run: run.result)
    usual, *others = by_result.values()
    if None in by_result:
        others = [
            same_result for same_result in by_result.values() if same_result[0].result is not None
        ]
        usual = by_result[None]
    cases: list[tuple[Condition | None, HookRun]] = []
    for same_result in others:
        rivals = [run.circumstances for run in runs if run.result != same_result[0].result]
        rules: list[Circumstances] = []
        for run in same_result:
            if not any(rule.items() <= run.circumstances.items() for rule in rules):
                if not _rules_out(run.circumstances, rivals):
                    return [(None, usual[0]._replace(result=None))]
                rules.append(_fewest(run.circumstances, rivals))
        cases.append((_condition(rules), same_result[0]))
    return [*cases, (None, usual[0])]


def _rules_out(rule: Circumstances, rivals: Sequence[Circumstances]) -> bool:
    """Whether the rule contradicts each of ``rivals``, the facts of the runs with other results.

    A contradiction needs the same key with a different value. A missing key is not enough.
    """
    return all(any(each.get(key, word) != word for key, word in rule.items()) for each in rivals)


def _fewest(circumstances: Circumstances, rivals: Sequence[Circumstances]) -> Circumstances:
    """A minimal subset of the circumstances that passes `_rules_out`. Earlier ones are favoured."""
    rule = circumstances
    for dropped in reversed(circumstances):
        shorter = {key: value for key, value in rule.items() if key != dropped}
        if _rules_out(shorter, rivals):
            rule = shorter
    return rule


def _condition(rules: Sequence[Circumstances]) -> Condition:
    """The disjunction of the rules. Rules that differ only in their last value are merged."""
    lasts = defaultdict(list)
    for rule in rules:
        *firsts, (phrase, last) = rule.items()
        lasts[tuple(firsts), phrase].append(last)
    return any_of(
        all_of([*(_test(key, [value]) for key, value in firsts), _test(phrase, values)])
        for (firsts, phrase), values in lasts.items()
    )


def _test(phrase: str, values: Sequence[str | Condition]) -> Condition:
    words = [each for each in values if isinstance(each, str)]
    if not words:
        return any_of(each for each in values if not isinstance(each, str))
    *firsts, last = words
    return as_test(word(phrase.format(f"{', '.join(firsts)} or {last}" if firsts else last)))
