"""Checks that each write and read of a list lands on the operand that it was meant for."""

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

# This many lists that agree on a write's place, with none against, settle where it belongs.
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
                self._lists[write.listed].add((each.origin, each.group.operands.landing(position)))
        self._landings = {
            key: Counter(landing for _, landing in lists) for key, lists in self._lists.items()
        }

    def slip(self, given: Assignment) -> Misalignment | None:
        """The first misalignment among the writes, since one wrong order can show in several."""
        if len(given.writes) == 1:
            return self._unwritten(given)
        return (
            self._slow_base(given)
            or self._swapped(given)
            or self._unwritten(given)
            or self._slowest_unused(given)
        )

    def _slow_base(self, given: Assignment) -> Misalignment | None:
        """The misalignment if a load's base update is slower than the loaded value."""
        roles = [operand.role for operand in given.group.operands.defs[: len(given.writes)]]
        if not (given.group.operands.loads and "base" in roles and "value" in roles):
            return None
        base, value = roles.index("base"), roles.index("value")
        if given.writes[base].cycles <= given.writes[value].cycles:
            return None
        text = (
            f"the base update {self._gets(given, base)}, and the loaded value"
            f" {self._gets(given, value)}. LLVM delays the next use of the address, and expects"
            " the value too early."
        )
        return Misalignment("swapped writes", "warning", text)

    def _swapped(self, given: Assignment) -> Misalignment | None:
        operands, writes = given.group.operands, given.writes
        for first, second in combinations(range(len(writes)), 2):
            if first >= len(operands.defs) or operands.variadic:
                break
            if writes[first].listed == writes[second].listed:
                continue
            if evidence := self._evidence(given, first, second):
                says, is_sure = evidence
                text = f"{self._gets(given, first)}, and {self._gets(given, second)}. {says}"
                if writes[first].cycles == writes[second].cycles:
                    return Misalignment("swapped writes", "note", f"{text}.")
                text += ", so LLVM schedules with the wrong latency."
                return Misalignment("swapped writes", "warning" if is_sure else "note", text)
        return None

    def _evidence(self, given: Assignment, first: int, second: int) -> tuple[str, bool] | None:
        """Why two writes should be exchanged, and whether that is certain."""
        one, other = given.writes[first], given.writes[second]
        own = [key for key in given.group.own if self._classes[key].kind == "write"]
        if _against(own, (one.listed, other.listed), first, second):
            return "The instruction's own SchedRW has them the other way round", True
        here, there = map(given.group.operands.landing, (first, second))
        if here == there:
            return None
        if here == "base" and self._is_for_base(other.listed) and not self._is_for_base(one.listed):
            return "The latter is meant for a base update", True
        if own[first : first + 1] == [one.listed] and given.override:
            return None
        stays = self._others(given, first, here), self._others(given, second, there)
        moves = self._others(given, first, there), self._others(given, second, here)
        says = "Other lists have them the other way round"
        if not any(stays) and min(moves) >= MANY_LISTS:
            return says, True
        agree = all(move >= 2 * stay for move, stay in zip(moves, stays, strict=True))
        is_never_here = not stays[0] and len(self._lists[one.listed]) > MANY_LISTS
        if (agree and any(moves)) or (is_never_here and moves[1] > stays[1]):
            return says, False
        return None

    def _is_for_base(self, key: int) -> bool:
        """Whether a write is for an updated base register, by its name or by its usual position."""
        landings = self._landings[key]
        is_usual = landings["base"] > max(1, landings.total() / 2)
        return is_usual or not _BASE_WORDS.isdisjoint(words(self._classes[key].name))

    def _others(self, given: Assignment, position: int, landing: str) -> int:
        """How many other lists put this position's write on the ``landing`` sort of def."""
        key = given.writes[position].listed
        return self._landings[key][landing] - ((given.origin, landing) in self._lists[key])

    def _unwritten(self, given: Assignment) -> Misalignment | None:
        """The misalignment if the writes end before the defs do."""
        operands, writes = given.group.operands, given.writes
        bare = [each for each in operands.defs[len(writes) :] if each.role in ("value", "base")]
        if not bare:
            return None
        load_latency = self._models[given.model].load_latency
        default = _DEFAULT_LOAD_LATENCY if load_latency is None else load_latency
        default = default if operands.loads else 1
        text = f"{bare[0].name} has no write, so LLVM gives it the default latency of {default}."
        if operands.loads and len(writes) == 1 and operands.defs[0].role == "base":
            text = f"the base update {self._gets(given, 0)}. The loaded value {text}"
            return Misalignment("load's write on the base update", "warning", text)
        is_real = not all(each.has("Pseudo") for each in given.group.members)
        # A load's tied outputs, such as a mask, need not wait for the data.
        is_result = bare[0].role == "value" and not (operands.loads and bare[0].tied)
        if writes[-1].cycles == default and bare[0].role == "value":
            return None
        text = f"{self._gets(given, len(writes) - 1)}, but {text}"
        is_slight = writes[-1].cycles <= 2 * default
        severity: Severity = "warning" if is_real and is_result else "note"
        return Misalignment("def without a write", severity, text, is_slight)

    def _slowest_unused(self, given: Assignment) -> Misalignment | None:
        """The misalignment if the slowest write is past the last def."""
        operands, cycles = given.group.operands, [write.cycles for write in given.writes]
        slowest = cycles.index(max(cycles))
        if operands.variadic or slowest < len(operands.defs) or operands.landing(0) != "result":
            return None
        text = (
            f"{self._gets(given, 0)}, while {self._gets(given, slowest)}. LLVM lets consumers"
            " start after the shorter latency."
        )
        is_free = cycles[0] == 0 and cycles[slowest] > 1
        return Misalignment("slowest write on no def", "warning" if is_free else "note", text)

    def _gets(self, given: Assignment, position: int) -> str:
        key, latency = given.writes[position]
        write, defs = f"{self._classes[key].name} (latency {latency})", given.group.operands.defs
        if position < len(defs):
            return f"{defs[position].name} gets {write}"
        return f"{write} lands on no def"


