"""Checks that each read advance of a list lands on the register use that it was meant for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from mddb.audit.analysis.llvm_dealt import Dealt, Slip
from mddb.audit.analysis.llvm_listings import Class
from mddb.audit.analysis.llvm_shapes import Shape, Slot

# A read is meant for addresses, or for values, if this share of the lists that meet both say so.
USUAL_SHARE = 0.7

_OTHER_ROLE = {"address": "value", "value": "address"}


class ReadChecks:
    def __init__(self, dealt: Iterable[Dealt], classes: Mapping[int, Class]) -> None:
        self._classes = classes
        self._most_uses: Counter[object] = Counter()
        landings = set()
        for each in dealt:
            if not each.reads:
                continue
            uses, origin = each.form.shape.uses, each.origin
            self._most_uses[origin] = max(self._most_uses[origin], len(uses))
            if {slot.role for slot in uses} >= _OTHER_ROLE.keys():
                pairs = zip(each.reads, uses, strict=False)
                landings.update([(read.listed, slot.role, origin) for read, slot in pairs])
        self._landings: defaultdict[int, Counter[str]] = defaultdict(Counter)
        # Where instructions list a read themselves, they say what it is for, not the overrides.
        own = {key for key, _, origin in landings if isinstance(origin, tuple)}
        for key, role, origin in landings:
            self._landings[key][role] += key not in own or isinstance(origin, tuple)

    def slip(self, dealt: Dealt) -> Slip | None:
        for position, read in enumerate(dealt.reads):
            if not read.cycles:
                continue
            if position < len(dealt.form.shape.uses):
                slip = self._wrong_sort(dealt, position) or self._moved(dealt, position)
            else:
                slip = self._past_the_last(dealt, position)
            if slip:
                return slip
        return None

    def _wrong_sort(self, dealt: Dealt, position: int) -> Slip | None:
        slot = dealt.form.shape.uses[position]
        if slot.role not in _OTHER_ROLE:
            return None
        seen, usual = self._landings[dealt.reads[position].listed], _OTHER_ROLE[slot.role]
        if seen[usual] < max(2, USUAL_SHARE * seen.total()):
            return None
        if usual == "address" and all(each.role != usual for each in _waiting(dealt)):
            return None
        text = (
            f"{self._named(dealt, position)} lands on the {slot.role} register {slot.name}, but"
            f" in other lists on {usual} registers. LLVM shifts the latency of the wrong input."
        )
        if (meant := _counting_immediates(dealt.form.shape, position)) and meant.role == usual:
            return Slip("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        return Slip("read on the wrong use", "warning", text)

    def _moved(self, dealt: Dealt, position: int) -> Slip | None:
        key, uses = dealt.reads[position].listed, dealt.form.shape.uses
        own = [each for each in dealt.form.own if self._classes[each].kind == "read"]
        if own.count(key) != 1 or own.index(key) >= len(uses):
            return None
        if uses[own.index(key)] not in _waiting(dealt):
            return None
        text = (
            f"{self._named(dealt, position)} lands on {uses[position].name}, but the instruction's"
            f" own SchedRW has it on {uses[own.index(key)].name}. LLVM shifts the latency of the"
            " wrong input."
        )
        return Slip("read on the wrong use", "warning", text)

    def _past_the_last(self, dealt: Dealt, position: int) -> Slip | None:
        """A list that several instructions share may well be too long for some of them."""
        shape = dealt.form.shape
        if shape.variadic:
            return None
        text = (
            f"{self._named(dealt, position)} is read {position + 1} of the list, past the last of"
            f" {len(shape.uses)} register uses. LLVM's scheduler never applies it."
        )
        if meant := _counting_immediates(shape, position):
            return Slip("reads that count immediates", "note", f"{text} {_for_mca(meant)}")
        if position < self._most_uses[dealt.origin]:
            return None
        is_lost = _waiting(dealt) and not any(r.cycles for r in dealt.reads[: len(shape.uses)])
        return Slip("read past the last use", "warning" if is_lost else "note", text)

    def _named(self, dealt: Dealt, position: int) -> str:
        key, cycles = dealt.reads[position]
        return f"{self._classes[key].name} (advance {cycles})"


def _waiting(dealt: Dealt) -> list[Slot]:
    """The explicit uses that have no advance."""
    advanced = {position for position, read in enumerate(dealt.reads) if read.cycles}
    uses = enumerate(dealt.form.shape.uses)
    return [slot for at, slot in uses if at not in advanced and slot.role in _OTHER_ROLE]


def _counting_immediates(shape: Shape, position: int) -> Slot | None:
    """The use that llvm-mca gives a read to, since it numbers all the input operands."""
    outputs = sum(slot.role in ("value", "base") for slot in shape.defs)
    implicit = [slot for slot in shape.uses if slot.number is None]
    if 0 <= (beyond := outputs + position - shape.operands) < len(implicit):
        return implicit[beyond]
    return next((slot for slot in shape.uses if slot.number == outputs + position), None)


def _for_mca(meant: Slot) -> str:
    return f"Only llvm-mca, which counts immediates too, gives it to {meant.name}."
