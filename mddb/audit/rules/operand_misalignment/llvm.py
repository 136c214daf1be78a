"""Checks LLVM's lists of writes, reads and operand cycles against the instructions' operands.

Each list that does not match becomes a finding. A *slip* (`Misalignment`) is one way in which a
list is wrong, such as a def without a cycle. A *case* (`MisalignedList`) is a slip in one list, for
one group of instructions on one model.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mddb.audit.finding import MOST_NOTES, MOST_SEPARATE, Finding, FindingCase, Series, grouped, see
from mddb.audit.llvm_target import AuditedTarget
from mddb.audit.rules.operand_misalignment.lists import ReadChecks, WriteChecks
from mddb.audit.rules.operand_misalignment.operands import (
    AlikeInstructions,
    Assignment,
    DefOrUse,
    DefsAndUses,
    Misalignment,
    assignments,
)
from mddb.catalog.entities import load_expression
from mddb.catalog.reader import remembered
from mddb.description.place import Place
from mddb.description.scheduling import Model, Timing
from mddb.names import counted, some
from mddb.relations import group_by, preorder
from mddb.timing.llvm.declared import Ids

_FALLBACK = "so LLVM falls back on the latency of the stages."

_OPERAND_TESTS = ("reg", "imm", "is_reg", "is_imm", "is_virtual")
# Tests of the opcode or the operand count, and opaque C++. A predicate may use any of these to make
# sure that an operand exists before reading it.
_GUARDS = ("match_opcode", "operand_count", "symbol_ref")


class MisalignedList(NamedTuple):
    """A list that does not fit a group of instructions on one model.

    ``origin``: identifies the list in the source. Cases of one kind and origin share a finding.
    ``where``: the line of the InstRW or itinerary entry; None for an instruction's own SchedRW.
    """

    slip: Misalignment
    group: AlikeInstructions
    origin: object
    where: Place | None
    model: Model

    @property
    def scope(self) -> str:
        if self.where:
            return f"on {self.model.name}"
        return f"in {self.group.members[0].place.file_name}"

    @property
    def subject(self) -> str:
        return f"{self.group.members[0].name} {self.scope}: {self.slip.kind}"

    def as_case(self) -> "FindingCase[MisalignedList]":
        return FindingCase(self.subject, self, [self.model.id], [x.id for x in self.group.members])


def check_llvm(target: AuditedTarget) -> list[Finding]:
    by_list = group_by(_cases(target), lambda case: (case.slip.kind, case.origin))
    ordered = (sorted(cases, key=_clearest_first) for cases in by_list.values())
    findings = (grouped([each.as_case() for each in cases], _finding) for cases in ordered)
    return sorted(findings, key=lambda finding: (finding.where or "", finding.subject))


def _cases(target: AuditedTarget) -> Iterator[MisalignedList]:
    lists, itineraries = assignments(target)
    models = target.models
    writes, reads = WriteChecks(target, lists), ReadChecks(target, lists)
    for each in lists:
        model = models[each.model]
        for slip in filter(
            None, (writes.slip(each), reads.slip(each), _predicate_slip(target, each))
        ):
            if model.uses_itineraries:
                text = f"{slip.text} Only llvm-mca is misled: the compiler uses the itineraries."
                slip = slip._replace(severity="note", text=text, slight=False)
            where = target.overrides[each.override].place if each.override else None
            origin: object = (each.model, where) if where else each.origin
            yield MisalignedList(slip, each.group, origin, where, model)
    entries = {each.id: each for each in target.all(Timing)}
    for timing_id, model_id in sorted(itineraries):
        entry = entries[timing_id]
        if cycles := entry.operand_cycles:
            for group, slip in _cycle_slips(cycles, itineraries[timing_id, model_id]):
                origin = entry.class_id, cycles
                yield MisalignedList(slip, group, origin, entry.place, models[model_id])


def _clearest_first(case: MisalignedList) -> tuple[bool, bool, str]:
    is_note = case.slip.severity == "note"
    return is_note, case.slip.slight and not is_note, case.group.members[0].name


def _finding(cases: Sequence[MisalignedList]) -> Finding:
    first = cases[0]
    slip, example = first.slip, first.group.members[0]
    members = see(*(case.group.members for case in cases))
    like = f" (like {some((each.name for each in members[1:]), 3)})" if members[1:] else ""
    # An instruction's own SchedRW applies to many models, so say which model the figures are from.
    model = "" if first.where or slip.on_any_model else f" on {first.model.name}"
    most = MOST_NOTES if slip.severity == "note" else MOST_SEPARATE
    return Finding(
        first.subject,
        f"For {example.name}{like}{model}, {slip.text}",
        first.where or example.place,
        related=members,
        severity=slip.severity,
        slips=[(slip.kind, slip.severity, frozenset(members))],
        series=Series(f"{slip.kind} {first.scope} ({slip.severity}s)", "lists", most),
    )


def _cycle_slips(
    cycles: Ids, groups: list[AlikeInstructions]
) -> Iterator[tuple[AlikeInstructions, Misalignment]]:
    is_too_long = all(
        len(cycles) > group.operands.total_with_implicit and not group.operands.variadic
        for group in groups
    )
    for group in groups:
        slip = _on_defs(group.operands, cycles) or _skips_immediates(group.operands, cycles)
        if is_too_long and not slip:
            text = (
                f"the {len(cycles)} cycles {list(cycles)} outnumber its operands. If they were"
                " written for other operands, LLVM applies them to the wrong ones."
            )
            slip = Misalignment("more cycles than operands", "note", text)
        if slip:
            yield group, slip


def _explicit(operands: tuple[DefOrUse, ...]) -> dict[int, DefOrUse]:
    return {s.number: s for s in operands if s.number is not None and s.role != "optional"}


def _on_defs(operands: DefsAndUses, cycles: Ids) -> Misalignment | None:
    """A misalignment if a def has no operand cycle, or a load's base update is too slow.

    The updated base register should be ready no later than the loaded value.
    """
    defs = _explicit(operands.defs)
    if bare := [operand for number, operand in defs.items() if number >= len(cycles)]:
        text = f"the cycles {list(cycles)} end before the def {bare[0].name}, {_FALLBACK}"
        return Misalignment("def without a cycle", "note", text)
    first = {operand.role: number for number, operand in reversed(defs.items())}
    if not (operands.loads and "base" in first and "value" in first):
        return None
    base, value = first["base"], first["value"]
    if cycles[base] <= cycles[value]:
        return None
    text = (
        f"the base update {defs[base].name} is ready in cycle {cycles[base]}, after the loaded"
        f" value {defs[value].name} in cycle {cycles[value]}. LLVM delays the next use of the"
        " address longer than a use of the value."
    )
    return Misalignment("swapped cycles", "note", text)


def _skips_immediates(operands: DefsAndUses, cycles: Ids) -> Misalignment | None:
    """A misalignment if the operand cycles count only registers, and leave out immediates."""
    registers = _explicit(operands.defs) | _explicit(operands.uses)
    if len(cycles) != len(registers) or max(registers) < len(cycles):
        return None
    text = (
        f"the cycles {list(cycles)} have one entry for each register, but immediates count too."
        f" {registers[max(registers)].name} has none, {_FALLBACK}"
    )
    return Misalignment("cycles that skip immediates", "note", text)


def _predicate_slip(target: AuditedTarget, assignment: Assignment) -> Misalignment | None:
    operands = assignment.group.operands
    if assignment.condition is None or operands.variadic:
        return None
    number, name = _last_operand(target, assignment.condition)
    if number < operands.total_with_implicit:
        return None
    text = (
        f"{name} tests operand {number}, counting from 0, but there "
        f"{'is' if operands.total == 1 else 'are'} only {counted(operands.total, 'operand')}. LLVM"
        " reads past the last, or fails an assertion."
    )
    return Misalignment("predicate past the last operand", "warning", text)


@remembered
def _last_operand(target: AuditedTarget, condition_id: int) -> tuple[int, str]:
    """The highest operand number that a condition reads, and the predicate that reads it.

    Predicates that contain one of the `_GUARDS` are skipped.
    """
    last = -1, ""
    for test in preorder([load_expression(target.db, condition_id)], lambda expr: expr.args):
        parts = list(preorder([test], lambda expr: expr.args)) if test.op == "match_test" else []
        if not any(part.op in _GUARDS for part in parts):
            numbers = (int(part.value or 0) for part in parts if part.op in _OPERAND_TESTS)
            last = max(last, (max(numbers, default=-1), test.name or "a predicate"))
    return last
