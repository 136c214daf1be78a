"""Judges whether a gap in a port's reservations is sure to matter, insn by insn."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Literal

from mddb.audit.availability import had
from mddb.audit.rules.uncovered_instruction.gcc_search import Cause, Gap, Search
from mddb.audit.rules.uncovered_instruction.peers import ABSENT, PRESENT, Peers
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.timing.gcc.first_match import memory_attribute
from mddb.timing.gcc.insn_groups import Insn, InsnGroup, insn_groups

Doubt = Literal["the CPU may lack them", "C may rule the case out", "they print no code"]

# Macros in an insn's condition, but for those that must be false.
_FEATURE = re.compile(r"(?<![!\w])(?<!! )[A-Z][A-Z0-9]*_[A-Z0-9_]+\b")
# Values that stand for no particular instruction, or for one with no result to wait for.
_PLACEHOLDERS = re.compile(
    r"multi(ple)?|ghost|no(ne|_insn|thing)|unknown|untyped|other|block(age)?|trap|f?nop"
)
# A gap is the odd one out if this many models cover the value for each that does not.
_OUTNUMBERED = 3
# A model with reservations for this many of a feature's own types is for a CPU that has it.
_FEWEST_OWN_VALUES = 2


class Doubts:
    def __init__(
        self, db: Reader, source: Source, leading: str, search: Search, gaps: Sequence[Gap]
    ) -> None:
        self._db, self._source, self._leading = db, source, leading
        self._features, self._memory = cache(_features), memory_attribute(db, source.id)
        groups = {id(g): g for each in insn_groups(db, source.id).values() for g in each}.values()
        self._peers = Peers((g.signature, self._needs(insn)) for g in groups for insn in g.insns)
        self._bare_counts = cache(
            lambda model_id: self._peers.among(
                signature for signature, classes in search.tried[model_id].items() if not classes
            )
        )
        self._models = len(search.model_groups)
        self._lacking = Counter(g.cause.lead for g in gaps if g.cause == Cause(g.cause.lead))
        self._asked = cache(search.asked_for)
        # For each feature, the leading values of which nearly all insns need it.
        self._values_of, self._leads = defaultdict(set), defaultdict(set)
        for lead, alike in insn_groups(db, source.id).items():
            insns = [insn for group in alike for insn in group.insns]
            for insn in insns:
                self._leads[insn.id].add(lead)
            needs = list(map(self._needs, insns))
            for feature, count in Counter(name for each in needs for name in each).items():
                if count >= PRESENT * len(needs):
                    self._values_of[feature].add(lead)

    def is_harmless(self, gap: Gap) -> bool:
        """Whether it names no slip, unless the port asserts on it."""
        is_placeholder = _PLACEHOLDERS.fullmatch(gap.cause.lead) and not self._is_odd(gap)
        return bool(is_placeholder) or self._lacks_extension(gap)

    def _lacks_extension(self, gap: Gap) -> bool:
        """Whether the model leaves out nearly all of a feature that other models have.

        Without the port's C it is not known whether that is harmless or makes GCC crash.
        """
        is_whole = gap.cause == Cause(gap.cause.lead) and not gap.near
        if not is_whole or self._is_everywhere(gap) or not has_c(self._db, self._source):
            return False
        insns = [insn for group in gap.groups for insn in group.insns]
        known = [had(self._db, self._source, key) for key in gap.models]
        if any(insn.id in each for insn in insns for each in known) or self._is_likely(gap):
            return False
        needs, bare = set(map(self._needs, insns)), self._bare_counts(gap.models[0])
        return all(each and self._peers.covered(each, bare) < ABSENT for each in needs)

    def of(self, gap: Gap) -> Iterator[tuple[Doubt | None, list[Insn]]]:
        """The gap's insns by the doubt about them, and apart where their conditions differ."""
        has = self._judge(gap)
        found: dict[tuple[Doubt | None, str | None], list[Insn]] = defaultdict(list)
        for group in gap.groups:
            is_settled = self._is_settled(gap, group)
            for insn in group.insns:
                doubt: Doubt | None = None
                if not insn.prints:
                    doubt = "they print no code"
                elif not is_settled:
                    doubt = "C may rule the case out"
                elif not has(insn):
                    doubt = "the CPU may lack them"
                found[doubt, insn.condition].append(insn)
        return ((doubt, insns) for (doubt, _), insns in found.items())

    def _judge(self, gap: Gap) -> Callable[[Insn], bool]:
        """Tells whether the CPUs have an insn's alternatives in the gap.

        A move has alternatives of many types, and its condition does not say which a CPU has.
        """
        # Some CPU has what every model leaves out, though the port may name none.
        if self._is_everywhere(gap):
            return lambda _: True
        known = [had(self._db, self._source, key) for key in gap.models]
        if any(known):
            return lambda insn: (
                any(insn.id in each for each in known)
                and not (insn.enabling and len(self._leads[insn.id]) > 1)
            )
        is_present, is_likely = cache(partial(self._is_present, gap)), self._is_likely(gap)
        return lambda insn: (
            is_likely if len(self._leads[insn.id]) > 1 else all(map(is_present, self._needs(insn)))
        )

    def _needs(self, insn: Insn) -> frozenset[str]:
        return self._features(insn.condition, insn.enabling)

    def _is_everywhere(self, gap: Gap) -> bool:
        return self._lacking[gap.cause.lead] == self._models

    def _is_odd(self, gap: Gap) -> bool:
        """Whether it leaves out a whole value that most models cover."""
        lacking = self._lacking[gap.cause.lead]
        return gap.cause == Cause(gap.cause.lead) and self._models >= (_OUTNUMBERED + 1) * lacking

    def _is_likely(self, gap: Gap) -> bool:
        """Whether the model's other reservations suggest that the CPU has most of the insns."""
        needs = Counter(self._needs(i) for group in gap.groups for i in group.insns if i.prints)
        likely = (n for each, n in needs.items() if all(self._is_present(gap, f) for f in each))
        return 2 * sum(likely) >= needs.total()

    def _is_present(self, gap: Gap, feature: str) -> bool:
        """Whether the model has reservations for most of the values that go with the feature.

        Its share of the feature's insns tells only if few models have the gap, since an
        extension's other insns have common values and so are covered anyway.
        """
        own = self._values_of[feature]
        if len(own & self._asked(gap.models)) >= max(_FEWEST_OWN_VALUES, len(own) / 2):
            return True
        bare = self._bare_counts(gap.models[0])
        return self._is_odd(gap) and self._peers.covered([feature], bare) >= PRESENT

    def _is_settled(self, gap: Gap, group: InsnGroup) -> bool:
        """Whether the case is sure to arise. A type is, if the model has reservations for it."""
        cause = gap.cause
        if cause.by_test or (len(group.scope.values(self._leading).cases) > 1 and not gap.near):
            return False
        # Constraints decide whether an operand can be in memory. Other open values are up to C.
        names = (name for name, _ in cause.others if name != self._memory)
        is_open = any(len(group.scope.values(name).cases) > 1 for name in names)
        return not is_open and all(value != "unknown" for _, value in cause.others)


@remembered
def has_c(db: Reader, source: Source) -> bool:
    paths = db.column("catalog/files", source=source.id)
    return any(path.endswith((".c", ".cc")) for path in paths)


def _features(condition: str | None, enabling: str | None) -> frozenset[str]:
    return frozenset(_FEATURE.findall(condition or "") + (enabling.split(",") if enabling else []))
