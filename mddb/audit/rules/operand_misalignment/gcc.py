"""Finds the GCC insns whose types or constraints say the opposite of what their patterns do."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mddb.audit.finding import Finding, Related, see
from mddb.audit.gcc_port import AuditedPort
from mddb.description.operand_kinds import MEMORY
from mddb.description.place import Place
from mddb.description.rtx import Rtx
from mddb.recog.rtl import read_rtl

_MAY_WRITE = ("unspec", "asm_", "call", "pre_", "post_")


class _AlternativeAccess(NamedTuple):
    """An alternative's type, and whether its constraints force or allow a store or a load."""

    name: str
    where: Place
    set_at: Place
    number: int
    type: str
    must_store: bool
    may_store: bool
    must_load: bool
    may_load: bool

    @property
    def contradiction(self) -> str | None:
        """The alternative's access, "loads" or "stores", if its type says the opposite."""
        says_load, says_store = "load" in self.type, "store" in self.type
        if says_load and not says_store and self.must_store and not self.may_load:
            return "stores"
        if says_store and not says_load and self.must_load and not self.may_store:
            return "loads"
        return None


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    outputs = list(_outputs_only_read(port))
    yield from outputs
    explained = {each.where for each in outputs}
    by_definition = defaultdict(list)
    for row in port.rows("audit/alternative_accesses", memory=MEMORY):
        if (each := _AlternativeAccess(*row)).contradiction and each.where not in explained:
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


def _outputs_only_read(port: AuditedPort) -> Iterator[Finding]:
    """Findings for operands that are marked ``=`` but only read. Those in an unspec are exempt."""
    by_line = defaultdict(list)
    for name, where, number, pattern in port.rows("audit/later_outputs"):
        rtx = read_rtl(pattern)
        if rtx and set(_mentions(rtx, number)) == {True}:
            by_line[where].append((name, number))
    for where, operands in by_line.items():
        name, number = operands[0]
        message = (
            f"In {name}, operand {number} has a = in its constraint, but the pattern only reads it."
            " GCC takes it for an output, and need not load its value before the insn."
        )
        related = see(Related(name, where) for name, _ in operands)
        yield Finding(f"= on operand {number} of {name}", message, where, (), related)


def _mentions(rtx: Rtx, number: int, is_source: bool = False) -> Iterator[bool]:
    """A flag for each occurrence of operand ``number``: true if that occurrence is only read.

    An occurrence is only read if it is in the source of a ``set``, and inside no `_MAY_WRITE` code.
    """
    if rtx.code in ("match_operand", "match_dup") and rtx.args[0] == number:
        yield is_source
    for position, child in enumerate(rtx.children()):
        below = _mentions(child, number, is_source or (rtx.code == "set" and position == 1))
        yield from (is_read and not rtx.code.startswith(_MAY_WRITE) for is_read in below)
