"""What a hook can ask about two insns, and a cache of its runs by the answers.

A hook learns of the insns only through questions. So pairs that give the same answers take the
same way through its C, which has to be run only for the first of them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from mddb.description.rtx import Rtx
from mddb.port_c.paths import Path, TooHardError, UnreachableError
from mddb.port_c.rtl_library import FUNCTIONS
from mddb.port_c.values import Value
from mddb.recog.insns import DecodedInsn

T = TypeVar("T")

# Whom a question is about: one insn by itself, or the two with the registers that join them.
PRODUCER, CONSUMER, BOTH = range(3)

# The questions that are not calls of GCC's RTL `FUNCTIONS`, with their arguments.
INSN = "the insn"
ELEMENT = "an element"  # the question whose answer is a vector, and an index
ATTRIBUTE = "an attribute"  # its name
IS_NAMED = "whether it is named"  # a glob
LATENCY = "its default latency"
RULED_OUT = "whether its condition is false"  # the options, each with its truth
CONSTRAINT = "an operand's constraint"  # the question whose answer is the operand
SAME = "whether they are one define_insn"
CONFLICT = "the delay that their units impose"
ALLOWED = "the hard registers that an open one can be"  # its number
SUBROUTINE = "what a function of the two gives"  # its name, and the sides that it is given
IDENTITY = "which insns they are"
ON_THE_JOIN = "the same, once they are joined"  # a question about one insn
# The questions about both insns whose answers do not depend on how they are joined.
OF_ANY_JOIN = (SAME, CONFLICT)


@dataclass(frozen=True, eq=False, slots=True)
class Question:
    """Something that a hook asks. Get one from `question`, so that equal ones are one object.

    An argument that is a part of an insn is the question that gave the part.
    """

    name: str
    side: int
    arguments: tuple[Any, ...]


@cache
def question(name: str, side: int, *arguments: Hashable) -> Question:
    return Question(name, side, arguments)


class RtlAnswer(Enum):
    """An answer about RTL that is not a number, a name, a tuple for a vector, or None."""

    PART = "an expression, which further questions can look into"
    FORKS = "it turns on a choice that the insn leaves open"
    ABORTS = "GCC would abort"

    __hash__ = object.__hash__  # Enum's own is slow, and answers are keys


def rtl_value(asked: Question, insns: Sequence[DecodedInsn], path: Path) -> Value:
    """The value of a question about RTL, on a producer and a consumer."""
    if asked.name == INSN:
        return insns[asked.side].rtx
    known = {} if asked.side == BOTH or path.may_fork else insns[asked.side].parts
    if asked not in known:
        arguments = [
            rtl_value(each, insns, path) if type(each) is Question else each
            for each in asked.arguments
        ]
        function = _element if asked.name == ELEMENT else FUNCTIONS[asked.name]
        known[asked] = function(path, arguments)
    return known[asked]


def rtl_answer(asked: Question, insns: Sequence[DecodedInsn]) -> Hashable:
    """The answer to a question about RTL, which hides all that was not asked for."""
    path = Path()
    path.may_fork = False
    try:
        return as_answer(rtl_value(asked, insns, path))
    except TooHardError:
        return RtlAnswer.FORKS
    except UnreachableError:
        return RtlAnswer.ABORTS


def as_answer(value: Value) -> Hashable:
    if type(value) is list:
        return tuple(map(as_answer, value))
    return RtlAnswer.PART if type(value) is Rtx else None if type(value) is tuple else value


def _element(_: Path, arguments: Sequence[Value]) -> Value:
    vector, index = arguments
    return vector[index] if type(vector) is list and index < len(vector) else None


class _Node(NamedTuple):
    asked: Question
    by_answer: dict[Hashable, Any]


class QuestionTree(Generic[T]):
    """Results, each at the end of the questions and answers that led to it."""

    def __init__(self) -> None:
        self._roots: dict[Hashable, Any] = {}

    def result(
        self,
        key: Hashable,
        answer: Callable[[Question], Hashable],
        compute: Callable[[Callable[[Question], Any]], T],
    ) -> T:
        """What ``compute`` gives. It must depend only on ``key`` and on what it asks."""
        nodes, known = self._roots, 0
        while type(node := nodes.get(key)) is _Node:
            nodes, key, known = node.by_answer, answer(node.asked), known + 1
        if node is None:
            answers: dict[Question, Hashable] = {}

            def ask(asked: Question) -> Hashable:
                if asked not in answers:
                    answers[asked] = answer(asked)
                return answers[asked]

            node = compute(ask)
            for asked, given in list(answers.items())[known:]:
                branch = nodes[key] = _Node(asked, {})
                nodes, key = branch.by_answer, given
            nodes[key] = node
        found: T = node
        return found
