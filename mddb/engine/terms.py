"""Resolves a term over the sources and CPUs of a question, and says how it went."""

import json
from collections import defaultdict
from typing import NamedTuple

from mddb.engine.catalog import Core, Source, all_cores, models_of
from mddb.engine.matches import INSTRUCTION, Found, Match, Purpose
from mddb.engine.partial import what_is_missing
from mddb.engine.reader import Reader, remembered
from mddb.engine.roles import ROLE_PREFIX, witnesses
from mddb.engine.scope import Scope
from mddb.engine.term_steps import EXACT, Search
from mddb.errors import QueryError
from mddb.logic.names import counted, is_glob, near, some, words


class Resolved(NamedTuple):
    """Sources and cores on which the term matched nothing are left out."""

    found: dict[Source, dict[Core, Found]]
    notes: list[str]


def resolve(scope: Scope, term: str, purpose: Purpose) -> Resolved:
    """Raise QueryError, with near names, if the term matches nothing anywhere."""
    resolved = try_resolve(scope.db, scope, term, purpose)
    if not resolved.found:
        raise QueryError(_no_match(scope, term, purpose))
    return resolved


@remembered
def try_resolve(db: Reader, scope: Scope, term: str, purpose: Purpose) -> Resolved:
    only, name = _split(term)
    exact = {} if term.startswith(ROLE_PREFIX) else _exact(db, name)
    possible = _sources_worth_searching(db, name)
    found = {}
    for source in scope.sources:
        searchable = possible is None or source.id in possible
        if not searchable and source.id not in exact:
            continue
        search, cores = Search(db, source, name, only, purpose), scope.cores(source)
        matched = search.exact(exact[source.id], cores) if source.id in exact else {}
        if matched := matched or (search.loose(cores) if searchable else {}):
            found[source] = matched
    notes = [*_what_matched(term, found), *_where_nothing_did(scope, term, found)]
    return Resolved(found, [*notes, *_hidden_role(scope, term, found)])


def _split(term: str) -> tuple[str, str]:
    if term.startswith(ROLE_PREFIX):
        return "", term.removeprefix(ROLE_PREFIX)
    prefix, colon, rest = term.partition(":")
    return (prefix, rest) if colon and prefix in ("class", "insn") else ("", term)


def _exact(db: Reader, name: str) -> dict[int, list[Match]]:
    exact = defaultdict(list)
    for source_id, *match in db.rows("terms/exact", name=name):
        exact[source_id].append(Match(*match))
    return exact


def _sources_worth_searching(db: Reader, name: str) -> set[int] | None:
    """None means all of them."""
    if is_glob(name) or "=" in name:
        return None
    keys = json.dumps(words(name))
    return set(db.column("terms/sources_with_keys", term=name.lower(), words=keys))


def _what_matched(term: str, found: dict[Source, dict[Core, Found]]) -> list[str]:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for cores in found.values():
        for step, matches in cores.values():
            if step != EXACT:
                names[step].update(dict.fromkeys(match.name for match in matches))
    return [f"'{term}' matched by {step}: {some(found)}" for step, found in names.items()]


def _where_nothing_did(
    scope: Scope, term: str, found: dict[Source, dict[Core, Found]]
) -> list[str]:
    missed = {
        source.name: count
        for source in scope.sources
        if (count := scope.cpu_count(source) - sum(len(c.cpus) for c in found.get(source, ())))
    }
    if not missed:
        return []
    total = counted(sum(missed.values()), "CPU")
    settled = all(f.step == EXACT for cores in found.values() for f in cores.values())
    return [f"'{term}' matched nothing on {total} of {some(missed, 4 if settled else 100)}"]


def _hidden_role(scope: Scope, term: str, found: dict[Source, dict[Core, Found]]) -> list[str]:
    """Say so where one CPU's class is called as a role is, and keeps the other CPUs out."""
    hiding = [
        source.name
        for source, cores in found.items()
        if all(each.step == EXACT for each in cores.values())
        and sum(len(core.cpus) for core in cores) < scope.cpu_count(source)
        and witnesses(scope.db, source.id, term)
    ]
    hint = f"'{term}' is an exact name in {some(hiding)}; write {ROLE_PREFIX}{term} for the role"
    return [hint] if hiding else []


def _no_match(scope: Scope, term: str, purpose: Purpose) -> str:
    db, (only, name) = scope.db, _split(term)
    for source in scope.sources:
        for match in _exact(db, name).get(source.id, ()):
            return _why_not(scope, source, match, only, purpose)
    known = (
        other for source in scope.sources for other in db.column("terms/names", source=source.id)
    )
    where = some(source.name for source in scope.sources)
    on = f" on {some(scope.cpus)}" if scope.cpus else ""
    missing = [what_is_missing(db, source) for source in scope.sources if source.partial]
    return " ".join(
        [f"'{term}' matches nothing in {where}{on}{near(name, known) or '.'}", *missing[:2]]
    )


def _why_not(scope: Scope, source: Source, match: Match, only: str, purpose: Purpose) -> str:
    """The name exists, so say what stands in the way."""
    if only == ("class" if match.kind == INSTRUCTION else "insn"):
        other = "an instruction" if only == "class" else "a class"
        return f"{match.name} is {other}; leave out '{only}:'"
    if match.kind not in purpose.class_kinds:
        wanted = " or ".join(purpose.class_kinds)
        return f"{match.name} is of kind {match.kind}; this takes an instruction or {wanted}"
    models = models_of(scope.db, match.id)
    if any(core.model and core.model.id in models for core in scope.cores(source)):
        return f"{match.name} is a {match.kind}, but itineraries decide latency on these CPUs"
    cores = all_cores(scope.db, source)
    owners = [cpu for core in cores if core.model and core.model.id in models for cpu in core.cpus]
    return f"{match.name} belongs to {some(owners) or 'no CPU'}, not to {some(scope.cpus)}"
