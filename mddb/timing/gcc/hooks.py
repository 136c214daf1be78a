"""Applies a port's TARGET_SCHED_ADJUST_COST, macro-fusion hooks and guards to a pair of insns.

A *tuning* is the values of the C globals that ``-mtune`` sets. A *join* is a choice of the def and
the use that carry the dependence. `hook_runs` runs the C, and `hook_insns` supplies the insns.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from mddb.answer import Step
from mddb.catalog import c_code
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.description.expr import Condition
from mddb.description.port_code import EVERY_CPU, HOOK_NAMES, CFunction, tuning_of
from mddb.description.scheduling import Timing
from mddb.port_c.interpreter import Interpreter, Program
from mddb.port_c.paths import Path, sole_result
from mddb.port_c.values import Function, Struct
from mddb.recog import tunings
from mddb.recog.open_insns import InsnJoin
from mddb.recog.port import port_of
from mddb.relations import group_by
from mddb.timing.gcc import hook_questions as about
from mddb.timing.gcc.hook_cases import cases_of, run_steps, with_circumstances
from mddb.timing.gcc.hook_insns import HookInsn, HookInsns, SideKeys
from mddb.timing.gcc.hook_questions import BOTH, Question, rtl_answer
from mddb.timing.gcc.hook_runs import (
    GROUPED,
    UNDECIDED,
    Flags,
    HookRun,
    HookRunner,
    adjusted_cost,
    guard_result,
    is_fused,
)
from mddb.timing.gcc.model import AutomatonModel
from mddb.timing.model import Adjustment, SchedInsn, Scheduled, names_a_class

if TYPE_CHECKING:
    from mddb.timing.gcc.automaton import Reservation
    from mddb.timing.issuing import Wait

# With at most this many insns on each side, running every pair is quicker than grouping the insns.
_FEW_INSNS = 4


def port_hooks(model: AutomatonModel) -> PortHooks:
    """The `PortHooks` for a model's CPUs, shared by CPUs whose `tuning_seen` is equal."""
    db, source_id, cpu = model.db, model.source.id, model.cpu_group.cpus[0]
    tuning = HookRunner, source_id, tuning_seen(db, source_id, cpu)
    if (key := (tuning, model.model_id)) not in db.memory:
        if tuning not in db.memory:
            db.memory[tuning] = HookRunner(tunings.program(db, source_id, cpu))
        db.memory[key] = PortHooks(model, db.memory[tuning])
    hooks: PortHooks = db.memory[key]
    return hooks


