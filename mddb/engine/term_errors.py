"""Says why a term matched nothing, and what was perhaps meant."""


from mddb.engine.catalog import Source, all_cores, models_of
from mddb.engine.matches import INSTRUCTION, Match, Purpose
from mddb.engine.partial import what_is_missing
from mddb.engine.scope import Scope
from mddb.logic.names import near, some


def no_match(
    scope: Scope, term: str, parts: tuple[str, str], exact: dict[int, list[Match]], purpose: Purpose
) -> str:
    """``parts`` are the term's prefix and name; ``exact`` is what has that name, by source."""
    db, (only, name) = scope.db, parts
    for source in scope.sources:
        for match in exact.get(source.id, ()):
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
