"""Runs the C of a port's scheduler hook on two insns.

Each read of an insn becomes a `Question`, so that runs can be cached by the answers. Where a value
is unknown, the interpreter follows every path, and each path gives a `HookRun`. A *side* is 0 for
the producer and 1 for the consumer.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from mddb.conditions.c_tree import as_test, word
from mddb.conditions.cases import about_the_other
from mddb.conditions.diagram import bits
from mddb.conditions.logic import negate
from mddb.description.expr import Condition
from mddb.description.instructions import attribute_enumerator
from mddb.description.place import Place
from mddb.description.port_code import (
    ADJUST_COST,
    FIXED_FLAGS,
    FUSION,
    FUSION_PAIR,
    SHARED_REGISTERS,
)
from mddb.description.rtx import OneOf, Rtx
from mddb.port_c.interpreter import Interpreter, Program, TraceEntry
from mddb.port_c.paths import Path, UnreachableError, each_path, sole_result
from mddb.port_c.values import Code, Fields, Pointer, Struct, Value, nodes_of
from mddb.recog.open_insns import PRODUCER_BASE, InsnJoin
from mddb.timing.gcc import hook_questions as about
from mddb.timing.gcc.hook_questions import (
    BOTH,
    CONSUMER,
    PRODUCER,
    Question,
    QuestionTree,
    RtlAnswer,
    as_answer,
    question,
    rtl_value,
)

SIDES = ("producer", "consumer")
# (name, value) for each option or global whose value is known. The value of a struct is a tuple
# of (field name, value) pairs.
Flags = tuple[tuple[str, int | tuple[tuple[str, int], ...]], ...]
# The facts that were true in a run. An entry is either a format string and its argument, such as
# {"the producer's type is {}": "load"}, or a unique key and a C test that held.
Circumstances = dict[str, str | Condition]

# GCC's macro for "this insn is fused with the previous insn". The entry of this name in `Flags` is
# the macro's value for the producer.
GROUPED = "SCHED_GROUP_P"

_MOST_PATHS = 400


class HookPair(Protocol):
    """Two insns as a hook sees them."""

    def answer(self, asked: Question) -> Hashable: ...

    @property
    def join(self) -> InsnJoin: ...


class HookRun(NamedTuple):
    """One path through a hook.

    result  the value returned; None if unknown
    where   the line that gave the result, or else the last line that ran
    lines   (function, line) for every line that ran
    tests   (line, result) for each ``if``; filled only if the path forked on an unknown value
    """

    result: int | None
    where: Place | None
    circumstances: Circumstances
    lines: tuple[tuple[str, Place], ...] = ()
    tests: tuple[tuple[Place, bool], ...] = ()


UNDECIDED = HookRun(None, None, {})


class HookRuns(NamedTuple):
    """All the runs of a hook on one pair.

    ``joined`` is true if the runs may depend on which def and use carry the dependence.
    """

    runs: list[HookRun]
    joined: bool

    @property
    def truth(self) -> bool | None:
        """The result as a bool, if all the runs agree; else None."""
        results = {run.result for run in self.runs}
        return None if len(results) != 1 or None in results else bool(results.pop())


class HookRunner:
    """Runs the hooks of a port with one CPU's tuning, and caches the runs."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._folded = cache(partial(_folded, program))
        self._known: QuestionTree[HookRuns] = QuestionTree()

    def runs(
        self,
        entry: Callable[..., Value],
        arguments: tuple[Hashable, ...],
        flags: Flags,
        pair: HookPair,
    ) -> HookRuns:
        """The runs of ``entry(interpreter, *arguments)`` on a pair, one for each path."""

        def compute(ask: Callable[[Question], Any]) -> HookRuns:
            sides = set()

            def noting(asked: Question) -> Any:
                sides.add(asked.side if asked.name not in about.OF_ANY_JOIN else None)
                return ask(asked)

            def run(path: Path) -> HookRun:
                interpreter = HookInterpreter(self._folded, path, flags, pair, noting)
                return interpreter.finished(entry(interpreter, *arguments))

            # Sort the paths by how many unknown tests they assume to be true.
            paths = each_path(run, _MOST_PATHS)
            ordered = sorted(paths, key=lambda each: sum(holds for _, holds in each[0].assumed))
            return HookRuns([each or UNDECIDED for _, each in ordered], BOTH in sides)

        return self._known.result((entry, arguments, flags), pair.answer, compute)

    def subroutine(self, asked: Question, pair: HookPair) -> Hashable:
        """The answer to a `SUBROUTINE` question: (result, lines), or None unless all runs agree."""
        runs = self.runs(_called, asked.arguments, (), pair).runs
        results = {run.result for run in runs}
        return None if len(results) != 1 or None in results else (results.pop(), runs[0].lines)


