"""The ``audit`` command: runs the rules, and makes one row for each slip.

A *slip* is one mistake in a source. A slip can cause several findings, from different rules.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from mddb.answer import Answer
from mddb.audit.finding import (
    SEVERITIES,
    Finding,
    FindingCase,
    Fix,
    Related,
    Series,
    Severity,
    narrowed,
    see,
)
from mddb.audit.gcc_port import audited_port
from mddb.audit.llvm_target import audited_target
from mddb.audit.registry import Rule, RuleFinding
from mddb.audit.source import AuditedSource
from mddb.catalog.caveats import caveats
from mddb.catalog.reader import remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, Source, all_cpu_groups
from mddb.description.place import Place
from mddb.limits import collector_paused
from mddb.names import some
from mddb.questions.sharing import row_cpus

if TYPE_CHECKING:
    from mddb.audit.baseline import Baseline


@dataclass(frozen=True)
class JoinedFinding:
    """A secondary finding, caused by the same mistake as the row that lists it."""

    rule: str
    subject: str
    message: str
    where: Place | None


@dataclass(frozen=True, kw_only=True)
class FindingRow:
    """One mistake in a source. ``also`` lists the other findings that the mistake causes."""

    rule: str
    severity: Severity
    source: str
    cpus: list[str]
    models: list[str]
    subject: str
    message: str
    where: Place | None
    related: list[Related]
    fix: Fix | None = None
    also: list[JoinedFinding] = field(default_factory=list)


class _AuditedCpus(NamedTuple):
    """The CPUs of a source that are being audited.

    ``groups`` is keyed by model id. ``named`` is true if the user chose the CPUs with ``--cpu``.
    """

    audited: AuditedSource
    groups: dict[int, CpuGroup]
    named: bool

    def affected(self, case: FindingCase[Any], model_id: int) -> Iterator[str]:
        """The audited CPUs of one model that a case affects."""
        cpus = self.groups[model_id].cpus if model_id in self.groups else ()
        return (cpu for cpu in cpus if not self.audited.cpu_lacks(case, model_id, cpu))

    def is_relevant(self, case: FindingCase[Any]) -> bool:
        """Whether a case affects an audited CPU, or is about no CPU in particular."""
        for key in case.models:
            has_no_cpu = not self.named and not self.groups[key].cpus
            if has_no_cpu or any(self.affected(case, key)):
                return True
        return not case.models

    def affected_groups(self, findings: Iterable[Finding]) -> list[CpuGroup]:
        cpus: dict[int, set[str]] = {}
        for case in (case for finding in findings for case in finding.all_cases):
            for key in self.groups.keys() & case.models:
                if len(cpus.setdefault(key, set())) < len(self.groups[key].cpus):
                    cpus[key].update(self.affected(case, key))
        return [
            group._replace(cpus=tuple(cpu for cpu in group.cpus if cpu in cpus[key]))
            for key, group in self.groups.items()
            if key in cpus and (cpus[key] or not group.cpus)
        ]


@collector_paused()
def audit(
    scope: Scope, rules: Sequence[Rule], baseline: "Baseline | None" = None
) -> Answer[FindingRow]:
    notes = caveats(scope, scope.sources)
    rows: list[FindingRow] = []
    for source in scope.sources:
        if unfit := [rule.name for rule in rules if _needs_whole_source(rule, source)]:
            notes.append(
                f"not run on {source.name}, since they need the whole description: {some(unfit)}"
            )
        rows += (row for row, _ in slips(scope, source, rules, baseline))
    notes += baseline.finish() if baseline else ()
    return Answer(FindingRow, sorted(rows, key=_order), notes)


@collector_paused()
def slips(
    scope: Scope, source: Source, rules: Sequence[Rule], baseline: "Baseline | None" = None
) -> list[tuple[FindingRow, list[RuleFinding]]]:
    """A row for each slip in a source, paired with the findings that the slip causes."""
    audited = (audited_port if source.compiler == "gcc" else audited_target)(scope.db, source)
    rules = [rule for rule in rules if not _needs_whole_source(rule, source)]
    findings = [
        RuleFinding(rule, finding)
        for rule in rules
        if source.compiler in rule.checks
        for finding in _findings(audited, rule.checks[source.compiler])
    ]
    if baseline:
        baseline.convert(source, rules, findings)
    groups = scope.cpu_groups(source) if scope.cpus else all_cpu_groups(scope.db, source)
    cpus = _AuditedCpus(audited, {x.model.id: x for x in groups if x.model}, bool(scope.cpus))
    kept = ((rule, narrowed(finding, cpus.is_relevant)) for rule, finding in findings)
    findings = [RuleFinding(rule, finding) for rule, finding in kept if finding]
    if baseline:
        findings = baseline.new(source, () if scope.cpus else rules, findings)
    rows = ((_row(cpus, slip), slip) for slip in _by_slip(_by_series(findings)))
    return sorted(rows, key=lambda pair: _order(pair[0]))


@remembered
def _findings(audited: AuditedSource, check: Callable[[Any], Iterable[Finding]]) -> list[Finding]:
    return list(check(audited))


def _needs_whole_source(rule: Rule, source: Source) -> bool:
    """Whether the source is partial, and the rule cannot run on a partial source."""
    compiler = source.compiler
    return source.partial and compiler in rule.checks and compiler not in rule.on_partial


def _by_series(findings: Iterable[RuleFinding]) -> Iterator[RuleFinding]:
    """The findings, with each `Series` of more than ``series.most`` findings merged into one.

    A finding that has a fix is never merged.
    """
    alike: dict[tuple[str, Series], list[RuleFinding]] = defaultdict(list)
    for each in findings:
        if each.finding.series and not each.finding.fix:
            alike[each.rule.name, each.finding.series].append(each)
        else:
            yield each
    for (_, series), members in alike.items():
        if len(members) <= series.most:
            yield from members
        else:
            yield RuleFinding(members[0].rule, _merged(series, [each.finding for each in members]))


def _merged(series: Series, findings: Sequence[Finding]) -> Finding:
    first = findings[0]
    members = [Related(each.subject, each.where) for each in findings]
    return Finding(
        series.subject,
        f"{first.message} There are {len(findings) - 1} more of these {series.things}.",
        first.where,
        related=see(members, *(each.related for each in findings)),
        severity=first.severity,
        cases=[case for each in findings for case in each.all_cases],
    )


def _by_slip(findings: Iterable[RuleFinding]) -> list[list[RuleFinding]]:
    """The findings grouped by slip. In each group, the cause comes before its effects."""
    slips: list[list[RuleFinding]] = []
    by_key: dict[Hashable, list[RuleFinding]] = {}
    for each in sorted(findings, key=_precedence):
        slip = next((by_key[key] for key in each.finding.slips if key in by_key), None)
        if slip is None:
            slips.append(slip := [])
        slip.append(each)
        for key in each.finding.slips:
            by_key.setdefault(key, slip)
    return slips


def _precedence(found: RuleFinding) -> tuple[bool, int, str]:
    return found.finding.effect, SEVERITIES.index(found.severity), found.finding.where or ""


def _row(cpus: _AuditedCpus, slip: list[RuleFinding]) -> FindingRow:
    (rule, first), *others = slip
    findings = [each.finding for each in slip]
    on = row_cpus(cpus.affected_groups(findings))
    related = see(*(each.related for each in findings))
    shown = {first.where, *(each.where for each in related)}
    lines = (Related(each.subject, each.where) for each in findings if each.where not in shown)
    return FindingRow(
        rule=rule.name,
        severity=min((each.severity for each in slip), key=SEVERITIES.index),
        source=cpus.audited.source.name,
        cpus=on.cpus,
        models=on.models,
        subject=first.subject,
        message=first.message,
        where=first.where,
        related=see(related, lines),
        fix=next((each.fix for each in findings if each.fix), None),
        also=[JoinedFinding(rule.name, f.subject, f.message, f.where) for rule, f in others],
    )


def _order(row: FindingRow) -> tuple[str, int, str, str, str, str]:
    severity = SEVERITIES.index(row.severity)
    return row.source, severity, row.where or "", row.rule, row.subject, row.message
