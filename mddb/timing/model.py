"""What every timing model answers, and the values that it answers with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from mddb.answer import Step
from mddb.catalog.instructions import RegOperand, RegOperands
from mddb.catalog.matches import INSTRUCTION, Match, RoleMatch, role_uses_on
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Facts, first_match
from mddb.description.expr import Expr
from mddb.description.instructions import Alternative, Instruction
from mddb.description.place import Place
from mddb.description.scheduling import SchedClass
from mddb.timing.outcomes import Outcome, outcomes

if TYPE_CHECKING:
    from mddb.timing.pipeline import Pipeline

T = TypeVar("T")
Via = Literal["bypass", "default", "itinerary", "forwarding", "write", "read-advance", "fallback"]
FORWARDING_RULES = ("bypass", "forwarding", "read-advance")

# The one def and the one use of a GCC insn, whose latencies do not go by operand, and of an LLVM
# write or read that was named.
SOLE_OPERAND = RegOperand(None, None, 0)
SOLE_OPERANDS = RegOperands((SOLE_OPERAND,), (SOLE_OPERAND,))
# The values that each of GCC's attributes can have; None where C computes a number.
Attributes = dict[str, list[str | int] | None]


class Through(NamedTuple):
    """The def and the use that a dependence joins, and their register if two lines show it."""

    defined: RegOperand = SOLE_OPERAND
    used: RegOperand = SOLE_OPERAND
    register: str | None = None


class SchedInsn(NamedTuple):
    """One alternative of an instruction, or a class, with the outcomes that it can have on a model.

    An LLVM class has no operands of its own, so it may borrow those of an ``instruction``.
    ``alternative`` is None for LLVM.
    """

    model: TimingModel
    match: Match
    outcomes: tuple[Outcome, ...]
    operands: RegOperands = SOLE_OPERANDS
    instruction: Instruction | None = None
    alternative: Alternative | None = None

    @property
    def name(self) -> str:
        return self.match.name

    @property
    def number(self) -> int | None:
        return self.alternative.number if self.alternative else None

    @property
    def is_instruction(self) -> bool:
        """Whether this stands for instructions, as a role's class does and a named class
        does not.
        """
        return self.match.kind == INSTRUCTION or bool(self.match.role_uses)

    def cases(self, assumed: Facts | None = None) -> list[Scheduled]:
        """The outcomes that can be the first to hold, in the order tested."""
        return [Scheduled(self, outcome) for outcome in narrowed(self.outcomes, assumed)]


def names_a_class(producer: SchedInsn, consumer: SchedInsn) -> bool:
    """Whether either end of a pair is a named class, so that the pair keeps its declared figure."""
    return not (producer.is_instruction and consumer.is_instruction)


class Scheduled(NamedTuple):
    """An insn that has got one of its outcomes."""

    insn: SchedInsn
    outcome: Outcome

    @property
    def settled(self) -> SchedInsn:
        """The insn with this outcome as its only one."""
        if len(self.insn.outcomes) == 1:
            return self.insn
        return self.insn._replace(outcomes=(self.outcome._replace(condition=None),))

    @property
    def class_name(self) -> str | None:
        return self.outcome.sched_class.name if self.outcome.sched_class else None

    @property
    def undescribed(self) -> bool:
        """Whether the description gives the insn no numbers, so that the fallback applies."""
        return self.outcome.timing is None and self.outcome.schedule is None

    @property
    def units_where(self) -> Place | None:
        """The line that gives the insn its units."""
        outcome = self.outcome
        if outcome.timing:
            return outcome.timing.place
        if outcome.schedule and outcome.schedule.leaves:
            return outcome.schedule.leaves[0].place
        if self.insn.instruction:
            return self.insn.instruction.place
        return outcome.sched_class.place if outcome.sched_class else None


# The latencies that LLVM's models give to what is microcoded or was never measured.
PLACEHOLDER_LATENCIES = (100, 999, 1000)


class InsnCost(NamedTuple):
    """What an insn costs by itself. ``throughput`` is reciprocal.

    ``latency`` is the cycles until a plain consumer can use the result. Only an itinerary has a
    ``stage_latency``: the cycle in which its last stage ends.
    """

    latency: int | None
    via: Via | None
    where: Place | None
    uops: int | None = None
    throughput: float | None = None
    units: tuple[str, ...] | None = None
    stage_latency: int | None = None
    steps: tuple[Step, ...] = ()

    @property
    def is_placeholder(self) -> bool:
        """Whether the latency is a stand-in, such as LLVM's 100 for what is microcoded."""
        return self.via == "write" and self.latency in PLACEHOLDER_LATENCIES


