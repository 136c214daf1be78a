"""The questions that a scheduler hook asks about two insns, and a cache keyed by the answers.

A *question* is any read of an insn by the hook's C, such as ``get_attr_type (insn)``. The hook has
no other access to the insns. So pairs that give the same answers take the same path through the C,
and only the first such pair needs to be run.

Two insns are *joined* by giving a def of the producer and a use of the consumer the same register.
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

# A question's side: whether it is about one insn alone, or about the joined pair.
PRODUCER, CONSUMER, BOTH = range(3)

# The names of questions. A call of one of GCC's RTL `FUNCTIONS` uses the function's name instead.
# The comment after each name lists that question's arguments.
INSN = "the insn"
ELEMENT = "an element of a vector"  # the question that returned the vector; the index
ATTRIBUTE = "an attribute"  # the attribute's name
IS_NAMED = "whether the insn's name matches"  # a glob
LATENCY = "the insn's default latency"
RULED_OUT = "whether some options make the insn's C condition false"  # (option, value) pairs
CONSTRAINT = "an operand's constraint"  # the question that returned the operand
SAME = "whether both insns come from the same define_insn"
CONFLICT = "the delay caused by conflicts between the insns' units"
ALLOWED = "the hard registers allowed for an unassigned register"  # that register's number
SUBROUTINE = "the result of a C function of the two insns"  # its name; the side of each argument
IDENTITY = "the identity of the pair"  # asked so that no other pair reuses the result
ON_THE_JOIN = "a question about one insn, asked again of the joined pair"  # that question
# The questions about both insns whose answers do not depend on how they are joined.
OF_ANY_JOIN = (SAME, CONFLICT)


@dataclass(frozen=True, eq=False, slots=True)
class Question:
    """One read of the insns by a hook. Create it with `question`, which interns it.

    To refer to a part of an insn, an argument holds the earlier `Question` that returned the part.
    """

    name: str
    side: int
    arguments: tuple[Any, ...]


@cache
def question(name: str, side: int, *arguments: Hashable) -> Question:
    return Question(name, side, arguments)


class RtlAnswer(Enum):
    """The special answers to a question about RTL. Others are numbers, names, tuples or None."""

    PART = "an expression, which further questions can look into"
    FORKS = "the answer depends on something that is not known about the insn"
    ABORTS = "GCC would abort"

    __hash__ = object.__hash__  # Enum's own is slow, and answers are keys


def rtl_value(asked: Question, insns: Sequence[DecodedInsn], path: Path) -> Value:
    """The value of a question about RTL, on a producer and a consumer."""
    if asked.name == INSN:
        return insns[asked.side].rtx
    cached = {} if asked.side == BOTH or path.may_fork else insns[asked.side].parts
    if asked not in cached:
        arguments = [
            rtl_value(each, insns, path) if type(each) is Question else each
            for each in asked.arguments
        ]
        function = _element if asked.name == ELEMENT else FUNCTIONS[asked.name]
        cached[asked] = function(path, arguments)
    return cached[asked]


def rtl_answer(asked: Question, insns: Sequence[DecodedInsn]) -> Hashable:
    """The answer to a question about RTL, for use as a cache key. Any rtx is reduced to `PART`."""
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
    """A cache in the form of a decision tree: nodes are questions, and edges are answers."""

    def __init__(self) -> None:
        self._roots: dict[Hashable, Any] = {}

    def result(
        self,
        key: Hashable,
        answer: Callable[[Question], Hashable],
        compute: Callable[[Callable[[Question], Any]], T],
    ) -> T:
        """The cached result of ``compute``, which may depend only on ``key`` and its questions."""
        nodes, depth = self._roots, 0
        while type(node := nodes.get(key)) is _Node:
            nodes, key, depth = node.by_answer, answer(node.asked), depth + 1
        if node is None:
            answers: dict[Question, Hashable] = {}

            def ask(asked: Question) -> Hashable:
                if asked not in answers:
                    answers[asked] = answer(asked)
                return answers[asked]

            node = compute(ask)
            for asked, reply in list(answers.items())[depth:]:
                branch = nodes[key] = _Node(asked, {})
                nodes, key = branch.by_answer, reply
            nodes[key] = node
        found: T = node
        return found