def _folded(program: Program, name: str) -> Code | None:
    """A C definition, constant-folded if it evaluates to a number or a struct."""
    code = program(name)
    if type(code) is not tuple or code[0] in ("function", "macro"):
        return code
    value = sole_result(lambda path: Interpreter(program, path, {}).value(("id", name), {}))
    return value if isinstance(value, int | Struct) else code


def _called(c: HookInterpreter, name: str, *sides: int) -> Value:
    result = c.call(name, [c.insns[side] for side in sides], {})
    return None if c.assigned_globals else result


def adjusted_cost(c: HookInterpreter, cost: int) -> Value:
    """The cost hook's result for a true dependence, called as dep_cost_1 does: consumer first."""
    producer, consumer = c.insns
    result = c.call(ADJUST_COST, [consumer, 0, producer, cost, 0], {})
    return max(result, 0) if isinstance(result, int) else result


def guard_result(c: HookInterpreter, guard: str) -> Value:
    """The result of a bypass's guard, which is a function's name, perhaps after a ``!``."""
    if (call := re.fullmatch(r"\s*(!?)\s*(\w+)\s*", guard)) is None:
        return None
    return int(c.path.decide(c.call(call[2], c.insns, {})) != bool(call[1]))


def is_fused(c: HookInterpreter) -> int:
    """Whether the two insns are fused, as sched_macro_fuse_insns decides."""

    def holds(name: str, *arguments: Value) -> bool:
        return c.path.decide(c.call(name, arguments, {}))

    before, insn = c.insns
    if not (holds(FUSION) and holds(FUSION_PAIR, before, insn)):
        return 0
    numbers = [c.path.unknown()] * 2
    if (
        holds("any_condjump_p", insn)
        and c.program(FIXED_FLAGS)
        and holds(FIXED_FLAGS, Pointer(numbers, 0), Pointer(numbers, 1))
    ):
        flags = c.call("gen_rtx_REG", [0, numbers[0]], {})
        reads = holds("reg_referenced_p", flags, c.call("PATTERN", [insn], {}))
        if reads and holds("modified_in_p", flags, before):
            return 1
    return int(holds("single_set", insn) and holds("single_set", before))