class DepCost(NamedTuple):
    """The cycles of a true dependence. ``default`` is what they are without a forwarding rule.

    A model gives the description's figure as ``latency``. `dependence` moves that to ``declared``,
    and fills in the rest of an `Adjustment`. ``via`` and ``where`` describe the declared figure.
    A cost goes ``by_operands`` if other operands could give the same two insns another.
    """

    latency: int | None
    via: Via | None
    where: Place | None
    default: int | None = None
    guard: str | None = None
    guard_where: Place | None = None
    by_operands: bool = False
    declared: int | None = None
    adjusted_where: str | None = None
    note: str | None = None
    steps: tuple[Step, ...] = ()
    # What ``guard`` spells out, where that is more than the name of a function.
    only_if: Expr | None = None

    @property
    def condition(self) -> Expr | None:
        if self.guard is None:
            return None
        return self.only_if or Expr("match_test", value=self.guard)


UNKNOWN = DepCost(None, None, None)


class Adjustment(NamedTuple):
    """What the compiler's code makes of a declared cost, if the condition is the first to hold.

    ``where`` is the line of C or the name of LLVM's function, and None if the cost stays as it is.
    A ``latency`` of None cannot be decided, and the ``note`` says why.
    """

    latency: int | None
    where: str | None = None
    condition: Expr | None = None
    note: str | None = None
    by_operands: bool = False
    steps: tuple[Step, ...] = ()


class Bypass(NamedTuple):
    """A rule that names both of its classes, and the latency that it gives them."""

    latency: int
    guard: str | None
    where: Place
    guard_where: Place | None = None


class Figure(NamedTuple):
    """The name of a declared number, and the index of the def or use that it belongs to."""

    name: str
    position: int | None = None


Figures = dict[Figure, str | int | float | None]
LATENCY = Figure("latency")