class PortHooks:
    """A port's hooks, for CPUs that share a model and a tuning."""

    def __init__(self, model: AutomatonModel, runner: HookRunner) -> None:
        self._model = model
        self._runner = runner
        self.untuned = _untuned_runner(model.db, model.source.id)
        self._insns = HookInsns(model.db, model.cpu_group)
        self._names = _hook_names(model.db, model.source.id)
        self._guards_write = _written_by_guards(model.db, model.source)
        self.keys = SideKeys(about.PRODUCER), SideKeys(about.CONSUMER)

    def adjustments(
        self, hook: CFunction, producer: Scheduled, consumer: Scheduled, cost: int, explain: bool
    ) -> list[Adjustment]:
        """The cost hook's adjustments to a declared cost; see `TimingModel.adjustments`."""
        program = self._runner.program
        if names_a_class(producer.insn, consumer.insn):
            runs = (each.run for each in self._runs(producer, consumer, cost))
            changed = next((run for run in runs if run.result != cost), None)
            return [_left_as_declared(hook, changed, cost)] if changed else []
        adjustments, pair_runs = [], list(self._runs(producer, consumer, cost))
        cases: list[tuple[Condition | None, HookRun]]
        cases = [(None, pair_runs[0].run if pair_runs else UNDECIDED)]
        if len({each.run.result for each in pair_runs}) > 1:
            cases = cases_of(list(_with_circumstances(pair_runs, program)))
        for condition, run in cases:
            where = None if run.result == cost else run.where or hook.place
            undecided = f"declared {cost}, but what {hook.name} ({where}) makes of it is not known"
            note = undecided if run.result is None else None
            steps = tuple(run_steps(run, program, hook.name, cost)) if explain and where else ()
            adjustments.append(Adjustment(run.result, where, condition, note, True, steps))
        return adjustments

    def fused(self, first: SchedInsn, second: SchedInsn, grouped: bool) -> bool | None:
        """Whether sched-deps.cc fuses two adjacent lines of assembly; None if unknown."""
        pair = _Pair(self, (self._insns.of_line(first), self._insns.of_line(second)))
        flags = (*pair.flags, (GROUPED, int(grouped and GROUPED in self._names)))
        return self._runner.runs(is_fused, (), flags, pair).truth

    def guard_holds(self, guard: str, first: SchedInsn, second: SchedInsn) -> bool | None:
        """Whether a bypass's guard holds for two lines of assembly; None if unknown.

        The guard is run without any CPU's tuning.
        """
        pair = _Pair(self, (self._insns.of_line(first), self._insns.of_line(second)))
        return self.untuned.runs(guard_result, (guard,), (), pair).truth

    def key(self, scheduled: Scheduled, side: int) -> Hashable:
        """A key that is equal for insns that the cost hook has not distinguished so far."""
        keys = {(self.keys[side].key(x), x.insn.narrowing) for x in self._insns.of(scheduled)}
        alike = frozenset(key for key, _ in keys)
        # If the hook distinguishes among these insns, the answer's condition may mention their
        # operand kinds. The operand kinds (``narrowing``) must then be part of the key.
        return alike if len(alike) == 1 else frozenset(keys)

    @property
    def key_detail(self) -> int:
        return self.keys[0].detail + self.keys[1].detail

    def conflict_delay(self, first: Timing | None, second: Timing | None) -> int | None:
        """The cycles for which the first insn's units block the second: min_insn_conflict_delay."""
        automata = self._model.pipeline.port
        ours, theirs = (automata.reservation(each) if each else () for each in (first, second))
        return None if ours is None or theirs is None else self._hazard(ours, theirs).cycles

    @cached_property
    def _hazard(self) -> Callable[[Reservation, Reservation], Wait]:
        return cache(self._model.pipeline.port.issuer.hazard)

    def _runs(self, producer: Scheduled, consumer: Scheduled, cost: int) -> Iterator[_PairRun]:
        """The cost hook's runs on each distinct pair of insns, and on each join if that matters."""
        zeroed = self._zeroed_structs(producer, consumer)
        for insns in self._distinct_pairs(self._insns.of(producer), self._insns.of(consumer)):
            pair = _Pair(self, insns)
            flags = pair.flags + zeroed
            runs, joined = self._runner.runs(adjusted_cost, (cost,), flags, pair)
            yield from (_PairRun(run, pair, joined) for run in runs)
            for index in range(1, len(pair.joins)) if joined else ():
                pair = _Pair(self, insns, index)
                runs, _ = self._runner.runs(adjusted_cost, (cost,), flags, pair)
                yield from (_PairRun(run, pair, joined) for run in runs)

    def _zeroed_structs(self, producer: Scheduled, consumer: Scheduled) -> Flags:
        """Zero values for the global structs that none of this pair's guards assigns to.

        A bypass guard may pass data to the cost hook in a global struct. The struct is taken to be
        zero unless that guard can run for the pair.
        """
        if not (written := self._guards_write):
            return ()
        first, second = producer.outcome.sched_class, consumer.outcome.sched_class
        rules = self._model.bypasses(first.id).get(second.id, ()) if first and second else ()
        touched = {name for rule in rules for name, _ in written.get(rule.guard or "", ())}
        return tuple(x for structs in written.values() for x in structs if x[0] not in touched)

    def _distinct_pairs(self, *sides: Sequence[HookInsn]) -> Iterator[tuple[HookInsn, ...]]:
        """One pair of insns for each pair of keys. Insns are regrouped if a run splits a key."""
        if max(map(len, sides)) <= _FEW_INSNS:
            yield from product(*sides)
            return
        done: set[tuple[HookInsn, ...]] = set()
        detail = None
        while detail != self.key_detail:
            detail = self.key_detail
            groups = [group_by(own, keys.key) for own, keys in zip(sides, self.keys, strict=True)]
            for pair in product(*([own[0] for own in each.values()] for each in groups)):
                if pair not in done:
                    done.add(pair)
                    yield pair


def _with_circumstances(runs: Sequence[_PairRun], program: Program) -> Iterator[HookRun]:
    """The runs, each with the facts that describe its case, such as the kinds of the operands.

    If the join matters to any run, a run that ignored it is repeated for each join.
    """
    join_matters = any(each.joined for each in runs)
    for run, pair, joined in runs:
        insns = [each.insn for each in pair.insns]
        for join in [pair.join] if joined or not join_matters else pair.joins:
            yield with_circumstances(run, program, insns, join.traits if join_matters else {})


