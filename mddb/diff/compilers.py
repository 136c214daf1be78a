"""Lays GCC's and LLVM's numbers for one core side by side, by mnemonic."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.diff.changes import Change
from mddb.errors import QueryError
from mddb.names import counted
from mddb.timing import sched_insns
from mddb.timing.dependences import chain
from mddb.timing.model import Scheduled


class _Numbers(NamedTuple):
    """Each latency with a line that gives it, and the ``chain`` figures."""

    latencies: dict[int, str | None]
    chains: set[int]

    def __str__(self) -> str:
        latencies = _listed(self.latencies)
        plain = not self.chains or self.chains == set(self.latencies)
        return latencies if plain else f"{latencies} (chain {_listed(self.chains)})"


def compare_compilers(db: Reader, old: CpuGroup, new: CpuGroup) -> tuple[list[Change], str]:
    """The mnemonics on which the two have nothing in common, widest gap first, and a count."""
    before, after = _by_mnemonic(db, old), _by_mnemonic(db, new)
    matched = sorted(before.keys() & after.keys())
    apart = []
    for mnemonic in matched:
        first, second = before[mnemonic], after[mnemonic]
        gap, was, now = min((abs(a - b), a, b) for a in first.latencies for b in second.latencies)
        if gap and first.chains.isdisjoint(second.chains):
            places = second.latencies[now], first.latencies[was]
            values = _value(first), _value(second)
            apart.append(
                (gap, Change("changed", "mnemonic", mnemonic, "latency", *values, *places))
            )
    for cpu_group, known in (old, before), (new, after):
        if not known:
            raise QueryError(f"{cpu_group.source.name} gives no instruction a latency on that CPU")
    note = (
        f"matched {counted(len(matched), 'mnemonic')}; could not match"
        f" {len(before) - len(matched)} of {old.source.name} and"
        f" {len(after) - len(matched)} of {new.source.name}"
    )
    return [change for _, change in sorted(apart, key=lambda item: -item[0])], note


def _by_mnemonic(db: Reader, cpu_group: CpuGroup) -> dict[str, _Numbers]:
    """Fallbacks are left out: they are not what the description says of the core."""
    found: dict[str, _Numbers] = defaultdict(lambda: _Numbers({}, set()))
    for key, name, number, mnemonics in db.rows("diff/mnemonics", source=cpu_group.source.id):
        for insn in sched_insns(db, cpu_group, [Match(key, name, INSTRUCTION, (number,))]):
            for outcome in insn.outcomes:
                latency, via, where = insn.model.cost(Scheduled(insn, outcome))[:3]
                if latency is None or via == "fallback":
                    continue
                linked = chain(Scheduled(insn, outcome))
                chains = linked.latency, *(cycles for _, cycles in linked.guarded)
                for mnemonic in mnemonics.split():
                    found[mnemonic].latencies.setdefault(latency, where)
                    found[mnemonic].chains.update(c for c in chains if c is not None)
    return found


def _value(numbers: _Numbers) -> str | int:
    text = str(numbers)
    return int(text) if text.isdecimal() else text


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers)))