class TimingModel(ABC):
    """One way of scheduling, on one group of CPUs. With ``explain``, a cost carries its steps.

    A `Match` gives `SchedInsn`s. Each has `Outcome`s, and with one of them it is `Scheduled`.
    """

    # Whether a class has the same numbers on every CPU that has it.
    classes_are_shared: bool
    # The kinds of class at the two ends of a dependence.
    producer_kind: str
    consumer_kind: str

    def __init__(self, db: Reader, cpu_group: CpuGroup) -> None:
        self.db = db
        self.cpu_group = cpu_group
        self.source = cpu_group.source
        self.model_id = cpu_group.model.id if cpu_group.model else None

    # Which classes can an instruction get, and when?

    @abstractmethod
    def insns(self, match: Match) -> Iterable[SchedInsn]:
        """The insns of a match: one for each alternative, or each way that a class can be used."""

    def role_classes(self, role: str, kinds: Container[str]) -> list[Match]:
        """The classes that the instructions of a role get, but for those that the CPUs lack."""
        classes: dict[SchedClass, list[RoleMatch]] = defaultdict(list)
        for use in role_uses_on(self.db, self.cpu_group, role):
            for outcome in outcomes(self.db, use.signature_id, self.model_id):
                named = outcome.sched_class
                if named and named.kind in kinds and (outcome.timing or outcome.schedule):
                    classes[named].append(use)
        return [
            Match(named.id, named.name, named.kind, role_uses=tuple(uses))
            for named, uses in sorted(classes.items(), key=lambda item: item[0].id)
        ]

    def attributes(self, alternative_ids: Sequence[int]) -> Iterable[Attributes | None]:
        """The attributes of each alternative, if attributes choose the classes."""
        return [None] * len(alternative_ids)

    def exclude_each_other(self, first: SchedInsn, second: SchedInsn) -> bool:
        """Whether no one compilation can have both."""
        return False

    # What does it cost alone, and from a def to a use?

    @abstractmethod
    def cost(self, scheduled: Scheduled, explain: bool = False) -> InsnCost:
        """The cost of an insn by itself, with no consumer in mind."""

    @abstractmethod
    def figures(self, scheduled: Scheduled) -> Figures:
        """The numbers that the description gives it. With its units, they decide all its costs."""

    def chosen_where(self, outcome: Outcome) -> Place | None:
        """The line that gives an instruction its class, where that is not the class's own."""
        return None

    def shared_where(self, outcome: Outcome) -> Place | None:
        """The `chosen_where` of an outcome, if other instructions share its write; else None."""
        return None

    @abstractmethod
    def dep_costs(
        self, producer: Scheduled, consumer: Scheduled, through: Through, explain: bool = False
    ) -> list[DepCost]:
        """The costs of a pair in the order tested; all but the last have a guard.

        Questions call `mddb.timing.dependence.dependence`, which also goes through the outcomes.
        """

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        """What the target's code makes of a declared cost, in the order tested; none if nothing.

        The last has no condition. Unless each insn `is_instruction`, the cost stays as it is
        declared, with a note if the code changes it for some of the class's instructions.
        """
        return ()

    def guard_holds(self, guard: str, producer: SchedInsn, consumer: SchedInsn) -> bool | None:
        """Whether a bypass's guard holds from one line to another; None if that is not known."""
        return None

    def fused(
        self, first: SchedInsn | None, second: SchedInsn, grouped: bool = False
    ) -> bool | None:
        """Whether GCC fuses a line with the one before it in its block; None if not known.

        That one is ``grouped`` if it is itself fused with an earlier one.
        """
        return None

    @property
    def can_fuse(self) -> bool:
        """Whether the port has macro-fusion hooks."""
        return False

    def cpu_key(self, cpu: str) -> Hashable:
        """All that `insns` and `adjustments` know of a CPU. Questions split CPUs by it."""
        return None

    def bypasses(self, class_id: int) -> dict[int, list[Bypass]]:
        """The rules that name this producer, for each consumer, in the order tested."""
        return {}

    @abstractmethod
    def producer_key(self, producer: Scheduled, operand: RegOperand) -> Hashable:
        """A key that is equal for producers with the same costs into any consumer."""

    @abstractmethod
    def consumer_key(self, consumer: Scheduled, operand: RegOperand) -> Hashable:
        """A key that is equal for consumers with the same costs from any producer."""

    @abstractmethod
    def forwards_on(self, outcome: Outcome) -> Iterable[Hashable]:
        """A producer's keys. A pair can have a forwarding rule only if its ends share a key."""

    @abstractmethod
    def listens_on(self, outcome: Outcome) -> Iterable[Hashable]:
        """A consumer's keys."""

    @property
    def key_detail(self) -> int:
        """A count that grows when costing a pair shows that the keys must be finer."""
        return 0

    def with_final_keys(self, work: Callable[[], T]) -> T:
        """The result of work that groups insns by keys. It is redone if it made the keys finer."""
        while True:
            detail, result = self.key_detail, work()
            if detail == self.key_detail:
                return result

    @property
    def cost_hook(self) -> str | None:
        """A note, if the description is known to have code that may replace any pair's cost."""
        return None

    # Which units does it hold, and when can the next one issue?

    @property
    @abstractmethod
    def pipeline(self) -> Pipeline: ...


def narrowed(cases: tuple[Outcome, ...], facts: Facts | None) -> tuple[Outcome, ...]:
    """The outcomes that the facts leave, with what is left of their conditions."""
    if len(cases) == 1 or not facts:
        return cases
    reached = first_match(((outcome.condition, outcome) for outcome in cases), facts)
    left = tuple(outcome._replace(condition=condition) for condition, outcome in reached)
    return cases if left == cases else left