def _against(own: list[int], listed: tuple[int, int], first: int, second: int) -> bool:
    """Whether the instruction's own list has one of the two writes in the other's place."""
    if second >= len(own) or own[first] == listed[0] or own[second] == listed[1]:
        return False
    return own[first] == listed[1] or own[second] == listed[0]


# A read is taken to be for addresses, or for values, if this share of the lists use it so.
USUAL_SHARE = 0.7

_OTHER_ROLE = {"address": "value", "value": "address"}

_ACCUMULATOR = re.compile(r"\$(?:Ra|_?Zda|\w*[aA]cc\w*)")

# A target is taken to list a read for every use if this share of its lists with reads do.
COMPLETE_SHARE = 0.9

_WRONG_ADVANCE = "LLVM applies the wrong advance on any model where the two differ."
_BANKS = {True: "an integer", False: "a floating-point or vector"}


class ReadChecks:
    """Compares each list's reads with the uses, and with the target's other lists."""

    def __init__(self, target: AuditedTarget, assignments: Sequence[Assignment]) -> None:
        self._target, self._classes = target, target.classes
        self._models = {each.model for each in assignments}
        with_reads = [each for each in assignments if each.reads]
        # By list: the most uses that an instruction with that list has.
        self._most_uses: Counter[object] = Counter()
        for each in with_reads:
            uses = len(each.group.operands.uses)
            self._most_uses[each.origin] = max(self._most_uses[each.origin], uses)
        self._landings = _read_landings(with_reads)
        own: dict[int, Assignment] = {}
        for each in with_reads:
            if not each.override:
                own.setdefault(id(each.group), each)
        # By SchedRW: the instructions that have the most uses.
        by_uses = sorted(own.values(), key=lambda each: each.explicit_uses)
        self._fullest = {each.group.own: each for each in by_uses}
        # By read, and whether the register is an integer one: the SchedRWs that put it there.
        self._banks: defaultdict[tuple[int, bool | None], set[Ids]] = defaultdict(set)
        self._twins: defaultdict[object, dict[Ids, Assignment]] = defaultdict(dict)
        for each in own.values():
            self._twins[_twin_key(each)].setdefault(each.group.own, each)
            for read, use in zip(each.reads, each.group.operands.uses, strict=False):
                self._banks[read.listed, use.integer].add(each.group.own)
        plain = {each.group.own: each for each in own.values() if _is_plain(each)}.values()
        complete = sum(len(each.reads) >= each.explicit_uses for each in plain)
        self._reads_every_use = complete >= COMPLETE_SHARE * len(plain)

    def slip(self, given: Assignment) -> Misalignment | None:
        for position, read in enumerate(given.reads):
            if not read.cycles:
                continue
            if position < len(given.group.operands.uses):
                slip = self._wrong_role(given, position) or self._moved(given, position)
            else:
                slip = self._past_the_last(given, position)
            if slip:
                return slip
        if not given.reads:
            return None
        if given.override:
            return self._off_the_accumulator(given)
        return self._other_bank(given) or self._surplus(given) or self._too_few(given)

    def _wrong_role(self, given: Assignment, position: int) -> Misalignment | None:
        """The misalignment if a read for addresses lands on a value, or the reverse."""
        operand = given.group.operands.uses[position]
        if operand.role not in _OTHER_ROLE:
            return None
        seen, usual = self._landings[given.reads[position].listed], _OTHER_ROLE[operand.role]
        if seen[usual] < max(2, USUAL_SHARE * seen.total()):
            return None
        if usual == "address" and all(each.role != usual for each in _without_advance(given)):
            return None
        text = (
            f"{self._named(given, position)} lands on the {operand.role} register {operand.name},"
            f" but in other lists on {usual} registers. LLVM shifts the latency of the wrong input."
        )
        if (meant := _counting_immediates(given.group.operands, position)) and meant.role == usual:
            return Misalignment("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        return Misalignment("read on the wrong use", "warning", text)

    def _moved(self, given: Assignment, position: int) -> Misalignment | None:
        """The misalignment if an InstRW puts a read on another use than the SchedRW does."""
        key, uses = given.reads[position].listed, given.group.operands.uses
        own = [each for each in given.group.own if self._classes[each].kind == "read"]
        if own.count(key) != 1 or own.index(key) >= len(uses):
            return None
        if uses[own.index(key)] not in _without_advance(given):
            return None
        text = (
            f"{self._named(given, position)} lands on {uses[position].name}, but the instruction's"
            f" own SchedRW has it on {uses[own.index(key)].name}. LLVM shifts the latency of the"
            " wrong input."
        )
        return Misalignment("read on the wrong use", "warning", text)

    def _past_the_last(self, given: Assignment, position: int) -> Misalignment | None:
        """The misalignment of a read past the last use, unless the list is shared and needs it."""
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
        is_lost = _without_advance(given) and not any(
            r.cycles for r in given.reads[: len(operands.uses)]
        )
        return Misalignment("read past the last use", "warning" if is_lost else "note", text)

    def _off_the_accumulator(self, given: Assignment) -> Misalignment | None:
        """The misalignment if a list's only advance is not on the use that is usually read late."""
        uses, cycles = given.group.operands.uses, [read.cycles for read in given.reads]
        here = _most_advanced(cycles)
        if here is None or here >= len(uses) or sum(map(bool, cycles)) > 1:
            return None
        there, witness = self._accumulator(given)
        if there is None or there == here or there >= len(uses):
            return None
        if given.group.members[0].has("MayLoad", "MayStore") or uses[there].role != "value":
            return None
        text = (
            f"{self._classes[given.reads[here].listed].name} (advance {cycles[here]}) lands on"
            f" {uses[here].name}, but {witness} {uses[there].name}, which gets none here. LLVM"
            " shortens the latency of the wrong input."
        )
        return Misalignment("advance on the wrong use", "warning", text)

    def _accumulator(self, given: Assignment) -> tuple[int | None, str]:
        """The use that can be read late, and the evidence for that."""
        reads = [key for key in given.group.own if self._classes[key].kind == "read"]
        for on in [given.model], self._models:
            advances = [sum(self._target.read_advance(key, model) for model in on) for key in reads]
            if (position := _most_advanced(advances)) is not None:
                return position, "the instruction's own SchedRW has its advance on"
        uses = enumerate(given.group.operands.uses)
        named = [position for position, use in uses if _ACCUMULATOR.fullmatch(use.name)]
        return named[0] if len(named) == 1 else None, "the accumulator is"

    def _other_bank(self, given: Assignment) -> Misalignment | None:
        """The misalignment if a read for integer registers lands on others, or the reverse."""
        for at, (read, use) in enumerate(zip(given.reads, given.group.operands.uses, strict=False)):
            here, there = (self._banks[read.listed, x] for x in (use.integer, not use.integer))
            if use.integer is None or len(there) < len(here):
                continue
            for twin in self._twins[_twin_key(given)].values():
                theirs = twin.reads[at].listed if len(twin.reads) == len(given.reads) else None
                if theirs and theirs != read.listed and not self._banks[theirs, not use.integer]:
                    text = (
                        f"{use.name} is {_BANKS[use.integer]} register but gets"
                        f" {self._classes[read.listed].name}, which is elsewhere for"
                        f" {_BANKS[not use.integer]} one; {twin.group.members[0].name} has"
                        f" {self._classes[theirs].name} there. {_WRONG_ADVANCE}"
                    )
                    kind = "read for the other registers"
                    return Misalignment(kind, "warning", text, on_any_model=True)
        return None

    def _surplus(self, given: Assignment) -> Misalignment | None:
        """The misalignment if the list has one read too many, other than at its end."""
        reads, fullest = [read.listed for read in given.reads], self._fullest[given.group.own]
        if given.group.operands.variadic or given.explicit_uses == fullest.explicit_uses:
            return None
        places = {use.name: at for at, use in enumerate(fullest.group.operands.uses[: len(reads)])}
        for at, use in enumerate(given.group.operands.uses[: given.explicit_uses]):
            if (there := places.get(use.name, at)) > at and reads[there] != reads[at]:
                text = (
                    f"the list has a read for a use that it lacks, so {use.name} gets"
                    f" {self._classes[reads[at]].name}, where in {fullest.group.members[0].name}"
                    f" it gets {self._classes[reads[there]].name}. {_WRONG_ADVANCE}"
                )
                return Misalignment("surplus read", "warning", text, on_any_model=True)
        return None

    def _too_few(self, given: Assignment) -> Misalignment | None:
        uses, count = given.group.operands.uses, len(given.reads)
        if not (self._reads_every_use and _is_plain(given) and count < given.explicit_uses):
            return None
        text = (
            f"the list has {counted(count, 'read')} for {given.explicit_uses} register uses,"
            f" where others have one for each. No model can give {uses[count].name} an advance."
        )
        return Misalignment("missing read", "warning", text, on_any_model=True)

    def _named(self, given: Assignment, position: int) -> str:
        key, cycles = given.reads[position]
        return f"{self._classes[key].name} (advance {cycles})"


def _read_landings(assignments: Iterable[Assignment]) -> defaultdict[int, Counter[str]]:
    """How many lists put each read on each role of use, where there are addresses and values."""
    landings = {
        (read.listed, use.role, each.origin)
        for each in assignments
        if {use.role for use in each.group.operands.uses} >= _OTHER_ROLE.keys()
        for read, use in zip(each.reads, each.group.operands.uses, strict=False)
    }
    # If instructions list a read themselves, only their lists count, not those of overrides.
    own = {key for key, _, origin in landings if isinstance(origin, tuple)}
    counts = defaultdict[int, Counter[str]](Counter)
    for key, role, origin in landings:
        counts[key][role] += key not in own or isinstance(origin, tuple)
    return counts


def _without_advance(given: Assignment) -> list[DefOrUse]:
    """The explicit uses that have no advance."""
    advanced = {position for position, read in enumerate(given.reads) if read.cycles}
    uses = enumerate(given.group.operands.uses)
    return [operand for at, operand in uses if at not in advanced and operand.role in _OTHER_ROLE]


def _counting_immediates(operands: DefsAndUses, position: int) -> DefOrUse | None:
    """The use to which llvm-mca gives a read, counting immediates among the inputs."""
    outputs = sum(operand.role in ("value", "base") for operand in operands.defs)
    implicit = [operand for operand in operands.uses if operand.number is None]
    if 0 <= (beyond := outputs + position - operands.total) < len(implicit):
        return implicit[beyond]
    return next(
        (operand for operand in operands.uses if operand.number == outputs + position), None
    )


def _for_mca(meant: DefOrUse) -> str:
    return f"Only llvm-mca, which counts immediates too, gives it to {meant.name}."


def _is_plain(given: Assignment) -> bool:
    """Whether no member is a pseudo, load or store, whose lists often leave out operands."""
    return not any(each.has("Pseudo", "MayLoad", "MayStore") for each in given.group.members)


def _most_advanced(cycles: list[int]) -> int | None:
    """The position of the one read that is advanced further than all others."""
    most = max(cycles, default=0)
    return cycles.index(most) if most > 0 and cycles.count(most) == 1 else None


def _twin_key(given: Assignment) -> object:
    """A key that similar instructions share: their writes, and the kinds of register they read."""
    banks = tuple(use.integer for use in given.group.operands.uses)
    return tuple(write.listed for write in given.writes), banks
