"""The CPUs that have every term of a question."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.terms.resolve import Resolved
from mddb.terms.term import Found
from mddb.timing import sched_insns
from mddb.timing.model import SchedInsn


class Together(NamedTuple):
    """For each term, what it matched on ``cpu_group`` or, if that has no CPUs, anywhere."""

    cpu_group: CpuGroup
    found: list[dict[CpuGroup, Found]]

    def insns(self, db: Reader, term: int) -> list[SchedInsn]:
        distinct = {
            (insn.match.id, insn.number, id(insn.outcomes), insn.operands): insn
            for cpu_group, found in self.found[term].items()
            for insn in sched_insns(db, cpu_group, found.matches)
        }
        return list(distinct.values())


def together(scope: Scope, resolved: Sequence[Resolved]) -> list[Together]:
    """If no CPU of a source has all the terms, classes that were named exactly meet on none."""
    found = []
    for source in resolved[0].found:
        each = [term.found.get(source, {}) for term in resolved]
        common = [group for group in each[0] if all(group in groups for groups in each)]
        found += [Together(group, [{group: groups[group]} for groups in each]) for group in common]
        if not common and not scope.cpus and all(map(_names_a_class, each)):
            found.append(Together(CpuGroup(source, None, ()), each))
    return found


def sources_of(met: Iterable[Together]) -> list[Source]:
    return list(dict.fromkeys(each.cpu_group.source for each in met))


def _names_a_class(cpu_groups: dict[CpuGroup, Found]) -> bool:
    return bool(cpu_groups) and all(
        found.step == "name" and found.matches[0].kind != INSTRUCTION
        for found in cpu_groups.values()
    )
