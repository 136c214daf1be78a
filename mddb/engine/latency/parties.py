"""Turns what a term matched into the things whose outcomes can be read first-match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.catalog.instructions import (
    Alternative,
    Instruction,
    RegOperand,
    RegOperands,
    instruction,
    slots,
)
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency.c_facts import given_insn_condition
from mddb.terms.matches import INSTRUCTION, Match, Witness, instruction_matches
from mddb.terms.roles import role_operands
from mddb.timing.outcomes import Outcome, class_entries, class_outcomes, outcomes

# A write or read that was named is resolved as an instruction's first and only one.
_SOLE = (RegOperand(None, None, 0),)
NO_SLOTS = RegOperands((), ())


class Party(NamedTuple):
    """A class, or one alternative of an instruction, on one model.

    An LLVM class has no operands of its own, so it may borrow those of an ``instruction``.
    ``alternative`` is None for LLVM.
    """

    match: Match
    outcomes: tuple[Outcome, ...]
    slots: RegOperands = NO_SLOTS
    instruction: Instruction | None = None
    alternative: Alternative | None = None

    @property
    def name(self) -> str:
        return self.match.name

    @property
    def number(self) -> int | None:
        return self.alternative.number if self.alternative else None


def parties(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> list[Party]:
    return [party for match in matches for party in _parties(db, cpu_group, match)]


def consumers(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> list[Party]:
    """A write stands for its instructions, unless the term matched reads as well."""
    reads = [match for match in matches if match.kind == "read"]
    writes = [match for match in matches if match.kind == "write" and not match.witnesses]
    if reads or not writes:
        return parties(db, cpu_group, reads or matches)
    model_id = cpu_group.model.id if cpu_group.model else None
    using = {user.id: user for write in writes for user in users(db, write.id, model_id)}
    return parties(db, cpu_group, sorted(using.values()) or writes)


@remembered
def users(db: Reader, class_id: int, model_id: int | None) -> list[Match]:
    """The instructions that can get a class on a model."""
    return instruction_matches(db.rows("terms/users_of_class", id=class_id, model=model_id))


def _parties(db: Reader, cpu_group: CpuGroup, match: Match) -> Iterable[Party]:
    model_id = cpu_group.model.id if cpu_group.model else None
    if cpu_group.source.compiler == "gcc":
        if match.kind == INSTRUCTION:
            return _alternatives(db, match, model_id)
        return [Party(match, class_outcomes(db, match.id, None))]
    if match.witnesses:
        return _distinct(_witness_party(db, match, w, model_id) for w in match.witnesses)
    if match.kind == INSTRUCTION:
        return [_llvm_party(db, match, match.id, model_id)]
    if match.kind == "itinerary" and (using := users(db, match.id, model_id)) and cpu_group.model:
        return _distinct(_llvm_party(db, match, user.id, model_id) for user in using)
    own = RegOperands(_SOLE * (match.kind == "write"), _SOLE * (match.kind != "itinerary"))
    return [Party(match, found, own) for found in class_entries(db, match.id, model_id)]


def _alternatives(db: Reader, match: Match, model_id: int | None) -> Iterator[Party]:
    insn = instruction(db, match.id)
    narrowed = {witness.alternative: witness.signature_id for witness in match.witnesses}
    for alternative in insn.alternatives:
        if match.alternatives is None or alternative.number in match.alternatives:
            signature_id = narrowed.get(alternative.number, alternative.signature_id)
            found = given_insn_condition(db, outcomes(db, signature_id, model_id), insn.condition)
            yield Party(match, found, NO_SLOTS, insn, alternative)


def _llvm_party(db: Reader, match: Match, instruction_id: int, model_id: int | None) -> Party:
    insn = instruction(db, instruction_id)
    found = outcomes(db, insn.alternatives[0].signature_id, model_id)
    return Party(match, found, slots(db, instruction_id), insn)


def _witness_party(db: Reader, match: Match, witness: Witness, model_id: int | None) -> Party:
    found = outcomes(db, witness.signature_id, model_id)
    return Party(match, found, _role_slots(db, witness), instruction(db, witness.instruction_id))


@remembered
def _role_slots(db: Reader, witness: Witness) -> RegOperands:
    """Only the operands that take part in the role: an add's result, and not the flags."""
    taking_part = role_operands(db, witness.role_use_id)
    every = slots(db, witness.instruction_id)
    defs, uses = ([slot for slot in side if slot.operand in taking_part] for side in every)
    return RegOperands(tuple(defs), tuple(uses) or every.uses)


def _distinct(found: Iterable[Party]) -> Iterable[Party]:
    """One of each set of parties that must give the same numbers."""
    shapes: dict[object, Party] = {}
    for party in found:
        places = tuple(tuple(slot[1:3] for slot in side) for side in party.slots)
        loads = party.instruction and party.instruction.may_load
        shapes.setdefault((id(party.outcomes), places, loads), party)
    return shapes.values()
