"""Finds the alternatives of a GCC insn that are typed as loads but store, or the reverse."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mddb.audit.finding import Finding, Related
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.records.operand_kinds import MEMORY


class _Alternative(NamedTuple):
    name: str
    where: str
    set_at: str
    number: int
    type: str
    must_store: bool
    may_store: bool
    must_load: bool
    may_load: bool

    @property
    def contradiction(self) -> str | None:
        """What it does instead of what its type says."""
        says_load, says_store = "load" in self.type, "store" in self.type
        if says_load and not says_store and self.must_store and not self.may_load:
            return "stores"
        if says_store and not says_load and self.must_load and not self.may_store:
            return "loads"
        return None


def check(db: Reader, source: Source) -> Iterator[Finding]:
    by_definition = defaultdict(list)
    for row in db.rows("audit/alternative_accesses", source=source.id, memory=MEMORY):
        if (each := _Alternative(*row)).contradiction:
            by_definition[each.where].append(each)
    findings: dict[str, Finding] = {}
    for wrong in by_definition.values():
        first = wrong[0]
        faults = "; ".join(
            f"alternative {each.number} {each.contradiction} but has the type {each.type}"
            for each in wrong
            if each.name == first.name
        )
        message = f"In {first.name}, {faults}. GCC schedules it as the opposite access."
        related = list(dict.fromkeys(Related(each.name, each.where) for each in wrong))
        if earlier := findings.get(first.name):
            findings[first.name] = earlier._replace(related=[*earlier.related, *related])
        else:
            findings[first.name] = Finding(first.name, message, first.set_at, related=related)
    yield from findings.values()