def _left_as_declared(hook: CFunction, changed: HookRun, cost: int) -> Adjustment:
    does = "may change" if changed.result is None else "changes"
    where = changed.where or hook.place
    note = f"declared cost; {hook.name} ({where}) {does} it for some instructions"
    return Adjustment(cost, note=note, steps=(Step(f"this is the {note}", None, "hook"),))


class _Pair(NamedTuple):
    """A producer and a consumer. ``number`` is the index of their join in `joins`."""

    hooks: PortHooks
    insns: tuple[HookInsn, ...]
    number: int = 0

    @property
    def flags(self) -> Flags:
        shown = self.insns[1].insn.shown
        return tuple(shown.flags.items()) if shown else ()

    @property
    def joins(self) -> list[InsnJoin]:
        return self.insns[0].insn.joins_to(self.insns[1].insn)

    @property
    def join(self) -> InsnJoin:
        return self.joins[self.number]

    def answer(self, asked: Question) -> Hashable:
        if asked.side != BOTH:
            return self.hooks.keys[asked.side].answer(self.insns[asked.side], asked)
        if asked.name == about.SUBROUTINE:
            return self.hooks.untuned.subroutine(asked, self)
        first, second = self.insns
        if asked.name == about.SAME:
            return first.insn.alternative.instruction_id == second.insn.alternative.instruction_id
        if not (first.insn.is_line and second.insn.is_line):
            self.hooks.keys[0].tell_apart(first, asked)
            self.hooks.keys[1].tell_apart(second, asked)
        match asked.name:
            case about.CONFLICT:
                return self.hooks.conflict_delay(first.timing, second.timing)
            case about.ALLOWED:
                return self.join.allowed[asked.arguments[0]]
            case about.IDENTITY:
                return first.insn, second.insn, self.number
            case about.ON_THE_JOIN:
                return rtl_answer(asked.arguments[0], self.join.insns)
        return rtl_answer(asked, self.join.insns)


class _PairRun(NamedTuple):
    """A run on one pair. ``joined`` is true if the run may depend on the join."""

    run: HookRun
    pair: _Pair
    joined: bool


@remembered
def _untuned_runner(db: Reader, source_id: int) -> HookRunner:
    return HookRunner(port_of(db, source_id).definition)


@remembered
def _hook_names(db: Reader, source_id: int) -> frozenset[str]:
    return frozenset(port_of(db, source_id).definition(HOOK_NAMES) or ())


@remembered
def _written_by_guards(db: Reader, source: Source) -> dict[str, Flags]:
    """For each guard, the global structs that the guard writes, with each written field set to 0.

    A struct is left out if no hook mentions it.
    """
    found: dict[str, Flags] = {}
    for guard in c_code.hooks(db, source, "guard"):
        assigned = re.findall(r"\b(\w+)\.(\w+) = ", guard.text or "")
        for name, own in group_by(assigned, lambda each: each[0]).items():
            if name in _hook_names(db, source.id):
                struct = name, tuple((field, 0) for _, field in own)
                found[guard.name] = (*found.get(guard.name, ()), struct)
    return found


@remembered
def tuning_seen(db: Reader, source_id: int, cpu: str) -> Hashable:
    """A key for a CPU's tuning: the values of the globals and fields that the hooks mention.

    If any value is not an integer, a string or a function, the key is the tuning's whole code.
    """
    program = tunings.program(db, source_id, cpu)
    names = _hook_names(db, source_id)
    lists = filter(None, (program(tuning_of(EVERY_CPU)), program(tuning_of(cpu))))

    def run(path: Path) -> Hashable:
        c, seen = Interpreter(program, path, {}), []
        for name in (name for each in lists for _, name, _ in each[1:] if name in names):
            value = c.value(("id", name), {})
            if type(value) is Struct and not value.table:
                seen += [c.field(value, field) for field in value.fields if field in names]
            else:
                seen.append(value)
        plain = [each.name if type(each) is Function else each for each in seen]
        return tuple(plain) if all(isinstance(each, int | str) for each in plain) else None

    seen = sole_result(run) if names else None
    return (program(tuning_of(cpu)),) if seen is None else seen
