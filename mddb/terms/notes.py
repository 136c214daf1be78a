"""Says what a term matched, and where it matched nothing."""

from collections import defaultdict
from collections.abc import Collection

from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.names import counted, some
from mddb.terms.matches import Found
from mddb.terms.roles import ROLE_PREFIX, witnesses
from mddb.terms.steps import EXACT

_MOST_SOURCES = 12
_NOTHING = "matched nothing on"
_LINE = 100


def term_notes(scope: Scope, term: str, found: dict[Source, dict[CpuGroup, Found]]) -> list[str]:
    missed = _where_nothing_did(scope, term, found)
    return [*_what_matched(term, found), *missed, *_hidden_role(scope, term, found)]


def matched_nothing(what: str, missed: dict[str, int]) -> list[str]:
    """``missed`` counts CPUs by source. A source is named unless the term is foreign to many."""
    if not missed:
        return []
    sources = some(missed, _MOST_SOURCES if len(missed) <= _MOST_SOURCES else 4)
    return [f"{what} {_NOTHING} {counted(sum(missed.values()), 'CPU')} of {sources}"]


def names_only(notes: list[str]) -> bool:
    """Whether a term's notes do no more than count the CPUs that lack it."""
    return all(_NOTHING in note for note in notes)


def one_note_for_both(
    scope: Scope,
    first: dict[Source, dict[CpuGroup, Found]],
    second: dict[Source, dict[CpuGroup, Found]],
) -> list[str]:
    both = sum(
        len(cpu_group.cpus)
        for source, cpu_groups in first.items()
        for cpu_group in cpu_groups
        if cpu_group in second.get(source, ())
    )
    missed = sum(scope.cpu_count(source) for source in first if source in second) - both
    return [f"one of the names {_NOTHING} {counted(missed, 'CPU')}"] if missed and both else []


def _what_matched(term: str, found: dict[Source, dict[CpuGroup, Found]]) -> list[str]:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for cpu_groups in found.values():
        for step, matches in cpu_groups.values():
            if step != EXACT:
                names[step].update(dict.fromkeys(match.name for match in matches))
    return [_fitted(f"'{term}' matched by {step}: ", found) for step, found in names.items()]


def _fitted(start: str, names: Collection[str]) -> str:
    lines = [start + some(names, most) for most in (4, 3, 2)]
    return next((line for line in lines if len(line) <= _LINE), lines[-1])


def _where_nothing_did(
    scope: Scope, term: str, found: dict[Source, dict[CpuGroup, Found]]
) -> list[str]:
    # That other targets lack an exact name is no news.
    exact = all(each.step == EXACT for cpu_groups in found.values() for each in cpu_groups.values())
    missed = {
        source.name: count
        for source in (found if exact else scope.sources)
        if (count := scope.cpu_count(source) - sum(len(c.cpus) for c in found.get(source, ())))
    }
    return matched_nothing(f"'{term}'", missed)


def _hidden_role(scope: Scope, term: str, found: dict[Source, dict[CpuGroup, Found]]) -> list[str]:
    """Say so where one CPU's class is called as a role is, and keeps the other CPUs out."""
    hiding = [
        source.name
        for source, cpu_groups in found.items()
        if all(each.step == EXACT for each in cpu_groups.values())
        and sum(len(cpu_group.cpus) for cpu_group in cpu_groups) < scope.cpu_count(source)
        and witnesses(scope.db, source.id, term)
    ]
    hint = f"'{term}' is an exact name in {some(hiding)}; write {ROLE_PREFIX}{term} for the role"
    return [hint] if hiding else []
