"""The insns on which a scheduler hook is run, and their answers to the hook's questions.

A `Question` is one thing that the hook's C reads from an insn, such as an attribute. An `OpenInsn`
is an alternative with a kind chosen for each operand, but no hard registers yet. A *side* is 0 for
the producer and 1 for the consumer.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from mddb.catalog.entities import load
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import settle
from mddb.description.expr import ALWAYS, NEVER, Condition
from mddb.description.instructions import Alternative, Instruction, RoleUse, attribute_enumerator
from mddb.description.operand_kinds import Narrowing
from mddb.description.port_code import condition_test
from mddb.description.rtx import Rtx
from mddb.description.scheduling import Timing
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import sole_result, verdict
from mddb.port_c.values import Code
from mddb.recog.insns import DecodedInsn
from mddb.recog.open_insns import PRODUCER_BASE, OpenInsn, narrowings, shown_narrowing
from mddb.recog.port import port_of
from mddb.timing.gcc import hook_questions as about
from mddb.timing.gcc.hook_questions import Question, rtl_answer, rtl_value
from mddb.timing.gcc.model import solver
from mddb.timing.model import SchedInsn, Scheduled, narrowed
from mddb.timing.outcomes import outcomes

# How many instructions to sample from a class that the user named. Loading all could take seconds.
_TYPICAL_USERS = 3
# When these RTL functions are passed a whole insn, their result depends only on how that insn uses
# registers and memory. So `OpenInsn.outlines`, which summarises that use, suffices as a cache key.
_SEE_THE_OUTLINE = (
    "modified_in_p",
    "reg_set_p",
    "reg_referenced_p",
    "reg_mentioned_p",
    "reg_overlap_mentioned_p",
)

_AttributeCases = tuple[tuple[str | int | None, Condition | None], ...]


@dataclass(eq=False)
class HookInsn:
    """An insn on one model, with its cached answers.

    ``timing`` is the timing of the insn's reservation. ``types`` are the values of the ``type``
    attribute, as C enumerators, for which the insn prints the matched assembly; empty means any.
    """

    owner: HookInsns
    insn: OpenInsn
    timing: Timing | None = None
    types: tuple[str, ...] = ()
    answers: dict[Hashable, Hashable] = field(default_factory=dict)

    def answer(self, asked: Question) -> Hashable:
        """The answer to a question about this insn alone."""
        if asked not in self.answers:
            self.answers[asked] = self._answer(asked)
        return self.answers[asked]

    def key_for(self, asked: Question, side: int) -> Hashable:
        """A key that is equal for insns that are interchangeable in a question about both insns."""
        if (asked, side) not in self.answers:
            self.answers[asked, side] = self._key_for(asked, side)
        return self.answers[asked, side]

    def _answer(self, asked: Question) -> Hashable:
        facts = self.insn.facts
        match asked.name:
            case about.ATTRIBUTE:
                return self._cases(*asked.arguments)
            case about.IS_NAMED:
                return fnmatchcase(self.insn.name, *asked.arguments)
            case about.LATENCY:
                return self.timing.latency if self.timing else 0
            case about.RULED_OUT:
                test = facts.port.definition(condition_test(facts.alternative.condition or ""))
                return _is_false(test, *asked.arguments)
            case about.CONSTRAINT:
                part = _part(asked.arguments[0], facts)
                own = facts.alternative.operands.items()
                return next(
                    (x.constraint for n, x in own if part and facts.operands.get(n) is part), None
                )
        return rtl_answer(asked, (facts, facts))

    def _key_for(self, asked: Question, side: int) -> Hashable:
        if asked.name == about.CONFLICT:
            return self.timing
        numbered = self.insn.numbered(PRODUCER_BASE, {})
        if asked.name == about.IDENTITY:
            return self.insn.shape(numbered.body)
        asked = asked.arguments[0] if asked.name == about.ON_THE_JOIN else asked
        parts = [
            _part(each, numbered)
            for each in asked.arguments
            if type(each) is Question and each.side == side
        ]
        whole = (numbered.rtx, numbered.body)
        shapes = (
            self.insn.shape(numbered.body if part in whole else part)
            for part in parts
            if part and not (part in whole and asked.name in _SEE_THE_OUTLINE)
        )
        return self.insn.outlines[side], *shapes

    def _cases(self, attribute: str) -> _AttributeCases:
        """The values that an attribute can have, each with its condition."""
        cases = self.owner.attribute_cases(self.insn, attribute)
        if self.types and attribute == "type":
            printing = (x for x in cases if attribute_enumerator("type", str(x[0])) in self.types)
            return tuple(printing) or cases
        return cases


@lru_cache(maxsize=4096)
def _is_false(test: Code, *options: tuple[str, bool]) -> bool:
    """Whether these option values alone make an insn's C condition false."""
    program, given = {"test": test}.get, dict(options)
    return verdict(lambda path: Interpreter(program, path, given).call("test", (), {})) is False


