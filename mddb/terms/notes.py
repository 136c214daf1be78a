"""The notes and error messages that say what a term matched, or why it matched nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from mddb.answer import Note, Step, warning
from mddb.catalog.entities import load
from mddb.catalog.matches import INSTRUCTION, Match, has_roles, role_uses
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, all_cpu_groups, models_of
from mddb.decode import hidden_templates
from mddb.description.instructions import ROLES, Instruction
from mddb.names import counted, loose, near, some, with_alternative
from mddb.terms.term import Found, Purpose, Term
from mddb.timing.model import SchedInsn

_MOST_SOURCES = 12
_LINE = 100
_GUESSES = ("name without its prefix", "type", "word")


def term_notes(scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
    missed = _unmatched_notes(scope, term, found)
    return [
        *_matched_notes(term, found),
        *missed,
        *_several_instructions(term, found),
        *_hidden_mnemonic(scope, term, found),
        *_role_from_flags_notes(scope, term, found),
    ]


def matched_nothing(what: str, missed: dict[str, int]) -> list[Note]:
    """A note that a term matched nothing on some CPUs. ``missed`` counts those CPUs by source."""
    if not missed:
        return []
    sources = some(missed, _MOST_SOURCES if len(missed) <= _MOST_SOURCES else 4)
    return [_unmatched(what, sum(missed.values()), f" of {sources}")]


def served_by(scope: Scope, source: Source, cpu_groups: Iterable[CpuGroup]) -> bool:
    """Whether ``cpu_groups`` include every CPU that ``--cpu`` selected in ``source``.

    For example, gcc/aarch64 may answer for a CPU that gcc/arm also has. The lack of a match in
    gcc/arm then needs no note.
    """
    if not scope.cpus:
        return False
    names = {loose(cpu) for each in cpu_groups for cpu in each.cpus}
    return all(loose(cpu) in names for each in scope.cpu_groups(source) for cpu in each.cpus)


def one_note_for_both(
    scope: Scope,
    first: dict[Source, dict[CpuGroup, Found]],
    second: dict[Source, dict[CpuGroup, Found]],
) -> list[Note]:
    """A note that counts the requested CPUs on which either term of a pair failed to match."""
    both = sum(
        len(cpu_group.cpus)
        for source, cpu_groups in first.items()
        for cpu_group in cpu_groups
        if cpu_group in second.get(source, ())
    )
    missed = sum(scope.cpu_count(source) for source in first if source in second) - both
    return [_unmatched("one of the names", missed)] if missed and both and scope.cpus else []


def role_steps(insn: SchedInsn) -> list[Step]:
    """The ``--explain`` step for a class that a role matched.

    It names the instructions that have both the role and the class.
    """
    uses, model = insn.match.role_uses, insn.model
    if not uses or insn.match.kind == INSTRUCTION:
        return []
    instructions = [load(model.db, Instruction, use.instruction_id) for use in uses]
    names = (
        with_alternative(use.name, use.alternative if len(each.alternatives) > 1 else None)
        for use, each in zip(uses, instructions, strict=True)
    )
    return [Step(f"the role has {insn.name} from {some(names, 5)}", instructions[0].place, "role")]


def _several_instructions(term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
    """Warnings that a line of assembly is not exactly one instruction."""
    notes = []
    for source, cpu_groups in found.items():
        line = next(iter(cpu_groups.values())).line
        if line and line.expansion:
            macro = f"in {source.name}, {term} is a macro for {some(line.expansion)}"
            notes.append(warning(f"{macro}; only the last is timed"))
        elif line and line.in_sequence:
            whole = line.candidates[0].name
            part = f"{source.name} prints {term} only within a sequence such as {whole}"
            notes.append(warning(f"{part}; the whole sequence is timed"))
    return notes


def _role_from_flags_notes(
    scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]
) -> list[Note]:
    return [
        Note(f"{source.name} has no patterns, so {term} is guessed from flags", "guessed")
        for source, cpu_groups in found.items()
        if any(each.step == "role" for each in cpu_groups.values())
        and not scope.db.column("terms/selection_pattern", source=source.id)
    ]


def _unmatched(what: str, cpus: int, of: str = "") -> Note:
    return Note(f"{what} matched nothing on {counted(cpus, 'CPU')}{of}", "unmatched")


def _matched_notes(term: Term, found: dict[Source, dict[CpuGroup, Found]]) -> list[Note]:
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


def _unmatched_notes(
    scope: Scope, term: Term, found: dict[Source, dict[CpuGroup, Found]]
) -> list[Note]:
    # An exact name is expected to exist on only some CPUs, so give a note only with --cpu.
    exact = all(each.step == "name" for by_group in found.values() for each in by_group.values())
    if exact and not scope.cpus:
        return []
    missed = {
        source.name: count
        for source in (found if exact else scope.sources)
        if (count := scope.cpu_count(source) - sum(len(c.cpus) for c in found.get(source, ())))
        if not served_by(scope, source, chain(*found.values()))
    }
    if term.kind == "assembly" and found and not exact:
        from mddb.terms.assembly import problems

        # Report a source only if no source of its compiler decoded the line. For example, if
        # gcc/aarch64 decoded it, do not report gcc/arm.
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
    """A hint if the term was taken as a role, but is also a mnemonic.

    It is given only if the mnemonic has instructions outside the role, such as vector forms.
    """
    for source, cpu_groups in found.items() if scope.cpus and not term.forced else ():
        if any(each.step == "role" for each in cpu_groups.values()):
            role = term.name.lower()
            if _has_further_forms(scope.db, source.id, role):
                hint = f"{term} is taken as the role; write asm:{role} for the mnemonic's forms"
                return [Note(hint, "hint")]
    return []


@remembered
def _has_further_forms(db: Reader, source_id: int, role: str) -> bool:
    with_role = {use.instruction_id for use in role_uses(db, source_id, role)}
    return not with_role.issuperset(db.column("terms/mnemonic", source=source_id, name=role))


_ELSEWHERE = {
    "reservation": "a reservation; see `query reservations`",
    "write": "a write; see `query reservations`",
    "itinerary": "an itinerary class; see `query itineraries`",
    "read": "a read, which can only be a consumer",
}


def no_match(scope: Scope, term: Term, exact: dict[int, list[Match]], purpose: Purpose) -> str:
    """The error message for a term that matched nothing.

    ``exact`` has the classes and instructions with exactly the term's name, by source id.
    """
    db, only, name = scope.db, term.only, term.name
    for source in scope.sources:
        for match in exact.get(source.id, ()):
            return _why_not(scope, source, match, only, purpose)
    if term.kind == "assembly":
        from mddb.terms.assembly import problems

        if reasons := problems(
            scope, scope.sources if scope.cpus or len(scope.sources) < 3 else (), term
        ):
            return "\n".join(reasons)
        return f"no source can decode {term}; give --cpu or --source to see why"
    where = some(source.name for source in scope.sources)
    on = f" on {some(scope.cpus)}" if scope.cpus else ""
    start = f"{term} matches nothing in {where}{on}"
    if name.lower() in ROLES and all(has_roles(db, source.id) for source in scope.sources):
        return f"{start}: no pattern there is a plain {name}; give a mnemonic instead"
    hint = _hint(db, tuple(source.id for source in scope.sources), term)
    if not hint and len(scope.sources) == 1:
        hint = hidden_templates(db, scope.sources[0])
    return start + hint


@remembered
def _hint(db: Reader, source_ids: tuple[int, ...], term: Term) -> str:
    query = "terms/attribute_terms" if term.kind == "attribute" else "terms/names"
    known = [name for source_id in source_ids for name in db.column(query, source=source_id)]
    if term.kind == "attribute" and term.name.lower() in map(str.lower, known):
        return ": the value is declared, but is not used here"
    return near(term.name, known)


def _why_not(scope: Scope, source: Source, match: Match, only: str | None, purpose: Purpose) -> str:
    """The error message for a name that exists but cannot be used in this question."""
    if only == ("class" if match.kind == INSTRUCTION else "insn"):
        other = "an instruction" if only == "class" else "a class"
        return f"{match.name} is {other}; leave out '{only}:'"
    if match.kind not in purpose.class_kinds:
        return f"{match.name} is {_ELSEWHERE[match.kind]}"
    models = models_of(scope.db, match.id)
    if any(
        cpu_group.model and cpu_group.model.id in models for cpu_group in scope.cpu_groups(source)
    ):
        return f"{match.name} is a {match.kind}, but itineraries decide latency on these CPUs"
    cpu_groups = all_cpu_groups(scope.db, source)
    cpus = [
        cpu
        for cpu_group in cpu_groups
        if cpu_group.model and cpu_group.model.id in models
        for cpu in cpu_group.cpus
    ]
    return f"{match.name} belongs to {some(cpus) or 'no CPU'}, not to {some(scope.cpus)}"
