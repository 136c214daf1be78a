"""Compares the reads of a list with those that like instructions have."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from mddb.audit.rules.operand_misalignment.operands import Assignment, Misalignment
from mddb.catalog.reader import Reader
from mddb.names import counted
from mddb.timing.llvm.declarations import Class, Ids
from mddb.timing.llvm.numbers import read_advance

_ACCUMULATOR = re.compile(r"\$(?:Ra|_?Zda|\w*[aA]cc\w*)")

# A target gives each use a read if this share of its lists with reads do.
HABIT = 0.9

_WRONG_ADVANCE = "LLVM applies the wrong advance on any model where the two differ."
_BANKS = {True: "an integer", False: "a floating-point or vector"}


class PeerChecks:
    def __init__(
        self, db: Reader, assignments: Sequence[Assignment], classes: Mapping[int, Class]
    ) -> None:
        self._db, self._classes = db, classes
        self._models = {each.model for each in assignments}
        self._own: dict[int, Assignment] = {}
        for each in assignments:
            if each.reads and not each.override:
                self._own.setdefault(id(each.group), each)
        self._banks: defaultdict[int, defaultdict[bool, set[Ids]]] = defaultdict(
            lambda: defaultdict(set)
        )
        self._twins: defaultdict[object, dict[Ids, Assignment]] = defaultdict(dict)
        by_uses = sorted(self._own.values(), key=_explicit_uses)
        self._fullest = {each.group.own: each for each in by_uses}
        for each in self._own.values():
            own, uses = each.group.own, each.group.operands.uses
            self._twins[_look(each)].setdefault(own, each)
            for read, use in zip(each.reads, uses, strict=False):
                if use.integer is not None:
                    self._banks[read.listed][use.integer].add(own)
        plain = {each.group.own: each for each in self._own.values() if _is_plain(each)}.values()
        complete = sum(len(each.reads) >= _explicit_uses(each) for each in plain)
        self._reads_every_use = complete >= HABIT * len(plain)

    def slip(self, given: Assignment) -> Misalignment | None:
        if not given.reads:
            return None
        if given.override:
            return self._off_the_accumulator(given)
        return self._other_bank(given) or self._surplus(given) or self._too_few(given)

    def _off_the_accumulator(self, given: Assignment) -> Misalignment | None:
        """The list's one advance is on another use than the one that is usually read late."""
        uses, cycles = given.group.operands.uses, [read.cycles for read in given.reads]
        here = _favoured(cycles)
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
        """The use that can be read late, and what tells."""
        reads = [key for key in given.group.own if self._classes[key].kind == "read"]
        for on in [given.model], self._models:
            advances = [sum(read_advance(self._db, key, model) for model in on) for key in reads]
            if (position := _favoured(advances)) is not None:
                return position, "the instruction's own SchedRW has its advance on"
        uses = enumerate(given.group.operands.uses)
        named = [position for position, use in uses if _ACCUMULATOR.fullmatch(use.name)]
        return named[0] if len(named) == 1 else None, "the accumulator is"

    def _other_bank(self, given: Assignment) -> Misalignment | None:
        """A read that is elsewhere for the other kind of register, unlike its twin's."""
        for at, (read, use) in enumerate(zip(given.reads, given.group.operands.uses, strict=False)):
            banks = self._banks[read.listed]
            if use.integer is None or len(banks[not use.integer]) < len(banks[use.integer]):
                continue
            for twin in self._twins[_look(given)].values():
                theirs = twin.reads[at].listed if len(twin.reads) == len(given.reads) else None
                if theirs and theirs != read.listed and not self._banks[theirs][not use.integer]:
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
        """A list that was written for one use more, and not for one at its end."""
        reads, fullest = [read.listed for read in given.reads], self._fullest[given.group.own]
        if given.group.operands.variadic or _explicit_uses(given) == _explicit_uses(fullest):
            return None
        places = {use.name: at for at, use in enumerate(fullest.group.operands.uses[: len(reads)])}
        for at, use in enumerate(given.group.operands.uses[: _explicit_uses(given)]):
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
        if not (self._reads_every_use and _is_plain(given) and count < _explicit_uses(given)):
            return None
        text = (
            f"the list has {counted(count, 'read')} for {_explicit_uses(given)} register uses,"
            f" where others have one for each. No model can give {uses[count].name} an advance."
        )
        return Misalignment("missing read", "warning", text, on_any_model=True)


def _is_plain(given: Assignment) -> bool:
    """Lists often leave out an index register, and the operands that only a pseudo has."""
    return not any(each.has("Pseudo", "MayLoad", "MayStore") for each in given.group.members)


def _favoured(cycles: list[int]) -> int | None:
    """The position of the one read that is advanced further than all others."""
    most = max(cycles, default=0)
    return cycles.index(most) if most > 0 and cycles.count(most) == 1 else None


def _explicit_uses(given: Assignment) -> int:
    return sum(use.number is not None for use in given.group.operands.uses)


def _look(given: Assignment) -> object:
    """What twins have in common: their writes, and the kinds of register that they read."""
    banks = tuple(use.integer for use in given.group.operands.uses)
    return tuple(write.listed for write in given.writes), banks