def _part(asked: Question, insn: DecodedInsn) -> Rtx | None:
    part = sole_result(lambda path: rtl_value(asked, (insn, insn), path))
    return part if type(part) is Rtx else None


class SideKeys:
    """Cache keys for the producers, or for the consumers, made of each insn's answers so far.

    Insns with equal keys take the same path through the hook, so only one of them needs to be run.
    A new question can split such a group, and so increments ``detail``.
    """

    def __init__(self, side: int) -> None:
        self.detail = 0
        self._side = side
        self._asked: dict[Question, None] = {}
        # For each insn, its group number after each question in turn.
        self._groups: dict[HookInsn, list[int]] = {}
        # A map from (group number, answer to the next question) to the resulting group number.
        self._numbers: dict[tuple[int, Hashable], int] = {}
        # The questions about both insns that runs have asked: `_reached` lists them by insn, and
        # `_of_both` by group number. The hook asks such a question of few insns, so the question
        # extends only the keys of those insns' groups.
        self._reached: dict[HookInsn, dict[Question, None]] = {}
        self._of_both: dict[int, dict[Question, None]] = {}

    def answer(self, insn: HookInsn, asked: Question) -> Hashable:
        if asked not in self._asked and not insn.insn.is_line:
            self._asked[asked] = None
            self.detail += 1
            self._of_both = {}
            for each, questions in self._reached.items():
                self._of_both.setdefault(self._group(each), {}).update(questions)
        return insn.answer(asked)

    def tell_apart(self, insn: HookInsn, asked: Question) -> None:
        """Record that a run on this insn has asked a question about both insns."""
        of_both = self._of_both.setdefault(self._group(insn), {})
        if asked not in of_both:
            of_both[asked] = self._reached.setdefault(insn, {})[asked] = None
            self.detail += 1

    def key(self, insn: HookInsn) -> Hashable:
        if insn.insn.is_line:
            return insn
        group = self._group(insn)
        return group, *(insn.key_for(each, self._side) for each in self._of_both.get(group, ()))

    def _group(self, insn: HookInsn) -> int:
        """A number that is equal for insns with equal answers to all single-insn questions."""
        groups = self._groups.setdefault(insn, [-1])
        if len(groups) <= len(self._asked):
            for asked in islice(self._asked, len(groups) - 1, None):
                step = groups[-1], insn.answer(asked)
                groups.append(self._numbers.setdefault(step, len(self._numbers)))
        return groups[-1]


