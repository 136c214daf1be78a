"""Checks that each read advance of a list lands on the register use that it was meant for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from mddb.audit.rules.operand_misalignment.operands import (
    Assignment,
    Misalignment,
    Operand,
    Operands,
)
from mddb.timing.llvm.declarations import Class

# A read is meant for addresses, or for values, if this share of the lists that meet both say so.
USUAL_SHARE = 0.7

_OTHER_ROLE = {"address": "value", "value": "address"}


class ReadChecks:
    def __init__(self, assignments: Iterable[Assignment], classes: Mapping[int, Class]) -> None:
        self._classes = classes
        self._most_uses: Counter[object] = Counter()
        landings = set()
        for each in assignments:
            if not each.reads:
                continue
            uses, origin = each.group.operands.uses, each.origin
            self._most_uses[origin] = max(self._most_uses[origin], len(uses))
            if {operand.role for operand in uses} >= _OTHER_ROLE.keys():
                pairs = zip(each.reads, uses, strict=False)
                landings.update([(read.listed, operand.role, origin) for read, operand in pairs])
        self._landings: defaultdict[int, Counter[str]] = defaultdict(Counter)
        # Where instructions list a read themselves, they say what it is for, not the overrides.
        own = {key for key, _, origin in landings if isinstance(origin, tuple)}
        for key, role, origin in landings:
            self._landings[key][role] += key not in own or isinstance(origin, tuple)

    def slip(self, given: Assignment) -> Misalignment | None:
        for position, read in enumerate(given.reads):
            if not read.cycles:
                continue
            if position < len(given.group.operands.uses):
                slip = self._wrong_sort(given, position) or self._moved(given, position)
            else:
                slip = self._past_the_last(given, position)
            if slip:
                return slip
        return None

    def _wrong_sort(self, given: Assignment, position: int) -> Misalignment | None:
        operand = given.group.operands.uses[position]
        if operand.role not in _OTHER_ROLE:
            return None
        seen, usual = self._landings[given.reads[position].listed], _OTHER_ROLE[operand.role]
        if seen[usual] < max(2, USUAL_SHARE * seen.total()):
            return None
        if usual == "address" and all(each.role != usual for each in _waiting(given)):
            return None
        text = (
            f"{self._named(given, position)} lands on the {operand.role} register {operand.name},"
            f" but in other lists on {usual} registers. LLVM shifts the latency of the wrong input."
        )
        if (meant := _counting_immediates(given.group.operands, position)) and meant.role == usual:
            return Misalignment("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        return Misalignment("read on the wrong use", "warning", text)

    def _moved(self, given: Assignment, position: int) -> Misalignment | None:
        key, uses = given.reads[position].listed, given.group.operands.uses
        own = [each for each in given.group.own if self._classes[each].kind == "read"]
        if own.count(key) != 1 or own.index(key) >= len(uses):
            return None
        if uses[own.index(key)] not in _waiting(given):
            return None
        text = (
            f"{self._named(given, position)} lands on {uses[position].name}, but the instruction's"
            f" own SchedRW has it on {uses[own.index(key)].name}. LLVM shifts the latency of the"
            " wrong input."
        )
        return Misalignment("read on the wrong use", "warning", text)

    def _past_the_last(self, given: Assignment, position: int) -> Misalignment | None:
        """A list that several instructions share may well be too long for some of them."""
        operands = given.group.operands
        if operands.variadic:
            return None
        text = (
            f"{self._named(given, position)} is read {position + 1} of the list, past the last of"
            f" {len(operands.uses)} register uses. LLVM's scheduler never applies it."
        )
        if meant := _counting_immediates(operands, position):
            return Misalignment("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        if position < self._most_uses[given.origin]:
            return None
        is_lost = _waiting(given) and not any(r.cycles for r in given.reads[: len(operands.uses)])
        return Misalignment("read past the last use", "warning" if is_lost else "note", text)

    def _named(self, given: Assignment, position: int) -> str:
        key, cycles = given.reads[position]
        return f"{self._classes[key].name} (advance {cycles})"


def _waiting(given: Assignment) -> list[Operand]:
    """The explicit uses that have no advance."""
    advanced = {position for position, read in enumerate(given.reads) if read.cycles}
    uses = enumerate(given.group.operands.uses)
    return [operand for at, operand in uses if at not in advanced and operand.role in _OTHER_ROLE]


def _counting_immediates(operands: Operands, position: int) -> Operand | None:
    """The use that llvm-mca gives a read to, since it numbers all the input operands."""
    outputs = sum(operand.role in ("value", "base") for operand in operands.defs)
    implicit = [operand for operand in operands.uses if operand.number is None]
    if 0 <= (beyond := outputs + position - operands.total) < len(implicit):
        return implicit[beyond]
    return next(
        (operand for operand in operands.uses if operand.number == outputs + position), None
    )


def _for_mca(meant: Operand) -> str:
    return f"Only llvm-mca, which counts immediates too, gives it to {meant.name}."