class HookInterpreter(Interpreter):
    """Runs a hook, and turns its calls of GCC's own functions on the two insns into questions.

    The hook never gets real RTL. It gets empty placeholders (*blanks*), and each blank is mapped to
    the question that returned it.
    """

    def __init__(
        self,
        program: Program,
        path: Path,
        flags: Flags,
        pair: HookPair,
        ask: Callable[[Question], Any],
    ) -> None:
        given = {name: x if isinstance(x, int) else Fields(x) for name, x in flags}
        super().__init__(self._definition, path, given)
        self._stored = program
        self._pair = pair
        self._ask = ask
        self._circumstances: Circumstances = {}
        self._attributes: dict[tuple[int, str], Value] = {}
        self._hard_numbers: dict[int, int] = {}
        # (position in the trace, lines that ran) for each call of a subroutine, latest first.
        self._lines: list[tuple[int, Sequence[tuple[str, Place]]]] = []
        self._blanks: dict[Question, Rtx] = {}
        self._questions: dict[Rtx, Question] = {}
        self.insns = [self._blank(question(about.INSN, side)) for side in (PRODUCER, CONSUMER)]

    def call(self, name: str, arguments: Sequence[Value], local: dict[str, Value]) -> Value:
        first = (
            self._questions.get(arguments[0]) if arguments and type(arguments[0]) is Rtx else None
        )
        if first and first.name == about.INSN:
            if name.startswith("get_attr_"):
                return self._attribute(first.side, name.removeprefix("get_attr_"))
            if name in ("recog_memoized", "INSN_CODE"):
                return self._insn_code(first.side)
            if name == "insn_default_latency":
                return self._or_unknown(self._ask(question(about.LATENCY, first.side)))
            if name == GROUPED and first.side == PRODUCER and name in self.given:
                return self.given[name]
        # An operand always satisfies its own constraint, so return 1 without running the C test.
        if first and name.startswith("satisfies_constraint_"):
            own = self._ask(question(about.CONSTRAINT, first.side, first))
            if name == f"satisfies_constraint_{own}":
                return 1
        if name == "min_insn_conflict_delay" and [*arguments[1:]] == self.insns:
            return self._or_unknown(self._ask(question(about.CONFLICT, BOTH)))
        if local and (ran := self._subroutine(name, arguments)):
            result, lines = ran
            self._lines.insert(0, (len(self.trace), lines))
            self.given["recog_data"] = self.path.unknown()
            return result
        if name.startswith("code_for_"):
            stem = name.removeprefix("code_for_")
            return self.path.unknown() if self._side_named(f"{stem}*") is not None else -1
        return super().call(name, arguments, local)

    def library(self, name: str, arguments: Sequence[Value]) -> Value:
        """Evaluate an RTL function by asking a `Question`, about one insn alone if possible."""
        values: list[Value] = [
            self._questions.get(x, x) if type(x) is Rtx else x for x in arguments
        ]
        if not (sides := {each.side for each in values if type(each) is Question}):
            return super().library(name, arguments)
        if not all(isinstance(each, Hashable) for each in values):
            return None
        if name == "regno_use_in":
            unassigned = {hard: number for number, hard in self._hard_numbers.items()}
            values[0] = unassigned.get(values[0], values[0])
        asked = question(name, sides.pop() if len(sides) == 1 else BOTH, *values)
        answer = self._ask(asked)
        if answer is None and asked.side != BOTH:
            answer = self._ask(question(about.ON_THE_JOIN, BOTH, asked))
        if answer is RtlAnswer.FORKS:
            self._ask(question(about.IDENTITY, BOTH))
            answer = as_answer(rtl_value(asked, self._pair.join.insns, self.path))
        if answer is RtlAnswer.ABORTS:
            raise UnreachableError
        is_open = name == "REGNO" and isinstance(answer, int) and answer >= PRODUCER_BASE
        return self._hard_number(answer) if is_open else self._from_answer(asked, answer)

    def finished(self, result: Value) -> HookRun:
        """The `HookRun` for this path. Raises if the path contradicts an insn's C condition."""
        trace = self.trace
        for each in trace:
            if each.kind == "switch" and type(each.value) is tuple and each.value[0] == "id":
                self.path.untried.clear()  # a switch on an unknown CPU: skip the other cases
                return HookRun(None, each.place, {})
        forks, _ = self.path.mark()
        truths = {term[1]: holds for term, holds in self.path.assumed if term[0] == "id"}
        ruled_out = (question(about.RULED_OUT, side, *truths.items()) for side in (0, 1))
        if truths and any(map(self._ask, ruled_out)):
            raise UnreachableError
        options: Circumstances = {
            name: as_test(word(name)) if holds else negate(as_test(word(name)))
            for name, holds in truths.items()
        }
        tests = tuple((x.place, x.value) for x in trace if x.kind == "if") if forks else ()
        number = int(result) if isinstance(result, int) else None
        ran = [(each.function, each.place) for each in trace]
        for position, own in self._lines:
            ran[position:position] = own
        lines = tuple(dict.fromkeys(ran))
        return HookRun(number, _origin(trace), options | self._circumstances, lines, tests)

    def _subroutine(self, name: str, arguments: Sequence[Value]) -> Any:
        """The (result, lines) of a C function whose arguments are the two insns; else None.

        The call is asked as a single question. Its paths are then cached once, instead of once for
        each path that reaches the call.
        """
        if len(arguments) != 2 or not all(each in self.insns for each in arguments):
            return None
        definition = self._stored(name)
        if type(definition) is not tuple or definition[0] != "function" or self.assigned_globals:
            return None
        return self._ask(question(about.SUBROUTINE, BOTH, name, *map(self.insns.index, arguments)))

    def _from_answer(self, asked: Question, answer: Hashable) -> Value:
        """An answer converted to a C value, with a blank in place of each rtx."""
        if type(answer) is not tuple:
            return self._blank(asked) if answer is RtlAnswer.PART else answer
        return [
            self._from_answer(question(about.ELEMENT, asked.side, asked, index), each)
            for index, each in enumerate(answer)
        ]

    def _blank(self, asked: Question) -> Rtx:
        if asked not in self._blanks:
            blank = self._blanks[asked] = Rtx(None)
            self._questions[blank] = asked
        return self._blanks[asked]

    def _or_unknown(self, value: Value) -> Value:
        return self.path.unknown() if value is None else value

    def _definition(self, name: str) -> Code | None:
        if name.startswith("CODE_FOR_"):
            side = self._side_named(name.removeprefix("CODE_FOR_"))
            return -1 if side is None else self._insn_code(side)
        if name in SHARED_REGISTERS:
            return ("call", "gen_rtx_REG", 0, ("id", SHARED_REGISTERS[name]))
        return self._stored(name)

    def _side_named(self, glob: str) -> int | None:
        named = (side for side in (0, 1) if self._ask(question(about.IS_NAMED, side, glob)))
        return next(named, None)

    def _insn_code(self, side: int) -> int:
        """A made-up INSN_CODE, equal for the two insns only if they share a define_insn."""
        return 2 if side and not self._ask(question(about.SAME, BOTH)) else 1

    def _attribute(self, side: int, name: str) -> Value:
        """An attribute's value on this path. The path forks if several values are possible."""
        if (side, name) not in self._attributes:
            cases = self._ask(question(about.ATTRIBUTE, side, name))
            value, condition = cases[self.path.choose(len(cases)) if len(cases) > 1 else 0]
            if condition := about_the_other(condition, "consumer") if side else condition:
                self._circumstances[f"{side} {name}"] = condition
            self._circumstances[f"the {SIDES[side]}'s {name} is {{}}"] = str(value)
            number = (
                self._stored(attribute_enumerator(name, value)) if type(value) is str else value
            )
            self._attributes[side, name] = self._or_unknown(number)
        return self._attributes[side, name]

    def _hard_number(self, number: int) -> Value:
        """A hard register for an unassigned register. The path forks on each possible choice."""
        if number not in self._hard_numbers:
            if (mask := self._ask(question(about.ALLOWED, BOTH, number))) < 0:
                return self.path.unknown()
            free = [each for each in bits(mask) if each not in self._hard_numbers.values()]
            hard = self._hard_numbers[number] = self.path.pick(OneOf(free))
            side, operand = divmod(number - PRODUCER_BASE, PRODUCER_BASE)
            phrase = f"the {SIDES[side]}'s operand {operand} uses {{}}"
            self._circumstances[phrase] = self._pair.join.insns[0].port.register_name(hard)
        return self._hard_numbers[number]


def _origin(trace: Sequence[TraceEntry]) -> Place | None:
    """The line that computed the hook's result, skipping any ``return`` that only passes it on."""
    if not trace:
        return None
    *earlier, last = trace
    if earlier and earlier[-1].kind == "return" and earlier[-1].value == last.value:
        return _origin(earlier)
    for index in reversed(range(len(earlier)) if last.kind == "return" else ()):
        if earlier[index].kind == "=" and ("id", "cost") in nodes_of(earlier[index].target):
            return _origin(trace[: index + 1]) if earlier[index].value == last.value else last.place
    return last.place
