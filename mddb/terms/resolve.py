"""Resolves a term over the sources and CPUs of a question."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from mddb.catalog.instructions import instruction
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.errors import QueryError
from mddb.names import is_glob, words
from mddb.terms.matches import Found, Match, Purpose
from mddb.terms.notes import matched_nothing, names_only, one_note_for_both, term_notes
from mddb.terms.roles import ROLE_PREFIX, witnesses
from mddb.terms.steps import Search

_ALTERNATIVE = re.compile(r"(.+)#([0-9]{1,4})")


class Resolved(NamedTuple):
    """Sources and cores on which the term matched nothing are left out."""

    found: dict[Source, dict[CpuGroup, Found]]
    notes: list[str]


def resolve(scope: Scope, term: str, purpose: Purpose) -> Resolved:
    """Raise QueryError, with near names, if the term matches nothing anywhere."""
    resolved = try_resolve(scope.db, scope, term, purpose)
    if not resolved.found:
        from mddb.terms.errors import no_match

        exact = _leads(scope.db, term)[0]
        raise QueryError(no_match(scope, term, _split(term), exact, purpose))
    return resolved


@remembered
def try_resolve(db: Reader, scope: Scope, term: str, purpose: Purpose) -> Resolved:
    if numbered := _ALTERNATIVE.fullmatch(term):
        return _one_alternative(db, scope, numbered[1].rstrip(), int(numbered[2]), purpose)
    only, name = _split(term)
    exact, possible = _leads(db, term)
    found = {}
    for source in scope.sources:
        searchable = possible is None or source.id in possible
        if not searchable and source.id not in exact:
            continue
        search, cpu_groups = Search(db, source, name, only, purpose), scope.cpu_groups(source)
        matched = search.exact(exact[source.id], cpu_groups) if source.id in exact else {}
        if searchable and (not matched or (purpose.overview and witnesses(db, source.id, name))):
            matched = search.loose(cpu_groups) | matched
        if matched:
            found[source] = matched
    return Resolved(found, term_notes(scope, term, found))


def _one_alternative(
    db: Reader, scope: Scope, term: str, number: int, purpose: Purpose
) -> Resolved:
    """``NAME#2``, as the tables print it."""
    whole = try_resolve(db, scope, f"insn:{term.removeprefix('insn:')}", purpose)
    found: dict[Source, dict[CpuGroup, Found]] = defaultdict(dict)
    for source, cpu_groups in whole.found.items():
        for cpu_group, (step, matches) in cpu_groups.items():
            having = [m for m in matches if number < len(instruction(db, m.id).alternatives)]
            if having:
                found[source][cpu_group] = Found(
                    step, [m._replace(alternatives=(number,)) for m in having]
                )
    return Resolved(dict(found), whole.notes)


def resolve_pair(
    scope: Scope, terms: tuple[str, str], purposes: tuple[Purpose, Purpose]
) -> tuple[Resolved, Resolved, list[str]]:
    """Both terms, and their notes. Two names are looked for only in sources that may have both."""
    first_reach, second_reach = (_reach(scope.db, term) for term in terms)
    if first_reach and second_reach:
        narrow, remarks = _narrowed(scope.db, scope, first_reach & second_reach)
        first = try_resolve(scope.db, narrow, terms[0], purposes[0])
        second = try_resolve(scope.db, narrow, terms[1], purposes[1])
        if first.found and second.found:
            if all(map(names_only, (first.notes, second.notes))):
                return first, second, one_note_for_both(scope, first.found, second.found)
            return first, second, [*first.notes, *second.notes, *remarks]
    first, second = resolve(scope, terms[0], purposes[0]), resolve(scope, terms[1], purposes[1])
    return first, second, [*first.notes, *second.notes]


@remembered
def _reach(db: Reader, term: str) -> frozenset[int] | None:
    """The sources in which an exact name could match; None for any other term."""
    exact, possible = _leads(db, term)
    if not exact or possible is None:
        return None
    return frozenset([*exact, *possible])


@remembered
def _narrowed(db: Reader, scope: Scope, source_ids: frozenset[int]) -> tuple[Scope, list[str]]:
    others = [source for source in scope.sources if source.id not in source_ids]
    missed = {source.name: scope.cpu_count(source) for source in others}
    return scope.within(source_ids), matched_nothing("one of the terms", missed)


@remembered
def _leads(db: Reader, term: str) -> tuple[dict[int, list[Match]], set[int] | None]:
    """What has exactly this name, by source, and the sources where a looser step could match."""
    name = _split(term)[1]
    exact = {} if term.startswith(ROLE_PREFIX) else _exact(db, name)
    return exact, _sources_worth_searching(db, name, whole=bool(exact))


def _split(term: str) -> tuple[str, str]:
    if term.startswith(ROLE_PREFIX):
        return "", term.removeprefix(ROLE_PREFIX)
    # A name as it is written, such as add<mode>3, stands for all that its iterators make of it.
    term = re.sub(r"<[\w:]+>", "*", term) if term.count("<") and not term[0].isupper() else term
    prefix, colon, rest = term.partition(":")
    return (prefix, rest) if colon and prefix in ("class", "insn") else ("", term)


def _exact(db: Reader, name: str) -> dict[int, list[Match]]:
    exact = defaultdict(list)
    for source_id, *match in db.rows("terms/exact", name=name):
        exact[source_id].append(Match(*match))
    return exact


def _sources_worth_searching(db: Reader, name: str, *, whole: bool) -> set[int] | None:
    """None means all of them. What is a ``whole`` name somewhere is not taken apart elsewhere."""
    if is_glob(name) or "=" in name:
        return None
    keys = json.dumps([] if whole else sorted(set(words(name))))
    return set(db.column("terms/sources_with_keys", term=name.lower(), words=keys))
