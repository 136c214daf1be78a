"""Lays GCC's and LLVM's numbers for one core side by side, by mnemonic and kinds of operand."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from mddb.catalog.features import lacking
from mddb.catalog.forms import assembly_form, plainness
from mddb.catalog.instructions import instruction, reg_operands
from mddb.catalog.matches import Match, role_uses
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup
from mddb.diff.changes import Change
from mddb.diff.forms import Form, gcc_forms, llvm_forms, mnemonic_forms
from mddb.errors import QueryError
from mddb.names import counted
from mddb.records.instructions import Role
from mddb.timing import sched_insns
from mddb.timing.dependences import chain

# LLVM's models give 100 cycles to what is microcoded or was not measured, and some give 1000.
_PLACEHOLDERS = (100, 999, 1000)


class _Numbers(NamedTuple):
    """Each latency with a line that gives it, the ``chain`` figures, and whose they are."""

    latencies: dict[int, str | None]
    chains: set[int]
    matches: list[Match]

    @property
    def value(self) -> str | int:
        text = _listed(self.latencies)
        if self.chains and self.chains != set(self.latencies):
            return f"{text} (chain {_listed(self.chains)})"
        return int(text) if text.isdecimal() else text


def compare_compilers(db: Reader, old: CpuGroup, new: CpuGroup) -> tuple[list[Change], list[str]]:
    """The forms on which the two have no figure in common, the commonest first, and notes."""
    gcc, llvm = (old, new) if old.source.compiler == "gcc" else (new, old)
    by_operands = min(old.source.format, new.source.format) >= 2
    ours = _timed(db, gcc, (gcc_forms if by_operands else mnemonic_forms)(db, gcc.source))
    printed = list(
        llvm_forms(db, llvm.source, ours) if by_operands else mnemonic_forms(db, llvm.source)
    )
    theirs = _timed(db, llvm, printed)
    # LLVM lists the whole instruction set, so a mnemonic with one form there has no other.
    form_counts = Counter(form.mnemonic for form in {form for form, _ in printed})
    matched, apart = set(), []
    for form, second in (each for forms in theirs.values() for each in forms.items()):
        fitting = [
            numbers
            for own, numbers in ours.get(form.mnemonic, {}).items()
            if own.fits(form) or form_counts[form.mnemonic] == 1
        ]
        if not fitting:
            continue
        matched.add(form.mnemonic)
        first = _joined(fitting)
        before, after = (first, second) if old is gcc else (second, first)
        gap, was, now = min((abs(a - b), a, b) for a in before.latencies for b in after.latencies)
        if gap and first.chains.isdisjoint(second.chains):
            change = Change(
                "changed",
                "mnemonic",
                form.mnemonic,
                "latency",
                before.value,
                after.value,
                where=after.latencies[now],
                old_where=before.latencies[was],
                form=_example(db, form, second.matches[0]) if by_operands else None,
            )
            apart.append((_rarity(db, llvm, form, second.matches), -gap, form.mnemonic, change))
    counts = [len(ours if side is gcc else theirs) - len(matched) for side in (old, new)]
    notes = [
        f"matched {counted(len(matched), 'mnemonic')}; could not match {counts[0]} of"
        f" {old.source.name} and {counts[1]} of {new.source.name}"
    ]
    if not by_operands:
        notes.insert(
            0, "paired by mnemonic alone; ingest again to tell scalar forms from vector ones"
        )
    return [change for *_, change in sorted(apart, key=lambda each: each[:-1])], notes


def _timed(
    db: Reader, cpu_group: CpuGroup, forms: Iterable[tuple[Form, Match]]
) -> dict[str, dict[Form, _Numbers]]:
    """By mnemonic, the forms that the CPU has and that its model gives a latency."""
    lacked = frozenset.intersection(*(lacking(db, cpu_group.source, cpu) for cpu in cpu_group.cpus))
    found: dict[str, dict[Form, _Numbers]] = defaultdict(dict)
    for form, match in forms:
        if match.id not in lacked and (own := _numbers(db, cpu_group, match)).latencies:
            earlier = found[form.mnemonic].get(form)
            found[form.mnemonic][form] = _joined([earlier, own]) if earlier else own
    if not found:
        raise QueryError(f"{cpu_group.source.name} gives no instruction a latency on that CPU")
    return dict(found)


@remembered
def _numbers(db: Reader, cpu_group: CpuGroup, match: Match) -> _Numbers:
    """Fallbacks and placeholders are left out: they are not what the model says of the core."""
    found = _Numbers({}, set(), [match])
    for scheduled in (
        case for insn in sched_insns(db, cpu_group, [match]) for case in insn.cases()
    ):
        cost = scheduled.insn.model.cost(scheduled)
        is_placeholder = cost.via == "write" and cost.latency in _PLACEHOLDERS
        if cost.latency is not None and cost.via != "fallback" and not is_placeholder:
            found.latencies.setdefault(cost.latency, cost.where)
            chained = chain(scheduled)
            cycles = chained.latency, *(latency for _, latency in chained.guarded)
            found.chains.update(each for each in cycles if each is not None)
    return found


def _joined(parts: Sequence[_Numbers]) -> _Numbers:
    return _Numbers(
        {latency: where for part in reversed(parts) for latency, where in part.latencies.items()},
        {cycles for part in parts for cycles in part.chains},
        [match for part in parts for match in part.matches],
    )


def _example(db: Reader, form: Form, match: Match) -> str:
    """In the usual syntax, even if GCC's mnemonic is that of the other."""
    aliased = plainness(db, match.id, form.mnemonic).aliased
    return assembly_form(db, match.id, form.mnemonic if aliased else None)


def _rarity(db: Reader, llvm: CpuGroup, form: Form, matches: Sequence[Match]) -> tuple[bool, ...]:
    """Roles come first, then integers, then other scalars. Stores and jumps come last."""
    ids = {match.id for match in matches}
    defs = [each for key in ids for each in reg_operands(db, key).defs]
    stores = form.has_memory and not any(instruction(db, key).may_load for key in ids)
    return (
        stores or not defs or ids.isdisjoint(_players(db, llvm.source.id)),
        stores or all(each.implicit for each in defs),
        any(operand.suffix for operand in form.operands),
        not all(operand.is_integer for operand in form.operands),
    )


@remembered
def _players(db: Reader, source_id: int) -> set[int]:
    return {use.instruction_id for role in get_args(Role) for use in role_uses(db, source_id, role)}


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers)))
