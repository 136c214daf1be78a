"""Checks that each write and read in a list goes to the operand that it was meant for.

A list is an instruction's own SchedRW, or the list in an InstRW or ItinRW. A *slip* here is a
`Misalignment`. An operand's *role* is its `Role`, such as "value" or "base".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from mddb.audit.finding import Severity
from mddb.audit.llvm_target import AuditedTarget
from mddb.audit.rules.operand_misalignment.operands import (
    Assignment,
    DefOrUse,
    DefsAndUses,
    Misalignment,
)
from mddb.names import counted, words
from mddb.timing.llvm.declared import Ids

# Two writes are certainly swapped if at least this many other lists put each write on the other's
# role, and no other list puts either write on the role that it has here.
MANY_LISTS = 5

_BASE_WORDS = {"adr", "addr", "address", "base", "wb", "back"}
_DEFAULT_LOAD_LATENCY = 4


class WriteChecks:
    """Compares each list's writes with the defs, and with where other lists put those writes."""

    def __init__(self, target: AuditedTarget, assignments: Iterable[Assignment]) -> None:
        self._classes, self._models = target.classes, target.models
        self._lists: defaultdict[int, set[tuple[object, str]]] = defaultdict(set)
        for each in assignments:
            for position, write in enumerate(each.writes):
                self._lists[write.class_id].add(
                    (each.origin, each.group.operands.def_role(position))
                )
        self._role_counts = {
            key: Counter(role for _, role in lists) for key, lists in self._lists.items()
        }

    def slip(self, assignment: Assignment) -> Misalignment | None:
        """The first misalignment among the writes. One wrong order can trigger several checks."""
        if len(assignment.writes) == 1:
            return self._unwritten(assignment)
        return (
            self._slow_base(assignment)
            or self._swapped(assignment)
            or self._unwritten(assignment)
            or self._slowest_unused(assignment)
        )

    def _slow_base(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if a load's base update is slower than the loaded value."""
        roles = [
            operand.role for operand in assignment.group.operands.defs[: len(assignment.writes)]
        ]
        if not (assignment.group.operands.loads and "base" in roles and "value" in roles):
            return None
        base, value = roles.index("base"), roles.index("value")
        if assignment.writes[base].cycles <= assignment.writes[value].cycles:
            return None
        text = (
            f"the base update {self._gets(assignment, base)}, and the loaded value"
            f" {self._gets(assignment, value)}. LLVM delays the next use of the address, and"
            " expects the value too early."
        )
        return Misalignment("swapped writes", "warning", text)

    def _swapped(self, assignment: Assignment) -> Misalignment | None:
        operands, writes = assignment.group.operands, assignment.writes
        for first, second in combinations(range(len(writes)), 2):
            if first >= len(operands.defs) or operands.variadic:
                break
            if writes[first].class_id == writes[second].class_id:
                continue
            if evidence := self._evidence(assignment, first, second):
                says, is_sure = evidence
                text = (
                    f"{self._gets(assignment, first)}, and {self._gets(assignment, second)}. {says}"
                )
                if writes[first].cycles == writes[second].cycles:
                    return Misalignment("swapped writes", "note", f"{text}.")
                text += ", so LLVM schedules with the wrong latency."
                return Misalignment("swapped writes", "warning" if is_sure else "note", text)
        return None

    def _evidence(self, assignment: Assignment, first: int, second: int) -> tuple[str, bool] | None:
        """The reason to think that two writes are swapped, and whether it is certain; else None."""
        one, other = assignment.writes[first], assignment.writes[second]
        sched_rw = [key for key in assignment.group.sched_rw if self._classes[key].kind == "write"]
        if _contradicts(sched_rw, (one.class_id, other.class_id), first, second):
            return "The instruction's own SchedRW has them the other way round", True
        here, there = map(assignment.group.operands.def_role, (first, second))
        if here == there:
            return None
        if (
            here == "base"
            and self._is_for_base(other.class_id)
            and not self._is_for_base(one.class_id)
        ):
            return "The latter is meant for a base update", True
        if sched_rw[first : first + 1] == [one.class_id] and assignment.override:
            return None
        as_written = (
            self._other_lists(assignment, first, here),
            self._other_lists(assignment, second, there),
        )
        as_swapped = (
            self._other_lists(assignment, first, there),
            self._other_lists(assignment, second, here),
        )
        says = "Other lists have them the other way round"
        if not any(as_written) and min(as_swapped) >= MANY_LISTS:
            return says, True
        counts = zip(as_swapped, as_written, strict=True)
        agree = all(swapped >= 2 * written for swapped, written in counts)
        is_never_here = not as_written[0] and len(self._lists[one.class_id]) > MANY_LISTS
        if (agree and any(as_swapped)) or (is_never_here and as_swapped[1] > as_written[1]):
            return says, False
        return None

    def _is_for_base(self, key: int) -> bool:
        """Whether a write is for an updated base register, by its name or by its usual position."""
        counts = self._role_counts[key]
        is_usual = counts["base"] > max(1, counts.total() / 2)
        return is_usual or not _BASE_WORDS.isdisjoint(words(self._classes[key].name))

    def _other_lists(self, assignment: Assignment, position: int, role: str) -> int:
        """The number of other lists that put the write at ``position`` on a def with ``role``."""
        key = assignment.writes[position].class_id
        count = self._role_counts[key][role]
        return count - 1 if (assignment.origin, role) in self._lists[key] else count

    def _unwritten(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if there are fewer writes than defs."""
        operands, writes = assignment.group.operands, assignment.writes
        bare = [each for each in operands.defs[len(writes) :] if each.role in ("value", "base")]
        if not bare:
            return None
        load_latency = self._models[assignment.model].load_latency
        default = _DEFAULT_LOAD_LATENCY if load_latency is None else load_latency
        default = default if operands.loads else 1
        text = f"{bare[0].name} has no write, so LLVM gives it the default latency of {default}."
        if operands.loads and len(writes) == 1 and operands.defs[0].role == "base":
            text = f"the base update {self._gets(assignment, 0)}. The loaded value {text}"
            return Misalignment("load's write on the base update", "warning", text)
        is_real = not all(each.has("Pseudo") for each in assignment.group.members)
        # A load's tied outputs, such as a mask, need not wait for the data.
        is_result = bare[0].role == "value" and not (operands.loads and bare[0].tied)
        if writes[-1].cycles == default and bare[0].role == "value":
            return None
        text = f"{self._gets(assignment, len(writes) - 1)}, but {text}"
        is_slight = writes[-1].cycles <= 2 * default
        severity: Severity = "warning" if is_real and is_result else "note"
        return Misalignment("def without a write", severity, text, is_slight)

    def _slowest_unused(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if the slowest write is past the last def."""
        operands, cycles = assignment.group.operands, [write.cycles for write in assignment.writes]
        slowest = cycles.index(max(cycles))
        if operands.variadic or slowest < len(operands.defs) or operands.def_role(0) != "result":
            return None
        text = (
            f"{self._gets(assignment, 0)}, while {self._gets(assignment, slowest)}. LLVM lets"
            " consumers start after the shorter latency."
        )
        is_free = cycles[0] == 0 and cycles[slowest] > 1
        return Misalignment("slowest write on no def", "warning" if is_free else "note", text)

    def _gets(self, assignment: Assignment, position: int) -> str:
        key, latency = assignment.writes[position]
        write, defs = (
            f"{self._classes[key].name} (latency {latency})",
            assignment.group.operands.defs,
        )
        if position < len(defs):
            return f"{defs[position].name} gets {write}"
        return f"{write} lands on no def"


def _contradicts(sched_rw: list[int], listed: tuple[int, int], first: int, second: int) -> bool:
    """Whether the instruction's own SchedRW suggests that the two ``listed`` writes are swapped."""
    if second >= len(sched_rw) or sched_rw[first] == listed[0] or sched_rw[second] == listed[1]:
        return False
    return sched_rw[first] == listed[1] or sched_rw[second] == listed[0]


# A read is taken to be meant for addresses if at least this share of lists put it on an address
# register. The same holds for values.
USUAL_SHARE = 0.7

_OTHER_ROLE = {"address": "value", "value": "address"}

_ACCUMULATOR = re.compile(r"\$(?:Ra|_?Zda|\w*[aA]cc\w*)")

# A list with fewer reads than uses is reported only if at least this share of the target's lists
# have a read for every use. Lists with no reads are not counted.
COMPLETE_SHARE = 0.9

_WRONG_ADVANCE = "LLVM applies the wrong advance on any model where the two differ."
_BANKS = {True: "an integer", False: "a floating-point or vector"}


class ReadChecks:
    """Compares each list's reads with the uses, and with the target's other lists."""

    def __init__(self, target: AuditedTarget, assignments: Sequence[Assignment]) -> None:
        self._target, self._classes = target, target.classes
        self._models = {each.model for each in assignments}
        with_reads = [each for each in assignments if each.reads]
        # Maps each list to the largest number of uses that any of its instructions has.
        self._most_uses: Counter[object] = Counter()
        for each in with_reads:
            uses = len(each.group.operands.uses)
            self._most_uses[each.origin] = max(self._most_uses[each.origin], uses)
        self._role_counts = _read_role_counts(with_reads)
        from_sched_rw: dict[int, Assignment] = {}
        for each in with_reads:
            if not each.override:
                from_sched_rw.setdefault(id(each.group), each)
        # `_fullest` maps each SchedRW to its assignment with the most explicit uses.
        by_uses = sorted(from_sched_rw.values(), key=lambda each: each.explicit_uses)
        self._fullest = {each.group.sched_rw: each for each in by_uses}
        # Maps (read id, is an integer register) to the SchedRWs with that read on such a register.
        self._banks: defaultdict[tuple[int, bool | None], set[Ids]] = defaultdict(set)
        self._twins: defaultdict[object, dict[Ids, Assignment]] = defaultdict(dict)
        for each in from_sched_rw.values():
            self._twins[_twin_key(each)].setdefault(each.group.sched_rw, each)
            for read, use in zip(each.reads, each.group.operands.uses, strict=False):
                self._banks[read.class_id, use.integer].add(each.group.sched_rw)
        plain = {
            each.group.sched_rw: each for each in from_sched_rw.values() if _is_register_only(each)
        }.values()
        complete = sum(len(each.reads) >= each.explicit_uses for each in plain)
        self._reads_every_use = complete >= COMPLETE_SHARE * len(plain)

    def slip(self, assignment: Assignment) -> Misalignment | None:
        for position, read in enumerate(assignment.reads):
            if not read.cycles:
                continue
            if position < len(assignment.group.operands.uses):
                slip = self._wrong_role(assignment, position) or self._moved(assignment, position)
            else:
                slip = self._past_the_last(assignment, position)
            if slip:
                return slip
        if not assignment.reads:
            return None
        if assignment.override:
            return self._off_the_accumulator(assignment)
        return (
            self._other_bank(assignment) or self._surplus(assignment) or self._too_few(assignment)
        )

    def _wrong_role(self, assignment: Assignment, position: int) -> Misalignment | None:
        """A misalignment if a read for addresses lands on a value, or the reverse."""
        operand = assignment.group.operands.uses[position]
        if operand.role not in _OTHER_ROLE:
            return None
        seen, usual = (
            self._role_counts[assignment.reads[position].class_id],
            _OTHER_ROLE[operand.role],
        )
        if seen[usual] < max(2, USUAL_SHARE * seen.total()):
            return None
        if usual == "address" and all(each.role != usual for each in _without_advance(assignment)):
            return None
        text = (
            f"{self._named(assignment, position)} lands on the {operand.role} register"
            f" {operand.name}, but in other lists on {usual} registers. LLVM shifts the latency of"
            " the wrong input."
        )
        if (
            meant := _counting_immediates(assignment.group.operands, position)
        ) and meant.role == usual:
            return Misalignment("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        return Misalignment("read on the wrong use", "warning", text)

    def _moved(self, assignment: Assignment, position: int) -> Misalignment | None:
        """A misalignment if an InstRW puts a read on another use than the SchedRW does."""
        key, uses = assignment.reads[position].class_id, assignment.group.operands.uses
        sched_rw = [
            each for each in assignment.group.sched_rw if self._classes[each].kind == "read"
        ]
        if sched_rw.count(key) != 1 or sched_rw.index(key) >= len(uses):
            return None
        if uses[sched_rw.index(key)] not in _without_advance(assignment):
            return None
        text = (
            f"{self._named(assignment, position)} lands on {uses[position].name}, but the"
            f" instruction's own SchedRW has it on {uses[sched_rw.index(key)].name}. LLVM shifts"
            " the latency of the wrong input."
        )
        return Misalignment("read on the wrong use", "warning", text)

    def _past_the_last(self, assignment: Assignment, position: int) -> Misalignment | None:
        """A misalignment if a read is past the last use of every instruction that has the list.

        A read that lands on a use only when llvm-mca counts immediates is always a note.
        """
        operands = assignment.group.operands
        if operands.variadic:
            return None
        text = (
            f"{self._named(assignment, position)} is read {position + 1} of the list, past the"
            f" last of {len(operands.uses)} register uses. LLVM's scheduler never applies it."
        )
        if meant := _counting_immediates(operands, position):
            return Misalignment("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        if position < self._most_uses[assignment.origin]:
            return None
        is_lost = _without_advance(assignment) and not any(
            r.cycles for r in assignment.reads[: len(operands.uses)]
        )
        return Misalignment("read past the last use", "warning" if is_lost else "note", text)

    def _off_the_accumulator(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if a list's only advance is not on the accumulator."""
        uses, cycles = assignment.group.operands.uses, [read.cycles for read in assignment.reads]
        here = _most_advanced(cycles)
        if here is None or here >= len(uses) or sum(map(bool, cycles)) > 1:
            return None
        there, witness = self._accumulator(assignment)
        if there is None or there == here or there >= len(uses):
            return None
        if assignment.group.members[0].has("MayLoad", "MayStore") or uses[there].role != "value":
            return None
        text = (
            f"{self._named(assignment, here)} lands on {uses[here].name}, but {witness}"
            f" {uses[there].name}, which gets none here. LLVM shortens the latency of the wrong"
            " input."
        )
        return Misalignment("advance on the wrong use", "warning", text)

    def _accumulator(self, assignment: Assignment) -> tuple[int | None, str]:
        """The accumulator's index among the uses, and the evidence as a phrase for the message."""
        reads = [key for key in assignment.group.sched_rw if self._classes[key].kind == "read"]
        for on in [assignment.model], self._models:
            advances = [sum(self._target.read_advance(key, model) for model in on) for key in reads]
            if (position := _most_advanced(advances)) is not None:
                return position, "the instruction's own SchedRW has its advance on"
        uses = enumerate(assignment.group.operands.uses)
        named = [position for position, use in uses if _ACCUMULATOR.fullmatch(use.name)]
        return named[0] if len(named) == 1 else None, "the accumulator is"

    def _other_bank(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if an integer read is on a float or vector register, or the reverse."""
        for at, (read, use) in enumerate(
            zip(assignment.reads, assignment.group.operands.uses, strict=False)
        ):
            here, there = (self._banks[read.class_id, x] for x in (use.integer, not use.integer))
            if use.integer is None or len(there) < len(here):
                continue
            for twin in self._twins[_twin_key(assignment)].values():
                theirs = (
                    twin.reads[at].class_id if len(twin.reads) == len(assignment.reads) else None
                )
                if theirs and theirs != read.class_id and not self._banks[theirs, not use.integer]:
                    text = (
                        f"{use.name} is {_BANKS[use.integer]} register but gets"
                        f" {self._classes[read.class_id].name}, which is elsewhere for"
                        f" {_BANKS[not use.integer]} one; {twin.group.members[0].name} has"
                        f" {self._classes[theirs].name} there. {_WRONG_ADVANCE}"
                    )
                    kind = "read for the other registers"
                    return Misalignment(kind, "warning", text, on_any_model=True)
        return None

    def _surplus(self, assignment: Assignment) -> Misalignment | None:
        """A misalignment if the list has an extra read, which shifts the later reads."""
        reads, fullest = (
            [read.class_id for read in assignment.reads],
            self._fullest[assignment.group.sched_rw],
        )
        if assignment.group.operands.variadic or assignment.explicit_uses == fullest.explicit_uses:
            return None
        places = {use.name: at for at, use in enumerate(fullest.group.operands.uses[: len(reads)])}
        for at, use in enumerate(assignment.group.operands.uses[: assignment.explicit_uses]):
            if (there := places.get(use.name, at)) > at and reads[there] != reads[at]:
                text = (
                    f"the list has a read for a use that it lacks, so {use.name} gets"
                    f" {self._classes[reads[at]].name}, where in {fullest.group.members[0].name}"
                    f" it gets {self._classes[reads[there]].name}. {_WRONG_ADVANCE}"
                )
                return Misalignment("surplus read", "warning", text, on_any_model=True)
        return None

    def _too_few(self, assignment: Assignment) -> Misalignment | None:
        uses, count = assignment.group.operands.uses, len(assignment.reads)
        if not (
            self._reads_every_use
            and _is_register_only(assignment)
            and count < assignment.explicit_uses
        ):
            return None
        text = (
            f"the list has {counted(count, 'read')} for {assignment.explicit_uses} register uses,"
            f" where others have one for each. No model can give {uses[count].name} an advance."
        )
        return Misalignment("missing read", "warning", text, on_any_model=True)

    def _named(self, assignment: Assignment, position: int) -> str:
        key, cycles = assignment.reads[position]
        return f"{self._classes[key].name} (advance {cycles})"


def _read_role_counts(assignments: Iterable[Assignment]) -> defaultdict[int, Counter[str]]:
    """Counts the lists that put a read on an operand with a role, as ``counts[read id][role]``.

    Only instructions that have both an address use and a value use are counted.
    """
    placements = {
        (read.class_id, use.role, each.origin)
        for each in assignments
        if {use.role for use in each.group.operands.uses} >= _OTHER_ROLE.keys()
        for read, use in zip(each.reads, each.group.operands.uses, strict=False)
    }
    # If a read occurs in some SchedRW, ignore the overrides. A SchedRW's origin is a tuple.
    in_sched_rw = {key for key, _, origin in placements if isinstance(origin, tuple)}
    counts = defaultdict[int, Counter[str]](Counter)
    for key, role, origin in placements:
        if key not in in_sched_rw or isinstance(origin, tuple):
            counts[key][role] += 1
    return counts


def _without_advance(assignment: Assignment) -> list[DefOrUse]:
    """The explicit uses that have no advance."""
    advanced = {position for position, read in enumerate(assignment.reads) if read.cycles}
    uses = enumerate(assignment.group.operands.uses)
    return [operand for at, operand in uses if at not in advanced and operand.role in _OTHER_ROLE]


def _counting_immediates(operands: DefsAndUses, position: int) -> DefOrUse | None:
    """The use that gets the read at ``position`` in llvm-mca, which counts immediates as uses."""
    outputs = sum(operand.role in ("value", "base") for operand in operands.defs)
    implicit = [operand for operand in operands.uses if operand.number is None]
    if 0 <= (beyond := outputs + position - operands.total) < len(implicit):
        return implicit[beyond]
    return next(
        (operand for operand in operands.uses if operand.number == outputs + position), None
    )


def _for_mca(meant: DefOrUse) -> str:
    return f"Only llvm-mca, which counts immediates too, gives it to {meant.name}."


def _is_register_only(assignment: Assignment) -> bool:
    """Whether the group has no pseudo, load or store; lists for those often omit operands."""
    return not any(each.has("Pseudo", "MayLoad", "MayStore") for each in assignment.group.members)


def _most_advanced(cycles: list[int]) -> int | None:
    """The position of the largest advance; None if that is tied or not positive."""
    most = max(cycles, default=0)
    return cycles.index(most) if most > 0 and cycles.count(most) == 1 else None


def _twin_key(assignment: Assignment) -> object:
    """A key for similar instructions: their writes, and the register bank of each use."""
    banks = tuple(use.integer for use in assignment.group.operands.uses)
    return tuple(write.class_id for write in assignment.writes), banks
