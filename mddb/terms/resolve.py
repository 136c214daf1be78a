"""Resolves a term over the sources and CPUs of a question."""

import json
from collections import defaultdict
from typing import NamedTuple

from mddb.answer import Note
from mddb.catalog.instructions import instruction
from mddb.catalog.matches import Match, role_uses
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.errors import QueryError
from mddb.names import words
from mddb.terms.notes import matched_nothing, one_note_for_both, served_by, term_notes
from mddb.terms.search import Search
from mddb.terms.term import Found, Purpose, Term, parse

# A line is decoded for more sources than this only if they know its mnemonic.
_FEW_SOURCES = 4


class Resolved(NamedTuple):
    """Sources and CPUs on which the term matched nothing are left out."""

    found: dict[Source, dict[CpuGroup, Found]]
    notes: list[Note]


class _Leads(NamedTuple):
    """Where to look for a term. ``exact`` has the matches of its very name, by source id.
    ``loose`` has the sources in which a later step could match; None is all of them."""

    exact: dict[int, list[Match]]
    loose: set[int] | None


def resolve(scope: Scope, text: str, purpose: Purpose) -> Resolved:
    """Raise QueryError, with near names, if the term matches nothing anywhere."""
    resolved = try_resolve(scope.db, scope, text, purpose)
    if not resolved.found:
        from mddb.terms.errors import no_match

        term = parse(text)
        raise QueryError(no_match(scope, term, _leads(scope.db, term).exact, purpose))
    return resolved


@remembered
def try_resolve(db: Reader, scope: Scope, text: str, purpose: Purpose) -> Resolved:
    term = parse(text)
    leads = _leads(db, term)
    if term.form == "assembly" and len(scope.sources) > _FEW_SOURCES:
        leads = leads._replace(loose=_leads(db, parse(term.name.split()[0])).loose or None)
    elif not leads.exact and len(scope.sources) <= _FEW_SOURCES:
        leads = leads._replace(loose=None)  # GCC may spell a mnemonic otherwise: sal for shl
    found = {}
    for source in scope.sources:
        exact = leads.exact.get(source.id)
        searchable = leads.loose is None or source.id in leads.loose
        if not (exact or searchable):
            continue
        search, cpu_groups = Search(db, source, term, purpose), scope.cpu_groups(source)
        matched = search.exact(exact, cpu_groups) if exact else {}
        if searchable and (
            not matched or (purpose.overview and role_uses(db, source.id, term.name))
        ):
            matched = search.loose(cpu_groups) | matched
        if term.alternative is not None:
            matched = _with_alternative(db, matched, term.alternative)
        if matched:
            found[source] = matched
    if not found and term.alternative is not None and " " in text:
        return try_resolve(db, scope, f"asm:{text}", purpose)  # as in "svc #1"
    return Resolved(found, term_notes(scope, term, found))


def resolve_pair(
    scope: Scope, texts: tuple[str, str], purposes: tuple[Purpose, Purpose]
) -> tuple[Resolved, Resolved, list[Note]]:
    """Both terms, and their notes. Two names are looked for only in sources that may have both."""
    first_reach, second_reach = (_reach(scope.db, text) for text in texts)
    if first_reach and second_reach:
        narrow, remarks = _narrowed(scope.db, scope, first_reach & second_reach)
        first = try_resolve(scope.db, narrow, texts[0], purposes[0])
        second = try_resolve(scope.db, narrow, texts[1], purposes[1])
        if first.found and second.found:
            notes = [*first.notes, *second.notes]
            if all(note.kind == "unmatched" for note in notes):
                return first, second, one_note_for_both(scope, first.found, second.found)
            return first, second, [*notes, *remarks]
    first, second = resolve(scope, texts[0], purposes[0]), resolve(scope, texts[1], purposes[1])
    return first, second, [*first.notes, *second.notes]


def _with_alternative(
    db: Reader, matched: dict[CpuGroup, Found], number: int
) -> dict[CpuGroup, Found]:
    def having(found: Found) -> list[Match]:
        return [
            match._replace(alternatives=(number,))
            for match in found.matches
            if number < len(instruction(db, match.id).alternatives)
        ]

    return {
        cpu_group: found._replace(matches=matches)
        for cpu_group, found in matched.items()
        if (matches := having(found))
    }


@remembered
def _reach(db: Reader, text: str) -> frozenset[int] | None:
    """The sources in which an exact name could match; None for any other term."""
    exact, loose = _leads(db, parse(text))
    return frozenset([*exact, *loose]) if exact and loose is not None else None


@remembered
def _narrowed(db: Reader, scope: Scope, source_ids: frozenset[int]) -> tuple[Scope, list[Note]]:
    narrow = scope.within(source_ids)
    missed = {
        source.name: scope.cpu_count(source)
        for source in scope.sources
        if source.id not in source_ids
        if not served_by(scope, source, (g for s in narrow.sources for g in narrow.cpu_groups(s)))
    }
    return narrow, matched_nothing("one of the terms", missed)


@remembered
def _leads(db: Reader, term: Term) -> _Leads:
    exact = defaultdict(list)
    if not term.forced:
        for source_id, *match in db.rows("terms/exact", name=term.name):
            exact[source_id].append(Match(*match))
    if term.lists or term.form == "assembly":
        return _Leads(exact, None)
    # What is a whole name somewhere is not taken apart into words elsewhere.
    keys = json.dumps([] if exact else sorted(set(words(term.name))))
    return _Leads(
        exact, set(db.column("terms/sources_with_keys", term=term.name.lower(), words=keys))
    )
