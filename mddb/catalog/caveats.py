"""The notes added to any answer from a source that is stale or incomplete."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mddb.answer import warning
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import Source, select_sources
from mddb.conditions.cases import Assumptions
from mddb.errors import QueryError

_MOST_HINTS = 2
_GCC_PORT = re.compile(r"(?:^|/)config/([^/]+)/")
_LLVM_TARGET = re.compile(r"(?:^|/)Target/([^/]+)/|(\w+)GenInstrInfo\.inc$|(?:^|/)(\w+)/\3\w*\.td$")


@contextmanager
def hinting_at_missing_text(db: Reader, source: str | None) -> Iterator[None]:
    """Add a hint to any QueryError raised within, if a source is partial or outdated."""
    try:
        yield
    except QueryError as error:
        partial = [each for each in select_sources(db, source) if each.partial or each.outdated]
        hints = (what_is_missing(db, each) for each in partial[:_MOST_HINTS])
        raise QueryError("\n".join([str(error), *hints])) from None


@remembered
def what_is_missing(db: Reader, source: Source) -> str:
    """A message that says what an incomplete source lacks, and what to ingest instead."""
    if source.outdated and not source.partial and source.kind != "instr-info":
        return (
            f"{source.name} was read by an older mddb, so what that version did not store"
            " is unknown; ingest it again."
        )
    paths: list[str] = db.column("catalog/paths", source=source.id)
    named = next((path for path in paths if path.endswith((".md", ".td")) and "/" in path), None)
    beside = f", in {named.rpartition('/')[0]}" if named else ""
    if source.compiler == "gcc":
        port = _first_group(_GCC_PORT, paths)
        whole = f"gcc/config/{port}/{port}.md" if port else f"the port's main .md file{beside}"
    else:
        target = _first_group(_LLVM_TARGET, paths)
        whole = (
            f"lib/Target/{target}/{target}.td" if target else f"the target's main .td file{beside}"
        )
    if source.kind == "instr-info":
        return f"{source.name} is a generated table; latencies and patterns are in {whole}."
    if tables := [path for path in paths if path.endswith("GenInstrInfo.inc")]:
        whole = f"all of {tables[0]} for operands, or {whole} for latencies too"
    return f"{source.name} is partial, so what its text does not show is unknown; ingest {whole}."


def _first_group(pattern: re.Pattern[str], paths: list[str]) -> str | None:
    found = next(filter(None, map(pattern.search, paths)), None)
    return found and found[found.lastindex or 0]


def caveats(scope: Scope, sources: Iterable[Source]) -> list[str]:
    notes: list[str] = []
    for source in sources:
        notes += scope.notes.get(source, ())
        notes += staleness(scope.db, source)
        if source.partial or source.kind == "instr-info":
            notes.append(what_is_missing(scope.db, source))
        else:
            notes += never_stored(scope.db, source)
    return notes


def staleness(db: Reader, source: Source) -> list[str]:
    if why := db.files.staleness(source.id):
        return [warning(f"{source.name} is stale ({why}); run `mddb ingest`")]
    return []


def never_stored(db: Reader, source: Source) -> list[str]:
    """A note that data is missing, if an older mddb ingested the source.

    A stale source gets no such note, since reloading it will supply the data.
    """
    lacking = source.outdated and not db.files.staleness(source.id)
    return [what_is_missing(db, source)] if lacking else []


def unused_assumptions(assumed: Assumptions) -> list[str]:
    return [warning(f"no condition in this answer is called {name}") for name in assumed.unused]
