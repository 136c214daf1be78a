"""Finds the instructions that miss an InstRW which the rest of their family has."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import partial
from typing import NamedTuple

from mddb.audit.availability import had
from mddb.audit.finding import Finding, folded, grouped, see
from mddb.catalog.instructions import reg_operands
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import some
from mddb.timing.llvm.declarations import Instruction, Override, instructions, spelled, winners
from mddb.timing.llvm.instregex_slips import regex_slips
from mddb.timing.llvm.numbers import list_numbers

# The siblings that have the override must be at least this many for each one that does not.
MAJORITY = 2

_Family = list[Instruction]


class _Gap(NamedTuple):
    """``missing`` all need the same features. ``is_exact`` if their siblings need those too."""

    missing: _Family
    covered: _Family
    is_sure: bool
    is_exact: bool
    models: tuple[int]
    instructions: list[int]
    subjects: tuple[()] = ()


def check(db: Reader, source: Source) -> Iterator[Finding]:
    if not any(winners(db, source.id).values()):
        return
    search = _Search(db, source)
    explained: dict[int, set[str]] = defaultdict(set)
    for slip in regex_slips(db, source.id):
        explained[slip.override.model].update(each.name for each in slip.meant)
    for model_id in winners(db, source.id):
        habits = defaultdict(list)
        for override, gaps in sorted(search.gaps(model_id, explained[model_id]).items()):
            finding = grouped(gaps, partial(search.finding, override))
            habits[finding.severity].append(finding)
        for severity, findings in habits.items():
            yield from folded(findings, search.habit(model_id, severity or ""), "InstRWs")


def _families(
    members: Iterable[Instruction], key: Callable[[Instruction], Hashable]
) -> list[_Family]:
    families = defaultdict(list)
    for each in members:
        families[key(each)].append(each)
    return [family for family in families.values() if len(family) > MAJORITY]


class _Search:
    def __init__(self, db: Reader, source: Source) -> None:
        self._db, self._source = db, source
        self._winners = winners(db, source.id)
        known = instructions(db, source.id).values()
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
        found: dict[Override, list[_Gap]] = defaultdict(list)
        seen = set(exempt)
        for family in (*self._namesakes, *self._kin):
            covered = [each for each in family if each.id in taken]
            if not 0 < MAJORITY * (len(family) - len(covered)) <= len(covered):
                continue
            missing = [each for each in family if each.id not in taken and each.name not in seen]
            if missing and self._stands_out(model_id, covered):
                seen.update(each.name for each in missing)
                override = taken[covered[0].id]
                found[override] += self._by_features(override, missing, covered)
        return found

    def habit(self, model_id: int, severity: str) -> str:
        model = models(self._db, self._source.id)[model_id].name
        return f"siblings left out on {model} ({severity}s)"

    def finding(self, override: Override, every: Sequence[_Gap]) -> Finding:
        sure = [gap for gap in every if gap.is_sure]
        exact = [gap for gap in sure if gap.is_exact]
        gaps, model = exact or sure or every, models(self._db, self._source.id)[override.model].name
        missing = [each for gap in gaps for each in gap.missing]
        theirs, own = (
            f"{spelled(self._db, self._source.id, listed)}"
            f" (latency {list_numbers(self._db, listed, override.model).latency})"
            for listed in (override.classes, missing[0].classes)
        )
        message = (
            f"{some(each.name for each in missing)} {'have' if missing[1:] else 'has'} no InstRW,"
            f" while {some(each.name for each in gaps[0].covered)} get {theirs}. LLVM schedules"
            f" {missing[0].name} with its own {own}."
        )
        return Finding(
            f"{missing[0].name} on {model}",
            message,
            override.where,
            [override.model],
            see(*(gap.missing + gap.covered for gap in gaps)),
            "warning" if sure else "note",
            aliases=[]
            if exact
            else [f"{every[0].missing[0].name} on {model}", self.habit(override.model, "note")],
        )

    def _by_features(self, override: Override, missing: _Family, covered: _Family) -> list[_Gap]:
        alike = defaultdict(list)
        for each in missing:
            alike[each.features].append(each)
        gaps = []
        for features, members in alike.items():
            odd = members[0]
            twins = [i for i in covered if (i.mnemonic, i.operands) == (odd.mnemonic, odd.operands)]
            is_exact = odd is missing[0] and any(twin.features == features for twin in twins)
            is_had = is_exact or odd.id in had(self._db, self._source, override.model)
            is_sure = is_had and self._is_sure(override, odd, covered) and self._is_like(odd, twins)
            ids = [each.id for each in members]
            gaps.append(_Gap(members, covered, is_sure, is_exact, (override.model,), ids))
        return gaps

    def _is_like(self, odd: Instruction, twins: _Family) -> bool:
        """One mnemonic can serve integer and floating-point registers, on different units."""
        own, *theirs = (
            [each.integer for side in reg_operands(self._db, instruction.id) for each in side]
            for instruction in (odd, *twins)
        )
        return 2 * theirs.count(own) > len(theirs)

    def _stands_out(self, model_id: int, covered: _Family) -> bool:
        """Whether the siblings all get the same writes, and other ones than their own."""
        lists = {self._winners[model_id][each.id].classes for each in covered}
        theirs = {list_numbers(self._db, listed, model_id).writes for listed in lists}
        own = list_numbers(self._db, covered[0].classes, model_id).writes
        return len(theirs) == 1 and bool(own) and own not in theirs

    def _is_sure(self, override: Override, odd: Instruction, covered: _Family) -> bool:
        """Whether the latency differs from a twin's, which other models treat in the same way."""
        own, theirs = (
            list_numbers(self._db, listed, override.model).latency
            for listed in (odd.classes, override.classes)
        )
        if own == theirs:
            return False
        together = apart = 0
        for taken in self._winners.values():
            if odd.id in taken:
                lists = {taken[i.id].classes if i.id in taken else None for i in covered}
                together += lists == {taken[odd.id].classes}
                apart += taken[odd.id].classes not in lists
        return together > apart
