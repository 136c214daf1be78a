"""Compares GCC's and LLVM's latencies for one core.

Instructions are matched by *form*: a mnemonic with particular kinds of operand.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.catalog.entities import load
from mddb.catalog.forms import Form
from mddb.catalog.instructions import reg_operands
from mddb.catalog.matches import Match, with_a_role
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.diff.changes import Change
from mddb.errors import QueryError
from mddb.names import counted
from mddb.questions.check.counterparts import Counterparts, pairing, stated
from mddb.timing.dependence import chain
from mddb.timing.model import Scheduled


class _Numbers(NamedTuple):
    """One compiler's latencies for a form.

    ``latencies`` maps each latency to the line that declares it. ``chains`` has the latencies from
    the form to a dependent copy of itself.
    """

    latencies: dict[int, Place | None]
    chains: set[int]

    @property
    def value(self) -> str | int:
        text = _listed(self.latencies)
        if self.chains and self.chains != set(self.latencies):
            return f"{text} (chain {_listed(self.chains)})"
        return int(text) if text.isdecimal() else text


def compare_compilers(db: Reader, old: CpuGroup, new: CpuGroup) -> tuple[list[Change], list[str]]:
    """The changes between the two compilers, and a note on how many mnemonics were matched.

    A form gives a change if its GCC and LLVM latencies have no value in common. The most commonly
    used forms come first.
    """
    gcc, llvm = (old, new) if old.source.compiler == "gcc" else (new, old)
    paired = pairing(db, gcc, llvm)
    matched, apart = set(), []
    for both in paired.pairs:
        ours, theirs = _cases(db, gcc, both.target), both.cases[::-1]
        form = both.reference[0].form
        if not (ours and form):
            continue
        matched.add(both.mnemonic)
        first, second = (_Numbers(_latencies(x), _chains(x)) for x in (ours, theirs))
        if first.latencies.keys().isdisjoint(second.latencies) and not first.chains & second.chains:
            before, after = (first, second) if old is gcc else (second, first)
            gap, was, now = min(
                (abs(a - b), a, b) for a in before.latencies for b in after.latencies
            )
            change = Change(
                "changed",
                "mnemonic",
                both.mnemonic,
                "latency",
                before.value,
                after.value,
                where=after.latencies[now],
                old_where=before.latencies[was],
                form=form.example,
            )
            rarity = _rarity(db, gcc.source, llvm.source, form, both)
            apart.append((rarity, -gap, form.plainness.lacked_by, len(both.mnemonic), change))
    if not matched:
        names = f"{old.source.name} and {new.source.name}"
        raise QueryError(f"{names} give no one instruction a latency on that CPU")
    untimed = {both.mnemonic for both in paired.pairs}
    left = {
        gcc: len({*paired.only_target, *untimed} - matched),
        llvm: len({*paired.only_reference, *untimed} - matched),
    }
    note = (
        f"matched {counted(len(matched), 'mnemonic')};"
        f" could not match {left[old]} of {old.source.name} and {left[new]} of {new.source.name}"
    )
    return [change for *_, change in sorted(apart, key=lambda each: each[:-1])], [note]


def _cases(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> list[Scheduled]:
    """The distinct outcomes of the instructions that match one form."""
    cases = (case for match in reversed(matches) for case in stated(db, cpu_group, match))
    return list({id(case.outcome.timing or case.outcome.schedule): case for case in cases}.values())


def _latencies(cases: Iterable[Scheduled]) -> dict[int, Place | None]:
    costs = (case.insn.model.cost(case) for case in cases)
    return {cost.latency: cost.where for cost in costs if cost.latency is not None}


def _chains(cases: Iterable[Scheduled]) -> set[int]:
    latencies = set()
    for case in cases:
        # Cache the latency into a dependent copy. Many forms have the same classes and operands.
        insn, parts = case.insn, (case.outcome.timing, case.outcome.schedule)
        key = _chains, insn.model, insn.operands, *map(id, parts)
        if key not in insn.model.db.memory:
            # Other forms reuse the result, so drop the facts about this form's operands.
            bare = insn._replace(match=insn.match._replace(facts=None))
            insn.model.db.memory[key] = chain(case._replace(insn=bare))
        chained = insn.model.db.memory[key]
        latencies |= {chained.latency, *(latency for _, latency in chained.guarded)}
    return {cycles for cycles in latencies if cycles is not None}


def _rarity(
    db: Reader, gcc: Source, llvm: Source, form: Form, both: Counterparts
) -> tuple[int, ...]:
    """A sort key that puts common scalar instructions first, and rare or result-less forms last."""
    operands, ids = form.operands, {match.id for match in both.reference}
    flags = set.intersection(*(set(load(db, Instruction, key).flags or ()) for key in ids))
    defs = [each for key in ids for each in reg_operands(db, key).defs if not each.implicit]
    without_result = not defs or bool(flags & {"MayStore", "Branch", "Call"})
    is_extension = 3 * form.plainness.lacked_by > llvm.cpu_count
    is_intrinsic = {match.id for match in both.target} <= _unspec_insns(db, gcc.id)
    is_vector = any(operand.suffix or operand.kind is None for operand in operands)
    has_role = not ids.isdisjoint(with_a_role(db, llvm.id))
    return (
        without_result,
        [is_extension, is_intrinsic, is_vector].count(True),
        not has_role,
        not has_role and any(operand.kind == "memory" for operand in operands),
        form.plainness.beyond_integers,
        min(len(reg_operands(db, key).defs) for key in ids),
    )


@remembered
def _unspec_insns(db: Reader, source_id: int) -> set[int]:
    return set(db.column("diff/unspec_insns", source=source_id))


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers)))