class HookInsns:
    """Builds and caches the `HookInsn`s of one model."""

    def __init__(self, db: Reader, cpu_group: CpuGroup) -> None:
        self._db = db
        self._source_id = cpu_group.source.id
        self._model = cpu_group.model
        self._port = port_of(db, self._source_id)
        self._known: dict[object, list[HookInsn]] = {}

    def of_line(self, line: SchedInsn, timing: Timing | None = None) -> HookInsn:
        shown = line.match.facts
        if (key := (shown, timing and timing.id)) not in self._known:
            assert isinstance(shown, DecodedInsn)
            assert line.alternative
            narrowing = shown_narrowing(shown)
            insn = OpenInsn(self._port, line.name, line.alternative, narrowing, shown, True)
            self._known[key] = [HookInsn(self, insn, timing)]
        return self._known[key][0]

    def of(self, scheduled: Scheduled) -> list[HookInsn]:
        """The insns that a match covers. For a class that the user named, a few typical insns."""
        insn, outcome = scheduled
        if insn.match.decoded:
            return [self.of_line(insn, outcome.timing)]
        class_id = outcome.sched_class.id if outcome.sched_class else None
        if (key := (insn.match, insn.number, class_id)) not in self._known:
            types = insn.match.form.insn_types if insn.match.form else ()
            found = self._open_insns(insn, class_id)
            self._known[key] = [HookInsn(self, each, outcome.timing, types) for each in found]
        return self._known[key]

    def attribute_cases(self, insn: OpenInsn, name: str) -> _AttributeCases:
        """An attribute's possible values, with conditions simplified by the insn's operands."""
        model = self._model.name if self._model else None
        cases = _solved(self._db, self._source_id, insn.alternative.id, insn.narrowing, name, model)
        if len(cases) == 1:
            return cases
        possible = [(value, settle(condition or ALWAYS, insn.facts)) for value, condition in cases]
        possible = [case for case in possible if case[1] == ALWAYS] or possible
        possible = [case for case in possible if case[1] != NEVER]
        return ((possible[0][0], None),) if len(possible) == 1 else tuple(possible) or cases

    def _open_insns(self, insn: SchedInsn, class_id: int | None) -> list[OpenInsn]:
        match = insn.match
        shown = match.facts if isinstance(match.facts, DecodedInsn) else None
        if match.role_uses:
            own = (use for use in match.role_uses if insn.number in (None, use.alternative))
            return [
                each
                for use in (load(self._db, RoleUse, use.id) for use in own)
                for each in self._having_class(
                    class_id, use.alternative_id, _narrowing(use), shown, use.signature_id
                )
            ]
        if match.kind == INSTRUCTION and insn.alternative:
            narrowing = shown_narrowing(shown) if shown else ()
            return self._having_class(class_id, insn.alternative.id, narrowing, shown)
        model_id = self._model and self._model.id
        users = self._db.column("timing/typical_users", id=class_id, model=model_id)
        each_user = (self._having_class(class_id, key, (), None) for key in users)
        return [own[0] for own in islice(each_user, _TYPICAL_USERS) if own]

    def _having_class(
        self,
        class_id: int | None,
        alternative_id: int,
        narrowing: Narrowing,
        shown: DecodedInsn | None,
        signature_id: int | None = None,
    ) -> list[OpenInsn]:
        """An `OpenInsn` for each choice of operand kinds with which it can get class ``class_id``.

        If no choice can get that reservation, all the choices are returned.
        """
        insns = _open(self._db, self._source_id, alternative_id, narrowing, shown)
        signature_id = signature_id or insns[0].alternative.signature_id
        possible = outcomes(self._db, signature_id, self._model and self._model.id)
        if len(possible) == 1 or len(insns) == 1:
            return insns
        return [
            insn
            for insn in insns
            if any(
                (each.sched_class and each.sched_class.id) == class_id
                for each in narrowed(possible, insn.facts)
            )
        ] or insns


@remembered
def _open(
    db: Reader, source_id: int, alternative_id: int, given: Narrowing, shown: DecodedInsn | None
) -> list[OpenInsn]:
    alternative = load(db, Alternative, alternative_id)
    port, name = port_of(db, source_id), load(db, Instruction, alternative.instruction_id).name
    return [OpenInsn(port, name, alternative, x, shown) for x in narrowings(alternative, given)]


@remembered
def _solved(
    db: Reader,
    source_id: int,
    alternative_id: int,
    narrowing: Narrowing,
    name: str,
    model: str | None,
) -> _AttributeCases:
    """An attribute's values for an alternative. A constant setting needs no solver."""
    for each in load(db, Alternative, alternative_id).settings:
        value = each.value.value or "*"
        if each.attribute == name and each.value.op == "const_string" and value != "*":
            enumerator = attribute_enumerator(name, value)
            is_named = port_of(db, source_id).definition(enumerator) is not None
            if is_named or value.isdecimal():
                return ((value if is_named else int(value), None),)
    return solver(db, source_id).cases(alternative_id, narrowing, model, name)


def _narrowing(use: RoleUse) -> Narrowing:
    return tuple((each.number, each.kinds, each.code) for each in use.operands if each.kinds)
