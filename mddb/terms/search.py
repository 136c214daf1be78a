"""Searches one source for a term, in steps from the strictest to the loosest.

The first step looks for the exact name. The last accepts any name that contains the term's words.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TypeVar

from mddb.catalog.features import all_lack
from mddb.catalog.matches import (
    INSTRUCTION,
    Match,
    enabled_on,
    has_roles,
    role_instructions,
    role_uses,
)
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, models, models_of
from mddb.decode import mnemonic_matches
from mddb.description.instructions import ROLES
from mddb.names import has_words, words
from mddb.terms import attributes
from mddb.terms.term import Found, MatchStep, Purpose, Term
from mddb.timing import timing_model

T = TypeVar("T")
_Step = Callable[[CpuGroup], Sequence[Match]]
_Pick = Callable[[Sequence[Match], CpuGroup], list[Match]]


class TermSearch:
    """The search for one term in one source. Lookups that do not depend on the CPU are cached."""

    def __init__(self, scope: Scope, source: Source, term: Term, purpose: Purpose) -> None:
        self._db = scope.db
        self._source = source
        self._cpu_groups = scope.cpu_groups(source)
        self._term = term
        self._folded = term.name.lower()
        self._purpose = purpose

    def matches(self, named: Sequence[Match]) -> dict[CpuGroup, Found]:
        """The term's matches on each group of CPUs. ``named`` are the matches of its exact name.

        If the exact name matches on any CPU, no other step is tried on any CPU. The exception is a
        role's name, such as ``alu``. It matches a class of that name on the CPUs that have one, and
        the role on the other CPUs.
        """
        if self._term.is_role and role_uses(self._db, self._source.id, self._folded):
            classes = self._on_each_cpu(partial(self._exact, self._classes, named))
            return self._on_each_cpu(lambda group: classes.get(group) or self._first_step(group))
        for pick in self._in_order(self._classes, self._instructions) if named else ():
            if found := self._on_each_cpu(partial(self._exact, pick, named)):
                return found
        return self._on_each_cpu(self._first_step)

    def with_guesses(self, found: dict[CpuGroup, Found]) -> dict[CpuGroup, Found]:
        """``found``, plus guesses for the other CPUs: the names that contain the term's words."""
        return self._on_each_cpu(lambda group: found.get(group) or self._guess(group))

    def _on_each_cpu(self, search: Callable[[CpuGroup], Found | None]) -> dict[CpuGroup, Found]:
        return {group: found for group in self._cpu_groups if (found := search(group))}

    def _exact(self, pick: _Pick, named: Sequence[Match], cpu_group: CpuGroup) -> Found | None:
        matches = pick(named, cpu_group)
        return Found("name", matches) if matches else None

    def _guess(self, cpu_group: CpuGroup) -> Found | None:
        term = self._term
        if term.kind not in ("name", "role") or self._holds_only_unused(cpu_group):
            return None
        picks = self._in_order(self._classes, self._instructions)
        if self._folded in ROLES and has_roles(self._db, self._source.id):
            if term.only != "class" and role_uses(self._db, self._source.id, self._folded):
                return None
            if term.only == "insn" or (term.kind == "role" and not self._purpose.marks_guesses):
                return None
            # Guess a role from class names only. A word in an instruction's name, such as "div" in
            # v2div16qi, says too little about its role.
            picks = [self._classes]
        for pick in picks:
            if matches := pick(_with_words(self._db, self._source.id, term.name), cpu_group):
                return Found("word", matches)
        return None

    def _holds_only_unused(self, cpu_group: CpuGroup) -> bool:
        """Whether this is the extra group that holds the classes which no CPU uses.

        Only an exact name, a glob or an attribute test matches in that group.
        """
        return cpu_group.model is None and not self._source.partial and self._source.cpu_count > 0

    def _first_step(self, cpu_group: CpuGroup) -> Found | None:
        if self._term.kind == "assembly":
            from mddb.terms.assembly import found_by_assembly

            if not self._has_instructions(cpu_group):
                return None
            if " " not in self._term.name and self._with_mnemonic:
                return Found("mnemonic", enabled_on(self._db, cpu_group, self._with_mnemonic))
            found = found_by_assembly(self._db, cpu_group, self._term)
            if found or "=" not in self._term.name:
                return found
        for name, step in self._steps(cpu_group):
            if matches := step(cpu_group):
                return Found(name, matches)
        return None

    def _steps(self, cpu_group: CpuGroup) -> Iterator[tuple[MatchStep, _Step]]:
        if self._term.kind == "glob":
            yield from self._by_name("glob", lambda: self._globbed)
            return
        if "=" in self._term.name:
            yield from self._by_attribute("attribute", attributes.parse(self._term.name))
            return
        if self._holds_only_unused(cpu_group):
            return
        if role_uses(self._db, self._source.id, self._folded):
            yield "role", self._role
            if self._term.only != "class":
                return
        yield from self._by_name("mnemonic", lambda: self._with_mnemonic)
        yield from self._by_name("name without its prefix", self._with_short_name)
        yield from self._by_attribute("type", (("type", frozenset([self._folded])),))

    def _by_name(
        self, name: MatchStep, lookup: Callable[[], list[Match]]
    ) -> Iterator[tuple[MatchStep, _Step]]:
        def classes(cpu_group: CpuGroup) -> list[Match]:
            return self._classes(lookup(), cpu_group)

        def instructions(cpu_group: CpuGroup) -> list[Match]:
            found = self._instructions(lookup(), cpu_group)
            return enabled_on(self._db, cpu_group, found) if name == "mnemonic" else found

        for step in self._in_order(classes, instructions):
            yield name, step

    def _by_attribute(
        self, name: MatchStep, wanted: attributes.Wanted
    ) -> Iterator[tuple[MatchStep, _Step]]:
        def classes(cpu_group: CpuGroup) -> list[Match]:
            asking = attributes.asking_classes(self._db, self._source.id, wanted)
            return self._classes(asking, cpu_group)

        def instructions(cpu_group: CpuGroup) -> list[Match]:
            if not self._has_instructions(cpu_group):
                return []
            return attributes.having_instructions(self._db, cpu_group, wanted)

        steps = self._in_order(classes, instructions)
        # If the term has several attributes, try instructions first. A reservation matches only if
        # its condition tests all of those attributes, and few do.
        if len(wanted) > 1 and not self._term.only:
            steps = [instructions, classes]
        for step in steps:
            yield name, step

    def _role(self, cpu_group: CpuGroup) -> list[Match]:
        """The role's classes on these CPUs, or its instructions if it has no classes there."""
        as_instructions = self._purpose.instructions_first or self._term.only == "insn"
        if cpu_group.model and not as_instructions:
            model = timing_model(self._db, cpu_group)
            if classes := model.role_classes(self._folded, self._purpose.class_kinds):
                # The class with the role's name comes first, as WriteFDiv does before WriteFDiv64.
                named = {match.id for match in self._with_short_name()}
                return sorted(classes, key=lambda match: match.id not in named)
        if self._term.only == "class" and not as_instructions:
            return []
        every = role_instructions(self._db, self._source.id, self._folded)
        instructions = [match for match in every if not all_lack(self._db, cpu_group, match.id)]
        if not instructions:
            # The CPUs lack all the role's instructions. Return them anyway, since rows that say so
            # are more useful than "no match".
            return every
        instructions = enabled_on(self._db, cpu_group, instructions)
        # Instructions without a class all get the same fallback, so one is enough.
        is_fallback = cpu_group.model and self._purpose.for_latency and not as_instructions
        return instructions[:1] if is_fallback else instructions

    def _in_order(self, classes: T, instructions: T) -> list[T]:
        if self._term.only:
            return [classes if self._term.only == "class" else instructions]
        first = self._purpose.instructions_first
        return [instructions, classes] if first else [classes, instructions]

    def _classes(self, matches: Sequence[Match], cpu_group: CpuGroup) -> list[Match]:
        kinds = self._purpose.class_kinds
        if cpu_group.model and cpu_group.model.uses_itineraries and self._purpose.for_latency:
            kinds = ("itinerary",)
        usable = [match for match in matches if match.kind in kinds]
        if cpu_group.model is None:
            return [match for match in usable if not models_of(self._db, match.id)]
        return [match for match in usable if cpu_group.model.id in models_of(self._db, match.id)]

    def _instructions(self, matches: Sequence[Match], cpu_group: CpuGroup) -> list[Match]:
        if not self._has_instructions(cpu_group):
            return []
        return [match for match in matches if match.kind == INSTRUCTION]

    def _has_instructions(self, cpu_group: CpuGroup) -> bool:
        """Whether instructions can match: these CPUs have a model, or the source has none."""
        return cpu_group.model is not None or not models(self._db, self._source.id)

    @cached_property
    def _globbed(self) -> list[Match]:
        glob = self._term.name.replace("[!", "[^")
        return self._db.records(Match, "terms/glob", source=self._source.id, glob=glob)

    @cached_property
    def _with_mnemonic(self) -> list[Match]:
        return mnemonic_matches(self._db, self._source, self._folded)

    def _with_short_name(self) -> list[Match]:
        return _with_short_name(self._db, self._source.id, self._folded)


@remembered
def _with_short_name(db: Reader, source_id: int, name: str) -> list[Match]:
    return db.records(Match, "terms/short_name", source=source_id, name=name)


@remembered
def _with_words(db: Reader, source_id: int, term: str) -> list[Match]:
    wanted = words(term)
    if not wanted:
        return []
    candidates = db.records(Match, "terms/containing", source=source_id, text=max(wanted, key=len))
    return [match for match in candidates if has_words(match.name, wanted)]
