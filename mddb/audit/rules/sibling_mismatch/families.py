"""Finds the instructions that miss an InstRW which the rest of their family has."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import NamedTuple

from mddb.audit.finding import Finding, folded, see
from mddb.catalog.reader import Reader
from mddb.catalog.sources import models
from mddb.names import some
from mddb.timing.llvm.declarations import Instruction, Override, instructions, spelled, winners
from mddb.timing.llvm.numbers import list_numbers

# The siblings that have the override must be at least this many for each one that does not.
MAJORITY = 2

_Family = list[Instruction]


class _Gap(NamedTuple):
    missing: _Family
    covered: _Family


def left_out(db: Reader, source_id: int, explained: Set[tuple[int, str]]) -> Iterator[Finding]:
    """``explained`` has the models and instructions that another finding accounts for."""
    if not any(winners(db, source_id).values()):
        return
    search = _Search(db, source_id)
    for model_id in winners(db, source_id):
        habits = defaultdict(list)
        exempt = {name for model, name in explained if model == model_id}
        for override, gaps in sorted(search.gaps(model_id, exempt).items()):
            finding = search.finding(override, gaps)
            habits[finding.severity].append(finding)
        for severity, findings in habits.items():
            subject = f"siblings left out on {models(db, source_id)[model_id].name} ({severity}s)"
            yield from folded(findings, subject, "InstRWs")


def _families(
    members: Iterable[Instruction], key: Callable[[Instruction], Hashable]
) -> list[_Family]:
    families = defaultdict(list)
    for each in members:
        families[key(each)].append(each)
    return [family for family in families.values() if len(family) > MAJORITY]


class _Search:
    def __init__(self, db: Reader, source_id: int) -> None:
        self._db = db
        self._source_id = source_id
        self._winners = winners(db, source_id)
        known = instructions(db, source_id).values()
        self._kin = _families(
            (each for each in known if each.classes and not each.has("Pseudo")),
            lambda each: (each.classes, each.has("MayLoad"), each.has("MayStore")),
        )
        self._namesakes = [
            family
            for kin in self._kin
            for family in _families(kin, lambda each: each.mnemonic or each.name)
        ]

    def gaps(self, model_id: int, exempt: Set[str]) -> dict[Override, list[_Gap]]:
        """By the InstRW of the siblings. Each instruction is in the closest family that has it."""
        taken = self._winners[model_id]
        found = defaultdict(list)
        seen = set(exempt)
        for family in (*self._namesakes, *self._kin):
            covered = [each for each in family if each.id in taken]
            if not 0 < MAJORITY * (len(family) - len(covered)) <= len(covered):
                continue
            missing = [each for each in family if each.id not in taken and each.name not in seen]
            if missing and self._stands_out(model_id, covered):
                seen.update(each.name for each in missing)
                found[taken[covered[0].id]].append(_Gap(missing, covered))
        return found

    def finding(self, override: Override, gaps: list[_Gap]) -> Finding:
        sure = [gap for gap in gaps if self._is_sure(override, gap)]
        gaps = sure or gaps
        missing = [each for gap in gaps for each in gap.missing]
        theirs, own = (
            f"{spelled(self._db, self._source_id, listed)}"
            f" (latency {list_numbers(self._db, listed, override.model).latency})"
            for listed in (override.classes, missing[0].classes)
        )
        message = (
            f"{some(each.name for each in missing)} {'have' if missing[1:] else 'has'} no InstRW,"
            f" while {some(each.name for each in gaps[0].covered)} get {theirs}. LLVM schedules"
            f" {missing[0].name} with its own {own}."
        )
        return Finding(
            f"{missing[0].name} on {models(self._db, self._source_id)[override.model].name}",
            message,
            override.where,
            [override.model],
            see(*(gap.missing + gap.covered for gap in gaps)),
            "warning" if sure else "note",
        )

    def _stands_out(self, model_id: int, covered: _Family) -> bool:
        """Whether the siblings all get the same writes, and other ones than their own."""
        lists = {self._winners[model_id][each.id].classes for each in covered}
        theirs = {list_numbers(self._db, listed, model_id).writes for listed in lists}
        own = list_numbers(self._db, covered[0].classes, model_id).writes
        return len(theirs) == 1 and bool(own) and own not in theirs

    def _is_sure(self, override: Override, gap: _Gap) -> bool:
        """Whether the latency differs from a twin's, which other models treat in the same way."""
        odd = gap.missing[0]
        own, theirs = (
            list_numbers(self._db, listed, override.model).latency
            for listed in (odd.classes, override.classes)
        )
        look = odd.mnemonic, odd.operands, odd.features
        if own == theirs or all((i.mnemonic, i.operands, i.features) != look for i in gap.covered):
            return False
        together = apart = 0
        for taken in self._winners.values():
            if odd.id in taken:
                lists = {taken[i.id].classes if i.id in taken else None for i in gap.covered}
                together += lists == {taken[odd.id].classes}
                apart += taken[odd.id].classes not in lists
        return together > apart
