"""Says what a term matched, and where it matched nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from mddb.answer import Note, Step
from mddb.catalog.instructions import instruction
from mddb.catalog.matches import INSTRUCTION, role_uses
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.names import counted, loose, some, with_alternative
from mddb.terms.term import Found, Term
from mddb.timing.model import SchedInsn

_MOST_SOURCES = 12
_LINE = 100
_GUESSES = ("name without its prefix", "type", "word")


def term_notes(scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
    missed = _where_nothing_did(scope, term, found)
    return [
        *_what_matched(term, found),
        *missed,
        *_hidden_role(scope, term, found),
        *_hidden_mnemonic(scope, term, found),
        *_from_flags(scope, term, found),
    ]


def matched_nothing(what: str, missed: dict[str, int]) -> list[Note]:
    """``missed`` counts CPUs by source. A source is named unless the term is foreign to many."""
    if not missed:
        return []
    sources = some(missed, _MOST_SOURCES if len(missed) <= _MOST_SOURCES else 4)
    return [_unmatched(what, sum(missed.values()), f" of {sources}")]


def served_by(scope: Scope, source: Source, cpu_groups: Iterable[CpuGroup]) -> bool:
    """Whether these have every CPU that was named in a source, as gcc/aarch64 may for gcc/arm."""
    if not scope.cpus:
        return False
    names = {loose(cpu) for each in cpu_groups for cpu in each.cpus}
    return all(loose(cpu) in names for each in scope.cpu_groups(source) for cpu in each.cpus)


def one_note_for_both(
    scope: Scope,
    first: dict[Source, dict[CpuGroup, Found]],
    second: dict[Source, dict[CpuGroup, Found]],
) -> list[Note]:
    both = sum(
        len(cpu_group.cpus)
        for source, cpu_groups in first.items()
        for cpu_group in cpu_groups
        if cpu_group in second.get(source, ())
    )
    missed = sum(scope.cpu_count(source) for source in first if source in second) - both
    return [_unmatched("one of the names", missed)] if missed and both and scope.cpus else []


def role_steps(insn: SchedInsn) -> list[Step]:
    """How a role came to stand for a class."""
    uses, model = insn.match.role_uses, insn.model
    if not uses or insn.match.kind == INSTRUCTION:
        return []
    players = [instruction(model.db, use.instruction_id) for use in uses]
    names = (
        with_alternative(use.name, use.alternative if len(player.alternatives) > 1 else None)
        for use, player in zip(uses, players, strict=True)
    )
    return [Step(f"the role has {insn.name} from {some(names, 5)}", players[0].where, "role")]


def _from_flags(scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
    return [
        Note(f"{source.name} has no patterns, so {term} is told from flags", "guessed")
        for source, cpu_groups in found.items()
        if any(each.step == "role" for each in cpu_groups.values())
        and not scope.db.column("terms/selection_pattern", source=source.id)
    ]


def _unmatched(what: str, cpus: int, of: str = "") -> Note:
    return Note(f"{what} matched nothing on {counted(cpus, 'CPU')}{of}", "unmatched")


def _what_matched(term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for cpu_groups in found.values():
        for step, matches, _ in cpu_groups.values():
            if step != "name":
                names[step].update(dict.fromkeys(match.name for match in matches))
    return [
        Note(
            _fitted(f"{term} matched by {step}: ", found),
            "guessed" if step in _GUESSES else "matched",
        )
        for step, found in names.items()
    ]


def _fitted(start: str, names: Collection[str]) -> str:
    lines = [start + some(names, most) for most in (4, 3, 2)]
    return next((line for line in lines if len(line) <= _LINE), lines[-1])


def _where_nothing_did(
    scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]
) -> list[Note]:
    # That other CPUs lack an exact name is no news, unless they were asked about.
    exact = all(each.step == "name" for own in found.values() for each in own.values())
    if exact and not scope.cpus:
        return []
    missed = {
        source.name: count
        for source in (found if exact else scope.sources)
        if (count := scope.cpu_count(source) - sum(len(c.cpus) for c in found.get(source, ())))
        if not served_by(scope, source, chain(*found.values()))
    }
    if term.form == "assembly" and found and not exact:
        from mddb.terms.assembly import problems

        # That gcc/arm cannot read what gcc/aarch64 can is no news.
        answered = {source.compiler for source in found}
        others = [source for source in scope.sources if source.compiler not in answered]
        return (
            [Note(text, "unmatched") for text in problems(scope, others, term)]
            if scope.cpus
            else []
        )
    return matched_nothing(str(term), missed)


def _hidden_mnemonic(
    scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]
) -> list[Note]:
    """Say so where a role is also a mnemonic that has further forms, as for vectors."""
    for source, cpu_groups in found.items() if scope.cpus and not term.forced else ():
        if any(each.step == "role" for each in cpu_groups.values()):
            role = term.name.lower()
            if _has_further_forms(scope.db, source.id, role):
                hint = f"{term} is taken as the role; write asm:{role} for the mnemonic's forms"
                return [Note(hint, "hint")]
    return []


@remembered
def _has_further_forms(db: Reader, source_id: int, role: str) -> bool:
    players = {use.instruction_id for use in role_uses(db, source_id, role)}
    return not players.issuperset(db.column("terms/mnemonic", source=source_id, name=role))


def _hidden_role(
    scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]
) -> list[Note]:
    """A hint where one CPU has a class with a role's name, which keeps the other CPUs out."""
    hiding = [
        source.name
        for source, cpu_groups in found.items()
        if all(each.step == "name" for each in cpu_groups.values())
        and sum(len(cpu_group.cpus) for cpu_group in cpu_groups) < scope.cpu_count(source)
        and role_uses(scope.db, source.id, term.name)
    ]
    hint = f"{term} is an exact name in {some(hiding)}; write role:{term.name} for the role"
    return [Note(hint, "hint")] if hiding else []
