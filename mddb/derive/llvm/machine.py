"""Which writes and reads an instruction gets on one machine model, and what they come to."""

from collections.abc import Sequence
from typing import NamedTuple

from mddb.derive.llvm.conditions import Conditions, Test
from mddb.derive.llvm.declared import Declared, Ids, Listing, ModelRow, OverrideRow
from mddb.derive.llvm.leaves import Leaves
from mddb.derive.llvm.output import Outcome, Output
from mddb.derive.llvm.schedules import Schedules
from mddb.derive.llvm.variants import Choice, Operand, Variants


class Listed(NamedTuple):
    """A list of writes and reads, and the InstRW or ItinRW that gave it, if one did."""

    classes: Ids
    override: int | None = None


class Plan(NamedTuple):
    """The lists that decide, and those of their conditions that the opcode bears on.

    There is more than one list only if all of them vary.
    """

    lists: tuple[Listed, ...]
    varies: bool
    on_opcode: Ids


class Lists:
    """Lists of classes taken apart into writes and reads, which holds for every model."""

    def __init__(self, declared: Declared) -> None:
        self._reads = {key for key, row in declared.classes.items() if row.kind == "read"}
        self._plain: dict[Ids, tuple[list[Operand], list[Operand]]] = {}
        used = declared.reached()
        self._sequences = {
            declared.cases[key][0].members: key
            for key, row in reversed(declared.classes.items())
            if row.form == "sequence" and key in used
        }

    def plain(self, classes: Ids) -> tuple[list[Operand], list[Operand]]:
        if classes not in self._plain:
            self._plain[classes] = self.split([Operand(key, (key,)) for key in classes])
        return self._plain[classes]

    def split(self, operands: Sequence[Operand]) -> tuple[list[Operand], list[Operand]]:
        writes = [self._as_declared(o) for o in operands if o.listed not in self._reads]
        return writes, [operand for operand in operands if operand.listed in self._reads]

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
        self.variants = Variants(declared, model.id, self.leaves, conditions)
        self.schedules = Schedules(declared, model, self.leaves, output)
        self._declared = declared
        self._lists = lists
        self._conditions = conditions
        self._plans: dict[tuple[Ids, int | None, int | None], Plan] = {}
        self._outcomes: dict[tuple[Plan, tuple[Test, ...]], list[Outcome]] = {}

    def plan(self, listing: Listing, inst_rw: OverrideRow | None) -> Plan:
        classes, override = (inst_rw.classes, inst_rw.id) if inst_rw else (listing.classes, None)
        itin_rw = self._declared.itinerary_overrides.get((listing.itinerary, self.id))
        key = classes, override, itin_rw.id if itin_rw else None
        if key not in self._plans:
            self._plans[key] = self._plan(Listed(classes, override), itin_rw)
        return self._plans[key]

    def outcomes(self, plan: Plan, opcode: str | None) -> list[Outcome]:
        settled = tuple([self._conditions.settle(key, opcode) for key in plan.on_opcode])
        outcomes = self._outcomes.get((plan, settled))
        if outcomes is None:
            outcomes = self._outcomes[plan, settled] = self._find_outcomes(plan, opcode)
        return outcomes

    def choices_alone(self, key: int) -> list[Choice]:
        """The ways to resolve a write or read that is listed alone, for any opcode."""
        if self.variants.asked(key):
            return self.variants.choices((key,), None)
        return [Choice((), (Operand(key, (key,)),))]

    def outcomes_alone(self, key: int, choices: Sequence[Choice]) -> list[Outcome]:
        cases = []
        for tests, operands in choices:
            outcome = Outcome()
            if operands is not None:
                outcome = Outcome(None, key, self.schedules.add(*self._lists.split(operands)))
            cases.append((tests, outcome))
        return self._in_order(cases)

    def _plan(self, own: Listed, itin_rw: OverrideRow | None) -> Plan:
        candidates = [own] if self._lists.plain(own.classes)[0] else []
        if itin_rw is not None:
            candidates.insert(0, Listed(itin_rw.classes, itin_rw.id))
        # tblgen infers variants from each list in turn, even from one that would not win.
        asked = {listed: self._asked(listed.classes) for listed in candidates}
        if varying := tuple([listed for listed in candidates if asked[listed]]):
            keys = self._conditions.on_opcode.intersection(set().union(*asked.values()))
            return Plan(varying, True, tuple(sorted(keys)))
        if itin_rw is not None and len(candidates) == 1:
            # With no write of its own, the list keeps its reads, and the ItinRW's follow them.
            candidates = [Listed(own.classes + itin_rw.classes, itin_rw.id)]
        return Plan(tuple(candidates[-1:]), False, ())

    def _asked(self, classes: Ids) -> frozenset[int | None]:
        return frozenset().union(*map(self.variants.asked, classes))

    def _find_outcomes(self, plan: Plan, opcode: str | None) -> list[Outcome]:
        if not plan.varies:
            return [self._outcome(one, *self._lists.plain(one.classes)) for one in plan.lists]
        cases = []
        default = Outcome()
        for listed in plan.lists:
            for choice in self.variants.choices(listed.classes, opcode):
                if choice.tests:
                    cases.append((choice.tests, self._chosen(listed, choice)))
                elif choice.operands is not None:
                    default = self._chosen(listed, choice)
        return self._in_order([*cases, ((), default)])

    def _in_order(self, cases: Sequence[tuple[Sequence[Test], Outcome]]) -> list[Outcome]:
        if len(cases) == 1:
            return [cases[0][1]]
        tidied = self._conditions.first_match(cases)
        return [outcome._replace(condition=condition) for condition, outcome in tidied]

    def _chosen(self, listed: Listed, choice: Choice) -> Outcome:
        if choice.operands is None:
            return Outcome()
        return self._outcome(listed, *self._lists.split(choice.operands))

    def _outcome(self, listed: Listed, writes: list[Operand], reads: list[Operand]) -> Outcome:
        if not writes:
            return Outcome(override=listed.override)
        return Outcome(None, writes[0].listed, self.schedules.add(writes, reads), listed.override)
