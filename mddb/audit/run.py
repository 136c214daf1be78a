"""``audit``: runs the rules and puts their findings in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from mddb.answer import Answer
from mddb.audit.finding import Finding, Related, Severity, split_where
from mddb.audit.registry import Rule
from mddb.catalog.caveats import caveats, changes
from mddb.catalog.scope import Scope
from mddb.catalog.sources import Source
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.sharing import owners_of

SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True, kw_only=True)
class FindingRow:
    rule: str
    severity: Severity
    source: str
    cpus: list[str]
    models: list[str]
    subject: str
    message: str
    where: str | None
    related: list[Related]


def audit(scope: Scope, rules: Sequence[Rule], allow_stale: bool = False) -> Answer[FindingRow]:
    stale = [source.name for source in scope.sources if changes(scope.db, source)]
    if stale and not allow_stale:
        raise QueryError(f"stale: {some(stale)}; run `mddb ingest`, or give --allow-stale")
    rows: list[FindingRow] = []
    notes = caveats(scope, scope.sources)
    for source in scope.sources:
        checks = [(r, c) for r in rules for c in r.checks if c.compiler == source.compiler]
        if unfit := [rule.name for rule, c in checks if source.partial and not c.on_partial]:
            notes.append(f"not run on {source.name}, since they need the whole: {some(unfit)}")
        for rule, check in checks:
            if check.on_partial or not source.partial:
                rows += _rows(scope, source, rule, check.findings(scope.db, source))
    return Answer(FindingRow, sorted(rows, key=_order), notes)


def _rows(
    scope: Scope, source: Source, rule: Rule, findings: Iterable[Finding]
) -> Iterator[FindingRow]:
    cpu_groups = scope.cpu_groups(source)
    for finding in findings:
        owners = owners_of(c for c in cpu_groups if c.model and c.model.id in finding.models)
        if owners.cpus or not finding.models or not scope.cpus:
            yield FindingRow(
                rule=rule.name,
                severity=finding.severity or rule.severity,
                source=source.name,
                cpus=owners.cpus,
                models=owners.models,
                subject=finding.subject,
                message=finding.message,
                where=finding.where,
                related=list(finding.related),
            )


def _order(row: FindingRow) -> tuple[str, int, str, int, str, str, str]:
    path, line = split_where(row.where)
    severity = SEVERITIES.index(row.severity)
    return row.source, severity, path, line or 0, row.rule, row.subject, row.message
