"""Which writes and reads an instruction gets on one machine model, and what they come to."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from mddb.conditions.diagram import TooComplexError
from mddb.timing.llvm.derive.conditions import Conditions, Test
from mddb.timing.llvm.derive.declared import ClassRow, Declared, Ids, Listing, ModelRow, OverrideRow
from mddb.timing.llvm.derive.leaves import Leaves
from mddb.timing.llvm.derive.output import Outcome, Output
from mddb.timing.llvm.derive.schedules import Schedules
from mddb.timing.llvm.derive.variants import Choice, Operand, Variants


class Case(NamedTuple):
    """An outcome, and the conditions that must all hold for it."""

    conditions: Ids
    outcome: Outcome


class Plan:
    """The outcomes of some instructions on a model, before their opcodes are looked at."""

    __slots__ = ("_cases", "_conditions", "_settled", "_variant", "on_opcode")

    def __init__(self, cases: Sequence[Case], conditions: Conditions, variant: ClassRow) -> None:
        # The generated code tries a default last, wherever it stands, and keeps the last of two.
        defaults = [Case((), Outcome()), *(case for case in cases if not case.conditions)]
        self._cases = [*(case for case in cases if case.conditions), defaults[-1]]
        self._conditions = conditions
        self._variant = variant
        self._settled: dict[tuple[Test, ...], list[Outcome]] = {}
        asked = {key for case in cases for key in case.conditions}
        self.on_opcode = sorted(asked & conditions.on_opcode)

    def outcomes(self, opcode: str | None) -> list[Outcome]:
        """In first-match order, for one opcode or for any."""
        try:
            return self._outcomes(opcode)
        except TooComplexError as error:
            raise self._variant.error(f"its {error}") from None

    def _outcomes(self, opcode: str | None) -> list[Outcome]:
        settle = self._conditions.settle
        answers = tuple([settle(key, opcode) for key in self.on_opcode])
        if answers not in self._settled:
            cases = [([settle(key, opcode) for key in keys], one) for keys, one in self._cases]
            self._settled[answers] = [
                outcome._replace(condition=condition)
                for condition, outcome in self._conditions.first_match(cases)
            ]
        return self._settled[answers]


class Lists:
    """Lists of classes taken apart into writes and reads, which holds for every model."""

    def __init__(self, declared: Declared) -> None:
        self._reads = {key for key, row in declared.classes.items() if row.kind == "read"}
        used = declared.reached()
        self._sequences = {
            declared.cases[key][0].members: key
            for key, row in reversed(declared.classes.items())
            if row.form == "sequence" and key in used
        }
        self.plain = cache(self._plain)

    def split(self, operands: Sequence[Operand]) -> tuple[list[Operand], list[Operand]]:
        writes = [self._as_declared(o) for o in operands if o.listed not in self._reads]
        return writes, [operand for operand in operands if operand.listed in self._reads]

    def _plain(self, classes: Ids) -> tuple[list[Operand], list[Operand]]:
        return self.split([Operand(key, (key,)) for key in classes])

    def _as_declared(self, write: Operand) -> Operand:
        """findOrInsertRW takes a declared sequence with these members, and so its alias too."""
        if len(write.members) > 1 and write.members in self._sequences:
            return Operand(write.listed, (self._sequences[write.members],))
        return write


class Machine:
    def __init__(
        self,
        declared: Declared,
        model: ModelRow,
        lists: Lists,
        conditions: Conditions,
        output: Output,
    ) -> None:
        self.id = model.id
        self.leaves = Leaves(declared, model.id)
        self.schedules = Schedules(declared, model, self.leaves, output)
        self._variants = Variants(declared, model.id, self.leaves)
        self.varying = self._variants.varying
        self._itinerary_overrides = declared.itinerary_overrides
        self._classes = declared.classes
        self._lists = lists
        self._conditions = conditions
        self._resolved = cache(self._resolve)

    def resolve(self, listing: Listing, inst_rw: OverrideRow | None) -> Plan | list[Outcome]:
        """A plan if the instructions have variants here, and otherwise at most one outcome."""
        itin_rw = self._itinerary_overrides.get((listing.itinerary, self.id))
        if inst_rw:
            return self._resolved(inst_rw.classes, inst_rw.id, itin_rw)
        return self._resolved(listing.classes, None, itin_rw)

    def choices(self, classes: Ids) -> list[Choice]:
        writes, reads = self._lists.plain(classes)
        return self._variants.choices([*writes, *reads])

    def alone(self, key: int, choices: Iterable[Choice]) -> list[Outcome]:
        """The outcomes of a write or read that varies, for any instruction that lists only it."""
        cases = [
            _case(
                choice, Outcome(None, key, self.schedules.add(*self._lists.split(choice.operands)))
            )
            for choice in choices
        ]
        return Plan(cases, self._conditions, self._classes[key]).outcomes(None)

    def _resolve(
        self, classes: Ids, inst_rw: int | None, itin_rw: OverrideRow | None
    ) -> Plan | list[Outcome]:
        writes, reads = self._lists.plain(classes)
        # tblgen infers variants from each list in turn, even from an ItinRW that would not win.
        cases = self._cases(itin_rw.classes, itin_rw.id) if itin_rw else []
        if writes:
            cases += self._cases(classes, inst_rw)
        if cases:
            listed = classes + (itin_rw.classes if itin_rw else ())
            variant = next(key for key in listed if key in self.varying)
            return Plan(cases, self._conditions, self._classes[variant])
        if writes:
            return [self._outcome(writes, reads, inst_rw)]
        if itin_rw:
            # With no write of its own, the list keeps its reads, and the ItinRW's follow them.
            return [self._outcome(*self._lists.plain(classes + itin_rw.classes), itin_rw.id)]
        return [Outcome(override=inst_rw)] if inst_rw else []

    def _cases(self, classes: Ids, override: int | None) -> list[Case]:
        if self.varying.isdisjoint(classes):
            return []
        return [
            _case(choice, self._outcome(*self._lists.split(choice.operands), override))
            for choice in self.choices(classes)
        ]

    def _outcome(
        self, writes: list[Operand], reads: list[Operand], override: int | None
    ) -> Outcome:
        if not writes:
            return Outcome(override=override)
        return Outcome(None, writes[0].listed, self.schedules.add(writes, reads), override)


def _case(choice: Choice, outcome: Outcome) -> Case:
    return Case(tuple(dict.fromkeys(key for _, key in choice.taken if key is not None)), outcome)
