"""Resolves a term over the sources and CPUs of a question.

Each source is searched independently. A last step guesses, by matching the names that contain the
term's words. That step normally runs only if no source has any other match.
"""

import json
import re
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from mddb.answer import Note
from mddb.catalog.entities import load
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source
from mddb.decode import mnemonic_matches
from mddb.description.instructions import ROLES, Instruction
from mddb.errors import QueryError
from mddb.names import words
from mddb.terms.notes import matched_nothing, no_match, one_note_for_both, served_by, term_notes
from mddb.terms.search import TermSearch
from mddb.terms.term import Found, Purpose, Term, parse

# With more sources than this, assembly is decoded only for those that have its mnemonic.
_FEW_SOURCES = 4
_MNEMONIC = re.compile(r"[a-z][a-z0-9.]*")
# GCC's standard pattern names end in a mode and the number of operands, as mulsi3 does.
_STANDARD_NAME = re.compile(r"\w{3,}(?:[qhsdt]i|[hsdxt]f)[2-5]")


class Resolved(NamedTuple):
    """What a term matched. Sources and CPUs on which it matched nothing are left out."""

    found: dict[Source, dict[CpuGroup, Found]]
    notes: list[Note]

    @property
    def guesses(self) -> set[tuple[str, int]]:
        """The `Match.identity` of each match found only because its name has the term's words."""
        found = (each for own in self.found.values() for each in own.values() if each.guessed)
        return {match.identity for each in found for match in each.matches}


def resolve(scope: Scope, text: str, purpose: Purpose, beside: str = "") -> Resolved:
    """The matches of a term. If there are none, raises QueryError with suggested names."""
    term = parse(text)._replace(beside=beside)
    resolved = _resolved(scope.db, scope, term, purpose)
    if not resolved.found:
        raise QueryError(no_match(scope, term, _named(scope.db, term), purpose))
    return resolved


def try_resolve(db: Reader, scope: Scope, text: str, purpose: Purpose) -> Resolved:
    """The matches of a term, which may be empty."""
    return _resolved(db, scope, parse(text), purpose)


@remembered
def _resolved(db: Reader, scope: Scope, term: Term, purpose: Purpose) -> Resolved:
    named = _named(db, term)
    searches = {
        source: TermSearch(scope, source, term, purpose)
        for source in _sources_to_search(db, scope, term)
    }
    found = {source: each.matches(named.get(source.id, ())) for source, each in searches.items()}
    if not any(found.values()) or (purpose.marks_guesses and term.name.lower() in ROLES):
        found = {
            source: searches[source].with_guesses(by_group) for source, by_group in found.items()
        }
    if term.alternative is not None:
        found = {
            s: _with_alternative(db, by_group, term.alternative) for s, by_group in found.items()
        }
    found = {source: by_group for source, by_group in found.items() if by_group}
    if not found and term.alternative is not None and " " in term.text:
        return try_resolve(db, scope, f"asm:{term.text}", purpose)  # as in "svc #1"
    return Resolved(found, term_notes(scope, term, found))


def resolve_pair(
    scope: Scope, texts: tuple[str, str], purposes: tuple[Purpose, Purpose]
) -> tuple[Resolved, Resolved, list[Note]]:
    """The matches of two terms, and the notes on them.

    If both terms are names, the sources that may contain both are searched first.
    """
    db, terms = scope.db, [parse(text) for text in texts]
    if all(term.kind == "name" for term in terms):
        ours, theirs = (_sources_to_search(db, scope, term) for term in terms)
        narrow = scope.within(source.id for source in ours if source in theirs)
        first = try_resolve(db, narrow, texts[0], purposes[0])
        second = try_resolve(db, narrow, texts[1], purposes[1])
        if first.found and second.found:
            notes = [*first.notes, *second.notes]
            if all(note.kind == "unmatched" for note in notes):
                return first, second, one_note_for_both(scope, first.found, second.found)
            return first, second, [*notes, *_left_out(scope, narrow)]
    lines = all(term.kind == "assembly" for term in terms)
    besides = [" ".join(term.name.split()) if lines else "" for term in reversed(terms)]
    first, second = map(partial(resolve, scope), texts, purposes, besides)
    return first, second, [*first.notes, *second.notes]


@remembered
def _named(db: Reader, term: Term) -> dict[int, list[Match]]:
    """The classes and instructions with exactly the term's name, by source id."""
    named = defaultdict(list)
    if not term.forced:
        for source_id, *match in db.rows("terms/exact", name=term.name):
            named[source_id].append(Match(*match))
    return named


@remembered
def _sources_to_search(db: Reader, scope: Scope, term: Term) -> list[Source]:
    """The sources in which the term can match. The index of names rules out the others."""
    if term.kind == "assembly" and len(scope.sources) > _FEW_SOURCES:
        return _sources_to_search(db, scope, parse(term.name.split()[0])) or scope.sources
    if term.lists or term.kind == "assembly":
        return scope.sources
    named = _named(db, term).keys() & {source.id for source in scope.sources}
    # If the name exists exactly, do not also look up its words.
    keys = json.dumps([] if named else sorted(set(words(term.name))))
    indexed = named.union(db.column("terms/sources_with_keys", term=term.name.lower(), words=keys))
    respelled = _may_be_respelled(term, is_a_name=bool(named))
    return [
        source
        for source in scope.sources
        if source.id in indexed
        or (
            respelled
            and source.compiler == "gcc"
            and mnemonic_matches(db, source, term.name.lower())
        )
    ]


def _may_be_respelled(term: Term, is_a_name: bool) -> bool:
    """Whether the term could be a mnemonic that GCC spells differently: it prints shl as sal.

    The index lacks such mnemonics, so a true result leads to a slow search of each port. To avoid
    that search, the result is false for a term that has capitals and is the exact name of a class
    or instruction (``is_a_name``).
    """
    if term.kind != "name" or term.only == "class" or _STANDARD_NAME.fullmatch(term.name):
        return False
    return _MNEMONIC.fullmatch(term.name if is_a_name else term.name.lower()) is not None


def _with_alternative(
    db: Reader, matched: dict[CpuGroup, Found], number: int
) -> dict[CpuGroup, Found]:
    def having(found: Found) -> list[Match]:
        return [
            match._replace(alternatives=(number,))
            for match in found.matches
            if number < len(load(db, Instruction, match.id).alternatives)
        ]

    return {
        cpu_group: found._replace(matches=matches)
        for cpu_group, found in matched.items()
        if (matches := having(found))
    }


def _left_out(scope: Scope, narrow: Scope) -> list[Note]:
    """A note on the sources that ``narrow`` omits because a term of the pair cannot match there."""
    answering = [group for source in narrow.sources for group in narrow.cpu_groups(source)]
    missed = {
        source.name: scope.cpu_count(source)
        for source in scope.sources
        if source not in narrow.sources and not served_by(scope, source, answering)
    }
    return matched_nothing("one of the terms", missed)
