"""Resolves a term that is a line of assembly."""

import re
from collections.abc import Iterable

from mddb.catalog.features import all_lack
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, target_of
from mddb.decode import Decoded, decoder
from mddb.description.assembly import AsmLine
from mddb.description.port_code import UNKNOWN_TEXT
from mddb.errors import QueryError, ToolError
from mddb.recog.port import port_of
from mddb.terms.term import Found, Term


def decoded(db: Reader, cpu_group: CpuGroup, term: Term) -> Decoded:
    """A term decoded as assembly, in Thumb mode if the other line of its pair is Thumb-only."""
    target = target_of(db, cpu_group.source.id)
    thumb = tuple(
        choice.use
        for choices in target.llvm_mc.settings.values()
        for choice in choices
        if choice.use == target.lines.thumb and choice.text
        if re.search(choice.text, term.beside, re.IGNORECASE)
    )
    return _decoded(db, cpu_group, AsmLine(1, " ".join(term.name.split()), directives=thumb))


@remembered
def _decoded(db: Reader, cpu_group: CpuGroup, line: AsmLine) -> Decoded:
    """A decoded line. If the source's decoder cannot run, the result's ``problem`` says why."""
    try:
        return decoder(db, cpu_group).decode([line])[0]
    except (QueryError, ToolError) as error:
        return Decoded(line, problem=str(error))


def as_one_insn(db: Reader, cpu_group: CpuGroup, first: Decoded, second: Decoded) -> str | None:
    """The name of a GCC insn that prints both lines, if these CPUs have one."""
    if cpu_group.source.compiler != "gcc":
        return None
    # Given two lines with the same line number, the decoder prefers an insn that prints both.
    lines = first.line, second.line._replace(number=first.line.number)
    whole, rest = decoder(db, cpu_group).decode(lines)
    port = port_of(db, cpu_group.source.id)
    for each in whole.candidates if rest.continues and rest.candidates else ():
        templates = (x for n in each.alternatives or () for x in port.templates_of(each.name, n))
        # Skip an insn if C code prints part of its operands and mddb could not work that part out.
        # Such a template would match any operand.
        is_known = not any(UNKNOWN_TEXT in x.operands for x in templates)
        if is_known and not all_lack(db, cpu_group, each.id):
            return each.name
    return None


def found_by_assembly(db: Reader, cpu_group: CpuGroup, term: Term) -> Found | None:
    line = decoded(db, cpu_group, term)
    return Found("assembly", matches_of(line), line) if line.candidates else None


def matches_of(line: Decoded) -> list[Match]:
    return [match._replace(asm=line.line.text) for match in line.candidates]


def problems(scope: Scope, sources: Iterable[Source], term: Term) -> list[str]:
    """Why each of these sources could not decode the line."""
    lines = {s: decoded(scope.db, scope.cpu_groups(s)[0], term) for s in sources}
    return [
        f"{s.name} cannot decode {term}: {line.problem}"
        for s, line in lines.items()
        if line.problem
    ]
