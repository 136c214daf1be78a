"""`TimingModel`, the interface to a compiler's scheduling rules, and the types that it uses.

An `Outcome` is a scheduling class that an instruction can get, with its condition. A *declared*
latency is the description's figure, before the target's C or C++ adjusts it.
"""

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
from mddb.description.scheduling import SchedClass, Timing
from mddb.timing.outcomes import Outcome, outcomes, units_of

if TYPE_CHECKING:
    from mddb.timing.pipeline import Pipeline

T = TypeVar("T")
Via = Literal["bypass", "default", "itinerary", "forwarding", "write", "read-advance", "fallback"]
FORWARDING_RULES = ("bypass", "forwarding", "read-advance")

# A placeholder operand. GCC's latencies do not depend on the operand, and an LLVM write or read
# that the user names has no operands, so each uses this as its only def or use.
SOLE_OPERAND = RegOperand(None, None, 0)
SOLE_OPERANDS = RegOperands((SOLE_OPERAND,), (SOLE_OPERAND,))
# A map from a GCC attribute's name to its possible values. None means that they are unknown, as
# when C computes a number.
Attributes = dict[str, list[str | int] | None]


class Through(NamedTuple):
    """The producer's def and the consumer's use in a dependence.

    ``register`` is the register's name, if both insns come from lines of assembly.
    """

    defined: RegOperand = SOLE_OPERAND
    used: RegOperand = SOLE_OPERAND
    register: str | None = None


class SchedInsn(NamedTuple):
    """An instruction's alternative or a scheduling class, with its possible outcomes on a model.

    An LLVM class has no operands, so ``instruction`` and ``operands`` may come from an instruction
    that has the class. ``alternative`` is None for LLVM.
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
        """True for an instruction, or a class found through a role. False for a named class."""
        return self.match.kind == INSTRUCTION or bool(self.match.role_uses)

    def cases(self, assumed: Facts | None = None) -> list[Scheduled]:
        """The insn paired with each outcome that ``assumed`` allows, in the order tested."""
        return [Scheduled(self, outcome) for outcome in narrowed(self.outcomes, assumed)]


def names_a_class(producer: SchedInsn, consumer: SchedInsn) -> bool:
    """Whether either insn is a class given by name. The latency of such a pair is not adjusted."""
    return not (producer.is_instruction and consumer.is_instruction)


class Scheduled(NamedTuple):
    """An insn with one of its outcomes chosen."""

    insn: SchedInsn
    outcome: Outcome

    @property
    def settled(self) -> SchedInsn:
        """A copy of the insn that has only this outcome."""
        if len(self.insn.outcomes) == 1:
            return self.insn
        return self.insn._replace(outcomes=(self.outcome._replace(condition=None),))

    @property
    def class_name(self) -> str | None:
        return self.outcome.sched_class.name if self.outcome.sched_class else None

    @property
    def undescribed(self) -> bool:
        """Whether the description has no timing for the insn, so that the fallback applies."""
        return self.outcome.timing is None and self.outcome.schedule is None

    @property
    def units_timing(self) -> Timing | None:
        """The timing that lists the insn's units. With several writes, the first that uses any."""
        if self.outcome.timing or not self.outcome.schedule:
            return self.outcome.timing
        leaves = self.outcome.schedule.leaves
        holding = (leaf for leaf in leaves if units_of(self.insn.model.db, leaf.id))
        return next(holding, leaves[0] if leaves else None)

    @property
    def units_where(self) -> Place | None:
        """The line that gives the insn its units."""
        outcome = self.outcome
        if timing := self.units_timing:
            return timing.place
        if self.insn.instruction:
            return self.insn.instruction.place
        return outcome.sched_class.place if outcome.sched_class else None


# The latencies that LLVM's models give to microcoded or unmeasured instructions.
PLACEHOLDER_LATENCIES = (100, 999, 1000)


class InsnCost(NamedTuple):
    """The cost of an insn by itself.

    latency        the cycles until an ordinary consumer can use the result
    via            the kind of rule that gave the latency
    throughput     the reciprocal throughput, in cycles per instruction
    stage_latency  for an itinerary, the cycle in which the last stage ends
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
        """Whether the latency is a placeholder, such as LLVM's 100 for microcoded instructions."""
        return self.via == "write" and self.latency in PLACEHOLDER_LATENCIES


class DepCost(NamedTuple):
    """The latency of a true dependence.

    A timing model puts the description's figure in ``latency``. `dependence` then copies that
    figure to ``declared`` and applies any `Adjustment`.

    via, where   the kind of rule and the line that gave the declared figure
    default      the latency without any forwarding rule
    guard        the text of the condition under which this cost applies
    by_operands  true if the cost could differ for other operands of the same two insns
    only_if      the guard as an expression, if it is more than a function name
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
    only_if: Expr | None = None

    @property
    def condition(self) -> Expr | None:
        if self.guard is None:
            return None
        return self.only_if or Expr("match_test", value=self.guard)


UNKNOWN = DepCost(None, None, None)


class Adjustment(NamedTuple):
    """A latency after the target's C or C++ has adjusted it.

    latency    None if mddb cannot compute it; ``note`` then gives the reason
    where      the line of C or the name of LLVM's function; None if the latency is unchanged
    condition  in a list of adjustments, the first whose condition holds applies
    """

    latency: int | None
    where: str | None = None
    condition: Expr | None = None
    note: str | None = None
    by_operands: bool = False
    steps: tuple[Step, ...] = ()


class Bypass(NamedTuple):
    """A forwarding rule from one producer class to one consumer class."""

    latency: int
    guard: str | None
    where: Place
    guard_where: Place | None = None


class Figure(NamedTuple):
    """The name of a declared number, such as "latency", used as a key in `Figures`.

    ``position`` is the index of the def or use that the number belongs to, if any.
    """

    name: str
    position: int | None = None


Figures = dict[Figure, str | int | float | None]
LATENCY = Figure("latency")


class TimingModel(ABC):
    """A timing model for one group of CPUs.

    `insns` turns a `Match` into `SchedInsn`s. An insn with one of its outcomes chosen is
    `Scheduled`. Methods that are given ``explain`` also return the steps that led to the result.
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

    # The classes that an instruction can get, and their conditions.

    @abstractmethod
    def insns(self, match: Match) -> Iterable[SchedInsn]:
        """The insns of a match: one per alternative, or per distinct operand layout of a class."""

    def role_classes(self, role: str, kinds: Container[str]) -> list[Match]:
        """The classes of a role's instructions, except classes with no timing on these CPUs."""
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
        """The GCC attribute values of each alternative. For LLVM, each entry is None."""
        return [None] * len(alternative_ids)

    def exclude_each_other(self, first: SchedInsn, second: SchedInsn) -> bool:
        """Whether the two insns can never occur in the same compilation."""
        return False

    # The cost of one instruction, and of a dependence between two.

    @abstractmethod
    def cost(self, scheduled: Scheduled, explain: bool = False) -> InsnCost:
        """The cost of an insn by itself, with no consumer in mind."""

    @abstractmethod
    def figures(self, scheduled: Scheduled) -> Figures:
        """The insn's declared numbers. Insns with equal numbers and units have equal costs."""

    def chosen_where(self, outcome: Outcome) -> Place | None:
        """The line that assigns the class to the instruction, such as an InstRW; else None."""
        return None

    def shared_where(self, outcome: Outcome) -> Place | None:
        """The line from `chosen_where` if the outcome's slowest write is shared; else None.

        A write is shared if more than one InstRW, ItinRW or SchedAlias of the model assigns it.
        """
        return None

    @abstractmethod
    def dep_costs(
        self, producer: Scheduled, consumer: Scheduled, through: Through, explain: bool = False
    ) -> list[DepCost]:
        """The costs of a pair in the order tested; all but the last have a guard.

        Most callers want `mddb.timing.dependence.dependence`, which also loops over the outcomes.
        """

    def adjustments(
        self,
        producer: Scheduled,
        consumer: Scheduled,
        through: Through,
        cost: DepCost,
        explain: bool = False,
    ) -> Sequence[Adjustment]:
        """The target's adjustments to a declared cost, in the order tested; empty if it has none.

        The last adjustment is unconditional. If either insn is a class given by name, the cost is
        not adjusted. The result then has a note if the target would adjust the cost for some
        instruction of that class.
        """
        return ()

    def guard_holds(self, guard: str, producer: SchedInsn, consumer: SchedInsn) -> bool | None:
        """Whether a bypass's guard holds for two lines of assembly; None if unknown."""
        return None

    def fused(
        self, first: SchedInsn | None, second: SchedInsn, grouped: bool = False
    ) -> bool | None:
        """Whether GCC macro-fuses two adjacent lines of assembly; None if unknown.

        ``first`` is None at the start of a block. ``grouped`` says that ``first`` is already fused
        with the line before it.
        """
        return None

    @property
    def can_fuse(self) -> bool:
        """Whether the port has macro-fusion hooks."""
        return False

    def cpu_key(self, cpu: str) -> Hashable:
        """A key that is equal for CPUs on which `insns` and `adjustments` give the same results."""
        return None

    def bypasses(self, class_id: int) -> dict[int, list[Bypass]]:
        """The forwarding rules from a producer class, by consumer class id, in the order tested."""
        return {}

    @abstractmethod
    def producer_key(self, producer: Scheduled, operand: RegOperand) -> Hashable:
        """A key that is equal for producers with the same costs into any consumer."""

    @abstractmethod
    def consumer_key(self, consumer: Scheduled, operand: RegOperand) -> Hashable:
        """A key that is equal for consumers with the same costs from any producer."""

    @abstractmethod
    def forwards_on(self, outcome: Outcome) -> Iterable[Hashable]:
        """Keys for the forwarding rules that this producer can use.

        A rule can apply to a pair only if the producer's `forwards_on` and the consumer's
        `listens_on` have a key in common.
        """

    @abstractmethod
    def listens_on(self, outcome: Outcome) -> Iterable[Hashable]:
        """Keys for the forwarding rules that this consumer can use; see `forwards_on`."""

    @property
    def key_detail(self) -> int:
        """A counter that rises whenever GCC's cost hook tests a new property of an insn.

        `producer_key` and `consumer_key` then distinguish more insns, so earlier keys are stale.
        """
        return 0

    def with_final_keys(self, work: Callable[[], T]) -> T:
        """Repeat ``work`` until `key_detail` stops changing, and return its last result."""
        while True:
            detail, result = self.key_detail, work()
            if detail == self.key_detail:
                return result

    @property
    def cost_hook(self) -> str | None:
        """A note for the user if the port has a hook that may change any pair's cost."""
        return None

    # The units that an instruction holds, and when the next instruction can issue.

    @property
    @abstractmethod
    def pipeline(self) -> Pipeline: ...


def narrowed(cases: tuple[Outcome, ...], facts: Facts | None) -> tuple[Outcome, ...]:
    """The outcomes that are still possible given the facts, with their conditions simplified."""
    if len(cases) == 1 or not facts:
        return cases
    reached = first_match(((outcome.condition, outcome) for outcome in cases), facts)
    left = tuple(outcome._replace(condition=condition) for condition, outcome in reached)
    return cases if left == cases else left
